nnc_mlir_library(nnc_samples *.cpp)
target_link_libraries(nnc_samples PUBLIC nnc_verify)

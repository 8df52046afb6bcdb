add_library(nnc_file STATIC FileNames.cpp Files.cpp ProgramWriter.cpp)
target_link_libraries(nnc_file PUBLIC nnc_format nnc_llvm)

add_executable(nnc-client startup/Client.cpp)
target_link_libraries(nnc-client PRIVATE nnc_runtime_static)

if(NNC_BACKEND STREQUAL "vulkan")
  add_library(nnc_no_matrix MODULE NoMatrixLayer.cpp)
  target_include_directories(nnc_no_matrix SYSTEM PRIVATE ${NNC_VULKAN_INCLUDE})
endif()

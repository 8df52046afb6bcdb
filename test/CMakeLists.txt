if(NNC_BUILD_COMPILER)
  if(NOT NNC_BACKEND STREQUAL "metal")
    add_subdirectory(runtime)
  endif()
  add_subdirectory(metal)
  add_subdirectory(fuzz)
  if(LINUX)
    add_library(nnc_failing_disk MODULE tools/FailingDisk.cpp)
  endif()

  find_library(NNC_LAVAPIPE vulkan_lvp)
  if(NNC_LAVAPIPE AND LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_library(nnc_lavapipe MODULE tools/Lavapipe.cpp)
    target_link_libraries(nnc_lavapipe PRIVATE -Wl,--no-as-needed ${NNC_LAVAPIPE})
    file(GENERATE OUTPUT $<TARGET_FILE_DIR:nnc_lavapipe>/lavapipe.json CONTENT [[
{"file_format_version": "1.0.1",
 "ICD": {"library_path": "./libnnc_lavapipe.so", "api_version": "1.4.0"}}
]])
    add_dependencies(nnc nnc_lavapipe)
  endif()

  find_package(GTest REQUIRED CONFIG)
  nnc_mlir_executable(nnc_graph_test dialects/graph/EvaluateTest.cpp passes/graph/SimplifyTest.cpp)
  target_link_libraries(nnc_graph_test PRIVATE nnc_graph_passes GTest::gtest_main)
  add_test(NAME graph COMMAND nnc_graph_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

  nnc_mlir_executable(nnc_index_test dialects/kernel/IndexTest.cpp)
  target_link_libraries(nnc_index_test PRIVATE nnc_kernel GTest::gtest_main)
  add_test(NAME index COMMAND nnc_index_test)

  find_package(nlohmann_json REQUIRED CONFIG)
  nnc_mlir_executable(nnc-reference tools/Reference.cpp)
  target_link_libraries(nnc-reference PRIVATE nnc_onnx nlohmann_json::nlohmann_json)
endif()

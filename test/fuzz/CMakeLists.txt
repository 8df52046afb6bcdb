# scripts/fuzz builds these with the preset `fuzz`. Other builds only compile them.
function(nnc_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
    string(REPLACE "_" "-" program ${name})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE ${name})
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

find_package(ONNX REQUIRED CONFIG)
nnc_fuzzer(fuzz_npy SOURCES Npy.cpp LIBRARIES nnc_data)
nnc_fuzzer(fuzz_loader SOURCES Loader.cpp HostDevice.cpp LIBRARIES nnc_format nnc_runtime_static)
nnc_fuzzer(fuzz_importer SOURCES Importer.cpp ModelMutator.cpp
           LIBRARIES nnc_onnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(fuzz_importer REUSE_FROM nnc_precompiled)

find_package(GTest REQUIRED)
find_package(Vulkan REQUIRED COMPONENTS glslc)

# The tests have their own copy of the runtime, with sanitizers. Compiling it as one file, and not
# optimising, keeps that cheap.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
get_target_property(runtime_sources nnc_runtime_objects SOURCES)
add_library(nnc_runtime_sanitized OBJECT ${runtime_sources})
set_target_properties(nnc_runtime_sanitized PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nnc_runtime_sanitized PUBLIC ${sanitizers} -O0 -g1 -UNDEBUG)
target_link_options(nnc_runtime_sanitized INTERFACE ${sanitizers})
# So support/Driver.cpp also stands in for the Vulkan loader that the runtime opens itself.
target_compile_definitions(nnc_runtime_sanitized PRIVATE dlsym=findTestSymbol)
target_link_libraries(nnc_runtime_sanitized PUBLIC nnc_format Vulkan::Vulkan ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c support/*.cpp)
add_executable(nnc_runtime_tests ${sources})
target_link_libraries(nnc_runtime_tests PRIVATE nnc_runtime_sanitized nnc_file GTest::gtest_main)
add_test(NAME runtime COMMAND nnc_runtime_tests --gtest_brief=1)
# What an unloaded driver kept in its globals would count as leaked.
set_tests_properties(runtime PROPERTIES ENVIRONMENT VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING=1)

# nnc_test_shader(NAME SOURCE FLAG...) compiles a shader to the initialiser list NAME.inc.
function(nnc_test_shader name source)
  add_custom_command(OUTPUT ${name}.inc
    COMMAND Vulkan::glslc --target-env=vulkan1.1 -mfmt=c ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${source}.comp -o ${name}.inc
    DEPENDS shaders/${source}.comp)
  target_sources(nnc_runtime_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
endfunction()
nnc_test_shader(add add)
nnc_test_shader(copy copy)
nnc_test_shader(positive positive)
nnc_test_shader(square8 square -DSIDE=8 -DSUBGROUP=8)
nnc_test_shader(square16 square -DSIDE=16 -DSUBGROUP=32)

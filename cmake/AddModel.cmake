# nnc_add_model(), which docs/integration.md describes.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# The compiler always runs on the host, so a cross build cannot use one that it builds itself.
function(_nnc_find_compiler result)
  if(NOT NNC_EXECUTABLE AND TARGET nnc::nnc)
    get_target_property(imported nnc::nnc IMPORTED)
    if(imported OR NOT CMAKE_CROSSCOMPILING)
      set(${result} nnc::nnc PARENT_SCOPE)
      return()
    endif()
  endif()
  find_program(NNC_EXECUTABLE nnc NO_CMAKE_FIND_ROOT_PATH DOC "The host's nnc command")
  if(NOT NNC_EXECUTABLE)
    message(FATAL_ERROR "nnc_add_model needs the nnc command on this machine. Put it on the PATH, "
                        "or set NNC_EXECUTABLE.")
  endif()
  set(${result} ${NNC_EXECUTABLE} PARENT_SCOPE)
endfunction()

# Sets `file` to what links the program in, and `flags` to what makes `nnc header` write that.
function(_nnc_embedding program file flags)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(WIN32)
    set(machine x64)
    # Visual Studio names the target in the compiler's identity, and others in the processor.
    set(architecture "${CMAKE_CXX_COMPILER_ARCHITECTURE_ID}${CMAKE_C_COMPILER_ARCHITECTURE_ID}")
    if(NOT architecture)
      set(architecture "${CMAKE_SYSTEM_PROCESSOR}")
    endif()
    if(architecture MATCHES "ARM64|arm64|aarch64")
      set(machine arm64)
    endif()
    set(${file} ${program}.obj)
    set(${flags} -embed ${program}.obj -windows ${machine})
  else()
    set(${file} ${program}.c)
    if("CXX" IN_LIST languages)
      set(${file} ${program}.cpp)
    endif()
    set(${flags} -embed ${${file}})
  endif()
  return(PROPAGATE ${file} ${flags})
endfunction()

# Sets `library` to a .metallib of the program's kernels, or to nothing without Apple's tools.
function(_nnc_metallib nnc program library)
  set(sdk macosx)
  if(IOS)
    string(TOLOWER "${CMAKE_OSX_SYSROOT}" sysroot)
    set(sdk iphoneos)
    if(sysroot MATCHES "simulator")
      set(sdk iphonesimulator)
    endif()
  endif()
  set(${library} "" PARENT_SCOPE)
  execute_process(COMMAND xcrun -sdk ${sdk} metal --version
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    return()
  endif()
  if(TARGET ${nnc})
    set(nnc $<TARGET_FILE:${nnc}>)
  endif()
  cmake_path(REPLACE_EXTENSION program LAST_ONLY metallib OUTPUT_VARIABLE file)
  add_custom_command(OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -DNNC=${nnc} -DPROGRAM=${program} -DLIBRARY=${file}
            -DSDK=${sdk} -DDEPLOYMENT_TARGET=${CMAKE_OSX_DEPLOYMENT_TARGET}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/BuildMetallib.cmake
    DEPENDS ${program} VERBATIM)
  set(${library} ${file} PARENT_SCOPE)
endfunction()

function(nnc_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;STATIC;TILED" "MODEL;NAME;TARGET;PRECISION;TUNING"
                        "SHAPE;CONST;OUTPUT;DEVICE;PICTURE;SAMPLE;KEEP_FP32;ALLOW_FP16;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_MODEL)
    message(FATAL_ERROR "nnc_add_model needs a MODEL, known keywords, and a value for each. "
                        "Check: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  _nnc_find_compiler(nnc)
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  if(NOT arg_NAME)
    cmake_path(GET arg_MODEL STEM LAST_ONLY arg_NAME)
  endif()
  if(NOT arg_TARGET)
    get_target_property(arg_TARGET nnc::runtime NNC_BACKEND)
  endif()
  string(REGEX REPLACE "[^A-Za-z0-9_.-]" "_" name "${arg_NAME}")

  set(flags "")
  foreach(keyword TARGET PRECISION TUNING SHAPE CONST OUTPUT DEVICE PICTURE SAMPLE KEEP_FP32
                  ALLOW_FP16)
    string(TOLOWER ${keyword} flag)
    string(REPLACE _ - flag ${flag})
    foreach(value IN LISTS arg_${keyword})
      list(APPEND flags -${flag} ${value})
    endforeach()
  endforeach()
  if(arg_TILED)
    list(APPEND flags -tiled)
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.models)
  set(program ${folder}/${name}.nnc)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${program}
    COMMAND ${nnc} compile ${arg_MODEL} -o ${program} -depfile ${program}.d ${flags} ${arg_OPTIONS}
    DEPENDS ${nnc} ${arg_MODEL} DEPFILE ${program}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling model ${name}" VERBATIM)

  set(embedded "")
  set(embed_flags "")
  set(beside ${program})
  if(arg_EMBED)
    _nnc_embedding(${program} embedded embed_flags)
    set(beside "")
    target_sources(${target} PRIVATE ${embedded})
    # Link-time optimisation loses symbols that only assembly defines.
    set_source_files_properties(${embedded} TARGET_DIRECTORY ${target} PROPERTIES
      GENERATED ON COMPILE_OPTIONS -fno-lto SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  add_custom_command(OUTPUT ${program}.h ${embedded}
    COMMAND ${nnc} header ${program} ${embed_flags}
    DEPENDS ${program} COMMENT "Writing ${name}.nnc.h" VERBATIM)

  set(metallib "")
  if(arg_TARGET STREQUAL "metal")
    _nnc_metallib(${nnc} ${program} metallib)
    list(APPEND beside ${metallib})
  endif()

  set(runtime nnc::runtime)
  if(arg_STATIC)
    set(runtime nnc::runtime_static)
  elseif(WIN32)
    list(APPEND beside $<TARGET_FILE:nnc::runtime>)
  endif()
  set(copy "")
  if(beside)
    set(copy COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:${target}>
             COMMAND ${CMAKE_COMMAND} -E copy_if_different ${beside} $<TARGET_FILE_DIR:${target}>)
  endif()
  # A target of its own lets the application's target be in another directory.
  add_custom_target(${target}.${name} ${copy} DEPENDS ${program}.h ${metallib} VERBATIM)
  add_dependencies(${target} ${target}.${name})

  target_include_directories(${target} PRIVATE ${folder})
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_20)
  endif()
  # target_link_libraries would force its choice between plain and keyword form on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:${runtime}>)
endfunction()

cmake_policy(POP)

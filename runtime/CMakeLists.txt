if(APPLE)
  set(NNC_BACKEND metal CACHE STRING "The runtime's GPU API: metal, or vulkan for MoltenVK")
else()
  set(NNC_BACKEND vulkan CACHE INTERNAL "")
endif()

# The runtime needs only headers: those of FlatBuffers, xxHash and Vulkan.
find_program(NNC_FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(NNC_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(NNC_XXHASH_INCLUDE xxhash.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
if(NNC_BACKEND STREQUAL "vulkan")
  find_path(NNC_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
endif()
if(CMAKE_CROSSCOMPILING)
  # Those folders may also hold the host's C library, which the target's compiler must not see.
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers)
  if(NNC_VULKAN_INCLUDE)
    file(GLOB vulkan ${NNC_VULKAN_INCLUDE}/vulkan ${NNC_VULKAN_INCLUDE}/vk_video)
  endif()
  file(COPY ${NNC_FLATBUFFERS_INCLUDE}/flatbuffers ${NNC_XXHASH_INCLUDE}/xxhash.h ${vulkan}
       DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
  foreach(library FLATBUFFERS XXHASH VULKAN)
    set(NNC_${library}_INCLUDE ${headers})
  endforeach()
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/format/program_generated.h)
add_custom_command(OUTPUT ${generated}
  COMMAND ${NNC_FLATC} --cpp --cpp-std c++17 --scoped-enums --gen-object-api
          -o ${CMAKE_CURRENT_BINARY_DIR}/format ${CMAKE_CURRENT_SOURCE_DIR}/format/program.fbs
  DEPENDS format/program.fbs)

# The file format, which the compiler writes and the runtime reads.
add_library(nnc_format INTERFACE ${generated})
target_include_directories(nnc_format INTERFACE ${PROJECT_SOURCE_DIR} include)
target_include_directories(nnc_format SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR} ${NNC_FLATBUFFERS_INCLUDE} ${NNC_XXHASH_INCLUDE})

find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp ${NNC_BACKEND}/*.cpp ${NNC_BACKEND}/*.mm)
if(NNC_BACKEND STREQUAL "metal")
  add_compile_options(-fobjc-arc)
  set(frameworks "-framework Metal" "-framework Foundation")
endif()
add_library(nnc_runtime_objects OBJECT ${sources})
target_compile_definitions(nnc_runtime_objects PRIVATE NNC_BUILDING_RUNTIME NOMINMAX)
target_include_directories(nnc_runtime_objects SYSTEM PRIVATE ${NNC_VULKAN_INCLUDE})
target_link_libraries(nnc_runtime_objects PRIVATE nnc_format)
set_target_properties(nnc_runtime_objects PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# Applications link the shared library. The `nnc` command links the archive, and so stands alone.
add_library(nnc_runtime SHARED $<TARGET_OBJECTS:nnc_runtime_objects>)
add_library(nnc_runtime_static STATIC $<TARGET_OBJECTS:nnc_runtime_objects>)
foreach(name runtime runtime_static)
  set(library nnc_${name})
  add_library(nnc::${name} ALIAS ${library})
  set_target_properties(${library} PROPERTIES
    EXPORT_NAME ${name} NNC_BACKEND ${NNC_BACKEND} EXPORT_PROPERTIES NNC_BACKEND)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${frameworks})
endforeach()
if(MINGW)
  # GCC checks formats against msvcrt's printf, though C++ programs get a standard one.
  target_compile_options(nnc_runtime_objects PRIVATE -Wno-format)
endif()

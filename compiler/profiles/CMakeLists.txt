# Each JSON file here becomes a built-in profile.
file(GLOB profiles CONFIGURE_DEPENDS *.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(literals "")
foreach(profile IN LISTS profiles)
  file(READ ${profile} text)
  cmake_path(GET profile STEM name)
  string(APPEND literals "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT Builtin.inc CONTENT "@literals@" @ONLY)

add_library(nnc_profiles STATIC Profiles.cpp ProfileJson.cpp)
target_link_libraries(nnc_profiles PUBLIC nnc_file nnc_runtime_static)

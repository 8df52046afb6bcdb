find_path(NNC_CLI11_INCLUDE CLI/CLI.hpp REQUIRED)

# The HTML report's parts become one literal in Page.cpp.
set(script_files page/analysis.js page/elements.js page/sections.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             page/page.html page/page.css ${script_files})
file(READ page/page.html page)
file(READ page/page.css style)
set(scripts "")
foreach(script IN LISTS script_files)
  file(READ ${script} text)
  string(APPEND scripts "${text}")
endforeach()
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(@page@)page\"" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# The tests link these to a second runtime.
add_library(nnc_cli OBJECT ${sources})
target_compile_definitions(nnc_cli PRIVATE NNC_VERSION="${PROJECT_VERSION}")
target_include_directories(nnc_cli SYSTEM PRIVATE ${NNC_CLI11_INCLUDE})
target_link_libraries(nnc_cli PUBLIC nnc_data nnc_embed nnc_profiles nnc_samples nnc_tune nnc_verify)

add_executable(nnc)
target_link_libraries(nnc PRIVATE nnc_cli)
add_executable(nnc::nnc ALIAS nnc)

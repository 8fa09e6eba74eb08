# TensorFlow's C API, under TensorFlow's names for the files and for the symbols' version.

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/framework\\.c$")
add_library(tensorflow SHARED ${sources})
add_library(tensorflow_framework SHARED framework.c)
set_target_properties(tensorflow tensorflow_framework PROPERTIES SOVERSION 2
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# It sees only floe's public headers. The interface fixes the parameters, and ports are passed on
# under floe's name for their type.
target_include_directories(tensorflow PUBLIC include PRIVATE ../include)
target_compile_options(tensorflow PRIVATE -Wno-unused-parameter -fno-strict-aliasing)
target_link_libraries(tensorflow PRIVATE $<LINK_ONLY:${floe_for_programs}> PkgConfig::LIBRARIES)
target_link_options(tensorflow PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
set_target_properties(tensorflow PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)

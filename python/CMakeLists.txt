# The native parts of the wheel. The package gets a `bin` and a `lib`, as a prefix would, and all
# its binaries share one libfloe.

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Python COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install python3-dev\n")
endif()
find_program(PATCHELF patchelf REQUIRED)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(_native MODULE WITH_SOABI ${native_sources})
target_include_directories(_native PRIVATE ../include)
target_link_libraries(_native PRIVATE floe_shared)
target_link_options(_native PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The stable ABI has had the buffer protocol since Python 3.11.
if(SKBUILD_SABI_COMPONENT)
  target_compile_definitions(_native PRIVATE Py_LIMITED_API=0x030b0000)
  set_target_properties(_native PROPERTIES SUFFIX .abi3.so)
endif()

add_executable(launcher launcher.c)
target_compile_definitions(launcher PRIVATE FLOE_VERSION="${PROJECT_VERSION}")
set_target_properties(launcher PROPERTIES OUTPUT_NAME floe SKIP_BUILD_RPATH ON)
set(version_mark ${CMAKE_CURRENT_BINARY_DIR}/version-${PROJECT_VERSION})
file(TOUCH ${version_mark})

set(programs floe floe_serve)
set(c_api_libraries tensorflow tensorflow_framework)
add_custom_target(wheel_contents DEPENDS _native launcher ${programs} ${c_api_libraries})

# A wheel cannot hold the links that a library with a version has.
set_property(TARGET floe_shared PROPERTY VERSION)
set_property(TARGET floe_shared PROPERTY SOVERSION)
# Until they are bundled, the binaries find their libraries where they were linked.
set_target_properties(_native floe_shared ${programs} ${c_api_libraries}
                      PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
install(TARGETS _native DESTINATION floe)
install(TARGETS floe_shared DESTINATION floe/lib)
install(TARGETS ${programs} DESTINATION floe/bin)
install(FILES ${version_mark} DESTINATION floe/bin)
install(TARGETS ${c_api_libraries} LIBRARY DESTINATION floe/lib/floe NAMELINK_SKIP)
foreach(library ${c_api_libraries})
  # A linker takes this text in place of a link.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/lib${library}.so "INPUT(lib${library}.so.2)\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lib${library}.so DESTINATION floe/lib/floe)
endforeach()
install(DIRECTORY ../libtensorflow/include/ DESTINATION floe/include/floe/libtensorflow)
install(TARGETS launcher DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(CODE "execute_process(
  COMMAND \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/tools/bundle_libraries.py\"
          \"\${CMAKE_INSTALL_PREFIX}/floe\" \"${SKBUILD_METADATA_DIR}/licenses/libraries\"
          --patchelf \"${PATCHELF}\" --strip \"${CMAKE_STRIP}\" --debian libxxhash-dev ${FLOE_STATIC_PACKAGES}
  COMMAND_ERROR_IS_FATAL ANY)")

# The native parts of the wheel: the extension module and the command.

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Python COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install python3-dev\n")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/carry.cmake)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(_native MODULE WITH_SOABI ${native_sources} ${library_objects})
target_include_directories(_native PRIVATE ../include)
# Nothing in the module can be seen from outside, or be replaced by another library's symbol.
target_link_options(_native PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The stable ABI has had the buffer protocol since Python 3.11.
if(SKBUILD_SABI_COMPONENT)
  target_compile_definitions(_native PRIVATE Py_LIMITED_API=0x030b0000)
  set_target_properties(_native PROPERTIES SUFFIX .abi3.so)
endif()
carry_libraries(_native floe/libraries libraries)
install(TARGETS _native DESTINATION floe COMPONENT wheel)

# How far an environment's bin is from its site-packages varies, but its data are always beside it.
# `pip install --target` would drop those in lib.
add_executable(wheel_command ${command_sources} ${library_objects})
target_include_directories(wheel_command PRIVATE $<TARGET_PROPERTY:floe,INCLUDE_DIRECTORIES>)
set_target_properties(wheel_command PROPERTIES OUTPUT_NAME floe)
carry_libraries(wheel_command ${SKBUILD_DATA_DIR}/libexec/floe-tf ../libexec/floe-tf)
install(TARGETS wheel_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)

carry_notices(${SKBUILD_METADATA_DIR}/licenses/libraries)
add_custom_target(wheel_contents DEPENDS _native wheel_command)

# floe-serve, which `floe serve` runs from the command's own folder. It is a program of its own so
# that no other command loads its libraries. Like the command, it sees only the public headers.

pkg_check_modules(SERVER_LIBRARIES QUIET IMPORTED_TARGET
                  gnutls libevent_core libmicrohttpd libnghttp2 zlib)
if(NOT SERVER_LIBRARIES_FOUND)
  message(FATAL_ERROR "Libraries that floe serve needs are missing. On Debian or Ubuntu:\n"
          "  sudo apt-get install libevent-dev libgnutls28-dev libmicrohttpd-dev libnghttp2-dev\n")
endif()

# All but main, which the fuzzer links too.
file(GLOB server_sources CONFIGURE_DEPENDS */*.c)
add_library(floe_server STATIC ${server_sources})
target_include_directories(floe_server PUBLIC . ../include)
target_link_libraries(floe_server PUBLIC PkgConfig::SERVER_LIBRARIES Threads::Threads m)

add_executable(floe_serve main.c)
target_link_libraries(floe_serve PRIVATE floe_server $<LINK_ONLY:${floe_for_programs}>)
set_target_properties(floe_serve PROPERTIES OUTPUT_NAME floe-serve
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(floe floe_serve)
install(TARGETS floe_serve)

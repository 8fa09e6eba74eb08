# Installs the command, the libraries, their headers, and files for pkg-config and find_package.
# Nothing installed names the prefix, so it can be chosen late, and the tree can move.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(link_flags ${LIBRARIES_STATIC_LDFLAGS} -pthread -lstdc++ -lm -ldl)
list(REMOVE_DUPLICATES link_flags)
target_link_libraries(floe_static INTERFACE "$<INSTALL_INTERFACE:${link_flags}>")
set_target_properties(floe_shared PROPERTIES EXPORT_NAME floe)
set_target_properties(floe_static PROPERTIES EXPORT_NAME static)

install(TARGETS floe)
install(TARGETS floe_shared floe_static EXPORT floe
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/floe TYPE INCLUDE)

# The command prints its own man page and completions, so a cross build has none.
function(install_printed file folder)
  add_custom_command(TARGET floe POST_BUILD COMMAND floe ${ARGN} > ${file}.printed VERBATIM
                     BYPRODUCTS ${file}.printed)
  install(FILES ${PROJECT_BINARY_DIR}/${file}.printed DESTINATION ${folder} RENAME ${file})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  install_printed(floe.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  install_printed(floe ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  install_printed(_floe ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
  install_printed(floe.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/floe)
install(EXPORT floe NAMESPACE floe:: FILE floe-config.cmake DESTINATION ${package_folder})
# A program written for an earlier version compiles against this one.
write_basic_package_version_file(floe-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/floe-config-version.cmake DESTINATION ${package_folder})

list(JOIN link_flags " " private_libraries)
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/floe.pc.in floe.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/floe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# In folders that nothing searches, so that an installed TensorFlow stays in use.
install(TARGETS tensorflow tensorflow_framework DESTINATION ${CMAKE_INSTALL_LIBDIR}/floe)
install(DIRECTORY libtensorflow/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/floe/libtensorflow)
configure_file(libtensorflow/floe-libtensorflow.pc.in floe-libtensorflow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/floe-libtensorflow.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH libraries_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(cli/libtensorflow.c PROPERTIES
                            COMPILE_DEFINITIONS LIBRARY_FOLDER="${libraries_from_command}")

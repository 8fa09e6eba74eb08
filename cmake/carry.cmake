# Makes a binary of the wheel independent of the system's packages. It then needs only the C and C++
# runtimes and zlib, as any Python with NumPy does.

include(CheckCSourceCompiles)
find_program(PATCHELF patchelf REQUIRED)

set(carried_libraries ${LIBRARIES_STATIC_LIBRARIES})
list(REMOVE_DUPLICATES carried_libraries)
list(REMOVE_ITEM carried_libraries atomic m rt z)

# Sets `archive` to the library's static archive, if it has one that can go into `target`. Some of
# Debian's are compiled for programs only.
function(find_archive target library)
  find_library(ARCHIVE_${library} lib${library}.a HINTS ${LIBRARIES_LIBRARY_DIRS})
  set(archive ${ARCHIVE_${library}} PARENT_SCOPE)
  get_target_property(type ${target} TYPE)
  if(ARCHIVE_${library} AND NOT type STREQUAL EXECUTABLE)
    string(MAKE_C_IDENTIFIER ${library}_is_relocatable verdict)
    set(CMAKE_REQUIRED_LIBRARIES -shared -Wl,-z,text -Wl,--exclude-libs,ALL -Wl,--whole-archive
                                 ${ARCHIVE_${library}} -Wl,--no-whole-archive)
    check_c_source_compiles("int main(void) { return 0; }" ${verdict})
    if(NOT ${verdict})
      set(archive "" PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets `copy` to a copy of the shared library, under a name that no other in the process has.
function(copy_privately library)
  find_library(SHARED_${library} lib${library}.so HINTS ${LIBRARIES_LIBRARY_DIRS} REQUIRED)
  set(name libfloe-${library}.so)
  file(COPY_FILE ${SHARED_${library}} ${CMAKE_CURRENT_BINARY_DIR}/${name})
  execute_process(COMMAND ${PATCHELF} --set-soname ${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}
                  COMMAND_ERROR_IS_FATAL ANY)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name} PARENT_SCOPE)
endfunction()

# Gives the symbols of `copy` a prefix, in `target` too once that is linked. Sets `copy` to the
# library that `target` then needs.
function(rename_symbols target)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols ${copy}
                  OUTPUT_VARIABLE names COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "([^\n]+)" "\\1 floe\\1" pairs "${names}")
  cmake_path(GET copy FILENAME name)
  set(renamed ${CMAKE_CURRENT_BINARY_DIR}/renamed/${name})
  file(WRITE ${renamed}.map "${pairs}")
  set(rename ${PATCHELF} --rename-dynamic-symbols ${renamed}.map)
  execute_process(COMMAND ${rename} --output ${renamed} ${copy} COMMAND_ERROR_IS_FATAL ANY)
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ${rename} $<TARGET_FILE:${target}> VERBATIM)
  set(copy ${renamed} PARENT_SCOPE)
endfunction()

# Links each library statically where it can. The others are installed into `destination`, which is
# at `relative_path` from the installed target.
function(carry_libraries target destination relative_path)
  foreach(library ${carried_libraries})
    find_archive(${target} ${library})
    if(archive)
      target_link_libraries(${target} PRIVATE ${archive})
    else()
      copy_privately(${library})
      target_link_libraries(${target} PRIVATE ${copy})
      # TensorFlow exports another version of RE2, which a process may have loaded for all to see.
      if(library STREQUAL re2)
        rename_symbols(${target})
      endif()
      install(FILES ${copy} DESTINATION ${destination} COMPONENT wheel)
    endif()
  endforeach()
  target_link_libraries(${target} PRIVATE z m Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${relative_path}
                        BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# Installs the copyright notice of each Debian package that the libraries came from.
function(carry_notices destination)
  foreach(package ${library_packages})
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(REAL_PATH /usr/share/doc/${package}/copyright notice)
      string(REGEX REPLACE "-dev$" "" name ${package})
      install(FILES ${notice} DESTINATION ${destination} RENAME ${name} COMPONENT wheel)
    endif()
  endforeach()
endfunction()

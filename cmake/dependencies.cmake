# Finds the libraries that floe links, as the target PkgConfig::LIBRARIES.

find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "floe needs pkg-config. On Debian or Ubuntu: sudo apt-get install pkg-config")
endif()

# Each library's name for pkg-config, and the Debian package that has it.
set(library_modules jansson libgif libisal libjpeg libpng libutf8proc libwebpdemux libwebp
                    libxxhash minizip re2 snappy zlib)
set(library_packages libjansson-dev libgif-dev libisal-dev libjpeg-dev libpng-dev libutf8proc-dev
                     libwebp-dev libwebp-dev
                     libxxhash-dev libminizip-dev libre2-dev libsnappy-dev zlib1g-dev)

pkg_check_modules(LIBRARIES QUIET IMPORTED_TARGET ${library_modules})
if(NOT LIBRARIES_FOUND)
  foreach(module package IN ZIP_LISTS library_modules library_packages)
    pkg_check_modules(LIBRARY_${module} QUIET ${module})
    if(NOT LIBRARY_${module}_FOUND)
      string(APPEND missing_packages " ${package}")
    endif()
  endforeach()
  message(FATAL_ERROR "Libraries that floe needs are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install${missing_packages}\n")
endif()

# libcsv has no file for pkg-config.
find_library(CSV_LIBRARY csv HINTS ${LIBRARIES_LIBRARY_DIRS})
if(NOT CSV_LIBRARY)
  message(FATAL_ERROR "floe needs libcsv. On Debian or Ubuntu: sudo apt-get install libcsv-dev")
endif()
target_link_libraries(PkgConfig::LIBRARIES INTERFACE ${CSV_LIBRARY})
list(APPEND LIBRARIES_STATIC_LIBRARIES csv)
list(APPEND LIBRARIES_STATIC_LDFLAGS -lcsv)

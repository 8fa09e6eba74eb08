cmake_minimum_required(VERSION 3.22)
project(floe VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A compiler and runtime for TensorFlow graphs")

option(FLOE_TESTS "Build the tests" OFF)
option(FLOE_FUZZ "Build the fuzzers, with clang" OFF)
option(FLOE_WERROR "Treat warnings as errors" OFF)
set(FLOE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# C++ serves only to call RE2.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Invariants are asserted in every build that looks for faults. A release never aborts.
if(NOT (FLOE_TESTS OR FLOE_FUZZ OR FLOE_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Debug"))
  add_compile_definitions(NDEBUG)
endif()
# Signed integers wrap, as TensorFlow's kernels do. Only src/kernels may fuse a multiply and an add.
add_compile_options(-Wall -Wextra -Wshadow -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    -Wno-missing-field-initializers -fwrapv -fno-math-errno -ffp-contract=off)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fvect-cost-model=dynamic>)
endif()
if(FLOE_WERROR)
  add_compile_options(-Werror)
endif()
if(FLOE_SANITIZE)
  add_compile_options(-fsanitize=${FLOE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${FLOE_SANITIZE})
endif()
if(FLOE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
endif()

include(cmake/dependencies.cmake)

# What every part of the library compiles and links with.
add_library(floe_common INTERFACE)
target_include_directories(floe_common INTERFACE include src)
target_link_libraries(floe_common INTERFACE PkgConfig::LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
add_link_options(-Wl,--as-needed)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "_tuned\\.c$")
add_library(floe_objects OBJECT ${library_sources})
target_link_libraries(floe_objects PUBLIC floe_common)
target_compile_definitions(floe_objects PRIVATE FLOE_VERSION="${PROJECT_VERSION}")

# Each file named *_tuned.c is compiled once per instruction set.
file(GLOB_RECURSE tuned_sources CONFIGURE_DEPENDS src/kernels/*_tuned.c)
set_source_files_properties(src/kernels/nn/resize_tuned.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set(library_objects $<TARGET_OBJECTS:floe_objects>)
macro(add_instruction_set name)
  add_library(floe_${name} OBJECT ${tuned_sources})
  target_link_libraries(floe_${name} PRIVATE floe_common)
  target_compile_options(floe_${name} PRIVATE -ffp-contract=fast ${ARGN})
  if(NOT FLOE_SANITIZE)
    target_compile_options(floe_${name} PRIVATE -O3)
  endif()
  list(APPEND library_objects $<TARGET_OBJECTS:floe_${name}>)
endmacro()
add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -DFLOE_TUNED_AVX2 -mavx2 -mfma)
  add_instruction_set(avx512 -DFLOE_TUNED_AVX512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma
                      -mprefer-vector-width=512)
endif()

add_library(floe_static STATIC ${library_objects})
target_link_libraries(floe_static PUBLIC $<BUILD_INTERFACE:floe_common>)
set_target_properties(floe_static PROPERTIES OUTPUT_NAME floe)

# Before 1.0, each minor version may change the interface.
add_library(floe_shared SHARED ${library_objects})
target_link_libraries(floe_shared PRIVATE floe_common)
target_link_options(floe_shared PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(floe_shared PROPERTIES OUTPUT_NAME floe VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The programs in a wheel share the library with the Python module.
set(floe_for_programs floe_static)
if(SKBUILD)
  set(floe_for_programs floe_shared)
endif()

# The command sees only the public headers.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(floe ${command_sources})
target_include_directories(floe PRIVATE include)
target_link_libraries(floe PRIVATE $<LINK_ONLY:${floe_for_programs}> PkgConfig::LIBRARIES)

add_subdirectory(libtensorflow)
add_subdirectory(server)

add_executable(bench_kernels EXCLUDE_FROM_ALL bench/kernels.c)
target_link_libraries(bench_kernels PRIVATE floe_static)
add_executable(bench_c_api EXCLUDE_FROM_ALL bench/c_api.c)
target_link_libraries(bench_c_api PRIVATE tensorflow)

# pip builds a wheel through scikit-build-core.
if(SKBUILD)
  add_subdirectory(python)
else()
  include(cmake/install.cmake)
endif()

if(FLOE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()

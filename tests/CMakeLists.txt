# Each <folder>/<name>_test.c is one cmocka program, built as <folder>_<name> and run from the root
# of the repository.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(floe_test_support STATIC ${support_sources})
target_include_directories(floe_test_support PUBLIC .)
target_link_libraries(floe_test_support PUBLIC floe_static PkgConfig::CMOCKA)
set_property(SOURCE support/command.c PROPERTY COMPILE_DEFINITIONS FLOE_COMMAND="$<TARGET_FILE:floe>")
# cmocka passes every test a state that few of them need.
target_compile_options(floe_test_support PUBLIC -Wno-unused-parameter)

# What `make test-threads` runs under ThreadSanitizer: each test that starts threads of its own, and
# these, which lean on the library's.
set(threaded_tests "threads|^score_|^session_|^runtime_(batch_parts|loops)$|^passes_core$|^passes_fuse_layers$")
add_custom_target(thread_tests)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE floe_test_support)
  if(name MATCHES "^cli_|^api_inspect$|^safety_faults$|^session_files$")
    add_dependencies(${name} floe)
  endif()
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
  file(STRINGS ${source} thread_starts REGEX pthread_create)
  if(thread_starts OR name MATCHES ${threaded_tests})
    set_tests_properties(${name} PROPERTIES LABELS threads)
    add_dependencies(thread_tests ${name})
  endif()
endforeach()

# The example's library of custom ops, built as a user would: with floe's headers and nothing else.
add_library(example_ops MODULE ../examples/custom_ops.c)
target_include_directories(example_ops PRIVATE ../include)
if(NOT FLOE_SANITIZE)
  target_link_options(example_ops PRIVATE -Wl,--no-undefined)
endif()
add_dependencies(cli_custom_ops example_ops floe_shared)
target_compile_definitions(cli_custom_ops PRIVATE EXAMPLE_OPS="$<TARGET_FILE:example_ops>"
                           OTHER_LIBRARY="$<TARGET_FILE:floe_shared>"
                           EXAMPLE_MODEL="${PROJECT_SOURCE_DIR}/examples/custom_ops.mlir")

# The tour of TensorFlow's C API knows nothing of floe, so that it runs with either library.
file(GLOB tour_sources CONFIGURE_DEPENDS libtensorflow/tour/*.c)
add_executable(tour ${tour_sources})
target_compile_options(tour PRIVATE -Wno-unused-parameter)
target_link_libraries(tour PRIVATE tensorflow)
# The library holds C++, and clang links that part of a sanitizer only into a C++ program.
if(FLOE_SANITIZE)
  set_target_properties(tour PROPERTIES LINKER_LANGUAGE CXX)
endif()
target_link_libraries(libtensorflow_api PRIVATE tensorflow)
add_dependencies(libtensorflow_api tour floe)
target_compile_definitions(libtensorflow_api PRIVATE TOUR="$<TARGET_FILE:tour>")

# These tests stand between the library and the named functions.
function(wrap test)
  list(TRANSFORM ARGN PREPEND -Wl,--wrap=)
  target_link_options(${test} PRIVATE ${ARGN})
endfunction()
set(allocators malloc calloc realloc posix_memalign)
wrap(runtime_memory ${allocators} free)
wrap(safety_allocation ${allocators} floe_arena_allocate floe_arena_reserve floe_vector_grow)
wrap(safety_faults pwrite mkdir mkdtemp linkat renameat2)
target_compile_definitions(safety_faults PRIVATE FLOE_COMMAND="$<TARGET_FILE:floe>")

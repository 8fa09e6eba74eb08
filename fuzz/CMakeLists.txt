# The targets are a library, for libFuzzer and for the test that replays the kept inputs.

add_library(floe_fuzz_targets OBJECT files.c harness.c mutate_graph.c mutate_json.c ops.c)
target_include_directories(floe_fuzz_targets PUBLIC .)
target_link_libraries(floe_fuzz_targets PUBLIC floe_test_support)
foreach(symbol malloc realloc posix_memalign floe_crc_matches floe_mapping_open)
  target_link_options(floe_fuzz_targets INTERFACE -Wl,--wrap=${symbol})
endforeach()

target_link_libraries(safety_replay PRIVATE floe_fuzz_targets)

# This is always compiled, so that it is always checked.
add_library(floe_fuzz_main OBJECT main.c)
target_link_libraries(floe_fuzz_main PUBLIC floe_fuzz_targets)

if(FLOE_FUZZ)
  target_compile_options(floe_fuzz_targets PRIVATE -fno-sanitize=fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE floe_fuzz_main floe_fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_library(floe_fuzz_requests OBJECT requests.c)
target_link_libraries(floe_fuzz_requests PUBLIC floe_server)
if(FLOE_FUZZ)
  add_executable(request_fuzzer)
  target_link_libraries(request_fuzzer PRIVATE floe_fuzz_requests floe_server floe_static)
  target_link_options(request_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

#include "base/buffer.h"
#include "base/map.h"
#include "support/check.h"

static void map_keeps_its_keys_as_it_grows_and_loses_some(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_map map = {0};
  const char *keys[1000];
  for (size_t i = 0; i < FLOE_COUNT(keys); i++) {
    assert_ok(floe_arena_printf(&arena, &keys[i], "%zu", i));
    assert_ok(floe_map_put(&arena, &map, floe_bytes_of(keys[i]), (void *)keys[i]));
    if (i % 3 == 0) {
      floe_map_remove(&map, floe_bytes_of(keys[i]));
    }
  }
  for (size_t i = 0; i < FLOE_COUNT(keys); i++) {
    assert_ptr_equal(floe_map_find(&map, floe_bytes_of(keys[i])), i % 3 ? keys[i] : NULL);
  }
}

static void count_release(void *count) {
  ++*(int *)count;
}

static void rewinding_releases_only_what_came_after_the_mark(void **state) {
  floe_arena arena = {0};
  int count = 0;
  assert_ok(floe_arena_own(&arena, &count, count_release));
  floe_arena mark = arena;
  assert_ok(floe_arena_own(&arena, &count, count_release));
  floe_arena_rewind(&arena, &mark);
  assert_int_equal(count, 1);
  floe_arena_free(&arena);
  assert_int_equal(count, 2);
}

static void arena_refuses_a_size_that_overflows(void **state) {
  FLOE_SCOPED_ARENA(arena);
  assert_null(floe_arena_allocate(&arena, SIZE_MAX / 2 + 2, 2));
}

static void status_gains_context_and_stays_printable(void **state) {
  floe_status status = floe_annotate(floe_fail(FLOE_LIMIT, "a\x1b"), "in '%s'", "b");
  assert_int_equal(floe_status_code(status), FLOE_LIMIT);
  assert_error(status, "in 'b': a\\x1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(map_keeps_its_keys_as_it_grows_and_loses_some),
      cmocka_unit_test(rewinding_releases_only_what_came_after_the_mark),
      cmocka_unit_test(arena_refuses_a_size_that_overflows),
      cmocka_unit_test(status_gains_context_and_stays_printable),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

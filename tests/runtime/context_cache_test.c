// What contexts keep between runs, and when they give it back.

#include "runtime/context_cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"
#include "support/check.h"

#define MEGABYTE ((size_t)1 << 20)
#define SMALL (4 * MEGABYTE)
#define LARGE (40 * MEGABYTE)
#define MILLISECOND INT64_C(1000000)
#define HOUR (3600000 * MILLISECOND)
// Only a test that fails waits this long.
#define PATIENCE (20000 * MILLISECOND)

static const floe_environment environment = {FLOE_ISA_BASELINE};

static floe_context_cache *open_cache(int64_t period) {
  floe_context_cache *cache;
  assert_ok(floe_context_cache_create((floe_retention){SMALL, period}, &cache));
  return cache;
}

static floe_context *take(floe_context_cache *cache) {
  floe_context *context;
  assert_ok(floe_context_cache_take(cache, &environment, &context));
  return context;
}

// Filled, so that its memory is resident.
static floe_tensor *make_tensor(floe_context *context, size_t size) {
  floe_tensor *tensor;
  assert_ok(floe_pool_new(&context->pool, FLOE_UINT8, FLOE_SHAPE((int64_t)size), &tensor));
  memset(tensor->data, 1, size);
  return tensor;
}

static void use_pool(floe_context *context, size_t size) {
  floe_pool_release(&context->pool, make_tensor(context, size));
}

static void use_scratch(floe_context *context, size_t size) {
  floe_arena mark = context->scratch;
  char *bytes;
  assert_ok(FLOE_RESERVE(&context->scratch, bytes, size));
  memset(bytes, 1, size);
  floe_arena_rewind(&context->scratch, &mark);
}

// As a tensor list has them.
static void use_many_blocks(floe_context *context, size_t size) {
  floe_tensor *tensors[1000];
  for (size_t i = 0; i < FLOE_COUNT(tensors); i++) {
    tensors[i] = make_tensor(context, size / FLOE_COUNT(tensors));
  }
  for (size_t i = 0; i < FLOE_COUNT(tensors); i++) {
    floe_pool_release(&context->pool, tensors[i]);
  }
}

static void use_output(floe_context *context, size_t size) {
  floe_tensor *output = make_tensor(context, size);
  floe_pool_expect_return(&context->pool, output);
  floe_tensor_release(output);
}

static void use_helper(floe_context *context, size_t size) {
  floe_context *helper;
  assert_ok(floe_context_helper(context, 1, &helper));
  use_pool(helper, size);
}

typedef void memory_use(floe_context *context, size_t size);
static memory_use *const uses[] = {use_pool, use_scratch, use_many_blocks, use_output, use_helper};

// Returns what the context kept before the run.
static size_t run(floe_context_cache *cache, memory_use *use, size_t size) {
  floe_context *context = take(cache);
  size_t kept = floe_context_kept_bytes(context);
  use(context, size);
  floe_context_cache_give_back(cache, context);
  return kept;
}

static void a_trim_keeps_only_what_the_last_period_needed(void **state) {
  for (size_t i = 0; i < FLOE_COUNT(uses); i++) {
    FLOE_SCOPED_CONTEXT(context, &environment);
    uses[i](&context, LARGE);
    assert_true(floe_context_kept_bytes(&context) >= LARGE);
    floe_context_trim(&context, SMALL);
    // These fit into the large blocks too.
    uses[i](&context, LARGE / 12);
    floe_context_trim(&context, SMALL);
    assert_true(floe_context_kept_bytes(&context) < 2 * SMALL);
  }
}

static void sizes_that_alternate_keep_their_blocks(void **state) {
  FLOE_SCOPED_CONTEXT(context, &environment);
  for (int period = 0; period < 4; period++) {
    use_output(&context, LARGE / 100);
    use_output(&context, LARGE);
    use_pool(&context, LARGE / 100);
    floe_context_trim(&context, SMALL);
    assert_in_range(floe_context_kept_bytes(&context), LARGE + LARGE / 100, LARGE + LARGE / 50);
  }
}

static void a_returned_block_is_found_before_a_small_one_is_freed(void **state) {
  FLOE_SCOPED_CONTEXT(context, &environment);
  use_output(&context, LARGE);
  use_pool(&context, LARGE / 100);
  floe_tensor *output = make_tensor(&context, LARGE);
  floe_pool_expect_return(&context.pool, output);
  floe_tensor_release(output);
  size_t kept = floe_context_kept_bytes(&context);
  use_output(&context, LARGE);
  assert_int_equal(floe_context_kept_bytes(&context), kept);
}

static void a_context_in_use_trims_itself(void **state) {
  floe_context_cache *cache = open_cache(200 * MILLISECOND);
  run(cache, use_pool, LARGE);
  int64_t deadline = floe_nanoseconds() + PATIENCE;
  while (run(cache, use_pool, 100) > SMALL) {
    assert_true(floe_nanoseconds() < deadline);
  }
  floe_context_cache_destroy(cache);
}

static void nothing_is_freed_within_a_period(void **state) {
  floe_context_cache *cache = open_cache(HOUR);
  run(cache, use_pool, LARGE);
  for (int i = 0; i < 20000; i++) {
    assert_true(run(cache, use_pool, 100) >= LARGE);
  }
  floe_context_cache_destroy(cache);
}

static void large_calls_that_recur_among_many_small_ones_keep_their_memory(void **state) {
  // Short periods last 100 ms here.
  floe_context_cache *cache = open_cache(10000 * MILLISECOND);
  run(cache, use_pool, LARGE);
  int64_t deadline = floe_nanoseconds() + PATIENCE;
  while (run(cache, use_pool, 100) > SMALL) {
    assert_true(floe_nanoseconds() < deadline);
  }
  run(cache, use_pool, LARGE);
  for (int64_t end = floe_nanoseconds() + 250 * MILLISECOND; floe_nanoseconds() < end;) {
    assert_true(run(cache, use_pool, 100) >= LARGE);
  }
  floe_context_cache_destroy(cache);
}

static void a_small_context_stays_warm(void **state) {
  floe_context_cache *cache = open_cache(MILLISECOND);
  run(cache, use_pool, MEGABYTE);
  usleep(20000);
  assert_true(run(cache, use_pool, MEGABYTE) >= MEGABYTE);
  floe_context_cache_destroy(cache);
}

static size_t resident_bytes(void) {
  char line[200];
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(fgets(line, sizeof line, file));
  fclose(file);
  return strtoul(strchr(line, ' '), NULL, 10) * (size_t)getpagesize();
}

static bool resident_memory_falls_below(size_t bytes) {
  int64_t deadline = floe_nanoseconds() + PATIENCE;
  while (resident_bytes() >= bytes && floe_nanoseconds() < deadline) {
    usleep(2000);
  }
  return resident_bytes() < bytes;
}

static void skip_under_sanitizers(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip(); // Their allocators hold on to what is freed.
#endif
}

static void memory_goes_back_to_the_system_without_another_run(void **state) {
  skip_under_sanitizers();
  floe_context_cache *cache = open_cache(5 * MILLISECOND);
  size_t before = resident_bytes();
  for (size_t i = 0; i < FLOE_COUNT(uses); i++) {
    run(cache, uses[i], LARGE);
    assert_true(resident_memory_falls_below(before + SMALL));
  }
  // Each of these contexts is small, and only one stays.
  floe_context *contexts[20];
  for (size_t i = 0; i < FLOE_COUNT(contexts); i++) {
    contexts[i] = take(cache);
    use_pool(contexts[i], MEGABYTE);
  }
  for (size_t i = 0; i < FLOE_COUNT(contexts); i++) {
    floe_context_cache_give_back(cache, contexts[i]);
  }
  assert_true(resident_memory_falls_below(before + SMALL));
  floe_context_cache_destroy(cache);
}

static void the_timer_starts_again_after_fork(void **state) {
  skip_under_sanitizers();
  floe_context_cache *cache = open_cache(50 * MILLISECOND);
  size_t before = resident_bytes();
  run(cache, use_pool, LARGE);
  pid_t child = fork();
  if (child == 0) {
    run(cache, use_pool, LARGE);
    bool is_returned = resident_memory_falls_below(before + SMALL);
    floe_context_cache_destroy(cache);
    _exit(!is_returned);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  floe_context_cache_destroy(cache);
}

static void helpers_follow_their_context_to_another_model(void **state) {
  const floe_environment other = {FLOE_ISA_BASELINE};
  FLOE_SCOPED_CONTEXT(context, &environment);
  floe_context *helper;
  assert_ok(floe_context_helper(&context, 0, &helper));
  floe_context_reopen(&context, &other);
  assert_ok(floe_context_helper(&context, 0, &helper));
  assert_ptr_equal(helper->environment, &other);
}

// Returns NULL if nobody else wrote to its tensors or freed them.
static void *run_often(void *cache) {
  bool is_intact = true;
  for (int i = 0; i < 200; i++) {
    floe_context *context = take(cache);
    floe_tensor *output = make_tensor(context, i % 50 ? 100000 : 2 * SMALL);
    *(void **)output->data = &is_intact;
    floe_pool_expect_return(&context->pool, output);
    floe_context_cache_give_back(cache, context);
    usleep(i % 10 ? 0 : 1000);
    is_intact &= *(void **)output->data == &is_intact;
    floe_tensor_release(output);
  }
  return is_intact ? NULL : "failed";
}

static void threads_and_the_timer_share_a_cache(void **state) {
  floe_context_cache *cache = open_cache(MILLISECOND / 5);
  pthread_t callers[6];
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    assert_int_equal(pthread_create(&callers[i], NULL, run_often, cache), 0);
  }
  for (size_t i = 0; i < FLOE_COUNT(callers); i++) {
    void *failure;
    pthread_join(callers[i], &failure);
    assert_null(failure);
  }
  floe_context_cache_destroy(cache);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_trim_keeps_only_what_the_last_period_needed),
      cmocka_unit_test(sizes_that_alternate_keep_their_blocks),
      cmocka_unit_test(a_returned_block_is_found_before_a_small_one_is_freed),
      cmocka_unit_test(a_context_in_use_trims_itself),
      cmocka_unit_test(nothing_is_freed_within_a_period),
      cmocka_unit_test(large_calls_that_recur_among_many_small_ones_keep_their_memory),
      cmocka_unit_test(a_small_context_stays_warm),
      cmocka_unit_test(memory_goes_back_to_the_system_without_another_run),
      cmocka_unit_test(the_timer_starts_again_after_fork),
      cmocka_unit_test(helpers_follow_their_context_to_another_model),
      cmocka_unit_test(threads_and_the_timer_share_a_cache),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

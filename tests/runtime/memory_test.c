// What a model allocates once it is warm. The linker sends the library's allocations through here.

#include <malloc.h>

#include "support/trial.h"

static atomic_long allocations;
static atomic_long bytes_held;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(free) __real_free, __wrap_free;
int __real_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size);

static void *note(void *block) {
  allocations++;
  bytes_held += (long)malloc_usable_size(block);
  return block;
}

void *__wrap_malloc(size_t size) {
  return note(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return note(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  bytes_held -= (long)malloc_usable_size(block);
  return note(__real_realloc(block, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
  int error = __real_posix_memalign(block, alignment, size);
  note(error ? NULL : *block);
  return error;
}

void __wrap_free(void *block) {
  bytes_held -= (long)malloc_usable_size(block);
  __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#define INPUTS LIST("count", "mask", "state", "x")
#define OUTPUTS LIST("last", "sequence")

static void make_inputs(floe_arena *arena, int steps, int batch, floe_tensor **inputs) {
  inputs[0] = int_tensor(arena, steps);
  inputs[1] = random_tensor(arena, FLOE_BOOL, FLOE_SHAPE(steps, batch, 1));
  inputs[2] = random_tensor(arena, FLOE_FLOAT32, FLOE_SHAPE(batch, 5));
  inputs[3] = random_tensor(arena, FLOE_FLOAT32, FLOE_SHAPE(steps, batch, 3));
}

static void a_steady_run_allocates_only_its_outputs(void **state) {
  for (int threads = 1; threads <= 2; threads++) {
    for (int batch = 1; batch <= 41; batch += 40) {
      FLOE_SCOPED_ARENA(arena);
      trial t = open_trial(&arena, bidirectional_text(&arena), INPUTS, OUTPUTS, threads);
      floe_tensor *inputs[4];
      make_inputs(&arena, 300, batch, inputs);
      for (int run = 0; run < 10; run++) {
        long before = allocations;
        assert_ok(run_trial(&t, inputs));
        assert_true(run < 5 || allocations - before <= 2);
      }
    }
  }
}

static void large_outputs_come_back_even_after_the_model_is_gone(void **state) {
  const char *text = "tfg.graph {\n%x = Placeholder {dtype = f32}\n%y = Neg(%x)\n}\n";
  FLOE_SCOPED_ARENA(arena);
  const char *path = path_in(&arena, scratch_folder(&arena), "negate.mlir");
  write_file(path, floe_bytes_of(text));
  floe_tensor *x = random_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(1 << 16));
  floe_tensor *outputs[40];
  floe_model *model;
  assert_ok(floe_model_load(path, &(floe_options){.threads = 1}, &model));
  for (int run = 0; run < 5; run++) {
    long before = allocations;
    assert_ok(floe_model_run(model, &x, outputs));
    floe_tensor_release(outputs[0]);
    assert_true(run < 2 || allocations == before);
  }
  long held = bytes_held;
  for (size_t i = 0; i < FLOE_COUNT(outputs); i++) {
    assert_ok(floe_model_run(model, &x, &outputs[i]));
  }
  floe_model_destroy(model);
  for (size_t i = 0; i < FLOE_COUNT(outputs); i++) {
    assert_true(((const float *)outputs[i]->data)[7] == -((const float *)x->data)[7]);
    floe_tensor_release(outputs[i]);
  }
  assert_true(bytes_held < held - (long)floe_tensor_size(x));
}

static void memory_stays_flat_while_shapes_change(void **state) {
  FLOE_SCOPED_ARENA(arena);
  trial t = open_trial(&arena, bidirectional_text(&arena), INPUTS, OUTPUTS, 2);
  floe_tensor *inputs[64][4];
  uint64_t seed = 1;
  for (size_t i = 0; i < FLOE_COUNT(inputs); i++) {
    make_inputs(&arena, (int)(i + 3) % 4, i ? 1 + (int)random_below(&seed, 9) : 4000, inputs[i]);
  }
  long start = bytes_held;
  long early_peak = 0;
  for (int run = 0; run < 100000; run++) {
    assert_ok(run_trial(&t, inputs[run % 1000 ? 1 + random_below(&seed, 63) : 0]));
    early_peak = run < 10000 ? FLOE_MAX(early_peak, bytes_held - start) : early_peak;
    assert_true(bytes_held - start <= early_peak + early_peak / 100);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_steady_run_allocates_only_its_outputs),
      cmocka_unit_test(large_outputs_come_back_even_after_the_model_is_gone),
      cmocka_unit_test(memory_stays_flat_while_shapes_change),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Several threads on one model and on several, which is meant for ThreadSanitizer too; and memory
// over many runs.

#include <malloc.h>
#include <pthread.h>

#include "api/feeds.h"
#include "platform/path.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "tensor/convert.h"

#define THREADS 4
#define RUNS 20
#define MOST_OUTPUTS 16

typedef struct {
  const model_case *sample;
  floe_model *model; // NULL for a thread that loads its own.
  floe_tensor **inputs;
  pthread_t thread;
  floe_tensor *outputs[MOST_OUTPUTS]; // Of its last run.
} runner;

static floe_status run_often(runner *self, floe_model *model, int runs) {
  for (int run = 0; run < runs; run++) {
    for (int i = 0; i < MOST_OUTPUTS; i++) {
      floe_tensor_clear(&self->outputs[i]);
    }
    FLOE_TRY(floe_model_run(model, self->inputs, self->outputs));
  }
  return FLOE_OK;
}

static void *run_thread(void *argument) {
  runner *self = argument;
  if (self->model) {
    return run_often(self, self->model, RUNS);
  }
  floe_model *own;
  FLOE_TRY(floe_model_load(self->sample->model, &self->sample->options, &own));
  floe_status status = run_often(self, own, 1);
  floe_model_destroy(own);
  return status;
}

// Half of the threads share a model that has not run yet, and the others each load one.
static void race(const char *name) {
  FLOE_SCOPED_ARENA(arena);
  model_case sample = read_model_case(&arena, name);
  sample.options.threads = 2;
  floe_model *model = load_model(&arena, sample.model, &sample.options);
  floe_tensor **expected =
      run_model(&arena, load_model(&arena, sample.model, &sample.options), sample.options.feeds);
  floe_tensor **inputs = NULL;
  runner runners[2 * THREADS];
  assert_true(floe_model_outputs(model).count <= MOST_OUTPUTS);
  assert_ok(floe_tensors_reserve(&arena, floe_model_inputs(model).count, &inputs));
  assert_ok(floe_model_feed(model, sample.options.feeds, false, inputs));
  for (int i = 0; i < 2 * THREADS; i++) {
    runners[i] = (runner){&sample, i < THREADS ? model : NULL, inputs};
    assert_int_equal(pthread_create(&runners[i].thread, NULL, run_thread, &runners[i]), 0);
  }
  for (int i = 0; i < 2 * THREADS; i++) {
    void *status;
    pthread_join(runners[i].thread, &status);
    assert_ok(status);
    for (size_t k = 0; k < floe_model_outputs(model).count; k++) {
      if (!runners[i].model || !model_case_has(&sample, "stateful")) {
        assert_tensors_close(runners[i].outputs[k], expected[k]);
      }
      floe_tensor_release(runners[i].outputs[k]);
    }
  }
}

static void threads_get_what_one_thread_gets(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_names names;
  assert_ok(floe_path_list(&arena, MODELS, &names));
  for (size_t i = 0; i < names.count; i++) {
    race(names.items[i]);
  }
}

static floe_model *load_text(floe_arena *arena, const char *text, const char *const *outputs) {
  const char *path = path_in(arena, scratch_folder(arena), "graph.pbtxt");
  write_file(path, floe_bytes_of(text));
  return load_model(arena, path, &(floe_options){.outputs = outputs, .threads = 1});
}

static void no_update_of_a_variable_is_lost(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_model *model = load_text(
      &arena,
      CONST("ones", INT32, DIM(50000), "int_val: 1")
          NODE("v", "VarHandleOp", TYPE("dtype", INT32) ATTR("shape", "shape { " DIM(50000) "}"))
              NODE("init_all_tables", "AssignVariableOp", IN("v") IN("ones") TYPE("dtype", INT32))
                  NODE("add", "AssignAddVariableOp", IN("v") IN("ones") TYPE("dtype", INT32))
                      NODE("y", "ReadVariableOp", IN("v") IN("^add") TYPE("dtype", INT32)),
      LIST("y"));
  runner runners[THREADS];
  for (int i = 0; i < THREADS; i++) {
    runners[i] = (runner){.model = model};
    assert_int_equal(pthread_create(&runners[i].thread, NULL, run_thread, &runners[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    void *status;
    pthread_join(runners[i].thread, &status);
    assert_ok(status);
    floe_tensor_release(runners[i].outputs[0]);
  }
  assert_int_equal(floe_tensor_integer(run_model(&arena, model, NULL)[0], 49999),
                   2 + THREADS * RUNS);
}

static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static void memory_stays_flat_as_shapes_change(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_model *model = load_text(
      &arena,
      INPUT("x", FLOAT) CONST("filter", FLOAT, DIM(3) DIM(3) DIM(2) DIM(8), "float_val: [1, 2]")
          NODE("convolved", "Conv2D",
               IN("x") IN("filter") TYPE("T", FLOAT) ATTR("padding", "s: 'SAME'")
                   ATTR("strides", "list { i: [1, 1, 1, 1] }"))
              NODE("y", "Relu", IN("convolved") TYPE("T", FLOAT))
                  NODE("shape", "Shape", IN("y") TYPE("T", FLOAT))
                      NODE("text", "AsString", IN("shape") TYPE("T", INT32)),
      LIST("y", "text"));
  static const float zeros[64 * 64 * 2];
  size_t settled = 0;
  uint64_t seed = 1;
  for (int run = 0; run < 100000; run++) {
    uint64_t side = run % 100 ? 4 : 64;
    int64_t dims[] = {1, 1 + (int64_t)random_below(&seed, side),
                      1 + (int64_t)random_below(&seed, side), 2};
    FLOE_SCOPED_TENSOR(input);
    floe_tensor *outputs[2] = {0};
    assert_ok(floe_tensor_wrap(FLOE_FLOAT32, 4, dims, zeros, &input));
    assert_ok(floe_model_run(model, &input, outputs));
    floe_tensor_release(outputs[0]);
    floe_tensor_release(outputs[1]);
    settled = run == 10000 ? heap_in_use() : settled;
  }
  // Less than the smallest block for each run.
  assert_true(heap_in_use() <= settled + (1 << 20));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_get_what_one_thread_gets),
      cmocka_unit_test(no_update_of_a_variable_is_lost),
      cmocka_unit_test(memory_stays_flat_as_shapes_change),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

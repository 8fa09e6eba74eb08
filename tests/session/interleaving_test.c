// Random callables that read and write shared variables and tables, called in random order, give
// what the same graph gives with no pass at all. Several threads do so in one session at once, each
// on state of its own, and all on one counter.

#include <pthread.h>

#include "session/session.h"
#include "support/check.h"
#include "support/graph_text.h"

#define SEEDS 12
#define THREADS 3
#define VARIABLES 4 // For each thread. Odd ones are references.
#define CALLABLES 10
#define STEPS 120
// A variable is a matrix of this side, and a callable maps a row to a row. All hold small integers,
// so results are exact.
#define SIDE 4

#define FLOATS TYPE("T", FLOAT)
#define SQUARE ATTR("shape", "shape { " DIM(4) DIM(4) "}")
#define TABLE_TYPES TYPE("Tin", INT64) TYPE("Tout", FLOAT)

typedef struct {
  floe_buffer *text;
  uint64_t seed;
  char scope; // The first letter of the names of one thread's nodes.
} graph_writer;

static void write_state(const graph_writer *self) {
  char s = self->scope;
  for (int v = 0; v < VARIABLES; v++) {
    floe_buffer_printf(self->text,
                       CONST("%c/first%d", FLOAT, DIM(4) DIM(4), "float_val: [%d, 1, 0, 2, 1]"), s,
                       v, v);
    if (v % 2) {
      floe_buffer_printf(self->text, NODE("%c/v%d", "VariableV2", TYPE("dtype", FLOAT) SQUARE), s,
                         v);
      floe_buffer_printf(self->text,
                         NODE("%c/init%d", "Assign", IN("%c/v%d") IN("%c/first%d") FLOATS), s, v, s,
                         v, s, v);
    } else {
      floe_buffer_printf(self->text, NODE("%c/v%d", "VarHandleOp", TYPE("dtype", FLOAT) SQUARE), s,
                         v);
      floe_buffer_printf(
          self->text,
          NODE("%c/init%d", "AssignVariableOp", IN("%c/v%d") IN("%c/first%d") TYPE("dtype", FLOAT)),
          s, v, s, v, s, v);
    }
  }
  floe_buffer_printf(
      self->text,
      NODE("%c/table", "MutableHashTableV2", TYPE("key_dtype", INT64) TYPE("value_dtype", FLOAT)),
      s);
}

// Adds the node "<call>/<name>", which reads a variable at random.
static void write_read(graph_writer *self, const char *call, const char *name) {
  int v = (int)random_below(&self->seed, VARIABLES);
  if (v % 2) {
    floe_buffer_printf(self->text, NODE("%s/%s", "Abs", IN("%c/v%d") FLOATS), call, name,
                       self->scope, v);
  } else {
    floe_buffer_printf(self->text,
                       NODE("%s/%s", "ReadVariableOp", IN("%c/v%d") TYPE("dtype", FLOAT)), call,
                       name, self->scope, v);
  }
}

// "<call>/write" stores `value` in a variable or the table, or does nothing. The later callables
// write, so that some variables stay as they are for long.
static void write_effect(graph_writer *self, const char *call, bool writes, const char *value) {
  int v = (int)random_below(&self->seed, VARIABLES + 1);
  char s = self->scope;
  if (!writes) {
    floe_buffer_printf(self->text, NODE("%s/write", "NoOp", ""), call);
  } else if (v == VARIABLES) {
    floe_buffer_printf(self->text, NODE("%s/entry", "Max", IN("%s/%s") IN("axes") FLOATS), call,
                       call, value);
    floe_buffer_printf(self->text,
                       NODE("%s/write", "LookupTableInsertV2",
                            IN("%c/table") IN("key") IN("%s/entry") TABLE_TYPES),
                       call, s, call);
  } else if (v % 2) {
    floe_buffer_printf(self->text, NODE("%s/write", "Assign", IN("%c/v%d") IN("%s/%s") FLOATS),
                       call, s, v, call, value);
  } else {
    floe_buffer_printf(
        self->text,
        NODE("%s/write", "AssignVariableOp", IN("%c/v%d") IN("%s/%s") TYPE("dtype", FLOAT)), call,
        s, v, call, value);
  }
}

// y = x * a + table[key], and next = (y + b) mod 5, for variables a and b. In some callables, the
// write of `next` lies in a branch that b decides, and so comes and goes as b is folded.
static void write_callable(graph_writer *self, int index) {
  char call[16];
  snprintf(call, sizeof call, "%c/call%d", self->scope, index);
  floe_buffer *text = self->text;
  write_read(self, call, "a");
  write_read(self, call, "b");
  floe_buffer_printf(
      text, NODE("%s/found", "LookupTableFindV2", IN("%c/table") IN("key") IN("five") TABLE_TYPES),
      call, self->scope);
  floe_buffer_printf(text, NODE("%s/product", "MatMul", IN("x") IN("%s/a") FLOATS), call, call);
  floe_buffer_printf(text, NODE("%s/y", "AddV2", IN("%s/product") IN("%s/found") FLOATS), call,
                     call, call);
  floe_buffer_printf(text, NODE("%s/sum", "AddV2", IN("%s/y") IN("%s/b") FLOATS), call, call, call);
  floe_buffer_printf(text, NODE("%s/next", "FloorMod", IN("%s/sum") IN("five") FLOATS), call, call);
  floe_buffer_printf(text, NODE("%s/least", "Min", IN("%s/b") IN("axes") FLOATS), call, call);
  floe_buffer_printf(text,
                     NODE("%s/test", "Cast", IN("%s/least") TYPE("SrcT", FLOAT) TYPE("DstT", BOOL)),
                     call, call);
  floe_buffer_printf(text, NODE("%s/branch", "Switch", IN("%s/next") IN("%s/test") FLOATS), call,
                     call, call);
  floe_buffer_printf(text, NODE("%s/taken", "Identity", IN("%s/branch:%d") FLOATS), call, call,
                     (int)random_below(&self->seed, 2));
  write_effect(self, call, index >= CALLABLES / 2, random_below(&self->seed, 2) ? "next" : "taken");
}

static floe_bytes write_graph(floe_buffer *text, uint64_t seed) {
  // clang-format off
  floe_buffer_append_text(text,
      INPUT("x", FLOAT)
      CONST("key", INT64, "", "int64_val: 7")
      CONST("five", FLOAT, "", "float_val: 5")
      CONST("axes", INT32, DIM(2), "int_val: [0, 1]")
      CONST("zero", FLOAT, "", "float_val: 0")
      CONST("one", FLOAT, "", "float_val: 1")
      NODE("counter", "VarHandleOp", TYPE("dtype", FLOAT) ATTR("shape", "shape {}"))
      NODE("clear", "AssignVariableOp", IN("counter") IN("zero") TYPE("dtype", FLOAT))
      NODE("increment", "AssignAddVariableOp", IN("counter") IN("one") TYPE("dtype", FLOAT))
      NODE("count", "ReadVariableOp", IN("counter") TYPE("dtype", FLOAT)));
  // clang-format on
  for (int thread = 0; thread < THREADS; thread++) {
    graph_writer writer = {text, seed * THREADS + (uint64_t)thread, (char)('a' + thread)};
    write_state(&writer);
    for (int i = 0; i < CALLABLES; i++) {
      write_callable(&writer, i);
    }
  }
  floe_buffer_append_text(text, "node { name: 'init' op: 'NoOp' input: '^clear' ");
  for (int i = 0; i < THREADS * VARIABLES; i++) {
    floe_buffer_printf(text, "input: '^%c/init%d' ", 'a' + i / VARIABLES, i % VARIABLES);
  }
  floe_buffer_append_text(text, "}\nversions { producer: 1000 }");
  return floe_buffer_bytes(text);
}

// With `x` fed if it is given, and with either name NULL for none.
static floe_status run_once(floe_session *session, floe_tensor *x, const char *fetch,
                            const char *target, floe_tensor **result) {
  floe_call_spec spec = {.feeds = {LIST("x"), x != NULL},
                         .fetches = {&fetch, fetch != NULL},
                         .targets = {&target, target != NULL}};
  floe_callable *callable;
  FLOE_TRY(floe_session_callable(session, &spec, &callable));
  floe_status status =
      floe_callable_run(callable, NULL, &x, spec.feeds.count, result, spec.fetches.count);
  floe_callable_release(callable);
  return status;
}

typedef struct {
  floe_session *shared;
  floe_session *reference; // The thread's own.
  char scope;
  uint64_t seed;
} worker;

static floe_status compare_one_call(worker *self) {
  float row[SIDE];
  for (int i = 0; i < SIDE; i++) {
    row[i] = (float)random_below(&self->seed, 4);
  }
  int index = (int)random_below(&self->seed, CALLABLES);
  char fetch[32];
  char target[32];
  snprintf(fetch, sizeof fetch, "%c/call%d/%s", self->scope, index,
           random_below(&self->seed, 2) ? "y" : "next");
  snprintf(target, sizeof target, "%c/call%d/write", self->scope, index);
  const char *effect = random_below(&self->seed, 3) ? NULL : target;
  FLOE_SCOPED_TENSOR(x);
  FLOE_SCOPED_TENSOR(expected);
  FLOE_SCOPED_TENSOR(actual);
  FLOE_TRY(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(1, SIDE), row, &x));
  FLOE_TRY(run_once(self->reference, x, fetch, effect, &expected));
  FLOE_TRY(run_once(self->shared, x, fetch, effect, &actual));
  FLOE_REQUIRE(floe_tensor_equal(expected, actual), "'%s' differs", fetch);
  return FLOE_OK;
}

static floe_status read_counter(floe_session *session, float *count) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(run_once(session, NULL, "count", NULL, &tensor));
  *count = *(const float *)tensor->data;
  return FLOE_OK;
}

// Whatever the other threads do, a thread sees its own write as soon as that returns.
static floe_status count_one(const worker *self) {
  float before;
  float after;
  FLOE_TRY(read_counter(self->shared, &before));
  FLOE_TRY(run_once(self->shared, NULL, NULL, "increment", NULL));
  FLOE_TRY(read_counter(self->shared, &after));
  FLOE_REQUIRE(after > before, "the counter went from %g to %g", before, after);
  return FLOE_OK;
}

static void *work(void *argument) {
  for (int step = 0; step < STEPS; step++) {
    FLOE_TRY_IN(compare_one_call(argument), "step %d", step);
    FLOE_TRY(count_one(argument));
  }
  return FLOE_OK;
}

static floe_status run_no_pass(floe_compilation *compilation) {
  return FLOE_OK;
}

static void check_seed(uint64_t seed, floe_runtime *runtime) {
  FLOE_SCOPED_BUFFER(text);
  floe_bytes graph = write_graph(&text, seed);
  floe_options options = {.initializers = LIST("init"), .runtime = runtime};
  floe_session *shared;
  worker workers[THREADS];
  pthread_t threads[THREADS];
  assert_ok(floe_session_open_bytes(graph, &options, &shared));
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (worker){shared, NULL, (char)('a' + i), seed + 1000 * (uint64_t)i};
    assert_ok(floe_session_open_bytes(graph, &options, &workers[i].reference));
    workers[i].reference->reference_pipeline = run_no_pass;
    assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
  }
  void *failures[THREADS];
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], &failures[i]);
    floe_session_release(workers[i].reference);
  }
  for (int i = 0; i < THREADS; i++) {
    assert_ok(failures[i] ? floe_annotate(failures[i], "seed %d", (int)seed) : FLOE_OK);
  }
  float count = 0;
  assert_ok(read_counter(shared, &count));
  assert_int_equal((int)count, THREADS * STEPS);
  floe_session_release(shared);
}

static void interleaved_callables_agree_with_the_unoptimized_graph(void **state) {
  floe_runtime *runtime;
  assert_ok(floe_runtime_create(&(floe_runtime_options){.threads = 2}, &runtime));
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    check_seed(seed, runtime);
  }
  floe_runtime_release(runtime);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(interleaved_callables_agree_with_the_unoptimized_graph),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

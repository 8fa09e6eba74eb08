// No pass changes what a random module computes, over several calls, nor leaves one that fails to
// verify or to survive a round trip. Two modules in three have small fixed shapes.
//
// FLOE_SEEDS=FIRST,COUNT picks other modules than the first few, and FLOE_KEEP_MODULES=FOLDER
// leaves each there as SEED.mlir.

#include <math.h>
#include <stdlib.h>

#include "api/model.h"
#include "floe/floe.h"
#include "ir/fused_ops.h"
#include "ir/verify.h"
#include "passes/pipeline.h"
#include "rewrite/state.h"
#include "session/unit.h"
#include "support/random_module.h"
#include "support/text_form.h"

#define SEEDS 60
// Loading alone is quick, so it gets more.
#define LOADING_SEEDS 600
// The last call fails any assertion that it meets.
#define CALLS 5
#define SEQUENCE 12

typedef struct {
  floe_tensor *outputs[CALLS][RANDOM_OUTPUTS];
  bool has_failed;
} behaviour;

typedef struct {
  floe_arena *arena;
  uint64_t seed;
  uint64_t random;
  int batch; // That the inputs declare, or 0 if it is open.
  const char *folder;
  const char *path;
  bool has_writes;
  floe_tensor *inputs[CALLS][RANDOM_INPUTS];
  behaviour expected;
  const char *steps; // What was done to the module, for a failure to tell.
} trial;

static void succeed(const trial *self, floe_status status) {
  assert_ok(status ? floe_annotate(status, "seed %" PRIu64 ",%s", self->seed, self->steps) : NULL);
}

static void note(trial *self, const char *step) {
  assert_ok(floe_arena_printf(self->arena, &self->steps, "%s %s", self->steps, step));
}

static floe_tensor *own(const trial *self, floe_tensor *tensor) {
  assert_ok(floe_arena_own(self->arena, tensor, floe_tensor_disown));
  return tensor;
}

static floe_tensor *scalar(const trial *self, floe_dtype dtype, const void *data) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_from(dtype, FLOE_SCALAR, data, &tensor));
  return own(self, tensor);
}

static floe_tensor *floats(trial *self, const floe_shape *shape) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_new(FLOE_FLOAT32, shape, &tensor));
  for (int64_t i = 0; i < tensor->count; i++) {
    ((float *)tensor->data)[i] = random_float(&self->random);
  }
  return own(self, tensor);
}

static void make_inputs(trial *self, int call) {
  int64_t batch = self->batch ? self->batch : 1 + (int64_t)random_below(&self->random, 3);
  floe_tensor **inputs = self->inputs[call];
  *inputs++ = scalar(self, FLOE_INT32, &(int32_t){(int32_t)random_below(&self->random, 4)});
  *inputs++ = scalar(self, FLOE_BOOL, &(bool){call % 2});
  *inputs++ = floats(self, FLOE_SHAPE(batch, 4, 4, 2));
  *inputs++ = floats(self, FLOE_SHAPE(batch, 4));
  *inputs++ = floats(self, FLOE_SCALAR);
  *inputs++ = scalar(self, FLOE_BOOL, &(bool){call < CALLS - 1});
  *inputs = floats(self, FLOE_SHAPE(4));
}

static void destroy_unit(void *unit) {
  floe_unit_destroy(unit);
}

static void destroy_model(void *model) {
  floe_model_destroy(model);
}

static floe_unit *load_unit(const trial *self, const char *path, const floe_options *options) {
  floe_unit *unit;
  succeed(self, floe_unit_load(path, options, &unit));
  assert_ok(floe_arena_own(self->arena, unit, destroy_unit));
  return unit;
}

// Runs one call of `program`.
typedef floe_status runner(void *program, floe_tensor *const *inputs, floe_tensor **outputs);

static behaviour observe(const trial *self, runner *run, void *program) {
  behaviour seen = {0};
  for (int call = 0; call < CALLS; call++) {
    floe_status status = run(program, self->inputs[call], seen.outputs[call]);
    if (status && call == CALLS - 1) {
      assert_error(status, "(Assert)");
      seen.has_failed = true;
      break;
    }
    succeed(self, status);
    for (int i = 0; i < RANDOM_OUTPUTS; i++) {
      own(self, seen.outputs[call][i]);
    }
  }
  return seen;
}

static floe_status call_model(void *model, floe_tensor *const *inputs, floe_tensor **outputs) {
  return floe_model_run(model, inputs, outputs);
}

typedef struct {
  floe_unit *unit;
  floe_plan *plan;
} planned_unit;

static floe_status call_plan(void *program, floe_tensor *const *inputs, floe_tensor **outputs) {
  planned_unit *planned = program;
  return floe_plan_run(planned->plan, &planned->unit->context, inputs, outputs);
}

static floe_values values_of(const trial *self, floe_graph *graph, floe_endpoints endpoints) {
  floe_values values = {0};
  for (size_t i = 0; i < endpoints.count; i++) {
    floe_value *value;
    succeed(self, floe_graph_value(graph, endpoints.items[i].tensor, &value));
    assert_ok(FLOE_PUSH(self->arena, &values, value));
  }
  return values;
}

// Plans the unit's first signature as it stands.
static behaviour run_unit(const trial *self, floe_unit *unit) {
  floe_graph *graph = unit->module->main;
  const floe_signature *signature = unit->module->serving.signatures.items;
  floe_plan_request request = {graph, values_of(self, graph, signature->inputs),
                               values_of(self, graph, signature->outputs)};
  planned_unit planned = {unit};
  succeed(self, floe_plan_create(&request, &planned.plan));
  behaviour seen = observe(self, call_plan, &planned);
  floe_plan_destroy(planned.plan);
  return seen;
}

// Runs the initializers and the graph just as the file has them, with no pass at all.
static behaviour run_file(const trial *self, const char *path) {
  static const char *const inputs[] = {"count:0",  "flag:0",  "image:0",  "matrix:0",
                                       "scalar:0", "valid:0", "vector:0", NULL};
  static const char *const outputs[] = {"y0:0", "y1:0", "y2:0", "y3:0", NULL};
  floe_unit *unit = load_unit(self, path, NULL);
  floe_module *module = unit->module;
  for (size_t i = 0; i < module->serving.initializers.count; i++) {
    floe_node *root = node_named(module->main, module->serving.initializers.items[i]);
    floe_plan *plan;
    succeed(self,
            floe_plan_create(&(floe_plan_request){module->main, .targets = {&root, 1}}, &plan));
    succeed(self, floe_plan_run(plan, &unit->context, NULL, NULL));
    floe_plan_destroy(plan);
  }
  if (!module->serving.signatures.count) {
    floe_selection selection = {.inputs = inputs, .outputs = outputs};
    succeed(self, floe_choose_signatures(module, &selection, &(floe_interface){0}));
  }
  return run_unit(self, unit);
}

static floe_status compare_tensors(const floe_tensor *wanted, const floe_tensor *found) {
  FLOE_REQUIRE(floe_shape_equal(&wanted->shape, &found->shape), "its shape is %s, not %s",
               floe_shape_show(&found->shape).text, floe_shape_show(&wanted->shape).text);
  for (int64_t i = 0; i < wanted->count; i++) {
    float a = ((const float *)wanted->data)[i];
    float b = ((const float *)found->data)[i];
    FLOE_REQUIRE(fabsf(a - b) <= 1e-3F * (1 + fabsf(a)), "it holds %g, not %g", b, a);
  }
  return FLOE_OK;
}

static floe_status compare(const behaviour *wanted, const behaviour *found) {
  FLOE_REQUIRE(wanted->has_failed == found->has_failed, "an assertion came or went");
  for (int call = 0; call < CALLS - wanted->has_failed; call++) {
    for (int i = 0; i < RANDOM_OUTPUTS; i++) {
      FLOE_TRY_IN(compare_tensors(wanted->outputs[call][i], found->outputs[call][i]),
                  "call %d, y%d", call, i);
    }
  }
  return FLOE_OK;
}

static void expect_the_same(const trial *self, behaviour found) {
  succeed(self, compare(&self->expected, &found));
}

// Nodes may come in any order.
static void reverse_nodes(floe_graph *graph) {
  floe_node *first = graph->first;
  for (floe_node *node = first; node; node = node->previous) {
    floe_node *next = node->next;
    node->next = node->previous;
    node->previous = next;
  }
  graph->first = graph->last;
  graph->last = first;
}

static void start_trial(trial *self) {
  random_module made = random_module_make(self->arena, self->seed, self->batch);
  const char *kept = getenv("FLOE_KEEP_MODULES");
  self->folder = scratch_folder(self->arena);
  self->has_writes = made.has_writes;
  assert_ok(floe_arena_printf(self->arena, &self->path, "%s/%" PRIu64 ".mlir",
                              kept ? kept : self->folder, self->seed));
  write_file(self->path, floe_bytes_of(made.text));
  if (self->seed % 4 == 3) {
    floe_module *module = parse_mlir(self->arena, made.text);
    for (floe_graph *graph = module->graphs; graph; graph = graph->older) {
      reverse_nodes(graph);
    }
    write_file(self->path, floe_bytes_of(print_mlir(self->arena, module)));
  }
  for (int call = 0; call < CALLS; call++) {
    make_inputs(self, call);
  }
  self->expected = run_file(self, self->path);
}

static void for_each_module(uint64_t usual_count, void (*check)(trial *self)) {
  char *range = getenv("FLOE_SEEDS");
  uint64_t first = range ? strtoull(range, &range, 10) : 0;
  uint64_t count = !range ? usual_count : *range ? strtoull(range + 1, NULL, 10) : 1;
  for (uint64_t seed = first; seed < first + count; seed++) {
    FLOE_SCOPED_ARENA(arena);
    trial self = {&arena, seed, ~seed, .batch = (int)(seed % 3), .steps = ""};
    start_trial(&self);
    check(&self);
  }
}

static const char *save(const trial *self, floe_unit *unit, const char *name) {
  const char *path = path_in(self->arena, self->folder, name);
  succeed(self, floe_unit_save(unit, path, &(floe_options){.force = true}));
  return path;
}

static const floe_pass *pass_named(const char *name) {
  size_t i = 0;
  while (!floe_text_equal(floe_pass_at(i)->name, name)) {
    i++;
  }
  return floe_pass_at(i);
}

static bool has_fused_ops(const floe_module *module) {
  for (const floe_graph *graph = module->graphs; graph; graph = graph->older) {
    FLOE_EACH_NODE (node, graph) {
      if (floe_fused_op_def(floe_node_op(node))) {
        return true;
      }
    }
  }
  return false;
}

// Only the text form holds fused ops.
static behaviour save_and_run(const trial *self, floe_unit *unit) {
  return run_file(self, save(self, unit, has_fused_ops(unit->module) ? "fused.mlir" : "result"));
}

// Part of the error with which a pass may refuse the unit, or NULL if it may not.
static const char *allowed_refusal(const floe_unit *unit, const floe_pass *pass) {
  if (floe_text_equal(pass->name, "readonly-references-to-resources")) {
    return "(VariableV2): ";
  }
  if (pass->needs_freezing && unit->compilation.target == FLOE_TARGET_MODULE) {
    return "only as part of freezing";
  }
  return NULL;
}

// A pass is given what it needs. One that refuses a module must leave it as it was.
static void apply(trial *self, floe_unit *unit, const char *name) {
  const floe_pass *pass = pass_named(name);
  for (size_t i = 0; floe_pass_at(i); i++) {
    if (floe_pass_at(i)->establishes & pass->needs & ~unit->compilation.properties) {
      apply(self, unit, floe_pass_at(i)->name);
    }
  }
  const char *refusal = allowed_refusal(unit, pass);
  const char *before = refusal ? print_mlir(self->arena, unit->module) : NULL;
  note(self, name);
  floe_status status = floe_unit_run_pass(unit, name);
  if (status && refusal) {
    assert_error(status, refusal);
    assert_string_equal(before, print_mlir(self->arena, unit->module));
    return;
  }
  succeed(self, status);
  succeed(self, floe_module_verify(unit->module));
}

static size_t count_passes(void) {
  size_t count = 0;
  while (floe_pass_at(count)) {
    count++;
  }
  return count;
}

static const char *any_pass(trial *self) {
  return floe_pass_at(random_below(&self->random, count_passes()))->name;
}

static void check_each_pass(trial *self) {
  for (size_t i = 0; floe_pass_at(i); i++) {
    floe_unit *unit = load_unit(self, self->path, NULL);
    self->steps = "";
    apply(self, unit, floe_pass_at(i)->name);
    expect_the_same(self, save_and_run(self, unit));
  }
}

static void check_round_trips(trial *self, floe_unit *unit) {
  const char *text = print_mlir(self->arena, unit->module);
  floe_unit *parsed = load_unit(self, save(self, unit, "result.mlir"), NULL);
  assert_string_equal(text, print_mlir(self->arena, parsed->module));
  if (has_fused_ops(unit->module)) {
    return;
  }
  const char *const forms[] = {"first.pb", "first.pbtxt"};
  floe_bytes binary = read_file(self->arena, save(self, unit, "result.pb"));
  for (size_t i = 0; i < FLOE_COUNT(forms); i++) {
    floe_unit *decoded = load_unit(self, save(self, unit, forms[i]), NULL);
    assert_string_equal(strstr(text, "tfg.graph"),
                        strstr(print_mlir(self->arena, decoded->module), "tfg.graph"));
    floe_bytes again = read_file(self->arena, save(self, decoded, "second.pb"));
    bool is_same = floe_bytes_equal(binary, again);
    succeed(self, is_same ? FLOE_OK : floe_fail(FLOE_INVALID, "%s changed it", forms[i]));
  }
}

static void check_sequence(trial *self) {
  const char *const outputs[] = {"y0", NULL};
  bool names_outputs = random_below(&self->random, 2);
  floe_unit *unit =
      load_unit(self, self->path, &(floe_options){.outputs = names_outputs ? outputs : NULL});
  note(self, names_outputs ? "with outputs:" : "without outputs:");
  for (int i = 0; i < SEQUENCE; i++) {
    apply(self, unit, i == (int)(self->seed % 4) ? "inline" : any_pass(self));
  }
  expect_the_same(self, save_and_run(self, unit));
  check_round_trips(self, unit);
}

// State is loaded here, and not put into the graph.
static void check_sequence_on_signature(trial *self) {
  floe_unit *unit;
  floe_interface interface;
  floe_target target = self->seed % 2 ? FLOE_TARGET_RUNTIME : FLOE_TARGET_SAVED_MODEL;
  succeed(self, floe_unit_open(self->path, &(floe_options){0}, target, &unit));
  assert_ok(floe_arena_own(self->arena, unit, destroy_unit));
  succeed(self, floe_unit_select(unit, &(floe_options){0}, &interface));
  apply(self, unit, "inline");
  for (int i = 0; i < 2 * SEQUENCE; i++) {
    apply(self, unit, any_pass(self));
  }
  succeed(self, floe_finish_interface(&unit->compilation, &interface));
  succeed(self, floe_state_load(&unit->compilation));
  expect_the_same(self, run_unit(self, unit));
}

static void check_frozen(trial *self, const char *name, floe_options options) {
  const char *path = path_in(self->arena, self->folder, name);
  self->steps = "";
  note(self, name);
  floe_status status = floe_freeze(self->path, path, &options, NULL);
  if (status && self->has_writes && strchr(name, '.')) {
    assert_error(status, "from call to call");
    return;
  }
  succeed(self, status);
  expect_the_same(self, run_file(self, path));
}

static void check_loading(trial *self) {
  floe_model *model;
  note(self, "plan");
  succeed(self, floe_model_load(self->path, NULL, &model));
  assert_ok(floe_arena_own(self->arena, model, destroy_model));
  succeed(self, floe_module_verify(model->callable->executable->unit->module));
  expect_the_same(self, observe(self, call_model, model));
}

static void check_freezing(trial *self) {
  check_frozen(self, "frozen.pb", (floe_options){0});
  check_frozen(self, "frozen", (floe_options){.exact = self->seed % 2});
  check_frozen(self, "with_variables", (floe_options){.keep_variables = true});
}

static void each_pass_alone_keeps_behaviour(void **state) {
  for_each_module(SEEDS, check_each_pass);
}

static void any_sequence_keeps_behaviour_and_round_trips(void **state) {
  for_each_module(SEEDS, check_sequence);
}

static void any_sequence_on_a_signature_keeps_behaviour(void **state) {
  for_each_module(SEEDS, check_sequence_on_signature);
}

static void a_fused_plan_behaves_as_the_unfused_graph(void **state) {
  for_each_module(LOADING_SEEDS, check_loading);
}

static void freezing_keeps_behaviour(void **state) {
  for_each_module(SEEDS, check_freezing);
}

int main(int count, char **arguments) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_pass_alone_keeps_behaviour),
      cmocka_unit_test(any_sequence_keeps_behaviour_and_round_trips),
      cmocka_unit_test(any_sequence_on_a_signature_keeps_behaviour),
      cmocka_unit_test(a_fused_plan_behaves_as_the_unfused_graph),
      cmocka_unit_test(freezing_keeps_behaviour),
  };
  cmocka_set_test_filter(count > 1 ? arguments[1] : "*");
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Replays the cases in generated/, whose answers came from TensorFlow. The arguments, if any, name
// the families to replay. With FLOE_TRACE_CASES set, each case's label is printed before it runs.
//
// Where TensorFlow refuses a case, floe must do so for the cause in refusals/.

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "convert/graph_def/import.h"
#include "ir/build.h"
#include "ops/kernel.h"
#include "passes/pipeline.h"
#include "runtime/plan.h"
#include "support/check.h"
#include "support/op_case.h"
#include "support/refusals.h"

#define FOLDER "tests/ops/generated"
#define ERASURES 24

// What the tests share.
typedef struct {
  floe_arena arena;
  op_cases cases;
  floe_threads *threads;
} corpus;

typedef enum {
  AS_RECORDED,
  // Optimized and fused, as a model is when it loads. Its inputs declare only their ranks, or their
  // whole shapes.
  COMPILED_FOR_ANY_SIZE,
  COMPILED_FOR_ONE_SIZE,
} preparation;

// One way to run a case, from fresh state.
typedef struct {
  const op_case *test;
  floe_environment environment;
  // Feeds from this one on become constants, as weights are, for which a plan has its own paths.
  size_t fed_count;
  preparation preparation;
  floe_arena arena;
  floe_graph *graph;
  floe_values feeds;
  floe_names fetches;
  case_tensors fed; // Copies, so that a change to one shows.
} trial;

static void destroy_module(void *module) {
  floe_module_destroy(module);
}

static void destroy_plan(void *plan) {
  floe_plan_destroy(plan);
}

static void destroy_resources(void *resources) {
  floe_resources_destroy(resources);
}

static floe_status import_case(floe_arena *arena, const op_case *test, floe_module **module) {
  FLOE_TRY(floe_import_graph_def(test->file, test->graph, &(floe_import_options){0}, module));
  return floe_arena_own(arena, *module, destroy_module);
}

static floe_status connect_feeds(trial *run) {
  for (size_t i = 0; i < run->test->feeds.count; i++) {
    const floe_tensor *feed = run->test->feeds.items[i];
    const char *name;
    floe_node *node;
    floe_tensor *copy;
    FLOE_TRY(floe_arena_printf(&run->arena, &name, "in%zu", i));
    FLOE_TRY(floe_graph_node(run->graph, name, &node));
    FLOE_TRY(floe_tensor_from(feed->dtype, &feed->shape, feed->data, &copy));
    FLOE_TRY(floe_arena_own(&run->arena, copy, floe_tensor_disown));
    FLOE_TRY(FLOE_PUSH(&run->arena, &run->fed, copy));
    if (i < run->fed_count) {
      FLOE_TRY(FLOE_PUSH(&run->arena, &run->feeds, &node->outputs[0]));
    } else {
      FLOE_TRY(floe_node_become_constant(node, copy));
    }
  }
  return FLOE_OK;
}

static floe_status pin_nodes(const trial *run, floe_names names) {
  for (size_t i = 0; i < names.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_graph_node(run->graph, names.items[i], &node));
    node->is_pinned = true;
  }
  return FLOE_OK;
}

// Fetches each result through an Identity of its own, which leaves passes free to change the rest.
static floe_status pin_results(trial *run) {
  run->fetches = (floe_names){0};
  for (size_t i = 0; i < run->test->fetches.count; i++) {
    floe_value *value;
    floe_node *result;
    FLOE_TRY(floe_graph_value(run->graph, run->test->fetches.items[i], &value));
    floe_node_spec spec = {"Identity", FLOE_INPUTS(value),
                           FLOE_ATTRS({"T", floe_attr_type(floe_dtype_base(value->dtype))})};
    FLOE_TRY(floe_build(run->graph, "result", &spec, &result));
    result->is_pinned = true;
    FLOE_TRY(FLOE_PUSH(&run->arena, &run->fetches, result->name));
  }
  return FLOE_OK;
}

static floe_status declare_input(const trial *run, floe_node *input, floe_shape shape) {
  for (int axis = 0; run->preparation == COMPILED_FOR_ANY_SIZE && axis < shape.rank; axis++) {
    shape.dims[axis] = FLOE_UNKNOWN;
  }
  floe_attr_value declared;
  FLOE_TRY(floe_attr_shape(&run->graph->module->arena, &shape, &declared));
  input->is_pinned = true;
  return floe_node_set_attr(input, "shape", declared);
}

static floe_status compile(trial *run, floe_context *context) {
  const op_case *test = run->test;
  FLOE_TRY(pin_results(run));
  FLOE_TRY(pin_nodes(run, test->targets));
  FLOE_TRY(pin_nodes(run, test->initializers));
  for (size_t i = 0; i < run->feeds.count; i++) {
    FLOE_TRY(declare_input(run, run->feeds.items[i]->node, test->feeds.items[i]->shape));
  }
  // There is no checkpoint, and the initializers run afterwards.
  floe_compilation compilation = {run->graph->module,      run->graph,         FLOE_TARGET_RUNTIME,
                                  .keeps_variables = true, .context = context, .has_state = true};
  floe_status status = floe_pipeline_optimize(&compilation);
  if (!status) {
    status = floe_pipeline_fuse(&compilation);
  }
  floe_arena_free(&compilation.scratch);
  return status;
}

static floe_status make_plan(trial *run, floe_names fetches, floe_names targets, floe_plan **plan) {
  floe_plan_request request = {run->graph, run->feeds};
  for (size_t i = 0; i < fetches.count; i++) {
    floe_value *value;
    FLOE_TRY(floe_graph_value(run->graph, fetches.items[i], &value));
    value->node->is_pinned = true; // Or the op may leave out a result that no node reads.
    FLOE_TRY(FLOE_PUSH(&run->arena, &request.fetches, value));
  }
  for (size_t i = 0; i < targets.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_graph_node(run->graph, targets.items[i], &node));
    FLOE_TRY(FLOE_PUSH(&run->arena, &request.targets, node));
  }
  FLOE_TRY(floe_plan_create(&request, plan));
  return floe_arena_own(&run->arena, *plan, destroy_plan);
}

// Results are kept until all runs are over, so that a run that spoils an earlier one's shows.
static floe_status collect_results(trial *run, size_t runs, case_tensors *results) {
  const op_case *test = run->test;
  floe_module *module;
  floe_plan *plan;
  FLOE_TRY(import_case(&run->arena, test, &module));
  run->graph = module->main;
  run->fetches = test->fetches;
  FLOE_TRY(connect_feeds(run));
  run->environment.assets = "tests/ops/generated";
  FLOE_TRY(floe_resources_create(&run->environment.resources));
  FLOE_TRY(floe_arena_own(&run->arena, run->environment.resources, destroy_resources));
  FLOE_SCOPED_CONTEXT(context, &run->environment);
  if (run->preparation != AS_RECORDED) {
    FLOE_TRY(compile(run, &context));
  }
  for (size_t i = 0; i < test->initializers.count; i++) {
    FLOE_TRY(make_plan(run, (floe_names){0}, (floe_names){&test->initializers.items[i], 1}, &plan));
    FLOE_TRY(floe_plan_run(plan, &context, run->fed.items, NULL));
  }
  FLOE_TRY(make_plan(run, run->fetches, test->targets, &plan));
  FLOE_TRY(FLOE_NEW(&run->arena, results->items, runs * test->fetches.count));
  for (size_t i = 0; i < runs; i++) {
    FLOE_TRY(floe_plan_run(plan, &context, run->fed.items, results->items + results->count));
    for (size_t j = 0; j < test->fetches.count; j++) {
      FLOE_TRY(floe_arena_own(&run->arena, results->items[results->count++], floe_tensor_disown));
    }
  }
  return FLOE_OK;
}

static floe_status check_refusal(const trial *run, floe_status outcome) {
  // Where all valid operands give one result, the optimizer may remove an op with its checks.
  if (!outcome && run->preparation != AS_RECORDED) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(outcome, "floe accepts what TensorFlow refuses");
  if (!states_refusal(outcome, run->test)) {
    return floe_annotate(outcome, "expected \"%s\", but got", run->test->refusal);
  }
  floe_status_free(outcome);
  return FLOE_OK;
}

static floe_status judge(trial *run) {
  const op_case *test = run->test;
  case_tensors results = {0};
  floe_status outcome = collect_results(run, test->runs * (test->is_stateful ? 1 : 2), &results);
  if (test->is_refused) {
    return check_refusal(run, outcome);
  }
  FLOE_TRY(outcome);
  for (size_t i = 0; i < results.count; i++) {
    floe_tensor *expected = test->expected.items[i % test->expected.count];
    FLOE_TRY_IN(compare_with_expected(results.items[i], expected, test->tolerance),
                "run %zu, result %zu", i / test->fetches.count, i % test->fetches.count);
  }
  for (size_t i = 0; i < run->fed.count; i++) {
    FLOE_REQUIRE(floe_tensor_equal(run->fed.items[i], test->feeds.items[i]), "feed %zu changed", i);
  }
  return FLOE_OK;
}

static floe_status replay(const corpus *all, const op_case *test) {
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    trial fed = {test, {isa}, SIZE_MAX};
    floe_status status = judge(&fed);
    floe_arena_free(&fed.arena);
    FLOE_TRY_IN(status, "%s", floe_isa_name(isa));
    trial constant = {test, {isa, all->threads}, 1};
    status = judge(&constant);
    floe_arena_free(&constant.arena);
    FLOE_TRY_IN(status, "%s, with threads and constant operands", floe_isa_name(isa));
  }
  return FLOE_OK;
}

static floe_status replay_compiled(const corpus *all, const op_case *test) {
  static const struct {
    const char *name;
    size_t fed_count;
    preparation preparation;
  } ways[] = {
      {"open shapes", SIZE_MAX, COMPILED_FOR_ANY_SIZE},
      {"fixed shapes", SIZE_MAX, COMPILED_FOR_ONE_SIZE},
      {"open shapes and constant operands", 1, COMPILED_FOR_ANY_SIZE},
      {"fixed shapes and constant operands", 1, COMPILED_FOR_ONE_SIZE},
      {"constants alone", 0, COMPILED_FOR_ONE_SIZE},
  };
  for (size_t i = 0; i < FLOE_COUNT(ways); i++) {
    trial run = {test, {floe_isa_best(), all->threads}, ways[i].fed_count, ways[i].preparation};
    floe_status status = judge(&run);
    floe_arena_free(&run.arena);
    FLOE_TRY_IN(status, "compiled with %s", ways[i].name);
  }
  return FLOE_OK;
}

// What inference may know of an operand: all of it, some of its integers, or part of its shape.
static floe_status erase(floe_arena *arena, floe_tensor *operand, uint64_t *seed,
                         floe_tensor **erased) {
  enum {
    NOTHING,
    SOME_VALUES,
    VALUES,
    DIMENSIONS,
    MORE_DIMENSIONS,
    RANK,
    CHOICES
  };
  uint64_t choice = random_below(seed, CHOICES);
  bool is_index = operand->dtype == FLOE_INT32 || operand->dtype == FLOE_INT64;
  FLOE_TRY(floe_tensor_from(operand->dtype, &operand->shape, operand->data, erased));
  FLOE_TRY(floe_arena_own(arena, *erased, floe_tensor_disown));
  for (int64_t i = 0; choice == SOME_VALUES && is_index && i < operand->count; i++) {
    if (random_below(seed, 2)) {
      continue;
    }
    if (operand->dtype == FLOE_INT32) {
      ((int32_t *)(*erased)->data)[i] = FLOE_UNKNOWN_VALUE;
    } else {
      ((int64_t *)(*erased)->data)[i] = FLOE_UNKNOWN_VALUE;
    }
  }
  if (choice < VALUES) {
    return FLOE_OK;
  }
  floe_shape shape = choice == RANK ? *FLOE_ANY_SHAPE : operand->shape;
  for (int axis = 0; choice != VALUES && axis < shape.rank; axis++) {
    if (random_below(seed, 3) < (choice == DIMENSIONS ? 1 : 2)) {
      shape.dims[axis] = FLOE_UNKNOWN;
    }
  }
  FLOE_TRY(FLOE_NEW(arena, *erased, 1));
  **erased = (floe_tensor){operand->dtype, 1, floe_shape_count(&shape), .shape = shape};
  return FLOE_OK;
}

static floe_status ask_rule(const op_case *test, const floe_kernel *kernel, floe_tensor **in,
                            floe_shape *shapes) {
  floe_environment environment = {FLOE_ISA_BASELINE};
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_TRY(floe_kernel_infer(kernel, &context, in, shapes));
  for (size_t i = 0; i < test->fetches.count; i++) {
    int index;
    floe_split_tensor_name(floe_bytes_of(test->fetches.items[i]), &index);
    const floe_shape *truth = &test->expected.items[i]->shape;
    FLOE_REQUIRE(floe_shape_compatible(&shapes[index], truth), "result %d is %s, not %s", index,
                 floe_shape_show(truth).text, floe_shape_show(&shapes[index]).text);
  }
  return FLOE_OK;
}

static floe_status describe_operands(floe_status failure, floe_tensor **in, size_t count) {
  FLOE_SCOPED_BUFFER(text);
  for (size_t i = 0; i < count; i++) {
    floe_buffer_printf(&text, " %s%s", floe_shape_show(&in[i]->shape).text, in[i]->data ? "=" : "");
  }
  return floe_annotate(failure, "inferring from%s ('=' has values)", floe_buffer_text(&text));
}

static floe_status infer(const corpus *all, const op_case *test) {
  if (!test->is_single_op || test->is_refused) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(arena);
  floe_module *module;
  floe_node *node;
  floe_kernel kernel;
  floe_tensor **in;
  floe_shape *shapes;
  FLOE_TRY(import_case(&arena, test, &module));
  FLOE_TRY(floe_graph_node(module->main, "op", &node));
  FLOE_TRY(floe_kernel_prepare(node, NULL, &arena, &kernel));
  FLOE_TRY(FLOE_NEW(&arena, in, test->feeds.count));
  FLOE_TRY(FLOE_NEW(&arena, shapes, (size_t)node->output_count));
  uint64_t seed = floe_hash(test->graph.data, test->graph.size, 0);
  for (int round = 0; round < ERASURES; round++) {
    for (size_t i = 0; i < test->feeds.count; i++) {
      in[i] = test->feeds.items[i];
      if (round) {
        FLOE_TRY(erase(&arena, in[i], &seed, &in[i]));
      }
    }
    floe_status status = ask_rule(test, &kernel, in, shapes);
    if (status) {
      return describe_operands(status, in, test->feeds.count);
    }
  }
  return FLOE_OK;
}

static void report(const op_case *test, floe_status failure) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = NULL;
  floe_status_free(test->is_single_op ? import_case(&arena, test, &module) : FLOE_OK);
  printf("%s %s(", test->label, module ? floe_node_op(module->main->last) : "");
  for (size_t i = 0; i < test->feeds.count; i++) {
    const floe_tensor *feed = test->feeds.items[i];
    printf("%s%s%s", i ? ", " : "", floe_dtype_name(feed->dtype),
           floe_shape_show(&feed->shape).text);
  }
  printf("): %s\n", floe_status_message(failure));
  floe_status_free(failure);
}

static void check_all(const corpus *all, floe_status (*check)(const corpus *, const op_case *)) {
  size_t failures = 0;
  for (size_t i = 0; i < all->cases.count; i++) {
    // After a crash, the last of these lines says which case it was.
    if (getenv("FLOE_TRACE_CASES")) {
      printf("%s\n", all->cases.items[i].label);
    }
    floe_status status = check(all, &all->cases.items[i]);
    if (status) {
      report(&all->cases.items[i], status);
      failures++;
    }
  }
  if (failures) {
    fail_msg("%zu of %zu cases fail", failures, all->cases.count);
  }
}

static void ops_answer_as_tensorflow_does(void **state) {
  check_all(*state, replay);
}

static void optimized_and_fused_ops_answer_as_tensorflow_does(void **state) {
  check_all(*state, replay_compiled);
}

static void shape_rules_hold_for_partly_known_operands(void **state) {
  check_all(*state, infer);
}

static void note_ops(floe_arena *arena, floe_map *seen, const floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    const floe_op *op = floe_op_of(node);
    assert_ok(op ? floe_map_put(arena, seen, floe_bytes_of(op->name), seen) : FLOE_OK);
  }
}

static void note_case(floe_arena *arena, floe_map *seen, const op_case *test) {
  FLOE_SCOPED_ARENA(owner);
  floe_module *module;
  assert_ok(import_case(&owner, test, &module));
  note_ops(arena, seen, module->main);
  for (size_t i = 0; i < module->functions.count; i++) {
    assert_ok(floe_function_load(module->functions.items[i]));
    note_ops(arena, seen, module->functions.items[i]->body);
  }
}

// TensorFlow has none of floe's own ops, and restoring and saving need files.
static bool is_tested_elsewhere(floe_bytes name) {
  return floe_bytes_starts_with(name, "<") || floe_bytes_starts_with(name, "_Floe") ||
         floe_bytes_starts_with(name, "Restore") ||
         (floe_op_find(name.data)->traits & FLOE_OP_WRITES_FILES);
}

static void every_runnable_op_has_a_case(void **state) {
  const corpus *all = *state;
  FLOE_SCOPED_ARENA(arena);
  floe_map seen = {0};
  for (size_t i = 0; i < all->cases.count; i++) {
    if (!all->cases.items[i].is_refused) {
      note_case(&arena, &seen, &all->cases.items[i]);
    }
  }
  size_t missing = 0;
  const floe_op *op;
  for (size_t i = 0; (op = floe_op_at(i)); i++) {
    floe_bytes name = floe_bytes_of(op->name);
    if (op->evaluate && !is_tested_elsewhere(name) && !floe_map_find(&seen, name)) {
      printf("%s ", op->name);
      missing++;
    }
  }
  if (missing) {
    printf("\n");
    fail_msg("these %zu ops are in no case that succeeds", missing);
  }
}

static floe_status run_as_recorded(const op_case *test) {
  trial run = {test, {FLOE_ISA_BASELINE}, SIZE_MAX};
  floe_status outcome = collect_results(&run, test->runs, &(case_tensors){0});
  floe_arena_free(&run.arena);
  return outcome;
}

static void read_family(corpus *all, const char *path) {
  size_t first = all->cases.count;
  assert_ok(read_op_cases(&all->arena, path, &all->cases));
  op_cases family = {all->cases.items + first, all->cases.count - first};
  if (getenv("FLOE_UPDATE_GOLDEN")) {
    write_refusals(path, family, run_as_recorded);
  }
  read_refusals(&all->arena, path, family);
}

static void read_families(corpus *all, const char *pattern) {
  const char *paths;
  glob_t found;
  assert_ok(floe_arena_printf(&all->arena, &paths, FOLDER "/%s.pb", pattern));
  if (glob(paths, 0, NULL, &found)) {
    fail_msg("there is no %s", paths);
  }
  for (size_t i = 0; i < found.gl_pathc; i++) {
    read_family(all, found.gl_pathv[i]);
  }
  globfree(&found);
}

int main(int argc, char **argv) {
  corpus all = {0};
  setlinebuf(stdout);
  for (int i = 1; i < argc; i++) {
    read_families(&all, argv[i]);
  }
  if (argc == 1) {
    read_families(&all, "*");
  } else {
    cmocka_set_skip_filter("every_*");
  }
  assert_ok(floe_threads_create(3, &all.threads));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(ops_answer_as_tensorflow_does, &all),
      cmocka_unit_test_prestate(optimized_and_fused_ops_answer_as_tensorflow_does, &all),
      cmocka_unit_test_prestate(shape_rules_hold_for_partly_known_operands, &all),
      cmocka_unit_test_prestate(every_runnable_op_has_a_case, &all),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  floe_threads_destroy(all.threads);
  floe_arena_free(&all.arena);
  return failures;
}

// The targets that run ops: whole graphs, and the ops that parse their operand.

#include <stdlib.h>

#include "api/feeds.h"
#include "harness.h"
#include "ir/build.h"
#include "ir/verify.h"
#include "runtime/evaluate.h"
#include "runtime/plan.h"
#include "support/check.h"
#include "tensor/deferred.h"

#define CASES "tests/ops/generated"
#define MOST_ENDS 8

static void destroy_plan(void *plan) {
  floe_plan_destroy(plan);
}

static void destroy_resources(void *resources) {
  floe_resources_destroy(resources);
}

static floe_status open_environment(floe_arena *arena, floe_bytes input,
                                    floe_environment *environment) {
  uint64_t choice = floe_hash(input.data, input.size, 0) % floe_isa_level_count();
  *environment = (floe_environment){floe_isa_level((int)choice), .assets = CASES,
                                    .cancel = fuzz_options().cancel};
  FLOE_TRY(floe_resources_create(&environment->resources));
  return floe_arena_own(arena, environment->resources, destroy_resources);
}

// Runs a node twice, with no pass before it. Placeholders are fed their defaults.
static floe_status run_node(floe_arena *arena, floe_context *context, floe_node *end) {
  floe_plan_request request = {end->graph, .targets = {&end, 1}};
  case_tensors feeds = {0};
  floe_plan *plan;
  FLOE_EACH_NODE (node, end->graph) {
    bool is_input = floe_node_is(node, "PlaceholderWithDefault");
    floe_tensor *value = is_input ? floe_value_constant(floe_node_input(node, 0)) : NULL;
    if (value) {
      FLOE_TRY(FLOE_PUSH(arena, &request.feeds, node->outputs));
    }
    if (value) {
      FLOE_TRY(FLOE_PUSH(arena, &feeds, value));
    }
  }
  for (int i = 0; i < end->output_count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &request.fetches, &end->outputs[i]));
  }
  end->is_pinned = true;
  FLOE_TRY(floe_plan_create(&request, &plan));
  FLOE_TRY(floe_arena_own(arena, plan, destroy_plan));
  floe_tensor **results;
  FLOE_TRY(FLOE_NEW(arena, results, request.fetches.count));
  for (int run = 0; run < 2; run++) {
    FLOE_TRY(floe_plan_run(plan, context, feeds.items, results));
    for (size_t i = 0; i < request.fetches.count; i++) {
      fuzz_touch(results[i]);
      floe_tensor_clear(&results[i]);
    }
  }
  return FLOE_OK;
}

// Runs the nodes that nothing uses, in their order, and lists the results of those that ran.
static floe_status run_ends(floe_arena *arena, floe_graph *graph, floe_bytes input,
                            floe_names *outputs) {
  floe_environment environment;
  FLOE_TRY(open_environment(arena, input, &environment));
  FLOE_SCOPED_CONTEXT(context, &environment);
  int ends = 0;
  FLOE_EACH_NODE (node, graph) {
    if (floe_node_is_used(node) || floe_node_is(node, "Const") || ends++ >= MOST_ENDS) {
      continue;
    }
    floe_status_free(run_node(arena, &context, node));
    for (int i = 0; i < FLOE_MIN(node->output_count, MOST_ENDS); i++) {
      const char *name;
      FLOE_TRY(floe_arena_printf(arena, &name, "%s:%d", node->name, i));
      if (floe_dtype_size(node->outputs[i].dtype)) {
        FLOE_TRY(FLOE_PUSH(arena, outputs, name));
      }
    }
  }
  return FLOE_PUSH(arena, outputs, NULL);
}

static floe_status run_graph(floe_arena *arena, floe_bytes input) {
  floe_module *module;
  floe_names inputs = {0};
  floe_names outputs = {0};
  FLOE_TRY(fuzz_import(arena, input, &module));
  FLOE_TRY(floe_module_verify(module));
  FLOE_TRY(run_ends(arena, module->main, input, &outputs));
  FLOE_EACH_NODE (node, module->main) {
    bool is_input = floe_node_is(node, "PlaceholderWithDefault");
    if (is_input) {
      FLOE_TRY(FLOE_PUSH(arena, &inputs, node->name));
    }
  }
  FLOE_TRY(FLOE_PUSH(arena, &inputs, NULL));
  const char *folder = scratch_folder(arena);
  const char *source = path_in(arena, folder, "source.pb");
  floe_options options = fuzz_options();
  options.inputs = inputs.items;
  options.outputs = outputs.items;
  options.assets = CASES;
  write_file(source, input);
  floe_status_free(fuzz_run_model(arena, source, &options));
  return floe_freeze(source, path_in(arena, folder, "frozen.pb"), &options, NULL);
}

floe_status fuzz_make_input(floe_node *constant, const floe_shape *shape) {
  floe_node *value;
  floe_attr_value declared;
  floe_tensor *tensor = floe_value_constant(constant->outputs);
  FLOE_TRY(floe_build_constant_beside(constant, "default", tensor, &value));
  FLOE_TRY(floe_attr_shape(&constant->graph->module->arena, shape, &declared));
  floe_node_spec input = {
      "PlaceholderWithDefault", FLOE_INPUTS(value->outputs),
      FLOE_ATTRS({"dtype", floe_attr_type(tensor->dtype)}, {"shape", declared})};
  return floe_node_become(constant, &input);
}

// The case's graph with its feeds as constants.
static floe_status import_case(floe_arena *arena, const op_case *test, floe_module **module) {
  FLOE_TRY(fuzz_import(arena, test->graph, module));
  for (size_t i = 0; i < test->feeds.count; i++) {
    const char *name;
    floe_node *node;
    FLOE_TRY(floe_arena_printf(arena, &name, "in%zu", i));
    FLOE_TRY(floe_graph_node((*module)->main, name, &node));
    FLOE_TRY(floe_node_become_constant(node, test->feeds.items[i]));
  }
  return FLOE_OK;
}

static op_cases read_cases(floe_arena *arena, const char *family) {
  op_cases cases = {0};
  floe_names paths = fuzz_glob(arena, path_in(arena, CASES, family));
  for (size_t i = 0; i < paths.count; i++) {
    assert_ok(read_op_cases(arena, paths.items[i], &cases));
  }
  return cases;
}

static void seed_graphs(floe_arena *arena, fuzz_inputs *inputs) {
  op_cases cases = read_cases(arena, "*.pb");
  for (size_t i = 0; i < cases.count; i++) {
    FLOE_SCOPED_ARENA(owner);
    const op_case *test = &cases.items[i];
    floe_module *module = NULL;
    floe_bytes graph = {0};
    if (test->is_refused) {
      continue;
    }
    assert_ok(import_case(&owner, test, &module));
    if (test->feeds.count) {
      floe_node *first = floe_graph_find(module->main, floe_bytes_of("in0"));
      assert_ok(fuzz_make_input(first, &test->feeds.items[0]->shape));
    }
    assert_ok(fuzz_export(arena, module, &graph));
    assert_ok(FLOE_PUSH(arena, inputs, graph));
  }
}

// The recorded cases that parse their first operand, with the ops whose names start with `prefix`.
typedef struct {
  const char *family;
  const char *prefix;
  floe_arena arena;
  floe_nodes nodes;
  fuzz_inputs seeds;
} parsers;

static parsers examples = {"example.pb", "Parse"};
static parsers sounds = {"signals.pb", "DecodeWav"};
static parsers images = {"images.pb", "Decode"};

static void add_parser(parsers *self, floe_node *node) {
  const floe_tensor *text = floe_value_constant(floe_node_input(node, 0));
  if (text && text->dtype == FLOE_STRING && text->count) {
    assert_ok(FLOE_PUSH(&self->arena, &self->nodes, node));
    for (int64_t i = 0; i < text->count; i++) {
      assert_ok(FLOE_PUSH(&self->arena, &self->seeds, ((const floe_bytes *)text->data)[i]));
    }
  }
}

static parsers *find_parsers(parsers *self) {
  op_cases cases = self->nodes.count ? (op_cases){0} : read_cases(&self->arena, self->family);
  for (size_t i = 0; i < cases.count; i++) {
    floe_module *module = NULL;
    if (cases.items[i].is_refused) {
      continue;
    }
    assert_ok(import_case(&self->arena, &cases.items[i], &module));
    FLOE_EACH_NODE (node, module->main) {
      if (floe_bytes_starts_with(floe_bytes_of(floe_node_op(node)), self->prefix)) {
        add_parser(self, node);
      }
    }
  }
  assert_true(self->nodes.count);
  return self;
}

// The input's hash picks one of the nodes, and each string of its operand becomes the input.
static floe_status parse(floe_arena *arena, const parsers *self, floe_bytes input) {
  floe_node *node = self->nodes.items[floe_hash(input.data, input.size, 1) % self->nodes.count];
  floe_tensor **operands;
  floe_tensor **results;
  floe_environment environment;
  FLOE_TRY(floe_tensors_reserve(arena, (size_t)node->input_count, &operands));
  FLOE_TRY(floe_tensors_reserve(arena, (size_t)node->output_count, &results));
  for (int i = 1; i < node->input_count; i++) {
    floe_tensor *operand = floe_value_constant(floe_node_input(node, i));
    FLOE_REQUIRE(operand, "an operand is computed");
    operands[i] = floe_tensor_retain(operand);
  }
  const floe_shape *shape = &floe_value_constant(floe_node_input(node, 0))->shape;
  FLOE_TRY(floe_tensor_new(FLOE_STRING, shape, operands));
  for (int64_t i = 0; i < operands[0]->count; i++) {
    ((floe_bytes *)operands[0]->data)[i] = input;
  }
  FLOE_TRY(open_environment(arena, input, &environment));
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_TRY(floe_evaluate(node, &context, operands, results));
  for (int i = 0; i < node->output_count; i++) {
    if (results[i]) {
      fuzz_touch(results[i]);
    }
  }
  return FLOE_OK;
}

#define PARSING_TARGET(name)                                                                       \
  static floe_status parse_##name(floe_arena *arena, floe_bytes input) {                           \
    return parse(arena, find_parsers(&(name)), input);                                             \
  }                                                                                                \
  static void seed_##name(floe_arena *arena, fuzz_inputs *inputs) {                                \
    *inputs = find_parsers(&(name))->seeds;                                                        \
  }

PARSING_TARGET(examples)
PARSING_TARGET(sounds)
PARSING_TARGET(images)

// The model of a tokenizer that a node holds, if any: an attribute, or a constant of bytes.
static floe_bytes tokenizer_model(const floe_node *node) {
  if (floe_node_is(node, "SentencepieceOp")) {
    return floe_node_attr(node, "model")->string;
  }
  floe_tensor *bytes = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (!bytes || bytes->dtype != FLOE_UINT8) {
    return (floe_bytes){0};
  }
  assert_ok(floe_tensor_load(bytes));
  return (floe_bytes){bytes->data, (size_t)bytes->count};
}

static floe_status replace_tokenizer_model(floe_node *node, floe_bytes model) {
  if (floe_node_is(node, "SentencepieceOp")) {
    return floe_node_set_attr(node, "model", (floe_attr_value){FLOE_ATTR_STRING, .string = model});
  }
  FLOE_SCOPED_TENSOR(bytes);
  FLOE_TRY(floe_tensor_from(FLOE_UINT8, FLOE_SHAPE((int64_t)model.size), model.data, &bytes));
  return floe_node_become_constant(node, bytes);
}

static const op_cases *tokenizer_cases(void) {
  static floe_arena arena;
  static op_cases cases;
  if (!cases.count) {
    cases = read_cases(&arena, "tokenizers.pb");
  }
  return &cases;
}

// An input is a byte that picks a recorded case, a text of this size, and a model for the case.
#define TOKENIZED_SIZE 48

static floe_status use_tokenizer(floe_arena *arena, floe_bytes input) {
  FLOE_REQUIRE(input.size > 1 + TOKENIZED_SIZE, "it is too short");
  const op_cases *cases = tokenizer_cases();
  op_case test = cases->items[(uint8_t)input.data[0] % cases->count];
  floe_module *module;
  FLOE_TRY(import_case(arena, &test, &module));
  FLOE_EACH_NODE (node, module->main) {
    if (tokenizer_model(node).data) {
      FLOE_TRY(replace_tokenizer_model(node, floe_bytes_skip(input, 1 + TOKENIZED_SIZE)));
    }
  }
  const floe_tensor *feed = test.feeds.items[0];
  if (feed->dtype == FLOE_STRING) {
    FLOE_SCOPED_TENSOR(texts);
    FLOE_TRY(floe_tensor_from(FLOE_STRING, &feed->shape, feed->data, &texts));
    *(floe_bytes *)texts->data = (floe_bytes){input.data + 1, TOKENIZED_SIZE};
    FLOE_TRY(floe_node_become_constant(floe_graph_find_named(module->main, "in0"), texts));
  }
  return run_ends(arena, module->main, input, &(floe_names){0});
}

static void seed_tokenizers(floe_arena *arena, fuzz_inputs *inputs) {
  const op_cases *cases = tokenizer_cases();
  for (size_t i = 0; i < cases->count; i++) {
    floe_module *module = NULL;
    floe_bytes model = floe_bytes_of("none");
    assert_ok(import_case(arena, &cases->items[i], &module));
    FLOE_EACH_NODE (node, module->main) {
      model = tokenizer_model(node).data ? tokenizer_model(node) : model;
    }
    FLOE_SCOPED_BUFFER(seed);
    floe_buffer_printf(&seed, "%c%-*s", (int)i, TOKENIZED_SIZE, "Unaffable cats, running é 中");
    floe_buffer_append(&seed, model.data, model.size);
    floe_bytes kept = floe_buffer_bytes(&seed);
    assert_ok(floe_arena_text(arena, kept, &kept.data));
    assert_ok(FLOE_PUSH(arena, inputs, kept));
  }
}

const fuzz_target fuzz_op_targets[] = {
    {"graph", run_graph, seed_graphs, fuzz_mutate_graph},
    {"example", parse_examples, seed_examples},
    {"tokenizer", use_tokenizer, seed_tokenizers},
    {"wav", parse_sounds, seed_sounds},
    {"image", parse_images, seed_images},
    {0},
};

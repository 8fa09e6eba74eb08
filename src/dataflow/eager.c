// Each kind of call, by its op, its attributes and the types of its operands, is made once into a
// module of one node, and planned. Later calls find the plan by a key that spells all that out.

#include "floe/eager.h"

#include <stdlib.h>

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/function_import.h"
#include "dataflow/dataflow.h"
#include "dataflow/draft.h"
#include "dataflow/messages.h"
#include "dataflow/signatures.h"
#include "ir/build.h"
#include "ir/complete.h"
#include "ir/verify.h"
#include "ops/state/fed_path.h"
#include "runtime/plan.h"
#include "session/boundary.h"
#include "session/runtime.h"

// Past this many kinds of call, all are forgotten.
#define MAX_PREPARED_CALLS 4096

// A floe_object, so that one that is forgotten finishes its runs.
typedef struct {
  floe_object object;
  floe_module *module;
  floe_node *node;
  floe_plan *plan;
} prepared_call;

typedef struct {
  const char *name;
  floe_mapping *message; // Retained.
} named_function;

struct floe_eager {
  floe_runtime *runtime;
  floe_environment environment;
  pthread_mutex_t lock; // Guards the rest.
  floe_arena arena;
  FLOE_VECTOR(named_function) functions;
  floe_arena cache_arena; // Owns the keys and the calls.
  floe_map calls;
  floe_rope key; // Of the call that is being looked up.
};

static void destroy_call(floe_object *object) {
  prepared_call *call = (prepared_call *)object;
  floe_plan_destroy(call->plan);
  floe_module_destroy(call->module);
}

static const floe_class call_class = {"prepared call", destroy_call};

floe_status floe_eager_create(floe_runtime *runtime, floe_eager **context) {
  floe_eager *made = calloc(1, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  made->runtime = floe_object_retain(runtime);
  made->environment = (floe_environment){.isa = runtime->isa, .threads = runtime->threads};
  floe_status status = floe_resources_create(&made->environment.resources);
  if (status) {
    floe_eager_destroy(made);
    return status;
  }
  *context = made;
  return FLOE_OK;
}

static void forget_calls(floe_eager *context) {
  floe_arena_free(&context->cache_arena);
  context->calls = (floe_map){0};
}

void floe_eager_destroy(floe_eager *context) {
  if (!context) {
    return;
  }
  forget_calls(context);
  for (size_t i = 0; i < context->functions.count; i++) {
    floe_object_release(context->functions.items[i].message);
  }
  floe_arena_free(&context->arena);
  floe_rope_free(&context->key);
  floe_resources_destroy(context->environment.resources);
  floe_runtime_release(context->runtime);
  pthread_mutex_destroy(&context->lock);
  free(context);
}

void floe_eager_clear(floe_eager *context) {
  FLOE_SCOPED_LOCK(&context->lock);
  forget_calls(context);
}

static named_function *find_function(const floe_eager *context, floe_bytes name) {
  for (size_t i = 0; i < context->functions.count; i++) {
    if (floe_bytes_is(name, context->functions.items[i].name)) {
      return &context->functions.items[i];
    }
  }
  return NULL;
}

floe_status floe_eager_add_function(floe_eager *context, floe_bytes function) {
  floe_bytes name;
  FLOE_TRY(floe_function_def_check(function, &name));
  FLOE_SCOPED_LOCK(&context->lock);
  const named_function *earlier = find_function(context, name);
  if (earlier) {
    FLOE_REQUIRE(floe_bytes_equal(earlier->message->bytes, function),
                 "there is another function named '%s' already", earlier->name);
    return FLOE_OK;
  }
  named_function added;
  FLOE_TRY(floe_arena_text(&context->arena, name, &added.name));
  FLOE_TRY(floe_message_copy(function, &added.message));
  floe_status status = FLOE_PUSH(&context->arena, &context->functions, added);
  if (status) {
    floe_object_release(added.message);
  }
  return status;
}

floe_status floe_eager_remove_function(floe_eager *context, const char *name) {
  FLOE_SCOPED_LOCK(&context->lock);
  named_function *found = find_function(context, floe_bytes_of(name));
  FLOE_REQUIRE(found, "there is no function '%s' to remove", name);
  floe_object_release(found->message);
  *found = context->functions.items[--context->functions.count];
  forget_calls(context);
  return FLOE_OK;
}

bool floe_eager_has_function(floe_eager *context, const char *name) {
  FLOE_SCOPED_LOCK(&context->lock);
  return find_function(context, floe_bytes_of(name)) != NULL;
}

floe_status floe_eager_check_op(floe_eager *context, const char *op) {
  if (floe_op_def_find(op) || floe_eager_has_function(context, op)) {
    return FLOE_OK;
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no op or function '%s'", op);
}

// Functions are decoded only when something calls them.
static floe_status add_functions(const floe_eager *context, floe_module *module) {
  for (size_t i = 0; i < context->functions.count; i++) {
    floe_mapping *message = context->functions.items[i].message;
    floe_importer *importer;
    FLOE_TRY(floe_importer_create(module, message, &importer));
    FLOE_TRY(floe_import_function(importer, message->bytes));
  }
  return FLOE_OK;
}

floe_status floe_eager_attr_kind(floe_eager *context, const char *op, const char *name,
                                 floe_attr_kind *kind, bool *is_list) {
  FLOE_SCOPED_LOCK(&context->lock);
  FLOE_SCOPED_ARENA(scratch);
  const floe_op_def *def = floe_op_def_find(op);
  if (!def) {
    floe_module *module;
    floe_opcode *opcode;
    FLOE_TRY(floe_module_create(&module));
    FLOE_TRY(floe_arena_own(&scratch, module, floe_module_disown));
    FLOE_TRY(add_functions(context, module));
    FLOE_TRY(floe_module_known_opcode(module, op, &opcode));
    def = opcode->def;
  }
  const floe_attr_def *attr = floe_op_def_attr(def, name);
  FLOE_REQUIRE(attr, "%s has no attribute '%s'", op, name);
  *kind = floe_attr_def_kind(attr, is_list);
  return FLOE_OK;
}

// An operand's type wins over the attribute for it, which bindings set to a default of their own.
static floe_status note_operands(const floe_eager_call *call, floe_node *node,
                                 floe_values operands) {
  floe_arg_defs args = node->opcode->def->inputs;
  size_t first = 0;
  for (size_t i = 0; call->length_count == args.count && i < args.count; i++) {
    size_t length = call->lengths[i];
    FLOE_REQUIRE(length <= operands.count - first, "'%s' lacks operands", args.items[i].name);
    if (args.items[i].number_attr || args.items[i].type_list_attr) {
      floe_values list = {length ? operands.items + first : NULL, length};
      FLOE_TRY(floe_node_note_list(node, &args.items[i], list));
    } else if (args.items[i].type_attr && length) {
      floe_attr_value type = floe_attr_type(call->operands[first]->dtype);
      FLOE_TRY(floe_node_set_attr(node, args.items[i].type_attr, type));
    }
    first += length;
  }
  return FLOE_OK;
}

static floe_status build_node(const floe_eager *context, const floe_eager_call *call,
                              prepared_call *prepared) {
  FLOE_TRY(floe_module_create(&prepared->module));
  floe_module *module = prepared->module;
  floe_values operands = {0};
  floe_opcode *opcode;
  module->producer = FLOE_GRAPH_DEF_VERSION;
  FLOE_TRY(add_functions(context, module));
  FLOE_TRY(floe_module_known_opcode(module, call->draft->op, &opcode));
  FLOE_TRY(floe_graph_add(module->main, opcode->name, opcode, &prepared->node));
  FLOE_REQUIRE(call->operand_count <= FLOE_MAX_ARITY, "it has more than %d operands",
               FLOE_MAX_ARITY);
  for (size_t i = 0; i < call->operand_count; i++) {
    floe_node *input;
    floe_attrs attrs = FLOE_ATTRS({"dtype", floe_attr_type(call->operands[i]->dtype)});
    FLOE_TRY(floe_build(module->main, "operand", &(floe_node_spec){"Placeholder", .attrs = attrs},
                        &input));
    FLOE_TRY(FLOE_PUSH(&module->arena, &operands, input->outputs));
  }
  FLOE_TRY(floe_node_set_inputs(prepared->node, operands.items, (int)operands.count));
  FLOE_TRY_IN(floe_draft_apply(call->draft, prepared->node), "%s", opcode->name);
  FLOE_TRY_IN(note_operands(call, prepared->node, operands), "%s", opcode->name);
  FLOE_TRY_IN(floe_node_complete(prepared->node), "%s", opcode->name);
  return floe_node_verify(prepared->node);
}

static floe_status plan_node(prepared_call *prepared) {
  FLOE_SCOPED_ARENA(scratch);
  floe_node *node = prepared->node;
  floe_plan_request request = {node->graph, .targets = {&node, 1}};
  for (int i = 0; i < node->input_count; i++) {
    FLOE_TRY(FLOE_PUSH(&scratch, &request.feeds, floe_node_input(node, i)));
  }
  for (int i = 0; i < node->output_count; i++) {
    FLOE_TRY(FLOE_PUSH(&scratch, &request.fetches, &node->outputs[i]));
  }
  return floe_plan_create(&request, &prepared->plan);
}

// An empty call that `arena` releases.
static floe_status new_call(floe_arena *arena, prepared_call **call) {
  *call = floe_object_new(&call_class, sizeof **call);
  return *call ? floe_arena_own(arena, *call, floe_object_release) : floe_no_memory();
}

static floe_status prepare_call(floe_eager *context, const floe_eager_call *call, floe_bytes key,
                                prepared_call **prepared) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_TRY(new_call(&scratch, prepared));
  FLOE_TRY(build_node(context, call, *prepared));
  FLOE_TRY(plan_node(*prepared));
  if (context->calls.used >= MAX_PREPARED_CALLS) {
    forget_calls(context);
  }
  FLOE_TRY(
      floe_arena_own(&context->cache_arena, floe_object_retain(*prepared), floe_object_release));
  FLOE_TRY(floe_arena_text(&context->cache_arena, key, &key.data));
  return floe_map_put(&context->cache_arena, &context->calls, key, *prepared);
}

// The key is made of protobuf's fields, which say where each of its parts ends.
static floe_status spell_key(floe_rope *rope, const floe_eager_call *call, floe_bytes *key) {
  const floe_draft *draft = call->draft;
  if (rope->splices.count || rope->buffer.failed) {
    floe_rope_free(rope);
    *rope = (floe_rope){0};
  }
  rope->buffer.size = 0;
  floe_wire_put_text(rope, FLOE_PB_NODE_DEF_OP, draft->op);
  for (size_t i = 0; i < call->operand_count; i++) {
    FLOE_REQUIRE(call->operands[i], "operand %zu of %s is NULL", i, draft->op);
    floe_wire_put_varint(rope, FLOE_PB_ATTR_VALUE_TYPE, call->operands[i]->dtype);
  }
  for (size_t i = 0; i < call->length_count; i++) {
    floe_wire_put_varint(rope, FLOE_PB_ATTR_VALUE_I, (int64_t)call->lengths[i]);
  }
  for (size_t i = 0; i < draft->attrs.count; i++) {
    floe_wire_put_text(rope, FLOE_PB_NODE_DEF_NAME, draft->attrs.items[i].name);
    FLOE_TRY(floe_export_attr_value(rope, FLOE_PB_NODE_DEF_ATTR, &draft->attrs.items[i].value));
  }
  FLOE_TRY(floe_rope_status(rope));
  *key = floe_buffer_bytes(&rope->buffer);
  return rope->splices.count ? floe_rope_flatten(rope, &rope->arena, key) : FLOE_OK;
}

// The caller releases the result.
static floe_status obtain_call(floe_eager *context, const floe_eager_call *call,
                               prepared_call **prepared) {
  FLOE_SCOPED_LOCK(&context->lock);
  floe_bytes key;
  FLOE_TRY(spell_key(&context->key, call, &key));
  *prepared = call->draft->failure ? NULL : floe_map_find(&context->calls, key);
  if (!*prepared) {
    FLOE_TRY(prepare_call(context, call, key, prepared));
  }
  floe_object_retain(*prepared);
  return FLOE_OK;
}

floe_status floe_eager_argument_length(floe_eager *context, const floe_eager_call *call,
                                       bool is_output, const char *name, int *length) {
  FLOE_SCOPED_LOCK(&context->lock);
  FLOE_SCOPED_ARENA(scratch);
  prepared_call *prepared;
  FLOE_TRY(new_call(&scratch, &prepared));
  FLOE_TRY(build_node(context, call, prepared));
  return floe_node_argument_length(prepared->node, is_output, name, length);
}

static floe_status detach_results(const floe_node *node, floe_tensor **results) {
  floe_status status = FLOE_OK;
  for (int i = 0; !status && i < node->output_count; i++) {
    if (floe_dtype_size(results[i]->dtype)) {
      status = floe_result_detach(node->name, &results[i]);
    }
  }
  for (int i = 0; status && i < node->output_count; i++) {
    floe_tensor_clear(&results[i]);
  }
  return status;
}

static floe_status run_call(floe_eager *context, const prepared_call *prepared,
                            floe_tensor *const *operands, floe_tensor **results, size_t *count) {
  const floe_node *node = prepared->node;
  FLOE_REQUIRE((size_t)node->output_count <= *count, "%s has %d results, and there is room for %zu",
               node->name, node->output_count, *count);
  floe_context_cache *cache = context->runtime->contexts;
  floe_context *worker;
  FLOE_SCOPED_ARENA(scratch);
  floe_environment environment = context->environment;
  FLOE_TRY(floe_lend_fed_paths(&scratch, operands, (size_t)node->input_count, &environment));
  FLOE_TRY(floe_context_cache_take(cache, &environment, &worker));
  worker->interceptor = NULL;
  floe_status status = floe_plan_run(prepared->plan, worker, operands, results);
  floe_context_cache_give_back(cache, worker);
  FLOE_TRY(status);
  *count = (size_t)node->output_count;
  return detach_results(node, results);
}

floe_status floe_eager_run(floe_eager *context, const floe_eager_call *call, floe_tensor **results,
                           size_t *count) {
  prepared_call *prepared;
  FLOE_TRY(obtain_call(context, call, &prepared));
  floe_status status = run_call(context, prepared, call->operands, results, count);
  floe_object_release(prepared);
  return status;
}

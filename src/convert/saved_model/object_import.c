#include "convert/saved_model/object_import.h"

#include "convert/saved_model/object_state.h"
#include "convert/saved_model/saved_function.h"
#include "convert/saved_model/signature_import.h"
#include "ir/verify.h"

static bool is_set_up(const floe_node *variable, const floe_node *restore) {
  FLOE_EACH_USE (use, variable->outputs) {
    if (use->user == restore || floe_node_is(use->user, "AssignVariableOp")) {
      return true;
    }
  }
  return false;
}

// Whether a call takes an anonymous table, or a variable that nothing gives a value.
static bool takes_lost_state(const floe_node *call, const floe_node *restore) {
  for (int i = 0; i < call->input_count; i++) {
    const floe_node *source = floe_node_input(call, i)->node;
    if (floe_node_is_of_family(source, "Anonymous") ||
        (floe_node_is(source, "VarHandleOp") && !is_set_up(source, restore))) {
      return true;
    }
  }
  return false;
}

static bool loses_state(const floe_module *module) {
  const floe_saver *saver = &module->serving.saver;
  if (!saver->restore_op) {
    return false;
  }
  const floe_node *restore = floe_graph_find_named(module->main, saver->restore_op);
  const floe_node *save = floe_graph_find_named(module->main, saver->save_tensor);
  FLOE_EACH_NODE (node, module->main) {
    if (node != save && node != restore && floe_node_callee_name(node) &&
        takes_lost_state(node, restore)) {
      return true;
    }
  }
  return false;
}

// A signature's call takes its inputs, and then what it captured.
static floe_status replace_captures(floe_object_builder *builder, floe_node *call) {
  floe_values captures;
  FLOE_TRY(floe_object_builder_captures(builder, floe_node_callee_name(call), &captures));
  FLOE_REQUIRE(captures.count <= (size_t)call->input_count,
               "it takes fewer tensors than it captures");
  floe_use *first = &call->inputs[(size_t)call->input_count - captures.count];
  for (size_t i = 0; i < captures.count; i++) {
    floe_use_set(&first[i], captures.items[i]);
  }
  return floe_node_verify(call);
}

// Builds all that the signatures capture, and notes the names of their traces.
static floe_status build_captures(floe_object_builder *builder, floe_map *traces) {
  const floe_object_graph *graph = builder->graph;
  floe_wire_reader signatures = floe_object_signatures(graph);
  floe_child signature;
  while (floe_object_next_child(&signatures, &signature)) {
    const char *trace;
    floe_values captures;
    FLOE_TRY(
        floe_arena_text(builder->arena, floe_object_first_trace(graph, signature.object), &trace));
    FLOE_REQUIRE(*trace, "a signature is no function");
    FLOE_TRY(floe_object_builder_captures(builder, trace, &captures));
    FLOE_TRY(floe_map_put(builder->arena, traces, floe_bytes_of(trace), builder));
  }
  return FLOE_OK;
}

static floe_status rewire_signatures(floe_object_builder *builder) {
  floe_map traces = {0};
  floe_status refusal = build_captures(builder, &traces);
  if (refusal) {
    // The plain graph still serves those signatures that need none of the lost state.
    return floe_status_forgive(refusal);
  }
  int own_start = builder->restore->id;
  FLOE_EACH_NODE (node, builder->module->main) {
    if (node->id < own_start && floe_node_callee_name(node) &&
        floe_map_find(&traces, floe_bytes_of(floe_node_callee_name(node)))) {
      FLOE_TRY_AT(node, replace_captures(builder, node));
    }
  }
  floe_object_builder_finish(builder);
  return FLOE_OK;
}

// A scalar argument with a default in Python, such as a momentum, becomes an input with that
// default.
static floe_status build_input(floe_graph *graph, const char *signature,
                               const floe_saved_tensor *input, floe_dtype dtype, floe_node **node) {
  floe_arena *arena = &graph->module->arena;
  const char *name;
  floe_attr attrs[] = {{"dtype", floe_attr_type(dtype)}, {"shape"}};
  FLOE_SCOPED_TENSOR(default_value);
  FLOE_TRY(floe_arena_printf(arena, &name, "%s_input", signature));
  FLOE_TRY(floe_attr_shape(arena, &input->shape, &attrs[1].value));
  if (input->shape.rank <= 0) {
    FLOE_TRY(floe_structured_scalar(input->default_value, dtype, &default_value));
  }
  if (!default_value) {
    return floe_build(graph, name, &(floe_node_spec){"Placeholder", .attrs = {attrs, 2}}, node);
  }
  floe_node *constant;
  FLOE_TRY(floe_build_constant(graph, "default", default_value, &constant));
  return floe_build(
      graph, name,
      &(floe_node_spec){"PlaceholderWithDefault", FLOE_INPUTS(constant->outputs), {attrs, 2}},
      node);
}

static floe_status add_endpoint(const floe_saved_tensor *saved, const floe_value *value,
                                floe_endpoints *endpoints) {
  floe_arena *arena = &value->node->graph->module->arena;
  floe_endpoint endpoint = {.dtype = value->dtype};
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(saved->key), &endpoint.key));
  FLOE_TRY(floe_arena_printf(arena, &endpoint.tensor, "%s:%d", value->node->name, value->index));
  FLOE_TRY(floe_attr_shape(arena, &saved->shape, &endpoint.shape));
  return FLOE_PUSH(arena, endpoints, endpoint);
}

// A function that takes a variable or a dataset, or that gives nothing, can be no signature.
static bool can_be_signature(const floe_saved_function *saved, const floe_op_def *def,
                             floe_values captures) {
  bool can = saved->inputs.count + captures.count == def->inputs.count &&
             saved->outputs.count > 0 && saved->outputs.count <= def->outputs.count;
  for (size_t i = 0; can && i < saved->inputs.count; i++) {
    can = floe_dtype_size(def->inputs.items[i].type) > 0;
  }
  for (size_t i = 0; can && i < saved->outputs.count; i++) {
    can = floe_dtype_size(def->outputs.items[i].type) > 0;
  }
  return can;
}

static floe_status add_signature(floe_object_builder *builder, const floe_saved_function *saved) {
  floe_module *module = builder->module;
  floe_function *function;
  floe_values captures;
  FLOE_TRY(floe_module_function(module, saved->trace, &function));
  FLOE_TRY(floe_object_builder_captures(builder, saved->trace, &captures));
  if (!can_be_signature(saved, &function->def, captures)) {
    return FLOE_OK;
  }
  floe_signature signature = {.method_name = FLOE_PREDICT_METHOD};
  FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(floe_saved_function_key(saved)),
                           &signature.key));
  floe_values arguments = {0};
  for (size_t i = 0; i < saved->inputs.count; i++) {
    floe_node *input;
    FLOE_TRY(build_input(module->main, signature.key, &saved->inputs.items[i],
                         function->def.inputs.items[i].type, &input));
    FLOE_TRY(FLOE_PUSH(builder->arena, &arguments, input->outputs));
    FLOE_TRY(add_endpoint(&saved->inputs.items[i], input->outputs, &signature.inputs));
  }
  floe_node *call;
  FLOE_TRY(floe_build_call(module->main, "call", function, arguments, captures, &call));
  for (size_t i = 0; i < saved->outputs.count; i++) {
    FLOE_TRY(add_endpoint(&saved->outputs.items[i], &call->outputs[i], &signature.outputs));
  }
  return FLOE_PUSH(&module->arena, &module->serving.signatures, signature);
}

static floe_status offer_functions(floe_object_builder *builder, floe_saved_functions functions) {
  for (size_t i = 0; i < functions.count; i++) {
    FLOE_TRY_IN(add_signature(builder, &functions.items[i]), "saved function '%s'",
                functions.items[i].name);
  }
  floe_object_builder_finish(builder);
  return floe_sort_signatures(&builder->module->serving);
}

floe_status floe_import_objects(floe_module *module, const char *prefix,
                                floe_checkpoint *checkpoint) {
  floe_serving *serving = &module->serving;
  bool has_signatures = serving->signatures.count > 0;
  if (!serving->object_graph.size || (has_signatures && !loses_state(module))) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(arena);
  floe_object_graph graph;
  floe_saved_functions functions = {0};
  FLOE_TRY(floe_object_graph_read(&arena, serving->object_graph, &graph));
  if (!has_signatures) {
    FLOE_TRY(floe_saved_functions_list(&arena, &graph, &functions));
  }
  if (!has_signatures && !functions.count) {
    return FLOE_OK;
  }
  if (prefix && !checkpoint) {
    // The variables are needed, so this is the time to say why it cannot be opened.
    FLOE_TRY(floe_checkpoint_open(prefix, &checkpoint));
    FLOE_TRY(floe_arena_own(&arena, checkpoint, floe_object_release));
  }
  floe_object_builder builder;
  FLOE_TRY(floe_object_builder_open(&builder, module, &graph, checkpoint, &arena));
  return has_signatures ? rewire_signatures(&builder) : offer_functions(&builder, functions);
}

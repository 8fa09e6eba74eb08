#include "convert/saved_model/entry_points.h"

#include "convert/saved_model/object_state.h"

static floe_status list_keys(floe_arena *arena, floe_saved_tensors tensors, floe_names *keys) {
  for (size_t i = 0; i < tensors.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, keys, tensors.items[i].key));
  }
  return FLOE_OK;
}

// The function stands in for a signature that the model lacks.
static floe_status add_stand_in(floe_arena *arena, const floe_saved_function *function,
                                floe_entry_points *found) {
  floe_entry_point entry = {function, floe_saved_function_key(function)};
  FLOE_TRY(list_keys(arena, function->inputs, &entry.inputs));
  FLOE_TRY(list_keys(arena, function->outputs, &entry.outputs));
  return FLOE_PUSH(arena, &found->list, entry);
}

// The only call in a wrapper, or NULL if it does anything else.
static const floe_node *find_wrapped_call(const floe_graph *body) {
  const floe_node *call = NULL;
  FLOE_EACH_NODE (node, body) {
    if (!call && floe_node_callee_name(node)) {
      call = node;
    } else if (!node->is_pinned && !floe_node_is(node, "Identity") && !floe_node_is(node, "NoOp")) {
      return NULL;
    }
  }
  return call;
}

// The key of the wrapper's argument that `value` is, or NULL.
static const char *input_key(const floe_graph *body, floe_names keywords, const floe_value *value) {
  for (size_t i = 0; i < keywords.count && i < body->arguments.count; i++) {
    if (body->arguments.items[i] == value->node) {
      return keywords.items[i];
    }
  }
  return NULL;
}

// The key of the wrapper's result that `value` becomes, or NULL.
static const char *output_key(const floe_graph *body, floe_saved_tensors results,
                              const floe_value *value) {
  for (size_t i = 0; i < results.count && i < (size_t)body->returns->input_count; i++) {
    const floe_value *result = floe_node_input(body->returns, (int)i);
    if (floe_node_is(result->node, "Identity")) {
      result = floe_node_input(result->node, 0);
    }
    if (result == value) {
      return results.items[i].key;
    }
  }
  return NULL;
}

static floe_status list_keywords(floe_arena *arena, floe_bytes signature, floe_names *keywords) {
  floe_wire_reader reader = floe_wire_read(signature);
  floe_field field;
  while (
      floe_wire_next_of(&reader, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_ARGUMENT_KEYWORDS, &field)) {
    const char *keyword;
    FLOE_TRY(floe_arena_text(arena, field.bytes, &keyword));
    FLOE_TRY(FLOE_PUSH(arena, keywords, keyword));
  }
  return floe_wire_finish(&reader);
}

// Adds an entry if the signature hands all the function's tensors straight through.
static floe_status match_tensors(floe_arena *arena, floe_child signature, const floe_node *call,
                                 const floe_saved_function *function, floe_entry_points *found) {
  if (function->inputs.count > (size_t)call->input_count ||
      function->outputs.count > (size_t)call->output_count) {
    return FLOE_OK;
  }
  const floe_graph *body = call->graph;
  floe_names keywords = {0};
  floe_saved_tensors results;
  floe_entry_point entry = {function};
  FLOE_TRY(floe_arena_text(arena, signature.name, &entry.signature));
  FLOE_TRY(list_keywords(
      arena,
      floe_object_as(&found->graph, signature.object, FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION),
      &keywords));
  FLOE_TRY(floe_trace_results(
      arena, floe_object_graph_trace(&found->graph, floe_bytes_of(body->function->def.name)),
      &results));
  bool is_complete = true;
  for (size_t i = 0; i < function->inputs.count; i++) {
    const char *key = input_key(body, keywords, floe_node_input(call, (int)i));
    is_complete &= key != NULL;
    FLOE_TRY(FLOE_PUSH(arena, &entry.inputs, key));
  }
  for (size_t i = 0; i < function->outputs.count; i++) {
    const char *key = output_key(body, results, &call->outputs[i]);
    is_complete &= key != NULL;
    FLOE_TRY(FLOE_PUSH(arena, &entry.outputs, key));
  }
  return is_complete ? FLOE_PUSH(arena, &found->list, entry) : FLOE_OK;
}

static floe_status match_signature(floe_module *module, floe_child signature,
                                   floe_saved_functions functions, floe_entry_points *found) {
  const char *name;
  floe_function *wrapper;
  FLOE_TRY(floe_arena_text(&module->arena, floe_object_first_trace(&found->graph, signature.object),
                           &name));
  FLOE_TRY(floe_module_function(module, name, &wrapper));
  const floe_node *call = find_wrapped_call(wrapper->body);
  for (size_t i = 0; call && i < functions.count; i++) {
    if (floe_text_equal(functions.items[i].trace, floe_node_callee_name(call))) {
      return match_tensors(&module->arena, signature, call, &functions.items[i], found);
    }
  }
  return FLOE_OK;
}

floe_status floe_entry_points_find(floe_module *module, floe_entry_points *found) {
  floe_saved_functions functions;
  *found = (floe_entry_points){0};
  FLOE_TRY(floe_object_graph_read(&module->arena, module->serving.object_graph, &found->graph));
  FLOE_TRY(floe_saved_functions_list(&module->arena, &found->graph, &functions));
  floe_wire_reader signatures = floe_object_signatures(&found->graph);
  floe_child signature;
  bool has_signatures = false;
  while (functions.count && floe_object_next_child(&signatures, &signature)) {
    has_signatures = true;
    FLOE_TRY(match_signature(module, signature, functions, found));
  }
  for (size_t i = 0; !has_signatures && i < functions.count; i++) {
    FLOE_TRY(add_stand_in(&module->arena, &functions.items[i], found));
  }
  return FLOE_OK;
}

#include "convert/graph_def/function_export.h"

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/node_export.h"

// The tags in an entry of a map from numbers.
enum {
  NUMBER_KEY = 1 << 3 | FLOE_WIRE_VARINT,
  NUMBER_VALUE = 2 << 3 | FLOE_WIRE_VARINT,
};

// The control inputs of the return node, with their names.
typedef struct {
  floe_names names;
  floe_nodes nodes;
} control_outputs;

static void export_arg(floe_rope *rope, uint32_t tag, const floe_arg_def *arg, const char *name) {
  const floe_arg_details *details = arg->details ? arg->details : &(floe_arg_details){0};
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_export_text(rope, FLOE_PB_OP_DEF_ARG_DEF_NAME, name);
  floe_export_bytes(rope, FLOE_PB_OP_DEF_ARG_DEF_DESCRIPTION, details->description);
  floe_export_number(rope, FLOE_PB_OP_DEF_ARG_DEF_TYPE, arg->type);
  floe_export_text(rope, FLOE_PB_OP_DEF_ARG_DEF_TYPE_ATTR, arg->type_attr);
  floe_export_text(rope, FLOE_PB_OP_DEF_ARG_DEF_NUMBER_ATTR, arg->number_attr);
  floe_export_text(rope, FLOE_PB_OP_DEF_ARG_DEF_TYPE_LIST_ATTR, arg->type_list_attr);
  for (size_t i = 0; i < details->handle_data.count; i++) {
    floe_wire_put_bytes(rope, FLOE_PB_OP_DEF_ARG_DEF_HANDLE_DATA, details->handle_data.items[i]);
  }
  floe_export_number(rope, FLOE_PB_OP_DEF_ARG_DEF_IS_REF, arg->is_ref);
  if (details->full_type.data) {
    floe_wire_put_bytes(rope, FLOE_PB_OP_DEF_ARG_DEF_EXPERIMENTAL_FULL_TYPE, details->full_type);
  }
  floe_wire_put_raw(rope, details->unknown_fields);
  floe_wire_end(rope, whole);
}

static floe_status export_attr_def(floe_rope *rope, const floe_attr_def *attr) {
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_OP_DEF_ATTR);
  floe_export_text(rope, FLOE_PB_OP_DEF_ATTR_DEF_NAME, attr->name);
  floe_export_text(rope, FLOE_PB_OP_DEF_ATTR_DEF_TYPE, attr->type);
  if (attr->default_value) {
    FLOE_TRY(
        floe_export_attr_value(rope, FLOE_PB_OP_DEF_ATTR_DEF_DEFAULT_VALUE, attr->default_value));
  }
  floe_export_text(rope, FLOE_PB_OP_DEF_ATTR_DEF_DESCRIPTION, attr->description);
  floe_export_number(rope, FLOE_PB_OP_DEF_ATTR_DEF_HAS_MINIMUM, attr->has_minimum);
  floe_export_number(rope, FLOE_PB_OP_DEF_ATTR_DEF_MINIMUM, attr->minimum);
  if (attr->allowed_values) {
    FLOE_TRY(
        floe_export_attr_value(rope, FLOE_PB_OP_DEF_ATTR_DEF_ALLOWED_VALUES, attr->allowed_values));
  }
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

static floe_status export_signature(floe_rope *rope, uint32_t tag, const floe_function *function,
                                    const floe_names *control_names) {
  const floe_op_def *def = &function->def;
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_wire_put_text(rope, FLOE_PB_OP_DEF_NAME, def->name);
  for (size_t i = 0; i < def->inputs.count; i++) {
    export_arg(rope, FLOE_PB_OP_DEF_INPUT_ARG, &def->inputs.items[i],
               function->body ? function->body->arguments.items[i]->name
                              : def->inputs.items[i].name);
  }
  for (size_t i = 0; i < def->outputs.count; i++) {
    export_arg(rope, FLOE_PB_OP_DEF_OUTPUT_ARG, &def->outputs.items[i], def->outputs.items[i].name);
  }
  for (size_t i = 0; i < def->attr_count; i++) {
    FLOE_TRY(export_attr_def(rope, &def->attrs[i]));
  }
  floe_export_bytes(rope, FLOE_PB_OP_DEF_DESCRIPTION, function->description);
  floe_export_number(rope, FLOE_PB_OP_DEF_IS_STATEFUL, def->is_stateful);
  floe_export_number(rope, FLOE_PB_OP_DEF_IS_COMMUTATIVE, def->is_commutative);
  for (size_t i = 0; i < control_names->count; i++) {
    floe_wire_put_text(rope, FLOE_PB_OP_DEF_CONTROL_OUTPUT, control_names->items[i]);
  }
  floe_wire_put_raw(rope, function->unknown_signature_fields);
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

static floe_status export_arg_entries(floe_rope *rope, const floe_arg_details *details,
                                      size_t index) {
  if (details->has_attrs) {
    floe_wire_mark entry = floe_wire_begin(rope, FLOE_PB_FUNCTION_DEF_ARG_ATTR);
    floe_wire_put_scalar(rope, NUMBER_KEY, index);
    floe_wire_mark value = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
    FLOE_TRY(floe_export_attrs(rope, FLOE_PB_FUNCTION_DEF_ARG_ATTRS_ATTR, details->attrs));
    floe_wire_end(rope, value);
    floe_wire_end(rope, entry);
  }
  if (details->has_resource_id) {
    floe_wire_mark entry = floe_wire_begin(rope, FLOE_PB_FUNCTION_DEF_RESOURCE_ARG_UNIQUE_ID);
    floe_wire_put_scalar(rope, NUMBER_KEY, index);
    floe_wire_put_scalar(rope, NUMBER_VALUE, details->resource_id);
    floe_wire_end(rope, entry);
  }
  return FLOE_OK;
}

// Where a pass changed them, each node counts once, and arguments, which are done before anything
// runs, not at all.
static floe_status name_control_outputs(const floe_function *function, floe_arena *arena,
                                        control_outputs *outputs) {
  const floe_node *returns = function->body->returns;
  bool is_stale = (size_t)returns->control_count != function->control_outputs.count;
  floe_map seen = {0};
  for (int i = 0; i < returns->control_count; i++) {
    floe_node *node = floe_node_control(returns, i);
    const char *name = is_stale ? node->name : function->control_outputs.items[i];
    bool is_argument = floe_node_is(node, FLOE_ARGUMENT) && !floe_function_is_generic(function);
    if (!is_argument && !floe_map_find(&seen, floe_bytes_of(name))) {
      FLOE_TRY(floe_map_put(arena, &seen, floe_bytes_of(name), node));
      FLOE_TRY(FLOE_PUSH(arena, &outputs->names, name));
      FLOE_TRY(FLOE_PUSH(arena, &outputs->nodes, node));
    }
  }
  return FLOE_OK;
}

static floe_status export_results(floe_rope *rope, const floe_function *function,
                                  const control_outputs *controls) {
  const floe_node *returns = function->body->returns;
  for (int i = 0; i < returns->input_count; i++) {
    const char *name = function->def.outputs.items[i].name;
    floe_wire_mark entry = floe_export_begin_entry(rope, FLOE_PB_FUNCTION_DEF_RET, name);
    FLOE_TRY(floe_export_reference(rope, FLOE_PB_MAP_VALUE, floe_node_input(returns, i)));
    floe_wire_end(rope, entry);
  }
  for (size_t i = 0; i < controls->names.count; i++) {
    const char *name = controls->names.items[i];
    floe_wire_mark entry = floe_export_begin_entry(rope, FLOE_PB_FUNCTION_DEF_CONTROL_RET, name);
    floe_wire_put_text(rope, FLOE_PB_MAP_VALUE, controls->nodes.items[i]->name);
    floe_wire_end(rope, entry);
  }
  return FLOE_OK;
}

// All that follows the nodes.
static floe_status export_rest(floe_rope *rope, const floe_function *function,
                               const control_outputs *controls) {
  FLOE_TRY(export_results(rope, function, controls));
  FLOE_TRY(floe_export_attrs(rope, FLOE_PB_FUNCTION_DEF_ATTR, function->attrs));
  for (size_t i = 0; i < function->def.inputs.count; i++) {
    const floe_arg_details *details = function->def.inputs.items[i].details;
    if (details) {
      FLOE_TRY(export_arg_entries(rope, details, i));
    }
  }
  floe_wire_put_raw(rope, function->unknown_fields);
  return FLOE_OK;
}

floe_status floe_export_function(floe_rope *rope, uint32_t tag, const floe_function *function) {
  const floe_graph *body = function->body;
  const char *name = function->def.name;
  if (!body) {
    FLOE_REQUIRE(function->encoded.size, "function '%s' has no body", name);
    floe_wire_put_bytes(rope, tag, function->encoded);
    return FLOE_OK;
  }
  FLOE_REQUIRE(body->returns && body->arguments.count == function->def.inputs.count &&
                   (size_t)body->returns->input_count == function->def.outputs.count,
               "the body of function '%s' does not fit its signature", name);
  FLOE_SCOPED_ARENA(scratch);
  control_outputs controls = {0};
  FLOE_TRY(name_control_outputs(function, &scratch, &controls));
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  FLOE_TRY_IN(export_signature(rope, FLOE_PB_FUNCTION_DEF_SIGNATURE, function, &controls.names),
              "function '%s'", name);
  FLOE_TRY(floe_export_nodes(rope, FLOE_PB_FUNCTION_DEF_NODE_DEF, body, false));
  FLOE_TRY_IN(export_rest(rope, function, &controls), "function '%s'", name);
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

floe_status floe_export_op_def(floe_rope *rope, uint32_t tag, const floe_op_def *def) {
  return export_signature(rope, tag, &(floe_function){.def = *def}, &(floe_names){0});
}

#include "ir/build.h"

static floe_status fill(floe_node *node, const floe_node_spec *spec) {
  FLOE_TRY(floe_node_set_attrs(node, spec->attrs));
  FLOE_TRY(floe_node_set_inputs(node, spec->inputs.items, (int)spec->inputs.count));
  return floe_node_retype(node);
}

floe_status floe_build(floe_graph *graph, const char *wish, const floe_node_spec *spec,
                       floe_node **node) {
  floe_opcode *opcode;
  const char *name;
  FLOE_TRY(floe_module_opcode(graph->module, floe_bytes_of(spec->op), &opcode));
  FLOE_TRY(floe_graph_fresh_name(graph, wish, &name));
  FLOE_TRY(floe_graph_add(graph, name, opcode, node));
  return fill(*node, spec);
}

floe_status floe_build_beside(const floe_node *neighbour, const char *role,
                              const floe_node_spec *spec, floe_node **node) {
  const char *wish;
  FLOE_TRY(floe_module_scoped_name(neighbour->graph->module, neighbour->name, role, &wish));
  return floe_build(neighbour->graph, wish, spec, node);
}

#define CONSTANT(tensor)                                                                           \
  &(floe_node_spec) {                                                                              \
    "Const", .attrs = FLOE_ATTRS({"dtype", floe_attr_type((tensor)->dtype)},                       \
                                 {"value", floe_attr_tensor(tensor)})                              \
  }

floe_status floe_build_constant(floe_graph *graph, const char *wish, floe_tensor *tensor,
                                floe_node **node) {
  return floe_build(graph, wish, CONSTANT(tensor), node);
}

floe_status floe_build_constant_beside(const floe_node *neighbour, const char *role,
                                       floe_tensor *tensor, floe_node **node) {
  return floe_build_beside(neighbour, role, CONSTANT(tensor), node);
}

static floe_status change_op(floe_node *node, const char *op) {
  floe_node_own_bodies(node, NULL);
  node->details = NULL;
  node->ports = NULL;
  node->graph->module->edits++;
  return floe_module_opcode(node->graph->module, floe_bytes_of(op), &node->opcode);
}

floe_status floe_node_become(floe_node *node, const floe_node_spec *spec) {
  FLOE_TRY(change_op(node, spec->op));
  return fill(node, spec);
}

floe_status floe_node_become_constant(floe_node *node, floe_tensor *tensor) {
  return floe_node_become(node, CONSTANT(tensor));
}

floe_status floe_node_become_identity(floe_node *node, floe_value *input) {
  floe_dtype dtype = input->dtype || !node->output_count ? input->dtype : node->outputs[0].dtype;
  floe_attr_value type = floe_attr_type(floe_dtype_base(dtype));
  return floe_node_become(
      node, &(floe_node_spec){"Identity", FLOE_INPUTS(input), FLOE_ATTRS({"T", type})});
}

floe_status floe_node_become_identities(floe_node *node, floe_values inputs) {
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(&node->graph->module->arena, types, inputs.count));
  for (size_t i = 0; i < inputs.count; i++) {
    types[i] = floe_attr_type(floe_dtype_base(inputs.items[i]->dtype));
  }
  floe_attr_value list = floe_attr_list(types, inputs.count);
  return floe_node_become(
      node, &(floe_node_spec){"IdentityN", {inputs.items, inputs.count}, FLOE_ATTRS({"T", list})});
}

floe_status floe_node_set_op(floe_node *node, const char *op) {
  FLOE_TRY(change_op(node, op));
  return floe_node_retype(node);
}

static floe_attr_value type_at(const floe_node *node, bool is_result, int index) {
  const floe_value *value = is_result ? &node->outputs[index] : floe_node_input(node, index);
  return floe_attr_type(floe_dtype_base(value->dtype));
}

// A list of types takes all the tensors that the other arguments leave, since its length may be
// stale.
static floe_status adopt_side(floe_node *node, bool is_result) {
  const floe_op_def *def = node->opcode->def;
  floe_arg_defs args = is_result ? def->outputs : def->inputs;
  int total = is_result ? node->output_count : node->input_count;
  for (int i = 0, next = 0, count; i < (int)args.count; i++, next += count) {
    const floe_arg_def *arg = &args.items[i];
    count = total - next - ((int)args.count - 1 - i);
    if (arg->type_list_attr) {
      floe_attr_value *types;
      FLOE_TRY(FLOE_NEW(&node->graph->module->arena, types, (size_t)count));
      for (int k = 0; k < count; k++) {
        types[k] = type_at(node, is_result, next + k);
      }
      FLOE_TRY(floe_node_set_attr(node, arg->type_list_attr, floe_attr_list(types, (size_t)count)));
      continue;
    }
    FLOE_TRY(floe_arg_count(def, arg, node->attrs, &count));
    if (arg->type_attr && count && type_at(node, is_result, next).dtype) {
      FLOE_TRY(floe_node_set_attr(node, arg->type_attr, type_at(node, is_result, next)));
    }
  }
  return FLOE_OK;
}

floe_status floe_node_adopt_types(floe_node *node) {
  FLOE_TRY(adopt_side(node, false));
  return adopt_side(node, true);
}

floe_status floe_node_clone(const floe_node *node, floe_graph *graph, const char *wish,
                            floe_node **clone) {
  const char *name;
  FLOE_TRY(floe_graph_fresh_name(graph, wish, &name));
  FLOE_TRY(floe_graph_add(graph, name, node->opcode, clone));
  floe_node *copy = *clone;
  copy->device = node->device;
  copy->ports = node->ports;
  copy->details = node->details;
  FLOE_TRY(floe_node_set_attrs(copy, node->attrs));
  FLOE_TRY(floe_node_set_inputs(copy, NULL, node->input_count));
  FLOE_TRY(floe_node_resize_outputs(copy, node->output_count));
  for (int i = 0; i < node->output_count; i++) {
    copy->outputs[i].dtype = node->outputs[i].dtype;
  }
  return FLOE_OK;
}

floe_status floe_node_connect_clone(const floe_node *node, const floe_copies *copies) {
  floe_node *clone = FLOE_AT(copies, node);
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *input = floe_node_input(node, i);
    floe_node *source = FLOE_AT(copies, input->node);
    if (source) {
      floe_use_set(&clone->inputs[i], &source->outputs[input->index]);
    }
  }
  for (int i = 0; i < node->control_count; i++) {
    floe_node *source = FLOE_AT(copies, floe_node_control(node, i));
    if (source) {
      FLOE_TRY(floe_node_add_control(clone, source));
    }
  }
  return FLOE_OK;
}

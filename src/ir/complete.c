#include "ir/complete.h"

static floe_attr_value type_of_input(const floe_node *node, int index) {
  return floe_attr_type(floe_dtype_base(floe_node_input(node, index)->dtype));
}

static floe_status settle(floe_node *node, const char *name, floe_attr_value value) {
  return floe_attrs_find(node->attrs, name) ? FLOE_OK : floe_node_set_attr(node, name, value);
}

static floe_status settle_types(floe_node *node, const char *name, int first, int count) {
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(&node->graph->module->arena, types, (size_t)count));
  for (int i = 0; i < count; i++) {
    types[i] = type_of_input(node, first + i);
  }
  return settle(node, name, floe_attr_list(types, (size_t)count));
}

// How many operands `arg` takes by the attributes so far, or FLOE_UNKNOWN.
static int64_t given_length(const floe_node *node, const floe_arg_def *arg) {
  const char *name = arg->number_attr ? arg->number_attr : arg->type_list_attr;
  const floe_attr_value *value = name ? floe_attrs_find(node->attrs, name) : NULL;
  if (!value) {
    return name ? FLOE_UNKNOWN : 1;
  }
  int64_t length = arg->number_attr ? value->integer : (int64_t)value->list.count;
  return FLOE_MAX(0, FLOE_MIN(length, node->input_count));
}

// Lists whose length is not given share the operands that the other arguments leave.
static floe_status infer_attributes(floe_node *node) {
  floe_arg_defs args = node->opcode->def->inputs;
  int64_t left = node->input_count;
  int open_lists = 0;
  for (size_t i = 0; i < args.count; i++) {
    int64_t length = given_length(node, &args.items[i]);
    open_lists += length == FLOE_UNKNOWN;
    left -= FLOE_MAX(length, 0);
  }
  int share = open_lists && left > 0 ? (int)(left / open_lists) : 0;
  for (int i = 0, next = 0; i < (int)args.count; i++) {
    const floe_arg_def *arg = &args.items[i];
    int64_t length = given_length(node, arg);
    int count = length == FLOE_UNKNOWN ? share : (int)length;
    FLOE_REQUIRE(count <= node->input_count - next, "there is no operand for '%s'", arg->name);
    if (arg->number_attr) {
      FLOE_TRY(settle(node, arg->number_attr, floe_attr_int(count)));
    }
    if (arg->type_list_attr) {
      FLOE_TRY(settle_types(node, arg->type_list_attr, next, count));
    }
    if (arg->type_attr && count) {
      FLOE_TRY(settle(node, arg->type_attr, type_of_input(node, next)));
    }
    next += count;
  }
  return FLOE_OK;
}

floe_status floe_node_complete(floe_node *node) {
  const floe_op_def *def = node->opcode->def;
  FLOE_TRY(infer_attributes(node));
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_value *value = floe_node_attr(node, def->attrs[i].name);
    FLOE_REQUIRE(value, "attribute '%s' (%s) is missing", def->attrs[i].name, def->attrs[i].type);
    if (value->kind != FLOE_ATTR_PLACEHOLDER) {
      FLOE_TRY(floe_attr_def_check(&def->attrs[i], value));
    }
  }
  return floe_node_retype(node);
}

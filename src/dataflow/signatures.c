#include "dataflow/signatures.h"

floe_status floe_module_known_opcode(floe_module *module, const char *op, floe_opcode **opcode) {
  const floe_opcode *declared = floe_map_find(&module->opcodes, floe_bytes_of(op));
  bool is_known =
      (declared && declared->def) || floe_op_def_find(op) || floe_module_find_function(module, op);
  if (is_known && !floe_op_is_reserved(floe_bytes_of(op))) {
    FLOE_TRY(floe_module_opcode(module, floe_bytes_of(op), opcode));
    if ((*opcode)->def) {
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no op or function '%s'", op);
}

floe_attr_kind floe_attr_def_kind(const floe_attr_def *def, bool *is_list) {
  floe_bytes type = floe_bytes_of(def->type);
  *is_list = floe_bytes_starts_with(type, "list(");
  if (*is_list) {
    type = floe_bytes_skip(type, strlen("list("));
  }
  for (floe_attr_kind kind = FLOE_ATTR_STRING; kind <= FLOE_ATTR_FUNCTION; kind++) {
    if (floe_bytes_starts_with(type, floe_attr_kind_name(kind))) {
      return kind;
    }
  }
  return FLOE_ATTR_NONE;
}

floe_status floe_node_argument_length(const floe_node *node, bool is_output, const char *name,
                                      int *length) {
  const floe_op_def *def = node->opcode->def;
  floe_arg_defs args = is_output ? def->outputs : def->inputs;
  for (size_t i = 0; i < args.count; i++) {
    if (floe_text_equal(args.items[i].name, name)) {
      return floe_arg_count(def, &args.items[i], node->attrs, length);
    }
  }
  return floe_fail(FLOE_INVALID, "%s has no %s '%s'", def->name, is_output ? "output" : "input",
                   name);
}

floe_status floe_node_note_list(floe_node *node, const floe_arg_def *arg, floe_values list) {
  const char *name = arg->number_attr ? arg->number_attr : arg->type_list_attr;
  if (floe_attrs_find(node->attrs, name)) {
    return FLOE_OK;
  }
  if (arg->number_attr) {
    return floe_node_set_attr(node, name, floe_attr_int((int64_t)list.count));
  }
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(&node->graph->module->arena, types, list.count));
  for (size_t i = 0; i < list.count; i++) {
    types[i] = floe_attr_type(floe_dtype_base(list.items[i]->dtype));
  }
  return floe_node_set_attr(node, name, floe_attr_list(types, list.count));
}

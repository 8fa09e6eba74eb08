#include "ir/port.h"

floe_status floe_node_find_port(const floe_node *node, floe_bytes output, int index,
                                floe_result_range *range) {
  const floe_op_def *def = node->opcode->def;
  *range = (floe_result_range){0};
  for (size_t i = 0; i < def->outputs.count; i++) {
    range->first += range->count;
    FLOE_TRY(floe_arg_count(def, &def->outputs.items[i], node->attrs, &range->count));
    if (floe_bytes_is(output, def->outputs.items[i].name)) {
      FLOE_REQUIRE(index < range->count, "output '%.*s' of node '%s' has %d results, so none at %d",
                   FLOE_SHOW(output), node->name, range->count, index);
      *range = index < 0 ? *range : (floe_result_range){range->first + index, 1};
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID, "node '%s' (%s) has no output named '%.*s'", node->name,
                   floe_node_op(node), FLOE_SHOW(output));
}

floe_status floe_value_port(const floe_value *value, floe_port *port) {
  const floe_node *node = value->node;
  const floe_op_def *def = node->opcode->def;
  if (node->ports) {
    *port = node->ports[value->index];
    return FLOE_OK;
  }
  int index = value->index;
  for (size_t i = 0; def && i < def->outputs.count; i++) {
    int count;
    FLOE_TRY(floe_arg_count(def, &def->outputs.items[i], node->attrs, &count));
    if (index < count) {
      *port = (floe_port){def->outputs.items[i].name, index};
      return FLOE_OK;
    }
    index -= count;
  }
  if (floe_node_is(node, FLOE_ARGUMENT)) {
    *port = (floe_port){"", FLOE_UNKNOWN};
    return FLOE_OK;
  }
  return floe_fail(FLOE_UNSUPPORTED, "nothing says what result %d of node '%s' (%s) is called",
                   value->index, node->name, floe_node_op(node));
}

#include "convert/graph_def/node_export.h"

#include "convert/graph_def/attr_export.h"
#include "ir/order.h"
#include "ir/port.h"

static void append_index(floe_buffer *buffer, int index) {
  char digits[16];
  char *first = digits + sizeof digits;
  do {
    *--first = (char)('0' + index % 10);
    index /= 10;
  } while (index);
  *--first = ':';
  floe_buffer_append(buffer, first, (size_t)(digits + sizeof digits - first));
}

static floe_status append_port(floe_buffer *buffer, const floe_value *value) {
  floe_port port;
  FLOE_TRY(floe_value_port(value, &port));
  if (*port.output) {
    floe_buffer_append_char(buffer, ':');
    floe_buffer_append_text(buffer, port.output);
  }
  if (port.index >= 0) {
    append_index(buffer, port.index);
  }
  return FLOE_OK;
}

floe_status floe_export_reference(floe_rope *rope, uint32_t tag, const floe_value *value) {
  FLOE_REQUIRE(value, "an input is not connected");
  const floe_node *source = value->node;
  bool is_in_body = source->graph->function != NULL;
  size_t size = is_in_body ? strcspn(source->name, ":") : strlen(source->name);
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  if (value->index == FLOE_CONTROL) {
    floe_buffer_append_char(&rope->buffer, '^');
  }
  floe_buffer_append(&rope->buffer, source->name, size);
  if (value->index != FLOE_CONTROL && is_in_body) {
    FLOE_TRY(append_port(&rope->buffer, value));
  } else if (value->index != FLOE_CONTROL && source->ports) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "nothing says which result of the unknown op '%s' its output '%s' is",
                     floe_node_op(source), source->ports[value->index].output);
  } else if (value->index > 0) {
    append_index(&rope->buffer, value->index);
  }
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

floe_status floe_export_node(floe_rope *rope, uint32_t tag, const floe_node *node) {
  if (floe_node_is_boundary(node)) {
    return FLOE_OK;
  }
  if (floe_op_is_reserved(floe_bytes_of(floe_node_op(node)))) {
    return floe_fail(FLOE_UNSUPPORTED, "TensorFlow has no such op, so only an .mlir file can hold "
                                       "a model with fused ops");
  }
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_export_text(rope, FLOE_PB_NODE_DEF_NAME, node->name);
  floe_wire_put_text(rope, FLOE_PB_NODE_DEF_OP, floe_node_op(node));
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    FLOE_TRY(floe_export_reference(rope, FLOE_PB_NODE_DEF_INPUT, floe_node_edge(node, i)->value));
  }
  floe_export_text(rope, FLOE_PB_NODE_DEF_DEVICE, node->device);
  FLOE_TRY(floe_export_attrs(rope, FLOE_PB_NODE_DEF_ATTR, node->attrs));
  if (node->details) {
    floe_wire_put_raw(rope, node->details->unknown_fields);
  }
  if (node->details && node->details->full_type.data) {
    floe_wire_put_bytes(rope, FLOE_PB_NODE_DEF_EXPERIMENTAL_TYPE, node->details->full_type);
  }
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

floe_status floe_export_nodes(floe_rope *rope, uint32_t tag, const floe_graph *graph,
                              bool topological) {
  if (!topological) {
    FLOE_EACH_NODE (node, graph) {
      FLOE_TRY_AT(node, floe_export_node(rope, tag, node));
    }
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_nodes order;
  FLOE_TRY(floe_graph_order(graph, &scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    if (floe_node_is(order.items[i], "Placeholder") && !order.items[i]->control_count) {
      FLOE_TRY_AT(order.items[i], floe_export_node(rope, tag, order.items[i]));
      order.items[i] = NULL;
    }
  }
  for (size_t i = 0; i < order.count; i++) {
    if (order.items[i]) {
      FLOE_TRY_AT(order.items[i], floe_export_node(rope, tag, order.items[i]));
    }
  }
  return FLOE_OK;
}

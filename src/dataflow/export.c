// A graph, and its parts, as serialized messages.

#include "convert/graph_def/export.h"

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/function_export.h"
#include "dataflow/dataflow.h"
#include "dataflow/messages.h"
#include "dataflow/signatures.h"
#include "proto/text.h"

// The module keeps the newest version, under whose rules its nodes are read.
static floe_status export_graph(floe_dataflow *graph, floe_rope *rope) {
  FLOE_SCOPED_LOCK(&graph->lock);
  floe_module view = *graph->module;
  view.producer = graph->oldest_producer;
  view.min_consumer = graph->min_consumer;
  return floe_export_graph_def(&view, &(floe_export_options){0}, rope);
}

floe_status floe_dataflow_encode(floe_dataflow *graph, floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(export_graph(graph, &rope));
  return floe_message_deliver(&rope, message);
}

typedef struct {
  floe_sink sink;
  floe_rope *rope;
} rope_sink;

static floe_status append_to_rope(floe_sink *sink, const void *data, size_t size) {
  floe_wire_put_raw(((rope_sink *)sink)->rope, (floe_bytes){data, size});
  return FLOE_OK;
}

floe_status floe_dataflow_print(floe_dataflow *graph, floe_bytes *text) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_SCOPED_ROPE(printed);
  rope_sink sink = {{append_to_rope}, &printed};
  floe_bytes wire;
  FLOE_TRY(export_graph(graph, &rope));
  FLOE_TRY(floe_rope_flatten(&rope, &rope.arena, &wire));
  FLOE_TRY(floe_proto_to_text(FLOE_MESSAGE_GRAPH_DEF, wire, &sink.sink));
  return floe_message_deliver(&printed, text);
}

floe_status floe_dataflow_encode_versions(floe_dataflow *graph, floe_bytes *message) {
  FLOE_SCOPED_LOCK(&graph->lock);
  FLOE_SCOPED_ROPE(rope);
  floe_export_number(&rope, FLOE_PB_VERSION_DEF_PRODUCER, graph->oldest_producer);
  floe_export_number(&rope, FLOE_PB_VERSION_DEF_MIN_CONSUMER, graph->min_consumer);
  return floe_message_deliver(&rope, message);
}

floe_status floe_dataflow_encode_op_def(floe_dataflow *graph, const char *op, floe_bytes *message) {
  FLOE_SCOPED_LOCK(&graph->lock);
  FLOE_SCOPED_ROPE(rope);
  floe_opcode *opcode;
  FLOE_TRY(floe_module_known_opcode(graph->module, op, &opcode));
  FLOE_TRY(floe_export_op_def(&rope, FLOE_WRAPPER_TAG, opcode->def));
  return floe_message_unwrap(&rope, message);
}

size_t floe_dataflow_function_count(floe_dataflow *graph) {
  FLOE_SCOPED_LOCK(&graph->lock);
  return graph->module->functions.count;
}

// Every function of a graph came as bytes, and none is ever changed.
floe_status floe_dataflow_encode_function(floe_dataflow *graph, size_t index, floe_bytes *message) {
  FLOE_SCOPED_LOCK(&graph->lock);
  FLOE_SCOPED_ROPE(rope);
  FLOE_REQUIRE(index < graph->module->functions.count, "the graph has no function %zu", index);
  floe_wire_put_raw(&rope, graph->module->functions.items[index]->encoded);
  return floe_message_deliver(&rope, message);
}

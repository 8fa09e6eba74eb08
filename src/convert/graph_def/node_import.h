// Turns NodeDefs into nodes, for the main graph and for the bodies of functions alike.
//
// A NodeDef names its inputs, and may name a node that comes later in the file. So importing takes
// two steps: floe_import_nodes adds all nodes and notes their inputs as pending, and the caller
// then resolves those names, which are spelt differently in a graph and in a body.

#pragma once

#include "convert/graph_def/importer.h"

// A node, and the part of its NodeDef that holds the names of its inputs.
typedef struct floe_pending_inputs {
  floe_node *node;
  floe_bytes span;
} floe_pending_inputs;

// Starts with the first three members set.
typedef struct floe_node_importer {
  floe_importer *importer;
  floe_graph *graph;
  floe_arena *scratch;
  FLOE_VECTOR(floe_pending_inputs) pending;
  bool has_unknown_op;
  // May be NULL. Connects a node that was just added if it can, while its sources are in the cache.
  floe_status (*connect_early)(struct floe_node_importer *self, const floe_pending_inputs *pending,
                               bool *is_done);
} floe_node_importer;

// Adds the nodes that are the field `tag` in `run`. Those of known ops get their results, unless
// the graph is a generic body. A placeholder makes the function of a body generic.
FLOE_MUST_USE floe_status floe_import_nodes(floe_node_importer *self, floe_repeated_field repeated,
                                            uint32_t tag);

// Counts results against a limit, since a few bytes can ask for a million of them.
FLOE_MUST_USE floe_status floe_import_count_results(floe_importer *importer, int count);

// Does something with one input, as it is spelt. It is never empty.
typedef floe_status floe_input_visitor(void *context, floe_node *node, floe_bytes input);

// Visits all inputs of a node. An error names the node and the input.
static inline FLOE_MUST_USE floe_status floe_visit_inputs(const floe_pending_inputs *pending,
                                                          floe_input_visitor *visit,
                                                          void *context) {
  floe_wire_reader reader = floe_wire_read(pending->span);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_NODE_DEF_INPUT, &field)) {
    floe_status status = visit(context, pending->node, field.bytes);
    if (status) {
      status = floe_annotate(status, "input '%.*s'", FLOE_SHOW(field.bytes));
      return floe_node_blame(pending->node, status);
    }
  }
  return FLOE_OK;
}

// Gives a node its operands, verifies it, and empties `operands`.
FLOE_MUST_USE floe_status floe_import_connect(floe_node *node, floe_values *operands);

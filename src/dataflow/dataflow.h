// A floe_dataflow from the inside: a module whose main graph grows.
//
// Nodes are added in an order that runs, but for the back edges of TF1 loops. A session compiles
// from the module under the graph's lock, into a derived module that borrows only what never
// changes. So runs need no lock, and adding ops disturbs none of them.

#pragma once

#include "analysis/fact.h"
#include "floe/dataflow.h"

struct floe_dataflow_op {
  floe_dataflow *graph;
  floe_node *node;
  floe_tensor **facts;     // What is known of each result. NULL until shapes are first asked for.
  floe_bytes *handle_data; // For each result, or NULL.
};

struct floe_dataflow {
  floe_object object;
  pthread_mutex_t lock;
  floe_module *module;
  FLOE_TABLE(floe_dataflow_op *) ops; // By node.
  int inferred_count;                 // The nodes with ids below this have their facts.
  floe_facts facts;
  int32_t oldest_producer; // Of the GraphDefs that were imported.
  int32_t min_consumer;
  size_t imported_size; // In bytes.
};

// The version of GraphDef whose ops floe knows.
#define FLOE_GRAPH_DEF_VERSION 2129

static inline void floe_unlock(pthread_mutex_t **lock) {
  pthread_mutex_unlock(*lock);
}

// Holds a lock until the end of the scope.
#define FLOE_SCOPED_LOCK(mutex)                                                                    \
  __attribute__((cleanup(floe_unlock))) pthread_mutex_t *held_lock = (mutex);                      \
  pthread_mutex_lock(held_lock)

// The caller of the rest holds the graph's lock.

static inline floe_dataflow_op *floe_dataflow_op_of(const floe_dataflow *graph,
                                                    const floe_node *node) {
  return FLOE_AT(&graph->ops, node);
}

// Makes a node that was just added to the module an op of the graph, and spells out its defaults.
FLOE_MUST_USE floe_status floe_dataflow_enroll(floe_dataflow *graph, floe_node *node);

// Takes back the nodes from this id on, none of which an older node reads.
void floe_dataflow_roll_back(floe_dataflow *graph, int first_id);

// These fail unless the op, or the result, exists in `graph`.
FLOE_MUST_USE floe_status floe_dataflow_node(const floe_dataflow *graph, const floe_dataflow_op *op,
                                             floe_node **node);
FLOE_MUST_USE floe_status floe_dataflow_value(const floe_dataflow *graph, floe_dataflow_port port,
                                              floe_value **value);

// The same, for a part of an op or of a step, where a wrong index makes the whole invalid.
FLOE_MUST_USE floe_status floe_dataflow_operand(const floe_dataflow *graph, floe_dataflow_port port,
                                                floe_value **value);

// Infers the shapes of the ops that have none yet. If `checked`, which may be NULL, is among them,
// it fails where that op's operands cannot fit it.
FLOE_MUST_USE floe_status floe_dataflow_infer(floe_dataflow *graph, const floe_node *checked);

// As floe_dataflow_import, for a module that was read from a file. The graph takes it over even on
// failure, since the copies of its nodes borrow their attributes.
FLOE_MUST_USE floe_status floe_dataflow_absorb(floe_dataflow *graph, floe_module *source,
                                               const floe_dataflow_import_options *options);

// Builds the objects that a SavedModel's functions capture, as nodes of the main graph, together
// with a restore op and an initializer that set them up.

#pragma once

#include "convert/saved_model/object_graph.h"
#include "formats/checkpoint.h"
#include "ir/build.h"

typedef struct floe_object_builder {
  floe_module *module;
  floe_arena *arena;
  const floe_object_graph *graph;
  floe_checkpoint *checkpoint; // May be NULL.
  floe_object_graph stored;    // The checkpoint's objects.
  size_t *stored_objects;      // For each object, its number among those, or FLOE_NO_OBJECT.
  floe_value **values;         // For each object, what was built for it, or NULL.
  int depth;
  floe_node *prefix;     // The path that restore ops take.
  floe_node *restore;    // Waits for all restoring.
  floe_node *initialize; // Waits for all initializers.
} floe_object_builder;

// The builder lives as long as `arena`, and borrows `graph`.
FLOE_MUST_USE floe_status floe_object_builder_open(floe_object_builder *self, floe_module *module,
                                                   const floe_object_graph *graph,
                                                   floe_checkpoint *checkpoint, floe_arena *arena);

// The values of the objects that the trace of this name captures, in the builder's arena.
FLOE_MUST_USE floe_status floe_object_builder_captures(floe_object_builder *self, const char *trace,
                                                       floe_values *captures);

// Adds a node that calls `function`, which must take `arguments` and then `captures`.
FLOE_MUST_USE floe_status floe_build_call(floe_graph *graph, const char *wish,
                                          const floe_function *function, floe_values arguments,
                                          floe_values captures, floe_node **call);

// The function that a node like that calls, or NULL for any other node.
const char *floe_node_callee_name(const floe_node *node);

// Makes the new restore op and initializer those of the module.
void floe_object_builder_finish(floe_object_builder *self);

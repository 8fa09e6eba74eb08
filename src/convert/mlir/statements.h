// The text of a graph or a function after it is parsed, and before its names are resolved.
//
// A statement may use a value that a later one defines. So reading makes a node without edges or
// results for each statement, and notes the names that it uses. Linking then connects the nodes.

#pragma once

#include "convert/mlir/reader.h"

// What a name after a '%' stands for: results of `node` from `first` on.
typedef struct floe_mlir_binding {
  floe_node *node; // NULL for a get_result that is not linked yet.
  int first;
  bool is_port;
} floe_mlir_binding;

typedef struct floe_mlir_use {
  floe_bytes name;  // In the text.
  int index;        // What follows a '#'.
  floe_dtype dtype; // What the text claims, or FLOE_NO_TYPE.
} floe_mlir_use;

typedef struct floe_mlir_statement {
  floe_node *node;
  const char *place;
  floe_mlir_use *uses; // The inputs, and then the control inputs.
  // As the text claims. NULL where it has no types, which also lets it leave out attributes.
  const floe_dtype *result_types;
  int input_count;
  int control_count;
  int result_count; // That have types, or else names.
} floe_mlir_statement;

typedef struct floe_mlir_get_result {
  floe_mlir_binding *binding;
  floe_mlir_use source;
  floe_port port;
} floe_mlir_get_result;

typedef struct floe_mlir_body {
  floe_mlir_reader *reader;
  floe_graph *graph;
  floe_arena *arena; // Lasts until the body is linked.
  bool is_generic;
  floe_map bindings;
  FLOE_VECTOR(floe_mlir_statement) statements;
  FLOE_VECTOR(floe_mlir_get_result) get_results;
} floe_mlir_body;

// Gives the nodes their results and edges, and verifies them.
FLOE_MUST_USE floe_status floe_mlir_link(floe_mlir_body *body);

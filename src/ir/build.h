// Making and remaking nodes in one call.
//
//   floe_node_spec add = {"AddV2", FLOE_INPUTS(x, y), FLOE_ATTRS({"T", floe_attr_type(x->dtype)})};
//   FLOE_TRY(floe_build(graph, "sum", &add, &node));

#pragma once

#include "ir/module.h"

typedef struct floe_node_spec {
  const char *op;
  struct {
    floe_value *const *items;
    size_t count;
  } inputs;
  floe_attrs attrs;
} floe_node_spec;

#define FLOE_INPUTS(...)                                                                           \
  { (floe_value *[]){__VA_ARGS__}, sizeof((floe_value *[]){__VA_ARGS__}) / sizeof(floe_value *) }
#define FLOE_ATTRS(...)                                                                            \
  { (floe_attr[]){__VA_ARGS__}, sizeof((floe_attr[]){__VA_ARGS__}) / sizeof(floe_attr) }

// Adds a node whose name is as near to `wish` as is free. An op without a signature gets no
// results: see floe_node_resize_outputs.
FLOE_MUST_USE floe_status floe_build(floe_graph *graph, const char *wish,
                                     const floe_node_spec *spec, floe_node **node);

// As floe_build, beside `neighbour` and named "neighbour/role".
FLOE_MUST_USE floe_status floe_build_beside(const floe_node *neighbour, const char *role,
                                            const floe_node_spec *spec, floe_node **node);

// Add a Const, which retains `tensor`. In TF1 control flow it needs a control input to be in a
// frame.
FLOE_MUST_USE floe_status floe_build_constant(floe_graph *graph, const char *wish,
                                              floe_tensor *tensor, floe_node **node);
FLOE_MUST_USE floe_status floe_build_constant_beside(const floe_node *neighbour, const char *role,
                                                     floe_tensor *tensor, floe_node **node);

// Turns a node into another in place. It keeps its name, device, control inputs and users.
FLOE_MUST_USE floe_status floe_node_become(floe_node *node, const floe_node_spec *spec);
FLOE_MUST_USE floe_status floe_node_become_constant(floe_node *node, floe_tensor *tensor);
FLOE_MUST_USE floe_status floe_node_become_identity(floe_node *node, floe_value *input);

// Turns it into an IdentityN, with as many results as `inputs`.
FLOE_MUST_USE floe_status floe_node_become_identities(floe_node *node, floe_values inputs);

// Changes only the op, and retypes.
FLOE_MUST_USE floe_status floe_node_set_op(floe_node *node, const char *op);

// Sets the type attributes from the types that the node's inputs and results have now.
FLOE_MUST_USE floe_status floe_node_adopt_types(floe_node *node);

// Adds a copy of `node` to a graph of the same module, with as many inputs, all unconnected.
FLOE_MUST_USE floe_status floe_node_clone(const floe_node *node, floe_graph *graph,
                                          const char *wish, floe_node **clone);

// For each node of a graph, the node that stands for it in a copy, or NULL.
typedef FLOE_TABLE(floe_node *) floe_copies;

// Gives the copy of `node` the edges of `node`, each from the copy of its source. An edge whose
// source has no copy is left out.
FLOE_MUST_USE floe_status floe_node_connect_clone(const floe_node *node, const floe_copies *copies);

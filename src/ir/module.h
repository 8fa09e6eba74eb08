// A module: a main graph, a library of functions, and how to load and serve them. It owns all its
// memory. One thread at a time may change a module; any number may read one.

#pragma once

#include "ir/graph.h"
#include "ir/serving.h"

typedef struct floe_module floe_module;
typedef struct floe_function floe_function;

// Decodes a function of a file in two steps, each when first needed. Most never are.
typedef struct floe_function_loader {
  floe_status (*signature)(floe_function *function); // All but the body.
  floe_status (*body)(floe_function *function);
} floe_function_loader;

struct floe_function {
  floe_module *module;
  // Until the signature is loaded, only the name is set. A function with attribute definitions is
  // generic; any other has one argument for each of def.inputs and one result for each output.
  floe_op_def def;
  floe_bytes description;
  // The names of the return node's control inputs. Where a pass changed how many there are, they
  // are named after their nodes.
  floe_names control_outputs;
  floe_attrs attrs;
  floe_bytes unknown_signature_fields;
  floe_bytes unknown_fields;
  floe_graph *body;                   // NULL until loaded.
  const floe_function_loader *loader; // NULL for a function made in memory.
  floe_bytes encoded;                 // The loader's.
  bool has_signature;
  bool uses_placeholders; // Makes it generic even if it defines no attribute. Set with the body.
  // The one node that refers to this function, once `inline` has seen to that. A pass may then
  // change the function and that node together.
  floe_node *owner;
};

typedef struct floe_gradient {
  const char *function;
  const char *gradient;
} floe_gradient;

struct floe_module {
  floe_arena arena;
  struct floe_module *base; // What this module is derived from, or NULL.
  floe_graph *main;
  FLOE_VECTOR(floe_function *) functions;
  FLOE_VECTOR(floe_gradient) gradients;
  floe_serving serving;
  // The GraphDef's VersionDef.
  int32_t producer;
  int32_t min_consumer;
  FLOE_VECTOR(int32_t) bad_consumers;
  // In wire form, what else the GraphDef and its library held.
  floe_bytes unknown_graph_fields;
  floe_bytes unknown_library_fields;
  // Grows with every node added, erased or remade, so that a pipeline can tell when it is done.
  // A pass that changes only edges or attributes adds 1 itself.
  uint64_t edits;
  size_t inlined_nodes; // Counted against FLOE_MAX_INLINED_NODES.
  floe_map opcodes;
  // The opcodes of the custom ops that a user has registered, by name. Borrowed, and may be NULL.
  const floe_map *registered_ops;
  floe_map function_names;
  uint64_t ownership_edits; // Grows whenever a node gains or loses bodies.
  int graph_count;
  floe_graph *graphs; // All there ever were, newest first.
};

FLOE_MUST_USE floe_status floe_module_create(floe_module **module);

// A module that starts as `base` is, and that passes may change while `base` stays the same.
// Nothing is copied but the list of functions and the serving information: the main graph and the
// functions are the base's own, to be read only. A pass that wants to change one works on a copy,
// as `inline` and the extraction of signatures do anyway. The base must outlive the result, and
// only one thread at a time may change the modules of one base.
FLOE_MUST_USE floe_status floe_module_derive(floe_module *base, floe_module **module);

// Accepts NULL.
void floe_module_destroy(floe_module *module);

// What `name` means here: a function of the module, else a registered op, else one of TensorFlow's,
// else nothing known. A file that declares a custom op may then set the opcode's `def`.
FLOE_MUST_USE floe_status floe_module_opcode(floe_module *module, floe_bytes name,
                                             floe_opcode **opcode);

// False only if no node of the module, or of its base, ever had this op.
bool floe_module_may_use(const floe_module *module, const char *op);

// "scope/name", in the module's arena.
FLOE_MUST_USE floe_status floe_module_scoped_name(floe_module *module, const char *scope,
                                                  const char *name, const char **joined);

// Adds a function that has only its name. Fails if that is taken.
FLOE_MUST_USE floe_status floe_module_add_function(floe_module *module, const char *name,
                                                   floe_function **function);

// `wish` if no function has it, else `wish` with a number after it.
FLOE_MUST_USE floe_status floe_module_fresh_function_name(floe_module *module, const char *wish,
                                                          const char **name);

// Takes the functions for which `keeps` is false out of the library, with their gradients.
void floe_module_filter_functions(floe_module *module,
                                  bool (*keeps)(const floe_function *, const void *argument),
                                  const void *argument);

// The function of this name as it is, perhaps with nothing loaded, or NULL.
floe_function *floe_module_find_function(const floe_module *module, const char *name);

// The function of this name with its signature and body loaded.
FLOE_MUST_USE floe_status floe_module_function(floe_module *module, const char *name,
                                               floe_function **function);

// Loads the signature, or the signature and the body.
FLOE_MUST_USE floe_status floe_function_load_signature(floe_function *function);
FLOE_MUST_USE floe_status floe_function_load(floe_function *function);

// Gives a function whose signature is set a body of its arguments and an unconnected return node.
FLOE_MUST_USE floe_status floe_function_start_body(floe_function *function);

static inline bool floe_function_is_generic(const floe_function *function) {
  return function->def.attr_count > 0 || function->uses_placeholders;
}

static inline bool floe_graph_is_generic(const floe_graph *graph) {
  return graph->function && floe_function_is_generic(graph->function);
}

// The shape that a placeholder declares. Up to producer 21, a scalar's shape meant any shape.
floe_shape floe_placeholder_shape(const floe_node *node);

// Counts one more copy of a loaded function against FLOE_MAX_INLINED_NODES, and fails past that.
FLOE_MUST_USE floe_status floe_module_charge(floe_module *module, const floe_function *function);

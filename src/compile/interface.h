// The inputs and outputs of a frozen graph: choosing them before the passes, and naming them after.

#pragma once

#include "compile/selection.h"
#include "passes/pass.h"

// What the passes in between must not forget.
typedef struct floe_interface {
  bool finds_inputs;       // They are the placeholders that turn out to be needed.
  bool inputs_are_guessed; // So those that turn out not to be needed go.
  bool fixes_shapes;
  // The signature whose keys the selection's names may be, as the model has it; or all zeros.
  floe_signature keyed;
} floe_interface;

typedef FLOE_VECTOR(floe_endpoint *) floe_dense_endpoints;

// Appends the dense tensors among `endpoints` and in them. A component's key is its owner's, a dot
// and its role or number.
FLOE_MUST_USE floe_status floe_endpoints_flatten(floe_module *module, floe_endpoints endpoints,
                                                 floe_arena *arena, floe_dense_endpoints *dense);

// Whether TensorFlow's loader, and no caller, is meant to run it.
static inline bool floe_signature_is_internal(const floe_signature *signature) {
  return floe_bytes_starts_with(floe_bytes_of(signature->key), "__saved_model");
}

// Fails, with the keys that there are, unless the model has this signature or, for NULL, a default.
FLOE_MUST_USE floe_status floe_require_signature(const floe_serving *serving, const char *named);

// Leaves in the module only the signatures that the selection asks for or spells out.
FLOE_MUST_USE floe_status floe_choose_signatures(floe_module *module,
                                                 const floe_selection *selection,
                                                 floe_interface *interface);

// Replaces the module's main graph by a copy of what those signatures need, with a pinned
// Placeholder for each input and a pinned Identity for each output.
FLOE_MUST_USE floe_status floe_extract_signatures(floe_compilation *compilation,
                                                  const floe_selection *selection,
                                                  const floe_interface *interface);

// If a chosen input or output is no node of the main graph, it may lie inside a function. Then this
// replaces the main graph by a copy in which the calls are inlined.
FLOE_MUST_USE floe_status floe_expose_inner_nodes(floe_compilation *compilation,
                                                  const floe_selection *selection,
                                                  const floe_interface *interface);

// Chooses, exposes and extracts. The old graph, the saver, the initializers and the assets go to
// the compilation's state source.
FLOE_MUST_USE floe_status floe_select(floe_compilation *compilation,
                                      const floe_selection *selection, floe_interface *interface);

// The error for a placeholder that the outputs need and that is no input.
FLOE_FAILURE floe_status floe_refuse_unfed(const floe_node *placeholder);

// Gives each output's name to the node that computes it where that can be, settles the inputs, and
// fails if a signature needs a placeholder that it does not feed.
FLOE_MUST_USE floe_status floe_finish_interface(floe_compilation *compilation,
                                                const floe_interface *interface);

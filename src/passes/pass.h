// The passes, and how one is run. Each has a file of its own name in a folder beside this one,
// which opens with what it does.

#pragma once

#include "rewrite/compilation.h"

// What one pass establishes and others need. Every pass keeps them all.
typedef enum floe_property {
  // Calls are inlined, and each branch and loop owns its functions.
  FLOE_CALLS_INLINED = 1 << 0,
  // Functions that XLA compiles would compute the same if they were inlined.
  FLOE_XLA_FOLLOWED = 1 << 1,
} floe_property;

// For `triggers`.
#define FLOE_OPS(...)                                                                              \
  (const char *const[]) {                                                                          \
    __VA_ARGS__, NULL                                                                              \
  }

struct floe_pass {
  const char *name;
  floe_status (*run)(floe_compilation *compilation);
  const char *summary;
  unsigned needs;       // Bits of floe_property. The pass is refused where one does not hold.
  unsigned establishes; // Those that hold after it.
  bool needs_freezing;  // It replaces the model's initializer, which `floe opt` keeps.
  // A module without any of these ops, which end with NULL, is not worth a walk. NULL for any op.
  const char *const *triggers;
  bool minds_sinks;  // It removes a node that nothing uses only where its own rules say so.
  bool keeps_shapes; // No node's results change their places or shapes, so recorded ones hold.
};

// Pass `index` of all there are, or NULL after the last.
const floe_pass *floe_pass_at(size_t index);

// Runs a pass, which need not be one of those.
FLOE_MUST_USE floe_status floe_pass_apply(floe_compilation *compilation, const floe_pass *pass);

// Runs the pass of this name.
FLOE_MUST_USE floe_status floe_run_pass(floe_compilation *compilation, const char *name);

// Runs each of a list of names, which ends with NULL.
FLOE_MUST_USE floe_status floe_run_passes(floe_compilation *compilation, const char *const *names);

floe_status floe_batch_steps(floe_compilation *compilation);
floe_status floe_canonicalize_attention(floe_compilation *compilation);
floe_status floe_channels_last(floe_compilation *compilation);
floe_status floe_constant_fold(floe_compilation *compilation);
floe_status floe_distinguish_names(floe_compilation *compilation);
floe_status floe_embed_files(floe_compilation *compilation);
floe_status floe_embed_tables(floe_compilation *compilation);
floe_status floe_fold_branches(floe_compilation *compilation);
floe_status floe_fold_dilation(floe_compilation *compilation);
floe_status floe_fold_padding(floe_compilation *compilation);
floe_status floe_fold_scales(floe_compilation *compilation);
floe_status floe_fold_shapes(floe_compilation *compilation);
floe_status floe_follow_xla(floe_compilation *compilation);
floe_status floe_freeze_variables(floe_compilation *compilation);
floe_status floe_fuse_attention(floe_compilation *compilation);
floe_status floe_fuse_inverted_residuals(floe_compilation *compilation);
floe_status floe_hoist_strides(floe_compilation *compilation);
floe_status floe_fuse_layers(floe_compilation *compilation);
floe_status floe_expand_upsampling(floe_compilation *compilation);
floe_status floe_fuse_preactivations(floe_compilation *compilation);
floe_status floe_fuse_norms(floe_compilation *compilation);
floe_status floe_fuse_elementwise(floe_compilation *compilation);
floe_status floe_initialize_variables(floe_compilation *compilation);
floe_status floe_inline(floe_compilation *compilation);
floe_status floe_inline_compiled(floe_compilation *compilation);
floe_status floe_keep_assets(floe_compilation *compilation);
floe_status floe_keep_initializers(floe_compilation *compilation);
floe_status floe_lower_precision(floe_compilation *compilation);
floe_status floe_narrow_activations(floe_compilation *compilation);
floe_status floe_narrow_weights(floe_compilation *compilation);
floe_status floe_widen_floats(floe_compilation *compilation);
floe_status floe_widen_weights(floe_compilation *compilation);
floe_status floe_merge_duplicates(floe_compilation *compilation);
floe_status floe_pin_defaults(floe_compilation *compilation);
floe_status floe_prune(floe_compilation *compilation);
floe_status floe_readonly_references_to_resources(floe_compilation *compilation);
floe_status floe_references_to_resources(floe_compilation *compilation);
floe_status floe_relay_controls(floe_compilation *compilation);
floe_status floe_remove_dropout(floe_compilation *compilation);
floe_status floe_remove_identities(floe_compilation *compilation);
floe_status floe_simplify_algebra(floe_compilation *compilation);
floe_status floe_simplify_arguments(floe_compilation *compilation);
floe_status floe_strip_annotations(floe_compilation *compilation);
floe_status floe_ungroup_convolutions(floe_compilation *compilation);

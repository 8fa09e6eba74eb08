#include "passes/pass.h"

#include "analysis/xla.h"
#include "base/suggest.h"
#include "rewrite/annotations.h"

static const floe_pass passes[] = {
    {"inline", floe_inline, "Inlines calls, and gives each branch and loop functions of its own",
     .keeps_shapes = true, .establishes = FLOE_CALLS_INLINED},
    {"follow-xla", floe_follow_xla,
     "Drops the checks that XLA ignores in the functions it compiles", .needs = FLOE_CALLS_INLINED,
     .establishes = FLOE_XLA_FOLLOWED},
    {"inline-compiled", floe_inline_compiled,
     "Inlines calls that are marked for XLA, where that changes nothing", .keeps_shapes = true,
     .needs = FLOE_CALLS_INLINED | FLOE_XLA_FOLLOWED},
    {"strip-annotations", floe_strip_annotations, "Drops devices, colocation and hints"},
    {"pin-defaults", floe_pin_defaults,
     "Gives each PlaceholderWithDefault that is not fed its default", .keeps_shapes = true,
     .triggers = FLOE_OPS("PlaceholderWithDefault")},
    {"prune", floe_prune, "Removes what no output needs, and writes that nothing observes"},
    {"constant-fold", floe_constant_fold, "Evaluates ops on constants, and constant Switch nodes",
     .minds_sinks = true, .keeps_shapes = true},
    {"remove-identities", floe_remove_identities,
     "Removes Identity and NoOp nodes, passed checks and implied control edges",
     .keeps_shapes = true},
    {"merge-duplicates", floe_merge_duplicates, "Keeps one of equal expressions and constants",
     .keeps_shapes = true},
    {"fold-shapes", floe_fold_shapes,
     "Folds what follows from shapes, and ops that change nothing"},
    {"fold-branches", floe_fold_branches, "Decides If, Case and While on constant conditions",
     .needs = FLOE_CALLS_INLINED},
    {"simplify-arguments", floe_simplify_arguments,
     "Moves constants into loops and branches, and unchanged values past them",
     .needs = FLOE_CALLS_INLINED},
    {"simplify-algebra", floe_simplify_algebra,
     "Drops neutral operands, and joins transposes, reshapes and casts"},
    {"remove-dropout", floe_remove_dropout, "Removes dropout that keeps everything",
     .triggers = FLOE_OPS("RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2")},
    {"fold-scales", floe_fold_scales, "Folds batch norms, scales and shifts into weights"},
    {"fold-padding", floe_fold_padding, "Folds Pad into convolutions and MaxPool",
     .triggers = FLOE_OPS("Pad")},
    {"fold-dilation", floe_fold_dilation, "Folds SpaceToBatchND pairs into dilated convolutions",
     .triggers = FLOE_OPS("BatchToSpaceND")},
    {"channels-last", floe_channels_last, "Turns NCHW layers into NHWC ones between transposes"},
    {"ungroup-convolutions", floe_ungroup_convolutions,
     "Gives grouped convolutions a form that TensorFlow runs without XLA",
     .triggers = FLOE_OPS("Conv2D", "Conv3D")},
    {"readonly-references-to-resources", floe_readonly_references_to_resources,
     "Turns VariableV2 and Identity into VarHandleOp and ReadVariableOp", .minds_sinks = true,
     .keeps_shapes = true},
    {"references-to-resources", floe_references_to_resources,
     "Does so for every reference variable that nothing writes, whatever reads it",
     .triggers = FLOE_OPS("Variable", "VariableV2")},
    {"freeze-variables", floe_freeze_variables,
     "Turns variables that nothing writes into constants", .needs = FLOE_CALLS_INLINED,
     .triggers = FLOE_OPS("VarHandleOp")},
    {"initialize-variables-in-session-init", floe_initialize_variables,
     "Moves the values of variables into the session initializer", .keeps_shapes = true},
    {"distinguish-names", floe_distinguish_names, "Renames nodes whose names differ only in case"},
    {"relay-controls", floe_relay_controls,
     "Gives control edges a form that tf.saved_model.load keeps", .keeps_shapes = true},
    {"keep-initializers", floe_keep_initializers, "Keeps what sets up the state of custom ops",
     .needs_freezing = true},
    {"keep-assets", floe_keep_assets, "Keeps the assets whose paths the graph still holds",
     .needs_freezing = true},
    {"embed-files", floe_embed_files, "Reads the assets that the graph names, once and for all",
     .triggers =
         FLOE_OPS("ReadFile", "InitializeTableFromTextFile", "InitializeTableFromTextFileV2")},
    {"embed-tables", floe_embed_tables, "Fills lookup tables from constants in the graph",
     .needs_freezing = true},
    {"widen-weights", floe_widen_weights, "Lets layers read weights of 16 or 8 bits as they lie",
     .triggers = FLOE_OPS("Cast")},
    {"widen-floats", floe_widen_floats, "Runs a mixed-precision model in float32"},
    {"narrow-weights", floe_narrow_weights,
     "Stores large weights in the type that the options ask for"},
    {"batch-steps", floe_batch_steps, "Multiplies the inputs of all steps of a loop at once"},
    {"fuse-norms", floe_fuse_norms, "Makes one op of each layer norm"},
    {"canonicalize-attention", floe_canonicalize_attention,
     "Removes the transposes and shapes that keep an attention from being fused"},
    {"fuse-attention", floe_fuse_attention, "Makes one op of two products and their softmax"},
    {"expand-upsampling", floe_expand_upsampling,
     "Makes a product of a transposed convolution whose patches do not overlap"},
    {"fuse-layers", floe_fuse_layers,
     "Makes one op of a product or a convolution, its bias, residual and activation"},
    {"hoist-strides", floe_hoist_strides, "Computes only the pixels that a strided layer reads"},
    {"fuse-inverted-residuals", floe_fuse_inverted_residuals,
     "Makes one op of the layers around a depthwise convolution"},
    {"lower-precision", floe_lower_precision,
     "Lets layers multiply in the precision that the options ask for"},
    {"narrow-activations", floe_narrow_activations,
     "Stores the tensors between such layers in bfloat16 or in bytes"},
    {"fuse-preactivations", floe_fuse_preactivations,
     "Makes one op of the concatenations, norm and ReLU before a convolution"},
    {"fuse-elementwise", floe_fuse_elementwise, "Makes one op of connected elementwise ops"},
};

const floe_pass *floe_pass_at(size_t index) {
  return index < FLOE_COUNT(passes) ? &passes[index] : NULL;
}

static floe_status run_with_sinks_pinned(floe_compilation *compilation, const floe_pass *pass) {
  floe_nodes sinks = {0};
  FLOE_EACH_NODE (node, compilation->graph) {
    if (!node->is_pinned && !floe_node_is_used(node)) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, &sinks, node));
      node->is_pinned = true;
    }
  }
  FLOE_TRY(pass->run(compilation));
  for (size_t i = 0; i < sinks.count; i++) {
    sinks.items[i]->is_pinned = false;
  }
  return FLOE_OK;
}

static bool shares_functions(const floe_node *node) {
  return floe_node_call_form(node) && !floe_caller_owns(node) && !node->is_fed;
}

// A property also holds, with no pass run, in a module that has no node for that pass to work on.
typedef struct {
  floe_property property;
  const char *pass; // That establishes it.
  bool (*needs_pass)(const floe_node *node);
} requirement;

static const requirement requirements[] = {
    {FLOE_CALLS_INLINED, "inline", shares_functions},
    {FLOE_XLA_FOLLOWED, "follow-xla", floe_node_is_compiled_call},
};

static floe_status check_requirement(floe_compilation *compilation, const requirement *required) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      FLOE_REQUIRE(!required->needs_pass(node),
                   "it needs the pass '%s' to run first, because of node '%s' (%s)", required->pass,
                   node->name, floe_node_op(node));
    }
  }
  return FLOE_OK;
}

static floe_status check_needs(floe_compilation *compilation, const floe_pass *pass) {
  FLOE_REQUIRE(!pass->needs_freezing || compilation->target != FLOE_TARGET_MODULE,
               "%s replaces a model's initializer, so it runs only as part of freezing",
               pass->name);
  unsigned unproven = pass->needs & ~compilation->properties;
  for (size_t i = 0; i < FLOE_COUNT(requirements); i++) {
    if (unproven & requirements[i].property) {
      FLOE_TRY(check_requirement(compilation, &requirements[i]));
    }
  }
  return FLOE_OK;
}

static bool may_apply(const floe_compilation *compilation, const floe_pass *pass) {
  // In a whole module, functions that are not decoded yet may hold any op.
  if (!pass->triggers || compilation->target == FLOE_TARGET_MODULE) {
    return true;
  }
  for (const char *const *op = pass->triggers; *op; op++) {
    if (floe_module_may_use(compilation->module, *op)) {
      return true;
    }
  }
  return false;
}

floe_status floe_pass_apply(floe_compilation *compilation, const floe_pass *pass) {
  FLOE_TRY(floe_environment_poll(compilation->context->environment));
  FLOE_TRY(check_needs(compilation, pass));
  if (!may_apply(compilation, pass)) {
    return FLOE_OK;
  }
  floe_arena mark = compilation->scratch;
  uint64_t edits = compilation->module->edits;
  floe_status status = compilation->keeps_sinks && !pass->minds_sinks
                           ? run_with_sinks_pinned(compilation, pass)
                           : pass->run(compilation);
  if (!status && compilation->target == FLOE_TARGET_MODULE && edits != compilation->module->edits) {
    status = pass->keeps_shapes ? FLOE_OK : floe_forget_shapes(compilation);
    status = status ? status : floe_mend_colocation(compilation->graph);
  }
  floe_arena_rewind(&compilation->scratch, &mark);
  compilation->has_shapes = false;
  FLOE_TRY(status);
  compilation->properties |= pass->establishes;
  return compilation->observe ? compilation->observe(compilation, pass, compilation->observer)
                              : FLOE_OK;
}

floe_status floe_run_pass(floe_compilation *compilation, const char *name) {
  for (size_t i = 0; i < FLOE_COUNT(passes); i++) {
    if (floe_text_equal(passes[i].name, name)) {
      return floe_pass_apply(compilation, &passes[i]);
    }
  }
  FLOE_SCOPED_BUFFER(hint);
  floe_suggestions suggestions = {.wanted = name};
  for (size_t i = 0; i < FLOE_COUNT(passes); i++) {
    floe_suggestions_offer(&suggestions, passes[i].name);
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no pass '%s'%s", name,
                   floe_suggestions_text(&suggestions, &hint));
}

floe_status floe_run_passes(floe_compilation *compilation, const char *const *names) {
  for (; *names; names++) {
    FLOE_TRY(floe_run_pass(compilation, *names));
  }
  return FLOE_OK;
}

#include "passes/pipeline.h"

// Rounds end as soon as all their passes in a row have changed nothing. This bounds them, so that a
// model cannot make them quadratic.
#define MAX_ROUNDS 12

static const char *const prepare[] = {
    "inline", "strip-annotations", "pin-defaults", "follow-xla", "inline-compiled", "prune", NULL};

// State is loaded only for what is left after this.
static const char *const decide[] = {"widen-weights", "constant-fold", "fold-branches",
                                     "embed-files",   "prune",         NULL};

// Variables are frozen in each round, since deciding a branch may remove the last write to one.
// Duplicates are merged last, when weights that merely look alike have been scaled.
static const char *const simplify[] = {
    "references-to-resources", "freeze-variables", "remove-identities", "simplify-arguments",
    "widen-weights",           "constant-fold",    "fold-branches",     "fold-shapes",
    "simplify-algebra",        "remove-dropout",   "inline-compiled",   "prune",
    "remove-identities",       "fold-dilation",    "fold-padding",      "fold-scales",
    "merge-duplicates",
};

static const char *const tidy[] = {"constant-fold", "prune", NULL};

static const char *const embed[] = {"narrow-weights",
                                    "keep-initializers",
                                    "embed-tables",
                                    "initialize-variables-in-session-init",
                                    "keep-assets",
                                    "relay-controls",
                                    NULL};

// What these make only floe can run. Patterns of many ops come first, before fuse-layers and
// fuse-elementwise take parts of them.
static const char *const fuse[] = {
    "batch-steps",
    "fuse-norms",
    "canonicalize-attention",
    "fuse-attention",
    "prune",
    "expand-upsampling",
    "fuse-layers",
    "hoist-strides",
    "lower-precision",
    "fuse-inverted-residuals",
    "narrow-activations",
    "fuse-preactivations",
    "fuse-elementwise",
    "prune",
    NULL,
};

static floe_status run_rounds(floe_compilation *compilation) {
  size_t passes_without_change = 0;
  for (size_t i = 0;
       i < MAX_ROUNDS * FLOE_COUNT(simplify) && passes_without_change < FLOE_COUNT(simplify); i++) {
    const char *name = simplify[i % FLOE_COUNT(simplify)];
    uint64_t edits = compilation->module->edits;
    bool is_skipped = compilation->keeps_variables && floe_text_equal(name, "freeze-variables");
    if (!is_skipped) {
      FLOE_TRY(floe_run_pass(compilation, name));
    }
    passes_without_change = edits == compilation->module->edits ? passes_without_change + 1 : 0;
  }
  return FLOE_OK;
}

floe_status floe_pipeline_optimize(floe_compilation *compilation) {
  FLOE_TRY(floe_run_passes(compilation, prepare));
  FLOE_TRY(floe_run_passes(compilation, decide));
  FLOE_TRY(run_rounds(compilation));
  // Types and layouts change last, when layers have their final form and constant operands.
  uint64_t simplified = compilation->module->edits;
  FLOE_TRY(floe_run_pass(compilation, "widen-floats"));
  FLOE_TRY(floe_run_pass(compilation, "channels-last"));
  return simplified == compilation->module->edits ? FLOE_OK : run_rounds(compilation);
}

floe_status floe_pipeline_embed(floe_compilation *compilation) {
  uint64_t edits = compilation->module->edits;
  FLOE_TRY(floe_run_pass(compilation, "ungroup-convolutions"));
  if (edits != compilation->module->edits) {
    FLOE_TRY(floe_run_passes(compilation, tidy));
  }
  FLOE_TRY(floe_run_passes(compilation, embed));
  bool is_loaded_by_name = compilation->target == FLOE_TARGET_SAVED_MODEL;
  return is_loaded_by_name ? floe_run_pass(compilation, "distinguish-names") : FLOE_OK;
}

floe_status floe_pipeline_fuse(floe_compilation *compilation) {
  return floe_run_passes(compilation, fuse);
}

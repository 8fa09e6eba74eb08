#include "passes/pipeline.h"

// Rounds end when one changes nothing. This bounds them, so that a model cannot make them
// quadratic.
#define MAX_ROUNDS 12

static const char *const prepare[] = {
    "inline",        "strip-annotations", "pin-defaults", "prune",
    "constant-fold", "embed-files",       "prune",        NULL,
};

// Again in each round, since deciding a branch may remove the last write to a variable.
static const char *const freeze[] = {"references-to-resources", "freeze-variables", NULL};

static const char *const simplify[] = {"prune", "constant-fold", NULL};

static const char *const embed[] = {"embed-tables", "initialize-variables-in-session-init", NULL};

// What these make only floe can run, so `floe opt` does not know them.
static const floe_pass fuse[] = {
    {"prune", floe_prune},
};

static floe_status run_passes(floe_compilation *compilation, const char *const *names) {
  for (; *names; names++) {
    FLOE_TRY(floe_run_pass(compilation, *names));
  }
  return FLOE_OK;
}

floe_status floe_pipeline_optimize(floe_compilation *compilation) {
  FLOE_TRY(run_passes(compilation, prepare));
  uint64_t edits = UINT64_MAX;
  for (int round = 0; round < MAX_ROUNDS && edits != compilation->module->edits; round++) {
    edits = compilation->module->edits;
    FLOE_TRY(compilation->keeps_variables ? floe_run_pass(compilation, freeze[0])
                                          : run_passes(compilation, freeze));
    FLOE_TRY(run_passes(compilation, simplify));
  }
  return FLOE_OK;
}

floe_status floe_pipeline_embed(floe_compilation *compilation) {
  return run_passes(compilation, embed);
}

floe_status floe_pipeline_fuse(floe_compilation *compilation) {
  for (size_t i = 0; i < FLOE_COUNT(fuse); i++) {
    FLOE_TRY(floe_pass_apply(compilation, &fuse[i]));
  }
  return FLOE_OK;
}

// Whether a model freezes and loads, found by doing so with nothing written. Large weights are
// deferred, so they stay in their files.

#include "analysis/effects.h"
#include "inspect/inspector.h"
#include "passes/pipeline.h"
#include "rewrite/state.h"
#include "runtime/plan.h"

typedef struct {
  floe_inspector *inspector;
  floe_arena *arena;
  floe_unit *unit;
  const char *kind; // Of the obstacle that a failure at this stage is.
} dry_run;

static bool has_obstacle(const floe_inspector *inspector, const char *kind) {
  for (size_t i = 0; i < inspector->obstacles.count; i++) {
    if (floe_text_equal(inspector->obstacles.items[i].kind, kind)) {
      return true;
    }
  }
  return false;
}

static floe_status check_table(dry_run *self, const floe_node *table) {
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY(floe_resources_obtain(self->unit->environment.resources, table, NULL, &handle));
  if (handle) {
    return FLOE_OK;
  }
  floe_status error = floe_advise(
      floe_fail(FLOE_INVALID, "nothing fills the table '%s'", table->name),
      "take the model from which this one was cut; or name the initializer with {initializers}");
  return floe_inspector_note(self->inspector, "table", table->name, error);
}

static floe_status find_unfilled_tables(dry_run *self) {
  floe_graphs graphs;
  floe_effects effects;
  FLOE_TRY(floe_compilation_graphs(&self->unit->compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, self->arena, &effects));
  for (size_t i = 0; i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    for (size_t k = 0; !class->writer && k < class->origins.count; k++) {
      if (floe_node_is_table(class->origins.items[k])) {
        FLOE_TRY(check_table(self, class->origins.items[k]));
      }
    }
  }
  return FLOE_OK;
}

// Planning checks the attributes and the types of each node against what its kernel takes.
static floe_status plan_outputs(dry_run *self) {
  floe_plan_request request = {self->unit->module->main};
  FLOE_EACH_NODE (node, request.graph) {
    if (node->is_pinned) {
      FLOE_TRY(FLOE_PUSH(self->arena, &request.targets, node));
    }
  }
  floe_plan *plan;
  FLOE_TRY(floe_plan_create(&request, &plan));
  floe_plan_destroy(plan);
  return FLOE_OK;
}

static floe_status freeze_and_load(dry_run *self, const floe_options *options) {
  floe_compilation *compilation = &self->unit->compilation;
  floe_interface interface;
  self->kind = "selection";
  FLOE_TRY(floe_unit_select(self->unit, options, &interface));
  self->kind = "invalid";
  FLOE_TRY(floe_pipeline_optimize(compilation));
  FLOE_TRY(floe_finish_interface(compilation, &interface));
  FLOE_TRY(floe_state_load(compilation));
  FLOE_TRY(find_unfilled_tables(self));
  if (!has_obstacle(self->inspector, "op")) {
    FLOE_TRY(plan_outputs(self));
  }
  return has_obstacle(self->inspector, "table") ? FLOE_OK : floe_pipeline_embed(compilation);
}

// Freezing into a SavedModel keeps all signatures, but loading takes one.
static floe_status check_default_signature(floe_inspector *inspector, const floe_options *options) {
  const floe_graph_summary *summary = inspector->summary;
  bool has_one = options->outputs || summary->signature_count < 2;
  for (size_t i = 0; i < summary->signature_count; i++) {
    has_one |= floe_text_equal(summary->signatures[i].key, FLOE_DEFAULT_SIGNATURE);
  }
  if (has_one) {
    return FLOE_OK;
  }
  floe_status error =
      floe_advise(floe_fail(FLOE_NOT_FOUND, "no signature is '" FLOE_DEFAULT_SIGNATURE "'"),
                  "to run the model or to write a .pb, pick one with {signature}");
  return floe_inspector_note(inspector, "selection", FLOE_DEFAULT_SIGNATURE, error);
}

floe_status floe_inspector_dry_run(floe_inspector *inspector, const char *path,
                                   const floe_options *options) {
  // It would only fail on these again.
  static const char *const fatal[] = {"placeholder", "checkpoint", "asset", "invalid"};
  for (size_t i = 0; i < FLOE_COUNT(fatal); i++) {
    if (has_obstacle(inspector, fatal[i])) {
      return FLOE_OK;
    }
  }
  FLOE_SCOPED_ARENA(arena);
  dry_run self = {inspector, &arena};
  FLOE_TRY(check_default_signature(inspector, options));
  FLOE_TRY(floe_unit_open(path, options, FLOE_TARGET_SAVED_MODEL, &self.unit));
  FLOE_TRY(floe_arena_own(&arena, self.unit, floe_unit_disown));
  // Folding a scale reads the weights, and cannot fail.
  self.unit->compilation.is_exact = true;
  floe_status status = freeze_and_load(&self, options);
  return floe_inspector_note(inspector, self.kind, path, status);
}

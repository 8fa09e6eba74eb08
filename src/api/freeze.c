#include "floe/freeze.h"

#include "analysis/effects.h"
#include "api/report.h"
#include "api/verify/frozen.h"
#include "base/suggest.h"
#include "compile/object_export.h"
#include "passes/pipeline.h"
#include "session/calibration.h"
#include "session/session.h"

// What the weights of a SavedModel leave of protobuf's limit, for the graph itself.
#define ROOM_FOR_NODES ((size_t)128 << 20)

typedef struct {
  floe_unit *unit;
  floe_selection selection;
  floe_save_options saving;
  floe_checkpoint_items weights;
  floe_entry_points entry_points;
  floe_report figures;
  floe_verifier verifier;
  bool runs_result; // To verify it, or to measure the error of narrow weights.
} freezer;

static size_t count_nodes(const floe_module *module) {
  size_t count = module->main->node_count;
  for (size_t i = 0; i < module->functions.count; i++) {
    const floe_graph *body = module->functions.items[i]->body;
    count += body ? body->node_count - body->arguments.count - 1 : 0;
  }
  return count;
}

// The source's functions are those that were decoded, and their bodies are as they came.
static void measure_source(freezer *self) {
  const floe_module *module = self->unit->module;
  self->figures.nodes_before = self->unit->compilation.state.graph->node_count;
  for (size_t i = 0; i < module->functions.count; i++) {
    const floe_function *function = module->functions.items[i];
    const floe_graph *body = function->encoded.size ? function->body : NULL;
    self->figures.nodes_before += body ? body->node_count - body->arguments.count - 1 : 0;
  }
  self->figures.bytes_before =
      self->unit->compilation.model_size + self->unit->compilation.checkpoint_size;
}

static floe_status write_weights(floe_output *output, void *argument) {
  freezer *self = argument;
  for (size_t i = 0; i < self->weights.count; i++) {
    self->figures.bytes_after += floe_tensor_stored_size(self->weights.items[i].tensor);
  }
  return floe_checkpoint_write(output, "variables/variables", self->weights.items,
                               self->weights.count);
}

static floe_status check_is_variable(floe_graph *graph, const char *name) {
  FLOE_SCOPED_BUFFER(hint);
  floe_suggestions suggestions = {.wanted = name};
  FLOE_EACH_NODE (node, graph) {
    if (floe_node_is_variable(node)) {
      if (floe_text_equal(floe_resource_name(node), name)) {
        return FLOE_OK;
      }
      floe_suggestions_offer(&suggestions, floe_resource_name(node));
    }
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no variable '%s' to keep%s", name,
                   floe_suggestions_text(&suggestions, &hint));
}

static bool is_tailored(const floe_selection *selection) {
  return selection->inputs || selection->outputs || selection->shapes || selection->values;
}

// They need a checkpoint, which a model whose variables are kept is promised to do without.
static floe_status find_entry_points(freezer *self, const floe_options *options) {
  if (self->unit->compilation.target != FLOE_TARGET_SAVED_MODEL || is_tailored(&self->selection) ||
      options->keep_variables) {
    return FLOE_OK;
  }
  return floe_status_forgive(floe_entry_points_find(self->unit->module, &self->entry_points));
}

static floe_status compile(freezer *self, const floe_options *options) {
  floe_compilation *compilation = &self->unit->compilation;
  floe_interface interface;
  for (const char *const *name = options->kept_variables; name && *name; name++) {
    FLOE_TRY(check_is_variable(compilation->graph, *name));
  }
  FLOE_TRY(floe_weights_type_named(options->weights, &compilation->weights_type));
  compilation->keeps_variables = options->keep_variables;
  compilation->kept_variables = options->kept_variables;
  FLOE_TRY(find_entry_points(self, options));
  FLOE_TRY(floe_select(compilation, &self->selection, &interface));
  if (self->runs_result) {
    FLOE_TRY(floe_verifier_prepare(&self->verifier));
  }
  FLOE_TRY(floe_pipeline_optimize(compilation));
  FLOE_TRY(floe_finish_interface(compilation, &interface));
  if (compilation->target == FLOE_TARGET_GRAPH) {
    FLOE_TRY(floe_refuse_state(compilation));
  }
  FLOE_TRY(floe_calibrate(compilation, true));
  FLOE_TRY(floe_pipeline_embed(compilation));
  measure_source(self);
  FLOE_TRY(floe_drop_unused_functions(compilation));
  if (compilation->target == FLOE_TARGET_SAVED_MODEL && !compilation->keeps_variables) {
    FLOE_TRY(floe_move_weights_out(compilation, FLOE_MAX_MESSAGE_BYTES - ROOM_FOR_NODES,
                                   &self->weights));
  }
  floe_module *module = compilation->module;
  self->figures.nodes_after = count_nodes(module);
  return self->weights.count ? FLOE_OK
                             : floe_export_objects(module, &self->entry_points, &self->weights);
}

static floe_status freeze(freezer *self, const char *path, const char *output,
                          const floe_options *options, floe_report **report) {
  floe_unit *unit = self->unit;
  floe_module *module = unit->module;
  self->saving = floe_unit_saving(unit, options);
  self->saving.topological = true;
  self->saving.with_extra_assets = unit->compilation.target == FLOE_TARGET_SAVED_MODEL;
  FLOE_TRY(floe_save_check(output, &self->saving));
  if (unit->files.kind != FLOE_MODEL_SAVED_MODEL && !module->serving.tags.count) {
    FLOE_TRY(FLOE_PUSH(&module->arena, &module->serving.tags, "serve"));
  }
  self->verifier = (floe_verifier){unit, path, options, .largest_error = -1};
  FLOE_TRY_IN(compile(self, options), "'%s'", path);
  // A bare graph says nothing of how to serve it, in any form.
  module->serving.is_present = unit->compilation.target == FLOE_TARGET_SAVED_MODEL;
  // An op that is given the path of one asset may read those beside it, so all go along.
  self->saving.with_assets = module->serving.assets.count > 0;
  self->saving.add_files = self->weights.count ? write_weights : NULL;
  self->saving.add_files_argument = self;
  self->saving.check = self->runs_result ? floe_verify_draft : NULL;
  self->saving.check_argument = &self->verifier;
  size_t size;
  FLOE_TRY(floe_module_save(module, output, &self->saving, &size));
  self->figures.bytes_after += size;
  self->figures.largest_error = self->verifier.largest_error;
  return report ? floe_report_create(module, &self->figures, report) : FLOE_OK;
}

static floe_status find_target(const char *output, const floe_options *options,
                               floe_target *target) {
  floe_model_form form;
  FLOE_TRY(floe_output_form(output, &form));
  FLOE_REQUIRE(form == FLOE_OUTPUT_SAVED_MODEL ||
                   !(options->keep_variables || options->kept_variables),
               "keeping variables needs an initializer, which only a SavedModel has; name a folder "
               "in place of '%s'",
               output);
  *target = form == FLOE_OUTPUT_SAVED_MODEL ? FLOE_TARGET_SAVED_MODEL : FLOE_TARGET_GRAPH;
  return FLOE_OK;
}

// A call of floe_freeze, which has a path, or of floe_session_freeze, which has a session.
typedef struct {
  const char *path;
  floe_session *session; // Locked.
  const char *output;
  const floe_options *options;
  floe_target target;
  floe_selection selection;
  floe_report **report;
} request;

static floe_status open_unit(const request *job, floe_unit **unit, const floe_cancel *cancel) {
  if (!job->session) {
    return floe_unit_open(job->path, job->options, job->target, unit);
  }
  FLOE_TRY(floe_unit_derive(job->session->source, job->target, unit));
  (*unit)->environment.cancel = cancel;
  (*unit)->environment.progress = job->options->progress;
  return FLOE_OK;
}

static floe_status attempt(const request *job, atomic_bool *has_unfit_weights) {
  freezer self = {.selection = job->selection};
  self.runs_result = job->options->verify || (job->options->weights && !job->session);
  floe_cancel cancel = floe_cancel_flag_of(job->options->cancel);
  FLOE_TRY(open_unit(job, &self.unit, &cancel));
  self.unit->compilation.has_unfit_weights = has_unfit_weights;
  const char *path = job->session ? self.unit->files.model_file : job->path;
  floe_status status = freeze(&self, path, job->output, job->options, job->report);
  floe_unit_destroy(self.unit);
  return status;
}

// Weights are read just once, as they are written. If one then turns out to overflow or vanish
// under the scale that was folded into it, a second attempt reads them before it folds.
static floe_status carry_out(const request *job) {
  atomic_bool has_unfit_weights = false;
  floe_status status = attempt(job, &has_unfit_weights);
  if (!status || !has_unfit_weights) {
    return status;
  }
  floe_status_free(status);
  return attempt(job, NULL);
}

floe_status floe_freeze(const char *path, const char *output, const floe_options *options,
                        floe_report **report) {
  options = options ? options : &(floe_options){0};
  request job = {path, NULL, output, options, .report = report};
  FLOE_TRY(find_target(output, options, &job.target));
  job.selection = floe_selection_of(options);
  job.selection.keeps_all_signatures = job.target == FLOE_TARGET_SAVED_MODEL;
  return carry_out(&job);
}

floe_status floe_session_freeze(floe_session *session, const char *output,
                                const floe_options *options, floe_report **report) {
  options = options ? options : &(floe_options){0};
  FLOE_REQUIRE(!options->verify, "a session's present state has no source to be verified against");
  request job = {NULL, session, output, options, .selection = session->defaults, .report = report};
  FLOE_TRY(find_target(output, options, &job.target));
  floe_selection *selection = &job.selection;
  if (job.target == FLOE_TARGET_SAVED_MODEL && !is_tailored(selection)) {
    *selection = (floe_selection){.keeps_all_signatures = true};
  }
  pthread_mutex_lock(&session->lock);
  floe_status status = carry_out(&job);
  pthread_mutex_unlock(&session->lock);
  return status;
}

#include "session/executable.h"

#include "analysis/effects.h"
#include "analysis/inputs_outputs.h"
#include "rewrite/peephole.h"
#include "rewrite/state.h"
#include "session/calibration.h"
#include "session/constants.h"
#include "session/runtime.h"
#include "session/specs.h"
#include "tensor/deferred.h"

static void destroy_executable(floe_object *object) {
  floe_executable *self = (floe_executable *)object;
  floe_plan_destroy(self->plan);
  floe_unit_destroy(self->unit);
}

static const floe_class executable_class = {"executable", destroy_executable};

static floe_status note_written(floe_executable *self, const floe_node *origin) {
  floe_unit *unit = self->unit;
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY_AT(origin, floe_resources_obtain(unit->environment.resources, origin, floe_variable_make,
                                            &handle));
  // Only this run can see an anonymous variable.
  if (floe_tensor_is_unique(handle)) {
    return FLOE_OK;
  }
  return FLOE_PUSH(&unit->module->arena, &self->written, (floe_variable *)handle->object);
}

static floe_status find_written(floe_executable *self) {
  floe_compilation *compilation = &self->unit->compilation;
  floe_graphs graphs;
  floe_effects effects;
  FLOE_TRY(floe_compilation_graphs_and_callees(compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, &compilation->scratch, &effects));
  for (size_t i = 0; i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    bool may_change = class->writer || class->escapes;
    for (size_t k = 0; may_change && k < class->origins.count; k++) {
      if (floe_node_is_variable(class->origins.items[k])) {
        FLOE_TRY(note_written(self, class->origins.items[k]));
      } else if (class->writer && floe_node_is_table(class->origins.items[k])) {
        self->changes_tables = true;
      }
    }
  }
  return FLOE_OK;
}

static floe_status request_feeds(floe_signature_plan *planned, floe_arena *arena,
                                 floe_plan_request *request) {
  FLOE_TRY(FLOE_NEW(&request->graph->module->arena, planned->defaults, planned->inputs.count));
  for (size_t i = 0; i < planned->inputs.count; i++) {
    floe_value *value;
    FLOE_TRY(floe_graph_value(request->graph, planned->inputs.items[i].name, &value));
    FLOE_TRY(FLOE_PUSH(arena, &request->feeds, value));
    planned->defaults[i] = floe_constant_default(value->node);
    if (planned->defaults[i]) {
      FLOE_TRY(floe_tensor_load(planned->defaults[i]));
    }
  }
  return FLOE_OK;
}

// An output that names a node, and none of its tensors, is only run.
static floe_status request_outputs(floe_endpoints endpoints, floe_arena *arena,
                                   floe_plan_request *request) {
  floe_dense_endpoints outputs = {0};
  FLOE_TRY(floe_endpoints_flatten(request->graph->module, endpoints, arena, &outputs));
  for (size_t i = 0; i < outputs.count; i++) {
    const char *name = outputs.items[i]->tensor;
    if (strchr(name, ':')) {
      floe_value *value;
      FLOE_TRY(floe_graph_value(request->graph, name, &value));
      FLOE_TRY(FLOE_PUSH(arena, &request->fetches, value));
    } else {
      floe_node *target;
      FLOE_TRY(floe_graph_node(request->graph, name, &target));
      FLOE_TRY(FLOE_PUSH(arena, &request->targets, target));
    }
  }
  return FLOE_OK;
}

floe_status floe_plan_signature(floe_module *module, const floe_signature *signature,
                                floe_signature_plan *planned) {
  floe_plan_request *request = &planned->request;
  *request = (floe_plan_request){module->main};
  FLOE_TRY(
      floe_specs_describe(module, signature, &module->arena, &planned->inputs, &planned->outputs));
  FLOE_TRY(request_feeds(planned, &module->arena, request));
  FLOE_TRY(request_outputs(signature->outputs, &module->arena, request));
  return floe_plan_create(request, &planned->plan);
}

static floe_status analyze_batch(floe_executable *self, const floe_plan_request *request) {
  floe_compilation *compilation = &self->unit->compilation;
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  // Rows are not followed through branches and loops.
  if (graphs.count > 1) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  return floe_batch_analyze(request, &self->batch);
}

static floe_status plan_signature(floe_executable *self, bool is_reference) {
  floe_module *module = self->unit->module;
  floe_signature_plan planned;
  FLOE_TRY(floe_plan_signature(module, module->serving.signatures.items, &planned));
  self->plan = planned.plan;
  self->inputs = planned.inputs;
  self->outputs = planned.outputs;
  self->defaults = planned.defaults;
  return is_reference ? FLOE_OK : analyze_batch(self, &planned.request);
}

static floe_status compile(floe_executable *self, const floe_executable_request *request) {
  floe_compilation *compilation = &self->unit->compilation;
  floe_interface interface;
  compilation->shares_state = true;
  FLOE_TRY(floe_select(compilation, request->selection, &interface));
  if (request->reference_pipeline) {
    FLOE_TRY(request->reference_pipeline(compilation));
    // A placeholder that only a branch never taken reads stays, and so is an input.
    interface.finds_inputs = true;
  } else {
    FLOE_TRY(floe_pipeline_optimize(compilation));
  }
  FLOE_TRY(floe_finish_interface(compilation, &interface));
  if (self->unit->runtime->custom_ops.opcodes.used) {
    // Refuses a model whose custom ops would run without the state that its initializer gives them.
    FLOE_TRY(floe_keep_initializers(compilation));
  }
  FLOE_TRY(floe_state_load(compilation));
  FLOE_TRY(find_written(self));
  if (!request->reference_pipeline) {
    // The samples are meant for the session's default call, and may not fit another.
    FLOE_TRY(floe_calibrate(compilation, !request->selection->skips_unfit_settings));
    FLOE_TRY(floe_pipeline_fuse(compilation));
  }
  for (size_t i = 0; i < request->siblings.count; i++) {
    FLOE_TRY(floe_share_constants(compilation, request->siblings.items[i]->unit->module));
  }
  return plan_signature(self, request->reference_pipeline != NULL);
}

floe_status floe_executable_compile(floe_unit *source, const floe_executable_request *request,
                                    floe_executable **executable) {
  floe_executable *self = floe_object_new(&executable_class, sizeof *self);
  if (!self) {
    return floe_no_memory();
  }
  floe_status status = floe_unit_derive(source, FLOE_TARGET_RUNTIME, &self->unit);
  if (!status) {
    self->unit->environment.cancel = request->cancel;
    status = compile(self, request);
  }
  if (status) {
    floe_object_release(self);
    return status;
  }
  self->unit->environment.cancel = source->environment.cancel;
  floe_unit_trim(self->unit);
  *executable = self;
  return FLOE_OK;
}

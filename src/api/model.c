#include "api/model.h"

#include <stdlib.h>

#include "api/specs.h"
#include "base/path.h"
#include "passes/pipeline.h"
#include "passes/state.h"

typedef struct floe_idle_context {
  floe_context context;
  struct floe_idle_context *next;
} idle_context;

static floe_status request_signature(floe_model *model, const floe_signature *signature,
                                     floe_plan_request *request) {
  floe_dense_endpoints outputs = {0};
  floe_value *value;
  floe_node *target;
  for (size_t i = 0; i < model->inputs.count; i++) {
    FLOE_TRY(floe_graph_value(request->graph, model->inputs.items[i].name, &value));
    FLOE_TRY(FLOE_PUSH(&model->arena, &request->feeds, value));
  }
  FLOE_TRY(
      floe_endpoints_flatten(model->unit->module, signature->outputs, &model->arena, &outputs));
  for (size_t i = 0; i < outputs.count; i++) {
    const char *name = outputs.items[i]->tensor;
    if (strchr(name, ':')) {
      FLOE_TRY(floe_graph_value(request->graph, name, &value));
      FLOE_TRY(FLOE_PUSH(&model->arena, &request->fetches, value));
    } else {
      FLOE_TRY(floe_graph_node(request->graph, name, &target));
      FLOE_TRY(FLOE_PUSH(&model->arena, &request->targets, target));
    }
  }
  return FLOE_OK;
}

static floe_status plan_signature(floe_model *model, const floe_signature *signature) {
  floe_module *module = model->unit->module;
  floe_plan_request request = {module->main};
  FLOE_TRY(floe_specs_describe(module, signature, &model->arena, &model->inputs, &model->outputs));
  FLOE_TRY(request_signature(model, signature, &request));
  FLOE_TRY(floe_plan_create(&request, &model->plan));
  return floe_defaults_create(&model->arena, &request, model->plan, &model->defaults);
}

floe_status floe_model_plan(floe_unit *unit, const floe_signature *signature, floe_model **model) {
  floe_model *created = calloc(1, sizeof *created);
  if (!created) {
    return floe_no_memory();
  }
  created->unit = unit;
  pthread_mutex_init(&created->lock, NULL);
  floe_status status = plan_signature(created, signature);
  if (status) {
    floe_model_destroy(created);
    return status;
  }
  *model = created;
  return FLOE_OK;
}

static floe_status compile(floe_unit *unit, const floe_options *options, floe_model **model) {
  floe_interface interface;
  FLOE_TRY(floe_unit_select(unit, options, &interface));
  FLOE_TRY(floe_pipeline_optimize(&unit->compilation));
  FLOE_TRY(floe_finish_interface(&unit->compilation, &interface));
  FLOE_TRY(floe_state_load(&unit->compilation));
  FLOE_TRY(floe_pipeline_fuse(&unit->compilation));
  floe_unit_trim(unit);
  return floe_model_plan(unit, unit->module->serving.signatures.items, model);
}

static bool graph_has(const floe_graph *graph, floe_bytes name) {
  return floe_graph_find(graph, floe_split_tensor_name(name, &(int){0})) != NULL;
}

// Keeps the settings whose input the graph still has.
static floe_status filter_settings(floe_unit *unit, const char *const **settings) {
  floe_names kept = {0};
  for (const char *const *setting = *settings; setting && *setting; setting++) {
    bool applies = graph_has(unit->module->main, (floe_bytes){*setting, strcspn(*setting, "=")});
    FLOE_TRY(applies ? FLOE_PUSH(&unit->module->arena, &kept, *setting) : FLOE_OK);
  }
  FLOE_TRY(FLOE_PUSH(&unit->module->arena, &kept, NULL));
  *settings = kept.items;
  return FLOE_OK;
}

// Freezing gave the tensors of `like` the names that its own graph has for them now.
static floe_status name_like(floe_unit *unit, floe_tensor_specs specs, const char *const **names) {
  floe_names found = {0};
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    const char *name =
        graph_has(unit->module->main, floe_bytes_of(spec->name)) ? spec->name : spec->key;
    if (!graph_has(unit->module->main, floe_bytes_of(name))) {
      return FLOE_OK;
    }
    FLOE_TRY(FLOE_PUSH(&unit->module->arena, &found, name));
  }
  FLOE_TRY(FLOE_PUSH(&unit->module->arena, &found, NULL));
  *names = found.items;
  return FLOE_OK;
}

static floe_status follow(floe_unit *unit, const floe_model *like, floe_options *options) {
  FLOE_TRY(filter_settings(unit, &options->values));
  FLOE_TRY(filter_settings(unit, &options->shapes));
  if (unit->module->serving.is_present && unit->module->serving.signatures.count &&
      !options->outputs) {
    return FLOE_OK;
  }
  options->signature = NULL;
  FLOE_TRY(name_like(unit, like->inputs, &options->inputs));
  return name_like(unit, like->outputs, &options->outputs);
}

floe_status floe_model_load_like(const char *path, const floe_options *options,
                                 const floe_model *like, floe_model **model) {
  floe_options own = options ? *options : (floe_options){0};
  floe_unit *unit;
  // What they did is part of a frozen form.
  own.initializers = like ? NULL : own.initializers;
  FLOE_TRY(floe_unit_open(path, &own, FLOE_TARGET_RUNTIME, &unit));
  floe_status status = like ? follow(unit, like, &own) : FLOE_OK;
  status = status ? status : compile(unit, &own, model);
  if (status) {
    floe_unit_destroy(unit);
    return floe_annotate(status, "'%s'", path);
  }
  (*model)->owns_unit = true;
  return FLOE_OK;
}

floe_status floe_model_load(const char *path, const floe_options *options, floe_model **model) {
  return floe_model_load_like(path, options, NULL, model);
}

static void free_contexts(idle_context *idle) {
  while (idle) {
    idle_context *next = idle->next;
    floe_context_close(&idle->context);
    free(idle);
    idle = next;
  }
}

void floe_model_destroy(floe_model *model) {
  if (!model) {
    return;
  }
  free_contexts(model->spare);
  free_contexts(model->idle);
  floe_plan_destroy(model->plan);
  floe_arena_free(&model->arena);
  floe_unit_destroy(model->owns_unit ? model->unit : NULL);
  pthread_mutex_destroy(&model->lock);
  free(model);
}

floe_tensor_specs floe_model_inputs(const floe_model *model) {
  return model->inputs;
}

floe_tensor_specs floe_model_outputs(const floe_model *model) {
  return model->outputs;
}

bool floe_model_reads(const floe_model *model, const char *const *feeds, const char *path) {
  return floe_feeds_read(feeds, path) || floe_unit_reads(model->unit, path);
}

static idle_context *take_context(floe_model *model) {
  idle_context *idle = atomic_exchange(&model->spare, NULL);
  if (!idle) {
    pthread_mutex_lock(&model->lock);
    idle = model->idle;
    model->idle = idle ? idle->next : NULL;
    pthread_mutex_unlock(&model->lock);
  }
  if (!idle && (idle = malloc(sizeof *idle))) {
    floe_context_open(&idle->context, &model->unit->environment);
  }
  return idle;
}

static void return_context(floe_model *model, idle_context *idle) {
  idle->next = NULL;
  idle = atomic_exchange(&model->spare, idle);
  if (idle) {
    pthread_mutex_lock(&model->lock);
    idle->next = model->idle;
    model->idle = idle;
    pthread_mutex_unlock(&model->lock);
  }
}

floe_status floe_result_detach(const char *key, floe_tensor **output) {
  floe_tensor *tensor = *output;
  FLOE_REQUIRE(floe_dtype_size(tensor->dtype), "output '%s' is a %s, which has no values to give",
               key, floe_dtype_name(tensor->dtype));
  if (floe_tensor_is_lent(tensor)) {
    FLOE_TRY(floe_tensor_from(tensor->dtype, &tensor->shape, tensor->data, output));
    floe_tensor_release(tensor);
  }
  return FLOE_OK;
}

static floe_status run_with(floe_model *model, floe_context *context, floe_tensor *const *inputs,
                            floe_tensor **outputs) {
  floe_tensor **feeds;
  FLOE_TRY(FLOE_NEW(&context->scratch, feeds, model->inputs.count));
  for (size_t i = 0; i < model->inputs.count; i++) {
    FLOE_TRY(floe_input_admit(&model->inputs.items[i], inputs[i], &feeds[i]));
    FLOE_TRY(floe_arena_own(&context->scratch, feeds[i], floe_tensor_disown));
  }
  FLOE_TRY(floe_defaults_run(model->defaults, context, feeds, outputs));
  floe_status status = FLOE_OK;
  for (size_t i = 0; !status && i < model->outputs.count; i++) {
    status = floe_result_detach(model->outputs.items[i].key, &outputs[i]);
    floe_pool_see_off(&context->pool, outputs[i]);
  }
  for (size_t i = 0; status && i < model->outputs.count; i++) {
    floe_tensor_clear(&outputs[i]);
  }
  return status;
}

floe_status floe_model_run_timed(floe_model *model, floe_stopwatch *watch,
                                 floe_tensor *const *inputs, floe_tensor **outputs) {
  for (size_t i = 0; i < model->outputs.count; i++) {
    outputs[i] = NULL;
  }
  idle_context *idle = take_context(model);
  if (!idle) {
    return floe_no_memory();
  }
  idle->context.stopwatch = watch;
  floe_arena mark = idle->context.scratch;
  floe_status status = run_with(model, &idle->context, inputs, outputs);
  floe_arena_rewind(&idle->context.scratch, &mark);
  return_context(model, idle);
  return status;
}

floe_status floe_model_run(floe_model *model, floe_tensor *const *inputs, floe_tensor **outputs) {
  return floe_model_run_timed(model, NULL, inputs, outputs);
}

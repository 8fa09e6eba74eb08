#include "session/unit.h"

#include <stdlib.h>

#include "compile/state_loader.h"
#include "convert/saved_model/object_import.h"
#include "formats/checkpoint.h"
#include "ops/fused/layer.h"
#include "ops/fused/weight_cache.h"
#include "rewrite/state.h"
#include "session/calibration.h"
#include "session/runtime.h"

static floe_status load_module(floe_unit *unit, const floe_model_origin *origin,
                               const floe_options *options, floe_target target,
                               floe_file_options files) {
  FLOE_SCOPED_ARENA(scratch);
  const char *tags = NULL;
  if (options->tags) {
    FLOE_TRY(floe_tags_join(&scratch, options->tags, &tags));
  }
  floe_load_options loading = {tags, target != FLOE_TARGET_MODULE, files,
                               &unit->runtime->custom_ops.opcodes, options->checkpoint};
  return floe_module_read(origin, &loading, &unit->module, &unit->files);
}

// As with assets, a link must not pass another file off as the model's own checkpoint.
static floe_status contain_checkpoint(const floe_model_files *files) {
  FLOE_SCOPED_ARENA(scratch);
  floe_asset_rule rule = {.model_file = files->model_file};
  floe_names names;
  const char *stem;
  FLOE_TRY(floe_path_folder(&scratch, files->checkpoint, &rule.folder));
  FLOE_TRY(floe_arena_text(&scratch, floe_path_base(files->checkpoint), &stem));
  FLOE_TRY(floe_path_list(&scratch, rule.folder, &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *path;
    const char *real;
    FLOE_TRY(floe_path_join(&scratch, rule.folder, names.items[i], &path));
    if (floe_bytes_starts_with(floe_bytes_of(names.items[i]), stem) &&
        floe_path_kind_of(path) == FLOE_PATH_FILE && !floe_path_lies_under(path, files->folder)) {
      floe_status refusal = floe_path_contain(&scratch, &rule, path, &real);
      FLOE_TRY(floe_status_forgive(refusal));
      if (refusal) {
        return floe_advise(
            floe_fail(FLOE_INVALID,
                      "'%s' leads outside '%s', and a model may read only its own checkpoint", path,
                      files->folder),
            "if you trust the file, name it with {checkpoint}");
      }
    }
  }
  return FLOE_OK;
}

static floe_status find_files(floe_unit *unit, const floe_options *options) {
  floe_arena *arena = &unit->module->arena;
  if (options->checkpoint && unit->files.kind != FLOE_MODEL_KERAS) {
    const char *named;
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(options->checkpoint), &named));
    FLOE_TRY(floe_checkpoint_resolve(arena, named, &unit->files.checkpoint));
  } else if (unit->files.checkpoint) {
    FLOE_TRY(contain_checkpoint(&unit->files));
  }
  if (!options->assets) {
    return FLOE_OK;
  }
  if (floe_path_kind_of(options->assets) != FLOE_PATH_FOLDER) {
    return floe_fail(FLOE_NOT_FOUND, "there is no assets folder '%s'", options->assets);
  }
  return floe_arena_text(arena, floe_bytes_of(options->assets), &unit->files.assets);
}

// They run after the model's own, which for a graph that lists none is the customary one.
static floe_status add_initializers(floe_module *module, const char *const *names) {
  floe_names *initializers = &module->serving.initializers;
  if (names && !initializers->count &&
      floe_graph_find(module->main, floe_bytes_of(FLOE_TABLES_INITIALIZER))) {
    FLOE_TRY(FLOE_PUSH(&module->arena, initializers, FLOE_TABLES_INITIALIZER));
  }
  for (; names && *names; names++) {
    floe_node *node;
    FLOE_TRY_IN(floe_graph_node(module->main, *names, &node), "initializer '%s'", *names);
    bool is_there = false;
    for (size_t i = 0; i < initializers->count; i++) {
      is_there |= floe_text_equal(initializers->items[i], node->name);
    }
    if (!is_there) {
      FLOE_TRY(FLOE_PUSH(&module->arena, initializers, node->name));
    }
  }
  return FLOE_OK;
}

// A checkpoint that cannot be opened is an error only once a value in it is needed.
static floe_status open_checkpoint(floe_unit *unit, const floe_file_options *options) {
  floe_checkpoint *checkpoint;
  floe_status refusal = floe_checkpoint_open_as(unit->files.checkpoint, options, &checkpoint);
  if (refusal) {
    return floe_status_forgive(refusal);
  }
  FLOE_TRY(floe_arena_own(&unit->module->arena, checkpoint, floe_object_release));
  unit->files.opened_checkpoint = checkpoint;
  const floe_names *files = floe_checkpoint_files(checkpoint);
  for (size_t i = 0; i < files->count; i++) {
    struct stat facts;
    if (stat(files->items[i], &facts) == 0) {
      unit->compilation.checkpoint_size += (uint64_t)facts.st_size;
    }
  }
  floe_progress *progress = unit->environment.progress;
  if (progress) {
    floe_meter_add(&progress->reading, 0, unit->compilation.checkpoint_size);
    floe_checkpoint_meter(checkpoint, &progress->reading);
  }
  unit->environment.checkpoint = checkpoint;
  return FLOE_OK;
}

static floe_status find_runtime(const floe_options *options, floe_runtime **runtime) {
  if (options->runtime) {
    *runtime = floe_object_retain(options->runtime);
    return FLOE_OK;
  }
  floe_runtime_options own = {options->threads, .op_libraries = options->op_libraries};
  return floe_runtime_create(&own, runtime);
}

floe_status floe_weights_type_named(const char *name, floe_dtype *dtype) {
  *dtype = FLOE_NO_TYPE;
  if (!name || floe_text_equal(name, "float32")) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(floe_text_equal(name, "float16") || floe_text_equal(name, "int8"),
               "weights can be stored as float16 or int8, not '%s'", name);
  *dtype = floe_text_equal(name, "int8") ? FLOE_INT8 : FLOE_FLOAT16;
  return FLOE_OK;
}

static floe_status choose_precision(floe_compilation *compilation, const floe_options *options) {
  if (compilation->target == FLOE_TARGET_MODULE) {
    FLOE_TRY(floe_weights_type_named(options->weights, &compilation->weights_type));
  }
  FLOE_REQUIRE(
      !options->precision || floe_precision_parse(options->precision, &compilation->precision),
      "there is no precision '%s'; there are float32, bfloat16 and int8", options->precision);
  if (!options->calibrate) {
    return FLOE_OK;
  }
  if (compilation->target == FLOE_TARGET_RUNTIME && compilation->precision != FLOE_PRECISION_INT8) {
    return floe_advise(floe_fail(FLOE_INVALID, "only int8 is calibrated"), "pass {precision}");
  }
  return floe_samples_read(&compilation->module->arena, options->calibrate, &compilation->samples);
}

static floe_status start_compilation(floe_unit *unit, const floe_options *options,
                                     floe_target target) {
  unit->environment = (floe_environment){
      .isa = unit->runtime->isa,
      .threads = unit->runtime->threads,
      .assets = unit->files.assets,
      .assets_are_chosen = options->assets != NULL,
      .model_file = unit->files.model_file,
      .cancel = options->cancel,
      .progress = options->progress,
  };
  const floe_mapping *weights = unit->files.keras_weights;
  FLOE_TRY(floe_resources_create(&unit->environment.resources));
  FLOE_TRY(floe_weight_cache_create(&unit->environment.weight_cache));
  floe_context_open(&unit->context, &unit->environment);
  const floe_mapping *contents = unit->files.contents;
  unit->compilation = (floe_compilation){
      .module = unit->module,
      .graph = unit->module->main,
      .target = target,
      .is_exact = options->exact,
      .context = &unit->context,
      .model_size = (contents ? contents->bytes.size : 0) + (weights ? weights->bytes.size : 0),
      .state = {unit->module->main, unit->module->serving, unit->files.checkpoint,
                floe_run_loading_ops},
  };
  return choose_precision(&unit->compilation, options);
}

static floe_status fill_unit(floe_unit *unit, const floe_model_origin *origin,
                             const floe_options *options, floe_target target, floe_file_mode mode) {
  FLOE_TRY(find_runtime(options, &unit->runtime));
  floe_file_options files = {mode, unit->runtime->threads, options->cancel};
  FLOE_TRY(load_module(unit, origin, options, target, files));
  FLOE_TRY(find_files(unit, options));
  FLOE_TRY(start_compilation(unit, options, target));
  if (unit->files.checkpoint) {
    FLOE_TRY(open_checkpoint(unit, &files));
  }
  if (target != FLOE_TARGET_MODULE) {
    FLOE_TRY_IN(
        floe_import_objects(unit->module, unit->files.checkpoint, unit->files.opened_checkpoint),
        "'%s'", unit->files.model_file);
  }
  FLOE_TRY(add_initializers(unit->module, options->initializers));
  unit->compilation.state.serving = unit->module->serving;
  return FLOE_OK;
}

// Hands `made` to the caller, or destroys it if making it failed.
static floe_status deliver(floe_status status, floe_unit *made, floe_unit **unit) {
  if (status) {
    floe_unit_destroy(made);
    return status;
  }
  *unit = made;
  return FLOE_OK;
}

floe_status floe_unit_read(const floe_model_origin *origin, const floe_options *options,
                           floe_target target, floe_file_mode mode, floe_unit **unit) {
  floe_unit *made = calloc(1, sizeof *made);
  return made ? deliver(fill_unit(made, origin, options, target, mode), made, unit)
              : floe_no_memory();
}

floe_status floe_unit_open(const char *path, const floe_options *options, floe_target target,
                           floe_unit **unit) {
  return floe_unit_read(&(floe_model_origin){path}, options, target,
                        floe_passing_file_mode(options), unit);
}

static floe_status fill_empty(floe_unit *unit, const floe_options *options) {
  FLOE_TRY(find_runtime(options, &unit->runtime));
  FLOE_TRY(floe_module_create(&unit->module));
  FLOE_TRY(start_compilation(unit, options, FLOE_TARGET_RUNTIME));
  unit->compilation.state.load = NULL;
  return FLOE_OK;
}

floe_status floe_unit_create_empty(const floe_options *options, floe_unit **unit) {
  floe_unit *made = calloc(1, sizeof *made);
  return made ? deliver(fill_empty(made, options), made, unit) : floe_no_memory();
}

static floe_status fill_derived(floe_unit *unit, floe_unit *source, floe_target target) {
  unit->runtime = floe_object_retain(source->runtime);
  unit->files = source->files;
  unit->environment = source->environment;
  unit->environment.resources = NULL;
  floe_object_retain(unit->environment.weight_cache);
  FLOE_TRY(floe_resources_derive(source->environment.resources, &unit->environment.resources));
  FLOE_TRY(floe_module_derive(source->module, &unit->module));
  if (source->borrows_module) {
    unit->module->serving = source->compilation.state.serving;
  }
  floe_context_open(&unit->context, &unit->environment);
  unit->compilation = source->compilation;
  unit->compilation.module = unit->module;
  unit->compilation.target = target;
  unit->compilation.context = &unit->context;
  return FLOE_OK;
}

floe_status floe_unit_derive(floe_unit *source, floe_target target, floe_unit **unit) {
  floe_unit *made = calloc(1, sizeof *made);
  return made ? deliver(fill_derived(made, source, target), made, unit) : floe_no_memory();
}

floe_status floe_unit_select(floe_unit *unit, const floe_options *options,
                             floe_interface *interface) {
  floe_selection selection = floe_selection_of(options);
  selection.keeps_all_signatures = unit->compilation.target == FLOE_TARGET_SAVED_MODEL;
  return floe_select(&unit->compilation, &selection, interface);
}

floe_save_options floe_unit_saving(const floe_unit *unit, const floe_options *options) {
  return (floe_save_options){
      .force = options->force,
      .threads = unit->environment.threads,
      .cancel = unit->environment.cancel,
      .meter = unit->environment.progress ? &unit->environment.progress->writing : NULL,
      .source = &unit->files,
      .assets_are_chosen = unit->environment.assets_are_chosen,
  };
}

void floe_unit_trim(floe_unit *unit) {
  floe_arena_free(&unit->compilation.scratch);
  floe_context_close(&unit->context);
}

bool floe_unit_reads(const floe_unit *unit, const char *path) {
  const floe_model_files *files = &unit->files;
  if (floe_path_same(path, files->model_file) ||
      (files->keras_weights && floe_path_same(path, files->keras_weights->path)) ||
      floe_may_hold_asset(files, unit->environment.assets_are_chosen, path)) {
    return true;
  }
  const floe_checkpoint *checkpoint = files->opened_checkpoint;
  bool is_part = false;
  for (size_t i = 0; checkpoint && i < floe_checkpoint_files(checkpoint)->count; i++) {
    is_part |= floe_path_same(path, floe_checkpoint_files(checkpoint)->items[i]);
  }
  return is_part;
}

void floe_unit_destroy(floe_unit *unit) {
  if (!unit) {
    return;
  }
  floe_arena_free(&unit->compilation.scratch);
  floe_context_close(&unit->context);
  floe_resources_destroy(unit->environment.resources);
  floe_object_release(unit->environment.weight_cache);
  if (!unit->borrows_module) {
    floe_module_destroy(unit->module);
  }
  floe_runtime_release(unit->runtime);
  free(unit);
}

void floe_unit_disown(void *unit) {
  floe_unit_destroy(unit);
}

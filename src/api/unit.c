#include "api/unit.h"

#include <stdlib.h>

#include "formats/checkpoint.h"
#include "passes/state.h"

static floe_status load_module(floe_unit *unit, const char *path, const floe_options *options,
                               floe_target target) {
  FLOE_SCOPED_BUFFER(tags);
  for (const char *const *tag = options->tags; tag && *tag; tag++) {
    floe_buffer_printf(&tags, "%s%s", tag == options->tags ? "" : ",", *tag);
  }
  FLOE_TRY(floe_buffer_status(&tags));
  floe_load_options loading = {options->tags ? floe_buffer_text(&tags) : NULL,
                               target != FLOE_TARGET_MODULE};
  return floe_module_load(path, &loading, &unit->module, &unit->files);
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
      FLOE_REQUIRE(!refusal,
                   "'%s' leads outside '%s', and a model may read only its own checkpoint; if you "
                   "trust the file, name it with --checkpoint",
                   path, files->folder);
    }
  }
  return FLOE_OK;
}

static floe_status find_files(floe_unit *unit, const floe_options *options) {
  floe_arena *arena = &unit->module->arena;
  if (options->checkpoint) {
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
    FLOE_TRY_IN(floe_graph_node(module->main, *names, &node), "--initializers");
    bool is_there = false;
    for (size_t i = 0; i < initializers->count; i++) {
      is_there |= floe_text_equal(initializers->items[i], node->name);
    }
    FLOE_TRY(is_there ? FLOE_OK : FLOE_PUSH(&module->arena, initializers, node->name));
  }
  return FLOE_OK;
}

static floe_status open_unit(floe_unit *unit, const char *path, const floe_options *options,
                             floe_target target) {
  floe_environment *environment = &unit->environment;
  FLOE_REQUIRE(options->threads >= 0, "the number of threads cannot be %d", options->threads);
  FLOE_TRY(floe_isa_choose(&environment->isa));
  FLOE_TRY(load_module(unit, path, options, target));
  FLOE_TRY(find_files(unit, options));
  FLOE_TRY(floe_threads_create(options->threads, &environment->threads));
  FLOE_TRY(floe_resources_create(&environment->resources));
  environment->assets = unit->files.assets;
  environment->assets_are_chosen = options->assets != NULL;
  environment->model_file = unit->files.model_file;
  environment->cancel = options->cancel;
  environment->progress = options->progress;
  FLOE_TRY(add_initializers(unit->module, options->initializers));
  floe_context_open(&unit->context, environment);
  unit->compilation = (floe_compilation){
      .module = unit->module,
      .graph = unit->module->main,
      .target = target,
      .is_exact = options->exact,
      .keeps_variables = options->keep_variables && target == FLOE_TARGET_SAVED_MODEL,
      .context = &unit->context,
      .model_size = unit->files.size,
      .state = {unit->module->main, unit->module->serving, unit->files.checkpoint},
  };
  return FLOE_OK;
}

floe_status floe_unit_open(const char *path, const floe_options *options, floe_target target,
                           floe_unit **unit) {
  floe_unit *opened = calloc(1, sizeof *opened);
  floe_status status = opened ? open_unit(opened, path, options, target) : floe_no_memory();
  if (status) {
    floe_unit_destroy(opened);
    return status;
  }
  *unit = opened;
  return FLOE_OK;
}

floe_status floe_unit_select(floe_unit *unit, const floe_options *options,
                             floe_interface *interface) {
  floe_selection selection = {
      .signature = options->signature,
      .keeps_all_signatures = unit->compilation.target == FLOE_TARGET_SAVED_MODEL,
      .inputs = options->inputs,
      .outputs = options->outputs,
      .shapes = options->shapes,
      .values = options->values,
  };
  FLOE_TRY(floe_choose_signatures(unit->module, &selection, interface));
  return floe_extract_signatures(&unit->compilation, &selection);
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
  floe_graph_clear(unit->compilation.state.graph);
  floe_arena_free(&unit->compilation.scratch);
  floe_context_close(&unit->context);
}

bool floe_unit_reads(const floe_unit *unit, const char *path) {
  const floe_model_files *files = &unit->files;
  if (floe_path_same(path, files->model_file) ||
      floe_may_hold_asset(files, unit->environment.assets_are_chosen, path)) {
    return true;
  }
  floe_checkpoint *checkpoint = NULL;
  bool is_part = false;
  if (files->checkpoint && floe_path_kind_of(path) == FLOE_PATH_FILE) {
    floe_status_free(floe_checkpoint_open(files->checkpoint, &checkpoint));
  }
  for (size_t i = 0; checkpoint && i < floe_checkpoint_files(checkpoint)->count; i++) {
    is_part |= floe_path_same(path, floe_checkpoint_files(checkpoint)->items[i]);
  }
  floe_object_release(checkpoint);
  return is_part;
}

void floe_unit_destroy(floe_unit *unit) {
  if (!unit) {
    return;
  }
  floe_arena_free(&unit->compilation.scratch);
  floe_context_close(&unit->context);
  floe_resources_destroy(unit->environment.resources);
  floe_threads_destroy(unit->environment.threads);
  floe_module_destroy(unit->module);
  free(unit);
}

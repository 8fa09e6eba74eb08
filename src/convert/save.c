#include "convert/save.h"

#include "convert/foreign.h"
#include "convert/graph_def/export.h"
#include "convert/graph_def/signature_note.h"
#include "convert/mlir/mlir.h"
#include "formats/checkpoint.h"
#include "proto/text.h"

#define OVERWRITES_IN "writing '%s' would overwrite an input in '%s'; name another output"

// What the source has besides its model file. Each is NULL where it has none.
typedef struct {
  floe_checkpoint *checkpoint;
  const char *assets;
  const char *extra_assets;
} companions;

floe_status floe_output_form(const char *path, floe_model_form *form) {
  floe_bytes name = floe_path_base(path);
  const floe_foreign_format *foreign = floe_foreign_by_name(name);
  if (foreign) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "'%s' is the name of %s, which floe does not write; name a .pb, a .pbtxt, an "
                     ".mlir or a folder for a SavedModel",
                     path, foreign->name);
  }
  if (floe_has_ending(name, ".pb") || floe_has_ending(name, ".graphdef")) {
    *form = FLOE_OUTPUT_BINARY;
  } else if (floe_has_ending(name, ".pbtxt")) {
    *form = FLOE_OUTPUT_TEXT;
  } else {
    *form = floe_has_ending(name, ".mlir") ? FLOE_OUTPUT_MLIR : FLOE_OUTPUT_SAVED_MODEL;
  }
  return FLOE_OK;
}

static const char *if_folder(const char *path) {
  return path && floe_path_kind_of(path) == FLOE_PATH_FOLDER ? path : NULL;
}

static floe_status find_companions(floe_arena *arena, const floe_save_options *options,
                                   companions *found) {
  const floe_model_files *source = options->source;
  found->checkpoint = source->opened_checkpoint;
  if (source->checkpoint && !found->checkpoint) {
    // A checkpoint that is not wanted need not be sound.
    floe_status status = floe_checkpoint_open(source->checkpoint, &found->checkpoint);
    found->checkpoint = status ? NULL : found->checkpoint;
    if (options->with_checkpoint && !options->graph_only) {
      FLOE_TRY(status);
    } else {
      FLOE_TRY(floe_status_forgive(status));
    }
    FLOE_TRY(floe_arena_own(arena, found->checkpoint, floe_object_release));
  }
  if (source->kind == FLOE_MODEL_SAVED_MODEL && source->folder) {
    FLOE_TRY(floe_path_join(arena, source->folder, "assets.extra", &found->extra_assets));
  }
  found->assets = if_folder(source->assets);
  found->extra_assets = if_folder(found->extra_assets);
  return FLOE_OK;
}

static floe_status spare_input(const char *path, const char *input) {
  FLOE_REQUIRE(!input || !(floe_path_same(input, path) || floe_path_lies_under(input, path)),
               "writing '%s' would overwrite the input '%s'; name another output", path, input);
  return FLOE_OK;
}

static bool model_mentions(const floe_model_files *source, floe_bytes name) {
  floe_mapping *model;
  floe_status status = floe_mapping_open(source->model_file, &model);
  if (status) {
    floe_status_free(status);
    return true;
  }
  bool mentions = memmem(model->bytes.data, model->bytes.size, name.data, name.size) != NULL;
  floe_object_release(model);
  return mentions;
}

static bool has_assets_folder(const char *folder) {
  FLOE_SCOPED_BUFFER(path);
  floe_buffer_printf(&path, "%s/assets", folder);
  return path.failed || if_folder(floe_buffer_text(&path));
}

bool floe_may_hold_asset(const floe_model_files *source, bool assets_are_chosen, const char *path) {
  if (!source->assets || !floe_path_lies_under(path, source->assets)) {
    return false;
  }
  if (!assets_are_chosen) {
    return true;
  }
  // No other folder than a SavedModel's, or an empty one, is ever replaced.
  return if_folder(path) ? has_assets_folder(path) : model_mentions(source, floe_path_base(path));
}

static floe_status spare_inputs(const char *path, const floe_save_options *options,
                                const companions *found) {
  const floe_model_files *source = options->source;
  FLOE_TRY(spare_input(path, source->model_file));
  // The model file may be a link to elsewhere.
  FLOE_TRY(spare_input(path, source->folder));
  const floe_names *files = found->checkpoint ? floe_checkpoint_files(found->checkpoint) : NULL;
  for (size_t i = 0; files && i < files->count; i++) {
    FLOE_TRY(spare_input(path, files->items[i]));
  }
  FLOE_TRY(spare_input(path, found->assets));
  FLOE_TRY(spare_input(path, found->extra_assets));
  // Where the folder is copied, all that is in it counts.
  bool is_copied = options->with_assets && !options->graph_only;
  FLOE_REQUIRE(!floe_may_hold_asset(source, options->assets_are_chosen && !is_copied, path),
               OVERWRITES_IN, path, source->assets);
  FLOE_REQUIRE(!found->extra_assets || !floe_path_lies_under(path, found->extra_assets),
               OVERWRITES_IN, path, found->extra_assets);
  return FLOE_OK;
}

static floe_status check_nothing_is_left(floe_arena *arena, const char *path,
                                         const floe_save_options *options,
                                         const companions *found) {
  floe_names assets = {0};
  if (options->with_assets && found->assets) {
    FLOE_TRY(floe_path_list(arena, found->assets, &assets));
  }
  bool has_weights =
      options->with_checkpoint && found->checkpoint && floe_checkpoint_count(found->checkpoint);
  if (has_weights || assets.count) {
    return floe_advise(
        floe_fail(FLOE_INVALID, "'%s' would leave the model's %s behind", path,
                  has_weights ? "checkpoint" : "assets"),
        "name a folder for a SavedModel; to write the graph alone, pass {graph_only}");
  }
  return FLOE_OK;
}

static floe_status open_output(floe_arena *arena, const char *path,
                               const floe_save_options *options, floe_model_form *form,
                               companions *found, floe_output **output) {
  FLOE_TRY(floe_output_form(path, form));
  floe_output_options how = {*form == FLOE_OUTPUT_SAVED_MODEL, options->force, options->threads,
                             options->cancel, options->meter};
  if (options->source) {
    FLOE_TRY(find_companions(arena, options, found));
    FLOE_TRY(spare_inputs(path, options, found));
  }
  if (!how.is_folder && !options->graph_only) {
    FLOE_TRY(check_nothing_is_left(arena, path, options, found));
  }
  return floe_output_open(arena, path, &how, output);
}

floe_status floe_save_check(const char *path, const floe_save_options *options) {
  FLOE_SCOPED_ARENA(scratch);
  floe_model_form form;
  companions found = {0};
  floe_output *output;
  return open_output(&scratch, path, options, &form, &found, &output);
}

// A V1 checkpoint also becomes a bundle, which is all that a SavedModel's loader looks for. The
// restore ops of its time read only the original.
static floe_status rewrite_checkpoint(floe_arena *arena, floe_checkpoint *checkpoint,
                                      floe_output *output) {
  size_t count = floe_checkpoint_count(checkpoint);
  floe_checkpoint_item *items;
  FLOE_TRY(FLOE_NEW(arena, items, count));
  for (size_t i = 0; i < count; i++) {
    floe_checkpoint_entry entry;
    FLOE_TRY(floe_checkpoint_describe(checkpoint, i, &entry));
    items[i].name = entry.name;
    FLOE_TRY(floe_checkpoint_read(checkpoint, floe_bytes_of(entry.name), (floe_bytes){0},
                                  &items[i].tensor));
    FLOE_TRY(floe_arena_own(arena, items[i].tensor, floe_tensor_disown));
  }
  return floe_checkpoint_write(output, "variables/variables", items, count);
}

static floe_status copy_checkpoint(floe_arena *arena, floe_checkpoint *checkpoint,
                                   floe_output *output) {
  const floe_names *files = floe_checkpoint_files(checkpoint);
  const char *prefix = floe_checkpoint_prefix(checkpoint);
  bool is_bundle = false;
  for (size_t i = 0; i < files->count; i++) {
    is_bundle |= floe_bytes_ends_with(floe_bytes_of(files->items[i]), ".index");
  }
  if (!is_bundle) {
    FLOE_TRY(rewrite_checkpoint(arena, checkpoint, output));
  }
  for (size_t i = 0; i < files->count; i++) {
    const char *name;
    FLOE_TRY(
        floe_arena_printf(arena, &name, "variables/variables%s", files->items[i] + strlen(prefix)));
    FLOE_TRY(floe_output_copy(output, name, files->items[i], NULL));
  }
  return FLOE_OK;
}

static floe_status copy_companions(floe_arena *arena, const floe_save_options *options,
                                   const companions *found, floe_output *output) {
  if (options->with_checkpoint && found->checkpoint) {
    FLOE_TRY(copy_checkpoint(arena, found->checkpoint, output));
  }
  if (options->with_assets && found->assets) {
    floe_asset_rule rule = {found->assets, options->assets_are_chosen, options->source->model_file};
    FLOE_TRY(floe_output_copy(output, "assets", found->assets, &rule));
  }
  if (options->with_extra_assets && found->extra_assets) {
    floe_asset_rule rule = {found->extra_assets, false, options->source->model_file};
    FLOE_TRY(floe_output_copy(output, "assets.extra", found->extra_assets, &rule));
  }
  return FLOE_OK;
}

static floe_status write_model(floe_module *module, floe_model_form form,
                               const floe_save_options *options, floe_output *output,
                               size_t *size) {
  FLOE_SCOPED_ROPE(rope);
  bool may_lack_tags = options->source && options->source->kind == FLOE_MODEL_META_GRAPH;
  floe_export_options how = {options->topological,
                             may_lack_tags || !module->serving.is_present ? "serve" : NULL};
  if (form != FLOE_OUTPUT_MLIR) {
    if (form == FLOE_OUTPUT_SAVED_MODEL) {
      FLOE_TRY(floe_export_saved_model(module, &how, &rope));
    } else {
      FLOE_TRY(floe_export_graph_def(module, &how, &rope));
    }
  }
  if (form == FLOE_OUTPUT_BINARY) {
    floe_signature_note_export(module, &rope);
    FLOE_TRY(floe_export_finish(&rope));
  }
  if (form == FLOE_OUTPUT_BINARY || form == FLOE_OUTPUT_SAVED_MODEL) {
    *size = floe_rope_size(&rope);
    return floe_output_write(output, form == FLOE_OUTPUT_BINARY ? NULL : "saved_model.pb", &rope);
  }
  floe_writer *writer;
  FLOE_TRY(floe_output_stream(output, NULL, &writer));
  if (form == FLOE_OUTPUT_MLIR) {
    FLOE_TRY(floe_mlir_print(module, &writer->sink));
  } else {
    floe_bytes wire;
    FLOE_TRY(floe_rope_flatten(&rope, &rope.arena, &wire));
    FLOE_TRY(floe_signature_note_print(module, &writer->sink));
    FLOE_TRY(floe_proto_to_text(FLOE_MESSAGE_GRAPH_DEF, wire, &writer->sink));
  }
  *size = floe_writer_position(writer);
  return FLOE_OK;
}

floe_status floe_module_save(floe_module *module, const char *path,
                             const floe_save_options *options, size_t *size) {
  FLOE_SCOPED_ARENA(scratch);
  floe_model_form form;
  companions found = {0};
  floe_output *output;
  size_t written;
  FLOE_TRY(open_output(&scratch, path, options, &form, &found, &output));
  FLOE_TRY(write_model(module, form, options, output, size ? size : &written));
  if (form == FLOE_OUTPUT_SAVED_MODEL && !options->graph_only) {
    FLOE_TRY(copy_companions(&scratch, options, &found, output));
  }
  if (form == FLOE_OUTPUT_SAVED_MODEL && options->add_files) {
    FLOE_TRY(options->add_files(output, options->add_files_argument));
  }
  if (options->check) {
    const char *draft;
    FLOE_TRY(floe_output_finish_draft(output, &draft));
    FLOE_TRY(options->check(draft, options->check_argument));
  }
  if (options->source) {
    FLOE_TRY(floe_model_files_check(options->source));
  }
  return floe_output_commit(output);
}

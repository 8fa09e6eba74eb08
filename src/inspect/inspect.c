// Tells a model from a checkpoint, and inspects each graph of a model.

#include <stdlib.h>

#include "convert/foreign.h"
#include "convert/recognize.h"
#include "formats/checkpoint.h"
#include "inspect/counts.h"
#include "inspect/inspector.h"
#include "inspect/json.h"
#include "platform/mapping.h"

typedef struct {
  floe_inspection inspection;
  floe_arena arena;
} owned_inspection;

static int compare_names(const void *a, const void *b) {
  return strcmp(((const floe_weight *)a)->tensor.name, ((const floe_weight *)b)->tensor.name);
}

static floe_status list_checkpoint(floe_inspection *inspection, floe_arena *arena) {
  FLOE_SCOPED_ARENA(owner);
  floe_checkpoint *checkpoint;
  floe_weight_list list = {0};
  FLOE_TRY(floe_checkpoint_open(inspection->checkpoint, &checkpoint));
  FLOE_TRY(floe_arena_own(&owner, checkpoint, floe_object_release));
  for (size_t i = 0; i < floe_checkpoint_count(checkpoint); i++) {
    floe_checkpoint_entry entry;
    FLOE_TRY(floe_checkpoint_describe(checkpoint, i, &entry));
    FLOE_TRY(floe_weight_list_add(arena, &list, entry.name, entry.dtype, &entry.shape));
  }
  if (list.count) {
    qsort(list.items, list.count, sizeof *list.items, compare_names);
  }
  inspection->kind = "checkpoint";
  inspection->tensors = floe_weight_list_sum(list);
  return FLOE_OK;
}

static floe_status examine(floe_inspector *inspector) {
  FLOE_TRY(floe_inspector_count(inspector));
  FLOE_TRY(floe_inspector_simplify(inspector));
  FLOE_TRY(floe_inspector_find_obstacles(inspector));
  if (!inspector->view.all_nodes) {
    FLOE_TRY(floe_inspector_find_training(inspector));
  }
  return inspector->summary->outputs.count
             ? floe_status_forgive(floe_inspector_infer_shapes(inspector))
             : FLOE_OK;
}

static floe_status note_files(floe_inspection *inspection, floe_arena *arena,
                              const floe_model_files *files) {
  static const char *const kinds[] = {[FLOE_MODEL_GRAPH_DEF] = "GraphDef",
                                      [FLOE_MODEL_META_GRAPH] = "MetaGraphDef",
                                      [FLOE_MODEL_SAVED_MODEL] = "SavedModel",
                                      [FLOE_MODEL_MLIR] = "MLIR",
                                      [FLOE_MODEL_KERAS] = "Keras"};
  inspection->kind = kinds[files->kind];
  return files->checkpoint
             ? floe_arena_text(arena, floe_bytes_of(files->checkpoint), &inspection->checkpoint)
             : FLOE_OK;
}

// A graph that makes no sense is still described as far as can be. A wrong option is an error.
static floe_status inspect_graph(floe_inspection *inspection, floe_inspector *inspector,
                                 const char *path, const floe_options *options) {
  FLOE_SCOPED_ARENA(owner);
  FLOE_TRY(floe_inspector_open(inspector, path, options, &owner));
  FLOE_TRY(note_files(inspection, inspector->arena, &inspector->unit->files));
  floe_status status = floe_inspector_select(inspector, options);
  if (status && (options->signature || options->inputs || options->values || options->shapes)) {
    return floe_annotate(status, "'%s'", path);
  }
  if (!status) {
    status = examine(inspector);
  }
  return floe_inspector_note(inspector, "invalid", path, status);
}

static floe_status inspect_graphs(owned_inspection *self, const char *path, floe_options options,
                                  floe_view view, floe_names tag_sets) {
  floe_graph_summary *graphs;
  if (tag_sets.count && (options.tags || options.signature) && tag_sets.count > !options.tags) {
    tag_sets.count = 1;
    FLOE_TRY(floe_tags_join(&self->arena,
                            options.tags ? options.tags : (const char *[]){"serve", NULL},
                            tag_sets.items));
  }
  self->inspection.graph_count = FLOE_MAX(tag_sets.count, 1);
  FLOE_TRY(FLOE_NEW(&self->arena, graphs, self->inspection.graph_count));
  self->inspection.graphs = graphs;
  for (size_t i = 0; i < self->inspection.graph_count; i++) {
    const char *tags[] = {tag_sets.count ? tag_sets.items[i] : NULL, NULL};
    floe_inspector inspector = {.arena = &self->arena, &graphs[i], view};
    graphs[i].tags = tags[0];
    options.tags = tags[0] ? tags : NULL;
    FLOE_TRY(inspect_graph(&self->inspection, &inspector, path, &options));
    FLOE_TRY(floe_inspector_dry_run(&inspector, path, &options));
  }
  return FLOE_OK;
}

// What cannot be opened is not said to be one.
static bool is_part_of_checkpoint(const char *file) {
  floe_mapping *mapping;
  floe_status status = floe_mapping_open(file, &mapping);
  if (status) {
    floe_status_free(status);
    return false;
  }
  bool is_part =
      floe_is_checkpoint_file(file, mapping->bytes) && !floe_is_lfs_pointer(mapping->bytes);
  floe_object_release(mapping);
  return is_part;
}

// A damaged model must not pass for the checkpoint that lies beside it, nor another kind of file
// for a damaged checkpoint.
static floe_status find_lone_checkpoint(floe_arena *arena, const char *path, const char **prefix) {
  const char *file = path;
  if (floe_path_kind_of(path) == FLOE_PATH_FOLDER) {
    FLOE_TRY(floe_status_forgive(floe_locate_model(arena, path, &file)));
  }
  bool is_file = file && floe_path_kind_of(file) == FLOE_PATH_FILE;
  if ((is_file && !is_part_of_checkpoint(file)) ||
      floe_bytes_ends_with(floe_bytes_of(path), ".meta")) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(path), &path));
  return floe_status_forgive(floe_checkpoint_resolve(arena, path, prefix));
}

static floe_status inspect(owned_inspection *self, const char *path, const floe_options *options,
                           const floe_view *view) {
  floe_names tag_sets = {0};
  floe_status refusal =
      floe_model_tag_sets(&self->arena, path, floe_passing_file_mode(options), &tag_sets);
  if (!refusal) {
    return inspect_graphs(self, path, *options, *view, tag_sets);
  }
  floe_status status = find_lone_checkpoint(&self->arena, path, &self->inspection.checkpoint);
  if (!status && !self->inspection.checkpoint) {
    return refusal;
  }
  floe_status_free(refusal);
  FLOE_TRY(status);
  return list_checkpoint(&self->inspection, &self->arena);
}

floe_status floe_inspect(const char *path, const floe_options *options, const floe_view *view,
                         floe_inspection **inspection) {
  owned_inspection *self = calloc(1, sizeof *self);
  if (!self) {
    return floe_no_memory();
  }
  floe_status status =
      inspect(self, path, options ? options : &(floe_options){0}, view ? view : &(floe_view){0});
  if (!status) {
    status = floe_inspection_write_json(&self->inspection, &self->arena);
  }
  if (status) {
    floe_inspection_free(&self->inspection);
    return status;
  }
  *inspection = &self->inspection;
  return FLOE_OK;
}

void floe_inspection_free(floe_inspection *inspection) {
  if (inspection) {
    floe_arena_free(&((owned_inspection *)inspection)->arena);
    free(inspection);
  }
}

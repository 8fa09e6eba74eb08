// A model, by the path that a user gave for it, to a module.

#pragma once

#include "formats/checkpoint.h"
#include "ir/module.h"

typedef enum floe_model_kind {
  FLOE_MODEL_GRAPH_DEF,
  FLOE_MODEL_META_GRAPH,
  FLOE_MODEL_SAVED_MODEL,
  FLOE_MODEL_MLIR,
  FLOE_MODEL_KERAS,
} floe_model_kind;

// Where to read a model: a path that a user gave, or else the contents of a model's file.
typedef struct floe_model_origin {
  const char *path;
  floe_bytes contents;
} floe_model_origin;

// What errors call a model that has no path.
#define FLOE_NAMELESS_MODEL "<bytes>"

// Where a module came from. All of it lives as long as the module.
typedef struct floe_model_files {
  floe_model_kind kind;
  const char *model_file;
  floe_mapping *contents; // Of the model file.
  floe_bytes meta_graph;  // The MetaGraphDef that was taken, in wire form; or nothing.
  const char *folder;     // The one that holds the model file. NULL if it came as bytes.
  const char *checkpoint; // The prefix of the model's own, or NULL if it has none.
  const char *assets;     // The model's own folder, which may not exist. NULL for a bare graph.
  // NULL until whoever loaded the module opens it, and if it cannot be opened.
  floe_checkpoint *opened_checkpoint;
  floe_mapping *keras_weights; // A file that gave a Keras model its weights, or NULL.
} floe_model_files;

typedef struct floe_load_options {
  // Those of a SavedModel's graph, with commas between them; may be empty. With NULL, the only
  // graph is taken, else the one tagged "serve". Other kinds of model ignore this.
  const char *tags;
  bool for_execution; // As in floe_import_options.
  floe_file_options files;
  const floe_map *registered_ops; // For the module's member of this name.
  const char *keras_weights;      // A file to take a Keras model's weights from, or NULL.
} floe_load_options;

// Tells the kind of model by its contents. Errors name the file. The caller destroys the module.
// `files` may be NULL.
FLOE_MUST_USE floe_status floe_module_load(const char *path, const floe_load_options *options,
                                           floe_module **module, floe_model_files *files);

// The same, for either kind of origin. Contents are copied.
FLOE_MUST_USE floe_status floe_module_read(const floe_model_origin *origin,
                                           const floe_load_options *options, floe_module **module,
                                           floe_model_files *files);

// Fails if the model file or the opened checkpoint was written to while it was in use.
FLOE_MUST_USE floe_status floe_model_files_check(const floe_model_files *files);

// The tags of each graph of a SavedModel, with commas between them; none for other kinds of model.
// Fails where `path` is no model.
FLOE_MUST_USE floe_status floe_model_tag_sets(floe_arena *arena, const char *path,
                                              floe_file_mode mode, floe_names *tag_sets);

// A list of tags that ends with NULL, with commas between them, as floe_load_options takes it.
FLOE_MUST_USE floe_status floe_tags_join(floe_arena *arena, const char *const *tags,
                                         const char **joined);

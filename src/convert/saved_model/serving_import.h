// Imports what a MetaGraphDef says about its graph into a floe_serving: its tags and signatures,
// how to restore its variables, which nodes initialize it, and which files it reads. TensorFlow has
// stored the last two in several places over the years, and all of them are searched.

#pragma once

#include "convert/graph_def/importer.h"

// The names by which TensorFlow's loaders find things.
#define FLOE_INIT_OP_SIGNATURE "__saved_model_init_op"
#define FLOE_MAIN_OP_COLLECTION "saved_model_main_op"
#define FLOE_LEGACY_INIT_OP_COLLECTION "legacy_init_op"
#define FLOE_ASSETS_COLLECTION "saved_model_assets"

// Fills in the module's `serving`, once its graph is there. `other_fields` gets all but the graph,
// the saver and the signatures. A `.meta` file, which `is_meta_file` marks, has more ways to say
// things than a SavedModel's graph: those of training, and of the session bundles that came before
// SavedModels.
FLOE_MUST_USE floe_status floe_import_serving(floe_importer *importer, floe_bytes meta_graph,
                                              bool is_meta_file);

// Sets the initializers and the assets of `serving` to those that a SavedModel's loader finds in
// `meta_graph`. They live in `arena`.
FLOE_MUST_USE floe_status floe_import_initializers_and_assets(floe_arena *arena,
                                                              floe_bytes meta_graph,
                                                              floe_serving *serving);

// The tags of a MetaGraphDef, in `arena`.
FLOE_MUST_USE floe_status floe_import_tags(floe_arena *arena, floe_bytes meta_graph,
                                           floe_names *tags);

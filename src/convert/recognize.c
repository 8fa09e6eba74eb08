#include "convert/recognize.h"

#include <stdlib.h>

#include "base/listing.h"
#include "convert/foreign.h"
#include "convert/graph_def/importer.h"
#include "convert/keras/import.h"
#include "formats/checkpoint.h"
#include "formats/checkpoint/table.h"
#include "platform/path.h"
#include "proto/text.h"

// `subject` says what was given, up to "a checkpoint".
static floe_status refuse_checkpoint(const char *subject) {
  return floe_advise(
      floe_fail(FLOE_INVALID, "%s a checkpoint, which holds weights but no graph", subject),
      "pass the model's .meta file, GraphDef or SavedModel; name the checkpoint with {checkpoint}");
}

static bool starts_with_field(floe_bytes message, uint32_t tag) {
  return message.size && (uint8_t)message.data[0] == tag;
}

// Where a GraphDef has a node with its op, a MetaGraphDef has an OpList, which is never a word.
static bool starts_with_node(floe_bytes graph) {
  floe_bytes node = floe_wire_first(graph, FLOE_PB_GRAPH_DEF_NODE);
  floe_bytes op = floe_wire_first(node, FLOE_PB_NODE_DEF_OP);
  return op.size && op.data[0] > ' ';
}

static bool recognize_wire(floe_bytes contents, floe_model_kind *kind) {
  floe_bytes second = floe_wire_first(contents, FLOE_PB_META_GRAPH_DEF_GRAPH_DEF);
  if (starts_with_node(contents)) {
    *kind = FLOE_MODEL_GRAPH_DEF;
  } else if (starts_with_node(second)) {
    *kind = FLOE_MODEL_META_GRAPH;
  } else if (starts_with_node(floe_wire_first(second, FLOE_PB_META_GRAPH_DEF_GRAPH_DEF))) {
    *kind = FLOE_MODEL_SAVED_MODEL;
  } else {
    return false;
  }
  return true;
}

static bool recognize_text(floe_bytes contents, floe_model_kind *kind) {
  if (floe_proto_text_fits(FLOE_MESSAGE_GRAPH_DEF, contents)) {
    *kind = FLOE_MODEL_GRAPH_DEF;
  } else if (floe_proto_text_fits(FLOE_MESSAGE_META_GRAPH_DEF, contents)) {
    *kind = FLOE_MODEL_META_GRAPH;
  } else if (floe_proto_text_fits(FLOE_MESSAGE_SAVED_MODEL, contents)) {
    *kind = FLOE_MODEL_SAVED_MODEL;
  } else {
    return false;
  }
  return true;
}

static bool contains(floe_bytes bytes, const char *part) {
  return memmem(bytes.data, bytes.size, part, strlen(part)) != NULL;
}

bool floe_is_checkpoint_file(const char *file, floe_bytes contents) {
  floe_bytes name = floe_path_base(file);
  return floe_bytes_ends_with(contents, FLOE_TABLE_MAGIC) || floe_bytes_ends_with(name, ".index") ||
         contains(name, ".data-0") ||
         (floe_proto_is_text(contents) &&
          floe_proto_text_fits(FLOE_MESSAGE_CHECKPOINT_STATE, contents));
}

static bool has_keras_ending(floe_bytes name) {
  return floe_has_ending(name, ".h5") || floe_has_ending(name, ".hdf5") ||
         floe_has_ending(name, ".keras");
}

// What is left is a model without nodes, a damaged one, or none.
static floe_status guess(floe_bytes name, floe_bytes contents, floe_model_kind *kind) {
  if (starts_with_field(contents, FLOE_PB_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION)) {
    *kind = FLOE_MODEL_SAVED_MODEL;
    return FLOE_OK;
  }
  FLOE_REQUIRE(starts_with_field(contents, FLOE_PB_GRAPH_DEF_NODE) ||
                   starts_with_field(contents, FLOE_PB_GRAPH_DEF_LIBRARY) ||
                   starts_with_field(contents, FLOE_PB_GRAPH_DEF_VERSIONS),
               "this is no SavedModel, MetaGraphDef or GraphDef, or its start is damaged");
  *kind = floe_bytes_ends_with(name, ".meta") ? FLOE_MODEL_META_GRAPH : FLOE_MODEL_GRAPH_DEF;
  return FLOE_OK;
}

floe_status floe_recognize_model(const char *file, floe_bytes contents, floe_model_kind *kind,
                                 bool *is_text) {
  floe_bytes name = floe_path_base(file);
  if (contents.size == 0) {
    return floe_fail(FLOE_DAMAGED, "the file is empty; copy or download the model again");
  }
  *is_text = floe_proto_is_text(contents);
  if (floe_is_lfs_pointer(contents)) {
    // Its first word is also a field of a GraphDef.
    return floe_foreign_refuse(floe_foreign_by_contents(contents));
  }
  if (floe_is_keras_file(name, contents)) {
    *kind = FLOE_MODEL_KERAS;
    return FLOE_OK;
  }
  if (*is_text ? recognize_text(contents, kind) : recognize_wire(contents, kind)) {
    return FLOE_OK;
  }
  if (floe_is_checkpoint_file(file, contents)) {
    return refuse_checkpoint("this is part of");
  }
  const floe_foreign_format *foreign = floe_foreign_by_contents(contents);
  if (*is_text && !foreign && (contains(contents, "tfg.") || floe_bytes_ends_with(name, ".mlir"))) {
    *kind = FLOE_MODEL_MLIR;
    return FLOE_OK;
  }
  foreign = foreign ? foreign : floe_foreign_by_name(name);
  if (foreign) {
    return floe_foreign_refuse(foreign);
  }
  if (has_keras_ending(name)) {
    return floe_fail(FLOE_DAMAGED, "this is no Keras file, or its start is damaged");
  }
  FLOE_REQUIRE(!floe_bytes_is(name, "keras_metadata.pb") && !floe_bytes_is(name, "fingerprint.pb"),
               "this file only describes a SavedModel; pass the folder that it is in");
  FLOE_REQUIRE(!*is_text, "this text is no SavedModel, MetaGraphDef, GraphDef or MLIR module");
  return guess(name, contents, kind);
}

// NULL where the folder is no SavedModel.
static floe_status find_saved_model(floe_arena *arena, const char *folder, const char **file) {
  static const char *const names[] = {"saved_model.pb", "saved_model.pbtxt"};
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    FLOE_TRY(floe_path_join(arena, folder, names[i], file));
    if (floe_path_kind_of(*file) != FLOE_PATH_MISSING || floe_path_is_link(*file)) {
      return FLOE_OK;
    }
  }
  *file = NULL;
  return FLOE_OK;
}

static bool has_model_ending(const char *name) {
  static const char *const endings[] = {".meta", ".pb", ".pbtxt", ".graphdef", ".mlir"};
  bool has_one = has_keras_ending(floe_bytes_of(name));
  for (size_t i = 0; i < FLOE_COUNT(endings); i++) {
    has_one |= floe_bytes_ends_with(floe_bytes_of(name), endings[i]);
  }
  return has_one;
}

static floe_status refuse_folder(floe_arena *arena, const char *folder) {
  FLOE_SCOPED_LISTING(models);
  floe_names names = {0};

  FLOE_TRY(floe_path_list(arena, folder, &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *path;
    const char *inner;
    FLOE_TRY(floe_path_join(arena, folder, names.items[i], &path));
    FLOE_TRY(find_saved_model(arena, path, &inner));
    if (inner || has_model_ending(path)) {
      floe_listing_add(&models, "'%s'", path);
    }
  }
  if (models.count) {
    return floe_fail(FLOE_NOT_FOUND, "the folder '%s' holds no saved_model.pb; pass %s%s", folder,
                     models.count > 1 ? "one of " : "", floe_listing_finish(&models));
  }
  const char *prefix = NULL;
  FLOE_TRY(floe_status_forgive(floe_checkpoint_resolve(arena, folder, &prefix)));
  if (prefix) {
    return floe_annotate(refuse_checkpoint("the folder holds only"), "'%s'", folder);
  }
  return floe_fail(FLOE_NOT_FOUND, "the folder '%s' holds no saved_model.pb, nor any other model",
                   folder);
}

static floe_status refuse_prefix(floe_arena *arena, const char *prefix) {
  const char *meta;
  bool is_checkpoint = false;
  FLOE_TRY(floe_arena_printf(arena, &meta, "%s.meta", prefix));
  FLOE_REQUIRE(floe_path_kind_of(meta) != FLOE_PATH_FILE,
               "'%s' is a checkpoint's prefix; pass its graph, '%s'", prefix, meta);
  FLOE_TRY(floe_status_forgive(floe_checkpoint_exists(prefix, &is_checkpoint)));
  if (is_checkpoint) {
    return floe_annotate(refuse_checkpoint("this is"), "'%s'", prefix);
  }
  return FLOE_OK;
}

// TensorFlow Serving keeps each version of a model in a folder that is named by its number.
static floe_status find_latest_version(floe_arena *arena, const char *folder, const char **file) {
  floe_names names;
  int64_t latest = -1;
  FLOE_TRY(floe_path_list(arena, folder, &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.items[i];
    int64_t version = name[strspn(name, "0123456789")] ? -1 : strtoll(name, NULL, 10);
    if (version <= latest) {
      continue;
    }
    const char *path;
    const char *inner;
    FLOE_TRY(floe_path_join(arena, folder, name, &path));
    FLOE_TRY(find_saved_model(arena, path, &inner));
    if (inner) {
      *file = inner;
      latest = version;
    }
  }
  return FLOE_OK;
}

floe_status floe_locate_model(floe_arena *arena, const char *path, const char **file) {
  FLOE_TRY(floe_path_trim(arena, path, &path));
  floe_path_kind kind = floe_path_kind_of(path);
  if (kind != FLOE_PATH_FOLDER) {
    *file = path;
    return kind == FLOE_PATH_MISSING ? refuse_prefix(arena, path) : FLOE_OK;
  }
  FLOE_TRY(find_saved_model(arena, path, file));
  if (!*file) {
    FLOE_TRY(find_latest_version(arena, path, file));
  }
  return *file ? FLOE_OK : refuse_folder(arena, path);
}

#include "convert/recognize.h"

#include "base/path.h"
#include "convert/importer.h"
#include "formats/checkpoint.h"
#include "proto/text.h"

// The most names that a message lists.
#define MOST_LISTED 8
// The field `graph` of ONNX's ModelProto. Like a SavedModel, that starts with a version.
#define ONNX_GRAPH (7 << 3 | FLOE_WIRE_BYTES)

#define KERAS_WAY_OUT                                                                              \
  "load it in Keras, write a SavedModel with model.export(FOLDER), and pass that"
#define SOURCE_WAY_OUT "pass the TensorFlow model that it was converted from"
#define CHECKPOINT_WAY_OUT                                                                         \
  "a checkpoint, which holds weights but no graph; pass the model's .meta file, GraphDef or "      \
  "SavedModel, with the checkpoint as --checkpoint"

typedef struct {
  const char *ending; // NULL where only the contents tell.
  const char *magic;  // NULL where only the name does.
  size_t magic_offset;
  const char *name;
  const char *way_out;
} foreign_format;

static const foreign_format foreign_formats[] = {
    {NULL, "version https://git-lfs", 0, "a Git LFS pointer",
     "run 'git lfs pull' to fetch the model itself"},
    {".h5", "\x89HDF\r\n\x1a\n", 0, "a Keras HDF5 (.h5) file", KERAS_WAY_OUT},
    {".hdf5", NULL, 0, "a Keras HDF5 (.h5) file", KERAS_WAY_OUT},
    {".keras", NULL, 0, "a Keras (.keras) file", KERAS_WAY_OUT},
    {".tflite", "TFL3", 4, "a TFLite file", SOURCE_WAY_OUT},
    {".onnx", NULL, 0, "an ONNX file", SOURCE_WAY_OUT},
    {NULL, "PK\x03\x04", 0, "a zip archive",
     "unpack it; or, if it is a Keras (.keras) file, " KERAS_WAY_OUT},
    {NULL, "\x1f\x8b\x08", 0, "a gzip archive", "unpack it, and pass the model inside"},
};

bool floe_has_ending(floe_bytes name, const char *ending) {
  size_t size = strlen(ending);
  return name.size >= size && strncasecmp(name.data + name.size - size, ending, size) == 0;
}

static const foreign_format *foreign_by_name(floe_bytes name) {
  for (size_t i = 0; i < FLOE_COUNT(foreign_formats); i++) {
    const char *ending = foreign_formats[i].ending;
    if (ending && floe_has_ending(name, ending)) {
      return &foreign_formats[i];
    }
  }
  return NULL;
}

const char *floe_foreign_format(floe_bytes name) {
  const foreign_format *format = foreign_by_name(name);
  return format ? format->name : NULL;
}

static const foreign_format *foreign_by_contents(floe_bytes contents) {
  for (size_t i = 0; i < FLOE_COUNT(foreign_formats); i++) {
    const foreign_format *format = &foreign_formats[i];
    if (format->magic && contents.size > format->magic_offset &&
        floe_bytes_starts_with(floe_bytes_skip(contents, format->magic_offset), format->magic)) {
      return format;
    }
  }
  return NULL;
}

static floe_status refuse(const foreign_format *format) {
  return floe_fail(FLOE_UNSUPPORTED, "this is %s, which floe does not read; %s", format->name,
                   format->way_out);
}

static bool has_field(floe_bytes message, uint32_t tag) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  return floe_wire_next_of(&reader, tag, &field);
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
  } else if (memmem(contents.data, contents.size, "tfg.", strlen("tfg."))) {
    *kind = FLOE_MODEL_MLIR;
  } else {
    return false;
  }
  return true;
}

static bool is_checkpoint_file(floe_bytes name, floe_bytes contents, bool is_text) {
  return floe_bytes_ends_with(contents, "\x57\xfb\x80\x8b\x24\x75\x47\xdb") ||
         memmem(name.data, name.size, ".data-0", strlen(".data-0")) ||
         (is_text && floe_proto_text_fits(FLOE_MESSAGE_CHECKPOINT_STATE, contents));
}

// What is left is a model without nodes, a damaged one, or none.
static floe_status guess(floe_bytes name, floe_bytes contents, floe_model_kind *kind) {
  if (starts_with_field(contents, FLOE_PB_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION)) {
    *kind = FLOE_MODEL_SAVED_MODEL;
    return has_field(contents, ONNX_GRAPH) ? refuse(foreign_by_name(floe_bytes_of(".onnx")))
                                           : FLOE_OK;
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
  const foreign_format *by_name = foreign_by_name(name);
  const foreign_format *by_contents = foreign_by_contents(contents);
  if (contents.size == 0) {
    return floe_fail(FLOE_DAMAGED, "the file is empty; copy or download the model again");
  }
  if (by_contents) {
    bool is_keras_zip = floe_bytes_ends_with(name, ".keras") && contents.data[0] == 'P';
    return refuse(is_keras_zip ? by_name : by_contents);
  }
  *kind = FLOE_MODEL_MLIR;
  *is_text = floe_proto_is_text(contents);
  if (*is_text ? recognize_text(contents, kind) || floe_bytes_ends_with(name, ".mlir")
               : recognize_wire(contents, kind)) {
    return FLOE_OK;
  }
  if (by_name) {
    return refuse(by_name);
  }
  FLOE_REQUIRE(!is_checkpoint_file(name, contents, *is_text),
               "this is part of " CHECKPOINT_WAY_OUT);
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
  bool has_one = false;
  for (size_t i = 0; i < FLOE_COUNT(endings); i++) {
    has_one |= floe_bytes_ends_with(floe_bytes_of(name), endings[i]);
  }
  return has_one;
}

static floe_status refuse_folder(floe_arena *arena, const char *folder) {
  FLOE_SCOPED_BUFFER(list);
  floe_names names = {0};
  size_t count = 0;
  FLOE_TRY(floe_path_list(arena, folder, &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *path;
    const char *inner;
    FLOE_TRY(floe_path_join(arena, folder, names.items[i], &path));
    FLOE_TRY(find_saved_model(arena, path, &inner));
    if ((inner || has_model_ending(path)) && ++count <= MOST_LISTED) {
      floe_buffer_printf(&list, "%s'%s'", count > 1 ? ", " : "", path);
    }
  }
  if (count) {
    return floe_fail(FLOE_NOT_FOUND, "the folder '%s' holds no saved_model.pb; pass %s%s%s", folder,
                     count > 1 ? "one of " : "", floe_buffer_text(&list),
                     count > MOST_LISTED ? ", ..." : "");
  }
  const char *prefix = NULL;
  FLOE_TRY(floe_status_forgive(floe_checkpoint_resolve(arena, folder, &prefix)));
  FLOE_REQUIRE(!prefix, "the folder '%s' holds only " CHECKPOINT_WAY_OUT, folder);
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
  FLOE_REQUIRE(!is_checkpoint, "'%s' is " CHECKPOINT_WAY_OUT, prefix);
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
  return *file ? FLOE_OK : refuse_folder(arena, path);
}

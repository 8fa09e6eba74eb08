#include "convert/saved_model/serving_import.h"

#include "convert/saved_model/signature_import.h"
#include "platform/path.h"
#include "tensor/deferred.h"

// The value under `key` in the map that is the field `tag`. Its `data` is NULL if there is none.
static floe_bytes look_up(floe_bytes message, uint32_t tag, const char *key) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field entry;
  floe_bytes found = {0};
  while (floe_wire_next_of(&reader, tag, &entry)) {
    if (floe_bytes_is(floe_wire_first(entry.bytes, FLOE_PB_MAP_KEY), key)) {
      found = floe_wire_first(entry.bytes, FLOE_PB_MAP_VALUE);
    }
  }
  return found;
}

// Reads the values of a collection. All kinds of list have them under the same tag.
static floe_wire_reader read_collection(floe_bytes meta_graph, const char *key, uint32_t kind) {
  floe_bytes collection = look_up(meta_graph, FLOE_PB_META_GRAPH_DEF_COLLECTION_DEF, key);
  return floe_wire_read(floe_wire_first(collection, kind));
}

static bool next_member(floe_wire_reader *collection, floe_field *member) {
  return floe_wire_next_of(collection, FLOE_PB_COLLECTION_DEF_NODE_LIST_VALUE, member);
}

static floe_status add_initializer(floe_arena *arena, floe_bytes name, floe_serving *serving) {
  int index;
  const char *node;
  FLOE_TRY(floe_arena_text(arena, floe_split_tensor_name(name, &index), &node));
  return FLOE_PUSH(arena, &serving->initializers, node);
}

// Takes the nodes of a collection, unless there are initializers already.
static floe_status try_initializers(floe_arena *arena, floe_bytes meta_graph, const char *key,
                                    floe_serving *serving) {
  if (serving->initializers.count) {
    return FLOE_OK;
  }
  floe_wire_reader nodes = read_collection(meta_graph, key, FLOE_PB_COLLECTION_DEF_NODE_LIST);
  floe_field node;
  while (next_member(&nodes, &node)) {
    FLOE_TRY(add_initializer(arena, node.bytes, serving));
  }
  return floe_wire_finish(&nodes);
}

// A session bundle's AssetFile has the same wire form as an AssetFileDef.
static floe_status add_asset(floe_arena *arena, floe_bytes message, floe_serving *serving) {
  floe_asset asset;
  floe_bytes tensor = floe_wire_first(message, FLOE_PB_ASSET_FILE_DEF_TENSOR_INFO);
  floe_bytes filename = floe_wire_first(message, FLOE_PB_ASSET_FILE_DEF_FILENAME);
  FLOE_TRY(
      floe_arena_text(arena, floe_wire_first(tensor, FLOE_PB_TENSOR_INFO_NAME), &asset.tensor));
  FLOE_TRY(floe_arena_text(arena, filename, &asset.filename));
  return FLOE_PUSH(arena, &serving->assets, asset);
}

// Takes the assets of a collection, unless there are some already.
static floe_status try_assets(floe_arena *arena, floe_bytes meta_graph, const char *key,
                              floe_serving *serving) {
  if (serving->assets.count) {
    return FLOE_OK;
  }
  floe_wire_reader assets = read_collection(meta_graph, key, FLOE_PB_COLLECTION_DEF_ANY_LIST);
  floe_field any;
  while (next_member(&assets, &any)) {
    FLOE_TRY(add_asset(arena, floe_wire_first(any.bytes, FLOE_PB_ANY_VALUE), serving));
  }
  return floe_wire_finish(&assets);
}

floe_status floe_import_initializers_and_assets(floe_arena *arena, floe_bytes meta_graph,
                                                floe_serving *serving) {
  floe_bytes signature =
      look_up(meta_graph, FLOE_PB_META_GRAPH_DEF_SIGNATURE_DEF, FLOE_INIT_OP_SIGNATURE);
  floe_bytes output = look_up(signature, FLOE_PB_SIGNATURE_DEF_OUTPUTS, FLOE_INIT_OP_SIGNATURE);
  floe_bytes name = floe_wire_first(output, FLOE_PB_TENSOR_INFO_NAME);
  if (name.size) {
    FLOE_TRY(add_initializer(arena, name, serving));
  }
  FLOE_TRY(try_initializers(arena, meta_graph, FLOE_MAIN_OP_COLLECTION, serving));
  FLOE_TRY(try_initializers(arena, meta_graph, FLOE_LEGACY_INIT_OP_COLLECTION, serving));
  floe_wire_reader reader = floe_wire_read(meta_graph);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_META_GRAPH_DEF_ASSET_FILE_DEF, &field)) {
    FLOE_TRY(add_asset(arena, field.bytes, serving));
  }
  FLOE_TRY(floe_wire_finish(&reader));
  return try_assets(arena, meta_graph, FLOE_ASSETS_COLLECTION, serving);
}

// While it is trained, a model lists the constants that hold the paths of its files.
static floe_status add_training_assets(floe_module *module, floe_bytes meta_graph) {
  floe_arena *arena = &module->arena;
  floe_wire_reader tensors =
      read_collection(meta_graph, "asset_filepaths", FLOE_PB_COLLECTION_DEF_NODE_LIST);
  floe_field name;
  while (next_member(&tensors, &name)) {
    int index;
    const floe_node *node =
        floe_graph_find(module->main, floe_split_tensor_name(name.bytes, &index));
    floe_tensor *path = node && node->output_count ? floe_value_constant(&node->outputs[0]) : NULL;
    if (path && path->dtype == FLOE_STRING && path->count == 1) {
      floe_asset asset;
      FLOE_TRY(floe_tensor_load(path));
      FLOE_TRY(floe_arena_text(arena, name.bytes, &asset.tensor));
      FLOE_TRY(floe_arena_text(arena, *(const floe_bytes *)path->data, &asset.filename));
      FLOE_TRY(floe_arena_text(arena, floe_path_base(asset.filename), &asset.filename));
      FLOE_TRY(FLOE_PUSH(arena, &module->serving.assets, asset));
    }
  }
  return floe_wire_finish(&tensors);
}

static floe_status import_meta_file_conventions(floe_importer *importer, floe_bytes meta_graph) {
  floe_module *module = importer->module;
  floe_serving *serving = &module->serving;
  FLOE_TRY(try_initializers(&module->arena, meta_graph, "serving_init_op", serving));
  FLOE_TRY(try_initializers(&module->arena, meta_graph, "table_initializer", serving));
  FLOE_TRY(try_assets(&module->arena, meta_graph, "serving_assets", serving));
  if (!serving->assets.count) {
    FLOE_TRY(add_training_assets(module, meta_graph));
  }
  floe_wire_reader signatures =
      read_collection(meta_graph, "serving_signatures", FLOE_PB_COLLECTION_DEF_ANY_LIST);
  floe_field any;
  if (serving->signatures.count || !next_member(&signatures, &any)) {
    return FLOE_OK;
  }
  return floe_import_bundle_signatures(importer, floe_wire_first(any.bytes, FLOE_PB_ANY_VALUE));
}

floe_status floe_import_tags(floe_arena *arena, floe_bytes meta_graph, floe_names *tags) {
  floe_wire_reader reader =
      floe_wire_read(floe_wire_first(meta_graph, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF));
  floe_field field;
  *tags = (floe_names){0};
  while (floe_wire_next_of(&reader, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF_TAGS, &field)) {
    const char *tag;
    FLOE_TRY(floe_arena_text(arena, field.bytes, &tag));
    FLOE_TRY(FLOE_PUSH(arena, tags, tag));
  }
  return floe_wire_finish(&reader);
}

static floe_status import_saver(floe_importer *importer, floe_bytes message, floe_saver *saver) {
  FLOE_SCOPED_BUFFER(others);
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  *saver = (floe_saver){"", ""};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_SAVER_DEF_FILENAME_TENSOR_NAME) {
      FLOE_TRY(floe_import_name(importer, field.bytes, &saver->filename_tensor));
    } else if (field.tag == FLOE_PB_SAVER_DEF_SAVE_TENSOR_NAME) {
      FLOE_TRY(floe_import_name(importer, field.bytes, &saver->save_tensor));
    } else if (field.tag == FLOE_PB_SAVER_DEF_RESTORE_OP_NAME) {
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &saver->restore_op));
    } else {
      floe_import_keep_unknown(&others, &field);
    }
  }
  return floe_import_finish(importer, &reader, &others, &saver->unknown_fields);
}

static floe_status import_fields(floe_importer *importer, floe_bytes meta_graph) {
  FLOE_SCOPED_BUFFER(others);
  floe_serving *serving = &importer->module->serving;
  floe_wire_reader reader = floe_wire_read(meta_graph);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    floe_bytes key = {0};
    floe_bytes value = {0};
    bool is_signature = field.tag == FLOE_PB_META_GRAPH_DEF_SIGNATURE_DEF;
    if (is_signature) {
      FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &value));
    }
    if (is_signature && !floe_bytes_is(key, FLOE_INIT_OP_SIGNATURE)) {
      FLOE_TRY_IN(floe_import_signature(importer, key, value), "signature '%.*s'", FLOE_SHOW(key));
    } else if (field.tag == FLOE_PB_META_GRAPH_DEF_SAVER_DEF) {
      FLOE_TRY(import_saver(importer, field.bytes, &serving->saver));
    } else if (field.tag != FLOE_PB_META_GRAPH_DEF_GRAPH_DEF && !importer->for_execution) {
      floe_import_keep_unknown(&others, &field);
    }
  }
  return floe_import_finish(importer, &reader, &others, &serving->other_fields);
}

floe_status floe_import_serving(floe_importer *importer, floe_bytes meta_graph, bool is_meta_file) {
  floe_module *module = importer->module;
  module->serving.is_present = true;
  module->serving.object_graph =
      floe_wire_first(meta_graph, FLOE_PB_META_GRAPH_DEF_OBJECT_GRAPH_DEF);
  FLOE_TRY(import_fields(importer, meta_graph));
  FLOE_TRY(floe_import_tags(&module->arena, meta_graph, &module->serving.tags));
  FLOE_TRY(floe_import_initializers_and_assets(&module->arena, meta_graph, &module->serving));
  if (is_meta_file) {
    FLOE_TRY(import_meta_file_conventions(importer, meta_graph));
  }
  return floe_sort_signatures(&module->serving);
}

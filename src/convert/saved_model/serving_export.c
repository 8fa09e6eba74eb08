// The MetaGraphDef and the SavedModel around a graph.

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/export.h"
#include "convert/saved_model/serving_import.h"

// Which of the things that `other_fields` says are no longer so.
typedef struct {
  bool initializers;
  bool assets;
} changes;

static floe_status find_changes(const floe_serving *serving, changes *changed) {
  FLOE_SCOPED_ARENA(scratch);
  floe_serving old = {0};
  FLOE_TRY(floe_import_initializers_and_assets(&scratch, serving->other_fields, &old));
  *changed = (changes){old.initializers.count != serving->initializers.count,
                       old.assets.count != serving->assets.count};
  for (size_t i = 0; !changed->initializers && i < old.initializers.count; i++) {
    changed->initializers =
        !floe_text_equal(old.initializers.items[i], serving->initializers.items[i]);
  }
  for (size_t i = 0; !changed->assets && i < old.assets.count; i++) {
    const floe_asset *asset = &serving->assets.items[i];
    changed->assets = !floe_text_equal(old.assets.items[i].tensor, asset->tensor) ||
                      !floe_text_equal(old.assets.items[i].filename, asset->filename);
  }
  return FLOE_OK;
}

static floe_status export_meta_info(const floe_serving *serving, const char *default_tag,
                                    floe_rope *rope) {
  uint32_t tag = FLOE_PB_META_GRAPH_DEF_META_INFO_DEF_TAGS;
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF);
  floe_wire_reader reader =
      floe_wire_read(floe_wire_first(serving->other_fields, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF));
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    floe_wire_put_raw(rope, field.tag == tag ? (floe_bytes){0} : field.raw);
  }
  for (size_t i = 0; i < serving->tags.count; i++) {
    floe_wire_put_text(rope, tag, serving->tags.items[i]);
  }
  floe_export_text(rope, tag, serving->tags.count ? NULL : default_tag);
  floe_wire_end(rope, whole);
  return floe_wire_finish(&reader);
}

static void export_endpoint(floe_rope *rope, uint32_t tag, const floe_endpoint *endpoint) {
  static const uint32_t sparse_tags[] = {FLOE_PB_TENSOR_INFO_COO_SPARSE_VALUES_TENSOR_NAME,
                                         FLOE_PB_TENSOR_INFO_COO_SPARSE_INDICES_TENSOR_NAME,
                                         FLOE_PB_TENSOR_INFO_COO_SPARSE_DENSE_SHAPE_TENSOR_NAME};
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  if (endpoint->form == FLOE_FORM_DENSE) {
    floe_export_text(rope, FLOE_PB_TENSOR_INFO_NAME, endpoint->tensor);
  }
  floe_export_number(rope, FLOE_PB_TENSOR_INFO_DTYPE, endpoint->dtype);
  if (endpoint->shape.kind == FLOE_ATTR_SHAPE) {
    floe_export_shape(rope, FLOE_PB_TENSOR_INFO_TENSOR_SHAPE, &endpoint->shape);
  }
  if (endpoint->form == FLOE_FORM_SPARSE) {
    floe_wire_mark parts = floe_wire_begin(rope, FLOE_PB_TENSOR_INFO_COO_SPARSE);
    for (size_t i = 0; i < FLOE_MIN(endpoint->component_count, FLOE_COUNT(sparse_tags)); i++) {
      floe_export_text(rope, sparse_tags[i], endpoint->components[i].tensor);
    }
    floe_wire_end(rope, parts);
  } else if (endpoint->form == FLOE_FORM_COMPOSITE) {
    floe_wire_mark parts = floe_wire_begin(rope, FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR);
    floe_export_bytes(rope, FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR_TYPE_SPEC, endpoint->type_spec);
    for (size_t i = 0; i < endpoint->component_count; i++) {
      export_endpoint(rope, FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR_COMPONENTS,
                      &endpoint->components[i]);
    }
    floe_wire_end(rope, parts);
  }
  floe_wire_end(rope, whole);
}

static void export_endpoints(floe_rope *rope, uint32_t tag, const floe_endpoints *endpoints) {
  for (size_t i = 0; i < endpoints->count; i++) {
    floe_wire_mark entry = floe_export_begin_entry(rope, tag, endpoints->items[i].key);
    export_endpoint(rope, FLOE_PB_MAP_VALUE, &endpoints->items[i]);
    floe_wire_end(rope, entry);
  }
}

static void export_defaults(floe_rope *rope, const floe_endpoints *inputs) {
  for (size_t i = 0; i < inputs->count; i++) {
    const floe_endpoint *input = &inputs->items[i];
    if (input->default_value.size) {
      floe_wire_mark entry =
          floe_export_begin_entry(rope, FLOE_PB_SIGNATURE_DEF_DEFAULTS, input->key);
      floe_wire_put_bytes(rope, FLOE_PB_MAP_VALUE, input->default_value);
      floe_wire_end(rope, entry);
    }
  }
}

void floe_export_signature_def(const floe_signature *signature, floe_rope *rope) {
  export_endpoints(rope, FLOE_PB_SIGNATURE_DEF_INPUTS, &signature->inputs);
  export_endpoints(rope, FLOE_PB_SIGNATURE_DEF_OUTPUTS, &signature->outputs);
  floe_export_text(rope, FLOE_PB_SIGNATURE_DEF_METHOD_NAME, signature->method_name);
  export_defaults(rope, &signature->inputs);
  floe_wire_put_raw(rope, signature->unknown_fields);
}

static void export_signature(floe_rope *rope, const floe_signature *signature) {
  floe_wire_mark entry =
      floe_export_begin_entry(rope, FLOE_PB_META_GRAPH_DEF_SIGNATURE_DEF, signature->key);
  floe_wire_mark value = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
  floe_export_signature_def(signature, rope);
  floe_wire_end(rope, value);
  floe_wire_end(rope, entry);
}

static void export_saver(floe_rope *rope, const floe_saver *saver) {
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_META_GRAPH_DEF_SAVER_DEF);
  floe_export_text(rope, FLOE_PB_SAVER_DEF_FILENAME_TENSOR_NAME, saver->filename_tensor);
  floe_export_text(rope, FLOE_PB_SAVER_DEF_SAVE_TENSOR_NAME, saver->save_tensor);
  floe_export_text(rope, FLOE_PB_SAVER_DEF_RESTORE_OP_NAME, saver->restore_op);
  floe_wire_put_raw(rope, saver->unknown_fields);
  floe_wire_end(rope, whole);
}

static void export_asset(floe_rope *rope, const floe_asset *asset) {
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_META_GRAPH_DEF_ASSET_FILE_DEF);
  export_endpoint(rope, FLOE_PB_ASSET_FILE_DEF_TENSOR_INFO,
                  &(floe_endpoint){.tensor = asset->tensor});
  floe_export_text(rope, FLOE_PB_ASSET_FILE_DEF_FILENAME, asset->filename);
  floe_wire_end(rope, whole);
}

// Loaders of every age know this collection, while only newer ones know the signature.
static void export_main_op(floe_rope *rope, const char *node) {
  floe_wire_mark entry =
      floe_export_begin_entry(rope, FLOE_PB_META_GRAPH_DEF_COLLECTION_DEF, FLOE_MAIN_OP_COLLECTION);
  floe_wire_mark value = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
  floe_wire_mark list = floe_wire_begin(rope, FLOE_PB_COLLECTION_DEF_NODE_LIST);
  floe_wire_put_text(rope, FLOE_PB_COLLECTION_DEF_NODE_LIST_VALUE, node);
  floe_wire_end(rope, list);
  floe_wire_end(rope, value);
  floe_wire_end(rope, entry);
}

// Appends to a GraphDef a NoOp that waits for all initializers.
static floe_status export_group(const floe_module *module, floe_arena *arena, floe_rope *rope,
                                const char **name) {
  *name = "init_all";
  for (int number = 1; floe_graph_find(module->main, floe_bytes_of(*name)); number++) {
    FLOE_TRY(floe_arena_printf(arena, name, "init_all_%d", number));
  }
  floe_wire_mark node = floe_wire_begin(rope, FLOE_PB_GRAPH_DEF_NODE);
  floe_wire_put_text(rope, FLOE_PB_NODE_DEF_NAME, *name);
  floe_wire_put_text(rope, FLOE_PB_NODE_DEF_OP, "NoOp");
  for (size_t i = 0; i < module->serving.initializers.count; i++) {
    floe_wire_mark input = floe_wire_begin(rope, FLOE_PB_NODE_DEF_INPUT);
    floe_buffer_printf(&rope->buffer, "^%s", module->serving.initializers.items[i]);
    floe_wire_end(rope, input);
  }
  floe_wire_end(rope, node);
  return FLOE_OK;
}

static bool is_superseded(const floe_field *field, changes changed) {
  floe_bytes key = floe_wire_first(field->bytes, FLOE_PB_MAP_KEY);
  switch (field->tag) {
  case FLOE_PB_META_GRAPH_DEF_META_INFO_DEF:
    return true;
  case FLOE_PB_META_GRAPH_DEF_SIGNATURE_DEF:
    return changed.initializers;
  case FLOE_PB_META_GRAPH_DEF_ASSET_FILE_DEF:
    return changed.assets;
  case FLOE_PB_META_GRAPH_DEF_COLLECTION_DEF:
    return floe_bytes_is(key, FLOE_ASSETS_COLLECTION)
               ? changed.assets
               : changed.initializers && (floe_bytes_is(key, FLOE_MAIN_OP_COLLECTION) ||
                                          floe_bytes_is(key, FLOE_LEGACY_INIT_OP_COLLECTION));
  default:
    return false;
  }
}

floe_status floe_export_meta_graph(const floe_module *module, const floe_export_options *options,
                                   floe_rope *rope) {
  FLOE_SCOPED_ARENA(scratch);
  const floe_serving *serving = &module->serving;
  changes changed;
  FLOE_TRY(find_changes(serving, &changed));
  FLOE_TRY(export_meta_info(serving, options->default_tag, rope));
  size_t initializer_count = changed.initializers ? serving->initializers.count : 0;
  const char *main_op = initializer_count ? serving->initializers.items[0] : NULL;
  floe_wire_mark graph = floe_wire_begin(rope, FLOE_PB_META_GRAPH_DEF_GRAPH_DEF);
  FLOE_TRY(floe_export_graph_def(module, options, rope));
  if (initializer_count > 1) {
    FLOE_TRY(export_group(module, &scratch, rope, &main_op));
  }
  floe_wire_end(rope, graph);
  if (serving->saver.restore_op) {
    export_saver(rope, &serving->saver);
  }
  if (main_op) {
    export_main_op(rope, main_op);
  }
  for (size_t i = 0; i < serving->signatures.count; i++) {
    export_signature(rope, &serving->signatures.items[i]);
  }
  for (size_t i = 0; changed.assets && i < serving->assets.count; i++) {
    export_asset(rope, &serving->assets.items[i]);
  }
  floe_wire_reader reader = floe_wire_read(serving->other_fields);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    floe_wire_put_raw(rope, is_superseded(&field, changed) ? (floe_bytes){0} : field.raw);
  }
  return floe_export_finish(rope);
}

floe_status floe_export_saved_model(const floe_module *module, const floe_export_options *options,
                                    floe_rope *rope) {
  floe_bytes before = {module->serving.other_graphs.data, 0};
  floe_bytes after = module->serving.other_graphs;
  floe_wire_reader reader = floe_wire_read(after);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_SAVED_MODEL_META_GRAPHS, &field)) {
    if (field.bytes.size == 0) {
      before.size = (size_t)(field.raw.data - before.data);
      after = reader.rest;
    }
  }
  floe_wire_put_varint(rope, FLOE_PB_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION, 1);
  floe_wire_put_raw(rope, before);
  floe_wire_mark graph = floe_wire_begin(rope, FLOE_PB_SAVED_MODEL_META_GRAPHS);
  FLOE_TRY(floe_export_meta_graph(module, options, rope));
  floe_wire_end(rope, graph);
  floe_wire_put_raw(rope, after);
  return floe_export_finish(rope);
}

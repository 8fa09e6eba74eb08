#include "convert/keras/files.h"

#include "convert/foreign.h"
#include "convert/keras/config.h"
#include "convert/keras/import.h"
#include "convert/keras/weights.h"
#include "proto/scanner.h"

static bool contains(floe_bytes bytes, const char *part) {
  return memmem(bytes.data, bytes.size, part, strlen(part)) != NULL;
}

static bool is_architecture(floe_bytes text) {
  text = floe_skip_byte_order_mark(text);
  while (text.size && floe_is_space(text.data[0])) {
    text = floe_bytes_skip(text, 1);
  }
  // TensorFlow.js keeps an architecture inside its own JSON.
  return floe_bytes_starts_with(text, "{") && contains(text, "\"class_name\"") &&
         !contains(text, "\"modelTopology\"");
}

bool floe_is_keras_file(floe_bytes name, floe_bytes contents) {
  if (floe_bytes_starts_with(contents, FLOE_ZIP_MAGIC)) {
    // Keras writes its metadata first, and does not compress it.
    floe_bytes head = {contents.data, FLOE_MIN(contents.size, 512)};
    return floe_has_ending(name, ".keras") || contains(head, "\"keras_version\"");
  }
  return floe_bytes_starts_with(contents, FLOE_HDF5_MAGIC) || is_architecture(contents);
}

static floe_status open_hdf5(floe_arena *arena, floe_mapping *mapping, keras_file *file) {
  const char *config;
  FLOE_TRY(floe_hdf5_open(arena, mapping, mapping->bytes, &file->weights));
  FLOE_TRY(floe_keras_text_attribute(arena, file->weights, "keras_version", &file->version));
  FLOE_TRY(floe_keras_text_attribute(arena, file->weights, "backend", &file->backend));
  FLOE_TRY(floe_keras_text_attribute(arena, file->weights, "model_config", &config));
  return config ? floe_keras_parse(arena, floe_bytes_of(config), &file->architecture) : FLOE_OK;
}

static floe_status parse_member(floe_arena *arena, floe_zip *archive, const char *name,
                                json_t **json) {
  floe_zip_member member;
  FLOE_TRY(floe_zip_read(archive, name, &member));
  FLOE_REQUIRE(member.mapping, "this zip archive is no Keras file: it lacks '%s'", name);
  FLOE_TRY_IN(floe_keras_parse(arena, member.contents, json), "'%s'", name);
  return FLOE_OK;
}

static floe_status open_archive(floe_arena *arena, floe_mapping *mapping, keras_file *file) {
  json_t *metadata = NULL;
  floe_zip_member weights;
  FLOE_TRY(floe_zip_open(arena, mapping, &file->archive));
  FLOE_TRY(parse_member(arena, file->archive, "config.json", &file->architecture));
  FLOE_TRY(parse_member(arena, file->archive, "metadata.json", &metadata));
  file->version = floe_keras_member(metadata, "keras_version");
  FLOE_TRY(floe_zip_read(file->archive, "model.weights.h5", &weights));
  FLOE_REQUIRE(weights.mapping, "this Keras file lacks 'model.weights.h5'");
  return floe_hdf5_open(arena, weights.mapping, weights.contents, &file->weights);
}

floe_status floe_keras_open(floe_arena *arena, floe_mapping *mapping, keras_file *file) {
  *file = (keras_file){0};
  if (floe_bytes_starts_with(mapping->bytes, FLOE_HDF5_MAGIC)) {
    return open_hdf5(arena, mapping, file);
  }
  if (floe_bytes_starts_with(mapping->bytes, FLOE_ZIP_MAGIC)) {
    return open_archive(arena, mapping, file);
  }
  if (floe_is_lfs_pointer(mapping->bytes)) {
    return floe_foreign_refuse(floe_foreign_by_contents(mapping->bytes));
  }
  FLOE_REQUIRE(is_architecture(mapping->bytes), "this is no .h5 or .keras file");
  FLOE_TRY(floe_keras_parse(arena, mapping->bytes, &file->architecture));
  file->version = floe_keras_member(file->architecture, "keras_version");
  file->backend = floe_keras_member(file->architecture, "backend");
  // Keras 3 writes no version here, nor does Keras 2 inside a .keras file.
  if (!file->version) {
    file->version = contains(mapping->bytes, "\"batch_input_shape\"") ? "2.15" : "3.0";
  }
  return FLOE_OK;
}

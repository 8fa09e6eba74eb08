// Makes a tree of layers from an architecture.

#include "base/listing.h"
#include "convert/keras/config.h"
#include "convert/keras/layer.h"

#define LAYERS(name) extern const keras_kind floe_keras_##name##_kinds[];
#define OPERATIONS LAYERS
#include "convert/keras/tables.def"
#undef LAYERS
#undef OPERATIONS

static const struct {
  const keras_kind *kinds;
  bool has_operations;
} tables[] = {
#define LAYERS(name) {floe_keras_##name##_kinds, false},
#define OPERATIONS(name) {floe_keras_##name##_kinds, true},
#include "convert/keras/tables.def"
};

// Layers of Keras 2 that stand for the TensorFlow function that their config names.
#define FUNCTION_LAYERS "TFOpLambda|SlicingOpLambda"

static floe_status index_kinds(keras_importer *importer) {
  for (size_t i = 0; i < FLOE_COUNT(tables); i++) {
    floe_map *map = &importer->kinds[tables[i].has_operations];
    for (const keras_kind *kind = tables[i].kinds; kind->names; kind++) {
      floe_bytes name;
      for (const char *names = kind->names; floe_keras_next_name(&names, &name);) {
        FLOE_TRY(floe_map_put(importer->builder.arena, map, name, (void *)kind));
      }
    }
  }
  return FLOE_OK;
}

// Whether the entry says that its class is not Keras's. Only newer files name the module.
static bool is_from_elsewhere(const json_t *entry) {
  const char *module = floe_keras_member(entry, "module");
  if (!module) {
    return json_is_null(json_object_get(entry, "module"));
  }
  return !floe_keras_is_own_module(module);
}

// The name of a TensorFlow function, without the modules that many are exported from twice.
static const char *function_name(const char *name) {
  static const char *const modules[] = {"compat.v1.", "math.", "nn.", "linalg.", "dtypes."};
  for (size_t i = 0; i < FLOE_COUNT(modules); i++) {
    if (floe_bytes_starts_with(floe_bytes_of(name), modules[i])) {
      name += strlen(modules[i]);
    }
  }
  return name;
}

// Sets `kind`, which stays NULL for an unknown one, and gives the name that it was looked up by.
static const char *find_kind(keras_layer *self) {
  const char *name = self->class_name;
  if (floe_keras_find_name(FUNCTION_LAYERS, name) >= 0) {
    self->is_operation = true;
    name = function_name(floe_keras_text(self, "function", name));
  } else if (floe_keras_is_3(self)) {
    // Add, say, is both a layer and an operation, and a .h5 file does not name their modules.
    self->is_operation = !json_object_get(self->config, "trainable") &&
                         floe_map_find(&self->importer->kinds[true], floe_bytes_of(name));
  } else {
    self->is_operation = floe_text_equal(name, "TensorFlowOpLayer");
  }
  bool is_registered = floe_bytes_starts_with(floe_bytes_of(name), "Custom>");
  floe_bytes key = floe_bytes_skip(floe_bytes_of(name), is_registered ? strlen("Custom>") : 0);
  const keras_kind *kind = floe_map_find(&self->importer->kinds[self->is_operation], key);
  if (kind && (!is_registered || (kind->traits & KERAS_IS_CUSTOM)) &&
      !is_from_elsewhere(self->entry)) {
    self->kind = kind;
  }
  return name;
}

// A policy is "float32", "mixed_float16" or "int8_from_float32", or an object that says the same.
static void read_policy(keras_layer *self) {
  const json_t *policy = json_object_get(self->config, "dtype");
  const json_t *config = json_object_get(policy, "config");
  const char *name = config ? floe_keras_member(config, "name") : json_string_value(policy);
  const char *mode = floe_keras_member(config, "mode");
  if (mode) {
    name = floe_keras_member(config, "source_name");
  } else if (name && strstr(name, "_from_")) {
    mode = name;
    name = strstr(name, "_from_") + strlen("_from_");
  }
  self->is_quantized = mode && self->kind->declare && !(self->kind->traits & KERAS_IS_MODEL);
  if (self->is_quantized && (!floe_bytes_starts_with(floe_bytes_of(mode), "int8") ||
                             !(self->kind->traits & KERAS_QUANTIZES))) {
    KERAS_UNSUPPORTED(self, "it is quantized to '%s', which floe does not read", mode);
  }
  if (name && floe_bytes_starts_with(floe_bytes_of(name), "mixed_")) {
    name += strlen("mixed_");
  }
  // Early versions wrote the type of the layer's input here, or nothing.
  floe_dtype dtype = floe_keras_dtype(name);
  self->dtype = floe_dtype_is(dtype, FLOE_KIND_FLOAT) ? dtype : FLOE_FLOAT32;
}

static void declare_parts(keras_layer *self) {
  keras_importer *importer = self->importer;
  if (++importer->depth > FLOE_MAX_NESTING) {
    floe_builder_fail(self->builder, FLOE_LIMIT, "layers are nested more than %d deep",
                      FLOE_MAX_NESTING);
  }
  if (!self->is_operation) {
    read_policy(self);
  }
  if (self->kind->declare && !self->builder->status) {
    self->kind->declare(self);
  }
  // A layer may serve as another's activation.
  const json_t *activation = json_object_get(self->config, "activation");
  if (json_is_object(json_object_get(activation, "config"))) {
    floe_keras_add_child(self, "activation", activation);
  }
  importer->depth--;
}

static keras_layer *make_layer(keras_importer *importer, const json_t *entry) {
  floe_builder *builder = &importer->builder;
  keras_layer *self;
  if (!floe_builder_check(builder, FLOE_NEW(builder->arena, self, 1))) {
    return NULL;
  }
  *self = (keras_layer){importer,
                        builder,
                        NULL,
                        entry,
                        json_object_get(entry, "config"),
                        floe_keras_member(entry, "class_name"),
                        .dtype = FLOE_FLOAT32};
  if (!self->class_name || !self->config) {
    KERAS_INVALID(self, "the architecture has a layer without a class or a config");
    return NULL;
  }
  self->name = floe_keras_member(entry, "name");
  self->name = self->name ? self->name : floe_keras_member(self->config, "name");
  self->name = self->name ? self->name : self->class_name;
  self->is_trainable = !json_is_false(json_object_get(self->config, "trainable"));
  const char *kind_name = find_kind(self);
  if (!self->kind) {
    floe_listing_add(importer->refused, "'%.200s' (%.200s)", self->name, kind_name);
    return NULL;
  }
  declare_parts(self);
  if (builder->status) {
    builder->status = floe_annotate(builder->status, "layer '%.200s'", self->name);
    return NULL;
  }
  return self;
}

keras_layer *floe_keras_declare(keras_importer *importer, const json_t *entry) {
  floe_builder *builder = &importer->builder;
  if (!importer->kinds[0].used) {
    floe_builder_check(builder, index_kinds(importer));
  }
  if (!floe_builder_step(builder)) {
    return NULL;
  }
  // A layer that several models share is described in each, under one number.
  const json_t *id = json_object_get(entry, "shared_object_id");
  if (!json_is_integer(id)) {
    return make_layer(importer, entry);
  }
  const char *key = floe_builder_printf(builder, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
  keras_layer *layer = floe_map_find(&importer->shared_layers, floe_bytes_of(key));
  if (!layer) {
    layer = make_layer(importer, entry);
    floe_builder_check(
        builder, floe_map_put(builder->arena, &importer->shared_layers, floe_bytes_of(key), layer));
  }
  return layer;
}

void floe_keras_add_weight(keras_layer *self, const char *name, enum keras_weight_role role) {
  FLOE_BUILDER_PUSH(self->builder, &self->weights, (keras_weight){name, role});
}

static void add_child(keras_layer *self, keras_child child, const json_t *entry) {
  child.layer = floe_keras_declare(self->importer, entry);
  if (child.layer) {
    FLOE_BUILDER_PUSH(self->builder, &self->children, child);
  }
}

void floe_keras_add_child(keras_layer *self, const char *attribute, const json_t *entry) {
  add_child(self, (keras_child){attribute}, entry);
}

void floe_keras_add_children(keras_layer *self, const char *attribute, const json_t *entries) {
  if (!json_array_size(entries)) {
    KERAS_INVALID(self, "it lists no %s", attribute);
  }
  for (size_t i = 0; i < json_array_size(entries); i++) {
    add_child(self, (keras_child){attribute, .is_listed = true}, json_array_get(entries, i));
  }
}

keras_layer *floe_keras_child(keras_layer *self, const char *attribute) {
  for (size_t i = 0; i < self->children.count; i++) {
    if (floe_text_equal(self->children.items[i].attribute, attribute)) {
      return self->children.items[i].layer;
    }
  }
  return NULL;
}

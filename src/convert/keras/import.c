#include "convert/keras/import.h"

#include <stdlib.h>

#include "base/listing.h"
#include "convert/keras/files.h"
#include "convert/keras/model.h"
#include "convert/keras/weights.h"

// The GraphDef's versions, as TensorFlow 2.19 writes them.
#define PRODUCER 2129
#define MIN_CONSUMER 12

#define WAY_OUT "load it in Keras, write a SavedModel with model.export(FOLDER), and pass that"

static floe_status read_version(keras_importer *importer, const char *version) {
  FLOE_REQUIRE(version, "the file does not say which version of Keras wrote it");
  char *rest;
  long major = strtol(version, &rest, 10);
  long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
  if (major < 2 || major > 3 || minor < 0 || minor > 999) {
    return floe_fail(FLOE_UNSUPPORTED, "Keras %.20s wrote it, and floe reads Keras 2 and 3; %s",
                     version, WAY_OUT);
  }
  importer->version = KERAS_VERSION((int)major, (int)minor);
  importer->is_tf_keras = importer->version >= KERAS_VERSION(2, 4) || strstr(version, "-tf");
  return FLOE_OK;
}

// Takes the builder's error.
static floe_status take_status(floe_builder *builder) {
  floe_status status = builder->status;
  builder->status = FLOE_OK;
  return status;
}

// Adds an input or an output to the signature. A name that is taken gets a number, as in Keras.
static void add_endpoint(floe_endpoints *endpoints, floe_map *keys, const char *name,
                         floe_term *x) {
  floe_builder *builder = x->builder;
  const char *key = floe_builder_printf(builder, "%s", name);
  for (int i = 1; floe_map_find(keys, floe_bytes_of(key)) && floe_builder_step(builder); i++) {
    key = floe_builder_printf(builder, "%s_%d", name, i);
  }
  if (!floe_builder_check(builder, floe_map_put(builder->arena, keys, floe_bytes_of(key), x))) {
    return;
  }
  floe_endpoint endpoint = {
      key, .tensor = floe_builder_printf(builder, "%s:%d", x->value->node->name, x->value->index),
      x->dtype, floe_builder_shape(builder, &x->shape)};
  floe_builder_check(builder, FLOE_PUSH(&builder->module->arena, endpoints, endpoint));
}

static floe_terms add_inputs(keras_layer *model, floe_signature *signature) {
  floe_builder *builder = model->builder;
  keras_ends ends = floe_keras_model_inputs(model);
  floe_terms inputs = {0};
  floe_map keys = {0};
  for (size_t i = 0; i < ends.count; i++) {
    keras_layer *layer = ends.items[i].layer;
    floe_shape shape = floe_keras_input_shape(layer);
    if (shape.rank < 0) {
      KERAS_INVALID(layer, "the file does not give the shape of the model's input; " WAY_OUT);
    }
    // An input's own type may be a policy that is not the name of a type.
    floe_dtype dtype = floe_keras_dtype(floe_keras_member(layer->config, "dtype"));
    floe_attrs attrs = ATTRS({"dtype", floe_attr_type(dtype ? dtype : FLOE_FLOAT32)},
                             {"shape", floe_builder_shape(builder, &shape)});
    const char *name = floe_keras_node_name(builder, "", ends.items[i].name);
    floe_term *input = floe_builder_node(builder, name, "Placeholder", attrs, NULL, 0);
    input = floe_term_declare(input, &shape);
    add_endpoint(&signature->inputs, &keys, ends.items[i].name, input);
    FLOE_BUILDER_PUSH(builder, &inputs, input);
  }
  return inputs;
}

// A node that waits until each stateful layer has stored its last state, or NULL if there is none.
static floe_term *store_states(keras_importer *importer) {
  floe_builder *builder = &importer->builder;
  if (!importer->stateful_layers.count) {
    return NULL;
  }
  floe_term *all = floe_builder_node(builder, "store_states", "NoOp", (floe_attrs){0}, NULL, 0);
  for (size_t i = 0; i < importer->stateful_layers.count; i++) {
    const keras_layer *layer = importer->stateful_layers.items[i];
    for (size_t k = 0; !builder->status && k < layer->variables.count; k++) {
      floe_term *store = OP("AssignVariableOp", layer->variables.items[k], layer->states.items[k]);
      if (!builder->status) {
        floe_builder_check(builder, floe_node_add_control(all->value->node, store->value->node));
      }
    }
  }
  return all;
}

static void add_outputs(keras_layer *model, floe_terms results, floe_signature *signature) {
  keras_ends ends = floe_keras_model_outputs(model);
  floe_term *stored = store_states(model->importer);
  floe_map keys = {0};
  for (size_t i = 0; !model->builder->status && i < results.count; i++) {
    floe_term *result = stored ? floe_term_after(results.items[i], stored) : results.items[i];
    add_endpoint(&signature->outputs, &keys, ends.items[FLOE_MIN(i, ends.count - 1)].name, result);
  }
}

static floe_status lower_model(keras_layer *model) {
  floe_module *module = model->builder->module;
  floe_signature signature = {FLOE_DEFAULT_SIGNATURE, "tensorflow/serving/predict"};
  keras_call call = {add_inputs(model, &signature)};
  floe_keras_lower(model, &call);
  add_outputs(model, call.results, &signature);
  FLOE_TRY(take_status(model->builder));
  module->producer = PRODUCER;
  module->min_consumer = MIN_CONSUMER;
  module->serving.is_present = true;
  FLOE_TRY(FLOE_PUSH(&module->arena, &module->serving.tags, "serve"));
  return FLOE_PUSH(&module->arena, &module->serving.signatures, signature);
}

static floe_status import_model(keras_importer *importer, const keras_file *file,
                                const keras_file *weights) {
  FLOE_SCOPED_LISTING(refused);
  FLOE_TRY(read_version(importer, file->version));
  const char *backend = weights->backend ? weights->backend : file->backend;
  importer->is_theano = backend && floe_text_equal(backend, "theano");
  importer->assets = weights->archive ? weights->archive : file->archive;
  importer->refused = &refused;
  keras_layer *model = floe_keras_declare(importer, file->architecture);
  importer->refused = NULL;
  FLOE_TRY(take_status(&importer->builder));
  if (!model || refused.count) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "floe runs no stored code, and does not know the layer%s %s; " WAY_OUT,
                     refused.count > 1 ? "s" : "", floe_listing_finish(&refused));
  }
  FLOE_REQUIRE(model->kind->traits & KERAS_IS_MODEL, "this is one layer (%s), and no model",
               model->class_name);
  FLOE_TRY(floe_keras_load_weights(model, weights->weights));
  return lower_model(model);
}

floe_status floe_keras_import(floe_mapping *model, floe_mapping *weights, floe_module **module) {
  FLOE_SCOPED_ARENA(scratch);
  keras_file file;
  FLOE_TRY(floe_keras_open(&scratch, model, &file));
  if (!file.architecture) {
    return floe_advise(floe_fail(FLOE_INVALID, "this HDF5 file holds no Keras model, though it may "
                                               "hold the weights of one"),
                       "pass the architecture's .json, and name this file with {checkpoint}");
  }
  keras_file other = file;
  if (weights) {
    FLOE_TRY_IN(floe_keras_open(&scratch, weights, &other), "'%s'", weights->path);
    FLOE_REQUIRE(other.weights, "'%s' holds no weights", weights->path);
  }
  keras_importer importer = {0};
  FLOE_TRY(floe_module_create(module));
  floe_builder_open(&importer.builder, &scratch, *module);
  floe_status status = import_model(&importer, &file, &other);
  floe_builder_close(&importer.builder);
  return status;
}

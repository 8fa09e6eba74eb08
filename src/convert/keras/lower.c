// What the calls of all layers have in common: names, types, masks and checks.

#include <ctype.h>

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// Longer names are cut, so that deep models cannot make names take much memory.
#define MAX_NAME_LENGTH 500

const char *floe_keras_node_name(floe_builder *builder, const char *scope, const char *name) {
  char *text = (char *)floe_builder_printf(builder, "%.*s%s%.*s", MAX_NAME_LENGTH, scope,
                                           *name ? "" : "unnamed", MAX_NAME_LENGTH, name);
  for (char *next = text; *next; next++) {
    bool is_alphanumeric = isascii(*next) && isalnum(*next);
    if (next == text && !is_alphanumeric) {
      *next = '.';
    } else if (!is_alphanumeric && !strchr("_.-/", *next)) {
      *next = '_';
    }
  }
  return text;
}

// Keras 3 stores the masks that reach a layer as its argument "mask".
static void attach_masks(keras_layer *self) {
  floe_terms inputs = self->call->inputs;
  const json_t *masks = floe_keras_setting(self, "mask");
  keras_reference reference;
  bool is_list = json_is_array(masks) && !floe_keras_read_reference(masks, &reference);
  for (size_t i = 0; i < (is_list ? inputs.count : 1); i++) {
    const json_t *mask = is_list ? json_array_get(masks, i) : masks;
    if (mask && !json_is_null(mask)) {
      inputs.items[i] = floe_term_masked(inputs.items[i], floe_keras_value(self, mask, FLOE_BOOL));
    }
  }
}

static void prepare_inputs(keras_layer *self) {
  unsigned traits = self->kind->traits;
  floe_terms inputs = self->call->inputs;
  bool takes_many = self->is_operation || (traits & KERAS_MANY_INPUTS);
  if (!inputs.count || (inputs.count > 1 && !takes_many)) {
    KERAS_INVALID(self, "it is given %zu inputs", inputs.count);
    return;
  }
  attach_masks(self);
  for (size_t i = 0; i < inputs.count; i++) {
    floe_term *x = inputs.items[i];
    bool is_kept = self->is_operation || (traits & KERAS_KEEPS_TYPES) ||
                   ((traits & KERAS_KEEPS_INTEGERS) && !floe_dtype_is(x->dtype, FLOE_KIND_FLOAT));
    if (x->shape.rank < 0) {
      KERAS_UNSUPPORTED(self, "the rank of its input is not known");
    } else if (!is_kept) {
      inputs.items[i] = floe_term_cast(x, self->dtype);
    }
  }
}

static void lower_call(keras_layer *self) {
  keras_call *call = self->call;
  unsigned traits = self->kind->traits;
  if (!self->kind->lower) {
    KERAS_UNSUPPORTED(self, "floe runs it only inside an RNN layer");
  }
  if (self->importer->is_training && (traits & KERAS_DIFFERS_IN_TRAINING)) {
    KERAS_UNSUPPORTED(self, "it is called with training=True");
  }
  prepare_inputs(self);
  // The first result's place.
  if (!FLOE_BUILDER_PUSH(self->builder, &call->results, NULL)) {
    return;
  }
  floe_term *x = call->inputs.items[0];
  floe_term *first = self->kind->lower(self, x);
  call->results.items[0] = first;
  bool keeps_mask =
      (traits & KERAS_KEEPS_MASK) || ((traits & KERAS_KEEPS_MASK_IN_3) && floe_keras_is_3(self));
  for (size_t i = 0; !(traits & KERAS_SETS_MASK) && i < call->results.count; i++) {
    floe_term *mask = i == 0 && keeps_mask ? x->mask : NULL;
    call->results.items[i] = floe_term_masked(call->results.items[i], mask);
  }
  floe_keras_check_all_read(self);
}

void floe_keras_lower(keras_layer *layer, keras_call *call) {
  floe_builder *builder = layer->builder;
  keras_importer *importer = layer->importer;
  if (importer->depth >= FLOE_MAX_NESTING) {
    floe_builder_fail(builder, FLOE_LIMIT, "layers are nested more than %d deep", FLOE_MAX_NESTING);
  }
  if (!floe_builder_step(builder)) {
    return;
  }
  const char *outer_scope = builder->scope;
  bool was_training = importer->is_training;
  bool is_outermost = importer->depth++ == 0;
  layer->call = call;
  if (!is_outermost) {
    const char *name = floe_keras_node_name(builder, outer_scope, layer->name);
    builder->scope = floe_builder_printf(builder, "%s/", name);
  }
  // In Keras 3, predicting overrides what a call was given.
  if (!floe_keras_is_3(layer)) {
    importer->is_training = floe_keras_flag(layer, "training", was_training);
  }
  lower_call(layer);
  if (builder->status && !is_outermost) {
    builder->status =
        floe_annotate(builder->status, "layer '%.200s' (%s)", layer->name, layer->class_name);
  }
  layer->call = NULL;
  importer->depth--;
  importer->is_training = was_training;
  builder->scope = outer_scope;
}

floe_term *floe_keras_apply(keras_layer *layer, floe_term *x) {
  keras_call call = {{&x, 1}};
  floe_keras_lower(layer, &call);
  if (call.results.count != 1) {
    KERAS_INVALID(layer, "layer '%s' has several outputs where one is needed", layer->name);
  }
  return layer->builder->status ? &layer->builder->failed : call.results.items[0];
}

void floe_keras_add_result(keras_layer *self, floe_term *result) {
  FLOE_BUILDER_PUSH(self->builder, &self->call->results, result);
}

floe_term *floe_keras_stored_weight(keras_layer *self, const char *name) {
  for (size_t i = 0; i < self->weights.count; i++) {
    const keras_weight *weight = &self->weights.items[i];
    if (floe_text_equal(weight->name, name)) {
      const char *node = floe_keras_node_name(self->builder, self->builder->scope, name);
      return floe_builder_constant(self->builder, node, weight->value);
    }
  }
  return NULL;
}

floe_term *floe_keras_weight(keras_layer *self, const char *name) {
  floe_term *stored = floe_keras_stored_weight(self, name);
  return stored ? floe_term_cast(stored, self->dtype) : NULL;
}

bool floe_keras_expect_rank(floe_term *x, int rank) {
  if (x->shape.rank != rank) {
    floe_builder_fail(x->builder, FLOE_INVALID, "it has %s where it needs a tensor of rank %d",
                      floe_shape_show(&x->shape).text, rank);
  }
  return !x->builder->status;
}

floe_term *floe_keras_channels_to_last(keras_layer *self, floe_term *x) {
  return floe_keras_is_channels_first(self) ? floe_term_move_axis(x, 1, -1) : x;
}

floe_term *floe_keras_channels_from_last(keras_layer *self, floe_term *x) {
  return floe_keras_is_channels_first(self) ? floe_term_move_axis(x, -1, 1) : x;
}

floe_term *floe_keras_bias_and_activation(keras_layer *self, floe_term *x) {
  floe_term *bias = floe_keras_weight(self, "bias");
  if (bias) {
    x = OP(bias->shape.rank == 1 && x->shape.rank > 1 ? "BiasAdd" : "AddV2", x, bias);
  }
  return floe_keras_activate(self, "activation", "linear", floe_keras_channels_from_last(self, x));
}

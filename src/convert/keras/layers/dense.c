// Layers that multiply by a matrix, or look rows up in one.

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// Keras quantizes symmetrically, and adds its epsilon to a range before it divides by it.
#define INT8_RANGE 127
#define EPSILON 1e-7

// The labels of "ab,bc->ac".
typedef struct {
  floe_bytes input;
  floe_bytes kernel;
  floe_bytes output;
} labels;

static labels split_equation(keras_layer *self, const char *equation) {
  const char *comma = strchr(equation, ',');
  const char *arrow = comma ? strstr(comma, "->") : NULL;
  if (!arrow) {
    KERAS_INVALID(self, "its equation '%s' does not have two operands and a result", equation);
    return (labels){{""}, {""}, {""}};
  }
  return (labels){{equation, (size_t)(comma - equation)},
                  {comma + 1, (size_t)(arrow - comma - 1)},
                  floe_bytes_of(arrow + 2)};
}

static bool has_label(floe_bytes among, char label) {
  return label != '.' && memchr(among.data, label, among.size);
}

// The axes of a tensor with labels `own` whose labels are, or are not, among `others`. Those after
// an ellipsis count from the end.
static floe_integers axes_by_label(floe_bytes own, floe_bytes others, bool are_among) {
  floe_integers axes = {0};
  bool is_past_ellipsis = false;
  for (size_t i = 0; i < own.size && axes.count < FLOE_MAX_RANK; i++) {
    is_past_ellipsis |= own.data[i] == '.';
    if (own.data[i] != '.' && has_label(others, own.data[i]) == are_among) {
      axes.items[axes.count++] = (int64_t)i - (is_past_ellipsis ? (int64_t)own.size : 0);
    }
  }
  return axes;
}

static floe_term *multiply(const char *equation, floe_term *x, floe_term *kernel) {
  return equation ? floe_term_einsum(equation, x, kernel) : floe_term_product(x, kernel);
}

// Whether the inputs are quantized too, as they are unless the "quantization_config" says not.
static bool quantizes_inputs(keras_layer *self) {
  const json_t *config = json_object_get(floe_keras_setting(self, "quantization_config"), "config");
  const json_t *quantizer = json_object_get(config, "activation_quantizer");
  if (!json_is_object(quantizer)) {
    return !json_is_null(quantizer);
  }
  const json_t *settings = json_object_get(quantizer, "config");
  const json_t *range = json_object_get(settings, "value_range");
  if (!floe_keras_has_class(quantizer, "AbsMaxQuantizer") ||
      json_number_value(json_array_get(range, 0)) != -INT8_RANGE ||
      json_number_value(json_array_get(range, 1)) != INT8_RANGE ||
      json_number_value(json_object_get(settings, "epsilon")) != EPSILON) {
    KERAS_UNSUPPORTED(self, "it quantizes its inputs in a way of its own");
  }
  return true;
}

// Keras rounds each row of the input to 8 bits too. The integers are multiplied as floats here.
static floe_term *project_quantized(keras_layer *self, const char *name, const char *equation,
                                    floe_term *x) {
  floe_term *kernel = floe_term_cast(floe_keras_stored_weight(self, name), FLOE_FLOAT32);
  floe_term *scale = floe_keras_weight(self, floe_builder_printf(self->builder, "%s_scale", name));
  if (!scale) {
    return &self->builder->failed;
  }
  if (!quantizes_inputs(self)) {
    return OP("RealDiv", multiply(equation, x, floe_term_cast(kernel, x->dtype)), scale);
  }
  floe_integers summed = INTEGERS(-1);
  if (equation) {
    labels parts = split_equation(self, equation);
    summed = axes_by_label(parts.input, parts.output, false);
  }
  floe_term *range =
      WITH_NUMBER("AddV2", floe_term_reduce("Max", OP("Abs", x), summed, true), EPSILON);
  floe_term *factor = OP("RealDiv", floe_term_number(x, INT8_RANGE), range);
  floe_term *codes = floe_term_clip(OP("Round", OP("Mul", x, factor)), -INT8_RANGE, INT8_RANGE);
  floe_term *y = multiply(equation, floe_term_cast(codes, FLOE_FLOAT32), kernel);
  if (equation) {
    // The same product with a kernel of one element moves the factors to the result's axes.
    floe_integers ones = {FLOE_MAX(kernel->shape.rank, 0)};
    for (int axis = 0; axis < ones.count; axis++) {
      ones.items[axis] = 1;
    }
    factor = floe_term_einsum(equation, factor, floe_term_reshape(floe_term_number(x, 1), ones));
  }
  return OP("RealDiv", floe_term_cast(y, self->dtype), OP("Mul", factor, scale));
}

floe_term *floe_keras_project(keras_layer *self, const char *kernel, const char *equation,
                              floe_term *x) {
  if (self->is_quantized) {
    return project_quantized(self, kernel, equation, x);
  }
  return multiply(equation, x, floe_keras_weight(self, kernel));
}

static void declare_projection(keras_layer *self, bool has_bias) {
  floe_keras_add_weight(self, "kernel", self->is_quantized ? KERAS_FIXED : KERAS_TRAINED);
  if (has_bias) {
    floe_keras_add_weight(self, "bias", KERAS_TRAINED);
  }
  if (self->is_quantized) {
    floe_keras_add_weight(self, "kernel_scale", KERAS_FIXED);
  }
}

static void declare_dense(keras_layer *self) {
  declare_projection(self, floe_keras_flag(self, "use_bias", true));
}

static floe_term *lower_dense(keras_layer *self, floe_term *x) {
  return floe_keras_bias_and_activation(self, floe_keras_project(self, "kernel", NULL, x));
}

// Each weight counts as -1, 0 or 1. Without a threshold, their mean size gives one and a scale.
static floe_term *lower_ternary_dense(keras_layer *self, floe_term *x) {
  floe_term *kernel = floe_keras_weight(self, "kernel");
  floe_term *size = OP("Abs", kernel);
  floe_term *mean = floe_term_reduce("Mean", size, INTEGERS(0, 1), false);
  bool has_threshold = floe_keras_setting(self, "threshold");
  floe_term *threshold = has_threshold
                             ? floe_term_number(x, floe_keras_number(self, "threshold", 0))
                             : WITH_NUMBER("Mul", mean, 0.5);
  floe_term *signs = floe_term_keep(OP("Greater", size, threshold), OP("Sign", kernel), 0);
  floe_term *y = floe_term_product(x, signs);
  return floe_keras_bias_and_activation(self, has_threshold ? y : OP("Mul", y, mean));
}

static void declare_einsum_dense(keras_layer *self) {
  declare_projection(self, floe_keras_setting(self, "bias_axes"));
}

static floe_term *lower_einsum_dense(keras_layer *self, floe_term *x) {
  floe_keras_setting(self, "output_shape|gptq_unpacked_column_size"); // As the weights' shapes say.
  const char *equation = floe_keras_text(self, "equation", "");
  return floe_keras_bias_and_activation(self, floe_keras_project(self, "kernel", equation, x));
}

static void declare_embedding(keras_layer *self) {
  floe_keras_add_weight(self, "embeddings", self->is_quantized ? KERAS_FIXED : KERAS_TRAINED);
  if (self->is_quantized) {
    floe_keras_add_weight(self, "embeddings_scale", KERAS_FIXED);
  }
}

static floe_term *rows_of(floe_term *matrix, floe_term *indices) {
  return OP("GatherV2", matrix, indices, floe_term_int(indices, 0));
}

static floe_term *lower_embedding(keras_layer *self, floe_term *x) {
  floe_term *indices = x->dtype == FLOE_INT64 ? x : floe_term_cast(x, FLOE_INT32);
  floe_term *table = floe_keras_stored_weight(self, "embeddings");
  if (floe_keras_is_3(self)) {
    // A negative index counts from the end.
    floe_term *wrapped = WITH_NUMBER("AddV2", indices, (double)floe_term_known_dim(table, 0));
    indices = OP("SelectV2", WITH_NUMBER("Less", indices, 0), wrapped, indices);
  }
  floe_term *y = floe_term_cast(rows_of(table, indices), self->dtype);
  floe_term *scale = floe_keras_weight(self, "embeddings_scale");
  if (scale) {
    floe_keras_setting(self, "quantization_config"); // It has no inputs to quantize.
    y = OP("RealDiv", y, floe_term_expand(rows_of(scale, indices), -1));
  }
  bool masks_zero = floe_keras_flag(self, "mask_zero", false);
  return floe_term_masked(y, masks_zero ? WITH_NUMBER("NotEqual", x, 0) : NULL);
}

static void declare_reversible_embedding(keras_layer *self) {
  declare_embedding(self);
  if (!floe_keras_flag(self, "tie_weights", true)) {
    floe_keras_add_weight(self, "reverse_embeddings", KERAS_TRAINED);
  }
}

static floe_term *lower_reversible_embedding(keras_layer *self, floe_term *x) {
  floe_dtype dtype = floe_keras_type(self, "reverse_dtype", self->dtype);
  double cap = floe_keras_number(self, "logit_soft_cap", 0);
  if (!floe_keras_flag(self, "reverse", false)) {
    return lower_embedding(self, x);
  }
  floe_keras_setting(self, "mask_zero");
  floe_term *kernel = floe_keras_weight(self, "reverse_embeddings");
  if (!kernel) {
    kernel = floe_term_move_axis(floe_keras_weight(self, "embeddings"), 0, 1);
  }
  floe_term *y = floe_term_product(floe_term_cast(x, dtype), floe_term_cast(kernel, dtype));
  return cap != 0 ? WITH_NUMBER("Mul", OP("Tanh", WITH_NUMBER("RealDiv", y, cap)), cap) : y;
}

#define EMBEDDING (KERAS_KEEPS_TYPES | KERAS_SETS_MASK)

const keras_kind floe_keras_dense_kinds[] = {
    {"Dense", lower_dense, KERAS_KEEPS_MASK | KERAS_QUANTIZES, declare_dense},
    {"TernaryDense", lower_ternary_dense, KERAS_KEEPS_MASK, declare_dense},
    {"EinsumDense", lower_einsum_dense, KERAS_QUANTIZES, declare_einsum_dense},
    {"Embedding", lower_embedding, EMBEDDING | KERAS_QUANTIZES, declare_embedding},
    {"ReversibleEmbedding", lower_reversible_embedding, EMBEDDING, declare_reversible_embedding},
    {0},
};

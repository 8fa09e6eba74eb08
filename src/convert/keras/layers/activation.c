// Activations: as the setting of a layer, as layers, and as operations.

#include <math.h>

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// A parameter of an activation. Only a layer or an operation that is the activation has one.
static double parameter(keras_layer *self, const char *keys, double otherwise) {
  return self ? floe_keras_number(self, keys, otherwise) : otherwise;
}

static floe_integers axes_of(keras_layer *self) {
  return self ? floe_keras_integers(self, "axis|dim", INTEGERS(-1)) : INTEGERS(-1);
}

static floe_term *leaky(floe_term *x, double slope) {
  return OP_WITH("LeakyRelu", ATTRS({"alpha", floe_attr_float((float)slope)}), x);
}

static floe_term *relu(keras_layer *self, floe_term *x) {
  double slope = parameter(self, "negative_slope|alpha", 0);
  double high = parameter(self, "max_value", INFINITY);
  double threshold = parameter(self, "threshold", 0);
  if (slope != 0 && high == INFINITY && threshold == 0) {
    return leaky(x, slope);
  }
  floe_term *y = threshold != 0 ? floe_term_keep(WITH_NUMBER("Greater", x, threshold), x, 0)
                                : OP(high == 6 ? "Relu6" : "Relu", x);
  if (high != INFINITY && (high != 6 || threshold != 0)) {
    y = floe_term_clip(y, 0, high);
  }
  if (slope == 0) {
    return y;
  }
  floe_term *below = OP("Relu", OP("Sub", floe_term_number(x, threshold), x));
  return OP("Sub", y, WITH_NUMBER("Mul", below, slope));
}

static floe_term *leaky_relu(keras_layer *self, floe_term *x) {
  return leaky(x, parameter(self, "negative_slope|alpha", 0.2));
}

static floe_term *elu(keras_layer *self, floe_term *x) {
  double alpha = parameter(self, "alpha", 1);
  floe_term *y = OP("Elu", x);
  if (alpha == 1) {
    return y;
  }
  return OP("SelectV2", WITH_NUMBER("Greater", x, 0), y, WITH_NUMBER("Mul", y, alpha));
}

static floe_term *celu(keras_layer *self, floe_term *x) {
  double alpha = parameter(self, "alpha", 1);
  floe_term *below = OP("Expm1", WITH_NUMBER("RealDiv", WITH_NUMBER("Minimum", x, 0), alpha));
  return OP("AddV2", WITH_NUMBER("Maximum", x, 0), WITH_NUMBER("Mul", below, alpha));
}

static floe_term *gelu(keras_layer *self, floe_term *x) {
  floe_term *curve;
  if (parameter(self, "approximate", 0) != 0) {
    floe_term *cubic = OP("AddV2", x, WITH_NUMBER("Mul", WITH_NUMBER("Pow", x, 3), 0.044715));
    curve = OP("Tanh", WITH_NUMBER("Mul", cubic, sqrt(2 / M_PI)));
  } else {
    curve = OP("Erf", WITH_NUMBER("Mul", x, M_SQRT1_2));
  }
  return OP("Mul", WITH_NUMBER("Mul", x, 0.5), WITH_NUMBER("AddV2", curve, 1));
}

static floe_term *silu(keras_layer *self, floe_term *x) {
  double beta = parameter(self, "beta", 1);
  return OP("Mul", x, OP("Sigmoid", beta == 1 ? x : WITH_NUMBER("Mul", x, beta)));
}

static floe_term *hard_sigmoid(keras_layer *self, floe_term *x) {
  (void)self;
  return WITH_NUMBER("RealDiv", OP("Relu6", WITH_NUMBER("AddV2", x, 3)), 6);
}

static floe_term *hard_sigmoid_of_keras_2(floe_term *x) {
  return floe_term_clip(WITH_NUMBER("AddV2", WITH_NUMBER("Mul", x, 0.2), 0.5), 0, 1);
}

static floe_term *hard_silu(keras_layer *self, floe_term *x) {
  return OP("Mul", x, hard_sigmoid(self, x));
}

static floe_term *hard_tanh(keras_layer *self, floe_term *x) {
  (void)self;
  return floe_term_clip(x, -1, 1);
}

static floe_term *hard_shrink(keras_layer *self, floe_term *x) {
  double threshold = parameter(self, "threshold", 0.5);
  return floe_term_keep(WITH_NUMBER("Greater", OP("Abs", x), threshold), x, 0);
}

static floe_term *soft_shrink(keras_layer *self, floe_term *x) {
  double threshold = parameter(self, "threshold", 0.5);
  floe_term *shrunk = OP("Sub", x, floe_term_clip(x, -threshold, threshold));
  return floe_term_keep(WITH_NUMBER("Greater", OP("Abs", x), threshold), shrunk, 0);
}

static floe_term *tanh_shrink(keras_layer *self, floe_term *x) {
  (void)self;
  return OP("Sub", x, OP("Tanh", x));
}

static floe_term *mish(keras_layer *self, floe_term *x) {
  (void)self;
  return OP("Mul", x, OP("Tanh", OP("Softplus", x)));
}

static floe_term *log_sigmoid(keras_layer *self, floe_term *x) {
  (void)self;
  return OP("Neg", OP("Softplus", OP("Neg", x)));
}

static floe_term *squareplus(keras_layer *self, floe_term *x) {
  floe_term *root = OP("Sqrt", WITH_NUMBER("AddV2", OP("Square", x), parameter(self, "b", 4)));
  return WITH_NUMBER("Mul", OP("AddV2", x, root), 0.5);
}

static floe_term *sparse_plus(keras_layer *self, floe_term *x) {
  (void)self;
  floe_term *curve = WITH_NUMBER("Mul", OP("Square", OP("Relu", WITH_NUMBER("AddV2", x, 1))), 0.25);
  return OP("SelectV2", WITH_NUMBER("Less", x, 1), curve, x);
}

static floe_term *sparse_sigmoid(keras_layer *self, floe_term *x) {
  (void)self;
  return floe_term_clip(WITH_NUMBER("Mul", WITH_NUMBER("AddV2", x, 1), 0.5), 0, 1);
}

static floe_term *glu(keras_layer *self, floe_term *x) {
  floe_term *halves = floe_term_split(x, axes_of(self).items[0], 2);
  return OP("Mul", halves, OP("Sigmoid", floe_term_result(halves, 1)));
}

static floe_term *softmax(keras_layer *self, floe_term *x) {
  return floe_term_softmax("Softmax", x, axes_of(self));
}

static floe_term *log_softmax(keras_layer *self, floe_term *x) {
  return floe_term_softmax("LogSoftmax", x, axes_of(self));
}

// Subtracts the number that makes the positive rest sum to 1. That is the largest of
// (sum of the k largest elements - 1) / k.
static floe_term *sparsemax(keras_layer *self, floe_term *x) {
  int64_t axis = axes_of(self).items[0];
  x = floe_term_move_axis(x, axis, -1);
  floe_term *sorted = OP("TopKV2", x, floe_term_dim(x, -1));
  floe_term *last = floe_term_int(x, -1);
  floe_term *excess = WITH_NUMBER("Sub", OP("Cumsum", sorted, last), 1);
  floe_term *shares = OP("RealDiv", excess, OP("Cumsum", OP("OnesLike", x), last));
  floe_term *y = OP("Relu", OP("Sub", x, floe_term_reduce("Max", shares, INTEGERS(-1), true)));
  return floe_term_move_axis(y, -1, axis);
}

static floe_term *threshold(keras_layer *self, floe_term *x) {
  floe_term *is_above = WITH_NUMBER("Greater", x, parameter(self, "threshold|theta", 1));
  return floe_term_keep(is_above, x, parameter(self, "default_value|value", 0));
}

static floe_term *lower_plain(keras_layer *self, floe_term *x) {
  return OP(self->kind->op, x);
}

// The first name is that of the activation. Then come those of the operation.
const keras_kind floe_keras_activation_operation_kinds[] = {
    {"celu|Celu", celu},
    {"elu|Elu", elu},
    {"exponential", lower_plain, .op = "Exp"},
    {"gelu|Gelu", gelu},
    {"glu|Glu", glu},
    {"hard_shrink|HardShrink", hard_shrink},
    {"hard_sigmoid|HardSigmoid", hard_sigmoid},
    {"hard_silu|hard_swish|HardSilu", hard_silu},
    {"hard_tanh|HardTanh", hard_tanh},
    {"leaky_relu|LeakyRelu", leaky_relu},
    {"log_sigmoid|LogSigmoid", log_sigmoid},
    {"log_softmax|log_softmax_v2|LogSoftmax", log_softmax},
    {"mish|Mish", mish},
    {"relu|Relu|ReLU", relu},
    {"relu6|Relu6", lower_plain, .op = "Relu6"},
    {"selu|Selu", lower_plain, .op = "Selu"},
    {"sigmoid|Sigmoid", lower_plain, .op = "Sigmoid"},
    {"silu|swish|Silu", silu},
    {"soft_shrink|SoftShrink", soft_shrink},
    {"softmax|softmax_v2|Softmax", softmax},
    {"softplus|Softplus", lower_plain, .op = "Softplus"},
    {"softsign|Softsign", lower_plain, .op = "Softsign"},
    {"sparse_plus|SparsePlus", sparse_plus},
    {"sparse_sigmoid|SparseSigmoid", sparse_sigmoid},
    {"sparsemax|Sparsemax", sparsemax},
    {"squareplus|Squareplus", squareplus},
    {"tanh|Tanh", lower_plain, .op = "Tanh"},
    {"tanh_shrink|TanhShrink", tanh_shrink},
    {"Threshold", threshold},
    {0},
};

static const keras_kind *find_activation(const char *name) {
  for (const keras_kind *kind = floe_keras_activation_operation_kinds; kind->names; kind++) {
    if (floe_keras_find_name(kind->names, name) >= 0) {
      return kind;
    }
  }
  return NULL;
}

floe_term *floe_keras_activate(keras_layer *self, const char *key, const char *otherwise,
                               floe_term *x) {
  const json_t *setting = floe_keras_setting(self, key);
  keras_layer *layer = floe_keras_child(self, key);
  if (layer) {
    return floe_keras_apply(layer, x);
  }
  // A function that is not one of keras.activations has its module named. Only TensorFlow's counts.
  const char *name = setting ? json_string_value(setting) : otherwise;
  const char *module = floe_keras_member(setting, "module");
  if (module && floe_keras_is_own_module(module)) {
    name = floe_keras_member(setting, "config");
  }
  if (name && floe_text_equal(name, "linear")) {
    return x;
  }
  const keras_kind *kind = name ? find_activation(name) : NULL;
  if (!kind) {
    name = name ? name : floe_keras_member(setting, "config");
    return KERAS_UNSUPPORTED(
        self, "floe runs no stored code, and does not know the activation '%s'", name ? name : key);
  }
  if (kind->lower == hard_sigmoid && !floe_keras_is_3(self)) {
    return hard_sigmoid_of_keras_2(x);
  }
  return kind->op ? OP(kind->op, x) : kind->lower(NULL, x);
}

floe_term *floe_keras_masked_softmax(keras_layer *self, floe_term *x, floe_term *mask,
                                     floe_integers axes) {
  bool selects = floe_keras_flag(self, "robust_masking|softmax_robust_masking", false);
  double lowest = x->dtype == FLOE_FLOAT16 ? -3e4 : -1e9;
  if (!mask) {
    return floe_term_softmax("Softmax", x, axes);
  }
  if (!floe_keras_is_3(self) && !selects) {
    floe_term *is_masked = OP("Sub", floe_term_number(x, 1), floe_term_cast(mask, x->dtype));
    return floe_term_softmax("Softmax", OP("AddV2", x, WITH_NUMBER("Mul", is_masked, lowest)),
                             axes);
  }
  if (mask->dtype != FLOE_BOOL) {
    mask = WITH_NUMBER("Greater", mask, 0.5);
  }
  floe_term *y = floe_term_softmax("Softmax", floe_term_keep(mask, x, lowest), axes);
  return floe_keras_is_3(self) ? floe_term_keep(mask, y, 0) : y;
}

static floe_term *lower_softmax(keras_layer *self, floe_term *x) {
  floe_term *mask = floe_keras_operand(self, 1, "mask", FLOE_BOOL);
  return floe_keras_masked_softmax(self, x, mask ? mask : x->mask, axes_of(self));
}

static floe_term *lower_activation(keras_layer *self, floe_term *x) {
  return floe_keras_activate(self, "activation", "linear", x);
}

static floe_term *lower_leaky_relu(keras_layer *self, floe_term *x) {
  return leaky(x, parameter(self, "negative_slope|alpha", 0.3));
}

static void declare_prelu(keras_layer *self) {
  floe_keras_add_weight(self, "alpha", KERAS_TRAINED);
}

static floe_term *lower_prelu(keras_layer *self, floe_term *x) {
  floe_keras_setting(self, "shared_axes"); // The weights' shape says the same.
  floe_term *slope = OP("Neg", floe_keras_weight(self, "alpha"));
  return OP("AddV2", OP("Relu", x), OP("Mul", slope, OP("Relu", OP("Neg", x))));
}

const keras_kind floe_keras_activation_kinds[] = {
    {"Activation", lower_activation, KERAS_KEEPS_MASK | KERAS_KEEPS_INTEGERS},
    {"ELU", elu, KERAS_KEEPS_MASK},
    {"LeakyReLU", lower_leaky_relu, KERAS_KEEPS_MASK},
    {"PReLU", lower_prelu, KERAS_KEEPS_MASK, declare_prelu},
    {"ReLU", relu, KERAS_KEEPS_MASK | KERAS_KEEPS_INTEGERS},
    {"Softmax", lower_softmax, KERAS_KEEPS_MASK},
    {"ThresholdedReLU", threshold, KERAS_KEEPS_MASK},
    {0},
};

// Layers that shift and scale. Those that measure their input do so in at least 32 bits.

#include "convert/keras/layer.h"

#define EPSILON 1e-7 // Keras's own.

void floe_keras_moments(floe_term *x, floe_integers axes, floe_term **mean, floe_term **variance) {
  *mean = floe_term_reduce("Mean", x, axes, true);
  *variance = floe_term_reduce("Mean", OP("SquaredDifference", x, *mean), axes, true);
}

// A weight that spans `axes` of `x`, ready to meet it; or NULL.
static floe_term *weight_along(keras_layer *self, const char *name, floe_term *x,
                               floe_integers axes) {
  floe_term *weight = floe_keras_stored_weight(self, name);
  return weight ? floe_term_spread(floe_term_cast(weight, x->dtype), x, axes) : NULL;
}

static floe_term *inverse_deviation(keras_layer *self, floe_term *variance) {
  return OP("Rsqrt", WITH_NUMBER("AddV2", variance, floe_keras_number(self, "epsilon", 1e-3)));
}

static floe_term *scale_and_shift(keras_layer *self, floe_term *x, floe_integers axes) {
  floe_term *gamma = weight_along(self, "gamma", x, axes);
  floe_term *beta = weight_along(self, "beta", x, axes);
  x = gamma ? OP("Mul", x, gamma) : x;
  return floe_term_cast(beta ? OP("AddV2", x, beta) : x, self->dtype);
}

static void declare_gamma_and_beta(keras_layer *self) {
  bool only_scales = floe_keras_flag(self, "rms_scaling", false);
  if (floe_keras_flag(self, "scale", true) || only_scales) {
    floe_keras_add_weight(self, "gamma", KERAS_TRAINED);
  }
  if (floe_keras_flag(self, "center", true) && !only_scales) {
    floe_keras_add_weight(self, "beta", KERAS_TRAINED);
  }
}

static void declare_batch_normalization(keras_layer *self) {
  declare_gamma_and_beta(self);
  floe_keras_add_weight(self, "moving_mean", KERAS_FIXED);
  floe_keras_add_weight(self, "moving_variance", KERAS_FIXED);
  if (floe_keras_flag(self, "renorm", false)) {
    floe_keras_add_weight(self, "moving_stddev", KERAS_UNUSED);
    floe_keras_add_weight(self, "renorm_mean", KERAS_UNUSED);
    floe_keras_add_weight(self, "renorm_stddev", KERAS_UNUSED);
  }
  floe_keras_setting(self, "momentum|renorm_clipping|renorm_momentum|synchronized|fused");
}

static floe_integers other_axes(floe_term *x, floe_integers axes) {
  floe_integers others = {0};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    bool is_listed = false;
    for (int i = 0; i < axes.count; i++) {
      is_listed |= floe_term_axis(x, axes.items[i]) == axis;
    }
    if (!is_listed) {
      others.items[others.count++] = axis;
    }
  }
  return others;
}

static floe_term *normalize_batch(keras_layer *self, floe_term *x, floe_integers axes) {
  floe_term *mean = weight_along(self, "moving_mean", x, axes);
  floe_term *variance = weight_along(self, "moving_variance", x, axes);
  if (self->importer->is_training && self->is_trainable) {
    floe_keras_moments(x, other_axes(x, axes), &mean, &variance);
  }
  floe_term *gamma = weight_along(self, "gamma", x, axes);
  floe_term *beta = weight_along(self, "beta", x, axes);
  floe_term *factor = inverse_deviation(self, variance);
  factor = gamma ? OP("Mul", factor, gamma) : factor;
  floe_term *shift = OP("Mul", mean, factor);
  shift = beta ? OP("Sub", beta, shift) : OP("Neg", shift);
  return floe_term_cast(OP("AddV2", OP("Mul", x, factor), shift), self->dtype);
}

static floe_term *lower_batch_normalization(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", INTEGERS(-1));
  x = floe_term_widen(x);
  if (axes.count != 1) {
    return normalize_batch(self, x, axes);
  }
  // With its channels last, it folds into a convolution before it.
  floe_term *y = normalize_batch(self, floe_term_move_axis(x, axes.items[0], -1), INTEGERS(-1));
  return floe_term_move_axis(y, -1, axes.items[0]);
}

static floe_term *lower_layer_normalization(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", INTEGERS(-1));
  floe_term *mean;
  floe_term *variance;
  x = floe_term_widen(x);
  floe_keras_moments(x, axes, &mean, &variance);
  floe_term *centered = floe_keras_flag(self, "rms_scaling", false) ? x : OP("Sub", x, mean);
  return scale_and_shift(self, OP("Mul", centered, inverse_deviation(self, variance)), axes);
}

static void declare_gamma(keras_layer *self) {
  floe_keras_add_weight(self, "gamma", KERAS_TRAINED);
}

static floe_term *lower_rms_normalization(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", INTEGERS(-1));
  x = floe_term_widen(x);
  floe_term *square = floe_term_reduce("Mean", OP("Square", x), axes, true);
  return scale_and_shift(self, OP("Mul", x, inverse_deviation(self, square)), axes);
}

static floe_term *lower_group_normalization(keras_layer *self, floe_term *x) {
  int axis = floe_term_axis(x, floe_keras_int(self, "axis", -1));
  int64_t channels = floe_term_known_dim(x, axis);
  int64_t groups = floe_keras_int(self, "groups", 32);
  groups = groups == -1 ? channels : groups;
  if (groups < 1 || channels % groups) {
    return KERAS_INVALID(self, "its channels do not fall into %" PRId64 " groups", groups);
  }
  if (x->mask && !floe_keras_is_3(self)) {
    return KERAS_UNSUPPORTED(self, "it is given a mask");
  }
  floe_term *last = floe_term_move_axis(floe_term_widen(x), axis, -1);
  floe_term *dims = OP("Pack", floe_term_dim(x, 0), floe_term_int(x, -1), floe_term_int(x, groups),
                       floe_term_int(x, channels / groups));
  floe_term *grouped = OP("Reshape", last, dims);
  floe_term *mean;
  floe_term *variance;
  floe_keras_moments(grouped, INTEGERS(1, 3), &mean, &variance);
  floe_term *y = OP("Mul", OP("Sub", grouped, mean), inverse_deviation(self, variance));
  y = floe_term_declare(OP("Reshape", y, OP("Shape", last)), &last->shape);
  return floe_term_move_axis(scale_and_shift(self, y, INTEGERS(-1)), -1, axis);
}

static floe_term *lower_unit_normalization(keras_layer *self, floe_term *x) {
  return floe_term_normalize(x, floe_keras_integers(self, "axis", INTEGERS(-1)),
                             floe_keras_is_3(self) ? 1e-24 : 1e-12);
}

// Statistics that were given are in the config, and those that were measured are weights.
static void declare_normalization(keras_layer *self) {
  if (!floe_keras_setting(self, "mean")) {
    floe_keras_add_weight(self, "mean", KERAS_FIXED);
    floe_keras_add_weight(self, "variance", KERAS_FIXED);
    floe_keras_add_weight(self, "count", KERAS_UNUSED);
  }
}

static floe_term *statistic(keras_layer *self, const char *name, floe_term *x, floe_integers axes) {
  floe_term *value = floe_keras_weight(self, name);
  if (!value) {
    value = floe_keras_value(self, floe_keras_setting(self, name), self->dtype);
  }
  value = floe_term_cast(value, self->dtype);
  if (floe_shape_count(&value->shape) == 1) {
    return floe_term_reshape(value, (floe_integers){0});
  }
  floe_terms dims = {0};
  for (int i = 0; i < axes.count; i++) {
    int axis = floe_term_axis(x, axes.items[i]);
    floe_term_append_dims(&dims, x, axis, axis + 1);
  }
  if (axes.count > 1 && value->shape.rank < axes.count) {
    value = OP("BroadcastTo", value, floe_term_pack(self->builder, dims));
  }
  return floe_term_spread(value, x, axes);
}

static floe_term *lower_normalization(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", (floe_integers){0});
  floe_term *mean = statistic(self, "mean", x, axes);
  floe_term *deviation =
      WITH_NUMBER("Maximum", OP("Sqrt", statistic(self, "variance", x, axes)), EPSILON);
  if (floe_keras_flag(self, "invert", false)) {
    return OP("AddV2", mean, OP("Mul", x, deviation));
  }
  return OP("RealDiv", OP("Sub", x, mean), deviation);
}

static floe_term *lower_rescaling(keras_layer *self, floe_term *x) {
  floe_term *scale = floe_keras_value(self, floe_keras_setting(self, "scale"), x->dtype);
  floe_term *offset = floe_keras_value(self, floe_keras_setting(self, "offset"), x->dtype);
  return OP("AddV2", OP("Mul", x, floe_term_cast(scale, x->dtype)),
            floe_term_cast(offset, x->dtype));
}

// Of ConvNeXt.
static floe_term *lower_layer_scale(keras_layer *self, floe_term *x) {
  floe_keras_setting(self, "init_values|projection_dim");
  return OP("Mul", x, floe_keras_weight(self, "gamma"));
}

const keras_kind floe_keras_normalization_kinds[] = {
    {"BatchNormalization|BatchNormalizationV1|BatchNormalizationV2|SyncBatchNormalization",
     lower_batch_normalization, KERAS_KEEPS_MASK, declare_batch_normalization},
    {"LayerNormalization", lower_layer_normalization, KERAS_KEEPS_MASK, declare_gamma_and_beta},
    {"GroupNormalization", lower_group_normalization, KERAS_KEEPS_MASK, declare_gamma_and_beta},
    {"RMSNormalization", lower_rms_normalization, 0, declare_gamma},
    {"UnitNormalization", lower_unit_normalization, KERAS_KEEPS_MASK},
    {"Normalization", lower_normalization, KERAS_KEEPS_MASK_IN_3, declare_normalization},
    {"Rescaling", lower_rescaling, KERAS_KEEPS_MASK_IN_3},
    {"LayerScale", lower_layer_scale, KERAS_IS_CUSTOM, declare_gamma},
    {0},
};

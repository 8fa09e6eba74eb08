// Pooling over 1 to 3 spatial axes, which the kind's variant counts.

#include "convert/keras/layer.h"

static floe_attr_value pooling_attr(floe_builder *builder, floe_integers sizes) {
  const int64_t *size = sizes.items;
  if (sizes.count == 3) {
    return floe_builder_ints(builder, INTEGERS(1, size[0], size[1], size[2], 1));
  }
  return floe_builder_ints(builder, sizes.count == 2 ? INTEGERS(1, size[0], size[1], 1)
                                                     : INTEGERS(1, 1, size[0], 1));
}

static floe_term *lower_pooling(keras_layer *self, floe_term *x) {
  int rank = self->kind->variant;
  floe_integers sizes = floe_keras_sizes(self, "pool_size", rank, 2);
  floe_integers strides =
      floe_keras_setting(self, "strides") ? floe_keras_sizes(self, "strides", rank, 1) : sizes;
  bool is_same = floe_keras_choice(self, "padding", "valid|same");
  floe_attrs attrs = ATTRS({"ksize", pooling_attr(self->builder, sizes)},
                           {"strides", pooling_attr(self->builder, strides)},
                           {"padding", floe_attr_string(is_same ? "SAME" : "VALID")});
  x = floe_keras_channels_to_last(self, x);
  floe_term *y = OP_WITH(self->kind->op, attrs, rank == 1 ? floe_term_expand(x, 1) : x);
  return floe_keras_channels_from_last(self, rank == 1 ? floe_term_squeeze(y, 1) : y);
}

static floe_integers spatial_axes(keras_layer *self) {
  int first = floe_keras_is_channels_first(self) ? 2 : 1;
  return floe_integers_range(first, first + self->kind->variant);
}

static floe_term *lower_global(keras_layer *self, floe_term *x) {
  floe_keras_expect_rank(x, self->kind->variant + 2);
  return floe_term_reduce(self->kind->op, x, spatial_axes(self),
                          floe_keras_flag(self, "keepdims", false));
}

// Masked steps do not count.
static floe_term *lower_average_of_steps(keras_layer *self, floe_term *x) {
  if (!x->mask) {
    return lower_global(self, x);
  }
  floe_integers axes = spatial_axes(self);
  bool keeps_dims = floe_keras_flag(self, "keepdims", false);
  floe_term *mask = floe_term_expand(x->mask, floe_keras_is_channels_first(self) ? 1 : 2);
  return OP("RealDiv", floe_term_reduce("Sum", floe_term_keep(mask, x, 0), axes, keeps_dims),
            floe_term_reduce("Sum", floe_term_cast(mask, x->dtype), axes, keeps_dims));
}

// Output i of n reads from floor(i * size / n) up to ceil((i + 1) * size / n).
static floe_term *pool_adaptively(keras_layer *self, floe_term *x, int64_t axis, int64_t count) {
  int64_t size = floe_term_known_dim(x, axis);
  floe_terms parts = {0};
  for (int64_t i = 0; i < count && !self->builder->status; i++) {
    floe_term *window =
        floe_term_part(x, axis, i * size / count, floe_divide_up((i + 1) * size, count));
    floe_term *part = floe_term_reduce(self->kind->op, window, INTEGERS(axis), true);
    FLOE_BUILDER_PUSH(self->builder, &parts, part);
  }
  return parts.count ? floe_term_concat(axis, parts.items, parts.count) : x;
}

static floe_term *lower_adaptive(keras_layer *self, floe_term *x) {
  floe_integers axes = spatial_axes(self);
  floe_integers counts = floe_keras_sizes(self, "output_size", axes.count, 1);
  for (int i = 0; i < axes.count; i++) {
    x = pool_adaptively(self, x, axes.items[i], counts.items[i]);
  }
  return x;
}

const keras_kind floe_keras_pooling_kinds[] = {
    {"MaxPooling1D", lower_pooling, .op = "MaxPool", 1},
    {"MaxPooling2D", lower_pooling, .op = "MaxPool", 2},
    {"MaxPooling3D", lower_pooling, .op = "MaxPool3D", 3},
    {"AveragePooling1D", lower_pooling, .op = "AvgPool", 1},
    {"AveragePooling2D", lower_pooling, .op = "AvgPool", 2},
    {"AveragePooling3D", lower_pooling, .op = "AvgPool3D", 3},
    {"GlobalMaxPooling1D", lower_global, .op = "Max", 1},
    {"GlobalMaxPooling2D", lower_global, .op = "Max", 2},
    {"GlobalMaxPooling3D", lower_global, .op = "Max", 3},
    {"GlobalAveragePooling1D", lower_average_of_steps, .op = "Mean", 1},
    {"GlobalAveragePooling2D", lower_global, .op = "Mean", 2},
    {"GlobalAveragePooling3D", lower_global, .op = "Mean", 3},
    {"AdaptiveMaxPooling1D", lower_adaptive, .op = "Max", 1},
    {"AdaptiveMaxPooling2D", lower_adaptive, .op = "Max", 2},
    {"AdaptiveMaxPooling3D", lower_adaptive, .op = "Max", 3},
    {"AdaptiveAveragePooling1D", lower_adaptive, .op = "Mean", 1},
    {"AdaptiveAveragePooling2D", lower_adaptive, .op = "Mean", 2},
    {"AdaptiveAveragePooling3D", lower_adaptive, .op = "Mean", 3},
    {0},
};

// Layers that only move elements. The kind's variant counts the spatial axes.

#include "convert/keras/layer.h"

static floe_term *reshape_rows(floe_term *x, floe_integers row) {
  floe_terms dims = {0};
  floe_term_append_dims(&dims, x, 0, 1);
  // A size of -1 is worked out here if it can be, since later layers may need it.
  int64_t rest = floe_shape_span(&x->shape, 1, x->shape.rank);
  for (int i = 0; i < row.count; i++) {
    rest = row.items[i] > 0 && rest > 0 ? rest / row.items[i] : rest;
  }
  for (int i = 0; i < row.count; i++) {
    floe_term *dim = floe_term_int(x, row.items[i] < 0 ? rest : row.items[i]);
    FLOE_BUILDER_PUSH(x->builder, &dims, dim);
  }
  return OP("Reshape", x, floe_term_pack(x->builder, dims));
}

static floe_term *lower_reshape(keras_layer *self, floe_term *x) {
  return reshape_rows(x, floe_keras_integers(self, "target_shape", (floe_integers){0}));
}

static floe_term *lower_flatten(keras_layer *self, floe_term *x) {
  if (floe_keras_is_channels_first(self) && x->shape.rank > 1) {
    x = floe_term_move_axis(x, 1, -1);
  }
  int64_t size = floe_shape_span(&x->shape, 1, x->shape.rank);
  return size > 0 ? floe_term_reshape(x, INTEGERS(-1, size)) : reshape_rows(x, INTEGERS(-1));
}

static floe_term *lower_permute(keras_layer *self, floe_term *x) {
  floe_term *dims = floe_term_ints(x, floe_keras_integers(self, "dims", (floe_integers){0}));
  return OP("Transpose", x, floe_term_concat(0, TERMS(floe_term_ints(x, INTEGERS(0)), dims)));
}

static floe_term *lower_repeat_vector(keras_layer *self, floe_term *x) {
  floe_term *multiples = floe_term_ints(x, INTEGERS(1, floe_keras_int(self, "n", 1), 1));
  return OP("Tile", floe_term_expand(x, 1), multiples);
}

// A before and an after for each axis.
static floe_integers margins_of(keras_layer *self, const char *key) {
  floe_integers given = floe_keras_integers(self, key, INTEGERS(0));
  floe_integers margins = {2 * self->kind->variant};
  if (given.count != 1 && given.count != self->kind->variant && given.count != margins.count) {
    KERAS_INVALID(self, "its setting '%s' has %d numbers", key, given.count);
  }
  for (int i = 0; i < margins.count; i++) {
    margins.items[i] = given.items[i * given.count / margins.count];
  }
  return margins;
}

static floe_term *lower_zero_padding(keras_layer *self, floe_term *x) {
  floe_keras_expect_rank(x, self->kind->variant + 2);
  x = floe_term_pad(floe_keras_channels_to_last(self, x), 1, margins_of(self, "padding"));
  return floe_keras_channels_from_last(self, x);
}

static floe_term *lower_cropping(keras_layer *self, floe_term *x) {
  floe_integers margins = margins_of(self, "cropping");
  int first = floe_keras_is_channels_first(self) ? 2 : 1;
  for (int i = 0; i < margins.count; i += 2) {
    int64_t after = margins.items[i + 1];
    x = floe_term_slice(x, first + i / 2, floe_term_int(x, margins.items[i]),
                        after ? floe_term_int(x, -after) : NULL);
  }
  return x;
}

static floe_term *lower_repeating(keras_layer *self, floe_term *x) {
  floe_integers factors = floe_keras_sizes(self, "size", self->kind->variant, 2);
  int first = floe_keras_is_channels_first(self) ? 2 : 1;
  for (int i = 0; i < factors.count; i++) {
    x = floe_term_repeat(x, first + i, factors.items[i]);
  }
  return x;
}

static floe_term *lower_up_sampling_2d(keras_layer *self, floe_term *x) {
  floe_integers factors = floe_keras_sizes(self, "size", 2, 2);
  x = floe_keras_channels_to_last(self, x);
  floe_term *size =
      OP("Mul", OP("Pack", floe_term_dim(x, 1), floe_term_dim(x, 2)), floe_term_ints(x, factors));
  floe_term *y = floe_keras_resize(self, x, size, "nearest");
  if (floe_dtype_is(x->dtype, FLOE_KIND_FLOAT)) {
    y = floe_term_cast(y, x->dtype);
  }
  return floe_keras_channels_from_last(self, y);
}

static floe_term *lower_masking(keras_layer *self, floe_term *x) {
  floe_term *differs = WITH_NUMBER("NotEqual", x, floe_keras_number(self, "mask_value", 0));
  floe_term *mask = floe_term_reduce("Any", differs, INTEGERS(-1), false);
  return floe_term_masked(floe_term_keep(floe_term_expand(mask, -1), x, 0), mask);
}

#define MOVES KERAS_KEEPS_INTEGERS

const keras_kind floe_keras_reshape_kinds[] = {
    {"Reshape", lower_reshape, MOVES},
    {"Flatten", lower_flatten, MOVES},
    {"Permute", lower_permute, MOVES},
    {"RepeatVector", lower_repeat_vector, MOVES},
    {"ZeroPadding1D", lower_zero_padding, MOVES, .variant = 1},
    {"ZeroPadding2D", lower_zero_padding, MOVES, .variant = 2},
    {"ZeroPadding3D", lower_zero_padding, MOVES, .variant = 3},
    {"Cropping1D", lower_cropping, MOVES, .variant = 1},
    {"Cropping2D", lower_cropping, MOVES, .variant = 2},
    {"Cropping3D", lower_cropping, MOVES, .variant = 3},
    {"UpSampling1D", lower_repeating, MOVES, .variant = 1},
    {"UpSampling2D", lower_up_sampling_2d, MOVES},
    {"UpSampling3D", lower_repeating, MOVES, .variant = 3},
    {"Masking", lower_masking, MOVES | KERAS_SETS_MASK},
    {0},
};

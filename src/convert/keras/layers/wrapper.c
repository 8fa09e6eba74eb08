// Layers around one other layer.

#include "convert/keras/layer.h"

static void declare_wrapper(keras_layer *self) {
  floe_keras_add_child(self, "layer", floe_keras_setting(self, "layer"));
}

// [batch, steps, ...] becomes [batch * steps, ...].
static floe_term *join_steps(floe_term *x) {
  floe_terms dims = {0};
  floe_term *rows = OP("Mul", floe_term_dim(x, 0), floe_term_dim(x, 1));
  FLOE_BUILDER_PUSH(x->builder, &dims, rows);
  floe_term_append_dims(&dims, x, 2, x->shape.rank);
  return OP("Reshape", x, floe_term_pack(x->builder, dims));
}

// The reverse, with the batch and the steps of `like`.
static floe_term *part_steps(floe_term *y, floe_term *like) {
  floe_terms dims = {0};
  floe_term_append_dims(&dims, like, 0, 2);
  floe_term_append_dims(&dims, y, 1, y->shape.rank);
  return OP("Reshape", y, floe_term_pack(y->builder, dims));
}

// Keras 2 hands masks on in both directions. In Keras 3, the result has the input's or none.
static floe_term *lower_time_distributed(keras_layer *self, floe_term *x) {
  keras_call inner = {0};
  for (size_t i = 0; i < self->call->inputs.count; i++) {
    floe_term *input = self->call->inputs.items[i];
    floe_term *rows =
        floe_term_masked(join_steps(input), input->mask ? join_steps(input->mask) : NULL);
    FLOE_BUILDER_PUSH(self->builder, &inner.inputs, rows);
  }
  floe_keras_lower(floe_keras_child(self, "layer"), &inner);
  floe_term *first = x;
  for (size_t i = 0; !self->builder->status && i < inner.results.count; i++) {
    floe_term *rows = inner.results.items[i];
    floe_term *mask = NULL;
    if (floe_keras_is_3(self)) {
      mask = floe_keras_steps_keep_mask(self) ? x->mask : NULL;
    } else if (rows->mask) {
      mask = part_steps(rows->mask, x);
    } else if (x->mask) {
      mask = floe_term_reduce("Any", x->mask, floe_integers_range(2, x->mask->shape.rank), false);
    }
    floe_term *y = floe_term_masked(part_steps(rows, x), mask);
    if (i) {
      floe_keras_add_result(self, y);
    } else {
      first = y;
    }
  }
  return first;
}

// Training has left the normalized kernel in the inner layer, which the wrapper lists too.
static void declare_spectral_normalization(keras_layer *self) {
  declare_wrapper(self);
  floe_keras_add_weight(self, "vector_u", KERAS_UNUSED);
  floe_keras_setting(self, "power_iterations");
}

static floe_term *lower_inner(keras_layer *self, floe_term *x) {
  return floe_keras_apply(floe_keras_child(self, "layer"), x);
}

const keras_kind floe_keras_wrapper_kinds[] = {
    {"TimeDistributed", lower_time_distributed,
     KERAS_KEEPS_TYPES | KERAS_SETS_MASK | KERAS_MANY_INPUTS, declare_wrapper},
    {"SpectralNormalization", lower_inner,
     KERAS_KEEPS_TYPES | KERAS_SETS_MASK | KERAS_DIFFERS_IN_TRAINING,
     declare_spectral_normalization},
    {0},
};

// What convolutions and pooling share: their attributes, the arithmetic of padding, and the two
// places that an image may have its channels in.

#pragma once

#include "kernels/conv/window.h"
#include "ops/nn/fused_tail.h"

typedef struct floe_window_attrs {
  // The lists have an item for each axis of the images, in their order.
  floe_ints ksize;
  floe_ints strides;
  floe_ints dilations;
  floe_ints rates;
  floe_ints explicit_paddings;
  const char *padding;
  const char *data_format;
  int64_t batch_dims;
  int64_t groups;
  bool include_batch_in_index;
  // Worked out by floe_window_prepare.
  int rank; // Of the images, with one axis for the batch.
  bool is_channels_first;
  bool is_same;
  floe_fused_tail tail;
} floe_window_attrs;

extern const floe_attr_field floe_window_fields[];

// Checks the attributes for images of this rank, which is 3, 4 or 5.
FLOE_MUST_USE floe_status floe_window_prepare(floe_window_attrs *attrs, int rank);

// For passes: the attributes of a convolution or a pooling, read and checked just as the op does
// it. They live in `arena`. NULL for any other node, and for one that its op would refuse.
const floe_window_attrs *floe_node_window(const floe_node *node, floe_arena *arena);

// Whether the `data_format` of any node, such as a BiasAdd, puts the channels before the pixels.
bool floe_node_has_channels_first(const floe_node *node);

// Along an axis of the images.
static inline int64_t floe_window_dilation(const floe_window_attrs *attrs, int axis) {
  return attrs->dilations.count ? attrs->dilations.items[axis] : 1;
}

// Fails unless the list has a positive item for each axis, and 1 for the batch and the channels.
FLOE_MUST_USE floe_status floe_window_check_list(const floe_window_attrs *attrs, floe_ints list,
                                                 const char *name);

// Lays a window of the spatial sizes `filter` over images of a shape that may be partly unknown.
FLOE_MUST_USE floe_status floe_window_measure(const floe_window_attrs *attrs,
                                              const floe_shape *images, const int64_t *filter,
                                              floe_window *window);

// As floe_window_measure, with the sizes of `ksize`.
FLOE_MUST_USE floe_status floe_window_measure_pool(const floe_window_attrs *attrs,
                                                   const floe_shape *images, floe_window *window);

// The shape of the window's output, in the op's format.
floe_shape floe_window_shape(const floe_window_attrs *attrs, const floe_window *window,
                             int64_t channels);

// An operand's shape, with at least the rank known: unknown dimensions fill in where it is not.
FLOE_MUST_USE floe_status floe_ranked_shape(const floe_call *call, int operand, int rank,
                                            floe_shape *shape);

// Kernels want the channels last. These give the elements of an operand so, and a place for those
// of result 0, from which floe_window_deliver then takes them. Nothing is copied if they are last.
FLOE_MUST_USE floe_status floe_window_input(const floe_call *call, int operand, const void **data);
FLOE_MUST_USE floe_status floe_window_output(const floe_call *call, void **data);
void floe_window_deliver(const floe_call *call, const void *data);

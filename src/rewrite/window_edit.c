#include "rewrite/window_edit.h"

#include "ops/nn/window.h"
#include "rewrite/peephole.h"

// Keeps all sums and products of a window's numbers in range.
#define MAX_EXTENT (1 << 24)

static bool is_extent(int64_t number) {
  return number >= 1 && number <= MAX_EXTENT;
}

// The items for height and width. False unless they are in range and the other two are 1.
static bool read_pair(floe_ints list, int first_axis, int64_t pair[2]) {
  int channel_axis = first_axis == 1 ? 3 : 1;
  if (list.count != 4 || list.items[0] != 1 || list.items[channel_axis] != 1) {
    return false;
  }
  floe_copy(pair, list.items + first_axis, 2 * sizeof *pair);
  return is_extent(pair[0]) && is_extent(pair[1]);
}

bool floe_sliding_read(const floe_node *node, floe_sliding *sliding) {
  bool is_pooling = floe_node_is(node, "MaxPool");
  bool slides =
      is_pooling || floe_node_is(node, "Conv2D") || floe_node_is(node, "DepthwiseConv2dNative");
  FLOE_SCOPED_ARENA(scratch);
  const floe_window_attrs *window = slides ? floe_node_window(node, &scratch) : NULL;
  if (!window || !floe_node_is_pure(node) || !floe_text_equal(window->padding, "VALID")) {
    return false;
  }
  int first = window->is_channels_first ? 2 : 1;
  *sliding = (floe_sliding){first, .dilation = {1, 1}};
  if (!read_pair(window->strides, first, sliding->stride)) {
    return false;
  }
  if (is_pooling) {
    return read_pair(window->ksize, first, sliding->filter);
  }
  const floe_shape *filter = floe_value_shape(floe_node_input(node, 1));
  if (filter->rank != 4) {
    return false;
  }
  floe_copy(sliding->filter, filter->dims, sizeof sliding->filter);
  return is_extent(filter->dims[0]) && is_extent(filter->dims[1]) &&
         (!window->dilations.count || read_pair(window->dilations, first, sliding->dilation));
}

// Whether SAME starts at the same place, and gives as many results. With a stride of 1, one size
// stands for all.
static bool is_same_padding(const floe_sliding *self, int axis) {
  int64_t reach = (self->filter[axis] - 1) * self->dilation[axis] + 1;
  int64_t stride = self->stride[axis];
  int64_t size = self->size[axis] < 0 && stride == 1 ? reach : self->size[axis];
  if (size <= 0 || size > INT32_MAX) {
    return false;
  }
  int64_t results = floe_divide_up(size, stride);
  int64_t total = FLOE_MAX((results - 1) * stride + reach - size, 0);
  int64_t room = size + self->padding[axis][0] + self->padding[axis][1] - reach;
  return self->padding[axis][0] == total / 2 && room >= 0 && room / stride + 1 == results;
}

floe_status floe_sliding_pad(const floe_compilation *compilation, floe_node *node,
                             const floe_sliding *sliding, bool *is_done) {
  int64_t amounts[8] = {0};
  bool pads = false;
  *is_done = true;
  for (int i = 0; i < 4; i++) {
    int64_t amount = amounts[2 * sliding->first_axis + i] = sliding->padding[i / 2][i % 2];
    pads |= amount != 0;
    *is_done &= amount >= 0 && amount <= MAX_EXTENT;
  }
  if (!*is_done || !pads) {
    return FLOE_OK;
  }
  if (is_same_padding(sliding, 0) && is_same_padding(sliding, 1)) {
    return floe_node_set_attr(node, "padding", floe_attr_string("SAME"));
  }
  floe_attr_value list;
  *is_done = floe_target_is_lenient(compilation->target);
  if (!*is_done) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_attr_ints(&compilation->module->arena, amounts, FLOE_COUNT(amounts), &list));
  FLOE_TRY(floe_node_set_attr(node, "explicit_paddings", list));
  return floe_node_set_attr(node, "padding", floe_attr_string("EXPLICIT"));
}

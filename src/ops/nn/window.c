#include "ops/nn/window.h"

#include "kernels/math/copy.h"
#include "ops/data_format.h"
#include "ops/kernel.h"

const floe_attr_field floe_window_fields[] = {
    FLOE_FIELD(floe_window_attrs, ksize),
    FLOE_FIELD(floe_window_attrs, strides),
    FLOE_FIELD(floe_window_attrs, dilations),
    FLOE_FIELD(floe_window_attrs, rates),
    FLOE_FIELD(floe_window_attrs, explicit_paddings),
    FLOE_FIELD(floe_window_attrs, padding),
    FLOE_FIELD(floe_window_attrs, data_format),
    FLOE_FIELD(floe_window_attrs, batch_dims),
    FLOE_FIELD(floe_window_attrs, groups),
    FLOE_FIELD(floe_window_attrs, include_batch_in_index),
    {0},
};

static int channel_axis(const floe_window_attrs *attrs) {
  return floe_channel_axis(attrs->is_channels_first, attrs->rank);
}

static int first_spatial_axis(const floe_window_attrs *attrs) {
  return 1 + attrs->is_channels_first;
}

floe_status floe_window_check_list(const floe_window_attrs *attrs, floe_ints list,
                                   const char *name) {
  FLOE_REQUIRE(list.count == attrs->rank, "'%s' must have %d items, not %" PRId64, name,
               attrs->rank, list.count);
  for (int i = 0; i < attrs->rank; i++) {
    FLOE_REQUIRE(list.items[i] > 0 && list.items[i] <= INT32_MAX,
                 "'%s' must hold positive 32-bit numbers, not %" PRId64, name, list.items[i]);
  }
  FLOE_REQUIRE(list.items[0] == 1 && list.items[channel_axis(attrs)] == 1,
               "'%s' must be 1 for the batch and the channels", name);
  return FLOE_OK;
}

static floe_status check_paddings(const floe_window_attrs *attrs) {
  floe_ints paddings = attrs->explicit_paddings;
  int count = floe_text_equal(attrs->padding, "EXPLICIT") ? 2 * attrs->rank : 0;
  FLOE_REQUIRE(paddings.count == count,
               "'explicit_paddings' must have %d items with padding %s, not %" PRId64, count,
               attrs->padding, paddings.count);
  for (int i = 0; i < count; i++) {
    FLOE_REQUIRE(paddings.items[i] >= 0 && paddings.items[i] <= INT32_MAX,
                 "the explicit padding %" PRId64 " is out of range", paddings.items[i]);
    FLOE_REQUIRE(!paddings.items[i] || (i / 2 != 0 && i / 2 != channel_axis(attrs)),
                 "the batch and the channels cannot be padded");
  }
  return FLOE_OK;
}

static bool puts_channels_first(const char *format) {
  return floe_bytes_starts_with(floe_bytes_of(format), "NC") ||
         floe_text_equal(format, "CHANNELS_FIRST");
}

bool floe_node_has_channels_first(const floe_node *node) {
  return puts_channels_first(floe_node_text(node, "data_format", "NHWC"));
}

const floe_window_attrs *floe_node_window(const floe_node *node, floe_arena *arena) {
  const floe_op *op = floe_op_of(node);
  return op && op->fields == floe_window_fields ? floe_node_decode(node, arena) : NULL;
}

floe_status floe_window_prepare(floe_window_attrs *attrs, int rank) {
  const char *format = attrs->data_format ? attrs->data_format : "NHWC";
  if (floe_text_equal(format, "NCHW_VECT_C")) {
    return floe_fail(FLOE_UNSUPPORTED, "the format %s is only for GPUs", format);
  }
  attrs->rank = rank;
  attrs->is_channels_first = puts_channels_first(format);
  attrs->is_same = floe_text_equal(attrs->padding, "SAME");
  if (attrs->rates.count) {
    attrs->dilations = attrs->rates;
  }
  if (attrs->dilations.count) {
    FLOE_TRY(floe_window_check_list(attrs, attrs->dilations,
                                    attrs->rates.count ? "rates" : "dilations"));
  }
  return check_paddings(attrs);
}

static floe_status measure_axis(const floe_window_attrs *attrs, int index, floe_conv_axis *axis) {
  FLOE_REQUIRE(axis->input <= INT32_MAX && axis->filter <= INT32_MAX, "axis %d is too long", index);
  const int64_t *paddings = attrs->explicit_paddings.count
                                ? attrs->explicit_paddings.items + 2 * index
                                : (const int64_t[2]){0};
  int64_t reach = (axis->filter - 1) * axis->dilation + 1;
  if (axis->input < 0 || (axis->filter < 0 && !attrs->is_same)) {
    axis->output = FLOE_UNKNOWN;
  } else if (attrs->is_same) {
    axis->output = floe_divide_up(axis->input, axis->stride);
    axis->padding = FLOE_MAX((axis->output - 1) * axis->stride + reach - axis->input, 0) / 2;
  } else {
    int64_t padded = axis->input + paddings[0] + paddings[1];
    axis->output = (padded - reach + axis->stride) / axis->stride;
    axis->padding = paddings[0];
    FLOE_REQUIRE(axis->output >= 0,
                 "a window of %" PRId64 " does not fit axis %d, of size %" PRId64, reach, index,
                 padded);
  }
  return FLOE_OK;
}

floe_status floe_window_measure(const floe_window_attrs *attrs, const floe_shape *images,
                                const int64_t *filter, floe_window *window) {
  int spatial = attrs->rank - 2;
  *window = (floe_window){
      images->dims[0], images->dims[channel_axis(attrs)], {FLOE_UNIT_AXIS, FLOE_UNIT_AXIS}};
  for (int i = 0; i < spatial; i++) {
    int index = first_spatial_axis(attrs) + i;
    floe_conv_axis *axis = &window->axes[FLOE_WINDOW_AXES - spatial + i];
    *axis = (floe_conv_axis){
        .input = images->dims[index],
        .filter = filter[i],
        .stride = attrs->strides.items[index],
        .dilation = floe_window_dilation(attrs, index),
    };
    FLOE_TRY(measure_axis(attrs, index, axis));
  }
  return FLOE_OK;
}

floe_status floe_window_measure_pool(const floe_window_attrs *attrs, const floe_shape *images,
                                     floe_window *window) {
  return floe_window_measure(attrs, images, attrs->ksize.items + first_spatial_axis(attrs), window);
}

floe_shape floe_window_shape(const floe_window_attrs *attrs, const floe_window *window,
                             int64_t channels) {
  int spatial = attrs->rank - 2;
  floe_shape shape = {attrs->rank, {window->batch}};
  shape.dims[channel_axis(attrs)] = channels;
  for (int i = 0; i < spatial; i++) {
    shape.dims[first_spatial_axis(attrs) + i] = window->axes[FLOE_WINDOW_AXES - spatial + i].output;
  }
  return shape;
}

floe_status floe_ranked_shape(const floe_call *call, int operand, int rank, floe_shape *shape) {
  const floe_shape *given = floe_call_shape(call, operand);
  FLOE_TRY(floe_call_require_rank(call, operand, rank));
  shape->rank = rank;
  for (int i = 0; i < rank; i++) {
    shape->dims[i] = given->rank < 0 ? FLOE_UNKNOWN : given->dims[i];
  }
  return FLOE_OK;
}

// A place for the tensor's elements with the channels last.
static floe_status find_place(const floe_call *call, const floe_tensor *tensor, void **data) {
  const floe_window_attrs *attrs = call->attrs;
  *data = tensor->data;
  if (!attrs->is_channels_first || !tensor->count) {
    return FLOE_OK;
  }
  *data = floe_arena_reserve(floe_call_scratch(call), floe_tensor_size(tensor), 1);
  return *data ? FLOE_OK : floe_no_memory();
}

// Exchanges the channels and the pixels of each image of a tensor whose channels are first.
static void transpose(const floe_call *call, const floe_tensor *tensor, const void *source,
                      void *target) {
  const floe_shape *shape = &tensor->shape;
  int axis = shape->rank - ((const floe_window_attrs *)call->attrs)->rank + 1;
  int64_t channels = shape->dims[axis];
  int64_t pixels = floe_shape_span(shape, axis + 1, shape->rank);
  int64_t rows = source == tensor->data ? pixels : channels;
  int64_t columns = source == tensor->data ? channels : pixels;
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(tensor->dtype));
  floe_walk_add(&walk, floe_shape_span(shape, 0, axis), rows * columns, rows * columns);
  floe_walk_add(&walk, rows, columns, 1);
  floe_walk_add(&walk, columns, 1, rows);
  floe_walk_copy(floe_call_machine(call), &walk, target, source);
}

floe_status floe_window_input(const floe_call *call, int operand, const void **data) {
  const floe_tensor *tensor = call->in[operand];
  void *place;
  FLOE_TRY(find_place(call, tensor, &place));
  if (place != tensor->data) {
    transpose(call, tensor, tensor->data, place);
  }
  *data = place;
  return FLOE_OK;
}

floe_status floe_window_output(const floe_call *call, void **data) {
  return find_place(call, call->out[0], data);
}

void floe_window_deliver(const floe_call *call, const void *data) {
  if (data != call->out[0]->data) {
    transpose(call, call->out[0], data, call->out[0]->data);
  }
}

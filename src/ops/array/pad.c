// Ops that put a border around a tensor.

#include "ops/array/region.h"

#define PADS (FLOE_OP_SELECTS | FLOE_OP_ANY_RANK)

typedef struct {
  const char *mode; // NULL for a constant border.
} pad_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(pad_attrs, mode), {0}};

// How many elements at the edge a mirror leaves out.
static int64_t mirror_gap(const pad_attrs *attrs) {
  return floe_text_equal(attrs->mode, "REFLECT");
}

static floe_status pad_shape(floe_call *call) {
  const pad_attrs *attrs = call->attrs;
  const floe_shape *input = floe_call_shape(call, 0);
  FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, 1), FLOE_SHAPE(input->rank, 2)),
               "paddings of shape %s do not suit a tensor of shape %s",
               floe_shape_show(floe_call_shape(call, 1)).text, floe_shape_show(input).text);
  if (call->in_count > 2) {
    FLOE_TRY(floe_call_require_rank(call, 2, 0));
  }
  floe_ints widths;
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_call_partial_ints(call, 1, &widths));
  FLOE_TRY(floe_shape_of_rank(result, FLOE_MAX(input->rank, floe_operand_dim(call, 1, 0))));
  for (int axis = 0; axis < result->rank; axis++) {
    int64_t dim = floe_operand_dim(call, 0, axis);
    result->dims[axis] = dim;
    for (int i = 2 * axis; i < 2 * axis + 2; i++) {
      if (floe_item_is_unknown(call, widths, i)) {
        result->dims[axis] = FLOE_UNKNOWN;
        continue;
      }
      int64_t width = widths.items[i];
      FLOE_REQUIRE(width >= 0, "the padding %" PRId64 " is negative", width);
      FLOE_REQUIRE(!attrs->mode || dim < 0 || width <= FLOE_MAX(dim - mirror_gap(attrs), 0),
                   "axis %d of shape %s is too short to mirror %" PRId64 " items", axis,
                   floe_shape_show(input).text, width);
      result->dims[axis] = floe_dim_add(result->dims[axis], width);
    }
  }
  return FLOE_OK;
}

// Extends `done`, the part of the result that is written, by `width` places at one end of `axis`.
static void add_border(const floe_call *call, floe_region *done, int axis, int64_t width,
                       bool is_after) {
  const pad_attrs *attrs = call->attrs;
  floe_tensor *result = call->out[0];
  int64_t dim = done->shape.dims[axis];
  floe_region border = *done;
  floe_region_narrow(&border, axis, is_after ? dim : -width, width, 1);
  if (attrs->mode) {
    int64_t gap = mirror_gap(attrs);
    floe_region image = *done;
    floe_region_narrow(&image, axis, is_after ? dim - 1 - gap : width - 1 + gap, width, -1);
    floe_region_copy(call, result, &border, result->data, &image);
  } else {
    floe_region_fill(call, result, &border,
                     call->in_count > 2 ? call->in[2]->data : floe_zero_element(result->dtype));
  }
  floe_region_narrow(done, axis, is_after ? 0 : -width, dim + width, 1);
}

static floe_status pad(floe_call *call) {
  floe_tensor *input = call->in[0];
  if (floe_shape_equal(&input->shape, &call->shapes[0])) {
    floe_call_forward(call, 0, input);
    return FLOE_OK;
  }
  floe_ints widths;
  floe_region done;
  floe_region whole;
  FLOE_TRY(floe_call_ints(call, 1, &widths));
  FLOE_TRY(floe_call_allocate(call, 0, &call->shapes[0]));
  floe_region_whole(&done, &call->shapes[0]);
  floe_region_whole(&whole, &input->shape);
  for (int axis = 0; axis < input->shape.rank; axis++) {
    floe_region_narrow(&done, axis, widths.items[2 * axis], input->shape.dims[axis], 1);
  }
  floe_region_copy(call, call->out[0], &done, input->data, &whole);
  for (int i = 2 * input->shape.rank - 1; i >= 0; i--) {
    if (widths.items[i]) {
      add_border(call, &done, i / 2, widths.items[i], i % 2);
    }
  }
  return FLOE_OK;
}

const floe_op floe_pad_ops[] = {
    {"Pad", pad_shape, pad, PADS, fields},
    {"PadV2", pad_shape, pad, PADS, fields},
    {"MirrorPad", pad_shape, pad, PADS, fields},
    {0},
};

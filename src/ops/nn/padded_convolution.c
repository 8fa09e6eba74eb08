// Convolutions of images that are first padded with their mirror image, and perhaps resized before
// that. Old inference tools made these ops.

#include "kernels/nn/resize.h"
#include "ops/nn/convolution.h"

// The images, the size if they are resized, the paddings and the filter.
static bool resizes(const floe_call *call) {
  return call->in_count == 4;
}

static bool repeats_edge(const floe_call *call) {
  return floe_bytes_is(floe_node_attr(call->kernel->node, "mode")->string, "SYMMETRIC");
}

typedef struct {
  floe_shape resized;
  floe_shape padded;
  floe_ints paddings;
  floe_im2col_conv conv;
} stages;

static floe_status measure_resized(const floe_call *call, floe_shape *shape) {
  FLOE_TRY(floe_ranked_shape(call, 0, 4, shape));
  FLOE_REQUIRE(floe_shape_count(shape) != 0, "the input is empty");
  if (resizes(call)) {
    floe_shape size;
    FLOE_TRY(floe_call_dims(call, 1, &size));
    FLOE_REQUIRE(size.rank < 0 || (size.rank == 2 && size.dims[0] && size.dims[1]),
                 "'size' must be two positive numbers");
    shape->dims[1] = size.rank < 0 ? FLOE_UNKNOWN : size.dims[0];
    shape->dims[2] = size.rank < 0 ? FLOE_UNKNOWN : size.dims[1];
  }
  return FLOE_OK;
}

static floe_status measure(const floe_call *call, stages *all) {
  int operand = call->in_count - 2;
  FLOE_TRY(measure_resized(call, &all->resized));
  FLOE_REQUIRE(floe_shape_compatible(floe_call_shape(call, operand), FLOE_SHAPE(4, 2)),
               "'paddings' must have shape [4,2], not %s",
               floe_shape_show(floe_call_shape(call, operand)).text);
  FLOE_TRY(floe_call_ints(call, operand, &all->paddings));
  all->padded = all->resized;
  for (int i = 0; i < 8; i++) {
    int64_t size = all->resized.dims[i / 2];
    bool is_spatial = i / 2 == 1 || i / 2 == 2;
    int64_t padding = all->paddings.items ? all->paddings.items[i] : is_spatial ? FLOE_UNKNOWN : 0;
    FLOE_REQUIRE(
        !all->paddings.items || !padding ||
            (is_spatial && padding > 0 && (size < 0 || padding < size + repeats_edge(call))),
        "axis %d cannot be padded by %" PRId64, i / 2, padding);
    all->padded.dims[i / 2] = floe_dim_add(all->padded.dims[i / 2], padding);
  }
  return floe_convolution_describe(call, &all->padded, operand + 1, &all->conv);
}

static floe_status padded_shape(floe_call *call) {
  stages all;
  FLOE_TRY(measure(call, &all));
  call->shapes[0] = floe_window_shape(call->attrs, &all.conv.window, all.conv.output_channels);
  return FLOE_OK;
}

// Makes the last target the source, and finds room for a new one of this shape.
static floe_status advance(const floe_call *call, const floe_shape *shape, floe_resize *resize) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(resize->dtype, shape, &size));
  memcpy(resize->input, resize->output, sizeof resize->input);
  memcpy(resize->output, shape->dims + 1, sizeof resize->output);
  resize->source = resize->target;
  resize->target = floe_arena_reserve(floe_call_scratch(call), size, 1);
  return resize->target ? FLOE_OK : floe_no_memory();
}

static floe_status mirror(const floe_call *call, const stages *all, floe_resize *resize) {
  int64_t edge = repeats_edge(call);
  int64_t *indices[2];
  FLOE_TRY(advance(call, &all->padded, resize));
  for (int axis = 0; axis < 2; axis++) {
    int64_t last = resize->input[axis] - 1;
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), indices[axis], (size_t)resize->output[axis]));
    for (int64_t i = 0; i < resize->output[axis]; i++) {
      int64_t at = i - all->paddings.items[2 * axis + 2];
      indices[axis][i] = at < 0 ? -at - edge : at > last ? 2 * last - at + edge : at;
    }
  }
  floe_resize_gather(floe_call_machine(call), resize, indices);
  return FLOE_OK;
}

static floe_status padded(floe_call *call) {
  const floe_tensor *input = call->in[0];
  const int64_t *dims = input->shape.dims;
  stages all;
  FLOE_TRY(measure(call, &all));
  floe_resize resize = {input->dtype, dims[0], dims[3], .output = {dims[1], dims[2]},
                        .target = input->data};
  if (resizes(call)) {
    if (input->dtype != FLOE_FLOAT32) {
      FLOE_TRY(floe_fail_type(input->dtype));
    }
    resize.align_corners = floe_node_attr(call->kernel->node, "resize_align_corners")->flag;
    FLOE_TRY(advance(call, &all.resized, &resize));
    FLOE_TRY(floe_resize_bilinear(floe_call_machine(call), &resize));
  }
  FLOE_TRY(mirror(call, &all, &resize));
  return floe_convolution_run(call, &all.conv, &(floe_epilogue){0}, resize.target,
                              call->out[0]->data);
}

static double padded_flops(const floe_call *call) {
  return floe_weighted_flops(call, call->in_count - 1);
}

static const floe_convolution_kind planar = {4};

const floe_op floe_padded_convolution_ops[] = {
    {"FusedPadConv2D", padded_shape, padded, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, floe_window_fields,
     floe_convolution_prepare, &planar, padded_flops},
    {"FusedResizeAndPadConv2D", padded_shape, padded, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK,
     floe_window_fields, floe_convolution_prepare, &planar, padded_flops},
    {0},
};

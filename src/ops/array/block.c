// Ops that trade an image's space for its batch or its depth.

#include "ops/array/region.h"

typedef struct {
  int64_t block_size;
  const char *data_format;
  floe_ints ksizes;
  floe_ints strides;
  floe_ints rates;
  const char *padding;
} block_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(block_attrs, block_size),
                                         FLOE_FIELD(block_attrs, data_format),
                                         FLOE_FIELD(block_attrs, ksizes),
                                         FLOE_FIELD(block_attrs, strides),
                                         FLOE_FIELD(block_attrs, rates),
                                         FLOE_FIELD(block_attrs, padding),
                                         {0}};

// The variant of the ops whose result is the spacious tensor.
static const bool to_space = true;

static floe_status divide_dim(int64_t *dim, int64_t block) {
  FLOE_REQUIRE(*dim < 0 || block < 0 || *dim % block == 0,
               "the dimension %" PRId64 " does not divide into blocks of %" PRId64, *dim, block);
  *dim = *dim < 0 || block < 0 ? FLOE_UNKNOWN : *dim / block;
  return FLOE_OK;
}

// Pairs place i of `grid` with place start + i * step of `space`, for each i that has both.
static void sample(floe_region *grid, floe_region *space, int axis, int64_t start, int64_t step) {
  int64_t first = start < 0 ? floe_divide_up(-start, step) : 0;
  int64_t room = space->shape.dims[axis] - start;
  int64_t end = room > 0 ? floe_divide_up(room, step) : 0;
  int64_t count = FLOE_MAX(FLOE_MIN(end, grid->shape.dims[axis]) - first, 0);
  floe_region_narrow(grid, axis, first, count, 1);
  floe_region_narrow(space, axis, start + first * step, count, step);
}

// The size of a block along each spatial axis, and the margins before and after that axis.
static floe_status read_blocks(const floe_call *call, floe_shape *blocks, floe_ints *margins) {
  int64_t size = ((const block_attrs *)call->attrs)->block_size;
  *blocks = *FLOE_SHAPE(size, size);
  if (call->in_count == 2) {
    FLOE_TRY(floe_call_require_rank(call, 0, 4));
  } else {
    FLOE_TRY(floe_call_require_rank(call, 1, 1));
  }
  if (call->in_count != 2) {
    FLOE_TRY(floe_call_dims(call, 1, blocks));
  }
  FLOE_REQUIRE(floe_shape_count(blocks) != 0 && blocks->rank < floe_call_shape(call, 0)->rank &&
                   floe_shape_compatible(floe_call_shape(call, call->in_count - 1),
                                         FLOE_SHAPE(blocks->rank, 2)),
               "blocks of %s and their margins do not suit shape %s", floe_shape_show(blocks).text,
               floe_shape_show(floe_call_shape(call, 0)).text);
  return floe_call_partial_ints(call, call->in_count - 1, margins);
}

static floe_status batch_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  floe_shape blocks;
  floe_ints margins;
  FLOE_TRY(read_blocks(call, &blocks, &margins));
  *result = *floe_call_shape(call, 0);
  if (blocks.rank < 0) {
    return floe_shape_of_rank(result, result->rank);
  }
  for (int i = 0; i < blocks.rank; i++) {
    int64_t margin = 0;
    for (int k = 2 * i; k < 2 * i + 2; k++) {
      bool is_unknown = floe_item_is_unknown(call, margins, k);
      FLOE_REQUIRE(is_unknown || margins.items[k] >= 0, "a margin is negative");
      margin = floe_dim_add(margin, is_unknown ? FLOE_UNKNOWN : margins.items[k]);
    }
    int64_t *dim = &result->dims[i + 1];
    if (call->kernel->op->variant) {
      *dim = floe_dim_multiply(*dim, blocks.dims[i]);
      FLOE_REQUIRE(*dim < 0 || (margin <= *dim && *dim < INT64_MAX),
                   "axis %d cannot be cropped by %" PRId64, i + 1, margin);
      *dim = *dim < 0 || margin < 0 ? FLOE_UNKNOWN : *dim - margin;
    } else {
      *dim = floe_dim_add(*dim, margin);
      FLOE_TRY(divide_dim(dim, blocks.dims[i]));
    }
  }
  if (call->kernel->op->variant) {
    return divide_dim(&result->dims[0], floe_shape_count(&blocks));
  }
  result->dims[0] = floe_dim_multiply(result->dims[0], floe_shape_count(&blocks));
  return FLOE_OK;
}

// Each place within a block has a batch of its own.
static floe_status trade_batch(floe_call *call) {
  bool gives_space = call->kernel->op->variant;
  floe_tensor *result = call->out[0];
  const floe_shape *spacious = gives_space ? &result->shape : floe_call_shape(call, 0);
  floe_shape blocks;
  floe_ints margins;
  FLOE_TRY(read_blocks(call, &blocks, &margins));
  if (result->count > call->in[0]->count) {
    floe_fill_elements(call, result, floe_zero_element(result->dtype));
  }
  for (int64_t place = 0; place < floe_shape_count(&blocks); place++) {
    floe_region space;
    floe_region grid;
    floe_region_whole(&space, spacious);
    floe_region_whole(&grid, gives_space ? floe_call_shape(call, 0) : &result->shape);
    floe_region_narrow(&grid, 0, place * spacious->dims[0], spacious->dims[0], 1);
    int64_t rest = place;
    for (int i = blocks.rank - 1; i >= 0; i--) {
      sample(&grid, &space, i + 1, rest % blocks.dims[i] - margins.items[2 * i], blocks.dims[i]);
      rest /= blocks.dims[i];
    }
    floe_region_copy(call, result, gives_space ? &space : &grid, call->in[0]->data,
                     gives_space ? &grid : &space);
  }
  return FLOE_OK;
}

static floe_status depth_shape(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  FLOE_REQUIRE(strlen(attrs->data_format) == 4, "the format must be NHWC or NCHW");
  FLOE_TRY(floe_call_require_rank(call, 0, 4));
  floe_shape *result = &call->shapes[0];
  *result = *FLOE_SHAPE(floe_operand_dim(call, 0, 0), 0, 0, 0);
  for (int axis = 1; axis < 4; axis++) {
    bool is_depth = attrs->data_format[axis] == 'C';
    int64_t factor = floe_dim_multiply(attrs->block_size, is_depth ? attrs->block_size : 1);
    result->dims[axis] = floe_operand_dim(call, 0, axis);
    if (is_depth == (call->kernel->op->variant != NULL)) {
      FLOE_TRY(divide_dim(&result->dims[axis], factor));
    } else {
      result->dims[axis] = floe_dim_multiply(result->dims[axis], factor);
    }
  }
  return FLOE_OK;
}

static floe_status trade_depth(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  bool gives_space = call->kernel->op->variant;
  floe_region space;
  floe_region deep;
  floe_region_whole(&space, gives_space ? &call->shapes[0] : floe_call_shape(call, 0));
  floe_region_whole(&deep, gives_space ? floe_call_shape(call, 0) : &call->shapes[0]);
  int depth_axis = attrs->data_format[1] == 'C' ? 1 : 3;
  int64_t block = attrs->block_size;
  int64_t column = space.shape.dims[depth_axis] * deep.strides[depth_axis];
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(call->out_types[0]));
  for (int axis = 0; axis < 4; axis++) {
    // A spatial axis is two: which block, and where in it.
    char letter = attrs->data_format[axis];
    int64_t within = letter == 'H' || letter == 'W' ? block : 1;
    int64_t outer[2] = {deep.strides[axis], space.strides[axis] * within};
    int64_t inner[2] = {letter == 'H' ? column * block : column, space.strides[axis]};
    floe_walk_add(&walk, space.shape.dims[axis] / within, outer[gives_space], outer[!gives_space]);
    floe_walk_add(&walk, within, inner[gives_space], inner[!gives_space]);
  }
  floe_walk_copy(floe_call_machine(call), &walk, call->out[0]->data, call->in[0]->data);
  return FLOE_OK;
}

static bool is_window(floe_ints sizes, int rank) {
  bool fits = sizes.count == rank && sizes.items[0] == 1 && sizes.items[rank - 1] == 1;
  for (int axis = 0; fits && axis < rank; axis++) {
    fits = sizes.items[axis] >= 1 && sizes.items[axis] <= INT32_MAX;
  }
  return fits;
}

static int64_t patch_rate(const block_attrs *attrs, int axis) {
  return attrs->rates.count ? attrs->rates.items[axis] : 1;
}

static int64_t patch_reach(const block_attrs *attrs, int axis) {
  return (attrs->ksizes.items[axis] - 1) * patch_rate(attrs, axis) + 1;
}

// Only images have rates.
static floe_status patches_shape(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  int rank = attrs->rates.count ? 4 : 5;
  FLOE_TRY(floe_call_require_rank(call, 0, rank));
  FLOE_REQUIRE(is_window(attrs->ksizes, rank) && is_window(attrs->strides, rank) &&
                   (rank == 5 || is_window(attrs->rates, rank)),
               "sizes, strides and rates must be %d positive numbers, with 1 at both ends", rank);
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 0);
  for (int axis = 1; axis < rank - 1; axis++) {
    int64_t stride = attrs->strides.items[axis];
    int64_t reach = floe_text_equal(attrs->padding, "SAME") ? 1 : patch_reach(attrs, axis);
    if (result->dims[axis] >= 0) {
      result->dims[axis] = (result->dims[axis] - reach + stride) / stride;
      FLOE_REQUIRE(result->dims[axis] >= 0, "a patch is larger than axis %d", axis);
    }
    result->dims[rank - 1] = floe_dim_multiply(result->dims[rank - 1], attrs->ksizes.items[axis]);
  }
  return FLOE_OK;
}

static floe_status extract_patches(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  floe_tensor *result = call->out[0];
  const floe_shape *input = floe_call_shape(call, 0);
  int last = input->rank - 1;
  bool pads = floe_text_equal(attrs->padding, "SAME");
  if (pads) {
    floe_fill_elements(call, result, floe_zero_element(result->dtype));
  }
  for (int64_t tap = 0; tap < result->shape.dims[last] / input->dims[last]; tap++) {
    floe_region space;
    floe_region grid;
    floe_region_whole(&space, input);
    floe_region_whole(&grid, &result->shape);
    floe_region_narrow(&grid, last, tap * input->dims[last], input->dims[last], 1);
    int64_t rest = tap;
    for (int axis = last - 1; axis > 0; axis--) {
      int64_t stride = attrs->strides.items[axis];
      int64_t covered = (result->shape.dims[axis] - 1) * stride + patch_reach(attrs, axis);
      int64_t before = FLOE_MAX(covered - input->dims[axis], 0) / 2;
      int64_t offset = rest % attrs->ksizes.items[axis] * patch_rate(attrs, axis);
      sample(&grid, &space, axis, offset - before, stride);
      rest /= attrs->ksizes.items[axis];
    }
    floe_region_copy(call, result, &grid, call->in[0]->data, &space);
  }
  return FLOE_OK;
}

const floe_op floe_block_ops[] = {
    {"SpaceToBatch", batch_shape, trade_batch, 0, fields},
    {"SpaceToBatchND", batch_shape, trade_batch, 0, fields},
    {"BatchToSpace", batch_shape, trade_batch, 0, fields, NULL, &to_space},
    {"BatchToSpaceND", batch_shape, trade_batch, 0, fields, NULL, &to_space},
    {"SpaceToDepth", depth_shape, trade_depth, FLOE_OP_ANY_RANK, fields},
    {"DepthToSpace", depth_shape, trade_depth, FLOE_OP_ANY_RANK, fields, NULL, &to_space},
    {"ExtractImagePatches", patches_shape, extract_patches, 0, fields},
    {"ExtractVolumePatches", patches_shape, extract_patches, 0, fields},
    {0},
};

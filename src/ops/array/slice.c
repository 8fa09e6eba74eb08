// Ops that read or write a box of a tensor, with or without strides.

#include "ops/array/slice.h"

#include "ops/array/region.h"
#include "ops/xla_rules.h"

// The masks have a bit for each entry of a slice's specification.
#define MAX_ENTRIES 31

typedef struct {
  int64_t begin_mask;
  int64_t end_mask;
  int64_t ellipsis_mask;
  int64_t new_axis_mask;
  int64_t shrink_axis_mask;
} slice_attrs;

const floe_attr_field floe_slice_fields[] = {
    FLOE_FIELD(slice_attrs, begin_mask),       FLOE_FIELD(slice_attrs, end_mask),
    FLOE_FIELD(slice_attrs, ellipsis_mask),    FLOE_FIELD(slice_attrs, new_axis_mask),
    FLOE_FIELD(slice_attrs, shrink_axis_mask), {0}};

// Reads operands 1 and on, which are vectors of one length.
static floe_status read_bounds(const floe_call *call, int count, floe_ints *bounds,
                               int64_t *length) {
  *length = FLOE_UNKNOWN;
  for (int i = 0; i < count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i + 1, 1));
    FLOE_TRY(floe_call_partial_ints(call, i + 1, &bounds[i]));
    FLOE_REQUIRE(floe_dim_compatible(*length, bounds[i].count),
                 "the bounds differ in length: %" PRId64 " and %" PRId64, *length, bounds[i].count);
    *length = FLOE_MAX(*length, bounds[i].count);
  }
  return FLOE_OK;
}

static bool fits_axis(int64_t begin, int64_t size, int64_t dim) {
  return begin >= 0 && size >= -1 && (dim < 0 || FLOE_MAX(size, 0) <= dim - begin);
}

// XLA moves a slice that would reach outside its axis back into it.
static int64_t start_of_slice(const floe_call *call, int64_t begin, int64_t size, int64_t dim) {
  if (fits_axis(begin, size, dim) || !floe_call_follows_xla(call)) {
    return begin;
  }
  return FLOE_MAX(FLOE_MIN(begin, dim - FLOE_MAX(size, 0)), 0);
}

static floe_status slice_shape(floe_call *call) {
  floe_ints bounds[2];
  int64_t length;
  int rank = floe_call_shape(call, 0)->rank;
  FLOE_TRY(read_bounds(call, 2, bounds, &length));
  FLOE_REQUIRE(floe_dim_compatible(length, rank), "there are %" PRId64 " bounds for rank %d",
               length, rank);
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_shape_of_rank(result, FLOE_MAX(length, rank)));
  for (int axis = 0; axis < result->rank; axis++) {
    if (floe_item_is_unknown(call, bounds[1], axis)) {
      continue;
    }
    bool has_begin = !floe_item_is_unknown(call, bounds[0], axis);
    int64_t begin = has_begin ? bounds[0].items[axis] : 0;
    int64_t size = bounds[1].items[axis];
    int64_t dim = floe_operand_dim(call, 0, axis);
    begin = start_of_slice(call, begin, size, dim);
    FLOE_REQUIRE(fits_axis(begin, size, dim),
                 "a slice of size %" PRId64 " from %" PRId64 " does not fit axis %d of shape %s",
                 size, begin, axis, floe_shape_show(floe_call_shape(call, 0)).text);
    result->dims[axis] = size < 0 && has_begin && dim >= 0 ? dim - begin : size;
  }
  return FLOE_OK;
}

static floe_status slice(floe_call *call) {
  floe_ints begin;
  floe_region from;
  FLOE_TRY(floe_call_ints(call, 1, &begin));
  floe_region_whole(&from, floe_call_shape(call, 0));
  for (int axis = 0; axis < from.shape.rank; axis++) {
    int64_t size = call->shapes[0].dims[axis];
    int64_t start = start_of_slice(call, begin.items[axis], size, from.shape.dims[axis]);
    floe_region_narrow(&from, axis, start, size, 1);
  }
  return floe_region_result(call, 0, call->in[0], &from);
}

// A strided slice on its way from the specification to a region.
typedef struct {
  const floe_call *call;
  const slice_attrs *masks;
  floe_ints bounds[3]; // Begins, ends and steps.
  const floe_shape *input;
  int64_t strides[FLOE_MAX_RANK];
  int axis; // The next of the input.
  floe_region *region;
} slicer;

static floe_status add_axis(slicer *self, int64_t count, int64_t stride) {
  floe_shape *shape = &self->region->shape;
  FLOE_TRY(floe_shape_append(shape, count));
  self->region->strides[shape->rank - 1] = stride;
  return FLOE_OK;
}

static floe_status keep_axes(slicer *self, int64_t end) {
  for (; self->axis < end; self->axis++) {
    FLOE_TRY(add_axis(self, self->input->dims[self->axis], self->strides[self->axis]));
  }
  return FLOE_OK;
}

static floe_status take_index(slicer *self, int entry, int axis) {
  int64_t dim = self->input->dims[axis];
  if (dim >= 0 && !floe_item_is_unknown(self->call, self->bounds[0], entry)) {
    int64_t index = self->bounds[0].items[entry];
    if ((index < -dim || index >= dim) && floe_call_follows_xla(self->call)) {
      index = index < 0 ? 0 : dim - 1;
    }
    FLOE_REQUIRE(index >= -dim && index < dim,
                 "index %" PRId64 " is out of range for axis %d of shape %s", index, axis,
                 floe_shape_show(self->input).text);
    self->region->offset += (index < 0 ? index + dim : index) * self->strides[axis];
  }
  return FLOE_OK;
}

// How many of 0, step, 2 * step and so on come before `distance`. Both may be negative.
static int64_t count_steps(int64_t distance, int64_t step) {
  bool leads_away = (distance < 0) != (step < 0);
  if (leads_away) {
    return 0;
  }
  if (step == 1) {
    return distance; // Spares the commonest case a division.
  }
  return distance / step + (distance % step != 0);
}

// As in Python, a bound counts from the end if it is negative, and is then clamped.
static floe_status take_range(slicer *self, int entry, int axis, int64_t step) {
  int64_t dim = self->input->dims[axis];
  int64_t low = step > 0 ? 0 : -1;
  int64_t high = low + dim;
  int64_t ends[2] = {step > 0 ? low : high, step > 0 ? high : low};
  int64_t masks[2] = {self->masks->begin_mask, self->masks->end_mask};
  for (int side = 0; side < 2; side++) {
    bool is_given = !floe_has_bit(masks[side], entry);
    if (dim < 0 || (is_given && floe_item_is_unknown(self->call, self->bounds[side], entry))) {
      return add_axis(self, FLOE_UNKNOWN, 0);
    }
    if (is_given) {
      int64_t bound = self->bounds[side].items[entry];
      bound += bound < 0 ? dim : 0;
      ends[side] = FLOE_MIN(FLOE_MAX(bound, low), high);
    }
  }
  int64_t count = count_steps(ends[1] - ends[0], step);
  self->region->offset += ends[0] * self->strides[axis];
  return add_axis(self, count, step * self->strides[axis]);
}

static floe_status take_entry(slicer *self, int entry) {
  FLOE_REQUIRE(self->axis < self->input->rank, "there are too many indices for shape %s",
               floe_shape_show(self->input).text);
  int axis = self->axis++;
  bool has_step = !floe_item_is_unknown(self->call, self->bounds[2], entry);
  int64_t step = has_step ? self->bounds[2].items[entry] : 1;
  FLOE_REQUIRE(step != 0, "stride %d is 0", entry);
  if (floe_has_bit(self->masks->shrink_axis_mask, entry)) {
    FLOE_REQUIRE(step > 0, "stride %d is negative, though it belongs to a single index", entry);
    return take_index(self, entry, axis);
  }
  return has_step ? take_range(self, entry, axis, step) : add_axis(self, FLOE_UNKNOWN, 0);
}

// The region of a tensor of shape `input` that operands 1 to 3 select. In inference, only its shape
// has a meaning.
static floe_status select_region(const floe_call *call, const floe_shape *input,
                                 floe_region *region) {
  slicer self;
  self.call = call;
  self.masks = call->attrs;
  self.input = input;
  self.axis = 0;
  self.region = region;
  int64_t entries;
  FLOE_TRY(read_bounds(call, 3, self.bounds, &entries));
  uint32_t ellipsis = (uint32_t)self.masks->ellipsis_mask;
  FLOE_REQUIRE(entries <= MAX_ENTRIES, "a slice cannot have %" PRId64 " indices", entries);
  FLOE_REQUIRE(__builtin_popcount(ellipsis) <= 1, "a slice can have only one ellipsis");
  region->offset = 0;
  region->shape.rank = entries < 0 || input->rank < 0 ? FLOE_UNKNOWN : 0;
  if (region->shape.rank < 0) {
    return FLOE_OK;
  }
  floe_shape_strides(input, self.strides);
  // The entries that stand for an axis of the input, and not for a new one.
  uint32_t consumers = ~(uint32_t)self.masks->new_axis_mask & ((1U << entries) - 1);
  for (int entry = 0; entry < entries; entry++) {
    if (floe_has_bit(ellipsis, entry)) {
      // An ellipsis stands for all axes that the entries after it leave over.
      int later_axes = __builtin_popcount(consumers >> entry >> 1);
      FLOE_TRY(keep_axes(&self, input->rank - later_axes));
    } else if (floe_has_bit(consumers, entry)) {
      FLOE_TRY(take_entry(&self, entry));
    } else {
      FLOE_TRY(add_axis(&self, 1, 0));
    }
  }
  return keep_axes(&self, input->rank);
}

// Evaluation finds the shape along with the region, and so needs no rule.
static floe_status strided_slice_shape(floe_call *call) {
  if (call->is_inference) {
    floe_region region;
    FLOE_TRY(select_region(call, floe_call_shape(call, 0), &region));
    call->shapes[0] = region.shape;
  }
  return FLOE_OK;
}

static floe_status strided_slice(floe_call *call) {
  floe_region from;
  FLOE_TRY(select_region(call, floe_call_shape(call, 0), &from));
  return floe_region_result(call, 0, call->in[0], &from);
}

floe_status floe_slice_assign(const floe_call *call, floe_tensor *target) {
  floe_region to;
  floe_region from;
  FLOE_TRY(select_region(call, &target->shape, &to));
  if (floe_shape_count(&to.shape)) {
    FLOE_TRY(floe_region_broadcast(&from, floe_call_shape(call, 4), &to.shape));
    floe_region_copy(call, target, &to, call->in[4]->data, &from);
  }
  return FLOE_OK;
}

static floe_status update_slice(floe_call *call) {
  FLOE_TRY(floe_result_to_change(call, 0));
  return floe_slice_assign(call, call->out[0]);
}

static floe_status gradient_shape(floe_call *call) {
  floe_region region;
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  FLOE_TRY(floe_call_dims(call, 0, &call->shapes[0]));
  FLOE_TRY(select_region(call, &call->shapes[0], &region));
  return floe_shape_merge(&region.shape, floe_call_shape(call, 4));
}

static floe_status slice_gradient(floe_call *call) {
  FLOE_TRY(floe_result_zeros(call, 0, &call->shapes[0]));
  return floe_slice_assign(call, call->out[0]);
}

const floe_op floe_slice_ops[] = {
    {"Slice", slice_shape, slice, FLOE_OP_SELECTS | FLOE_OP_ANY_RANK},
    {"StridedSlice", strided_slice_shape, strided_slice, FLOE_OP_SELECTS, floe_slice_fields},
    {"TensorStridedSliceUpdate", floe_shape_of_first, update_slice,
     FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK, floe_slice_fields},
    {"StridedSliceGrad", gradient_shape, slice_gradient, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK,
     floe_slice_fields},
    {0},
};

#include "ops/array/region.h"

#include "tensor/convert.h"

void floe_region_whole(floe_region *region, const floe_shape *shape) {
  region->offset = 0;
  region->shape = *shape;
  floe_shape_strides(shape, region->strides);
}

floe_status floe_region_broadcast(floe_region *region, const floe_shape *from,
                                  const floe_shape *to) {
  region->offset = 0;
  region->shape = *to;
  int64_t stride = 1;
  for (int back = 1; back <= FLOE_MAX(from->rank, to->rank); back++) {
    int64_t dim = back <= from->rank ? from->dims[from->rank - back] : 1;
    FLOE_REQUIRE(dim == 1 || (back <= to->rank && dim == to->dims[to->rank - back]),
                 "shape %s does not broadcast to %s", floe_shape_show(from).text,
                 floe_shape_show(to).text);
    if (back <= to->rank) {
      region->strides[to->rank - back] = dim == 1 ? 0 : stride;
    }
    stride *= dim;
  }
  return FLOE_OK;
}

void floe_region_copy(const floe_call *call, floe_tensor *target, const floe_region *to,
                      const void *source, const floe_region *from) {
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(target->dtype));
  for (int axis = 0; axis < to->shape.rank; axis++) {
    floe_walk_add(&walk, to->shape.dims[axis], to->strides[axis], from->strides[axis]);
  }
  if (walk.size) {
    floe_walk_copy(floe_call_machine(call), &walk, (char *)target->data + to->offset * walk.size,
                   (const char *)source + from->offset * walk.size);
  }
}

void floe_region_fill(const floe_call *call, floe_tensor *target, const floe_region *to,
                      const void *value) {
  static const floe_region everywhere = {0};
  floe_region_copy(call, target, to, value, &everywhere);
}

static bool lies_in_order(const floe_region *region) {
  int64_t stride = 1;
  bool in_order = true;
  for (int axis = region->shape.rank - 1; axis >= 0; axis--) {
    in_order &= region->shape.dims[axis] == 1 || region->strides[axis] == stride;
    stride *= region->shape.dims[axis];
  }
  return in_order && stride > 0;
}

floe_status floe_region_result(floe_call *call, int result, floe_tensor *source,
                               const floe_region *from) {
  if (lies_in_order(from)) {
    return floe_call_view(call, result, source, from->offset, &from->shape);
  }
  FLOE_TRY(floe_tensor_load(source));
  FLOE_TRY(floe_call_allocate(call, result, &from->shape));
  floe_region to;
  floe_region_whole(&to, &from->shape);
  floe_region_copy(call, call->out[result], &to, source->data, from);
  return FLOE_OK;
}

const void *floe_zero_element(floe_dtype dtype) {
  static const floe_bytes empty = {"", 0};
  static const int64_t zero[2] = {0};
  return dtype == FLOE_STRING ? (const void *)&empty : zero;
}

void floe_fill_elements(const floe_call *call, floe_tensor *target, const void *value) {
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(target->dtype));
  floe_walk_add(&walk, target->count, 1, 0);
  floe_walk_copy(floe_call_machine(call), &walk, target->data, value);
}

floe_status floe_result_zeros(floe_call *call, int result, const floe_shape *shape) {
  FLOE_TRY(floe_call_allocate(call, result, shape));
  floe_fill_elements(call, call->out[result], floe_zero_element(call->out[result]->dtype));
  return FLOE_OK;
}

floe_status floe_result_to_change(floe_call *call, int operand) {
  floe_tensor *source = call->in[operand];
  bool is_sole_use = true;
  for (int i = 0; i < call->in_count; i++) {
    is_sole_use &= i == operand || call->in[i] != source;
  }
  if (is_sole_use && floe_call_owns(call, operand) && floe_tensor_is_plain(source) &&
      source->dtype != FLOE_STRING) {
    floe_call_forward(call, 0, source);
    return FLOE_OK;
  }
  FLOE_TRY(floe_call_allocate(call, 0, &source->shape));
  floe_copy_rows(floe_call_machine(call), 1, (int64_t)floe_tensor_size(source), call->out[0]->data,
                 0, source->data, 0);
  return FLOE_OK;
}

floe_status floe_result_rows(floe_call *call, int result, const floe_tensor *source,
                             floe_ints rows) {
  floe_shape shape = source->shape;
  shape.dims[0] = rows.count;
  FLOE_TRY(floe_call_allocate(call, result, &shape));
  int64_t size = floe_shape_span(&shape, 1, shape.rank) * (int64_t)floe_dtype_size(source->dtype);
  floe_gather(floe_call_machine(call),
              &(floe_gathering){call->out[result]->data, source->data, rows.items, 1, 1, rows.count,
                                source->shape.dims[0], size});
  return FLOE_OK;
}

void floe_store_integers(floe_tensor *target, const int64_t *items) {
  if (target->dtype == FLOE_INT32) {
    for (int64_t i = 0; i < target->count; i++) {
      ((int32_t *)target->data)[i] = (int32_t)items[i];
    }
  } else if (target->count) {
    floe_convert(target->dtype, target->data, FLOE_INT64, items, target->count);
  }
}

floe_status floe_result_integers(floe_call *call, int result, const floe_shape *shape,
                                 const int64_t *items) {
  FLOE_TRY(floe_call_allocate(call, result, shape));
  floe_store_integers(call->out[result], items);
  return FLOE_OK;
}

floe_status floe_shape_of_rank(floe_shape *shape, int64_t rank) {
  shape->rank = rank < 0 ? FLOE_UNKNOWN : 0;
  for (int64_t axis = 0; axis < rank; axis++) {
    FLOE_TRY(floe_shape_append(shape, FLOE_UNKNOWN));
  }
  return FLOE_OK;
}

floe_status floe_operand_axis(const floe_call *call, int operand, int rank, int *axis) {
  int64_t value;
  bool is_known;
  FLOE_TRY(floe_call_int(call, operand, &value, &is_known));
  *axis = FLOE_UNKNOWN;
  return is_known && rank >= 0 ? floe_normalize_axis(value, rank, axis) : FLOE_OK;
}

floe_status floe_check_indices(floe_ints indices, int64_t limit) {
  // Sign bits are gathered first, since a loop without an exit becomes vector code.
  int64_t signs = 0;
  for (int64_t i = 0; i < indices.count; i++) {
    signs |= indices.items[i] | (limit - 1 - indices.items[i]);
  }
  for (int64_t i = 0; signs < 0 && i < indices.count; i++) {
    FLOE_REQUIRE(indices.items[i] >= 0 && indices.items[i] < limit,
                 "index %" PRId64 ", at position %" PRId64 ", is not in [0, %" PRId64 ")",
                 indices.items[i], i, limit);
  }
  return FLOE_OK;
}

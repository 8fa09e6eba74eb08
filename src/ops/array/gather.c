// Ops that pick slices of a tensor or a variable by index.

#include "ops/array/gather.h"

#include "ops/array/region.h"
#include "ops/xla_rules.h"

typedef struct {
  int64_t batch_dims;
  const char *bad_indices_policy;
} index_attrs;

const floe_attr_field floe_index_fields[] = {
    FLOE_FIELD(index_attrs, batch_dims), FLOE_FIELD(index_attrs, bad_indices_policy), {0}};

// The axis is operand 2, or else the first after the batch. It is FLOE_UNKNOWN if that operand is.
static floe_status find_axes(const floe_call *call, const floe_shape *source, int *batch_rank,
                             int *axis) {
  int rank = floe_call_shape(call, 1)->rank;
  int64_t batch = ((const index_attrs *)call->attrs)->batch_dims;
  FLOE_REQUIRE(batch >= -rank && batch <= rank,
               "'batch_dims' is %" PRId64 ", but the indices have rank %d", batch, rank);
  *axis = *batch_rank = (int)(batch < 0 ? batch + rank : batch);
  FLOE_REQUIRE(*batch_rank < source->rank, "shape %s has no axis to gather along",
               floe_shape_show(source).text);
  if (call->in_count > 2) {
    FLOE_TRY(floe_call_require_rank(call, 2, 0));
    FLOE_TRY(floe_operand_axis(call, 2, source->rank, axis));
    FLOE_REQUIRE(*axis < 0 || *axis >= *batch_rank, "axis %d is one of the %d batch dimensions",
                 *axis, *batch_rank);
  }
  return FLOE_OK;
}

static floe_status gathered_shape(const floe_call *call, const floe_shape *source, int batch_rank,
                                  int axis, floe_shape *result) {
  const floe_shape *indices = floe_call_shape(call, 1);
  if (axis < 0) {
    return floe_shape_of_rank(result, source->rank - 1 + indices->rank - batch_rank);
  }
  *result = *source;
  result->rank = axis;
  for (int i = 0; i < batch_rank; i++) {
    FLOE_REQUIRE(floe_dim_compatible(source->dims[i], indices->dims[i]),
                 "shapes %s and %s differ in a batch dimension", floe_shape_show(source).text,
                 floe_shape_show(indices).text);
    result->dims[i] = FLOE_MAX(source->dims[i], indices->dims[i]);
  }
  FLOE_TRY(floe_shape_extend(result, indices->dims + batch_rank, indices->rank - batch_rank));
  return floe_shape_extend(result, source->dims + axis + 1, source->rank - axis - 1);
}

// Evaluation works out the shape itself, since a variable's is not known before.
static floe_status gather_shape(floe_call *call) {
  if (!call->is_inference) {
    return FLOE_OK;
  }
  int batch_rank;
  int axis;
  FLOE_TRY(find_axes(call, floe_call_shape(call, 0), &batch_rank, &axis));
  return gathered_shape(call, floe_call_shape(call, 0), batch_rank, axis, &call->shapes[0]);
}

// Operand 0, or the value of the variable that it stands for. Valid during the call.
static floe_status read_source(const floe_call *call, floe_tensor **source) {
  *source = call->in[0];
  if ((*source)->dtype != FLOE_RESOURCE) {
    return FLOE_OK;
  }
  floe_variable *variable;
  FLOE_TRY(floe_call_object(call, 0, &floe_variable_class, &variable));
  FLOE_TRY(floe_variable_read(variable, source));
  FLOE_TRY(floe_arena_own(floe_call_scratch(call), *source, floe_tensor_disown));
  FLOE_REQUIRE((*source)->dtype == call->out_types[0], "the variable holds %s, not %s",
               floe_dtype_name((*source)->dtype), floe_dtype_name(call->out_types[0]));
  return floe_tensor_load(*source);
}

static floe_status gather(floe_call *call) {
  floe_tensor *source;
  floe_shape shape;
  floe_ints indices;
  int batch_rank;
  int axis;
  FLOE_TRY(read_source(call, &source));
  const floe_shape *from = &source->shape;
  FLOE_TRY(find_axes(call, from, &batch_rank, &axis));
  FLOE_TRY(gathered_shape(call, from, batch_rank, axis, &shape));
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  if (!call->out[0]->count) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_call_ints(call, 1, &indices));
  FLOE_TRY(floe_check_indices(indices, from->dims[axis]));
  floe_gathering gathering = {
      .target = call->out[0]->data,
      .source = source->data,
      .indices = indices.items,
      .batches = floe_shape_span(from, 0, batch_rank),
      .outer = floe_shape_span(from, batch_rank, axis),
      .count = floe_shape_span(&call->in[1]->shape, batch_rank, call->in[1]->shape.rank),
      .limit = from->dims[axis],
      .size = floe_shape_span(from, axis + 1, from->rank) * (int64_t)floe_dtype_size(source->dtype),
  };
  floe_gather(floe_call_machine(call), &gathering);
  return FLOE_OK;
}

static bool ignores_bad_indices(const floe_call *call) {
  const index_attrs *attrs = call->kernel->op->fields == floe_index_fields ? call->attrs : NULL;
  return attrs && attrs->bad_indices_policy && floe_text_equal(attrs->bad_indices_policy, "IGNORE");
}

floe_status floe_flatten_tuples(const floe_call *call, const int64_t *tuples, int64_t count,
                                int depth, const floe_shape *shape, int64_t **slices) {
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *slices, (size_t)count));
  for (int64_t i = 0; i < count; i++) {
    int64_t slice = 0;
    for (int axis = 0; axis < depth; axis++) {
      int64_t index = tuples[i * depth + axis];
      if (index < 0 || index >= shape->dims[axis]) {
        FLOE_REQUIRE(ignores_bad_indices(call) || floe_call_follows_xla(call),
                     "index %" PRId64 ", in row %" PRId64 ", is outside axis %d of shape %s", index,
                     i, axis, floe_shape_show(shape).text);
        slice = -1;
        break;
      }
      slice = slice * shape->dims[axis] + index;
    }
    (*slices)[i] = slice;
  }
  return FLOE_OK;
}

static floe_status picked_shape(const floe_call *call, const floe_shape *source,
                                floe_shape *result) {
  const floe_shape *indices = floe_call_shape(call, 1);
  int64_t depth = indices->rank > 0 ? indices->dims[indices->rank - 1] : 0;
  FLOE_REQUIRE(source->rank > 0 && indices->rank > 0 && depth <= source->rank,
               "indices of shape %s do not suit a tensor of shape %s",
               floe_shape_show(indices).text, floe_shape_show(source).text);
  *result = *indices;
  result->rank = depth < 0 ? FLOE_UNKNOWN : indices->rank - 1;
  return depth < 0 ? FLOE_OK
                   : floe_shape_extend(result, source->dims + depth, source->rank - depth);
}

static floe_status gather_tuples_shape(floe_call *call) {
  return picked_shape(call, floe_call_shape(call, 0), &call->shapes[0]);
}

static floe_status gather_tuples(floe_call *call) {
  floe_tensor *source;
  floe_shape shape;
  floe_ints tuples;
  int64_t *slices;
  FLOE_TRY(read_source(call, &source));
  FLOE_TRY(picked_shape(call, &source->shape, &shape));
  bool ignores = ignores_bad_indices(call);
  if (ignores) {
    FLOE_TRY(floe_result_zeros(call, 0, &shape));
  } else {
    FLOE_TRY(floe_call_allocate(call, 0, &shape));
  }
  floe_tensor *result = call->out[0];
  if (!result->count) {
    return FLOE_OK;
  }
  int depth = (int)floe_operand_dim(call, 1, floe_call_shape(call, 1)->rank - 1);
  int64_t width = floe_shape_span(&source->shape, depth, source->shape.rank);
  int64_t count = result->count / width;
  int64_t size = width * (int64_t)floe_dtype_size(source->dtype);
  FLOE_TRY(floe_call_ints(call, 1, &tuples));
  FLOE_TRY(floe_flatten_tuples(call, tuples.items, count, depth, &source->shape, &slices));
  for (int64_t i = 0; ignores && i < count; i++) {
    if (slices[i] >= 0) {
      memcpy(floe_element(result, i * width), floe_element(source, slices[i] * width),
             (size_t)size);
    }
  }
  if (!ignores) {
    floe_gather(floe_call_machine(call), &(floe_gathering){result->data, source->data, slices, 1, 1,
                                                           count, source->count / width, size});
  }
  return FLOE_OK;
}

const floe_op floe_gather_ops[] = {
    {"Gather", gather_shape, gather, FLOE_OP_SELECTS, floe_index_fields},
    {"GatherV2", gather_shape, gather, FLOE_OP_SELECTS, floe_index_fields},
    {"GatherNd", gather_tuples_shape, gather_tuples, FLOE_OP_OWN_RESULTS, floe_index_fields},
    {"ResourceGather", NULL, gather, FLOE_OP_READS, floe_index_fields},
    {"ResourceGatherNd", NULL, gather_tuples, FLOE_OP_READS, floe_index_fields},
    {0},
};

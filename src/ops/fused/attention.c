// _FloeAttention: two products with a softmax between them, as kernels/nn/attention.h describes it.
//
// The kernel sees the query, the key, the value and the output each as [batch, heads, rows,
// columns], or without the heads. The attributes `query_axes` and so on say where each of these
// axes lies in the tensor, which spares the transposes around an attention. Batches, heads and
// masks broadcast.

#include "ops/fused/attention.h"

#include "ir/fused_ops.h"
#include "ops/fused/layer.h"

typedef struct {
  floe_ints query_axes;
  floe_ints key_axes;
  floe_ints value_axes;
  floe_ints output_axes;
  float scale;
  float filler;
  int64_t has_bias;
  int64_t has_keep;
  int64_t has_factor;
  const char *precision;
} attention_attrs;

static const floe_attr_field attention_fields[] = {
    FLOE_FIELD(attention_attrs, query_axes),
    FLOE_FIELD(attention_attrs, key_axes),
    FLOE_FIELD(attention_attrs, value_axes),
    FLOE_FIELD(attention_attrs, output_axes),
    FLOE_FIELD(attention_attrs, scale),
    FLOE_FIELD(attention_attrs, filler),
    FLOE_FIELD(attention_attrs, has_bias),
    FLOE_FIELD(attention_attrs, has_keep),
    FLOE_FIELD(attention_attrs, has_factor),
    FLOE_FIELD(attention_attrs, precision),
    {0},
};

static floe_ints axes_of(const attention_attrs *attrs, int matrix) {
  const floe_ints all[] = {attrs->query_axes, attrs->key_axes, attrs->value_axes,
                           attrs->output_axes};
  return all[matrix];
}

static bool is_permutation(floe_ints axes) {
  bool is = true;
  for (int64_t i = 0; is && i < axes.count; i++) {
    is = axes.items[i] >= 0 && axes.items[i] < axes.count;
    for (int64_t k = 0; k < i; k++) {
      is &= axes.items[k] != axes.items[i];
    }
  }
  return is;
}

static floe_status prepare_attention(floe_kernel *kernel) {
  const attention_attrs *attrs = kernel->attrs;
  int64_t rank = attrs->query_axes.count;
  FLOE_REQUIRE(rank == 3 || rank == 4, "'query_axes' must have 3 or 4 items, not %" PRId64, rank);
  for (int matrix = 0; matrix <= FLOE_ATTENTION_OUTPUT; matrix++) {
    floe_ints axes = axes_of(attrs, matrix);
    FLOE_REQUIRE(axes.count == rank && is_permutation(axes),
                 "each list of axes must be a permutation of %" PRId64 " axes", rank);
    FLOE_REQUIRE(floe_attention_takes_axes(matrix, axes.items, (int)rank),
                 "the columns of a matrix must be its last axis; for the key, the rows may be");
  }
  return FLOE_OK;
}

static int rank_of(const floe_call *call) {
  return (int)((const attention_attrs *)call->attrs)->query_axes.count;
}

// Where an axis lies in an operand of shape `shape`. Negative if a mask lacks it.
static int place_of(const floe_call *call, int operand, const floe_shape *shape, int axis) {
  if (operand <= FLOE_ATTENTION_OUTPUT) {
    return (int)axes_of(call->attrs, operand).items[axis];
  }
  return axis - rank_of(call) + shape->rank;
}

static floe_status ordered_shape(const floe_call *call, int operand, floe_shape *ordered) {
  const floe_shape *shape = floe_call_shape(call, operand);
  FLOE_TRY(floe_call_require_rank(call, operand, rank_of(call)));
  ordered->rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) {
    ordered->dims[axis] = shape->dims[place_of(call, operand, shape, axis)];
  }
  return FLOE_OK;
}

// The shape of the result with its axes in order, and then the numbers of keys and of their
// elements.
static floe_status measure(const floe_call *call, floe_shape *result, int64_t *keys,
                           int64_t *depth) {
  int column = rank_of(call) - 1;
  floe_shape key;
  floe_shape value;
  FLOE_TRY(ordered_shape(call, FLOE_ATTENTION_QUERY, result));
  FLOE_TRY(ordered_shape(call, FLOE_ATTENTION_KEY, &key));
  FLOE_TRY(ordered_shape(call, FLOE_ATTENTION_VALUE, &value));
  *depth = key.dims[column];
  FLOE_REQUIRE(floe_dim_compatible(result->dims[column], *depth),
               "queries of size %" PRId64 " do not fit keys of size %" PRId64, result->dims[column],
               *depth);
  result->dims[column] = key.dims[column - 1];
  key.dims[column - 1] = key.dims[column] = 1;
  FLOE_TRY(floe_shape_broadcast(result, &key, result));
  for (int mask = FLOE_ATTENTION_OUTPUT; mask < call->in_count; mask++) {
    FLOE_TRY(floe_shape_broadcast(result, floe_call_shape(call, mask), result));
  }
  *keys = result->dims[column];
  FLOE_REQUIRE(result->rank == column + 1 && floe_dim_compatible(*keys, value.dims[column - 1]),
               "scores of shape %s do not fit values of shape %s", floe_shape_show(result).text,
               floe_shape_show(&value).text);
  result->dims[column] = value.dims[column];
  value.dims[column - 1] = 1;
  return floe_shape_broadcast(result, &value, result);
}

static floe_status attention_shape(floe_call *call) {
  floe_shape ordered;
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(measure(call, &ordered, &(int64_t){0}, &(int64_t){0}));
  result->rank = ordered.rank;
  for (int axis = 0; axis < ordered.rank; axis++) {
    result->dims[place_of(call, FLOE_ATTENTION_OUTPUT, result, axis)] = ordered.dims[axis];
  }
  return FLOE_OK;
}

// Of rank 3, the batch stands for the heads.
static void lay_out(const floe_call *call, int operand, const floe_tensor *tensor,
                    floe_attention *attention) {
  floe_attention_operand *laid = &attention->operands[operand];
  int64_t strides[FLOE_MAX_RANK];
  int rank = rank_of(call);
  floe_shape_strides(&tensor->shape, strides);
  laid->data = tensor->data;
  for (int axis = 0; axis < rank; axis++) {
    int place = place_of(call, operand, &tensor->shape, axis);
    laid->strides[FLOE_ATTENTION_AXES - rank + axis] =
        place >= 0 && tensor->shape.dims[place] > 1 ? strides[place] : 0;
  }
}

// For bfloat16 tensors where the products are in float32.
static floe_status attend_widened(const floe_call *call, floe_attention attention) {
  const floe_machine *machine = floe_call_machine(call);
  const floe_format float32 = {0};
  for (int matrix = 0; matrix <= FLOE_ATTENTION_OUTPUT; matrix++) {
    bool is_input = matrix < FLOE_ATTENTION_OUTPUT;
    const floe_tensor *tensor = is_input ? call->in[matrix] : call->out[0];
    float *floats;
    FLOE_TRY(FLOE_RESERVE(machine->scratch, floats, tensor->count));
    if (is_input) {
      floe_convert_format(machine, float32, floats, attention.input_format, tensor->data,
                          tensor->count);
    }
    attention.operands[matrix].data = floats;
  }
  floe_format output_format = attention.output_format;
  attention.input_format = attention.output_format = float32;
  FLOE_TRY(floe_attention_run(machine, &attention));
  floe_convert_format(machine, output_format, call->out[0]->data, float32,
                      attention.operands[FLOE_ATTENTION_OUTPUT].data, call->out[0]->count);
  return FLOE_OK;
}

static floe_status attend(floe_call *call) {
  const attention_attrs *attrs = call->attrs;
  floe_attention attention = {.scale = attrs->scale, .filler = attrs->filler};
  floe_shape result;
  FLOE_TRY(measure(call, &result, &attention.keys, &attention.depth));
  if (!attention.keys) {
    memset(call->out[0]->data, 0, floe_tensor_size(call->out[0]));
    return FLOE_OK;
  }
  attention.batch = floe_shape_span(&result, 0, result.rank - 3);
  attention.heads = result.dims[result.rank - 3];
  attention.queries = result.dims[result.rank - 2];
  attention.width = result.dims[result.rank - 1];
  for (int matrix = 0; matrix < FLOE_ATTENTION_OUTPUT; matrix++) {
    lay_out(call, matrix, call->in[matrix], &attention);
  }
  lay_out(call, FLOE_ATTENTION_OUTPUT, call->out[0], &attention);
  const int64_t has_mask[] = {attrs->has_bias, attrs->has_keep, attrs->has_factor};
  floe_tensor *const *next_mask = &call->in[FLOE_ATTENTION_OUTPUT];
  for (int i = 0; i < (int)FLOE_COUNT(has_mask); i++) {
    if (has_mask[i]) {
      lay_out(call, FLOE_ATTENTION_BIAS + i, *next_mask++, &attention);
    }
  }
  attention.allows_bfloat16 = attrs->precision && !floe_text_equal(attrs->precision, "float32");
  attention.input_format.precision = floe_precision_of(call->in[0]->dtype);
  attention.output_format.precision = floe_precision_of(call->out[0]->dtype);
  bool has_narrow_tensors = attention.input_format.precision || attention.output_format.precision;
  if (has_narrow_tensors && !floe_attention_is_narrow(floe_call_machine(call)->isa, &attention)) {
    return attend_widened(call, attention);
  }
  return floe_attention_run(floe_call_machine(call), &attention);
}

static double attention_flops(const floe_call *call) {
  floe_shape result = {1};
  int64_t keys = 0;
  int64_t depth = 0;
  floe_status_free(measure(call, &result, &keys, &depth));
  return 2 * (double)floe_shape_span(&result, 0, result.rank - 1) * (double)keys *
         (double)(depth + result.dims[result.rank - 1]);
}

const floe_op floe_attention_ops[] = {
    {FLOE_ATTENTION_OP, attention_shape, attend, 0, attention_fields, prepare_attention,
     .flops = attention_flops},
    {0},
};

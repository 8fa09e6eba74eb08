// Ops that make indices, or turn them into something else.

#include "ops/array/region.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

typedef struct {
  int64_t axis;
  floe_bytes src_format;
  floe_bytes dst_format;
} index_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(index_attrs, axis),
                                         FLOE_FIELD(index_attrs, src_format),
                                         FLOE_FIELD(index_attrs, dst_format),
                                         {0}};

static int64_t hot_axis(const floe_call *call) {
  int64_t axis = ((const index_attrs *)call->attrs)->axis;
  return axis == -1 ? floe_call_shape(call, 0)->rank : axis;
}

static floe_status one_hot_shape(floe_call *call) {
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  int64_t depth;
  int64_t axis = hot_axis(call);
  FLOE_TRY(floe_call_size(call, 1, "depth", &depth));
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_REQUIRE(axis >= 0 && axis <= call->shapes[0].rank,
               "axis %" PRId64 " is out of range for indices of rank %d", axis,
               call->shapes[0].rank);
  return floe_shape_insert(&call->shapes[0], (int)axis, depth);
}

static floe_status one_hot(floe_call *call) {
  floe_tensor *result = call->out[0];
  int axis = (int)hot_axis(call);
  int64_t depth = result->shape.dims[axis];
  int64_t inner = floe_shape_span(&result->shape, axis + 1, result->shape.rank);
  size_t size = floe_dtype_size(result->dtype);
  floe_ints indices;
  FLOE_TRY(floe_call_ints(call, 0, &indices));
  floe_fill_elements(call, result, call->in[3]->data);
  for (int64_t start = 0; start < indices.count; start += inner) {
    for (int64_t i = 0; i < inner; i++) {
      int64_t index = indices.items[start + i];
      if (index >= 0 && index < depth) {
        memcpy(floe_element(result, start * depth + index * inner + i), call->in[2]->data, size);
      }
    }
  }
  return FLOE_OK;
}

static floe_status where_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN, floe_call_shape(call, 0)->rank);
  return floe_call_require_axes(call, 0, 1);
}

static floe_status find_nonzero(const floe_call *call, const floe_tensor *input,
                                const bool **flags) {
  if (!floe_dtype_is(input->dtype, FLOE_KIND_COMPLEX)) {
    return floe_call_elements(call, input, FLOE_BOOL, (const void **)flags);
  }
  bool *parts;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), parts, (size_t)(2 * input->count)));
  floe_convert(FLOE_BOOL, parts, input->dtype == FLOE_COMPLEX64 ? FLOE_FLOAT32 : FLOE_FLOAT64,
               input->data, 2 * input->count);
  for (int64_t i = 0; i < input->count; i++) {
    parts[i] = parts[2 * i] || parts[2 * i + 1];
  }
  *flags = parts;
  return FLOE_OK;
}

static floe_status where(floe_call *call) {
  const floe_tensor *input = call->in[0];
  const bool *flags;
  FLOE_TRY(find_nonzero(call, input, &flags));
  int64_t count = 0;
  for (int64_t i = 0; i < input->count; i++) {
    count += ((const uint8_t *)flags)[i];
  }
  int last = input->shape.rank - 1;
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(count, input->shape.rank)));
  int64_t *next = call->out[0]->data;
  const int64_t *end = next + call->out[0]->count;
  int64_t place[FLOE_MAX_RANK] = {0};
  for (; next < end; flags += input->shape.dims[last]) {
    // Every place is written, and kept only if its flag is set, since flags are hard to predict.
    for (int64_t i = 0; i < input->shape.dims[last] && next < end; i++) {
      for (int axis = 0; axis < last; axis++) {
        next[axis] = place[axis];
      }
      next[last] = i;
      next += flags[i] * (last + 1);
    }
    for (int axis = last - 1; axis >= 0 && ++place[axis] == input->shape.dims[axis]; axis--) {
      place[axis] = 0;
    }
  }
  return FLOE_OK;
}

static floe_status invert_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(floe_operand_dim(call, 0, 0));
  return floe_call_require_rank(call, 0, 1);
}

static floe_status invert(floe_call *call) {
  floe_ints order;
  int64_t *inverse;
  FLOE_TRY(floe_call_ints(call, 0, &order));
  FLOE_TRY(floe_check_indices(order, order.count));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), inverse, (size_t)order.count));
  memset(inverse, -1, (size_t)order.count * sizeof *inverse);
  for (int64_t i = 0; i < order.count; i++) {
    FLOE_REQUIRE(inverse[order.items[i]] < 0, "%" PRId64 " occurs twice", order.items[i]);
    inverse[order.items[i]] = i;
  }
  floe_store_integers(call->out[0], inverse);
  return FLOE_OK;
}

static floe_status unravel_shape(floe_call *call) {
  const floe_shape *indices = floe_call_shape(call, 0);
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_REQUIRE(indices->rank <= 1 && floe_shape_count(indices) != 0,
               "'indices' must be a scalar or a vector that is not empty");
  call->shapes[0] = *indices;
  return floe_shape_insert(&call->shapes[0], 0, floe_operand_dim(call, 1, 0));
}

static floe_status unravel(floe_call *call) {
  floe_ints indices;
  floe_shape shape;
  int64_t *places;
  FLOE_TRY(floe_call_ints(call, 0, &indices));
  FLOE_TRY(floe_call_dims(call, 1, &shape));
  FLOE_TRY(floe_check_indices(indices, floe_shape_count(&shape)));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), places, (size_t)call->out[0]->count));
  for (int64_t i = 0; i < indices.count; i++) {
    int64_t rest = indices.items[i];
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
      places[axis * indices.count + i] = rest % shape.dims[axis];
      rest /= shape.dims[axis];
    }
  }
  floe_store_integers(call->out[0], places);
  return FLOE_OK;
}

static int64_t find_letter(floe_bytes format, char letter) {
  const char *found = memchr(format.data, letter, format.size);
  return found ? found - format.data : -1;
}

static floe_status prepare_formats(floe_kernel *kernel) {
  const index_attrs *attrs = kernel->attrs;
  floe_bytes from = attrs->src_format;
  bool fits = (from.size == 4 || from.size == 5) && attrs->dst_format.size == from.size;
  for (int64_t i = 0; fits && i < (int64_t)from.size; i++) {
    fits =
        find_letter(from, from.data[i]) == i && find_letter(attrs->dst_format, from.data[i]) >= 0;
  }
  FLOE_REQUIRE(fits, "the formats must be the same 4 or 5 letters in any order");
  return FLOE_OK;
}

static floe_status map_axes(floe_call *call) {
  const index_attrs *attrs = call->attrs;
  int64_t *mapped;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), mapped, (size_t)call->in[0]->count));
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    int axis;
    FLOE_TRY(floe_normalize_axis(floe_tensor_integer(call->in[0], i), (int)attrs->src_format.size,
                                 &axis));
    mapped[i] = find_letter(attrs->dst_format, attrs->src_format.data[axis]);
  }
  floe_store_integers(call->out[0], mapped);
  return FLOE_OK;
}

// The letters of a format, or only those of its spatial axes.
static floe_bytes keep_letters(floe_bytes format, bool keeps_all, char *kept) {
  size_t count = 0;
  for (size_t i = 0; i < format.size; i++) {
    if (keeps_all || find_letter(floe_bytes_of("DHW"), format.data[i]) >= 0) {
      kept[count++] = format.data[i];
    }
  }
  return (floe_bytes){kept, count};
}

static floe_status permute_vector(floe_call *call) {
  const index_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, 0);
  int64_t count = floe_operand_dim(call, 0, 0);
  char letters[2][5];
  bool keeps_all = count == (int64_t)attrs->src_format.size;
  floe_bytes from = keep_letters(attrs->src_format, keeps_all, letters[0]);
  floe_bytes to = keep_letters(attrs->dst_format, keeps_all, letters[1]);
  FLOE_REQUIRE(count == (int64_t)from.size &&
                   (shape->rank == 1 || floe_shape_equal(shape, FLOE_SHAPE(count, 2))),
               "shape %s does not suit the format '%.*s'", floe_shape_show(shape).text,
               FLOE_SHOW(attrs->src_format));
  int64_t rows[5];
  for (int64_t i = 0; i < count; i++) {
    rows[i] = find_letter(from, to.data[i]);
  }
  return floe_result_rows(call, 0, call->in[0], (floe_ints){rows, count});
}

const floe_op floe_index_ops[] = {
    {"OneHot", one_hot_shape, one_hot, 0, fields},
    {"Where", where_shape, where, FLOE_OP_ANY_RANK},
    {"InvertPermutation", invert_shape, invert, FLOE_OP_ANY_RANK},
    {"UnravelIndex", unravel_shape, unravel},
    {"DataFormatDimMap", floe_shape_of_first, map_axes, 0, fields, prepare_formats},
    {"DataFormatVecPermute", floe_shape_of_first, permute_vector, FLOE_OP_SELECTS, fields,
     prepare_formats},
    {0},
};

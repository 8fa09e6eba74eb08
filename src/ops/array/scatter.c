// Ops that write slices of a tensor by index.

#include "ops/array/scatter.h"

#include "ops/array/gather.h"
#include "ops/array/region.h"
#include "ops/math/elementwise.h"
#include "ops/xla_rules.h"
#include "tensor/convert.h"

#define UPDATES (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK)
// How many 16-bit floats are widened at a time.
#define BLOCK 64

FLOE_LOOP(add, FLOATS(BINARY, x + y) COMPLEXES(BINARY, x + y) WRAPPING(BINARY, x + y)
                   BOOLS(BINARY, x | y))
FLOE_LOOP(subtract, FLOATS(BINARY, x - y) COMPLEXES(BINARY, x - y) WRAPPING(BINARY, x - y))
FLOE_LOOP(multiply, FLOATS(BINARY, (x * y)) COMPLEXES(BINARY, (x * y)) WRAPPING(BINARY, (x * y)))
FLOE_LOOP(divide, FLOATS(BINARY, x / y) COMPLEXES(BINARY, x / y) UNSIGNED(BINARY, x / y)
                      SIGNED(BINARY, y == -1 ? -x : x / y))
FLOE_LOOP(minimum,
          FLOATS(BINARY, y < x ? y : x) INTEGERS(BINARY, y < x ? y : x) BOOLS(BINARY, (x & y)))
FLOE_LOOP(maximum,
          FLOATS(BINARY, y > x ? y : x) INTEGERS(BINARY, y > x ? y : x) BOOLS(BINARY, x | y))

static floe_element_loop *const loops[] = {
    [FLOE_COMBINE_ADD] = add,           [FLOE_COMBINE_SUBTRACT] = subtract,
    [FLOE_COMBINE_MULTIPLY] = multiply, [FLOE_COMBINE_DIVIDE] = divide,
    [FLOE_COMBINE_MINIMUM] = minimum,   [FLOE_COMBINE_MAXIMUM] = maximum,
};

static void combine_narrow(floe_element_loop *loop, floe_dtype dtype, uint16_t *target,
                           const uint16_t *source, int64_t count) {
  for (int64_t done = 0; done < count; done += BLOCK) {
    float x[BLOCK];
    float y[BLOCK];
    int64_t part = FLOE_MIN(count - done, BLOCK);
    floe_convert(FLOE_FLOAT32, x, dtype, target + done, part);
    floe_convert(FLOE_FLOAT32, y, dtype, source + done, part);
    loop((floe_element_span){FLOE_FLOAT32, part, x, {x, y}});
    floe_convert(dtype, target + done, FLOE_FLOAT32, x, part);
  }
}

floe_status floe_combine(floe_combination how, floe_dtype dtype, void *target, const void *source,
                         int64_t count) {
  size_t size = floe_dtype_size(dtype);
  if (how == FLOE_COMBINE_REPLACE) {
    floe_copy(target, source, (size_t)count * size);
    return FLOE_OK;
  }
  if (dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16) {
    combine_narrow(loops[how], dtype, target, source, count);
    return FLOE_OK;
  }
  bool may_trap = how == FLOE_COMBINE_DIVIDE && floe_dtype_is(dtype, FLOE_KIND_INTEGER);
  for (int64_t i = 0; may_trap && i < count; i++) {
    FLOE_REQUIRE(memcmp((const char *)source + i * size, floe_zero_element(dtype), size) != 0,
                 "an integer is divided by zero");
  }
  floe_element_span span = {(int)dtype, count, target, {target, source}};
  return loops[how](span) ? FLOE_OK : floe_fail_type(dtype);
}

floe_status floe_scatter(floe_combination how, floe_tensor *target, floe_ints slices, int64_t width,
                         const floe_tensor *updates) {
  int64_t size = (int64_t)floe_dtype_size(target->dtype);
  bool repeats = updates->count == 1;
  int64_t run = repeats ? 1 : width;
  for (int64_t i = 0; i < slices.count; i++) {
    const char *source = (const char *)updates->data + (repeats ? 0 : i * width * size);
    for (int64_t done = 0; slices.items[i] >= 0 && done < width; done += run) {
      char *place = (char *)target->data + (slices.items[i] * width + done) * size;
      FLOE_TRY(floe_combine(how, target->dtype, place, source, run));
    }
  }
  return FLOE_OK;
}

// Updates have the first `outer` dimensions of the indices, then the target's from `depth` on.
static floe_status check_updates(const floe_call *call, int indices, int outer,
                                 const floe_shape *target, int depth) {
  const floe_shape *given = floe_call_shape(call, indices + 1);
  floe_shape expected = *floe_call_shape(call, indices);
  expected.rank = outer;
  FLOE_TRY(floe_shape_extend(&expected, target->dims + depth, target->rank - depth));
  FLOE_REQUIRE(floe_shape_equal(&expected, given), "the updates must have shape %s, not %s",
               floe_shape_show(&expected).text, floe_shape_show(given).text);
  return FLOE_OK;
}

// XLA leaves out the updates of rows that are not there.
static floe_status skip_missing_rows(const floe_call *call, floe_ints *rows, int64_t count) {
  int64_t *kept;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), kept, (size_t)rows->count));
  for (int64_t i = 0; i < rows->count; i++) {
    kept[i] = rows->items[i] < count ? rows->items[i] : -1;
  }
  rows->items = kept;
  return FLOE_OK;
}

floe_status floe_scatter_rows(const floe_call *call, int indices, floe_tensor *target) {
  const floe_shape *shape = &target->shape;
  const floe_tensor *updates = call->in[indices + 1];
  FLOE_REQUIRE(shape->rank > 0, "a scalar has no rows to update");
  if (updates->shape.rank) {
    FLOE_TRY(check_updates(call, indices, floe_call_shape(call, indices)->rank, shape, 1));
  }
  floe_ints rows;
  FLOE_TRY(floe_call_ints(call, indices, &rows));
  if (floe_call_follows_xla(call)) {
    FLOE_TRY(skip_missing_rows(call, &rows, shape->dims[0]));
  } else {
    FLOE_TRY(floe_check_indices(rows, shape->dims[0]));
  }
  return floe_scatter(floe_call_combination(call), target, rows,
                      floe_shape_span(shape, 1, shape->rank), updates);
}

floe_status floe_scatter_tuples(const floe_call *call, int indices, floe_tensor *target) {
  const floe_shape *shape = &target->shape;
  const floe_shape *listed = floe_call_shape(call, indices);
  const floe_tensor *updates = call->in[indices + 1];
  FLOE_REQUIRE(shape->rank > 0 && listed->rank > 0, "the tensor and its indices cannot be scalars");
  if (!updates->count && !call->in[indices]->count) {
    return FLOE_OK;
  }
  // A vector is a list of single indices, unless there is one update.
  int outer = listed->rank == 1 && updates->shape.rank ? 1 : listed->rank - 1;
  int64_t depth = outer == listed->rank ? 1 : listed->dims[outer];
  FLOE_REQUIRE(depth > 0 && depth <= shape->rank, "indices of shape %s do not suit shape %s",
               floe_shape_show(listed).text, floe_shape_show(shape).text);
  FLOE_TRY(check_updates(call, indices, outer, shape, (int)depth));
  floe_ints tuples;
  int64_t *slices;
  FLOE_TRY(floe_call_ints(call, indices, &tuples));
  int64_t count = tuples.count / depth;
  FLOE_TRY(floe_flatten_tuples(call, tuples.items, count, (int)depth, shape, &slices));
  return floe_scatter(floe_call_combination(call), target, (floe_ints){slices, count},
                      floe_shape_span(shape, (int)depth, shape->rank), updates);
}

static floe_status fresh_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 2, 1));
  return floe_call_dims(call, 2, &call->shapes[0]);
}

static floe_status scatter_fresh(floe_call *call) {
  FLOE_TRY(floe_result_zeros(call, 0, &call->shapes[0]));
  return floe_scatter_tuples(call, 0, call->out[0]);
}

static floe_status update_tuples(floe_call *call) {
  FLOE_TRY(floe_result_to_change(call, 0));
  return floe_scatter_tuples(call, 1, call->out[0]);
}

// These ops take their rows modulo the number there are.
static floe_status update_rows(floe_call *call) {
  const floe_shape *shape = &call->shapes[0];
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_REQUIRE(shape->rank > 0, "a scalar has no rows to update");
  FLOE_TRY(check_updates(call, 1, 1, shape, 1));
  FLOE_TRY(floe_result_to_change(call, 0));
  int64_t count = call->out[0]->count ? call->in[1]->count : 0;
  int64_t *rows;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), rows, (size_t)count));
  for (int64_t i = 0; i < count; i++) {
    rows[i] =
        (floe_tensor_integer(call->in[1], i) % shape->dims[0] + shape->dims[0]) % shape->dims[0];
  }
  return floe_scatter(floe_call_combination(call), call->out[0], (floe_ints){rows, count},
                      floe_shape_span(shape, 1, shape->rank), call->in[2]);
}

#define BY_TUPLES floe_shape_of_first, update_tuples, UPDATES, floe_index_fields

const floe_op floe_scatter_ops[] = {
    {"ScatterNd", fresh_shape, scatter_fresh, UPDATES, floe_index_fields, FLOE_COMBINES(ADD)},
    {"ScatterNdNonAliasingAdd", BY_TUPLES, FLOE_COMBINES(ADD)},
    {"TensorScatterUpdate", BY_TUPLES, FLOE_COMBINES(REPLACE)},
    {"TensorScatterAdd", BY_TUPLES, FLOE_COMBINES(ADD)},
    {"TensorScatterSub", BY_TUPLES, FLOE_COMBINES(SUBTRACT)},
    {"TensorScatterMin", BY_TUPLES, FLOE_COMBINES(MINIMUM)},
    {"TensorScatterMax", BY_TUPLES, FLOE_COMBINES(MAXIMUM)},
    {"InplaceUpdate", floe_shape_of_first, update_rows, UPDATES, FLOE_COMBINES(REPLACE)},
    {"InplaceAdd", floe_shape_of_first, update_rows, UPDATES, FLOE_COMBINES(ADD)},
    {"InplaceSub", floe_shape_of_first, update_rows, UPDATES, FLOE_COMBINES(SUBTRACT)},
    {0},
};

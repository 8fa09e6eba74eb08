// Ops that find equal elements.

#include "base/map.h"
#include "ops/array/region.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

// How many short keys are remembered beside the map. Ids tend to come again.
#define RECENT_BITS 12

typedef struct {
  uint64_t word;
  int64_t successor; // Of its number, so that 0 is none.
} recent_key;

// Numbers keys from 0, in the order in which each is first seen.
typedef struct {
  floe_map map; // To the place where a key's number was first written.
  int64_t count;
} numbering;

static floe_status number_key(const floe_call *call, numbering *seen, floe_bytes key,
                              int64_t *number) {
  void **slot;
  FLOE_TRY(floe_map_slot(floe_call_scratch(call), &seen->map, key, &slot));
  *number = *slot ? *(const int64_t *)*slot : seen->count++;
  *slot = *slot ? *slot : number;
  return FLOE_OK;
}

// For many integers of 4 or 8 bytes.
static floe_status number_words(const floe_call *call, numbering *seen, const floe_tensor *tensor,
                                int64_t *numbers) {
  size_t size = floe_dtype_size(tensor->dtype);
  recent_key *recent;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), recent, 1 << RECENT_BITS));
  for (int64_t i = 0; i < tensor->count; i++) {
    uint64_t word =
        size == 4 ? ((const uint32_t *)tensor->data)[i] : ((const uint64_t *)tensor->data)[i];
    recent_key *entry = &recent[word * UINT64_C(0x9E3779B97F4A7C15) >> (64 - RECENT_BITS)];
    numbers[i] = entry->successor - 1;
    if (!entry->successor || entry->word != word) {
      FLOE_TRY(number_key(call, seen, (floe_bytes){(const char *)tensor->data + i * size, size},
                          &numbers[i]));
      *entry = (recent_key){word, numbers[i] + 1};
    }
  }
  return FLOE_OK;
}

// Gives each element a number, which is the same for equal ones. No NaN equals another.
static floe_status number_elements(const floe_call *call, numbering *seen,
                                   const floe_tensor *tensor, int64_t **numbers) {
  static const double zero = 0;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *numbers, (size_t)tensor->count));
  bool is_real = floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT);
  size_t size = floe_dtype_size(tensor->dtype);
  if (floe_dtype_is(tensor->dtype, FLOE_KIND_INTEGER) && size >= 4 &&
      tensor->count >> RECENT_BITS) {
    return number_words(call, seen, tensor, *numbers);
  }
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_bytes key = {(const char *)tensor->data + i * size, size};
    double real = is_real ? floe_tensor_number(tensor, i) : 1;
    if (__builtin_isnan(real)) {
      (*numbers)[i] = seen->count++;
      continue;
    }
    key.data = real == 0 ? (const char *)&zero : key.data;
    key = tensor->dtype == FLOE_STRING ? ((const floe_bytes *)tensor->data)[i] : key;
    FLOE_TRY(number_key(call, seen, key, &(*numbers)[i]));
  }
  return FLOE_OK;
}

// The same for the slices along an axis, which are equal if the numbers of their elements are.
static floe_status number_slices(const floe_call *call, const floe_gathering *layout, int64_t inner,
                                 int64_t **numbers, int64_t *distinct) {
  numbering elements = {0};
  FLOE_TRY(number_elements(call, &elements, call->in[0], numbers));
  *distinct = elements.count;
  int64_t width = layout->outer * inner;
  if (width == 1) {
    return FLOE_OK;
  }
  int64_t *keys;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), keys, (size_t)call->in[0]->count));
  floe_walk walk;
  floe_walk_start(&walk, sizeof *keys);
  floe_walk_add(&walk, layout->limit, width, inner);
  floe_walk_add(&walk, layout->outer, inner, layout->limit * inner);
  floe_walk_add(&walk, inner, 1, 1);
  floe_walk_copy(floe_call_machine(call), &walk, keys, *numbers);
  numbering slices = {0};
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *numbers, (size_t)layout->limit));
  for (int64_t i = 0; i < layout->limit; i++) {
    floe_bytes key = {(const char *)(keys + i * width), (size_t)width * sizeof *keys};
    FLOE_TRY(number_key(call, &slices, key, &(*numbers)[i]));
  }
  *distinct = slices.count;
  return FLOE_OK;
}

// Without an axis, the operand must be a vector.
static floe_status unique_axis(const floe_call *call, int *axis) {
  *axis = 0;
  if (call->in_count > 1) {
    FLOE_TRY(floe_call_require_rank(call, 1, 1));
  }
  if (call->in_count == 1 || floe_operand_dim(call, 1, 0) == 0) {
    return floe_call_require_rank(call, 0, 1);
  }
  *axis = FLOE_UNKNOWN;
  return floe_operand_axis(call, 1, floe_call_shape(call, 0)->rank, axis);
}

static floe_status unique_shape(floe_call *call) {
  int axis;
  FLOE_TRY(unique_axis(call, &axis));
  int rank = call->in_count == 1 ? 1 : floe_call_shape(call, 0)->rank;
  FLOE_TRY(floe_shape_of_rank(&call->shapes[0], rank));
  for (int i = 0; axis >= 0 && i < rank; i++) {
    call->shapes[0].dims[i] = i == axis ? FLOE_UNKNOWN : floe_operand_dim(call, 0, i);
  }
  for (int i = 1; i < call->out_count; i++) {
    call->shapes[i] = *FLOE_SHAPE(i == 1 && axis >= 0 ? floe_operand_dim(call, 0, axis) : -1);
  }
  return FLOE_OK;
}

static floe_status unique(floe_call *call) {
  int axis;
  FLOE_TRY(unique_axis(call, &axis));
  floe_shape shape = *floe_call_shape(call, 0);
  int64_t inner = floe_shape_span(&shape, axis + 1, shape.rank);
  floe_gathering firsts = {.source = call->in[0]->data,
                           .batches = 1,
                           .outer = floe_shape_span(&shape, 0, axis),
                           .limit = shape.dims[axis],
                           .size = inner * (int64_t)floe_dtype_size(call->out_types[0])};
  int64_t *numbers;
  int64_t *places;
  int64_t *counts;
  FLOE_TRY(number_slices(call, &firsts, inner, &numbers, &firsts.count));
  floe_store_integers(call->out[1], numbers);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), places, (size_t)firsts.count));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), counts, (size_t)firsts.count));
  for (int64_t i = firsts.limit - 1; i >= 0; i--) {
    places[numbers[i]] = i;
    counts[numbers[i]]++;
  }
  shape.dims[axis] = firsts.count;
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  firsts.target = call->out[0]->data;
  firsts.indices = places;
  floe_gather(floe_call_machine(call), &firsts);
  return call->out_count > 2 ? floe_result_integers(call, 2, FLOE_SHAPE(firsts.count), counts)
                             : FLOE_OK;
}

static floe_status difference_shape(floe_call *call) {
  call->shapes[0] = call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  return floe_call_require_rank(call, 1, 1);
}

static floe_status difference(floe_call *call) {
  numbering seen = {0};
  int64_t *numbers;
  FLOE_TRY(number_elements(call, &seen, call->in[1], &numbers));
  int64_t excluded = seen.count;
  FLOE_TRY(number_elements(call, &seen, call->in[0], &numbers));
  int64_t count = 0;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    if (numbers[i] >= excluded) {
      numbers[count++] = i;
    }
  }
  FLOE_TRY(floe_result_rows(call, 0, call->in[0], (floe_ints){numbers, count}));
  return floe_result_integers(call, 1, FLOE_SHAPE(count), numbers);
}

const floe_op floe_unique_ops[] = {
    {"Unique", unique_shape, unique, FLOE_OP_ANY_RANK},
    {"UniqueV2", unique_shape, unique, FLOE_OP_ANY_RANK},
    {"UniqueWithCounts", unique_shape, unique, FLOE_OP_ANY_RANK},
    {"UniqueWithCountsV2", unique_shape, unique, FLOE_OP_ANY_RANK},
    {"ListDiff", difference_shape, difference, FLOE_OP_ANY_RANK},
    {0},
};

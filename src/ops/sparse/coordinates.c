#include "ops/sparse/coordinates.h"

#include <stdlib.h>

floe_status floe_sparse_read(const floe_call *call, int first, int step, floe_sparse *sparse) {
  FLOE_TRY(floe_call_require_rank(call, first + step, 1));
  FLOE_TRY(floe_call_require_rank(call, first + 2 * step, 1));
  FLOE_TRY(floe_call_dims(call, first + 2 * step, &sparse->shape));
  sparse->values = call->in[first + step];
  sparse->count = sparse->values->count;
  FLOE_REQUIRE(
      floe_shape_equal(floe_call_shape(call, first), FLOE_SHAPE(sparse->count, sparse->shape.rank)),
      "indices of shape %s do not suit %" PRId64 " values in shape %s",
      floe_shape_show(floe_call_shape(call, first)).text, sparse->count,
      floe_shape_show(&sparse->shape).text);
  floe_ints indices;
  FLOE_TRY(floe_call_ints(call, first, &indices));
  sparse->indices = indices.items;
  return FLOE_OK;
}

int floe_compare_indices(const int64_t *a, const int64_t *b, int rank, unsigned axes) {
  for (int axis = 0; axis < rank; axis++) {
    if (a[axis] != b[axis] && floe_has_bit(axes, axis)) {
      return a[axis] < b[axis] ? -1 : 1;
    }
  }
  return 0;
}

floe_status floe_sparse_check(const floe_sparse *sparse, bool in_order) {
  int rank = sparse->shape.rank;
  for (int64_t i = 0; i < sparse->count; i++) {
    const int64_t *index = floe_sparse_index(sparse, i);
    for (int axis = 0; axis < rank; axis++) {
      FLOE_REQUIRE(index[axis] >= 0 && index[axis] < sparse->shape.dims[axis],
                   "index %" PRId64 ", in row %" PRId64 ", is outside axis %d of shape %s",
                   index[axis], i, axis, floe_shape_show(&sparse->shape).text);
    }
    FLOE_REQUIRE(!in_order || !i || floe_compare_indices(index - rank, index, rank, ~0U) < 0,
                 "row %" PRId64 " of the indices is repeated or out of order", i);
  }
  return FLOE_OK;
}

typedef struct {
  const floe_sparse *sparse;
  unsigned axes;
} sort_key;

static int compare_entries(const void *first, const void *second, void *argument) {
  const sort_key *key = argument;
  int64_t a = *(const int64_t *)first;
  int64_t b = *(const int64_t *)second;
  int order =
      floe_compare_indices(floe_sparse_index(key->sparse, a), floe_sparse_index(key->sparse, b),
                           key->sparse->shape.rank, key->axes);
  return order ? order : (a > b) - (a < b);
}

floe_status floe_sparse_sort(const floe_call *call, const floe_sparse *sparse, unsigned axes,
                             int64_t **order) {
  int64_t *entries;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), entries, (size_t)sparse->count));
  sort_key key = {sparse, axes};
  bool is_sorted = true;
  for (int64_t i = 0; i < sparse->count; i++) {
    entries[i] = i;
    is_sorted = is_sorted && (!i || compare_entries(&entries[i - 1], &entries[i], &key) < 0);
  }
  if (!is_sorted) {
    qsort_r(entries, (size_t)sparse->count, sizeof *entries, compare_entries, &key);
  }
  *order = entries;
  return FLOE_OK;
}

floe_status floe_sparse_select(floe_call *call, int first, int step, const floe_sparse *sparse,
                               floe_ints entries) {
  int64_t rank = sparse->shape.rank;
  FLOE_TRY(floe_call_allocate(call, first, FLOE_SHAPE(entries.count, rank)));
  floe_gather(floe_call_machine(call),
              &(floe_gathering){call->out[first]->data, sparse->indices, entries.items, 1, 1,
                                entries.count, sparse->count, rank * (int64_t)sizeof(int64_t)});
  return floe_result_rows(call, first + step, sparse->values, entries);
}

void floe_sparse_result_shapes(floe_call *call, int first, int step, int64_t count, int64_t rank) {
  call->shapes[first] = *FLOE_SHAPE(count, rank);
  call->shapes[first + step] = *FLOE_SHAPE(count);
  if (first + 2 * step < call->out_count) {
    call->shapes[first + 2 * step] = *FLOE_SHAPE(rank);
  }
}

floe_status floe_read_splits(const floe_call *call, int operand, int64_t items, floe_ints *splits) {
  FLOE_TRY(floe_call_require_rank(call, operand, 1));
  FLOE_TRY(floe_call_ints(call, operand, splits));
  bool fits = splits->count && splits->items[0] == 0 && splits->items[splits->count - 1] == items;
  for (int64_t i = 1; fits && i < splits->count; i++) {
    fits = splits->items[i - 1] <= splits->items[i];
  }
  FLOE_REQUIRE(fits, "the row splits in input %d must rise from 0 to %" PRId64, operand, items);
  return FLOE_OK;
}

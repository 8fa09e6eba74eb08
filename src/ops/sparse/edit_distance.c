// Levenshtein's distance between the sequences that lie along the last axis of two sparse tensors.

#include "ops/sparse/coordinates.h"

typedef struct {
  bool normalize;
} distance_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(distance_attrs, normalize), {0}};

// Entries [begin, end) of a tensor.
typedef struct {
  floe_sparse tensor;
  int64_t begin;
  int64_t end;
} cursor;

static bool values_differ(const floe_tensor *a, int64_t i, const floe_tensor *b, int64_t j) {
  if (a->dtype == FLOE_STRING) {
    return !floe_bytes_equal(((const floe_bytes *)a->data)[i], ((const floe_bytes *)b->data)[j]);
  }
  return memcmp(floe_element(a, i), floe_element(b, j), floe_dtype_size(a->dtype)) != 0;
}

// `costs` has room for one more than `b` is long.
static int64_t count_edits(const cursor *a, const cursor *b, int64_t *costs) {
  int64_t length = b->end - b->begin;
  for (int64_t j = 0; j <= length; j++) {
    costs[j] = j;
  }
  for (int64_t i = a->begin; i < a->end; i++) {
    int64_t diagonal = costs[0]++;
    for (int64_t j = 1; j <= length; j++) {
      int64_t swapped =
          diagonal + values_differ(a->tensor.values, i, b->tensor.values, b->begin + j - 1);
      diagonal = costs[j];
      costs[j] = FLOE_MIN(swapped, FLOE_MIN(costs[j], costs[j - 1]) + 1);
    }
  }
  return costs[length];
}

static int64_t place_of(const cursor *side, const floe_shape *shape) {
  int64_t place = 0;
  for (int axis = 0; side->end < side->tensor.count && axis < shape->rank; axis++) {
    place = place * shape->dims[axis] + floe_sparse_index(&side->tensor, side->end)[axis];
  }
  return side->end < side->tensor.count ? place : INT64_MAX;
}

static floe_status distance(floe_call *call) {
  cursor sides[2] = {0};
  int64_t *costs;
  for (int k = 0; k < 2; k++) {
    FLOE_TRY(floe_sparse_read(call, 3 * k, 1, &sides[k].tensor));
    FLOE_TRY(floe_sparse_check(&sides[k].tensor, true));
  }
  floe_shape shape = sides[0].tensor.shape;
  FLOE_REQUIRE(shape.rank >= 2 && shape.rank == sides[1].tensor.shape.rank,
               "both tensors must have one rank, of at least 2");
  shape.rank--;
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = FLOE_MAX(shape.dims[axis], sides[1].tensor.shape.dims[axis]);
  }
  FLOE_TRY(floe_result_zeros(call, 0, &shape));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), costs, (size_t)sides[1].tensor.count + 1));
  for (int64_t place = 0; place < call->out[0]->count; place++) {
    for (int k = 0; k < 2; k++) {
      for (sides[k].begin = sides[k].end; place_of(&sides[k], &shape) == place;) {
        sides[k].end++;
      }
    }
    float edits = (float)count_edits(&sides[0], &sides[1], costs);
    bool divides = ((const distance_attrs *)call->attrs)->normalize && edits > 0;
    ((float *)call->out[0]->data)[place] =
        divides ? edits / (float)(sides[1].end - sides[1].begin) : edits;
  }
  return FLOE_OK;
}

const floe_op floe_edit_distance_ops[] = {
    {"EditDistance", NULL, distance, 0, fields},
    {0},
};

// Shortening the segments of a model's input, such as a question and a passage, so that together
// they fit its length. The segments take turns to keep one more token, while there is room.
//
// Operand 0 is the length. Then come the values of all segments, and then the row splits of all.

#include "ops/array/region.h"
#include "ops/sparse/coordinates.h"
#include "ops/tokenizers/tokens.h"

typedef struct {
  const floe_tensor *values;
  floe_ints splits;
  int64_t *kept_splits;
} segment;

static int64_t row_size(const segment *self, int64_t row) {
  return self->splits.items[row + 1] - self->splits.items[row];
}

static int64_t kept_after_turns(const segment *segments, int count, int64_t row, int64_t turns) {
  int64_t kept = 0;
  for (int i = 0; i < count; i++) {
    kept += FLOE_MIN(row_size(&segments[i], row), turns);
  }
  return kept;
}

static void share_row(segment *segments, int count, int64_t row, int64_t length) {
  // A binary search for the most whole rounds of turns that fit.
  int64_t turns = 0;
  for (int64_t too_many = length + 1; too_many - turns > 1;) {
    int64_t middle = (turns + too_many) / 2;
    if (kept_after_turns(segments, count, row, middle) <= length) {
      turns = middle;
    } else {
      too_many = middle;
    }
  }
  int64_t room = length - kept_after_turns(segments, count, row, turns);
  for (int i = 0; i < count; i++) {
    int64_t size = row_size(&segments[i], row);
    bool gets_one_more = size > turns && room > 0;
    room -= gets_one_more;
    int64_t *kept = segments[i].kept_splits;
    kept[row + 1] = kept[row] + FLOE_MIN(size, turns) + gets_one_more;
  }
}

static int count_segments(const floe_call *call) {
  return (call->in_count - 1) / 2;
}

static floe_status share_length(floe_call *call, segment **shared) {
  floe_arena *scratch = floe_call_scratch(call);
  int count = count_segments(call);
  int64_t length;
  FLOE_TRY(floe_call_int(call, 0, &length, NULL));
  segment *segments;
  FLOE_TRY(FLOE_NEW(scratch, segments, (size_t)count));
  for (int i = 0; i < count; i++) {
    segments[i].values = call->in[1 + i];
    FLOE_TRY(floe_call_require_rank(call, 1 + i, 1));
    FLOE_TRY(floe_read_splits(call, 1 + count + i, call->in[1 + i]->count, &segments[i].splits));
    FLOE_REQUIRE(segments[i].splits.count == segments[0].splits.count,
                 "the segments differ in their numbers of rows");
    FLOE_TRY(FLOE_NEW(scratch, segments[i].kept_splits, (size_t)segments[i].splits.count));
  }
  for (int64_t row = 0; count && row + 1 < segments[0].splits.count; row++) {
    share_row(segments, count, row, FLOE_MAX(length, 0));
  }
  *shared = segments;
  return FLOE_OK;
}

static floe_status trim(floe_call *call) {
  segment *segments;
  FLOE_TRY(share_length(call, &segments));
  int count = count_segments(call);
  for (int i = 0; i < count; i++) {
    const segment *each = &segments[i];
    const int64_t *kept = each->kept_splits;
    int64_t rows = each->splits.count - 1;
    size_t size = floe_dtype_size(each->values->dtype);
    FLOE_TRY(floe_call_allocate(call, i, FLOE_SHAPE(kept[rows])));
    for (int64_t row = 0; row < rows; row++) {
      floe_copy(floe_element(call->out[i], kept[row]),
                floe_element(each->values, each->splits.items[row]),
                (size_t)(kept[row + 1] - kept[row]) * size);
    }
    FLOE_TRY(floe_result_integers(call, count + i, FLOE_SHAPE(rows + 1), kept));
  }
  return FLOE_OK;
}

static floe_status make_masks(floe_call *call) {
  segment *segments;
  FLOE_TRY(share_length(call, &segments));
  for (int i = 0; i < count_segments(call); i++) {
    const segment *each = &segments[i];
    FLOE_TRY(floe_call_allocate(call, i, FLOE_SHAPE(each->values->count)));
    bool *next = call->out[i]->data;
    for (int64_t row = 0; row + 1 < each->splits.count; row++) {
      for (int64_t k = 0; k < row_size(each, row); k++) {
        *next++ = k < each->kept_splits[row + 1] - each->kept_splits[row];
      }
    }
  }
  return FLOE_OK;
}

const floe_op floe_trimmer_ops[] = {
    {"TFText>RoundRobinTrim", floe_shape_vectors, trim, FLOE_OP_ANY_RANK},
    {"TFText>RoundRobinGenerateMasks", floe_shape_vectors, make_masks, FLOE_OP_ANY_RANK},
    {0},
};

// Ops on the diagonals of matrices.

#include "ops/array/region.h"
#include "ops/math/numbers.h"

typedef struct {
  const char *align; // Of the upper diagonals and then of the lower, or NULL for LEFT_LEFT.
} diagonal_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(diagonal_attrs, align), {0}};

// Diagonals `low` to `high`, where 0 is the main one. Packed, they are rows, the highest first.
typedef struct {
  int64_t low;
  int64_t high;
  bool is_known;
} band;

// The first version of each op lacks the operand, and takes the main diagonal.
static floe_status read_band(const floe_call *call, int operand, band *range) {
  *range = (band){0, 0, true};
  if (operand >= call->in_count) {
    return FLOE_OK;
  }
  floe_ints k;
  FLOE_TRY(floe_call_ints(call, operand, &k));
  FLOE_REQUIRE(floe_call_shape(call, operand)->rank <= 1 && k.count != 0 && k.count <= 2,
               "'k' must be one or two numbers");
  *range = k.items ? (band){k.items[0], k.items[k.count - 1], true} : (band){0};
  FLOE_REQUIRE(range->low <= range->high, "'k' must name the lower diagonal first");
  return FLOE_OK;
}

static floe_status packed_shape(const floe_shape *matrices, band range, floe_shape *packed) {
  int64_t rows = matrices->dims[matrices->rank - 2];
  int64_t columns = matrices->dims[matrices->rank - 1];
  int64_t length = FLOE_UNKNOWN;
  if (rows >= 0 && columns >= 0) {
    FLOE_REQUIRE((!range.low || (-rows < range.low && range.low < columns)) &&
                     (!range.high || (-rows < range.high && range.high < columns)),
                 "shape %s lacks diagonals %" PRId64 " to %" PRId64, floe_shape_show(matrices).text,
                 range.low, range.high);
    length = FLOE_MIN(rows + FLOE_MIN(range.high, 0), columns - FLOE_MAX(range.low, 0));
  }
  *packed = *matrices;
  packed->rank -= range.low == range.high;
  packed->dims[matrices->rank - 2] = range.high - range.low + 1;
  packed->dims[packed->rank - 1] = length;
  return FLOE_OK;
}

// Copies between matrices and packed diagonals. One of them is result 0.
static void move_band(const floe_call *call, band range, const floe_tensor *matrices,
                      const floe_tensor *packed) {
  const char *align = ((const diagonal_attrs *)call->attrs)->align;
  floe_bytes sides = floe_bytes_of(align ? align : "");
  const floe_shape *shape = &matrices->shape;
  int64_t rows = shape->dims[shape->rank - 2];
  int64_t columns = shape->dims[shape->rank - 1];
  int64_t batch = floe_shape_span(shape, 0, shape->rank - 2);
  int64_t longest = packed->shape.dims[packed->shape.rank - 1];
  int64_t count = range.high - range.low + 1;
  for (int64_t k = range.high; packed->count && k >= range.low; k--) {
    int64_t length = FLOE_MAX(FLOE_MIN(rows + FLOE_MIN(k, 0), columns - FLOE_MAX(k, 0)), 0);
    bool is_right = (k < 0 || floe_bytes_starts_with(sides, "RIGHT")) &&
                    (k > 0 || floe_bytes_ends_with(sides, "RIGHT"));
    floe_region line = {
        k < 0 ? -k * columns : k, {2, {batch, length}}, {rows * columns, columns + 1}};
    floe_region row = {(range.high - k) * longest + (is_right ? longest - length : 0),
                       line.shape,
                       {count * longest, 1}};
    if (packed == call->out[0]) {
      floe_region_copy(call, call->out[0], &row, matrices->data, &line);
    } else {
      floe_region_copy(call, call->out[0], &line, packed->data, &row);
    }
  }
}

static floe_status fill_with_padding(const floe_call *call) {
  int last = call->in_count - 1;
  if (last) {
    FLOE_TRY(floe_call_require_rank(call, last, 0));
  }
  floe_fill_elements(call, call->out[0],
                     last ? call->in[last]->data : floe_zero_element(call->out_types[0]));
  return FLOE_OK;
}

static floe_status part_shape(floe_call *call) {
  band range;
  FLOE_TRY(floe_call_require_axes(call, 0, 2));
  FLOE_TRY(read_band(call, 1, &range));
  return range.is_known ? packed_shape(floe_call_shape(call, 0), range, &call->shapes[0]) : FLOE_OK;
}

static floe_status take_diagonals(floe_call *call) {
  band range;
  FLOE_TRY(read_band(call, 1, &range));
  FLOE_TRY(fill_with_padding(call));
  move_band(call, range, call->in[0], call->out[0]);
  return FLOE_OK;
}

static floe_status set_shape(floe_call *call) {
  band range;
  floe_shape packed = *FLOE_ANY_SHAPE;
  FLOE_TRY(floe_call_require_axes(call, 0, 2));
  FLOE_TRY(read_band(call, 2, &range));
  if (range.is_known) {
    FLOE_TRY(packed_shape(floe_call_shape(call, 0), range, &packed));
  }
  FLOE_TRY_IN(floe_shape_merge(&packed, floe_call_shape(call, 1)), "'diagonal'");
  return floe_shape_of_first(call);
}

static floe_status set_diagonals(floe_call *call) {
  band range;
  FLOE_TRY(read_band(call, 2, &range));
  FLOE_TRY(floe_result_to_change(call, 0));
  move_band(call, range, call->out[0], call->in[1]);
  return FLOE_OK;
}

// A size of -1 is the least that holds the diagonals; and if both are, the matrix is square.
static floe_status matrix_shape(floe_call *call) {
  band range;
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  FLOE_TRY(read_band(call, 1, &range));
  if (!range.is_known) {
    return FLOE_OK;
  }
  floe_shape *result = &call->shapes[0];
  *result = *floe_call_shape(call, 0);
  int64_t length = result->dims[--result->rank];
  int64_t count = range.high - range.low + 1;
  FLOE_REQUIRE(count == 1 ||
                   (result->rank && floe_dim_compatible(result->dims[result->rank - 1], count)),
               "'k' asks for %" PRId64 " diagonals, which 'diagonal' does not have", count);
  result->rank -= count > 1;
  int64_t sizes[2] = {-1, -1};
  bool are_known = length >= 0;
  for (int i = 0; call->in_count > 1 && i < 2; i++) {
    bool is_known;
    FLOE_TRY(floe_call_int(call, 2 + i, &sizes[i], &is_known));
    are_known &= is_known;
  }
  if (!are_known) {
    return floe_shape_extend(result, (int64_t[]){FLOE_UNKNOWN, FLOE_UNKNOWN}, 2);
  }
  int64_t least[2] = {length - FLOE_MIN(range.high, 0), length + FLOE_MAX(range.low, 0)};
  bool is_square = sizes[0] == -1 && sizes[1] == -1;
  for (int i = 0; i < 2; i++) {
    sizes[i] = is_square ? FLOE_MAX(least[0], least[1]) : sizes[i] == -1 ? least[i] : sizes[i];
  }
  FLOE_REQUIRE(FLOE_MIN(sizes[0] - least[0], sizes[1] - least[1]) == 0,
               "the diagonals do not suit %" PRId64 " rows and %" PRId64 " columns", sizes[0],
               sizes[1]);
  return floe_shape_extend(result, sizes, 2);
}

static floe_status make_matrices(floe_call *call) {
  band range;
  FLOE_TRY(read_band(call, 1, &range));
  FLOE_TRY(fill_with_padding(call));
  move_band(call, range, call->out[0], call->in[0]);
  return FLOE_OK;
}

static floe_status doubled_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  call->shapes[0] = *input;
  return floe_shape_extend(&call->shapes[0], input->dims, input->rank);
}

static floe_status halved_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  FLOE_REQUIRE(input->rank && input->rank % 2 == 0, "the rank must be even, not %d", input->rank);
  floe_shape second = {0};
  FLOE_TRY(floe_shape_extend(&second, input->dims + input->rank / 2, input->rank / 2));
  call->shapes[0] = *input;
  call->shapes[0].rank /= 2;
  return floe_shape_merge(&call->shapes[0], &second);
}

// One of the operand and the result is a square, if flattened, and the other its diagonal.
static floe_status move_diagonal(floe_call *call) {
  int64_t count = FLOE_MIN(call->in[0]->count, call->out[0]->count);
  int64_t size = (int64_t)floe_dtype_size(call->out_types[0]);
  bool takes = call->out[0]->count == count;
  FLOE_TRY(fill_with_padding(call));
  floe_copy_rows(floe_call_machine(call), count, size, call->out[0]->data,
                 takes ? size : (count + 1) * size, call->in[0]->data,
                 takes ? (count + 1) * size : size);
  return FLOE_OK;
}

static floe_status band_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_axes(call, 0, 2));
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(floe_call_require_rank(call, 2, 0));
  return floe_shape_of_first(call);
}

// A negative bound keeps that whole triangle.
static floe_status keep_band(floe_call *call) {
  floe_tensor *result = call->out[0];
  int64_t rows = result->shape.dims[result->shape.rank - 2];
  int64_t columns = result->shape.dims[result->shape.rank - 1];
  int64_t below = floe_tensor_integer(call->in[1], 0);
  int64_t above = floe_tensor_integer(call->in[2], 0);
  FLOE_REQUIRE(below <= rows && above <= columns, "the band is wider than shape %s",
               floe_shape_show(&result->shape).text);
  size_t size = floe_dtype_size(result->dtype);
  floe_fill_elements(call, result, floe_zero_element(result->dtype));
  for (int64_t line = 0; line < result->count / columns; line++) {
    int64_t row = line % rows;
    int64_t begin = below < 0 ? 0 : FLOE_MAX(row - below, 0);
    int64_t end = above < 0 ? columns : FLOE_MIN(row + above + 1, columns);
    if (begin < end) {
      memcpy(floe_element(result, line * columns + begin),
             floe_element(call->in[0], line * columns + begin), (size_t)(end - begin) * size);
    }
  }
  return FLOE_OK;
}

const floe_op floe_diagonal_ops[] = {
    {"Diag", doubled_shape, move_diagonal},
    {"DiagPart", halved_shape, move_diagonal},
    {"MatrixBandPart", band_shape, keep_band},
    {"MatrixDiag", matrix_shape, make_matrices, 0, fields},
    {"MatrixDiagV2", matrix_shape, make_matrices, 0, fields},
    {"MatrixDiagV3", matrix_shape, make_matrices, 0, fields},
    {"MatrixDiagPart", part_shape, take_diagonals, 0, fields},
    {"MatrixDiagPartV2", part_shape, take_diagonals, 0, fields},
    {"MatrixDiagPartV3", part_shape, take_diagonals, 0, fields},
    {"MatrixSetDiag", set_shape, set_diagonals, FLOE_OP_OWN_RESULTS, fields},
    {"MatrixSetDiagV2", set_shape, set_diagonals, FLOE_OP_OWN_RESULTS, fields},
    {"MatrixSetDiagV3", set_shape, set_diagonals, FLOE_OP_OWN_RESULTS, fields},
    {0},
};

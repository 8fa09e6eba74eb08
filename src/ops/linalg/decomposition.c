// QR, singular values and symmetric eigenvalues of batches of real matrices, in double precision.
// The signs of singular vectors and eigenvectors are arbitrary, and need not be TensorFlow's.

#include <math.h>

#include "kernels/math/decompose.h"
#include "ops/array/region.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

typedef struct {
  bool full_matrices;
  bool compute_uv;
  bool compute_v;
} decomposition_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(decomposition_attrs, full_matrices),
                                         FLOE_FIELD(decomposition_attrs, compute_uv),
                                         FLOE_FIELD(decomposition_attrs, compute_v),
                                         {0}};

// One matrix of the batch.
typedef struct {
  floe_call *call;
  int64_t rows;
  int64_t columns;
  int64_t least; // Of those two.
  int64_t item;
  const double *matrix;
} problem;

typedef struct {
  floe_status (*solve)(const problem *task);
} method;

static floe_status describe(floe_call *call, problem *task) {
  const floe_shape *shape = floe_call_shape(call, 0);
  FLOE_TRY(floe_call_require_axes(call, 0, 2));
  *task = (problem){call, shape->dims[shape->rank - 2], shape->dims[shape->rank - 1]};
  task->least = FLOE_MIN(task->rows, task->columns);
  return FLOE_OK;
}

// How many vectors a side of this length gets.
static int64_t count_vectors(const problem *task, int64_t length) {
  return ((const decomposition_attrs *)task->call->attrs)->full_matrices ? length : task->least;
}

static void set_shape(floe_call *call, int result, const floe_shape *each) {
  floe_shape *shape = &call->shapes[result];
  *shape = *floe_call_shape(call, 0);
  shape->rank -= 2;
  for (int axis = 0; axis < each->rank; axis++) {
    shape->dims[shape->rank++] = each->dims[axis];
  }
}

static floe_status qr_shape(floe_call *call) {
  problem task;
  FLOE_TRY(describe(call, &task));
  set_shape(call, 0, FLOE_SHAPE(task.rows, count_vectors(&task, task.rows)));
  set_shape(call, 1, FLOE_SHAPE(count_vectors(&task, task.rows), task.columns));
  return FLOE_OK;
}

static floe_status spectrum_shape(floe_call *call) {
  const decomposition_attrs *attrs = call->attrs;
  problem task;
  FLOE_TRY(describe(call, &task));
  FLOE_REQUIRE(call->out_count == 3 || floe_dim_compatible(task.rows, task.columns),
               "the matrices must be square");
  set_shape(call, 0, FLOE_SHAPE(task.least));
  for (int i = 1; i < call->out_count; i++) {
    int64_t length = i == 1 ? task.rows : task.columns;
    set_shape(call, i, FLOE_SHAPE(length, count_vectors(&task, length)));
    call->shapes[i] = attrs->compute_uv || attrs->compute_v ? call->shapes[i] : *FLOE_SHAPE(0);
  }
  return FLOE_OK;
}

static floe_status reserve(const problem *task, int64_t rows, int64_t columns, double **matrix) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(FLOE_FLOAT64, FLOE_SHAPE(rows, columns), &size));
  return FLOE_NEW(floe_call_scratch(task->call), *matrix, size / sizeof **matrix);
}

// Copies `source`, [rows, columns], or with `transposes`, its transpose.
static floe_status copy(const problem *task, const double *source, int64_t rows, int64_t columns,
                        bool transposes, double **target) {
  FLOE_TRY(reserve(task, rows, columns, target));
  for (int64_t i = 0; i < rows * columns; i++) {
    (*target)[transposes ? i % columns * rows + i / columns : i] = source[i];
  }
  return FLOE_OK;
}

static void give(const problem *task, int result, const double *values) {
  floe_tensor *tensor = task->call->out[result];
  int batch_rank = task->call->in[0]->shape.rank - 2;
  int64_t count =
      tensor->count ? floe_shape_span(&tensor->shape, batch_rank, tensor->shape.rank) : 0;
  floe_convert(tensor->dtype, floe_element(tensor, task->item * count), FLOE_FLOAT64, values,
               count);
}

// `matrix`, [rows, columns], becomes R.
static floe_status factor(const problem *task, double *matrix, int64_t rows, int64_t columns,
                          double **q) {
  double *work;
  FLOE_TRY(reserve(task, rows, columns, &work));
  FLOE_TRY(reserve(task, rows, count_vectors(task, rows), q));
  floe_qr(floe_call_machine(task->call)->isa, matrix, rows, columns, *q, count_vectors(task, rows),
          work);
  return FLOE_OK;
}

static floe_status qr(const problem *task) {
  double *r;
  double *q;
  FLOE_TRY(copy(task, task->matrix, task->rows, task->columns, false, &r));
  FLOE_TRY(factor(task, r, task->rows, task->columns, &q));
  give(task, 0, q);
  give(task, 1, r);
  return FLOE_OK;
}

static floe_status singular_values(const problem *task) {
  bool is_tall = task->rows > task->columns;
  int64_t count = task->least;
  int64_t length = FLOE_MAX(task->rows, task->columns);
  double *rows;
  double *basis;
  double *norms;
  FLOE_TRY(copy(task, task->matrix, task->rows, task->columns, is_tall, &rows));
  FLOE_TRY(reserve(task, count, count, &basis));
  FLOE_TRY(reserve(task, count, 1, &norms));
  floe_orthogonalize_rows(floe_call_machine(task->call)->isa, rows, count, length, basis, norms);
  give(task, 0, norms);
  if (!((const decomposition_attrs *)task->call->attrs)->compute_uv) {
    return FLOE_OK;
  }
  // QR makes the long vectors units, and finds others for those that are zero or missing.
  double *r;
  double *q;
  FLOE_TRY(copy(task, rows, count, length, true, &r));
  FLOE_TRY(factor(task, r, length, count, &q));
  FLOE_TRY(copy(task, basis, count, count, true, &basis));
  for (int64_t i = 0; i < count * count; i++) {
    basis[i] *= copysign(1, r[i % count * (count + 1)]);
  }
  give(task, is_tall ? 1 : 2, q);
  give(task, is_tall ? 2 : 1, basis);
  return FLOE_OK;
}

// Only the lower triangle counts. The singular values of shift - matrix fall as the eigenvalues
// rise.
static floe_status eigenvalues(const problem *task) {
  int64_t n = task->rows;
  double *rows;
  double *basis;
  double *norms;
  double square = 0;
  FLOE_TRY(reserve(task, n, n, &rows));
  FLOE_TRY(reserve(task, n, n, &basis));
  FLOE_TRY(reserve(task, n, 1, &norms));
  for (int64_t i = 0; i < n * n; i++) {
    rows[i] = -task->matrix[FLOE_MAX(i, i % n * n + i / n)];
    square += rows[i] * rows[i];
  }
  double shift = 2 * sqrt(square);
  for (int64_t i = 0; i < n; i++) {
    rows[i * (n + 1)] += shift;
  }
  floe_orthogonalize_rows(floe_call_machine(task->call)->isa, rows, n, n, basis, norms);
  for (int64_t i = 0; i < n; i++) {
    norms[i] = shift - norms[i];
  }
  FLOE_TRY(copy(task, basis, n, n, true, &rows));
  give(task, 0, norms);
  give(task, 1, rows);
  return FLOE_OK;
}

static floe_status each_matrix(floe_call *call) {
  const floe_tensor *input = call->in[0];
  const void *matrices;
  problem task;
  if (!floe_dtype_is(input->dtype, FLOE_KIND_FLOAT)) {
    return floe_fail_type(input->dtype);
  }
  FLOE_TRY(describe(call, &task));
  FLOE_TRY(floe_call_elements(call, input, FLOE_FLOAT64, &matrices));
  for (; task.item < floe_shape_span(&input->shape, 0, input->shape.rank - 2); task.item++) {
    floe_arena mark = *floe_call_scratch(call);
    task.matrix = (const double *)matrices + task.item * task.rows * task.columns;
    FLOE_TRY(floe_environment_poll(call->context->environment));
    FLOE_TRY(((const method *)call->kernel->op->variant)->solve(&task));
    floe_arena_rewind(floe_call_scratch(call), &mark);
  }
  return FLOE_OK;
}

const floe_op floe_decomposition_ops[] = {
    {"Qr", qr_shape, each_matrix, 0, fields, NULL, &(const method){qr}},
    {"Svd", spectrum_shape, each_matrix, 0, fields, NULL, &(const method){singular_values}},
    {"SelfAdjointEigV2", spectrum_shape, each_matrix, 0, fields, NULL,
     &(const method){eigenvalues}},
    {0},
};

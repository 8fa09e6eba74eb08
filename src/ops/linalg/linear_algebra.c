// Inverses, determinants, solutions and factors of batches of real square matrices, in double
// precision.

#include <math.h>

#include "kernels/math/decompose.h"
#include "ops/array/region.h"
#include "tensor/convert.h"

// Columns that are eliminated before the rest of the matrix is touched.
#define PANEL 8
// Right-hand sides that are solved together, and the multiplications that are worth a thread.
#define STRIP 64
#define GRAIN 65536

typedef struct {
  bool adjoint;
  bool lower;
} matrix_attrs;

static const floe_attr_field matrix_fields[] = {
    FLOE_FIELD(matrix_attrs, adjoint), FLOE_FIELD(matrix_attrs, lower), {0}};

// One matrix of the batch, transposed already if it is to be adjoint, and its result.
typedef struct {
  const matrix_attrs *attrs;
  int64_t size;
  double *matrix;
  int64_t columns;
  double *result; // [size, columns]: at first the right-hand sides, if there are any.
  floe_row_subtraction *subtract;
  floe_threads *threads;
} problem;

typedef struct {
  floe_status (*solve)(const problem *task);
  bool gives_scalar;
  bool broadcasts;
} matrix_variant;

static void swap_rows(double *matrix, int64_t a, int64_t b, int64_t columns) {
  for (int64_t i = 0; i < columns; i++) {
    double kept = matrix[a * columns + i];
    matrix[a * columns + i] = matrix[b * columns + i];
    matrix[b * columns + i] = kept;
  }
}

// Eliminates the columns from `first` to `end` among themselves, and leaves each factor where it
// made a zero. Returns the product of the pivots, negated for each exchange of rows.
static double eliminate_panel(const problem *task, int64_t first, int64_t end, int64_t columns) {
  int64_t n = task->size;
  double *a = task->matrix;
  double determinant = 1;
  for (int64_t k = first; k < end; k++) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; i++) {
      pivot = fabs(a[i * n + k]) > fabs(a[pivot * n + k]) ? i : pivot;
    }
    swap_rows(a, k, pivot, n);
    swap_rows(task->result, k, pivot, columns);
    determinant *= pivot == k ? a[k * n + k] : -a[k * n + k];
    for (int64_t i = k + 1; a[k * n + k] != 0 && i < n; i++) {
      double factor = a[i * n + k] /= a[k * n + k];
      for (int64_t j = k + 1; j < end; j++) {
        a[i * n + j] -= factor * a[k * n + j];
      }
    }
  }
  return determinant;
}

// Gaussian elimination with partial pivoting, to an upper triangle. Returns the determinant.
static double eliminate(const problem *task, int64_t columns) {
  int64_t n = task->size;
  double *a = task->matrix;
  double determinant = 1;
  for (int64_t first = 0; first < n; first += PANEL) {
    int64_t end = FLOE_MIN(first + PANEL, n);
    determinant *= eliminate_panel(task, first, end, columns);
    for (int64_t i = first + 1; end < n && i < n; i++) {
      task->subtract(a + i * n + end, n - end, a + first * n + end, n, a + i * n + first,
                     FLOE_MIN(i, end) - first);
    }
  }
  return determinant;
}

typedef struct {
  const problem *task;
  bool has_factors; // Below the diagonal, as elimination leaves them.
  bool is_lower;
} substitution;

// An item is a strip of the right-hand sides.
static void substitute_strips(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const substitution *job = argument;
  const problem *task = job->task;
  int64_t n = task->size;
  int64_t stride = task->columns;
  int64_t width = FLOE_MIN(end * STRIP, stride) - begin * STRIP;
  double *rows = task->result + begin * STRIP;
  for (int64_t i = 1; job->has_factors && i < n; i++) {
    task->subtract(rows + i * stride, width, rows, stride, task->matrix + i * n, i);
  }
  for (int64_t step = 0; step < n; step++) {
    int64_t i = job->is_lower ? step : n - 1 - step;
    int64_t first = job->is_lower ? 0 : i + 1;
    double pivot = task->matrix[i * n + i];
    task->subtract(rows + i * stride, width, rows + first * stride, stride,
                   task->matrix + i * n + first, step);
    for (int64_t j = 0; j < width; j++) {
      rows[i * stride + j] /= pivot;
    }
  }
}

static void substitute(substitution job) {
  int64_t n = job.task->size;
  floe_parallel(job.task->threads, floe_divide_up(job.task->columns, STRIP),
                GRAIN / (STRIP * n * n), substitute_strips, &job);
}

static floe_status require_invertible(const problem *task) {
  for (int64_t i = 0; i < task->size; i++) {
    FLOE_REQUIRE(task->matrix[i * task->size + i] != 0, "the matrix is not invertible");
  }
  return FLOE_OK;
}

static floe_status solve(const problem *task) {
  eliminate(task, task->columns);
  FLOE_TRY(require_invertible(task));
  substitute((substitution){task, .has_factors = true});
  return FLOE_OK;
}

// As in TensorFlow, a zero on the diagonal is no error here, and gives infinities.
static floe_status solve_triangular(const problem *task) {
  substitute((substitution){task, .is_lower = task->attrs->lower != task->attrs->adjoint});
  return FLOE_OK;
}

static floe_status invert(const problem *task) {
  memset(task->result, 0, (size_t)(task->size * task->size) * sizeof *task->result);
  for (int64_t i = 0; i < task->size; i++) {
    task->result[i * task->size + i] = 1;
  }
  return solve(task);
}

static floe_status find_determinant(const problem *task) {
  task->result[0] = eliminate(task, 0);
  return FLOE_OK;
}

// TensorFlow answers a matrix that is not positive definite with NaN in the lower triangle.
static floe_status factorize(const problem *task) {
  int64_t n = task->size;
  double *lower = task->result;
  bool is_definite = true;
  memset(lower, 0, (size_t)(n * n) * sizeof *lower);
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j <= i; j++) {
      double rest = task->matrix[i * n + j];
      for (int64_t k = 0; k < j; k++) {
        rest -= lower[i * n + k] * lower[j * n + k];
      }
      is_definite &= j < i || rest > 0;
      lower[i * n + j] = j < i ? rest / lower[j * n + j] : sqrt(rest);
    }
  }
  for (int64_t i = 0; !is_definite && i < n * n; i++) {
    lower[i] = i % n <= i / n ? NAN : 0;
  }
  return FLOE_OK;
}

static floe_status prepare_matrices(floe_kernel *kernel) {
  return floe_dtype_is(kernel->in_types[0], FLOE_KIND_FLOAT) ? FLOE_OK
                                                             : floe_fail_type(kernel->in_types[0]);
}

static floe_status matrices_shape(floe_call *call) {
  const matrix_variant *variant = call->kernel->op->variant;
  const floe_shape *matrices = floe_call_shape(call, 0);
  const floe_shape *sides = floe_call_shape(call, call->in_count - 1);
  FLOE_REQUIRE(matrices->rank >= 2 && floe_dim_compatible(matrices->dims[matrices->rank - 1],
                                                          matrices->dims[matrices->rank - 2]),
               "shape %s is not that of square matrices", floe_shape_show(matrices).text);
  FLOE_REQUIRE(sides->rank >= 2 && floe_dim_compatible(sides->dims[sides->rank - 2],
                                                       matrices->dims[matrices->rank - 1]),
               "right-hand sides of shape %s do not fit matrices of shape %s",
               floe_shape_show(sides).text, floe_shape_show(matrices).text);
  floe_shape *result = &call->shapes[0];
  floe_shape batch = *sides;
  *result = *matrices;
  result->rank -= 2;
  batch.rank -= 2;
  if (variant->broadcasts) {
    FLOE_TRY(floe_shape_broadcast(result, &batch, result));
  } else {
    FLOE_TRY(floe_shape_merge(result, &batch));
  }
  return floe_shape_extend(result, sides->dims + batch.rank, variant->gives_scalar ? 0 : 2);
}

// Reads the matrix of an operand that broadcasts to item `item` of the batch.
static void read_matrix(const floe_tensor *tensor, const floe_shape *batch, int64_t item,
                        double *target) {
  const floe_shape *shape = &tensor->shape;
  int64_t count = floe_shape_span(shape, shape->rank - 2, shape->rank);
  int64_t start = 0;
  for (int64_t i = 1, stride = count; i <= shape->rank - 2; i++) {
    int64_t dim = shape->dims[shape->rank - 2 - i];
    start += item % dim * stride;
    item /= batch->dims[batch->rank - i];
    stride *= dim;
  }
  floe_convert(FLOE_FLOAT64, target, tensor->dtype,
               (const char *)tensor->data + (size_t)start * floe_dtype_size(tensor->dtype), count);
}

static void transpose(double *matrix, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j < i; j++) {
      swap_rows(matrix, i * n + j, j * n + i, 1);
    }
  }
}

// With room for a result of `count` numbers.
static floe_status open_problem(const floe_call *call, int64_t count, problem *task) {
  *task = (problem){call->attrs, call->in[0]->shape.dims[call->in[0]->shape.rank - 1]};
  task->threads = floe_call_machine(call)->threads;
  task->subtract = FLOE_PICK_TUNED(floe_call_machine(call)->isa, floe_subtract_rows);
  task->columns = task->size ? count / task->size : 0;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), task->matrix, (size_t)(task->size * task->size)));
  return FLOE_RESERVE(floe_call_scratch(call), task->result, (size_t)count);
}

static floe_status each_matrix(floe_call *call) {
  const matrix_variant *variant = call->kernel->op->variant;
  floe_tensor *result = call->out[0];
  floe_shape batch = result->shape;
  batch.rank -= variant->gives_scalar ? 0 : 2;
  int64_t count = floe_shape_span(&result->shape, batch.rank, result->shape.rank);
  problem task;
  FLOE_TRY(open_problem(call, count, &task));
  for (int64_t item = 0; item < result->count / count; item++) {
    read_matrix(call->in[0], &batch, item, task.matrix);
    if (task.attrs->adjoint) {
      transpose(task.matrix, task.size);
    }
    if (call->in_count > 1) {
      read_matrix(call->in[1], &batch, item, task.result);
    }
    FLOE_TRY(variant->solve(&task));
    floe_convert(result->dtype,
                 (char *)result->data + (size_t)(item * count) * floe_dtype_size(result->dtype),
                 FLOE_FLOAT64, task.result, count);
  }
  return FLOE_OK;
}

// Sets the `count` elements of a result that belong to item `item` of the batch.
static void store_item(const floe_call *call, int result, int64_t item, const double *numbers,
                       int64_t count) {
  const floe_tensor *tensor = call->out[result];
  floe_convert(tensor->dtype, floe_element(tensor, item * count), FLOE_FLOAT64, numbers, count);
}

// The second result has one axis fewer than the first, or is like it if that has only the batch.
static floe_status factors_shape(floe_call *call) {
  FLOE_TRY(matrices_shape(call));
  call->shapes[1] = call->shapes[0];
  if (!((const matrix_variant *)call->kernel->op->variant)->gives_scalar) {
    call->shapes[1].rank--;
  }
  return FLOE_OK;
}

// Eliminates one matrix of the batch. The task's result then says where each row came from.
static void eliminate_item(const floe_call *call, const problem *task, int64_t item) {
  const floe_tensor *input = call->in[0];
  int64_t count = task->size * task->size;
  floe_convert(FLOE_FLOAT64, task->matrix, input->dtype, floe_element(input, item * count), count);
  for (int64_t i = 0; i < task->size; i++) {
    task->result[i] = (double)i;
  }
  eliminate(task, 1);
}

static int64_t matrix_size(const floe_call *call) {
  return call->in[0]->shape.dims[call->in[0]->shape.rank - 1];
}

static floe_status lu(floe_call *call) {
  problem task;
  FLOE_TRY(open_problem(call, matrix_size(call), &task));
  for (int64_t item = 0; item < call->out[1]->count / task.size; item++) {
    eliminate_item(call, &task, item);
    FLOE_TRY(require_invertible(&task));
    store_item(call, 0, item, task.matrix, task.size * task.size);
    store_item(call, 1, item, task.result, task.size);
  }
  return FLOE_OK;
}

// 1 or -1, as `order` takes an even or an odd number of exchanges to sort. It is sorted meanwhile.
static double permutation_sign(double *order, int64_t count) {
  double sign = 1;
  for (int64_t i = 0; i < count; i++) {
    while ((int64_t)order[i] != i) {
      swap_rows(order, i, (int64_t)order[i], 1);
      sign = -sign;
    }
  }
  return sign;
}

static floe_status log_determinant(floe_call *call) {
  problem task;
  FLOE_TRY(open_problem(call, matrix_size(call), &task));
  for (int64_t item = 0; item < call->out[0]->count; item++) {
    eliminate_item(call, &task, item);
    double sign = permutation_sign(task.result, task.size);
    double logarithm = 0;
    for (int64_t i = 0; i < task.size; i++) {
      double pivot = task.matrix[i * task.size + i];
      logarithm += log(fabs(pivot));
      sign *= fabs(pivot) > 0 ? copysign(1, pivot) : pivot; // 0 and NaN are their own signs.
    }
    store_item(call, 0, item, &sign, 1);
    store_item(call, 1, item, &logarithm, 1);
  }
  return FLOE_OK;
}

static double matrix_flops(const floe_call *call) {
  const floe_shape *matrices = floe_call_shape(call, 0);
  return (double)(call->in[0]->count + call->out[0]->count) *
         (double)matrices->dims[matrices->rank - 1];
}

#define MATRIX_OP(name, ...)                                                                       \
  {                                                                                                \
    name, matrices_shape, each_matrix, 0, matrix_fields, prepare_matrices,                         \
        &(const matrix_variant){__VA_ARGS__}, matrix_flops                                         \
  }

const floe_op floe_linear_algebra_ops[] = {
    MATRIX_OP("Cholesky", factorize),
    MATRIX_OP("MatrixDeterminant", find_determinant, .gives_scalar = true),
    MATRIX_OP("MatrixInverse", invert),
    MATRIX_OP("MatrixSolve", solve),
    MATRIX_OP("MatrixTriangularSolve", solve_triangular, .broadcasts = true),
    {"Lu", factors_shape, lu, 0, matrix_fields, prepare_matrices, &(const matrix_variant){0},
     matrix_flops},
    {"LogMatrixDeterminant", factors_shape, log_determinant, 0, matrix_fields, prepare_matrices,
     &(const matrix_variant){.gives_scalar = true}, matrix_flops},
    {0},
};

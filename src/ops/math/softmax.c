// Softmax, and the cross entropies that are made from it.

#include "kernels/math/softmax.h"

#include <math.h>

#include "kernels/math/double_math.h"
#include "ops/math/numbers.h"
#include "tensor/convert.h"

#define ELEMENTS_PER_THREAD 8192
#define CHUNK 256

typedef struct {
  floe_dtype dtype;
  void *out;
  const void *in;
  int64_t length;
  bool is_logarithm;
  floe_isa isa;
} softmax_job;

static void softmax_doubles(floe_isa isa, double *out, const double *in, int64_t length,
                            bool is_logarithm) {
  double largest = -INFINITY;
  double sum = 0;
  for (int64_t i = 0; i < length; i++) {
    largest = FLOE_MAX(in[i], largest);
  }
  for (int64_t i = 0; i < length; i++) {
    out[i] = in[i] - largest;
  }
  double spare[CHUNK];
  for (int64_t start = 0; start < length; start += CHUNK) {
    int64_t count = FLOE_MIN(CHUNK, length - start);
    double *powers = is_logarithm ? spare : out + start;
    FLOE_PICK_TUNED(isa, floe_map_doubles)(FLOE_DO_EXP, powers, out + start, count);
    for (int64_t i = 0; i < count; i++) {
      sum += powers[i];
    }
  }
  double logarithm = log(sum);
  for (int64_t i = 0; i < length; i++) {
    out[i] = is_logarithm ? out[i] - logarithm : out[i] / sum;
  }
}

static void softmax_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const softmax_job *job = argument;
  int64_t start = begin * job->length;
  if (job->dtype == FLOE_FLOAT32) {
    floe_softmax_loop *loop = FLOE_PICK_TUNED(job->isa, floe_softmax_rows);
    loop((float *)job->out + start, (const float *)job->in + start, end - begin, job->length,
         job->is_logarithm);
    return;
  }
  for (; start < end * job->length; start += job->length) {
    softmax_doubles(job->isa, (double *)job->out + start, (const double *)job->in + start,
                    job->length, job->is_logarithm);
  }
}

static floe_status softmax_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_axes(call, 0, 1));
  return floe_shape_of_first(call);
}

static floe_status softmax(floe_call *call) {
  const floe_machine *machine = floe_call_machine(call);
  const floe_tensor *logits = call->in[0];
  int64_t length = logits->shape.dims[logits->shape.rank - 1];
  bool is_logarithm = *(const bool *)call->kernel->op->variant;
  softmax_job job = {logits->dtype, call->out[0]->data, logits->data,
                     length,        is_logarithm,       machine->isa};
  floe_parallel(machine->threads, logits->count / length, ELEMENTS_PER_THREAD / (length + 32) + 1,
                softmax_rows, &job);
  return FLOE_OK;
}

static floe_status dense_entropy_shape(floe_call *call) {
  FLOE_TRY(floe_shape_broadcasts(call));
  call->shapes[1] = call->shapes[0];
  FLOE_REQUIRE(call->shapes[1].rank == 2, "logits and labels must make a matrix, not shape %s",
               floe_shape_show(&call->shapes[1]).text);
  call->shapes[0].rank = 1;
  return FLOE_OK;
}

static floe_status sparse_entropy_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  const floe_shape *logits = floe_call_shape(call, 0);
  FLOE_REQUIRE(logits->dims[1] != 0, "there must be at least one class");
  call->shapes[0] = *FLOE_SHAPE(logits->dims[0]);
  call->shapes[1] = *logits;
  return floe_shape_merge(&call->shapes[0], floe_call_shape(call, 1));
}

// A row of an operand that broadcasts to a matrix with `classes` columns.
static void read_row(const floe_tensor *tensor, int64_t row, int64_t classes, double *values) {
  int64_t width = tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - 1] : 1;
  size_t start = tensor->count > width ? (size_t)(row * width) : 0;
  floe_convert(FLOE_FLOAT64, values, tensor->dtype,
               (const char *)tensor->data + start * floe_dtype_size(tensor->dtype), width);
  for (int64_t i = width; i < classes; i++) {
    values[i] = values[0];
  }
}

static floe_status cross_entropy(floe_call *call) {
  const floe_tensor *gradient = call->out[1];
  int64_t classes = gradient->shape.dims[1];
  size_t size = floe_dtype_size(gradient->dtype);
  bool is_sparse = floe_dtype_is(call->in[1]->dtype, FLOE_KIND_INTEGER);
  floe_isa isa = floe_call_machine(call)->isa;
  double *scores;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), scores, 2 * (size_t)classes + 2));
  double *labels = scores + classes + 1;
  for (int64_t row = 0; row < gradient->shape.dims[0]; row++) {
    read_row(call->in[0], row, classes, scores);
    softmax_doubles(isa, scores, scores, classes, true);
    int64_t label = is_sparse ? floe_tensor_integer(call->in[1], row) : 0;
    if (is_sparse) {
      FLOE_REQUIRE(label >= 0 && label < classes, "label %" PRId64 " is not in [0, %" PRId64 ")",
                   label, classes);
    } else {
      read_row(call->in[1], row, classes, labels);
    }
    double loss = is_sparse ? -scores[label] : 0;
    for (int64_t i = 0; !is_sparse && i < classes; i++) {
      loss -= labels[i] * scores[i];
    }
    FLOE_PICK_TUNED(isa, floe_map_doubles)(FLOE_DO_EXP, scores, scores, classes);
    for (int64_t i = 0; i < classes; i++) {
      scores[i] -= is_sparse ? i == label : labels[i];
    }
    floe_convert(gradient->dtype, (char *)call->out[0]->data + (size_t)row * size, FLOE_FLOAT64,
                 &loss, 1);
    floe_convert(gradient->dtype, (char *)gradient->data + (size_t)(row * classes) * size,
                 FLOE_FLOAT64, scores, classes);
  }
  return FLOE_OK;
}

#define TRAITS (FLOE_OP_WIDENS | FLOE_OP_IN_PLACE | FLOE_OP_ANY_RANK)

const floe_op floe_softmax_ops[] = {
    {"Softmax", softmax_shape, softmax, TRAITS, .variant = &(const bool){false}},
    {"LogSoftmax", softmax_shape, softmax, TRAITS, .variant = &(const bool){true}},
    {"SoftmaxCrossEntropyWithLogits", dense_entropy_shape, cross_entropy},
    {"SparseSoftmaxCrossEntropyWithLogits", sparse_entropy_shape, cross_entropy},
    {0},
};

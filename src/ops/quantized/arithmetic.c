// Arithmetic on 8-bit codes, with 32-bit results. The operands are two tensors and then the ends of
// their ranges. Pooling is with the other pooling ops.

#include "kernels/gemm/gemm.h"
#include "ops/nn/convolution.h"
#include "ops/quantized/range.h"

#define FIRST_RANGE 2

static floe_status prepare_arithmetic(floe_kernel *kernel) {
  for (int i = 0; i < 2; i++) {
    if (floe_dtype_size(kernel->in_types[i]) != 1) {
      return floe_fail_type(kernel->in_types[i]);
    }
  }
  return kernel->out_types[0] == FLOE_QINT32 ? FLOE_OK : floe_fail_type(kernel->out_types[0]);
}

static floe_range operand_range(const floe_call *call, int operand) {
  return floe_range_read(call, call->in[operand]->dtype, FIRST_RANGE + 2 * operand);
}

static floe_status require_widths(const floe_call *call) {
  for (int i = 0; i < 2; i++) {
    floe_range range = operand_range(call, i);
    FLOE_REQUIRE(range.max > range.min, "the range of input %d, from %g to %g, is empty", i,
                 range.min, range.max);
  }
  return FLOE_OK;
}

// Gives the operands as steps from 0, and writes the range of their product.
static floe_status read_factors(floe_call *call, int32_t *factors[2]) {
  float step = 1;
  for (int i = 0; i < 2; i++) {
    floe_range range = operand_range(call, i);
    int32_t zero = (int32_t)floe_range_encode(&range, 0);
    FLOE_TRY(floe_codes_read(call, i, &factors[i]));
    for (int64_t j = 0, count = call->in[i]->count; j < count; j++) {
      factors[i][j] -= zero;
    }
    step *= (range.max - range.min) / (float)(range.highest - range.lowest);
  }
  floe_range_write(call, (floe_range){step * (float)INT32_MIN, step * (float)INT32_MAX});
  return FLOE_OK;
}

typedef struct {
  bool transpose_a;
  bool transpose_b;
} matmul_attrs;

static const floe_attr_field matmul_fields[] = {
    FLOE_FIELD(matmul_attrs, transpose_a), FLOE_FIELD(matmul_attrs, transpose_b), {0}};

static floe_status describe_matmul(const floe_call *call, floe_gemm *gemm) {
  const matmul_attrs *attrs = call->attrs;
  floe_shape a;
  floe_shape b;
  FLOE_TRY(floe_ranked_shape(call, 0, 2, &a));
  FLOE_TRY(floe_ranked_shape(call, 1, 2, &b));
  *gemm = (floe_gemm){
      .rows = a.dims[attrs->transpose_a],
      .columns = b.dims[!attrs->transpose_b],
      .depth = a.dims[!attrs->transpose_a],
      .a_stride = a.dims[1],
      .transpose_a = attrs->transpose_a,
      .b_stride = b.dims[1],
      .transpose_b = attrs->transpose_b,
      .c_stride = b.dims[!attrs->transpose_b],
  };
  FLOE_REQUIRE(floe_dim_compatible(gemm->depth, b.dims[attrs->transpose_b]),
               "matrices of shapes %s and %s cannot be multiplied", floe_shape_show(&a).text,
               floe_shape_show(&b).text);
  return FLOE_OK;
}

static floe_status matmul_shape(floe_call *call) {
  floe_gemm gemm;
  FLOE_TRY(describe_matmul(call, &gemm));
  call->shapes[0] = *FLOE_SHAPE(gemm.rows, gemm.columns);
  return floe_range_shapes(call, FIRST_RANGE);
}

static floe_status matmul(floe_call *call) {
  floe_gemm gemm;
  int32_t *factors[2];
  FLOE_TRY(require_widths(call));
  FLOE_TRY(describe_matmul(call, &gemm));
  FLOE_TRY(read_factors(call, factors));
  gemm.a = factors[0];
  gemm.b = factors[1];
  gemm.c = call->out[0]->data;
  return floe_gemm_run_batch(floe_call_machine(call), FLOE_INT32, &gemm, &(floe_gemm_offsets){0},
                             call->out[0]->count > 0);
}

static floe_status prepare_convolution(floe_kernel *kernel) {
  FLOE_TRY(prepare_arithmetic(kernel));
  return floe_convolution_prepare(kernel);
}

static floe_status convolution_shape(floe_call *call) {
  floe_shape images;
  floe_im2col_conv conv;
  FLOE_TRY(floe_ranked_shape(call, 0, 4, &images));
  FLOE_TRY(floe_convolution_describe(call, &images, 1, &conv));
  call->shapes[0] = floe_window_shape(call->attrs, &conv.window, conv.output_channels);
  return floe_range_shapes(call, FIRST_RANGE);
}

static floe_status convolution(floe_call *call) {
  floe_im2col_conv conv;
  int32_t *factors[2];
  FLOE_TRY(floe_convolution_describe(call, floe_call_shape(call, 0), 1, &conv));
  FLOE_TRY(read_factors(call, factors));
  conv.dtype = FLOE_INT32;
  conv.filter = factors[1];
  return floe_im2col_run(floe_call_machine(call), &conv, factors[0], call->out[0]->data);
}

// As in TensorFlow, an operand can only broadcast by being repeated whole.
static floe_status elementwise_shape(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  FLOE_TRY(floe_shape_broadcast(floe_call_shape(call, 0), floe_call_shape(call, 1), result));
  for (int i = 0; !call->is_inference && i < 2; i++) {
    const floe_shape *shape = floe_call_shape(call, i);
    int axis = 0;
    while (axis < shape->rank && shape->dims[axis] == 1) {
      axis++;
    }
    if (call->in[i]->count !=
        floe_shape_span(result, result->rank - shape->rank + axis, result->rank)) {
      return floe_fail(FLOE_UNSUPPORTED, "it cannot broadcast shape %s to %s",
                       floe_shape_show(shape).text, floe_shape_show(result).text);
    }
  }
  return floe_range_shapes(call, FIRST_RANGE);
}

static void combine(floe_call *call, int32_t *const terms[2], bool multiplies) {
  int shorter = call->in[1]->count < call->in[0]->count;
  int64_t period = call->in[shorter]->count;
  int32_t *result = call->out[0]->data;
  for (int64_t start = 0; start < call->out[0]->count; start += period) {
    for (int64_t i = 0; i < period; i++) {
      int32_t term = terms[!shorter][start + i];
      result[start + i] = multiplies ? term * terms[shorter][i] : term + terms[shorter][i];
    }
  }
}

static floe_status multiply(floe_call *call) {
  int32_t *factors[2];
  FLOE_TRY(require_widths(call));
  FLOE_TRY(read_factors(call, factors));
  combine(call, factors, true);
  return FLOE_OK;
}

// A range around 0 that is `headroom` times as wide as the operands need.
static floe_range sum_range(const floe_call *call, float headroom) {
  floe_range a = operand_range(call, 0);
  floe_range b = operand_range(call, 1);
  float reach = fmaxf(fmaxf(a.max, -a.min), fmaxf(b.max, -b.min)) * headroom;
  return floe_range_of(FLOE_QINT32, -reach, reach);
}

static floe_status add(floe_call *call) {
  floe_range sum = sum_range(call, 1 << 14);
  int32_t *terms[2];
  FLOE_TRY(require_widths(call));
  for (int i = 0; i < 2; i++) {
    floe_range range = operand_range(call, i);
    FLOE_TRY(floe_codes_read(call, i, &terms[i]));
    // A scalar is recoded exactly, and anything else along a line through its first two codes.
    bool is_scalar = call->in[i]->count == 1 && (i == 0 || call->in[0]->count > 1);
    int32_t origin = is_scalar ? terms[i][0] : 0;
    int64_t start = floe_range_encode(&sum, floe_range_decode(&range, origin));
    int64_t slope =
        (int32_t)(floe_range_encode(&sum, floe_range_decode(&range, origin + 1)) - start);
    for (int64_t j = 0, count = call->in[i]->count; j < count; j++) {
      terms[i][j] = floe_range_clamp(&sum, start + (terms[i][j] - origin) * slope);
    }
  }
  combine(call, terms, false);
  floe_range_write(call, sum);
  return FLOE_OK;
}

static floe_status bias_shape(floe_call *call) {
  const floe_shape *input = floe_call_shape(call, 0);
  FLOE_REQUIRE(input->rank >= 2 && floe_shape_compatible(floe_call_shape(call, 1),
                                                         FLOE_SHAPE(input->dims[input->rank - 1])),
               "a bias of shape %s does not fit shape %s",
               floe_shape_show(floe_call_shape(call, 1)).text, floe_shape_show(input).text);
  call->shapes[0] = *input;
  return floe_range_shapes(call, FIRST_RANGE);
}

static floe_status add_bias(floe_call *call) {
  floe_range sum = sum_range(call, 1 << 17);
  int32_t *terms[2];
  for (int i = 0; i < 2; i++) {
    floe_range range = operand_range(call, i);
    FLOE_TRY(floe_codes_read(call, i, &terms[i]));
    floe_range_recode_all(&range, &sum, terms[i], call->in[i]->count);
  }
  int32_t zero = floe_range_clamp(&sum, floe_range_encode(&sum, 0));
  for (int64_t i = 0; i < call->in[1]->count; i++) {
    terms[1][i] += zero;
  }
  combine(call, terms, false);
  floe_range_write(call, sum);
  return FLOE_OK;
}

static double product_flops(const floe_call *call) {
  return floe_weighted_flops(call, 1);
}

const floe_op floe_quantized_arithmetic_ops[] = {
    {"QuantizedMatMul", matmul_shape, matmul, FLOE_OP_ANY_RANK, matmul_fields, prepare_arithmetic,
     .flops = product_flops},
    {"QuantizedConv2D", convolution_shape, convolution, FLOE_OP_ANY_RANK, floe_window_fields,
     prepare_convolution, &(const floe_convolution_kind){4}, product_flops},
    {"QuantizedMul", elementwise_shape, multiply, 0, NULL, prepare_arithmetic},
    {"QuantizedAdd", elementwise_shape, add, 0, NULL, prepare_arithmetic},
    {"QuantizedBiasAdd", bias_shape, add_bias, 0, NULL, prepare_arithmetic},
    {0},
};

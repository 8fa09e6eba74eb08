// Products of matrices, alone and in batches.

#include "kernels/gemm/contraction.h"
#include "kernels/gemm/gemm.h"
#include "ops/nn/fused_tail.h"
#include "tensor/convert.h"

typedef struct {
  bool transpose_a;
  bool transpose_b;
  bool adj_x;
  bool adj_y;
  floe_fused_tail tail;
} product_attrs;

static const floe_attr_field product_fields[] = {FLOE_FIELD(product_attrs, transpose_a),
                                                 FLOE_FIELD(product_attrs, transpose_b),
                                                 FLOE_FIELD(product_attrs, adj_x),
                                                 FLOE_FIELD(product_attrs, adj_y),
                                                 {0}};

static floe_status prepare_fused(floe_kernel *kernel) {
  return floe_fused_tail_prepare(kernel, &((product_attrs *)kernel->attrs)->tail);
}

// The rows (side 0) or the columns (side 1) of an operand's matrices, once they are transposed.
static int64_t matrix_side(const floe_call *call, int operand, int side) {
  const product_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, operand);
  bool swaps = operand ? attrs->transpose_b || attrs->adj_y : attrs->transpose_a || attrs->adj_x;
  int stored_side = swaps ? 1 - side : side;
  return shape->rank < 0 ? FLOE_UNKNOWN : shape->dims[shape->rank - 2 + stored_side];
}

// Appends the rows and the columns of the product to result 0's shape.
static floe_status append_product(floe_call *call) {
  FLOE_REQUIRE(floe_dim_compatible(matrix_side(call, 0, 1), matrix_side(call, 1, 0)),
               "matrices of shapes %s and %s cannot be multiplied",
               floe_shape_show(floe_call_shape(call, 0)).text,
               floe_shape_show(floe_call_shape(call, 1)).text);
  floe_shape *result = &call->shapes[0];
  result->dims[result->rank++] = matrix_side(call, 0, 0);
  result->dims[result->rank++] = matrix_side(call, 1, 1);
  return FLOE_OK;
}

static floe_status matmul_shape(floe_call *call) {
  const product_attrs *attrs = call->attrs;
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  FLOE_TRY(floe_call_require_rank(call, 1, 2));
  call->shapes[0].rank = 0;
  FLOE_TRY(append_product(call));
  return floe_fused_tail_check(call, &attrs->tail, call->shapes[0].dims[1]);
}

static floe_gemm describe_matmul(const floe_call *call) {
  const product_attrs *attrs = call->attrs;
  const floe_tensor *result = call->out[0];
  return (floe_gemm){
      .rows = result->shape.dims[0],
      .columns = result->shape.dims[1],
      .depth = matrix_side(call, 0, 1),
      .a = call->in[0]->data,
      .a_stride = call->in[0]->shape.dims[1],
      .transpose_a = attrs->transpose_a,
      .b = call->in[1]->data,
      .b_stride = call->in[1]->shape.dims[1],
      .transpose_b = attrs->transpose_b,
      .c = result->data,
      .c_stride = result->shape.dims[1],
  };
}

static floe_status matmul(floe_call *call) {
  const product_attrs *attrs = call->attrs;
  floe_gemm gemm = describe_matmul(call);
  FLOE_TRY(floe_fused_tail_epilogue(call, &attrs->tail, &gemm.epilogue));
  FLOE_TRY(floe_gemm_run_batch(floe_call_machine(call), call->out[0]->dtype, &gemm,
                               &(floe_gemm_offsets){0}, 1));
  floe_fused_tail_finish(call, &attrs->tail);
  return FLOE_OK;
}

static floe_status batch_of(const floe_call *call, int operand, floe_shape *batch) {
  *batch = *floe_call_shape(call, operand);
  FLOE_REQUIRE(batch->rank >= 2, "input %d must have rank 2 or more, not shape %s", operand,
               floe_shape_show(batch).text);
  batch->rank -= 2;
  return FLOE_OK;
}

static floe_status equal_batches_shape(floe_call *call) {
  floe_shape other;
  FLOE_TRY(batch_of(call, 0, &call->shapes[0]));
  FLOE_TRY(batch_of(call, 1, &other));
  FLOE_TRY_IN(floe_shape_merge(&call->shapes[0], &other), "the batches differ");
  return append_product(call);
}

static floe_status broadcast_batches_shape(floe_call *call) {
  floe_shape other;
  FLOE_TRY(batch_of(call, 0, &call->shapes[0]));
  FLOE_TRY(batch_of(call, 1, &other));
  FLOE_TRY(floe_shape_broadcast(&call->shapes[0], &other, &call->shapes[0]));
  return append_product(call);
}

// The elements of an operand in the type of the result, and conjugated if it is to be adjoint.
static floe_status factor(const floe_call *call, int operand, bool is_adjoint, void **data) {
  const floe_tensor *tensor = call->in[operand];
  floe_dtype dtype = call->out[0]->dtype;
  bool conjugates = is_adjoint && floe_dtype_is(dtype, FLOE_KIND_COMPLEX);
  *data = tensor->data;
  if (tensor->dtype == dtype && !conjugates) {
    return FLOE_OK;
  }
  *data =
      floe_arena_reserve(floe_call_scratch(call), (size_t)tensor->count, floe_dtype_size(dtype));
  if (!*data) {
    return floe_no_memory();
  }
  floe_convert(dtype, *data, tensor->dtype, tensor->data, tensor->count);
  for (int64_t i = 0; conjugates && i < tensor->count; i++) {
    if (dtype == FLOE_COMPLEX64) {
      ((float *)*data)[2 * i + 1] *= -1;
    } else {
      ((double *)*data)[2 * i + 1] *= -1;
    }
  }
  return FLOE_OK;
}

// The axes are those of the result, and then the one that is summed over.
static void describe_batch(const floe_call *call, floe_contraction *contraction) {
  const product_attrs *attrs = call->attrs;
  const floe_shape *result = &call->out[0]->shape;
  int rank = result->rank;
  floe_contraction_axis *axes = contraction->axes;
  contraction->dtype = call->out[0]->dtype;
  contraction->axis_count = rank + 1;
  int64_t strides[FLOE_MAX_RANK];
  floe_shape_strides(result, strides);
  for (int i = 0; i < rank; i++) {
    axes[i] = (floe_contraction_axis){result->dims[i], {[FLOE_RESULT] = strides[i]}};
  }
  axes[rank] = (floe_contraction_axis){matrix_side(call, 0, 1)};
  for (int operand = 0; operand < 2; operand++) {
    const floe_shape *shape = floe_call_shape(call, operand);
    int batch = shape->rank - 2;
    bool swaps = operand ? attrs->adj_y : attrs->adj_x;
    floe_shape_strides(shape, strides);
    for (int i = 0; i < batch; i++) {
      axes[rank - shape->rank + i].strides[operand] = shape->dims[i] > 1 ? strides[i] : 0;
    }
    axes[operand ? rank : rank - 2].strides[operand] = strides[batch + swaps];
    axes[operand ? rank - 1 : rank].strides[operand] = strides[batch + !swaps];
  }
}

static floe_status batch_matmul(floe_call *call) {
  const product_attrs *attrs = call->attrs;
  if (!call->in[0]->count) {
    memset(call->out[0]->data, 0, floe_tensor_size(call->out[0]));
    return FLOE_OK;
  }
  floe_contraction contraction;
  describe_batch(call, &contraction);
  FLOE_TRY(factor(call, 0, attrs->adj_x, &contraction.data[FLOE_LEFT]));
  FLOE_TRY(factor(call, 1, attrs->adj_y, &contraction.data[FLOE_RIGHT]));
  contraction.data[FLOE_RESULT] = call->out[0]->data;
  return floe_contract(floe_call_machine(call), &contraction);
}

static double product_flops(const floe_call *call) {
  return 2 * (double)call->out[0]->count * (double)matrix_side(call, 0, 1);
}

const floe_op floe_matmul_ops[] = {
    {"MatMul", matmul_shape, matmul, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, product_fields,
     .flops = product_flops},
    {"SparseMatMul", matmul_shape, matmul, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, product_fields,
     .flops = product_flops},
    {"_FusedMatMul", matmul_shape, matmul, FLOE_OP_WIDENS | FLOE_OP_ANY_RANK, product_fields,
     prepare_fused, .flops = product_flops},
    {"BatchMatMul", equal_batches_shape, batch_matmul, FLOE_OP_WIDENS, product_fields,
     .flops = product_flops},
    {"BatchMatMulV2", broadcast_batches_shape, batch_matmul, FLOE_OP_WIDENS, product_fields,
     .flops = product_flops},
    {"BatchMatMulV3", broadcast_batches_shape, batch_matmul, FLOE_OP_WIDENS, product_fields,
     .flops = product_flops},
    {0},
};

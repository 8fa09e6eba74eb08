// Evaluating one of TensorFlow's ops, without a model.

#ifndef FLOE_OP_H
#define FLOE_OP_H

#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Runs the op with this name, such as "MatMul", on the calling thread. It borrows the operands, and
// gives the caller `result_count` tensors, which must be as many as the op has; after a failure
// they are NULL. Resources, variants and functions need a model.
//
// `attributes` is NULL, or a list that ends with NULL of "NAME=VALUE": "transpose_a=true",
// "padding=SAME", "strides=[1,2,2,1]", "DstT=int32", "shape=[2,3]". Those that the operands settle,
// such as T and N, and those with a default may be left out.
FLOE_API FLOE_MUST_USE floe_status floe_op_evaluate(const char *op, const char *const *attributes,
                                                    floe_tensor *const *operands,
                                                    size_t operand_count, floe_tensor **results,
                                                    size_t result_count);

#ifdef __cplusplus
}
#endif

#endif

// What happens to a caller's tensors as they enter a run, and to the results as they leave it.

#pragma once

#include "tensor/tensor.h"

// `tensor` as the input's type, which the caller releases; or an error that shows what is expected.
FLOE_MUST_USE floe_status floe_input_admit(const floe_tensor_spec *spec, floe_tensor *tensor,
                                           floe_tensor **admitted);

// Readies a result for the caller: one that is an input passed through is replaced by a copy if it
// lies in the caller's memory.
FLOE_MUST_USE floe_status floe_result_detach(const char *key, floe_tensor **output);

// Tensors and shapes as people type them.

#pragma once

#include "tensor/tensor.h"

// Reads JSON, such as 0.5, false or [[1,2],[3,4]], as a tensor of `dtype`. For strings, text that
// is no JSON string or list stands for itself, and an object in a list for a serialized tf.Example.
FLOE_MUST_USE floe_status floe_literal_parse(const char *text, floe_dtype dtype,
                                             floe_tensor **tensor);

// Reads "1,224,224,3", where "?" or "-1" is an unknown dimension and "" is a scalar. Brackets
// around it are allowed.
FLOE_MUST_USE floe_status floe_literal_shape(const char *text, floe_shape *shape);

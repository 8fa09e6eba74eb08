// A way back for large tensors that leave a pool for good, as a model's outputs do. The C library
// would hand their memory to the system, and the next run would pay more for fresh pages than most
// ops take. A depot keeps a few such blocks, from whichever thread releases them.

#pragma once

#include "tensor/tensor.h"

typedef struct floe_depot floe_depot;

// Has a plain tensor of numbers, which nothing else holds, go to `*depot` when it is released. That
// is made on first use, and is a floe_object. Without memory for it, nothing happens.
void floe_depot_claim(floe_depot **depot, floe_tensor *tensor);

// For floe_tensor_release: whether a depot took care of the dead tensor.
bool floe_depot_accept(floe_tensor *tensor);

// A block that the depot holds, or NULL. `depot` may be NULL.
floe_tensor *floe_depot_take(floe_depot *depot);

// The way back to a pool for large tensors that have left its thread, as a model's outputs do.
//
// If they were simply freed, the C library would hand their memory to the system, and the next run
// would pay more for fresh pages than most ops take. So whichever thread releases one puts its
// block on a short list, from which the pool collects it.

#pragma once

#include "tensor/tensor.h"

// A floe_object. The pool holds a reference, and so does each tensor that is to come back.
typedef struct floe_return_list floe_return_list;

// NULL if memory is short.
floe_return_list *floe_return_list_create(void);

// Drops the pool's reference. Blocks are freed from now on. Accepts NULL, as `take` and `bytes` do.
void floe_return_list_close(floe_return_list *list);

// Has a plain tensor of numbers, which nothing else holds, come to the list when it is released.
void floe_return_list_expect(floe_return_list *list, floe_tensor *tensor);

// For floe_tensor_release: puts a dead tensor on the list that expects it. False if none does.
bool floe_return_list_accept(floe_tensor *tensor);

// A block that has come back, or NULL.
floe_tensor *floe_return_list_take(floe_return_list *list);

// Of the blocks that are on the list or are expected.
size_t floe_return_list_bytes(const floe_return_list *list);

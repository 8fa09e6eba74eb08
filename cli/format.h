// Sizes and tensors for people to read.

#pragma once

#include "floe/floe.h"

// "812 B", "97.5 MB".
void print_size(FILE *file, uint64_t bytes);

// One line each: the label, the key, the type, the shape, and the tensor's name where that says
// more.
void print_specs(FILE *file, const char *label, floe_tensor_specs specs);

// Sizes and tensors for people to read.

#pragma once

#include "floe/floe.h"

typedef struct number_text {
  char text[32];
} number_text;

// "812 B", "97.5 MB".
number_text show_size(uint64_t bytes);

// "25,636,712".
number_text show_count(uint64_t count);

// "float32 [?,3]". Gives the columns that it took.
int print_type(FILE *file, const floe_tensor_spec *spec);

// One line each: the label, the key, the type, the shape, and the tensor's name where that says
// more.
void print_specs(FILE *file, const char *label, floe_tensor_specs specs);

// Whether the name has the ending, in either case.
bool has_ending(const char *name, const char *ending);

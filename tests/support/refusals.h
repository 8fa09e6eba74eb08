// Why floe must refuse each op case that TensorFlow refuses.
//
// TensorFlow words its errors otherwise, so the recorded cases cannot say. tests/ops/refusals/ has
// a text file for each family, with a line for each of its refused cases, in their order: the op
// and the cause. With FLOE_UPDATE_GOLDEN=1 the files are written anew. Before committing, check
// that each new line names what is wrong with its case, and not some other fault.

#pragma once

#include "support/op_case.h"

// `path` is the file that `family` was read from.
void read_refusals(floe_arena *arena, const char *path, op_cases family);
void write_refusals(const char *path, op_cases family, floe_status (*run)(const op_case *));

// Whether an error gives the cause that the case expects.
bool states_refusal(floe_status error, const op_case *test);

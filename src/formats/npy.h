// NumPy's files: .npy for one array, and .npz for several.

#pragma once

#include "platform/mapping.h"
#include "platform/output.h"
#include "tensor/deferred.h"

// A loaded tensor, which lies in the mapping where the file's layout allows. Arrays of bytes and of
// text both give strings, the latter in UTF-8.
FLOE_MUST_USE floe_status floe_npy_parse(floe_mapping *mapping, floe_tensor **tensor);

// floe_npy_parse of a file, with its path in any error.
FLOE_MUST_USE floe_status floe_npy_read(const char *path, floe_tensor **tensor);

// Hands the bytes of a .npy file to the sink. Strings become bytes of a fixed width, so one that
// ends in NUL is an error. Quantized integers become plain ones, and bfloat16 becomes float32.
FLOE_MUST_USE floe_status floe_npy_write(floe_tensor *tensor, floe_sink *sink);

// Writes the one file of `output`, uncompressed, with the same bytes for the same arrays.
FLOE_MUST_USE floe_status floe_npz_write(floe_output *output, const char *const *names,
                                         floe_tensor *const *tensors, size_t count);

// The names of the arrays in a .npz file, in `arena`; and one of those arrays.
FLOE_MUST_USE floe_status floe_npz_list(const char *path, floe_arena *arena, floe_names *names);
FLOE_MUST_USE floe_status floe_npz_read(const char *path, const char *name, floe_tensor **tensor);

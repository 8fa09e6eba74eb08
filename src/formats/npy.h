// NumPy's files: .npy for one array, and .npz for several.

#pragma once

#include "formats/stream.h"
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

// For arrays that are read or written piece by piece.

// What a file's header says.
typedef struct floe_npy_layout {
  floe_dtype dtype;
  floe_shape shape;
  size_t width; // Bytes of an element in the file.
  bool is_unicode;
  bool is_big_endian;
  bool is_fortran;
} floe_npy_layout;

FLOE_MUST_USE floe_status floe_npy_take_header(floe_bytes *rest, floe_npy_layout *layout);

// Copies the elements into row-major order and little-endian bytes.
void floe_npy_rearrange(const floe_npy_layout *layout, const char *stored, char *target);

// The elements as a tensor has them, in `arena`.
FLOE_MUST_USE floe_status floe_npy_decode(const floe_npy_layout *layout, floe_bytes stored,
                                          floe_arena *arena, const void **elements);

FLOE_MUST_USE floe_status floe_npy_write_header(floe_dtype dtype, size_t width,
                                                const floe_shape *shape, floe_sink *sink);

// The .npy file of one array of a .npz file. The stream belongs to `arena`.
FLOE_MUST_USE floe_status floe_npz_open(floe_arena *arena, const char *path, const char *name,
                                        floe_stream **stream);

// Hands the .npy file of array `index` to the sink.
typedef floe_status floe_npz_member_writer(const void *arrays, size_t index, floe_sink *sink);

// As floe_npz_write.
FLOE_MUST_USE floe_status floe_npz_write_members(floe_output *output, const char *const *names,
                                                 floe_npz_member_writer *write, const void *arrays,
                                                 size_t count);

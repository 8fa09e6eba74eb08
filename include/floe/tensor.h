// Tensors: dense, row-major and counted by reference. Any thread may read one.

#ifndef FLOE_TENSOR_H
#define FLOE_TENSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "floe/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_tensor floe_tensor;

// A copy of `data`. The elements of a FLOE_STRING tensor are floe_bytes, and their text is copied
// too.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_create(floe_dtype dtype, int rank,
                                                      const int64_t *dims, const void *data,
                                                      floe_tensor **tensor);

// Without a copy. `data` must be aligned for its type, and stay as it is until the tensor is
// released; a bool must be 0 or 1. No result of a run points into it.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_wrap(floe_dtype dtype, int rank, const int64_t *dims,
                                                    const void *data, floe_tensor **tensor);

// Reads a serialized TensorProto.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_decode(floe_bytes message, floe_tensor **tensor);

// Returns `tensor`, with one more reference for the caller to release.
FLOE_API floe_tensor *floe_tensor_share(floe_tensor *tensor);

// Accepts NULL.
FLOE_API void floe_tensor_release(floe_tensor *tensor);

FLOE_API floe_dtype floe_tensor_dtype(const floe_tensor *tensor);
FLOE_API int floe_tensor_rank(const floe_tensor *tensor);
FLOE_API const int64_t *floe_tensor_dims(const floe_tensor *tensor);
FLOE_API int64_t floe_tensor_count(const floe_tensor *tensor);
FLOE_API const void *floe_tensor_data(const floe_tensor *tensor);

// Gives the caller elements that it may change, as long as it holds the tensor. Where something
// else holds them too, such as a model's weights, `*tensor` is released and replaced by a copy.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_make_writable(floe_tensor **tensor, void **data);

// One line of text with the type, the shape and the first values, which the caller frees with free.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_summarize(const floe_tensor *tensor, char **text);

// Reads NumPy's .npy.
FLOE_API FLOE_MUST_USE floe_status floe_tensor_read_npy(const char *path, floe_tensor **tensor);

// Writes NumPy's .npz. An existing file is refused without `force`.
FLOE_API FLOE_MUST_USE floe_status floe_tensors_write_npz(const char *path,
                                                          const char *const *names,
                                                          floe_tensor *const *tensors, size_t count,
                                                          bool force);

// An input or an output of a model, or a tensor of a checkpoint.
typedef struct floe_tensor_spec {
  const char *key;  // The signature's key, or the name as it was typed.
  const char *name; // The tensor in the graph: "node:0".
  floe_dtype dtype;
  int rank;            // -1 where it is not known.
  const int64_t *dims; // Likewise each.
  bool has_default;    // An input that may be left out.
} floe_tensor_spec;

typedef struct floe_tensor_specs {
  const floe_tensor_spec *items;
  size_t count;
} floe_tensor_specs;

typedef struct floe_signature_summary {
  const char *key;
  const char *method;
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
} floe_signature_summary;

typedef struct floe_signature_summaries {
  const floe_signature_summary *items;
  size_t count;
} floe_signature_summaries;

#ifdef __cplusplus
}
#endif

#endif

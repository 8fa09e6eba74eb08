// Reading the tensors of a checkpoint.

#ifndef FLOE_CHECKPOINT_H
#define FLOE_CHECKPOINT_H

#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Any number of threads may use one at once.
typedef struct floe_checkpoint_reader floe_checkpoint_reader;

// `path` is a checkpoint's prefix, any one of its files, its folder, or a SavedModel's folder. Only
// the index is read.
FLOE_API FLOE_MUST_USE floe_status floe_checkpoint_reader_open(const char *path,
                                                               floe_checkpoint_reader **reader);

// Accepts NULL.
FLOE_API void floe_checkpoint_reader_destroy(floe_checkpoint_reader *reader);

// They live as long as the reader. The key and the name of each are the same.
FLOE_API floe_tensor_specs floe_checkpoint_reader_list(const floe_checkpoint_reader *reader);

// Gives the caller the tensor under `key`, checked, and whole even if it was saved in parts. It may
// outlive the reader and the files.
FLOE_API FLOE_MUST_USE floe_status floe_checkpoint_reader_read(floe_checkpoint_reader *reader,
                                                               const char *key,
                                                               floe_tensor **tensor);

#ifdef __cplusplus
}
#endif

#endif

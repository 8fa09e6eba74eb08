// Checkpoints: tensor bundles (an index and data shards), and the V1 files that came before them.

#pragma once

#include "platform/mapping.h"
#include "platform/output.h"
#include "tensor/deferred.h"

// A floe_object. Any number of threads may use one, and its tensors outlive it.
typedef struct floe_checkpoint floe_checkpoint;

// Turns what a user calls a checkpoint into its prefix: a prefix, any one of its files, or a
// folder. A folder's `checkpoint` file decides if what it names is there; else the folder must hold
// exactly one. FLOE_NOT_FOUND means that there is none at all.
FLOE_MUST_USE floe_status floe_checkpoint_resolve(floe_arena *arena, const char *path,
                                                  const char **prefix);

// Whether there is a checkpoint with exactly this prefix.
FLOE_MUST_USE floe_status floe_checkpoint_exists(const char *prefix, bool *exists);

// Reads the index, and with FLOE_FILE_COPY all data too. The caller releases the result with
// floe_object_release.
FLOE_MUST_USE floe_status floe_checkpoint_open_as(const char *prefix,
                                                  const floe_file_options *options,
                                                  floe_checkpoint **checkpoint);

// The same, with FLOE_FILE_STREAM.
FLOE_MUST_USE floe_status floe_checkpoint_open(const char *prefix, floe_checkpoint **checkpoint);

// As floe_mapping_check, for each of its files.
FLOE_MUST_USE floe_status floe_checkpoint_check_files(floe_checkpoint *checkpoint);

// From now on, counts the bytes of large tensors as they are first read. The meter must outlive
// them.
void floe_checkpoint_meter(floe_checkpoint *checkpoint, floe_meter *meter);

const char *floe_checkpoint_prefix(const floe_checkpoint *checkpoint);

// The paths of the files that make it up. They live as long as the checkpoint.
const floe_names *floe_checkpoint_files(const floe_checkpoint *checkpoint);

typedef struct floe_checkpoint_entry {
  const char *name; // Lives as long as the checkpoint.
  floe_dtype dtype;
  floe_shape shape; // Of the whole tensor, also if it is partitioned.
} floe_checkpoint_entry;

size_t floe_checkpoint_count(const floe_checkpoint *checkpoint);

// Tensor `index`, in the order in which they are stored.
FLOE_MUST_USE floe_status floe_checkpoint_describe(const floe_checkpoint *checkpoint, size_t index,
                                                   floe_checkpoint_entry *entry);

// The same, by its key.
FLOE_MUST_USE floe_status floe_checkpoint_describe_key(const floe_checkpoint *checkpoint,
                                                       floe_bytes key,
                                                       floe_checkpoint_entry *entry);

bool floe_checkpoint_has(const floe_checkpoint *checkpoint, floe_bytes key);

// The tensor under `key`, or the part of it that a restore op's `slice` names: "4 5 0,2:-" is the
// first two rows of a 4 by 5 tensor, and empty is all of it. A large tensor comes deferred, and is
// checked against its CRC as it is first read. A missing key is FLOE_NOT_FOUND, with the nearest.
FLOE_MUST_USE floe_status floe_checkpoint_read(floe_checkpoint *checkpoint, floe_bytes key,
                                               floe_bytes slice, floe_tensor **tensor);

typedef struct floe_checkpoint_item {
  const char *name;
  floe_tensor *tensor;
} floe_checkpoint_item;

// Writes a bundle of one shard into a folder output, under a prefix such as "variables/variables".
// Deferred tensors are streamed, not loaded. The items may come in any order.
FLOE_MUST_USE floe_status floe_checkpoint_write(floe_output *output, const char *prefix,
                                                const floe_checkpoint_item *items, size_t count);

// The same, as two files that start with the path `prefix`. Both are complete before either takes
// its place.
FLOE_MUST_USE floe_status floe_checkpoint_write_files(const char *prefix,
                                                      const floe_output_options *options,
                                                      const floe_checkpoint_item *items,
                                                      size_t count);

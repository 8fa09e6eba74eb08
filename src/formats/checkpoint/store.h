// The inside of a floe_checkpoint, for the files of this folder.
//
// TensorFlow has two formats. A bundle has an index, which is a table, and shards with the tensors'
// bytes. In the older V1 format each file is a table that holds the values too. Opening either
// fills one list of records, and a floe_checkpoint_format says how to read a record's tensor.

#pragma once

#include <pthread.h>

#include "base/map.h"
#include "formats/checkpoint.h"
#include "formats/checkpoint/slice.h"
#include "formats/checkpoint/table.h"

// What one table says about one tensor.
typedef struct floe_record {
  floe_bytes name; // With a NUL after it.
  floe_bytes message;
  size_t table;
  struct floe_record *next; // V1 files may each have some parts of a tensor.
} floe_record;

typedef struct floe_checkpoint_format {
  // The fields of a record's message.
  uint32_t dtype_tag;
  uint32_t shape_tag;
  uint32_t slice_tag;
  // Reads a part that the record lists, or with NULL the tensor of a record that lists none.
  floe_status (*read)(floe_checkpoint *checkpoint, const floe_record *record,
                      const floe_checkpoint_entry *entry, const floe_slice *part,
                      floe_tensor **tensor);
} floe_checkpoint_format;

struct floe_checkpoint {
  floe_object object;
  pthread_mutex_t lock; // Held while reading, which loads blocks and opens shards.
  floe_arena arena;
  const floe_checkpoint_format *format;
  const char *prefix;
  floe_file_options options;
  floe_names files; // The tables, and then a bundle's shards.
  floe_table *tables;
  size_t table_count;
  floe_mapping **shards; // Each is NULL until it is opened.
  FLOE_VECTOR(floe_record *) records;
  floe_map by_name;
  floe_meter *meter; // May be NULL.
};

// Opens the first `count` files as tables.
FLOE_MUST_USE floe_status floe_checkpoint_open_tables(floe_checkpoint *checkpoint, size_t count);

FLOE_MUST_USE floe_status floe_checkpoint_add(floe_checkpoint *checkpoint, floe_record record);

// The value that a record's table holds for one of its parts, and the mapping that it lies in.
FLOE_MUST_USE floe_status floe_checkpoint_find_part(floe_checkpoint *checkpoint,
                                                    const floe_record *record,
                                                    const floe_slice *part, floe_bytes *value,
                                                    floe_mapping **holder);

// The prefix of the checkpoint that TensorFlow would save under `given`, or NULL.
FLOE_MUST_USE floe_status floe_checkpoint_find(floe_arena *arena, const char *given,
                                               const char **prefix);

// Each fills a checkpoint that has only its prefix.
FLOE_MUST_USE floe_status floe_bundle_open(floe_checkpoint *checkpoint);
FLOE_MUST_USE floe_status floe_v1_open(floe_checkpoint *checkpoint);

// The CRC of the sizes of a tensor's strings, which a bundle stores in front of their text.
uint32_t floe_bundle_crc_of_sizes(const floe_tensor *strings);

// For a name that ends in "-00001-of-00004" or "-?????-of-00004", gives what is before that and the
// count of shards; for any other, 0.
int floe_shard_count(floe_bytes name, floe_bytes *stem);

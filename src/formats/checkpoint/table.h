// A table is a file of keys and values, sorted by key, in the layout of LevelDB's tables. A
// bundle's index is one, and so is each file of a V1 checkpoint. Its rows lie in blocks, each with
// a checksum and perhaps compressed:
//
//   block ... | block of metadata | index: a block that says where the others are | footer

#pragma once

#include "base/rope.h"
#include "platform/mapping.h"

// The bytes that every table ends with.
#define FLOE_TABLE_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"

typedef struct floe_table_row {
  floe_bytes key; // A NUL follows a key that was read.
  floe_bytes value;
} floe_table_row;

typedef struct floe_table_block {
  floe_bytes bound;     // At least the block's last key, and less than the next block's first.
  floe_bytes stored;    // With its trailer.
  floe_mapping *holder; // Where the values lie. NULL until the block is loaded.
  FLOE_VECTOR(floe_table_row) rows;
} floe_table_block;

// Everything in it belongs to the arena. It serves one thread at a time.
typedef struct floe_table {
  floe_arena *arena;
  floe_mapping *file;
  floe_table_block *blocks;
  size_t block_count;
} floe_table;

// Whether the file ends as a table does.
bool floe_table_recognize(const char *path);

// Reads the footer and the index. Errors do not name the file, unless it cannot be opened.
FLOE_MUST_USE floe_status floe_table_open(floe_arena *arena, const char *path,
                                          floe_file_options options, floe_table *table);

// Checks, decompresses and splits a block, unless that is done.
FLOE_MUST_USE floe_status floe_table_load(floe_table *table, floe_table_block *block);

// Gives the value, and the mapping that it lies in; or NULL for that if there is no such key.
FLOE_MUST_USE floe_status floe_table_find(floe_table *table, floe_bytes key, floe_bytes *value,
                                          floe_mapping **holder);

// Fills an empty rope with a table of the rows, which are sorted.
void floe_table_write(floe_rope *rope, const floe_table_row *rows, size_t count);

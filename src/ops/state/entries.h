// The contents of a lookup table: rows of keys and values, in the order of their insertion.

#pragma once

#include "base/buffer.h"
#include "ops/op.h"

typedef struct floe_entry_column {
  floe_dtype dtype;
  size_t row_size; // In bytes. A row of strings is an array of floe_bytes.
  floe_buffer rows;
} floe_entry_column;

// Starts as zeros but for the columns' types and sizes.
typedef struct floe_entries {
  floe_entry_column keys;
  floe_entry_column values;
  floe_buffer removed; // A bool for each row, so its size is their number.
  int64_t size;        // Rows that are not removed.
  size_t longest_key;  // No key that is one string has more bytes.
  struct floe_entry_slot *slots;
  size_t slot_count;
  floe_arena text;
} floe_entries;

// Frees the memory, and leaves no entries.
void floe_entries_clear(floe_entries *entries);

// Makes room for `extra` more rows.
FLOE_MUST_USE floe_status floe_entries_reserve(floe_entries *entries, int64_t extra);

static inline char *floe_entry_row(const floe_entry_column *column, int64_t row) {
  return column->rows.data + (size_t)row * column->row_size;
}

bool floe_entry_equal(const floe_entry_column *column, const void *a, const void *b);

// The row of a key, or -1.
int64_t floe_entries_find(const floe_entries *entries, const void *key);

// How many keys floe_entries_find_group takes.
#define FLOE_KEY_GROUP 16

// The same for keys that lie side by side. Their waits for memory overlap.
void floe_entries_find_group(const floe_entries *entries, const char *keys, int count,
                             int64_t *rows);

// Copies both into a reserved row, unless the key is there. Its value is replaced then if
// `replaces`, and must be the same otherwise.
FLOE_MUST_USE floe_status floe_entries_put(floe_entries *entries, const void *key,
                                           const void *value, bool replaces);

void floe_entries_remove(floe_entries *entries, const void *key);

// Reads the root table of a FlatBuffer, the form in which the fast tokenizers keep their models.
// Fields are known by their place in the schema. Nothing is trusted, and nothing need be aligned.

#pragma once

#include "base/bytes.h"
#include "base/status.h"

typedef struct floe_flat_table {
  floe_bytes buffer;
  size_t start;
  size_t directory; // Where the list of the fields' offsets is, which FlatBuffers calls the vtable.
  bool is_damaged;  // A read went outside the buffer, and gave zeros.
} floe_flat_table;

floe_flat_table floe_flat_table_open(floe_bytes buffer);

// An unsigned field of `size` bytes, at most 4. It is 0 if absent.
uint32_t floe_flat_scalar(floe_flat_table *table, int field, size_t size);

// The bytes of a string, or of a vector with items of `item_size` bytes. Empty if absent.
floe_bytes floe_flat_vector(floe_flat_table *table, int field, size_t item_size);

// Item `index` of a vector of strings, which floe_flat_vector gave with an item size of 4.
floe_bytes floe_flat_string_at(floe_flat_table *table, floe_bytes strings, size_t index);

FLOE_MUST_USE floe_status floe_flat_table_status(const floe_flat_table *table);

// Item `index` of a vector of 32-bit numbers, which must have it.
static inline uint32_t floe_flat_word(floe_bytes vector, size_t index) {
  uint32_t word;
  memcpy(&word, vector.data + index * sizeof word, sizeof word);
  return word;
}

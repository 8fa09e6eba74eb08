// Reads a trie in the double-array form of the library Darts-clone, as the models of SentencePiece
// and of the fast tokenizers hold it.
//
// The trie is an array of 32-bit units, and a node is the index of one. A node's unit has its
// label, which is the byte that leads to it, and an offset. The child for a byte is at
// node ^ offset ^ byte, if the unit there has that label. The place of the byte 0 holds the node's
// value. The array comes from a model, so every index is checked.

#pragma once

#include "base/bytes.h"

typedef struct floe_double_array {
  floe_bytes units; // They may be misaligned.
} floe_double_array;

#define FLOE_TRIE_ROOT 0U

// Past the array's end, this gives a unit that is nobody's child and has no value.
static inline uint32_t floe_double_array_unit(floe_double_array trie, uint32_t node) {
  uint32_t unit = UINT32_C(1) << 31;
  if (node < trie.units.size / sizeof unit) {
    memcpy(&unit, trie.units.data + (size_t)node * sizeof unit, sizeof unit);
  }
  return unit;
}

// Bit 9 of a unit says that its offset, in the bits above, counts in 256s.
static inline uint32_t floe_double_array_offset(uint32_t unit) {
  return unit >> 10 << (unit & 0x200 ? 8 : 0);
}

// Moves `node` to its child for `byte`, if there is one. A unit with its top bit set is a value.
static inline bool floe_double_array_step(floe_double_array trie, uint32_t *node, char byte) {
  uint32_t offset = floe_double_array_offset(floe_double_array_unit(trie, *node));
  uint32_t child = *node ^ offset ^ (uint8_t)byte;
  if ((floe_double_array_unit(trie, child) & 0x800000ff) != (uint8_t)byte) {
    return false;
  }
  *node = child;
  return true;
}

// The same for all bytes of `path`. Leaves `node` alone on failure.
static inline bool floe_double_array_walk(floe_double_array trie, uint32_t *node, floe_bytes path) {
  uint32_t reached = *node;
  for (size_t i = 0; i < path.size; i++) {
    if (!floe_double_array_step(trie, &reached, path.data[i])) {
      return false;
    }
  }
  *node = reached;
  return true;
}

// Whether a key ends at `node`, and its value if so.
static inline bool floe_double_array_value(floe_double_array trie, uint32_t node, uint32_t *value) {
  uint32_t unit = floe_double_array_unit(trie, node);
  if (!(unit & 0x100)) {
    return false;
  }
  *value = floe_double_array_unit(trie, node ^ floe_double_array_offset(unit)) & INT32_MAX;
  return true;
}

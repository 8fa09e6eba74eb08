// A trie of the pieces of a vocabulary, built when its model is read. It is a hash table of edges,
// so building it is quick and a step costs one probe.

#pragma once

#include "base/arena.h"

#define FLOE_NO_PIECE (-1)

// A node, with the edge that leads to it.
typedef struct floe_trie_node {
  uint32_t edge;   // The parent's number and the byte, plus 1. It is 0 in a free place.
  uint32_t number; // The root's is 0.
  int32_t piece;   // The id of the piece that ends here, or FLOE_NO_PIECE.
  float score;     // Of that piece.
} floe_trie_node;

// Starts as {0}.
typedef struct floe_piece_trie {
  floe_trie_node *nodes;
  uint32_t capacity; // A power of 2.
  uint32_t count;
  // An edge's hash is the top bits of its product with `multiplier`.
  uint64_t multiplier;
  int shift;
} floe_piece_trie;

void floe_piece_trie_free(floe_piece_trie *trie);

// The node of `text`, which is not empty. It is made if need be, and valid until the next call.
FLOE_MUST_USE floe_status floe_piece_trie_add(floe_piece_trie *trie, floe_bytes text,
                                              floe_trie_node **node);

static inline uint32_t floe_trie_edge(uint32_t parent, char byte) {
  return (parent << 8 | (uint8_t)byte) + 1;
}

// The place of an edge, or the free one where it would go.
static inline floe_trie_node *floe_piece_trie_probe(const floe_piece_trie *trie, uint32_t edge) {
  for (uint64_t i = edge * trie->multiplier >> trie->shift;; i++) {
    floe_trie_node *node = &trie->nodes[i & (trie->capacity - 1)];
    if (node->edge == edge || !node->edge) {
      return node;
    }
  }
}

// NULL if there is none.
static inline const floe_trie_node *floe_piece_trie_child(const floe_piece_trie *trie,
                                                          uint32_t parent, char byte) {
  if (!trie->count) {
    return NULL;
  }
  const floe_trie_node *node = floe_piece_trie_probe(trie, floe_trie_edge(parent, byte));
  return node->edge ? node : NULL;
}

// The node that `path` leads to from the node with the number `start`. NULL if there is none.
const floe_trie_node *floe_piece_trie_walk(const floe_piece_trie *trie, uint32_t start,
                                           floe_bytes path);

// The size of the longest piece that `text` starts with, or 0.
size_t floe_piece_trie_longest(const floe_piece_trie *trie, floe_bytes text);

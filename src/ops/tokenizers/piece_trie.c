#include "ops/tokenizers/piece_trie.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/map.h"
#include "base/memory.h"

_Static_assert(FLOE_MAX_VOCABULARY_BYTES < 1 << 24, "a node's number and a byte must fit an edge");

void floe_piece_trie_free(floe_piece_trie *trie) {
  free(trie->nodes);
}

// Keeps the table at most a third full, so that a search seldom needs a second place.
static floe_status make_room(floe_piece_trie *trie) {
  if (trie->count < trie->capacity / 3) {
    return FLOE_OK;
  }
  floe_piece_trie grown = {.capacity = FLOE_MAX(2 * trie->capacity, 256), .count = trie->count};
  grown.nodes = floe_allocate(grown.capacity * sizeof *grown.nodes);
  if (!grown.nodes) {
    return floe_no_memory();
  }
  memset(grown.nodes, 0, grown.capacity * sizeof *grown.nodes);
  // The golden ratio spreads neighbouring edges evenly. Its lower bits are changed by an address,
  // so that a model cannot plan collisions.
  uint64_t secret = floe_hash("", 0, (uintptr_t)floe_piece_trie_add) >> 16;
  grown.multiplier = (UINT64_C(0x9e3779b97f4a7c15) ^ secret) | 1;
  grown.shift = 64 - __builtin_ctz(grown.capacity);
  for (uint32_t i = 0; i < trie->capacity; i++) {
    if (trie->nodes[i].edge) {
      *floe_piece_trie_probe(&grown, trie->nodes[i].edge) = trie->nodes[i];
    }
  }
  free(trie->nodes);
  *trie = grown;
  return FLOE_OK;
}

floe_status floe_piece_trie_add(floe_piece_trie *trie, floe_bytes text, floe_trie_node **node) {
  if (trie->count + text.size > FLOE_MAX_VOCABULARY_BYTES) {
    return floe_fail(FLOE_LIMIT, "the vocabulary is past the limit of %d bytes",
                     FLOE_MAX_VOCABULARY_BYTES);
  }
  uint32_t parent = 0;
  for (size_t i = 0; i < text.size; i++) {
    FLOE_TRY(make_room(trie));
    uint32_t edge = floe_trie_edge(parent, text.data[i]);
    *node = floe_piece_trie_probe(trie, edge);
    if (!(*node)->edge) {
      **node = (floe_trie_node){edge, ++trie->count, FLOE_NO_PIECE};
    }
    parent = (*node)->number;
  }
  return FLOE_OK;
}

const floe_trie_node *floe_piece_trie_walk(const floe_piece_trie *trie, uint32_t start,
                                           floe_bytes path) {
  const floe_trie_node *node = NULL;
  for (size_t i = 0; i < path.size; i++) {
    node = floe_piece_trie_child(trie, node ? node->number : start, path.data[i]);
    if (!node) {
      break;
    }
  }
  return node;
}

size_t floe_piece_trie_longest(const floe_piece_trie *trie, floe_bytes text) {
  size_t longest = 0;
  uint32_t parent = 0;
  for (size_t i = 0; i < text.size; i++) {
    const floe_trie_node *node = floe_piece_trie_child(trie, parent, text.data[i]);
    if (!node) {
      break;
    }
    longest = node->piece == FLOE_NO_PIECE ? longest : i + 1;
    parent = node->number;
  }
  return longest;
}

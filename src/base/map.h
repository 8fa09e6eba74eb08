// A hash table from bytes to pointers, in an arena. It has no order, so no output depends on one.

#pragma once

#include "base/arena.h"

// Starts as {0}. Keys are borrowed, and must outlive the map.
typedef struct floe_map {
  struct floe_map_entry *entries;
  size_t used;
  size_t capacity;
} floe_map;

uint64_t floe_hash(const void *data, size_t size, uint64_t seed);

// NULL where the key is absent.
void *floe_map_find(const floe_map *map, floe_bytes key);

// Starts to fetch the key's part of a large map, which a call that follows soon then finds at hand.
void floe_map_prefetch(const floe_map *map, floe_bytes key);

// The place of the key's value, which is NULL for a new key. Storing NULL removes the key. The
// place is valid until the next call.
FLOE_MUST_USE floe_status floe_map_slot(floe_arena *arena, floe_map *map, floe_bytes key,
                                        void ***slot);

FLOE_MUST_USE floe_status floe_map_put(floe_arena *arena, floe_map *map, floe_bytes key,
                                       void *value);

void floe_map_remove(floe_map *map, floe_bytes key);

// Makes room for `count` keys, so that filling the map does not rebuild it.
FLOE_MUST_USE floe_status floe_map_reserve(floe_arena *arena, floe_map *map, size_t count);

#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct floe_map_entry {
  const char *key;
  void *value;
  uint32_t size;
  uint32_t hash; // 0 marks an entry that was never used.
} entry;

uint64_t floe_hash(const void *data, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

// The seed is an address, which differs from run to run, so a file cannot plan its collisions.
static uint32_t hash_key(floe_bytes key) {
  return (uint32_t)floe_hash(key.data, key.size, (uintptr_t)floe_map_find) | UINT32_C(1) << 31;
}

// The key's entry, or else the unused one where it would go. Collisions take the next entry, and
// the table is never more than three quarters full.
static entry *probe(const floe_map *map, floe_bytes key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    entry *found = &map->entries[i & (map->capacity - 1)];
    if (!found->hash ||
        (found->hash == hash && floe_bytes_equal((floe_bytes){found->key, found->size}, key))) {
      return found;
    }
  }
}

floe_status floe_map_reserve(floe_arena *arena, floe_map *map, size_t count) {
  if (count < map->capacity / 4 * 3) {
    return FLOE_OK;
  }
  floe_map grown = {.capacity = 8};
  while (count >= grown.capacity / 4 * 3) {
    grown.capacity *= 2;
  }
  FLOE_TRY(FLOE_NEW(arena, grown.entries, grown.capacity));
  for (size_t i = 0; i < map->capacity; i++) {
    const entry *old = &map->entries[i];
    if (old->value) {
      *probe(&grown, (floe_bytes){old->key, old->size}, old->hash) = *old;
      grown.used++;
    }
  }
  *map = grown;
  return FLOE_OK;
}

void *floe_map_find(const floe_map *map, floe_bytes key) {
  return map->capacity ? probe(map, key, hash_key(key))->value : NULL;
}

void floe_map_prefetch(const floe_map *map, floe_bytes key) {
  if (map->capacity) {
    __builtin_prefetch(&map->entries[hash_key(key) & (map->capacity - 1)]);
  }
}

floe_status floe_map_slot(floe_arena *arena, floe_map *map, floe_bytes key, void ***slot) {
  if (key.size > UINT32_MAX) {
    return floe_fail(FLOE_LIMIT, "a key of %zu bytes is longer than 4 GiB", key.size);
  }
  FLOE_TRY(floe_map_reserve(arena, map, map->used + 1));
  uint32_t hash = hash_key(key);
  entry *found = probe(map, key, hash);
  if (!found->hash) {
    *found = (entry){key.data, NULL, (uint32_t)key.size, hash};
    map->used++;
  }
  *slot = &found->value;
  return FLOE_OK;
}

floe_status floe_map_put(floe_arena *arena, floe_map *map, floe_bytes key, void *value) {
  void **slot;
  FLOE_TRY(floe_map_slot(arena, map, key, &slot));
  *slot = value;
  return FLOE_OK;
}

void floe_map_remove(floe_map *map, floe_bytes key) {
  if (map->capacity) {
    probe(map, key, hash_key(key))->value = NULL;
  }
}

#include "ops/state/entries.h"

#include <stdlib.h>

#include "base/map.h"

typedef struct floe_entry_slot {
  uint32_t hash;
  uint32_t row; // Counted from 1, so that 0 is a free slot.
} floe_entry_slot;

void floe_entries_clear(floe_entries *entries) {
  floe_buffer_free(&entries->keys.rows);
  floe_buffer_free(&entries->values.rows);
  floe_buffer_free(&entries->removed);
  floe_arena_free(&entries->text);
  free(entries->slots);
  *entries = (floe_entries){{entries->keys.dtype, entries->keys.row_size},
                            {entries->values.dtype, entries->values.row_size}};
}

// The seed is an address, which a model cannot know when it chooses its keys.
static uint32_t hash_key(const floe_entry_column *keys, const void *key) {
  uint64_t hash = (uintptr_t)&floe_entries_clear;
  if (keys->dtype != FLOE_STRING) {
    return (uint32_t)floe_hash(key, keys->row_size, hash);
  }
  const floe_bytes *strings = key;
  for (size_t i = 0; i < keys->row_size / sizeof *strings; i++) {
    hash = floe_hash(strings[i].data, strings[i].size, hash);
  }
  return (uint32_t)hash;
}

bool floe_entry_equal(const floe_entry_column *column, const void *a, const void *b) {
  if (column->dtype != FLOE_STRING) {
    return memcmp(a, b, column->row_size) == 0;
  }
  bool equal = true;
  for (size_t i = 0; equal && i < column->row_size / sizeof(floe_bytes); i++) {
    equal = floe_bytes_equal(((const floe_bytes *)a)[i], ((const floe_bytes *)b)[i]);
  }
  return equal;
}

// The key's slot, or the free one where it would go.
static floe_entry_slot *probe(const floe_entries *entries, const void *key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    floe_entry_slot *slot = &entries->slots[i & (entries->slot_count - 1)];
    if (!slot->row ||
        (slot->hash == hash && !entries->removed.data[slot->row - 1] &&
         floe_entry_equal(&entries->keys, key, floe_entry_row(&entries->keys, slot->row - 1)))) {
      return slot;
    }
  }
}

int64_t floe_entries_find(const floe_entries *entries, const void *key) {
  return entries->size ? (int64_t)probe(entries, key, hash_key(&entries->keys, key))->row - 1 : -1;
}

// A search reads a slot, then a key's row, and then its text. Each is fetched for the whole group
// before the next is needed, on the guess that a key is in the first slot that it may have.
// Unless it is inlined, GCC takes it for a function without effects, and drops the call.
static inline __attribute__((always_inline)) void
prefetch_group(const floe_entries *entries, const uint32_t *hashes, int count) {
  const floe_entry_slot *slots[FLOE_KEY_GROUP];
  for (int i = 0; i < count; i++) {
    slots[i] = &entries->slots[hashes[i] & (entries->slot_count - 1)];
    __builtin_prefetch(slots[i]);
  }
  for (int i = 0; i < count; i++) {
    if (slots[i]->row) {
      __builtin_prefetch(floe_entry_row(&entries->keys, slots[i]->row - 1));
      __builtin_prefetch(floe_entry_row(&entries->values, slots[i]->row - 1));
    }
  }
  bool has_text = entries->keys.dtype == FLOE_STRING && entries->keys.row_size;
  for (int i = 0; has_text && i < count; i++) {
    if (slots[i]->row) {
      __builtin_prefetch(((floe_bytes *)floe_entry_row(&entries->keys, slots[i]->row - 1))->data);
    }
  }
}

void floe_entries_find_group(const floe_entries *entries, const char *keys, int count,
                             int64_t *rows) {
  size_t size = entries->keys.row_size;
  uint32_t hashes[FLOE_KEY_GROUP];
  for (int i = 0; i < count; i++) {
    hashes[i] = hash_key(&entries->keys, keys + (size_t)i * size);
    rows[i] = -1;
  }
  if (!entries->size) {
    return;
  }
  prefetch_group(entries, hashes, count);
  for (int i = 0; i < count; i++) {
    rows[i] += probe(entries, keys + (size_t)i * size, hashes[i])->row;
  }
}

static floe_status append_row(floe_entries *entries, floe_entry_column *column, const void *row) {
  char *copy = floe_buffer_extend(&column->rows, column->row_size);
  floe_copy(copy, row, column->row_size);
  floe_bytes *strings = (floe_bytes *)copy;
  for (size_t i = 0; column->dtype == FLOE_STRING && i < column->row_size / sizeof *strings; i++) {
    FLOE_TRY(floe_arena_text(&entries->text, strings[i], &strings[i].data));
  }
  return FLOE_OK;
}

static floe_status append(floe_entries *entries, const void *key, const void *value,
                          floe_entry_slot *slot, uint32_t hash) {
  if (entries->keys.dtype == FLOE_STRING && entries->keys.row_size) {
    entries->longest_key = FLOE_MAX(entries->longest_key, ((const floe_bytes *)key)->size);
  }
  size_t row = entries->removed.size;
  entries->keys.rows.size = row * entries->keys.row_size;
  entries->values.rows.size = row * entries->values.row_size;
  FLOE_TRY(append_row(entries, &entries->keys, key));
  FLOE_TRY(append_row(entries, &entries->values, value));
  floe_buffer_append_char(&entries->removed, false);
  *slot = (floe_entry_slot){hash, (uint32_t)row + 1};
  entries->size++;
  return FLOE_OK;
}

floe_status floe_entries_put(floe_entries *entries, const void *key, const void *value,
                             bool replaces) {
  uint32_t hash = hash_key(&entries->keys, key);
  floe_entry_slot *slot = probe(entries, key, hash);
  uint32_t old = slot->row;
  if (!old) {
    return append(entries, key, value, slot, hash);
  }
  char *stored = floe_entry_row(&entries->values, old - 1);
  if (floe_entry_equal(&entries->values, stored, value)) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(replaces, "one key is given two different values");
  if (entries->values.dtype != FLOE_STRING) {
    memcpy(stored, value, entries->values.row_size);
    return FLOE_OK;
  }
  // New text takes a new row, so that the old is freed when the rows run out.
  FLOE_TRY(append(entries, key, value, slot, hash));
  entries->removed.data[old - 1] = true;
  entries->size--;
  return FLOE_OK;
}

void floe_entries_remove(floe_entries *entries, const void *key) {
  int64_t row = floe_entries_find(entries, key);
  if (row >= 0) {
    entries->removed.data[row] = true;
    entries->size--;
  }
}

static bool reserve_rows(floe_buffer *rows, size_t count, size_t row_size) {
  int64_t size = floe_dim_multiply((int64_t)count, (int64_t)row_size);
  return size <= FLOE_MAX_TENSOR_BYTES && floe_buffer_grow(rows, (size_t)size + 1);
}

static floe_status refill(floe_entries *fresh, const floe_entries *old, int64_t room) {
  fresh->slot_count = 16;
  while (fresh->slot_count < 2 * (size_t)room) {
    fresh->slot_count *= 2;
  }
  size_t rows = fresh->slot_count / 2;
  fresh->slots = calloc(fresh->slot_count, sizeof *fresh->slots);
  if (!fresh->slots || !reserve_rows(&fresh->keys.rows, rows, fresh->keys.row_size) ||
      !reserve_rows(&fresh->values.rows, rows, fresh->values.row_size) ||
      !reserve_rows(&fresh->removed, rows, 1)) {
    return floe_no_memory();
  }
  for (int64_t row = 0; row < (int64_t)old->removed.size; row++) {
    if (!old->removed.data[row]) {
      FLOE_TRY(floe_entries_put(fresh, floe_entry_row(&old->keys, row),
                                floe_entry_row(&old->values, row), false));
    }
  }
  return FLOE_OK;
}

floe_status floe_entries_reserve(floe_entries *entries, int64_t extra) {
  if (entries->removed.size + (size_t)extra <= entries->slot_count / 2) {
    return FLOE_OK;
  }
  if (extra > FLOE_MAX_TABLE_ENTRIES - entries->size) {
    return floe_fail(FLOE_LIMIT, "a table may have at most %d entries", FLOE_MAX_TABLE_ENTRIES);
  }
  floe_entries fresh = {{entries->keys.dtype, entries->keys.row_size},
                        {entries->values.dtype, entries->values.row_size}};
  floe_status status = refill(&fresh, entries, entries->size + entries->size / 2 + extra);
  floe_entries_clear(status ? &fresh : entries);
  if (!status) {
    *entries = fresh;
  }
  return status;
}

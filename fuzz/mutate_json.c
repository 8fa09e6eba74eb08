// Changes to a JSON document that keep it well formed, so that they reach the layers that it
// describes.

#include <jansson.h>

#include "harness.h"
#include "support/check.h"

// Where a value stands: at a key of an object, or at an index of an array.
typedef struct {
  json_t *parent;
  const char *key; // For an item of an array, the key of that array.
  size_t index;
  json_t *value;
} place;

typedef FLOE_VECTOR(place) places;

static floe_status list_places(floe_arena *arena, json_t *root, places *all) {
  FLOE_TRY(FLOE_PUSH(arena, all, (place){.key = "", .value = root}));
  for (size_t i = 0; i < all->count; i++) {
    place outer = all->items[i];
    place inner = {outer.value, outer.key};
    json_array_foreach (outer.value, inner.index, inner.value) {
      FLOE_TRY(FLOE_PUSH(arena, all, inner));
    }
    json_object_foreach (outer.value, inner.key, inner.value) {
      FLOE_TRY(FLOE_PUSH(arena, all, inner));
    }
  }
  FLOE_REQUIRE(all->count > 1, "it is empty");
  return FLOE_OK;
}

static json_t *odd_value(uint64_t *seed) {
  static const char *const values[] = {"0",
                                       "1",
                                       "2",
                                       "3",
                                       "-1",
                                       "-2",
                                       "7",
                                       "65536",
                                       "2147483647",
                                       "4294967296",
                                       "0.5",
                                       "1e30",
                                       "null",
                                       "true",
                                       "false",
                                       "\"\"",
                                       "{}",
                                       "[]",
                                       "[0]",
                                       "[1, -1]",
                                       "[2, 2, 2]",
                                       "[null]",
                                       "[[1, 2], 3]",
                                       "9223372036854775807",
                                       "\"int8\"",
                                       "\"string\"",
                                       "\"same\"",
                                       "\"causal\"",
                                       "\"channels_first\"",
                                       "-9223372036854775808"};
  return json_loads(values[random_below(seed, FLOE_COUNT(values))], JSON_DECODE_ANY, NULL);
}

// Another value of the document with the same key, which is likely to make some sense there.
static json_t *similar_value(places all, const char *key, uint64_t *seed) {
  json_t *picked = NULL;
  size_t seen = 0;
  for (size_t i = 0; i < all.count; i++) {
    if (floe_text_equal(all.items[i].key, key) && random_below(seed, ++seen) == 0) {
      picked = all.items[i].value;
    }
  }
  return json_deep_copy(picked);
}

static floe_status change_value(floe_arena *arena, json_t *root, uint64_t *seed) {
  places all = {0};
  FLOE_TRY(list_places(arena, root, &all));
  place at = all.items[1 + random_below(seed, all.count - 1)];
  bool is_item = json_is_array(at.parent);
  uint64_t choice = random_below(seed, 8);
  if (choice == 0) {
    (void)(is_item ? json_array_remove(at.parent, at.index) : json_object_del(at.parent, at.key));
    return FLOE_OK;
  }
  json_t *value = choice < 4 ? similar_value(all, at.key, seed) : odd_value(seed);
  if (!is_item) {
    json_object_set_new(at.parent, at.key, value);
  } else if (choice % 4 == 1) {
    json_array_insert_new(at.parent, at.index, value);
  } else {
    json_array_set_new(at.parent, at.index, value);
  }
  return FLOE_OK;
}

static int append_text(const char *text, size_t size, void *buffer) {
  floe_buffer_append(buffer, text, size);
  return 0;
}

floe_status fuzz_mutate_json(floe_arena *arena, uint64_t seed, floe_bytes *input) {
  json_error_t end;
  json_auto_t *root = json_loadb(input->data, input->size, JSON_DISABLE_EOF_CHECK, &end);
  FLOE_REQUIRE(root, "it does not start with JSON");
  do {
    FLOE_TRY(change_value(arena, root, &seed));
  } while (random_below(&seed, 3) == 0);
  FLOE_SCOPED_BUFFER(changed);
  floe_bytes rest = floe_bytes_skip(*input, (size_t)end.position);
  json_dump_callback(root, append_text, &changed, JSON_COMPACT);
  floe_buffer_append(&changed, rest.data, rest.size);
  input->size = changed.size;
  return floe_arena_text(arena, floe_buffer_bytes(&changed), &input->data);
}

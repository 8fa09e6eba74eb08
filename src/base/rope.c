#include "base/rope.h"

void floe_rope_free(floe_rope *rope) {
  for (size_t i = 0; i < rope->splices.count; i++) {
    floe_object_release(rope->splices.items[i].source);
  }
  floe_buffer_free(&rope->buffer);
  floe_arena_free(&rope->arena);
  *rope = (floe_rope){0};
}

void floe_rope_splice(floe_rope *rope, floe_source *source) {
  if (FLOE_PUSH(&rope->arena, &rope->splices, (floe_splice){rope->buffer.size, source})) {
    rope->buffer.failed = true;
    return;
  }
  floe_object_retain(source);
  rope->spliced_size += source->size;
}

floe_status floe_rope_flatten(const floe_rope *rope, floe_arena *arena, floe_bytes *bytes) {
  FLOE_TRY(floe_rope_status(rope));
  char *next;
  FLOE_TRY(FLOE_RESERVE(arena, next, floe_rope_size(rope)));
  *bytes = (floe_bytes){next, floe_rope_size(rope)};
  floe_bytes rest = floe_buffer_bytes(&rope->buffer);
  for (size_t i = 0; i < rope->splices.count; i++) {
    const floe_splice *splice = &rope->splices.items[i];
    size_t before = splice->offset - (rope->buffer.size - rest.size);
    floe_copy(next, rest.data, before);
    FLOE_TRY(floe_source_read(splice->source, next + before));
    next += before + splice->source->size;
    rest = floe_bytes_skip(rest, before);
  }
  floe_copy(next, rest.data, rest.size);
  return FLOE_OK;
}

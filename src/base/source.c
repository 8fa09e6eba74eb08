#include "base/source.h"

#include "base/buffer.h"

floe_status floe_sink_write_chunks(floe_sink *sink, const void *data, size_t size) {
  for (size_t done = 0; done < size; done += FLOE_CHUNK) {
    FLOE_TRY(sink->write(sink, (const char *)data + done, FLOE_MIN(FLOE_CHUNK, size - done)));
  }
  return FLOE_OK;
}

static floe_status write_to_memory(floe_sink *sink, const void *data, size_t size) {
  floe_memory_sink *memory = (floe_memory_sink *)sink;
  if (memory->next) {
    memcpy(memory->next, data, size);
    memory->next += size;
  }
  return FLOE_OK;
}

floe_memory_sink floe_memory_sink_at(void *target) {
  return (floe_memory_sink){{write_to_memory}, target};
}

floe_status floe_source_read(floe_source *source, void *target) {
  floe_memory_sink memory = floe_memory_sink_at(target);
  return source->stream(source, &memory.sink);
}

static floe_status append_to_buffer(floe_sink *sink, const void *data, size_t size) {
  floe_buffer *buffer = ((floe_buffer_sink *)sink)->buffer;
  floe_buffer_append(buffer, data, size);
  return floe_buffer_status(buffer);
}

floe_buffer_sink floe_buffer_sink_to(floe_buffer *buffer) {
  return (floe_buffer_sink){{append_to_buffer}, buffer};
}

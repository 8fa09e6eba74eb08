#include "tensor/widened.h"

#include "base/arena.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

#define CHUNK_ELEMENTS (FLOE_CHUNK / sizeof(float))

typedef struct {
  floe_source source;
  floe_tensor *narrow;
} widened_source;

typedef struct {
  floe_sink sink;
  floe_dtype dtype;
  floe_sink *target;
  char *aligned;
  float *floats;
} widener;

static floe_status widen_chunk(floe_sink *sink, const void *data, size_t size) {
  widener *self = (widener *)sink;
  size_t element_size = floe_dtype_size(self->dtype);
  for (size_t done = 0; done < size; done += CHUNK_ELEMENTS * element_size) {
    size_t count = FLOE_MIN((size - done) / element_size, CHUNK_ELEMENTS);
    memcpy(self->aligned, (const char *)data + done, count * element_size);
    floe_convert(FLOE_FLOAT32, self->floats, self->dtype, self->aligned, (int64_t)count);
    FLOE_TRY(self->target->write(self->target, self->floats, count * sizeof(float)));
  }
  return FLOE_OK;
}

static floe_status stream_widened(floe_source *source, floe_sink *sink) {
  const floe_tensor *narrow = ((const widened_source *)source)->narrow;
  size_t count = FLOE_MIN((size_t)narrow->count, CHUNK_ELEMENTS);
  FLOE_SCOPED_ARENA(arena);
  widener self = {{widen_chunk}, narrow->dtype, sink};
  FLOE_TRY(FLOE_RESERVE(&arena, self.aligned, count * floe_dtype_size(narrow->dtype)));
  FLOE_TRY(FLOE_RESERVE(&arena, self.floats, count));
  return floe_tensor_stream(narrow, &self.sink);
}

static void destroy_widened(floe_object *object) {
  floe_tensor_release(((widened_source *)object)->narrow);
}

static const floe_class widened_class = {"widened weights", destroy_widened};

floe_status floe_tensor_widen(floe_tensor *narrow, floe_tensor **wide) {
  widened_source *self = floe_object_new(&widened_class, sizeof *self);
  if (!self) {
    return floe_no_memory();
  }
  self->source.size = (size_t)narrow->count * sizeof(float);
  self->source.stream = stream_widened;
  self->narrow = floe_tensor_retain(narrow);
  floe_status status = floe_tensor_defer(FLOE_FLOAT32, &narrow->shape, &self->source, wide);
  floe_object_release(self);
  return status;
}

floe_tensor *floe_tensor_widened_from(const floe_tensor *wide) {
  const floe_source *source = floe_tensor_deferred_source(wide);
  return source && source->stream == stream_widened ? ((const widened_source *)source)->narrow
                                                    : NULL;
}

#include "tensor/deferred.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/memory.h"

typedef struct floe_deferral {
  floe_object object;
  floe_source *source;
  void *copy;
  pthread_mutex_t lock;
  atomic_bool is_done;
} deferral;

static void destroy_deferral(floe_object *object) {
  deferral *self = (deferral *)object;
  floe_object_release(self->source);
  free(self->copy);
  pthread_mutex_destroy(&self->lock);
}

static const floe_class deferral_class = {"deferral", destroy_deferral};

floe_status floe_tensor_defer(floe_dtype dtype, const floe_shape *shape, floe_source *source,
                              floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(made);
  FLOE_TRY(floe_tensor_borrow(dtype, shape, NULL, NULL, &made));
  FLOE_REQUIRE(source->size == floe_tensor_size(made), "%zu bytes are no %s tensor of shape %s",
               source->size, floe_dtype_name(dtype), floe_shape_show(shape).text);
  made->deferral = floe_object_new(&deferral_class, sizeof(deferral));
  if (!made->deferral) {
    return floe_no_memory();
  }
  pthread_mutex_init(&made->deferral->lock, NULL);
  made->deferral->source = floe_object_retain(source);
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}

floe_source *floe_tensor_deferred_source(const floe_tensor *tensor) {
  return tensor->deferral ? tensor->deferral->source : NULL;
}

bool floe_deferral_is_done(const deferral *self) {
  return atomic_load_explicit(&self->is_done, memory_order_acquire);
}

void floe_tensor_normalize(floe_tensor *tensor) {
  uint8_t *bytes = tensor->data;
  for (int64_t i = 0; tensor->dtype == FLOE_BOOL && i < tensor->count; i++) {
    bytes[i] = bytes[i] != 0;
  }
}

static floe_status read_elements(floe_tensor *tensor) {
  deferral *self = tensor->deferral;
  const void *view = self->source->view;
  size_t alignment = FLOE_MIN(floe_dtype_size(tensor->dtype), 8);
  // Bools are copied, since a file may have other bytes than 0 and 1 in them.
  bool can_stay_in_place = view && (uintptr_t)view % alignment == 0 && tensor->dtype != FLOE_BOOL;
  if (can_stay_in_place) {
    FLOE_TRY(floe_source_read(self->source, NULL));
    tensor->data = (void *)view;
    return FLOE_OK;
  }
  // An attempt that failed may have left its memory.
  if (!self->copy) {
    self->copy = floe_allocate(self->source->size + 1);
  }
  if (!self->copy) {
    return floe_no_memory();
  }
  FLOE_TRY(floe_source_read(self->source, self->copy));
  tensor->data = self->copy;
  floe_tensor_normalize(tensor);
  return FLOE_OK;
}

floe_status floe_deferral_finish(floe_tensor *tensor) {
  deferral *self = tensor->deferral;
  pthread_mutex_lock(&self->lock);
  floe_status status = floe_deferral_is_done(self) ? FLOE_OK : read_elements(tensor);
  atomic_store_explicit(&self->is_done, status == FLOE_OK, memory_order_release);
  pthread_mutex_unlock(&self->lock);
  return status;
}

floe_status floe_tensor_stream(const floe_tensor *tensor, floe_sink *sink) {
  floe_source *source = floe_tensor_deferred_source(tensor);
  // A view streams from its source even when loaded, so that its pages are let go.
  if (source && (source->view || !floe_tensor_is_loaded(tensor))) {
    return source->stream(source, sink);
  }
  return floe_sink_write_chunks(sink, tensor->data, floe_tensor_size(tensor));
}

// A source that is made from a tensor.
typedef struct {
  floe_source source;
  floe_tensor *tensor;
} tensor_source;

static void destroy_tensor_source(floe_object *object) {
  floe_tensor_release(((tensor_source *)object)->tensor);
}

static const floe_class tensor_source_class = {"tensor", destroy_tensor_source};

static floe_status new_tensor_source(floe_tensor *tensor, size_t size,
                                     floe_status (*stream)(floe_source *, floe_sink *),
                                     floe_source **source) {
  tensor_source *made = floe_object_new(&tensor_source_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->tensor = floe_tensor_retain(tensor);
  made->source.size = size;
  made->source.stream = stream;
  *source = &made->source;
  return FLOE_OK;
}

static floe_status stream_whole(floe_source *source, floe_sink *sink) {
  return floe_tensor_stream(((tensor_source *)source)->tensor, sink);
}

floe_status floe_tensor_source(floe_tensor *tensor, floe_source **source) {
  return new_tensor_source(tensor, floe_tensor_size(tensor), stream_whole, source);
}

static floe_status stream_repeated(floe_source *source, floe_sink *sink) {
  const floe_tensor *start = ((tensor_source *)source)->tensor;
  size_t element = floe_dtype_size(start->dtype);
  size_t last = floe_tensor_size(start) - element;
  FLOE_SCOPED_ARENA(arena);
  char *chunk;
  FLOE_TRY(FLOE_RESERVE(&arena, chunk, FLOE_MIN(source->size, FLOE_CHUNK)));
  for (size_t done = 0; done < source->size; done += FLOE_CHUNK) {
    size_t size = FLOE_MIN(FLOE_CHUNK, source->size - done);
    // Once a whole chunk is past the start, all further ones are the same.
    for (size_t i = 0; done < last + 2 * FLOE_CHUNK && i < size; i += element) {
      memcpy(chunk + i, (const char *)start->data + FLOE_MIN(done + i, last), element);
    }
    FLOE_TRY(sink->write(sink, chunk, size));
  }
  return FLOE_OK;
}

floe_status floe_tensor_repeat(floe_tensor *start, const floe_shape *shape, floe_tensor **tensor) {
  size_t size;
  floe_source *source;
  FLOE_TRY(floe_tensor_measure(start->dtype, shape, &size));
  FLOE_TRY(floe_tensor_load(start));
  FLOE_TRY(new_tensor_source(start, size, stream_repeated, &source));
  floe_status status = floe_tensor_defer(start->dtype, shape, source, tensor);
  floe_object_release(source);
  return status;
}

floe_tensor *floe_tensor_repeated(const floe_tensor *tensor) {
  floe_source *source = floe_tensor_deferred_source(tensor);
  return source && source->stream == stream_repeated ? ((tensor_source *)source)->tensor : NULL;
}

#include "rewrite/algebra/scaled_weights.h"

#include <fenv.h>

#include "base/arena.h"
#include "tensor/deferred.h"

// A short cycle of factors is repeated up to about this length, for the loop over it to be long.
#define LONG_CYCLE 256

typedef struct {
  floe_source source;
  floe_tensor *weights;
  size_t run;
  size_t count; // A multiple of `channels`.
  int64_t channels;
  float factors[];
} scaled_source;

typedef struct {
  floe_sink sink;
  const scaled_source *source;
  floe_sink *target;
  float *chunk;
  size_t position; // In elements.
} scaler;

typedef float misaligned_float __attribute__((aligned(1), may_alias));

static void scale_each(float *restrict target, const misaligned_float *source, const float *factors,
                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    target[i] = source[i] * factors[i];
  }
}

static void scale_all(float *restrict target, const misaligned_float *source, float factor,
                      size_t count) {
  for (size_t i = 0; i < count; i++) {
    target[i] = source[i] * factor;
  }
}

static floe_status scale_chunk(floe_sink *sink, const void *data, size_t size) {
  scaler *self = (scaler *)sink;
  const scaled_source *source = self->source;
  const misaligned_float *elements = data;
  size_t total = size / sizeof(float);
  feclearexcept(FE_OVERFLOW);
  for (size_t done = 0, count; done < total; done += count, self->position += count) {
    size_t channel = self->position / source->run % source->count;
    if (source->run == 1) {
      count = FLOE_MIN(total - done, source->count - channel);
      scale_each(self->chunk + done, elements + done, source->factors + channel, count);
    } else {
      count = FLOE_MIN(total - done, source->run - self->position % source->run);
      scale_all(self->chunk + done, elements + done, source->factors[channel], count);
    }
  }
  // Large weights are first read here, long after the fold was decided.
  FLOE_REQUIRE(!fetestexcept(FE_OVERFLOW),
               "a weight overflows when the scale after it is folded in: use the option 'exact'");
  return self->target->write(self->target, self->chunk, size);
}

static floe_status stream_scaled(floe_source *source, floe_sink *sink) {
  FLOE_SCOPED_ARENA(arena);
  scaler self = {{scale_chunk}, (const scaled_source *)source, sink};
  FLOE_TRY(FLOE_RESERVE(&arena, self.chunk, FLOE_MIN(source->size, FLOE_CHUNK) / sizeof(float)));
  return floe_tensor_stream(self.source->weights, &self.sink);
}

static void destroy_scaled(floe_object *object) {
  floe_tensor_release(((scaled_source *)object)->weights);
}

static const floe_class scaled_class = {"scaled weights", destroy_scaled};

floe_status floe_tensor_scale(floe_tensor *weights, const double *factors, int64_t count,
                              int64_t run, floe_tensor **scaled) {
  size_t length = (size_t)(count * floe_divide_up(LONG_CYCLE, count));
  scaled_source *self = floe_object_new(&scaled_class, sizeof *self + length * sizeof(float));
  if (!self) {
    return floe_no_memory();
  }
  self->source.size = floe_tensor_size(weights);
  self->source.stream = stream_scaled;
  self->weights = floe_tensor_retain(weights);
  self->run = (size_t)run;
  self->count = length;
  self->channels = count;
  for (size_t i = 0; i < length; i++) {
    self->factors[i] = i < (size_t)count ? (float)factors[i] : self->factors[i - (size_t)count];
  }
  floe_status status = floe_tensor_defer(FLOE_FLOAT32, &weights->shape, &self->source, scaled);
  floe_object_release(self);
  return status;
}

bool floe_tensor_scaling(const floe_tensor *tensor, floe_scaling *scaling) {
  const scaled_source *self = (const scaled_source *)floe_tensor_deferred_source(tensor);
  if (!self || self->source.stream != stream_scaled) {
    return false;
  }
  *scaling = (floe_scaling){self->weights, self->factors, self->channels, (int64_t)self->run};
  return true;
}

#include "rewrite/algebra/scaled_weights.h"

#include <fenv.h>
#include <math.h>

#include "base/arena.h"
#include "platform/float_mode.h"
#include "tensor/deferred.h"

// A short cycle of factors is repeated up to about this length, for the loop over it to be long.
#define LONG_CYCLE 256

typedef struct {
  floe_source source;
  floe_tensor *weights;
  size_t run;
  size_t count; // A multiple of `channels`.
  int64_t channels;
  floe_scaling_checks checks;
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

static floe_status refuse_scale(const floe_scaling_checks *checks) {
  if (checks->has_failed) {
    *checks->has_failed = true;
  }
  return floe_advise(
      floe_fail(FLOE_UNSUPPORTED, "a weight leaves the range of float32 when a scale is folded in"),
      "pass {exact}");
}

// The processor's flags tell of an overflow or an underflow at no cost. Subnormal numbers are
// flushed here as they are in a run, so that each of them counts as an underflow.
static floe_status scale_chunk(floe_sink *sink, const void *data, size_t size) {
  scaler *self = (scaler *)sink;
  const scaled_source *source = self->source;
  const misaligned_float *elements = data;
  size_t total = size / sizeof(float);
  int faults =
      (source->checks.overflow ? FE_OVERFLOW : 0) | (source->checks.underflow ? FE_UNDERFLOW : 0);
  floe_float_mode callers_mode = floe_flush_subnormals();
  feclearexcept(faults);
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
  bool has_fault = fetestexcept(faults) != 0;
  floe_float_mode_set(callers_mode);
  if (has_fault) {
    return refuse_scale(&source->checks);
  }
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

// NULL for a tensor that floe_tensor_scale did not make.
static const scaled_source *scaled_source_of(const floe_tensor *tensor) {
  const floe_source *source = floe_tensor_deferred_source(tensor);
  return source && source->stream == stream_scaled ? (const scaled_source *)source : NULL;
}

// Whether the factors of `earlier` are for the same channels, and a float holds each product.
static bool can_combine(const scaled_source *earlier, const double *factors, int64_t count,
                        int64_t run) {
  bool can = earlier->channels == count && (int64_t)earlier->run == run;
  for (int64_t i = 0; can && i < count; i++) {
    double product = earlier->factors[i] * factors[i];
    can = product == 0 || isnormal((float)product);
  }
  return can;
}

floe_status floe_tensor_scale(floe_tensor *weights, const double *factors, int64_t count,
                              int64_t run, floe_scaling_checks checks, floe_tensor **scaled) {
  size_t length = (size_t)(count * floe_divide_up(LONG_CYCLE, count));
  scaled_source *self = floe_object_new(&scaled_class, sizeof *self + length * sizeof(float));
  if (!self) {
    return floe_no_memory();
  }
  const scaled_source *earlier = scaled_source_of(weights);
  bool combines = earlier && can_combine(earlier, factors, count, run);
  self->source.size = floe_tensor_size(weights);
  self->source.stream = stream_scaled;
  self->weights = floe_tensor_retain(combines ? earlier->weights : weights);
  self->run = (size_t)run;
  self->count = length;
  self->channels = count;
  self->checks = checks;
  if (combines) {
    self->checks.overflow |= earlier->checks.overflow;
    self->checks.underflow |= earlier->checks.underflow;
  }
  for (int64_t i = 0; i < count; i++) {
    self->factors[i] = (float)(combines ? earlier->factors[i] * factors[i] : factors[i]);
  }
  for (size_t i = (size_t)count; i < length; i++) {
    self->factors[i] = self->factors[i - (size_t)count];
  }
  floe_status status = floe_tensor_defer(FLOE_FLOAT32, &weights->shape, &self->source, scaled);
  floe_object_release(self);
  return status;
}

bool floe_tensor_scaling(const floe_tensor *tensor, floe_scaling *scaling) {
  const scaled_source *self = scaled_source_of(tensor);
  if (!self) {
    return false;
  }
  *scaling = (floe_scaling){self->weights, self->factors, self->channels, (int64_t)self->run};
  return true;
}

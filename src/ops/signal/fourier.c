// Fourier transforms over the last one, two or three axes.

#include "ops/signal/fourier.h"

#define MOST_AXES 3

static void clear_cache(void *cache) {
  floe_fft_free(atomic_load((floe_fft_cache *)cache));
}

floe_status floe_fft_cache_prepare(floe_kernel *kernel, floe_fft_cache *cache) {
  return floe_arena_own(kernel->arena, (void *)cache, clear_cache);
}

floe_status floe_fft_cache_find(const floe_call *call, floe_fft_cache *cache, int64_t length,
                                bool is_real, const floe_fft **fft) {
  floe_fft *cached = atomic_load_explicit(cache, memory_order_acquire);
  if (cached && floe_fft_length(cached) == length) {
    *fft = cached;
    return FLOE_OK;
  }
  floe_fft *made;
  FLOE_TRY(floe_fft_create(length, is_real, &made));
  *fft = made;
  if (!cached && atomic_compare_exchange_strong(cache, &cached, made)) {
    return FLOE_OK;
  }
  return floe_arena_own(floe_call_scratch(call), made, floe_fft_free);
}

typedef struct {
  int axes;
  bool is_inverse;
} transform_variant;

typedef struct {
  floe_dtype Tcomplex;
  floe_fft_cache caches[MOST_AXES];
} transform_attrs;

static const floe_attr_field transform_fields[] = {FLOE_FIELD(transform_attrs, Tcomplex), {0}};

static floe_status prepare_transform(floe_kernel *kernel) {
  transform_attrs *attrs = kernel->attrs;
  for (int i = 0; i < MOST_AXES; i++) {
    FLOE_TRY(floe_fft_cache_prepare(kernel, &attrs->caches[i]));
  }
  return FLOE_OK;
}

// Only real transforms are told their lengths.
static bool is_real(const floe_call *call) {
  return call->in_count > 1;
}

static floe_status transform_shape(floe_call *call) {
  const transform_variant *variant = call->kernel->op->variant;
  floe_shape *shape = &call->shapes[0];
  *shape = *floe_call_shape(call, 0);
  FLOE_REQUIRE(shape->rank >= variant->axes, "the input must have rank %d or more, not shape %s",
               variant->axes, floe_shape_show(shape).text);
  if (!is_real(call)) {
    return FLOE_OK;
  }
  floe_shape lengths;
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  FLOE_TRY(floe_call_dims(call, 1, &lengths));
  FLOE_REQUIRE(lengths.rank < 0 || lengths.rank == variant->axes,
               "'fft_length' must have %d items, not %d", variant->axes, lengths.rank);
  for (int i = 0; i < variant->axes; i++) {
    int axis = shape->rank - variant->axes + i;
    int64_t length = lengths.rank < 0 ? FLOE_UNKNOWN : lengths.dims[i];
    int64_t bins = axis == shape->rank - 1 && length > 0 ? length / 2 + 1 : length;
    int64_t needed = variant->is_inverse ? bins : length;
    FLOE_REQUIRE(shape->dims[axis] <= 0 || shape->dims[axis] >= needed,
                 "axis %d must have %" PRId64 " elements or more, not %" PRId64, axis, needed,
                 shape->dims[axis]);
    shape->dims[axis] = variant->is_inverse ? length : bins;
  }
  return FLOE_OK;
}

// One axis after another, with the last nearest to the real numbers.
static floe_status transform(floe_call *call) {
  const transform_variant *variant = call->kernel->op->variant;
  transform_attrs *attrs = call->attrs;
  floe_tensor *result = call->out[0];
  if (!call->in[0]->count) {
    memset(result->data, 0, floe_tensor_size(result));
    return FLOE_OK;
  }
  floe_shape shape = call->in[0]->shape;
  floe_fft_pass pass = {.is_inverse = variant->is_inverse,
                        .target_type = call->in[0]->dtype,
                        .target = call->in[0]->data};
  for (int step = 0; step < variant->axes; step++) {
    int i = variant->is_inverse ? step : variant->axes - 1 - step;
    int axis = shape.rank - variant->axes + i;
    int64_t length = is_real(call) ? floe_tensor_integer(call->in[1], i) : shape.dims[axis];
    FLOE_TRY(floe_fft_cache_find(call, &attrs->caches[i], length,
                                 is_real(call) && axis == shape.rank - 1, &pass.fft));
    pass.outer = floe_shape_span(&shape, 0, axis);
    pass.inner = floe_shape_span(&shape, axis + 1, shape.rank);
    pass.source_length = shape.dims[axis];
    pass.source_type = pass.target_type;
    pass.source = pass.target;
    shape.dims[axis] = result->shape.dims[axis];
    pass.target_type = result->dtype;
    pass.target = result->data;
    if (step + 1 < variant->axes) {
      double *parts;
      FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), parts, 2 * (size_t)floe_shape_count(&shape)));
      pass.target_type = FLOE_COMPLEX128;
      pass.target = parts;
    }
    FLOE_TRY(floe_fft_run(floe_call_machine(call), &pass));
  }
  return FLOE_OK;
}

#define TRANSFORM(name, axes, is_inverse)                                                          \
  {                                                                                                \
    name, transform_shape, transform, 0, transform_fields, prepare_transform,                      \
        &(const transform_variant) {                                                               \
      axes, is_inverse                                                                             \
    }                                                                                              \
  }

const floe_op floe_fourier_ops[] = {
    TRANSFORM("FFT", 1, false),
    TRANSFORM("FFT2D", 2, false),
    TRANSFORM("FFT3D", 3, false),
    TRANSFORM("IFFT", 1, true),
    TRANSFORM("IFFT2D", 2, true),
    TRANSFORM("IFFT3D", 3, true),
    TRANSFORM("RFFT", 1, false),
    TRANSFORM("RFFT2D", 2, false),
    TRANSFORM("RFFT3D", 3, false),
    TRANSFORM("IRFFT", 1, true),
    TRANSFORM("IRFFT2D", 2, true),
    TRANSFORM("IRFFT3D", 3, true),
    {0},
};

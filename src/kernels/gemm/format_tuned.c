#include "kernels/gemm/format_tuned.h"

#include <float.h>

FLOE_INLINE floe_floats load_real(floe_precision precision, floe_format format, const char *row,
                                  int64_t at, int64_t count) {
  floe_floats x = floe_load_as(precision, row + at * (4 >> precision), count);
  if (precision == FLOE_PRECISION_INT8) {
    x = (x - (float)format.zero_point) * format.scale;
    x = floe_select(floe_lane_numbers() < (int32_t)count, x, floe_splat(0));
  }
  return x;
}

// What a run of values covers so far.
typedef struct {
  floe_floats lowest;
  floe_floats highest;
  floe_floats poison; // 0, or NaN once a value was not finite.
} range;

FLOE_INLINE void cover(range *self, floe_floats x) {
  self->lowest = floe_smaller(self->lowest, x);
  self->highest = floe_larger(self->highest, x);
  self->poison += x - x; // NOLINT(misc-redundant-expression)
}

FLOE_INLINE floe_format measure(floe_precision precision, floe_format format, const char *row,
                                int64_t count) {
  range even = {0};
  range odd = {0};
  int64_t i = 0;
  for (; i + 2 * FLOE_LANES <= count; i += 2 * FLOE_LANES) {
    cover(&even, load_real(precision, format, row, i, FLOE_LANES));
    cover(&odd, load_real(precision, format, row, i + FLOE_LANES, FLOE_LANES));
  }
  for (; i < count; i += FLOE_LANES) {
    cover(&even, load_real(precision, format, row, i, FLOE_MIN(count - i, FLOE_LANES)));
  }
  if (floe_any_lane(even.poison + odd.poison != 0)) {
    return (floe_format){FLOE_PRECISION_INT8, NAN};
  }
  float below = floe_largest_lane(-floe_smaller(even.lowest, odd.lowest));
  float above = floe_largest_lane(floe_larger(even.highest, odd.highest));
  float scale = FLOE_MAX(below / 255 + above / 255, FLT_MIN);
  return (floe_format){FLOE_PRECISION_INT8, scale, (int32_t)(below / scale + 0.5F)};
}

floe_format FLOE_TUNED(floe_measure_range)(floe_format format, const void *elements,
                                           int64_t count) {
  switch (format.precision) {
  case FLOE_PRECISION_FLOAT32:
    return measure(FLOE_PRECISION_FLOAT32, format, elements, count);
  case FLOE_PRECISION_BFLOAT16:
    return measure(FLOE_PRECISION_BFLOAT16, format, elements, count);
  default:
    return measure(FLOE_PRECISION_INT8, format, elements, count);
  }
}

// Images of three colours come to four channels. A vector takes several of their pixels, where a
// row at a time would use three lanes. Returns the first row that is still to do.
FLOE_INLINE int64_t convert_colours(floe_storage storage, const floe_conversion *job,
                                    floe_encoder encoder, int64_t row, int64_t end) {
  const int pixels = FLOE_LANES / 4;
  for (; row * 3 + FLOE_LANES <= end * 3; row += pixels) {
    floe_floats packed = floe_load((const float *)job->source + row * 3);
#define PIXEL(n) 3 * (n), 3 * (n) + 1, 3 * (n) + 2, FLOE_LANES
#if FLOE_LANES == 16
#define PIXELS PIXEL(0), PIXEL(1), PIXEL(2), PIXEL(3)
#elif FLOE_LANES == 8
#define PIXELS PIXEL(0), PIXEL(1)
#else
#define PIXELS PIXEL(0)
#endif
    floe_floats x = __builtin_shufflevector(packed, (floe_floats){0}, PIXELS);
    floe_store_as(storage, (char *)job->target + row * 4 * floe_storage_size(storage),
                  floe_encode(storage, encoder, x), FLOE_LANES);
  }
  return row;
}

FLOE_INLINE void convert(floe_precision precision, floe_storage storage,
                         const floe_conversion *given, int64_t begin, int64_t end) {
  const floe_conversion job = *given;
  int64_t size = floe_storage_size(storage);
  int64_t whole = job.columns - job.columns % FLOE_LANES;
  int64_t padded = job.columns + job.padding;
  floe_encoder encoder = floe_encoder_for(storage, job.to);
  bool has_colours =
      job.columns == 3 && job.source_stride == 3 && padded == 4 && job.target_stride == 4;
  if (precision == FLOE_PRECISION_FLOAT32 && has_colours && !floe_format_is_dynamic(job.to)) {
    begin = convert_colours(storage, &job, encoder, begin, end);
  }
  for (int64_t row = begin; row < end; row++) {
    const char *source = (const char *)job.source + row * job.source_stride * (4 >> precision);
    char *target = (char *)job.target + row * job.target_stride * size;
    if (storage == FLOE_STORE_INT8 && floe_format_is_dynamic(job.to)) {
      job.row_formats[row] = measure(precision, job.from, source, job.columns);
      encoder = floe_encoder_for(storage, job.row_formats[row]);
    }
    for (int64_t i = 0; i < whole; i += FLOE_LANES) {
      floe_floats x = load_real(precision, job.from, source, i, FLOE_LANES);
      floe_store_as(storage, target + i * size, floe_encode(storage, encoder, x), FLOE_LANES);
    }
    if (whole < padded) {
      floe_floats x = load_real(precision, job.from, source, whole, job.columns - whole);
      floe_store_as(storage, target + whole * size, floe_encode(storage, encoder, x),
                    padded - whole);
    }
  }
}

void FLOE_TUNED(floe_convert_rows)(const floe_conversion *conversion, floe_isa isa, int64_t begin,
                                   int64_t end) {
  floe_storage wanted = floe_storage_for(isa, conversion->to.precision);
#define CONVERT(precision, storage) convert(precision, storage, conversion, begin, end)
  FLOE_SWITCH_FORMATS(CONVERT, conversion->from.precision, wanted)
}

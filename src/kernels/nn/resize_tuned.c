// The loops of bilinear and weighted resizing. A resized image is often cast to bytes, where the
// last bit decides between two levels. So these round each product, as TensorFlow does, and the
// build keeps the compiler from fusing multiplications with additions in this file.

#include "kernels/nn/resize.h"

#include "kernels/simd.h"
#include "tensor/convert.h"

// As floe_convert does, but in this instruction set.
static void widen_bytes(float *restrict target, const uint8_t *restrict source, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    target[i] = source[i];
  }
}

// A row of the input as floats, in `buffer` if they have to be made.
static const float *read_row(const floe_resize_job *work, int64_t row, float *buffer) {
  const floe_resize *resize = work->resize;
  const void *source = (const char *)resize->source +
                       (size_t)(row * work->input_row) * floe_dtype_size(resize->dtype);
  if (resize->dtype == FLOE_FLOAT32) {
    return source;
  }
  if (resize->dtype == FLOE_UINT8) {
    widen_bytes(buffer, source, work->input_row);
  } else {
    floe_convert(FLOE_FLOAT32, buffer, resize->dtype, source, work->input_row);
  }
  return buffer;
}

FLOE_INLINE void blend(float *restrict target, const float *from, const float *to, float fraction,
                       int64_t count) {
  int64_t i = 0;
  for (; i + FLOE_LANES <= count; i += FLOE_LANES) {
    floe_floats start = floe_load(from + i);
    floe_store(target + i, start + (floe_load(to + i) - start) * fraction);
  }
  for (; i < count; i++) {
    target[i] = floe_interpolate(from[i], to[i], fraction);
  }
}

FLOE_INLINE void stretch_pixels(const floe_resize_job *work, const float *source, float *target,
                                int64_t first, int64_t channels) {
  const floe_neighbours *between = work->between[1];
  for (int64_t x = first; x < work->resize->output[1]; x++) {
    blend(target + x * channels, source + between[x].low * channels,
          source + between[x].high * channels, between[x].fraction, channels);
  }
}

// Takes pixels of three channels as vectors of four, while that stays within both rows. Returns the
// first pixel that is still to do.
static int64_t stretch_colours(const floe_resize_job *work, const float *source, float *target) {
  typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
  const floe_neighbours *between = work->between[1];
  int64_t last_input = work->resize->input[1] - 1;
  int64_t last_output = work->resize->output[1] - 1;
  int64_t x = 0;
  for (; x < last_output && between[x].high < last_input; x++) {
    quad from = *(const quad *)(source + 3 * between[x].low);
    quad to = *(const quad *)(source + 3 * between[x].high);
    *(quad *)(target + 3 * x) = from + (to - from) * between[x].fraction;
  }
  return x;
}

static void stretch_row(const floe_resize_job *work, const float *source, float *target) {
  switch (work->resize->channels) {
  case 1:
    stretch_pixels(work, source, target, 0, 1);
    break;
  case 3:
    stretch_pixels(work, source, target, stretch_colours(work, source, target), 3);
    break;
  default:
    stretch_pixels(work, source, target, 0, work->resize->channels);
  }
}

// Neighbouring input rows differ in parity, so each has its own buffer to stay in while needed.
void FLOE_TUNED(floe_bilinear_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  const floe_resize_job *work = argument;
  const floe_resize *resize = work->resize;
  float *converted = work->buffers + worker * work->buffer_size;
  float *stretched[2] = {converted + work->input_row,
                         converted + work->input_row + work->output_row};
  int64_t held[2] = {-1, -1};
  for (int64_t row = begin; row < end; row++) {
    floe_neighbours between = work->between[0][row % resize->output[0]];
    int64_t first = row / resize->output[0] * resize->input[0];
    const int64_t needed[2] = {first + between.low, first + between.high};
    for (int i = 0; i < 2; i++) {
      if (held[needed[i] & 1] != needed[i]) {
        held[needed[i] & 1] = needed[i];
        stretch_row(work, read_row(work, needed[i], converted), stretched[needed[i] & 1]);
      }
    }
    blend((float *)resize->target + row * work->output_row, stretched[needed[0] & 1],
          stretched[needed[1] & 1], between.fraction, work->output_row);
  }
}

FLOE_INLINE void add_weighted(float *restrict sums, const float *terms, float weight,
                              int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    sums[i] += weight * terms[i];
  }
}

void FLOE_TUNED(floe_weighted_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  const floe_resize_job *work = argument;
  const floe_resize *resize = work->resize;
  const floe_taps *down = &work->taps[0];
  const floe_taps *across = &work->taps[1];
  int64_t channels = resize->channels;
  float *converted = work->buffers + worker * work->buffer_size;
  float *sums = converted + work->input_row;
  for (int64_t row = begin; row < end; row++) {
    int64_t first = row / resize->output[0] * resize->input[0];
    int64_t y = row % resize->output[0];
    memset(sums, 0, (size_t)work->input_row * sizeof *sums);
    for (size_t i = down->starts[y]; i < down->starts[y + 1]; i++) {
      floe_tap tap = down->all.items[i];
      add_weighted(sums, read_row(work, first + tap.position, converted), tap.weight,
                   work->input_row);
    }
    float *target = (float *)resize->target + row * work->output_row;
    for (int64_t x = 0; x < resize->output[1]; x++) {
      for (int64_t done = 0; done < channels; done += FLOE_LANES) {
        int64_t lanes = FLOE_MIN(FLOE_LANES, channels - done);
        floe_floats sum = {0};
        for (size_t i = across->starts[x]; i < across->starts[x + 1]; i++) {
          floe_tap tap = across->all.items[i];
          sum += tap.weight * floe_load_part(sums + tap.position * channels + done, lanes);
        }
        floe_store_part(target + x * channels + done, sum * work->factor, lanes);
      }
    }
  }
}

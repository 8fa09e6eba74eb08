// Pooling of float32 images, with channels in the lanes.

#include "kernels/nn/pooling.h"

#include <float.h>

#include "kernels/simd.h"

// Vectors in flight, to hide the latency of an addition.
#define BLOCK 4
// A window of more pixels than this is summed in double precision.
#define LARGE_WINDOW 256

// What one window covers of the input.
typedef struct {
  int64_t counts[FLOE_WINDOW_AXES];
  int64_t strides[FLOE_WINDOW_AXES];
} box;

static int64_t count_pixels(const box *area) {
  return area->counts[FLOE_DEPTH] * area->counts[FLOE_HEIGHT] * area->counts[FLOE_WIDTH];
}

// `vectors` vectors of channels, each with `lanes` lanes.
FLOE_INLINE void pool_block(const box *area, const float *input, float *output, bool averages,
                            int vectors, int64_t lanes) {
  floe_floats results[BLOCK];
  FLOE_UNROLL
  for (int i = 0; i < vectors; i++) {
    results[i] = floe_splat(averages ? 0 : -FLT_MAX);
  }
  for (int64_t plane = 0; plane < area->counts[FLOE_DEPTH]; plane++) {
    for (int64_t row = 0; row < area->counts[FLOE_HEIGHT]; row++) {
      int64_t at = plane * area->strides[FLOE_DEPTH] + row * area->strides[FLOE_HEIGHT];
      for (int64_t column = 0; column < area->counts[FLOE_WIDTH]; column++) {
        FLOE_UNROLL
        for (int i = 0; i < vectors; i++) {
          const float *source = input + at + column * area->strides[FLOE_WIDTH] + i * FLOE_LANES;
          floe_floats value =
              lanes == FLOE_LANES ? floe_load(source) : floe_load_part(source, lanes);
          results[i] = averages ? results[i] + value : floe_larger(value, results[i]);
        }
      }
    }
  }
  float count = (float)count_pixels(area);
  FLOE_UNROLL
  for (int i = 0; i < vectors; i++) {
    floe_floats result = averages ? results[i] / count : results[i];
    if (lanes == FLOE_LANES) {
      floe_store(output + i * FLOE_LANES, result);
    } else {
      floe_store_part(output, result, lanes);
    }
  }
}

static void average_large_window(const box *area, const float *input, float *output,
                                 int64_t channels) {
  typedef double doubles __attribute__((vector_size(8 * FLOE_LANES)));
  for (int64_t i = 0; i < channels; i += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(channels - i, FLOE_LANES);
    doubles sum = {0};
    for (int64_t plane = 0; plane < area->counts[FLOE_DEPTH]; plane++) {
      for (int64_t row = 0; row < area->counts[FLOE_HEIGHT]; row++) {
        const float *source =
            input + plane * area->strides[FLOE_DEPTH] + row * area->strides[FLOE_HEIGHT] + i;
        for (int64_t column = 0; column < area->counts[FLOE_WIDTH]; column++) {
          floe_floats value = floe_load_part(source + column * area->strides[FLOE_WIDTH], lanes);
          sum += __builtin_convertvector(value, doubles);
        }
      }
    }
    sum /= (double)count_pixels(area);
    floe_store_part(output + i, __builtin_convertvector(sum, floe_floats), lanes);
  }
}

FLOE_INLINE void pool_row(const floe_pooling *pooling, int64_t row, bool averages) {
  const floe_conv_axis *axes = pooling->window.axes;
  const floe_conv_axis width = axes[FLOE_WIDTH];
  int64_t channels = pooling->window.channels;
  floe_rows rows = floe_rows_of(&pooling->window, row * width.output);
  box area = {
      {rows.spans[FLOE_DEPTH].count, rows.spans[FLOE_HEIGHT].count},
      {axes[FLOE_HEIGHT].input * width.input * channels, width.input * channels, channels},
  };
  const float *start = pooling->input;
  if (area.counts[FLOE_DEPTH] && area.counts[FLOE_HEIGHT]) {
    start += (rows.image * axes[FLOE_DEPTH].input + rows.spans[FLOE_DEPTH].position) *
                 area.strides[FLOE_DEPTH] +
             rows.spans[FLOE_HEIGHT].position * area.strides[FLOE_HEIGHT];
  }
  float *output = (float *)pooling->output + row * width.output * channels;
  for (int64_t column = 0; column < width.output; column++, output += channels) {
    floe_span span = floe_span_of(&width, column);
    const float *input = start + (span.count ? span.position * channels : 0);
    area.counts[FLOE_WIDTH] = span.count;
    if (averages && count_pixels(&area) > LARGE_WINDOW) {
      average_large_window(&area, input, output, channels);
      continue;
    }
    int64_t i = 0;
    for (; i + BLOCK * FLOE_LANES <= channels; i += BLOCK * FLOE_LANES) {
      pool_block(&area, input + i, output + i, averages, BLOCK, FLOE_LANES);
    }
    for (; i + FLOE_LANES <= channels; i += FLOE_LANES) {
      pool_block(&area, input + i, output + i, averages, 1, FLOE_LANES);
    }
    if (i < channels) {
      pool_block(&area, input + i, output + i, averages, 1, channels - i);
    }
  }
}

void FLOE_TUNED(floe_pool_rows)(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_pooling *pooling = argument;
  for (int64_t row = begin; row < end; row++) {
    if (pooling->kind == FLOE_POOL_AVERAGE) {
      pool_row(pooling, row, true);
    } else {
      pool_row(pooling, row, false);
    }
  }
}

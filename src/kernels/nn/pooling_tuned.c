// Pooling in float32, with channels in the lanes.

#include "kernels/nn/pooling.h"

#include <float.h>

#include "kernels/gemm/format_tuned.h"

// Vectors in flight, to hide the latency of an addition.
#define BLOCK 4
// A window of more pixels than this is summed in double precision.
#define LARGE_WINDOW 256

// What one window covers of the input. Strides are in bytes.
typedef struct {
  int64_t counts[FLOE_WINDOW_AXES];
  int64_t strides[FLOE_WINDOW_AXES];
} box;

static int64_t count_pixels(const box *area) {
  return area->counts[FLOE_DEPTH] * area->counts[FLOE_HEIGHT] * area->counts[FLOE_WIDTH];
}

// `vectors` vectors of channels, each with `lanes` lanes.
FLOE_INLINE void pool_block(bool averages, floe_storage storage, const box *area, const char *input,
                            char *output, int vectors, int64_t lanes) {
  const int64_t vector_size = FLOE_LANES * floe_storage_size(storage);
  floe_floats results[BLOCK];
  FLOE_UNROLL
  for (int i = 0; i < vectors; i++) {
    results[i] = floe_splat(averages || storage == FLOE_STORE_INT8 ? 0 : -FLT_MAX);
  }
  for (int64_t plane = 0; plane < area->counts[FLOE_DEPTH]; plane++) {
    for (int64_t row = 0; row < area->counts[FLOE_HEIGHT]; row++) {
      const char *pixel =
          input + plane * area->strides[FLOE_DEPTH] + row * area->strides[FLOE_HEIGHT];
      for (int64_t column = 0; column < area->counts[FLOE_WIDTH]; column++) {
        FLOE_UNROLL
        for (int i = 0; i < vectors; i++) {
          const char *source = pixel + column * area->strides[FLOE_WIDTH] + i * vector_size;
          floe_floats value = floe_load_as(floe_storage_precision(storage), source, lanes);
          results[i] = averages ? results[i] + value : floe_larger(value, results[i]);
        }
      }
    }
  }
  float count = (float)count_pixels(area);
  FLOE_UNROLL
  for (int i = 0; i < vectors; i++) {
    floe_store_as(storage, output + i * vector_size, averages ? results[i] / count : results[i],
                  lanes);
  }
}

static void average_large_window(floe_storage storage, const box *area, const char *input,
                                 char *output, int64_t channels) {
  typedef double doubles __attribute__((vector_size(8 * FLOE_LANES)));
  int64_t size = floe_storage_size(storage);
  for (int64_t i = 0; i < channels; i += FLOE_LANES) {
    int64_t lanes = FLOE_MIN(channels - i, FLOE_LANES);
    doubles sum = {0};
    for (int64_t plane = 0; plane < area->counts[FLOE_DEPTH]; plane++) {
      for (int64_t row = 0; row < area->counts[FLOE_HEIGHT]; row++) {
        const char *source =
            input + plane * area->strides[FLOE_DEPTH] + row * area->strides[FLOE_HEIGHT] + i * size;
        for (int64_t column = 0; column < area->counts[FLOE_WIDTH]; column++) {
          floe_floats value = floe_load_as(floe_storage_precision(storage),
                                           source + column * area->strides[FLOE_WIDTH], lanes);
          sum += __builtin_convertvector(value, doubles);
        }
      }
    }
    sum /= (double)count_pixels(area);
    floe_store_as(storage, output + i * size, __builtin_convertvector(sum, floe_floats), lanes);
  }
}

FLOE_INLINE void pool_row(bool averages, floe_storage storage, const floe_pooling *pooling,
                          int64_t row) {
  const floe_conv_axis *axes = pooling->window.axes;
  const floe_conv_axis width = axes[FLOE_WIDTH];
  const int64_t size = floe_storage_size(storage);
  int64_t channels = pooling->window.channels;
  int64_t pixel_size = channels * size;
  floe_rows rows = floe_rows_of(&pooling->window, row * width.output);
  box area = {
      {rows.spans[FLOE_DEPTH].count, rows.spans[FLOE_HEIGHT].count},
      {axes[FLOE_HEIGHT].input * width.input * pixel_size, width.input * pixel_size, pixel_size},
  };
  const char *start = pooling->input;
  if (area.counts[FLOE_DEPTH] && area.counts[FLOE_HEIGHT]) {
    start += (rows.image * axes[FLOE_DEPTH].input + rows.spans[FLOE_DEPTH].position) *
                 area.strides[FLOE_DEPTH] +
             rows.spans[FLOE_HEIGHT].position * area.strides[FLOE_HEIGHT];
  }
  char *output = (char *)pooling->output + row * width.output * pixel_size;
  for (int64_t column = 0; column < width.output; column++, output += pixel_size) {
    floe_span span = floe_span_of(&width, column);
    const char *input = start + (span.count ? span.position * pixel_size : 0);
    area.counts[FLOE_WIDTH] = span.count;
    if (averages && count_pixels(&area) > LARGE_WINDOW) {
      average_large_window(storage, &area, input, output, channels);
      continue;
    }
    int64_t i = 0;
    for (; i + BLOCK * FLOE_LANES <= channels; i += BLOCK * FLOE_LANES) {
      pool_block(averages, storage, &area, input + i * size, output + i * size, BLOCK, FLOE_LANES);
    }
    for (; i + FLOE_LANES <= channels; i += FLOE_LANES) {
      pool_block(averages, storage, &area, input + i * size, output + i * size, 1, FLOE_LANES);
    }
    if (i < channels) {
      pool_block(averages, storage, &area, input + i * size, output + i * size, 1, channels - i);
    }
  }
}

void FLOE_TUNED(floe_pool_rows)(const floe_pooling *pooling, floe_isa isa, int64_t begin,
                                int64_t end) {
  floe_storage wanted = floe_storage_for(isa, pooling->precision);
#define POOL(averages, storage) pool_row(averages, storage, pooling, row)
  for (int64_t row = begin; row < end; row++) {
    if (pooling->kind == FLOE_POOL_AVERAGE) {
      FLOE_SWITCH_STORAGE(POOL, true, wanted)
    } else {
      FLOE_SWITCH_STORAGE(POOL, false, wanted)
    }
  }
}

#include "kernels/nn/pooling.h"

#include <float.h>

// The elements read that make it worth waking a thread.
#define GRAIN 65536

// clang-format off
#define LOWEST(type)                                                                               \
  _Generic((type)0, float: -FLT_MAX, double: -DBL_MAX, int8_t: INT8_MIN, int16_t: INT16_MIN,       \
           int32_t: INT32_MIN, int64_t: INT64_MIN, default: 0)
// clang-format on

// take_* lets input elements from `at` on, under `tap`, count toward output elements from `to` on.
// An item of pool_* is an output pixel.
#define DEFINE_LOOPS(dtype, type, name)                                                            \
  static void take_##name(const floe_pooling *pooling, int64_t at, int64_t tap, int64_t to) {      \
    int64_t channels = pooling->window.channels;                                                   \
    const type *restrict in = (const type *)pooling->input + at;                                   \
    type *restrict out = (type *)pooling->output + to;                                             \
    if (pooling->indices) {                                                                        \
      for (int64_t i = 0; i < channels; i++) {                                                     \
        if (in[i] > out[i] || pooling->indices[to + i] < 0) {                                      \
          out[i] = in[i];                                                                          \
          pooling->indices[to + i] = at + i;                                                       \
        }                                                                                          \
      }                                                                                            \
    } else if (pooling->kind == FLOE_POOL_DILATION) {                                              \
      for (int64_t i = 0; i < channels; i++) {                                                     \
        type sum = in[i] + ((const type *)pooling->weights)[tap * channels + i];                   \
        out[i] = FLOE_MAX(sum, out[i]);                                                            \
      }                                                                                            \
    } else {                                                                                       \
      for (int64_t i = 0; i < channels; i++) {                                                     \
        out[i] = pooling->kind == FLOE_POOL_AVERAGE ? in[i] + out[i] : FLOE_MAX(in[i], out[i]);    \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  static void pool_##name(void *argument, int64_t begin, int64_t end, int worker) {                \
    (void)worker;                                                                                  \
    const floe_pooling *pooling = argument;                                                        \
    int64_t channels = pooling->window.channels;                                                   \
    bool averages = pooling->kind == FLOE_POOL_AVERAGE;                                            \
    for (int64_t pixel = begin; pixel < end; pixel++) {                                            \
      type *out = (type *)pooling->output + pixel * channels;                                      \
      for (int64_t i = 0; i < channels; i++) {                                                     \
        out[i] = averages ? 0 : (type)LOWEST(type);                                                \
      }                                                                                            \
      int64_t count = visit(pooling, pixel, take_##name);                                          \
      for (int64_t i = 0; averages && count && i < channels; i++) {                                \
        out[i] = (type)(out[i] / count);                                                           \
      }                                                                                            \
    }                                                                                              \
  }

// Returns the number of taps inside the input.
static int64_t visit(const floe_pooling *pooling, int64_t pixel,
                     void (*take)(const floe_pooling *, int64_t, int64_t, int64_t)) {
  int64_t channels = pooling->window.channels;
  int64_t count = 0;
  for (int64_t i = 0; pooling->indices && i < channels; i++) {
    pooling->indices[pixel * channels + i] = -1;
  }
  for (floe_rows rows = floe_rows_of(&pooling->window, pixel); floe_rows_next(&rows);) {
    for (int64_t i = 0; i < rows.count; i++) {
      take(pooling, (rows.pixel + i * rows.step) * channels, rows.tap + i, pixel * channels);
    }
    count += rows.count;
  }
  return count;
}

FLOE_REAL_TYPES(DEFINE_LOOPS)

#define LIST_LOOP(dtype, type, name) [dtype] = pool_##name,
static floe_task *const loops[FLOE_DTYPE_COUNT] = {FLOE_REAL_TYPES(LIST_LOOP)};

typedef struct {
  const floe_pooling *pooling;
  floe_isa isa;
} job;

static void pool_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const job *self = argument;
  FLOE_PICK_TUNED(self->isa, floe_pool_rows)(self->pooling, self->isa, begin, end);
}

void floe_pooling_run(const floe_machine *machine, const floe_pooling *pooling) {
  const floe_window *window = &pooling->window;
  int64_t items = floe_window_outputs(window);
  int64_t cost = window->channels;
  for (int i = 0; i < FLOE_WINDOW_AXES; i++) {
    cost *= FLOE_MIN(window->axes[i].filter, window->axes[i].input);
  }
  int64_t grain = GRAIN / (cost + 1);
  if (items && pooling->dtype == FLOE_FLOAT32 && pooling->kind != FLOE_POOL_DILATION &&
      !pooling->indices) {
    int64_t width = window->axes[FLOE_WIDTH].output;
    floe_parallel(machine->threads, items / width, grain / width + 1, pool_rows,
                  &(job){pooling, machine->isa});
    return;
  }
  floe_parallel(machine->threads, items, grain + 1, loops[pooling->dtype], (void *)pooling);
}

// An item of each task is a row of the output. These loops are not in tuned/, since a fused
// multiply-add would change the last bit, and with it pixels that a model then truncates.

#include "kernels/resize.h"

#include <math.h>

#include "tensor/convert.h"

// The elements that make it worth waking a thread.
#define GRAIN 32768

typedef struct {
  int64_t low;
  int64_t high;
  float fraction;
} neighbours;

typedef struct {
  const floe_resize *resize;
  int64_t *const *indices;
  neighbours *between[2];
  const floe_taps *taps;
  int64_t input_row; // Elements.
  int64_t output_row;
  float *buffers; // For each worker: a converted input row, and two more of either length.
  int64_t buffer_size;
} job;

float floe_resize_scale(const floe_resize *resize, int axis) {
  int ends = resize->align_corners && resize->output[axis] > 1;
  return (float)(resize->input[axis] - ends) / (float)(resize->output[axis] - ends);
}

float floe_resize_locate(const floe_resize *resize, int axis, int64_t position) {
  float half = resize->half_pixel_centers ? 0.5F : 0;
  return ((float)position + half) * floe_resize_scale(resize, axis) - half;
}

static job start_job(const floe_resize *resize) {
  return (job){.resize = resize,
               .input_row = resize->input[1] * resize->channels,
               .output_row = resize->output[1] * resize->channels};
}

static void run_job(const floe_machine *machine, job *work, floe_task *task) {
  floe_parallel(machine->threads, work->resize->batch * work->resize->output[0],
                1 + GRAIN / work->output_row, task, work);
}

static floe_status reserve_buffers(const floe_machine *machine, job *work) {
  work->buffer_size = work->input_row + 2 * FLOE_MAX(work->input_row, work->output_row);
  return FLOE_RESERVE(machine->scratch, work->buffers,
                      (size_t)(work->buffer_size * floe_threads_count(machine->threads)));
}

// A row of the input as floats, in `buffer` if they have to be made.
static const float *read_row(const job *work, int64_t row, float *buffer) {
  const floe_resize *resize = work->resize;
  const void *source = (const char *)resize->source +
                       (size_t)(row * work->input_row) * floe_dtype_size(resize->dtype);
  if (resize->dtype == FLOE_FLOAT32) {
    return source;
  }
  floe_convert(FLOE_FLOAT32, buffer, resize->dtype, source, work->input_row);
  return buffer;
}

static void gather_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const job *work = argument;
  const floe_resize *resize = work->resize;
  size_t pixel = (size_t)resize->channels * floe_dtype_size(resize->dtype);
  size_t width = (size_t)resize->output[1] * pixel;
  const char *previous = NULL;
  for (int64_t row = begin; row < end; row++) {
    int64_t from =
        row / resize->output[0] * resize->input[0] + work->indices[0][row % resize->output[0]];
    const char *source = (const char *)resize->source + (size_t)(from * resize->input[1]) * pixel;
    char *target = (char *)resize->target + (size_t)row * width;
    if (source == previous) {
      memcpy(target, target - width, width);
      continue;
    }
    for (int64_t x = 0; x < resize->output[1]; x++) {
      memcpy(target + (size_t)x * pixel, source + (size_t)work->indices[1][x] * pixel, pixel);
    }
    previous = source;
  }
}

void floe_resize_gather(const floe_machine *machine, const floe_resize *resize,
                        int64_t *const indices[2]) {
  job work = start_job(resize);
  work.indices = indices;
  run_job(machine, &work, gather_rows);
}

static inline void blend(float *restrict target, const float *from, const float *to, float fraction,
                         int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    target[i] = floe_interpolate(from[i], to[i], fraction);
  }
}

static inline void stretch_pixels(const job *work, const float *source, float *target,
                                  int64_t channels) {
  const neighbours *between = work->between[1];
  for (int64_t x = 0; x < work->resize->output[1]; x++) {
    blend(target + x * channels, source + between[x].low * channels,
          source + between[x].high * channels, between[x].fraction, channels);
  }
}

static void stretch_row(const job *work, const float *source, float *target) {
  switch (work->resize->channels) {
  case 1:
    stretch_pixels(work, source, target, 1);
    break;
  case 3:
    stretch_pixels(work, source, target, 3);
    break;
  default:
    stretch_pixels(work, source, target, work->resize->channels);
  }
}

// Neighbouring input rows differ in parity, so each has its own buffer to stay in while needed.
static void bilinear_rows(void *argument, int64_t begin, int64_t end, int worker) {
  const job *work = argument;
  const floe_resize *resize = work->resize;
  float *converted = work->buffers + worker * work->buffer_size;
  float *stretched[2] = {converted + work->input_row,
                         converted + work->input_row + work->output_row};
  int64_t held[2] = {-1, -1};
  for (int64_t row = begin; row < end; row++) {
    neighbours between = work->between[0][row % resize->output[0]];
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

floe_status floe_resize_bilinear(const floe_machine *machine, const floe_resize *resize) {
  job work = start_job(resize);
  if (resize->input[0] == resize->output[0] && resize->input[1] == resize->output[1]) {
    floe_convert(FLOE_FLOAT32, resize->target, resize->dtype, resize->source,
                 resize->batch * resize->input[0] * work.input_row);
    return FLOE_OK;
  }
  for (int axis = 0; axis < 2; axis++) {
    int64_t last = resize->input[axis] - 1;
    FLOE_TRY(FLOE_RESERVE(machine->scratch, work.between[axis], (size_t)resize->output[axis]));
    for (int64_t i = 0; i < resize->output[axis]; i++) {
      float at = floe_resize_locate(resize, axis, i);
      int64_t low = (int64_t)floorf(at);
      float fraction = at - (float)low;
      work.between[axis][i] = (neighbours){FLOE_MIN(FLOE_MAX(low, 0), last),
                                           FLOE_MIN(low + (fraction > 0), last), fraction};
    }
  }
  FLOE_TRY(reserve_buffers(machine, &work));
  run_job(machine, &work, bilinear_rows);
  return FLOE_OK;
}

static inline void add_weighted(float *restrict sums, const float *terms, float weight,
                                int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    sums[i] += weight * terms[i];
  }
}

static void weighted_rows(void *argument, int64_t begin, int64_t end, int worker) {
  const job *work = argument;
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
    memset(target, 0, (size_t)work->output_row * sizeof *target);
    for (int64_t x = 0; x < resize->output[1]; x++) {
      for (size_t i = across->starts[x]; i < across->starts[x + 1]; i++) {
        floe_tap tap = across->all.items[i];
        add_weighted(target + x * channels, sums + tap.position * channels, tap.weight, channels);
      }
    }
  }
}

floe_status floe_resize_weighted(const floe_machine *machine, const floe_resize *resize,
                                 const floe_taps taps[2]) {
  job work = start_job(resize);
  work.taps = taps;
  FLOE_TRY(reserve_buffers(machine, &work));
  run_job(machine, &work, weighted_rows);
  return FLOE_OK;
}

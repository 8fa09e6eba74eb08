#include "kernels/nn/resize.h"

#include <math.h>

#include "tensor/convert.h"

// The elements that make it worth waking a thread.
#define GRAIN 32768

float floe_resize_scale(const floe_resize *resize, int axis) {
  int ends = resize->align_corners && resize->output[axis] > 1;
  return (float)(resize->input[axis] - ends) / (float)(resize->output[axis] - ends);
}

float floe_resize_locate(const floe_resize *resize, int axis, int64_t position) {
  float half = resize->half_pixel_centers ? 0.5F : 0;
  return ((float)position + half) * floe_resize_scale(resize, axis) - half;
}

floe_neighbours floe_resize_neighbours(const floe_resize *resize, int axis, int64_t position) {
  float at = floe_resize_locate(resize, axis, position);
  int64_t last = resize->input[axis] - 1;
  int64_t low = (int64_t)floorf(at);
  float fraction = at - (float)low;
  int64_t high = fraction > 0 ? low + 1 : low;
  return (floe_neighbours){FLOE_MIN(FLOE_MAX(low, 0), last), FLOE_MIN(high, last), fraction};
}

static floe_resize_job start_job(const floe_resize *resize) {
  return (floe_resize_job){.resize = resize,
                           .input_row = resize->input[1] * resize->channels,
                           .output_row = resize->output[1] * resize->channels};
}

static void run_job(const floe_machine *machine, floe_resize_job *work, floe_task *task) {
  floe_parallel(machine->threads, work->resize->batch * work->resize->output[0],
                1 + GRAIN / work->output_row, task, work);
}

static floe_status reserve_buffers(const floe_machine *machine, floe_resize_job *work) {
  work->buffer_size = work->input_row + 2 * FLOE_MAX(work->input_row, work->output_row);
  return FLOE_RESERVE(machine->scratch, work->buffers,
                      (size_t)(work->buffer_size * floe_threads_count(machine->threads)));
}

static void gather_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const floe_resize_job *work = argument;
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
  floe_resize_job work = start_job(resize);
  work.indices = indices;
  run_job(machine, &work, gather_rows);
}

floe_status floe_resize_bilinear(const floe_machine *machine, const floe_resize *resize) {
  floe_resize_job work = start_job(resize);
  if (resize->input[0] == resize->output[0] && resize->input[1] == resize->output[1]) {
    floe_convert(FLOE_FLOAT32, resize->target, resize->dtype, resize->source,
                 resize->batch * resize->input[0] * work.input_row);
    return FLOE_OK;
  }
  for (int axis = 0; axis < 2; axis++) {
    FLOE_TRY(FLOE_RESERVE(machine->scratch, work.between[axis], (size_t)resize->output[axis]));
    for (int64_t i = 0; i < resize->output[axis]; i++) {
      work.between[axis][i] = floe_resize_neighbours(resize, axis, i);
    }
  }
  FLOE_TRY(reserve_buffers(machine, &work));
  run_job(machine, &work, FLOE_PICK_TUNED(machine->isa, floe_bilinear_rows));
  return FLOE_OK;
}

floe_status floe_resize_weighted(const floe_machine *machine, const floe_resize *resize,
                                 const floe_taps taps[2], float factor) {
  floe_resize_job work = start_job(resize);
  work.taps = taps;
  work.factor = factor;
  FLOE_TRY(reserve_buffers(machine, &work));
  run_job(machine, &work, FLOE_PICK_TUNED(machine->isa, floe_weighted_rows));
  return FLOE_OK;
}

// A window that slides over images of up to three dimensions, stored as
// [batch, depth, height, width, channels]. A pixel is a position in all but the channels.

#pragma once

#include "kernels/conv/conv.h"

enum {
  FLOE_DEPTH,
  FLOE_HEIGHT,
  FLOE_WIDTH,
  FLOE_WINDOW_AXES
};

typedef struct floe_window {
  int64_t batch;
  int64_t channels; // Of the input.
  floe_conv_axis axes[FLOE_WINDOW_AXES];
} floe_window;

static inline int64_t floe_window_taps(const floe_window *window) {
  return window->axes[0].filter * window->axes[1].filter * window->axes[2].filter;
}

static inline int64_t floe_window_inputs(const floe_window *window) {
  return window->batch * window->axes[0].input * window->axes[1].input * window->axes[2].input;
}

static inline int64_t floe_window_outputs(const floe_window *window) {
  return window->batch * window->axes[0].output * window->axes[1].output * window->axes[2].output;
}

// The taps along one axis that fall inside the input.
typedef struct floe_span {
  int64_t tap;      // The first.
  int64_t position; // Where it falls.
  int64_t count;
} floe_span;

static inline floe_span floe_span_of(const floe_conv_axis *axis, int64_t output) {
  int64_t origin = output * axis->stride - axis->padding;
  int64_t first = FLOE_MAX(-origin, 0);
  int64_t end = FLOE_MAX(axis->input - origin, 0);
  if (axis->dilation > 1) {
    first = floe_divide_up(first, axis->dilation);
    end = floe_divide_up(end, axis->dilation);
  }
  end = FLOE_MIN(end, axis->filter);
  return (floe_span){first, origin + first * axis->dilation, FLOE_MAX(end - first, 0)};
}

// Visits what the window of an output pixel covers of the input, a row at a time:
//
//   for (floe_rows rows = floe_rows_of(window, pixel); floe_rows_next(&rows);) { ... }
typedef struct floe_rows {
  int64_t tap;   // The row's first, among all of the filter.
  int64_t pixel; // The input pixel under it.
  int64_t count; // Taps in the row.
  int64_t step;  // Input pixels from one to the next.
  const floe_conv_axis *axes;
  floe_span spans[FLOE_WINDOW_AXES];
  int64_t image;
  int64_t plane;
  int64_t row;
} floe_rows;

static inline floe_rows floe_rows_of(const floe_window *window, int64_t pixel) {
  floe_rows rows = {.axes = window->axes, .step = window->axes[FLOE_WIDTH].dilation};
  for (int axis = FLOE_WIDTH; axis >= 0; axis--) {
    rows.spans[axis] = floe_span_of(&window->axes[axis], pixel % window->axes[axis].output);
    pixel /= window->axes[axis].output;
  }
  rows.image = pixel;
  rows.count = rows.spans[FLOE_HEIGHT].count ? rows.spans[FLOE_WIDTH].count : 0;
  return rows;
}

static inline bool floe_rows_next(floe_rows *rows) {
  if (!rows->count || rows->plane == rows->spans[FLOE_DEPTH].count) {
    return false;
  }
  const int64_t at[FLOE_WINDOW_AXES] = {rows->plane, rows->row, 0};
  rows->tap = 0;
  rows->pixel = rows->image;
  for (int i = 0; i < FLOE_WINDOW_AXES; i++) {
    const floe_conv_axis *axis = &rows->axes[i];
    rows->tap = rows->tap * axis->filter + rows->spans[i].tap + at[i];
    rows->pixel = rows->pixel * axis->input + rows->spans[i].position + at[i] * axis->dilation;
  }
  if (++rows->row == rows->spans[FLOE_HEIGHT].count) {
    rows->row = 0;
    rows->plane++;
  }
  return true;
}

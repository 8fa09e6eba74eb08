#include "kernels/conv/transposed.h"

#include "kernels/math/copy.h"

// Pixels for each channel of the source.
#define LEAST_PIXELS 4

// Along one axis.
typedef struct {
  floe_conv_axis axis;
  int64_t last_tap; // Of the whole filter. It is the first of the phase's own.
} phase;

// That of the pixels `first`, `first` + stride and so on.
static phase phase_of(const floe_conv_axis *axis, int64_t first) {
  int64_t tap = (first + axis->padding) % axis->stride;
  int64_t taps = floe_divide_up(FLOE_MAX(axis->filter - tap, 0), axis->stride);
  int64_t padding = taps - 1 - (first + axis->padding) / axis->stride;
  return (phase){
      {axis->output, floe_divide_up(axis->input - first, axis->stride), taps, 1, 1, padding},
      tap + (taps - 1) * axis->stride};
}

static bool has_filter_per_channel(const floe_conv *conv) {
  return conv->groups == conv->input_channels && conv->groups == conv->output_channels;
}

// A phase pads the images with zeros, so the filter must be finite: an infinite tap would put NaN
// into pixels that it never reaches.
bool floe_transposed_conv_pays(const floe_conv *conv) {
  int64_t pixels = conv->batch * conv->height.output * conv->width.output;
  return (conv->groups == 1 || has_filter_per_channel(conv)) && conv->height.dilation == 1 &&
         conv->width.dilation == 1 && conv->height.stride <= conv->height.filter &&
         conv->width.stride <= conv->width.filter &&
         pixels >= LEAST_PIXELS * conv->output_channels / conv->groups &&
         floe_conv_filter_is_finite(conv, conv->filter);
}

// The phase's taps in reverse, each with its matrix transposed.
static floe_status sort_filter(const floe_machine *machine, const floe_conv *conv, phase down,
                               phase across, floe_conv *part) {
  int64_t rows = conv->output_channels;
  int64_t columns = conv->input_channels / conv->groups;
  int64_t tap = rows * columns;
  float *filter;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, filter,
                        (size_t)(down.axis.filter * across.axis.filter * tap)));
  floe_walk walk;
  floe_walk_start(&walk, sizeof(float));
  floe_walk_add(&walk, down.axis.filter, across.axis.filter * tap,
                -conv->height.stride * conv->width.filter * tap);
  floe_walk_add(&walk, across.axis.filter, tap, -conv->width.stride * tap);
  floe_walk_add(&walk, rows, columns, 1);
  floe_walk_add(&walk, columns, 1, rows);
  floe_walk_copy(machine, &walk, filter,
                 (const float *)conv->filter +
                     (down.last_tap * conv->width.filter + across.last_tap) * tap);
  part->filter = filter;
  return FLOE_OK;
}

static floe_status run_phase(const floe_machine *machine, const floe_conv *conv, int64_t y,
                             int64_t x, const float *output, float *input) {
  phase down = phase_of(&conv->height, y);
  phase across = phase_of(&conv->width, x);
  int64_t channels = conv->input_channels;
  floe_conv part = {conv->batch, down.axis,    across.axis, conv->output_channels,
                    channels,    conv->groups, output,      .output = input};
  FLOE_TRY(sort_filter(machine, conv, down, across, &part));
  if (conv->height.stride == 1 && conv->width.stride == 1) {
    return floe_conv_run(machine, &part);
  }
  int64_t line = across.axis.output * channels;
  int64_t whole_line = conv->width.input * channels;
  float *pixels;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, pixels, (size_t)(conv->batch * down.axis.output * line)));
  part.output = pixels;
  FLOE_TRY(floe_conv_run(machine, &part));
  floe_walk walk;
  floe_walk_start(&walk, sizeof(float));
  floe_walk_add(&walk, conv->batch, conv->height.input * whole_line, down.axis.output * line);
  floe_walk_add(&walk, down.axis.output, conv->height.stride * whole_line, line);
  floe_walk_add(&walk, across.axis.output, conv->width.stride * channels, channels);
  floe_walk_add(&walk, channels, 1, 1);
  floe_walk_copy(machine, &walk, input + y * whole_line + x * channels, part.output);
  return FLOE_OK;
}

floe_status floe_transposed_conv_run(const floe_machine *machine, const floe_conv *conv,
                                     const float *output, float *input) {
  floe_arena mark = *machine->scratch;
  for (int64_t y = 0; y < FLOE_MIN(conv->height.stride, conv->height.input); y++) {
    for (int64_t x = 0; x < FLOE_MIN(conv->width.stride, conv->width.input); x++) {
      FLOE_TRY(run_phase(machine, conv, y, x, output, input));
      floe_arena_rewind(machine->scratch, &mark);
    }
  }
  return FLOE_OK;
}

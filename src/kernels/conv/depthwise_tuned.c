// A strip of neighbouring output pixels stays in registers, one vector of channels at a time. For
// the usual filters, each input pixel is loaded once for all the outputs that it touches.

#include "kernels/conv/depthwise.h"

#include "kernels/gemm/epilogue_tuned.h"

// Images are mostly 7 times a power of two wide.
#define STRIP 7
#define MAX_TAPS 7

typedef struct {
  const floe_conv *conv;
  int64_t channels;
  int64_t filter_rows; // Those that fall on the image.
  const void *filter;  // At the first of them.
  const float *row;    // The image row under it.
  int64_t row_step;
  int64_t x;       // Where the strip's first window starts.
  uint32_t inside; // Which pixels from there on are in the image.
  int64_t pixels;
  int64_t offset; // Of the strip in the output.
  floe_storage storage;
  floe_encoder encoder;
} strip;

// Hides a number from the optimizer, which would work out all that follows from it ahead of the
// loops, and then have no registers to keep that in.
FLOE_INLINE uintptr_t hide(uintptr_t number) {
  __asm__ volatile("" : "+r"(number));
  return number;
}

FLOE_INLINE void add_row(int taps, int stride, const strip *at, const float *row,
                         const void *filter, int64_t count, floe_floats sums[STRIP]) {
  floe_floats weights[MAX_TAPS];
  uintptr_t step = at->channels * sizeof(float);
  uintptr_t address = (uintptr_t)filter;
  FLOE_UNROLL
  for (int tap = 0; tap < taps; tap++) {
    weights[tap] = floe_in_register(floe_load_lanes((const void *)address, count));
    address = hide(address + step);
  }
  uintptr_t inside = hide(at->inside);
  address = (uintptr_t)row + at->x * step;
  FLOE_UNROLL
  for (int x = 0; x < (STRIP - 1) * stride + taps; x++, address = hide(address + step)) {
    if (__builtin_expect((inside & (1U << x)) != 0, 1)) {
      floe_floats value = floe_in_register(floe_load_lanes((const void *)address, count));
      FLOE_UNROLL
      for (int tap = 0; tap < taps; tap++) {
        if (x >= tap && (x - tap) % stride == 0 && (x - tap) / stride < STRIP) {
          floe_floats *sum = &sums[(x - tap) / stride];
          *sum = floe_multiply_add(value, weights[tap], *sum);
        }
      }
    }
  }
}

FLOE_INLINE void add_any_row(const strip *at, const float *row, const void *filter, int64_t count,
                             floe_floats sums[STRIP]) {
  const floe_conv_axis *width = &at->conv->width;
  for (int64_t tap = 0; tap < width->filter; tap++) {
    floe_floats weight = floe_load_lanes(floe_skip_floats(filter, tap * at->channels), count);
    int64_t x = at->x + tap * width->dilation;
    FLOE_UNROLL
    for (int i = 0; i < STRIP; i++, x += width->stride) {
      if ((uint64_t)x < (uint64_t)width->input) {
        sums[i] =
            floe_multiply_add(floe_load_lanes(row + x * at->channels, count), weight, sums[i]);
      }
    }
  }
}

FLOE_INLINE void store_narrow(floe_storage storage, const strip *at, const floe_finisher *finisher,
                              int64_t channel, const floe_floats sums[STRIP]) {
  uintptr_t step = at->channels * floe_storage_size(storage);
  uintptr_t address =
      (uintptr_t)at->conv->output + (at->offset + channel) * floe_storage_size(storage);
  FLOE_UNROLL
  for (int i = 0; i < STRIP; i++) {
    if (__builtin_expect(i < at->pixels, 1)) {
      floe_floats y =
          floe_bound(finisher->bounds, floe_multiply_add(sums[i], finisher->scale, finisher->bias));
      floe_store_as(storage, (void *)address, floe_encode(storage, at->encoder, y),
                    finisher->count);
      address = hide(address + step);
    }
  }
}

// `taps` is 0 for any filter.
FLOE_INLINE void convolve_vector(int taps, int stride, const strip *at, floe_bounds bounds,
                                 int64_t channel, int64_t count) {
  const floe_conv *conv = at->conv;
  floe_floats sums[STRIP] = {0};
  for (int64_t i = 0; i < at->filter_rows; i++) {
    const float *row = at->row + i * at->row_step + channel;
    const void *filter =
        floe_skip_floats(at->filter, i * conv->width.filter * at->channels + channel);
    if (taps) {
      add_row(taps, stride, at, row, filter, count, sums);
    } else {
      add_any_row(at, row, filter, count, sums);
    }
  }
  floe_finisher finisher = floe_finisher_of(&conv->epilogue, bounds, conv->output, channel, count);
  if (at->storage != FLOE_STORE_FLOAT32) {
#define STORE(unused, storage) store_narrow(storage, at, &finisher, channel, sums)
    FLOE_SWITCH_STORAGE(STORE, 0, at->storage)
    return;
  }
  int64_t offset = at->offset;
  FLOE_UNROLL
  for (int i = 0; i < STRIP; i++) {
    if (__builtin_expect(i < at->pixels, 1)) {
      floe_finish(&finisher, sums[i], offset);
      offset = (int64_t)hide(offset + at->channels);
    }
  }
}

FLOE_INLINE void convolve_strip(int taps, int stride, const strip *given) {
  const floe_conv conv = *given->conv;
  strip at = *given;
  at.conv = &conv;
  floe_bounds bounds = floe_bounds_of(&conv.epilogue);
  int64_t channel = 0;
  for (; channel + FLOE_LANES <= at.channels; channel += FLOE_LANES) {
    convolve_vector(taps, stride, &at, bounds, channel, FLOE_LANES);
  }
  if (channel < at.channels) {
    convolve_vector(taps, stride, &at, bounds, channel, at.channels - channel);
  }
}

typedef void strip_loop(const strip *at);

#define EACH_FILTER(X) X(0, 1) X(3, 1) X(3, 2) X(5, 1) X(5, 2) X(7, 1) X(7, 2)
#define DEFINE(taps, stride)                                                                       \
  static void convolve_##taps##_##stride(const strip *at) {                                        \
    convolve_strip(taps, stride, at);                                                              \
  }
EACH_FILTER(DEFINE)

static strip_loop *choose_loop(const floe_conv_axis *width) {
#define ENTRY(taps, stride) [taps][stride] = convolve_##taps##_##stride,
  static strip_loop *const loops[MAX_TAPS + 1][3] = {EACH_FILTER(ENTRY)};
  bool is_usual = width->filter <= MAX_TAPS && width->stride <= 2 && width->dilation == 1 &&
                  loops[width->filter][width->stride];
  return is_usual ? loops[width->filter][width->stride] : loops[0][1];
}

static void activate_strip(const strip *at, floe_isa isa) {
  const floe_conv *conv = at->conv;
  float *values = (float *)conv->output + at->offset;
  if (conv->operands.precision == FLOE_PRECISION_FLOAT32) {
    FLOE_TUNED(floe_activate)(values, at->channels, at->pixels, at->channels, &conv->epilogue);
  } else {
    floe_conversion pixels = {at->pixels, at->channels, values,      at->channels,
                              {0},        values,       at->channels};
    FLOE_TUNED(floe_activate_roughly)(&pixels, isa, &conv->epilogue);
  }
}

// A mask of the bits below `count`, which may be any number.
static uint32_t bits_below(int64_t count) {
  return (1U << FLOE_MIN(FLOE_MAX(count, 0), 31)) - 1;
}

void FLOE_TUNED(floe_depthwise_rows)(const floe_conv *conv, floe_isa isa, int64_t begin,
                                     int64_t end) {
  const floe_conv_axis *height = &conv->height;
  const floe_conv_axis *width = &conv->width;
  strip_loop *loop = choose_loop(width);
  int64_t row_size = width->input * conv->input_channels;
  strip at = {conv, conv->input_channels, .row_step = height->dilation * row_size};
  at.storage = floe_storage_for(isa, conv->epilogue.output_format.precision);
  at.encoder = floe_encoder_for(at.storage, conv->epilogue.output_format);
  for (int64_t line = begin; line < end; line++) {
    int64_t top = line % height->output * height->stride - height->padding;
    int64_t first = floe_divide_up(FLOE_MAX(-top, 0), height->dilation);
    int64_t fitting = floe_divide_up(FLOE_MAX(height->input - top, 0), height->dilation);
    at.filter_rows = FLOE_MIN(fitting, height->filter) - first;
    if (at.filter_rows > 0) {
      int64_t y = line / height->output * height->input + top + first * height->dilation;
      at.row = (const float *)conv->input + y * row_size;
      at.filter = floe_skip_floats(conv->filter, first * width->filter * at.channels);
    }
    for (int64_t column = 0; column < width->output; column += STRIP) {
      at.x = column * width->stride - width->padding;
      at.inside = bits_below(width->input - at.x) & ~bits_below(-at.x);
      at.pixels = FLOE_MIN(width->output - column, STRIP);
      at.offset = (line * width->output + column) * at.channels;
      loop(&at);
      if (floe_activation_is_costly(&conv->epilogue)) {
        activate_strip(&at, isa);
      }
    }
  }
}

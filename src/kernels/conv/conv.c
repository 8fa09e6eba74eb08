// The direct convolution is a matrix product. Its left operand has a row for each output pixel,
// which holds the input channels under each tap of that pixel's window. That matrix is never built:
// each tap is a segment of the row (see panel.h), which points into the image, or at zeros for
// padding.

#include "kernels/conv/conv.h"

#include <math.h>

#include "kernels/conv/depthwise.h"
#include "kernels/conv/winograd.h"
#include "kernels/gemm/driver.h"
#include "kernels/gemm/narrow.h"

// A whole row of taps is read as one segment where entries for single taps would cost too much
// beside their multiplications: with fewer channels than this on either side, or with many taps.
#define FEW_CHANNELS 16
#define MANY_TAPS 16

typedef struct {
  const floe_conv *conv;
  const floe_conv_axis *depth;
  int64_t taps;       // In one segment.
  const float *zeros; // A segment of padding.
  uint8_t zero_byte;  // What that is filled with.
} windows;

// A segment that starts at `x` in an image row, and lies partly outside it.
static const float *patch_segment(const windows *self, const float *row, int64_t x, float *patch) {
  int64_t channels = self->conv->input_channels;
  int64_t first = FLOE_MAX(x, 0);
  int64_t end = FLOE_MIN(x + self->taps, self->conv->width.input);
  if (first >= end) {
    return self->zeros;
  }
  memset(patch, self->zero_byte, self->taps * channels * sizeof *patch);
  memcpy(patch + (first - x) * channels, row + first * channels,
         (end - first) * channels * sizeof *patch);
  return patch;
}

// One segment of `count` neighbouring pixels, of which the first starts at `x` in the image row.
static void locate_run(const windows *self, const float *row, int64_t x, int64_t count,
                       const void **table, float *patches) {
  int64_t stride = self->conv->width.stride;
  int64_t channels = self->conv->input_channels;
  int64_t size = self->taps > 1 ? self->taps * channels : 0;
  int64_t first = 0;
  for (; first < count && x + first * stride < 0; first++) {
    table[first] = patch_segment(self, row, x + first * stride, patches + first * size);
  }
  while (count > first && x + (count - 1) * stride + self->taps > self->conv->width.input) {
    count--;
    table[count] = patch_segment(self, row, x + count * stride, patches + count * size);
  }
  // Two addresses at a time.
  typedef uintptr_t pair __attribute__((vector_size(2 * sizeof(uintptr_t))));
  uintptr_t step = stride * channels * sizeof(float);
  pair addresses =
      (uintptr_t)row + (x + first * stride) * channels * sizeof(float) + (pair){0, step};
  for (; first + 2 <= count; first += 2, addresses += 2 * step) {
    memcpy(table + first, &addresses, sizeof addresses);
  }
  if (first < count) {
    table[first] = (const void *)addresses[0];
  }
}

static void locate_windows(const floe_gemm_job *job, int64_t batch, int64_t first, int64_t count,
                           const void **table, void *patches) {
  (void)batch;
  const windows *self = job->context;
  const floe_conv *conv = self->conv;
  const floe_conv_axis *depth = self->depth;
  const floe_conv_axis *height = &conv->height;
  const floe_conv_axis *width = &conv->width;
  int64_t patch = job->needs_patches ? job->length : 0;
  for (int64_t done = 0, run; done < count; done += run) {
    int64_t line = (first + done) / width->output;
    int64_t column = (first + done) % width->output;
    int64_t plane = line / height->output;
    int64_t image = plane / depth->output;
    int64_t z = plane % depth->output * depth->stride - depth->padding;
    run = FLOE_MIN(count - done, width->output - column);
    int64_t entry = done;
    for (int64_t k = 0; k < depth->filter; k++, z += depth->dilation) {
      int64_t y = line % height->output * height->stride - height->padding;
      for (int64_t i = 0; i < height->filter; i++, y += height->dilation) {
        bool is_inside = y >= 0 && y < height->input && z >= 0 && z < depth->input;
        int64_t row = (image * depth->input + z) * height->input + y;
        for (int64_t j = 0; j < width->filter; j += self->taps, entry += count) {
          if (is_inside) {
            locate_run(self, (const float *)conv->input + row * width->input * conv->input_channels,
                       column * width->stride - width->padding + j * width->dilation, run,
                       table + entry, (float *)patches + entry * patch);
          }
          for (int64_t pixel = 0; !is_inside && pixel < run; pixel++) {
            table[entry + pixel] = self->zeros;
          }
        }
      }
    }
  }
}

static bool is_depthwise(const floe_conv *conv) {
  return conv->groups > 1 && conv->groups == conv->input_channels;
}

static bool is_pointwise(const floe_conv_axis *axis) {
  return axis->filter == 1 && axis->stride == 1 && axis->padding == 0 &&
         axis->input == axis->output;
}

static floe_panels filter_layout(floe_isa isa, const floe_conv *conv) {
  int64_t depth = floe_shape_count(
      FLOE_SHAPE(conv->height.filter, conv->width.filter, conv->input_channels / conv->groups));
  return (floe_panels){floe_gemm_kernels_for(isa, FLOE_FLOAT32), depth, conv->groups,
                       conv->output_channels / conv->groups};
}

bool floe_conv_filter_is_finite(const floe_conv *conv, const void *filter) {
  int64_t count = filter_layout(FLOE_ISA_BASELINE, conv).depth * conv->output_channels;
  int non_finite = 0;
  for (int64_t i = 0; i < count; i++) {
    float tap;
    memcpy(&tap, floe_skip_floats(filter, i), sizeof tap);
    non_finite |= !(fabsf(tap) < INFINITY);
  }
  return !non_finite;
}

// With narrow weights, the input is that of `narrow`, and its channels count words.
static floe_status run_directly(const floe_machine *machine, const floe_conv *conv,
                                const floe_conv_axis *depth, const floe_narrow_input *narrow) {
  floe_panels layout = conv->packed ? conv->packed->layout : filter_layout(machine->isa, conv);
  layout.depth *= depth->filter;
  bool joins_taps = conv->groups == 1 && conv->width.dilation == 1 &&
                    (FLOE_MIN(conv->input_channels, conv->output_channels) < FEW_CHANNELS ||
                     conv->width.filter >= MANY_TAPS);
  windows self = {conv, depth, joins_taps ? conv->width.filter : 1};
  bool is_quantized = narrow && narrow->format.precision == FLOE_PRECISION_INT8;
  self.zero_byte = is_quantized ? (uint8_t)narrow->format.zero_point : 0;
  float *zeros;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, zeros, self.taps * conv->input_channels));
  self.zeros = memset(zeros, self.zero_byte, self.taps * conv->input_channels * sizeof *zeros);
  floe_gemm_job job = {
      .batches = 1,
      .offsets = &(floe_gemm_offsets){0},
      .rows = conv->batch * depth->output * conv->height.output * conv->width.output,
      .segments = depth->filter * conv->height.filter * conv->width.filter / self.taps,
      .length = self.taps * conv->input_channels / conv->groups,
      .locate = locate_windows,
      .context = &self,
      .needs_patches = self.taps > 1,
      .layout = layout,
      .b = conv->filter,
      .b_stride = conv->output_channels,
      .packed = conv->packed,
      .c = conv->output,
      .c_stride = conv->output_channels,
      .epilogue = &conv->epilogue,
      .dequantization = narrow ? &narrow->dequantization : NULL,
  };
  return floe_gemm_job_run(machine, &job);
}

floe_status floe_conv_run_volumes(const floe_machine *machine, const floe_conv *conv,
                                  const floe_conv_axis *depth) {
  return run_directly(machine, conv, depth, NULL);
}

static int64_t image_size(const floe_conv *conv) {
  return conv->height.input * conv->width.input * conv->input_channels;
}

static int64_t result_size(const floe_conv *conv) {
  return conv->height.output * conv->width.output * conv->output_channels;
}

static floe_status run_narrow(const floe_machine *machine, const floe_conv *conv) {
  floe_conversion conversion = {conv->batch * conv->height.input * conv->width.input,
                                conv->input_channels,
                                conv->input,
                                conv->input_channels,
                                conv->input_format,
                                .to = conv->operands};
  floe_narrow_input input;
  FLOE_TRY(floe_narrow_input_open(machine, conv->packed, conversion, &input));
  floe_conv words = *conv;
  words.input = input.words;
  words.input_channels = input.stride;
  return run_directly(machine, &words, &FLOE_UNIT_AXIS, &input);
}

// A window mixes pixels, so they must share their range. Images do not.
static floe_status run_with_measured_ranges(const floe_machine *machine, const floe_conv *conv) {
  floe_arena mark = *machine->scratch;
  for (int64_t i = 0; i < conv->batch; i++) {
    floe_conv image = *conv;
    image.batch = 1;
    image.input = floe_conv_input_at(conv, conv->input, i * image_size(conv));
    image.output = floe_conv_output_at(conv, conv->output, i * result_size(conv));
    image.epilogue = floe_epilogue_at(&conv->epilogue, 0, i * result_size(conv));
    image.operands = FLOE_PICK_TUNED(machine->isa, floe_measure_range)(
        conv->input_format, image.input, image_size(conv));
    FLOE_TRY(run_narrow(machine, &image));
    floe_arena_rewind(machine->scratch, &mark);
  }
  return FLOE_OK;
}

static floe_status run_widened(const floe_machine *machine, const floe_conv *conv) {
  floe_widening wide = {conv->input,  conv->batch * image_size(conv),  conv->input_format,
                        conv->output, conv->batch * result_size(conv), conv->epilogue};
  FLOE_TRY(floe_widening_open(machine, &wide));
  floe_conv floats = *conv;
  floats.input = wide.input;
  floats.input_format = wide.input_format;
  floats.output = wide.output;
  floats.epilogue = wide.epilogue;
  FLOE_TRY(floe_conv_run(machine, &floats));
  floe_widening_close(machine, &wide);
  return FLOE_OK;
}

// The depthwise kernel skips the taps that fall on padding. A tap that is not finite must give NaN
// there, so such a filter goes through the general kernel, which multiplies the padding too.
static floe_status run_depthwise(const floe_machine *machine, const floe_conv *conv) {
  const void *filter = conv->packed ? conv->packed->data : conv->filter;
  bool is_finite =
      conv->packed ? conv->packed->is_finite : floe_conv_filter_is_finite(conv, filter);
  if (is_finite && floe_depthwise_takes_formats(conv)) {
    return floe_depthwise_run(machine, conv, filter);
  }
  if (floe_needs_widening(conv->input_format, &conv->epilogue)) {
    return run_widened(machine, conv);
  }
  floe_conv general = *conv;
  general.filter = filter;
  general.packed = NULL;
  return floe_conv_run_volumes(machine, &general, &FLOE_UNIT_AXIS);
}

floe_status floe_conv_run(const floe_machine *machine, const floe_conv *conv) {
  if (!conv->batch || !conv->height.output || !conv->width.output || !conv->output_channels) {
    return FLOE_OK;
  }
  // The kernels work along rows. An image of one column lies in memory as one row would.
  if (conv->width.input == 1 && is_pointwise(&conv->width) && conv->height.input > 1) {
    floe_conv turned = *conv;
    turned.height = conv->width;
    turned.width = conv->height;
    return floe_conv_run(machine, &turned);
  }
  int64_t pixels = conv->batch * conv->height.output * conv->width.output;
  bool is_empty = !conv->input_channels || !conv->height.filter || !conv->width.filter ||
                  !conv->height.input || !conv->width.input;
  if (is_empty ||
      (conv->groups == 1 && is_pointwise(&conv->height) && is_pointwise(&conv->width))) {
    floe_gemm gemm = {.rows = pixels,
                      .columns = conv->output_channels,
                      .depth = is_empty ? 0 : conv->input_channels,
                      .a = conv->input,
                      .a_stride = is_empty ? 0 : conv->input_channels,
                      .b = conv->packed ? conv->packed->data : conv->filter,
                      .b_stride = conv->output_channels,
                      .packed = is_empty ? NULL : conv->packed,
                      .c = conv->output,
                      .c_stride = conv->output_channels,
                      .epilogue = conv->epilogue,
                      .a_format = conv->input_format,
                      .operands = conv->operands};
    return floe_gemm_run(machine, &gemm);
  }
  if (is_depthwise(conv)) {
    return run_depthwise(machine, conv);
  }
  if (conv->packed && conv->packed->layout.kernels->precision) {
    bool is_dynamic = floe_format_is_dynamic(conv->operands) &&
                      conv->input_format.precision != FLOE_PRECISION_INT8;
    return is_dynamic ? run_with_measured_ranges(machine, conv) : run_narrow(machine, conv);
  }
  if (floe_needs_widening(conv->input_format, &conv->epilogue)) {
    return run_widened(machine, conv);
  }
  if (conv->packed && conv->packed->winograd && floe_winograd_fits(conv)) {
    return floe_winograd_run(machine, conv);
  }
  return floe_conv_run_volumes(machine, conv, &FLOE_UNIT_AXIS);
}

floe_status floe_conv_pack(const floe_machine *machine, const floe_conv *conv,
                           const floe_tensor *filter, floe_packed **packed) {
  floe_panels layout = filter_layout(machine->isa, conv);
  if (is_depthwise(conv)) {
    // As one row, which leaves the filter as it is.
    layout =
        (floe_panels){layout.kernels, 1, 1, floe_dim_multiply(layout.depth, conv->output_channels)};
    FLOE_TRY(floe_pack(machine, &layout, filter, false, packed));
    (*packed)->is_finite = floe_conv_filter_is_finite(conv, (*packed)->data);
    return FLOE_OK;
  }
  floe_packed *made;
  FLOE_TRY(floe_pack(machine, &layout, filter, false, &made));
  const floe_gemm_kernels *narrow =
      floe_choose_narrow_kernels(machine->isa, conv->operands.precision, layout.depth);
  narrow = conv->groups == 1 ? narrow : NULL;
  int size =
      floe_winograd_choose(machine->isa, conv, narrow ? narrow->precision : FLOE_PRECISION_FLOAT32);
  floe_status status = size ? floe_winograd_prepare(machine, made, size) : FLOE_OK;
  if (status) {
    floe_packed_free(made);
    return status;
  }
  *packed = made;
  if (narrow && !made->winograd) {
    return floe_packed_narrow(machine, narrow, conv->height.filter * conv->width.filter, packed);
  }
  return FLOE_OK;
}

#include "kernels/gemm/narrow.h"

#include <assert.h>
#include <math.h>

// A narrow product is one running sum, and a longer one than this could overflow 32 bits.
#define MAX_DEPTH 32768

const floe_gemm_kernels *floe_choose_narrow_kernels(floe_isa isa, floe_precision precision,
                                                    int64_t depth) {
  return depth > 0 && depth <= MAX_DEPTH ? floe_narrow_kernels_for(isa, precision) : NULL;
}

typedef struct {
  floe_packed *narrow;
  const floe_packed *wide;
  int64_t segments;
} narrowing;

static void narrow_panels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const narrowing *self = argument;
  for (int64_t index = begin; index < end; index++) {
    FLOE_PICK_TUNED(self->wide->isa, floe_narrow_panel)
    (self->narrow, self->wide, self->segments, index);
  }
}

// Whether the weights are 8-bit integers, of which two may add up to one that is not.
static bool are_large_bytes(const floe_packed *wide) {
  int64_t count =
      wide->layout.depth * floe_whole_vectors(wide->layout.kernels, wide->layout.columns);
  bool has_large = false;
  for (int64_t i = 0; i < count; i++) {
    float size = fabsf(wide->data[i]);
    if (!(size <= INT8_MAX) || size != (float)(int)size) {
      return false;
    }
    has_large |= 2 * size > INT8_MAX;
  }
  return has_large;
}

floe_status floe_packed_narrow(const floe_machine *machine, const floe_gemm_kernels *kernels,
                               int64_t segments, floe_packed **packed) {
  floe_packed *wide = *packed;
  assert(wide->layout.groups == 1 && wide->layout.kernels->panel_width == kernels->panel_width);
  if (kernels->adds_pairs && are_large_bytes(wide)) {
    return FLOE_OK;
  }
  int64_t words = segments * floe_count_words(kernels->precision, wide->layout.depth / segments);
  // Two more rows make room for the columns' scales and sums.
  floe_panels layout = {kernels, words + 2, 1, wide->layout.columns};
  floe_status status = floe_packed_new(wide->isa, &layout, packed);
  if (!status) {
    floe_packed *narrow = *packed;
    int64_t width = floe_whole_vectors(kernels, layout.columns);
    narrow->layout.depth = words;
    narrow->column_scales = narrow->data + words * width;
    narrow->column_sums = (int32_t *)(narrow->column_scales + width);
    floe_parallel(machine->threads, floe_panels_per_group(&layout), 1, narrow_panels,
                  &(narrowing){narrow, wide, segments});
  }
  floe_packed_free(wide);
  return status;
}

floe_status floe_narrow_input_open(const floe_machine *machine, const floe_packed *packed,
                                   floe_conversion conversion, floe_narrow_input *input) {
  floe_precision precision = packed->layout.kernels->precision;
  int64_t per_word = 1 << precision;
  bool has_precision = conversion.from.precision == precision;
  input->format = has_precision ? conversion.from : conversion.to;
  input->format.precision = precision;
  input->dequantization =
      (floe_dequantization){packed->column_scales, packed->column_sums, &input->format};
  if (has_precision && conversion.columns % per_word == 0 &&
      conversion.source_stride % per_word == 0) {
    input->words = conversion.source;
    input->stride = conversion.source_stride / per_word;
    return FLOE_OK;
  }
  uint32_t *words;
  input->stride = floe_count_words(precision, conversion.columns);
  FLOE_TRY(FLOE_RESERVE(machine->scratch, words, conversion.rows * input->stride));
  input->words = conversion.target = words;
  conversion.to = input->format;
  conversion.target_stride = input->stride * per_word;
  conversion.padding = conversion.target_stride - conversion.columns;
  if (floe_format_is_dynamic(conversion.to)) {
    FLOE_TRY(FLOE_RESERVE(machine->scratch, conversion.row_formats, conversion.rows));
    input->dequantization.formats = conversion.row_formats;
    input->dequantization.is_by_row = conversion.rows > 1;
  }
  floe_conversion_run(machine, &conversion);
  return FLOE_OK;
}

static floe_status widen(const floe_machine *machine, const void **elements, floe_format *format,
                         int64_t count) {
  if (format->precision == FLOE_PRECISION_FLOAT32) {
    return FLOE_OK;
  }
  float *floats;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, floats, count));
  floe_convert_format(machine, (floe_format){0}, floats, *format, *elements, count);
  *elements = floats;
  *format = (floe_format){0};
  return FLOE_OK;
}

floe_status floe_widening_open(const floe_machine *machine, floe_widening *widening) {
  floe_epilogue *epilogue = &widening->epilogue;
  FLOE_TRY(widen(machine, &widening->input, &widening->input_format, widening->input_count));
  if (epilogue->residual) {
    FLOE_TRY(
        widen(machine, &epilogue->residual, &epilogue->residual_format, widening->output_count));
  }
  widening->narrow_output = NULL;
  widening->output_format = epilogue->output_format;
  epilogue->residual_format = epilogue->output_format = (floe_format){0};
  if (widening->output_format.precision != FLOE_PRECISION_FLOAT32) {
    float *floats;
    FLOE_TRY(FLOE_RESERVE(machine->scratch, floats, widening->output_count));
    widening->narrow_output = widening->output;
    widening->output = floats;
  }
  return FLOE_OK;
}

void floe_widening_close(const floe_machine *machine, const floe_widening *widening) {
  if (widening->narrow_output) {
    floe_convert_format(machine, widening->output_format, widening->narrow_output, (floe_format){0},
                        widening->output, widening->output_count);
  }
}

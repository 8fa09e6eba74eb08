// Products in bfloat16 and in 8 bits.
//
// The instructions for these multiply two or four neighbouring elements of a row by as many of a
// column, and add all the products to one 32-bit sum. Those neighbours fill a 32-bit "word". So,
// counted in words, a narrow product has just the layout of a float32 one with a half or a quarter
// of the depth, and the same driver runs it. Only the microkernel's instruction differs.
//
// Weights of 8 bits are signed, with one scale for each column. With inputs q that have the zero
// point z, a sum of (q - z) * w is computed as that of q * w, less z times the column's sum of w.

#pragma once

#include "kernels/gemm/packed.h"

// The kernels for weights of this depth, or NULL if they are to stay in float32.
const floe_gemm_kernels *floe_choose_narrow_kernels(floe_isa isa, floe_precision precision,
                                                    int64_t depth);

// The words that hold `count` elements.
static inline int64_t floe_count_words(floe_precision precision, int64_t count) {
  return (count + (1 << precision) - 1) >> precision;
}

// Replaces packed float32 weights of one group by narrow ones, and frees the former even if it
// fails. Their depth is made of `segments` equal runs, each of which is padded to whole words.
// Weights of 8-bit integers stay in float32 if the kernels would have to round them.
FLOE_MUST_USE floe_status floe_packed_narrow(const floe_machine *machine,
                                             const floe_gemm_kernels *kernels, int64_t segments,
                                             floe_packed **packed);

// The left operand of a narrow product, as the driver reads it.
typedef struct floe_narrow_input {
  const void *words;
  int64_t stride; // Between rows, in words.
  floe_format format;
  floe_dequantization dequantization; // May point at `format`.
} floe_narrow_input;

// Makes the input for `packed`. Of the conversion, only the sizes, the source and the range in `to`
// are set. A source that has the right format and fills whole words is read in place.
FLOE_MUST_USE floe_status floe_narrow_input_open(const floe_machine *machine,
                                                 const floe_packed *packed,
                                                 floe_conversion conversion,
                                                 floe_narrow_input *input);

// Lets a float32 kernel serve a layer with narrow activations, by way of copies in scratch memory.
// All arrays are dense. The caller fills this in, and runs the kernel on what `open` leaves here.
typedef struct floe_widening {
  const void *input;
  int64_t input_count;
  floe_format input_format;
  void *output;
  int64_t output_count;
  floe_epilogue epilogue;
  void *narrow_output; // These two are for `close`.
  floe_format output_format;
} floe_widening;

FLOE_MUST_USE floe_status floe_widening_open(const floe_machine *machine, floe_widening *widening);
void floe_widening_close(const floe_machine *machine, const floe_widening *widening);

static inline bool floe_needs_widening(floe_format input_format, const floe_epilogue *epilogue) {
  return input_format.precision || epilogue->residual_format.precision ||
         epilogue->output_format.precision;
}

// Narrows the panel `index` of `wide` into that of `narrow`.
typedef void floe_narrowing_loop(floe_packed *narrow, const floe_packed *wide, int64_t segments,
                                 int64_t index);
FLOE_DECLARE_TUNED(floe_narrowing_loop, floe_narrow_panel);

// As a floe_panel_copy from float32 or bfloat16, to words that pair each even row with the next.
// `rows` are those of the source.
typedef void floe_pairing_loop(float *target, int64_t target_stride, floe_format from,
                               const void *source, int64_t source_stride, int64_t rows,
                               int64_t columns);
FLOE_DECLARE_TUNED(floe_pairing_loop, floe_pair_rows);

// The ways in which a layer's activations can be stored, and conversions among them.
//
// Narrow numbers take a half or a quarter of the memory of float32, and processors multiply two or
// four times as many of them at once. A bfloat16 is the upper half of a float32. An 8-bit number is
// quantized: the byte q stands for (q - zero_point) * scale.

#pragma once

#include "kernels/machine.h"

typedef enum floe_precision {
  FLOE_PRECISION_FLOAT32,
  FLOE_PRECISION_BFLOAT16,
  FLOE_PRECISION_INT8,
} floe_precision;

// Whether products in this precision beat those in float32. Where they do not, a kernel that is
// asked for it multiplies in float32.
bool floe_precision_is_fast(floe_isa isa, floe_precision precision);

// {0} is float32.
typedef struct floe_format {
  floe_precision precision;
  // Only for 8 bits.
  float scale;
  int32_t zero_point; // From 0 to 255.
} floe_format;

// The bytes of an element.
static inline int64_t floe_format_size(floe_format format) {
  return 4 >> format.precision;
}

// As the format that a product converts its input to, 8 bits with a scale of 0 are "dynamic": each
// row gets the scale and the zero point that cover its own values.
static inline bool floe_format_is_dynamic(floe_format format) {
  return format.precision == FLOE_PRECISION_INT8 && format.scale == 0;
}

// A copy of `rows` rows of `columns` elements, into another format. Strides count elements. Values
// are rounded to the nearest, and 8 bits saturate.
typedef struct floe_conversion {
  int64_t rows;
  int64_t columns;
  const void *source;
  int64_t source_stride;
  floe_format from;
  void *target;
  int64_t target_stride;
  floe_format to;
  // Receives each row's format if `to` is dynamic. The scale is NaN for a row that is not finite.
  floe_format *row_formats;
  int64_t padding; // Zeros to write after each row. Fewer than 4.
} floe_conversion;

void floe_conversion_run(const floe_machine *machine, const floe_conversion *conversion);

// Converts `count` elements that lie side by side. `to` is not dynamic.
void floe_convert_format(const floe_machine *machine, floe_format to, void *target,
                         floe_format from, const void *source, int64_t count);

// The rest is for this folder.

// Rows [begin, end) on the calling thread.
typedef void floe_conversion_loop(const floe_conversion *conversion, floe_isa isa, int64_t begin,
                                  int64_t end);
FLOE_DECLARE_TUNED(floe_conversion_loop, floe_convert_rows);

// The 8-bit format that covers `count` elements, and 0.
typedef floe_format floe_range_loop(floe_format format, const void *elements, int64_t count);
FLOE_DECLARE_TUNED(floe_range_loop, floe_measure_range);

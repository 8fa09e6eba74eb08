// Conversion between element types, as TensorFlow's Cast does it.

#pragma once

#include "tensor/tensor.h"

// To and from the bits of the 16-bit floats. Narrowing rounds to the nearest, ties to even.
float floe_float16_to_float(uint16_t bits);
uint16_t floe_float_to_float16(float value);
float floe_bfloat16_to_float(uint16_t bits);
uint16_t floe_float_to_bfloat16(float value);

// Whether floe_convert takes the type: numbers, quantized integers and bool.
bool floe_dtype_converts(floe_dtype dtype);

// Integers wrap, and a complex number loses its imaginary part. A float on its way to an integer
// rounds toward zero, and stops at the ends of a type of 8 or 16 bits. NaN and what no int32 holds
// give such a type's lowest value.
void floe_convert(floe_dtype to, void *target, floe_dtype from, const void *source, int64_t count);

// `tensor` as another type, or itself with one more reference if it has that type already.
FLOE_MUST_USE floe_status floe_tensor_convert(floe_tensor *tensor, floe_dtype dtype,
                                              floe_tensor **converted);

// Element `index` of a loaded tensor of any type that converts.
double floe_tensor_number(const floe_tensor *tensor, int64_t index);

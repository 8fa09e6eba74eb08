// Facts about element types, and lists of them for instantiating a loop once per type.

#pragma once

#include "base/bytes.h"
#include "floe/dtype.h"

typedef enum floe_dtype_kind {
  FLOE_KIND_OTHER = 0,
  FLOE_KIND_FLOAT = 1 << 0,
  FLOE_KIND_SIGNED = 1 << 1,
  FLOE_KIND_UNSIGNED = 1 << 2,
  FLOE_KIND_COMPLEX = 1 << 3,
  FLOE_KIND_BOOL = 1 << 4,
  FLOE_KIND_QUANTIZED = 1 << 5,
  FLOE_KIND_STRING = 1 << 6,
  FLOE_KIND_HANDLE = 1 << 7, // Resources and variants.
  FLOE_KIND_INTEGER = FLOE_KIND_SIGNED | FLOE_KIND_UNSIGNED,
} floe_dtype_kind;

floe_dtype_kind floe_dtype_kind_of(floe_dtype dtype);

// Whether the type is of one of the `kinds`.
static inline bool floe_dtype_is(floe_dtype dtype, unsigned kinds) {
  return (floe_dtype_kind_of(dtype) & kinds) != 0;
}

// The plain integer type that stores a quantized one; any other type as it is.
floe_dtype floe_dtype_storage(floe_dtype dtype);

static inline bool floe_dtype_is_reference(floe_dtype dtype) {
  return dtype > FLOE_REFERENCE;
}

// The type that a reference refers to; any other type as it is.
static inline floe_dtype floe_dtype_base(floe_dtype dtype) {
  return floe_dtype_is_reference(dtype) ? dtype - FLOE_REFERENCE : dtype;
}

// Each list calls X(dtype, C type, name). The 16-bit floats have no C type: see tensor/convert.h.
#define FLOE_FLOAT_TYPES(X)                                                                        \
  X(FLOE_FLOAT32, float, float32)                                                                  \
  X(FLOE_FLOAT64, double, float64)
#define FLOE_SIGNED_TYPES(X)                                                                       \
  X(FLOE_INT8, int8_t, int8)                                                                       \
  X(FLOE_INT16, int16_t, int16)                                                                    \
  X(FLOE_INT32, int32_t, int32)                                                                    \
  X(FLOE_INT64, int64_t, int64)
#define FLOE_UNSIGNED_TYPES(X)                                                                     \
  X(FLOE_UINT8, uint8_t, uint8)                                                                    \
  X(FLOE_UINT16, uint16_t, uint16)                                                                 \
  X(FLOE_UINT32, uint32_t, uint32)                                                                 \
  X(FLOE_UINT64, uint64_t, uint64)
#define FLOE_COMPLEX_TYPES(X)                                                                      \
  X(FLOE_COMPLEX64, float _Complex, complex64)                                                     \
  X(FLOE_COMPLEX128, double _Complex, complex128)
#define FLOE_INTEGER_TYPES(X) FLOE_SIGNED_TYPES(X) FLOE_UNSIGNED_TYPES(X)
#define FLOE_REAL_TYPES(X) FLOE_FLOAT_TYPES(X) FLOE_INTEGER_TYPES(X)
#define FLOE_NUMBER_TYPES(X) FLOE_REAL_TYPES(X) FLOE_COMPLEX_TYPES(X)

// The size of a table that is indexed by the type of a tensor.
#define FLOE_DTYPE_COUNT (FLOE_UINT4 + 1)

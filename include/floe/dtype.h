// Element types.

#ifndef FLOE_DTYPE_H
#define FLOE_DTYPE_H

#include <stddef.h>

#include "floe/status.h"

#ifdef __cplusplus
extern "C" {
#endif

// The numbers are those of TensorFlow's DataType.
typedef enum floe_dtype {
  FLOE_NO_TYPE = 0,
  FLOE_FLOAT32 = 1,
  FLOE_FLOAT64 = 2,
  FLOE_INT32 = 3,
  FLOE_UINT8 = 4,
  FLOE_INT16 = 5,
  FLOE_INT8 = 6,
  FLOE_STRING = 7,
  FLOE_COMPLEX64 = 8,
  FLOE_INT64 = 9,
  FLOE_BOOL = 10,
  FLOE_QINT8 = 11,
  FLOE_QUINT8 = 12,
  FLOE_QINT32 = 13,
  FLOE_BFLOAT16 = 14,
  FLOE_QINT16 = 15,
  FLOE_QUINT16 = 16,
  FLOE_UINT16 = 17,
  FLOE_COMPLEX128 = 18,
  FLOE_FLOAT16 = 19,
  FLOE_RESOURCE = 20,
  FLOE_VARIANT = 21,
  FLOE_UINT32 = 22,
  FLOE_UINT64 = 23,
  FLOE_FLOAT8_E5M2 = 24,
  FLOE_FLOAT8_E4M3FN = 25,
  FLOE_INT4 = 29,
  FLOE_UINT4 = 30,
  FLOE_REFERENCE = 100, // Added to a type: the output of a reference variable.
} floe_dtype;

// Bytes that something else owns. Also the element of a FLOE_STRING tensor.
typedef struct floe_bytes {
  const char *data;
  size_t size;
} floe_bytes;

// The name that TensorFlow's Python API uses, such as "float32".
FLOE_API const char *floe_dtype_name(floe_dtype dtype);

// The bytes of one element; 0 for resources, variants and types that floe does not know.
FLOE_API size_t floe_dtype_size(floe_dtype dtype);

#ifdef __cplusplus
}
#endif

#endif

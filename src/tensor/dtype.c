#include "tensor/dtype.h"

typedef struct {
  const char *name;
  size_t size;
  floe_dtype_kind kind;
  floe_dtype storage;
} dtype_facts;

static const dtype_facts table[FLOE_DTYPE_COUNT] = {
    [FLOE_FLOAT16] = {"float16", 2, FLOE_KIND_FLOAT},
    [FLOE_BFLOAT16] = {"bfloat16", 2, FLOE_KIND_FLOAT},
    [FLOE_FLOAT32] = {"float32", 4, FLOE_KIND_FLOAT},
    [FLOE_FLOAT64] = {"float64", 8, FLOE_KIND_FLOAT},
    [FLOE_INT8] = {"int8", 1, FLOE_KIND_SIGNED},
    [FLOE_INT16] = {"int16", 2, FLOE_KIND_SIGNED},
    [FLOE_INT32] = {"int32", 4, FLOE_KIND_SIGNED},
    [FLOE_INT64] = {"int64", 8, FLOE_KIND_SIGNED},
    [FLOE_UINT8] = {"uint8", 1, FLOE_KIND_UNSIGNED},
    [FLOE_UINT16] = {"uint16", 2, FLOE_KIND_UNSIGNED},
    [FLOE_UINT32] = {"uint32", 4, FLOE_KIND_UNSIGNED},
    [FLOE_UINT64] = {"uint64", 8, FLOE_KIND_UNSIGNED},
    [FLOE_COMPLEX64] = {"complex64", 8, FLOE_KIND_COMPLEX},
    [FLOE_COMPLEX128] = {"complex128", 16, FLOE_KIND_COMPLEX},
    [FLOE_BOOL] = {"bool", 1, FLOE_KIND_BOOL},
    [FLOE_QINT8] = {"qint8", 1, FLOE_KIND_QUANTIZED, FLOE_INT8},
    [FLOE_QINT16] = {"qint16", 2, FLOE_KIND_QUANTIZED, FLOE_INT16},
    [FLOE_QINT32] = {"qint32", 4, FLOE_KIND_QUANTIZED, FLOE_INT32},
    [FLOE_QUINT8] = {"quint8", 1, FLOE_KIND_QUANTIZED, FLOE_UINT8},
    [FLOE_QUINT16] = {"quint16", 2, FLOE_KIND_QUANTIZED, FLOE_UINT16},
    [FLOE_STRING] = {"string", sizeof(floe_bytes), FLOE_KIND_STRING},
    [FLOE_RESOURCE] = {"resource", 0, FLOE_KIND_HANDLE},
    [FLOE_VARIANT] = {"variant", 0, FLOE_KIND_HANDLE},
    [FLOE_FLOAT8_E5M2] = {"float8_e5m2", 1, FLOE_KIND_OTHER},
    [FLOE_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, FLOE_KIND_OTHER},
    [FLOE_INT4] = {"int4", 1, FLOE_KIND_OTHER},
    [FLOE_UINT4] = {"uint4", 1, FLOE_KIND_OTHER},
};

static const dtype_facts *facts_of(floe_dtype dtype) {
  return &table[(unsigned)dtype < FLOE_DTYPE_COUNT ? dtype : FLOE_NO_TYPE];
}

const char *floe_dtype_name(floe_dtype dtype) {
  const char *name = facts_of(floe_dtype_base(dtype))->name;
  return name ? name : "unknown";
}

size_t floe_dtype_size(floe_dtype dtype) {
  return facts_of(dtype)->size;
}

floe_dtype_kind floe_dtype_kind_of(floe_dtype dtype) {
  return facts_of(dtype)->kind;
}

floe_dtype floe_dtype_storage(floe_dtype dtype) {
  return facts_of(dtype)->storage ? facts_of(dtype)->storage : dtype;
}

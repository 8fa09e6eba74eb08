#include "convert/mlir/type.h"

#include "convert/graph_def/attr_import.h"

#define OPAQUE_TYPE "!tf_type.tensor"

typedef struct {
  const char *plain;
  const char *reference;
} type_names;

// By TensorFlow's DataType. The numbers are those of types that floe only passes on.
static const type_names names[] = {
    [FLOE_FLOAT32] = {"f32", "!tf_type.f32ref"},
    [FLOE_FLOAT64] = {"f64", "!tf_type.f64ref"},
    [FLOE_FLOAT16] = {"f16", "!tf_type.halfref"},
    [FLOE_BFLOAT16] = {"bf16", "!tf_type.bfloat16ref"},
    [FLOE_BOOL] = {"i1", "!tf_type.boolref"},
    [FLOE_INT4] = {"i4", "!tf_type.int4ref"},
    [FLOE_INT8] = {"i8", "!tf_type.int8ref"},
    [FLOE_INT16] = {"i16", "!tf_type.int16ref"},
    [FLOE_INT32] = {"i32", "!tf_type.int32ref"},
    [FLOE_INT64] = {"i64", "!tf_type.int64ref"},
    [FLOE_UINT4] = {"ui4", "!tf_type.uint4ref"},
    [FLOE_UINT8] = {"ui8", "!tf_type.uint8ref"},
    [FLOE_UINT16] = {"ui16", "!tf_type.uint16ref"},
    [FLOE_UINT32] = {"ui32", "!tf_type.uint32ref"},
    [FLOE_UINT64] = {"ui64", "!tf_type.uint64ref"},
    [FLOE_COMPLEX64] = {"complex<f32>", "!tf_type.complex64ref"},
    [FLOE_COMPLEX128] = {"complex<f64>", "!tf_type.complex128ref"},
    [FLOE_QINT8] = {"!tf_type.qint8", "!tf_type.qint8ref"},
    [FLOE_QINT16] = {"!tf_type.qint16", "!tf_type.qint16ref"},
    [FLOE_QINT32] = {"!tf_type.qint32", "!tf_type.qint32ref"},
    [FLOE_QUINT8] = {"!tf_type.quint8", "!tf_type.quint8ref"},
    [FLOE_QUINT16] = {"!tf_type.quint16", "!tf_type.quint16ref"},
    [FLOE_STRING] = {"!tf_type.string", "!tf_type.stringref"},
    [FLOE_RESOURCE] = {"!tf_type.resource", "!tf_type.resourceref"},
    [FLOE_VARIANT] = {"!tf_type.variant", "!tf_type.variantref"},
    [FLOE_FLOAT8_E5M2] = {"f8E5M2", "!tf_type.float8e5m2ref"},
    [FLOE_FLOAT8_E4M3FN] = {"f8E4M3FN", "!tf_type.float8e4m3fnref"},
    [26] = {"f8E4M3FNUZ", "!tf_type.float8e4m3fnuzref"},
    [27] = {"f8E4M3B11FNUZ", "!tf_type.float8e4m3b11fnuzref"},
    [28] = {"f8E5M2FNUZ", "!tf_type.float8e5m2fnuzref"},
};

static const char *name_of(floe_dtype dtype) {
  size_t base = floe_dtype_base(dtype);
  if (base >= FLOE_COUNT(names)) {
    return NULL;
  }
  return floe_dtype_is_reference(dtype) ? names[base].reference : names[base].plain;
}

bool floe_mlir_names_dtype(floe_dtype dtype) {
  return name_of(dtype) != NULL;
}

void floe_mlir_print_dtype(floe_mlir_printer *printer, floe_dtype dtype) {
  if (name_of(dtype)) {
    floe_mlir_print_text(printer, name_of(dtype));
  } else {
    floe_buffer_printf(&printer->text, "{floe.dtype = %d}", dtype);
  }
}

static floe_status read_numbered_dtype(floe_mlir_reader *reader, floe_dtype *dtype) {
  int64_t number;
  FLOE_TRY(floe_mlir_expect(reader, "floe.dtype"));
  FLOE_TRY(floe_mlir_expect(reader, "="));
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(floe_mlir_read_integer(reader, 0, INT32_MAX, &number));
  FLOE_MLIR_TRY(reader, place, floe_import_dtype((uint64_t)number, dtype));
  if (floe_mlir_accept(reader, ':')) {
    FLOE_TRY(floe_mlir_expect(reader, "i64"));
  }
  return floe_mlir_expect(reader, "}");
}

static floe_dtype accept_name(floe_mlir_reader *reader) {
  for (size_t base = 1; base < FLOE_COUNT(names); base++) {
    if (floe_mlir_accept_token(reader, names[base].plain)) {
      return (floe_dtype)base;
    }
  }
  for (size_t base = 1; base < FLOE_COUNT(names); base++) {
    if (floe_mlir_accept_token(reader, names[base].reference)) {
      return (floe_dtype)(base + FLOE_REFERENCE);
    }
  }
  return FLOE_NO_TYPE;
}

static floe_status read_named_dtype(floe_mlir_reader *reader, floe_dtype *dtype) {
  *dtype = accept_name(reader);
  if (!*dtype) {
    return floe_mlir_expected(reader, "a type");
  }
  // What TensorFlow inferred of a handle's contents is not part of a graph.
  if (floe_dtype_is(*dtype, FLOE_KIND_HANDLE) && floe_mlir_accept(reader, '<')) {
    floe_mlir_skip_to(reader, '<', '>');
    return floe_mlir_expect(reader, ">");
  }
  return FLOE_OK;
}

floe_status floe_mlir_read_dtype(floe_mlir_reader *reader, floe_dtype *dtype) {
  return floe_mlir_accept(reader, '{') ? read_numbered_dtype(reader, dtype)
                                       : read_named_dtype(reader, dtype);
}

static void print_dims(floe_mlir_printer *printer, int rank, const int64_t *dims) {
  floe_mlir_print_text(printer, rank < 0 ? "<*" : "<");
  for (int axis = 0; axis < rank; axis++) {
    floe_mlir_print_text(printer, axis ? "x" : "");
    if (dims[axis] == FLOE_UNKNOWN) {
      floe_mlir_print_text(printer, "?");
    } else {
      floe_mlir_print_integer(printer, dims[axis]);
    }
  }
}

void floe_mlir_print_shape(floe_mlir_printer *printer, const floe_attr_value *shape) {
  print_dims(printer, shape->shape.rank, shape->shape.dims);
  floe_mlir_print_text(printer, ">");
}

static floe_status read_dim(floe_mlir_reader *reader, int64_t *dim) {
  *dim = FLOE_UNKNOWN;
  return floe_mlir_accept(reader, '?') ? FLOE_OK
                                       : floe_mlir_read_integer(reader, INT64_MIN, INT64_MAX, dim);
}

floe_status floe_mlir_read_shape(floe_mlir_reader *reader, floe_attr_value *shape) {
  FLOE_VECTOR(int64_t) dims = {0};
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  bool is_ranked = !floe_mlir_accept(reader, '*');
  for (bool has_more = is_ranked && floe_mlir_peek(reader) != '>'; has_more;
       has_more = floe_mlir_accept(reader, 'x')) {
    int64_t dim;
    FLOE_MLIR_REQUIRE(reader, reader->text.next, dims.count < FLOE_MAX_ARITY,
                      "a shape has more than the limit of %d dimensions", FLOE_MAX_ARITY);
    FLOE_TRY(read_dim(reader, &dim));
    FLOE_TRY(FLOE_PUSH(reader->arena, &dims, dim));
  }
  int rank = is_ranked ? (int)dims.count : FLOE_UNKNOWN;
  *shape = (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {rank, dims.items}};
  return floe_mlir_expect(reader, ">");
}

void floe_mlir_print_tensor_type(floe_mlir_printer *printer, floe_dtype dtype,
                                 const floe_shape *shape) {
  floe_mlir_print_text(printer, "tensor");
  print_dims(printer, shape->rank, shape->dims);
  floe_mlir_print_text(printer, shape->rank ? "x" : "");
  floe_mlir_print_dtype(printer, dtype);
  floe_mlir_print_text(printer, ">");
}

static floe_status expect_times(floe_mlir_reader *reader) {
  return floe_mlir_accept(reader, 'x') ? FLOE_OK : floe_mlir_expected(reader, "'x'");
}

// What follows the word "tensor".
static floe_status read_shaped(floe_mlir_reader *reader, floe_dtype *dtype, floe_shape *shape) {
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  shape->rank = floe_mlir_accept(reader, '*') ? FLOE_UNKNOWN : 0;
  if (shape->rank) {
    FLOE_TRY(expect_times(reader));
  }
  while (shape->rank >= 0 &&
         (floe_mlir_peek(reader) == '?' || floe_mlir_is_digit(floe_mlir_peek(reader)))) {
    int64_t dim;
    const char *place = reader->text.next;
    FLOE_TRY(read_dim(reader, &dim));
    FLOE_MLIR_TRY(reader, place, floe_shape_append(shape, dim));
    FLOE_TRY(expect_times(reader));
  }
  FLOE_TRY(read_named_dtype(reader, dtype));
  return floe_mlir_expect(reader, ">");
}

floe_status floe_mlir_read_tensor_type(floe_mlir_reader *reader, floe_dtype *dtype,
                                       floe_shape *shape) {
  FLOE_TRY(floe_mlir_expect(reader, "tensor"));
  return read_shaped(reader, dtype, shape);
}

void floe_mlir_print_value_type(floe_mlir_printer *printer, floe_dtype dtype) {
  static const floe_shape any = {FLOE_UNKNOWN};
  if (name_of(dtype)) {
    floe_mlir_print_tensor_type(printer, dtype, &any);
  } else {
    floe_mlir_print_text(printer, OPAQUE_TYPE);
  }
}

floe_status floe_mlir_read_value_type(floe_mlir_reader *reader, floe_dtype *dtype) {
  floe_shape shape;
  *dtype = FLOE_NO_TYPE;
  if (floe_mlir_accept_token(reader, "tensor")) {
    return read_shaped(reader, dtype, &shape);
  }
  return floe_mlir_accept_token(reader, OPAQUE_TYPE) ? FLOE_OK : read_named_dtype(reader, dtype);
}

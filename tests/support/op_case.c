// Reads recorded cases, and judges results against them.

#include "support/op_case.h"

#include <math.h>
#include <stdlib.h>

#include "formats/tensor_proto.h"
#include "tensor/convert.h"

// The numbers of `Field` in tools/op_cases/recorder.py.
enum {
  LABEL = 1,
  GRAPH,
  FEED,
  FETCH,
  TARGET,
  INITIALIZER,
  EXPECTED,
  RUNS,
  TOLERANCE,
  REFUSED,
  STATEFUL,
  SINGLE_OP,
};

// A value this many times the usual one is an edge case, and says nothing of the others' errors.
#define OUTLIER 100

static floe_status add_tensor(floe_arena *arena, floe_bytes message, case_tensors *tensors) {
  floe_tensor *tensor;
  FLOE_TRY(floe_tensor_proto_read(NULL, message, &tensor));
  FLOE_TRY(floe_arena_own(arena, tensor, floe_tensor_disown));
  FLOE_TRY(floe_tensor_load(tensor));
  return FLOE_PUSH(arena, tensors, tensor);
}

static floe_status add_name(floe_arena *arena, floe_bytes name, floe_names *names) {
  const char *text;
  FLOE_TRY(floe_arena_text(arena, name, &text));
  return FLOE_PUSH(arena, names, text);
}

static floe_status read_field(floe_arena *arena, const floe_field *field, op_case *test) {
  switch (field->tag >> 3) {
  case LABEL:
    return floe_arena_text(arena, field->bytes, &test->label);
  case FEED:
    return add_tensor(arena, field->bytes, &test->feeds);
  case EXPECTED:
    return add_tensor(arena, field->bytes, &test->expected);
  case FETCH:
    return add_name(arena, field->bytes, &test->fetches);
  case TARGET:
    return add_name(arena, field->bytes, &test->targets);
  case INITIALIZER:
    return add_name(arena, field->bytes, &test->initializers);
  case GRAPH:
    test->graph = field->bytes;
    return FLOE_OK;
  case RUNS:
    test->runs = field->value;
    return FLOE_OK;
  case TOLERANCE:
    test->tolerance = floe_field_float(field);
    return FLOE_OK;
  case REFUSED:
    test->is_refused = true;
    return FLOE_OK;
  case STATEFUL:
    test->is_stateful = true;
    return FLOE_OK;
  case SINGLE_OP:
    test->is_single_op = true;
    return FLOE_OK;
  default:
    return floe_wire_malformed();
  }
}

floe_status read_op_cases(floe_arena *arena, const char *path, op_cases *cases) {
  floe_mapping *mapping;
  FLOE_TRY(floe_mapping_open(path, &mapping));
  FLOE_TRY(floe_arena_own(arena, mapping, floe_object_release));
  floe_wire_reader file = floe_wire_read(mapping->bytes);
  floe_field entry;
  while (floe_wire_next(&file, &entry)) {
    op_case test = {.file = mapping, .runs = 1, .tolerance = -1};
    floe_wire_reader reader = floe_wire_read(entry.bytes);
    floe_field field;
    while (floe_wire_next(&reader, &field)) {
      FLOE_TRY(read_field(arena, &field, &test));
    }
    FLOE_TRY(floe_wire_finish(&reader));
    FLOE_TRY(FLOE_PUSH(arena, cases, test));
  }
  return floe_wire_finish(&file);
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The largest magnitude that is no outlier. Sums that cancel have errors of this order.
static floe_status measure_scale(const double *values, int64_t count, double *scale) {
  FLOE_SCOPED_ARENA(arena);
  double *sizes;
  FLOE_TRY(FLOE_NEW(&arena, sizes, (size_t)count + 1));
  size_t kept = 0;
  for (int64_t i = 0; i < count; i++) {
    if (isfinite(values[i]) && values[i] != 0) {
      sizes[kept++] = fabs(values[i]);
    }
  }
  qsort(sizes, kept, sizeof *sizes, compare_doubles);
  double bound = OUTLIER * fmax(1, sizes[kept ? (kept - 1) / 2 : 0]);
  *scale = 0;
  for (size_t i = 0; i < kept && sizes[i] <= bound; i++) {
    *scale = sizes[i];
  }
  return FLOE_OK;
}

static double default_tolerance(floe_dtype dtype) {
  switch (dtype) {
  case FLOE_BFLOAT16:
    return 1e-2;
  case FLOE_FLOAT16:
    return 2e-3;
  case FLOE_FLOAT64:
  case FLOE_COMPLEX128:
    return 1e-12;
  default:
    return 1e-5;
  }
}

static floe_status compare_floats(floe_tensor *actual, floe_tensor *expected, double tolerance) {
  int parts = floe_dtype_is(actual->dtype, FLOE_KIND_COMPLEX) ? 2 : 1;
  FLOE_SCOPED_TENSOR(wide_actual);
  FLOE_SCOPED_TENSOR(wide_expected);
  FLOE_TRY(floe_tensor_convert(actual, parts == 2 ? FLOE_COMPLEX128 : FLOE_FLOAT64, &wide_actual));
  FLOE_TRY(floe_tensor_convert(expected, wide_actual->dtype, &wide_expected));
  const double *got = wide_actual->data;
  const double *wanted = wide_expected->data;
  double scale;
  FLOE_TRY(measure_scale(wanted, actual->count * parts, &scale));
  for (int64_t i = 0; i < actual->count * parts; i++) {
    double other_part = parts == 2 && isfinite(wanted[i ^ 1]) ? wanted[i ^ 1] : 0;
    double allowed = tolerance * (hypot(wanted[i], other_part) + scale);
    bool is_near = isfinite(wanted[i]) && fabs(got[i] - wanted[i]) <= allowed;
    FLOE_REQUIRE(is_near || got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])),
                 "element %" PRId64 "%s is %.10g, not %.10g", i / parts,
                 i % parts ? " (imaginary)" : "", got[i], wanted[i]);
  }
  return FLOE_OK;
}

static floe_status compare_strings(const floe_tensor *actual, const floe_tensor *expected) {
  const floe_bytes *got = actual->data;
  const floe_bytes *wanted = expected->data;
  for (int64_t i = 0; i < actual->count; i++) {
    FLOE_REQUIRE(floe_bytes_equal(got[i], wanted[i]),
                 "element %" PRId64 " is '%.*s' (%zu bytes), not '%.*s' (%zu bytes)", i,
                 FLOE_SHOW(got[i]), got[i].size, FLOE_SHOW(wanted[i]), wanted[i].size);
  }
  return FLOE_OK;
}

static floe_status compare_integers(const floe_tensor *actual, const floe_tensor *expected,
                                    double allowed) {
  size_t size = floe_dtype_size(actual->dtype);
  for (int64_t i = 0; i < actual->count; i++) {
    size_t offset = (size_t)i * size;
    if (memcmp((char *)actual->data + offset, (char *)expected->data + offset, size) == 0) {
      continue;
    }
    FLOE_REQUIRE(floe_dtype_converts(actual->dtype), "element %" PRId64 " differs", i);
    double got = floe_tensor_number(actual, i);
    double wanted = floe_tensor_number(expected, i);
    FLOE_REQUIRE(allowed >= 1 && fabs(got - wanted) <= allowed,
                 "element %" PRId64 " is %.0f, not %.0f", i, got, wanted);
  }
  return FLOE_OK;
}

floe_status compare_with_expected(floe_tensor *actual, floe_tensor *expected, float tolerance) {
  floe_dtype dtype = expected->dtype;
  FLOE_REQUIRE(actual->dtype == dtype, "it is %s, not %s", floe_dtype_name(actual->dtype),
               floe_dtype_name(dtype));
  FLOE_REQUIRE(floe_shape_equal(&actual->shape, &expected->shape), "its shape is %s, not %s",
               floe_shape_show(&actual->shape).text, floe_shape_show(&expected->shape).text);
  if (isinf(tolerance)) {
    return FLOE_OK;
  }
  if (dtype == FLOE_STRING) {
    return compare_strings(actual, expected);
  }
  if (floe_dtype_converts(dtype) && floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    bool is_given = tolerance >= 0 && tolerance < 1;
    return compare_floats(actual, expected, is_given ? tolerance : default_tolerance(dtype));
  }
  return compare_integers(actual, expected, tolerance);
}

// The cross product of vectors of three elements.

#include "ops/math/elementwise.h"

#define CROSS(dtype, type, name)                                                                   \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < result->count; i++) {                                                  \
      const type *a = (const type *)call->in[0]->data + i / 3 * 3;                                 \
      const type *b = (const type *)call->in[1]->data + i / 3 * 3;                                 \
      __typeof__(*a * 1L) next = a[(i + 1) % 3];                                                   \
      __typeof__(*a * 1L) last = a[(i + 2) % 3];                                                   \
      ((type *)result->data)[i] = (type)(next * b[(i + 2) % 3] - last * b[(i + 1) % 3]);           \
    }                                                                                              \
    return FLOE_OK;

static floe_status cross_shape(floe_call *call) {
  const floe_shape *shape = &call->shapes[0];
  FLOE_TRY(floe_shape_same(call));
  FLOE_REQUIRE(shape->rank > 0 && floe_dim_compatible(shape->dims[shape->rank - 1], 3),
               "shape %s is not that of vectors of three", floe_shape_show(shape).text);
  return FLOE_OK;
}

static floe_status cross(floe_call *call) {
  floe_tensor *result = call->out[0];
  switch (result->dtype) {
    FLOE_REAL_TYPES(CROSS) // NOLINT(bugprone-signed-char-misuse): int8 is a number here.
  default:
    return floe_fail_type(result->dtype);
  }
}

const floe_op floe_geometry_ops[] = {
    {"Cross", cross_shape, cross, FLOE_OP_WIDENS},
    {0},
};

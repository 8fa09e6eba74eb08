// A library with one custom op, TrimAbove: it keeps the elements of a vector that are at most its
// attribute `limit`, and says of each element whether it was kept.
//
//   cc -shared -fPIC $(pkg-config --cflags floe) custom_ops.c -o custom_ops.so
//   floe run custom_ops.mlir --op-library custom_ops.so --feed 'x=[1,9,2]'

#include <floe/custom_op.h>

enum {
  KEPT,
  MASK
};

static const char trim_signature[] = "input_arg { name: 'x' type: DT_FLOAT }"
                                     "output_arg { name: 'kept' type: DT_FLOAT }"
                                     "output_arg { name: 'mask' type: DT_BOOL }"
                                     "attr { name: 'limit' type: 'float' default_value { f: 1 } }";

// How many elements are kept depends on their values, so the rule leaves that open.
static bool trim_shape(floe_custom_call *call) {
  const floe_custom_tensor *x = &call->inputs[0];
  if (x->rank != 1) {
    return call->report_error(call, "x must be a vector, not of rank %d", x->rank);
  }
  const int64_t unknown = -1;
  return call->set_shape(call, KEPT, 1, &unknown) && call->set_shape(call, MASK, 1, x->dims);
}

static bool trim(floe_custom_call *call) {
  const floe_custom_tensor *attribute = call->attribute(call, "limit", FLOE_FLOAT32);
  bool *mask = call->output(call, MASK);
  if (!attribute || !mask) {
    return false;
  }
  const float limit = *(const float *)attribute->data;
  const float *x = call->inputs[0].data;
  int64_t kept_count = 0;
  for (int64_t i = 0; i < call->inputs[0].count; i++) {
    mask[i] = x[i] <= limit;
    kept_count += mask[i];
  }

  call->set_shape(call, KEPT, 1, &kept_count);
  float *kept = call->output(call, KEPT);
  if (!kept) {
    return false;
  }
  for (int64_t i = 0; i < call->inputs[0].count; i++) {
    if (mask[i]) {
      *kept++ = x[i];
    }
  }
  return true;
}

const floe_custom_op *floe_custom_ops_v1(void) {
  static const floe_custom_op ops[] = {
      {.name = "TrimAbove",
       .signature = trim_signature,
       .shape = trim_shape,
       .evaluate = trim,
       .is_pure = true},
      {0},
  };
  return ops;
}

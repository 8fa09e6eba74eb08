#include "ops/nn/fused_tail.h"

#include <math.h>

#define FIRST_ARGUMENT 2

static const struct {
  const char *name;
  floe_activation activation;
} activations[] = {
    {"Relu", FLOE_ACTIVATION_RELU},
    {"Relu6", FLOE_ACTIVATION_CLAMP},
    {"LeakyRelu", FLOE_ACTIVATION_LEAKY_RELU},
    {"Elu", FLOE_ACTIVATION_NONE},
    {"Tanh", FLOE_ACTIVATION_TANH},
    {"Sigmoid", FLOE_ACTIVATION_SIGMOID},
    {"GeluExact", FLOE_ACTIVATION_GELU},
    {"GeluApproximate", FLOE_ACTIVATION_GELU_TANH},
    {"_FusedHardSwish", FLOE_ACTIVATION_HARD_SWISH},
    {"_MklSwish", FLOE_ACTIVATION_SWISH},
};

// Steps over the next of the fused ops if it is `name`.
static bool accept(const floe_attr_value *ops, size_t *next, const char *name) {
  bool matches = *next < ops->list.count && floe_bytes_is(ops->list.items[*next].string, name);
  *next += matches;
  return matches;
}

floe_status floe_fused_tail_prepare(const floe_kernel *kernel, floe_fused_tail *tail) {
  const floe_attr_value *ops = floe_node_attr(kernel->node, "fused_ops");
  FLOE_REQUIRE(ops && ops->kind == FLOE_ATTR_LIST && ops->list.count, "'fused_ops' is empty");
  for (int i = 0; i < kernel->in_count; i++) {
    if (!floe_dtype_is(kernel->in_types[i], FLOE_KIND_FLOAT) ||
        kernel->in_types[i] == FLOE_FLOAT64) {
      return floe_fail_type(kernel->in_types[i]);
    }
  }
  size_t next = 0;
  tail->vectors = accept(ops, &next, "BiasAdd") ? 1 : accept(ops, &next, "FusedBatchNorm") ? 4 : 0;
  tail->has_residual = accept(ops, &next, "Add");
  tail->epsilon = floe_node_attr(kernel->node, "epsilon")->real;
  tail->epilogue =
      (floe_epilogue){.high = 6, .slope = floe_node_attr(kernel->node, "leakyrelu_alpha")->real};
  for (size_t i = 0; i < FLOE_COUNT(activations); i++) {
    if (accept(ops, &next, activations[i].name)) {
      tail->epilogue.activation = activations[i].activation;
      tail->has_elu = activations[i].activation == FLOE_ACTIVATION_NONE;
      break;
    }
  }
  if (next < ops->list.count) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot run the fused op '%.*s' in this place",
                     FLOE_SHOW(ops->list.items[next].string));
  }
  int arguments = tail->vectors + tail->has_residual;
  FLOE_REQUIRE(kernel->in_count == FIRST_ARGUMENT + arguments,
               "its fused ops take %d arguments, not %d", arguments,
               kernel->in_count - FIRST_ARGUMENT);
  return FLOE_OK;
}

floe_status floe_fused_tail_check(const floe_call *call, const floe_fused_tail *tail,
                                  int64_t channels) {
  for (int i = 0; i < tail->vectors; i++) {
    const floe_shape *shape = floe_call_shape(call, FIRST_ARGUMENT + i);
    FLOE_REQUIRE(floe_dim_compatible(floe_shape_count(shape), channels),
                 "argument %d must have a value for each of %" PRId64 " channels, not shape %s", i,
                 channels, floe_shape_show(shape).text);
  }
  const floe_shape *last = floe_call_shape(call, call->in_count - 1);
  FLOE_REQUIRE(!tail->has_residual || floe_shape_compatible(last, &call->shapes[0]),
               "it cannot add shape %s to its result of shape %s", floe_shape_show(last).text,
               floe_shape_show(&call->shapes[0]).text);
  return FLOE_OK;
}

floe_status floe_fused_tail_epilogue(const floe_call *call, const floe_fused_tail *tail,
                                     floe_epilogue *epilogue) {
  floe_tensor *const *arguments = call->in + FIRST_ARGUMENT;
  *epilogue = tail->epilogue;
  epilogue->residual = tail->has_residual ? arguments[tail->vectors]->data : NULL;
  if (tail->vectors == 1) {
    epilogue->bias = arguments[0]->data;
  } else if (tail->vectors) {
    int64_t channels = arguments[0]->count;
    const float *gain = arguments[0]->data;
    const float *offset = arguments[1]->data;
    const float *mean = arguments[2]->data;
    const float *variance = arguments[3]->data;
    float *scale;
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), scale, 2 * (size_t)channels));
    for (int64_t i = 0; i < channels; i++) {
      scale[i] = gain[i] / sqrtf(variance[i] + tail->epsilon);
      scale[channels + i] = offset[i] - mean[i] * scale[i];
    }
    epilogue->scale = scale;
    epilogue->bias = scale + channels;
  }
  return FLOE_OK;
}

void floe_fused_tail_finish(const floe_call *call, const floe_fused_tail *tail) {
  float *values = call->out[0]->data;
  for (int64_t i = 0; tail->has_elu && i < call->out[0]->count; i++) {
    values[i] = values[i] < 0 ? expm1f(values[i]) : values[i];
  }
}

// Ops that give a value or pass one on.

#include "ops/call.h"

#define PASSES (FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE | FLOE_OP_ANY_RANK)
#define FORWARDS (PASSES | FLOE_OP_FORWARDS | FLOE_OP_MOVES)

typedef struct {
  floe_tensor *value;
  floe_dtype dtype;
} constant_attrs;

static const floe_attr_field constant_fields[] = {
    FLOE_FIELD(constant_attrs, value), FLOE_FIELD(constant_attrs, dtype), {0}};

static floe_status prepare_constant(floe_kernel *kernel) {
  const constant_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(attrs->value->dtype == attrs->dtype, "its value is %s, but its type is %s",
               floe_dtype_name(attrs->value->dtype), floe_dtype_name(attrs->dtype));
  return FLOE_OK;
}

static floe_status constant_shape(floe_call *call) {
  call->shapes[0] = ((const constant_attrs *)call->attrs)->value->shape;
  return FLOE_OK;
}

static floe_status constant(floe_call *call) {
  floe_call_forward(call, 0, ((const constant_attrs *)call->attrs)->value);
  return FLOE_OK;
}

static floe_status placeholder_shape(floe_call *call) {
  call->shapes[0] = floe_placeholder_shape(call->kernel->node);
  return FLOE_OK;
}

static floe_status placeholder(floe_call *call) {
  (void)call;
  return floe_fail(FLOE_INVALID, "nothing is fed to this placeholder");
}

static floe_status forward_shapes(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = *floe_call_shape(call, i);
  }
  return FLOE_OK;
}

static floe_status forward(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    floe_call_forward(call, i, call->in[i]);
  }
  return FLOE_OK;
}

const floe_op floe_identity_ops[] = {
    {"Const", constant_shape, constant, PASSES, constant_fields, prepare_constant},
    {"HostConst", constant_shape, constant, PASSES, constant_fields, prepare_constant},
    {"Placeholder", placeholder_shape, placeholder, PASSES},
    {"PlaceholderV2", placeholder_shape, placeholder, PASSES},
    {"PlaceholderWithDefault", placeholder_shape, forward, PASSES},
    {"NoOp", NULL, forward},
    {"Identity", forward_shapes, forward, FORWARDS | FLOE_OP_ALIASES},
    {"IdentityN", forward_shapes, forward, FORWARDS},
    {"RefIdentity", forward_shapes, forward, FORWARDS},
    {"Snapshot", forward_shapes, forward, FORWARDS},
    {"DeepCopy", forward_shapes, forward, FORWARDS},
    {"StopGradient", forward_shapes, forward, FORWARDS | FLOE_OP_ALIASES},
    {"PreventGradient", forward_shapes, forward, FORWARDS | FLOE_OP_ALIASES},
    {"GuaranteeConst", forward_shapes, forward, FORWARDS},
    {"DebugGradientIdentity", forward_shapes, forward, FORWARDS},
    {0},
};

// _FloeLayerNorm: a norm over the last axis.
//
//   result = (x - mean) / sqrt(variance + epsilon) * gain + offset
//
// Without `is_centered` the mean counts as 0, which makes it a root-mean-square norm.

#include "kernels/nn/layer_norm.h"
#include "ir/fused_ops.h"
#include "ops/call.h"

// The fewest elements that are worth handing to another thread.
#define GRAIN 8192

typedef struct {
  float epsilon;
  bool is_centered;
  int64_t has_gain;
  int64_t has_offset;
} norm_attrs;

static const floe_attr_field norm_fields[] = {FLOE_FIELD(norm_attrs, epsilon),
                                              FLOE_FIELD(norm_attrs, is_centered),
                                              FLOE_FIELD(norm_attrs, has_gain),
                                              FLOE_FIELD(norm_attrs, has_offset),
                                              {0}};

static floe_status norm_shape(floe_call *call) {
  const floe_shape *shape = floe_call_shape(call, 0);
  bool fits = shape->rank > 0;
  for (int i = 1; fits && i < call->in_count; i++) {
    fits = floe_dim_compatible(shape->dims[shape->rank - 1], call->in[i]->count);
  }
  FLOE_REQUIRE(fits, "an input of shape %s does not fit the norm", floe_shape_show(shape).text);
  return floe_shape_of_first(call);
}

static floe_status normalize(floe_call *call) {
  const norm_attrs *attrs = call->attrs;
  const floe_tensor *input = call->in[0];
  const floe_machine *machine = floe_call_machine(call);
  floe_layer_norm norm = {input->data,
                          call->out[0]->data,
                          input->shape.dims[input->shape.rank - 1],
                          attrs->has_gain ? call->in[1]->data : NULL,
                          attrs->has_offset ? call->in[call->in_count - 1]->data : NULL,
                          attrs->epsilon,
                          attrs->is_centered};
  floe_parallel(machine->threads, input->count / norm.length, GRAIN / norm.length,
                FLOE_PICK_TUNED(machine->isa, floe_normalize_rows), &norm);
  return FLOE_OK;
}

const floe_op floe_layer_norm_ops[] = {
    {FLOE_LAYER_NORM_OP, norm_shape, normalize, FLOE_OP_IN_PLACE, norm_fields},
    {0},
};

#include "ops/fused/layer_norm.h"

#include "kernels/nn/layer_norm.h"
#include "ops/call.h"

// The fewest elements that are worth handing to another thread.
#define GRAIN 8192

typedef struct {
  float epsilon;
  bool is_centered;
  floe_tensor *gain;
  floe_tensor *offset;
} norm_attrs;

static const floe_attr_field norm_fields[] = {FLOE_FIELD(norm_attrs, epsilon),
                                              FLOE_FIELD(norm_attrs, is_centered),
                                              FLOE_FIELD(norm_attrs, gain),
                                              FLOE_FIELD(norm_attrs, offset),
                                              {0}};

static floe_status norm_shape(floe_call *call) {
  const norm_attrs *attrs = call->attrs;
  const floe_shape *shape = floe_call_shape(call, 0);
  const floe_tensor *vector = attrs->gain ? attrs->gain : attrs->offset;
  FLOE_REQUIRE(shape->rank > 0 &&
                   (!vector || floe_dim_compatible(shape->dims[shape->rank - 1], vector->count)),
               "an input of shape %s does not fit the norm", floe_shape_show(shape).text);
  return floe_shape_of_first(call);
}

static floe_status normalize(floe_call *call) {
  const norm_attrs *attrs = call->attrs;
  const floe_tensor *input = call->in[0];
  const floe_machine *machine = floe_call_machine(call);
  floe_layer_norm norm = {input->data,
                          call->out[0]->data,
                          input->shape.dims[input->shape.rank - 1],
                          attrs->gain ? attrs->gain->data : NULL,
                          attrs->offset ? attrs->offset->data : NULL,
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

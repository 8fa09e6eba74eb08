// One row of a tensor, as a view: what a plan makes of reading a list that came from that tensor.

#include "ir/fused_ops.h"
#include "ops/state/sequence.h"

static floe_status row_shape(floe_call *call) {
  FLOE_REQUIRE(call->in[1]->shape.rank <= 0, "the index must be a scalar, not of shape %s",
               floe_shape_show(floe_call_shape(call, 1)).text);
  return floe_shape_of_row(floe_call_shape(call, 0), &call->shapes[0]);
}

static floe_status row(floe_call *call) {
  int64_t index = *(const int32_t *)call->in[1]->data;
  int64_t count = call->in[0]->shape.dims[0];
  FLOE_REQUIRE(index >= 0 && index < count,
               "index %" PRId64 " is outside a tensor list of %" PRId64 " elements", index, count);
  int64_t offset = index * floe_shape_count(&call->shapes[0]);
  return floe_pool_view(&call->context->pool, call->in[0], offset, &call->shapes[0], call->out);
}

const floe_op floe_row_ops[] = {
    {FLOE_ROW_OP, row_shape, row, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK},
    {0},
};

// XLA's slices, with which decoders read and write their caches. A window that would reach past the
// tensor is moved back inside it.

#include "ops/array/region.h"

// Narrows all of operand 0 to a window of `size` that starts where operand `starts` says.
static floe_status place_window(const floe_call *call, int starts, const floe_shape *size,
                                floe_region *window) {
  const floe_shape *whole = floe_call_shape(call, 0);
  floe_ints corner;
  FLOE_TRY(floe_call_ints(call, starts, &corner));
  FLOE_REQUIRE(size->rank == whole->rank && corner.count == whole->rank,
               "the window must have a start and a size for each axis of shape %s",
               floe_shape_show(whole).text);
  floe_region_whole(window, whole);
  for (int axis = 0; axis < whole->rank; axis++) {
    int64_t last = whole->dims[axis] - size->dims[axis];
    FLOE_REQUIRE(last >= 0, "a window of shape %s does not fit into shape %s",
                 floe_shape_show(size).text, floe_shape_show(whole).text);
    floe_region_narrow(window, axis, FLOE_MAX(FLOE_MIN(corner.items[axis], last), 0),
                       size->dims[axis], 1);
  }
  return FLOE_OK;
}

static floe_status slice_shape(floe_call *call) {
  return floe_call_dims(call, 2, &call->shapes[0]);
}

static floe_status slice(floe_call *call) {
  floe_region window;
  FLOE_TRY(place_window(call, 1, &call->shapes[0], &window));
  return floe_region_result(call, 0, call->in[0], &window);
}

static floe_status update(floe_call *call) {
  floe_region window;
  floe_region source;
  FLOE_TRY(place_window(call, 2, floe_call_shape(call, 1), &window));
  FLOE_TRY(floe_result_to_change(call, 0));
  floe_region_whole(&source, floe_call_shape(call, 1));
  floe_region_copy(call, call->out[0], &window, call->in[1]->data, &source);
  return FLOE_OK;
}

const floe_op floe_dynamic_slice_ops[] = {
    {"XlaDynamicSlice", slice_shape, slice, FLOE_OP_OWN_RESULTS},
    {"XlaDynamicUpdateSlice", floe_shape_of_first, update, FLOE_OP_OWN_RESULTS},
    {0},
};

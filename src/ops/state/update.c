// Ops that change a variable of either kind in place.

#include "ops/state/update.h"
#include "ops/array/gather.h"
#include "ops/array/region.h"
#include "ops/array/scatter.h"
#include "ops/array/slice.h"

floe_status floe_update_typed_variable(floe_call *call, int operand, floe_dtype dtype,
                                       floe_value_change *change, void *argument) {
  floe_variable *variable;
  floe_tensor *value;
  FLOE_TRY(floe_call_object(call, operand, &floe_variable_class, &variable));
  FLOE_REQUIRE(variable->dtype == dtype, "variable '%s' holds %s, not %s", variable->name,
               floe_dtype_name(variable->dtype), floe_dtype_name(dtype));
  FLOE_TRY(floe_variable_begin_update(variable, &value));
  floe_status status = change(call, value, argument);
  // New strings point into an operand. Where they cannot be copied, the value is given up.
  floe_status sealing = floe_tensor_seal(value);
  if (sealing) {
    floe_tensor_clear(&variable->value);
    floe_status_free(status);
    status = sealing;
  }
  floe_variable_end_update(variable);
  if (call->out_count && !call->out[0] && floe_dtype_is_reference(call->out_types[0])) {
    floe_call_forward(call, 0, call->in[0]);
  }
  return status;
}

floe_status floe_update_variable(floe_call *call, int operand, floe_value_change *change,
                                 void *argument) {
  floe_dtype dtype = call->in_count > 1 ? call->in[call->in_count - 1]->dtype : call->out_types[0];
  return floe_update_typed_variable(call, operand, dtype, change, argument);
}

static floe_status change_all(floe_call *call, floe_tensor *value, void *argument) {
  (void)argument;
  FLOE_REQUIRE(floe_shape_equal(&value->shape, floe_call_shape(call, 1)),
               "the variable has shape %s, and its update %s", floe_shape_show(&value->shape).text,
               floe_shape_show(floe_call_shape(call, 1)).text);
  return floe_combine(floe_call_combination(call), value->dtype, value->data, call->in[1]->data,
                      value->count);
}

static floe_status change_rows(floe_call *call, floe_tensor *value, void *argument) {
  (void)argument;
  return floe_scatter_rows(call, 1, value);
}

static floe_status change_tuples(floe_call *call, floe_tensor *value, void *argument) {
  (void)argument;
  return floe_scatter_tuples(call, 1, value);
}

static floe_status change_slice(floe_call *call, floe_tensor *value, void *argument) {
  (void)argument;
  return floe_slice_assign(call, value);
}

typedef struct {
  int64_t limit;
} count_attrs;

static const floe_attr_field count_fields[] = {FLOE_FIELD(count_attrs, limit), {0}};

static floe_status change_count(floe_call *call, floe_tensor *value, void *argument) {
  (void)argument;
  FLOE_REQUIRE(value->shape.rank == 0, "a counter must be a scalar, not of shape %s",
               floe_shape_show(&value->shape).text);
  int64_t count = floe_tensor_integer(value, 0);
  int64_t limit = ((const count_attrs *)call->attrs)->limit;
  FLOE_REQUIRE(count < limit, "the counter has reached its limit of %" PRId64, limit);
  floe_store_integers(call->out[0], &count);
  floe_store_integers(value, &(int64_t){count + 1});
  return FLOE_OK;
}

static floe_status update_all(floe_call *call) {
  return floe_update_variable(call, 0, change_all, NULL);
}

static floe_status update_rows(floe_call *call) {
  return floe_update_variable(call, 0, change_rows, NULL);
}

static floe_status update_tuples(floe_call *call) {
  return floe_update_variable(call, 0, change_tuples, NULL);
}

static floe_status update_slice(floe_call *call) {
  return floe_update_variable(call, 0, change_slice, NULL);
}

static floe_status count_up(floe_call *call) {
  return floe_update_variable(call, 0, change_count, NULL);
}

// The op on a reference variable, and its twin on a resource.
#define BOTH_KINDS(name, evaluate, ...)                                                            \
  {name, NULL, evaluate, FLOE_OP_WRITES, __VA_ARGS__}, {                                           \
    "Resource" name, NULL, evaluate, FLOE_OP_WRITES, __VA_ARGS__                                   \
  }

const floe_op floe_update_ops[] = {
    {"AssignAdd", NULL, update_all, FLOE_OP_WRITES, FLOE_COMBINES(ADD)},
    {"AssignSub", NULL, update_all, FLOE_OP_WRITES, FLOE_COMBINES(SUBTRACT)},
    {"AssignAddVariableOp", NULL, update_all, FLOE_OP_WRITES, FLOE_COMBINES(ADD)},
    {"AssignSubVariableOp", NULL, update_all, FLOE_OP_WRITES, FLOE_COMBINES(SUBTRACT)},
    BOTH_KINDS("ScatterUpdate", update_rows, FLOE_COMBINES(REPLACE)),
    BOTH_KINDS("ScatterAdd", update_rows, FLOE_COMBINES(ADD)),
    BOTH_KINDS("ScatterSub", update_rows, FLOE_COMBINES(SUBTRACT)),
    BOTH_KINDS("ScatterMul", update_rows, FLOE_COMBINES(MULTIPLY)),
    BOTH_KINDS("ScatterDiv", update_rows, FLOE_COMBINES(DIVIDE)),
    BOTH_KINDS("ScatterMin", update_rows, FLOE_COMBINES(MINIMUM)),
    BOTH_KINDS("ScatterMax", update_rows, FLOE_COMBINES(MAXIMUM)),
    BOTH_KINDS("ScatterNdUpdate", update_tuples, floe_index_fields, FLOE_COMBINES(REPLACE)),
    BOTH_KINDS("ScatterNdAdd", update_tuples, floe_index_fields, FLOE_COMBINES(ADD)),
    BOTH_KINDS("ScatterNdSub", update_tuples, floe_index_fields, FLOE_COMBINES(SUBTRACT)),
    BOTH_KINDS("ScatterNdMin", update_tuples, floe_index_fields, FLOE_COMBINES(MINIMUM)),
    BOTH_KINDS("ScatterNdMax", update_tuples, floe_index_fields, FLOE_COMBINES(MAXIMUM)),
    BOTH_KINDS("StridedSliceAssign", update_slice, floe_slice_fields),
    {"CountUpTo", floe_shape_scalars, count_up, FLOE_OP_WRITES | FLOE_OP_ANY_RANK, count_fields},
    {"ResourceCountUpTo", floe_shape_scalars, count_up, FLOE_OP_WRITES | FLOE_OP_ANY_RANK,
     count_fields},
    {0},
};

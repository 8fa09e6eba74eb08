// Naming, reading and assigning variables of both kinds.

#include "ops/call.h"
#include "tensor/convert.h"

#define LENDS (FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE | FLOE_OP_ANY_RANK)

typedef struct {
  floe_dtype dtype;
  bool validate_shape;
  floe_handle_cache handle;
} variable_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(variable_attrs, dtype), FLOE_FIELD(variable_attrs, validate_shape), {0}};

static floe_status prepare_handle(floe_kernel *kernel) {
  return floe_prepare_handle_cache(kernel, &((variable_attrs *)kernel->attrs)->handle);
}

static floe_status name_variable(floe_call *call) {
  variable_attrs *attrs = call->attrs;
  return floe_call_named_resource(call, &attrs->handle, floe_variable_make);
}

static floe_status read_operand(floe_call *call, int operand, floe_tensor **value) {
  floe_variable *variable;
  FLOE_TRY(floe_call_object(call, operand, &floe_variable_class, &variable));
  return floe_variable_read(variable, value);
}

static floe_status read_variable(floe_call *call) {
  FLOE_TRY(read_operand(call, 0, &call->out[0]));
  FLOE_REQUIRE(call->out[0]->dtype == call->out_types[0], "the variable holds %s, not %s",
               floe_dtype_name(call->out[0]->dtype), floe_dtype_name(call->out_types[0]));
  return FLOE_OK;
}

static floe_status variable_shape(floe_call *call) {
  FLOE_SCOPED_TENSOR(value);
  FLOE_TRY(read_operand(call, 0, &value));
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(value->shape.rank)));
  floe_convert(call->out_types[0], call->out[0]->data, FLOE_INT64, value->shape.dims,
               value->shape.rank);
  return FLOE_OK;
}

static floe_status is_initialized(floe_call *call) {
  FLOE_SCOPED_TENSOR(value);
  FLOE_TRY(floe_status_forgive(read_operand(call, 0, &value)));
  *(bool *)call->out[0]->data = value != NULL;
  return FLOE_OK;
}

// A reference variable has its declared shape even before it has a value.
static floe_status check_shape(floe_call *call) {
  FLOE_SCOPED_TENSOR(old);
  FLOE_TRY(floe_status_forgive(read_operand(call, 0, &old)));
  const floe_node *source = floe_node_input(call->kernel->node, 0)->node;
  bool is_declared = call->out_count && floe_node_has_trait(source, FLOE_OP_NAMES_RESOURCE);
  floe_shape shape = old ? old->shape : is_declared ? floe_variable_shape(source) : *FLOE_ANY_SHAPE;
  FLOE_REQUIRE(floe_shape_compatible(&shape, floe_call_shape(call, 1)),
               "the variable has shape %s, and is given %s", floe_shape_show(&shape).text,
               floe_shape_show(floe_call_shape(call, 1)).text);
  return FLOE_OK;
}

static floe_status assign(floe_call *call) {
  floe_variable *variable;
  FLOE_TRY(floe_call_object(call, 0, &floe_variable_class, &variable));
  if (((const variable_attrs *)call->attrs)->validate_shape) {
    FLOE_TRY(check_shape(call));
  }
  FLOE_TRY(floe_variable_assign(variable, call->in[1]));
  if (call->out_count) {
    floe_call_forward(call, 0, call->in[0]);
  }
  return FLOE_OK;
}

// Only says how TensorFlow should lock the variable.
static floe_status leave_alone(floe_call *call) {
  (void)call;
  return FLOE_OK;
}

const floe_op floe_variable_ops[] = {
    {"VarHandleOp", NULL, name_variable, LENDS | FLOE_OP_NAMES_RESOURCE, fields, prepare_handle},
    {"Variable", NULL, name_variable, LENDS | FLOE_OP_NAMES_RESOURCE, fields, prepare_handle},
    {"VariableV2", NULL, name_variable, LENDS | FLOE_OP_NAMES_RESOURCE, fields, prepare_handle},
    {"ReadVariableOp", NULL, read_variable, LENDS | FLOE_OP_READS},
    {"VariableShape", NULL, variable_shape, FLOE_OP_READS},
    {"VarIsInitializedOp", floe_shape_scalars, is_initialized, FLOE_OP_READS | FLOE_OP_ANY_RANK},
    {"IsVariableInitialized", floe_shape_scalars, is_initialized, FLOE_OP_READS | FLOE_OP_ANY_RANK},
    {"AssignVariableOp", NULL, assign, LENDS | FLOE_OP_WRITES, fields},
    {"Assign", NULL, assign, LENDS | FLOE_OP_WRITES, fields},
    {"DisableCopyOnRead", NULL, leave_alone, FLOE_OP_READS},
    {0},
};

#include "compile/input_node.h"

#include "analysis/inputs_outputs.h"
#include "formats/tensor_proto.h"

floe_status floe_input_build(floe_graph *graph, const char *wish, floe_dtype dtype,
                             const floe_shape *shape, floe_node **input) {
  floe_attr_value declared;
  FLOE_TRY(floe_attr_shape(&graph->module->arena, shape, &declared));
  floe_attrs attrs = FLOE_ATTRS({"dtype", floe_attr_type(dtype)}, {"shape", declared});
  FLOE_TRY(floe_build(graph, wish, &(floe_node_spec){"Placeholder", .attrs = attrs}, input));
  (*input)->is_pinned = true;
  return FLOE_OK;
}

floe_status floe_input_set_default(floe_node *input, floe_value *value) {
  floe_attrs attrs = FLOE_ATTRS({"dtype", *floe_node_attr(input, "dtype")},
                                {"shape", *floe_node_attr(input, "shape")});
  input->is_fed = true;
  return floe_node_become(input,
                          &(floe_node_spec){"PlaceholderWithDefault", FLOE_INPUTS(value), attrs});
}

static bool fits(const floe_tensor *tensor, const floe_node *input) {
  floe_shape shape = floe_placeholder_shape(input);
  return tensor->dtype == input->outputs[0].dtype && floe_shape_compatible(&shape, &tensor->shape);
}

floe_status floe_input_read_default(floe_node *input, floe_bytes tensor_proto) {
  FLOE_SCOPED_TENSOR(tensor);
  floe_node *constant;
  FLOE_TRY_IN(floe_tensor_proto_read(NULL, tensor_proto, &tensor), "its default");
  if (!fits(tensor, input)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_constant_beside(input, "default", tensor, &constant));
  return floe_input_set_default(input, constant->outputs);
}

floe_status floe_input_set_shape(floe_node *input, const floe_shape *shape) {
  floe_attr_value declared;
  FLOE_TRY(floe_attr_shape(&input->graph->module->arena, shape, &declared));
  FLOE_TRY(floe_node_set_attr(input, "shape", declared));
  const floe_tensor *constant = floe_constant_default(input);
  if (!floe_node_has_default(input) || (constant && fits(constant, input))) {
    return FLOE_OK;
  }
  floe_attrs attrs = FLOE_ATTRS({"dtype", *floe_node_attr(input, "dtype")}, {"shape", declared});
  input->is_fed = false;
  return floe_node_become(input, &(floe_node_spec){"Placeholder", .attrs = attrs});
}

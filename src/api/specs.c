#include "api/specs.h"

#include "analysis/ends.h"

static bool has_default(const floe_module *module, const floe_endpoint *input) {
  floe_bytes name = floe_split_tensor_name(floe_bytes_of(input->tensor), &(int){0});
  const floe_node *node = floe_graph_find(module->main, name);
  return input->default_value.size || (node && floe_node_has_default(node));
}

static floe_status describe(floe_module *module, floe_endpoints endpoints, bool are_inputs,
                            floe_arena *arena, floe_tensor_specs *specs) {
  floe_dense_endpoints dense = {0};
  floe_tensor_spec *items;
  FLOE_TRY(floe_endpoints_flatten(module, endpoints, arena, &dense));
  FLOE_TRY(FLOE_NEW(arena, items, dense.count));
  *specs = (floe_tensor_specs){items};
  for (size_t i = 0; i < dense.count; i++) {
    const floe_endpoint *endpoint = dense.items[i];
    if (!strchr(endpoint->tensor, ':')) {
      continue;
    }
    floe_tensor_spec *spec = &items[specs->count++];
    floe_shape shape = floe_attr_as_shape(&endpoint->shape);
    spec->dtype = endpoint->dtype;
    spec->has_default = are_inputs && has_default(module, endpoint);
    FLOE_TRY(floe_spec_set_shape(arena, spec, &shape));
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(endpoint->key), &spec->key));
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(endpoint->tensor), &spec->name));
  }
  return FLOE_OK;
}

floe_status floe_specs_describe(floe_module *module, const floe_signature *signature,
                                floe_arena *arena, floe_tensor_specs *inputs,
                                floe_tensor_specs *outputs) {
  FLOE_TRY(describe(module, signature->inputs, true, arena, inputs));
  return describe(module, signature->outputs, false, arena, outputs);
}

floe_shape floe_spec_shape(const floe_tensor_spec *spec) {
  return floe_attr_as_shape(&(floe_attr_value){FLOE_ATTR_SHAPE, .shape = {spec->rank, spec->dims}});
}

floe_status floe_spec_set_shape(floe_arena *arena, floe_tensor_spec *spec,
                                const floe_shape *shape) {
  floe_attr_value copy;
  FLOE_TRY(floe_attr_shape(arena, shape, &copy));
  spec->rank = copy.shape.rank;
  spec->dims = copy.shape.dims;
  return FLOE_OK;
}

#include "session/specs.h"

#include "analysis/inputs_outputs.h"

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

floe_status floe_specs_copy(floe_arena *arena, floe_tensor_specs specs, floe_tensor_specs *copy) {
  floe_tensor_spec *items;
  FLOE_TRY(FLOE_NEW(arena, items, specs.count));
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    floe_shape shape = floe_spec_shape(spec);
    items[i] = *spec;
    FLOE_TRY(floe_spec_set_shape(arena, &items[i], &shape));
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(spec->key), &items[i].key));
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(spec->name), &items[i].name));
  }
  *copy = (floe_tensor_specs){items, specs.count};
  return FLOE_OK;
}

floe_status floe_specs_keys(floe_arena *arena, floe_tensor_specs specs, const bool *is_left_out,
                            const char *const **keys) {
  floe_names list = {0};
  for (size_t i = 0; i < specs.count; i++) {
    if (!is_left_out || !is_left_out[i]) {
      FLOE_TRY(FLOE_PUSH(arena, &list, specs.items[i].key));
    }
  }
  FLOE_TRY(FLOE_PUSH(arena, &list, NULL));
  *keys = list.items;
  return FLOE_OK;
}

void floe_specs_list(floe_tensor_specs specs, const char *side, floe_buffer *list) {
  floe_buffer_printf(list, specs.count ? "the %ss are " : "the model has no %ss", side);
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    floe_shape shape = floe_spec_shape(spec);
    floe_buffer_printf(list, "%s'%s' (%s %s)", i ? ", " : "", spec->key,
                       floe_dtype_name(spec->dtype), floe_shape_show(&shape).text);
  }
}

floe_status floe_specs_find(floe_tensor_specs specs, const char *side, const char *key,
                            size_t *index) {
  for (int is_exact = 1; is_exact >= 0; is_exact--) {
    for (*index = 0; *index < specs.count; ++*index) {
      const char *candidate = specs.items[*index].key;
      if (is_exact ? floe_text_equal(candidate, key) : floe_tensor_names_match(candidate, key)) {
        return FLOE_OK;
      }
    }
  }
  FLOE_SCOPED_BUFFER(list);
  floe_specs_list(specs, side, &list);
  return floe_fail(FLOE_NOT_FOUND, "there is no %s '%s'; %s", side, key, floe_buffer_text(&list));
}

#include "ir/instantiate.h"

#include "ir/build.h"
#include "ir/port.h"
#include "ir/verify.h"

// What a node of the source became: one node, or for an argument any number of them.
typedef struct {
  floe_node **nodes;
  int count;
} image;

typedef struct {
  const floe_function *source;
  floe_function *target;
  floe_module *module; // The target's.
  floe_arena *arena;   // The module's.
  floe_arena *scratch;
  bool is_generic;
  floe_attrs bindings;
  image *images; // By the ids of the source's nodes.
  floe_values operands;
} instantiation;

static floe_status bind_attrs(instantiation *self, floe_attrs given) {
  const floe_op_def *def = &self->source->def;
  FLOE_TRY(FLOE_NEW(self->scratch, self->bindings.items, def->attr_count));
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_def *attr = &def->attrs[i];
    const floe_attr_value *value = floe_attrs_find(given, attr->name);
    value = value ? value : attr->default_value;
    FLOE_REQUIRE(value, "attribute '%s' is not given, and has no default", attr->name);
    if (attr->type) {
      FLOE_TRY(floe_attr_def_check(attr, value));
    }
    if (value->kind == FLOE_ATTR_TENSOR) {
      // It may end up inside another attribute, where no node holds it.
      FLOE_TRY(floe_arena_own(self->arena, floe_tensor_retain(value->tensor), floe_tensor_disown));
    }
    self->bindings.items[self->bindings.count++] = (floe_attr){attr->name, *value};
  }
  return FLOE_OK;
}

static floe_status substitute_attrs(instantiation *self, floe_arena *arena, floe_attrs *attrs);

static floe_status substitute(instantiation *self, floe_attr_value *value) {
  if (!floe_attr_is_generic(value)) {
    return FLOE_OK;
  }
  if (value->kind == FLOE_ATTR_PLACEHOLDER) {
    const floe_attr_value *bound = floe_attrs_find(self->bindings, value->placeholder);
    FLOE_REQUIRE(bound, "placeholder '%s' is no attribute of the function", value->placeholder);
    *value = *bound;
    return FLOE_OK;
  }
  if (value->kind == FLOE_ATTR_FUNCTION) {
    floe_function_ref *reference;
    FLOE_TRY(FLOE_NEW(self->arena, reference, 1));
    *reference = *value->function;
    value->function = reference;
    return substitute_attrs(self, self->arena, &reference->attrs);
  }
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(self->arena, items, value->list.count));
  for (size_t i = 0; i < value->list.count; i++) {
    items[i] = value->list.items[i];
    FLOE_TRY(substitute(self, &items[i]));
  }
  value->list.items = items;
  return FLOE_OK;
}

// Replaces `attrs` by a copy in `arena`.
static floe_status substitute_attrs(instantiation *self, floe_arena *arena, floe_attrs *attrs) {
  floe_attr *items;
  FLOE_TRY(FLOE_NEW(arena, items, attrs->count));
  for (size_t i = 0; i < attrs->count; i++) {
    items[i] = attrs->items[i];
    if (self->is_generic) {
      FLOE_TRY(substitute(self, &items[i].value));
    }
  }
  attrs->items = items;
  return FLOE_OK;
}

// "list_2", or more underscores where that is taken.
static floe_status name_element(instantiation *self, floe_map *taken, int index,
                                const char **name) {
  FLOE_TRY(floe_arena_printf(self->arena, name, "%s_%d", *name, index));
  while (floe_map_find(taken, floe_bytes_of(*name)) ||
         floe_graph_find(self->source->body, floe_bytes_of(*name))) {
    FLOE_TRY(floe_arena_printf(self->arena, name, "%s_", *name));
  }
  return floe_map_put(self->scratch, taken, floe_bytes_of(*name), self);
}

// Replaces `args` by one argument of a fixed type for each of their tensors.
static floe_status expand_args(instantiation *self, floe_arg_defs *args) {
  const floe_op_def *def = &self->source->def;
  floe_dtype *types;
  floe_arg_def *singles;
  floe_map taken = {0};
  int total;
  FLOE_TRY(floe_args_expand(def, *args, self->bindings, NULL, &total));
  FLOE_TRY(FLOE_NEW(self->scratch, types, (size_t)total));
  FLOE_TRY(FLOE_NEW(self->arena, singles, (size_t)total));
  FLOE_TRY(floe_args_expand(def, *args, self->bindings, types, &total));
  for (size_t i = 0; i < args->count; i++) {
    FLOE_TRY(floe_map_put(self->scratch, &taken, floe_bytes_of(args->items[i].name), self));
  }
  size_t next = 0;
  for (size_t i = 0; i < args->count; i++) {
    const floe_arg_def *arg = &args->items[i];
    bool is_list = arg->number_attr || arg->type_list_attr;
    int count;
    FLOE_TRY(floe_arg_count(def, arg, self->bindings, &count));
    for (int index = 0; index < count; index++, next++) {
      singles[next] = (floe_arg_def){arg->name, floe_dtype_base(types[next]), arg->is_ref,
                                     .details = is_list ? NULL : arg->details};
      if (is_list) {
        FLOE_TRY(name_element(self, &taken, index, &singles[next].name));
      }
    }
  }
  *args = (floe_arg_defs){singles, next};
  return FLOE_OK;
}

static floe_status copy_signature(instantiation *self) {
  const floe_function *source = self->source;
  floe_function *target = self->target;
  *target = (floe_function){.module = self->module,
                            .def = source->def,
                            .description = source->description,
                            .attrs = source->attrs,
                            .unknown_signature_fields = source->unknown_signature_fields,
                            .unknown_fields = source->unknown_fields,
                            .has_signature = true};
  target->def.attrs = NULL;
  target->def.attr_count = 0;
  for (size_t i = 0; i < source->control_outputs.count; i++) {
    FLOE_TRY(FLOE_PUSH(self->arena, &target->control_outputs, source->control_outputs.items[i]));
  }
  if (self->is_generic) {
    FLOE_TRY(expand_args(self, &target->def.inputs));
    FLOE_TRY(expand_args(self, &target->def.outputs));
  }
  return substitute_attrs(self, self->arena, &target->attrs);
}

static floe_status map_arguments(instantiation *self) {
  const floe_function *source = self->source;
  floe_graph *body = self->target->body;
  size_t next = 0;
  for (size_t i = 0; i < source->body->arguments.count; i++) {
    image *mapped = &self->images[source->body->arguments.items[i]->id];
    FLOE_TRY(
        floe_arg_count(&source->def, &source->def.inputs.items[i], self->bindings, &mapped->count));
    mapped->nodes = mapped->count ? &body->arguments.items[next] : NULL;
    next += (size_t)mapped->count;
  }
  self->images[source->body->returns->id] = (image){&body->returns, 1};
  return FLOE_OK;
}

static floe_status copy_node(instantiation *self, const floe_node *node, floe_node **copy) {
  FLOE_TRY(floe_node_clone(node, self->target->body, node->name, copy));
  if (!self->is_generic) {
    return FLOE_OK;
  }
  floe_attrs attrs = node->attrs;
  FLOE_TRY(substitute_attrs(self, self->scratch, &attrs));
  FLOE_TRY(floe_node_set_attrs(*copy, attrs));
  (*copy)->ports = node->opcode->def ? NULL : node->ports;
  return floe_node_retype(*copy);
}

static floe_status gather_argument(instantiation *self, const floe_value *value) {
  const image *mapped = &self->images[value->node->id];
  floe_port port;
  FLOE_TRY(floe_value_port(value, &port));
  FLOE_REQUIRE(!*port.output, "argument '%s' has no output named '%s'", value->node->name,
               port.output);
  FLOE_REQUIRE(port.index < mapped->count, "argument '%s' has %d tensors, so none at %d",
               value->node->name, mapped->count, port.index);
  int end = port.index < 0 ? mapped->count : port.index + 1;
  for (int i = FLOE_MAX(port.index, 0); i < end; i++) {
    FLOE_TRY(FLOE_PUSH(self->scratch, &self->operands, &mapped->nodes[i]->outputs[0]));
  }
  return FLOE_OK;
}

// Appends to the operands what `value` became.
static floe_status gather(instantiation *self, const floe_value *value) {
  const floe_node *node = value->node;
  FLOE_REQUIRE(self->operands.count <= FLOE_MAX_ARITY, "it has more than the limit of %d inputs",
               FLOE_MAX_ARITY);
  if (floe_node_is(node, FLOE_ARGUMENT)) {
    return gather_argument(self, value);
  }
  floe_node *copy = self->images[node->id].nodes[0];
  floe_result_range range = {value->index, 1};
  if (node->ports && !copy->ports) {
    const floe_port *port = &node->ports[value->index];
    FLOE_TRY(floe_node_find_port(copy, floe_bytes_of(port->output), port->index, &range));
  }
  FLOE_REQUIRE(range.first + range.count <= copy->output_count, "node '%s' has no result %d",
               node->name, range.first);
  for (int i = 0; i < range.count; i++) {
    FLOE_TRY(FLOE_PUSH(self->scratch, &self->operands, &copy->outputs[range.first + i]));
  }
  return FLOE_OK;
}

static floe_status check_result_count(const instantiation *self, int index, size_t given) {
  const floe_op_def *def = &self->source->def;
  int wanted;
  FLOE_TRY(floe_arg_count(def, &def->outputs.items[index], self->bindings, &wanted));
  FLOE_REQUIRE(given == (size_t)wanted, "output '%s' is %d tensors, but the body returns %zu",
               def->outputs.items[index].name, wanted, given);
  return FLOE_OK;
}

static floe_status connect_copy(instantiation *self, const floe_node *node, floe_node *copy) {
  self->operands.count = 0;
  for (int i = 0; i < node->input_count; i++) {
    size_t before = self->operands.count;
    FLOE_TRY(gather(self, floe_node_input(node, i)));
    if (node == node->graph->returns) {
      FLOE_TRY(check_result_count(self, i, self->operands.count - before));
    }
  }
  FLOE_TRY(floe_node_set_inputs(copy, self->operands.items, (int)self->operands.count));
  for (int i = 0; i < node->control_count; i++) {
    const image *awaited = &self->images[floe_node_control(node, i)->id];
    for (int part = 0; part < awaited->count; part++) {
      FLOE_TRY(floe_node_add_control(copy, awaited->nodes[part]));
    }
  }
  return FLOE_OK;
}

static floe_status copy_body(instantiation *self) {
  const floe_graph *source = self->source->body;
  floe_node **copies;
  FLOE_TRY(FLOE_NEW(self->scratch, self->images, (size_t)source->id_limit));
  FLOE_TRY(FLOE_NEW(self->scratch, copies, source->node_count));
  FLOE_TRY(floe_function_start_body(self->target));
  FLOE_TRY(floe_map_reserve(self->arena, &self->target->body->names, source->node_count));
  FLOE_TRY(map_arguments(self));
  FLOE_EACH_NODE (node, source) {
    if (node != source->returns && !floe_node_is(node, FLOE_ARGUMENT)) {
      self->images[node->id] = (image){copies, 1};
      FLOE_TRY_AT(node, copy_node(self, node, copies++));
    }
  }
  FLOE_EACH_NODE (node, source) {
    if (!floe_node_is(node, FLOE_ARGUMENT)) {
      floe_node *copy = self->images[node->id].nodes[0];
      FLOE_TRY_AT(node, connect_copy(self, node, copy));
      if (self->is_generic) {
        FLOE_TRY(floe_node_verify(copy));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_function_instantiate(floe_module *module, floe_function *function,
                                      floe_attrs attrs, floe_function **instance) {
  const char *name = function->def.name;
  FLOE_TRY(floe_function_load(function));
  FLOE_REQUIRE(function->body, "function '%s' has no body", name);
  FLOE_SCOPED_ARENA(scratch);
  instantiation self = {function,       NULL,     module,
                        &module->arena, &scratch, floe_function_is_generic(function)};
  // The copy joins the library only when it is whole, and until then has the name that errors need.
  FLOE_TRY(FLOE_NEW(self.arena, self.target, 1));
  FLOE_TRY_IN(bind_attrs(&self, attrs), "function '%s'", name);
  FLOE_TRY_IN(copy_signature(&self), "function '%s'", name);
  FLOE_TRY(copy_body(&self));
  FLOE_TRY(floe_module_fresh_function_name(module, name, &self.target->def.name));
  FLOE_TRY(floe_module_add_function(module, self.target->def.name, instance));
  **instance = *self.target;
  (*instance)->body->function = *instance;
  return FLOE_OK;
}

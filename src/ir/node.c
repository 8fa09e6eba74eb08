#include "ir/module.h"

static floe_arena *arena_of(const floe_node *node) {
  return &node->graph->module->arena;
}

bool floe_node_is_used(const floe_node *node) {
  bool is_used = node->control.uses != NULL;
  for (int i = 0; !is_used && i < node->output_count; i++) {
    is_used = node->outputs[i].uses != NULL;
  }
  return is_used;
}

const floe_attr_value *floe_node_attr_of(const floe_node *node, const char *name,
                                         floe_attr_kind kind) {
  const floe_attr_value *value = floe_node_attr(node, name);
  return value && value->kind == kind ? value : NULL;
}

int64_t floe_node_int(const floe_node *node, const char *name, int64_t otherwise) {
  const floe_attr_value *value = floe_node_attr_of(node, name, FLOE_ATTR_INT);
  return value ? value->integer : otherwise;
}

bool floe_node_flag(const floe_node *node, const char *name, bool otherwise) {
  const floe_attr_value *value = floe_node_attr_of(node, name, FLOE_ATTR_BOOL);
  return value ? value->flag : otherwise;
}

const char *floe_node_text(const floe_node *node, const char *name, const char *otherwise) {
  const floe_attr_value *value = floe_node_attr_of(node, name, FLOE_ATTR_STRING);
  return value ? value->string.data : otherwise;
}

floe_tensor *floe_value_constant(const floe_value *value) {
  if (value->index != 0 || !floe_node_is(value->node, "Const") || value->node->is_fed) {
    return NULL;
  }
  const floe_attr_value *attr = floe_node_attr_of(value->node, "value", FLOE_ATTR_TENSOR);
  return attr && attr->tensor->dtype == value->dtype ? attr->tensor : NULL;
}

static bool has_attrs_of(const floe_node *node, const floe_node *other) {
  bool has_all = true;
  for (size_t i = 0; has_all && i < other->attrs.count; i++) {
    const floe_attr_value *value = floe_node_attr(node, other->attrs.items[i].name);
    has_all = value && floe_attr_equal(value, &other->attrs.items[i].value);
  }
  return has_all;
}

bool floe_node_same_computation(const floe_node *a, const floe_node *b) {
  bool is_same = a->opcode == b->opcode && a->input_count == b->input_count &&
                 a->control_count == b->control_count && a->output_count == b->output_count;
  for (int i = 0; is_same && i < floe_node_edge_count(a); i++) {
    is_same = floe_node_edge(a, i)->value == floe_node_edge(b, i)->value;
  }
  return is_same && has_attrs_of(a, b) && has_attrs_of(b, a);
}

floe_status floe_node_blame(const floe_node *node, floe_status status) {
  if (!floe_node_is(node, FLOE_RETURN)) {
    status = floe_annotate(status, "node '%s' (%s)", node->name, floe_node_op(node));
  }
  const floe_function *function = node->graph->function;
  return function ? floe_annotate(status, "function '%s'", function->def.name) : status;
}

void floe_use_set(floe_use *use, floe_value *value) {
  if (use->value) {
    *use->previous = use->next;
    if (use->next) {
      use->next->previous = use->previous;
    }
  }
  use->value = value;
  if (value) {
    use->next = value->uses;
    use->previous = &value->uses;
    if (use->next) {
      use->next->previous = &use->next;
    }
    value->uses = use;
  }
}

void floe_value_replace(floe_value *old, floe_value *replacement) {
  while (old != replacement && old->uses) {
    floe_use_set(old->uses, replacement);
  }
}

floe_status floe_node_set_inputs(floe_node *node, floe_value *const *values, int count) {
  floe_use *inputs = node->inputs;
  if (count > node->input_count) {
    FLOE_TRY(FLOE_NEW(arena_of(node), inputs, (size_t)count));
  }
  for (int i = 0; i < node->input_count; i++) {
    floe_use_set(&node->inputs[i], NULL);
  }
  node->inputs = inputs;
  node->input_count = count;
  for (int i = 0; i < count; i++) {
    inputs[i].user = node;
    floe_use_set(&inputs[i], values ? values[i] : NULL);
  }
  return FLOE_OK;
}

// Keeps the use's place in its list, so that a walk over that list goes on undisturbed.
static void move_use(floe_use *target, floe_use *source) {
  *target = *source;
  *target->previous = target;
  if (target->next) {
    target->next->previous = &target->next;
  }
  source->value = NULL;
}

floe_status floe_node_add_control(floe_node *node, floe_node *source) {
  if (node->control_count == node->control_capacity) {
    floe_use *controls;
    int capacity = FLOE_MAX(2 * node->control_capacity, 1);
    FLOE_TRY(FLOE_NEW(arena_of(node), controls, (size_t)capacity));
    for (int i = 0; i < node->control_count; i++) {
      move_use(&controls[i], &node->controls[i]);
    }
    node->controls = controls;
    node->control_capacity = capacity;
  }
  floe_use *use = &node->controls[node->control_count++];
  *use = (floe_use){.user = node};
  floe_use_set(use, &source->control);
  return FLOE_OK;
}

floe_status floe_node_inherit_controls(floe_node *node, const floe_node *source) {
  for (int i = 0, count = source->control_count; i < count; i++) {
    FLOE_TRY(floe_node_add_control(node, floe_node_control(source, i)));
  }
  return FLOE_OK;
}

void floe_node_remove_control(floe_node *node, int index) {
  floe_use_set(&node->controls[index], NULL);
  if (index != --node->control_count) {
    move_use(&node->controls[index], &node->controls[node->control_count]);
  }
}

void floe_node_disconnect(floe_node *node) {
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    floe_use_set(floe_node_edge(node, i), NULL);
  }
  node->input_count = 0;
  node->control_count = 0;
}

floe_status floe_node_resize_outputs(floe_node *node, int count) {
  for (int i = count; i < node->output_count; i++) {
    FLOE_REQUIRE(!node->outputs[i].uses, "result %d is in use, but the node has only %d", i, count);
  }
  if (count > node->output_count) {
    floe_value *outputs;
    FLOE_TRY(FLOE_NEW(arena_of(node), outputs, (size_t)count));
    for (int i = 0; i < count; i++) {
      outputs[i] = (floe_value){.node = node, .index = i};
    }
    for (int i = 0; i < node->output_count; i++) {
      outputs[i].dtype = node->outputs[i].dtype;
      floe_value_replace(&node->outputs[i], &outputs[i]);
    }
    node->outputs = outputs;
  }
  node->output_count = count;
  return FLOE_OK;
}

floe_status floe_node_retype(floe_node *node) {
  const floe_op_def *def = node->opcode->def;
  if (!def) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_dtype few[8];
  floe_dtype *types = few;
  int count;
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, NULL, &count));
  if (count > (int)FLOE_COUNT(few)) {
    FLOE_TRY(FLOE_NEW(&scratch, types, (size_t)count));
  }
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, types, &count));
  FLOE_TRY(floe_node_resize_outputs(node, count));
  for (int i = 0; i < count; i++) {
    node->outputs[i].dtype = types[i];
  }
  return FLOE_OK;
}

static void retain_value(floe_attr_value value) {
  if (value.kind == FLOE_ATTR_TENSOR) {
    floe_tensor_retain(value.tensor);
  }
}

static void release_value(floe_attr_value value) {
  if (value.kind == FLOE_ATTR_TENSOR) {
    floe_tensor_release(value.tensor);
  }
}

floe_status floe_node_set_attrs(floe_node *node, floe_attrs attrs) {
  floe_attr *items = node->attrs.items;
  if (attrs.count > node->attrs.count) {
    FLOE_TRY(FLOE_NEW(arena_of(node), items, attrs.count));
  }
  for (size_t i = 0; i < attrs.count; i++) {
    retain_value(attrs.items[i].value);
  }
  for (size_t i = 0; i < node->attrs.count; i++) {
    release_value(node->attrs.items[i].value);
  }
  for (size_t i = 0; i < attrs.count; i++) {
    items[i] = attrs.items[i];
  }
  node->attrs = (floe_attrs){items, attrs.count};
  return FLOE_OK;
}

floe_status floe_node_set_attr(floe_node *node, const char *name, floe_attr_value value) {
  floe_attr_value *place = (floe_attr_value *)floe_attrs_find(node->attrs, name);
  if (!place) {
    floe_attr *items;
    FLOE_TRY(FLOE_NEW(arena_of(node), items, node->attrs.count + 1));
    floe_copy(items, node->attrs.items, node->attrs.count * sizeof *items);
    items[node->attrs.count].name = name;
    place = &items[node->attrs.count].value;
    node->attrs = (floe_attrs){items, node->attrs.count + 1};
  }
  retain_value(value);
  release_value(*place);
  *place = value;
  return FLOE_OK;
}

void floe_node_remove_attr(floe_node *node, const char *name) {
  size_t kept = 0;
  for (size_t i = 0; i < node->attrs.count; i++) {
    if (floe_text_equal(node->attrs.items[i].name, name)) {
      release_value(node->attrs.items[i].value);
    } else {
      node->attrs.items[kept++] = node->attrs.items[i];
    }
  }
  node->attrs.count = kept;
}

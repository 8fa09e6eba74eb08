#include "compile/outline.h"

#include "ir/order.h"
#include "rewrite/rewrite.h"
#include "tensor/deferred.h"

// Bytes above which a constant is stored only once. Shapes and axes stay in the function, where
// TensorFlow's shape inference sees them.
#define LARGEST_COPIED_CONSTANT 128

int floe_node_asset_index(const floe_node *node) {
  const floe_serving *serving = &node->graph->module->serving;
  for (size_t i = 0; i < serving->assets.count; i++) {
    if (floe_tensor_names_match(serving->assets.items[i].tensor, node->name)) {
      return (int)i;
    }
  }
  return -1;
}

static bool is_captured(const floe_node *node) {
  const floe_tensor *constant = node->output_count == 1 ? floe_value_constant(node->outputs) : NULL;
  return (constant && floe_tensor_file_size(constant) > LARGEST_COPIED_CONSTANT) ||
         floe_node_asset_index(node) >= 0;
}

static floe_status declare(floe_arena *arena, const char *stem, floe_values values,
                           floe_arg_def *args) {
  for (size_t i = 0; i < values.count; i++) {
    args[i].type = values.items[i]->dtype;
    FLOE_TRY(floe_arena_printf(arena, &args[i].name, "%s_%zu", stem, i));
  }
  return FLOE_OK;
}

// Without these, TensorFlow would know no shape in the function.
static floe_status declare_shapes(floe_function *function, const floe_outline *outline) {
  floe_arena *arena = &function->module->arena;
  size_t count = function->def.inputs.count;
  floe_attr_value *shapes;
  floe_attr *attr;
  FLOE_TRY(FLOE_NEW(arena, shapes, count));
  FLOE_TRY(FLOE_NEW(arena, attr, 1));
  for (size_t i = 0; i < count; i++) {
    bool is_input = i < outline->inputs.count;
    const floe_value *value =
        is_input ? outline->inputs.items[i] : outline->captures.items[i - outline->inputs.count];
    const floe_tensor *constant = floe_value_constant(value);
    floe_shape shape = constant ? constant->shape : floe_placeholder_shape(value->node);
    FLOE_TRY(floe_attr_shape(arena, &shape, &shapes[i]));
  }
  *attr = (floe_attr){"_input_shapes", floe_attr_list(shapes, count)};
  function->attrs = (floe_attrs){attr, 1};
  return FLOE_OK;
}

floe_status floe_function_like(floe_module *module, const char *wish, const floe_outline *outline,
                               floe_function **function) {
  size_t input_count = outline->inputs.count + outline->captures.count;
  const char *name;
  floe_arg_def *inputs;
  floe_arg_def *outputs;
  FLOE_TRY(FLOE_NEW(&module->arena, inputs, input_count + 1));
  FLOE_TRY(FLOE_NEW(&module->arena, outputs, outline->outputs.count));
  FLOE_TRY(declare(&module->arena, "argument", outline->inputs, inputs));
  FLOE_TRY(declare(&module->arena, "capture", outline->captures, inputs + outline->inputs.count));
  FLOE_TRY(declare(&module->arena, "result", outline->outputs, outputs));
  FLOE_TRY(floe_module_fresh_function_name(module, wish, &name));
  FLOE_TRY(floe_module_add_function(module, name, function));
  (*function)->def.inputs = (floe_arg_defs){inputs, input_count};
  (*function)->def.outputs = (floe_arg_defs){outputs, outline->outputs.count};
  (*function)->def.is_stateful = true;
  (*function)->has_signature = true;
  FLOE_TRY(declare_shapes(*function, outline));
  return floe_function_start_body(*function);
}

static bool leads_into_input(const floe_use *edge, const void *is_input) {
  return FLOE_AT((const floe_node_flags *)is_input, edge->user);
}

// The nodes to copy. Finds the captures too.
static floe_status find_nodes(floe_module *module, floe_arena *scratch, floe_outline *outline,
                              floe_nodes *copied) {
  floe_node_flags is_input;
  floe_nodes roots = {0};
  floe_nodes cone;
  FLOE_TRY(FLOE_NODE_TABLE(scratch, &is_input, module->main));
  for (size_t i = 0; i < outline->inputs.count; i++) {
    FLOE_AT(&is_input, outline->inputs.items[i]->node) = true;
  }
  for (size_t i = 0; i < outline->outputs.count; i++) {
    FLOE_TRY(FLOE_PUSH(scratch, &roots, outline->outputs.items[i]->node));
  }
  if (outline->target) {
    FLOE_TRY(FLOE_PUSH(scratch, &roots, outline->target));
  }
  FLOE_TRY(floe_graph_cone(module->main, roots, leads_into_input, &is_input, scratch, &cone));
  for (size_t i = 0; i < cone.count; i++) {
    floe_node *node = cone.items[i];
    if (FLOE_AT(&is_input, node)) {
      continue;
    }
    if (is_captured(node)) {
      FLOE_TRY(FLOE_PUSH(&module->arena, &outline->captures, node->outputs));
    } else {
      FLOE_TRY(FLOE_PUSH(scratch, copied, node));
    }
  }
  return FLOE_OK;
}

// A control edge may not start at an argument, so an Identity stands for one that has such edges.
static floe_status copy_argument(const floe_node *node, floe_node *argument, floe_node **copy) {
  *copy = argument;
  if (!node->control_count && !node->control.uses) {
    return FLOE_OK;
  }
  floe_node_spec spec = {"Identity", FLOE_INPUTS(argument->outputs),
                         FLOE_ATTRS({"T", floe_attr_type(argument->outputs->dtype)})};
  return floe_build_beside(argument, "value", &spec, copy);
}

static floe_status copy_nodes(floe_graph *body, const floe_outline *outline, floe_nodes copied,
                              floe_copies *copies) {
  size_t input_count = outline->inputs.count;
  for (size_t i = 0; i < body->arguments.count; i++) {
    const floe_node *node =
        (i < input_count ? outline->inputs.items[i] : outline->captures.items[i - input_count])
            ->node;
    FLOE_TRY(copy_argument(node, body->arguments.items[i], &FLOE_AT(copies, node)));
  }
  for (size_t i = 0; i < copied.count; i++) {
    FLOE_TRY(floe_node_copy(copied.items[i], body, copied.items[i]->name,
                            &FLOE_AT(copies, copied.items[i])));
  }
  for (size_t i = 0; i < copied.count; i++) {
    FLOE_TRY(floe_node_connect_clone(copied.items[i], copies));
  }
  // A captured constant still waits for what it waited for.
  for (size_t i = 0; i < outline->captures.count; i++) {
    const floe_node *node = outline->captures.items[i]->node;
    for (int k = 0; k < node->control_count; k++) {
      FLOE_TRY(floe_node_add_control(FLOE_AT(copies, node),
                                     FLOE_AT(copies, floe_node_control(node, k))));
    }
  }
  return FLOE_OK;
}

floe_status floe_outline_function(floe_module *module, const char *wish, floe_outline *outline,
                                  floe_function **function) {
  FLOE_SCOPED_ARENA(scratch);
  floe_nodes copied = {0};
  floe_copies copies;
  FLOE_TRY(find_nodes(module, &scratch, outline, &copied));
  FLOE_TRY(floe_function_like(module, wish, outline, function));
  floe_graph *body = (*function)->body;
  FLOE_TRY(FLOE_NODE_TABLE(&scratch, &copies, module->main));
  FLOE_TRY(copy_nodes(body, outline, copied, &copies));
  for (size_t i = 0; i < outline->outputs.count; i++) {
    const floe_value *output = outline->outputs.items[i];
    floe_use_set(&body->returns->inputs[i],
                 &FLOE_AT(&copies, output->node)->outputs[output->index]);
  }
  return outline->target ? floe_node_add_control(body->returns, FLOE_AT(&copies, outline->target))
                         : FLOE_OK;
}

#include "rewrite/caller_edit.h"

#include "ir/build.h"

static floe_arena *arena_of(const floe_node *node) {
  return &node->graph->module->arena;
}

static bool types_agree(floe_dtype a, floe_dtype b) {
  return !a || !b || floe_dtype_base(a) == floe_dtype_base(b);
}

floe_status floe_caller_check(const floe_node *node, const floe_function *function, int first,
                              bool yields) {
  const floe_op_def *def = &function->def;
  int results = yields ? node->output_count : 1;
  FLOE_REQUIRE((int)def->inputs.count == node->input_count - first &&
                   (int)def->outputs.count == results,
               "function '%s' maps %zu tensors to %zu, where %d to %d are needed", def->name,
               def->inputs.count, def->outputs.count, node->input_count - first, results);
  for (int i = 0; i < (int)def->inputs.count; i++) {
    floe_dtype given = floe_node_input(node, first + i)->dtype;
    FLOE_REQUIRE(types_agree(given, def->inputs.items[i].type),
                 "argument %d of function '%s' is %s, not %s", i, def->name,
                 floe_dtype_name(def->inputs.items[i].type), floe_dtype_name(given));
  }
  for (int i = 0; yields && i < results; i++) {
    FLOE_REQUIRE(types_agree(node->outputs[i].dtype, def->outputs.items[i].type),
                 "result %d of function '%s' is %s, not %s", i, def->name,
                 floe_dtype_name(def->outputs.items[i].type),
                 floe_dtype_name(node->outputs[i].dtype));
  }
  return FLOE_OK;
}

// `shapes` has an entry for each of `count` tensors, or else is left alone. The entries of tensors
// that are not kept go, and those of tensors that `were_handles` become unknown.
static floe_status edit_shapes(floe_arena *arena, floe_attrs attrs, const char *name, size_t count,
                               const bool *keeps, const bool *were_handles) {
  floe_attr_value *shapes = (floe_attr_value *)floe_attrs_find(attrs, name);
  if (!shapes || shapes->kind != FLOE_ATTR_LIST || shapes->list.count != count) {
    return FLOE_OK;
  }
  floe_attr_value *items;
  size_t kept = 0;
  FLOE_TRY(FLOE_NEW(arena, items, count));
  for (size_t i = 0; i < count; i++) {
    items[kept] = shapes->list.items[i];
    if (were_handles && were_handles[i]) {
      items[kept] = (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {FLOE_UNKNOWN}};
    }
    kept += !keeps || keeps[i];
  }
  *shapes = floe_attr_list(items, kept);
  return FLOE_OK;
}

// The attributes of a copied function are still those of its original.
static floe_status edit_input_shapes(floe_function *function, const bool *keeps,
                                     const bool *were_handles) {
  floe_arena *arena = &function->module->arena;
  floe_attr *items;
  FLOE_TRY(FLOE_NEW(arena, items, function->attrs.count));
  floe_copy(items, function->attrs.items, function->attrs.count * sizeof *items);
  function->attrs.items = items;
  return edit_shapes(arena, function->attrs, "_input_shapes", function->def.inputs.count, keeps,
                     were_handles);
}

static floe_status filter_defs(floe_arena *arena, floe_arg_defs *defs, const bool *keeps) {
  floe_arg_def *items;
  size_t kept = 0;
  FLOE_TRY(FLOE_NEW(arena, items, defs->count));
  for (size_t i = 0; i < defs->count; i++) {
    items[kept] = defs->items[i];
    kept += keeps[i];
  }
  *defs = (floe_arg_defs){items, kept};
  return FLOE_OK;
}

static floe_status filter_inputs(floe_node *node, int first, const bool *keeps) {
  FLOE_SCOPED_ARENA(scratch);
  floe_values kept = {0};
  for (int i = 0; i < node->input_count; i++) {
    if (i < first || keeps[i - first]) {
      FLOE_TRY(FLOE_PUSH(&scratch, &kept, floe_node_input(node, i)));
    }
  }
  return floe_node_set_inputs(node, kept.items, (int)kept.count);
}

static floe_status filter_function(floe_graph *body, const bool *keeps_argument,
                                   const bool *keeps_result) {
  floe_function *function = body->function;
  floe_arena *arena = &body->module->arena;
  if (keeps_result) {
    FLOE_TRY(filter_inputs(body->returns, 0, keeps_result));
    FLOE_TRY(filter_defs(arena, &function->def.outputs, keeps_result));
  }
  FLOE_TRY(edit_input_shapes(function, keeps_argument, NULL));
  FLOE_TRY(filter_defs(arena, &function->def.inputs, keeps_argument));
  size_t kept = 0;
  for (size_t i = 0; i < body->arguments.count; i++) {
    floe_node *argument = body->arguments.items[i];
    if (keeps_argument[i]) {
      body->arguments.items[kept++] = argument;
      continue;
    }
    // An argument is there before any node runs, so waiting for one means nothing.
    while (argument->control.uses) {
      floe_use *wait = argument->control.uses;
      floe_node_remove_control(wait->user, (int)(wait - wait->user->controls));
    }
    floe_node_erase(argument);
  }
  body->arguments.count = kept;
  return FLOE_OK;
}

floe_status floe_caller_filter(floe_node *node, const bool *keeps_argument,
                               const bool *keeps_result) {
  for (int i = 0; i < floe_caller_count(node); i++) {
    const bool *results = floe_caller_yields(node, i) ? keeps_result : NULL;
    FLOE_TRY(filter_function(floe_caller_body(node, i), keeps_argument, results));
  }
  FLOE_TRY(filter_inputs(node, floe_caller_first_argument(node), keeps_argument));
  FLOE_TRY(edit_shapes(arena_of(node), node->attrs, "output_shapes", (size_t)node->output_count,
                       keeps_result, NULL));
  int kept = 0;
  for (int i = 0; i < node->output_count; i++) {
    if (keeps_result[i]) {
      node->outputs[kept].dtype = node->outputs[i].dtype;
      floe_value_replace(&node->outputs[i], &node->outputs[kept++]);
    }
  }
  FLOE_TRY(floe_node_resize_outputs(node, kept));
  node->details = NULL;
  node->graph->module->edits++;
  return floe_node_adopt_types(node);
}

// Notes in `changed` which of the definitions got another type. Their details are stale, and go.
static floe_status retype_defs(floe_graph *body, bool is_result, bool **changed) {
  floe_arena *arena = &body->module->arena;
  floe_arg_defs *defs = is_result ? &body->function->def.outputs : &body->function->def.inputs;
  floe_arg_def *items;
  FLOE_TRY(FLOE_NEW(arena, items, defs->count));
  FLOE_TRY(FLOE_NEW(arena, *changed, defs->count));
  for (size_t i = 0; i < defs->count; i++) {
    const floe_value *value =
        is_result ? floe_node_input(body->returns, (int)i) : body->arguments.items[i]->outputs;
    (*changed)[i] = !types_agree(value->dtype, defs->items[i].type);
    items[i] = (*changed)[i] ? (floe_arg_def){defs->items[i].name, floe_dtype_base(value->dtype)}
                             : defs->items[i];
  }
  defs->items = items;
  return FLOE_OK;
}

floe_status floe_caller_retype(floe_node *node) {
  for (int i = 0; i < floe_caller_count(node); i++) {
    floe_graph *body = floe_caller_body(node, i);
    bool *changed;
    FLOE_TRY(retype_defs(body, false, &changed));
    FLOE_TRY(edit_input_shapes(body->function, NULL, changed));
    FLOE_TRY(retype_defs(body, true, &changed));
    if (floe_caller_yields(node, i)) {
      FLOE_TRY(edit_shapes(arena_of(node), node->attrs, "output_shapes", (size_t)node->output_count,
                           NULL, changed));
    }
  }
  node->details = NULL;
  return floe_node_adopt_types(node);
}

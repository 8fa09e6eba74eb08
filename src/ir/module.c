#include "ir/module.h"
#include "ir/fused_ops.h"

#include <stdlib.h>

floe_status floe_module_create(floe_module **module) {
  floe_module *created = calloc(1, sizeof *created);
  floe_status status = created ? floe_graph_create(created, &created->main) : floe_no_memory();
  if (status) {
    floe_module_destroy(created);
    return status;
  }
  *module = created;
  return FLOE_OK;
}

static floe_status fill_derived(floe_module *module, floe_module *base) {
  floe_arena *arena = &module->arena;
  module->base = base;
  module->main = base->main;
  module->producer = base->producer;
  module->min_consumer = base->min_consumer;
  for (size_t i = 0; i < base->bad_consumers.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &module->bad_consumers, base->bad_consumers.items[i]));
  }
  FLOE_TRY(floe_map_reserve(arena, &module->function_names, base->functions.count));
  for (size_t i = 0; i < base->functions.count; i++) {
    floe_function *function = base->functions.items[i];
    FLOE_TRY(FLOE_PUSH(arena, &module->functions, function));
    FLOE_TRY(
        floe_map_put(arena, &module->function_names, floe_bytes_of(function->def.name), function));
  }
  for (size_t i = 0; i < base->gradients.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &module->gradients, base->gradients.items[i]));
  }
  return floe_serving_copy(arena, &base->serving, &module->serving);
}

floe_status floe_module_derive(floe_module *base, floe_module **module) {
  floe_module *derived = calloc(1, sizeof *derived);
  floe_status status = derived ? fill_derived(derived, base) : floe_no_memory();
  if (status) {
    floe_module_destroy(derived);
    return status;
  }
  *module = derived;
  return FLOE_OK;
}

void floe_module_destroy(floe_module *module) {
  if (!module) {
    return;
  }
  for (floe_graph *graph = module->graphs; graph; graph = graph->older) {
    floe_graph_clear(graph);
  }
  floe_arena_free(&module->arena);
  free(module);
}

floe_status floe_module_opcode(floe_module *module, floe_bytes name, floe_opcode **opcode) {
  // Nodes keep their opcodes when they are copied, so a derived module uses those of its base.
  const floe_function *function =
      module->base ? floe_map_find(&module->function_names, name) : NULL;
  if (module->base && !(function && function->module == module)) {
    return floe_module_opcode(module->base, name, opcode);
  }
  floe_opcode *found = floe_map_find(&module->opcodes, name);
  if (!found) {
    FLOE_TRY(FLOE_NEW(&module->arena, found, 1));
    FLOE_TRY(floe_arena_text(&module->arena, name, &found->name));
    found->function = floe_map_find(&module->function_names, name);
    if (found->function) {
      FLOE_TRY(floe_function_load_signature(found->function));
    }
    found->def = found->function ? &found->function->def : floe_op_def_find(found->name);
    const floe_opcode *registered =
        module->registered_ops ? floe_map_find(module->registered_ops, name) : NULL;
    if (registered && !found->function) {
      *found = *registered;
    } else if (!found->def) {
      found->def = floe_fused_op_def(found->name);
    }
    floe_bytes key = {found->name, name.size};
    FLOE_TRY(floe_map_put(&module->arena, &module->opcodes, key, found));
  }
  *opcode = found;
  return FLOE_OK;
}

bool floe_module_may_use(const floe_module *module, const char *op) {
  return floe_map_find(&module->opcodes, floe_bytes_of(op)) ||
         (module->base && floe_module_may_use(module->base, op));
}

floe_status floe_module_scoped_name(floe_module *module, const char *scope, const char *name,
                                    const char **joined) {
  char *text;
  FLOE_TRY(FLOE_NEW(&module->arena, text, strlen(scope) + strlen(name) + 2));
  stpcpy(stpcpy(stpcpy(text, scope), *scope ? "/" : ""), name);
  *joined = text;
  return FLOE_OK;
}

floe_status floe_module_add_function(floe_module *module, const char *name,
                                     floe_function **function) {
  FLOE_REQUIRE(!floe_module_find_function(module, name), "two functions are named '%s'", name);
  FLOE_TRY(FLOE_NEW(&module->arena, *function, 1));
  (*function)->module = module;
  (*function)->def.name = name;
  FLOE_TRY(FLOE_PUSH(&module->arena, &module->functions, *function));
  return floe_map_put(&module->arena, &module->function_names, floe_bytes_of(name), *function);
}

floe_status floe_module_fresh_function_name(floe_module *module, const char *wish,
                                            const char **name) {
  *name = wish;
  for (size_t number = module->functions.count; floe_module_find_function(module, *name);) {
    FLOE_TRY(floe_arena_printf(&module->arena, name, "%s_%zu", wish, number++));
  }
  return FLOE_OK;
}

void floe_module_filter_functions(floe_module *module,
                                  bool (*keeps)(const floe_function *, const void *argument),
                                  const void *argument) {
  size_t kept = 0;
  for (size_t i = 0; i < module->functions.count; i++) {
    floe_function *function = module->functions.items[i];
    if (keeps(function, argument)) {
      module->functions.items[kept++] = function;
      continue;
    }
    floe_map_remove(&module->function_names, floe_bytes_of(function->def.name));
    if (function->body && function->module == module) {
      floe_graph_clear(function->body);
    }
  }
  module->functions.count = kept;
  kept = 0;
  for (size_t i = 0; i < module->gradients.count; i++) {
    floe_gradient gradient = module->gradients.items[i];
    if (floe_module_find_function(module, gradient.function) &&
        floe_module_find_function(module, gradient.gradient)) {
      module->gradients.items[kept++] = gradient;
    }
  }
  module->gradients.count = kept;
}

floe_function *floe_module_find_function(const floe_module *module, const char *name) {
  return floe_map_find(&module->function_names, floe_bytes_of(name));
}

floe_status floe_module_function(floe_module *module, const char *name, floe_function **function) {
  *function = floe_module_find_function(module, name);
  if (!*function) {
    return floe_fail(FLOE_NOT_FOUND, "the library has no function '%s'", name);
  }
  return floe_function_load(*function);
}

floe_status floe_function_load_signature(floe_function *function) {
  if (function->loader && !function->has_signature) {
    FLOE_TRY_IN(function->loader->signature(function), "function '%s'", function->def.name);
    function->has_signature = true;
  }
  return FLOE_OK;
}

floe_status floe_function_load(floe_function *function) {
  FLOE_TRY(floe_function_load_signature(function));
  floe_status status =
      function->body || !function->loader ? FLOE_OK : function->loader->body(function);
  if (status) {
    function->body = NULL;
  }
  return status;
}

floe_status floe_function_start_body(floe_function *function) {
  floe_module *module = function->module;
  floe_opcode *opcode;
  floe_graph *body;
  FLOE_TRY(floe_graph_create(module, &body));
  body->function = function;
  FLOE_TRY(floe_module_opcode(module, floe_bytes_of(FLOE_ARGUMENT), &opcode));
  for (size_t i = 0; i < function->def.inputs.count; i++) {
    const floe_arg_def *input = &function->def.inputs.items[i];
    floe_node *argument;
    FLOE_TRY(floe_graph_add(body, input->name, opcode, &argument));
    FLOE_TRY(floe_node_resize_outputs(argument, 1));
    argument->outputs[0].dtype = input->type;
    argument->is_pinned = true;
    FLOE_TRY(FLOE_PUSH(&module->arena, &body->arguments, argument));
  }
  FLOE_TRY(floe_module_opcode(module, floe_bytes_of(FLOE_RETURN), &opcode));
  FLOE_TRY(floe_graph_add(body, NULL, opcode, &body->returns));
  FLOE_TRY(floe_node_set_inputs(body->returns, NULL, (int)function->def.outputs.count));
  body->returns->is_pinned = true;
  function->body = body;
  return FLOE_OK;
}

floe_shape floe_placeholder_shape(const floe_node *node) {
  floe_shape shape = floe_attr_as_shape(floe_node_attr(node, "shape"));
  if (shape.rank == 0 && node->graph->module->producer <= 21 && floe_node_is(node, "Placeholder")) {
    shape.rank = FLOE_UNKNOWN;
  }
  return shape;
}

floe_status floe_module_charge(floe_module *module, const floe_function *function) {
  module->inlined_nodes += function->body->node_count;
  if (module->inlined_nodes > FLOE_MAX_INLINED_NODES) {
    return floe_fail(FLOE_LIMIT, "copies of functions such as '%s' pass the limit of %d nodes",
                     function->def.name, FLOE_MAX_INLINED_NODES);
  }
  return FLOE_OK;
}

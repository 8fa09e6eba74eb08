#include "support/module.h"

#include "convert/graph_def/import.h"
#include "ir/verify.h"
#include "proto/text.h"

static void destroy_module(void *module) {
  floe_module_destroy(module);
}

floe_module *own_module(floe_arena *arena, floe_module *module) {
  assert_ok(floe_arena_own(arena, module, destroy_module));
  return module;
}

floe_status try_module_from_text(floe_arena *arena, const char *text, floe_module **module) {
  floe_mapping *wire;
  FLOE_TRY(floe_proto_from_text(FLOE_MESSAGE_GRAPH_DEF, floe_bytes_of(text), &wire));
  FLOE_TRY(floe_arena_own(arena, wire, floe_object_release));
  FLOE_TRY(floe_import_graph_def(wire, wire->bytes, &(floe_import_options){0}, module));
  own_module(arena, *module);
  for (size_t i = 0; i < (*module)->functions.count; i++) {
    FLOE_TRY(floe_function_load((*module)->functions.items[i]));
  }
  return floe_module_verify(*module);
}

floe_module *module_from_text(floe_arena *arena, const char *text) {
  floe_module *module = NULL;
  assert_ok(try_module_from_text(arena, text, &module));
  return module;
}

floe_node *node_named(const floe_graph *graph, const char *name) {
  floe_node *node = NULL;
  assert_ok(floe_graph_node(graph, name, &node));
  return node;
}

// Lets inputs and outputs name the nodes inside called functions.
//
// Such a node has the name that it gets when the signature is inlined, which is the one that a
// profile or an error shows. So the signature's part of the graph is copied and inlined, and inputs
// and outputs are then looked for in that copy.

#include "analysis/inputs_outputs.h"
#include "compile/interface.h"
#include "compile/state_loader.h"
#include "passes/pass.h"
#include "rewrite/rewrite.h"

typedef struct {
  floe_module *module;
  floe_arena *arena;
  floe_nodes roots;   // The nodes of the main graph that are named.
  floe_names missing; // The names that are of no such node.
} exposer;

static floe_status add_name(exposer *self, const char *name) {
  floe_node *node = floe_graph_find_named(self->module->main, name);
  return node ? FLOE_PUSH(self->arena, &self->roots, node)
              : FLOE_PUSH(self->arena, &self->missing, name);
}

static floe_status add_signature(exposer *self, const floe_signature *signature) {
  floe_dense_endpoints dense = {0};
  FLOE_TRY(floe_endpoints_flatten(self->module, signature->inputs, self->arena, &dense));
  FLOE_TRY(floe_endpoints_flatten(self->module, signature->outputs, self->arena, &dense));
  for (size_t i = 0; i < dense.count; i++) {
    FLOE_TRY(add_name(self, dense.items[i]->tensor));
  }
  return FLOE_OK;
}

// Each setting is "NAME=TEXT".
static floe_status add_settings(exposer *self, const char *const *settings) {
  for (; settings && *settings; settings++) {
    const char *name;
    FLOE_TRY(floe_arena_text(self->arena, (floe_bytes){*settings, strcspn(*settings, "=")}, &name));
    FLOE_TRY(add_name(self, name));
  }
  return FLOE_OK;
}

// A signature's keys are the names of its input and output nodes, so no inner node gets one.
static floe_status reserve_keys(floe_graph *graph, floe_endpoints endpoints) {
  for (size_t i = 0; i < endpoints.count; i++) {
    const char *key = endpoints.items[i].key;
    if (!floe_graph_find(graph, floe_bytes_of(key))) {
      floe_node *holder;
      FLOE_TRY(floe_build(graph, key, &(floe_node_spec){"NoOp"}, &holder));
    }
  }
  return FLOE_OK;
}

static floe_status copy_and_inline(floe_compilation *compilation, floe_nodes roots,
                                   const floe_signature *keyed, floe_arena *arena) {
  floe_module *module = compilation->module;
  floe_graph *copy;
  floe_copies copies;
  FLOE_TRY(floe_graph_create(module, &copy));
  FLOE_TRY(floe_graph_copy_cone(module->main, roots, copy, arena, &copies));
  FLOE_TRY(floe_state_bind_assets(compilation, &copies));
  // A pinned call leaves its name behind, so its results can still be asked for.
  FLOE_EACH_NODE (node, copy) {
    node->is_pinned = true;
  }
  FLOE_TRY(reserve_keys(copy, keyed->inputs));
  FLOE_TRY(reserve_keys(copy, keyed->outputs));
  module->main = compilation->graph = copy;
  return floe_run_pass(compilation, "inline");
}

static floe_status refuse_nested(floe_compilation *compilation, const char *name,
                                 floe_arena *arena) {
  floe_graphs graphs = {0};
  FLOE_TRY(FLOE_PUSH(arena, &graphs, compilation->graph));
  FLOE_TRY(floe_graphs_add_owned(arena, &graphs));
  for (size_t i = 1; i < graphs.count; i++) {
    FLOE_REQUIRE(
        !floe_graph_find_named(graphs.items[i], name),
        "'%s' lies inside the branch or loop '%s', where it can be neither fed nor fetched", name,
        floe_graph_owner(graphs.items[i])->name);
  }
  return FLOE_OK;
}

floe_status floe_expose_inner_nodes(floe_compilation *compilation, const floe_selection *selection,
                                    const floe_interface *interface) {
  floe_module *module = compilation->module;
  if (!module->functions.count || (!selection->inputs && !selection->outputs)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(arena);
  exposer self = {module, &arena};
  FLOE_TRY(add_signature(&self, module->serving.signatures.items));
  size_t missing_count = self.missing.count;
  if (!missing_count) {
    return FLOE_OK;
  }
  FLOE_TRY(add_settings(&self, selection->shapes));
  FLOE_TRY(add_settings(&self, selection->values));
  FLOE_TRY(add_signature(&self, &interface->keyed));
  floe_nodes likely = {0};
  if (!interface->keyed.key) {
    FLOE_TRY(floe_likely_outputs(module->main, &arena, &likely));
  }
  for (size_t i = 0; i < likely.count; i++) {
    FLOE_TRY(FLOE_PUSH(&arena, &self.roots, likely.items[i]));
  }
  FLOE_TRY(copy_and_inline(compilation, self.roots, &interface->keyed, &arena));
  for (size_t i = 0; i < missing_count; i++) {
    if (!floe_graph_find_named(module->main, self.missing.items[i])) {
      FLOE_TRY(refuse_nested(compilation, self.missing.items[i], &arena));
    }
  }
  return FLOE_OK;
}

#include "ir/graph.h"

#include "base/suggest.h"
#include "ir/module.h"

floe_status floe_graph_create(floe_module *module, floe_graph **graph) {
  FLOE_TRY(FLOE_NEW(&module->arena, *graph, 1));
  (*graph)->module = module;
  (*graph)->id = module->graph_count++;
  (*graph)->older = module->graphs;
  module->graphs = *graph;
  return FLOE_OK;
}

void floe_graph_clear(floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    // Dropping attributes needs no memory.
    floe_status_free(floe_node_set_attrs(node, (floe_attrs){0}));
    floe_node_own_bodies(node, NULL);
    node->is_erased = true;
  }
  *graph = (floe_graph){
      .module = graph->module, .function = graph->function, .id = graph->id, .older = graph->older};
}

floe_node *floe_graph_find(const floe_graph *graph, floe_bytes name) {
  floe_node *node = floe_map_find(&graph->names, name);
  return node && !node->is_erased ? node : NULL;
}

floe_bytes floe_split_tensor_name(floe_bytes name, int *index) {
  size_t digits = 0;
  int64_t number = 0;
  for (int64_t scale = 1; digits < FLOE_MIN(name.size, 9); digits++, scale *= 10) {
    char digit = name.data[name.size - 1 - digits];
    if (digit < '0' || digit > '9') {
      break;
    }
    number += (digit - '0') * scale;
  }
  bool has_index = digits && digits < name.size && name.data[name.size - 1 - digits] == ':';
  *index = has_index ? (int)number : 0;
  return has_index ? (floe_bytes){name.data, name.size - 1 - digits} : name;
}

floe_status floe_graph_node(const floe_graph *graph, const char *name, floe_node **node) {
  int index;
  floe_bytes bare = floe_split_tensor_name(floe_bytes_of(name), &index);
  *node = floe_graph_find(graph, bare);
  if (*node) {
    return FLOE_OK;
  }
  FLOE_SCOPED_BUFFER(wanted);
  FLOE_SCOPED_BUFFER(hint);
  floe_buffer_append(&wanted, bare.data, bare.size);
  floe_suggestions suggestions = {.wanted = floe_buffer_text(&wanted)};
  FLOE_EACH_NODE (candidate, graph) {
    floe_suggestions_offer(&suggestions, candidate->name);
  }
  return floe_fail(FLOE_NOT_FOUND, "the graph has no node '%s'%s", suggestions.wanted,
                   floe_suggestions_text(&suggestions, &hint));
}

floe_status floe_graph_value(const floe_graph *graph, const char *name, floe_value **value) {
  floe_node *node;
  int index;
  FLOE_TRY(floe_graph_node(graph, name, &node));
  floe_split_tensor_name(floe_bytes_of(name), &index);
  // Nothing says how many results an unknown op has.
  if (!node->opcode->def && !node->ports && index >= node->output_count && index < FLOE_MAX_ARITY) {
    FLOE_TRY(floe_node_resize_outputs(node, index + 1));
  }
  if (index >= node->output_count) {
    return floe_fail(FLOE_NOT_FOUND, "there is no tensor '%s': node '%s' (%s) has %d results", name,
                     node->name, floe_node_op(node), node->output_count);
  }
  *value = &node->outputs[index];
  return FLOE_OK;
}

floe_status floe_graph_fresh_name(floe_graph *graph, const char *wish, const char **name) {
  *name = wish;
  // A few small numbers read well. After those, the id is sure to need few tries.
  for (int attempt = 1; floe_graph_find(graph, floe_bytes_of(*name)); attempt++) {
    int number = attempt <= 3 ? attempt : graph->id_limit + attempt;
    FLOE_TRY(floe_arena_printf(&graph->module->arena, name, "%s_%d", wish, number));
  }
  return FLOE_OK;
}

static floe_status claim_name(floe_node *node, const char *name) {
  void **slot;
  floe_graph *graph = node->graph;
  FLOE_TRY(floe_map_slot(&graph->module->arena, &graph->names, floe_bytes_of(name), &slot));
  const floe_node *holder = *slot;
  FLOE_REQUIRE(!holder || holder == node || holder->is_erased,
               "two nodes or arguments are named '%s'", name);
  *slot = node;
  return FLOE_OK;
}

floe_status floe_graph_add(floe_graph *graph, const char *name, floe_opcode *opcode,
                           floe_node **node) {
  floe_node *added;
  FLOE_TRY(FLOE_NEW(&graph->module->arena, added, 1));
  added->graph = graph;
  if (name) {
    FLOE_TRY(claim_name(added, name));
  }
  added->name = name ? name : "";
  added->opcode = opcode;
  added->control = (floe_value){.node = added, .index = FLOE_CONTROL};
  added->id = graph->id_limit++;
  added->previous = graph->last;
  *(graph->last ? &graph->last->next : &graph->first) = added;
  graph->last = added;
  graph->node_count++;
  graph->module->edits++;
  *node = added;
  return FLOE_OK;
}

floe_status floe_node_rename(floe_node *node, const char *name) {
  if (!floe_text_equal(node->name, name)) {
    FLOE_TRY(claim_name(node, name));
    floe_map_remove(&node->graph->names, floe_bytes_of(node->name));
    node->name = name;
  }
  return FLOE_OK;
}

void floe_node_own_bodies(floe_node *node, const floe_bodies *bodies) {
  if (!bodies && !node->bodies) {
    return;
  }
  for (int i = 0; bodies && i < bodies->count; i++) {
    floe_function *function = bodies->items[i]->function;
    if (function->owner && function->owner->bodies == bodies) {
      function->owner->bodies = NULL;
    }
    function->owner = node;
  }
  node->bodies = bodies;
  node->graph->module->ownership_edits++;
}

// Leaves `next` as it is, so that a walk which stands on the node can go on.
static void take_out_of_list(floe_node *node) {
  floe_graph *graph = node->graph;
  assert(!node->is_erased);
  *(node->previous ? &node->previous->next : &graph->first) = node->next;
  *(node->next ? &node->next->previous : &graph->last) = node->previous;
  node->is_erased = true;
  graph->node_count--;
  graph->module->edits++;
}

static void release_contents(floe_node *node) {
  floe_node_disconnect(node);
  floe_node_own_bodies(node, NULL);
  floe_status_free(floe_node_set_attrs(node, (floe_attrs){0}));
}

void floe_node_erase(floe_node *node) {
  release_contents(node);
  take_out_of_list(node);
}

static bool can_go(const floe_node *node, bool (*removable)(const floe_node *)) {
  return !node->is_erased && !node->is_pinned && !floe_node_is_used(node) &&
         (!removable || removable(node));
}

void floe_node_erase_unused(floe_node *node, bool (*removable)(const floe_node *)) {
  if (!can_go(node, removable)) {
    return;
  }
  // A node that has left the list needs no `previous`, so that chains the nodes whose operands are
  // yet to be looked at. Erasing thus needs no memory, and cannot fail.
  take_out_of_list(node);
  node->previous = NULL;
  while (node) {
    floe_node *pending = node->previous;
    for (int i = 0; i < floe_node_edge_count(node); i++) {
      floe_use *edge = floe_node_edge(node, i);
      floe_value *value = edge->value;
      floe_use_set(edge, NULL);
      if (value && !value->uses && can_go(value->node, removable)) {
        take_out_of_list(value->node);
        value->node->previous = pending;
        pending = value->node;
      }
    }
    release_contents(node);
    node = pending;
  }
}

bool floe_tensor_names_match(const char *a, const char *b) {
  int first;
  int second;
  floe_bytes bare = floe_split_tensor_name(floe_bytes_of(a), &first);
  return floe_bytes_equal(bare, floe_split_tensor_name(floe_bytes_of(b), &second)) &&
         first == second;
}

floe_node *floe_graph_find_named(const floe_graph *graph, const char *name) {
  return floe_graph_find(graph, floe_split_tensor_name(floe_bytes_of(name), &(int){0}));
}

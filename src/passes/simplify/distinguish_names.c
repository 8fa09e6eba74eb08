// Renames nodes whose names differ only in case. tf.saved_model.load copies the graph under names
// that are unique without regard to case, and then looks for the signature's tensors by their own.
//
//   Softmax = Softmax(x); softmax = Neg(Softmax)   =>   Softmax_7 = Softmax(x); softmax = ...
//
// Keeps: the names of pinned nodes and of resources.

#include "passes/pass.h"
#include "rewrite/rewrite.h"

// Enters the name in lower case, unless it is there.
static floe_status claim(floe_arena *arena, floe_map *taken, floe_node *node, const char *name,
                         bool *is_claimed) {
  size_t size = strlen(name);
  char *lower;
  void **slot;
  FLOE_TRY(FLOE_NEW(arena, lower, size));
  for (size_t i = 0; i < size; i++) {
    lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
  }
  FLOE_TRY(floe_map_slot(arena, taken, (floe_bytes){lower, size}, &slot));
  *is_claimed = !*slot;
  *slot = node;
  return FLOE_OK;
}

static floe_status rename_apart(floe_arena *arena, floe_map *taken, floe_node *node) {
  const char *name = NULL;
  bool is_claimed = false;
  for (int number = node->id; !is_claimed; number += node->graph->id_limit) {
    FLOE_TRY(floe_arena_printf(&node->graph->module->arena, &name, "%s_%d", node->name, number));
    FLOE_TRY(claim(arena, taken, node, name, &is_claimed));
  }
  FLOE_TRY(floe_node_fix_resource_name(node));
  return floe_node_rename(node, name);
}

floe_status floe_distinguish_names(floe_compilation *compilation) {
  floe_arena *arena = &compilation->scratch;
  floe_map taken = {0};
  floe_nodes clashing = {0};
  for (int is_pinned = 1; is_pinned >= 0; is_pinned--) {
    FLOE_EACH_NODE (node, compilation->graph) {
      bool is_claimed = true;
      if (node->is_pinned == is_pinned) {
        FLOE_TRY(claim(arena, &taken, node, node->name, &is_claimed));
      }
      if (!is_claimed && !is_pinned) {
        FLOE_TRY(FLOE_PUSH(arena, &clashing, node));
      }
    }
  }
  for (size_t i = 0; i < clashing.count; i++) {
    FLOE_TRY(rename_apart(arena, &taken, clashing.items[i]));
  }
  return FLOE_OK;
}

#include "rewrite/handle_edit.h"

#include "ir/build.h"
#include "rewrite/caller_edit.h"

typedef struct {
  floe_use *use;
  bool passes;
  floe_dtype old_type;
} noted_use;

static floe_status adapt(floe_node *node) {
  if (node == node->graph->returns || floe_caller_owns(node)) {
    return FLOE_OK;
  }
  node->details = NULL;
  FLOE_TRY(floe_node_adopt_types(node));
  const char *op = floe_node_op(node);
  return floe_bytes_starts_with(floe_bytes_of(op), "Ref")
             ? floe_node_set_op(node, op + strlen("Ref"))
             : FLOE_OK;
}

floe_status floe_class_retype(const floe_state_class *class, floe_dtype dtype,
                              floe_user_rewriter *rewrite) {
  FLOE_SCOPED_ARENA(scratch);
  noted_use few[8];
  FLOE_VECTOR(noted_use) uses = {few, 0, FLOE_COUNT(few)};
  for (size_t i = 0; i < class->values.count; i++) {
    FLOE_EACH_USE (use, class->values.items[i]) {
      FLOE_TRY(FLOE_PUSH(
          &scratch, &uses,
          (noted_use){use, floe_use_access(use) == FLOE_ACCESS_PASSES, use->value->dtype}));
    }
  }
  for (size_t i = 0; i < class->values.count; i++) {
    class->values.items[i]->dtype = dtype;
  }
  for (size_t i = 0; i < uses.count; i++) {
    floe_use *use = uses.items[i].use;
    if (uses.items[i].passes) {
      FLOE_TRY_AT(use->user, adapt(use->user));
    } else {
      FLOE_TRY_AT(use->user, rewrite(use, uses.items[i].old_type));
    }
  }
  return FLOE_OK;
}

floe_status floe_retype_owners(floe_graphs graphs) {
  for (size_t i = 0; i < graphs.count; i++) {
    floe_node *owner = floe_graph_owner(graphs.items[i]);
    if (owner && floe_caller_body(owner, 0) == graphs.items[i]) {
      FLOE_TRY(floe_caller_retype(owner));
    }
  }
  return FLOE_OK;
}

bool floe_class_is_private(const floe_state_class *class) {
  bool is_private = !class->escapes && class->origins.count;
  for (size_t i = 0; is_private && i < class->values.count; i++) {
    const floe_node *node = class->values.items[i]->node;
    is_private = !node->is_pinned || node->graph->function;
  }
  return is_private;
}

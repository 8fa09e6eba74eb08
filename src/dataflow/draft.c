#include "dataflow/draft.h"

#include <stdlib.h>

#include "dataflow/messages.h"

static void keep_failure(floe_draft *draft, floe_status status) {
  if (draft->failure) {
    floe_status_free(status);
  } else {
    draft->failure = status;
  }
}

floe_draft *floe_draft_create(const char *op) {
  floe_draft *draft = malloc(sizeof *draft);
  if (!draft) {
    return NULL;
  }
  memset(draft, 0, offsetof(floe_draft, memory));
  draft->arena = floe_arena_over(draft->memory, sizeof draft->memory);
  draft->op = "";
  keep_failure(draft, floe_arena_text(&draft->arena, floe_bytes_of(op), &draft->op));
  return draft;
}

void floe_draft_destroy(floe_draft *draft) {
  if (draft) {
    floe_status_free(draft->failure);
    floe_arena_free(&draft->arena);
    free(draft);
  }
}

// `value` lives in the draft's arena already.
static floe_status put(floe_draft *draft, const char *name, floe_attr_value value) {
  for (size_t i = 0; i < draft->attrs.count; i++) {
    if (floe_text_equal(draft->attrs.items[i].name, name)) {
      draft->attrs.items[i].value = value;
      return FLOE_OK;
    }
  }
  FLOE_TRY(floe_arena_text(&draft->arena, floe_bytes_of(name), &name));
  return FLOE_PUSH(&draft->arena, &draft->attrs, (floe_attr){name, value});
}

static floe_status put_copy(floe_draft *draft, const char *name, const floe_attr_value *value) {
  floe_attr_value copy;
  FLOE_TRY_IN(floe_attr_copy(&draft->arena, value, &copy), "attribute '%s'", name);
  return put(draft, name, copy);
}

void floe_draft_set(floe_draft *draft, const char *name, const floe_attr_value *value) {
  keep_failure(draft, put_copy(draft, name, value));
}

floe_status floe_draft_decode(floe_draft *draft, const char *name, floe_bytes message) {
  floe_attr_value value;
  FLOE_TRY_IN(floe_message_decode_attr(&draft->arena, message, false, &value), "attribute '%s'",
              name);
  return put(draft, name, value);
}

floe_status floe_draft_decode_shapes(floe_draft *draft, const char *name,
                                     const floe_bytes *messages, size_t count, bool is_list) {
  floe_attr_value *shapes;
  FLOE_REQUIRE(is_list || count == 1, "attribute '%s' takes one shape", name);
  FLOE_TRY(FLOE_NEW(&draft->arena, shapes, count));
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY_IN(floe_message_decode_attr(&draft->arena, messages[i], true, &shapes[i]),
                "attribute '%s'", name);
  }
  return put(draft, name, is_list ? floe_attr_list(shapes, count) : shapes[0]);
}

floe_function_ref floe_draft_contents(const floe_draft *draft) {
  return (floe_function_ref){draft->op, {draft->attrs.items, draft->attrs.count}};
}

static floe_status add_argument(floe_draft *draft, floe_dataflow_ports ports, bool is_list) {
  floe_dataflow_port *copies;
  FLOE_TRY(FLOE_NEW(&draft->arena, copies, ports.count));
  floe_copy(copies, ports.items, ports.count * sizeof *copies);
  return FLOE_PUSH(&draft->arena, &draft->arguments,
                   (floe_draft_argument){{copies, ports.count}, is_list});
}

void floe_draft_add_argument(floe_draft *draft, floe_dataflow_ports ports, bool is_list) {
  keep_failure(draft, add_argument(draft, ports, is_list));
}

void floe_draft_add_control(floe_draft *draft, floe_dataflow_op *op) {
  keep_failure(draft, FLOE_PUSH(&draft->arena, &draft->controls, op));
}

floe_status floe_draft_apply(const floe_draft *draft, floe_node *node) {
  if (draft->failure) {
    return floe_fail(floe_status_code(draft->failure), "%s", floe_status_message(draft->failure));
  }
  floe_arena *arena = &node->graph->module->arena;
  for (size_t i = 0; i < draft->attrs.count; i++) {
    floe_attr copy;
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(draft->attrs.items[i].name), &copy.name));
    FLOE_TRY(floe_attr_copy(arena, &draft->attrs.items[i].value, &copy.value));
    FLOE_TRY(floe_node_set_attr(node, copy.name, copy.value));
  }
  return FLOE_OK;
}

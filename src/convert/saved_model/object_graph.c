#include "convert/saved_model/object_graph.h"

// The two kinds of object graph have their objects, and each object's children, under equal tags.
_Static_assert((int)FLOE_PB_SAVED_OBJECT_GRAPH_NODES == FLOE_PB_TRACKABLE_OBJECT_GRAPH_NODES, "");
_Static_assert((int)FLOE_PB_SAVED_OBJECT_CHILDREN ==
                   FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_CHILDREN,
               "");

static floe_status add_trace(floe_arena *arena, floe_bytes entry, floe_object_graph *graph) {
  floe_bytes name;
  floe_bytes *description;
  FLOE_TRY(FLOE_NEW(arena, description, 1));
  FLOE_TRY(floe_wire_split_entry(entry, &name, description));
  return name.size ? floe_map_put(arena, &graph->traces, name, description) : FLOE_OK;
}

floe_status floe_object_graph_read(floe_arena *arena, floe_bytes message,
                                   floe_object_graph *graph) {
  *graph = (floe_object_graph){0};
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_SAVED_OBJECT_GRAPH_NODES) {
      FLOE_TRY(FLOE_PUSH(arena, &graph->objects, field.bytes));
    } else if (field.tag == FLOE_PB_SAVED_OBJECT_GRAPH_CONCRETE_FUNCTIONS) {
      FLOE_TRY(add_trace(arena, field.bytes, graph));
    }
  }
  FLOE_TRY_IN(floe_wire_finish(&reader), "the object graph");
  return FLOE_OK;
}

static floe_bytes object_at(const floe_object_graph *graph, size_t object) {
  return object < graph->objects.count ? graph->objects.items[object] : (floe_bytes){0};
}

floe_bytes floe_object_as(const floe_object_graph *graph, size_t object, uint32_t kind) {
  return floe_wire_first(object_at(graph, object), kind);
}

floe_wire_reader floe_object_children(const floe_object_graph *graph, size_t object) {
  return floe_wire_read(object_at(graph, object));
}

uint64_t floe_object_number(floe_bytes message, uint32_t tag) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  return floe_wire_next_of(&reader, tag, &field) ? field.value : 0;
}

bool floe_object_next_child(floe_wire_reader *children, floe_child *child) {
  floe_field field;
  if (!floe_wire_next_of(children, FLOE_PB_SAVED_OBJECT_CHILDREN, &field)) {
    return false;
  }
  child->name = floe_wire_first(
      field.bytes, FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_OBJECT_REFERENCE_LOCAL_NAME);
  child->object = floe_object_number(
      field.bytes, FLOE_PB_TRACKABLE_OBJECT_GRAPH_TRACKABLE_OBJECT_OBJECT_REFERENCE_NODE_ID);
  return true;
}

size_t floe_object_child(const floe_object_graph *graph, size_t object, const char *name) {
  floe_wire_reader children = floe_object_children(graph, object);
  floe_child child;
  while (floe_object_next_child(&children, &child)) {
    if (floe_bytes_is(child.name, name)) {
      return child.object;
    }
  }
  return FLOE_NO_OBJECT;
}

floe_wire_reader floe_object_signatures(const floe_object_graph *graph) {
  return floe_object_children(graph,
                              floe_object_child(graph, FLOE_ROOT_OBJECT, FLOE_SIGNATURES_CHILD));
}

floe_bytes floe_object_first_trace(const floe_object_graph *graph, size_t object) {
  floe_bytes bare = floe_object_as(graph, object, FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION);
  if (bare.data) {
    return floe_wire_first(bare, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_CONCRETE_FUNCTION_NAME);
  }
  return floe_wire_first(floe_object_as(graph, object, FLOE_PB_SAVED_OBJECT_FUNCTION),
                         FLOE_PB_SAVED_FUNCTION_CONCRETE_FUNCTIONS);
}

floe_bytes floe_object_graph_trace(const floe_object_graph *graph, floe_bytes name) {
  const floe_bytes *description = name.size ? floe_map_find(&graph->traces, name) : NULL;
  return description ? *description : (floe_bytes){0};
}

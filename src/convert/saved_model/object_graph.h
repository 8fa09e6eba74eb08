// The object graph of a TF2 SavedModel, which is what Python's tf.saved_model.load reads.
//
// It is a list of objects, numbered from the root at 0: modules, variables, tables, constants,
// assets and functions. Each names its children, as a Python object does its attributes. A function
// has any number of traces, and each trace is a function of the library, whose last arguments are
// the objects that it captured.

#pragma once

#include "base/map.h"
#include "proto/wire.h"

#define FLOE_ROOT_OBJECT 0
#define FLOE_NO_OBJECT SIZE_MAX

// The checkpoint has the same objects in a list of its own, which tells the key of each variable.
#define FLOE_OBJECT_GRAPH_KEY "_CHECKPOINTABLE_OBJECT_GRAPH"

typedef struct floe_object_graph {
  FLOE_VECTOR(floe_bytes) objects; // SavedObjects, or a checkpoint's TrackableObjects.
  floe_map traces;                 // From a library function's name to floe_bytes: its description.
} floe_object_graph;

// Reads a SavedObjectGraph or a TrackableObjectGraph. The result points into `message`.
FLOE_MUST_USE floe_status floe_object_graph_read(floe_arena *arena, floe_bytes message,
                                                 floe_object_graph *graph);

// What the object says of itself if it is of this kind, such as FLOE_PB_SAVED_OBJECT_VARIABLE.
// Otherwise, and if there is no such object, the result's `data` is NULL.
floe_bytes floe_object_as(const floe_object_graph *graph, size_t object, uint32_t kind);

typedef struct floe_child {
  floe_bytes name;
  size_t object;
} floe_child;

// Walks an object's children. One that does not exist has none.
floe_wire_reader floe_object_children(const floe_object_graph *graph, size_t object);
bool floe_object_next_child(floe_wire_reader *children, floe_child *child);

// FLOE_NO_OBJECT if there is none of this name.
size_t floe_object_child(const floe_object_graph *graph, size_t object, const char *name);

// The child of the root whose children are the signatures, and a walk over those.
#define FLOE_SIGNATURES_CHILD "signatures"
floe_wire_reader floe_object_signatures(const floe_object_graph *graph);

// The name of an object's only trace, or of its first. Empty if the object is no function.
floe_bytes floe_object_first_trace(const floe_object_graph *graph, size_t object);

// The SavedConcreteFunction of this name, or nothing.
floe_bytes floe_object_graph_trace(const floe_object_graph *graph, floe_bytes name);

// A number in a message that proto3 leaves out if it is 0.
uint64_t floe_object_number(floe_bytes message, uint32_t tag);

// State that outlasts a run: variables and tables, by name. Any thread may use all of this.

#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "base/map.h"
#include "ir/node.h"

typedef struct floe_resources floe_resources;

FLOE_MUST_USE floe_status floe_resources_create(floe_resources **resources);

// A manager that has all that `parent` has, and makes new resources there. Only what
// floe_resources_put adds is its own. The parent must outlive it.
FLOE_MUST_USE floe_status floe_resources_derive(floe_resources *parent, floe_resources **resources);

// Accepts NULL.
void floe_resources_destroy(floe_resources *resources);

// The same, in the form that floe_arena_own takes.
void floe_resources_disown(void *resources);

// The name of the resource that a FLOE_OP_NAMES_RESOURCE node stands for: its shared_name, else its
// own. `_class` says only where a node is placed, and plays no part.
const char *floe_resource_name(const floe_node *node);

// Appends what tells that resource from all others: its kind, container and name.
void floe_resource_key(const floe_node *node, floe_buffer *key);

// A set of resources, as a map by key whose values are the nodes that first named them.
FLOE_MUST_USE floe_status floe_resource_set_add(floe_arena *arena, floe_map *set, floe_node *node,
                                                bool *is_first);
bool floe_resource_set_has(const floe_map *set, const floe_node *node);

// The shape that a variable's node declares. The oldest op spelt any shape as a scalar's.
floe_shape floe_variable_shape(const floe_node *node);

// Makes a resource for floe_resources_obtain, with one reference.
typedef floe_status floe_resource_maker(const floe_node *node, floe_object **object);

// A handle to the resource that `node` names, which `make` makes if there is none yet. The caller
// releases the handle. With NULL for `make`, it may be NULL.
FLOE_MUST_USE floe_status floe_resources_obtain(floe_resources *resources, const floe_node *node,
                                                floe_resource_maker *make, floe_tensor **handle);

// Makes the name that `node` gives stand for the resource behind `handle`, which is retained.
FLOE_MUST_USE floe_status floe_resources_put(floe_resources *resources, const floe_node *node,
                                             floe_tensor *handle);

// The manager that new resources are made in: the one at the top of the parents.
floe_resources *floe_resources_root(floe_resources *resources);

// What a session knows about folding a variable, under its own lock: see session/invalidation.h.
typedef struct floe_folding {
  bool is_volatile; // It must be read at run time.
  int changes;      // How often a write has made a plan stale.
  bool is_written;  // These two are marks for the search for stale plans.
  bool was_stale;
} floe_folding;

// A variable of either kind, resource or reference.
typedef struct floe_variable {
  floe_object object;
  pthread_mutex_t lock; // Guards `value`.
  floe_tensor *value;   // NULL until first assigned. May be deferred.
  floe_dtype dtype;
  floe_folding folding;
  char name[];
} floe_variable;

typedef FLOE_VECTOR(floe_variable *) floe_variables;

extern const floe_class floe_variable_class;

floe_resource_maker floe_variable_make;

// The value, which the caller releases. Fails if there is none yet.
FLOE_MUST_USE floe_status floe_variable_read(floe_variable *variable, floe_tensor **value);

// Retains `value`. Fails if it is of another type.
FLOE_MUST_USE floe_status floe_variable_assign(floe_variable *variable, floe_tensor *value);

// Locks the variable and lends its value for changing in place, as a copy if anything else sees it.
// After success, the caller calls floe_variable_end_update.
FLOE_MUST_USE floe_status floe_variable_begin_update(floe_variable *variable, floe_tensor **value);
void floe_variable_end_update(floe_variable *variable);

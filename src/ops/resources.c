#include "ops/resources.h"

#include <stdlib.h>

#include "tensor/deferred.h"

// TensorFlow's name for a resource that is new each time its node runs.
#define ANONYMOUS "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

struct floe_resources {
  pthread_mutex_t lock;
  floe_arena arena;
  floe_map handles;
  floe_resources *parent; // May be NULL.
};

floe_status floe_resources_create(floe_resources **resources) {
  *resources = calloc(1, sizeof **resources);
  if (!*resources) {
    return floe_no_memory();
  }
  pthread_mutex_init(&(*resources)->lock, NULL);
  return FLOE_OK;
}

floe_status floe_resources_derive(floe_resources *parent, floe_resources **resources) {
  FLOE_TRY(floe_resources_create(resources));
  (*resources)->parent = parent;
  return FLOE_OK;
}

floe_resources *floe_resources_root(floe_resources *resources) {
  while (resources->parent) {
    resources = resources->parent;
  }
  return resources;
}

void floe_resources_destroy(floe_resources *resources) {
  if (resources) {
    floe_arena_free(&resources->arena);
    pthread_mutex_destroy(&resources->lock);
    free(resources);
  }
}

void floe_resources_disown(void *resources) {
  floe_resources_destroy(resources);
}

const char *floe_resource_name(const floe_node *node) {
  const char *shared_name = floe_node_text(node, "shared_name", "");
  return *shared_name ? shared_name : node->name;
}

void floe_resource_key(const floe_node *node, floe_buffer *key) {
  const char *container = floe_node_text(node, "container", "");
  const char *op = floe_node_op(node);
  // As in TensorFlow, the two kinds of variable and the tables each have their own names.
  char kind = 't';
  if (floe_node_is(node, "VarHandleOp")) {
    kind = 'h';
  } else if (strstr(op, "Variable")) {
    kind = 'v';
  }
  floe_buffer_append_char(key, kind);
  floe_buffer_append_text(key, floe_text_equal(container, "localhost") ? "" : container);
  floe_buffer_append_char(key, '\0');
  floe_buffer_append_text(key, floe_resource_name(node));
}

floe_status floe_resource_set_add(floe_arena *arena, floe_map *set, floe_node *node,
                                  bool *is_first) {
  FLOE_SCOPED_BUFFER(buffer);
  floe_resource_key(node, &buffer);
  FLOE_TRY(floe_buffer_status(&buffer));
  floe_bytes key = floe_buffer_bytes(&buffer);
  *is_first = !floe_map_find(set, key);
  if (*is_first) {
    FLOE_TRY(floe_arena_text(arena, key, &key.data));
  }
  return *is_first ? floe_map_put(arena, set, key, node) : FLOE_OK;
}

// Without the memory to tell, the safe answer is yes.
bool floe_resource_set_has(const floe_map *set, const floe_node *node) {
  FLOE_SCOPED_BUFFER(key);
  floe_resource_key(node, &key);
  return key.failed || floe_map_find(set, floe_buffer_bytes(&key));
}

floe_shape floe_variable_shape(const floe_node *node) {
  floe_shape shape = floe_attr_as_shape(floe_node_attr(node, "shape"));
  return shape.rank == 0 && floe_node_is(node, "Variable") ? *FLOE_ANY_SHAPE : shape;
}

static floe_status make_handle(const floe_node *node, floe_resource_maker *make,
                               floe_tensor **handle) {
  floe_object *object;
  FLOE_TRY(make(node, &object));
  floe_status status = floe_tensor_handle(FLOE_RESOURCE, object, handle);
  floe_object_release(object);
  return status;
}

// Takes over `handle`. The caller holds the lock.
static floe_status add_handle(floe_resources *resources, floe_bytes key, floe_tensor *handle) {
  FLOE_TRY(floe_arena_own(&resources->arena, handle, floe_tensor_disown));
  FLOE_TRY(floe_arena_text(&resources->arena, key, &key.data));
  return floe_map_put(&resources->arena, &resources->handles, key, handle);
}

// The caller holds the lock.
static floe_status find_or_make(floe_resources *resources, floe_bytes key, const floe_node *node,
                                floe_resource_maker *make, floe_tensor **handle) {
  floe_tensor *found = floe_map_find(&resources->handles, key);
  if (!found && make && !resources->parent) {
    FLOE_TRY(make_handle(node, make, &found));
    FLOE_TRY(add_handle(resources, key, found));
  }
  *handle = found ? floe_tensor_retain(found) : NULL;
  return FLOE_OK;
}

floe_status floe_resources_put(floe_resources *resources, const floe_node *node,
                               floe_tensor *handle) {
  FLOE_SCOPED_BUFFER(key);
  floe_resource_key(node, &key);
  FLOE_TRY(floe_buffer_status(&key));
  pthread_mutex_lock(&resources->lock);
  floe_status status = add_handle(resources, floe_buffer_bytes(&key), floe_tensor_retain(handle));
  pthread_mutex_unlock(&resources->lock);
  return status;
}

floe_status floe_resources_obtain(floe_resources *resources, const floe_node *node,
                                  floe_resource_maker *make, floe_tensor **handle) {
  FLOE_REQUIRE(resources, "it needs state, and there is no resource manager");
  if (make && floe_text_equal(floe_resource_name(node), ANONYMOUS)) {
    return make_handle(node, make, handle);
  }
  FLOE_SCOPED_BUFFER(key);
  floe_resource_key(node, &key);
  FLOE_TRY(floe_buffer_status(&key));
  *handle = NULL;
  for (; resources && !*handle; resources = resources->parent) {
    pthread_mutex_lock(&resources->lock);
    floe_status status = find_or_make(resources, floe_buffer_bytes(&key), node, make, handle);
    pthread_mutex_unlock(&resources->lock);
    FLOE_TRY(status);
  }
  return FLOE_OK;
}

static void destroy_variable(floe_object *object) {
  floe_variable *variable = (floe_variable *)object;
  floe_tensor_release(variable->value);
  pthread_mutex_destroy(&variable->lock);
}

const floe_class floe_variable_class = {"variable", destroy_variable};

floe_status floe_variable_make(const floe_node *node, floe_object **object) {
  const char *name = floe_resource_name(node);
  const floe_attr_value *dtype = floe_node_attr_of(node, "dtype", FLOE_ATTR_TYPE);
  FLOE_REQUIRE(dtype, "attribute 'dtype' is missing");
  floe_variable *variable =
      floe_object_new(&floe_variable_class, sizeof *variable + strlen(name) + 1);
  if (!variable) {
    return floe_no_memory();
  }
  pthread_mutex_init(&variable->lock, NULL);
  variable->dtype = floe_dtype_base(dtype->dtype);
  stpcpy(variable->name, name);
  *object = &variable->object;
  return FLOE_OK;
}

static floe_status fail_unset(const floe_variable *variable) {
  return floe_fail(FLOE_NOT_READY,
                   "variable '%s' has no value: no checkpoint or initializer gives it one",
                   variable->name);
}

floe_status floe_variable_read(floe_variable *variable, floe_tensor **value) {
  pthread_mutex_lock(&variable->lock);
  *value = variable->value ? floe_tensor_retain(variable->value) : NULL;
  pthread_mutex_unlock(&variable->lock);
  return *value ? FLOE_OK : fail_unset(variable);
}

floe_status floe_variable_assign(floe_variable *variable, floe_tensor *value) {
  FLOE_REQUIRE(value->dtype == variable->dtype, "variable '%s' holds %s, and is given %s",
               variable->name, floe_dtype_name(variable->dtype), floe_dtype_name(value->dtype));
  FLOE_SCOPED_TENSOR(kept);
  // A fed tensor may lie in memory that its caller takes back after the run.
  if (!floe_tensor_is_lent(value)) {
    kept = floe_tensor_retain(value);
  } else {
    FLOE_TRY(floe_tensor_from(value->dtype, &value->shape, value->data, &kept));
  }
  pthread_mutex_lock(&variable->lock);
  floe_tensor *old = variable->value;
  variable->value = kept;
  pthread_mutex_unlock(&variable->lock);
  kept = old;
  return FLOE_OK;
}

static floe_status make_private(floe_variable *variable) {
  floe_tensor *old = variable->value;
  if (!old) {
    return fail_unset(variable);
  }
  if (!floe_tensor_is_plain(old) || !floe_tensor_is_unique(old)) {
    FLOE_TRY(floe_tensor_load(old));
    FLOE_TRY(floe_tensor_from(old->dtype, &old->shape, old->data, &variable->value));
    floe_tensor_release(old);
  }
  return FLOE_OK;
}

floe_status floe_variable_begin_update(floe_variable *variable, floe_tensor **value) {
  pthread_mutex_lock(&variable->lock);
  floe_status status = make_private(variable);
  *value = variable->value;
  if (status) {
    pthread_mutex_unlock(&variable->lock);
  }
  return status;
}

void floe_variable_end_update(floe_variable *variable) {
  pthread_mutex_unlock(&variable->lock);
}

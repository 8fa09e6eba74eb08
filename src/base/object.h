// Shared ownership, for things that outlive the arena or the thread that made them.

#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef struct floe_object floe_object;
struct floe_pool;

// One constant of this type per kind of object. Its address tells the kinds apart.
typedef struct floe_class {
  const char *name;                     // For messages: "variable", "tensor list".
  void (*destroy)(floe_object *object); // Releases what the object holds, not its own memory.
  // Only for objects that a pool makes: gives it what the object holds, and leaves that reusable.
  void (*empty)(floe_object *object, struct floe_pool *pool);
} floe_class;

// The first member of a shared struct.
struct floe_object {
  const floe_class *class;
  atomic_int references;
};

// A zeroed struct of `size` bytes that starts with a floe_object and has one reference, or NULL.
void *floe_object_new(const floe_class *class, size_t size);

// Returns its argument, with one more reference. Like floe_object_release, accepts NULL.
void *floe_object_retain(void *object);

void floe_object_release(void *object);

// Writes an object graph whose root has signatures, functions and perhaps a resource.

#pragma once

#include "convert/saved_model/saved_function.h"
#include "ir/serving.h"

// Starts as {0}. As with a rope, writing never fails, and finishing tells of a lack of memory.
typedef struct floe_object_writer {
  floe_rope objects; // With the traces. The root and its map of signatures go before them.
  size_t count;
  floe_rope root_children;
  floe_rope signatures;
} floe_object_writer;

void floe_object_writer_free(floe_object_writer *self);

#define FLOE_SCOPED_OBJECT_WRITER(name)                                                            \
  __attribute__((cleanup(floe_object_writer_free))) floe_object_writer name = {0}

typedef FLOE_VECTOR(size_t) floe_object_numbers;

// A function of the library, and the objects that are its last arguments.
typedef struct floe_written_trace {
  const char *name;
  floe_object_numbers captures;
} floe_written_trace;

// These give the new object's number. A constant is a Const of the plain graph.
size_t floe_write_constant(floe_object_writer *self, const char *node);
size_t floe_write_asset(floe_object_writer *self, int index);

// A function of the root that takes and gives what `saved` does in `source`, with only this trace.
void floe_write_function(floe_object_writer *self, const floe_object_graph *source,
                         const floe_saved_function *saved, const floe_written_trace *trace);

// The trace takes and gives the signature's tensors, which must be dense and sorted by key.
void floe_write_signature(floe_object_writer *self, const floe_signature *signature,
                          const floe_written_trace *trace);

// Neither takes arguments. The creator gives a handle.
void floe_write_resource(floe_object_writer *self, const floe_written_trace *creator,
                         const floe_written_trace *initializer);

// The object graph as a field of a MetaGraphDef, in `arena`.
FLOE_MUST_USE floe_status floe_object_writer_finish(floe_object_writer *self, floe_arena *arena,
                                                    floe_bytes *field);

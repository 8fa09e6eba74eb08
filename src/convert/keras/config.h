// The JSON in which Keras describes a model, in the spellings of all its versions.

#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "floe/dtype.h"

// Bytes of an architecture, with the vocabularies in it.
#define FLOE_MAX_KERAS_CONFIG_BYTES (1 << 28)

// Parses what Python's json module writes, in which numbers may be Infinity or NaN. Tuples, shapes
// and bytes, which Keras wraps in objects, become plain lists and strings. `arena` owns the result.
FLOE_MUST_USE floe_status floe_keras_parse(floe_arena *arena, floe_bytes text, json_t **json);

// A member that is a string, or NULL.
static inline const char *floe_keras_member(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

// Whether it is an object with this "class_name".
bool floe_keras_has_class(const json_t *json, const char *class_name);

// The numbers of a serialized array or tensor, and any other value as it is.
const json_t *floe_keras_unwrap(const json_t *json);

// Whether it is a number or a bool, which is then stored.
bool floe_keras_read_number(const json_t *json, double *number);

// The type of this name, or FLOE_NO_TYPE. Accepts NULL.
floe_dtype floe_keras_dtype(const char *name);

// Takes the first of the names that `*names` has with '|' between them. False if there is none.
bool floe_keras_next_name(const char **names, floe_bytes *name);

// The place of `name` among such names, or -1.
int floe_keras_find_name(const char *names, const char *name);

// Whether a Python module is part of Keras or of TensorFlow.
bool floe_keras_is_own_module(const char *module);

// Result `result` of call `call` of a layer.
typedef struct keras_reference {
  const char *layer;
  int64_t call;
  int64_t result;
  const char *key; // Under which the innermost dict around it has it, or NULL.
} keras_reference;

typedef FLOE_VECTOR(keras_reference) keras_references;

bool floe_keras_read_reference(const json_t *json, keras_reference *reference);

// Keras 2 writes a constant in the place of a reference as ["_CONSTANT_VALUE", -1, value]. This
// gives the value of such a one, and anything else as it is.
const json_t *floe_keras_unwrap_constant(const json_t *json);

// Appends all references in nested lists and dicts, in Keras's order, which sorts a dict's keys.
FLOE_MUST_USE floe_status floe_keras_list_references(floe_arena *arena, const json_t *json,
                                                     keras_references *references);

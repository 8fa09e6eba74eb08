#include "convert/keras/config.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "proto/scanner.h"
#include "tensor/dtype.h"

static const struct {
  const char *word;
  double number;
} non_finite[] = {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};

static size_t non_finite_length(floe_bytes text) {
  for (size_t i = 0; i < FLOE_COUNT(non_finite); i++) {
    const char *word = non_finite[i].word;
    if (text.data[0] == word[0] && floe_bytes_starts_with(text, word)) {
      return strlen(word);
    }
  }
  return 0;
}

// JSON has no such numbers, so they become strings.
static void quote_non_finite(floe_bytes text, floe_buffer *quoted) {
  bool is_in_string = false;
  size_t copied = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      i += text.data[i] == '\\';
    } else if (non_finite_length(floe_bytes_skip(text, i))) {
      size_t length = non_finite_length(floe_bytes_skip(text, i));
      floe_buffer_append(quoted, text.data + copied, i - copied);
      floe_buffer_printf(quoted, "\"%.*s\"", (int)length, text.data + i);
      copied = i + length;
      i = copied - 1;
    }
  }
  floe_buffer_append(quoted, text.data + copied, text.size - copied);
}

// What a tuple, a shape, a type or bytes hold, else NULL.
static json_t *wrapped_value(json_t *json) {
  const char *class_name = floe_keras_member(json, "class_name");
  const char *wrappers = "__tuple__|__bytes__|TensorShape|__tensor_shape__";
  if (!class_name || floe_keras_find_name(wrappers, class_name) < 0) {
    return NULL;
  }
  json_t *config = json_object_get(json, "config");
  if (!config) {
    return json_object_get(json, "items");
  }
  return json_is_object(config) ? json_object_get(config, "value") : config;
}

static floe_status unwrap_all(json_t *json, int depth) {
  // A model in a model takes three levels.
  if (depth > 4 * FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "the architecture is nested more than %d deep", depth - 1);
  }
  size_t index;
  json_t *item;
  json_array_foreach (json, index, item) {
    FLOE_TRY(unwrap_all(item, depth + 1));
    json_t *value = wrapped_value(item);
    if (value) {
      json_array_set(json, index, value);
    }
  }
  for (void *member = json_object_iter(json); member;
       member = json_object_iter_next(json, member)) {
    item = json_object_iter_value(member);
    FLOE_TRY(unwrap_all(item, depth + 1));
    json_t *value = wrapped_value(item);
    if (value) {
      json_object_iter_set(json, member, value);
    }
  }
  return FLOE_OK;
}

static void release_json(void *json) {
  json_decref(json);
}

floe_status floe_keras_parse(floe_arena *arena, floe_bytes text, json_t **json) {
  if (text.size > FLOE_MAX_KERAS_CONFIG_BYTES) {
    return floe_fail(FLOE_LIMIT, "the architecture has more than %d bytes",
                     FLOE_MAX_KERAS_CONFIG_BYTES);
  }
  FLOE_SCOPED_BUFFER(quoted);
  json_error_t error;
  quote_non_finite(floe_skip_byte_order_mark(text), &quoted);
  FLOE_TRY(floe_buffer_status(&quoted));
  *json = json_loadb(floe_buffer_text(&quoted), quoted.size, JSON_ALLOW_NUL, &error);
  if (!*json) {
    return floe_fail(FLOE_DAMAGED, "the model's JSON is damaged at byte %d: %s", error.position,
                     error.text);
  }
  FLOE_TRY(floe_arena_own(arena, *json, release_json));
  return unwrap_all(*json, 0);
}

bool floe_keras_has_class(const json_t *json, const char *class_name) {
  const char *own = floe_keras_member(json, "class_name");
  return own && floe_text_equal(own, class_name);
}

const json_t *floe_keras_unwrap(const json_t *json) {
  if (floe_keras_has_class(json, "__numpy__") || floe_keras_has_class(json, "__tensor__")) {
    return json_object_get(json_object_get(json, "config"), "value");
  }
  // Keras 2.0 to 2.2 wrote NumPy's scalars so.
  const char *type = floe_keras_member(json, "type");
  return type && floe_text_equal(type, "ndarray") ? json_object_get(json, "value") : json;
}

bool floe_keras_read_number(const json_t *json, double *number) {
  json = floe_keras_unwrap(json);
  for (size_t i = 0; json_is_string(json) && i < FLOE_COUNT(non_finite); i++) {
    if (floe_text_equal(json_string_value(json), non_finite[i].word)) {
      *number = non_finite[i].number;
      return true;
    }
  }
  *number = json_is_true(json) ? 1 : json_number_value(json);
  return json_is_number(json) || json_is_boolean(json);
}

floe_dtype floe_keras_dtype(const char *name) {
  static const floe_dtype types[] = {FLOE_FLOAT32, FLOE_FLOAT64, FLOE_FLOAT16,   FLOE_BFLOAT16,
                                     FLOE_INT8,    FLOE_INT16,   FLOE_INT32,     FLOE_INT64,
                                     FLOE_UINT8,   FLOE_UINT16,  FLOE_UINT32,    FLOE_UINT64,
                                     FLOE_BOOL,    FLOE_STRING,  FLOE_COMPLEX64, FLOE_COMPLEX128};
  for (size_t i = 0; name && i < FLOE_COUNT(types); i++) {
    if (floe_text_equal(name, floe_dtype_name(types[i]))) {
      return types[i];
    }
  }
  return FLOE_NO_TYPE;
}

bool floe_keras_next_name(const char **names, floe_bytes *name) {
  *name = (floe_bytes){*names, strcspn(*names, "|")};
  *names += name->size + ((*names)[name->size] == '|');
  return name->size > 0;
}

int floe_keras_find_name(const char *names, const char *name) {
  floe_bytes candidate;
  for (int place = 0; floe_keras_next_name(&names, &candidate); place++) {
    if (floe_bytes_is(candidate, name)) {
      return place;
    }
  }
  return -1;
}

bool floe_keras_is_own_module(const char *module) {
  floe_bytes package = {module, strcspn(module, ".")};
  return floe_bytes_is(package, "keras") || floe_bytes_is(package, "tf_keras") ||
         floe_bytes_is(package, "tensorflow");
}

// Keras 2 writes [layer, call, result] or [layer, call, result, keywords]. Keras 3 has the same
// list inside an object.
bool floe_keras_read_reference(const json_t *json, keras_reference *reference) {
  if (floe_keras_has_class(json, "__keras_tensor__")) {
    json = json_object_get(json_object_get(json, "config"), "keras_history");
  }
  size_t size = json_array_size(json);
  const json_t *call = json_array_get(json, 1);
  const json_t *result = json_array_get(json, 2);
  *reference = (keras_reference){json_string_value(json_array_get(json, 0)),
                                 json_integer_value(call), json_integer_value(result)};
  return size <= 4 && reference->layer && json_is_integer(call) && json_is_integer(result) &&
         reference->call >= 0;
}

const json_t *floe_keras_unwrap_constant(const json_t *json) {
  const char *layer = json_string_value(json_array_get(json, 0));
  bool is_constant = layer && floe_text_equal(layer, "_CONSTANT_VALUE");
  return is_constant ? json_array_get(json, 2) : json;
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static floe_status list_references(floe_arena *arena, const json_t *json, const char *key,
                                   keras_references *references) {
  keras_reference reference;
  if (floe_keras_read_reference(json, &reference)) {
    reference.key = key;
    return FLOE_PUSH(arena, references, reference);
  }
  json = floe_keras_unwrap_constant(json);
  for (size_t i = 0; i < json_array_size(json); i++) {
    FLOE_TRY(list_references(arena, json_array_get(json, i), key, references));
  }
  floe_names keys = {0};
  for (void *member = json_object_iter((json_t *)json); member;
       member = json_object_iter_next((json_t *)json, member)) {
    FLOE_TRY(FLOE_PUSH(arena, &keys, json_object_iter_key(member)));
  }
  if (keys.count) {
    qsort(keys.items, keys.count, sizeof *keys.items, compare_keys);
  }
  for (size_t i = 0; i < keys.count; i++) {
    const char *inner = keys.items[i];
    FLOE_TRY(list_references(arena, json_object_get(json, inner), inner, references));
  }
  return FLOE_OK;
}

floe_status floe_keras_list_references(floe_arena *arena, const json_t *json,
                                       keras_references *references) {
  return list_references(arena, json, NULL, references);
}

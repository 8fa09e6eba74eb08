// Reads a layer's settings, and keeps track of which were read.

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// Settings that change no result in inference, or only repeat what the weights' shapes say.
#define HARMLESS_KEYS                                                                              \
  "name|trainable|dtype|autocast|dynamic|seed|training|batch_input_shape|batch_shape|input_shape|" \
  "input_dim|input_length|output_dim|units|filters|kernel_size|depth_multiplier|dropout|"          \
  "recurrent_dropout|unit_forget_bias|implementation|unroll|use_cudnn|lora_rank|lora_alpha|"       \
  "enable_caching_device|force_generator|rng_type"

static bool was_read(const keras_layer *self, const char *key) {
  for (size_t i = 0; i < self->read_keys.count; i++) {
    if (floe_keras_find_name(self->read_keys.items[i], key) >= 0) {
      return true;
    }
  }
  return false;
}

static const json_t *find_member(const json_t *object, const char *keys) {
  floe_bytes key;
  while (floe_keras_next_name(&keys, &key)) {
    const json_t *value = json_object_getn(object, key.data, key.size);
    if (value && !json_is_null(value)) {
      return value;
    }
  }
  return NULL;
}

const json_t *floe_keras_setting(keras_layer *self, const char *keys) {
  bool is_noted = false;
  for (size_t i = 0; i < self->read_keys.count; i++) {
    is_noted |= self->read_keys.items[i] == keys;
  }
  if (!is_noted) {
    FLOE_BUILDER_PUSH(self->builder, &self->read_keys, keys);
  }
  const json_t *keyword = self->call ? find_member(self->call->keywords, keys) : NULL;
  return keyword ? keyword : find_member(self->config, keys);
}

static void fail_setting(keras_layer *self, const char *keys, const char *expected) {
  KERAS_INVALID(self, "its setting '%.*s' is not %s", (int)strcspn(keys, "|"), keys, expected);
}

double floe_keras_number(keras_layer *self, const char *keys, double otherwise) {
  const json_t *value = floe_keras_setting(self, keys);
  double number;
  if (value && floe_keras_read_number(value, &number)) {
    return number;
  }
  if (value) {
    fail_setting(self, keys, "a number");
  }
  return otherwise;
}

static bool read_integer(const json_t *json, int64_t *integer) {
  double number;
  if (json_is_integer(json)) {
    *integer = json_integer_value(json);
    return true;
  }
  if (!floe_keras_read_number(json, &number) || !(number > INT32_MIN && number < INT32_MAX)) {
    return false;
  }
  *integer = (int64_t)number;
  return (double)*integer == number;
}

int64_t floe_keras_int(keras_layer *self, const char *keys, int64_t otherwise) {
  const json_t *value = floe_keras_setting(self, keys);
  int64_t integer;
  if (value && read_integer(value, &integer)) {
    return integer;
  }
  if (value) {
    fail_setting(self, keys, "an integer");
  }
  return otherwise;
}

bool floe_keras_flag(keras_layer *self, const char *keys, bool otherwise) {
  return floe_keras_number(self, keys, otherwise) != 0;
}

const char *floe_keras_text(keras_layer *self, const char *keys, const char *otherwise) {
  const json_t *value = floe_keras_setting(self, keys);
  if (json_is_string(value)) {
    return json_string_value(value);
  }
  if (value) {
    fail_setting(self, keys, "a string, and floe runs no stored code");
  }
  return otherwise;
}

floe_dtype floe_keras_type(keras_layer *self, const char *keys, floe_dtype otherwise) {
  const json_t *value = floe_keras_setting(self, keys);
  if (json_is_object(value)) {
    // A policy, or one of TensorFlow's types.
    const json_t *config = json_object_get(value, "config");
    value = json_is_object(config) ? json_object_get(config, "name") : config;
  }
  floe_dtype dtype = floe_keras_dtype(json_string_value(value));
  if (value && !dtype) {
    fail_setting(self, keys, "a type that floe knows");
  }
  return dtype ? dtype : otherwise;
}

int floe_keras_choice(keras_layer *self, const char *keys, const char *choices) {
  const char *text = floe_keras_text(self, keys, NULL);
  int place = text ? floe_keras_find_name(choices, text) : 0;
  if (place < 0) {
    KERAS_UNSUPPORTED(self, "its setting '%.*s' is '%s', and floe knows only %s",
                      (int)strcspn(keys, "|"), keys, text, choices);
  }
  return FLOE_MAX(place, 0);
}

static bool append_integers(const json_t *json, floe_integers *integers) {
  json = floe_keras_unwrap(json);
  if (json_is_array(json)) {
    bool all_fit = true;
    for (size_t i = 0; all_fit && i < json_array_size(json); i++) {
      all_fit = append_integers(json_array_get(json, i), integers);
    }
    return all_fit;
  }
  int64_t integer = -1;
  if (integers->count == FLOE_COUNT(integers->items) ||
      !(json_is_null(json) || read_integer(json, &integer))) {
    return false;
  }
  integers->items[integers->count++] = integer;
  return true;
}

floe_integers floe_keras_integers(keras_layer *self, const char *keys, floe_integers otherwise) {
  const json_t *value = floe_keras_setting(self, keys);
  floe_integers integers = {0};
  if (value && append_integers(value, &integers)) {
    return integers;
  }
  if (value) {
    fail_setting(self, keys, "a short list of integers");
  }
  return otherwise;
}

floe_integers floe_keras_sizes(keras_layer *self, const char *keys, int count, int64_t otherwise) {
  floe_integers given = floe_keras_integers(self, keys, INTEGERS(otherwise));
  floe_integers sizes = {count};
  bool is_sound = given.count == 1 || given.count == count;
  for (int i = 0; i < count; i++) {
    int64_t size = given.items[given.count == 1 ? 0 : i];
    is_sound &= size > 0 && size <= INT32_MAX;
    sizes.items[i] = is_sound ? size : 1;
  }
  if (!is_sound) {
    fail_setting(self, keys, "a positive size for each axis");
  }
  return sizes;
}

bool floe_keras_is_channels_first(keras_layer *self) {
  return floe_keras_choice(self, "data_format", "channels_last|channels_first");
}

const json_t *floe_keras_argument(keras_layer *self, size_t position, const char *keys) {
  keras_call *call = self->call;
  const json_t *named = floe_keras_setting(self, keys);
  const json_t *placed = position ? json_array_get(call->arguments, position) : call->first;
  call->read_arguments = FLOE_MAX(call->read_arguments, position + 1);
  return placed && !json_is_null(placed) ? placed : named;
}

static bool is_harmless(const char *key, const json_t *value) {
  floe_bytes name = floe_bytes_of(key);
  // An option that floe has never heard of is taken to be off if it is null or false.
  return json_is_null(value) || json_is_false(value) ||
         floe_bytes_ends_with(name, "_initializer") || floe_bytes_ends_with(name, "_regularizer") ||
         floe_bytes_ends_with(name, "_constraint") || floe_keras_find_name(HARMLESS_KEYS, key) >= 0;
}

static void check_members(keras_layer *self, const json_t *object, const char *what) {
  const char *key;
  const json_t *value;
  json_object_foreach ((json_t *)object, key, value) {
    if (!is_harmless(key, value) && !was_read(self, key)) {
      KERAS_UNSUPPORTED(self, "floe does not know its %s '%s'", what, key);
    }
  }
}

void floe_keras_check_all_read(keras_layer *self) {
  if (!(self->kind->traits & KERAS_IGNORES_SETTINGS)) {
    check_members(self, self->config, "setting");
  }
  const keras_call *call = self->call;
  if (!call) {
    return;
  }
  check_members(self, call->keywords, "argument");
  for (size_t i = FLOE_MAX(call->read_arguments, 1); i < json_array_size(call->arguments); i++) {
    if (!is_harmless("", json_array_get(call->arguments, i))) {
      KERAS_UNSUPPORTED(self, "floe does not know its argument number %zu", i + 1);
    }
  }
}

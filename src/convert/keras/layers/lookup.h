// Vocabularies, and what becomes of the indices that they give.

#pragma once

#include "convert/keras/layer.h"

// The setting "output_mode".
typedef enum keras_encoding {
  KERAS_INDICES,
  KERAS_ONE_HOT,
  KERAS_MULTI_HOT,
  KERAS_COUNTS,
  KERAS_TF_IDF,
} keras_encoding;

keras_encoding floe_keras_encoding(keras_layer *self);

// Indices start with one for the mask, if there is one; then come those for unknown tokens, and
// then the vocabulary.
typedef struct keras_vocabulary {
  floe_dtype dtype;      // Of tokens: string or int64.
  floe_term *mask_token; // May be NULL.
  floe_term *unknown_token;
  int64_t unknown_count;
  int64_t first_unknown;
  int64_t size;        // Of all indices.
  floe_tensor *tokens; // Without the special ones.
} keras_vocabulary;

// Completes a vocabulary whose first four members are set, from the config or the file's assets.
void floe_keras_read_vocabulary(keras_layer *self, keras_vocabulary *vocabulary);

// Tokens to int64 indices, and back. A mask that has no index gets one past all others.
floe_term *floe_keras_look_up(keras_layer *self, const keras_vocabulary *vocabulary, floe_term *x);
floe_term *floe_keras_look_back(keras_layer *self, const keras_vocabulary *vocabulary,
                                floe_term *x);

// The float32 weight of each of `depth` indices.
floe_term *floe_keras_idf_weights(keras_layer *self, const keras_vocabulary *vocabulary,
                                  int64_t depth);

// As TensorFlow's fast hash, or with the setting "salt" its strong one. Numbers are hashed as text.
floe_term *floe_keras_hash(keras_layer *self, floe_term *x, int64_t buckets);

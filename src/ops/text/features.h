// The features of a batch of tf.Example or tf.SequenceExample messages, as tensors.

#pragma once

#include "ops/call.h"

// What a batch has under one key.
typedef struct floe_feature_column {
  floe_bytes key;
  // An entry whose Feature has no list does not hide an earlier entry of the key.
  bool skips_empty;
  floe_dtype dtype;
  int64_t batch;
  bool has_batch_axis;
  floe_bytes *found; // For each example, a Feature or a FeatureList, with NULL data if it has none.
  // Set by floe_feature_decode. Example i has the Features from steps[i] to steps[i + 1], or only
  // Feature i where `steps` is NULL. Feature j has the values from starts[j] to starts[j + 1].
  int64_t *steps;
  int64_t feature_count;
  int64_t *starts;
  char *values;
} floe_feature_column;

// Fills in `found`, from the map in field `tag` of each message. The last entry of a key counts.
FLOE_MUST_USE floe_status floe_features_find(floe_arena *arena, const floe_tensor *messages,
                                             uint32_t tag, floe_feature_column *columns,
                                             size_t count);

FLOE_MUST_USE floe_status floe_feature_decode(floe_arena *arena, floe_feature_column *column,
                                              bool is_list);

// These set the results that they are given to a form of a decoded column.

// `shape` may start with FLOE_UNKNOWN: `fallback` is the padding then.
FLOE_MUST_USE floe_status floe_feature_dense(floe_call *call, const floe_feature_column *column,
                                             floe_shape shape, const floe_tensor *fallback,
                                             int values);

// `lengths` may be negative, to leave them out.
FLOE_MUST_USE floe_status floe_feature_dense_list(floe_call *call,
                                                  const floe_feature_column *column,
                                                  const floe_shape *shape, int values, int lengths);

FLOE_MUST_USE floe_status floe_feature_sparse(floe_call *call, const floe_feature_column *column,
                                              int indices, int values, int shape);

// Only a list has `inner` splits.
FLOE_MUST_USE floe_status floe_feature_ragged(floe_call *call, const floe_feature_column *column,
                                              int values, int outer, int inner);

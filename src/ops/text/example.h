// What an op that parses tf.Example or tf.SequenceExample records looks for in them.

#pragma once

#include "ir/node.h"

typedef struct floe_feature_spec {
  floe_bytes key;
  floe_value *values; // The result that gets them.
  int64_t count;      // Values in one feature.
  bool is_open;       // Any multiple of that count will do.
  bool is_required;   // It has no default, so a record without it fails.
  bool is_list;       // A feature list of a tf.SequenceExample.
} floe_feature_spec;

typedef FLOE_VECTOR(floe_feature_spec) floe_feature_specs;

// Appends the features whose keys are attributes or constants.
FLOE_MUST_USE floe_status floe_example_list_features(floe_node *parser, floe_arena *arena,
                                                     floe_feature_specs *features);

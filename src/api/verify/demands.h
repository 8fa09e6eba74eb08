// What the ops that consume a value demand of it, which a placeholder does not say.

#pragma once

#include "ir/graph.h"

typedef enum floe_content {
  FLOE_CONTENT_ANY,
  // Of strings.
  FLOE_CONTENT_NUMERAL,
  FLOE_CONTENT_CSV,
  FLOE_CONTENT_RAW,
  FLOE_CONTENT_JPEG,
  FLOE_CONTENT_PNG,
  FLOE_CONTENT_BMP,
  FLOE_CONTENT_WAV,
  FLOE_CONTENT_EXAMPLE,
  // Of integers.
  FLOE_CONTENT_SPARSE_INDICES,
  FLOE_CONTENT_SPARSE_SHAPE,
  FLOE_CONTENT_ROW_SPLITS,
} floe_content;

typedef struct floe_demands {
  floe_content content;
  floe_node *consumer; // The node that asks for that content.
  bool is_base64;
  // These are unknown where no consumer tells.
  floe_shape shape;
  floe_shape partner_shape; // Of a weight that it meets, or that a Reshape gives it.
  int64_t channels;         // What the first layer after it takes.
  int64_t limit;            // An index must be below this: a table's rows, a sparse matrix's width.
} floe_demands;

// Follows the value through the ops and the calls that pass it on.
FLOE_MUST_USE floe_status floe_demands_find(floe_value *value, floe_demands *demands);

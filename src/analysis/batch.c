// Each node gets a role, from its op and the roles of its operands.

#include "analysis/batch.h"

#include "analysis/effects.h"
#include "analysis/fact.h"
#include "analysis/shapes.h"
#include "ir/fused_ops.h"
#include "ir/order.h"
#include "ir/side_table.h"
#include "ops/math/fusion.h"

typedef enum {
  MIXED,  // None of the others, as far as is known.
  SHARED, // The same for every part of the batch.
  ROWS,   // Its row i follows from row i of the feeds.
  COUNT,  // A scalar: the number of rows.
  SIZES,  // A vector of the number of rows, and then of shared numbers.
} role;

typedef FLOE_TABLE(role) roles;

static const floe_shape *operand_shape(const floe_node *node, int index) {
  return floe_value_shape(floe_node_input(node, index));
}

static bool is_batch_norm(const floe_node *node) {
  return floe_node_is_of_family(node, "FusedBatchNorm") && !strstr(floe_node_op(node), "Grad");
}

static role role_of(const roles *table, const floe_value *value) {
  // The further results of a batch norm are statistics.
  return value->index > 0 && is_batch_norm(value->node) ? MIXED : FLOE_AT(table, value->node);
}

static role operand_role(const roles *table, const floe_node *node, int index) {
  return role_of(table, floe_node_input(node, index));
}

static bool operands_are(const roles *table, const floe_node *node, int begin, int end,
                         role wanted) {
  while (begin < end && operand_role(table, node, begin) == wanted) {
    begin++;
  }
  return begin >= end;
}

// Whether element `index` of an operand is known to be `wanted`.
static bool element_is(const floe_node *node, int operand, int64_t index, int64_t wanted) {
  const floe_tensor *known = floe_value_known(floe_node_input(node, operand));
  return known && index < known->count && floe_tensor_integer(known, index) == wanted;
}

static bool is_first_axis(int64_t axis, int rank) {
  return axis == 0 || axis == -rank;
}

// Whether an operand is known to list axes of a tensor of this rank, but not the first.
static bool spares_first_axis(const floe_node *node, int operand, int rank) {
  const floe_tensor *axes = floe_value_known(floe_node_input(node, operand));
  bool spares = axes != NULL;
  for (int64_t i = 0; spares && i < axes->count; i++) {
    spares = !is_first_axis(floe_tensor_integer(axes, i), rank);
  }
  return spares;
}

static bool squeezes_first_axis(const floe_node *node, int rank) {
  const floe_attr_value *axes = floe_node_attr_of(node, "squeeze_dims", FLOE_ATTR_LIST);
  bool squeezes = floe_node_is(node, "Squeeze") && (!axes || axes->list.count == 0);
  for (size_t i = 0; axes && i < axes->list.count; i++) {
    squeezes |= is_first_axis(axes->list.items[i].integer, rank);
  }
  return squeezes;
}

// Whether broadcasting an operand to the result keeps rows apart.
static bool broadcasts_by_row(const roles *table, const floe_node *node, int index) {
  const floe_shape *shape = operand_shape(node, index);
  int rank = floe_value_shape(node->outputs)->rank;
  if (operand_role(table, node, index) == ROWS) {
    return shape->rank == rank;
  }
  return operand_role(table, node, index) == SHARED && shape->rank >= 0 && rank > 0 &&
         (shape->rank < rank || shape->dims[0] == 1);
}

// Whether the shape in operand `index` keeps the number of rows of operand 0.
static bool reshapes_by_row(const roles *table, const floe_node *node, int index) {
  const floe_shape *from = operand_shape(node, 0);
  const floe_shape *to = floe_value_shape(node->outputs);
  if (operand_role(table, node, index) != SHARED) {
    return operand_role(table, node, index) == SIZES;
  }
  int64_t row_size = floe_shape_span(from, 1, from->rank);
  return element_is(node, index, 0, -1) && to->rank > 0 && row_size > 0 &&
         row_size == floe_shape_span(to, 1, to->rank);
}

static bool slices_whole_rows(const floe_node *node) {
  int64_t count = floe_shape_count(operand_shape(node, 1));
  if (floe_node_int(node, "ellipsis_mask", 0) & 1) {
    return count > 0 && count <= operand_shape(node, 0)->rank;
  }
  int64_t reshapes =
      floe_node_int(node, "new_axis_mask", 0) | floe_node_int(node, "shrink_axis_mask", 0);
  return !(reshapes & 1) && (floe_node_int(node, "end_mask", 0) & 1) && element_is(node, 3, 0, 1) &&
         ((floe_node_int(node, "begin_mask", 0) & 1) || element_is(node, 1, 0, 0));
}

// For an op whose operand 0 has rows, and whose other operands are shared.
static bool works_by_row(const floe_node *node) {
  static const char *const on_images[] = {"Conv2D",
                                          "Conv3D",
                                          "DepthwiseConv2dNative",
                                          "AvgPool",
                                          "AvgPool3D",
                                          "MaxPool",
                                          "MaxPool3D",
                                          FLOE_AVERAGE_POOL_OP,
                                          FLOE_MAX_POOL_OP,
                                          "LRN",
                                          "ResizeBicubic",
                                          "ResizeBilinear",
                                          "ResizeNearestNeighbor",
                                          "DepthToSpace",
                                          "SpaceToDepth",
                                          "Identity",
                                          NULL};
  static const char *const on_last_axis[] = {"Softmax", "LogSoftmax", FLOE_LAYER_NORM_OP, NULL};
  static const char *const on_listed_axes[] = {"Sum",    "Mean",   "Max", "Min",
                                               "ArgMax", "ArgMin", NULL};
  static const char *const pads[] = {"Pad", "PadV2", "MirrorPad", NULL};
  int rank = operand_shape(node, 0)->rank;
  if (floe_node_is_among(node, on_last_axis)) {
    return rank > 1 && floe_value_shape(node->outputs)->rank == rank;
  }
  if (floe_node_is_among(node, on_listed_axes) || floe_node_is(node, "ExpandDims")) {
    return spares_first_axis(node, 1, rank + floe_node_is(node, "ExpandDims"));
  }
  if (floe_node_is_among(node, pads)) {
    return element_is(node, 1, 0, 0) && element_is(node, 1, 1, 0);
  }
  return floe_node_is_among(node, on_images) ||
         (is_batch_norm(node) && !floe_node_flag(node, "is_training", true)) ||
         (floe_node_is(node, "Squeeze") && !squeezes_first_axis(node, rank)) ||
         (floe_node_is(node, "Transpose") && element_is(node, 1, 0, 0)) ||
         (floe_node_is(node, "Tile") && element_is(node, 1, 0, 1)) ||
         (floe_node_is(node, "StridedSlice") && slices_whole_rows(node));
}

// A fused layer's operands are its input, its weights, and perhaps a shape and a residual.
static bool is_layer_by_row(const roles *table, const floe_node *node) {
  int rank = operand_shape(node, 0)->rank;
  int end = node->input_count;
  if (floe_node_int(node, "has_residual", 0) &&
      (operand_role(table, node, --end) != ROWS || !broadcasts_by_row(table, node, end))) {
    return false;
  }
  if (floe_node_int(node, "has_shape", 0) && operand_role(table, node, --end) != SIZES) {
    return false;
  }
  return rank > floe_node_int(node, "summed_axes", 0) && !floe_node_int(node, "unit_axes", 0) &&
         !squeezes_first_axis(node, rank) && operands_are(table, node, 1, end, SHARED);
}

static bool has_rows(const roles *table, const floe_node *node) {
  int count = node->input_count;
  if (floe_node_is_elementwise(node) || floe_node_is(node, FLOE_ELEMENTWISE_OP)) {
    bool all_fit = true;
    for (int i = 0; i < count; i++) {
      all_fit &= broadcasts_by_row(table, node, i);
    }
    return all_fit;
  }
  if (floe_node_is(node, "Conv2DBackpropInput")) {
    return operand_role(table, node, 0) == SIZES && operand_role(table, node, 1) == SHARED &&
           operand_role(table, node, 2) == ROWS;
  }
  if (floe_node_is(node, "Split")) {
    return operand_role(table, node, 1) == ROWS &&
           spares_first_axis(node, 0, operand_shape(node, 1)->rank);
  }
  if (operand_role(table, node, 0) != ROWS) {
    return false;
  }
  int rank = operand_shape(node, 0)->rank;
  if (floe_node_is(node, FLOE_PRODUCT_OP) || floe_node_is(node, FLOE_CONVOLUTION_OP) ||
      floe_node_is(node, FLOE_INVERTED_RESIDUAL_OP)) {
    return is_layer_by_row(table, node);
  }
  if (floe_node_is(node, "ConcatV2")) {
    return operands_are(table, node, 1, count - 1, ROWS) &&
           spares_first_axis(node, count - 1, rank);
  }
  if (floe_node_is(node, FLOE_PREACTIVATION_OP)) {
    int pieces = (int)floe_node_int(node, "N", 1);
    return rank > 1 && operands_are(table, node, 1, pieces, ROWS) &&
           operands_are(table, node, pieces, count, SHARED);
  }
  if (floe_node_is(node, "Reshape")) {
    return reshapes_by_row(table, node, 1);
  }
  return operands_are(table, node, 1, count, SHARED) && works_by_row(node);
}

// Graphs take shapes apart and put them together again, to reshape and to resize.
static role role_in_shapes(const roles *table, const floe_node *node) {
  role first = operand_role(table, node, 0);
  if (!operands_are(table, node, 1, node->input_count, SHARED)) {
    return MIXED;
  }
  if (floe_node_is(node, "Shape") && first == ROWS) {
    return SIZES;
  }
  if (floe_node_is(node, "Pack") && first == COUNT) {
    return SIZES;
  }
  if (!floe_node_is(node, "StridedSlice") || first != SIZES || !element_is(node, 3, 0, 1) ||
      floe_shape_count(operand_shape(node, 1)) != 1 || floe_node_int(node, "begin_mask", 0) ||
      floe_node_int(node, "ellipsis_mask", 0) || floe_node_int(node, "new_axis_mask", 0)) {
    return MIXED;
  }
  const floe_tensor *begin = floe_value_known(floe_node_input(node, 1));
  if (begin && floe_tensor_integer(begin, 0) > 0) {
    return SHARED;
  }
  return element_is(node, 1, 0, 0) && floe_node_int(node, "shrink_axis_mask", 0) == 1 ? COUNT
                                                                                      : MIXED;
}

static bool has_open_first_axis(const floe_value *value) {
  const floe_shape *shape = floe_value_shape(value);
  return shape->rank > 0 && shape->dims[0] == FLOE_UNKNOWN;
}

// Each part would compute a shared value anew, so only a small one may be computed.
static bool is_cheap(const floe_node *node) {
  bool is_small = true;
  for (int i = 0; i < node->input_count; i++) {
    int64_t count = floe_shape_count(operand_shape(node, i));
    is_small &= count >= 0 && count <= FLOE_FACT_ELEMENTS;
  }
  return is_small;
}

static role find_role(const roles *table, const floe_node *node) {
  bool is_safe = floe_node_is_pure(node);
  for (int i = 0; i < node->control_count; i++) {
    is_safe &= FLOE_AT(table, floe_node_control(node, i)) != MIXED;
  }
  if (!is_safe) {
    return MIXED;
  }
  if (operands_are(table, node, 0, node->input_count, SHARED)) {
    return is_cheap(node) ? SHARED : MIXED;
  }
  if (!has_rows(table, node)) {
    return role_in_shapes(table, node);
  }
  // The results of one elementwise program need not read the same operands.
  int rank = floe_value_shape(node->outputs)->rank;
  for (int i = 0; i < (is_batch_norm(node) ? 1 : node->output_count); i++) {
    if (!has_open_first_axis(&node->outputs[i]) ||
        floe_value_shape(&node->outputs[i])->rank != rank) {
      return MIXED;
    }
  }
  return ROWS;
}

static bool is_of_numbers(const floe_value *value) {
  return floe_dtype_is(value->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_BOOL);
}

bool floe_feed_has_rows(const floe_value *feed) {
  return is_of_numbers(feed) && has_open_first_axis(feed);
}

floe_status floe_find_independent_rows(const floe_graph *graph, floe_values feeds,
                                       floe_values fetches, floe_arena *scratch,
                                       bool *are_independent) {
  roles table;
  floe_nodes order = {0};
  FLOE_TRY(FLOE_NODE_TABLE(scratch, &table, graph));
  FLOE_TRY(floe_graph_order(graph, scratch, &order));
  for (size_t i = 0; i < feeds.count; i++) {
    FLOE_AT(&table, feeds.items[i]->node) = floe_feed_has_rows(feeds.items[i]) ? ROWS : SHARED;
  }
  for (size_t i = 0; i < order.count; i++) {
    if (FLOE_AT(&table, order.items[i]) == MIXED) {
      FLOE_AT(&table, order.items[i]) = find_role(&table, order.items[i]);
    }
  }
  *are_independent = fetches.count > 0;
  for (size_t i = 0; i < fetches.count; i++) {
    *are_independent &=
        is_of_numbers(fetches.items[i]) && role_of(&table, fetches.items[i]) == ROWS;
  }
  return FLOE_OK;
}

#include "analysis/xla.h"

#include "analysis/effects.h"
#include "analysis/shapes.h"
#include "ops/nn/window.h"

// An op that is in none of these lists is taken to differ.

// They copy elements or look at shapes, whatever the type.
static const char *const moving_ops[] = {
    "BatchToSpaceND", "BroadcastTo", "ConcatV2",  "Const",        "DepthToSpace",   "EnsureShape",
    "ExpandDims",     "Fill",        "Gather",    "GatherNd",     "GatherV2",       "Identity",
    "IdentityN",      "MirrorPad",   "NoOp",      "OnesLike",     "Pack",           "Pad",
    "PadV2",          "Rank",        "Reshape",   "ReverseV2",    "Select",         "SelectV2",
    "Shape",          "ShapeN",      "Size",      "Slice",        "SpaceToBatchND", "SpaceToDepth",
    "Split",          "SplitV",      "Squeeze",   "StopGradient", "StridedSlice",   "Tile",
    "Transpose",      "Unpack",      "ZerosLike", NULL,
};

// They have kernels for float32, float64, int32 and int64, or are for bool.
static const char *const arithmetic_ops[] = {
    "Abs",
    "Add",
    "AddN",
    "AddV2",
    "All",
    "Any",
    "BiasAdd",
    "Cast",
    "Cumsum",
    "Equal",
    "FloorDiv",
    "FloorMod",
    "Greater",
    "GreaterEqual",
    "Less",
    "LessEqual",
    "LogicalAnd",
    "LogicalNot",
    "LogicalOr",
    "Max",
    "Maximum",
    "Min",
    "Minimum",
    "Mul",
    "Neg",
    "NotEqual",
    "OneHot",
    "Prod",
    "Range",
    "Square",
    "SquaredDifference",
    "Sub",
    "Sum",
    NULL,
};

// They have kernels for float32.
static const char *const float_ops[] = {
    "AvgPool",
    "AvgPool3D",
    "BatchMatMul",
    "BatchMatMulV2",
    "Ceil",
    "Conv2D",
    "Conv3D",
    "Cos",
    "DepthwiseConv2dNative",
    "Einsum",
    "Elu",
    "Erf",
    "Erfc",
    "Exp",
    "Expm1",
    "Floor",
    "FusedBatchNorm",
    "FusedBatchNormV2",
    "FusedBatchNormV3",
    "LeakyRelu",
    "Log",
    "Log1p",
    "LogSoftmax",
    "MatMul",
    "MaxPool",
    "MaxPool3D",
    "Mean",
    "Pow",
    "RealDiv",
    "Reciprocal",
    "Relu",
    "Relu6",
    "Rsqrt",
    "Selu",
    "Sigmoid",
    "Sin",
    "Softmax",
    "Softplus",
    "Softsign",
    "Sqrt",
    "Tanh",
    NULL,
};

static const char *const variable_ops[] = {
    "AssignAddVariableOp", "AssignSubVariableOp", "AssignVariableOp",
    "ReadVariableOp",      "VariableShape",       NULL,
};

bool floe_node_is_compiled_call(const floe_node *node) {
  return floe_node_call_form(node) == FLOE_CALLS_ONCE &&
         floe_node_flag(node, FLOE_MUST_COMPILE, false);
}

bool floe_graph_is_compiled(const floe_graph *graph) {
  const floe_node *owner = floe_graph_owner(graph);
  while (owner && !floe_node_is_compiled_call(owner)) {
    owner = floe_graph_owner(owner->graph);
  }
  return owner != NULL;
}

bool floe_node_casts_float_to_integer(const floe_node *node) {
  return floe_node_is(node, "Cast") &&
         floe_dtype_is(floe_node_input(node, 0)->dtype, FLOE_KIND_FLOAT) &&
         floe_dtype_is(node->outputs[0].dtype, FLOE_KIND_INTEGER);
}

bool floe_xla_computes_alike(const floe_node *node) {
  return floe_node_is_among(node, moving_ops) || floe_node_is_among(node, float_ops) ||
         (floe_node_is_among(node, arithmetic_ops) && !floe_node_casts_float_to_integer(node));
}

static bool is_common_type(floe_dtype dtype) {
  return dtype == FLOE_FLOAT32 || dtype == FLOE_FLOAT64 || dtype == FLOE_INT32 ||
         dtype == FLOE_INT64 || dtype == FLOE_BOOL;
}

static bool has_kernel_for_its_types(const floe_node *node) {
  if (floe_node_is_among(node, float_ops)) {
    return floe_node_input(node, 0)->dtype == FLOE_FLOAT32;
  }
  if (floe_node_is_among(node, moving_ops) || floe_node_is(node, "Cast")) {
    return true;
  }
  for (int i = 0; i < node->input_count; i++) {
    if (!is_common_type(floe_node_input(node, i)->dtype)) {
      return false;
    }
  }
  return true;
}

// An item of a list of integers, or 1 where there is none.
static int64_t item_of(const floe_node *node, const char *name, size_t index) {
  const floe_attr_value *list = floe_node_attr_of(node, name, FLOE_ATTR_LIST);
  bool has_item = list && index < list->list.count && list->list.items[index].kind == FLOE_ATTR_INT;
  return has_item ? list->list.items[index].integer : 1;
}

static bool is_dilated(const floe_node *node) {
  bool is_dilated = false;
  for (size_t axis = 0; axis < 5; axis++) {
    is_dilated |= item_of(node, "dilations", axis) != 1;
  }
  return is_dilated;
}

static bool has_known_channels(const floe_node *node) {
  const floe_shape *images = floe_value_shape(floe_node_input(node, 0));
  return images->rank > 2 &&
         images->dims[floe_node_has_channels_first(node) ? 1 : images->rank - 1] >= 0 &&
         floe_shape_is_known(floe_value_shape(floe_node_input(node, 1)));
}

static bool has_equal_strides(const floe_node *node) {
  size_t height = floe_node_has_channels_first(node) ? 2 : 1;
  return item_of(node, "strides", height) == item_of(node, "strides", height + 1);
}

static bool pools_only_over_space(const floe_node *node) {
  size_t last = floe_bytes_ends_with(floe_bytes_of(floe_node_op(node)), "3D") ? 4 : 3;
  size_t channels = floe_node_has_channels_first(node) ? 1 : last;
  return item_of(node, "ksize", 0) == 1 && item_of(node, "strides", 0) == 1 &&
         item_of(node, "ksize", channels) == 1 && item_of(node, "strides", channels) == 1;
}

static bool is_nonzero_scalar(const floe_value *value) {
  const floe_tensor *known = floe_value_known(value);
  return known && known->count == 1 && floe_tensor_integer(known, 0) != 0;
}

// Whether a kernel accepts every operand and attribute that XLA does.
static bool has_kernel_for_its_operands(const floe_node *node) {
  if (floe_node_is_of_family(node, "Gather")) {
    return false; // XLA clamps the indices.
  }
  if (floe_node_is(node, "Slice") || floe_node_is(node, "StridedSlice")) {
    return floe_value_known(floe_node_input(node, 1)) != NULL; // It clamps a computed start too.
  }
  if (floe_node_is(node, "FloorDiv") || floe_node_is(node, "FloorMod")) {
    const floe_value *divisor = floe_node_input(node, 1);
    return floe_dtype_is(divisor->dtype, FLOE_KIND_FLOAT) || is_nonzero_scalar(divisor);
  }
  if (floe_node_is(node, "Conv2D")) {
    return has_known_channels(node);
  }
  if (floe_node_is(node, "Conv3D")) {
    return has_known_channels(node) && !is_dilated(node);
  }
  if (floe_node_is(node, "DepthwiseConv2dNative")) {
    return has_equal_strides(node) && !is_dilated(node);
  }
  return !floe_node_attr(node, "ksize") || pools_only_over_space(node);
}

bool floe_node_runs_without_xla(const floe_node *node) {
  return floe_node_is_among(node, variable_ops) ||
         (floe_xla_computes_alike(node) && has_kernel_for_its_types(node) &&
          has_kernel_for_its_operands(node));
}

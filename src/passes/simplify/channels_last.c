// Gives each layer whose channels come first (NCHW, NCDHW) the form in which they come last. That
// is the only form that TensorFlow runs on a CPU without oneDNN, and the one that floe runs
// fastest.
//
//   y = Relu(Conv2D(x, w) {NCHW})   =>   y = Transpose(Relu(Conv2D(Transpose(x), w) {NHWC}))
//
// Each such node becomes a Transpose of a new node, its twin, so it keeps its name and its value.
// Ops that work in either layout get a twin if one of their operands has one. Twins read twins, so
// transposes are left only where a stretch of them starts and ends. The sums of a reduction change
// their order, so with `is_exact` a reduction gets no twin.

#include "ir/order.h"
#include "ops/math/fusion.h"
#include "ops/nn/window.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"

#define BIT(operand) (1U << (operand))

typedef struct {
  const char *op;
  unsigned images;   // Bits for the operands that are laid out as `data_format` says.
  unsigned vectors;  // Bits for those that have an element for each axis of such an operand.
  bool gives_filter; // Its result is no image.
} layer;

static const layer layers[] = {
    {"AvgPool", BIT(0)},
    {"AvgPool3D", BIT(0)},
    {"AvgPool3DGrad", BIT(1), BIT(0)},
    {"AvgPoolGrad", BIT(1), BIT(0)},
    {"Conv", BIT(0)},
    {"Conv2D", BIT(0)},
    {"Conv2DBackpropFilter", BIT(0) | BIT(2), .gives_filter = true},
    {"Conv2DBackpropInput", BIT(2), BIT(0)},
    {"Conv3D", BIT(0)},
    {"Conv3DBackpropFilterV2", BIT(0) | BIT(2), .gives_filter = true},
    {"Conv3DBackpropInputV2", BIT(2), BIT(0)},
    {"DepthToSpace", BIT(0)},
    {"DepthwiseConv2dNative", BIT(0)},
    {"DepthwiseConv2dNativeBackpropFilter", BIT(0) | BIT(2), .gives_filter = true},
    {"DepthwiseConv2dNativeBackpropInput", BIT(2), BIT(0)},
    {"MaxPool", BIT(0)},
    {"MaxPool3D", BIT(0)},
    {"MaxPool3DGrad", BIT(0) | BIT(1) | BIT(2)},
    {"MaxPoolGrad", BIT(0) | BIT(1) | BIT(2)},
    {"MaxPoolV2", BIT(0), BIT(1) | BIT(2)},
    {"SpaceToDepth", BIT(0)},
};

// These run in either layout, so alone they are not worth two transposes.
static const char *const per_channel_ops[] = {"BiasAdd", "FusedBatchNorm", "FusedBatchNormV2",
                                              "FusedBatchNormV3", NULL};
static const char *const padding_ops[] = {"MirrorPad", "Pad", "PadV2", NULL};
static const char *const reduction_ops[] = {"Max", "Mean", "Min", "Sum", NULL};

typedef struct {
  floe_compilation *compilation;
  int id_limit;
  int *twin_ranks; // By id: the rank of a node that has become a Transpose of its twin, else 0.
} converter;

// A node's twin, while it is being described.
typedef struct {
  floe_node *original;
  floe_node *node;
  int rank; // Of the operands whose channels move.
} twin;

// Where an axis is once the channels are last. It may count from the end.
static int64_t moved_axis(int64_t axis, int rank) {
  axis = axis < 0 ? axis + rank : axis;
  return axis == 0 ? 0 : axis == 1 ? rank - 1 : axis - 1;
}

static bool is_axis(int64_t axis, int rank) {
  return axis >= -rank && axis < rank;
}

static bool is_spatial_axis(int64_t axis, int rank) {
  return is_axis(axis, rank) && (axis + rank) % rank >= 2;
}

// The permutation that moves the channels to the end, or back.
static floe_indices permutation(int rank, bool to_last) {
  floe_indices order = {rank};
  for (int axis = 0; axis < rank; axis++) {
    int64_t moved = moved_axis(axis, rank);
    order.items[to_last ? moved : axis] = to_last ? axis : moved;
  }
  return order;
}

static bool moves_channels_first(const floe_node *transpose, int rank) {
  floe_indices order;
  floe_indices wanted = permutation(rank, false);
  return floe_node_permutation(transpose, &order) && order.count == rank &&
         !memcmp(order.items, wanted.items, (size_t)rank * sizeof *order.items);
}

// 0 for a value without a twin.
static int twin_rank(const converter *self, const floe_value *value) {
  const floe_node *node = value->node;
  return node->id < self->id_limit ? self->twin_ranks[node->id] : 0;
}

static int rank_of(const converter *self, const floe_value *value) {
  return twin_rank(self, value) ?: floe_value_shape(value)->rank;
}

static floe_status start_twin(floe_node *original, int rank, twin *made) {
  floe_value **operands;
  FLOE_SCOPED_ARENA(scratch);
  FLOE_TRY(FLOE_NEW(&scratch, operands, (size_t)original->input_count));
  for (int i = 0; i < original->input_count; i++) {
    operands[i] = floe_node_input(original, i);
  }
  *made = (twin){original, .rank = rank};
  floe_node_spec spec = {
      floe_node_op(original), {operands, (size_t)original->input_count}, original->attrs};
  FLOE_TRY(floe_build_beside(original, "channels_last", &spec, &made->node));
  return floe_node_inherit_controls(made->node, original);
}

// Passes an operand of the twin through `op`, whose other operand is `indices`. The new node waits
// as the original did, since it may be what reads a variable.
static floe_status wrap_operand(const twin *self, int index, const char *op, floe_indices indices) {
  floe_value *operand = floe_node_input(self->node, index);
  floe_value *constant;
  floe_node *wrapper;
  FLOE_TRY(floe_build_indices(self->original, "axes", FLOE_INT32, indices.items, indices.count,
                              &constant));
  floe_attr_value type = floe_attr_type(floe_dtype_base(operand->dtype));
  floe_attrs plain = FLOE_ATTRS({"T", type});
  floe_attrs gather = FLOE_ATTRS({"Tparams", type}, {"Tindices", floe_attr_type(FLOE_INT32)});
  floe_node_spec spec = {op, FLOE_INPUTS(operand, constant),
                         floe_text_equal(op, "Gather") ? gather : plain};
  FLOE_TRY(floe_build_beside(self->original, op, &spec, &wrapper));
  if (!floe_node_is_pure(wrapper)) {
    FLOE_TRY(floe_node_inherit_controls(wrapper, self->original));
  }
  floe_use_set(&self->node->inputs[index], wrapper->outputs);
  return FLOE_OK;
}

static floe_status move_image(const twin *self, int index) {
  floe_node *transpose = floe_value_made_by(floe_node_input(self->node, index), "Transpose");
  if (!moves_channels_first(transpose, self->rank)) {
    return wrap_operand(self, index, "Transpose", permutation(self->rank, true));
  }
  floe_use_set(&self->node->inputs[index], floe_node_input(transpose, 0));
  return floe_node_share_controls(self->node, transpose);
}

// For an operand with an element, or a row, for each axis.
static floe_status move_vector(const twin *self, int index) {
  return wrap_operand(self, index, "Gather", permutation(self->rank, true));
}

// For an operand that is an axis, or a list of them.
static floe_status move_axes(const twin *self, int index, floe_indices axes, int rank) {
  const floe_tensor *old = floe_value_constant(floe_node_input(self->node, index));
  floe_value *moved;
  for (int i = 0; i < axes.count; i++) {
    axes.items[i] = moved_axis(axes.items[i], rank);
  }
  if (old->shape.rank == 0) {
    FLOE_TRY(floe_build_scalar(self->original, "axis", old->dtype, axes.items[0], &moved));
  } else {
    FLOE_TRY(
        floe_build_indices(self->original, "axes", old->dtype, axes.items, axes.count, &moved));
  }
  floe_use_set(&self->node->inputs[index], moved);
  return FLOE_OK;
}

// For a list attribute with `width` items for each axis. A list of any other length stays.
static floe_status move_attribute(const twin *self, const char *name, int width) {
  const floe_attr_value *list = floe_attrs_find(self->node->attrs, name);
  size_t count = (size_t)self->rank * (size_t)width;
  if (!list || list->kind != FLOE_ATTR_LIST || list->list.count != count) {
    return FLOE_OK;
  }
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(&self->node->graph->module->arena, items, count));
  for (int i = 0; i < (int)count; i++) {
    items[moved_axis(i / width, self->rank) * width + i % width] = list->list.items[i];
  }
  return floe_node_set_attr(self->node, name, floe_attr_list(items, count));
}

static floe_status move_format(const twin *self) {
  const char *old = floe_node_text(self->node, "data_format", "");
  const char *format = floe_text_equal(old, "NCHW")    ? "NHWC"
                       : floe_text_equal(old, "NCDHW") ? "NDHWC"
                                                       : "CHANNELS_LAST";
  FLOE_TRY(floe_node_set_attr(self->node, "data_format", floe_attr_string(format)));
  FLOE_TRY(move_attribute(self, "ksize", 1));
  FLOE_TRY(move_attribute(self, "strides", 1));
  FLOE_TRY(move_attribute(self, "dilations", 1));
  return move_attribute(self, "explicit_paddings", 2);
}

// Turns the original into a Transpose of its twin's result, which has this rank. Below 3 the two
// layouts are one.
static floe_status finish_twin(converter *self, const twin *made, int result_rank) {
  floe_node *original = made->original;
  for (int i = 1; i < original->output_count; i++) {
    floe_value_replace(&original->outputs[i], &made->node->outputs[i]);
  }
  while (original->control_count) {
    floe_node_remove_control(original, original->control_count - 1);
  }
  if (result_rank < 3) {
    return floe_node_become_identity(original, made->node->outputs);
  }
  floe_indices order = permutation(result_rank, false);
  floe_value *constant;
  FLOE_TRY(floe_build_indices(original, "axes", FLOE_INT32, order.items, order.count, &constant));
  self->twin_ranks[original->id] = result_rank;
  floe_node_spec spec = {"Transpose", FLOE_INPUTS(made->node->outputs, constant),
                         FLOE_ATTRS({"T", floe_attr_type(original->outputs[0].dtype)})};
  return floe_node_become(original, &spec);
}

// The rank of a node's images if their channels come first, else 0.
static int channels_first_rank(const floe_node *node) {
  if (!floe_node_has_channels_first(node)) {
    return 0;
  }
  // The one op whose format does not tell its rank is Conv.
  FLOE_SCOPED_ARENA(scratch);
  if (floe_node_is(node, "Conv")) {
    const floe_window_attrs *window = floe_node_window(node, &scratch);
    return window && window->batch_dims == 1 ? window->rank : 0;
  }
  const char *format = floe_node_text(node, "data_format", "");
  return floe_text_equal(format, "NCHW") ? 4 : floe_text_equal(format, "NCDHW") ? 5 : 0;
}

// NULL for a node that is no layer with its channels first.
static const layer *layer_of(const floe_node *node) {
  if (!floe_attrs_find(node->attrs, "data_format") || channels_first_rank(node) < 3) {
    return NULL;
  }
  for (size_t i = 0; i < FLOE_COUNT(layers); i++) {
    if (floe_node_is(node, layers[i].op)) {
      return &layers[i];
    }
  }
  return NULL;
}

// The result's size may be given to a transposed convolution as just a height and a width.
static bool is_spatial_size(const floe_value *vector) {
  const floe_shape *shape = floe_value_shape(vector);
  return shape->rank == 1 && shape->dims[0] == 2;
}

static floe_status convert_layer(converter *self, floe_node *node, const layer *kind) {
  int rank = channels_first_rank(node);
  // A convolution may have several axes of batch.
  if (kind->images & BIT(0) && rank_of(self, floe_node_input(node, 0)) > rank) {
    return FLOE_OK;
  }
  twin made;
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_format(&made));
  for (int i = 0; i < node->input_count; i++) {
    if (kind->images & BIT(i)) {
      FLOE_TRY(move_image(&made, i));
    } else if (kind->vectors & BIT(i) && !is_spatial_size(floe_node_input(node, i))) {
      FLOE_TRY(move_vector(&made, i));
    }
  }
  return finish_twin(self, &made, kind->gives_filter ? 0 : rank);
}

static floe_status convert_per_channel(converter *self, floe_node *node, int rank) {
  twin made;
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_format(&made));
  FLOE_TRY(move_image(&made, 0));
  return finish_twin(self, &made, rank);
}

static floe_status convert_elementwise(converter *self, floe_node *node, int rank) {
  for (int i = 0; i < node->input_count; i++) {
    int own = rank_of(self, floe_node_input(node, i));
    if (own < 0 || own > rank) {
      return FLOE_OK;
    }
  }
  twin made;
  FLOE_TRY(start_twin(node, rank, &made));
  for (int i = 0; i < node->input_count; i++) {
    int own = rank_of(self, floe_node_input(node, i));
    if (own == 0) {
      continue;
    }
    for (; own < rank; own++) {
      FLOE_TRY(wrap_operand(&made, i, "ExpandDims", (floe_indices){1, {0}}));
    }
    FLOE_TRY(move_image(&made, i));
  }
  return finish_twin(self, &made, rank);
}

static bool find_axes(const floe_value *operand, int rank, floe_indices *axes) {
  bool is_found = floe_value_indices(operand, axes) && axes->count > 0;
  for (int i = 0; is_found && i < axes->count; i++) {
    is_found = is_axis(axes->items[i], rank);
  }
  return is_found;
}

static floe_status convert_concat(converter *self, floe_node *node, int rank) {
  int last = node->input_count - 1;
  floe_indices axes;
  twin made;
  if (!find_axes(floe_node_input(node, last), rank, &axes)) {
    return FLOE_OK;
  }
  FLOE_TRY(start_twin(node, rank, &made));
  for (int i = 0; i < last; i++) {
    FLOE_TRY(move_image(&made, i));
  }
  FLOE_TRY(move_axes(&made, last, axes, rank));
  return finish_twin(self, &made, rank);
}

static floe_status convert_padding(converter *self, floe_node *node, int rank) {
  twin made;
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_image(&made, 0));
  FLOE_TRY(move_vector(&made, 1));
  return finish_twin(self, &made, rank);
}

// How many different axes there are, or FLOE_UNKNOWN unless all are spatial.
static int count_spatial_axes(floe_indices axes, int rank) {
  unsigned seen = 0;
  for (int i = 0; i < axes.count; i++) {
    if (!is_spatial_axis(axes.items[i], rank)) {
      return FLOE_UNKNOWN;
    }
    seen |= BIT((axes.items[i] + rank) % rank);
  }
  return __builtin_popcount(seen);
}

static floe_status convert_reduction(converter *self, floe_node *node, int rank) {
  floe_indices axes;
  if (self->compilation->is_exact || !find_axes(floe_node_input(node, 1), rank, &axes)) {
    return FLOE_OK;
  }
  int lost = floe_node_flag(node, "keep_dims", false) ? 0 : count_spatial_axes(axes, rank);
  if (lost == FLOE_UNKNOWN) {
    return FLOE_OK;
  }
  twin made;
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_image(&made, 0));
  FLOE_TRY(move_axes(&made, 1, axes, rank));
  return finish_twin(self, &made, rank - lost);
}

// A layer of one dimension is one of two, between an ExpandDims and a Squeeze.
static floe_status convert_expansion(converter *self, floe_node *node, int rank) {
  floe_indices axes;
  twin made;
  if (rank == FLOE_MAX_RANK || !find_axes(floe_node_input(node, 1), rank + 1, &axes) ||
      count_spatial_axes(axes, rank + 1) != 1) {
    return FLOE_OK;
  }
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_image(&made, 0));
  FLOE_TRY(move_axes(&made, 1, axes, rank + 1));
  return finish_twin(self, &made, rank + 1);
}

static floe_status convert_squeeze(converter *self, floe_node *node, int rank) {
  const floe_attr_value *list = floe_node_attr_of(node, "squeeze_dims", FLOE_ATTR_LIST);
  if (!list || list->list.count != 1 || list->list.items[0].kind != FLOE_ATTR_INT ||
      !is_spatial_axis(list->list.items[0].integer, rank)) {
    return FLOE_OK;
  }
  twin made;
  floe_attr_value moved;
  int64_t axis = moved_axis(list->list.items[0].integer, rank);
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_image(&made, 0));
  FLOE_TRY(floe_attr_ints(&node->graph->module->arena, &axis, 1, &moved));
  FLOE_TRY(floe_node_set_attr(made.node, "squeeze_dims", moved));
  return finish_twin(self, &made, rank - 1);
}

// Keras measures the input of a transposed convolution, which must not keep a Transpose alive.
static floe_status convert_shape(floe_node *node, int rank) {
  twin made;
  floe_value *constant;
  floe_indices order = permutation(rank, false);
  FLOE_TRY(start_twin(node, rank, &made));
  FLOE_TRY(move_image(&made, 0));
  FLOE_TRY(floe_build_indices(node, "axes", FLOE_INT32, order.items, order.count, &constant));
  floe_attrs attrs = FLOE_ATTRS({"Tparams", floe_attr_type(node->outputs[0].dtype)},
                                {"Tindices", floe_attr_type(FLOE_INT32)});
  return floe_node_become(
      node, &(floe_node_spec){"Gather", FLOE_INPUTS(made.node->outputs, constant), attrs});
}

// Select lays a vector along the first axis, and BiasAdd along the one that its format names.
static bool broadcasts_operands(const floe_node *node) {
  return floe_node_is(node, "Identity") || floe_node_is(node, "AddN") ||
         (floe_node_is_elementwise(node) && !floe_node_is(node, "Select") &&
          !floe_node_is_of_family(node, "BiasAdd") &&
          floe_node_flag(node, "incompatible_shape_error", true));
}

// For an op that works in either layout.
static floe_status follow_operands(converter *self, floe_node *node) {
  int rank = 0;
  for (int i = 0; i < node->input_count; i++) {
    rank = FLOE_MAX(rank, twin_rank(self, floe_node_input(node, i)));
  }
  if (!rank || !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  if (broadcasts_operands(node)) {
    return convert_elementwise(self, node, rank);
  }
  if (floe_node_is(node, "ConcatV2")) {
    return convert_concat(self, node, rank);
  }
  if (twin_rank(self, floe_node_input(node, 0)) != rank) {
    return FLOE_OK;
  }
  if (floe_node_is_among(node, per_channel_ops) && channels_first_rank(node)) {
    return convert_per_channel(self, node, rank);
  }
  if (floe_node_is_among(node, padding_ops)) {
    return convert_padding(self, node, rank);
  }
  if (floe_node_is_among(node, reduction_ops)) {
    return convert_reduction(self, node, rank);
  }
  if (floe_node_is(node, "Shape")) {
    return convert_shape(node, rank);
  }
  if (floe_node_is(node, "ExpandDims")) {
    return convert_expansion(self, node, rank);
  }
  return floe_node_is(node, "Squeeze") ? convert_squeeze(self, node, rank) : FLOE_OK;
}

static bool has_layer(const floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    if (layer_of(node)) {
      return true;
    }
  }
  return false;
}

static floe_status convert_graph(floe_compilation *compilation, floe_graph *graph) {
  if (!has_layer(graph)) {
    return FLOE_OK;
  }
  converter self = {compilation, graph->id_limit};
  floe_nodes order;
  FLOE_TRY(floe_compilation_infer(compilation));
  FLOE_TRY(FLOE_NEW(&compilation->scratch, self.twin_ranks, (size_t)self.id_limit));
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    if (node->is_fed || (node->is_pinned && node->output_count > 1)) {
      continue;
    }
    if (layer_of(node)) {
      FLOE_TRY(convert_layer(&self, node, layer_of(node)));
    } else if (floe_node_is(node, "Transpose")) {
      // A model resizes its images between transposes of its own, so the last has a twin already.
      self.twin_ranks[node->id] = moves_channels_first(node, 4) ? 4 : 0;
    } else {
      FLOE_TRY(follow_operands(&self, node));
    }
  }
  for (size_t i = order.count; i-- > 0;) {
    if (self.twin_ranks[order.items[i]->id] && !order.items[i]->is_erased) {
      floe_node_sweep(order.items[i]);
    }
  }
  return FLOE_OK;
}

floe_status floe_channels_last(floe_compilation *compilation) {
  return floe_each_graph(compilation, convert_graph);
}

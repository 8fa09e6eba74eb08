// Makes each convolution and product with constant weights a layer (ops/fused/linear.h), together
// with as much of what follows it as its epilogue can do.
//
//   y = Relu(AddV2(BiasAdd(Conv2D(x, w), b), r))   =>   y = _FloeConvolution(x, r)
//
// Needs: scales folded, which stay apart from the weights again here.

#include "ir/order.h"
#include <math.h>

#include "ops/fused/linear.h"
#include "passes/pass.h"
#include "rewrite/algebra/affine.h"
#include "rewrite/algebra/scaled_weights.h"
#include "rewrite/fusion/activation.h"

#define MAX_ATTRS 10
#define MAX_OPERANDS 4

// What decides how weights are packed. Its bytes are a key.
typedef struct {
  floe_tensor *tensor;
  int64_t depth;
  int64_t channels;
  int64_t groups; // 0 for a product.
  int64_t is_transposed;
} packing;

typedef struct {
  floe_compilation *compilation;
  floe_map *weights; // By their packing.
  floe_fusion fusion;
  const char *op;
  floe_layer *layer;
  packing packing;
  floe_attr attrs[MAX_ATTRS];
  size_t attr_count;
  floe_value *operands[MAX_OPERANDS];
  size_t operand_count;
  bool has_residual;
} draft;

static void add_attr(draft *self, const char *name, floe_attr_value value) {
  self->attrs[self->attr_count++] = (floe_attr){name, value};
}

static void add_operand(draft *self, const char *name, floe_value *value) {
  add_attr(self, name, floe_attr_int((int64_t)self->operand_count));
  self->operands[self->operand_count++] = value;
}

static void read_list(const floe_node *node, const char *name, int64_t *items, size_t count,
                      int64_t otherwise) {
  const floe_attr_value *list = floe_node_attr(node, name);
  for (size_t i = 0; i < count; i++) {
    items[i] = i < list->list.count ? list->list.items[i].integer : otherwise;
  }
}

static bool start_convolution(draft *self, const floe_node *node) {
  bool is_depthwise = floe_node_is(node, "DepthwiseConv2dNative");
  const floe_shape *filter = &self->packing.tensor->shape;
  const floe_shape *images = floe_value_shape(floe_node_input(node, 0));
  // Inference knows a result's rank only where the node passed all checks.
  if (!(is_depthwise || floe_node_is(node, "Conv2D")) || filter->rank != 4 ||
      floe_value_shape(node->outputs)->rank != 4 ||
      !floe_text_equal(floe_node_text(node, "data_format", ""), "NHWC") ||
      (!is_depthwise && (images->rank != 4 || images->dims[3] < 0))) {
    return false;
  }
  floe_layer *made = self->layer;
  read_list(node, "strides", made->strides, FLOE_COUNT(made->strides), 1);
  read_list(node, "dilations", made->dilations, FLOE_COUNT(made->dilations), 1);
  read_list(node, "explicit_paddings", made->paddings, FLOE_COUNT(made->paddings), 0);
  made->is_same = floe_text_equal(floe_node_text(node, "padding", ""), "SAME");
  made->is_depthwise = is_depthwise;
  made->is_exact = self->compilation->is_exact;
  self->packing.depth = floe_shape_span(filter, 0, is_depthwise ? 2 : 3);
  self->op = FLOE_CONVOLUTION_OP;
  self->packing.channels = floe_shape_span(filter, is_depthwise ? 2 : 3, 4);
  self->packing.groups = is_depthwise ? filter->dims[2] : images->dims[3] / filter->dims[2];
  return true;
}

typedef struct {
  int summed; // Axes.
  int least_rank;
  int most_rank;
  int first_axis; // Those of the weights before it have size 1.
  bool is_transposed;
} product;

static bool read_matmul(const floe_node *node, const floe_shape *weights, product *form) {
  if (floe_node_is(node, "MatMul")) {
    *form = (product){1, 2, 2, 0, floe_node_flag(node, "transpose_b", false)};
    return weights->rank == 2 && !floe_node_flag(node, "transpose_a", false);
  }
  *form = (product){1, weights->rank, FLOE_MAX_RANK, weights->rank - 2,
                    floe_node_flag(node, "adj_y", false)};
  return (floe_node_is(node, "BatchMatMulV2") || floe_node_is(node, "BatchMatMulV3")) &&
         weights->rank >= 2 && floe_shape_span(weights, 0, form->first_axis) == 1 &&
         floe_value_shape(floe_node_input(node, 0))->rank >= weights->rank &&
         !floe_node_flag(node, "adj_x", false);
}

static bool is_joined(floe_bytes whole, floe_bytes head, floe_bytes tail) {
  return whole.size == head.size + tail.size && !memcmp(whole.data, head.data, head.size) &&
         !memcmp(whole.data + head.size, tail.data, tail.size);
}

// "LS,SC->LC" or "LS,CS->LC", for any runs of labels L, S and C. L may start with an ellipsis.
static bool read_einsum(const floe_node *node, const floe_shape *weights, product *form) {
  floe_bytes terms[3];
  if (!floe_node_subscripts(node, terms) || terms[1].size != (size_t)weights->rank) {
    return false;
  }
  int dots = floe_bytes_starts_with(terms[0], "...") ? 3 : 0;
  for (size_t count = 1; count < terms[1].size && count + dots <= terms[0].size; count++) {
    floe_bytes leading = {terms[0].data, terms[0].size - count};
    floe_bytes summed = floe_bytes_skip(terms[0], leading.size);
    floe_bytes columns = floe_bytes_skip(terms[2], FLOE_MIN(leading.size, terms[2].size));
    bool is_plain = is_joined(terms[1], summed, columns);
    if (is_joined(terms[2], leading, columns) &&
        (is_plain || is_joined(terms[1], columns, summed))) {
      int rank = (int)terms[0].size - dots;
      *form = (product){(int)count, rank, dots ? FLOE_MAX_RANK : rank, 0, !is_plain};
      return true;
    }
  }
  return false;
}

static floe_status add_axes(draft *self, const char *name, int begin, int end) {
  floe_shape shape = {0};
  floe_attr_value value;
  FLOE_TRY(floe_shape_extend(&shape, self->packing.tensor->shape.dims + begin, end - begin));
  FLOE_TRY(floe_attr_shape(&self->compilation->module->arena, &shape, &value));
  add_attr(self, name, value);
  return FLOE_OK;
}

static floe_status start_product(draft *self, const floe_node *node) {
  const floe_shape *weights = &self->packing.tensor->shape;
  product form;
  if (!read_matmul(node, weights, &form) && !read_einsum(node, weights, &form)) {
    return FLOE_OK;
  }
  int cut = form.is_transposed ? weights->rank - form.summed : form.first_axis + form.summed;
  FLOE_TRY(add_axes(self, form.is_transposed ? "columns" : "summed", form.first_axis, cut));
  FLOE_TRY(add_axes(self, form.is_transposed ? "summed" : "columns", cut, weights->rank));
  add_attr(self, "least_rank", floe_attr_int(form.least_rank));
  add_attr(self, "most_rank", floe_attr_int(form.most_rank));
  int64_t before = floe_shape_span(weights, 0, cut);
  int64_t after = floe_shape_span(weights, cut, weights->rank);
  self->op = FLOE_PRODUCT_OP;
  self->packing.depth = form.is_transposed ? after : before;
  self->packing.channels = form.is_transposed ? before : after;
  self->packing.is_transposed = form.is_transposed;
  return FLOE_OK;
}

// Scaling results costs nothing, and lets the weights be read where they lie.
static floe_status add_weights(draft *self) {
  floe_arena *scratch = &self->compilation->scratch;
  packing *key;
  floe_layer *made = self->layer;
  floe_scaling scaling;
  int64_t channels = self->packing.channels;
  if (floe_tensor_scaling(self->packing.tensor, &scaling) && scaling.count == channels &&
      scaling.run == (self->packing.is_transposed ? self->packing.depth : 1) &&
      floe_shape_equal(&scaling.weights->shape, &self->packing.tensor->shape)) {
    FLOE_TRY(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(channels), scaling.factors, &made->scale));
    self->packing.tensor = scaling.weights;
  }
  void **slot;
  FLOE_TRY(FLOE_NEW(scratch, key, 1));
  *key = self->packing;
  FLOE_TRY(floe_map_slot(scratch, self->weights, (floe_bytes){(char *)key, sizeof *key}, &slot));
  made->depth = key->depth;
  made->channels = channels;
  made->is_transposed = key->is_transposed;
  *slot = made->weights = *slot ? floe_object_retain(*slot) : floe_layer_weights_new(key->tensor);
  return made->weights ? FLOE_OK : floe_no_memory();
}

static const floe_shape *shape_so_far(const draft *self) {
  return floe_value_shape(floe_fusion_last(&self->fusion)->outputs);
}

static void take(draft *self, const floe_use *use) {
  self->fusion.nodes[self->fusion.count++] = use->user;
}

static bool take_view(draft *self) {
  const floe_use *use = floe_node_sole_use(floe_fusion_last(&self->fusion));
  if (!use) {
    return false;
  }
  const floe_attr_value *axes = floe_node_attr_of(use->user, "squeeze_dims", FLOE_ATTR_LIST);
  int rank = shape_so_far(self)->rank;
  if (floe_node_is(use->user, "Reshape")) {
    add_operand(self, "shape", floe_node_input(use->user, 1));
  } else if (floe_node_is(use->user, "Squeeze") && axes && axes->list.count && rank > 0 &&
             floe_value_shape(use->user->outputs)->rank >= 0) {
    int64_t mask = 0;
    for (size_t i = 0; i < axes->list.count; i++) {
      mask |= 1 << (axes->list.items[i].integer % rank + rank) % rank;
    }
    add_attr(self, "squeezed", floe_attr_int(mask));
  } else {
    return false;
  }
  take(self, use);
  return true;
}

// The other operand of the addition that alone reads the layer so far, or NULL.
static floe_value *find_addend(const draft *self, const floe_use **use) {
  *use = floe_node_sole_use(floe_fusion_last(&self->fusion));
  bool adds = *use && floe_node_is_broadcast_addition((*use)->user) &&
              floe_value_shape((*use)->user->outputs)->rank >= 0;
  return adds ? floe_node_input((*use)->user, !floe_use_index(*use)) : NULL;
}

static bool is_epsilon(const floe_tensor *bias) {
  float largest = 0;
  for (int64_t i = 0; i < bias->count; i++) {
    largest = fmaxf(largest, fabsf(((const float *)bias->data)[i]));
  }
  return largest > 0 && largest * FLOE_EPSILON_RATIO < 1;
}

// The epilogue adds the bias before the residual. That would lose the epsilon of (p + r) + 1e-9.
static bool take_bias(draft *self) {
  const floe_use *use;
  const floe_value *addend = find_addend(self, &use);
  floe_tensor *bias = addend ? floe_value_constant(addend) : NULL;
  if (!bias || bias->count != self->packing.channels ||
      !floe_shape_ends_with(shape_so_far(self), &bias->shape) || !floe_value_floats(addend) ||
      (self->has_residual && is_epsilon(bias))) {
    return false;
  }
  self->layer->bias = floe_tensor_retain(bias);
  take(self, use);
  return true;
}

static void take_residual(draft *self) {
  const floe_use *use;
  floe_value *addend = find_addend(self, &use);
  bool is_pair = use && floe_node_is(use->user, "AddN") && use->user->input_count == 2;
  addend = is_pair ? floe_node_input(use->user, !floe_use_index(use)) : addend;
  if (addend && (is_pair || floe_node_is_addition(use->user)) &&
      floe_value_shape(addend)->rank >= 0 &&
      floe_shape_compatible(shape_so_far(self), floe_value_shape(addend))) {
    add_attr(self, "is_alike", floe_attr_int(is_pair));
    add_operand(self, "residual", addend);
    self->has_residual = true;
    take(self, use);
  }
}

static void take_tail(draft *self) {
  bool has_bias = take_bias(self);
  bool has_view = take_view(self);
  if (has_view && !has_bias) {
    take_bias(self);
  }
  take_residual(self);
  if (!has_view && !has_bias) {
    take_bias(self);
  }
  floe_fusion_take_activation(&self->fusion, shape_so_far(self)->rank, &self->layer->epilogue);
}

static floe_status fuse_layer(floe_compilation *compilation, floe_map *weights_by_key,
                              floe_node *node) {
  static const char *const linear_ops[] = {"Conv2D",        "DepthwiseConv2dNative", "MatMul",
                                           "BatchMatMulV2", "BatchMatMulV3",         "Einsum"};
  if (!floe_node_is_one_of(node, linear_ops, FLOE_COUNT(linear_ops)) || node->input_count != 2) {
    return FLOE_OK;
  }
  floe_tensor *weights = floe_value_constant(floe_node_input(node, 1));
  if (!weights || weights->dtype != FLOE_FLOAT32 || !weights->count || !floe_node_is_pure(node) ||
      node->outputs[0].dtype != FLOE_FLOAT32 || floe_node_input(node, 0)->dtype != FLOE_FLOAT32) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  draft self = {compilation,          weights_by_key,
                {{node}, 1},          .layer = floe_layer_new(),
                .packing = {weights}, .operands = {floe_node_input(node, 0)},
                .operand_count = 1};
  FLOE_SCOPED_TENSOR(handle);
  if (self.layer) {
    FLOE_TRY(floe_arena_own(&compilation->scratch, self.layer, floe_object_release));
  } else {
    FLOE_TRY(floe_no_memory());
  }
  FLOE_TRY(floe_tensor_handle(FLOE_VARIANT, &self.layer->object, &handle));
  add_attr(&self, "layer", floe_attr_tensor(handle));
  if (!start_convolution(&self, node)) {
    FLOE_TRY(start_product(&self, node));
  }
  if (!self.op) {
    return FLOE_OK;
  }
  FLOE_TRY(add_weights(&self));
  take_tail(&self);
  floe_node_spec spec = {
      self.op, {self.operands, self.operand_count}, {self.attrs, self.attr_count}};
  return floe_fusion_commit(&self.fusion, &spec);
}

floe_status floe_fuse_layers(floe_compilation *compilation) {
  floe_map weights = {0};
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_nodes order;
    FLOE_TRY(floe_graph_order(graphs.items[i], &compilation->scratch, &order));
    for (size_t k = 0; k < order.count; k++) {
      if (!order.items[k]->is_erased) {
        FLOE_TRY(fuse_layer(compilation, &weights, order.items[k]));
      }
    }
  }
  return FLOE_OK;
}

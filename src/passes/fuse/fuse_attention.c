// Makes one op of two products with a softmax between them, with the scales, masks and transposes
// around them.
//
//   y = BatchMatMul(Softmax(BatchMatMul(q, Transpose(k)) * s + m), v)
//   =>   y = _FloeAttention(q, k, v, m)
//
// The pass starts at a softmax, and steps back to the query and the key, and on to the result. Each
// product is read as an Einsum, whose labels tell which axis of an operand is its batch, its heads,
// its rows and its columns.
//
// Is best run after canonicalize-attention.

#include <math.h>

#include "ops/fused/attention.h"
#include "ops/nn/einsum.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"

#define MATRICES (FLOE_ATTENTION_OUTPUT + 1)

// Scales are applied after the product. One outside this range may be what keeps that finite.
#define SCALE_RANGE 0x1p10

typedef struct {
  floe_fusion fusion; // In any order, until the end.
  int rank;
  floe_value *operands[FLOE_ATTENTION_OPERANDS];
  int64_t axes[MATRICES][FLOE_ATTENTION_AXES];
  double scale;
  double filler;
  bool clears_masked_weights; // They are set to 0 after the softmax.
} attention;

static void take(attention *self, floe_node *node) {
  floe_fusion_take(&self->fusion, node);
}

// The last `rank` of four labels.
static floe_subscript last_labels(const char *labels, int rank) {
  floe_subscript term = {.count = rank, .ellipsis = FLOE_NO_ELLIPSIS};
  memcpy(term.labels, labels + FLOE_ATTENTION_AXES - rank, (size_t)rank);
  return term;
}

// False unless the node is a product whose operands and result are all float32 of this rank.
static bool read_product(const floe_node *node, int rank, floe_equation *equation) {
  if (floe_node_is_of_family(node, "BatchMatMul")) {
    equation->inputs[0] = last_labels(floe_node_flag(node, "adj_x", false) ? "abki" : "abik", rank);
    equation->inputs[1] = last_labels(floe_node_flag(node, "adj_y", false) ? "abjk" : "abkj", rank);
    equation->result = last_labels("abij", rank);
  } else if (!floe_node_product_equation(node, equation) || floe_equation_has_ellipsis(equation)) {
    return false;
  }
  bool fits = node->input_count == 2 && floe_node_is_pure(node);
  for (int i = 0; fits && i < 3; i++) {
    const floe_value *value = i < 2 ? floe_node_input(node, i) : node->outputs;
    const floe_subscript *term = i < 2 ? &equation->inputs[i] : &equation->result;
    fits = term->count == rank && value->dtype == FLOE_FLOAT32 &&
           floe_value_shape(value)->rank == rank;
  }
  return fits;
}

static char query_label(const floe_subscript *scores) {
  return scores->labels[scores->count - 2];
}

static char key_label(const floe_subscript *scores) {
  return scores->labels[scores->count - 1];
}

// Finds the axes of a matrix whose rows have label `row`, and which shares its leading labels with
// `scores`. Returns the label of its columns, which is none of the scores', or 0.
static char place_axes(attention *self, int matrix, const floe_subscript *term,
                       const floe_subscript *scores, char row) {
  bool is_taken[FLOE_ATTENTION_AXES] = {0};
  for (int axis = 0; axis < self->rank - 1; axis++) {
    int place = floe_subscript_find(term, axis < self->rank - 2 ? scores->labels[axis] : row);
    if (place < 0) {
      return 0;
    }
    self->axes[matrix][axis] = place;
    is_taken[place] = true;
  }
  int column = 0;
  while (is_taken[column]) {
    column++;
  }
  self->axes[matrix][self->rank - 1] = column;
  return floe_subscript_find(scores, term->labels[column]) < 0 ? term->labels[column] : 0;
}

static bool is_dense(const attention *self, int matrix, const int64_t *axes) {
  return floe_attention_takes_axes(matrix, axes, self->rank);
}

static bool is_moderate(double scale) {
  return fabs(scale) <= SCALE_RANGE && fabs(scale) >= 1 / SCALE_RANGE;
}

// Steps back over a multiplication or a division by a number.
static floe_value *take_scale(attention *self, floe_value *value) {
  floe_node *node = value->node;
  bool divides = floe_node_is(node, "RealDiv");
  double number;
  for (int side = divides; (divides || floe_node_is(node, "Mul")) && side < 2; side++) {
    if (floe_node_sole_use(node) &&
        floe_value_number(floe_node_input(node, side), self->rank, &number) &&
        is_moderate(number)) {
      self->scale *= divides ? 1 / number : number;
      take(self, node);
      return floe_node_input(node, !side);
    }
  }
  return value;
}

static bool read_order(const attention *self, const floe_node *node, floe_indices *order) {
  return floe_node_is(node, "Transpose") && floe_node_permutation(node, order) &&
         order->count == self->rank;
}

static bool take_matrix(attention *self, int matrix, floe_value *value) {
  int64_t *axes = self->axes[matrix];
  int64_t moved[FLOE_ATTENTION_AXES] = {0};
  floe_indices order;
  value = matrix == FLOE_ATTENTION_VALUE ? value : take_scale(self, value);
  self->operands[matrix] = value;
  if (read_order(self, value->node, &order) && floe_node_sole_use(value->node)) {
    for (int axis = 0; axis < self->rank; axis++) {
      moved[axis] = order.items[axes[axis]];
    }
    if (is_dense(self, matrix, moved)) {
      floe_copy(axes, moved, (size_t)self->rank * sizeof *axes);
      self->operands[matrix] = floe_node_input(value->node, 0);
      take(self, value->node);
    }
  }
  return is_dense(self, matrix, axes) &&
         floe_value_shape(self->operands[matrix])->rank == self->rank;
}

// Leaves `self` alone on failure.
static bool take_scores(attention *self, floe_value *value) {
  attention tried = *self;
  floe_node *node = take_scale(&tried, value)->node;
  floe_equation product;
  if (!floe_node_sole_use(node) || !read_product(node, self->rank, &product)) {
    return false;
  }
  const floe_subscript *scores = &product.result;
  int side = floe_subscript_find(&product.inputs[0], query_label(scores)) >= 0 ? 0 : 1;
  char query_depth =
      place_axes(&tried, FLOE_ATTENTION_QUERY, &product.inputs[side], scores, query_label(scores));
  char key_depth =
      place_axes(&tried, FLOE_ATTENTION_KEY, &product.inputs[!side], scores, key_label(scores));
  take(&tried, node);
  if (!query_depth || query_depth != key_depth ||
      !take_matrix(&tried, FLOE_ATTENTION_QUERY, floe_node_input(node, side)) ||
      !take_matrix(&tried, FLOE_ATTENTION_KEY, floe_node_input(node, !side))) {
    return false;
  }
  *self = tried;
  return true;
}

// Steps back from the softmax. Its rank bounds those of the masks.
static bool take_masked_scores(attention *self, floe_value *value) {
  floe_node *node = value->node;
  if (floe_node_is(node, "SelectV2") && floe_node_sole_use(node) &&
      floe_value_number(floe_node_input(node, 2), self->rank, &self->filler)) {
    self->operands[FLOE_ATTENTION_KEEP] = floe_node_input(node, 0);
    take(self, node);
    value = floe_node_input(node, 1);
    node = value->node;
  }
  if (!floe_node_is_addition(node) || !floe_node_sole_use(node)) {
    return take_scores(self, value);
  }
  take(self, node);
  for (int side = 0; side < 2; side++) {
    self->operands[FLOE_ATTENTION_BIAS] = floe_node_input(node, !side);
    if (take_scores(self, floe_node_input(node, side))) {
      return true;
    }
  }
  return false;
}

static bool take_result(attention *self, floe_node *product) {
  int64_t *axes = self->axes[FLOE_ATTENTION_OUTPUT];
  int64_t moved[FLOE_ATTENTION_AXES] = {0};
  const floe_use *use = floe_node_sole_use(product);
  floe_indices order;
  take(self, product);
  if (use && read_order(self, use->user, &order)) {
    for (int axis = 0; axis < self->rank; axis++) {
      while (order.items[moved[axis]] != axes[axis]) {
        moved[axis]++;
      }
    }
    if (is_dense(self, FLOE_ATTENTION_OUTPUT, moved)) {
      floe_copy(axes, moved, sizeof moved);
      take(self, use->user);
    }
  }
  return is_dense(self, FLOE_ATTENTION_OUTPUT, axes);
}

// Whether the use is by SelectV2(keep, weights, 0), with the mask of the scores. That is a product
// with the mask: a row of weights holds a NaN only if one that is kept is a NaN too.
static bool clears_masked_weights(const attention *self, const floe_use *use) {
  double number;
  return floe_node_is(use->user, "SelectV2") && floe_use_index(use) == 1 &&
         floe_node_input(use->user, 0) == self->operands[FLOE_ATTENTION_KEEP] &&
         floe_value_number(floe_node_input(use->user, 2), self->rank, &number) && number == 0;
}

// Steps on from the softmax.
static bool take_weighted_sum(attention *self, const floe_use *use) {
  self->clears_masked_weights = use && clears_masked_weights(self, use);
  if (use && floe_node_is(use->user, "Mul")) {
    self->operands[FLOE_ATTENTION_FACTOR] = floe_node_input(use->user, !floe_use_index(use));
  }
  if (self->clears_masked_weights || self->operands[FLOE_ATTENTION_FACTOR]) {
    take(self, use->user);
    use = floe_node_sole_use(use->user);
  }
  floe_equation product;
  if (!use || !read_product(use->user, self->rank, &product)) {
    return false;
  }
  int side = floe_use_index(use);
  const floe_subscript *scores = &product.inputs[side];
  char value_width =
      place_axes(self, FLOE_ATTENTION_VALUE, &product.inputs[!side], scores, key_label(scores));
  char output_width =
      place_axes(self, FLOE_ATTENTION_OUTPUT, &product.result, scores, query_label(scores));
  return value_width && value_width == output_width &&
         take_matrix(self, FLOE_ATTENTION_VALUE, floe_node_input(use->user, !side)) &&
         take_result(self, use->user);
}

static floe_status build_factor_from_mask(attention *self) {
  floe_node_spec spec = {
      "Cast", FLOE_INPUTS(self->operands[FLOE_ATTENTION_KEEP]),
      FLOE_ATTRS({"SrcT", floe_attr_type(FLOE_BOOL)}, {"DstT", floe_attr_type(FLOE_FLOAT32)})};
  floe_node *cast;
  FLOE_TRY(floe_build_beside(floe_fusion_last(&self->fusion), "factor", &spec, &cast));
  self->operands[FLOE_ATTENTION_FACTOR] = cast->outputs;
  return FLOE_OK;
}

static floe_status commit(floe_module *module, attention *self) {
  static const char *const axes_names[] = {"query_axes", "key_axes", "value_axes", "output_axes"};
  if (self->clears_masked_weights) {
    FLOE_TRY(build_factor_from_mask(self));
  }
  floe_fused_op op = {FLOE_ATTENTION_OP};
  for (int matrix = 0; matrix < MATRICES; matrix++) {
    floe_attr_value axes;
    FLOE_TRY(floe_attr_ints(&module->arena, self->axes[matrix], (size_t)self->rank, &axes));
    floe_fused_op_add_attr(&op, axes_names[matrix], axes);
  }
  floe_fused_op_add_attr(&op, "scale", floe_attr_float((float)self->scale));
  floe_fused_op_add_attr(&op, "filler", floe_attr_float((float)self->filler));
  floe_fused_op_add_operand(&op, self->operands[FLOE_ATTENTION_QUERY]);
  floe_fused_op_add_operand(&op, self->operands[FLOE_ATTENTION_KEY]);
  floe_fused_op_add_operand(&op, self->operands[FLOE_ATTENTION_VALUE]);
  floe_fused_op_add_optional(&op, "has_bias", self->operands[FLOE_ATTENTION_BIAS]);
  floe_fused_op_add_optional(&op, "has_keep", self->operands[FLOE_ATTENTION_KEEP]);
  floe_fused_op_add_optional(&op, "has_factor", self->operands[FLOE_ATTENTION_FACTOR]);
  return floe_fusion_commit(&self->fusion, &op);
}

static floe_status fuse_around(floe_compilation *compilation, floe_node *node) {
  if (!floe_node_is(node, "Softmax")) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  attention self = {{{node}, 1}, floe_value_shape(node->outputs)->rank, .scale = 1};
  bool is_found = (self.rank == 3 || self.rank == 4) &&
                  take_masked_scores(&self, floe_node_input(node, 0)) &&
                  take_weighted_sum(&self, floe_node_sole_use(node));
  return is_found ? commit(compilation->module, &self) : FLOE_OK;
}

floe_status floe_fuse_attention(floe_compilation *compilation) {
  return floe_each_node(compilation, fuse_around);
}

// Makes one op of two products with a softmax between them, with the scales, masks and transposes
// around them.
//
//   y = BatchMatMul(Softmax(BatchMatMul(q, Transpose(k)) * s + m), v)
//   =>   y = _FloeAttention(q, k, v, m)

#include <math.h>

#include "kernels/nn/attention.h"
#include "ops/fused/attention.h"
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
} attention;

static void take(attention *self, floe_node *node) {
  self->fusion.nodes[self->fusion.count++] = node;
}

static bool read_product(const floe_node *node, int rank, floe_bytes terms[3]) {
  if (floe_node_is_of_family(node, "BatchMatMul")) {
    const char *spelled[] = {floe_node_flag(node, "adj_x", false) ? "abki" : "abik",
                             floe_node_flag(node, "adj_y", false) ? "abjk" : "abkj", "abij"};
    for (int i = 0; i < 3; i++) {
      terms[i] = floe_bytes_skip(floe_bytes_of(spelled[i]), (size_t)(FLOE_ATTENTION_AXES - rank));
    }
  } else if (!floe_node_subscripts(node, terms)) {
    return false;
  }
  bool fits = node->input_count == 2 && floe_node_is_pure(node);
  for (int i = 0; fits && i < 3; i++) {
    const floe_value *value = i < 2 ? floe_node_input(node, i) : node->outputs;
    fits = terms[i].size == (size_t)rank && terms[i].data[0] != '.' &&
           value->dtype == FLOE_FLOAT32 && floe_value_shape(value)->rank == rank;
  }
  return fits;
}

// Finds the axes of a matrix whose rows have label `row`, and which shares its leading labels with
// `scores`. Returns the label of its columns, which is none of the scores', or 0.
static char place_axes(attention *self, int matrix, floe_bytes term, floe_bytes scores, char row) {
  int column = self->rank * (self->rank - 1) / 2;
  for (int axis = 0; axis < self->rank - 1; axis++) {
    const char *found =
        memchr(term.data, axis < self->rank - 2 ? scores.data[axis] : row, term.size);
    if (!found) {
      return 0;
    }
    self->axes[matrix][axis] = found - term.data;
    column -= (int)(found - term.data);
  }
  self->axes[matrix][self->rank - 1] = column;
  return memchr(scores.data, term.data[column], scores.size) ? 0 : term.data[column];
}

static bool is_dense(const attention *self, int matrix, const int64_t *axes) {
  int last = self->rank - 1;
  return axes[last] == last || (matrix == FLOE_ATTENTION_KEY && axes[last - 1] == last);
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
  floe_bytes terms[3];
  if (!floe_node_sole_use(node) || !read_product(node, self->rank, terms)) {
    return false;
  }
  const char *labels = terms[2].data + self->rank - 2;
  int side = !memchr(terms[0].data, labels[0], terms[0].size);
  char depth = place_axes(&tried, FLOE_ATTENTION_QUERY, terms[side], terms[2], labels[0]);
  take(&tried, node);
  if (!depth ||
      depth != place_axes(&tried, FLOE_ATTENTION_KEY, terms[!side], terms[2], labels[1]) ||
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

// Steps on from the softmax.
static bool take_weighted_sum(attention *self, const floe_use *use) {
  if (use && floe_node_is(use->user, "Mul")) {
    self->operands[FLOE_ATTENTION_FACTOR] = floe_node_input(use->user, !floe_use_index(use));
    take(self, use->user);
    use = floe_node_sole_use(use->user);
  }
  floe_bytes terms[3];
  if (!use || !read_product(use->user, self->rank, terms)) {
    return false;
  }
  int side = floe_use_index(use);
  const char *labels = terms[side].data + self->rank - 2;
  char width = place_axes(self, FLOE_ATTENTION_VALUE, terms[!side], terms[side], labels[1]);
  return width &&
         width == place_axes(self, FLOE_ATTENTION_OUTPUT, terms[2], terms[side], labels[0]) &&
         take_matrix(self, FLOE_ATTENTION_VALUE, floe_node_input(use->user, !side)) &&
         take_result(self, use->user);
}

static floe_status commit(floe_module *module, const attention *self) {
  static const char *const masks[] = {"bias", "keep", "factor"};
  int64_t axes[MATRICES * FLOE_ATTENTION_AXES];
  for (int i = 0; i < MATRICES * self->rank; i++) {
    axes[i] = self->axes[i / self->rank][i % self->rank];
  }
  floe_attr attrs[6] = {{"axes"},
                        {"scale", floe_attr_float((float)self->scale)},
                        {"filler", floe_attr_float((float)self->filler)}};
  FLOE_TRY(floe_attr_ints(&module->arena, axes, MATRICES * (size_t)self->rank, &attrs[0].value));
  floe_value *operands[6] = {self->operands[0], self->operands[1], self->operands[2]};
  size_t count = 3;
  for (size_t i = 0; i < FLOE_COUNT(masks); i++) {
    if (self->operands[FLOE_ATTENTION_BIAS + i]) {
      attrs[count] = (floe_attr){masks[i], floe_attr_int((int64_t)count)};
      operands[count++] = self->operands[FLOE_ATTENTION_BIAS + i];
    }
  }
  return floe_fusion_commit(
      &self->fusion, &(floe_node_spec){FLOE_ATTENTION_OP, {operands, count}, {attrs, count}});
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

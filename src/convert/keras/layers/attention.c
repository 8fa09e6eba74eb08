// Attention layers.

#include <math.h>

#include "convert/keras/layer.h"

// What Keras 3's fused attention gives a masked score.
#define LOWEST_SCORE (-0.7 * 3.38953e38)

// Labels for Einsum: of the query's axes, and of the key's where they differ.
#define QUERY_LABELS "abcdefghijkl"
#define KEY_LABELS "ABCDEFGHIJKL"

static floe_term *both(floe_term *a, floe_term *b) {
  if (!a || !b) {
    return a ? a : b;
  }
  return OP("LogicalAnd", floe_term_cast(a, FLOE_BOOL), floe_term_cast(b, FLOE_BOOL));
}

static floe_term *positions(floe_term *x) {
  return OP("Range", floe_term_int(x, 0), floe_term_dim(x, 1), floe_term_int(x, 1));
}

// Which steps of the value each step of the query may see, as [1, query, value]; or NULL for all.
static floe_term *position_mask(keras_layer *self, floe_term *query, floe_term *value) {
  bool is_causal = floe_keras_flag(self, "use_causal_mask|causal", false);
  int64_t window = floe_keras_int(self, "sliding_window", 0);
  if (!is_causal && !window) {
    return NULL;
  }
  floe_term *distance = OP("Sub", floe_term_expand(positions(query), 1), positions(value));
  floe_term *mask = both(is_causal ? WITH_NUMBER("GreaterEqual", distance, 0) : NULL,
                         window ? WITH_NUMBER("Less", OP("Abs", distance), (double)window) : NULL);
  return floe_term_expand(mask, 0);
}

// Attention and AdditiveAttention take [query, value] or [query, value, key].

static void declare_attention(keras_layer *self) {
  if (!floe_keras_setting(self, "use_scale")) {
    KERAS_UNSUPPORTED(self,
                      "it is not Keras's own layer of that name, and floe runs no stored code");
  }
  if (floe_keras_flag(self, "use_scale", false)) {
    floe_keras_add_weight(self, "scale", KERAS_TRAINED);
  }
  if (floe_keras_choice(self, "score_mode", "dot|concat")) {
    floe_keras_add_weight(self, "concat_score_weight", KERAS_TRAINED);
  }
}

static floe_term *scaled(floe_term *x, floe_term *scale) {
  return scale ? OP("Mul", x, scale) : x;
}

static floe_term *score(keras_layer *self, floe_term *query, floe_term *key) {
  floe_term *scale = floe_keras_weight(self, "scale");
  floe_term *concat_weight = floe_keras_weight(self, "concat_score_weight");
  bool is_additive = floe_text_equal(self->class_name, "AdditiveAttention");
  if (!is_additive && !concat_weight) {
    return scaled(OP_WITH("BatchMatMulV2", ATTRS({"adj_y", floe_attr_bool(true)}), query, key),
                  scale);
  }
  floe_term *pairs = OP("AddV2", floe_term_expand(query, -2), floe_term_expand(key, -3));
  floe_term *terms =
      is_additive ? scaled(OP("Tanh", pairs), scale) : OP("Tanh", scaled(pairs, scale));
  return scaled(floe_term_reduce("Sum", terms, INTEGERS(-1), false), concat_weight);
}

static floe_term *lower_attention(keras_layer *self, floe_term *query) {
  floe_terms inputs = self->call->inputs;
  if (inputs.count < 2 || inputs.count > 3) {
    return KERAS_INVALID(self, "it is given %zu inputs, not 2 or 3", inputs.count);
  }
  floe_term *value = inputs.items[1];
  floe_term *mask = both(value->mask ? floe_term_expand(value->mask, -2) : NULL,
                         position_mask(self, query, value));
  floe_term *scores = score(self, query, inputs.items[inputs.count - 1]);
  floe_term *weights = floe_keras_masked_softmax(self, scores, mask, INTEGERS(-1));
  floe_term *y = OP("BatchMatMulV2", weights, value);
  if (floe_keras_flag(self, "return_attention_scores", false)) {
    floe_keras_add_result(self, weights);
  }
  return query->mask ? floe_term_keep(floe_term_expand(query->mask, -1), y, 0) : y;
}

// MultiHeadAttention and GroupedQueryAttention are made of dense layers.

static const char *part_of(keras_layer *self, const char *dense, const char *weight) {
  return floe_builder_printf(self->builder, "%s_dense/%s", dense, weight);
}

static void declare_dense(keras_layer *self, const char *dense) {
  floe_keras_add_weight(self, part_of(self, dense, "kernel"),
                        self->is_quantized ? KERAS_FIXED : KERAS_TRAINED);
  if (floe_keras_flag(self, "use_bias", true)) {
    floe_keras_add_weight(self, part_of(self, dense, "bias"), KERAS_TRAINED);
  }
  if (self->is_quantized) {
    floe_keras_add_weight(self, part_of(self, dense, "kernel_scale"), KERAS_FIXED);
  }
}

static void declare_heads(keras_layer *self) {
  declare_dense(self, "query");
  declare_dense(self, "key");
  if (floe_keras_flag(self, "use_gate", false)) {
    declare_dense(self, "gate");
  }
  declare_dense(self, "value");
  declare_dense(self, "output");
  // The weights' shapes say the same.
  floe_keras_setting(self,
                     "num_heads|num_query_heads|num_key_value_heads|key_dim|value_dim|head_dim|"
                     "output_shape|query_shape|key_shape|value_shape|flash_attention");
}

// Sums the last `summed` axes of `x` with the first of a dense layer's kernel. NULL if there is no
// such layer.
static floe_term *apply_dense(keras_layer *self, const char *dense, floe_term *x, int summed) {
  const char *name = part_of(self, dense, "kernel");
  floe_term *kernel = floe_keras_stored_weight(self, name);
  if (!kernel) {
    return NULL;
  }
  int kept = x->shape.rank - summed;
  int added = kernel->shape.rank - summed;
  if (kept < 1 || added < 1) {
    return KERAS_INVALID(self, "its %s has too few axes", dense);
  }
  const char *equation = floe_builder_printf(
      self->builder, "%.*s,%.*s%.*s->%.*s%.*s", x->shape.rank, QUERY_LABELS, summed,
      &QUERY_LABELS[kept], added, KEY_LABELS, kept, QUERY_LABELS, added, KEY_LABELS);
  floe_term *y = floe_keras_project(self, name, equation, x);
  floe_term *bias = floe_keras_weight(self, part_of(self, dense, "bias"));
  return bias ? OP("AddV2", y, bias) : y;
}

// The query is [batch, ..., heads, depth]. The scores have the axes that are not attended over,
// then the query's that are, and then the key's.
typedef struct {
  char query[FLOE_MAX_RANK + 1];
  char key[FLOE_MAX_RANK + 1];
  char scores[5 * FLOE_MAX_RANK + 1];
  int attended;
} attention_labels;

static attention_labels label_axes(keras_layer *self, floe_term *query) {
  int rank = query->shape.rank + 1;
  floe_integers axes =
      floe_keras_integers(self, "attention_axes", floe_integers_range(1, rank - 2));
  attention_labels labels = {.attended = axes.count};
  for (int axis = 0; axis < FLOE_MIN(rank, FLOE_MAX_RANK); axis++) {
    labels.query[axis] = labels.key[axis] = QUERY_LABELS[axis];
  }
  for (int i = 0; i < axes.count; i++) {
    int axis = floe_term_axis(query, axes.items[i]);
    labels.key[axis] = KEY_LABELS[axis];
  }
  char *next = labels.scores;
  for (int axis = 0; axis < rank - 1; axis++) {
    if (labels.key[axis] == labels.query[axis]) {
      *next++ = labels.query[axis];
    }
  }
  for (int i = 0; i < axes.count; i++) {
    next[i] = labels.query[floe_term_axis(query, axes.items[i])];
    next[i + axes.count] = labels.key[floe_term_axis(query, axes.items[i])];
  }
  return labels;
}

static floe_term *mask_of(keras_layer *self, const char *key, floe_term *x, int new_axis) {
  const json_t *given = floe_keras_setting(self, key);
  floe_term *mask = given ? floe_keras_value(self, given, FLOE_BOOL) : x->mask;
  return mask ? floe_term_expand(mask, new_axis) : NULL;
}

static floe_term *combine_masks(keras_layer *self, floe_term *query, floe_term *value,
                                floe_term *key) {
  floe_term *mask = floe_keras_operand(self, 3, "attention_mask", FLOE_BOOL);
  // Keras 2 took masks from the inputs only from 2.10 on.
  if (self->importer->version >= KERAS_VERSION(2, 10)) {
    mask = both(mask, mask_of(self, "query_mask", query, -1));
    mask = both(mask, mask_of(self, "value_mask", value, -2));
    mask = both(mask, mask_of(self, "key_mask", key, -2));
  }
  return both(mask, position_mask(self, query, value));
}

// Where Keras 3 fuses the attention, a row whose scores are all masked weighs all steps alike.
static floe_term *weigh(keras_layer *self, floe_term *scores, floe_term *mask, int attended) {
  int rank = scores->shape.rank;
  for (int own = mask ? mask->shape.rank : rank; own < rank; own++) {
    mask = floe_term_expand(mask, -2 * attended - 1);
  }
  bool returns_scores = floe_keras_flag(self, "return_attention_scores", false);
  bool is_fused = floe_keras_is_3(self) && !returns_scores && rank == 4 &&
                  floe_keras_number(self, "dropout", 0) == 0;
  if (mask && is_fused) {
    floe_term *weights = OP("Softmax", floe_term_keep(mask, floe_term_widen(scores), LOWEST_SCORE));
    return floe_term_cast(weights, scores->dtype);
  }
  floe_term *weights =
      floe_keras_masked_softmax(self, scores, mask, floe_integers_range(rank - attended, rank));
  if (returns_scores) {
    floe_keras_add_result(self, weights);
  }
  return weights;
}

static floe_term *lower_heads(keras_layer *self, floe_term *query) {
  floe_term *value = floe_keras_operand(self, 1, "value", self->dtype);
  floe_term *key = floe_keras_operand(self, 2, "key", self->dtype);
  if (!value) {
    return KERAS_INVALID(self, "it is given no value");
  }
  value = floe_term_cast(value, self->dtype);
  key = key ? floe_term_cast(key, self->dtype) : value;
  floe_term *mask = combine_masks(self, query, value, key);
  attention_labels labels = label_axes(self, query);
  floe_term *gate = apply_dense(self, "gate", query, 1);
  floe_term *queries = apply_dense(self, "query", query, 1);
  floe_term *keys = apply_dense(self, "key", key, 1);
  floe_term *values = apply_dense(self, "value", value, 1);
  if (!queries || !keys || !values) {
    return query;
  }
  // Several of the query's heads may share one of the key's.
  int64_t sharing = floe_term_known_dim(queries, -2) / floe_term_known_dim(keys, -2);
  keys = floe_term_repeat(keys, -2, sharing);
  values = floe_term_repeat(values, -2, sharing);
  queries = WITH_NUMBER("Mul", queries, 1 / sqrt((double)floe_term_known_dim(queries, -1)));
  const char *compare =
      floe_builder_printf(self->builder, "%s,%s->%s", labels.key, labels.query, labels.scores);
  const char *combine =
      floe_builder_printf(self->builder, "%s,%s->%s", labels.scores, labels.key, labels.query);
  floe_term *weights = weigh(self, floe_term_einsum(compare, keys, queries), mask, labels.attended);
  floe_term *y = floe_term_einsum(combine, weights, values);
  y = apply_dense(self, "output", gate ? OP("Mul", y, OP("Sigmoid", gate)) : y, 2);
  return y ? y : query;
}

const keras_kind floe_keras_attention_kinds[] = {
    {"Attention|AdditiveAttention", lower_attention, KERAS_MANY_INPUTS | KERAS_KEEPS_MASK,
     declare_attention},
    {"MultiHeadAttention|GroupedQueryAttention", lower_heads, KERAS_KEEPS_MASK | KERAS_QUANTIZES,
     declare_heads},
    {0},
};

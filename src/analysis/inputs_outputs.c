// A training graph ends in losses, metrics and updates, and its prediction lies just before them. A
// loss is told by its shape: what the network computed meets data that the network never saw, and
// from there on there is no further layer, only a reduction.

#include "analysis/inputs_outputs.h"

#include "analysis/effects.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "tensor/deferred.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// A larger constant is taken for weights.
#define LARGEST_SETTING 64
// Each round carries what is known around one more TF1 loop.
#define LOOP_ROUNDS 8

typedef struct {
  uint64_t sources; // A bit for each source of examples that it depends on.
  int first_source; // Of a node that brings data: the bit of its first result.
  bool is_computed; // From the elements of some input.
  bool has_weights;
  bool is_reduced;   // Summed or averaged since the last layer.
  bool is_statistic; // One value for a whole batch.
  bool is_backward;  // Part of the gradients or the saver, or computed from them.
  bool only_updates; // All that reads it only changes state or checks something.
  bool ends_reduced; // All that follows is reduced in the end, through no layer.
  bool judges;       // Part of a loss or a metric.
  bool is_judged;    // A loss reads it, through no further layer.
} node_role;

typedef FLOE_TABLE(node_role) role_table;

static node_role *role_of(const role_table *roles, const floe_node *node) {
  return &FLOE_AT(roles, node);
}

static bool mentions(const char *text, const char *const *words) {
  while (*words && !strcasestr(text, *words)) {
    words++;
  }
  return *words != NULL;
}

bool floe_node_is_layer(const floe_node *node) {
  return mentions(floe_node_op(node), WORDS("MatMul", "Conv2D", "Conv3D", "Einsum", "LSTM"));
}

// What TensorFlow's Python adds for training and saving goes by these names.
static bool is_named_backward(const floe_node *node) {
  static const char *const scopes[] = {"save/",          "save_",
                                       "gradients/",     "gradients_",
                                       "saver_filename", "report_uninitialized_variables"};
  bool is_one = strstr(node->name, "/gradients/") || strstr(node->name, "/Initializer/");
  for (size_t i = 0; i < FLOE_COUNT(scopes); i++) {
    is_one |= floe_bytes_starts_with(floe_bytes_of(node->name), scopes[i]);
  }
  return is_one;
}

static bool updates(const floe_node *node) {
  bool writes = floe_node_is(node, "Assert");
  for (int i = 0; i < node->input_count; i++) {
    writes |= floe_value_is_handle(floe_node_input(node, i)) && !floe_node_call_form(node) &&
              floe_use_access(&node->inputs[i]) == FLOE_ACCESS_WRITES;
  }
  return writes;
}

floe_tensor *floe_constant_default(const floe_node *node) {
  if (!floe_node_has_default(node) || node->control_count) {
    return NULL;
  }
  const floe_value *value = floe_node_input(node, 0);
  return value->node->control_count ? NULL : floe_value_constant(value);
}

static bool dequeues(const floe_node *node) {
  return floe_node_is_of_family(node, "QueueDequeue");
}

bool floe_node_reads_pipeline(const floe_node *node) {
  return dequeues(node) ||
         floe_node_is_among(node, WORDS("IteratorGetNext", "IteratorGetNextSync"));
}

bool floe_node_brings_data(const floe_node *node) {
  return floe_node_is_placeholder(node) || floe_node_has_default(node) ||
         floe_node_reads_pipeline(node);
}

// Its reading a value does not make that value an intermediate one.
static bool only_watches(const role_table *roles, const floe_node *node) {
  return role_of(roles, node)->is_backward || strstr(floe_node_op(node), "Summary") ||
         floe_node_has_trait(node, FLOE_OP_READS_SHAPES) || floe_node_is(node, "ZerosLike");
}

static floe_shape listed_shape(const floe_node *node, const char *attribute, int index) {
  const floe_attr_value *shapes = floe_node_attr_of(node, attribute, FLOE_ATTR_LIST);
  bool is_listed = shapes && (size_t)index < shapes->list.count;
  return is_listed ? floe_attr_as_shape(&shapes->list.items[index]) : *FLOE_ANY_SHAPE;
}

// How many elements are taken at once is a matter of training, so that dimension is left open.
static floe_shape dequeued_shape(const floe_value *value) {
  floe_shape element = listed_shape(floe_node_input(value->node, 0)->node, "shapes", value->index);
  bool takes_batch = value->node->input_count > 1;
  if (!takes_batch || element.rank < 0) {
    return element;
  }
  if (element.rank == FLOE_MAX_RANK) {
    return *FLOE_ANY_SHAPE;
  }
  floe_shape batch = {element.rank + 1, {FLOE_UNKNOWN}};
  floe_copy(batch.dims + 1, element.dims, (size_t)element.rank * sizeof *element.dims);
  return batch;
}

floe_shape floe_declared_shape(const floe_value *value) {
  const floe_node *node = value->node;
  if (floe_node_is_placeholder(node) || floe_node_has_default(node)) {
    return floe_placeholder_shape(node);
  }
  if (dequeues(node)) {
    return dequeued_shape(value);
  }
  return floe_node_reads_pipeline(node) ? listed_shape(node, "output_shapes", value->index)
                                        : *FLOE_ANY_SHAPE;
}

static uint64_t sources_of(const role_table *roles, const floe_value *value) {
  const node_role *role = role_of(roles, value->node);
  bool is_source = role->sources && floe_node_brings_data(value->node);
  return is_source ? UINT64_C(1) << (unsigned)(role->first_source + value->index) % 64
                   : role->sources;
}

static void start_source(const role_table *roles, floe_node *node, int *source_count) {
  node_role *role = role_of(roles, node);
  bool is_setting = floe_declared_shape(node->outputs).rank == 0 ||
                    node->outputs[0].dtype == FLOE_BOOL ||
                    mentions(node->name, WORDS("keep", "dropout", "rate"));
  role->is_computed = !role->is_backward;
  role->sources = !is_setting;
  role->first_source = *source_count;
  *source_count = (*source_count + node->output_count) % 64;
}

// Without axes, Python lists all of them, or makes a Range where it does not know the rank.
static bool reduces_batch(const floe_node *node) {
  if (node->input_count != 2 || !floe_node_is_among(node, WORDS("Mean", "Sum", "Min", "Max"))) {
    return floe_node_is(node, "L2Loss");
  }
  floe_tensor *axes = floe_value_constant(floe_node_input(node, 1));
  if (!axes) {
    return floe_node_is(floe_node_input(node, 1)->node, "Range");
  }
  bool is_readable = axes->count && axes->count <= FLOE_MAX_RANK && floe_tensor_is_loaded(axes) &&
                     floe_dtype_is(axes->dtype, FLOE_KIND_INTEGER);
  return is_readable && floe_tensor_integer(axes, 0) == 0;
}

static void follow_forwards(const role_table *roles, floe_node *node, int *source_count) {
  node_role *role = role_of(roles, node);
  role->is_backward = is_named_backward(node);
  if (floe_node_brings_data(node) && node->output_count) {
    start_source(roles, node, source_count);
    return;
  }
  const floe_tensor *constant = node->output_count ? floe_value_constant(node->outputs) : NULL;
  role->has_weights =
      floe_node_is_variable(node) || (constant && constant->count > LARGEST_SETTING);
  bool reads_examples = false;
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *value = floe_node_input(node, i);
    const node_role *source = role_of(roles, value->node);
    role->is_backward |= source->is_backward && source->is_computed;
    if (!floe_node_has_trait(node, FLOE_OP_READS_SHAPES)) {
      role->sources |= sources_of(roles, value);
      role->is_computed |= source->is_computed;
      reads_examples |= source->sources && !source->is_statistic;
      role->has_weights |= source->has_weights;
      role->is_reduced |= source->is_reduced && source->is_computed;
    }
  }
  role->is_statistic = role->sources && (!reads_examples || reduces_batch(node));
  role->is_reduced = (role->is_reduced && !floe_node_is_layer(node)) ||
                     floe_node_is_among(node, WORDS("Mean", "Sum", "L2Loss"));
}

typedef struct {
  int all; // But those that only watch.
  int updating;
  int reducing;
  int judging;
  int judged;
  int watching;
} reader_counts;

static reader_counts count_readers(const role_table *roles, const floe_node *node) {
  reader_counts counts = {0};
  for (int i = 0; i < node->output_count; i++) {
    FLOE_EACH_USE (use, &node->outputs[i]) {
      const node_role *reader = role_of(roles, use->user);
      if (only_watches(roles, use->user)) {
        counts.watching++;
        continue;
      }
      counts.all++;
      counts.judged += reader->is_judged && !floe_node_is_layer(use->user);
      counts.updating += reader->only_updates;
      counts.reducing += reader->only_updates || reader->ends_reduced;
      counts.judging += reader->judges && !reader->only_updates;
    }
  }
  return counts;
}

static void follow_backwards(const role_table *roles, floe_node *node) {
  node_role *role = role_of(roles, node);
  reader_counts readers = count_readers(roles, node);
  role->only_updates =
      readers.all ? readers.updating == readers.all : updates(node) || !node->output_count;
  role->ends_reduced = !floe_node_is_layer(node) &&
                       (readers.all ? readers.reducing == readers.all : role->is_reduced);
}

static bool meets_labels(const role_table *roles, const floe_node *node) {
  uint64_t learned = 0;
  uint64_t raw = 0;
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *value = floe_node_input(node, i);
    *(role_of(roles, value->node)->has_weights ? &learned : &raw) |= sources_of(roles, value);
  }
  // A sum with unseen data is a residual connection.
  return learned && (raw & ~learned) &&
         !floe_node_is_among(node, WORDS("Add", "AddV2", "ConcatV2"));
}

static void find_judges(const role_table *roles, floe_nodes order) {
  bool trains = false;
  for (size_t i = 0; !trains && i < order.count; i++) {
    trains = strstr(order.items[i]->name, "gradients/") != NULL;
  }
  for (size_t i = 0; i < order.count; i++) {
    const floe_node *node = order.items[i];
    node_role *role = role_of(roles, node);
    role->judges = (role->ends_reduced && meets_labels(roles, node)) ||
                   (role->is_computed && mentions(floe_node_op(node), WORDS("Entropy", "CTCLoss")));
    for (int k = 0; k < node->input_count; k++) {
      role->judges |= role_of(roles, floe_node_input(node, k)->node)->judges;
    }
  }
  // Backwards: statistics that only training wants, and what prepares a prediction for its loss.
  const char *const *preparing =
      WORDS("Log", "Log1p", "Exp", "LogSoftmax", "Neg", "Sub", "Cast", "Maximum", "Minimum",
            "ClipByValue", "Square", "Abs", "RealDiv", "Sum", "StopGradient", "ArgMax", "Round",
            "Greater", "GreaterEqual", "Select", "SelectV2");
  for (size_t i = order.count; i--;) {
    const floe_node *node = order.items[i];
    reader_counts readers = count_readers(roles, node);
    role_of(roles, node)->is_judged = readers.judging || readers.judged;
    bool prepares = floe_node_is_among(node, preparing) ||
                    mentions(node->name, WORDS("loss", "cost", "entropy"));
    role_of(roles, node)->judges |=
        readers.judging + readers.updating == readers.all &&
        ((trains && role_of(roles, node)->is_statistic) || (readers.judging && prepares));
  }
}

// The pivots and the unused exits of TF1's control flow are read by nothing, and mean nothing.
static bool is_plumbing(const floe_node *node) {
  const floe_node *source = floe_node_is(node, "Identity") ? floe_node_input(node, 0)->node : node;
  floe_flow_role role = floe_node_flow_role(source);
  return role == FLOE_FLOW_SWITCH || (source == node && role && role != FLOE_FLOW_MERGE) ||
         floe_node_brings_data(node) ||
         (source != node &&
          (node->control.uses || floe_bytes_ends_with(floe_bytes_of(node->name), "/pred_id")));
}

// From 0, the most likely output, up to NO_OUTPUT. The last resort is taken only for want of
// others.
enum {
  TYPICAL,
  LEARNED,
  COMPUTED,
  LAST_RESORT,
  NO_OUTPUT
};

static int rank_output(const role_table *roles, const floe_node *node) {
  const node_role *role = role_of(roles, node);
  reader_counts readers = count_readers(roles, node);
  if (!node->output_count || only_watches(roles, node) || is_plumbing(node)) {
    return NO_OUTPUT;
  }
  // Probabilities are wanted for themselves, whatever else is made of them.
  bool is_final = readers.judging + readers.updating == readers.all ||
                  (role->is_judged && floe_node_is(node, "Softmax"));
  bool is_learned = role->has_weights && role->sources;
  if (!role->is_computed || role->only_updates || role->judges || !is_final ||
      (!is_learned && readers.all + readers.watching)) {
    return readers.all || updates(node) ? NO_OUTPUT : LAST_RESORT;
  }
  if (floe_node_is_among(node, WORDS("Softmax", "Sigmoid", "ArgMax", "TopKV2", "Identity"))) {
    return TYPICAL;
  }
  return is_learned ? LEARNED : COMPUTED;
}

floe_status floe_likely_outputs(floe_graph *graph, floe_arena *arena, floe_nodes *outputs) {
  floe_nodes order;
  role_table table;
  const role_table *roles = &table;
  FLOE_TRY(floe_graph_order(graph, arena, &order));
  FLOE_TRY(FLOE_NODE_TABLE(arena, &table, graph));
  int rounds = 1;
  for (size_t i = 0; i < order.count; i++) {
    rounds = floe_node_is_next_iteration(order.items[i]) ? LOOP_ROUNDS : rounds;
  }
  while (rounds--) {
    int source_count = 0;
    for (size_t i = 0; i < order.count; i++) {
      follow_forwards(roles, order.items[i], &source_count);
    }
  }
  for (size_t i = order.count; i--;) {
    follow_backwards(roles, order.items[i]);
  }
  find_judges(roles, order);
  floe_nodes ranked[NO_OUTPUT + 1] = {0};
  for (size_t i = 0; i < order.count; i++) {
    floe_nodes *alike = &ranked[rank_output(roles, order.items[i])];
    FLOE_TRY(FLOE_PUSH(arena, alike, order.items[i]));
  }
  *outputs = (floe_nodes){0};
  for (int rank = 0; rank < (outputs->count ? LAST_RESORT : NO_OUTPUT); rank++) {
    for (size_t i = 0; i < ranked[rank].count; i++) {
      FLOE_TRY(FLOE_PUSH(arena, outputs, ranked[rank].items[i]));
    }
  }
  return FLOE_OK;
}

static bool enters_pipeline(const floe_use *edge, const void *argument) {
  (void)argument;
  return floe_node_reads_pipeline(edge->user);
}

static bool is_needed(const floe_node_flags *is_in_cone, const floe_value *value,
                      floe_values outputs) {
  bool needed = value->node->output_count == 1;
  FLOE_EACH_USE (use, value) {
    needed |= FLOE_AT(is_in_cone, use->user);
  }
  for (size_t i = 0; !needed && i < outputs.count; i++) {
    needed = outputs.items[i] == value;
  }
  return needed;
}

floe_status floe_likely_inputs(floe_graph *graph, floe_values outputs, floe_arena *arena,
                               floe_values *inputs) {
  floe_nodes cone = {0};
  for (size_t i = 0; i < outputs.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &cone, outputs.items[i]->node));
  }
  FLOE_TRY(floe_graph_cone(graph, cone, enters_pipeline, NULL, arena, &cone));
  floe_node_flags is_in_cone;
  FLOE_TRY(FLOE_NODE_TABLE(arena, &is_in_cone, graph));
  for (size_t i = 0; i < cone.count; i++) {
    FLOE_AT(&is_in_cone, cone.items[i]) = true;
  }
  *inputs = (floe_values){0};
  FLOE_EACH_NODE (node, graph) {
    if (!FLOE_AT(&is_in_cone, node) || !floe_node_brings_data(node)) {
      continue;
    }
    for (int i = 0; i < node->output_count; i++) {
      if (is_needed(&is_in_cone, &node->outputs[i], outputs)) {
        FLOE_TRY(FLOE_PUSH(arena, inputs, &node->outputs[i]));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_value_key(floe_arena *arena, const floe_value *value, const char **key) {
  if (value->index == 0) {
    return floe_arena_text(arena, floe_bytes_of(value->node->name), key);
  }
  return floe_arena_printf(arena, key, "%s:%d", value->node->name, value->index);
}

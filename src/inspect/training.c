// Batch norms and dropouts that act as in training, whatever the model is fed. Such a model freezes
// and runs, but its results depend on the rest of the batch, or on chance.

#include "inspect/inspector.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/nn/window.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

// The most ops that scale and shift a dropout's noise.
#define NOISE_STEPS 4

typedef struct {
  const floe_node *first;
  size_t count;
} sightings;

typedef struct {
  sightings batch_norms;
  sightings dropouts;
} findings;

static const floe_node *operand(const floe_node *node, int index) {
  return floe_node_input(node, index)->node;
}

// Whether the value is a small constant, and then its first element.
static bool read_first(const floe_value *value, double *number) {
  const floe_tensor *tensor = floe_value_constant(value);
  if (!tensor || !tensor->count || !floe_tensor_is_loaded(tensor) ||
      !floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER)) {
    return false;
  }
  floe_convert(FLOE_FLOAT64, number, tensor->dtype, tensor->data, 1);
  return true;
}

// Keras computes a layer norm as a batch norm of its input, reshaped so that each row is a channel.
static bool is_layer_norm(const floe_node *node) {
  return floe_node_has_channels_first(node) && floe_node_is(operand(node, 0), "Reshape");
}

// Other statistics over a first axis look the same, so the name must say what it is.
static bool is_batch_variance(const floe_node *node) {
  double axis;
  return floe_node_is(node, "Mean") &&
         (floe_node_is(operand(node, 0), "SquaredDifference") ||
          floe_node_is(operand(node, 0), "Square")) &&
         read_first(floe_node_input(node, 1), &axis) && axis == 0 &&
         (strcasestr(node->name, "batch_norm") || strcasestr(node->name, "batchnorm") ||
          strcasestr(node->name, "bn"));
}

static bool is_training_batch_norm(const floe_node *node) {
  if (floe_node_is(node, "FusedBatchNorm") || floe_node_is_of_family(node, "FusedBatchNormV")) {
    return floe_node_flag(node, "is_training", true) && !is_layer_norm(node);
  }
  return is_batch_variance(node);
}

static bool is_sum(const floe_node *node) {
  return floe_node_is(node, "Add") || floe_node_is(node, "AddV2");
}

static bool is_noise(const floe_node *node) {
  for (int step = 0; step < NOISE_STEPS && (is_sum(node) || floe_node_is(node, "Mul")); step++) {
    node = operand(node, 0);
  }
  return floe_node_is(node, "RandomUniform") ||
         floe_node_is_of_family(node, "StatelessRandomUniform");
}

// A dropout's mask is `noise >= rate`, or in older graphs `floor(keep_prob + noise)`. A rate that
// is no constant is the caller's to choose.
static bool is_active_dropout(const floe_node *node) {
  double setting;
  if (floe_node_is(node, "GreaterEqual") && strcasestr(node->name, "drop")) {
    return is_noise(operand(node, 0)) && read_first(floe_node_input(node, 1), &setting) &&
           setting > 0;
  }
  if (floe_node_is(node, "Floor") && is_sum(operand(node, 0)) && strcasestr(node->name, "drop")) {
    const floe_node *sum = operand(node, 0);
    return is_noise(operand(sum, 1)) && read_first(floe_node_input(sum, 0), &setting) &&
           setting < 1;
  }
  return false;
}

static void note(sightings *seen, const floe_node *node) {
  if (seen->count++ == 0) {
    seen->first = node;
  }
}

// How many of TF1's conditionals the node is in. `depths` has that for the nodes before it, by id.
static int branch_depth(const floe_node *node, const int *depths) {
  int depth = 0;
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    depth = FLOE_MAX(depth, depths[floe_node_edge(node, i)->value->node->id]);
  }
  floe_flow_role role = floe_node_flow_role(node);
  if (role == FLOE_FLOW_SWITCH && !floe_node_is(operand(node, 1), "LoopCond")) {
    return depth + 1;
  }
  return role == FLOE_FLOW_MERGE && depth > 0 ? depth - 1 : depth;
}

// Skips branches, which an input may switch off. Appends the bodies of loops to `graphs`.
static floe_status search_graph(const floe_graph *graph, floe_arena *arena, floe_graphs *graphs,
                                findings *found) {
  floe_nodes order;
  int *depths;
  FLOE_TRY(floe_graph_order(graph, arena, &order));
  FLOE_TRY(FLOE_NEW(arena, depths, (size_t)graph->id_limit));
  for (size_t i = 0; i < order.count; i++) {
    const floe_node *node = order.items[i];
    depths[node->id] = branch_depth(node, depths);
    if (depths[node->id] > 0) {
      continue;
    }
    if (is_training_batch_norm(node)) {
      note(&found->batch_norms, node);
    } else if (is_active_dropout(node)) {
      note(&found->dropouts, node);
    } else if (floe_node_call_form(node) == FLOE_CALLS_LOOP && floe_caller_owns(node)) {
      FLOE_TRY(FLOE_PUSH(arena, graphs, floe_caller_body(node, 1)));
    }
  }
  return FLOE_OK;
}

static floe_status report(floe_inspector *inspector, sightings seen, const char *layer,
                          const char *effect) {
  if (!seen.count) {
    return FLOE_OK;
  }
  FLOE_SCOPED_BUFFER(others);
  if (seen.count > 1) {
    floe_buffer_printf(&others, ", like %zu more,", seen.count - 1);
  }
  floe_status error =
      floe_advise(floe_fail(FLOE_INVALID, "the %s at '%s'%s is in training mode, so %s", layer,
                            seen.first->name, floe_buffer_text(&others), effect),
                  "export the model with training off; or switch it off with {values}");
  return floe_inspector_note(inspector, "training", seen.first->name, error);
}

floe_status floe_inspector_find_training(floe_inspector *inspector) {
  FLOE_SCOPED_ARENA(scratch);
  floe_graphs graphs = {0};
  findings found = {0};
  FLOE_TRY(FLOE_PUSH(&scratch, &graphs, inspector->unit->module->main));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_TRY(search_graph(graphs.items[i], &scratch, &graphs, &found));
  }
  FLOE_TRY(report(inspector, found.batch_norms, "batch norm",
                  "each result depends on the rest of its batch"));
  return report(inspector, found.dropouts, "dropout", "results are random");
}

#include "inspect/counts.h"

#include <stdlib.h>

#include "analysis/effects.h"
#include "inspect/inspector.h"
#include "ir/order.h"
#include "session/specs.h"

// A constant of integers that is no larger is a shape or a list of axes, not a weight.
#define LARGEST_INDEX_LIST 64

floe_status floe_op_tally_add(floe_arena *arena, floe_op_tally *tally, const floe_node *node) {
  floe_op_count *entry = floe_map_find(&tally->by_name, floe_bytes_of(floe_node_op(node)));
  if (!entry) {
    FLOE_TRY(FLOE_NEW(arena, entry, 1));
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(floe_node_op(node)), &entry->op));
    entry->can_run = floe_node_can_run(node);
    FLOE_TRY(floe_map_put(arena, &tally->by_name, floe_bytes_of(entry->op), entry));
    FLOE_TRY(FLOE_PUSH(arena, &tally->entries, entry));
  }
  entry->count++;
  return FLOE_OK;
}

static int compare_op_counts(const void *a, const void *b) {
  const floe_op_count *first = *(floe_op_count *const *)a;
  const floe_op_count *second = *(floe_op_count *const *)b;
  int order = (first->count < second->count) - (first->count > second->count);
  return order ? order : strcmp(first->op, second->op);
}

void floe_op_tally_sort(floe_op_tally *tally) {
  if (tally->entries.count) {
    qsort(tally->entries.items, tally->entries.count, sizeof(floe_op_count *), compare_op_counts);
  }
}

floe_status floe_weight_list_add(floe_arena *arena, floe_weight_list *list, const char *name,
                                 floe_dtype dtype, const floe_shape *shape) {
  int64_t count = FLOE_MAX(floe_shape_count(shape), 0);
  int64_t width = dtype == FLOE_STRING ? 0 : (int64_t)floe_dtype_size(dtype);
  floe_weight weight = {
      {.dtype = dtype}, (uint64_t)count, (uint64_t)floe_dim_multiply(count, width)};
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(name), &weight.tensor.name));
  weight.tensor.key = weight.tensor.name;
  FLOE_TRY(floe_spec_set_shape(arena, &weight.tensor, shape));
  return FLOE_PUSH(arena, list, weight);
}

floe_weights floe_weight_list_sum(floe_weight_list list) {
  int64_t parameters = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < list.count; i++) {
    parameters = floe_dim_add(parameters, list.items[i].bytes ? (int64_t)list.items[i].count : 0);
    bytes = floe_dim_add(bytes, (int64_t)list.items[i].bytes);
  }
  return (floe_weights){list.items, list.count, (uint64_t)parameters, (uint64_t)bytes};
}

typedef struct {
  floe_arena *arena;
  floe_arena *scratch;
  floe_op_tally ops;
  floe_weight_list weights;
  floe_map variables;
  floe_map constants;     // By address: the copies of an inlined function share their tensors.
  floe_node_flags counts; // Of the main graph.
} counter;

static floe_status count_variable(counter *self, floe_node *node) {
  const floe_attr_value *dtype = floe_node_attr_of(node, "dtype", FLOE_ATTR_TYPE);
  floe_shape shape = floe_variable_shape(node);
  bool is_first;
  FLOE_TRY(floe_resource_set_add(self->scratch, &self->variables, node, &is_first));
  return is_first && dtype ? floe_weight_list_add(self->arena, &self->weights,
                                                  floe_resource_name(node), dtype->dtype, &shape)
                           : FLOE_OK;
}

static floe_status count_constant(counter *self, floe_node *node) {
  const floe_attr_value *value = floe_node_attr_of(node, "value", FLOE_ATTR_TENSOR);
  if (!value) {
    return FLOE_OK;
  }
  const floe_tensor *tensor = value->tensor;
  floe_bytes address = {(const char *)&value->tensor, sizeof(floe_tensor *)};
  bool is_real = floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_QUANTIZED);
  if ((is_real ? !tensor->shape.rank : tensor->count <= LARGEST_INDEX_LIST) ||
      floe_map_find(&self->constants, address)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_map_put(self->scratch, &self->constants, address, node));
  return floe_weight_list_add(self->arena, &self->weights, node->name, tensor->dtype,
                              &tensor->shape);
}

// Finds the main graph's nodes whose ops count.
static floe_status mark_counted(floe_module *module, const char *key, floe_arena *scratch,
                                floe_node_flags *counts) {
  floe_dense_endpoints outputs = {0};
  floe_nodes cone = {0};
  for (size_t i = 0; key && i < module->serving.signatures.count; i++) {
    const floe_signature *signature = &module->serving.signatures.items[i];
    if (floe_text_equal(signature->key, key)) {
      FLOE_TRY(floe_endpoints_flatten(module, signature->outputs, scratch, &outputs));
    }
  }
  for (size_t i = 0; i < outputs.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_graph_node(module->main, outputs.items[i]->tensor, &node));
    FLOE_TRY(FLOE_PUSH(scratch, &cone, node));
  }
  FLOE_TRY(floe_graph_cone(module->main, cone, NULL, NULL, scratch, &cone));
  FLOE_TRY(FLOE_NODE_TABLE(scratch, counts, module->main));
  FLOE_EACH_NODE (node, module->main) {
    FLOE_AT(counts, node) = !key;
  }
  for (size_t i = 0; i < cone.count; i++) {
    FLOE_AT(counts, cone.items[i]) = true;
  }
  return FLOE_OK;
}

static bool is_counted(const counter *self, const floe_node *node) {
  if (node == node->graph->returns || floe_node_is(node, FLOE_ARGUMENT)) {
    return false;
  }
  while (floe_graph_owner(node->graph)) {
    node = floe_graph_owner(node->graph);
  }
  return node->graph->function || FLOE_AT(&self->counts, node);
}

static floe_status count_graph(counter *self, floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    if (is_counted(self, node)) {
      FLOE_TRY(floe_op_tally_add(self->arena, &self->ops, node));
    }
    if (floe_node_is_variable(node)) {
      FLOE_TRY(count_variable(self, node));
    }
    if (floe_node_is(node, "Const")) {
      FLOE_TRY(count_constant(self, node));
    }
  }
  return FLOE_OK;
}

static int compare_weights(const void *a, const void *b) {
  const floe_weight *first = a;
  const floe_weight *second = b;
  int order = (first->bytes < second->bytes) - (first->bytes > second->bytes);
  return order ? order : strcmp(first->tensor.name, second->tensor.name);
}

floe_status floe_inspector_count(floe_inspector *inspector) {
  FLOE_SCOPED_ARENA(scratch);
  counter self = {inspector->arena, &scratch};
  floe_graphs graphs;
  floe_op_count *ops;
  FLOE_TRY(floe_compilation_graphs_and_callees(&inspector->unit->compilation, &graphs));
  FLOE_TRY(mark_counted(inspector->unit->module, inspector->summary->main_signature, &scratch,
                        &self.counts));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_TRY(count_graph(&self, graphs.items[i]));
  }
  floe_op_tally_sort(&self.ops);
  FLOE_TRY(FLOE_NEW(inspector->arena, ops, self.ops.entries.count));
  for (size_t i = 0; i < self.ops.entries.count; i++) {
    ops[i] = *self.ops.entries.items[i];
  }
  if (self.weights.count) {
    qsort(self.weights.items, self.weights.count, sizeof(floe_weight), compare_weights);
  }
  inspector->summary->ops = ops;
  inspector->summary->op_count = self.ops.entries.count;
  inspector->summary->weights = floe_weight_list_sum(self.weights);
  return FLOE_OK;
}

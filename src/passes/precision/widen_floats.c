// Runs a mixed-precision model in float32. Such a model computes in half or bfloat16 to suit a GPU.
// On a CPU each of those ops would convert its operands and its result, and none would fuse.
//
//   y = Cast(Relu(MatMul(Cast(x) to half, w of half))) to float   =>   y = Relu(MatMul(x, w))
//
// Weights keep their rounded values, and results are no longer rounded after each op. The pass acts
// only on a model with a 16-bit layer, and not where the compilation is exact. An op whose meaning
// depends on its type, an input and an output keep their types, with casts around them.

#include <math.h>

#include "analysis/xla.h"
#include "ir/side_table.h"
#include "ops/control/branch.h"
#include "passes/pass.h"
#include "rewrite/caller_edit.h"
#include "rewrite/peephole.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"
#include "tensor/widened.h"

// A product with fewer weights is no reason to change how a model rounds.
#define FEWEST_WEIGHTS 1024

static bool is_narrow(floe_dtype dtype) {
  return dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16;
}

static bool is_narrow_layer(const floe_node *node) {
  if (node->input_count < 2 || node->output_count != 1 || !is_narrow(node->outputs[0].dtype)) {
    return false;
  }
  const floe_tensor *weights = floe_value_constant(floe_node_input(node, 1));
  return weights && weights->count >= FEWEST_WEIGHTS &&
         (floe_node_is_of_family(node, "Conv") || floe_node_is(node, "MatMul") ||
          floe_node_is_of_family(node, "BatchMatMul") || floe_node_is(node, "Einsum"));
}

static bool has_type(const floe_node *node, bool (*is_wanted)(floe_dtype)) {
  bool has = false;
  for (int i = 0; i < node->input_count; i++) {
    has |= is_wanted(floe_node_input(node, i)->dtype);
  }
  for (int i = 0; i < node->output_count; i++) {
    has |= is_wanted(node->outputs[i].dtype);
  }
  return has;
}

static bool is_variant(floe_dtype dtype) {
  return dtype == FLOE_VARIANT;
}

static bool is_text_or_reference(floe_dtype dtype) {
  return dtype == FLOE_STRING || floe_dtype_is_reference(dtype);
}

// Casting to 16 bits and straight back is how a model rounds on purpose.
static bool rounds_on_purpose(const floe_node *node) {
  if (!floe_node_is(node, "Cast") || !is_narrow(node->outputs[0].dtype)) {
    return false;
  }
  bool is_only_cast = !is_narrow(floe_node_input(node, 0)->dtype);
  for (const floe_use *use = node->outputs[0].uses; is_only_cast && use; use = use->next) {
    is_only_cast = floe_node_is(use->user, "Cast");
  }
  return is_only_cast;
}

static bool can_widen_owner(const floe_node *node) {
  return floe_caller_owns(node) && !node->is_pinned && !floe_node_is_compiled_call(node);
}

static bool can_widen(const floe_node *node) {
  if (node == node->graph->returns || floe_node_is(node, FLOE_ARGUMENT)) {
    return true;
  }
  if (floe_node_call_form(node)) {
    return can_widen_owner(node);
  }
  if (node->is_pinned || node->is_fed || !floe_op_of(node) ||
      has_type(node, is_text_or_reference) || floe_node_is(node, "Bitcast") ||
      floe_node_is(node, "NextAfter") || rounds_on_purpose(node)) {
    return false;
  }
  return floe_node_flow_role(node) || floe_node_is_pure(node);
}

// The elements of a tensor list cannot be cast on their way, and a cast cannot stand before a
// Merge.
static bool stands_in_the_way(const floe_node *node) {
  if (can_widen(node)) {
    return has_type(node, is_variant) && !floe_node_is_of_family(node, "TensorList") &&
           !floe_node_is(node, "EmptyTensorList") && !floe_node_flow_role(node) &&
           !floe_node_call_form(node) && !floe_node_is(node, "Identity") &&
           node != node->graph->returns && !floe_node_is(node, FLOE_ARGUMENT);
  }
  return has_type(node, is_variant) || (floe_node_flow_role(node) && has_type(node, is_narrow));
}

// The graph, and the bodies of the loops and branches that are widened with it.
static floe_status list_graphs(floe_compilation *compilation, floe_graphs *graphs, bool *applies) {
  bool has_layer = false;
  FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, compilation->graph));
  for (size_t i = 0; i < graphs->count; i++) {
    FLOE_EACH_NODE (node, graphs->items[i]) {
      has_layer |= is_narrow_layer(node);
      for (int k = 0;
           floe_node_call_form(node) && can_widen_owner(node) && k < floe_caller_count(node); k++) {
        FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, floe_caller_body(node, k)));
      }
    }
  }
  *applies = has_layer;
  for (size_t i = 0; *applies && i < graphs->count; i++) {
    FLOE_EACH_NODE (node, graphs->items[i]) {
      *applies &= !stands_in_the_way(node);
    }
  }
  return FLOE_OK;
}

// The constants of GELU and hard swish get back their digits, so that fuse-layers knows them.
static float restore_digits(floe_dtype dtype, float value) {
  static const float known[] = {M_SQRT1_2, M_SQRT2, 0.7978845608, 0.044715, 1.0 / 6};
  for (size_t i = 0; i < FLOE_COUNT(known); i++) {
    uint16_t narrow;
    float rounded;
    floe_convert(dtype, &narrow, FLOE_FLOAT32, &known[i], 1);
    floe_convert(FLOE_FLOAT32, &rounded, dtype, &narrow, 1);
    if (fabsf(value) == rounded) {
      return copysignf(known[i], value);
    }
  }
  return value;
}

static floe_status widen_constant(floe_node *node, floe_tensor *narrow) {
  FLOE_SCOPED_TENSOR(wide);
  if (narrow->count >= FEWEST_WEIGHTS) {
    FLOE_TRY(floe_tensor_widen(narrow, &wide));
    return floe_node_become_constant(node, wide);
  }
  FLOE_TRY(floe_tensor_load(narrow));
  FLOE_TRY(floe_tensor_convert(narrow, FLOE_FLOAT32, &wide));
  if (wide->shape.rank == 0) {
    *(float *)wide->data = restore_digits(narrow->dtype, *(float *)wide->data);
  }
  return floe_node_become_constant(node, wide);
}

static floe_attr_value widen_type(floe_attr_value value) {
  return value.kind == FLOE_ATTR_TYPE && is_narrow(value.dtype) ? floe_attr_type(FLOE_FLOAT32)
                                                                : value;
}

static floe_status widen_attr(floe_arena *arena, floe_attr_value *value) {
  *value = widen_type(*value);
  if (value->kind != FLOE_ATTR_LIST || !value->list.count ||
      value->list.items[0].kind != FLOE_ATTR_TYPE) {
    return FLOE_OK;
  }
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(arena, items, value->list.count));
  for (size_t i = 0; i < value->list.count; i++) {
    items[i] = widen_type(value->list.items[i]);
  }
  value->list.items = items;
  return FLOE_OK;
}

static floe_status widen_node(floe_node *node) {
  floe_tensor *constant = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (constant) {
    return is_narrow(constant->dtype) ? widen_constant(node, constant) : FLOE_OK;
  }
  for (size_t i = 0; i < node->attrs.count; i++) {
    FLOE_TRY(widen_attr(&node->graph->module->arena, &node->attrs.items[i].value));
  }
  for (int i = 0; i < node->output_count; i++) {
    if (is_narrow(node->outputs[i].dtype)) {
      node->outputs[i].dtype = FLOE_FLOAT32;
    }
  }
  return FLOE_OK;
}

// Puts a cast between a use and its value, which is or will be of the type `from`.
static floe_status insert_cast(floe_use *use, floe_dtype from, floe_dtype to) {
  floe_node_spec spec = {"Cast", FLOE_INPUTS(use->value),
                         FLOE_ATTRS({"SrcT", floe_attr_type(from)}, {"DstT", floe_attr_type(to)})};
  floe_node *cast;
  FLOE_TRY(floe_build_beside(use->value->node, "cast", &spec, &cast));
  floe_use_set(use, cast->outputs);
  return FLOE_OK;
}

static floe_status widen_graph(floe_compilation *compilation, floe_graph *graph) {
  floe_nodes nodes = {0};
  FLOE_TABLE(bool) widens;
  FLOE_TRY(FLOE_NODE_TABLE(&compilation->scratch, &widens, graph));
  FLOE_EACH_NODE (node, graph) {
    FLOE_AT(&widens, node) = can_widen(node);
    FLOE_TRY(FLOE_PUSH(&compilation->scratch, &nodes, node));
  }
  for (size_t i = 0; i < nodes.count; i++) {
    floe_node *node = nodes.items[i];
    for (int k = 0; k < node->input_count; k++) {
      const floe_value *value = floe_node_input(node, k);
      bool is_wide = FLOE_AT(&widens, value->node);
      if (is_narrow(value->dtype) && is_wide != FLOE_AT(&widens, node)) {
        FLOE_TRY(insert_cast(&node->inputs[k], is_wide ? FLOE_FLOAT32 : value->dtype,
                             is_wide ? value->dtype : FLOE_FLOAT32));
      }
    }
  }
  for (size_t i = 0; i < nodes.count; i++) {
    if (FLOE_AT(&widens, nodes.items[i])) {
      FLOE_TRY(widen_node(nodes.items[i]));
    }
  }
  return FLOE_OK;
}

floe_status floe_widen_floats(floe_compilation *compilation) {
  if (compilation->is_exact || compilation->keeps_narrow_floats ||
      floe_target_is_frozen(compilation->target)) {
    return FLOE_OK;
  }
  floe_graphs graphs = {0};
  bool applies;
  FLOE_TRY(list_graphs(compilation, &graphs, &applies));
  if (!applies) {
    return FLOE_OK;
  }
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_TRY(widen_graph(compilation, graphs.items[i]));
  }
  for (size_t i = 1; i < graphs.count; i++) {
    FLOE_TRY(floe_caller_retype(floe_graph_owner(graphs.items[i])));
  }
  compilation->module->edits++;
  return FLOE_OK;
}

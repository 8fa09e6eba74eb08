#include "compile/declared_shapes.h"

#include "analysis/effects.h"
#include "analysis/inputs_outputs.h"
#include "analysis/shapes.h"
#include "rewrite/rewrite.h"

// Inference trusts the shapes of placeholders, so each source of a declared shape gets one.
static floe_status build_stand_in(const floe_node *neighbour, floe_dtype dtype,
                                  const floe_shape *shape, floe_value **value) {
  floe_node *node;
  floe_attr attrs[] = {{"dtype", floe_attr_type(floe_dtype_base(dtype))}, {"shape"}};
  FLOE_TRY(floe_attr_shape(&neighbour->graph->module->arena, shape, &attrs[1].value));
  floe_node_spec spec = {"Placeholder", .attrs = {attrs, FLOE_COUNT(attrs)}};
  FLOE_TRY(floe_build_beside(neighbour, "stand_in", &spec, &node));
  *value = node->outputs;
  return FLOE_OK;
}

static floe_status stand_in_for_variable(floe_node *node) {
  bool gathers = floe_node_is(node, "ResourceGather") && !floe_node_int(node, "batch_dims", 0);
  bool reads = gathers || floe_node_is(node, "ReadVariableOp");
  const floe_node *variable = reads ? floe_node_input(node, 0)->node : node;
  const floe_attr_value *dtype = floe_node_attr_of(variable, "dtype", FLOE_ATTR_TYPE);
  if (!floe_node_is_variable(variable) || floe_node_is(node, "VarHandleOp") || !dtype) {
    return FLOE_OK;
  }
  floe_value *value;
  floe_shape shape = floe_variable_shape(variable);
  FLOE_TRY(build_stand_in(node, dtype->dtype, &shape, &value));
  if (!gathers) {
    return floe_node_become_identity(node, value);
  }
  floe_value *indices = floe_node_input(node, 1);
  floe_attrs types = FLOE_ATTRS({"Tparams", floe_attr_type(value->dtype)},
                                {"Tindices", floe_attr_type(indices->dtype)});
  return floe_node_become(node, &(floe_node_spec){"Gather", FLOE_INPUTS(value, indices), types});
}

static floe_status stand_in_for_pipeline(floe_compilation *compilation, floe_node *node) {
  floe_values values = {0};
  for (int i = 0; i < node->output_count; i++) {
    floe_value *value;
    floe_shape shape = floe_declared_shape(&node->outputs[i]);
    FLOE_TRY(build_stand_in(node, node->outputs[i].dtype, &shape, &value));
    FLOE_TRY(FLOE_PUSH(&compilation->scratch, &values, value));
  }
  return floe_node_become_identities(node, values);
}

floe_status floe_infer_declared_shapes(floe_compilation *compilation) {
  FLOE_EACH_NODE (node, compilation->graph) {
    if (floe_node_reads_pipeline(node)) {
      FLOE_TRY(stand_in_for_pipeline(compilation, node));
    } else {
      FLOE_TRY(stand_in_for_variable(node));
    }
  }
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  return floe_shapes_infer(graphs, compilation->context, FLOE_TRUST_VARIABLES,
                           &compilation->scratch);
}

// TensorFlow computes ahead only what shapes are made of. How many words a constant string splits
// into, say, is not known to it, so a caller may feed any number.
static floe_status hide_data(floe_node *node) {
  const floe_tensor *tensor = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (!tensor || tensor->dtype == FLOE_INT32 || tensor->dtype == FLOE_INT64) {
    return FLOE_OK;
  }
  floe_value *value;
  FLOE_TRY(build_stand_in(node, node->outputs[0].dtype, &tensor->shape, &value));
  return floe_node_become_identity(node, value);
}

static floe_status infer_on_copy(floe_compilation *copy, floe_graph *source, floe_values values,
                                 floe_shape *shapes) {
  floe_nodes roots = {0};
  floe_copies copies;
  for (size_t i = 0; i < values.count; i++) {
    FLOE_TRY(FLOE_PUSH(&copy->scratch, &roots, values.items[i]->node));
  }
  FLOE_TRY(floe_graph_copy_cone(source, roots, copy->graph, &copy->scratch, &copies));
  FLOE_EACH_NODE (node, copy->graph) {
    FLOE_TRY(hide_data(node));
  }
  FLOE_TRY(floe_infer_declared_shapes(copy));
  for (size_t i = 0; i < values.count; i++) {
    const floe_value *value = values.items[i];
    shapes[i] = *floe_value_shape(&FLOE_AT(&copies, value->node)->outputs[value->index]);
  }
  return FLOE_OK;
}

floe_status floe_find_declared_shapes(floe_compilation *compilation, floe_values values,
                                      floe_shape *shapes) {
  floe_compilation copy = {compilation->module, .target = FLOE_TARGET_RUNTIME,
                           .context = compilation->context};
  FLOE_TRY(floe_graph_create(copy.module, &copy.graph));
  for (size_t i = 0; i < values.count; i++) {
    shapes[i] = *FLOE_ANY_SHAPE;
  }
  floe_status status = infer_on_copy(&copy, compilation->graph, values, shapes);
  floe_arena_free(&copy.scratch);
  floe_graph_clear(copy.graph);
  // What lies before a cut need not make sense.
  return floe_status_forgive(status);
}

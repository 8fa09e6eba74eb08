// What is known of a graph's results before it runs. Each op is inferred once, from the ops before
// it, so that adding one takes the same time in a graph of any size.

#include "analysis/effects.h"
#include "convert/graph_def/attr_export.h"
#include "dataflow/dataflow.h"
#include "dataflow/messages.h"
#include "floe/dataflow_session.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/kernel.h"

// The fields of TensorFlow's HandleData.
enum {
  HANDLE_IS_SET = 1 << 3 | FLOE_WIRE_VARINT,
  HANDLE_ITEM = 2 << 3 | FLOE_WIRE_BYTES,
  HANDLE_ITEM_SHAPE = 1 << 3 | FLOE_WIRE_BYTES,
  HANDLE_ITEM_DTYPE = 2 << 3 | FLOE_WIRE_VARINT,
};

static floe_status fact_of_shape(floe_dataflow *graph, const floe_value *value,
                                 const floe_shape *shape, floe_tensor **fact) {
  return floe_fact_of_shape(&graph->facts, floe_dtype_base(value->dtype), shape, fact);
}

// The back edge of a loop comes from an op that is not inferred yet.
static floe_status find_fact(floe_dataflow *graph, const floe_value *value, floe_tensor **fact) {
  const floe_dataflow_op *op = floe_dataflow_op_of(graph, value->node);
  if (!op->facts) {
    return fact_of_shape(graph, value, FLOE_ANY_SHAPE, fact);
  }
  *fact = op->facts[value->index];
  return FLOE_OK;
}

// The variable whose declared shape a node's one result has, or NULL.
static const floe_node *variable_behind(const floe_node *node) {
  if (floe_node_is(node, "ReadVariableOp")) {
    const floe_node *handle = floe_node_input(node, 0)->node;
    return floe_node_is(handle, "VarHandleOp") ? handle : NULL;
  }
  return floe_node_is_variable(node) && !floe_node_is(node, "VarHandleOp") ? node : NULL;
}

// Attributes that an op cannot take are left for a run to report, as TensorFlow leaves them.
static floe_status check_operands(floe_context *context, const floe_node *node,
                                  floe_tensor **operands) {
  floe_kernel kernel;
  floe_shape *shapes;
  floe_status refusal = floe_kernel_prepare(node, NULL, &context->scratch, &kernel);
  if (refusal || !kernel.op->shape) {
    return floe_status_forgive(refusal);
  }
  FLOE_TRY(FLOE_NEW(&context->scratch, shapes, (size_t)node->output_count));
  refusal = floe_kernel_infer(&kernel, context, operands, shapes);
  return floe_status_code(refusal) == FLOE_INVALID ? refusal : floe_status_forgive(refusal);
}

static floe_status derive(floe_dataflow *graph, floe_context *context, const floe_node *node,
                          floe_tensor **operands, floe_tensor **results) {
  floe_flow_role role = floe_node_flow_role(node);
  if (node->output_count && floe_value_constant(node->outputs)) {
    results[0] = floe_value_constant(node->outputs);
    return FLOE_OK;
  }
  if (variable_behind(node)) {
    floe_shape declared = floe_variable_shape(variable_behind(node));
    return fact_of_shape(graph, node->outputs, &declared, results);
  }
  if (role == FLOE_FLOW_MERGE) {
    FLOE_TRY(floe_fact_of_tensor(&graph->facts, operands[0], results));
    for (int i = 1; i < node->input_count; i++) {
      FLOE_TRY(floe_fact_relax(&graph->facts, results, operands[i]));
    }
    return fact_of_shape(graph, &node->outputs[1], FLOE_SCALAR, &results[1]);
  }
  bool updates_reference = node->input_count && node->output_count == 1 &&
                           floe_dtype_is_reference(node->outputs[0].dtype);
  if (role || updates_reference || floe_node_has_trait(node, FLOE_OP_FORWARDS)) {
    for (int i = 0; i < node->output_count && node->input_count; i++) {
      results[i] = operands[role ? 0 : i];
    }
    return FLOE_OK;
  }
  return floe_facts_derive(&graph->facts, context, node, operands, results);
}

static floe_status narrow(floe_dataflow *graph, const floe_value *value, const floe_shape *wanted,
                          floe_tensor **fact) {
  floe_shape shape = (*fact)->shape;
  FLOE_TRY(floe_shape_merge(&shape, wanted));
  return floe_shape_equal(&shape, &(*fact)->shape) ? FLOE_OK
                                                   : fact_of_shape(graph, value, &shape, fact);
}

// An exporter records the shapes that it inferred, which is all that is known of a call's results.
static floe_status add_recorded_shapes(floe_dataflow *graph, const floe_node *node,
                                       floe_tensor **results) {
  const floe_attr_value *shapes = floe_node_attr_of(node, "_output_shapes", FLOE_ATTR_LIST);
  for (int i = 0; i < node->output_count; i++) {
    if (!results[i]) {
      FLOE_TRY(fact_of_shape(graph, &node->outputs[i], FLOE_ANY_SHAPE, &results[i]));
    }
    if (shapes && (size_t)i < shapes->list.count) {
      floe_shape recorded = floe_attr_as_shape(&shapes->list.items[i]);
      FLOE_TRY(floe_status_forgive(narrow(graph, &node->outputs[i], &recorded, &results[i])));
    }
  }
  return FLOE_OK;
}

static floe_status infer_op(floe_dataflow_op *op, floe_context *context, bool is_checked) {
  floe_dataflow *graph = op->graph;
  const floe_node *node = op->node;
  floe_tensor **operands;
  floe_tensor **results;
  FLOE_TRY(FLOE_NEW(&context->scratch, operands, (size_t)node->input_count));
  FLOE_TRY(FLOE_NEW(&graph->module->arena, results, (size_t)node->output_count));
  for (int i = 0; i < node->input_count; i++) {
    FLOE_TRY(find_fact(graph, floe_node_input(node, i), &operands[i]));
  }
  if (is_checked) {
    FLOE_TRY_AT(node, check_operands(context, node, operands));
  }
  FLOE_TRY(derive(graph, context, node, operands, results));
  FLOE_TRY(add_recorded_shapes(graph, node, results));
  op->facts = results;
  return FLOE_OK;
}

floe_status floe_dataflow_infer(floe_dataflow *graph, const floe_node *checked) {
  floe_environment environment = {0};
  FLOE_TRY(floe_isa_choose(&environment.isa));
  FLOE_SCOPED_CONTEXT(context, &environment);
  int limit = FLOE_MIN(graph->module->main->id_limit, graph->ops.count);
  for (; graph->inferred_count < limit; graph->inferred_count++) {
    floe_dataflow_op *op = graph->ops.items[graph->inferred_count];
    floe_arena mark = context.scratch;
    if (op) {
      FLOE_TRY(infer_op(op, &context, op->node == checked));
    }
    floe_arena_rewind(&context.scratch, &mark);
  }
  return FLOE_OK;
}

// Finds a result, with its facts inferred.
static floe_status find_inferred(floe_dataflow_port output, floe_value **value) {
  FLOE_TRY(floe_dataflow_value(output.op->graph, output, value));
  return floe_dataflow_infer(output.op->graph, NULL);
}

floe_status floe_dataflow_shape(floe_dataflow_port output, struct floe_attr_dims *shape) {
  FLOE_REQUIRE(output.op, "an op is NULL");
  FLOE_SCOPED_LOCK(&output.op->graph->lock);
  floe_value *value;
  FLOE_TRY(find_inferred(output, &value));
  const floe_shape *known = &output.op->facts[output.index]->shape;
  *shape = (struct floe_attr_dims){known->rank, known->dims};
  return FLOE_OK;
}

floe_status floe_dataflow_narrow_shape(floe_dataflow_port output, struct floe_attr_dims shape) {
  FLOE_REQUIRE(output.op, "an op is NULL");
  FLOE_SCOPED_LOCK(&output.op->graph->lock);
  floe_value *value;
  FLOE_TRY(find_inferred(output, &value));
  floe_shape wanted = floe_attr_as_shape(&(floe_attr_value){FLOE_ATTR_SHAPE, .shape = shape});
  return narrow(output.op->graph, value, &wanted, &output.op->facts[output.index]);
}

static void export_variable(floe_rope *rope, const floe_node *variable) {
  floe_wire_put_varint(rope, HANDLE_IS_SET, true);
  floe_wire_mark item = floe_wire_begin(rope, HANDLE_ITEM);
  floe_export_shape(rope, HANDLE_ITEM_SHAPE, floe_node_attr(variable, "shape"));
  floe_wire_put_varint(rope, HANDLE_ITEM_DTYPE, floe_node_attr(variable, "dtype")->dtype);
  floe_wire_end(rope, item);
}

floe_status floe_dataflow_handle_data(floe_dataflow_port output, floe_bytes *message) {
  FLOE_REQUIRE(output.op, "an op is NULL");
  FLOE_SCOPED_LOCK(&output.op->graph->lock);
  FLOE_SCOPED_ROPE(rope);
  floe_value *value;
  FLOE_TRY(floe_dataflow_value(output.op->graph, output, &value));
  const floe_node *node = value->node;
  if (output.op->handle_data && output.op->handle_data[output.index].data) {
    floe_wire_put_raw(&rope, output.op->handle_data[output.index]);
  } else if (floe_node_is(node, "VarHandleOp") &&
             floe_node_attr_of(node, "shape", FLOE_ATTR_SHAPE) &&
             floe_node_attr_of(node, "dtype", FLOE_ATTR_TYPE)) {
    export_variable(&rope, node);
  }
  return floe_message_deliver(&rope, message);
}

floe_status floe_dataflow_set_handle_data(floe_dataflow_port output, floe_bytes message) {
  FLOE_REQUIRE(output.op, "an op is NULL");
  floe_dataflow_op *op = output.op;
  floe_arena *arena = &op->graph->module->arena;
  FLOE_SCOPED_LOCK(&op->graph->lock);
  floe_value *value;
  FLOE_TRY(floe_dataflow_value(op->graph, output, &value));
  FLOE_TRY(floe_wire_find(message, HANDLE_IS_SET, &(floe_field){0}));
  if (!op->handle_data) {
    FLOE_TRY(FLOE_NEW(arena, op->handle_data, (size_t)op->node->output_count));
  }
  FLOE_TRY(floe_arena_text(arena, message, &op->handle_data[output.index].data));
  op->handle_data[output.index].size = message.size;
  return FLOE_OK;
}

// Sets `known` if inference has found the value. Otherwise tells whether running its ops would.
static floe_status study_constant(floe_dataflow_port output, floe_tensor **known, bool *can_run) {
  FLOE_SCOPED_LOCK(&output.op->graph->lock);
  FLOE_SCOPED_ARENA(scratch);
  floe_value *value;
  floe_nodes cone;
  FLOE_TRY(find_inferred(output, &value));
  const floe_tensor *fact = output.op->facts[output.index];
  if (!floe_value_constant(value) && floe_fact_has_elements(fact) && floe_fact_is_whole(fact) &&
      !fact->deferral) {
    return floe_tensor_from(fact->dtype, &fact->shape, fact->data, known);
  }
  FLOE_TRY(floe_graph_cone(value->node->graph, (floe_nodes){&value->node, 1}, NULL, NULL, &scratch,
                           &cone));
  *can_run = floe_dtype_size(value->dtype) > 0;
  for (size_t i = 0; i < cone.count; i++) {
    *can_run &= floe_op_of(cone.items[i]) && floe_node_is_pure(cone.items[i]);
  }
  return FLOE_OK;
}

floe_status floe_dataflow_constant(floe_dataflow_port output, floe_tensor **value) {
  *value = NULL;
  bool can_run = false;
  FLOE_REQUIRE(output.op, "an op is NULL");
  FLOE_TRY(study_constant(output, value, &can_run));
  if (!can_run) {
    return FLOE_OK;
  }
  floe_dataflow_session *session;
  FLOE_TRY(floe_dataflow_session_create(output.op->graph, &(floe_options){.threads = 1}, &session));
  floe_dataflow_step step = {.fetches = {&output, 1}};
  floe_status status = floe_dataflow_session_run(session, &step, NULL, NULL, value);
  floe_dataflow_session_destroy(session);
  return floe_status_forgive(status);
}

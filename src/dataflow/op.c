// Looking at one op of a graph, and changing it.

#include "convert/graph_def/node_export.h"
#include "dataflow/dataflow.h"
#include "dataflow/messages.h"
#include "dataflow/signatures.h"
#include "ir/verify.h"
#include "rewrite/rewrite.h"
#include "tensor/deferred.h"

const char *floe_dataflow_op_name(const floe_dataflow_op *op) {
  return op->node->name;
}

const char *floe_dataflow_op_type(const floe_dataflow_op *op) {
  return floe_node_op(op->node);
}

const char *floe_dataflow_op_device(const floe_dataflow_op *op) {
  return op->node->device ? op->node->device : "";
}

int floe_dataflow_op_input_count(const floe_dataflow_op *op) {
  return op->node->input_count;
}

int floe_dataflow_op_output_count(const floe_dataflow_op *op) {
  return op->node->output_count;
}

floe_attrs floe_dataflow_op_attrs(const floe_dataflow_op *op) {
  return op->node->attrs;
}

static floe_status load_tensors(const floe_attr_value *value) {
  for (size_t i = 0; value->kind == FLOE_ATTR_LIST && i < value->list.count; i++) {
    FLOE_TRY(load_tensors(&value->list.items[i]));
  }
  return value->kind == FLOE_ATTR_TENSOR ? floe_tensor_load(value->tensor) : FLOE_OK;
}

floe_status floe_dataflow_op_attr(const floe_dataflow_op *op, const char *name,
                                  const floe_attr_value **value) {
  *value = floe_attrs_find(op->node->attrs, name);
  FLOE_REQUIRE(*value, "op '%s' has no attribute '%s'", op->node->name, name);
  return load_tensors(*value);
}

floe_attr_kind floe_dataflow_op_attr_kind(const floe_dataflow_op *op, const char *name) {
  const floe_attr_def *def = floe_op_def_attr(op->node->opcode->def, name);
  return def ? floe_attr_def_kind(def, &(bool){0}) : FLOE_ATTR_NONE;
}

floe_status floe_dataflow_op_argument_length(const floe_dataflow_op *op, bool is_output,
                                             const char *name, int *length) {
  return floe_node_argument_length(op->node, is_output, name, length);
}

floe_status floe_dataflow_op_encode(const floe_dataflow_op *op, floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(floe_export_node(&rope, FLOE_WRAPPER_TAG, op->node));
  return floe_message_unwrap(&rope, message);
}

static bool is_input(floe_dataflow_port port) {
  return port.op && port.index >= 0 && port.index < port.op->node->input_count;
}

static bool is_output(floe_dataflow_port port) {
  return port.op && port.index >= 0 && port.index < port.op->node->output_count;
}

// An op that takes a value reads it from a reference too, and its input is then no reference.
floe_dtype floe_dataflow_input_type(floe_dataflow_port input) {
  if (!is_input(input)) {
    return FLOE_NO_TYPE;
  }
  const floe_node *node = input.op->node;
  const floe_op_def *def = node->opcode->def;
  floe_dtype given = floe_node_input(node, input.index)->dtype;
  int index = input.index;
  for (size_t i = 0; i < def->inputs.count; i++) {
    int count = 0;
    floe_status_free(floe_arg_count(def, &def->inputs.items[i], node->attrs, &count));
    if (index < count) {
      return def->inputs.items[i].is_ref ? given : floe_dtype_base(given);
    }
    index -= count;
  }
  return given;
}

floe_dtype floe_dataflow_output_type(floe_dataflow_port output) {
  return is_output(output) ? output.op->node->outputs[output.index].dtype : FLOE_NO_TYPE;
}

floe_dataflow_port floe_dataflow_source(floe_dataflow_port input) {
  if (!is_input(input)) {
    return (floe_dataflow_port){NULL, FLOE_CONTROL_PORT};
  }
  FLOE_SCOPED_LOCK(&input.op->graph->lock);
  const floe_value *value = floe_node_input(input.op->node, input.index);
  return (floe_dataflow_port){floe_dataflow_op_of(input.op->graph, value->node), value->index};
}

static size_t count_uses(const floe_value *value) {
  size_t count = 0;
  FLOE_EACH_USE (use, value) {
    count++;
  }
  return count;
}

// A value's list has its newest use first, so these fill their results from the end.

size_t floe_dataflow_users(floe_dataflow_port output, floe_dataflow_port *inputs, size_t capacity) {
  if (!is_output(output)) {
    return 0;
  }
  floe_dataflow *graph = output.op->graph;
  FLOE_SCOPED_LOCK(&graph->lock);
  const floe_value *value = &output.op->node->outputs[output.index];
  size_t count = count_uses(value);
  size_t place = count;
  FLOE_EACH_USE (use, value) {
    if (--place < capacity) {
      inputs[place] =
          (floe_dataflow_port){floe_dataflow_op_of(graph, use->user), floe_use_index(use)};
    }
  }
  return count;
}

size_t floe_dataflow_op_waiters(const floe_dataflow_op *op, floe_dataflow_op **ops,
                                size_t capacity) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  size_t count = count_uses(&op->node->control);
  size_t place = count;
  FLOE_EACH_USE (use, &op->node->control) {
    if (--place < capacity) {
      ops[place] = floe_dataflow_op_of(op->graph, use->user);
    }
  }
  return count;
}

size_t floe_dataflow_op_controls(const floe_dataflow_op *op, floe_dataflow_op **ops,
                                 size_t capacity) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  size_t count = (size_t)op->node->control_count;
  for (size_t i = 0; i < FLOE_MIN(count, capacity); i++) {
    ops[i] = floe_dataflow_op_of(op->graph, floe_node_control(op->node, (int)i));
  }
  return count;
}

floe_status floe_dataflow_set_source(floe_dataflow_port input, floe_dataflow_port source) {
  FLOE_REQUIRE(input.op, "an op is NULL");
  floe_dataflow *graph = input.op->graph;
  floe_node *node = input.op->node;
  FLOE_SCOPED_LOCK(&graph->lock);
  floe_value *value;
  FLOE_TRY(floe_dataflow_value(graph, source, &value));
  if (!is_input(input)) {
    return floe_fail(FLOE_OUT_OF_RANGE, "op '%s' has no input %d", node->name, input.index);
  }
  FLOE_TRY(floe_dataflow_infer(graph, NULL));
  floe_value *old = floe_node_input(node, input.index);
  floe_shape shape = floe_dataflow_op_of(graph, old->node)->facts[old->index]->shape;
  FLOE_TRY_AT(node, floe_shape_merge(&shape, &source.op->facts[source.index]->shape));
  floe_use_set(&node->inputs[input.index], value);
  floe_status status = floe_node_verify(node);
  if (status) {
    floe_use_set(&node->inputs[input.index], old);
  }
  return status;
}

floe_status floe_dataflow_op_add_control(floe_dataflow_op *op, floe_dataflow_op *awaited) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  floe_node *source;
  FLOE_TRY(floe_dataflow_node(op->graph, awaited, &source));
  FLOE_TRY(floe_node_add_control(op->node, source));
  return floe_node_unique_controls(op->node);
}

void floe_dataflow_op_clear_controls(floe_dataflow_op *op) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  while (op->node->control_count) {
    floe_node_remove_control(op->node, op->node->control_count - 1);
  }
}

floe_status floe_dataflow_op_set_device(floe_dataflow_op *op, const char *device) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  return floe_arena_text(&op->graph->module->arena, floe_bytes_of(device), &op->node->device);
}

floe_status floe_dataflow_op_set_full_type(floe_dataflow_op *op, floe_bytes message) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  floe_arena *arena = &op->graph->module->arena;
  floe_node_details *details;
  FLOE_TRY(FLOE_NEW(arena, details, 1));
  if (op->node->details) {
    *details = *op->node->details;
  }
  FLOE_TRY(floe_arena_text(arena, message, &details->full_type.data));
  details->full_type.size = message.size;
  op->node->details = details;
  return FLOE_OK;
}

// Fails unless the node's attributes still describe the inputs and the results that it has.
static floe_status check_ports(const floe_node *node, const char *name, floe_arena *scratch) {
  const floe_op_def *def = node->opcode->def;
  const floe_attr_def *attr = floe_op_def_attr(def, name);
  if (!attr) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(floe_node_attr(node, name), "it needs the attribute '%s'", name);
  FLOE_TRY(floe_attr_def_check(attr, floe_node_attr(node, name)));
  int count;
  floe_dtype *types;
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, NULL, &count));
  FLOE_REQUIRE(count == node->output_count, "'%s' would change its results", name);
  FLOE_TRY(FLOE_NEW(scratch, types, (size_t)count));
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, types, &count));
  for (int i = 0; i < count; i++) {
    FLOE_REQUIRE(types[i] == node->outputs[i].dtype, "'%s' would change its results", name);
  }
  return floe_node_verify(node);
}

static floe_status change_attr(floe_node *node, const char *name, const floe_bytes *message) {
  floe_arena *arena = &node->graph->module->arena;
  floe_attr_value value;
  if (!message) {
    floe_node_remove_attr(node, name);
    return FLOE_OK;
  }
  FLOE_TRY(floe_message_decode_attr(arena, *message, false, &value));
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(name), &name));
  return floe_node_set_attr(node, name, value);
}

floe_status floe_dataflow_op_set_attr(floe_dataflow_op *op, const char *name,
                                      const floe_bytes *message) {
  FLOE_SCOPED_LOCK(&op->graph->lock);
  FLOE_SCOPED_ARENA(scratch);
  floe_node *node = op->node;
  floe_arena *arena = &op->graph->module->arena;
  // The old value stays, for the facts that point to it and for undoing the change.
  floe_attr old = {0};
  if (floe_attrs_find(node->attrs, name)) {
    FLOE_TRY(floe_arena_text(arena, floe_bytes_of(name), &old.name));
    FLOE_TRY(floe_attr_copy(arena, floe_attrs_find(node->attrs, name), &old.value));
  }
  FLOE_TRY(change_attr(node, name, message));
  floe_status status = check_ports(node, name, &scratch);
  if (status && old.name) {
    floe_status_free(floe_node_set_attr(node, old.name, old.value));
  } else if (status) {
    floe_node_remove_attr(node, name);
  }
  return status;
}

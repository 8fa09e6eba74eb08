// Evaluates one op, as the only node but for constants in a module of its own.

#include "floe/op.h"

#include "api/attributes.h"
#include "ir/build.h"
#include "ir/verify.h"
#include "runtime/evaluate.h"
#include "session/boundary.h"
#include "tensor/deferred.h"

static floe_status settle(floe_node *node, const char *name, floe_attr_value value) {
  return floe_attrs_find(node->attrs, name) ? FLOE_OK : floe_node_set_attr(node, name, value);
}

static floe_status settle_types(floe_node *node, const char *name, int first, int count) {
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(&node->graph->module->arena, types, (size_t)count));
  for (int i = 0; i < count; i++) {
    types[i] = floe_attr_type(floe_node_input(node, first + i)->dtype);
  }
  return settle(node, name, floe_attr_list(types, (size_t)count));
}

// How many operands `arg` takes by the attributes so far, or FLOE_UNKNOWN.
static int64_t given_length(const floe_node *node, const floe_arg_def *arg) {
  const char *name = arg->number_attr ? arg->number_attr : arg->type_list_attr;
  const floe_attr_value *value = name ? floe_attrs_find(node->attrs, name) : NULL;
  if (!value) {
    return name ? FLOE_UNKNOWN : 1;
  }
  int64_t length = arg->number_attr ? value->integer : (int64_t)value->list.count;
  return FLOE_MAX(0, FLOE_MIN(length, node->input_count));
}

// Lists whose length is not given share the operands that the other arguments leave.
static floe_status infer_attributes(floe_node *node) {
  floe_arg_defs args = node->opcode->def->inputs;
  int64_t left = node->input_count;
  int open_lists = 0;
  for (size_t i = 0; i < args.count; i++) {
    int64_t length = given_length(node, &args.items[i]);
    open_lists += length == FLOE_UNKNOWN;
    left -= FLOE_MAX(length, 0);
  }
  int share = open_lists && left > 0 ? (int)(left / open_lists) : 0;
  for (int i = 0, next = 0; i < (int)args.count; i++) {
    const floe_arg_def *arg = &args.items[i];
    int64_t length = given_length(node, arg);
    int count = length == FLOE_UNKNOWN ? share : (int)length;
    FLOE_REQUIRE(count <= node->input_count - next, "there is no operand for '%s'", arg->name);
    if (arg->number_attr) {
      FLOE_TRY(settle(node, arg->number_attr, floe_attr_int(count)));
    }
    if (arg->type_list_attr) {
      FLOE_TRY(settle_types(node, arg->type_list_attr, next, count));
    }
    if (arg->type_attr && count) {
      FLOE_TRY(settle(node, arg->type_attr, floe_attr_type(floe_node_input(node, next)->dtype)));
    }
    next += count;
  }
  return FLOE_OK;
}

static floe_status set_attributes(floe_node *node, const char *const *attributes) {
  const floe_op_def *def = node->opcode->def;
  for (; attributes && *attributes; attributes++) {
    floe_attr attribute;
    FLOE_TRY(floe_attribute_parse(&node->graph->module->arena, def, *attributes, &attribute));
    FLOE_TRY(floe_node_set_attr(node, attribute.name, attribute.value));
  }
  FLOE_TRY(infer_attributes(node));
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_value *value = floe_node_attr(node, def->attrs[i].name);
    FLOE_REQUIRE(value, "attribute '%s' (%s) is missing", def->attrs[i].name, def->attrs[i].type);
    FLOE_TRY(floe_attr_def_check(&def->attrs[i], value));
  }
  return floe_node_retype(node);
}

static floe_status add_node(floe_module *module, const char *op, floe_tensor *const *operands,
                            size_t count, floe_node **node) {
  floe_opcode *opcode;
  floe_values values = {0};
  FLOE_TRY(floe_module_opcode(module, floe_bytes_of(op), &opcode));
  if (!opcode->def) {
    return floe_fail(FLOE_NOT_FOUND, "TensorFlow has no op '%s'", op);
  }
  FLOE_TRY(floe_graph_add(module->main, "op", opcode, node));
  for (size_t i = 0; i < count; i++) {
    floe_node *constant;
    const char *name;
    FLOE_REQUIRE(operands[i], "operand %zu of %s is NULL", i, op);
    FLOE_TRY(floe_arena_printf(&module->arena, &name, "operand_%zu", i));
    FLOE_TRY(floe_build_constant(module->main, name, operands[i], &constant));
    FLOE_TRY(FLOE_PUSH(&module->arena, &values, constant->outputs));
  }
  return floe_node_set_inputs(*node, values.items, (int)count);
}

static floe_status run_node(const floe_node *node, floe_tensor *const *operands,
                            floe_tensor **results) {
  floe_environment environment = {0};
  FLOE_TRY(floe_isa_choose(&environment.isa));
  FLOE_TRY(floe_resources_create(&environment.resources));
  FLOE_TRY(
      floe_arena_own(&node->graph->module->arena, environment.resources, floe_resources_disown));
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_TRY(floe_evaluate(node, &context, operands, results));
  for (int i = 0; i < node->output_count; i++) {
    FLOE_REQUIRE(results[i], "result %d of %s has no value", i, floe_node_op(node));
    FLOE_TRY(floe_tensor_load(results[i]));
    FLOE_TRY(floe_result_detach(floe_node_op(node), &results[i]));
  }
  return FLOE_OK;
}

static floe_status evaluate(floe_module *module, const char *op, const char *const *attributes,
                            floe_tensor *const *operands, size_t operand_count,
                            floe_tensor **results, size_t count) {
  floe_node *node = NULL;
  FLOE_TRY(add_node(module, op, operands, operand_count, &node));
  FLOE_TRY_IN(set_attributes(node, attributes), "%s", op);
  FLOE_TRY(floe_node_verify(node));
  FLOE_REQUIRE((size_t)node->output_count == count, "the number of results of %s is %d, not %zu",
               op, node->output_count, count);
  for (size_t i = 0; i < count; i++) {
    FLOE_REQUIRE(floe_dtype_size(node->outputs[i].dtype) &&
                     !floe_dtype_is_reference(node->outputs[i].dtype),
                 "result %zu of %s is no plain tensor, so the op needs a model", i, op);
  }
  return run_node(node, operands, results);
}

floe_status floe_op_evaluate(const char *op, const char *const *attributes,
                             floe_tensor *const *operands, size_t operand_count,
                             floe_tensor **results, size_t result_count) {
  for (size_t i = 0; i < result_count; i++) {
    results[i] = NULL;
  }
  floe_module *module;
  FLOE_TRY(floe_module_create(&module));
  floe_status status =
      evaluate(module, op, attributes, operands, operand_count, results, result_count);
  for (size_t i = 0; status && i < result_count; i++) {
    floe_tensor_clear(&results[i]);
  }
  floe_module_destroy(module);
  return status;
}

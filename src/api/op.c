// Evaluates one op, as the only node but for constants in a module of its own.

#include "floe/op.h"

#include "api/attributes.h"
#include "ir/build.h"
#include "ir/complete.h"
#include "ir/verify.h"
#include "runtime/evaluate.h"
#include "session/boundary.h"
#include "tensor/deferred.h"

static floe_status set_attributes(floe_node *node, const char *const *attributes) {
  const floe_op_def *def = node->opcode->def;
  for (; attributes && *attributes; attributes++) {
    floe_attr attribute;
    FLOE_TRY(floe_attribute_parse(&node->graph->module->arena, def, *attributes, &attribute));
    FLOE_TRY(floe_node_set_attr(node, attribute.name, attribute.value));
  }
  return floe_node_complete(node);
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

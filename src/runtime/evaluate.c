#include "runtime/evaluate.h"

#include "ops/kernel.h"
#include "platform/float_mode.h"

static floe_status prepare_and_run(const floe_node *node, floe_context *context,
                                   floe_tensor *const *operands, floe_tensor **results) {
  floe_kernel kernel;
  floe_tensor **lent;
  FLOE_TRY(FLOE_NEW(&context->scratch, lent, (size_t)node->input_count));
  for (int i = 0; i < node->input_count; i++) {
    FLOE_REQUIRE(operands[i], "input %d has no value", i);
    lent[i] = operands[i];
  }
  FLOE_TRY(floe_kernel_prepare(node, NULL, &context->scratch, &kernel));
  return floe_kernel_run(&kernel, context, lent, 0, results);
}

floe_status floe_evaluate(const floe_node *node, floe_context *context,
                          floe_tensor *const *operands, floe_tensor **results) {
  for (int i = 0; i < node->output_count; i++) {
    results[i] = NULL;
  }
  floe_arena mark = context->scratch;
  floe_float_mode callers_mode = floe_flush_subnormals();
  floe_status status = prepare_and_run(node, context, operands, results);
  floe_float_mode_set(callers_mode);
  floe_arena_rewind(&context->scratch, &mark);
  return status ? floe_node_blame(node, status) : FLOE_OK;
}

// Builds a While with its two functions. Its first operands are the round and the number of rounds.

#include "convert/keras/term.h"

enum {
  ROUND,
  ROUNDS,
  FIRST_CARRIED
};

static floe_status describe_args(floe_module *module, const char *stem, floe_terms terms,
                                 floe_arg_defs *args) {
  floe_arg_def *items;
  FLOE_TRY(FLOE_NEW(&module->arena, items, terms.count));
  for (size_t i = 0; i < terms.count; i++) {
    items[i].type = terms.items[i]->dtype;
    FLOE_TRY(floe_arena_printf(&module->arena, &items[i].name, "%s_%zu", stem, i));
  }
  *args = (floe_arg_defs){items, terms.count};
  return FLOE_OK;
}

// Has the builder add nodes to a new function, which takes values like `operands` and gives values
// like `results`. `arguments` gets a term for each operand.
static floe_status enter_function(floe_builder *builder, const char *stem, floe_terms operands,
                                  floe_terms results, floe_terms *arguments,
                                  floe_attr_value *reference) {
  floe_module *module = builder->module;
  floe_function *function;
  const char *name;
  FLOE_TRY(floe_arena_printf(&module->arena, &name, "%s_%zu", stem, module->functions.count / 2));
  FLOE_TRY(floe_module_add_function(module, name, &function));
  FLOE_TRY(describe_args(module, "in", operands, &function->def.inputs));
  FLOE_TRY(describe_args(module, "out", results, &function->def.outputs));
  function->has_signature = true;
  FLOE_TRY(floe_function_start_body(function));
  for (size_t i = 0; i < operands.count; i++) {
    floe_term argument = {builder, function->body->arguments.items[i]->outputs,
                          operands.items[i]->dtype};
    floe_term *declared = floe_term_declare(&argument, &operands.items[i]->shape);
    FLOE_TRY(FLOE_PUSH(builder->arena, arguments, declared));
  }
  builder->graph = function->body;
  return floe_attr_function(&module->arena, name, reference);
}

// Checks the results against the signature, and connects them.
static void leave_function(floe_builder *builder, floe_terms results, floe_graph *outer) {
  const floe_function *function = builder->graph->function;
  for (size_t i = 0; !builder->status && i < results.count; i++) {
    if (results.items[i]->dtype != function->def.outputs.items[i].type) {
      floe_builder_fail(builder, FLOE_INVALID, "its state changes type from step to step");
    } else {
      floe_use_set(&builder->graph->returns->inputs[i], results.items[i]->value);
    }
  }
  builder->graph = outer;
}

static void add_condition(floe_builder *builder, floe_terms operands, floe_attr_value *reference) {
  floe_graph *outer = builder->graph;
  floe_term *goes_on = &(floe_term){.dtype = FLOE_BOOL};
  floe_terms results = {&goes_on, 1};
  floe_terms arguments = {0};
  if (floe_builder_check(builder, enter_function(builder, "while_cond", operands, results,
                                                 &arguments, reference))) {
    goes_on = OP("Less", arguments.items[ROUND], arguments.items[ROUNDS]);
    leave_function(builder, results, outer);
  }
}

static void add_body(floe_builder *builder, floe_terms operands, floe_loop_body *body,
                     void *argument, floe_attr_value *reference) {
  floe_graph *outer = builder->graph;
  floe_terms values = {0};
  if (floe_builder_check(
          builder, enter_function(builder, "while_body", operands, operands, &values, reference))) {
    body(argument, values.items[ROUND], values.items + FIRST_CARRIED);
    values.items[ROUND] = WITH_NUMBER("AddV2", values.items[ROUND], 1);
    leave_function(builder, values, outer);
  }
}

void floe_term_loop(floe_term *rounds, floe_terms carried, floe_loop_body *body, void *argument) {
  floe_builder *builder = rounds->builder;
  floe_terms operands = {0};
  floe_term *zero = floe_term_int(rounds, 0);
  FLOE_BUILDER_PUSH(builder, &operands, zero);
  FLOE_BUILDER_PUSH(builder, &operands, rounds);
  for (size_t i = 0; i < carried.count; i++) {
    FLOE_BUILDER_PUSH(builder, &operands, carried.items[i]);
  }
  if (builder->status) {
    return;
  }
  floe_attr functions[] = {{"cond"}, {"body"}};
  add_condition(builder, operands, &functions[0].value);
  add_body(builder, operands, body, argument, &functions[1].value);
  floe_term *loop =
      floe_term_apply("StatelessWhile", (floe_attrs){functions, FLOE_COUNT(functions)},
                      operands.items, operands.count);
  for (size_t i = 0; i < carried.count; i++) {
    floe_term *last = floe_term_result(loop, FIRST_CARRIED + (int)i);
    carried.items[i] = floe_term_declare(last, &carried.items[i]->shape);
  }
}

// _FloeElementwise: the op that runs an elementwise program, and that program's form as attributes.
//
// The op's operands are values 0, 1 and so on, and each instruction makes one more value. For each
// instruction, `operations` has its name, `operands` three numbers of earlier values, `immediates`
// the constant that an operand of -1 stands for, and `nodes` the name that its errors give.
// `outputs` has the value of each result. Each value has the shape that it would have if its
// instruction were an op.

#include "ops/math/fusion.h"

#include "ir/fused_ops.h"
#include "ops/call.h"

static const char *const operation_names[FLOE_OPERATION_COUNT] = {
    [FLOE_DO_NOTHING] = "nothing",
    [FLOE_DO_COPY] = "copy",
    [FLOE_DO_ADD] = "add",
    [FLOE_DO_SUBTRACT] = "subtract",
    [FLOE_DO_MULTIPLY] = "multiply",
    [FLOE_DO_MULTIPLY_NO_NAN] = "multiply_no_nan",
    [FLOE_DO_MULTIPLY_ADD] = "multiply_add",
    [FLOE_DO_SQUARED_DIFFERENCE] = "squared_difference",
    [FLOE_DO_MAXIMUM] = "maximum",
    [FLOE_DO_MINIMUM] = "minimum",
    [FLOE_DO_CLIP] = "clip",
    [FLOE_DO_NEGATE] = "negate",
    [FLOE_DO_ABS] = "abs",
    [FLOE_DO_SIGN] = "sign",
    [FLOE_DO_SQUARE] = "square",
    [FLOE_DO_FLOOR] = "floor",
    [FLOE_DO_CEIL] = "ceil",
    [FLOE_DO_ROUND] = "round",
    [FLOE_DO_EQUAL] = "equal",
    [FLOE_DO_NOT_EQUAL] = "not_equal",
    [FLOE_DO_LESS] = "less",
    [FLOE_DO_LESS_EQUAL] = "less_equal",
    [FLOE_DO_GREATER] = "greater",
    [FLOE_DO_GREATER_EQUAL] = "greater_equal",
    [FLOE_DO_IS_NAN] = "is_nan",
    [FLOE_DO_IS_INFINITE] = "is_infinite",
    [FLOE_DO_IS_FINITE] = "is_finite",
    [FLOE_DO_NOT] = "not",
    [FLOE_DO_SELECT] = "select",
    [FLOE_DO_RELU] = "relu",
    [FLOE_DO_RELU6] = "relu6",
    [FLOE_DO_LEAKY_RELU] = "leaky_relu",
    [FLOE_DO_RELU_GRADIENT] = "relu_gradient",
    [FLOE_DO_DIVIDE] = "divide",
    [FLOE_DO_DIVIDE_NO_NAN] = "divide_no_nan",
    [FLOE_DO_FLOOR_DIVIDE] = "floor_divide",
    [FLOE_DO_RECIPROCAL] = "reciprocal",
    [FLOE_DO_SQRT] = "sqrt",
    [FLOE_DO_RSQRT] = "rsqrt",
    [FLOE_DO_POWER] = "power",
    [FLOE_DO_EXP] = "exp",
    [FLOE_DO_EXPM1] = "expm1",
    [FLOE_DO_LOG] = "log",
    [FLOE_DO_LOG1P] = "log1p",
    [FLOE_DO_SIN] = "sin",
    [FLOE_DO_COS] = "cos",
    [FLOE_DO_ASIN] = "asin",
    [FLOE_DO_ACOS] = "acos",
    [FLOE_DO_ATAN] = "atan",
    [FLOE_DO_TAN] = "tan",
    [FLOE_DO_SINH] = "sinh",
    [FLOE_DO_COSH] = "cosh",
    [FLOE_DO_ASINH] = "asinh",
    [FLOE_DO_ACOSH] = "acosh",
    [FLOE_DO_ATANH] = "atanh",
    [FLOE_DO_ATAN2] = "atan2",
    [FLOE_DO_TANH] = "tanh",
    [FLOE_DO_ERF] = "erf",
    [FLOE_DO_ERFC] = "erfc",
    [FLOE_DO_SIGMOID] = "sigmoid",
    [FLOE_DO_SOFTPLUS] = "softplus",
    [FLOE_DO_SOFTSIGN] = "softsign",
    [FLOE_DO_ELU] = "elu",
    [FLOE_DO_SELU] = "selu",
};

typedef struct {
  floe_attr_value operations;
  floe_ints operands;
  floe_floats immediates;
  floe_ints outputs;
  floe_attr_value nodes;
  floe_element_program_source source;
  floe_element_program compiled;
  // The instructions that read only inputs. No other gives a smaller value than one of these.
  FLOE_VECTOR(floe_instruction) leaves;
} program_attrs;

static const floe_attr_field program_fields[] = {
    FLOE_FIELD(program_attrs, operations), FLOE_FIELD(program_attrs, operands),
    FLOE_FIELD(program_attrs, immediates), FLOE_FIELD(program_attrs, outputs),
    FLOE_FIELD(program_attrs, nodes),      {0},
};

// Makes `attr` a list of `count` items, which the caller sets.
static floe_status start_list(floe_arena *arena, int count, floe_attr *attr,
                              floe_attr_value **items) {
  FLOE_TRY(FLOE_NEW(arena, *items, (size_t)count));
  attr->value = floe_attr_list(*items, (size_t)count);
  return FLOE_OK;
}

floe_status floe_build_element_program(const floe_element_program_source *program,
                                       floe_value *const *inputs, floe_node *const *nodes,
                                       floe_node **node) {
  enum {
    OPERATIONS,
    OPERANDS,
    IMMEDIATES,
    OUTPUTS,
    NODES,
    INPUT_TYPES,
    OUTPUT_TYPES,
    LISTS
  };
  int count = program->instruction_count;
  floe_attr attrs[LISTS] = {{"operations"}, {"operands"}, {"immediates"}, {"outputs"},
                            {"nodes"},      {"Tin"},      {"Tout"}};
  const int lengths[LISTS] = {count,
                              count * FLOE_INSTRUCTION_OPERANDS,
                              count,
                              program->output_count,
                              count,
                              program->input_count,
                              program->output_count};
  floe_attr_value *lists[LISTS];
  for (int i = 0; i < LISTS; i++) {
    FLOE_TRY(start_list(&nodes[0]->graph->module->arena, lengths[i], &attrs[i], &lists[i]));
  }
  for (int i = 0; i < count; i++) {
    const floe_instruction *instruction = &program->instructions[i];
    lists[OPERATIONS][i] = floe_attr_string(operation_names[instruction->operation]);
    lists[IMMEDIATES][i] = floe_attr_float(instruction->immediate);
    lists[NODES][i] = floe_attr_string(nodes[i]->name);
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      lists[OPERANDS][i * FLOE_INSTRUCTION_OPERANDS + k] = floe_attr_int(instruction->operands[k]);
    }
  }
  for (int i = 0; i < program->input_count; i++) {
    lists[INPUT_TYPES][i] = floe_attr_type(inputs[i]->dtype);
  }
  for (int i = 0; i < program->output_count; i++) {
    lists[OUTPUTS][i] = floe_attr_int(program->outputs[i]);
    lists[OUTPUT_TYPES][i] = floe_attr_type(program->output_types[i]);
  }
  floe_node_spec spec = {
      FLOE_ELEMENTWISE_OP, {inputs, (size_t)program->input_count}, {attrs, LISTS}};
  return floe_build_beside(nodes[count - 1], "fused", &spec, node);
}

static floe_status find_operation(const char *name, floe_operation *operation) {
  for (int i = FLOE_DO_NOTHING + 1; i < FLOE_OPERATION_COUNT; i++) {
    if (floe_text_equal(operation_names[i], name)) {
      *operation = (floe_operation)i;
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID, "there is no operation '%s'", name);
}

// A number that does not fit stays out of range, for the program's compiler to refuse.
static int value_number(int64_t number) {
  return (int)FLOE_MAX(FLOE_MIN(number, INT32_MAX), INT32_MIN);
}

static floe_status read_program(floe_kernel *kernel) {
  program_attrs *attrs = kernel->attrs;
  int64_t count = (int64_t)attrs->operations.list.count;
  FLOE_REQUIRE(count <= FLOE_MAX_INLINED_NODES && attrs->immediates.count == count &&
                   attrs->operands.count == count * FLOE_INSTRUCTION_OPERANDS &&
                   (int64_t)attrs->nodes.list.count == count &&
                   attrs->outputs.count == kernel->out_count,
               "the lists of its program differ in length");
  floe_instruction *instructions;
  int *outputs;
  FLOE_TRY(FLOE_NEW(kernel->arena, instructions, (size_t)count));
  FLOE_TRY(FLOE_NEW(kernel->arena, outputs, (size_t)kernel->out_count));
  for (int64_t i = 0; i < count; i++) {
    floe_instruction *instruction = &instructions[i];
    FLOE_TRY(find_operation(attrs->operations.list.items[i].string.data, &instruction->operation));
    instruction->immediate = attrs->immediates.items[i];
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      instruction->operands[k] =
          value_number(attrs->operands.items[i * FLOE_INSTRUCTION_OPERANDS + k]);
    }
  }
  for (int i = 0; i < kernel->out_count; i++) {
    outputs[i] = value_number(attrs->outputs.items[i]);
    FLOE_REQUIRE(outputs[i] >= kernel->in_count, "output %d is made by no instruction", i);
  }
  attrs->source = (floe_element_program_source){
      .instructions = instructions,
      .instruction_count = (int)count,
      .input_types = kernel->in_types,
      .input_count = kernel->in_count,
      .output_types = kernel->out_types,
      .outputs = outputs,
      .output_count = kernel->out_count,
  };
  return FLOE_OK;
}

static floe_status prepare_program(floe_kernel *kernel) {
  program_attrs *attrs = kernel->attrs;
  FLOE_TRY(read_program(kernel));
  for (int i = 0; i < attrs->source.instruction_count; i++) {
    const floe_instruction *instruction = &attrs->source.instructions[i];
    bool is_leaf = true;
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      is_leaf &= instruction->operands[k] < kernel->in_count;
    }
    if (is_leaf) {
      FLOE_TRY(FLOE_PUSH(kernel->arena, &attrs->leaves, *instruction));
    }
  }
  return floe_element_program_compile(&attrs->source, kernel->arena, &attrs->compiled);
}

static floe_status instruction_shape(const floe_instruction *instruction,
                                     floe_tensor *const *values, floe_shape *shape) {
  shape->rank = 0;
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    int value = instruction->operands[k];
    if (value >= 0) {
      FLOE_TRY(floe_shape_broadcast(shape, &values[value]->shape, shape));
    }
  }
  return FLOE_OK;
}

static bool succeeds(floe_status status) {
  if (status) {
    floe_status_free(status);
  }
  return !status;
}

static bool fills(const floe_instruction *leaf, floe_tensor *const *inputs,
                  const floe_shape *whole) {
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    if (leaf->operands[k] >= 0 && floe_shape_equal(&inputs[leaf->operands[k]]->shape, whole)) {
      return true;
    }
  }
  floe_shape shape;
  return succeeds(instruction_shape(leaf, inputs, &shape)) && floe_shape_equal(&shape, whole);
}

// Tells the shapes only if all values have the same, so that one pass computes nothing twice.
static floe_status program_shape(floe_call *call) {
  const program_attrs *attrs = call->attrs;
  bool is_uniform = !call->is_inference && succeeds(floe_shape_broadcasts(call));
  for (size_t i = 0; is_uniform && i < attrs->leaves.count; i++) {
    is_uniform = fills(&attrs->leaves.items[i], call->in, &call->shapes[0]);
  }
  call->shapes[0].rank = is_uniform ? call->shapes[0].rank : FLOE_UNKNOWN;
  for (int i = 1; i < call->out_count; i++) {
    floe_shape_copy(&call->shapes[i], &call->shapes[0]);
  }
  return FLOE_OK;
}

// Runs an instruction whose operands number `values`, at its own shape.
static floe_status run_alone(floe_call *call, floe_instruction instruction,
                             floe_tensor *const *values, floe_dtype dtype, floe_tensor **result) {
  floe_shape shape;
  floe_tensor *inputs[FLOE_INSTRUCTION_OPERANDS];
  floe_dtype types[FLOE_INSTRUCTION_OPERANDS];
  int count = 0;
  FLOE_TRY(instruction_shape(&instruction, values, &shape));
  FLOE_TRY(floe_pool_new(&call->context->pool, dtype, &shape, result));
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    if (instruction.operands[k] != FLOE_IMMEDIATE) {
      inputs[count] = values[instruction.operands[k]];
      types[count] = inputs[count]->dtype;
      instruction.operands[k] = count++;
    }
  }
  floe_element_program program;
  floe_element_program_source source = {&instruction, 1, types, count, &dtype, &count, 1};
  FLOE_TRY(floe_element_program_compile(&source, floe_call_scratch(call), &program));
  return (*result)->count
             ? floe_element_program_run(&program, floe_call_machine(call), inputs, result)
             : FLOE_OK;
}

// `readers` counts those that each value still has.
static floe_status run_in_turn(floe_call *call, floe_tensor **values, int *readers) {
  const program_attrs *attrs = call->attrs;
  const floe_element_program_source *source = &attrs->source;
  for (int i = 0; i < source->instruction_count; i++) {
    const floe_instruction *instruction = &source->instructions[i];
    FLOE_TRY_IN(run_alone(call, *instruction, values, FLOE_FLOAT32, &values[call->in_count + i]),
                "node '%s'", attrs->nodes.list.items[i].string.data);
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      int value = instruction->operands[k];
      if (value >= call->in_count && --readers[value] == 0) {
        floe_pool_release(&call->context->pool, values[value]);
        values[value] = NULL;
      }
    }
  }
  for (int i = 0; i < call->out_count; i++) {
    floe_instruction copy = {FLOE_DO_COPY, {source->outputs[i], FLOE_IMMEDIATE, FLOE_IMMEDIATE}};
    if (call->out_types[i] == FLOE_FLOAT32) {
      floe_call_forward(call, i, values[source->outputs[i]]);
    } else {
      FLOE_TRY(run_alone(call, copy, values, call->out_types[i], &call->out[i]));
    }
  }
  return FLOE_OK;
}

static floe_status run_unfused(floe_call *call) {
  const floe_element_program_source *source = &((const program_attrs *)call->attrs)->source;
  int count = call->in_count + source->instruction_count;
  floe_tensor **values;
  int *readers;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), values, (size_t)count));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), readers, (size_t)count));
  floe_copy(values, call->in, (size_t)call->in_count * sizeof(void *));
  for (int i = 0; i < source->instruction_count; i++) {
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      readers[FLOE_MAX(source->instructions[i].operands[k], 0)]++;
    }
  }
  for (int i = 0; i < call->out_count; i++) {
    readers[source->outputs[i]]++;
  }
  floe_status status = run_in_turn(call, values, readers);
  for (int i = call->in_count; i < count; i++) {
    floe_pool_release(&call->context->pool, values[i]);
  }
  return status;
}

static floe_status run_program(floe_call *call) {
  const program_attrs *attrs = call->attrs;
  return call->out[0] ? floe_element_program_run(&attrs->compiled, floe_call_machine(call),
                                                 call->in, call->out)
                      : run_unfused(call);
}

static double program_flops(const floe_call *call) {
  const program_attrs *attrs = call->attrs;
  return (double)call->out[0]->count * attrs->source.instruction_count;
}

const floe_op floe_fusion_ops[] = {
    {FLOE_ELEMENTWISE_OP, program_shape, run_program, FLOE_OP_IN_PLACE, program_fields,
     prepare_program, .flops = program_flops},
    {0},
};

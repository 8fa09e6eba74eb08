// The op that runs an elementwise program, and that program's form as attributes.

#include "ops/math/fusion.h"

#include "ops/call.h"

// An instruction is its operation, its operands and the bits of its immediate.
#define WORDS (FLOE_INSTRUCTION_OPERANDS + 2)

typedef struct {
  floe_ints program;
  floe_ints outputs;
  floe_attr_value nodes;
  floe_element_program_source source;
  floe_element_program compiled;
  // The instructions that read only inputs. No other gives a smaller value than one of these.
  FLOE_VECTOR(floe_instruction) leaves;
} program_attrs;

static const floe_attr_field program_fields[] = {FLOE_FIELD(program_attrs, program),
                                                 FLOE_FIELD(program_attrs, outputs),
                                                 FLOE_FIELD(program_attrs, nodes),
                                                 {0}};

_Static_assert(sizeof(floe_instruction) == WORDS * sizeof(int32_t), "an instruction is its words");

static floe_status widen_words(const void *words, int count, floe_arena *arena,
                               floe_attr_value *attr) {
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(arena, items, (size_t)count));
  for (int i = 0; i < count; i++) {
    int32_t word;
    memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
    items[i] = floe_attr_int(word);
  }
  *attr = floe_attr_list(items, (size_t)count);
  return FLOE_OK;
}

floe_status floe_build_element_program(const floe_element_program_source *program,
                                       floe_value *const *inputs, floe_node *const *nodes,
                                       floe_node **node) {
  floe_arena *arena = &nodes[0]->graph->module->arena;
  int count = program->instruction_count;
  floe_attr_value *names;
  FLOE_TRY(FLOE_NEW(arena, names, (size_t)count));
  for (int i = 0; i < count; i++) {
    names[i] = floe_attr_string(nodes[i]->name);
  }
  floe_attr attrs[] = {{"program"}, {"outputs"}, {"nodes", floe_attr_list(names, (size_t)count)}};
  FLOE_TRY(widen_words(program->instructions, count * WORDS, arena, &attrs[0].value));
  FLOE_TRY(widen_words(program->outputs, program->output_count, arena, &attrs[1].value));
  floe_node_spec spec = {
      FLOE_ELEMENTWISE_OP, {inputs, (size_t)program->input_count}, {attrs, FLOE_COUNT(attrs)}};
  FLOE_TRY(floe_build_beside(nodes[count - 1], "fused", &spec, node));
  FLOE_TRY(floe_node_resize_outputs(*node, program->output_count));
  for (int i = 0; i < program->output_count; i++) {
    (*node)->outputs[i].dtype = program->output_types[i];
  }
  return FLOE_OK;
}

static floe_status narrow_words(floe_ints list, floe_arena *arena, void **words) {
  int32_t *items;
  FLOE_TRY(FLOE_NEW(arena, items, (size_t)list.count));
  for (int64_t i = 0; i < list.count; i++) {
    items[i] = (int32_t)list.items[i];
  }
  *words = items;
  return FLOE_OK;
}

// The attributes may come from a file that names this op.
static floe_status check_program(const floe_kernel *kernel) {
  const program_attrs *attrs = kernel->attrs;
  bool fits = kernel->in_count > 0 && attrs->outputs.count == kernel->out_count &&
              attrs->nodes.kind == FLOE_ATTR_LIST &&
              attrs->nodes.list.count <= FLOE_MAX_INLINED_NODES &&
              attrs->program.count == WORDS * (int64_t)attrs->nodes.list.count;
  for (size_t i = 0; fits && i < attrs->nodes.list.count; i++) {
    fits = attrs->nodes.list.items[i].kind == FLOE_ATTR_STRING;
  }
  for (int i = 0; fits && i < kernel->out_count; i++) {
    fits = (int32_t)attrs->outputs.items[i] >= kernel->in_count;
  }
  FLOE_REQUIRE(fits, "its program does not fit its inputs and outputs");
  return FLOE_OK;
}

static floe_status prepare_program(floe_kernel *kernel) {
  program_attrs *attrs = kernel->attrs;
  void *instructions;
  void *outputs;
  FLOE_TRY(check_program(kernel));
  FLOE_TRY(narrow_words(attrs->program, kernel->arena, &instructions));
  FLOE_TRY(narrow_words(attrs->outputs, kernel->arena, &outputs));
  attrs->source = (floe_element_program_source){
      .instructions = instructions,
      .instruction_count = (int)attrs->nodes.list.count,
      .input_types = kernel->in_types,
      .input_count = kernel->in_count,
      .output_types = kernel->out_types,
      .outputs = outputs,
      .output_count = kernel->out_count,
  };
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

// The op that runs an elementwise program, and that program's form as a list of integers.

#include "ops/math/fusion.h"

#include "ops/call.h"

// An instruction is its operation, its operands and the bits of its immediate.
#define WORDS (FLOE_INSTRUCTION_OPERANDS + 2)

typedef struct {
  floe_ints program;
  floe_ints outputs;
  floe_element_program compiled;
} program_attrs;

static const floe_attr_field program_fields[] = {
    FLOE_FIELD(program_attrs, program), FLOE_FIELD(program_attrs, outputs), {0}};

_Static_assert(sizeof(floe_instruction) == WORDS * sizeof(int32_t), "an instruction is its words");

floe_status floe_element_program_attr(const floe_instruction *instructions, size_t count,
                                      floe_arena *arena, floe_attr_value *attr) {
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(arena, items, count * WORDS));
  for (size_t i = 0; i < count * WORDS; i++) {
    int32_t word;
    memcpy(&word, (const char *)instructions + i * sizeof word, sizeof word);
    items[i] = floe_attr_int(word);
  }
  *attr = floe_attr_list(items, count * WORDS);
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

static floe_status prepare_program(floe_kernel *kernel) {
  program_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(kernel->in_count > 0 && attrs->outputs.count == kernel->out_count &&
                   attrs->program.count % WORDS == 0 &&
                   attrs->program.count / WORDS <= FLOE_MAX_INLINED_NODES,
               "its program does not fit its inputs and outputs");
  void *instructions;
  void *outputs;
  FLOE_TRY(narrow_words(attrs->program, kernel->arena, &instructions));
  FLOE_TRY(narrow_words(attrs->outputs, kernel->arena, &outputs));
  floe_element_program_source source = {
      .instructions = instructions,
      .instruction_count = (int)(attrs->program.count / WORDS),
      .input_types = kernel->in_types,
      .input_count = kernel->in_count,
      .output_types = kernel->out_types,
      .outputs = outputs,
      .output_count = kernel->out_count,
  };
  return floe_element_program_compile(&source, kernel->arena, &attrs->compiled);
}

static floe_status program_shape(floe_call *call) {
  FLOE_TRY(floe_shape_broadcasts(call));
  for (int i = 1; i < call->out_count; i++) {
    call->shapes[i] = call->shapes[0];
  }
  return FLOE_OK;
}

static floe_status run_program(floe_call *call) {
  const program_attrs *attrs = call->attrs;
  return floe_element_program_run(&attrs->compiled, floe_call_machine(call), call->in, call->out);
}

const floe_op floe_fusion_ops[] = {
    {FLOE_ELEMENTWISE_OP, program_shape, run_program, FLOE_OP_IN_PLACE, program_fields,
     prepare_program},
    {0},
};

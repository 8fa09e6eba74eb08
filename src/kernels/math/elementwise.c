// Compiles elementwise programs: gives each value a register, which it keeps until its last use.

#include "kernels/math/elementwise.h"

// In cheap instructions on one block: the work that is worth a thread, and a slow instruction's.
#define THREAD_WORK 48
#define SLOW_WORK 6

typedef struct {
  int place;    // Its register, or FLOE_IMMEDIATE while it has none.
  int last_use; // An instruction, or their count if it is needed at the end.
} value_state;

typedef struct {
  const floe_element_program_source *source;
  floe_element_program *program;
  floe_element_program_step *steps;
  value_state *values;
  int *spare_registers;
  int spare_count;
} compiler;

static floe_status check_source(const floe_element_program_source *source) {
  for (int i = 0; i < source->input_count; i++) {
    FLOE_REQUIRE(floe_element_program_takes(source->input_types[i]), "a program cannot read %s",
                 floe_dtype_name(source->input_types[i]));
  }
  for (int i = 0; i < source->instruction_count; i++) {
    const floe_instruction *instruction = &source->instructions[i];
    FLOE_REQUIRE(instruction->operation > FLOE_DO_NOTHING &&
                     instruction->operation < FLOE_OPERATION_COUNT,
                 "instruction %d has an unknown operation", i);
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      int value = instruction->operands[k];
      FLOE_REQUIRE(value >= FLOE_IMMEDIATE && value < source->input_count + i,
                   "instruction %d uses a value that does not precede it", i);
    }
  }
  FLOE_REQUIRE(source->output_count > 0, "a program needs an output");
  for (int i = 0; i < source->output_count; i++) {
    int value = source->outputs[i];
    FLOE_REQUIRE(value >= 0 && value < source->input_count + source->instruction_count,
                 "output %d is no value of the program", i);
    FLOE_REQUIRE(floe_element_program_takes(source->output_types[i]), "a program cannot write %s",
                 floe_dtype_name(source->output_types[i]));
  }
  return FLOE_OK;
}

// Finds last uses, and lets instructions write straight into outputs where that is safe.
static void plan_values(const floe_element_program_source *source, value_state *values) {
  int inputs = source->input_count;
  for (int value = 0; value < inputs + source->instruction_count; value++) {
    values[value] = (value_state){value < inputs ? value : FLOE_IMMEDIATE, value - inputs};
  }
  int last_input_use = 0;
  for (int i = 0; i < source->instruction_count; i++) {
    for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
      int value = source->instructions[i].operands[k];
      if (value != FLOE_IMMEDIATE) {
        values[value].last_use = i;
        last_input_use = value < inputs ? i : last_input_use;
      }
    }
  }
  for (int i = source->output_count - 1; i >= 0; i--) {
    int value = source->outputs[i];
    values[value].last_use = source->instruction_count;
    last_input_use = value < inputs ? source->instruction_count : last_input_use;
    bool may_overwrite_input = i == 0 && value - inputs < last_input_use;
    if (values[value].place == FLOE_IMMEDIATE && source->output_types[i] == FLOE_FLOAT32 &&
        !may_overwrite_input) {
      values[value].place = inputs + i;
    }
  }
}

static void emit_move(compiler *c, floe_operation operation, floe_dtype dtype, int target,
                      int place) {
  c->steps[c->program->step_count++] = (floe_element_program_step){
      {operation, {place, FLOE_IMMEDIATE, FLOE_IMMEDIATE}}, target, dtype};
}

static int take_register(compiler *c) {
  return c->spare_count ? c->spare_registers[--c->spare_count] : c->program->register_count++;
}

static void release_after(compiler *c, value_state *value, int instruction) {
  bool is_temporary = value->place >= c->source->input_count + c->source->output_count;
  if (is_temporary && value->last_use == instruction) {
    c->spare_registers[c->spare_count++] = value->place;
    value->last_use = -1;
  }
}

static void emit_instruction(compiler *c, int index) {
  floe_element_program_step *step = &c->steps[c->program->step_count++];
  step->instruction = c->source->instructions[index];
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    int *operand = &step->instruction.operands[k];
    if (*operand != FLOE_IMMEDIATE) {
      value_state *value = &c->values[*operand];
      *operand = value->place;
      release_after(c, value, index);
    }
  }
  value_state *result = &c->values[c->source->input_count + index];
  if (result->place == FLOE_IMMEDIATE) {
    result->place = take_register(c);
  }
  step->target = result->place;
  release_after(c, result, index);
}

static void emit_program(compiler *c) {
  const floe_element_program_source *source = c->source;
  for (int i = 0; i < source->input_count; i++) {
    if (source->input_types[i] != FLOE_FLOAT32) {
      c->values[i].place = take_register(c);
      emit_move(c, FLOE_DO_LOAD, source->input_types[i], c->values[i].place, i);
    }
  }
  for (int i = 0; i < source->instruction_count; i++) {
    emit_instruction(c, i);
  }
  // Output 0 comes last, since it may overwrite an input.
  for (int i = source->output_count - 1; i >= 0; i--) {
    int place = c->values[source->outputs[i]].place;
    if (place != source->input_count + i) {
      floe_dtype dtype = source->output_types[i];
      emit_move(c, dtype == FLOE_FLOAT32 ? FLOE_DO_COPY : FLOE_DO_STORE, dtype,
                source->input_count + i, place);
    }
  }
}

floe_status floe_element_program_compile(const floe_element_program_source *source,
                                         floe_arena *arena, floe_element_program *program) {
  FLOE_TRY(check_source(source));
  size_t value_count = (size_t)source->input_count + (size_t)source->instruction_count;
  compiler c = {source, program};
  FLOE_TRY(FLOE_NEW(arena, c.steps, value_count + (size_t)source->output_count));
  FLOE_TRY(FLOE_NEW(arena, c.values, value_count));
  FLOE_TRY(FLOE_NEW(arena, c.spare_registers, value_count));
  *program = (floe_element_program){
      .steps = c.steps,
      .input_count = source->input_count,
      .output_count = source->output_count,
      .register_count = source->input_count + source->output_count,
  };
  plan_values(source, c.values);
  emit_program(&c);
  int64_t work = 1;
  for (int i = 0; i < source->instruction_count; i++) {
    work += source->instructions[i].operation >= FLOE_DO_DIVIDE ? SLOW_WORK : 1;
  }
  program->grain = floe_divide_up(THREAD_WORK, work);
  return FLOE_OK;
}

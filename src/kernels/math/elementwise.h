// Elementwise programs: any number of float32 operations in one pass over memory.
//
// A program is a list of instructions, such as `t = a * b; y = tanh(t)`. It is interpreted, but a
// block of many elements at a time. So the cost of dispatch is spread thin, and what one
// instruction passes to the next stays in the cache. Every value is a float32, and truth is 1 or 0.

#pragma once

#include "kernels/machine.h"
#include "tensor/tensor.h"

// Each does what the op of its name does to x, y and z.
typedef enum floe_operation {
  FLOE_DO_NOTHING, // No instruction has this.
  FLOE_DO_COPY,
  FLOE_DO_ADD,
  FLOE_DO_SUBTRACT,
  FLOE_DO_MULTIPLY,
  FLOE_DO_MULTIPLY_NO_NAN,
  FLOE_DO_MULTIPLY_ADD, // x * y + z, rounded once or twice.
  FLOE_DO_SQUARED_DIFFERENCE,
  FLOE_DO_MAXIMUM,
  FLOE_DO_MINIMUM,
  FLOE_DO_CLIP,
  FLOE_DO_NEGATE,
  FLOE_DO_ABS,
  FLOE_DO_SIGN,
  FLOE_DO_SQUARE,
  FLOE_DO_FLOOR,
  FLOE_DO_CEIL,
  FLOE_DO_ROUND,
  FLOE_DO_EQUAL,
  FLOE_DO_NOT_EQUAL,
  FLOE_DO_LESS,
  FLOE_DO_LESS_EQUAL,
  FLOE_DO_GREATER,
  FLOE_DO_GREATER_EQUAL,
  FLOE_DO_IS_NAN,
  FLOE_DO_IS_INFINITE,
  FLOE_DO_IS_FINITE,
  FLOE_DO_NOT,
  FLOE_DO_SELECT,
  FLOE_DO_RELU,
  FLOE_DO_RELU6,
  FLOE_DO_LEAKY_RELU, // y is the slope.
  FLOE_DO_RELU_GRADIENT,
  // From here on they take several times as long.
  FLOE_DO_DIVIDE,
  FLOE_DO_DIVIDE_NO_NAN,
  FLOE_DO_FLOOR_DIVIDE,
  FLOE_DO_RECIPROCAL,
  FLOE_DO_SQRT,
  FLOE_DO_RSQRT,
  FLOE_DO_POWER,
  FLOE_DO_EXP,
  FLOE_DO_EXPM1,
  FLOE_DO_LOG,
  FLOE_DO_LOG1P,
  FLOE_DO_SIN,
  FLOE_DO_COS,
  FLOE_DO_ASIN,
  FLOE_DO_ACOS,
  FLOE_DO_ATAN,
  FLOE_DO_TAN,
  FLOE_DO_SINH,
  FLOE_DO_COSH,
  FLOE_DO_ASINH,
  FLOE_DO_ACOSH,
  FLOE_DO_ATANH,
  FLOE_DO_ATAN2,
  FLOE_DO_TANH,
  FLOE_DO_ERF,
  FLOE_DO_ERFC,
  FLOE_DO_SIGMOID,
  FLOE_DO_SOFTPLUS,
  FLOE_DO_SOFTSIGN,
  FLOE_DO_ELU,
  FLOE_DO_SELU,
  FLOE_OPERATION_COUNT,
  // Only compiled programs hold these, for inputs and outputs that are not float32.
  FLOE_DO_LOAD,
  FLOE_DO_STORE,
} floe_operation;

#define FLOE_SELU_SCALE 1.0507009873554805
#define FLOE_SELU_DEPTH 1.7580993408473768

#define FLOE_INSTRUCTION_OPERANDS 3

// As an operand: the instruction's own constant. Operands that an operation does not use are this.
#define FLOE_IMMEDIATE (-1)

typedef struct floe_instruction {
  floe_operation operation;
  // Earlier values. The inputs are values 0, 1 and so on, and then each instruction makes one more.
  int operands[FLOE_INSTRUCTION_OPERANDS];
  float immediate;
} floe_instruction;

typedef struct floe_element_program_source {
  const floe_instruction *instructions;
  int instruction_count;
  const floe_dtype *input_types;
  int input_count;
  const floe_dtype *output_types;
  const int *outputs; // The value that each one gets.
  int output_count;   // At least 1.
} floe_element_program_source;

// The types of inputs and outputs. They are converted to and from float32 as Cast does it.
static inline bool floe_element_program_takes(floe_dtype dtype) {
  return dtype == FLOE_FLOAT32 || dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16 ||
         dtype == FLOE_BOOL || dtype == FLOE_UINT8 || dtype == FLOE_INT32;
}

// An instruction whose operands are registers: the inputs, the outputs, and then temporaries.
typedef struct floe_element_program_step {
  floe_instruction instruction;
  int target;
  floe_dtype dtype; // What is loaded or stored.
} floe_element_program_step;

typedef struct floe_element_program {
  const floe_element_program_step *steps;
  int step_count;
  int input_count;
  int output_count;
  int register_count;
  int64_t grain; // Blocks that are worth a thread.
} floe_element_program;

// Checks the source and assigns registers. The program lives in `arena`.
FLOE_MUST_USE floe_status floe_element_program_compile(const floe_element_program_source *source,
                                                       floe_arena *arena,
                                                       floe_element_program *program);

// The outputs all have one shape, which is not empty, and to which the loaded inputs broadcast.
// Output 0 may share its elements with an input.
typedef floe_status floe_element_program_runner(const floe_element_program *program,
                                                const floe_machine *machine,
                                                floe_tensor *const *inputs,
                                                floe_tensor *const *outputs);
FLOE_DECLARE_TUNED(floe_element_program_runner, floe_element_program_run);

static inline FLOE_MUST_USE floe_status
floe_element_program_run(const floe_element_program *program, const floe_machine *machine,
                         floe_tensor *const *inputs, floe_tensor *const *outputs) {
  return FLOE_PICK_TUNED(machine->isa, floe_element_program_run)(program, machine, inputs, outputs);
}

// Runs one elementwise op: as a program where it has an instruction, else through its loop.

#include "ops/math/elementwise.h"

#include "kernels/math/broadcast.h"
#include "ops/math/fusion.h"

#define BLOCK FLOE_BROADCAST_BLOCK
#define BLOCKS_PER_THREAD 16

const floe_attr_field floe_elementwise_fields[] = {
    FLOE_FIELD(floe_elementwise_attrs, alpha),
    FLOE_FIELD(floe_elementwise_attrs, tolerance),
    FLOE_FIELD(floe_elementwise_attrs, incompatible_shape_error),
    FLOE_FIELD(floe_elementwise_attrs, Truncate),
    FLOE_FIELD(floe_elementwise_attrs, data_format),
    {0},
};

static floe_dtype working_type(const floe_kernel *kernel, floe_dtype dtype) {
  bool is_narrow = dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16;
  return kernel->widens && is_narrow ? FLOE_FLOAT32 : floe_dtype_storage(dtype);
}

static floe_instruction instruction_of(const floe_kernel *kernel) {
  const floe_elementwise_op *op = kernel->op->variant;
  const floe_elementwise_attrs *attrs = kernel->attrs;
  floe_instruction instruction = {op->operation, .immediate = attrs->alpha};
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    instruction.operands[k] = k < kernel->in_count ? k : FLOE_IMMEDIATE;
  }
  return instruction;
}

// Whether the op's instruction is right for it, where its operands are of type `from`. Integers do
// not survive being float32, so they may only be cast to and from floats.
static bool instruction_fits(const floe_kernel *kernel, floe_dtype from, floe_dtype to) {
  floe_operation operation = ((const floe_elementwise_op *)kernel->op->variant)->operation;
  if (operation == FLOE_DO_NOTHING || !floe_element_program_takes(from) ||
      !floe_element_program_takes(to)) {
    return false;
  }
  if (operation == FLOE_DO_FLOOR_DIVIDE) {
    return from == FLOE_FLOAT32; // A narrower quotient is rounded before its floor is taken.
  }
  return operation == FLOE_DO_COPY
             ? floe_dtype_is(from, FLOE_KIND_FLOAT) || floe_dtype_is(to, FLOE_KIND_FLOAT)
             : !floe_dtype_is(from, FLOE_KIND_INTEGER);
}

bool floe_node_is_elementwise(const floe_node *node) {
  const floe_op *op = floe_op_of(node);
  return op && op->fields == floe_elementwise_fields &&
         ((const floe_elementwise_op *)op->variant)->operation != FLOE_DO_NOTHING;
}

bool floe_kernel_broadcasts(const floe_kernel *kernel) {
  floe_operation operation = ((const floe_elementwise_op *)kernel->op->variant)->operation;
  return kernel->in_count == 1 || kernel->op->shape == floe_shape_broadcasts ||
         operation == FLOE_DO_EQUAL || operation == FLOE_DO_NOT_EQUAL;
}

bool floe_instruction_for(const floe_kernel *kernel, floe_instruction *instruction) {
  if (kernel->op->fields != floe_elementwise_fields ||
      ((const floe_elementwise_attrs *)kernel->attrs)->is_irregular) {
    return false;
  }
  *instruction = instruction_of(kernel);
  floe_dtype from = kernel->in_types[kernel->in_count - 1];
  floe_dtype to = kernel->out_types[0];
  if (instruction->operation == FLOE_DO_COPY && to == FLOE_BOOL) {
    instruction->operation = FLOE_DO_NOT_EQUAL;
    return floe_element_program_takes(from);
  }
  // Any other result would have to be rounded before the next instruction saw it.
  return (to == FLOE_FLOAT32 || to == FLOE_BOOL) && instruction_fits(kernel, from, to);
}

static floe_status compile(floe_kernel *kernel, floe_dtype result_type) {
  floe_elementwise_attrs *attrs = kernel->attrs;
  floe_instruction instruction = instruction_of(kernel);
  floe_dtype types[FLOE_INSTRUCTION_OPERANDS];
  // AddN takes its operands two at a time.
  int count = instruction.operation == FLOE_DO_ADD ? 2 : kernel->in_count;
  for (int k = 0; k < FLOE_INSTRUCTION_OPERANDS; k++) {
    types[k] = working_type(kernel, kernel->in_types[FLOE_MIN(k, kernel->in_count - 1)]);
    instruction.operands[k] = k < count ? k : FLOE_IMMEDIATE;
  }
  floe_element_program_source source = {&instruction, 1, types, count, &result_type, &count, 1};
  return floe_element_program_compile(&source, kernel->arena, &attrs->program);
}

// For the counters and conditions of loops.
static bool combine_scalars(const floe_kernel *kernel, floe_context *context,
                            floe_tensor *const *in, floe_tensor **result) {
  for (int k = 0; k < 2; k++) {
    if (in[k]->shape.rank || in[k]->dtype != kernel->in_types[k] || !floe_tensor_is_loaded(in[k])) {
      return false;
    }
  }
  floe_status status = floe_pool_new(&context->pool, kernel->out_types[0], &in[0]->shape, result);
  if (status) {
    floe_status_free(status);
    return false;
  }
  const floe_elementwise_op *op = kernel->op->variant;
  return op->loop(
      (floe_element_span){(int)in[0]->dtype, 1, (*result)->data, {in[0]->data, in[1]->data}});
}

// Up to this many elements, a plain loop is done before a program would have started.
#define FEW_ELEMENTS 64

// For the sums and products of small networks, such as their residuals and gates.
static bool combine_few_floats(const floe_kernel *kernel, floe_context *context,
                               floe_tensor *const *in, floe_tensor **result) {
  for (int k = 0; k < 2; k++) {
    if (in[k]->count > FEW_ELEMENTS || in[k]->dtype != FLOE_FLOAT32 ||
        !floe_tensor_is_loaded(in[k])) {
      return false;
    }
  }
  if (!floe_shape_equal(&in[0]->shape, &in[1]->shape)) {
    return false;
  }
  floe_status status = floe_pool_new(&context->pool, FLOE_FLOAT32, &in[0]->shape, result);
  if (status) {
    floe_status_free(status);
    return false;
  }
  bool adds = ((const floe_elementwise_op *)kernel->op->variant)->operation == FLOE_DO_ADD;
  const float *x = in[0]->data;
  const float *y = in[1]->data;
  float *restrict z = (*result)->data;
  for (int64_t i = 0; i < in[0]->count; i++) {
    z[i] = adds ? x[i] + y[i] : x[i] * y[i];
  }
  return true;
}

floe_status floe_elementwise_prepare(floe_kernel *kernel) {
  const floe_elementwise_op *op = kernel->op->variant;
  floe_elementwise_attrs *attrs = kernel->attrs;
  floe_dtype from = working_type(kernel, kernel->in_types[kernel->in_count - 1]);
  floe_dtype to = working_type(kernel, kernel->out_types[0]);
  attrs->has_loop = op->loop && op->loop((floe_element_span){.dtype = (int)from});
  bool counts = from == FLOE_INT32 || from == FLOE_INT64 || from == FLOE_BOOL;
  if (counts && from == kernel->in_types[0] && kernel->in_count == 2 && attrs->has_loop &&
      !op->check && floe_kernel_broadcasts(kernel)) {
    kernel->shortcut = combine_scalars;
  }
  bool adds_or_multiplies = op->operation == FLOE_DO_ADD || op->operation == FLOE_DO_MULTIPLY;
  if (adds_or_multiplies && kernel->in_count == 2 && floe_kernel_broadcasts(kernel) &&
      kernel->in_types[0] == FLOE_FLOAT32) {
    kernel->shortcut = combine_few_floats;
  }
  // By itself, logic is faster on bytes.
  bool is_logic = from == FLOE_BOOL && to == FLOE_BOOL;
  return !is_logic && instruction_fits(kernel, from, to) ? compile(kernel, to) : FLOE_OK;
}

typedef struct {
  floe_element_loop *loop;
  floe_element_span whole;
  size_t result_size;
  int in_count;
  floe_broadcast readers[FLOE_INSTRUCTION_OPERANDS];
} loop_job;

static void run_blocks(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const loop_job *job = argument;
  double _Complex buffers[FLOE_INSTRUCTION_OPERANDS][BLOCK]; // No element is larger.
  floe_element_span span = job->whole;
  for (int64_t first = begin * BLOCK; first < end * BLOCK; first += BLOCK) {
    span.count = FLOE_MIN(BLOCK, job->whole.count - first);
    span.out = (char *)job->whole.out + (size_t)first * job->result_size;
    for (int k = 0; k < job->in_count; k++) {
      span.in[k] = floe_broadcast_read(&job->readers[k], first, span.count, buffers[k]);
    }
    job->loop(span);
  }
}

static floe_status run_loop(floe_call *call, floe_tensor *const *in, int in_count) {
  const floe_elementwise_op *op = call->kernel->op->variant;
  const floe_elementwise_attrs *attrs = call->attrs;
  const floe_tensor *result = call->out[0];
  floe_element_span whole = {
      .dtype = (int)floe_dtype_storage(in[in_count - 1]->dtype),
      .count = result->count,
      .out = result->data,
      .parameter = attrs->alpha + attrs->tolerance,
      .isa = floe_call_machine(call)->isa,
  };
  bool is_simple = result->count <= BLOCK;
  for (int k = 0; k < in_count; k++) {
    whole.in[k] = in[k]->data;
    is_simple &= in[k]->count == result->count;
  }
  if (is_simple) {
    op->loop(whole);
    return FLOE_OK;
  }
  loop_job job;
  job.loop = op->loop;
  job.whole = whole;
  job.result_size = floe_dtype_size(result->dtype);
  job.in_count = in_count;
  for (int k = 0; k < in_count; k++) {
    FLOE_TRY(floe_broadcast_open(&job.readers[k], in[k], result, floe_call_scratch(call)));
  }
  floe_parallel(floe_call_machine(call)->threads, floe_divide_up(result->count, BLOCK),
                BLOCKS_PER_THREAD, run_blocks, &job);
  return FLOE_OK;
}

floe_status floe_elementwise_apply(floe_call *call, floe_tensor *const *in, int in_count) {
  const floe_elementwise_attrs *attrs = call->attrs;
  if (attrs->program.steps) {
    return floe_element_program_run(&attrs->program, floe_call_machine(call), in, call->out);
  }
  if (!attrs->has_loop) {
    return floe_fail_type(in[in_count - 1]->dtype);
  }
  const floe_elementwise_op *op = call->kernel->op->variant;
  if (op->check) {
    FLOE_TRY(op->check(call));
  }
  return run_loop(call, in, in_count);
}

floe_status floe_elementwise_evaluate(floe_call *call) {
  return floe_elementwise_apply(call, call->in, call->in_count);
}

floe_status floe_elementwise_apply_along(floe_call *call, int operand, int axis) {
  const floe_tensor *vector = call->in[operand];
  floe_tensor laid = {.dtype = vector->dtype, .count = vector->count, .data = vector->data};
  laid.shape.rank = call->out[0]->shape.rank - axis;
  for (int i = 0; i < laid.shape.rank; i++) {
    laid.shape.dims[i] = i == 0 ? vector->count : 1;
  }
  floe_tensor *in[FLOE_INSTRUCTION_OPERANDS];
  for (int k = 0; k < call->in_count; k++) {
    in[k] = k == operand ? &laid : call->in[k];
  }
  return floe_elementwise_apply(call, in, call->in_count);
}

floe_status floe_shape_same(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 0);
  for (int i = 1; i < call->in_count; i++) {
    FLOE_TRY(floe_shape_merge(&call->shapes[0], floe_call_shape(call, i)));
  }
  return FLOE_OK;
}

// Runs a program.

#include "runtime/program.h"
#include "runtime/stopwatch.h"

typedef struct {
  const floe_program *program;
  floe_context *context;
  floe_tensor **slots;
  floe_tensor **operands;
} activation;

static inline floe_tensor *read_slot(const activation *self, int slot) {
  return slot < 0 ? self->program->constants.items[~slot] : self->slots[slot];
}

static inline void drop(const activation *self, const int *slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    floe_tensor **slot = &self->slots[slots[i]];
    if (*slot) {
      floe_pool_release(&self->context->pool, *slot);
      *slot = NULL;
    }
  }
}

// Whether all that the step reads and waits for is live.
static inline bool gather(const activation *self, const floe_step *step) {
  bool is_live = true;
  for (int i = 0; i < step->operand_count; i++) {
    self->operands[i] = read_slot(self, step->operands[i]);
    is_live &= self->operands[i] != NULL;
  }
  for (int i = 0; i < step->wait_count; i++) {
    is_live &= self->slots[step->operands[step->operand_count + i]] != NULL;
  }
  return is_live;
}

static void pass_value(const activation *self, const floe_step *step, floe_tensor *value) {
  floe_tensor_release(self->slots[step->results]);
  self->slots[step->results] = floe_tensor_retain(value);
}

static floe_status merge(const activation *self, const floe_step *step, bool *is_live) {
  int32_t index = 0;
  while (index < step->operand_count && !self->operands[index]) {
    index++;
  }
  *is_live = index < step->operand_count;
  if (*is_live && step->gives_index) {
    FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &index, &self->slots[step->results + 1]));
  }
  if (*is_live) {
    pass_value(self, step, self->operands[index]);
  }
  return FLOE_OK;
}

// Whether there is another iteration.
static bool repeat(const activation *self, const floe_loop *loop) {
  bool goes_on = false;
  for (size_t i = 0; i < loop->carries.count; i++) {
    floe_carry carry = loop->carries.items[i];
    self->slots[carry.to] = self->slots[carry.from];
    self->slots[carry.from] = NULL;
    goes_on |= self->slots[carry.to] != NULL;
  }
  if (!goes_on) {
    drop(self, loop->invariants.items, loop->invariants.count);
  }
  return goes_on;
}

static inline floe_status run_step(const activation *self, const floe_step *step) {
  bool is_live = gather(self, step) || step->kind == FLOE_STEP_TRIGGER;
  if (step->kind == FLOE_STEP_MERGE) {
    FLOE_TRY(merge(self, step, &is_live));
  } else if (is_live && step->kind == FLOE_STEP_KERNEL) {
    FLOE_TRY((self->context->stopwatch ? floe_stopwatch_run : floe_kernel_run)(
        &step->kernel, self->context, self->operands, step->dying, &self->slots[step->results]));
  } else if (is_live && step->kind == FLOE_STEP_PASS) {
    pass_value(self, step, self->operands[0]);
  }
  if (is_live && step->token >= 0) {
    self->slots[step->token] = floe_tensor_retain(self->program->token);
  }
  drop(self, step->drops, (size_t)step->drop_count);
  return FLOE_OK;
}

static inline floe_status spend_step(floe_context *context) {
  if (--context->steps_left < 0) {
    return floe_fail(FLOE_LIMIT, "it runs more ops than the limit of %d", FLOE_MAX_LOAD_STEPS);
  }
  return context->environment->cancel ? floe_environment_poll(context->environment) : FLOE_OK;
}

static floe_status run_steps(const activation *self) {
  const floe_program *program = self->program;
  for (size_t i = 0; i < program->step_count;) {
    const floe_step *step = &program->steps[i++];
    FLOE_TRY(spend_step(self->context));
    if (step->kind != FLOE_STEP_REPEAT) {
      FLOE_TRY_AT(step->kernel.node, run_step(self, step));
    } else if (repeat(self, step->loop)) {
      i = step->loop->first_step;
    }
  }
  return FLOE_OK;
}

static floe_status fetch(const activation *self, size_t index, floe_tensor **result) {
  const floe_value *value = self->program->request.fetches.items[index];
  floe_tensor *tensor = read_slot(self, self->program->fetches.items[index]);
  FLOE_REQUIRE(tensor, "'%s:%d' has no value, since it is in a branch that was not taken",
               value->node->name, value->index);
  if (value->dtype != FLOE_RESOURCE && tensor->dtype == FLOE_RESOURCE && tensor->object &&
      tensor->object->class == &floe_variable_class) {
    return floe_variable_read((floe_variable *)tensor->object, result);
  }
  *result = floe_tensor_retain(tensor);
  return FLOE_OK;
}

static floe_status run_and_fetch(const activation *self, floe_tensor **results) {
  const floe_program *program = self->program;
  if (self->context->depth > FLOE_MAX_CALL_DEPTH) {
    return floe_fail(FLOE_LIMIT, "calls nest deeper than the limit of %d", FLOE_MAX_CALL_DEPTH);
  }
  drop(self, program->unused_feeds.items, program->unused_feeds.count);
  FLOE_TRY(spend_step(self->context));
  FLOE_TRY(run_steps(self));
  for (size_t i = 0; i < program->fetches.count; i++) {
    FLOE_TRY(fetch(self, i, &results[i]));
  }
  for (size_t i = 0; i < program->fetches.count; i++) {
    drop(self, &program->fetches.items[i], program->fetches.items[i] >= 0);
  }
  return FLOE_OK;
}

floe_status floe_program_call(const floe_callee *callee, floe_context *context,
                              floe_tensor **arguments, floe_tensor **results) {
  const floe_program *program = (const floe_program *)callee;
  floe_arena mark = context->scratch;
  size_t slot_count = (size_t)program->slot_count;
  activation self = {program, context};
  floe_status status =
      FLOE_NEW(&context->scratch, self.slots, slot_count + (size_t)program->widest);
  for (size_t i = 0; i < program->request.feeds.count; i++) {
    if (status) {
      floe_tensor_release(arguments[i]);
    } else {
      self.slots[i] = arguments[i];
    }
    arguments[i] = NULL;
  }
  FLOE_TRY(status);
  self.operands = self.slots + slot_count;
  for (size_t i = 0; i < program->fetches.count; i++) {
    results[i] = NULL;
  }
  context->depth++;
  status = run_and_fetch(&self, results);
  context->depth--;
  for (size_t i = 0; status && i < slot_count; i++) {
    floe_tensor_release(self.slots[i]);
  }
  for (size_t i = 0; status && i < program->fetches.count; i++) {
    floe_tensor_clear(&results[i]);
  }
  floe_arena_rewind(&context->scratch, &mark);
  return status;
}

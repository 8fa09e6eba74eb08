// Runs a program: its steps one after another, and the tasks of a fork side by side.

#include <sched.h>

#include "ops/control/function.h"
#include "runtime/program.h"
#include "tensor/deferred.h"

// From this many elements in its smallest matrix, a loop's own ops keep many threads busy.
#define WIDE_STATE 4096

// One call of a program.
typedef struct {
  const floe_program *program;
  floe_context *context;
  floe_tensor **slots;
  floe_tensor **operands; // Of the current step.
} activation;

static inline floe_tensor *read_slot(const activation *self, int slot) {
  return slot < 0 ? self->program->constants.items[~slot] : self->slots[slot];
}

static inline void drop(const activation *self, const int *slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    floe_tensor *tensor = self->slots[slots[i]];
    self->slots[slots[i]] = NULL;
    if (tensor && tensor != self->program->token) {
      floe_pool_release(&self->context->pool, tensor);
    }
  }
}

// Fetches the step's operands, and returns whether all that it reads and waits for is live.
static inline bool gather_operands(const activation *self, const floe_step *step) {
  bool is_live = true;
  for (int i = 0; i < step->operand_count; i++) {
    floe_tensor *operand = read_slot(self, step->operands[i]);
    self->operands[i] = operand;
    is_live &= operand != NULL;
  }
  for (int i = 0; i < step->wait_count; i++) {
    is_live &= self->slots[step->operands[step->operand_count + i]] != NULL;
  }
  return is_live;
}

// A reference to an operand: the slot's own if no later step reads that.
static inline floe_tensor *take_operand(const activation *self, const floe_step *step, int index) {
  if (index < 64 && (step->dying >> index & 1)) {
    self->slots[step->operands[index]] = NULL;
    return self->operands[index];
  }
  return floe_tensor_retain(self->operands[index]);
}

static inline void pass_value(const activation *self, const floe_step *step, int operand,
                              int result) {
  int slot = step->results + result;
  drop(self, &slot, 1);
  self->slots[slot] = take_operand(self, step, operand);
}

static floe_status merge(const activation *self, const floe_step *step, bool *is_live) {
  int32_t index = 0;
  while (index < step->operand_count && !self->operands[index]) {
    index++;
  }
  *is_live = index < step->operand_count;
  if (*is_live && step->gives_index) {
    floe_tensor **result = &self->slots[step->results + 1];
    FLOE_TRY(floe_pool_new(&self->context->pool, FLOE_INT32, FLOE_SCALAR, result));
    *(int32_t *)(*result)->data = index;
  }
  if (*is_live) {
    pass_value(self, step, index, 0);
  }
  return FLOE_OK;
}

// Whether there is another iteration.
static bool repeat(const activation *self, const floe_loop *loop) {
  bool continues = false;
  for (size_t i = 0; i < loop->carries.count; i++) {
    floe_carry carry = loop->carries.items[i];
    self->slots[carry.to] = self->slots[carry.from];
    self->slots[carry.from] = NULL;
    continues |= self->slots[carry.to] != NULL;
  }
  if (!continues) {
    drop(self, loop->invariants.items, loop->invariants.count);
  }
  return continues;
}

// Whether a Switch can go without the checks and conversions that surround a kernel.
static inline bool is_plain_switch(const activation *self, const floe_step *step) {
  const floe_tensor *predicate = self->operands[1];
  return predicate->dtype == FLOE_BOOL && predicate->shape.rank == 0 &&
         floe_tensor_is_loaded(predicate) && self->operands[0]->dtype == step->kernel.in_types[0];
}

static inline floe_status run_live_step(const activation *self, const floe_step *step) {
  if (step->kind == FLOE_STEP_PASS) {
    pass_value(self, step, 0, 0);
    return FLOE_OK;
  }
  if (step->kind == FLOE_STEP_SWITCH && is_plain_switch(self, step)) {
    pass_value(self, step, 0, *(const bool *)self->operands[1]->data);
    return FLOE_OK;
  }
  floe_tensor **results = &self->slots[step->results];
  floe_interceptor *interceptor = self->context->interceptor;
  if (interceptor) {
    return interceptor->run(interceptor, &step->kernel, self->context, self->operands, step->dying,
                            results);
  }
  return floe_kernel_run(&step->kernel, self->context, self->operands, step->dying, results);
}

static inline floe_status run_step(const activation *self, const floe_step *step) {
  bool is_live = gather_operands(self, step);
  if (step->kind == FLOE_STEP_MERGE) {
    FLOE_TRY(merge(self, step, &is_live));
  } else if (step->kind == FLOE_STEP_TRIGGER) {
    is_live = true;
  } else if (is_live) {
    FLOE_TRY(run_live_step(self, step));
  }
  if (step->token >= 0 && is_live) {
    self->slots[step->token] = self->program->token;
  }
  drop(self, step->drops, (size_t)step->drop_count);
  return FLOE_OK;
}

static inline floe_status spend_step(floe_context *context) {
  if (--context->steps_left < 0) {
    return floe_fail(FLOE_LIMIT, "it runs more ops than the limit of %d", FLOE_MAX_LOAD_STEPS);
  }
  if (context->failure && atomic_load_explicit(context->failure, memory_order_relaxed)) {
    return floe_fail(FLOE_CANCELLED, "another task has failed");
  }
  return floe_check_cancel(context->environment->cancel);
}

static floe_status run_steps(const activation *self, size_t begin, size_t end);

typedef struct {
  const floe_fork *fork;
  activation tasks[FLOE_MAX_TASKS];
  atomic_int started;
  atomic_int finished;
  _Alignas(128) _Atomic(floe_status) failure; // The first. Every step reads it.
} fork_job;

static floe_status run_task(activation *task, size_t begin, size_t end) {
  FLOE_TRY(
      FLOE_RESERVE(&task->context->scratch, task->operands, (size_t)task->program->max_operands));
  return run_steps(task, begin, end);
}

// Each thread takes the next task that has not started, whichever range it was given.
static void run_tasks(void *argument, int64_t begin, int64_t end, int worker) {
  (void)begin;
  (void)end;
  fork_job *job = argument;
  const floe_fork *fork = job->fork;
  for (int i; (i = job->started++) < fork->task_count; job->finished++) {
    activation task = job->tasks[i];
    floe_arena mark = task.context->scratch;
    floe_note_first_failure(&job->failure, run_task(&task, fork->starts[i], fork->starts[i + 1]));
    floe_arena_rewind(&task.context->scratch, &mark);
  }
  // A cancel's callback may answer only on the thread that started the run. So that thread keeps
  // asking until the others are done, and stops them by noting a failure.
  while (worker == 0 && job->finished < fork->task_count && !job->failure) {
    floe_note_first_failure(&job->failure,
                            floe_environment_poll(job->tasks[0].context->environment));
    sched_yield();
  }
}

// A task has only one thread. Where there are many more threads than tasks, loops over wide
// matrices are faster one after another, each with all threads. An interceptor and a count of steps
// both need the steps in turn.
static bool fork_pays(const activation *self, const floe_fork *fork) {
  const floe_context *context = self->context;
  int threads = floe_threads_count(context->machine.threads);
  bool counts_steps = context->steps_left <= FLOE_MAX_LOAD_STEPS;
  if (threads == 1 || context->interceptor || counts_steps) {
    return false;
  }
  bool pays = threads <= 2 * fork->task_count;
  for (size_t i = 0; !pays && i < fork->inputs.count; i++) {
    const floe_tensor *input = self->slots[fork->inputs.items[i]];
    pays = input && input->shape.rank == 2 && input->count < WIDE_STATE;
  }
  return pays;
}

static floe_status run_fork(const activation *self, const floe_fork *fork) {
  if (!fork_pays(self, fork)) {
    return run_steps(self, fork->starts[0], fork->starts[fork->task_count]);
  }
  fork_job job = {fork};
  for (int i = 0; i < fork->task_count; i++) {
    job.tasks[i] = *self;
    FLOE_TRY(floe_context_helper(self->context, i, &job.tasks[i].context));
    job.tasks[i].context->failure = &job.failure;
  }
  floe_parallel(self->context->machine.threads, fork->task_count, 1, run_tasks, &job);
  return job.failure;
}

static floe_status run_steps(const activation *self, size_t begin, size_t end) {
  const floe_step *steps = self->program->steps;
  for (size_t i = begin; i < end;) {
    const floe_step *step = &steps[i++];
    FLOE_TRY(spend_step(self->context));
    if (step->kind < FLOE_STEP_REPEAT) {
      FLOE_TRY_AT(step->kernel.node, run_step(self, step));
    } else if (step->kind == FLOE_STEP_REPEAT) {
      i = repeat(self, step->loop) ? step->loop->first_step : i;
    } else {
      FLOE_TRY(run_fork(self, step->fork));
      drop(self, step->drops, (size_t)step->drop_count);
      i = step->fork->starts[step->fork->task_count];
    }
  }
  return FLOE_OK;
}

static inline floe_status fetch(const activation *self, const floe_fetch *what,
                                floe_tensor **result) {
  floe_tensor *tensor = read_slot(self, what->slot);
  FLOE_REQUIRE(tensor, "'%s:%d' has no value, since it is in a branch that was not taken",
               what->value->node->name, what->value->index);
  if (tensor->dtype == FLOE_RESOURCE && what->value->dtype != FLOE_RESOURCE && tensor->object &&
      tensor->object->class == &floe_variable_class) {
    FLOE_TRY(floe_variable_read((floe_variable *)tensor->object, result));
    drop(self, &what->slot, what->empties_slot);
  } else if (what->empties_slot) {
    *result = tensor;
    self->slots[what->slot] = NULL;
  } else {
    *result = floe_tensor_retain(tensor);
  }
  return FLOE_OK;
}

// On failure, what was fetched is still the caller's to release.
static inline floe_status run_and_fetch(const activation *self, size_t first_step,
                                        floe_fetches fetches, floe_tensor **results) {
  const floe_program *program = self->program;
  drop(self, program->unused_feeds.items, program->unused_feeds.count);
  FLOE_TRY(spend_step(self->context));
  FLOE_TRY(run_steps(self, first_step, program->step_count));
  for (const floe_fetch *what = fetches.items; what < fetches.items + fetches.count; what++) {
    FLOE_TRY(fetch(self, what, &results[what->index]));
  }
  return FLOE_OK;
}

// Takes over `arguments` even on failure, unless that is NULL.
static floe_status activate(activation *self, floe_tensor **arguments) {
  const floe_program *program = self->program;
  size_t slot_count = (size_t)program->slot_count;
  floe_status status =
      self->context->depth > FLOE_MAX_CALL_DEPTH
          ? floe_fail(FLOE_LIMIT, "calls nest deeper than the limit of %d", FLOE_MAX_CALL_DEPTH)
          : FLOE_NEW(&self->context->scratch, self->slots,
                     slot_count + (size_t)program->max_operands);
  for (size_t i = 0; arguments && i < program->request.feeds.count; i++) {
    if (status) {
      floe_tensor_release(arguments[i]);
    } else {
      self->slots[i] = arguments[i];
    }
    arguments[i] = NULL;
  }
  self->operands = status ? NULL : self->slots + slot_count;
  return status;
}

static void deactivate(const activation *self, bool has_failed) {
  const floe_program *program = self->program;
  for (int slot = 0; self->slots && has_failed && slot < program->slot_count; slot++) {
    drop(self, &slot, 1);
  }
  drop(self, program->kept.items, has_failed ? 0 : program->kept.count);
}

floe_status floe_program_call(const floe_callee *callee, floe_context *context,
                              floe_tensor **arguments, floe_tensor **results) {
  const floe_program *program = (const floe_program *)callee;
  floe_arena mark = context->scratch;
  activation self = {program, context};
  context->depth++;
  floe_status status = activate(&self, arguments);
  for (size_t i = 0; i < program->fetches.count; i++) {
    results[i] = NULL;
  }
  if (!status) {
    status = run_and_fetch(&self, 0, program->fetches, results);
  }
  context->depth--;
  deactivate(&self, status != FLOE_OK);
  for (size_t i = 0; status && i < program->fetches.count; i++) {
    floe_tensor_clear(&results[i]);
  }
  floe_arena_rewind(&context->scratch, &mark);
  return status;
}

static inline floe_status test_condition(const activation *test, floe_tensor *const *values,
                                         bool *continues) {
  const floe_program *program = test->program;
  floe_tensor *condition = NULL;
  for (size_t i = 0; i < program->used_feeds.count; i++) {
    int slot = program->used_feeds.items[i];
    test->slots[slot] = floe_tensor_retain(values[slot]);
  }
  FLOE_TRY(run_and_fetch(test, 0, program->fetches, &condition));
  drop(test, program->kept.items, program->kept.count);
  floe_status status = floe_tensor_truth(condition, continues);
  floe_pool_release(&test->context->pool, condition);
  return status;
}

// Between iterations the loop's values lie in the slots of the body's arguments, and `next` is
// empty.
static floe_status run_iterations(const activation *test, const activation *body,
                                  floe_tensor **next) {
  const floe_program *program = body->program;
  floe_fetches carried = program->carried;
  for (size_t first_step = 0;; first_step = program->first_varying_step) {
    bool continues = false;
    FLOE_TRY(test_condition(test, body->slots, &continues));
    if (!continues) {
      return FLOE_OK;
    }
    FLOE_TRY(run_and_fetch(body, first_step, carried, next));
    for (const floe_fetch *what = carried.items; what < carried.items + carried.count; what++) {
      body->slots[what->index] = next[what->index];
      next[what->index] = NULL;
    }
  }
}

static floe_status run_loop(activation *test, activation *body, floe_tensor **values) {
  FLOE_TRY(activate(body, values));
  FLOE_TRY(activate(test, NULL));
  return run_iterations(test, body, values);
}

floe_status floe_program_repeat(const floe_callee *callee, const floe_callee *condition,
                                floe_context *context, floe_tensor **values) {
  floe_arena mark = context->scratch;
  activation body = {(const floe_program *)callee, context};
  activation test = {(const floe_program *)condition, context};
  context->depth++;
  floe_status status = run_loop(&test, &body, values);
  context->depth--;
  for (size_t i = 0; !status && i < body.program->request.feeds.count; i++) {
    values[i] = body.slots[i];
    body.slots[i] = NULL;
  }
  deactivate(&test, status != FLOE_OK);
  deactivate(&body, status != FLOE_OK);
  floe_arena_rewind(&context->scratch, &mark);
  return status;
}

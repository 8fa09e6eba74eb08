// One run of a callable.

#include "base/system.h"
#include "ops/state/fed_path.h"
#include "session/boundary.h"
#include "session/callable.h"
#include "session/invalidation.h"
#include "session/runtime.h"
#include "session/specs.h"

// All that can stop a run with options of its own.
typedef struct {
  const floe_cancel *session_cancel;
  const floe_cancel *run_cancel;
  double deadline; // 0 for none.
} stop_conditions;

static double seconds_now(void) {
  return (double)floe_nanoseconds() * 1e-9;
}

static bool is_past_deadline(const stop_conditions *stop) {
  return stop->deadline > 0 && seconds_now() > stop->deadline;
}

static bool should_stop(void *argument) {
  const stop_conditions *stop = argument;
  return floe_is_cancelled(stop->session_cancel) || floe_is_cancelled(stop->run_cancel) ||
         is_past_deadline(stop);
}

static floe_status run_in_context(floe_executable *executable, floe_context *context,
                                  floe_tensor *const *inputs, floe_tensor **outputs) {
  floe_tensor **feeds;
  FLOE_TRY(FLOE_NEW(&context->scratch, feeds, executable->inputs.count));
  for (size_t i = 0; i < executable->inputs.count; i++) {
    floe_tensor *input = inputs[i] ? inputs[i] : executable->defaults[i];
    FLOE_TRY(floe_input_admit(&executable->inputs.items[i], input, &feeds[i]));
    FLOE_TRY(floe_arena_own(&context->scratch, feeds[i], floe_tensor_disown));
  }
  FLOE_TRY(floe_batch_run(&executable->batch, executable->plan, context, feeds, outputs));
  floe_status status = FLOE_OK;
  for (size_t i = 0; !status && i < executable->outputs.count; i++) {
    status = floe_result_detach(executable->outputs.items[i].key, &outputs[i]);
    floe_pool_expect_return(&context->pool, outputs[i]);
  }
  for (size_t i = 0; status && i < executable->outputs.count; i++) {
    floe_tensor_clear(&outputs[i]);
  }
  return status;
}

static floe_status run_in_environment(floe_session *session, floe_executable *executable,
                                      const floe_environment *environment,
                                      floe_interceptor *interceptor, floe_tensor *const *inputs,
                                      floe_tensor **outputs) {
  floe_context_cache *contexts = executable->unit->runtime->contexts;
  floe_context *context;
  FLOE_TRY(floe_context_cache_take(contexts, environment, &context));
  context->interceptor = interceptor;
  floe_arena mark = context->scratch;
  floe_status status = run_in_context(executable, context, inputs, outputs);
  floe_arena_rewind(&context->scratch, &mark);
  floe_context_cache_give_back(contexts, context);
  floe_invalidate_readers(session, executable);
  return status;
}

static floe_status run_executable(floe_session *session, floe_executable *executable,
                                  const floe_run_options *options, floe_interceptor *interceptor,
                                  floe_tensor *const *inputs, floe_tensor **outputs) {
  const floe_environment *shared = &executable->unit->environment;
  if (!options || (!options->cancel && options->timeout == 0 && !options->allows_file_ops)) {
    return run_in_environment(session, executable, shared, interceptor, inputs, outputs);
  }
  FLOE_REQUIRE(options->timeout >= 0, "the timeout cannot be %g seconds", options->timeout);
  stop_conditions stop = {shared->cancel, options->cancel};
  if (options->timeout > 0) {
    stop.deadline = seconds_now() + options->timeout;
  }
  floe_environment own = *shared;
  floe_cancel stopper = {.callback = should_stop, .argument = &stop};
  if (options->cancel || options->timeout > 0) {
    own.cancel = &stopper;
  }
  FLOE_SCOPED_ARENA(arena);
  if (options->allows_file_ops) {
    FLOE_TRY(floe_lend_fed_paths(&arena, inputs, executable->inputs.count, &own));
  }
  floe_status status = run_in_environment(session, executable, &own, interceptor, inputs, outputs);
  if (floe_status_code(status) == FLOE_CANCELLED && is_past_deadline(&stop)) {
    floe_status_free(status);
    return floe_fail(FLOE_TIMED_OUT, "the run took longer than its %g seconds", options->timeout);
  }
  return status;
}

// Whether input `index` is left out, and has a default that is no constant.
static bool needs_computed_default(const floe_executable *executable, floe_tensor *const *inputs,
                                   size_t index) {
  return !inputs[index] && executable->inputs.items[index].has_default &&
         !executable->defaults[index];
}

// A default that is computed, such as zeros for each row of another input, takes the callable that
// does not feed that input.
static floe_status run_with_fewer_inputs(floe_callable *callable, const floe_executable *executable,
                                         const floe_run_options *options,
                                         floe_interceptor *interceptor, floe_tensor *const *inputs,
                                         floe_tensor **outputs) {
  FLOE_SCOPED_ARENA(scratch);
  bool *is_left_out;
  FLOE_VECTOR(floe_tensor *) fed = {0};
  FLOE_TRY(FLOE_NEW(&scratch, is_left_out, callable->inputs.count));
  for (size_t i = 0; i < callable->inputs.count; i++) {
    is_left_out[i] = needs_computed_default(executable, inputs, i);
    if (!is_left_out[i]) {
      FLOE_TRY(FLOE_PUSH(&scratch, &fed, inputs[i]));
    }
  }
  floe_selection selection = callable->selection;
  selection.skips_unfit_settings = true;
  FLOE_TRY(floe_specs_keys(&scratch, callable->inputs, is_left_out, &selection.inputs));
  floe_callable *other;
  FLOE_TRY_IN(floe_callable_obtain(callable->session, &selection, &other),
              "computing the default of an input that is not fed");
  floe_status status =
      floe_callable_run_intercepted(other, options, interceptor, fed.items, outputs);
  floe_callable_release(other);
  return status;
}

floe_status floe_callable_run_intercepted(floe_callable *callable, const floe_run_options *options,
                                          floe_interceptor *interceptor, floe_tensor *const *inputs,
                                          floe_tensor **outputs) {
  for (size_t i = 0; i < callable->outputs.count; i++) {
    outputs[i] = NULL;
  }
  floe_executable *executable;
  FLOE_TRY(floe_callable_executable(callable, &executable));
  bool computes_defaults = false;
  for (size_t i = 0; i < callable->inputs.count; i++) {
    computes_defaults |= needs_computed_default(executable, inputs, i);
  }
  floe_status status =
      computes_defaults
          ? run_with_fewer_inputs(callable, executable, options, interceptor, inputs, outputs)
          : run_executable(callable->session, executable, options, interceptor, inputs, outputs);
  floe_object_release(executable);
  return status;
}

floe_status floe_callable_run(floe_callable *callable, const floe_run_options *options,
                              floe_tensor *const *inputs, size_t input_count, floe_tensor **outputs,
                              size_t output_count) {
  if (input_count == callable->inputs.count && output_count == callable->outputs.count) {
    return floe_callable_run_intercepted(callable, options, NULL, inputs, outputs);
  }
  for (size_t i = 0; i < output_count; i++) {
    outputs[i] = NULL;
  }
  return floe_fail(FLOE_INVALID,
                   "the callable has %zu inputs and %zu outputs, and is given %zu and %zu",
                   callable->inputs.count, callable->outputs.count, input_count, output_count);
}

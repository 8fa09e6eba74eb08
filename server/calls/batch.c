// Whatever goes wrong with a batch, its calls are run again one by one. So a bad request fails
// alone, and an output without a row for each input row is never cut up.

#include "calls/batch.h"

#include <math.h>

#include "calls/completion.h"

// Batching is right only if each row of the outputs follows from the same row of the inputs. So in
// this many of a signature's first batches, one call also runs alone, and must get the same.
#define CHECKED_BATCHES 4
// Of an output's largest value. Kernels may sum in another order for another number of rows.
#define ROUNDING 1e-3
// Of floe_tensor_dims.
#define MAX_RANK 12

typedef struct batch {
  call_list calls;
  int64_t count;
  int64_t rows;
  int64_t padded_rows;
  inference whole;
} batch;

static size_t row_bytes(const floe_tensor *tensor) {
  return (size_t)(floe_tensor_count(tensor) / floe_tensor_dims(tensor)[0]) *
         floe_dtype_size(floe_tensor_dtype(tensor));
}

int64_t batch_rows_of(const call *request) {
  const inference *run = &request->inference;
  const signature *chosen = run->signature;
  if (chosen->mixes_rows || floe_callable_changes_state(chosen->callable)) {
    return 0;
  }
  int64_t rows = 0;
  for (size_t i = 0; i < chosen->inputs.count; i++) {
    const floe_tensor *input = run->inputs[i];
    if (!input) {
      continue;
    }
    if (floe_tensor_rank(input) == 0 || floe_tensor_count(input) == 0 ||
        (rows > 0 && floe_tensor_dims(input)[0] != rows)) {
      return 0;
    }
    rows = floe_tensor_dims(input)[0];
  }
  return rows <= request->servable->batching.max_rows ? rows : 0;
}

// Either may be NULL.
static bool have_like_rows(const floe_tensor *a, const floe_tensor *b) {
  if (!a || !b) {
    return a == b;
  }
  int rank = floe_tensor_rank(a);
  return rank == floe_tensor_rank(b) && memcmp(floe_tensor_dims(a) + 1, floe_tensor_dims(b) + 1,
                                               (size_t)(rank - 1) * sizeof(int64_t)) == 0;
}

static bool can_run_together(const inference *a, const inference *b) {
  if (a->signature != b->signature || !a->is_wanted != !b->is_wanted) {
    return false;
  }
  if (a->is_wanted && memcmp(a->is_wanted, b->is_wanted, a->signature->outputs.count) != 0) {
    return false;
  }
  for (size_t i = 0; i < a->signature->inputs.count; i++) {
    if (!have_like_rows(a->inputs[i], b->inputs[i])) {
      return false;
    }
  }
  return true;
}

// A copy of `rows` rows at `data`, which are like those of `model`.
static rpc_error *make_rows(const floe_tensor *model, int64_t rows, const void *data,
                            floe_tensor **made) {
  int64_t dims[MAX_RANK];
  int rank = floe_tensor_rank(model);
  memcpy(dims, floe_tensor_dims(model), (size_t)rank * sizeof *dims);
  dims[0] = rows;
  return from_status(floe_tensor_create(floe_tensor_dtype(model), rank, dims, data, made));
}

// Padding repeats the first row, which is sure to be valid if any is.
static rpc_error *stack_input(batch *group, size_t index) {
  FLOE_SCOPED_BUFFER(elements);
  const floe_tensor *first = TAILQ_FIRST(&group->calls)->inference.inputs[index];
  if (!first) {
    return NULL;
  }
  size_t size = row_bytes(first);
  floe_buffer_grow(&elements, size * (size_t)group->padded_rows);
  const call *member;
  TAILQ_FOREACH(member, &group->calls, in_list) {
    const floe_tensor *input = member->inference.inputs[index];
    floe_buffer_append(&elements, floe_tensor_data(input),
                       size * (size_t)floe_tensor_dims(input)[0]);
  }
  for (int64_t row = group->rows; row < group->padded_rows; row++) {
    floe_buffer_append(&elements, floe_tensor_data(first), size);
  }
  TRY(check_buffer(&elements));
  return make_rows(first, group->padded_rows, elements.data, &group->whole.inputs[index]);
}

static rpc_error *split_output(batch *group, size_t index) {
  const floe_tensor *output = group->whole.outputs[index];
  if (!output) {
    return NULL;
  }
  if (floe_tensor_rank(output) == 0 || floe_tensor_dims(output)[0] != group->padded_rows) {
    group->whole.signature->mixes_rows = true;
    return fail(RPC_FAILED_PRECONDITION, "an output has no row for each row of the inputs");
  }
  const char *next = floe_tensor_data(output);
  call *member;
  TAILQ_FOREACH(member, &group->calls, in_list) {
    int64_t rows = member->batch.own_rows;
    TRY(make_rows(output, rows, next, &member->inference.outputs[index]));
    next += next ? (size_t)rows * row_bytes(output) : 0;
  }
  return NULL;
}

static double real_at(const floe_tensor *tensor, int64_t index) {
  const void *data = floe_tensor_data(tensor);
  return floe_tensor_dtype(tensor) == FLOE_FLOAT32 ? ((const float *)data)[index]
                                                   : ((const double *)data)[index];
}

static bool are_close(const floe_tensor *a, const floe_tensor *b) {
  double largest = 0;
  for (int64_t i = 0; i < floe_tensor_count(a); i++) {
    largest = isfinite(real_at(a, i)) ? fmax(largest, fabs(real_at(a, i))) : largest;
  }
  for (int64_t i = 0; i < floe_tensor_count(a); i++) {
    double x = real_at(a, i);
    double y = real_at(b, i);
    if (!(x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= ROUNDING * largest)) {
      return false;
    }
  }
  return true;
}

// Either may be NULL.
static bool agree(const floe_tensor *a, const floe_tensor *b) {
  if (!have_like_rows(a, b)) {
    return false;
  }
  if (!a) {
    return true;
  }
  floe_dtype dtype = floe_tensor_dtype(a);
  int64_t count = floe_tensor_count(a);
  if (count != floe_tensor_count(b) || count == 0) {
    return count == floe_tensor_count(b);
  }
  if (dtype == FLOE_FLOAT32 || dtype == FLOE_FLOAT64) {
    return are_close(a, b);
  }
  if (dtype != FLOE_STRING) {
    return memcmp(floe_tensor_data(a), floe_tensor_data(b),
                  (size_t)count * floe_dtype_size(dtype)) == 0;
  }
  const floe_bytes *first = floe_tensor_data(a);
  const floe_bytes *second = floe_tensor_data(b);
  for (int64_t i = 0; i < count; i++) {
    if (!bytes_equal(first[i], second[i])) {
      return false;
    }
  }
  return true;
}

// Whether the first and the last call have the same inputs, so that mixing them may not show.
static bool is_uniform(const batch *group) {
  const inference *first = &TAILQ_FIRST(&group->calls)->inference;
  const inference *last = &TAILQ_LAST(&group->calls, call_list)->inference;
  for (size_t i = 0; i < first->signature->inputs.count; i++) {
    if (!agree(first->inputs[i], last->inputs[i])) {
      return false;
    }
  }
  return true;
}

static rpc_error *compare_with_lone_run(const call *member, const floe_run_options *options) {
  const inference *batched = &member->inference;
  size_t count = batched->signature->outputs.count;
  inference alone = *batched;
  alone.outputs = allocate(count, sizeof(void *));
  rpc_error *error = inference_run(&alone, options);
  for (size_t i = 0; i < count; i++) {
    if (!error && !agree(batched->outputs[i], alone.outputs[i])) {
      batched->signature->mixes_rows = true;
      error =
          fail(RPC_FAILED_PRECONDITION, "a request's result depends on the others in its batch");
    }
    floe_tensor_release(alone.outputs[i]);
  }
  free(alone.outputs);
  return error;
}

// A uniform batch is checked only if it is the very first, and counts for no other.
static rpc_error *check_independence(const batch *group, const floe_run_options *options) {
  signature *chosen = group->whole.signature;
  int checked = chosen->batches_checked;
  if (group->count == 1 || checked >= CHECKED_BATCHES || (checked > 0 && is_uniform(group))) {
    return NULL;
  }
  TRY(compare_with_lone_run(TAILQ_FIRST(&group->calls), options));
  TRY(compare_with_lone_run(TAILQ_LAST(&group->calls, call_list), options));
  chosen->batches_checked++;
  return NULL;
}

static rpc_error *run_stacked(batch *group, const floe_run_options *options) {
  const inference *first = &TAILQ_FIRST(&group->calls)->inference;
  signature *chosen = first->signature;
  TRY(inference_start(&group->whole, first->servable, chosen));
  if (first->is_wanted) {
    group->whole.is_wanted = memcpy(allocate(chosen->outputs.count, sizeof(bool)), first->is_wanted,
                                    chosen->outputs.count);
  }
  for (size_t i = 0; i < chosen->inputs.count; i++) {
    TRY(stack_input(group, i));
  }
  TRY(inference_run(&group->whole, options));
  signature_note_time(chosen, group->whole.seconds / (double)group->count);
  for (size_t i = 0; i < chosen->outputs.count; i++) {
    TRY(split_output(group, i));
  }
  return check_independence(group, options);
}

static bool is_abandoned(void *argument) {
  const call *member;
  TAILQ_FOREACH(member, &((const batch *)argument)->calls, in_list) {
    if (!member->is_cancelled) {
      return false;
    }
  }
  return true;
}

// Returns whether every call has its outputs.
static bool run_together(batch *group) {
  double deadline = 0;
  call *member;
  TAILQ_FOREACH(member, &group->calls, in_list) {
    deadline = fmax(deadline, member->deadline);
  }
  floe_run_options options = call_options(deadline, is_abandoned, group);
  rpc_error *error = run_stacked(group, &options);
  call_options_free(&options);
  const inference *whole = &group->whole;
  if (error && whole->signature->mixes_rows) {
    log_line("%s version %" PRId64 " runs its signature '%s' without batching: %s",
             whole->servable->name, whole->servable->version, whole->signature->key,
             error->message);
  }
  TAILQ_FOREACH(member, &group->calls, in_list) {
    member->run_seconds = whole->seconds;
    for (size_t i = 0; error && i < whole->signature->outputs.count; i++) {
      floe_tensor_release(member->inference.outputs[i]);
      member->inference.outputs[i] = NULL;
    }
  }
  bool has_worked = !error;
  free(error);
  inference_clear(&group->whole);
  return has_worked;
}

static rpc_error *finish_call(call *member, bool has_outputs) {
  if (!has_outputs) {
    TRY(call_check_wanted(member));
    TRY(call_run(member));
  }
  return call_encode(member);
}

static int64_t padded_size(const batching_config *config, int64_t rows) {
  for (size_t i = 0; i < config->allowed_size_count && rows > 0; i++) {
    if (config->allowed_sizes[i] >= rows) {
      return config->allowed_sizes[i];
    }
  }
  return rows;
}

static void move_call(call_list *calls, call *member, int64_t rows, batch *group) {
  TAILQ_REMOVE(calls, member, in_list);
  TAILQ_INSERT_TAIL(&group->calls, member, in_list);
  member->batch.own_rows = rows;
  member->queued_seconds = now() - member->start;
  group->count++;
  group->rows += rows;
}

// Moves the first call into `group`, with all that fit beside it.
static void take_batch(call_list *calls, batch *group) {
  call *first = TAILQ_FIRST(calls);
  const batching_config *config = &first->servable->batching;
  move_call(calls, first, batch_rows_of(first), group);
  for (call *other = TAILQ_FIRST(calls), *next; other && first->batch.own_rows > 0; other = next) {
    next = TAILQ_NEXT(other, in_list);
    int64_t rows = batch_rows_of(other);
    if (rows > 0 && group->rows + rows <= config->max_rows &&
        can_run_together(&first->inference, &other->inference)) {
      move_call(calls, other, rows, group);
    }
  }
  group->padded_rows = padded_size(config, group->rows);
}

void batch_run_all(call_list *calls) {
  while (!TAILQ_EMPTY(calls)) {
    batch group = {TAILQ_HEAD_INITIALIZER(group.calls)};
    take_batch(calls, &group);
    bool needs_stacking = group.count > 1 || group.padded_rows > group.rows;
    bool has_outputs = needs_stacking && run_together(&group);
    call *member = TAILQ_FIRST(&group.calls);
    if (has_outputs || !needs_stacking) {
      member->batch.rows = group.rows;
      member->batch.padding = group.padded_rows - group.rows;
    }
    for (call *next; member; member = next) {
      next = TAILQ_NEXT(member, in_list);
      member->error = finish_call(member, has_outputs);
      completion_post(member);
    }
  }
}

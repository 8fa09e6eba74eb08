#include "runtime/batch_parts.h"

#include "analysis/batch.h"
#include "kernels/math/copy.h"

// A part is fed at least this many elements, so that its ops are long beside what starts them.
#define FEWEST_ELEMENTS 65536
// And at least one for this many weights, so that reading them does not take much of its time.
#define WEIGHTS_PER_ELEMENT 256
// Parts are not worth it if threads would then idle for more than one part in this many.
#define IDLE_LIMIT 10
// Weights are packed at their second use, and until that is done other threads would read them
// unpacked, which rounds differently. So that results do not depend on timing, a plan's first parts
// run one at a time.
#define PARTS_IN_TURN 2

typedef struct {
  const floe_batch_facts *batch;
  const floe_plan *plan;
  floe_tensor *const *feeds;
  int64_t rows;
  int64_t parts;
  floe_tensor **results;   // Those of each part.
  floe_context **contexts; // One for each thread.
  atomic_int_fast64_t next_part;
  _Alignas(128) _Atomic(floe_status) failure; // The first. Every step reads it.
} job;

floe_status floe_batch_analyze(const floe_plan_request *request, floe_batch_facts *batch) {
  FLOE_SCOPED_ARENA(scratch);
  *batch = (floe_batch_facts){NULL, request->feeds.count, request->fetches.count};
  bool are_independent;
  FLOE_TRY(floe_find_independent_rows(request->graph, request->feeds, request->fetches, &scratch,
                                      &are_independent));
  if (!are_independent || request->targets.count) {
    return FLOE_OK;
  }
  bool *has_rows;
  FLOE_TRY(FLOE_NEW(&request->graph->module->arena, has_rows, batch->feed_count));
  for (size_t i = 0; i < batch->feed_count; i++) {
    has_rows[i] = floe_feed_has_rows(request->feeds.items[i]);
  }
  batch->has_rows = has_rows;
  FLOE_EACH_NODE (node, request->graph) {
    const floe_tensor *constant = node->output_count ? floe_value_constant(node->outputs) : NULL;
    batch->weight_count += constant ? constant->count : 0;
  }
  return FLOE_OK;
}

// Sets the job's rows and parts. With fewer than two parts, the batch is to run whole.
static void divide(job *self, int64_t threads) {
  const floe_batch_facts *batch = self->batch;
  int64_t elements = 0;
  for (size_t i = 0; i < batch->feed_count; i++) {
    if (batch->has_rows[i]) {
      if (self->feeds[i]->count == 0 ||
          (self->rows && self->rows != self->feeds[i]->shape.dims[0])) {
        return;
      }
      self->rows = self->feeds[i]->shape.dims[0];
      elements += self->feeds[i]->count;
    }
  }
  int64_t fewest = FLOE_MAX(FEWEST_ELEMENTS, batch->weight_count / WEIGHTS_PER_ELEMENT);
  if (elements < 2 * fewest) {
    return;
  }
  int64_t parts = self->rows / floe_divide_up(fewest, elements / self->rows);
  int64_t idle = (threads - parts % threads) % threads;
  self->parts = idle * IDLE_LIMIT <= parts ? parts : 0;
}

static int64_t first_row(const job *self, int64_t part) {
  return part * (self->rows / self->parts) + FLOE_MIN(part, self->rows % self->parts);
}

static floe_status cut_feeds(const job *self, int64_t part, floe_arena *arena, floe_tensor ***cut) {
  FLOE_TRY(FLOE_NEW(arena, *cut, self->batch->feed_count));
  for (size_t i = 0; i < self->batch->feed_count; i++) {
    floe_tensor *whole = self->feeds[i];
    (*cut)[i] = whole;
    if (self->batch->has_rows[i]) {
      floe_shape shape = whole->shape;
      shape.dims[0] = first_row(self, part + 1) - first_row(self, part);
      int64_t offset = first_row(self, part) * (whole->count / self->rows);
      FLOE_TRY(floe_tensor_view(whole, offset, &shape, &(*cut)[i]));
      FLOE_TRY(floe_arena_own(arena, (*cut)[i], floe_tensor_disown));
    }
  }
  return FLOE_OK;
}

static floe_tensor **results_of(const job *self, int64_t part) {
  return self->results + part * (int64_t)self->batch->fetch_count;
}

static floe_status run_part(const job *self, int64_t part, floe_context *context) {
  floe_arena mark = context->scratch;
  floe_tensor **feeds;
  floe_status status = cut_feeds(self, part, &context->scratch, &feeds);
  if (!status) {
    status = floe_plan_run(self->plan, context, feeds, results_of(self, part));
  }
  floe_arena_rewind(&context->scratch, &mark);
  return status;
}

// Each thread takes the next part that has not started, whichever range it was given.
static void take_parts(void *argument, int64_t begin, int64_t end, int worker) {
  (void)begin;
  (void)end;
  job *self = argument;
  for (int64_t part; !self->failure && (part = self->next_part++) < self->parts;) {
    floe_note_first_failure(&self->failure, run_part(self, part, self->contexts[worker]));
  }
}

static floe_status run_parts(job *self, floe_batch_facts *batch, floe_context *context) {
  for (; batch->parts_in_turn < PARTS_IN_TURN && self->next_part < self->parts; self->next_part++) {
    FLOE_TRY(run_part(self, self->next_part, context));
    batch->parts_in_turn++;
  }
  floe_threads *threads = context->machine.threads;
  int count = floe_threads_count(threads);
  FLOE_TRY(FLOE_NEW(&context->scratch, self->contexts, count));
  for (int i = 0; i < count; i++) {
    FLOE_TRY(floe_context_helper(context, i, &self->contexts[i]));
    self->contexts[i]->failure = &self->failure;
  }
  floe_threads_begin_run(threads);
  floe_parallel(threads, count, 1, take_parts, self);
  floe_threads_end_run(threads);
  return self->failure;
}

static floe_status join_results(const job *self, size_t fetch, floe_context *context,
                                floe_tensor **whole) {
  floe_shape shape = self->results[fetch]->shape;
  shape.dims[0] = self->rows;
  FLOE_TRY(floe_pool_new(&context->pool, self->results[fetch]->dtype, &shape, whole));
  char *target = (*whole)->data;
  for (int64_t part = 0; part < self->parts; part++) {
    const floe_tensor *result = results_of(self, part)[fetch];
    int64_t size = (int64_t)floe_tensor_size(result);
    assert(size * self->rows ==
           (int64_t)floe_tensor_size(*whole) * (first_row(self, part + 1) - first_row(self, part)));
    floe_copy_rows(&context->machine, 1, size, target, size, result->data, size);
    target += size;
  }
  return FLOE_OK;
}

static floe_status run_job(job *self, floe_batch_facts *batch, floe_context *context,
                           floe_tensor **fetches) {
  size_t count = (size_t)self->parts * batch->fetch_count;
  FLOE_TRY(FLOE_NEW(&context->scratch, self->results, count));
  memset(fetches, 0, batch->fetch_count * sizeof *fetches);
  floe_status status = run_parts(self, batch, context);
  for (size_t i = 0; !status && i < batch->fetch_count; i++) {
    status = join_results(self, i, context, &fetches[i]);
  }
  for (size_t i = 0; status && i < batch->fetch_count; i++) {
    floe_tensor_clear(&fetches[i]);
  }
  for (size_t i = 0; i < count; i++) {
    if (self->results[i]) {
      floe_pool_release(&context->pool, self->results[i]);
    }
  }
  return status;
}

floe_status floe_batch_run(floe_batch_facts *batch, const floe_plan *plan, floe_context *context,
                           floe_tensor *const *feeds, floe_tensor **fetches) {
  job self = {batch, plan, feeds};
  // An interceptor must see each op once, with the whole batch.
  if (batch->has_rows && !context->interceptor) {
    divide(&self, floe_threads_count(context->machine.threads));
  }
  if (self.parts < 2) {
    return floe_plan_run(plan, context, feeds, fetches);
  }
  floe_arena mark = context->scratch;
  floe_status status = run_job(&self, batch, context, fetches);
  floe_arena_rewind(&context->scratch, &mark);
  if (floe_status_code(status) != FLOE_INVALID) {
    return status;
  }
  // The message would name the shapes of a part, which the caller has never seen.
  floe_status_free(status);
  return floe_plan_run(plan, context, feeds, fetches);
}

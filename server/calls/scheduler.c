#include "calls/scheduler.h"

#include <math.h>

#include "calls/batch.h"
#include "calls/completion.h"
#include "program/settings.h"

#define WORKERS_PER_PROCESSOR 4
// Where no setting says, a queue is full once it has this many calls and this much work.
#define USUAL_QUEUE_CALLS 256
#define USUAL_QUEUE_SECONDS 1.0
// The weight of the newest call in a queue's average.
#define AVERAGE_WEIGHT 0.1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_cond_t has_arrival = PTHREAD_COND_INITIALIZER;      // For workers that fill a batch.
static TAILQ_HEAD(, servable) busy = TAILQ_HEAD_INITIALIZER(busy); // Those with waiting calls.
static int64_t runs_per_servable;
static pthread_t *workers;
static size_t worker_count;
static size_t max_workers;
static size_t sleeping_count;
static size_t woken_count; // Of the sleeping ones, those that have been signalled.
static bool should_stop;

static int64_t max_runs(const servable *model) {
  int64_t given = model->batching.max_concurrent;
  return given > 0 && given < runs_per_servable ? given : runs_per_servable;
}

static bool can_start_run(const servable *model) {
  return model->queue.waiting > 0 && model->queue.running < max_runs(model) &&
         !model->queue.is_gathering;
}

static bool is_full(const servable *model) {
  const call_queue *queue = &model->queue;
  int64_t limit =
      settings.max_queued_requests ? settings.max_queued_requests : model->batching.max_queued;
  if (limit > 0) {
    return queue->waiting >= limit;
  }
  double wait = (double)queue->waiting * queue->seconds_per_call / (double)max_runs(model);
  return queue->waiting >= USUAL_QUEUE_CALLS && (wait >= USUAL_QUEUE_SECONDS || wait == 0);
}

static void dequeue(call *request) {
  servable *model = request->servable;
  TAILQ_REMOVE(&model->queue.calls, request, in_list);
  request->is_queued = false;
  // A servable that still has calls goes behind the others.
  TAILQ_REMOVE(&busy, model, queue.in_busy_list);
  if (--model->queue.waiting > 0) {
    TAILQ_INSERT_TAIL(&busy, model, queue.in_busy_list);
  }
}

// The servable's next call, for which it waits until `time`; or NULL.
static call *take_for_batch(servable *model, double time) {
  pthread_mutex_lock(&lock);
  while (model->queue.waiting == 0 && now() < time && !should_stop) {
    wait_until(&has_arrival, &lock, time);
  }
  call *request = TAILQ_FIRST(&model->queue.calls);
  if (request) {
    dequeue(request);
  }
  pthread_mutex_unlock(&lock);
  return request;
}

static void *run_worker(void *unused);

// The caller holds the lock.
static void wake_worker(void) {
  if (sleeping_count > woken_count) {
    woken_count++;
    pthread_cond_signal(&has_work);
  } else if (worker_count < max_workers && !should_stop &&
             pthread_create(&workers[worker_count], NULL, run_worker, NULL) == 0) {
    worker_count++;
  }
}

static void end_gathering(servable *model) {
  pthread_mutex_lock(&lock);
  model->queue.is_gathering = false;
  if (can_start_run(model)) {
    wake_worker();
  }
  pthread_mutex_unlock(&lock);
}

static void run_alone(call *request) {
  request->error = call_check_wanted(request);
  if (!request->error) {
    request->error = call_execute(request);
  }
  completion_post(request);
}

// Decodes calls until they fill a batch, or the first has waited long enough, and runs them.
// Returns how many it took.
static int64_t run_batch(call *request) {
  servable *model = request->servable;
  double time = request->start + model->batching.timeout;
  call_list decoded = TAILQ_HEAD_INITIALIZER(decoded);
  int64_t count = 0;
  int64_t rows = 0;
  for (; request; count++) {
    if (request->method == API_MULTI_INFERENCE) {
      break;
    }
    request->error = call_check_wanted(request);
    if (!request->error) {
      request->error = call_decode(request);
    }
    if (request->error) {
      completion_post(request);
    } else {
      int64_t own_rows = batch_rows_of(request);
      rows += own_rows > 0 ? own_rows : model->batching.max_rows;
      // Waiting must not use up a call's time.
      time = fmin(time, (request->start + request->deadline) / 2);
      TAILQ_INSERT_TAIL(&decoded, request, in_list);
    }
    request = rows > 0 && rows < model->batching.max_rows ? take_for_batch(model, time) : NULL;
  }
  end_gathering(model);
  batch_run_all(&decoded);
  if (request) {
    run_alone(request);
    count++;
  }
  return count;
}

// Called and returns with the lock held.
static void serve_one_turn(servable *model) {
  call_queue *queue = &model->queue;
  call *request = TAILQ_FIRST(&queue->calls);
  dequeue(request);
  queue->running++;
  queue->is_gathering = settings.batches;
  servable_retain(model);
  pthread_mutex_unlock(&lock);

  double start = now();
  int64_t count = 1;
  if (settings.batches) {
    count = run_batch(request);
  } else {
    run_alone(request);
  }
  double seconds = (now() - start) / (double)count;

  pthread_mutex_lock(&lock);
  double weight = queue->seconds_per_call > 0 ? AVERAGE_WEIGHT : 1;
  queue->seconds_per_call += weight * (seconds - queue->seconds_per_call);
  queue->running--;
  // This worker may go on with another servable.
  if (can_start_run(model) && TAILQ_FIRST(&busy) != model) {
    wake_worker();
  }
  servable_release(model);
}

static void *run_worker(void *unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  while (!should_stop) {
    servable *model = TAILQ_FIRST(&busy);
    while (model && !can_start_run(model)) {
      model = TAILQ_NEXT(model, queue.in_busy_list);
    }
    if (model) {
      serve_one_turn(model);
      continue;
    }
    sleeping_count++;
    while (woken_count == 0 && !should_stop) {
      pthread_cond_wait(&has_work, &lock);
    }
    woken_count -= woken_count > 0;
    sleeping_count--;
  }
  pthread_mutex_unlock(&lock);
  return NULL;
}

void scheduler_start(int processors) {
  // With two at least, one long run does not hold up a whole model.
  runs_per_servable = processors > 2 ? processors : 2;
  int64_t given =
      settings.rest_threads > settings.grpc_threads ? settings.rest_threads : settings.grpc_threads;
  max_workers = (size_t)(given > 0 ? given : WORKERS_PER_PROCESSOR * (int64_t)processors);
  workers = allocate(max_workers, sizeof *workers);
}

rpc_error *scheduler_submit(call *request) {
  servable *model = request->servable;
  call_queue *queue = &model->queue;
  pthread_mutex_lock(&lock);
  bool has_room = !is_full(model);
  if (has_room) {
    request->is_queued = true;
    TAILQ_INSERT_TAIL(&queue->calls, request, in_list);
    if (queue->waiting++ == 0) {
      TAILQ_INSERT_TAIL(&busy, model, queue.in_busy_list);
    }
    if (queue->is_gathering) {
      pthread_cond_broadcast(&has_arrival);
    } else if (queue->running + queue->waiting <= max_runs(model)) {
      wake_worker();
    }
  }
  pthread_mutex_unlock(&lock);
  return has_room ? NULL : fail(RPC_UNAVAILABLE, "the queue of model '%s' is full", model->name);
}

bool scheduler_withdraw(call *request) {
  pthread_mutex_lock(&lock);
  bool was_queued = request->is_queued;
  if (was_queued) {
    dequeue(request);
  }
  pthread_mutex_unlock(&lock);
  return was_queued;
}

void scheduler_stop(void) {
  pthread_mutex_lock(&lock);
  should_stop = true;
  pthread_cond_broadcast(&has_work);
  pthread_cond_broadcast(&has_arrival);
  pthread_mutex_unlock(&lock);
  for (size_t i = 0; i < worker_count; i++) {
    pthread_join(workers[i], NULL);
  }
  free(workers);
}

// Passes chunks of records among the runtime's threads.
//
// Each thread reads a chunk, scores it, and delivers all that is ready. So reading, running and
// writing overlap, and each run has a thread to itself, which is the most work per second. Chunks
// go round a ring, whose size bounds the memory and lets a thread go on while an earlier chunk is
// still being scored.

#include <pthread.h>

#include "api/model.h"
#include "score/job.h"
#include "session/runtime.h"

#define CHUNKS_PER_THREAD 3

typedef struct {
  floe_arena arena;
  floe_records records;
  floe_buffer *buffers;
  floe_tally tally;
  floe_status failure;
  bool is_scored;
} chunk;

typedef struct {
  floe_job *job;
  chunk *ring;
  size_t ring_size;

  pthread_mutex_t reading; // Guards the job's reader, and these two.
  size_t chunks_read;
  bool has_read_all;

  pthread_mutex_t writing; // Guards the job's writer and tally, each `is_scored`, and these two.
  size_t chunks_written;
  floe_status failure; // The first, in the order of the rows.
  pthread_cond_t has_written;
} pipeline;

// False if the job has failed.
static bool wait_for_free_chunk(pipeline *self) {
  pthread_mutex_lock(&self->writing);
  while (!self->failure && self->chunks_read - self->chunks_written == self->ring_size) {
    pthread_cond_wait(&self->has_written, &self->writing);
  }
  bool is_going = !self->failure;
  pthread_mutex_unlock(&self->writing);
  return is_going;
}

// NULL at the end.
static chunk *read_chunk(pipeline *self) {
  floe_job *job = self->job;
  floe_read_limit limit = {job->chunk_rows, FLOE_CHUNK_OF_RECORDS,
                           job->fills_batches ? job->batch_size : 1};
  chunk *next = NULL;
  pthread_mutex_lock(&self->reading);
  if (!self->has_read_all && wait_for_free_chunk(self)) {
    next = &self->ring[self->chunks_read++ % self->ring_size];
    next->records = (floe_records){0};
    floe_arena_rewind(&next->arena, &(floe_arena){0});
    next->failure = floe_record_reader_read(&job->reader, limit, &next->arena, &next->records);
    self->has_read_all = next->failure || !next->records.count;
  }
  pthread_mutex_unlock(&self->reading);
  return next;
}

static floe_status deliver(floe_job *job, chunk *scored) {
  floe_status failure = scored->failure;
  scored->failure = FLOE_OK;
  scored->is_scored = false;
  FLOE_TRY(failure);
  FLOE_TRY(job->writer->deliver(job->writer, scored->buffers));
  for (size_t i = 0; i < job->writer->buffer_count; i++) {
    scored->buffers[i].size = 0;
  }
  floe_tally_merge(&job->tally, &scored->tally);
  return FLOE_OK;
}

static void deliver_ready_chunks(pipeline *self, chunk *scored) {
  pthread_mutex_lock(&self->writing);
  scored->is_scored = true;
  while (!self->failure && self->ring[self->chunks_written % self->ring_size].is_scored) {
    self->failure = deliver(self->job, &self->ring[self->chunks_written++ % self->ring_size]);
  }
  pthread_cond_broadcast(&self->has_written);
  pthread_mutex_unlock(&self->writing);
}

static void work(void *argument, int64_t begin, int64_t end, int worker) {
  (void)begin;
  (void)end;
  (void)worker;
  pipeline *self = argument;
  FLOE_SCOPED_ARENA(scratch);
  for (chunk *next; (next = read_chunk(self));) {
    if (!next->failure) {
      next->failure = floe_check_cancel(self->job->options.cancel);
    }
    if (!next->failure) {
      next->failure =
          floe_job_score_chunk(self->job, next->records, &scratch, next->buffers, &next->tally);
    }
    floe_arena_rewind(&scratch, &(floe_arena){0});
    deliver_ready_chunks(self, next);
  }
}

static void free_chunks(pipeline *self) {
  for (size_t i = 0; i < self->ring_size; i++) {
    chunk *left = &self->ring[i];
    for (size_t k = 0; k < self->job->writer->buffer_count; k++) {
      floe_buffer_free(&left->buffers[k]);
    }
    floe_arena_free(&left->arena);
    floe_tally_clear(&left->tally);
    floe_status_free(left->failure);
  }
}

floe_status floe_job_run(floe_job *job) {
  floe_threads *threads = floe_model_session(job->model)->source->runtime->threads;
  int thread_count = job->is_serial ? 1 : floe_threads_count(threads);
  pipeline self = {job, .ring_size = (size_t)thread_count * CHUNKS_PER_THREAD,
                   .reading = PTHREAD_MUTEX_INITIALIZER, .writing = PTHREAD_MUTEX_INITIALIZER,
                   .has_written = PTHREAD_COND_INITIALIZER};
  FLOE_TRY(FLOE_NEW(&job->arena, self.ring, self.ring_size));
  for (size_t i = 0; i < self.ring_size; i++) {
    FLOE_TRY(FLOE_NEW(&job->arena, self.ring[i].buffers, job->writer->buffer_count));
  }
  floe_parallel(threads, thread_count, 1, work, &self);
  free_chunks(&self);
  return self.failure;
}

#include "platform/writer.h"

#include <fcntl.h>
#include <unistd.h>

// A file takes one write at a time, so threads only overlap mapping and checking with it. A few are
// enough for that.
#define MAX_THREADS 3
// The least bytes that a thread writes in one go.
#define SEGMENT_BYTES (8 * FLOE_CHUNK)

static floe_status write_at(floe_writer *writer, const char *data, size_t size) {
  FLOE_TRY(floe_check_cancel(writer->cancel));
  while (size) {
    ssize_t written = pwrite(writer->descriptor, data, size, (off_t)writer->offset);
    if (written < 0 && errno != EINTR) {
      return floe_fail_errno("cannot write '%s'", writer->path);
    }
    size_t done = (size_t)FLOE_MAX(written, 0);
    data += done;
    size -= done;
    writer->offset += done;
    floe_meter_add(writer->meter, done, 0);
  }
  return FLOE_OK;
}

floe_status floe_writer_flush(floe_writer *writer) {
  size_t held = writer->held;
  writer->held = 0;
  return write_at(writer, writer->chunk, held);
}

floe_status floe_writer_seek(floe_writer *writer, size_t offset) {
  FLOE_TRY(floe_writer_flush(writer));
  writer->offset = offset;
  return FLOE_OK;
}

// An aligned chunk becomes one large page of the cache, which more than pays for copying it first.
floe_status floe_writer_write(floe_sink *sink, const void *data, size_t size) {
  floe_writer *writer = (floe_writer *)sink;
  for (floe_bytes rest = {data, size}; rest.size;) {
    size_t room = FLOE_CHUNK - floe_writer_position(writer) % FLOE_CHUNK;
    size_t count = FLOE_MIN(room, rest.size);
    if (count == FLOE_CHUNK) {
      FLOE_TRY(write_at(writer, rest.data, count));
    } else {
      memcpy(writer->chunk + writer->held, rest.data, count);
      writer->held += count;
      if (count == room) {
        FLOE_TRY(floe_writer_flush(writer));
      }
    }
    rest = floe_bytes_skip(rest, count);
  }
  return FLOE_OK;
}

// Piece i of a rope is splice i with the buffered bytes before it; the last piece has no splice.
typedef struct {
  size_t first;
  size_t end;
  size_t offset;
  floe_status status;
} segment;

typedef struct {
  const floe_writer *writer;
  const floe_rope *rope;
  FLOE_VECTOR(segment) segments;
  char *chunks;
  atomic_size_t next;
} rope_job;

static floe_bytes buffered_before(const floe_rope *rope, size_t piece) {
  size_t start = piece ? rope->splices.items[piece - 1].offset : 0;
  size_t end = piece < rope->splices.count ? rope->splices.items[piece].offset : rope->buffer.size;
  return floe_bytes_skip((floe_bytes){rope->buffer.data, end}, start);
}

static floe_source *source_of(const floe_rope *rope, size_t piece) {
  return piece < rope->splices.count ? rope->splices.items[piece].source : NULL;
}

static floe_status write_segment(floe_writer *writer, const floe_rope *rope, const segment *part) {
  writer->offset = part->offset;
  writer->held = 0;
  for (size_t piece = part->first; piece < part->end; piece++) {
    floe_bytes before = buffered_before(rope, piece);
    floe_source *source = source_of(rope, piece);
    FLOE_TRY(floe_writer_write(&writer->sink, before.data, before.size));
    if (source) {
      FLOE_TRY(source->stream(source, &writer->sink));
    }
  }
  return floe_writer_flush(writer);
}

// Segments start in order, and one that has started is finished, so the first failure is the same
// on every run.
static void write_segments(void *argument, int64_t index, int64_t end, int worker) {
  (void)end;
  (void)worker;
  rope_job *job = argument;
  floe_writer writer = *job->writer;
  writer.chunk = job->chunks + (size_t)index * FLOE_CHUNK;
  for (size_t i = job->next++; i < job->segments.count; i = job->next++) {
    segment *part = &job->segments.items[i];
    part->status = write_segment(&writer, job->rope, part);
    if (part->status) {
      job->next = job->segments.count;
    }
  }
}

static floe_status plan_segments(floe_arena *arena, rope_job *job) {
  segment part = {0};
  size_t offset = 0;
  for (size_t piece = 0; piece <= job->rope->splices.count; piece++) {
    const floe_source *source = source_of(job->rope, piece);
    offset += buffered_before(job->rope, piece).size + (source ? source->size : 0);
    if (!source || offset - part.offset >= SEGMENT_BYTES) {
      part.end = piece + 1;
      FLOE_TRY(FLOE_PUSH(arena, &job->segments, part));
      part = (segment){.first = part.end, .offset = offset};
    }
  }
  return FLOE_OK;
}

floe_status floe_writer_write_rope(const floe_writer *writer, const floe_rope *rope,
                                   floe_threads *threads) {
  FLOE_TRY(floe_rope_status(rope));
  FLOE_SCOPED_ARENA(arena);
  rope_job job = {writer, rope};
  FLOE_TRY(plan_segments(&arena, &job));
  size_t size = floe_rope_size(rope);
  floe_meter_add(writer->meter, 0, size);
  // Reserving the blocks at once saves a quarter of the time, and finds a full disk early.
  if (size > FLOE_CHUNK && fallocate(writer->descriptor, 0, 0, (off_t)size) && errno == ENOSPC) {
    return floe_fail_errno("cannot write the %zu bytes of '%s'", size, writer->path);
  }
  int thread_count =
      size < 2 * SEGMENT_BYTES ? 1 : FLOE_MIN(floe_threads_count(threads), MAX_THREADS);
  FLOE_TRY(FLOE_RESERVE(&arena, job.chunks, thread_count * FLOE_CHUNK));
  floe_parallel(threads, thread_count, 1, write_segments, &job);
  floe_status first = FLOE_OK;
  for (size_t i = 0; i < job.segments.count; i++) {
    if (first) {
      floe_status_free(job.segments.items[i].status);
    } else {
      first = job.segments.items[i].status;
    }
  }
  return first;
}

#include "platform/mapping.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/cancel.h"
#include "base/memory.h"

// Headers from before Linux 5.14 lack it. Such a kernel refuses the advice, which does no harm.
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

// Pages are mapped and dropped this many bytes at a time: one call is cheaper than many faults. It
// is also a huge page, and what one thread copies at a time.
#define WINDOW (8 * FLOE_CHUNK)
// A copy can be cancelled after each so many bytes.
#define COPY_ROUND (32 * WINDOW)

static void destroy_mapping(floe_object *object) {
  floe_mapping *mapping = (floe_mapping *)object;
  if (mapping->mode == FLOE_FILE_MAP) {
    munmap((void *)mapping->bytes.data, mapping->bytes.size);
  } else if (mapping->mode == FLOE_FILE_STREAM) {
    close(mapping->descriptor);
  } else {
    free((void *)mapping->bytes.data);
  }
}

static const floe_class mapping_class = {"mapping", destroy_mapping};

// An empty copy, or NULL.
static floe_mapping *new_mapping(const char *path) {
  floe_mapping *mapping = floe_object_new(&mapping_class, sizeof *mapping + strlen(path) + 1);
  if (mapping) {
    stpcpy(mapping->path, path);
  }
  return mapping;
}

floe_status floe_mapping_adopt(void *data, size_t size, floe_mapping **mapping) {
  *mapping = new_mapping("");
  if (!*mapping) {
    free(data);
    return floe_no_memory();
  }
  (*mapping)->bytes = (floe_bytes){data, size};
  return FLOE_OK;
}

static floe_status fail_changed(const floe_mapping *mapping) {
  return floe_fail(FLOE_IO, "'%s' changed while it was being read", mapping->path);
}

// A file that was removed or replaced is not written to: whoever has it open keeps the old one.
static bool was_written(const floe_mapping *mapping) {
  const struct stat *before = &mapping->facts;
  struct stat now;
  if (stat(mapping->path, &now) != 0 || now.st_dev != before->st_dev ||
      now.st_ino != before->st_ino) {
    return false;
  }
  return now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

floe_status floe_mapping_check(const floe_mapping *mapping) {
  return mapping->mode != FLOE_FILE_COPY && was_written(mapping) ? fail_changed(mapping) : FLOE_OK;
}

static floe_status read_range(const floe_mapping *mapping, size_t offset, size_t size,
                              char *target) {
  for (size_t done = 0; done < size;) {
    ssize_t count = TEMP_FAILURE_RETRY(
        pread(mapping->descriptor, target + done, size - done, (off_t)(offset + done)));
    if (count <= 0) {
      return count ? floe_fail_errno("cannot read '%s'", mapping->path) : fail_changed(mapping);
    }
    done += (size_t)count;
  }
  return FLOE_OK;
}

typedef struct {
  floe_mapping *mapping;
  size_t start;
  size_t end;
  _Atomic(floe_status) failure; // The first.
} copy_job;

static void copy_windows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  copy_job *job = argument;
  size_t offset = job->start + (size_t)begin * WINDOW;
  size_t size = FLOE_MIN((size_t)(end - begin) * WINDOW, job->end - offset);
  char *target = (char *)job->mapping->bytes.data + offset;
  floe_note_first_failure(&job->failure, read_range(job->mapping, offset, size, target));
}

static floe_status copy_contents(floe_mapping *mapping, const floe_file_options *options) {
  size_t size = mapping->bytes.size;
  mapping->bytes.data = floe_allocate(size);
  if (!mapping->bytes.data) {
    return floe_fail(FLOE_NO_MEMORY, "'%s' does not fit in memory, unless it is mapped",
                     mapping->path);
  }
  for (size_t start = 0; start < size; start += COPY_ROUND) {
    FLOE_TRY(floe_check_cancel(options->cancel));
    copy_job job = {mapping, start, FLOE_MIN(start + COPY_ROUND, size)};
    int64_t windows = floe_divide_up((int64_t)(job.end - start), WINDOW);
    floe_parallel(options->threads, windows, 1, copy_windows, &job);
    FLOE_TRY(job.failure);
  }
  return was_written(mapping) ? fail_changed(mapping) : FLOE_OK;
}

static floe_status map_contents(floe_mapping *mapping) {
  void *data = mmap(NULL, mapping->bytes.size, PROT_READ, MAP_PRIVATE, mapping->descriptor, 0);
  if (data == MAP_FAILED) {
    return floe_fail_errno("cannot map '%s'", mapping->path);
  }
  mapping->bytes.data = data;
  return FLOE_OK;
}

static floe_status attach_contents(floe_mapping *mapping, const floe_file_options *options) {
  const struct stat *facts = &mapping->facts;
  if (fstat(mapping->descriptor, &mapping->facts) != 0) {
    return floe_fail_errno("cannot read '%s'", mapping->path);
  }
  FLOE_REQUIRE(S_ISREG(facts->st_mode), "'%s' is %s, not a regular file", mapping->path,
               S_ISDIR(facts->st_mode) ? "a folder" : "a pipe or a device");
  if (facts->st_size == 0) {
    return FLOE_OK;
  }
  mapping->bytes.size = (size_t)facts->st_size;
  if (options->mode == FLOE_FILE_COPY) {
    FLOE_TRY(copy_contents(mapping, options));
  } else if (options->mode == FLOE_FILE_MAP) {
    FLOE_TRY(map_contents(mapping));
  }
  mapping->mode = options->mode;
  return FLOE_OK;
}

floe_status floe_mapping_open_as(const char *path, const floe_file_options *options,
                                 floe_mapping **mapping) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return floe_fail_errno("cannot open '%s'", path);
  }
  floe_mapping *made = new_mapping(path);
  if (!made) {
    close(descriptor);
    return floe_no_memory();
  }
  made->descriptor = descriptor;
  floe_status status = attach_contents(made, options);
  if (made->mode != FLOE_FILE_STREAM) {
    close(descriptor);
  }
  if (status) {
    floe_object_release(made);
    return status;
  }
  *mapping = made;
  return FLOE_OK;
}

floe_status floe_mapping_open(const char *path, floe_mapping **mapping) {
  return floe_mapping_open_as(path, &(floe_file_options){FLOE_FILE_COPY}, mapping);
}

static void advise(floe_bytes part, int advice) {
  size_t slack = (uintptr_t)part.data % (size_t)getpagesize();
  madvise((void *)(part.data - slack), part.size + slack, advice);
}

static size_t window_of(const floe_mapping *mapping, const char *place) {
  return (size_t)(place - mapping->bytes.data) / WINDOW;
}

// Touching one byte can map all of a large page, so whole windows are dropped.
static void drop_windows(const floe_mapping *mapping, size_t first, size_t end) {
  floe_bytes head = {mapping->bytes.data, FLOE_MIN(end * WINDOW, mapping->bytes.size)};
  advise(floe_bytes_skip(head, first * WINDOW), MADV_DONTNEED);
}

// Small parts come in crowds, so their window stays until another takes its place.
static void keep_window(floe_mapping *mapping, size_t window) {
  size_t old_end = atomic_exchange(&mapping->kept[window % FLOE_COUNT(mapping->kept)], window + 1);
  if (old_end && old_end != window + 1) {
    drop_windows(mapping, old_end - 1, old_end);
  }
}

static floe_status stream_mapped(floe_mapping *mapping, floe_bytes part, floe_sink *sink) {
  if (part.size < FLOE_CHUNK) {
    keep_window(mapping, window_of(mapping, part.data));
    keep_window(mapping, window_of(mapping, part.data + part.size - 1));
    return sink->write(sink, part.data, part.size);
  }
  while (part.size) {
    floe_bytes piece = {part.data, FLOE_MIN(part.size, WINDOW)};
    advise(piece, MADV_POPULATE_READ);
    FLOE_TRY(floe_sink_write_chunks(sink, piece.data, piece.size));
    part = floe_bytes_skip(part, piece.size);
    drop_windows(mapping, window_of(mapping, piece.data), window_of(mapping, part.data));
  }
  keep_window(mapping, window_of(mapping, part.data - 1));
  return FLOE_OK;
}

static floe_status stream_read(const floe_mapping *mapping, size_t offset, size_t size,
                               floe_sink *sink) {
  FLOE_SCOPED_ARENA(arena);
  char *chunk;
  FLOE_TRY(FLOE_RESERVE(&arena, chunk, FLOE_MIN(size, FLOE_CHUNK)));
  for (size_t done = 0; done < size; done += FLOE_CHUNK) {
    size_t chunk_size = FLOE_MIN(size - done, FLOE_CHUNK);
    FLOE_TRY(read_range(mapping, offset + done, chunk_size, chunk));
    FLOE_TRY(sink->write(sink, chunk, chunk_size));
  }
  return FLOE_OK;
}

floe_status floe_mapping_stream_range(floe_mapping *mapping, size_t offset, size_t size,
                                      floe_sink *sink) {
  if (size == 0) {
    return FLOE_OK;
  }
  if (mapping->mode == FLOE_FILE_STREAM) {
    return stream_read(mapping, offset, size, sink);
  }
  floe_bytes part = {mapping->bytes.data + offset, size};
  if (mapping->mode == FLOE_FILE_MAP) {
    return stream_mapped(mapping, part, sink);
  }
  return floe_sink_write_chunks(sink, part.data, part.size);
}

typedef struct {
  floe_source source;
  floe_mapping *mapping;
  size_t offset;
} file_source;

static void destroy_source(floe_object *object) {
  floe_object_release(((file_source *)object)->mapping);
}

static const floe_class source_class = {"bytes of a file", destroy_source};

static floe_status stream_source(floe_source *source, floe_sink *sink) {
  file_source *self = (file_source *)source;
  return floe_mapping_stream_range(self->mapping, self->offset, source->size, sink);
}

floe_status floe_mapping_source(floe_mapping *mapping, size_t offset, size_t size,
                                floe_source **source) {
  file_source *made = floe_object_new(&source_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->mapping = floe_object_retain(mapping);
  made->offset = offset;
  made->source.size = size;
  made->source.stream = stream_source;
  made->source.view = mapping->bytes.data ? mapping->bytes.data + offset : NULL;
  *source = &made->source;
  return FLOE_OK;
}

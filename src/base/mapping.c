#include "base/mapping.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Pages are mapped and dropped this many bytes at a time: one call is cheaper than many faults.
#define WINDOW (8 * FLOE_CHUNK)

static void destroy_mapping(floe_object *object) {
  floe_mapping *mapping = (floe_mapping *)object;
  if (mapping->is_file) {
    munmap((void *)mapping->bytes.data, mapping->bytes.size);
  } else {
    free((void *)mapping->bytes.data);
  }
}

static const floe_class mapping_class = {"mapping", destroy_mapping};

floe_status floe_mapping_adopt(void *data, size_t size, floe_mapping **mapping) {
  *mapping = floe_object_new(&mapping_class, sizeof **mapping);
  if (!*mapping) {
    free(data);
    return floe_no_memory();
  }
  (*mapping)->bytes = (floe_bytes){data, size};
  return FLOE_OK;
}

static floe_status map_descriptor(int descriptor, const char *path, floe_mapping **mapping) {
  struct stat facts;
  if (fstat(descriptor, &facts) != 0) {
    return floe_fail_errno("cannot read '%s'", path);
  }
  FLOE_REQUIRE(S_ISREG(facts.st_mode), "'%s' is %s, not a regular file", path,
               S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or a device");
  FLOE_TRY(floe_mapping_adopt(NULL, 0, mapping));
  if (facts.st_size == 0) {
    return FLOE_OK;
  }
  void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) {
    floe_status failure = floe_fail_errno("cannot map '%s'", path);
    floe_object_release(*mapping);
    *mapping = NULL;
    return failure;
  }
  (*mapping)->bytes = (floe_bytes){data, (size_t)facts.st_size};
  (*mapping)->is_file = true;
  return FLOE_OK;
}

floe_status floe_mapping_open(const char *path, floe_mapping **mapping) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return floe_fail_errno("cannot open '%s'", path);
  }
  floe_status status = map_descriptor(descriptor, path, mapping);
  close(descriptor);
  return status;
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

floe_status floe_mapping_stream(floe_mapping *mapping, floe_bytes part, floe_sink *sink) {
  if (!mapping->is_file || part.size == 0) {
    return floe_sink_write_chunks(sink, part.data, part.size);
  }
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

typedef struct {
  floe_source source;
  floe_mapping *mapping;
} mapped_source;

static void destroy_source(floe_object *object) {
  floe_object_release(((mapped_source *)object)->mapping);
}

static const floe_class source_class = {"mapped bytes", destroy_source};

static floe_status stream_source(floe_source *source, floe_sink *sink) {
  floe_bytes part = {source->view, source->size};
  return floe_mapping_stream(((mapped_source *)source)->mapping, part, sink);
}

floe_status floe_mapping_source(floe_mapping *mapping, floe_bytes part, floe_source **source) {
  mapped_source *mapped = floe_object_new(&source_class, sizeof *mapped);
  if (!mapped) {
    return floe_no_memory();
  }
  mapped->mapping = floe_object_retain(mapping);
  *source = &mapped->source;
  (*source)->size = part.size;
  (*source)->stream = stream_source;
  (*source)->view = part.data;
  return FLOE_OK;
}

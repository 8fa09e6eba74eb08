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

static void advise(const floe_mapping *mapping, floe_bytes part, int advice) {
  if (mapping->is_file) {
    size_t slack = (uintptr_t)part.data % (size_t)getpagesize();
    madvise((void *)(part.data - slack), part.size + slack, advice);
  }
}

floe_status floe_mapping_stream(const floe_mapping *mapping, floe_bytes part, floe_sink *sink) {
  if (part.size < FLOE_CHUNK / 4) {
    return floe_sink_write_chunks(sink, part.data, part.size);
  }
  while (part.size) {
    floe_bytes window = {part.data, FLOE_MIN(part.size, WINDOW)};
    advise(mapping, window, MADV_POPULATE_READ);
    FLOE_TRY(floe_sink_write_chunks(sink, window.data, window.size));
    advise(mapping, window, MADV_DONTNEED);
    part = floe_bytes_skip(part, window.size);
  }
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

#include "harness.h"

#include <glob.h>
#include <stdlib.h>

#include "api/feeds.h"
#include "base/cancel.h"
#include "convert/graph_def/export.h"
#include "convert/graph_def/import.h"
#include "support/module.h"

// Small enough that whatever fits is quick to compute under a sanitizer.
#define LARGEST_BLOCK ((size_t)3 << 20)
#define MOST_POLLS 5000

static bool is_running;
static int polls_left;

static floe_status copy_to_heap(floe_bytes contents, floe_mapping **file) {
  char *copy = malloc(FLOE_MAX(contents.size, 1));
  if (!copy) {
    return floe_no_memory();
  }
  floe_copy(copy, contents.data, contents.size);
  return floe_mapping_adopt(copy, contents.size, file);
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
typeof(malloc) __real_malloc, __wrap_malloc;
typeof(realloc) __real_realloc, __wrap_realloc;
typeof(posix_memalign) __real_posix_memalign, __wrap_posix_memalign;
bool __wrap_floe_crc_matches(uint32_t crc, uint32_t stored);
typeof(floe_mapping_open) __real_floe_mapping_open, __wrap_floe_mapping_open;

// A sanitizer sees a read past a block of the heap, and not one past the end of a mapped file.
floe_status __wrap_floe_mapping_open(const char *path, floe_mapping **mapping) {
  floe_mapping *file;
  FLOE_TRY(__real_floe_mapping_open(path, &file));
  floe_status status = copy_to_heap(file->bytes, mapping);
  floe_object_release(file);
  return status;
}

void *__wrap_malloc(size_t size) {
  return is_running && size > LARGEST_BLOCK ? NULL : __real_malloc(size);
}

void *__wrap_realloc(void *block, size_t size) {
  return is_running && size > LARGEST_BLOCK ? NULL : __real_realloc(block, size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
  return is_running && size > LARGEST_BLOCK ? ENOMEM
                                            : __real_posix_memalign(block, alignment, size);
}

bool __wrap_floe_crc_matches(uint32_t crc, uint32_t stored) {
  return true;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)

const fuzz_target *fuzz_target_at(size_t index) {
  const fuzz_target *tables[] = {fuzz_op_targets, fuzz_file_targets};
  for (size_t i = 0; i < FLOE_COUNT(tables); i++) {
    for (const fuzz_target *target = tables[i]; target->name; target++) {
      if (index-- == 0) {
        return target;
      }
    }
  }
  return NULL;
}

bool fuzz_run(const fuzz_target *target, floe_bytes input) {
  FLOE_SCOPED_ARENA(arena);
  polls_left = MOST_POLLS;
  is_running = true;
  floe_status status = target->run(&arena, input);
  is_running = false;
  floe_status_free(status);
  return !status;
}

static bool has_run_long(void *argument) {
  return --polls_left < 0;
}

floe_options fuzz_options(void) {
  static floe_cancel cancel = {.callback = has_run_long};
  return (floe_options){.threads = 1, .cancel = &cancel, .force = true};
}

floe_names fuzz_glob(floe_arena *arena, const char *pattern) {
  floe_names paths = {0};
  glob_t found = {0};
  glob(pattern, GLOB_BRACE, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const char *path = NULL;
    assert_ok(floe_arena_text(arena, floe_bytes_of(found.gl_pathv[i]), &path));
    assert_ok(FLOE_PUSH(arena, &paths, path));
  }
  globfree(&found);
  return paths;
}

floe_status fuzz_map(floe_arena *arena, floe_bytes contents, floe_mapping **file) {
  FLOE_TRY(copy_to_heap(contents, file));
  return floe_arena_own(arena, *file, floe_object_release);
}

floe_status fuzz_import(floe_arena *arena, floe_bytes graph, floe_module **module) {
  floe_mapping *file;
  FLOE_TRY(fuzz_map(arena, graph, &file));
  FLOE_TRY(floe_import_graph_def(file, file->bytes, &(floe_import_options){0}, module));
  own_module(arena, *module);
  for (size_t i = 0; i < (*module)->functions.count; i++) {
    FLOE_TRY(floe_function_load((*module)->functions.items[i]));
  }
  return FLOE_OK;
}

floe_status fuzz_export(floe_arena *arena, const floe_module *module, floe_bytes *graph) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(floe_export_graph_def(module, &(floe_export_options){0}, &rope));
  return floe_rope_flatten(&rope, arena, graph);
}

void fuzz_touch(const floe_tensor *tensor) {
  volatile uint64_t sum = floe_hash(tensor->data, floe_tensor_size(tensor), 0);
  for (int64_t i = 0; tensor->dtype == FLOE_STRING && i < tensor->count; i++) {
    floe_bytes text = ((const floe_bytes *)tensor->data)[i];
    sum = floe_hash(text.data, text.size, sum);
  }
}

static floe_status run_loaded(floe_arena *arena, floe_model *model) {
  floe_tensor **inputs;
  FLOE_TRY(floe_tensors_reserve(arena, floe_model_inputs(model).count, &inputs));
  FLOE_TRY(floe_model_feed(model, NULL, true, inputs));
  for (int run = 0; run < 2; run++) {
    floe_tensor **outputs;
    FLOE_TRY(floe_tensors_reserve(arena, floe_model_outputs(model).count, &outputs));
    FLOE_TRY(floe_model_run(model, inputs, outputs));
    for (size_t i = 0; i < floe_model_outputs(model).count; i++) {
      fuzz_touch(outputs[i]);
    }
  }
  return FLOE_OK;
}

floe_status fuzz_run_model(floe_arena *arena, const char *path, const floe_options *options) {
  floe_model *model;
  FLOE_TRY(floe_model_load(path, options, &model));
  floe_status status = run_loaded(arena, model);
  floe_model_destroy(model);
  return status;
}

#include "support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "platform/mapping.h"

void check_ok(floe_status status, const char *file, int line) {
  if (status) {
    print_error("unexpected error: %s\n", floe_status_message(status));
    floe_status_free(status);
    _fail(file, line);
  }
}

void check_error(floe_status status, const char *part, const char *file, int line) {
  if (!*part) {
    fail_msg("%s:%d: a test of a refusal must name the error that it expects", file, line);
  }
  bool matches = status && strstr(floe_status_message(status), part);
  if (!matches) {
    print_error("expected an error with \"%s\", got: %s\n", part, floe_status_message(status));
  }
  floe_status_free(status);
  if (!matches) {
    _fail(file, line);
  }
}

uint64_t random_below(uint64_t *seed, uint64_t bound) {
  *seed = floe_hash(seed, sizeof *seed, 0);
  return *seed % bound;
}

float random_float(uint64_t *seed) {
  return (float)random_below(seed, 1 << 24) * 0x1p-23f - 1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  return remove(path);
}

static void remove_folder(void *path) {
  nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(floe_arena *arena) {
  char *path = (char *)path_in(arena, getenv("TMPDIR") ?: P_tmpdir, "floe-test-XXXXXX");
  assert_non_null(mkdtemp(path));
  assert_ok(floe_arena_own(arena, path, remove_folder));
  return path;
}

const char *path_in(floe_arena *arena, const char *folder, const char *name) {
  const char *path = NULL;
  assert_ok(floe_arena_printf(arena, &path, "%s/%s", folder, name));
  return path;
}

floe_bytes read_file(floe_arena *arena, const char *path) {
  floe_mapping *mapping = NULL;
  assert_ok(floe_mapping_open(path, &mapping));
  floe_bytes contents = mapping->bytes;
  assert_ok(floe_arena_text(arena, mapping->bytes, &contents.data));
  floe_object_release(mapping);
  return contents;
}

void write_file(const char *path, floe_bytes contents) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_true(!contents.size || fwrite(contents.data, contents.size, 1, file) == 1);
  assert_int_equal(fclose(file), 0);
}

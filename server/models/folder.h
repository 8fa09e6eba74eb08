// A model's base path, and the versions in it.

#pragma once

#include "program/error.h"

typedef struct stored_version {
  int64_t number;
  char *path;
} stored_version;

// Starts as {0}.
typedef struct stored_versions {
  stored_version *items; // The newest is first.
  size_t count;
} stored_versions;

// The entries whose names are numbers. A base path that is a model itself has the version 1.
rpc_error *folder_list_versions(const char *base_path, stored_versions *versions);

void stored_versions_free(stored_versions *versions);

// What floe is to open for a version: the one model file in its folder, or else `path` itself. The
// caller frees it.
char *folder_find_model(const char *path);

// Tells whether the files under a path have changed.
typedef struct folder_summary {
  int64_t files;
  int64_t bytes;
  uint64_t change_times; // Their sum, in nanoseconds.
} folder_summary;

folder_summary folder_summarize(const char *path);

static inline bool folder_summary_equal(folder_summary a, folder_summary b) {
  return a.files == b.files && a.bytes == b.bytes && a.change_times == b.change_times;
}

#include "models/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <strings.h>
#include <sys/stat.h>

static bool has_extension(const char *name, const char *extension) {
  const char *last = strrchr(name, '.');
  return last && name[0] != '.' && strcasecmp(last, extension) == 0;
}

static bool is_model_file(const char *name) {
  static const char *const extensions[] = {".pb", ".pbtxt", ".mlir", ".keras", ".h5", ".hdf5"};
  for (size_t i = 0; i < COUNT(extensions); i++) {
    // It comes with a SavedModel, and may be copied first.
    if (has_extension(name, extensions[i]) && strcmp(name, "fingerprint.pb") != 0) {
      return true;
    }
  }
  return false;
}

static bool is_saved_model_file(const char *name) {
  return strcmp(name, "saved_model.pb") == 0 || strcmp(name, "saved_model.pbtxt") == 0;
}

// What a folder holds.
typedef struct folder_contents {
  bool is_saved_model;
  bool has_meta_graph;
  int model_file_count;
  char model_file[NAME_MAX + 1];
} folder_contents;

static void note_entry(folder_contents *contents, const char *name) {
  contents->is_saved_model |= is_saved_model_file(name);
  contents->has_meta_graph |= has_extension(name, ".meta");
  if (is_model_file(name)) {
    contents->model_file_count++;
    memcpy(contents->model_file, name, strlen(name) + 1);
  }
}

// By number, and then by path, so that of "1" and "01" always the same one comes first.
static int compare_newest_first(const void *first, const void *second) {
  const stored_version *a = first;
  const stored_version *b = second;
  if (a->number != b->number) {
    return a->number > b->number ? -1 : 1;
  }
  return strcmp(a->path, b->path);
}

static void sort_without_repeats(stored_versions *versions) {
  qsort(versions->items, versions->count, sizeof *versions->items, compare_newest_first);
  size_t kept = 1;
  for (size_t i = 1; i < versions->count; i++) {
    if (versions->items[i].number == versions->items[kept - 1].number) {
      free(versions->items[i].path);
    } else {
      versions->items[kept++] = versions->items[i];
    }
  }
  versions->count = kept;
}

static void list_itself(const char *base_path, stored_versions *versions) {
  stored_versions_free(versions);
  *APPEND(versions->items, versions->count) = (stored_version){1, format_text("%s", base_path)};
}

rpc_error *folder_list_versions(const char *base_path, stored_versions *versions) {
  REQUIRE(!strstr(base_path, "://"), "'%s' is no local path; mount or copy it", base_path);
  DIR *folder = opendir(base_path);
  if (!folder && errno == ENOTDIR) {
    list_itself(base_path, versions);
    return NULL;
  }
  if (!folder) {
    return fail(RPC_NOT_FOUND, "cannot read '%s': %s", base_path, strerror(errno));
  }
  folder_contents contents = {0};
  for (const struct dirent *entry; (entry = readdir(folder));) {
    int64_t number;
    note_entry(&contents, entry->d_name);
    if (parse_digits(bytes_of(entry->d_name), &number)) {
      *APPEND(versions->items, versions->count) =
          (stored_version){number, format_text("%s/%s", base_path, entry->d_name)};
    }
  }
  closedir(folder);
  bool holds_model = contents.has_meta_graph || contents.model_file_count > 0;
  if (contents.is_saved_model || (versions->count == 0 && holds_model)) {
    list_itself(base_path, versions);
  } else if (versions->count > 0) {
    sort_without_repeats(versions);
  }
  return NULL;
}

void stored_versions_free(stored_versions *versions) {
  for (size_t i = 0; i < versions->count; i++) {
    free(versions->items[i].path);
  }
  free(versions->items);
  *versions = (stored_versions){0};
}

char *folder_find_model(const char *path) {
  folder_contents contents = {0};
  DIR *folder = opendir(path);
  if (folder) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
      note_entry(&contents, entry->d_name);
    }
    closedir(folder);
  }
  if (contents.model_file_count == 1 && !contents.is_saved_model && !contents.has_meta_graph) {
    return format_text("%s/%s", path, contents.model_file);
  }
  return format_text("%s", path);
}

folder_summary folder_summarize(const char *path) {
  folder_summary summary = {0};
  FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
  if (!walk) {
    return summary;
  }
  for (const FTSENT *entry; (entry = fts_read(walk));) {
    if (entry->fts_info == FTS_F) {
      struct timespec changed = entry->fts_statp->st_ctim;
      summary.files++;
      summary.bytes += entry->fts_statp->st_size;
      summary.change_times += (uint64_t)changed.tv_sec * 1000000000 + (uint64_t)changed.tv_nsec;
    }
  }
  fts_close(walk);
  return summary;
}

#include "platform/path.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

floe_path_kind floe_path_kind_of(const char *path) {
  struct stat facts;
  if (stat(path, &facts) != 0) {
    return FLOE_PATH_MISSING;
  }
  return S_ISREG(facts.st_mode)   ? FLOE_PATH_FILE
         : S_ISDIR(facts.st_mode) ? FLOE_PATH_FOLDER
                                  : FLOE_PATH_OTHER;
}

bool floe_path_is_link(const char *path) {
  struct stat facts;
  return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode);
}

static floe_bytes trim(floe_bytes path) {
  while (path.size > 1 && path.data[path.size - 1] == '/') {
    path.size--;
  }
  return path;
}

floe_status floe_path_trim(floe_arena *arena, const char *path, const char **trimmed) {
  return floe_arena_text(arena, trim(floe_bytes_of(path)), trimmed);
}

floe_status floe_path_join(floe_arena *arena, const char *folder, const char *name,
                           const char **path) {
  floe_bytes start = trim(floe_bytes_of(folder));
  if (name[0] == '/' || start.size == 0 || floe_bytes_is(start, ".")) {
    return floe_arena_text(arena, floe_bytes_of(name), path);
  }
  int size = floe_bytes_is(start, "/") ? 0 : (int)start.size;
  return floe_arena_printf(arena, path, "%.*s/%s", size, folder, name);
}

floe_bytes floe_path_base(const char *path) {
  floe_bytes whole = trim(floe_bytes_of(path));
  const char *slash = memrchr(path, '/', whole.size);
  return slash ? floe_bytes_skip(whole, (size_t)(slash + 1 - path)) : whole;
}

static floe_bytes folder_of(const char *path) {
  floe_bytes folder = {path, (size_t)(floe_path_base(path).data - path)};
  return folder.size ? trim(folder) : floe_bytes_of(".");
}

floe_status floe_path_folder(floe_arena *arena, const char *path, const char **folder) {
  return floe_arena_text(arena, folder_of(path), folder);
}

floe_status floe_path_resolve(floe_arena *arena, const char *path, const char **real) {
  char resolved[PATH_MAX];
  if (!realpath(path, resolved)) {
    return floe_fail_errno("cannot open '%s'", path);
  }
  return floe_arena_text(arena, floe_bytes_of(resolved), real);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static floe_status read_names(floe_arena *arena, DIR *stream, const char *folder,
                              floe_names *names) {
  while (true) {
    errno = 0;
    const struct dirent *entry = readdir(stream);
    if (!entry) {
      return errno ? floe_fail_errno("cannot list '%s'", folder) : FLOE_OK;
    }
    if (!floe_text_equal(entry->d_name, ".") && !floe_text_equal(entry->d_name, "..")) {
      const char *name;
      FLOE_TRY(floe_arena_text(arena, floe_bytes_of(entry->d_name), &name));
      FLOE_TRY(FLOE_PUSH(arena, names, name));
    }
  }
}

floe_status floe_path_list(floe_arena *arena, const char *folder, floe_names *names) {
  DIR *stream = opendir(folder);
  if (!stream) {
    return floe_fail_errno("cannot list '%s'", folder);
  }
  *names = (floe_names){0};
  floe_status status = read_names(arena, stream, folder, names);
  closedir(stream);
  if (names->count) {
    qsort(names->items, names->count, sizeof *names->items, compare_names);
  }
  return status;
}

bool floe_path_same(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// For resolved paths.
static bool is_under(const char *path, const char *folder) {
  size_t size = strlen(folder);
  return strncmp(path, folder, size) == 0 && (size == 1 || !path[size] || path[size] == '/');
}

bool floe_path_lies_under(const char *path, const char *folder) {
  char real_path[PATH_MAX];
  char real_folder[PATH_MAX];
  return realpath(path, real_path) && realpath(folder, real_folder) &&
         is_under(real_path, real_folder);
}

// Where the rule's folder would be if it lay, itself no link, in the resolved folder of
// `neighbour`.
static floe_status place_beside(floe_arena *arena, const floe_asset_rule *rule,
                                const char *neighbour, const char **root) {
  const char *parent;
  const char *name;
  FLOE_TRY(floe_path_folder(arena, neighbour, &parent));
  FLOE_TRY(floe_path_resolve(arena, parent, &parent));
  FLOE_TRY(floe_arena_text(arena, floe_path_base(rule->folder), &name));
  return floe_path_join(arena, parent, name, root);
}

floe_status floe_path_contain(floe_arena *arena, const floe_asset_rule *rule, const char *path,
                              const char **real) {
  const char *root;
  FLOE_TRY(floe_path_resolve(arena, path, real));
  if (rule->is_chosen) {
    FLOE_TRY(floe_path_resolve(arena, rule->folder, &root));
  } else {
    FLOE_TRY(place_beside(arena, rule, rule->folder, &root));
  }
  if (is_under(*real, root)) {
    return FLOE_OK;
  }
  if (rule->model_file && floe_path_is_link(rule->model_file)) {
    const char *stored;
    FLOE_TRY(floe_path_resolve(arena, rule->model_file, &stored));
    FLOE_TRY(place_beside(arena, rule, stored, &root));
    bool is_stored = floe_bytes_equal(folder_of(*real), folder_of(stored)) &&
                     floe_path_kind_of(*real) == FLOE_PATH_FILE && floe_path_is_link(path);
    if (is_stored || is_under(*real, root)) {
      return FLOE_OK;
    }
  }
  return floe_advise(floe_fail(FLOE_INVALID,
                               "'%s' leads outside '%s', and a model may read only its own assets",
                               path, rule->folder),
                     "if you trust the file, copy it there; or name its folder with {assets}");
}

floe_status floe_path_make_folders(floe_arena *arena, const char *folder) {
  for (const char *end = folder; *end;) {
    const char *part;
    end = strchrnul(end + 1, '/');
    FLOE_TRY(floe_arena_text(arena, (floe_bytes){folder, (size_t)(end - folder)}, &part));
    if (mkdir(part, 0777) != 0 && errno != EEXIST) {
      return floe_fail_errno("cannot make the folder '%s'", part);
    }
  }
  return FLOE_OK;
}

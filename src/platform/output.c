#include "platform/output.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "platform/mapping.h"

// Each file that waits for its name holds a descriptor.
#define MAX_WAITING 64

typedef struct {
  const char *name;
  const char *shown; // Where it will be in the end, for messages.
  int descriptor;    // -1 for a folder.
  bool has_name;
} waiting_file;

struct floe_output {
  floe_arena arena;
  floe_output_options options;
  const char *path;
  const char *parent;
  const char *staging; // The hidden folder, once there is one.
  const char *draft;   // The output, inside that.
  waiting_file waiting[MAX_WAITING];
  int waiting_count;
  floe_writer writer; // Of the newest file.
};

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts;
  (void)kind;
  (void)walk;
  remove(path);
  return 0;
}

static void remove_staging(floe_output *output) {
  if (output->staging) {
    nftw(output->staging, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    output->staging = NULL;
  }
}

static void discard(void *argument) {
  floe_output *output = argument;
  for (int i = 0; i < output->waiting_count; i++) {
    if (output->waiting[i].descriptor >= 0) {
      close(output->waiting[i].descriptor);
    }
  }
  remove_staging(output);
  floe_arena_free(&output->arena);
}

static floe_status refuse_existing(const floe_output *output) {
  return floe_advise(floe_fail(FLOE_EXISTS, "'%s' exists already", output->path),
                     "pass {force} to replace it");
}

static floe_status check_replaceable(floe_output *output) {
  floe_path_kind kind = floe_path_kind_of(output->path);
  if (kind == FLOE_PATH_MISSING && !floe_path_is_link(output->path)) {
    return FLOE_OK;
  }
  if (kind == FLOE_PATH_OTHER) {
    return floe_fail(FLOE_EXISTS, "'%s' is a pipe or a device; name a regular file", output->path);
  }
  floe_names names = {0};
  if (kind == FLOE_PATH_FOLDER) {
    FLOE_TRY(floe_path_list(&output->arena, output->path, &names));
  }
  bool is_replaceable = names.count == 0;
  for (size_t i = 0; i < names.count; i++) {
    is_replaceable |= floe_text_equal(names.items[i], "saved_model.pb") ||
                      floe_text_equal(names.items[i], "saved_model.pbtxt");
  }
  if (!is_replaceable) {
    return floe_fail(FLOE_EXISTS,
                     "'%s' exists already, and a folder is replaced only if it is a SavedModel or "
                     "empty; name another output",
                     output->path);
  }
  return output->options.force ? FLOE_OK : refuse_existing(output);
}

floe_status floe_output_open(floe_arena *arena, const char *path,
                             const floe_output_options *options, floe_output **output) {
  floe_bytes base = floe_path_base(path);
  FLOE_REQUIRE(base.size && !floe_bytes_is(base, ".") && !floe_bytes_is(base, ".."),
               "'%s' cannot be an output; give the file or folder by its name", path);
  floe_output *made;
  FLOE_TRY(FLOE_NEW(arena, made, 1));
  FLOE_TRY(floe_arena_own(arena, made, discard));
  made->options = *options;
  made->writer =
      (floe_writer){{floe_writer_write}, .cancel = options->cancel, .meter = options->meter};
  FLOE_TRY(floe_path_trim(&made->arena, path, &made->path));
  FLOE_TRY(floe_path_folder(&made->arena, path, &made->parent));
  FLOE_TRY(check_replaceable(made));
  if (faccessat(AT_FDCWD, made->parent, W_OK, AT_EACCESS) != 0) {
    return floe_fail_errno("cannot write '%s' into the folder '%s'", made->path, made->parent);
  }
  *output = made;
  return FLOE_OK;
}

static floe_status make_staging(floe_output *output) {
  if (output->staging) {
    return FLOE_OK;
  }
  const char *pattern;
  FLOE_TRY(floe_path_join(&output->arena, output->parent, ".floe-XXXXXX", &pattern));
  output->staging = mkdtemp((char *)pattern);
  if (!output->staging) {
    return floe_fail_errno("cannot write '%s'", output->path);
  }
  FLOE_TRY(floe_path_join(&output->arena, output->staging, "new", &output->draft));
  if (output->options.is_folder && mkdir(output->draft, 0777) != 0) {
    return floe_fail_errno("cannot write '%s'", output->path);
  }
  return FLOE_OK;
}

// Gives the file's path in the draft, and makes each folder that a slash in its name ends.
static floe_status make_place(floe_output *output, const waiting_file *file, const char **path) {
  FLOE_TRY(make_staging(output));
  *path = output->draft;
  if (!file->name) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_path_join(&output->arena, output->draft, file->name, path));
  char *slash = (char *)*path + strlen(output->draft);
  while ((slash = strchr(slash + 1, '/'))) {
    *slash = '\0';
    if (mkdir(*path, 0777) != 0 && errno != EEXIST) {
      return floe_fail_errno("cannot write '%s'", file->shown);
    }
    *slash = '/';
  }
  return FLOE_OK;
}

static floe_status give_name(floe_output *output, waiting_file *file) {
  const char *path;
  FLOE_TRY(make_place(output, file, &path));
  int descriptor = file->descriptor;
  if (descriptor < 0) {
    return FLOE_OK;
  }
  char nameless[32];
  snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", descriptor);
  if (!file->has_name && linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0) {
    return floe_fail_errno("cannot write '%s'", file->shown);
  }
  file->descriptor = -1;
  return close(descriptor) == 0 ? FLOE_OK : floe_fail_errno("cannot write '%s'", file->shown);
}

static floe_status name_waiting(floe_output *output) {
  for (int i = 0; i < output->waiting_count; i++) {
    FLOE_TRY(give_name(output, &output->waiting[i]));
  }
  output->waiting_count = 0;
  return FLOE_OK;
}

static bool stays_inside(const char *name) {
  floe_bytes whole = floe_bytes_of(name);
  return whole.size && name[0] != '/' && !floe_bytes_is(whole, "..") &&
         !floe_bytes_starts_with(whole, "../") && !floe_bytes_ends_with(whole, "/..") &&
         !strstr(name, "/../");
}

static floe_status add_waiting(floe_output *output, const char *name, waiting_file **file) {
  FLOE_REQUIRE(output->options.is_folder ? name && stays_inside(name) : !name,
               "'%s' cannot be a part of '%s'", name ? name : "", output->path);
  FLOE_TRY(floe_writer_flush(&output->writer));
  if (output->waiting_count == MAX_WAITING) {
    FLOE_TRY(name_waiting(output));
  }
  waiting_file added = {.shown = output->path, .descriptor = -1};
  if (name) {
    FLOE_TRY(floe_arena_text(&output->arena, floe_bytes_of(name), &added.name));
    FLOE_TRY(floe_path_join(&output->arena, output->path, name, &added.shown));
  }
  *file = &output->waiting[output->waiting_count++];
  **file = added;
  return FLOE_OK;
}

// Points the output's writer at a new file.
static floe_status start_file(floe_output *output, const char *name) {
  waiting_file *file;
  FLOE_TRY(add_waiting(output, name, &file));
  if (access("/proc/self/fd", X_OK) == 0) {
    file->descriptor = open(output->parent, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (file->descriptor < 0) {
    const char *path;
    FLOE_TRY(make_place(output, file, &path));
    file->has_name = true;
    file->descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (file->descriptor < 0) {
    return floe_fail_errno("cannot write '%s'", file->shown);
  }
  output->writer.descriptor = file->descriptor;
  output->writer.path = file->shown;
  output->writer.offset = 0;
  return FLOE_OK;
}

floe_status floe_output_write(floe_output *output, const char *name, const floe_rope *rope) {
  FLOE_TRY(start_file(output, name));
  return floe_writer_write_rope(&output->writer, rope, output->options.threads);
}

floe_status floe_output_stream(floe_output *output, const char *name, floe_writer **writer) {
  if (!output->writer.chunk) {
    FLOE_TRY(FLOE_RESERVE(&output->arena, output->writer.chunk, FLOE_CHUNK));
  }
  *writer = &output->writer;
  return start_file(output, name);
}

floe_status floe_output_add_folder(floe_output *output, const char *name) {
  waiting_file *folder;
  FLOE_TRY(floe_arena_printf(&output->arena, &name, "%s/", name));
  return add_waiting(output, name, &folder);
}

static floe_status copy_file(floe_output *output, const char *name, const char *path) {
  FLOE_SCOPED_ROPE(rope);
  floe_mapping *mapping;
  floe_source *source;
  FLOE_TRY(floe_mapping_open_as(path, &(floe_file_options){FLOE_FILE_STREAM}, &mapping));
  floe_status status = floe_mapping_source(mapping, 0, mapping->bytes.size, &source);
  floe_object_release(mapping);
  FLOE_TRY(status);
  floe_rope_splice(&rope, source);
  floe_object_release(source);
  return floe_output_write(output, name, &rope);
}

static floe_status copy_tree(floe_output *output, const char *name, const char *source,
                             const floe_asset_rule *rule, int depth) {
  FLOE_SCOPED_ARENA(arena);
  const char *real = source;
  if (rule) {
    FLOE_TRY(floe_path_contain(&arena, rule, source, &real));
  }
  if (floe_path_kind_of(real) != FLOE_PATH_FOLDER) {
    return copy_file(output, name, real);
  }
  if (output->staging && floe_path_same(real, output->staging)) {
    return FLOE_OK;
  }
  // Linked folders can make a small tree endless.
  FLOE_REQUIRE(depth == 0 || !floe_path_is_link(source),
               "'%s' is a link to a folder; put the folder itself there", source);
  if (depth > FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "'%s' is nested past the limit of %d", source, FLOE_MAX_NESTING);
  }
  floe_names children;
  FLOE_TRY(floe_path_list(&arena, real, &children));
  FLOE_TRY(floe_output_add_folder(output, name));
  for (size_t i = 0; i < children.count; i++) {
    const char *child_name;
    const char *child;
    FLOE_TRY(floe_path_join(&arena, name, children.items[i], &child_name));
    FLOE_TRY(floe_path_join(&arena, source, children.items[i], &child));
    FLOE_TRY(copy_tree(output, child_name, child, rule, depth + 1));
  }
  return FLOE_OK;
}

floe_status floe_output_copy(floe_output *output, const char *name, const char *source,
                             const floe_asset_rule *rule) {
  return copy_tree(output, name, source, rule, 0);
}

// For file systems that have only the plain rename, such as NFS.
static floe_status move_in_steps(floe_output *output) {
  const char *old;
  FLOE_TRY(floe_path_join(&output->arena, output->staging, "old", &old));
  bool has_old = output->options.force && rename(output->path, old) == 0;
  if (rename(output->draft, output->path) == 0) {
    return FLOE_OK;
  }
  floe_status failure = floe_fail_errno("cannot write '%s'", output->path);
  if (has_old) {
    rename(old, output->path);
  }
  return failure;
}

static floe_status move_into_place(floe_output *output) {
  int result = renameat2(AT_FDCWD, output->draft, AT_FDCWD, output->path, RENAME_NOREPLACE);
  if (result != 0 && errno == EEXIST) {
    if (!output->options.force) {
      return refuse_existing(output);
    }
    // An exchange also works for folders, and spares the flush that ext4 gives a file that is
    // renamed over another.
    result = renameat2(AT_FDCWD, output->draft, AT_FDCWD, output->path, RENAME_EXCHANGE);
  }
  if (result != 0 && (errno == EINVAL || errno == ENOSYS)) {
    return move_in_steps(output);
  }
  return result == 0 ? FLOE_OK : floe_fail_errno("cannot write '%s'", output->path);
}

floe_status floe_output_finish_draft(floe_output *output, const char **draft) {
  FLOE_TRY(floe_writer_flush(&output->writer));
  FLOE_TRY(check_replaceable(output));
  FLOE_TRY(make_staging(output));
  *draft = output->draft;
  return name_waiting(output);
}

floe_status floe_output_commit(floe_output *output) {
  const char *draft;
  FLOE_TRY(floe_output_finish_draft(output, &draft));
  // Freeing a large old file is slow. This puts it off until the hidden folder is gone.
  int old = open(output->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  floe_status status = move_into_place(output);
  remove_staging(output);
  if (old >= 0) {
    close(old);
  }
  return status;
}

floe_status floe_output_write_file(const char *path, const floe_output_options *options,
                                   const floe_rope *rope) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output = NULL;
  FLOE_TRY(floe_output_open(&arena, path, options, &output));
  FLOE_TRY(floe_output_write(output, NULL, rope));
  return floe_output_commit(output);
}

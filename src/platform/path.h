// Names of files. Results live in the arena, or point into an argument.

#pragma once

#include "base/arena.h"

typedef enum floe_path_kind {
  FLOE_PATH_MISSING, // Or out of reach: errno says which.
  FLOE_PATH_FILE,
  FLOE_PATH_FOLDER,
  FLOE_PATH_OTHER, // A pipe, a socket or a device.
} floe_path_kind;

// With links followed.
floe_path_kind floe_path_kind_of(const char *path);

bool floe_path_is_link(const char *path);

// Without trailing slashes, unless it is the root.
FLOE_MUST_USE floe_status floe_path_trim(floe_arena *arena, const char *path, const char **trimmed);

// "folder/name", or `name` if that is absolute or the folder is ".".
FLOE_MUST_USE floe_status floe_path_join(floe_arena *arena, const char *folder, const char *name,
                                         const char **path);

// All but the last name, or "." if there is only one. Trailing slashes do not count.
FLOE_MUST_USE floe_status floe_path_folder(floe_arena *arena, const char *path,
                                           const char **folder);

// The last name, without trailing slashes.
floe_bytes floe_path_base(const char *path);

// The absolute path of something that exists, with links followed.
FLOE_MUST_USE floe_status floe_path_resolve(floe_arena *arena, const char *path, const char **real);

// Makes the folder, and those on the way to it, unless they are there.
FLOE_MUST_USE floe_status floe_path_make_folders(floe_arena *arena, const char *folder);

// The names in a folder but "." and "..", sorted by their bytes.
FLOE_MUST_USE floe_status floe_path_list(floe_arena *arena, const char *folder, floe_names *names);

// Whether both exist and are one file or folder, with links followed.
bool floe_path_same(const char *a, const char *b);

// Whether both exist, and `path` is `folder` or lies under it, with links followed.
bool floe_path_lies_under(const char *path, const char *folder);

// Where the files that a model names may be.
typedef struct floe_asset_rule {
  const char *folder;
  // Whether the user named the folder. One that came with the model may not itself lead elsewhere.
  bool is_chosen;
  const char *model_file; // May be NULL.
} floe_asset_rule;

// Resolves `path`, which must lie under the rule's folder with links followed. Where the model file
// is a link, `path` may also lead to where that does: download caches keep all files in one store.
FLOE_MUST_USE floe_status floe_path_contain(floe_arena *arena, const floe_asset_rule *rule,
                                            const char *path, const char **real);

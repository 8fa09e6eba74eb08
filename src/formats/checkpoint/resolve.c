// Finds the checkpoint that a path means. Its prefix is "P" for a bundle with the index "P.index",
// the path of a single V1 file, or "P-?????-of-00004" for a set of those.

#include "base/listing.h"
#include "formats/checkpoint/store.h"
#include "proto/text.h"
#include "proto/wire.h"

// Stands for the number of any shard.
#define ANY "?????"

int floe_shard_count(floe_bytes name, floe_bytes *stem) {
  const char *pattern = "-" ANY "-of-#####";
  size_t size = strlen(pattern);
  int count = 0;
  if (name.size < size) {
    return 0;
  }
  for (size_t i = 0; i < size; i++) {
    char character = name.data[name.size - size + i];
    bool is_digit = character >= '0' && character <= '9';
    if (is_digit && pattern[i] == '#') {
      count = count * 10 + (character - '0');
    } else if (pattern[i] == '#' || (character != pattern[i] && !(is_digit && pattern[i] == '?'))) {
      return 0;
    }
  }
  *stem = (floe_bytes){name.data, name.size - size};
  return count;
}

static bool cut_ending(floe_bytes *name, const char *ending) {
  bool has_ending = floe_bytes_ends_with(*name, ending);
  name->size -= has_ending ? strlen(ending) : 0;
  return has_ending;
}

// The prefix of the checkpoint whose index, or V1 file, is at `path`; else NULL.
static floe_status prefix_of_table(floe_arena *arena, const char *path, const char **prefix) {
  floe_bytes stem = floe_bytes_of(path);
  *prefix = NULL;
  if (floe_path_kind_of(path) != FLOE_PATH_FILE) {
    return FLOE_OK;
  }
  if (cut_ending(&stem, ".index")) {
    return floe_arena_text(arena, stem, prefix);
  }
  int count = floe_shard_count(stem, &stem);
  if (!floe_table_recognize(path)) {
    return FLOE_OK;
  }
  return count
             ? floe_arena_printf(arena, prefix, "%.*s-" ANY "-of-%05d", (int)stem.size, path, count)
             : floe_arena_text(arena, floe_bytes_of(path), prefix);
}

// The one checkpoint in a folder, or NULL. With a `stem`, only sets of V1 files of that name count.
static floe_status search_folder(floe_arena *arena, const char *folder, const floe_bytes *stem,
                                 const char **prefix) {
  FLOE_SCOPED_LISTING(listed);
  floe_names names;
  floe_map seen = {0};

  FLOE_TRY(floe_path_list(arena, folder, &names));
  *prefix = NULL;
  for (size_t i = 0; i < names.count; i++) {
    floe_bytes own_stem;
    const char *found;
    if (stem && !(floe_shard_count(floe_bytes_of(names.items[i]), &own_stem) &&
                  floe_bytes_equal(own_stem, *stem))) {
      continue;
    }
    FLOE_TRY(floe_path_join(arena, folder, names.items[i], &found));
    FLOE_TRY(prefix_of_table(arena, found, &found));
    // macOS leaves a "._" file beside each one that it packs.
    if (found && !floe_map_find(&seen, floe_bytes_of(found)) &&
        !floe_bytes_starts_with(floe_path_base(found), "._")) {
      FLOE_TRY(floe_map_put(arena, &seen, floe_bytes_of(found), &seen));
      *prefix = found;
      floe_listing_add(&listed, "'%s'", found);
    }
  }
  if (listed.count > 1) {
    return floe_advise(floe_fail(FLOE_INVALID, "'%s' holds %zu checkpoints: %s", folder,
                                 listed.count, floe_listing_finish(&listed)),
                       "name one with {checkpoint}");
  }
  return FLOE_OK;
}

floe_status floe_checkpoint_find(floe_arena *arena, const char *given, const char **prefix) {
  const char *path;
  FLOE_TRY(floe_arena_printf(arena, &path, "%s.index", given));
  FLOE_TRY(prefix_of_table(arena, path, prefix));
  if (!*prefix) {
    FLOE_TRY(prefix_of_table(arena, given, prefix));
  }
  FLOE_TRY(floe_path_folder(arena, given, &path));
  if (*prefix || floe_path_kind_of(path) != FLOE_PATH_FOLDER) {
    return FLOE_OK;
  }
  floe_bytes stem = floe_path_base(given);
  int count = floe_shard_count(stem, &stem);
  if (count) {
    int size = (int)(stem.data + stem.size - given);
    FLOE_TRY(floe_arena_printf(arena, &path, "%.*s-00000-of-%05d", size, given, count));
    return prefix_of_table(arena, path, prefix);
  }
  cut_ending(&stem, "-" ANY "-of-" ANY);
  return search_folder(arena, path, &stem, prefix);
}

floe_status floe_checkpoint_exists(const char *prefix, bool *exists) {
  FLOE_SCOPED_ARENA(arena);
  const char *found;
  FLOE_TRY(floe_checkpoint_find(&arena, prefix, &found));
  *exists = found != NULL;
  return FLOE_OK;
}

// The path that the folder's `checkpoint` file calls the latest.
static floe_status read_state(floe_arena *arena, const char *folder, const char **latest) {
  const char *path;
  floe_mapping *text;
  floe_mapping *wire;
  floe_field field;
  FLOE_TRY(floe_path_join(arena, folder, "checkpoint", &path));
  FLOE_TRY(floe_mapping_open(path, &text));
  FLOE_TRY(floe_arena_own(arena, text, floe_object_release));
  FLOE_TRY(floe_proto_from_text(FLOE_MESSAGE_CHECKPOINT_STATE, text->bytes, &wire));
  FLOE_TRY(floe_arena_own(arena, wire, floe_object_release));
  FLOE_TRY(floe_wire_find(wire->bytes, FLOE_PB_CHECKPOINT_STATE_MODEL_CHECKPOINT_PATH, &field));
  return floe_arena_text(arena, field.bytes, latest);
}

// The path is one of the author's machine, perhaps of Windows. Only its last name is sure to have
// moved along, and it is never followed out of the folder.
static floe_status find_latest(floe_arena *arena, const char *folder, const char *latest,
                               const char **prefix) {
  const char *path;
  const char *parent;
  FLOE_TRY(floe_path_join(arena, folder, latest, &path));
  FLOE_TRY(floe_path_folder(arena, path, &parent));
  if (floe_path_lies_under(parent, folder)) {
    FLOE_TRY(floe_checkpoint_find(arena, path, prefix));
  }
  const char *name = latest + strlen(latest);
  while (name > latest && name[-1] != '/' && name[-1] != '\\') {
    name--;
  }
  FLOE_TRY(floe_path_join(arena, folder, name, &path));
  return *prefix ? FLOE_OK : floe_checkpoint_find(arena, path, prefix);
}

static floe_status find_in_folder(floe_arena *arena, const char *folder, const char **prefix) {
  const char *latest = "";
  const char *variables;
  FLOE_TRY(floe_status_forgive(read_state(arena, folder, &latest)));
  if (*latest) {
    FLOE_TRY(find_latest(arena, folder, latest, prefix));
  }
  if (!*prefix) {
    FLOE_TRY(search_folder(arena, folder, NULL, prefix));
  }
  FLOE_TRY(floe_path_join(arena, folder, "variables/variables", &variables));
  if (!*prefix) {
    FLOE_TRY(floe_checkpoint_find(arena, variables, prefix));
  }
  return *prefix ? FLOE_OK : floe_fail(FLOE_NOT_FOUND, "the folder '%s' has no checkpoint", folder);
}

floe_status floe_checkpoint_resolve(floe_arena *arena, const char *path, const char **prefix) {
  floe_path_kind kind = floe_path_kind_of(path);
  *prefix = NULL;
  if (!floe_bytes_ends_with(floe_bytes_of(path), "/")) {
    FLOE_TRY(floe_checkpoint_find(arena, path, prefix));
  }
  if (*prefix) {
    return FLOE_OK;
  }
  if (kind == FLOE_PATH_FOLDER) {
    return find_in_folder(arena, path, prefix);
  }
  if (kind == FLOE_PATH_FILE && floe_bytes_is(floe_path_base(path), "checkpoint")) {
    FLOE_TRY(floe_path_folder(arena, path, &path));
    return find_in_folder(arena, path, prefix);
  }
  floe_bytes stem = floe_bytes_of(path);
  bool is_companion = floe_shard_count(stem, &stem)
                          ? cut_ending(&stem, ".data")
                          : cut_ending(&stem, ".meta") || cut_ending(&stem, ".index");
  if (kind == FLOE_PATH_FILE && !is_companion) {
    // Opening it tells what is wrong with it.
    return floe_arena_text(arena, floe_bytes_of(path), prefix);
  }
  if (is_companion) {
    FLOE_TRY(floe_arena_text(arena, stem, &path));
  }
  FLOE_TRY(floe_checkpoint_find(arena, path, prefix));
  return *prefix ? FLOE_OK
                 : floe_fail(FLOE_NOT_FOUND,
                             "there is no checkpoint '%s': neither '%s.index' nor a V1 file exists",
                             path, path);
}

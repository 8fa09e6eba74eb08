// Reads arrays out of .npz archives, compressed or not.

#include <minizip/unzip.h>
#include <stdlib.h>

#include "base/listing.h"
#include "formats/npy.h"

#define ENDING ".npy"

static void close_archive(void *archive) {
  unzClose(archive);
}

static floe_status fail_damaged(void) {
  return floe_fail(FLOE_DAMAGED, "this is no .npz archive, or it is damaged");
}

static floe_status open_archive(floe_arena *owner, const char *path, unzFile *archive) {
  // Opening it here tells why a file cannot be read, which minizip does not.
  floe_mapping *mapping;
  FLOE_TRY(floe_mapping_open_as(path, &(floe_file_options){FLOE_FILE_STREAM}, &mapping));
  floe_object_release(mapping);
  *archive = unzOpen64(path);
  return *archive ? floe_arena_own(owner, *archive, close_archive)
                  : floe_annotate(fail_damaged(), "'%s'", path);
}

// The name of the array at which the archive stands, or NULL if that member is something else.
static floe_status read_name(unzFile archive, floe_arena *arena, const char **name) {
  unz_file_info64 facts;
  char *text;
  if (unzGetCurrentFileInfo64(archive, &facts, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK) {
    return fail_damaged();
  }
  FLOE_TRY(FLOE_NEW(arena, text, facts.size_filename + 1));
  unzGetCurrentFileInfo64(archive, NULL, text, facts.size_filename, NULL, 0, NULL, 0);
  *name = NULL;
  if (floe_bytes_ends_with(floe_bytes_of(text), ENDING)) {
    text[strlen(text) - strlen(ENDING)] = '\0';
    *name = text;
  }
  return FLOE_OK;
}

// Lists the arrays, and stops with the archive at the one called `last`, if that is not NULL.
// minizip's own search takes no name of 256 bytes or more.
static floe_status list_members(unzFile archive, const char *last, floe_arena *arena,
                                floe_names *names) {
  int result = unzGoToFirstFile(archive);
  for (; result == UNZ_OK; result = unzGoToNextFile(archive)) {
    const char *name = NULL;
    FLOE_TRY(read_name(archive, arena, &name));
    if (!name) {
      continue;
    }
    FLOE_TRY(FLOE_PUSH(arena, names, name));
    if (last && floe_text_equal(name, last)) {
      return FLOE_OK;
    }
  }
  return result == UNZ_END_OF_LIST_OF_FILE ? FLOE_OK : fail_damaged();
}

floe_status floe_npz_list(const char *path, floe_arena *arena, floe_names *names) {
  FLOE_SCOPED_ARENA(owner);
  unzFile archive;
  *names = (floe_names){0};
  FLOE_TRY(open_archive(&owner, path, &archive));
  FLOE_TRY_IN(list_members(archive, NULL, arena, names), "'%s'", path);
  return FLOE_OK;
}

typedef struct {
  floe_stream stream;
  unzFile archive;
} member_stream;

// Closing a member checks its CRC.
static floe_status read_member(floe_stream *stream, char *target, size_t room, size_t *size) {
  unzFile archive = ((member_stream *)stream)->archive;
  int count = unzReadCurrentFile(archive, target, (unsigned)room);
  if (count < 0 || (count == 0 && unzCloseCurrentFile(archive) != UNZ_OK)) {
    return fail_damaged();
  }
  *size = (size_t)count;
  return FLOE_OK;
}

static floe_status fail_missing(const char *path, const char *name, floe_names names) {
  FLOE_SCOPED_LISTING(arrays);
  for (size_t i = 0; i < names.count; i++) {
    floe_listing_add(&arrays, "'%s'", names.items[i]);
  }
  return floe_fail(FLOE_NOT_FOUND, "'%s' has no array '%s'; it has %s", path, name,
                   names.count ? floe_listing_finish(&arrays) : "none");
}

floe_status floe_npz_open(floe_arena *arena, const char *path, const char *name,
                          floe_stream **stream) {
  FLOE_SCOPED_ARENA(scratch);
  member_stream *member;
  floe_names names = {0};
  FLOE_TRY(FLOE_NEW(arena, member, 1));
  FLOE_TRY(open_archive(arena, path, &member->archive));
  FLOE_TRY_IN(list_members(member->archive, name, &scratch, &names), "'%s'", path);
  if (!names.count || !floe_text_equal(names.items[names.count - 1], name)) {
    return fail_missing(path, name, names);
  }
  if (unzOpenCurrentFile(member->archive) != UNZ_OK) {
    return floe_annotate(fail_damaged(), "'%s': array '%s'", path, name);
  }
  member->stream.read = read_member;
  *stream = &member->stream;
  return floe_stream_adopt(arena, *stream);
}

// The stream grows with what arrives, so a size that the archive only claims takes no memory.
static floe_status read_array(floe_stream *member, floe_tensor **tensor) {
  floe_bytes contents;
  FLOE_TRY(floe_stream_peek(member, FLOE_MAX_DECOMPRESSED_BYTES + 1, &contents));
  if (contents.size > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT, "it is too large to read from an archive; save it as .npy");
  }
  floe_buffer taken = member->held;
  floe_mapping *mapping;
  member->held = (floe_buffer){0};
  FLOE_TRY(floe_mapping_adopt(taken.data, taken.size, &mapping));
  floe_status status = floe_npy_parse(mapping, tensor);
  floe_object_release(mapping);
  return status;
}

floe_status floe_npz_read(const char *path, const char *name, floe_tensor **tensor) {
  FLOE_SCOPED_ARENA(owner);
  floe_stream *member;
  FLOE_TRY(floe_npz_open(&owner, path, name, &member));
  FLOE_TRY_IN(read_array(member, tensor), "'%s': array '%s'", path, name);
  return FLOE_OK;
}

#include "formats/zip.h"

#include <isa-l/crc.h>
#include <minizip/unzip.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/map.h"

struct floe_zip {
  floe_arena *arena;
  floe_mapping *mapping;
  uint64_t position; // Where minizip reads next.
  unzFile archive;
  floe_names names;
  floe_map places;       // From a name to its unz64_file_pos.
  uint64_t decompressed; // Bytes of all members so far.
  uint64_t checked;      // Likewise, of those that are not compressed.
};

// minizip reads through these.

static void *open_memory(void *zip, const void *path, int mode) {
  (void)path;
  (void)mode;
  return zip;
}

static uLong read_memory(void *zip, void *stream, void *target, uLong size) {
  floe_zip *self = zip;
  (void)stream;
  floe_bytes all = self->mapping->bytes;
  floe_bytes rest = floe_bytes_skip(all, FLOE_MIN(self->position, all.size));
  size = FLOE_MIN(size, rest.size);
  floe_copy(target, rest.data, size);
  self->position += size;
  return size;
}

static ZPOS64_T tell_memory(void *zip, void *stream) {
  (void)stream;
  return ((floe_zip *)zip)->position;
}

static long seek_memory(void *zip, void *stream, ZPOS64_T offset, int origin) {
  floe_zip *self = zip;
  (void)stream;
  if (origin == ZLIB_FILEFUNC_SEEK_END) {
    offset += self->mapping->bytes.size;
  } else if (origin == ZLIB_FILEFUNC_SEEK_CUR) {
    offset += self->position;
  }
  self->position = offset;
  return offset <= self->mapping->bytes.size ? 0 : -1;
}

static int succeed(void *zip, void *stream) {
  (void)zip;
  (void)stream;
  return 0;
}

static void close_archive(void *archive) {
  unzClose(archive);
}

static floe_status fail_damaged(void) {
  return floe_fail(FLOE_DAMAGED,
                   "the zip archive is damaged or cut short; copy or download it again");
}

static floe_status note_member(floe_zip *self) {
  unz_file_info64 facts;
  unz64_file_pos *place;
  char *name;
  if (unzGetCurrentFileInfo64(self->archive, &facts, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK) {
    return fail_damaged();
  }
  FLOE_TRY(FLOE_NEW(self->arena, name, facts.size_filename + 1));
  FLOE_TRY(FLOE_NEW(self->arena, place, 1));
  unzGetCurrentFileInfo64(self->archive, NULL, name, facts.size_filename, NULL, 0, NULL, 0);
  unzGetFilePos64(self->archive, place);
  for (char *separator = name; (separator = strchr(separator, '\\'));) {
    *separator = '/';
  }
  FLOE_TRY(FLOE_PUSH(self->arena, &self->names, name));
  return floe_map_put(self->arena, &self->places, floe_bytes_of(name), place);
}

floe_status floe_zip_open(floe_arena *arena, floe_mapping *mapping, floe_zip **zip) {
  floe_zip *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (floe_zip){arena, mapping};
  zlib_filefunc64_def functions = {open_memory, read_memory, NULL,    tell_memory,
                                   seek_memory, succeed,     succeed, self};
  self->archive = unzOpen2_64("", &functions);
  if (!self->archive) {
    return fail_damaged();
  }
  FLOE_TRY(floe_arena_own(arena, self->archive, close_archive));
  int result = unzGoToFirstFile(self->archive);
  for (; result == UNZ_OK; result = unzGoToNextFile(self->archive)) {
    FLOE_TRY(note_member(self));
  }
  *zip = self;
  return result == UNZ_END_OF_LIST_OF_FILE ? FLOE_OK : fail_damaged();
}

floe_names floe_zip_names(const floe_zip *zip) {
  return zip->names;
}

// The buffer grows with what arrives, so a size that the archive only claims takes no memory.
static floe_status decompress(floe_zip *self, floe_zip_member *member) {
  FLOE_SCOPED_BUFFER(contents);
  uint64_t limit =
      FLOE_MAX_DECOMPRESSED_BYTES + FLOE_ALLOWANCE_PER_BYTE * self->mapping->bytes.size;
  int count;
  do {
    char *room = floe_buffer_extend(&contents, FLOE_CHUNK);
    FLOE_TRY(floe_buffer_status(&contents));
    count = unzReadCurrentFile(self->archive, room, FLOE_CHUNK);
    contents.size -= FLOE_CHUNK - (size_t)FLOE_MAX(count, 0);
    if (self->decompressed + contents.size > limit) {
      return floe_fail(FLOE_LIMIT, "the archive unpacks to more than %" PRIu64 " bytes", limit);
    }
  } while (count > 0);
  if (count < 0) {
    return fail_damaged();
  }
  floe_buffer taken = contents;
  contents = (floe_buffer){0};
  self->decompressed += taken.size;
  FLOE_TRY(floe_mapping_adopt(taken.data, taken.size, &member->mapping));
  member->contents = member->mapping->bytes;
  return floe_arena_own(self->arena, member->mapping, floe_object_release);
}

static floe_status view(floe_zip *self, uint64_t size, floe_zip_member *member) {
  floe_bytes all = self->mapping->bytes;
  uint64_t start = unzGetCurrentFileZStreamPos64(self->archive);
  self->checked += size;
  bool members_overlap = self->checked / FLOE_ALLOWANCE_PER_BYTE > all.size;
  if (start > all.size || size > all.size - start || members_overlap) {
    return fail_damaged();
  }
  *member = (floe_zip_member){self->mapping, {all.data + start, size}};
  return FLOE_OK;
}

static floe_status read_current(floe_zip *self, floe_zip_member *member) {
  unz_file_info64 facts;
  if (unzGetCurrentFileInfo64(self->archive, &facts, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
      unzOpenCurrentFile(self->archive) != UNZ_OK) {
    return fail_damaged();
  }
  if (facts.compression_method) {
    FLOE_TRY(decompress(self, member));
  } else {
    FLOE_TRY(view(self, facts.compressed_size, member));
  }
  floe_bytes contents = member->contents;
  uint32_t crc = crc32_gzip_refl(0, (const unsigned char *)contents.data, contents.size);
  return crc == facts.crc ? FLOE_OK : fail_damaged();
}

floe_status floe_zip_read(floe_zip *zip, const char *name, floe_zip_member *member) {
  const unz64_file_pos *place = floe_map_find(&zip->places, floe_bytes_of(name));
  *member = (floe_zip_member){0};
  if (!place) {
    return FLOE_OK;
  }
  if (unzGoToFilePos64(zip->archive, place) != UNZ_OK) {
    return fail_damaged();
  }
  FLOE_TRY_IN(read_current(zip, member), "'%s'", name);
  return FLOE_OK;
}

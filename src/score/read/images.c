// A folder of images as a table. A record is a file's path.

#include <sys/stat.h>

#include "platform/path.h"
#include "score/read/tables.h"
#include "score/text.h"

typedef struct {
  floe_row_table table;
  floe_names paths;
  size_t next;
  size_t other_files;
  floe_meter *meter;
} image_table;

// With those that cannot be decoded, so that no photo is passed over in silence.
bool floe_is_image_name(const char *path) {
  static const char *const endings[] = {"jpg",  "jpeg", "jpe",  "jfif", "png", "gif", "bmp",
                                        "webp", "heic", "heif", "avif", "tif", "tiff"};
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < FLOE_COUNT(endings); i++) {
    if (floe_text_is_word(floe_bytes_of(dot + 1), endings[i])) {
      return true;
    }
  }
  return false;
}

static uint64_t file_size(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

// Links to folders can form a circle, so they are not followed.
static floe_status list_folder(image_table *self, const char *folder, floe_arena *arena) {
  floe_names names = {0};
  FLOE_TRY(floe_path_list(arena, folder, &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *path;
    if (names.items[i][0] == '.') {
      continue;
    }
    FLOE_TRY(floe_path_join(arena, folder, names.items[i], &path));
    bool is_folder = floe_path_kind_of(path) == FLOE_PATH_FOLDER;
    if (is_folder && !floe_path_is_link(path)) {
      FLOE_TRY(list_folder(self, path, arena));
    } else if (!is_folder && floe_is_image_name(path)) {
      FLOE_TRY(FLOE_PUSH(arena, &self->paths, path));
      floe_meter_add(self->meter, 0, file_size(path));
    } else {
      self->other_files++;
    }
  }
  return FLOE_OK;
}

static floe_status cut(floe_row_table *table, floe_record *record) {
  image_table *self = (image_table *)table;
  *record = (floe_record){table};
  if (self->next < self->paths.count) {
    record->bytes = floe_bytes_of(self->paths.items[self->next++]);
    floe_meter_add(self->meter, file_size(record->bytes.data), 0);
  }
  return FLOE_OK;
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  row->names = table->names;
  row->unnamed = (floe_cell){FLOE_CELL_IMAGE, .bytes = row->record->bytes};
  FLOE_TRY(FLOE_NEW(arena, row->cells, 1));
  row->cells[0] = (floe_cell){FLOE_CELL_TEXT, .bytes = row->record->bytes};
  return FLOE_OK;
}

floe_status floe_open_images(const floe_open_request *request, const char *path,
                             floe_row_table **table) {
  image_table *self;
  FLOE_TRY(FLOE_NEW(request->arena, self, 1));
  *self = (image_table){{cut, split}, .meter = request->reading.meter};
  *table = &self->table;
  FLOE_TRY(FLOE_PUSH(request->arena, &self->table.names, floe_bytes_of("file")));
  if (floe_path_kind_of(path) != FLOE_PATH_FOLDER) {
    return FLOE_PUSH(request->opened, &self->paths, path);
  }
  const char *folder;
  FLOE_TRY(floe_path_trim(request->opened, path, &folder));
  FLOE_TRY(list_folder(self, folder, request->opened));
  FLOE_REQUIRE(self->paths.count, "the folder '%s' holds no image; name other files one by one",
               path);
  if (!self->other_files) {
    return FLOE_OK;
  }
  const char *note;
  FLOE_TRY(floe_arena_printf(request->arena, &note, "left out of '%s', as no images: %zu", path,
                             self->other_files));
  return FLOE_PUSH(request->arena, request->notes, note);
}

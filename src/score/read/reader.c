#include "score/read/reader.h"

// What the path of an image counts for.
#define USUAL_IMAGE_SIZE (64 << 10)

void floe_record_reader_close(floe_record_reader *reader) {
  floe_arena_free(&reader->opened);
  reader->table = NULL;
}

static floe_status cut_next(floe_record_reader *reader, floe_record *record) {
  *record = (floe_record){0};
  while (!record->bytes.data && !reader->has_ended) {
    if (!reader->table) {
      reader->request.opened = &reader->opened;
      FLOE_TRY(floe_open_table(&reader->request, *reader->paths++, &reader->table));
    }
    floe_row_table *table = reader->table;
    if (!reader->first_table) {
      reader->first_table = table;
    }
    FLOE_TRY_IN(table->cut(table, record), "'%s'", table->name);
    if (!record->bytes.data) {
      floe_record_reader_close(reader);
      reader->has_ended = !reader->paths || !*reader->paths;
    }
  }
  return FLOE_OK;
}

floe_status floe_record_reader_read(floe_record_reader *reader, floe_read_limit limit,
                                    floe_arena *arena, floe_records *records) {
  size_t size = 0;
  while (records->count < limit.count && (size < limit.size || records->count % limit.step)) {
    floe_record record;
    if (reader->previewed < reader->preview.count) {
      record = reader->preview.items[reader->previewed++];
    } else {
      FLOE_TRY(cut_next(reader, &record));
      if (!record.bytes.data) {
        break;
      }
      FLOE_TRY(floe_arena_text(arena, record.bytes, &record.bytes.data));
    }
    FLOE_TRY(FLOE_PUSH(arena, records, record));
    size += record.table->unit ? record.bytes.size : USUAL_IMAGE_SIZE;
  }
  return FLOE_OK;
}

floe_status floe_record_reader_preview(floe_record_reader *reader, floe_read_limit limit) {
  floe_records first = {0};
  FLOE_TRY(floe_record_reader_read(reader, limit, reader->request.arena, &first));
  reader->preview = first;
  return FLOE_OK;
}

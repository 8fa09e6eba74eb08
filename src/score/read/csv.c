// A CSV or a TSV as a table.

#include "score/read/csv_header.h"
#include "score/read/csv_syntax.h"

// How much of a file is looked at to find its header and its dialect.
#define SAMPLE_SIZE (1 << 20)

typedef struct {
  floe_row_table table;
  floe_csv_header header;
  floe_stream *stream;
  int64_t lines; // That were cut.
} csv_table;

// Files that were joined have their headers in between.
static bool is_header_again(const csv_table *self, floe_bytes record) {
  return self->table.names.count > 1 && floe_bytes_equal(record, self->header.text);
}

static floe_status cut(floe_row_table *table, floe_record *record) {
  csv_table *self = (csv_table *)table;
  char separator = table->dialect->separator;
  do {
    floe_bytes text;
    floe_csv_extent extent;
    FLOE_TRY(floe_stream_peek(self->stream, 1, &text));
    if (!text.size) {
      *record = (floe_record){0};
      return FLOE_OK;
    }
    while (!floe_csv_measure(text, separator, self->stream->has_ended, &extent)) {
      FLOE_TRY_IN(floe_row_peek_further(self->stream, &text), "line %" PRId64, self->lines + 1);
    }
    floe_stream_skip(self->stream, extent.size + extent.line_end_size);
    *record = (floe_record){table, {text.data, extent.size}, self->lines + 1, extent.flaw};
    self->lines += extent.lines;
  } while (floe_csv_is_blank(record->bytes, separator) || is_header_again(self, record->bytes));
  return FLOE_OK;
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  const csv_table *self = (const csv_table *)table;
  floe_bytes text = row->record->bytes;
  size_t width = table->names.count;
  floe_cells cells = {.capacity = width};
  FLOE_TRY(floe_row_check_encoding(text));
  FLOE_TRY(FLOE_RESERVE(arena, cells.items, width));
  FLOE_TRY(floe_csv_split(text, table->dialect->separator, arena, &cells));
  bool fits = cells.count == width || cells.count == self->header.first_row_width;
  for (size_t i = width; i < cells.count; i++) {
    fits &= !cells.items[i].bytes.size;
  }
  FLOE_REQUIRE(fits, "the header has %zu columns, and this row has %zu: '%.*s'", width, cells.count,
               (int)FLOE_MIN(text.size, 120), text.data);
  for (size_t i = cells.count; i < width; i++) {
    cells.items[i] = (floe_cell){FLOE_CELL_EMPTY};
  }
  row->names = table->names;
  row->cells = cells.items;
  row->is_verbatim = cells.count == width;
  return FLOE_OK;
}

floe_status floe_open_csv(const floe_open_request *request, floe_text_file file, bool is_tsv,
                          floe_row_table **table) {
  csv_table *self;
  floe_bytes sample;
  FLOE_TRY(FLOE_NEW(request->arena, self, 1));
  FLOE_TRY(floe_stream_peek(file.stream, SAMPLE_SIZE, &sample));
  floe_csv_header *header = &self->header;
  FLOE_TRY(floe_csv_find_header(request, sample, file.stream->has_ended, is_tsv, header));
  floe_stream_skip(file.stream, header->size);
  header->dialect.has_byte_order_mark = file.needs_mark;
  self->stream = file.stream;
  self->lines = header->lines;
  self->table = (floe_row_table){cut,           split,        "line",           NULL,
                                 header->names, header->mark, &header->dialect, is_tsv};
  *table = &self->table;
  if (!header->title_lines) {
    return FLOE_OK;
  }
  const char *note;
  FLOE_TRY(floe_arena_printf(request->arena, &note,
                             "the header is on line %" PRId64 "; what is above it is left out",
                             header->lines));
  return FLOE_PUSH(request->arena, request->notes, note);
}

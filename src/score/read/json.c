// JSON as a table: a value on each line, the items of one list, or objects that follow each other.

#include "floe/json.h"

#include "score/read/tables.h"
#include "score/text.h"

#define SPACES " \t\r\n"
// How much of a file is looked at to tell its form.
#define SAMPLE_SIZE (1 << 16)

typedef struct {
  floe_row_table table;
  floe_stream *stream;
  int64_t line; // Of the next byte.
  bool is_list;
  bool has_items; // Of the list, that were cut.
} json_table;

static void skip(json_table *self, floe_bytes text, size_t size) {
  self->line += floe_count_line_ends((floe_bytes){text.data, size});
  floe_stream_skip(self->stream, size);
}

// Gives what follows the spaces, which is empty only at the end.
static floe_status skip_spaces(json_table *self, floe_bytes *text) {
  for (;;) {
    FLOE_TRY(floe_stream_peek(self->stream, 2, text));
    size_t size = strspn(text->data, SPACES);
    if (!size) {
      return FLOE_OK;
    }
    // A line end of two bytes is skipped in one piece.
    bool may_be_cut = size == text->size && size > 1 && text->data[size - 1] == '\r';
    skip(self, *text, size - may_be_cut);
  }
}

// These give the size of the first record of `text`, or the size of the text if it has not ended.

static size_t measure_line(floe_bytes text) {
  size_t size = strcspn(text.data, "\r\n");
  while (size < text.size && !text.data[size]) {
    size += 1 + strcspn(text.data + size + 1, "\r\n");
  }
  return size;
}

// Only brackets and quotes are looked at. The value is checked when it is split.
static size_t measure_value(floe_bytes text) {
  int64_t depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size; at++) {
    char character = text.data[at];
    if (is_in_string) {
      at += character == '\\';
      is_in_string = character != '"';
    } else if (character == '"') {
      is_in_string = true;
    } else if (character == '{' || character == '[') {
      depth++;
    } else if (!depth && at && (character == ',' || character == ']' || character == '\n')) {
      return at;
    } else if ((character == '}' || character == ']') && --depth <= 0) {
      return at + 1;
    }
  }
  return text.size;
}

static floe_status take_record(json_table *self, floe_bytes text, size_t (*measure)(floe_bytes),
                               floe_record *record) {
  *record = (floe_record){0};
  size_t size = measure(text);
  while (size == text.size && !self->stream->has_ended) {
    FLOE_TRY_IN(floe_row_peek_further(self->stream, &text), "line %" PRId64, self->line);
    size = measure(text);
  }
  if (size) {
    *record = (floe_record){&self->table, {text.data, size}, self->line};
  }
  // A line has no line end to count.
  if (measure == measure_line) {
    floe_stream_skip(self->stream, size);
  } else {
    skip(self, text, size);
  }
  return FLOE_OK;
}

static floe_status cut_line(floe_row_table *table, floe_record *record) {
  json_table *self = (json_table *)table;
  floe_bytes text;
  FLOE_TRY(skip_spaces(self, &text));
  return take_record(self, text, measure_line, record);
}

// Moves to the next item of the list, or past the list's end.
static floe_status find_item(json_table *self, floe_bytes *text) {
  if (self->has_items && text->size && text->data[0] != ']') {
    FLOE_REQUIRE(text->data[0] == ',', "a comma is missing between two rows");
    skip(self, *text, 1);
    FLOE_TRY(skip_spaces(self, text));
  }
  FLOE_REQUIRE(text->size, "the list of rows is never closed, so the file is cut short");
  self->has_items = true;
  if (text->data[0] == ']') {
    skip(self, *text, 1);
    FLOE_TRY(skip_spaces(self, text));
    FLOE_REQUIRE(!text->size, "more follows the list of rows");
  }
  return FLOE_OK;
}

static floe_status cut_value(floe_row_table *table, floe_record *record) {
  json_table *self = (json_table *)table;
  floe_bytes text;
  FLOE_TRY(skip_spaces(self, &text));
  if (self->is_list) {
    FLOE_TRY_IN(find_item(self, &text), "line %" PRId64, self->line);
  }
  return take_record(self, text, measure_value, record);
}

// The text of a cell lies in the record, or else in `arena`.
static floe_status read_cell(floe_json_reader *reader, floe_arena *arena, floe_cell *cell) {
  floe_json_kind kind = floe_json_peek(reader);
  floe_bytes text = {0};
  if (kind != FLOE_JSON_STRING) {
    *cell = (floe_cell){kind == FLOE_JSON_NULL ? FLOE_CELL_EMPTY : FLOE_CELL_JSON,
                        .bytes = floe_json_skip(reader)};
    return FLOE_OK;
  }
  floe_json_read_string(reader, &text);
  *cell = (floe_cell){FLOE_CELL_TEXT, .bytes = text};
  return floe_arena_text(arena, text, &cell->bytes.data);
}

static floe_status read_members(floe_json_reader *reader, floe_arena *arena, floe_row *row) {
  FLOE_VECTOR(floe_cell) cells = {0};
  floe_bytes name;
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &name)) {
    floe_cell cell;
    FLOE_TRY(floe_arena_text(arena, name, &name.data));
    FLOE_TRY(read_cell(reader, arena, &cell));
    FLOE_TRY(FLOE_PUSH(arena, &row->names, name));
    FLOE_TRY(FLOE_PUSH(arena, &cells, cell));
  }
  row->cells = cells.items;
  return FLOE_OK;
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  (void)table;
  FLOE_TRY(floe_row_check_encoding(row->record->bytes));
  floe_json_reader reader = floe_json_read(row->record->bytes);
  floe_status status = floe_json_peek(&reader) == FLOE_JSON_OBJECT
                           ? read_members(&reader, arena, row)
                           : read_cell(&reader, arena, &row->unnamed);
  floe_json_expect_end(&reader);
  floe_status syntax = floe_json_finish(&reader);
  if (status) {
    floe_status_free(syntax);
    return status;
  }
  return syntax;
}

floe_status floe_open_json(const floe_open_request *request, floe_stream *text, bool is_lines,
                           floe_row_table **table) {
  json_table *self;
  floe_bytes start;
  FLOE_TRY(FLOE_NEW(request->arena, self, 1));
  *self = (json_table){{cut_value, split, "line"}, text, 1};
  FLOE_TRY(skip_spaces(self, &start));
  FLOE_TRY(floe_stream_peek(text, SAMPLE_SIZE, &start));
  FLOE_REQUIRE(start.size, "it is empty");
  floe_bytes first_line = floe_text_trim((floe_bytes){start.data, measure_line(start)});
  // The name may be wrong about the form: JSON Lines are often called .json, and the other way
  // round.
  char second = start.data[1 + strspn(start.data + 1, SPACES)];
  bool is_indented = first_line.size == 1;
  self->is_list = start.data[0] == '[' && (!is_lines || is_indented || second == '{');
  if (self->is_list) {
    floe_stream_skip(text, 1);
  } else if (is_lines ? !is_indented : measure_value(start) == first_line.size) {
    self->table.cut = cut_line;
  }
  *table = &self->table;
  return FLOE_OK;
}

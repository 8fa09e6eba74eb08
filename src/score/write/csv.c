// Scored rows as a CSV or a TSV.
//
// Each cell is first appended as it is, and then put right where it lies: given its decimal comma,
// kept from being a formula, and quoted.

#include <csv.h>

#include "floe/json.h"
#include "score/read/csv_syntax.h"
#include "score/text.h"
#include "score/write/writers.h"

// A wider output is one cell with a JSON list. Excel has 16,384 columns.
#define MOST_COLUMNS_OF_OUTPUT 4096

typedef struct {
  floe_row_writer writer;
  floe_csv_dialect dialect;
} csv_writer;

static floe_bytes cell_from(const floe_buffer *text, size_t start) {
  return floe_bytes_skip(floe_buffer_bytes(text), start);
}

static bool may_start_formula(floe_bytes text) {
  text = floe_text_trim(text);
  return text.size && text.data[0] && strchr("=+-@", text.data[0]) && !floe_text_is_number(text);
}

// A spreadsheet may split a line at any of its usual separators, which could start a formula.
static bool needs_quotes(floe_bytes cell, char separator) {
  for (size_t i = 0; i < cell.size; i++) {
    char character = cell.data[i];
    bool may_separate = character == ',' || character == ';' || character == '\t';
    if (character == separator || character == '"' || character == '\n' || character == '\r' ||
        (may_separate && may_start_formula(floe_bytes_skip(cell, i + 1)))) {
      return true;
    }
  }
  return floe_text_trim(cell).size != cell.size;
}

static void quote_cell(size_t start, floe_buffer *text) {
  size_t plain_size = text->size - start;
  size_t size = csv_write(NULL, 0, text->data + start, plain_size);
  char *quoted = floe_buffer_extend(text, size);
  if (quoted) {
    csv_write(quoted, size, text->data + start, plain_size);
    memmove(text->data + start, quoted, size);
    text->size = start + size;
  }
}

// Quotes the cell that begins at `start` if it needs that, and adds a separator.
static void end_cell(const csv_writer *self, size_t start, floe_buffer *text) {
  if (needs_quotes(cell_from(text, start), self->dialect.separator)) {
    quote_cell(start, text);
  }
  floe_buffer_append_char(text, self->dialect.separator);
}

static void end_number(const csv_writer *self, size_t start, floe_buffer *text) {
  floe_bytes cell = cell_from(text, start);
  if (self->dialect.has_decimal_commas && cell.size && cell.data[0] != '[') {
    char *point = memchr(text->data + start, '.', cell.size);
    if (point) {
      *point = ',';
    }
  }
  end_cell(self, start, text);
}

// A spreadsheet takes what follows an apostrophe for text.
static void write_foreign_text(const csv_writer *self, floe_bytes foreign, floe_buffer *text) {
  size_t start = text->size;
  if (may_start_formula(foreign)) {
    floe_buffer_append_char(text, '\'');
  }
  if (floe_text_is_utf8(foreign)) {
    floe_buffer_append(text, foreign.data, foreign.size);
  } else {
    text->size = start;
    floe_json_write_element(text, FLOE_STRING, &foreign, true);
  }
  end_cell(self, start, text);
}

static void write_element(const csv_writer *self, floe_dtype dtype, const void *element,
                          floe_buffer *text) {
  if (dtype == FLOE_STRING) {
    write_foreign_text(self, *(const floe_bytes *)element, text);
    return;
  }
  size_t start = text->size;
  floe_json_write_element(text, dtype, element, false);
  end_number(self, start, text);
}

static void write_cell(const csv_writer *self, const floe_cell *cell, floe_buffer *text) {
  size_t start = text->size;
  if (cell->kind == FLOE_CELL_EMPTY) {
    end_cell(self, start, text);
  } else if (cell->kind == FLOE_CELL_TEXT) {
    write_foreign_text(self, cell->bytes, text);
  } else if (cell->kind == FLOE_CELL_ELEMENTS && floe_shape_count(cell->shape) == 1) {
    write_element(self, cell->dtype, cell->bytes.data, text);
  } else {
    floe_cell_write_json(cell, text);
    if (cell->kind == FLOE_CELL_JSON && floe_text_is_number(cell->bytes)) {
      end_number(self, start, text);
    } else {
      end_cell(self, start, text);
    }
  }
}

// The cells of a CSV stay as they are, formulas too: they are the user's own.
static void write_own(const csv_writer *self, const floe_scored_row *scored, size_t column,
                      floe_buffer *text) {
  const floe_cell *cell = &scored->row->cells[column];
  const floe_csv_dialect *source = scored->row->record->table->dialect;
  size_t start = text->size;
  if (!source) {
    write_cell(self, cell, text);
  } else if (source->has_decimal_commas != self->dialect.has_decimal_commas &&
             floe_write_fed_number(self->writer.layout, scored, column, text)) {
    end_number(self, start, text);
  } else {
    floe_buffer_append(text, cell->bytes.data, cell->bytes.size);
    end_cell(self, start, text);
  }
}

static bool can_copy_record(const csv_writer *self, const floe_scored_row *scored) {
  const floe_csv_dialect *source = scored->row->record->table->dialect;
  return scored->row->is_verbatim && scored->placement->is_unchanged &&
         source->separator == self->dialect.separator &&
         source->has_decimal_commas == self->dialect.has_decimal_commas;
}

static void write_own_columns(const csv_writer *self, const floe_scored_row *scored,
                              floe_buffer *text) {
  if (can_copy_record(self, scored)) {
    floe_buffer_append(text, scored->row->record->bytes.data, scored->row->record->bytes.size);
    floe_buffer_append_char(text, self->dialect.separator);
    return;
  }
  for (size_t i = 0; i < self->writer.layout->own.count; i++) {
    size_t column = scored->placement->sources[i];
    if (column == FLOE_NO_PLACE) {
      end_cell(self, text->size, text);
    } else {
      write_own(self, scored, column, text);
    }
  }
}

static bool is_spread(const floe_output_column *output) {
  return output->width > 1 && output->width <= MOST_COLUMNS_OF_OUTPUT;
}

// Puts the line end in place of the last separator. A line of bare separators would be no row to a
// reader, so its last cell is quoted.
static floe_status end_line(const csv_writer *self, size_t start, floe_buffer *text) {
  FLOE_TRY(floe_buffer_status(text));
  text->size -= text->size > start;
  if (floe_csv_is_blank(cell_from(text, start), self->dialect.separator)) {
    floe_buffer_append_text(text, "\"\"");
  }
  floe_buffer_append_text(text, self->dialect.line_end);
  return floe_buffer_status(text);
}

static floe_status format(const floe_row_writer *writer, const floe_scored_row *scored,
                          floe_buffer *text) {
  const csv_writer *self = (const csv_writer *)writer;
  size_t start = text->size;
  for (size_t i = 0; i < scored->placement->extras.count; i++) {
    size_t column = scored->placement->extras.items[i];
    if (!floe_cell_is_blank(&scored->row->cells[column])) {
      return floe_fail_extra_column(scored, column);
    }
  }
  write_own_columns(self, scored, text);
  for (size_t i = 0; i < writer->layout->output_count; i++) {
    const floe_output_column *output = &writer->layout->outputs[i];
    const floe_cell *cell = &scored->outputs[i];
    if (!is_spread(output)) {
      write_cell(self, cell, text);
      continue;
    }
    FLOE_REQUIRE(floe_shape_count(cell->shape) == output->width,
                 "output '%s' has the shape %s, and the model declares %" PRId64 " values a row",
                 output->spec->key, floe_shape_show(cell->shape).text, output->width);
    for (size_t at = 0; at < cell->bytes.size; at += floe_dtype_size(cell->dtype)) {
      write_element(self, cell->dtype, cell->bytes.data + at, text);
    }
  }
  return end_line(self, start, text);
}

static floe_status write_names(const csv_writer *self, floe_buffer *text) {
  const floe_layout *layout = self->writer.layout;
  FLOE_SCOPED_BUFFER(name);
  size_t start = text->size;
  for (size_t i = 0; i < layout->own.count; i++) {
    const floe_own_column *own = &layout->own.items[i];
    if (own->is_from_csv) {
      size_t cell_start = text->size;
      floe_buffer_append(text, own->name.data, own->name.size);
      end_cell(self, cell_start, text);
    } else {
      write_foreign_text(self, own->name, text);
    }
  }
  for (size_t i = 0; i < layout->output_count; i++) {
    const floe_output_column *output = &layout->outputs[i];
    if (!is_spread(output)) {
      write_foreign_text(self, floe_bytes_of(output->key), text);
    }
    for (int64_t part = 0; is_spread(output) && part < output->width; part++) {
      name.size = 0;
      floe_buffer_printf(&name, "%s_%" PRId64, output->key, part);
      write_foreign_text(self, floe_buffer_bytes(&name), text);
    }
  }
  FLOE_TRY(floe_buffer_status(&name));
  return end_line(self, start, text);
}

floe_status floe_csv_writer_open(floe_arena *arena, const floe_layout *layout,
                                 floe_csv_dialect dialect, floe_sink *sink,
                                 floe_row_writer **writer) {
  FLOE_SCOPED_BUFFER(text);
  csv_writer *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (csv_writer){{format, floe_deliver_text, 1, layout, sink}, dialect};
  *writer = &self->writer;
  if (dialect.has_byte_order_mark) {
    floe_buffer_append_text(&text, "\xef\xbb\xbf");
  }
  if (dialect.has_separator_line) {
    floe_buffer_printf(&text, "sep=%c%s", dialect.separator, dialect.line_end);
  }
  FLOE_TRY(write_names(self, &text));
  return floe_deliver_text(*writer, &text);
}

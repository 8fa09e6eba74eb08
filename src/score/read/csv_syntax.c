// libcsv splits the records that have quotes. Two things are done here. Finding the end of a record
// is the one part that threads cannot share, so it looks only at quotes and line ends. A record
// without quotes is cut where it lies, since libcsv's copy of each byte would be a quarter of all
// the work for a small model.

#include "score/read/csv_syntax.h"

#include <csv.h>

#include "score/read/tables.h"
#include "score/text.h"

static bool is_padding(char character, char separator) {
  return (character == ' ' || character == '\t') && character != separator;
}

static bool is_line_end(char character) {
  return character == '\n' || character == '\r';
}

// A quote anywhere else is an ordinary character, as in: 5" disk.
static bool is_start_of_cell(floe_bytes text, size_t at, char separator) {
  while (at && is_padding(text.data[at - 1], separator)) {
    at--;
  }
  return !at || text.data[at - 1] == separator;
}

// Where the cell whose opening quote is at `at` ends, or the size of the text. Sets `flaw` if it
// does not end as it should.
static size_t skip_quoted(floe_bytes text, size_t at, char separator, const char **flaw) {
  do {
    const char *quote = memchr(text.data + at + 1, '"', text.size - at - 1);
    if (!quote) {
      *flaw = "a quote is never closed";
      return text.size;
    }
    at = (size_t)(quote - text.data) + 1;
  } while (text.data[at] == '"');
  while (is_padding(text.data[at], separator)) {
    at++;
  }
  if (at < text.size && text.data[at] != separator && !is_line_end(text.data[at])) {
    *flaw = "a quoted cell is not closed, or has a quote inside that is not doubled";
  }
  return at;
}

bool floe_csv_measure(floe_bytes text, char separator, bool is_all, floe_csv_extent *extent) {
  *extent = (floe_csv_extent){.lines = 1};
  size_t at = 0;
  for (;;) {
    at += strcspn(text.data + at, "\r\n\"");
    if (at == text.size || is_line_end(text.data[at])) {
      break;
    }
    if (text.data[at] != '"' || extent->flaw || !is_start_of_cell(text, at, separator)) {
      at++;
      continue;
    }
    size_t end = skip_quoted(text, at, separator, &extent->flaw);
    if (end == text.size && !is_all) {
      return false;
    }
    if (!extent->flaw) {
      extent->lines += floe_count_line_ends((floe_bytes){text.data + at, end - at});
      at = end;
    }
  }
  extent->size = at;
  extent->line_end_size =
      floe_bytes_starts_with(floe_bytes_skip(text, at), "\r\n") ? 2 : at < text.size;
  return is_all || at + 1 < text.size;
}

bool floe_csv_is_blank(floe_bytes record, char separator) {
  for (size_t i = 0; i < record.size; i++) {
    if (record.data[i] != separator && !is_padding(record.data[i], separator)) {
      return false;
    }
  }
  return true;
}

typedef struct {
  floe_arena *arena;
  floe_cells *cells;
  char *next_text; // The cells together are no longer than the record.
  floe_status status;
} splitting;

static void add_cell(void *text, size_t size, void *argument) {
  splitting *self = argument;
  floe_copy(self->next_text, text, size);
  if (!self->status) {
    self->status = FLOE_PUSH(self->arena, self->cells,
                             (floe_cell){FLOE_CELL_TEXT, .bytes = {self->next_text, size}});
  }
  self->next_text += size;
}

static floe_status split_quoted(floe_bytes record, char separator, floe_arena *arena,
                                floe_cells *cells) {
  splitting self = {arena, cells};
  FLOE_TRY(FLOE_RESERVE(arena, self.next_text, record.size));
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, (unsigned char)separator);
  csv_set_blk_size(&parser, record.size + 1);
  bool is_parsed =
      csv_parse(&parser, record.data, record.size, add_cell, NULL, &self) == record.size;
  csv_fini(&parser, add_cell, NULL, &self);
  csv_free(&parser);
  return self.status || is_parsed ? self.status : floe_no_memory();
}

// The size of the first cell of `text`. Most cells are short, so eight bytes are tried at once.
static size_t measure_plain_cell(floe_bytes text, char separator) {
  const uint64_t ones = UINT64_MAX / 0xff;
  size_t size = 0;
  for (uint64_t word; size + sizeof word <= text.size; size += sizeof word) {
    memcpy(&word, text.data + size, sizeof word);
    word ^= ones * (uint8_t)separator;
    // The lowest bit that is set lies in the first byte that has become zero.
    uint64_t zero_bytes = (word - ones) & ~word & ones << 7;
    if (zero_bytes) {
      return size + (size_t)__builtin_ctzll(zero_bytes) / 8;
    }
  }
  while (size < text.size && text.data[size] != separator) {
    size++;
  }
  return size;
}

static floe_status split_plain(floe_bytes rest, char separator, floe_arena *arena,
                               floe_cells *cells) {
  for (;;) {
    floe_bytes cell = {rest.data, measure_plain_cell(rest, separator)};
    FLOE_TRY(FLOE_PUSH(arena, cells, (floe_cell){FLOE_CELL_TEXT, .bytes = floe_text_trim(cell)}));
    if (cell.size == rest.size) {
      return FLOE_OK;
    }
    rest = floe_bytes_skip(rest, cell.size + 1);
  }
}

floe_status floe_csv_split(floe_bytes record, char separator, floe_arena *arena,
                           floe_cells *cells) {
  if (memchr(record.data, '"', record.size)) {
    return split_quoted(record, separator, arena, cells);
  }
  return split_plain(record, separator, arena, cells);
}

#include "score/read/csv_header.h"

#include <stdlib.h>

#include "score/binding.h"
#include "score/read/csv_syntax.h"
#include "score/text.h"

// How many lines may be above the header.
#define MOST_TITLE_LINES 50
// How many rows are asked for their decimal mark.
#define MOST_SAMPLED_ROWS 2000

// Walks through the records of the sample that are not blank.
typedef struct {
  floe_bytes rest;
  bool is_all;
  char separator;
  int64_t lines; // That were passed.
  floe_bytes record;
  floe_csv_extent extent;
} cursor;

static bool advance(cursor *at) {
  while (at->rest.size && floe_csv_measure(at->rest, at->separator, at->is_all, &at->extent)) {
    at->record = (floe_bytes){at->rest.data, at->extent.size};
    at->rest = floe_bytes_skip(at->rest, at->extent.size + at->extent.line_end_size);
    at->lines += at->extent.lines;
    if (!floe_csv_is_blank(at->record, at->separator)) {
      return true;
    }
  }
  return false;
}

// A line that may be the header, under one separator.
typedef struct {
  cursor at;
  int64_t lines_above;
  bool is_complete; // Every required input has its columns.
  size_t matched_inputs;
  size_t width;
} candidate;

static bool is_better(const candidate *a, const candidate *b) {
  if (a->is_complete != b->is_complete) {
    return a->is_complete;
  }
  if (a->matched_inputs != b->matched_inputs) {
    return a->matched_inputs > b->matched_inputs;
  }
  // Where nothing matches, the error should list the columns, and not a title.
  bool is_title = !b->matched_inputs && b->width == 1;
  if (a->lines_above != b->lines_above && !is_title) {
    return a->lines_above < b->lines_above;
  }
  return a->width > b->width;
}

static floe_status read_names(const cursor *at, floe_arena *arena, floe_column_names *names) {
  floe_cells cells = {0};
  FLOE_TRY(floe_csv_split(at->record, at->separator, arena, &cells));
  for (size_t i = 0; i < cells.count; i++) {
    floe_bytes name = cells.items[i].bytes;
    FLOE_TRY(floe_arena_text(arena, name, &name.data));
    FLOE_TRY(FLOE_PUSH(arena, names, name));
  }
  return FLOE_OK;
}

static floe_status try_separator(const floe_row_inputs *inputs, cursor at, candidate *best) {
  for (int64_t above = 0; above <= MOST_TITLE_LINES && advance(&at); above++) {
    FLOE_SCOPED_ARENA(scratch);
    floe_row row = {0};
    floe_binding binding;
    FLOE_TRY(read_names(&at, &scratch, &row.names));
    floe_status status = floe_bind(inputs, &row, &scratch, &binding);
    candidate found = {at, above, !status, binding.matched_inputs, row.names.count};
    FLOE_TRY(floe_status_forgive(status));
    if (!best->width || is_better(&found, best)) {
      *best = found;
    }
  }
  return FLOE_OK;
}

// Takes Excel's "sep=;" off the start.
static bool take_separator_line(cursor *at) {
  cursor after = *at;
  after.separator = '\n';
  if (!advance(&after)) {
    return false;
  }
  floe_bytes line = after.record;
  if (floe_bytes_starts_with(line, "\"") && line.size > 2) {
    line = (floe_bytes){line.data + 1, line.size - 2};
  }
  size_t size = strlen("sep=");
  if (line.size != size + 1 || !floe_text_is_word((floe_bytes){line.data, size}, "sep=")) {
    return false;
  }
  *at = after;
  at->separator = line.data[size];
  return true;
}

// The separators to try, the most likely first.
static floe_status list_separators(const char *option, bool is_tsv, const char **separators) {
  if (!option) {
    *separators = is_tsv ? "\t,;|" : ",;\t|";
  } else if (floe_text_equal(option, "tab") || floe_text_equal(option, "\\t")) {
    *separators = "\t";
  } else {
    FLOE_REQUIRE(strlen(option) == 1 && !strchr("\"\r\n", option[0]),
                 "the separator must be one character or 'tab', not '%s'", option);
    *separators = option;
  }
  return FLOE_OK;
}

static floe_status choose_line(const floe_open_request *request, cursor start, bool is_tsv,
                               floe_csv_dialect *dialect, candidate *best) {
  const char *separators;
  FLOE_TRY(list_separators(request->options->separator, is_tsv, &separators));
  dialect->has_separator_line = take_separator_line(&start);
  if (dialect->has_separator_line && !request->options->separator) {
    return try_separator(request->inputs, start, best);
  }
  for (; *separators; separators++) {
    start.separator = *separators;
    FLOE_TRY(try_separator(request->inputs, start, best));
  }
  return FLOE_OK;
}

// pandas numbers the columns of a frame that has no names.
static bool looks_like_data(const floe_binding *binding) {
  bool counts_up = true;
  long previous = -1;
  for (size_t i = 0; i < binding->names.count; i++) {
    floe_bytes name = binding->names.items[i];
    if (binding->fed_inputs[i] == FLOE_NO_PLACE) {
      continue;
    }
    if (!floe_text_is_number(name)) {
      return false;
    }
    char *end;
    long number = strtol(name.data, &end, 10);
    counts_up &= !*end && number >= 0 && (previous < 0 || number - 1 == previous);
    previous = number;
  }
  return !counts_up;
}

// How many cells prove each mark.
typedef struct {
  size_t of_inputs[FLOE_MARK_COMMA + 1];
  size_t of_others[FLOE_MARK_COMMA + 1];
} mark_counts;

static floe_status count_marks(const floe_row_inputs *inputs, const floe_binding *binding,
                               cursor at, mark_counts *counts) {
  for (int row = 0; row < MOST_SAMPLED_ROWS && advance(&at); row++) {
    FLOE_SCOPED_ARENA(scratch);
    floe_cells cells = {0};
    FLOE_TRY(floe_csv_split(at.record, at.separator, &scratch, &cells));
    for (size_t i = 0; i < FLOE_MIN(cells.count, binding->names.count); i++) {
      size_t input = binding->fed_inputs[i];
      bool is_number = input != FLOE_NO_PLACE && inputs->items[input].dtype != FLOE_STRING;
      (is_number ? counts->of_inputs : counts->of_others)[floe_number_mark(cells.items[i].bytes)]++;
    }
  }
  return FLOE_OK;
}

// Other columns may hold lists, dates or versions. They count only for writing, and for doubt.
static void choose_mark(const mark_counts *counts, floe_csv_header *header) {
  const size_t *own = counts->of_inputs;
  char separator = header->dialect.separator;
  bool others_have_commas =
      separator != ',' && counts->of_others[FLOE_MARK_COMMA] > counts->of_others[FLOE_MARK_POINT];
  if (own[FLOE_MARK_POINT] || own[FLOE_MARK_COMMA]) {
    header->mark = own[FLOE_MARK_COMMA] > own[FLOE_MARK_POINT] ? FLOE_MARK_COMMA : FLOE_MARK_POINT;
    header->dialect.has_decimal_commas = header->mark == FLOE_MARK_COMMA;
  } else {
    header->mark =
        separator == ';' || others_have_commas ? FLOE_MARK_UNKNOWN : FLOE_MARK_LIKELY_POINT;
    header->dialect.has_decimal_commas = others_have_commas;
  }
}

static floe_status find_mark(const floe_open_request *request, const floe_binding *binding,
                             cursor rows, floe_csv_header *header) {
  const char *option = request->options->decimal;
  if (option) {
    FLOE_REQUIRE(floe_text_equal(option, ".") || floe_text_equal(option, ","),
                 "the decimal mark must be '.' or ',', not '%s'", option);
    header->dialect.has_decimal_commas = option[0] == ',';
    header->mark = option[0] == ',' ? FLOE_MARK_COMMA : FLOE_MARK_POINT;
    return FLOE_OK;
  }
  mark_counts counts = {0};
  FLOE_TRY(count_marks(request->inputs, binding, rows, &counts));
  choose_mark(&counts, header);
  return FLOE_OK;
}

// Some programs end each row with a separator, or the header, but not both.
static floe_status measure_first_row(cursor rows, floe_csv_header *header) {
  FLOE_SCOPED_ARENA(scratch);
  floe_cells cells = {0};
  floe_column_names names = header->names;
  if (advance(&rows)) {
    FLOE_TRY(floe_csv_split(rows.record, rows.separator, &scratch, &cells));
  }
  bool differs_by_empty_cells = true;
  for (size_t i = cells.count; i < names.count; i++) {
    differs_by_empty_cells &= !names.items[i].size;
  }
  for (size_t i = names.count; i < cells.count; i++) {
    differs_by_empty_cells &= !cells.items[i].bytes.size;
  }
  // One row alone could be shifted by a separator that lacks its quotes.
  floe_cells second = {0};
  if (advance(&rows)) {
    FLOE_TRY(floe_csv_split(rows.record, rows.separator, &scratch, &second));
    differs_by_empty_cells &= second.count == cells.count;
  }
  header->first_row_width = differs_by_empty_cells ? cells.count : names.count;
  return FLOE_OK;
}

static floe_status read_header(const floe_open_request *request, cursor at,
                               floe_csv_header *header) {
  FLOE_SCOPED_ARENA(scratch);
  floe_binding binding;
  FLOE_TRY(floe_row_check_encoding(at.record));
  FLOE_REQUIRE(!at.extent.flaw, "%s", at.extent.flaw);
  FLOE_TRY(read_names(&at, request->arena, &header->names));
  FLOE_TRY(floe_bind(request->inputs, &(floe_row){.names = header->names}, &scratch, &binding));
  FLOE_REQUIRE(!looks_like_data(&binding),
               "it holds numbers, and a header is needed; add a line that names the columns");
  header->text.size = at.record.size;
  FLOE_TRY(floe_arena_text(request->arena, at.record, &header->text.data));
  FLOE_TRY(measure_first_row(at, header));
  return find_mark(request, &binding, at, header);
}

floe_status floe_csv_find_header(const floe_open_request *request, floe_bytes sample, bool is_all,
                                 bool is_tsv, floe_csv_header *header) {
  candidate best = {0};
  *header = (floe_csv_header){0};
  FLOE_TRY(choose_line(request, (cursor){sample, is_all}, is_tsv, &header->dialect, &best));
  FLOE_REQUIRE(best.width, "%s", is_all ? "it is empty" : "its first line has no end in sight");
  cursor at = best.at;
  bool is_crlf = at.extent.line_end_size == 2;
  header->dialect.separator = at.separator;
  header->dialect.line_end = is_crlf                                  ? "\r\n"
                             : at.record.data[at.record.size] == '\r' ? "\r"
                                                                      : "\n";
  header->size = sample.size - at.rest.size;
  header->lines = at.lines;
  header->title_lines = best.lines_above;
  FLOE_TRY_IN(read_header(request, at, header), "line %" PRId64, at.lines - at.extent.lines + 1);
  return FLOE_OK;
}

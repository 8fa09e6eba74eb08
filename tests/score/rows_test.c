// Scoring through the library: random tables come back as they were, whatever their dialect and the
// number of threads, and damaged ones end in an error.

#include "base/buffer.h"
#include "floe/score.h"
#include "support/samples.h"

#define WIDTH 3

static const char echo[] =
    "tfg.graph {\n"
    "%x = Placeholder {dtype = !tf_type.string, shape = #tf_type.shape<?x3>}\n"
    "%y = Identity(%x)\n}";

static floe_model *load_echo(floe_arena *arena, const char *folder, int threads) {
  const char *path = path_in(arena, folder, "echo.mlir");
  floe_model *model = NULL;
  write_file(path, floe_bytes_of(echo));
  assert_ok(floe_model_load(path, &(floe_options){.threads = threads}, &model));
  return model;
}

static floe_bytes random_cell(uint64_t *seed, floe_arena *arena) {
  static const char *const pieces[] = {"a", "é",  "1",  ",",  ";",   "\t",
                                       " ", "\"", "\n", "\r", "word"};
  FLOE_SCOPED_BUFFER(text);
  for (uint64_t count = random_below(seed, 3) * random_below(seed, 6); count; count--) {
    floe_buffer_append_text(&text, pieces[random_below(seed, FLOE_COUNT(pieces))]);
  }
  floe_bytes cell = {.size = text.size};
  assert_ok(floe_arena_text(arena, floe_buffer_bytes(&text), &cell.data));
  return cell;
}

// By RFC 4180. An empty cell is quoted too, so that no row is blank.
static void append_cell(floe_bytes cell, floe_buffer *file) {
  bool is_quoted = !cell.size || strpbrk(cell.data, ",;\t \"\r\n");
  floe_buffer_append_text(file, is_quoted ? "\"" : "");
  for (size_t i = 0; i < cell.size; i++) {
    floe_buffer_append_text(file, cell.data[i] == '"' ? "\"\"" : (char[]){cell.data[i], 0});
  }
  floe_buffer_append_text(file, is_quoted ? "\"" : "");
}

static floe_bytes *make_table(uint64_t *seed, size_t rows, char separator, const char *line_end,
                              floe_arena *arena, floe_buffer *file) {
  floe_bytes *cells;
  assert_ok(FLOE_NEW(arena, cells, rows * WIDTH));
  floe_buffer_printf(file, "a%cb%cc%s", separator, separator, line_end);
  for (size_t i = 0; i < rows * WIDTH; i++) {
    cells[i] = random_cell(seed, arena);
    append_cell(cells[i], file);
    floe_buffer_append_text(file, i % WIDTH == WIDTH - 1 ? line_end : (char[]){separator, 0});
  }
  return cells;
}

static floe_status score(floe_model *model, const char *path, const char *output, bool is_lenient,
                         floe_score_report **report) {
  floe_score_options options = {
      .columns = (const char *[]){"a,b,c", NULL}, .skip_bad_rows = is_lenient, .force = true};
  return floe_score(model, (const char *[]){path, NULL}, output, &options, report);
}

static void assert_gives(floe_model *model, const char *path, const floe_bytes *cells,
                         size_t rows) {
  floe_score_report *report = NULL;
  assert_ok(score(model, path, NULL, false, &report));
  assert_int_equal(report->rows, rows);
  const floe_bytes *echoed = report->columns.items[report->columns.count - 1].values->data;
  for (size_t i = 0; i < rows * WIDTH; i++) {
    assert_same_bytes(echoed[i], cells[i]);
  }
  floe_score_report_free(report);
}

static void random_tables_come_back_as_they_were(void **state) {
  static const char *const line_ends[] = {"\n", "\r\n", "\r"};
  static const char *const outputs[] = {"out.tsv", "out.jsonl", "out.npz"};
  uint64_t seed = 1;
  for (int round = 0; round < 9; round++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(file);
    const char *folder = scratch_folder(&arena);
    const char *path = path_in(&arena, folder, "rows.csv");
    const char *output = path_in(&arena, folder, outputs[round / 3]);
    floe_model *model = load_echo(&arena, folder, 1 + round % 4);
    // The longest is read in several pieces.
    size_t rows = round == 1 ? 100000 : 3000;
    floe_bytes *cells =
        make_table(&seed, rows, ",;\t"[round / 3], line_ends[round % 3], &arena, &file);
    write_file(path, floe_buffer_bytes(&file));
    assert_gives(model, path, cells, rows);
    assert_ok(score(model, path, output, false, NULL));
    assert_gives(model, output, cells, rows);
    floe_model_destroy(model);
  }
}

static void damage_gives_rows_or_an_error_that_names_the_file(void **state) {
  static const char *const names[] = {"small.csv", "small.jsonl", "small.npz"};
  static const char bytes[] = "\"\\,;\n\r{}[] 0\xff";
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(table);
  uint64_t seed = 2;
  const char *folder = scratch_folder(&arena);
  const char *source = path_in(&arena, folder, "rows.csv");
  floe_model *model = load_echo(&arena, folder, 1);
  make_table(&seed, 4, ',', "\n", &arena, &table);
  write_file(source, floe_buffer_bytes(&table));
  for (int round = 0; round < 600; round++) {
    const char *path = path_in(&arena, folder, names[round % 3]);
    assert_ok(score(model, source, path, false, NULL));
    floe_bytes file = read_file(&arena, path);
    for (int i = 0; i < 3; i++) {
      ((char *)file.data)[random_below(&seed, file.size)] =
          bytes[random_below(&seed, sizeof bytes)];
    }
    file.size -= round % 5 ? 0 : random_below(&seed, file.size);
    write_file(path, file);
    floe_status status = score(model, path, NULL, round % 2, NULL);
    if (status) {
      assert_error(status, path);
    }
  }
  floe_model_destroy(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_tables_come_back_as_they_were),
      cmocka_unit_test(damage_gives_rows_or_an_error_that_names_the_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

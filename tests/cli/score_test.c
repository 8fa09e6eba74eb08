// floe score on text: files as people save them, bad rows, and each kind of model.

#include <unistd.h>

#include "base/buffer.h"
#include "support/command.h"

#define STRINGS "{dtype = !tf_type.string, shape = #tf_type.shape<?>}"
#define FLOATS "{dtype = f32, shape = #tf_type.shape<?>}"

static void write_model(const char *nodes) {
  const char *text;
  assert_ok(floe_arena_printf(test_arena(), &text, "tfg.graph {\n%s\n}", nodes));
  write_text("m.mlir", text);
}

// risk = 2 * age + the bytes of city
static void write_tabular(void) {
  write_model("%age = Placeholder " FLOATS "\n%city = Placeholder " STRINGS "\n"
              "%bytes = StringLength(%city)\n%length = Cast(%bytes) {DstT = f32}\n"
              "%twice = AddV2(%age, %age)\n%risk = AddV2(%twice, %length)");
}

// y = x, with a type and a shape as the text form spells them.
static void write_echo(const char *type, const char *shape) {
  const char *nodes;
  assert_ok(floe_arena_printf(
      test_arena(), &nodes,
      "%%x = Placeholder {dtype = %s, shape = #tf_type.shape<%s>}\n%%y = Identity(%%x)", type,
      shape));
  write_model(nodes);
}

// What goes to stdout for `text` in a file of this name, with more words if any are given.
#define SCORES(name, text, ...)                                                                    \
  (write_text(name, text), SUCCEEDS("", "score", "m.mlir", name, "-q", ##__VA_ARGS__).out)
#define REFUSES(part, name, text, ...)                                                             \
  (write_text(name, text), FAILS(part, "score", "m.mlir", name, "-o", "no.csv", ##__VA_ARGS__))
#define WRITES(output, name, text, ...)                                                            \
  (SCORES(name, text, "-f", "-o", output, ##__VA_ARGS__), read_text(output))

static void files_as_people_save_them_give_one_result(void **state) {
  static const char *const files[] = {
      "age,city\n1230.5,Oslo\n-4,\"Rio, RJ\"\n",
      "\ufeffAge ;CITY\r\n1230,5;Oslo\r\n\r\n-4;Rio, RJ",
      "age,city\r1230.5,Oslo\r-4,\"Rio, RJ\"\r",
      "sep=|\nage|city\n1230.5|Oslo\n  \n-4|Rio, RJ\n|\n",
      "Customers, by age\nExported:,today\n\nage,city\n\"1,230.5\", Oslo \n-4, \"Rio, RJ\"\n",
      "city\tage\nOslo\t1.230,5\nRio, RJ\t\u22124,0\n",
      "age;city\n1\u00a0230,5;Oslo;\n-4;Rio, RJ;\n",
      "age,city,\n1.2305E+03,Oslo\n-4,\"Rio, RJ\"\n",
      "age,city\n1230.5,\"O\nlo\"\nage,city\n-4,5\" disk\n",
      "n,n,age,city\n1,2,1230.5,Oslo\n3,4,-4,\"Rio\"\" RJ\"\n",
  };
  write_tabular();
  for (size_t i = 0; i < FLOE_COUNT(files); i++) {
    assert_string_equal(SCORES("rows.CSV", files[i], "--keep", ""),
                        "{\"risk\":2465.0}\n{\"risk\":-1.0}\n");
  }
}

static void json_may_be_lines_a_list_or_indented(void **state) {
  static const char *const files[] = {
      "{\"age\":1,\"city\":\"\\u00e9\"}\n\n{\"City\":\"]}\",\"age\":\"2\"}",
      "\xef\xbb\xbf[{\"age\":1,\"city\":\"é\"},\r\n {\"age\":2,\"city\":12}]\r\n",
      "{\n \"age\": 1,\n \"city\": \"\\\"\\\\\"\n}\n{\n \"age\": [2],\n \"city\": \"ab\"\n}\n",
  };
  write_tabular();
  for (size_t i = 0; i < 2 * FLOE_COUNT(files); i++) {
    assert_string_equal(SCORES(i % 2 ? "rows.json" : "rows.jsonl", files[i / 2], "--keep", ""),
                        "{\"risk\":4.0}\n{\"risk\":6.0}\n");
  }
  REFUSES("never closed", "rows.json", "[{\"age\":1,\"city\":\"\"},");
  REFUSES("line 2: a comma is missing", "rows.json", "[{\"age\":1,\"city\":\"\"}\n{}]");
  REFUSES("line 2: column 'age': it is empty", "rows.jsonl", "\n{\"age\":null,\"city\":\"\"}");
}

static void other_encodings_are_read_or_named(void **state) {
  static const char wide[] = "\xff\xfex\0\r\0\n\0\xe9\0\r\0\n\0";
  write_echo("!tf_type.string", "?");
  write_file("wide.csv", (floe_bytes){wide, sizeof wide - 1});
  SUCCEEDS("{\"x\":\"é\",\"y\":\"é\"}\n", "score", "m.mlir", "wide.csv");
  assert_holds(REFUSES("line 3: the text is not UTF-8", "old.csv", "x\na\n\xe9\x80\n").err,
               "--encoding");
  assert_string_equal(WRITES("out.csv", "old.csv", "x\n\xe9\x80\n", "--encoding", "windows-1252"),
                      "\xef\xbb\xbfx,y\né€,é€\n");
}

static void what_is_ambiguous_is_refused(void **state) {
  write_tabular();
  REFUSES("line 2: column 'age': '1.234' may be", "rows.csv", "age;city\n1.234;a\n");
  REFUSES("'1,234' may be", "rows.csv", "age,city\n\"1,234\",a\n");
  assert_holds(SCORES("rows.csv", "age;city\n1.234;a\n", "--decimal", ","), "2469.0");
  assert_holds(SCORES("rows.csv", "age;city\n1.234;a\n0,5;a"), "2469.0");
  REFUSES("'2,5' has a decimal comma", "rows.csv", "age;city\n1.5;a\n0.5;a\n2,5;a");
  REFUSES("columns 1 and 3 are both called 'age'", "rows.csv", "age,city,age\n1,a,2\n");
  REFUSES("no column for input 'age'; the columns are 'years', 'city'", "rows.csv",
          "years,city\n1,a\n");
  REFUSES("line 2: a quoted cell is not closed", "rows.csv", "age,city\n1,\"a\n2,\"b\"\n");
  REFUSES("line 4: the header has 2 columns, and this row has 3", "rows.csv",
          "age,city\n1,\"a\nb\"\n2,Rio, RJ\n");
  REFUSES("it is empty", "rows.csv", "");
  REFUSES("does not tell its format", "rows.txt", "age,city\n");
}

static void a_cell_must_fit_its_type(void **state) {
  write_echo("i64", "?");
  assert_string_equal(SCORES("a.csv", "x\n9223372036854775807\n-12.0\nTRUE\n1e3\n", "--keep", ""),
                      "{\"y\":9223372036854775807}\n{\"y\":-12}\n{\"y\":1}\n{\"y\":1000}\n");
  REFUSES("'9223372036854775808' is no exact int64", "a.csv", "x\n9223372036854775808\n");
  REFUSES("'1.5' is no exact int64", "a.csv", "x\n1.5\n");
  REFUSES("'1.23457E+15' is no exact int64", "a.csv", "x\n1.23457E+15\n");
  write_echo("ui8", "?");
  REFUSES("'-1' is no exact uint8", "a.csv", "x\n-1\n");
  write_echo("f32", "?");
  assert_string_equal(SCORES("a.csv", "x\n-0\n.1\n9999999\n16777217\n1.234567\n5.", "--keep", ""),
                      "{\"y\":-0.0}\n{\"y\":0.1}\n{\"y\":9.999999e+06}\n{\"y\":1.6777216e+07}\n"
                      "{\"y\":1.234567}\n{\"y\":5.0}\n");
  REFUSES("'-.' is no number", "a.csv", "x\n-.\n");
  REFUSES("'1e39' is too large for float32", "a.csv", "x\n1e39\n");
  REFUSES("'0x10' is no number", "a.csv", "x\n0x10\n");
  REFUSES("line 2: column 'x': it is empty", "a.csv", "x,id\n,1\n");
}

// Every hundredth row from `first_bad` on is bad.
static const char *many_rows(int count, int first_bad, floe_buffer *expected) {
  FLOE_SCOPED_BUFFER(rows);
  const char *text;
  floe_buffer_append_text(&rows, "age,city\n");
  floe_buffer_append_text(expected, "age,city,risk\n");
  for (int i = 0; i < count; i++) {
    if (i >= first_bad && i % 100 == 0) {
      floe_buffer_append_text(&rows, "old,a\n");
    } else {
      floe_buffer_printf(&rows, "%d,\"a\r\n%060d\"\n", i, i);
      floe_buffer_printf(expected, "%d,\"a\r\n%060d\",%d.0\n", i, i, 2 * i + 63);
    }
  }
  assert_ok(floe_arena_text(test_arena(), floe_buffer_bytes(&rows), &text));
  return text;
}

static void rows_keep_their_order_and_the_first_bad_one_is_named(void **state) {
  FLOE_SCOPED_BUFFER(expected);
  const char *rows = many_rows(30000, 20000, &expected);
  write_tabular();
  REFUSES("'rows.csv': line 40002: column 'age': 'old' is no number; pass --skip-bad-rows",
          "rows.csv", rows, "--threads", "4");
  assert_string_equal(scratch_contents(), "m.mlir rows.csv ");
  outcome result = SUCCEEDS("", "score", "m.mlir", "rows.csv", "-o", "out.csv", "--skip-bad-rows",
                            "--threads", "4");
  assert_holds(result.err, "skipped 'rows.csv': line 40002");
  assert_holds(result.err, "scored 29,900 rows into out.csv, and skipped 100 bad rows");
  assert_true(floe_text_equal(read_text("out.csv"), floe_buffer_text(&expected)));
  REFUSES("every row is bad", "rows.csv", "age,city\nold,a\n", "--skip-bad-rows");
}

static void a_row_that_the_model_refuses_is_found(void **state) {
  write_model("%x = Placeholder " STRINGS "\n%y = StringToNumber(%x) {out_type = i32}");
  REFUSES("line 4: ", "a.csv", "x\n1\n2\nthree\n4\n5\n");
  assert_string_equal(WRITES("out.csv", "a.csv", "x\n1\n2\nthree\n4\n", "--skip-bad-rows"),
                      "x,y\n1,1\n2,2\n4,4\n");
}

static void a_csv_is_written_in_its_dialect(void **state) {
  const char *rows = "\xef\xbb\xbfsep=;\r\nid;age;city\r\n007;0,25;a,b\r\n";
  write_tabular();
  assert_string_equal(WRITES("out.csv", "rows.csv", rows),
                      "\xef\xbb\xbfsep=;\r\nid;age;city;risk\r\n007;0,25;a,b;3,5\r\n");
  assert_string_equal(WRITES("out.tsv", "rows.csv", rows),
                      "\xef\xbb\xbfid\tage\tcity\trisk\r\n007\t0.25\ta,b\t3.5\r\n");
  assert_string_equal(SCORES("rows.csv", rows),
                      "{\"id\":\"007\",\"age\":0.25,\"city\":\"a,b\",\"risk\":3.5}\n");
  assert_string_equal(WRITES("out.csv", "rows.csv", "@id,age,city,risk\n"),
                      "@id,age,city,risk,risk_2\n");
}

static void several_files_are_joined_by_name(void **state) {
  write_tabular();
  write_text("b.csv", "CITY;age\nb;1,5\n");
  write_text("c.jsonl", "{\"age\": 3, \"city\": \"c,\", \"tags\": [1, 2]}");
  assert_string_equal(WRITES("out.csv", "a.csv", "age,city\n1,a\n", "b.csv", "c.jsonl"),
                      "age,city,tags,risk\n1,a,,3.0\n1.5,b,,4.0\n3,\"c,\",\"[1,2]\",8.0\n");
}

static void text_of_a_model_is_no_formula(void **state) {
  write_echo("!tf_type.string", "?");
  assert_string_equal(WRITES("out.csv", "a.jsonl",
                             "\"=1+1\"\n\" @a\"\n\"-2\"\n\"-2+a\"\n\"a;=b\"\n\"\"\n{\"x\":\"+a\"}",
                             "--keep", ""),
                      "y\n'=1+1\n' @a\n-2\n'-2+a\n\"a;=b\"\n\"\"\n'+a\n");
}

static void columns_are_gathered(void **state) {
  const char *rows = "Title\nid,f1,f2,f3\n9,1,2,3\n";
  write_echo("i32", "?x3");
  assert_string_equal(WRITES("out.csv", "a.csv", rows, "--columns", "x=f3,F1,f2", "--keep", "id"),
                      "id,y_0,y_1,y_2\n9,3,1,2\n");
  assert_holds(SCORES("a.csv", rows, "--columns", "f1..f3"), "\"y\":[1,2,3]");
  assert_holds(SCORES("a.csv", "x\n\"[4, 5, 6]\"\n"), "{\"x\":[4,5,6],\"y\":[4,5,6]}");
  assert_string_equal(SCORES("a.jsonl", "{\"a\":1,\"b\":2,\"c\":3}\n{\"c\":3,\"b\":2,\"a\":1}",
                             "--columns", "*", "--keep", ""),
                      "{\"y\":[1,2,3]}\n{\"y\":[1,2,3]}\n");
  REFUSES("takes 3 values, and 2 columns", "a.csv", rows, "--columns", "f1,f2");
  REFUSES("a header is needed", "a.csv", "5,1,4\n1,2,3\n", "--columns", "*");
  REFUSES("the shape [2], and input 'x' takes [3]", "a.csv", "x\n\"[1,2]\"\n");
}

static void a_fixed_batch_is_filled_up(void **state) {
  write_echo("i32", "2");
  assert_string_equal(WRITES("out.csv", "a.csv", "x\n1\n2\n3\n"), "x,y\n1,1\n2,2\n3,3\n");
  assert_holds(SCORES("a.csv", "a,b\n1,2\n", "--columns", "a,b"), "\"y\":[1,2]");
  REFUSES("fixed at 2", "a.csv", "x\n1\n", "--batch-size", "3");
  write_echo("i32", "");
  assert_string_equal(WRITES("out.csv", "a.csv", "x\n1\n2\n"), "x,y\n1,1\n2,2\n");
}

static void rows_of_other_lengths_are_not_padded(void **state) {
  write_echo("i32", "?x?");
  assert_string_equal(SCORES("a.jsonl", "[1,2]\n[3,4]\n[5]\n[]\n"),
                      "{\"y\":[1,2]}\n{\"y\":[3,4]}\n{\"y\":[5]}\n{\"y\":[]}\n");
  FAILS("'y' has the shapes [2] and [1]", "score", "m.mlir", "a.jsonl", "-o", "out.npz");
}

static void outputs_that_are_not_by_row_are_never_divided(void **state) {
  write_model("%x = Placeholder " FLOATS "\n%y = L2Loss(%x)");
  assert_string_equal(WRITES("out.csv", "a.csv", "x\n2\n4\n"), "x,y\n2,2.0\n4,8.0\n");
  write_model("%x = Placeholder " FLOATS "\n%u:2 = Unique(%x)\n%y = Identity(%u#0)");
  REFUSES("output 'y' has the shape [1] for 2 rows", "a.csv", "x\n2\n2\n");
  assert_string_equal(WRITES("out.csv", "a.csv", "x\n2\n2\n", "--batch-size", "1"),
                      "x,y\n2,2.0\n2,2.0\n");
}

static void an_empty_cell_takes_the_default(void **state) {
  write_model("%x = Placeholder " FLOATS "\n%ten = Const {value = dense<10.0> : tensor<f32>}\n"
              "%gain = PlaceholderWithDefault(%ten) {shape = #tf_type.shape<>}\n"
              "%y = Mul(%x, %gain)");
  assert_string_equal(
      WRITES("out.csv", "a.csv", "x,gain\n1,2\n2,\n3,\n4,3\n", "--inputs", "x,gain"),
      "x,gain,y\n1,2,2.0\n2,,20.0\n3,,30.0\n4,3,12.0\n");
}

static void an_input_is_never_replaced(void **state) {
  write_tabular();
  write_text("rows.csv", "age,city\n1,a\n");
  assert_int_equal(symlink("rows.csv", "link.csv"), 0);
  FAILS("one of the inputs", "score", "m.mlir", "link.csv", "-o", "rows.csv", "--force");
  write_text("out.csv", "mine");
  FAILS("--force", "score", "m.mlir", "rows.csv", "-o", "out.csv");
  FAILS("'absent.csv'", "score", "m.mlir", "rows.csv", "absent.csv", "-fo", "out.csv");
  FAILS("must end in .csv", "score", "m.mlir", "rows.csv", "-o", "out.xlsx");
  assert_string_equal(read_text("out.csv"), "mine");
}

static void arrays_are_read_and_written(void **state) {
  write_tabular();
  SCORES("a.csv", "id,age,city\n07,1.5,abc\n8,2,\n", "-o", "out.npz");
  SUCCEEDS("{\"id\":\"07\",\"age\":1.5,\"city\":\"abc\",\"risk\":6.0,\"risk_2\":6.0}\n"
           "{\"id\":\"8\",\"age\":2.0,\"city\":\"\",\"risk\":4.0,\"risk_2\":4.0}\n",
           "score", "m.mlir", "out.npz");
  SUCCEEDS("{\"scores\":[", "score", "digits/model", "digits/in0.npy");
}

// Two pixels side by side, whose red, green and blue are 0, 51, 102 and 255, 153, 204.
static void write_bmp(const char *path) {
  const uint32_t header[13] = {62, 0, 54, 40, 2, 1, 1 | 24 << 16};
  FLOE_SCOPED_BUFFER(file);
  floe_buffer_append_text(&file, "BM");
  floe_buffer_append(&file, header, sizeof header);
  floe_buffer_append(&file, (uint8_t[]){102, 51, 0, 204, 153, 255, 0, 0}, 8);
  write_file(path, floe_buffer_bytes(&file));
}

static void images_are_decoded_and_resized(void **state) {
  write_bmp("a.bmp");
  write_bmp("b.BMP");
  write_echo("f32", "?x1x1x3");
  SUCCEEDS("{\"file\":\"a.bmp\",\"y\":[[[0.5,0.4,0.6]]]}\n{\"file\":\"b.BMP\"", "score", "m.mlir",
           ".", "--pixels", "0,1");
  SUCCEEDS("{\"y\":[[[[127.5,102.0,153.0]]],[[[127.5,102.0,153.0]]]]}\n", "run", "m.mlir", "--feed",
           "x=@a.bmp,@b.BMP", "--json");
  write_echo("ui8", "3x1x2");
  SUCCEEDS("\"y\":[[[0,255]],[[51,153]],[[102,204]]]", "score", "m.mlir", "a.bmp");
  SUCCEEDS("uint8 [3,1,2]", "run", "m.mlir", "--feed", "x=@a.bmp");
  write_text("c.jpg", "no image");
  FAILS("'c.jpg': ", "score", "m.mlir", ".", "-o", "out.csv");
  write_echo("!tf_type.string", "?");
  SUCCEEDS("\"y\":\"no image\"", "score", "m.mlir", "c.jpg");
  SUCCEEDS("string [2]", "run", "m.mlir", "--feed", "x=@c.jpg", "--feed", "x=@a.bmp");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(files_as_people_save_them_give_one_result),
      COMMAND_TEST(json_may_be_lines_a_list_or_indented),
      COMMAND_TEST(other_encodings_are_read_or_named),
      COMMAND_TEST(what_is_ambiguous_is_refused),
      COMMAND_TEST(a_cell_must_fit_its_type),
      COMMAND_TEST(rows_keep_their_order_and_the_first_bad_one_is_named),
      COMMAND_TEST(a_row_that_the_model_refuses_is_found),
      COMMAND_TEST(a_csv_is_written_in_its_dialect),
      COMMAND_TEST(several_files_are_joined_by_name),
      COMMAND_TEST(text_of_a_model_is_no_formula),
      COMMAND_TEST(columns_are_gathered),
      COMMAND_TEST(a_fixed_batch_is_filled_up),
      COMMAND_TEST(rows_of_other_lengths_are_not_padded),
      COMMAND_TEST(outputs_that_are_not_by_row_are_never_divided),
      COMMAND_TEST(an_empty_cell_takes_the_default),
      COMMAND_TEST(an_input_is_never_replaced),
      COMMAND_TEST(arrays_are_read_and_written),
      COMMAND_TEST(images_are_decoded_and_resized),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

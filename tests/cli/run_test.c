// floe run, compare and bench, with feeds of every form.

#include <minizip/zip.h>
#include <stdio.h>

#include "support/command.h"

// A model whose output "y" is its input "x", whose type is spelt as in the text form.
static void write_echo(const char *type) {
  const char *text;
  assert_ok(floe_arena_printf(test_arena(), &text,
                              "tfg.graph {\n%%x = Placeholder {dtype = %s}\n%%y = Identity(%%x)\n}",
                              type));
  write_text("echo.mlir", text);
}

static void write_npy(const char *path, const char *header, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0, header);
  fwrite(data, 1, size, file);
  fclose(file);
}

static void write_difference(void) {
  write_text("minus.mlir", "tfg.graph {\n%a = Placeholder {dtype = f32}\n"
                           "%b = Placeholder {dtype = f32}\n%y = Sub(%a, %b)\n}");
}

static void a_summary_goes_to_stdout(void **state) {
  outcome result =
      SUCCEEDS("scores  float32 [1,10]", "run", "digits/model", "--feed", "image=digits/in0.npy");
  assert_string_equal(result.err, "");
  SUCCEEDS("y  int64 [4]  2, -1, 1, -1\n", "run", "models/table_from_asset/model", "--feed",
           "models/table_from_asset/in0.npy");
}

static void arrays_are_reordered_and_narrowed(void **state) {
  write_echo("f32");
  write_npy("x.npy", "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3), }",
            (double[]){1, 4, 2, 5, 3, 6.5}, 6 * sizeof(double));
  SUCCEEDS("y  float32 [2,3]  1, 2, 3, 4, 5, 6.5\n", "run", "echo.mlir", "--feed", "x=x.npy");
  write_npy("x.npy", "{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }",
            (int64_t[]){-7, 128}, 2 * sizeof(int64_t));
  FAILS("takes float32 [*], and is given int64 [2]", "run", "echo.mlir", "--feed", "x=x.npy");
  write_echo("i32");
  SUCCEEDS("y  int32 [2]  -7, 128\n", "run", "echo.mlir", "--feed", "x:0=x.npy");
  write_echo("i8");
  FAILS("element 1, 128, does not fit into int8", "run", "echo.mlir", "--feed", "x=x.npy");
}

static void values_may_be_typed(void **state) {
  write_echo("f32");
  SUCCEEDS("y  float32 [1,2]  1, -2.5\n", "run", "echo.mlir", "--feed", "x=[[1,-2.5]]");
  SUCCEEDS("y  float32 []  0.5\n", "run", "echo.mlir", "--feed", "x=.5");
  FAILS("differ in length", "run", "echo.mlir", "--feed", "x=[[1,2],[3]]");
  write_echo("ui8");
  FAILS("256 does not fit into uint8", "run", "echo.mlir", "--feed", "x=256");
  write_echo("i1");
  SUCCEEDS("y  bool []  false\n", "run", "echo.mlir", "--feed", "x=False");
}

static void strings_are_typed_or_come_from_a_file(void **state) {
  write_echo("!tf_type.string");
  SUCCEEDS("y  string []  \"a=b/c\"\n", "run", "echo.mlir", "--feed", "x=a=b/c");
  write_file("bytes", (floe_bytes){"\033[2J\xff", 6});
  SUCCEEDS("\"\\x1b[2J\\xff\\x00\"\n", "run", "echo.mlir", "--feed", "x=@bytes");
  FAILS("NUL", "run", "echo.mlir", "--feed", "x=@bytes", "-o", "y.npz");
  FAILS("'absent'", "run", "echo.mlir", "--feed", "x=@absent");
  assert_string_equal(scratch_contents(), "bytes echo.mlir ");
}

static void an_object_is_typed_for_a_tf_example(void **state) {
  write_echo("!tf_type.string");
  // features { feature { key: "n" value { int64_list { value: 65 } } } }
  SUCCEEDS("\"\\x0a\\x0b\\x0a\\x09\\x0a\\x01n\\x12\\x04\\x1a\\x02\\x08A\"", "run", "echo.mlir",
           "--feed", "x=[{\"n\": 65}]");
  // float_list { value: 2 value: 0.5 }, and bytes_list { value: "hi" }
  SUCCEEDS("\\x12\\x0a\\x0d\\x00\\x00\\x00@\\x0d\\x00\\x00\\x00?\"", "run", "echo.mlir", "--feed",
           "x=[{\"f\": [2, 0.5]}]");
  SUCCEEDS("\\x12\\x06\\x0a\\x04\\x0a\\x02hi\"", "run", "echo.mlir", "--feed",
           "x=[{\"s\": \"hi\"}]");
  FAILS("feature 'm'", "run", "echo.mlir", "--feed", "x=[{\"m\": [1, \"a\"]}]");
}

static void write_compressed_pair(void) {
  const char *const names[] = {"a.npy", "b.npy"};
  zipFile zip = zipOpen("pair.npz", APPEND_STATUS_CREATE);
  for (int i = 0; i < 2; i++) {
    write_npy("one.npy", "{'descr': '<f4', 'fortran_order': False, 'shape': (), }",
              (float[]){i ? 3 : 10}, sizeof(float));
    floe_bytes array = read_file(test_arena(), "one.npy");
    zipOpenNewFileInZip(zip, names[i], NULL, NULL, 0, NULL, 0, NULL, Z_DEFLATED, 6);
    zipWriteInFileInZip(zip, array.data, (unsigned)array.size);
    zipCloseFileInZip(zip);
  }
  assert_int_equal(zipClose(zip, NULL), ZIP_OK);
}

static void an_archive_feeds_by_key_or_by_name(void **state) {
  write_difference();
  write_compressed_pair();
  SUCCEEDS("[]  7\n", "run", "minus.mlir", "--feed", "pair.npz");
  SUCCEEDS("[]  -2\n", "run", "minus.mlir", "--feed", "a=1", "--feed", "b=pair.npz");
  SUCCEEDS("", "run", "minus.mlir", "--feed", "a=pair.npz[b]", "--feed", "b=1", "-o", "y.npz");
  SUCCEEDS("[]  1\n", "run", "minus.mlir", "--feed", "a=y.npz", "--feed", "b=1");
  FAILS("no array 'c'; it has 'a', 'b'", "run", "minus.mlir", "--feed", "a=pair.npz[c]");
  FAILS("never overwritten", "run", "minus.mlir", "--feed", "a=y.npz[y]", "--feed", "b=1", "-fo",
        "y.npz");
  write_text("bad.npz", "PK");
  FAILS("no .npz archive", "run", "minus.mlir", "--feed", "bad.npz");
}

static void wrong_feeds_are_named(void **state) {
  write_difference();
  FAILS("input 'b' is not fed", "run", "minus.mlir", "--feed", "a=1");
  FAILS("'a' is fed twice", "run", "minus.mlir", "--feed", "a=1", "--feed", "a:0=2");
  FAILS("the inputs are 'image' (float32 [?,12,8,1])", "run", "digits/model", "--feed", "imag=1");
  FAILS("cannot open 'cat.jpg'", "run", "digits/model", "--feed", "image=cat.jpg");
  FAILS("'absent.npy'", "run", "digits/model", "--feed", "image=absent.npy");
  FAILS("node 'y' (Sub)", "run", "minus.mlir", "--feed", "a=[1,2]", "--feed", "b=[1,2,3]");
}

static void a_bad_output_is_refused_before_the_model_is_read(void **state) {
  write_text("y.npz", "precious");
  FAILS("--force", "run", "absent", "-o", "y.npz");
  MISUSED(".npz", "run", "absent", "-o", "y.npy");
  assert_string_equal(read_text("y.npz"), "precious");
  SUCCEEDS("", "run", "digits/model", "--feed", "digits/in0.npy", "-o", "y.npz", "--force");
  assert_memory_equal(read_text("y.npz"), "PK", 2);
}

static void compare_fails_past_the_tolerance(void **state) {
  write_echo("f32");
  write_text("root.mlir", "tfg.graph {\n%x = Placeholder {dtype = f32}\n%y = Sqrt(%x)\n}");
  SUCCEEDS("y  largest difference 0\n", "compare", "echo.mlir", "root.mlir", "--feed", "x=[0,1]");
  outcome result = run_words(WORDS("compare", "echo.mlir", "root.mlir", "--feed", "x=[1,9]"));
  assert_int_equal(result.status, 1);
  assert_holds(result.out, "largest difference 6; 1 of 2 values");
  assert_holds(result.err, "the models differ");
  SUCCEEDS("difference 6\n", "compare", "echo.mlir", "root.mlir", "--feed", "x=[1,9]",
           "--tolerance", "1");
}

static void bench_makes_up_inputs_and_reports_latency(void **state) {
  SUCCEEDS("median", "bench", "digits/model", "--seconds", "0");
  outcome result = SUCCEEDS("", "bench", "digits/model", "--seconds", "0", "--json", "--profile");
  double median;
  json_t *ops;
  assert_int_equal(
      json_unpack(parse_json(result.out), "{sf so}", "median_ms", &median, "ops", &ops), 0);
  assert_true(median > 0 && json_array_size(ops) > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(a_summary_goes_to_stdout),
      COMMAND_TEST(arrays_are_reordered_and_narrowed),
      COMMAND_TEST(values_may_be_typed),
      COMMAND_TEST(strings_are_typed_or_come_from_a_file),
      COMMAND_TEST(an_object_is_typed_for_a_tf_example),
      COMMAND_TEST(an_archive_feeds_by_key_or_by_name),
      COMMAND_TEST(wrong_feeds_are_named),
      COMMAND_TEST(a_bad_output_is_refused_before_the_model_is_read),
      COMMAND_TEST(compare_fails_past_the_tolerance),
      COMMAND_TEST(bench_makes_up_inputs_and_reports_latency),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "formats/npy.h"

#include <minizip/unzip.h>

#include "support/samples.h"

static floe_tensor *read_array(floe_arena *arena, const char *path) {
  floe_tensor *tensor = NULL;
  assert_ok(floe_npy_read(path, &tensor));
  return keep_tensor(arena, tensor);
}

static void every_layout_reads_in_row_major_order(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *cube = counting_tensor(&arena, FLOE_INT32, FLOE_SHAPE(2, 3, 4));
  assert_same_tensor(read_array(&arena, SAMPLE("fortran.npy")), cube);
  assert_same_tensor(read_array(&arena, SAMPLE("version3.npy")), cube);
  assert_same_tensor(read_array(&arena, SAMPLE("big_endian.npy")),
                     counting_tensor(&arena, FLOE_COMPLEX64, FLOE_SHAPE(2, 3)));
}

static void text_becomes_utf8(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(expected);
  floe_bytes strings[] = {LITERAL(""), LITERAL("né"), LITERAL("a\0b"), LITERAL("😀")};
  assert_ok(floe_tensor_from(FLOE_STRING, FLOE_SHAPE(2, 2), strings, &expected));
  assert_same_tensor(read_array(&arena, SAMPLE("text.npy")), expected);
}

static void arrays_are_read_and_written_as_numpy_has_them(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *paths[] = {SAMPLE("plain.npy"), SAMPLE("half.npy"), SAMPLE("bool.npy"),
                         SAMPLE("bytes.npy")};
  floe_tensor *tensors[] = {counting_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(20, 20)),
                            counting_tensor(&arena, FLOE_FLOAT16, FLOE_SHAPE(6)),
                            counting_tensor(&arena, FLOE_BOOL, FLOE_SHAPE(6)),
                            sample_words(&arena)};
  for (size_t i = 0; i < FLOE_COUNT(paths); i++) {
    FLOE_SCOPED_BUFFER(bytes);
    floe_buffer_sink out = floe_buffer_sink_to(&bytes);
    assert_same_tensor(read_array(&arena, paths[i]), tensors[i]);
    assert_ok(floe_npy_write(tensors[i], &out.sink));
    assert_same_bytes(floe_buffer_bytes(&bytes), read_file(&arena, paths[i]));
  }
}

static void what_is_no_tensor_is_refused(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *tensor;
  assert_error(floe_npy_read(SAMPLE("objects.npy"), &tensor), "astype(bytes)");
  assert_error(floe_npy_read(SAMPLE("graph.pb"), &tensor), "no .npy file");
  const char *path = path_in(&arena, scratch_folder(&arena), "a.npy");
  const char *cases[][2] = {{"{'descr': '<M8[s]', 'shape': ()}", "NumPy's type '<M8[s]'"},
                            {"{'descr': [('a', '<f4')], 'shape': ()}", "named fields"},
                            {"{'descr': '<f4', 'shape': (-1,)}", "shape is malformed"},
                            {"{'descr': '<f4', 'shape': (2L,)}", "truncated"},
                            {"{'descr': '|S2000000000', 'shape': (8000000000,)}", "truncated"},
                            {"{'descr': '<f4'}", "lacks"},
                            {"{'descr': '<f4', ", "malformed"}};
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    FLOE_SCOPED_BUFFER(file);
    floe_buffer_printf(&file, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(cases[i][0]), 0, cases[i][0]);
    write_file(path, floe_buffer_bytes(&file));
    assert_error(floe_npy_read(path, &tensor), cases[i][1]);
  }
}

static floe_status write_archive(const char *path, floe_tensor *first, floe_tensor *second) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output;
  FLOE_TRY(floe_output_open(&arena, path, &(floe_output_options){0}, &output));
  FLOE_TRY(floe_npz_write(output, (const char *[]){"plain", "bytes"},
                          (floe_tensor *[]){first, second}, 2));
  return floe_output_commit(output);
}

static void assert_member(unzFile archive, const char *name, floe_bytes expected) {
  char bytes[4096];
  assert_int_equal(unzLocateFile(archive, name, true), UNZ_OK);
  assert_int_equal(unzOpenCurrentFile(archive), UNZ_OK);
  assert_same_bytes((floe_bytes){bytes, unzReadCurrentFile(archive, bytes, sizeof bytes)},
                    expected);
  assert_int_equal(unzCloseCurrentFile(archive), UNZ_OK);
}

static void an_archive_holds_each_array(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(ends_in_nul);
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "a.npz");
  floe_tensor *plain = counting_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(20, 20));
  assert_ok(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &LITERAL("a\0"), &ends_in_nul));
  assert_error(write_archive(path, plain, ends_in_nul), "'bytes': string 0 ends in NUL");
  assert_int_equal(count_names(folder), 0);
  assert_ok(write_archive(path, plain, sample_words(&arena)));
  unzFile archive = unzOpen64(path);
  assert_member(archive, "plain.npy", read_file(&arena, SAMPLE("plain.npy")));
  assert_member(archive, "bytes.npy", read_file(&arena, SAMPLE("bytes.npy")));
  unzClose(archive);
}

static void names_in_an_archive_may_be_long(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = path_in(&arena, scratch_folder(&arena), "a.npz");
  const char *names[2];
  floe_tensor *tensors[2];
  for (int i = 0; i < 2; i++) {
    assert_ok(floe_arena_printf(&arena, &names[i], "%01000d", i));
    tensors[i] = counting_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(i + 1));
  }
  floe_output *output;
  assert_ok(floe_output_open(&arena, path, &(floe_output_options){0}, &output));
  assert_ok(floe_npz_write(output, names, tensors, 2));
  assert_ok(floe_output_commit(output));
  for (int i = 0; i < 2; i++) {
    FLOE_SCOPED_TENSOR(read);
    assert_ok(floe_npz_read(path, names[i], &read));
    assert_true(floe_tensor_equal(read, tensors[i]));
  }
  FLOE_SCOPED_TENSOR(missing);
  assert_error(floe_npz_read(path, "0", &missing), "has no array '0'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_layout_reads_in_row_major_order),
      cmocka_unit_test(text_becomes_utf8),
      cmocka_unit_test(arrays_are_read_and_written_as_numpy_has_them),
      cmocka_unit_test(what_is_no_tensor_is_refused),
      cmocka_unit_test(an_archive_holds_each_array),
      cmocka_unit_test(names_in_an_archive_may_be_long),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

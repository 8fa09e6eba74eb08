// TFRecord files as TensorFlow writes them, and damaged ones.

#include <unistd.h>

#include "formats/tfrecord.h"
#include "support/samples.h"

static const char *const samples[] = {SAMPLE("plain.tfrecord"), SAMPLE("gzip.tfrecord"),
                                      SAMPLE("zlib.tfrecord")};

// Appends each record of a file with these contents, and a '|'.
static floe_status read_records(floe_bytes contents, floe_buffer *records) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = path_in(&arena, scratch_folder(&arena), "records");
  floe_stream *stream;
  write_file(path, contents);
  FLOE_TRY(floe_stream_open(&arena, path, NULL, &stream));
  FLOE_TRY(floe_tfrecord_open(&arena, stream, &stream));
  for (;;) {
    floe_bytes record;
    FLOE_TRY(floe_tfrecord_next(stream, &record));
    if (!record.data) {
      return FLOE_OK;
    }
    floe_buffer_append(records, record.data, record.size);
    floe_buffer_append_char(records, '|');
  }
}

static void files_are_read_and_may_be_joined(void **state) {
  for (size_t i = 0; i < FLOE_COUNT(samples); i++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(twice);
    FLOE_SCOPED_BUFFER(records);
    floe_bytes file = read_file(&arena, samples[i]);
    floe_buffer_append(&twice, file.data, file.size);
    floe_buffer_append(&twice, file.data, file.size);
    assert_ok(read_records(floe_buffer_bytes(&twice), &records));
    assert_same_bytes(floe_buffer_bytes(&records), LITERAL("first||a\0b|first||a\0b|"));
  }
}

static void damage_is_named(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(records);
  for (size_t i = 0; i < FLOE_COUNT(samples); i++) {
    floe_bytes file = read_file(&arena, samples[i]);
    file.size--;
    assert_error(read_records(file, &records), "truncated");
  }
  floe_bytes file = read_file(&arena, samples[0]);
  ((char *)file.data)[FLOE_TFRECORD_HEADER] ^= 1;
  assert_error(read_records(file, &records), "checksum");
  assert_error(read_records(LITERAL("name,age,city\n"), &records), "no TFRecord");
}

static void a_file_that_changes_is_refused(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = path_in(&arena, scratch_folder(&arena), "records");
  floe_stream *stream;
  floe_bytes record;
  write_file(path, read_file(&arena, samples[0]));
  assert_ok(floe_stream_open(&arena, path, NULL, &stream));
  assert_int_equal(truncate(path, 0), 0);
  assert_error(floe_tfrecord_next(stream, &record), "changed while it was being read");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(files_are_read_and_may_be_joined),
      cmocka_unit_test(damage_is_named),
      cmocka_unit_test(a_file_that_changes_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

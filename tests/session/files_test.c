// What happens when a model's files change while it is in use.

#include <sys/stat.h>
#include <unistd.h>

#include "floe/floe.h"
#include "formats/checkpoint.h"
#include "support/command.h"
#include "support/graph_text.h"
#include "support/samples.h"

#define ROWS 100000
#define DATA "weights/w.data-00000-of-00001"

// y = rows[i], and twin is another variable with the same values.
// clang-format off
#define TABLE(name) NODE(name, "VariableV2", TYPE("dtype", FLOAT) ATTR("shape", "shape { " DIM(100000) "}"))
#define PICK(name, table) NODE(name, "Gather", IN(table) IN("i") TYPE("Tparams", FLOAT) TYPE("Tindices", INT32))
static const char graph[] = INPUT("i", INT32) TABLE("rows") TABLE("twin") PICK("y", "rows") PICK("z", "twin");
// clang-format on

static void write_model(void) {
  floe_tensor *rows = counting_tensor(test_arena(), FLOE_FLOAT32, FLOE_SHAPE(ROWS));
  floe_checkpoint_item items[] = {{"rows", rows}, {"twin", rows}};
  floe_output *output;
  assert_ok(floe_output_open(test_arena(), "weights", &(floe_output_options){.is_folder = true},
                             &output));
  assert_ok(floe_checkpoint_write(output, "w", items, FLOE_COUNT(items)));
  assert_ok(floe_output_commit(output));
  write_text("graph.pbtxt", graph);
}

static float last_row(floe_session *session, const char *output) {
  floe_callable *callable;
  FLOE_SCOPED_TENSOR(index);
  FLOE_SCOPED_TENSOR(value);
  assert_ok(floe_session_callable(session, &(floe_call_spec){.fetches = {&output, 1}}, &callable));
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &(int32_t){ROWS - 1}, &index));
  assert_ok(floe_callable_run(callable, NULL, &index, 1, &value, 1));
  floe_callable_release(callable);
  return *(const float *)value->data;
}

static void a_session_needs_none_of_its_files(void **state) {
  write_model();
  floe_session *session;
  assert_ok(floe_session_open("graph.pbtxt", &(floe_options){.checkpoint = "weights"}, &session));
  assert_int_equal(truncate(DATA, 0), 0);
  assert_int_equal(truncate("weights/w.index", 0), 0);
  assert_int_equal(truncate("graph.pbtxt", 0), 0);
  assert_true(last_row(session, "y") == ROWS - 1);
  assert_true(last_row(session, "z") == ROWS - 1);
  assert_ok(floe_session_check_files(session));
  floe_session_release(session);
}

static void a_session_keeps_its_assets(void **state) {
  assert_int_equal(mkdir("words", 0777), 0);
  write_text("words/vocabulary.txt", "old\nwords\n");
  floe_session *session;
  floe_model *model;
  assert_ok(floe_session_open("models/table_from_asset/model", &(floe_options){.assets = "words"},
                              &session));
  write_text("words/vocabulary.txt", "words\n");
  assert_ok(floe_session_model(session, NULL, &model));
  FLOE_SCOPED_TENSOR(word);
  FLOE_SCOPED_TENSOR(line);
  assert_ok(floe_tensor_from(FLOE_STRING, FLOE_SHAPE(1), &LITERAL("words"), &word));
  assert_ok(floe_model_run(model, &word, &line));
  assert_int_equal(*(const int64_t *)line->data, 1);
  floe_model_destroy(model);
  floe_session_release(session);
}

static void a_mapped_session_tells_that_a_file_changed(void **state) {
  write_model();
  floe_session *session;
  assert_ok(floe_session_open("graph.pbtxt", &(floe_options){.checkpoint = "weights", .map = true},
                              &session));
  assert_true(last_row(session, "y") == ROWS - 1);
  assert_ok(floe_session_check_files(session));
  assert_int_equal(truncate(DATA, 1 << 20), 0);
  assert_error(floe_session_check_files(session), "'" DATA "' changed while it was being read");
  floe_session_release(session);
}

static bool cut_data_once_it_is_open(void *progress) {
  if (floe_progress_counts(progress).output_total) {
    assert_int_equal(truncate(DATA, 0), 0);
  }
  return false;
}

static void a_freeze_fails_if_its_checkpoint_is_cut_short(void **state) {
  write_model();
  floe_options options = {.checkpoint = "weights", .outputs = LIST("y"), .threads = 1};
  assert_ok(floe_cancel_create(&options.cancel));
  assert_ok(floe_progress_create(&options.progress));
  floe_cancel_set_callback(options.cancel, cut_data_once_it_is_open, options.progress);
  assert_error(floe_freeze("graph.pbtxt", "frozen.pb", &options, NULL),
               "changed while it was being read");
  assert_int_not_equal(access("frozen.pb", F_OK), 0);
  floe_cancel_destroy(options.cancel);
  floe_progress_destroy(options.progress);
}

static bool has_mapped_data(pid_t process) {
  char line[1024];
  snprintf(line, sizeof line, "/proc/%d/maps", (int)process);
  FILE *maps = fopen(line, "re");
  assert_non_null(maps);
  bool is_mapped = false;
  while (!is_mapped && fgets(line, sizeof line, maps)) {
    is_mapped = strstr(line, DATA) != NULL;
  }
  fclose(maps);
  return is_mapped;
}

static void the_command_fails_with_a_message_if_a_mapped_file_is_cut_short(void **state) {
  write_model();
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  pid_t child = start_floe(WORDS("bench", "graph.pbtxt", "--checkpoint", "weights", "--outputs",
                                 "y", "--map", "--seconds", "60"),
                           ends[1], ends[1]);
  close(ends[1]);
  for (int waits = 0; !has_mapped_data(child); waits++) {
    assert_true(waits < 60000);
    usleep(1000);
  }
  assert_int_equal(truncate(DATA, 0), 0);
  assert_int_equal(wait_for_floe(child), 1);
  char message[256] = "";
  assert_true(read(ends[0], message, sizeof message - 1) > 0);
  assert_holds(message, "changed while it was being read");
  close(ends[0]);
}

static void streamed_and_mapped_weights_freeze_to_the_same_bytes(void **state) {
  write_model();
  floe_options options = {.checkpoint = "weights", .outputs = LIST("y", "z")};
  assert_ok(floe_freeze("graph.pbtxt", "streamed.pb", &options, NULL));
  options.map = true;
  assert_ok(floe_freeze("graph.pbtxt", "mapped.pb", &options, NULL));
  floe_bytes streamed = read_file(test_arena(), "streamed.pb");
  assert_same_bytes(streamed, read_file(test_arena(), "mapped.pb"));
  assert_in_range(streamed.size, ROWS * sizeof(float), ROWS * sizeof(float) + 1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(a_session_needs_none_of_its_files),
      COMMAND_TEST(a_session_keeps_its_assets),
      COMMAND_TEST(a_mapped_session_tells_that_a_file_changed),
      COMMAND_TEST(a_freeze_fails_if_its_checkpoint_is_cut_short),
      COMMAND_TEST(the_command_fails_with_a_message_if_a_mapped_file_is_cut_short),
      COMMAND_TEST(streamed_and_mapped_weights_freeze_to_the_same_bytes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

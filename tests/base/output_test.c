#include "platform/output.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/samples.h"

static floe_output *start(floe_arena *arena, const char *path, floe_output_options options) {
  floe_output *output = NULL;
  assert_ok(floe_output_open(arena, path, &options, &output));
  return output;
}

static floe_status add_text(floe_output *output, const char *name, const char *text) {
  floe_writer *writer;
  FLOE_TRY(floe_output_stream(output, name, &writer));
  return writer->sink.write(&writer->sink, text, strlen(text));
}

static void assert_holds(const char *path, const char *text) {
  FLOE_SCOPED_ARENA(arena);
  assert_string_equal(read_file(&arena, path).data, text);
}

// About 12 MB, in pieces of all sizes.
static void fill_rope(floe_rope *rope) {
  FLOE_SCOPED_ARENA(arena);
  uint64_t seed = 5;
  for (int i = 0; i < 40; i++) {
    floe_source *source;
    int64_t count = (int64_t)random_below(&seed, i % 2 ? 300000 : 100);
    assert_ok(floe_tensor_source(counting_tensor(&arena, FLOE_INT32, FLOE_SHAPE(count)), &source));
    floe_rope_splice(rope, source);
    floe_object_release(source);
    floe_buffer_printf(&rope->buffer, "%.*d", i % 3 * 100, 0);
  }
}

static void threads_write_a_rope_in_order(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ROPE(rope);
  floe_threads *threads;
  floe_bytes expected;
  const char *path = path_in(&arena, scratch_folder(&arena), "out");
  assert_ok(floe_threads_create(3, &threads));
  fill_rope(&rope);
  floe_output *output = start(&arena, path, (floe_output_options){.threads = threads});
  assert_ok(floe_output_write(output, NULL, &rope));
  assert_int_equal(floe_path_kind_of(path), FLOE_PATH_MISSING);
  assert_ok(floe_output_commit(output));
  floe_threads_destroy(threads);
  assert_ok(floe_rope_flatten(&rope, &arena, &expected));
  assert_same_bytes(read_file(&arena, path), expected);
}

static void of_two_writers_the_second_needs_force(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "out");
  floe_output *outputs[3];
  const char *texts[] = {"first", "second", "forced"};
  for (int i = 0; i < 3; i++) {
    outputs[i] = start(&arena, path, (floe_output_options){.force = i == 2});
    assert_ok(add_text(outputs[i], NULL, texts[i]));
  }
  assert_ok(floe_output_commit(outputs[0]));
  assert_error(floe_output_commit(outputs[1]), "option 'force'");
  assert_holds(path, "first");
  assert_ok(floe_output_commit(outputs[2]));
  assert_holds(path, "forced");
}

static void force_replaces_only_a_saved_model_or_an_empty_folder(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_output_options forced = {.is_folder = true, .force = true};
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "out/");
  const char *names[] = {"saved_model.pb", "notes"};
  floe_output *output;
  assert_int_equal(mkdir(path, 0777), 0);
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    output = start(&arena, path, forced);
    assert_ok(add_text(output, names[i], "new"));
    assert_ok(floe_output_commit(output));
    assert_true(count_names(path) == 1 && count_names(folder) == 1);
  }
  assert_error(floe_output_open(&arena, path, &forced, &output), "only if it is a SavedModel");
  assert_error(floe_output_open(&arena, path_in(&arena, folder, "."), &forced, &output),
               "by its name");
  assert_error(floe_output_open(&arena, path_in(&arena, folder, "no/out"), &forced, &output),
               "No such file");
  const char *pipe_path = path_in(&arena, folder, "pipe");
  assert_int_equal(mkfifo(pipe_path, 0666), 0);
  assert_error(floe_output_open(&arena, pipe_path, &forced, &output), "a pipe");
}

static void a_failure_leaves_the_old_output_and_nothing_else(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ROPE(rope);
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "out");
  write_file(path, LITERAL("old"));
  fill_rope(&rope);
  floe_arena inner = {0};
  floe_cancel cancel = {0};
  floe_output *output = start(&inner, path, (floe_output_options){true, true, .cancel = &cancel});
  for (int i = 0; i < 100; i++) {
    assert_ok(add_text(output, (char[]){'f', '0' + i / 10, '/', '0' + i % 10, '\0'}, "text"));
  }
  assert_error(add_text(output, "a/../../b", ""), "cannot be a part");
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, limit.rlim_max});
  floe_status status = floe_output_write(output, "large", &rope);
  setrlimit(RLIMIT_FSIZE, &limit);
  assert_error(status, "out/large': File too large");
  cancel.is_set = true;
  assert_error(floe_output_write(output, "late", &rope), "cancelled");
  floe_arena_free(&inner);
  assert_int_equal(count_names(folder), 1);
  assert_holds(path, "old");
}

static void trees_are_copied_within_the_asset_rule(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "out");
  floe_asset_rule rule = {path_in(&arena, folder, "assets")};
  assert_int_equal(mkdir(rule.folder, 0777), 0);
  assert_int_equal(mkdir(path_in(&arena, rule.folder, "empty"), 0777), 0);
  write_file(path_in(&arena, rule.folder, "wörter"), LITERAL("words"));
  assert_int_equal(symlink("wörter", path_in(&arena, rule.folder, "alias")), 0);
  floe_output *output = start(&arena, path, (floe_output_options){.is_folder = true});
  assert_ok(floe_output_copy(output, "a/b", rule.folder, &rule));
  assert_ok(floe_output_commit(output));
  assert_holds(path_in(&arena, path, "a/b/alias"), "words");
  assert_false(floe_path_is_link(path_in(&arena, path, "a/b/alias")));
  assert_int_equal(count_names(path_in(&arena, path, "a/b/empty")), 0);
  assert_int_equal(symlink("..", path_in(&arena, rule.folder, "up")), 0);
  output =
      start(&arena, path_in(&arena, folder, "other"), (floe_output_options){.is_folder = true});
  assert_error(floe_output_copy(output, "a", rule.folder, &rule), "leads outside");
  assert_error(floe_output_copy(output, "b", rule.folder, NULL), "a link to a folder");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_write_a_rope_in_order),
      cmocka_unit_test(of_two_writers_the_second_needs_force),
      cmocka_unit_test(force_replaces_only_a_saved_model_or_an_empty_folder),
      cmocka_unit_test(a_failure_leaves_the_old_output_and_nothing_else),
      cmocka_unit_test(trees_are_copied_within_the_asset_rule),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

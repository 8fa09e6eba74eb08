// Saving and restoring from inside a graph, which may touch only the paths that a run is fed.

#include "floe/floe.h"
#include "formats/checkpoint.h"
#include "platform/path.h"
#include "support/check.h"

#define TEXT(name, text)                                                                           \
  "%" name " = Const {value = dense<\"" text "\"> : tensor<!tf_type.string>}\n"

// As TensorFlow's sharded saver builds it. "ending" is added to the path by the graph.
#define SAVER(ending)                                                                              \
  "tfg.graph {\n"                                                                                  \
  "%path = Placeholder {dtype = !tf_type.string}\n"                                                \
  "%w = VarHandleOp {dtype = f32, shape = #tf_type.shape<20000>}\n"                                \
  "%sevens = Const {value = dense<7.0> : tensor<20000xf32>}\n"                                     \
  "%nines = Const {value = dense<9.0> : tensor<20000xf32>}\n"                                      \
  "%set7 = AssignVariableOp(%w, %sevens)\n"                                                        \
  "%set9 = AssignVariableOp(%w, %nines)\n"                                                         \
  "%read = ReadVariableOp(%w) {dtype = f32}\n"                                                     \
  "%keys = Const {value = dense<\"w\"> : tensor<1x!tf_type.string>}\n"                             \
  "%slices = Const {value = dense<\"\"> : tensor<1x!tf_type.string>}\n"                            \
  "%zero = Const {value = dense<0> : tensor<i32>}\n"                                               \
  "%one = Const {value = dense<1> : tensor<i32>}\n" TEXT(                                          \
      "ending", ending) "%longer = StringJoin(%path, %ending)\n"                                   \
                        "%part = ShardedFilename(%longer, %zero, %one)\n"                          \
                        "%write_part = SaveV2(%part, %keys, %slices, %read)\n"                     \
                        "%parts = Pack(%part) [%write_part]\n"                                     \
                        "%save = MergeV2Checkpoints(%parts, %path)\n"                              \
                        "%stored = RestoreV2(%path, %keys, %slices) {dtypes = [f32]}\n"            \
                        "%restore = AssignVariableOp(%w, %stored)\n"                               \
                        "%write = WriteFile(%longer, %path)\n"                                     \
                        "%contents = ReadFile(%longer)\n"                                          \
                        "}"

static void release_session(void *session) {
  floe_session_release(session);
}

static floe_session *open_text(floe_arena *arena, const char *text) {
  floe_session *session;
  assert_ok(floe_session_open_bytes(floe_bytes_of(text), NULL, &session));
  assert_ok(floe_arena_own(arena, session, release_session));
  return session;
}

// Runs the node, with the path fed unless that is NULL. With a `result`, fetches it.
static floe_status run(floe_session *session, const char *node, const char *path, bool is_allowed,
                       floe_tensor **result) {
  FLOE_SCOPED_TENSOR(fed);
  floe_bytes text = floe_bytes_of(path ? path : "");
  floe_call_spec spec = {.feeds = {(const char *[]){"path"}, path ? 1 : 0}};
  *(result ? &spec.fetches : &spec.targets) = (floe_name_list){&node, 1};
  floe_callable *callable;
  FLOE_TRY(floe_tensor_create(FLOE_STRING, 0, NULL, &text, &fed));
  FLOE_TRY(floe_session_callable(session, &spec, &callable));
  floe_run_options options = {.allows_file_ops = is_allowed};
  floe_status status =
      floe_callable_run(callable, &options, &fed, spec.feeds.count, result, result ? 1 : 0);
  floe_callable_release(callable);
  return status;
}

static void assert_weight(floe_session *session, float expected) {
  FLOE_SCOPED_TENSOR(value);
  assert_ok(run(session, "read", NULL, false, &value));
  assert_true(((const float *)floe_tensor_data(value))[19999] == expected);
}

static size_t count_names(floe_arena *arena, const char *folder) {
  floe_names names;
  assert_ok(floe_path_list(arena, folder, &names));
  return names.count;
}

static void a_saver_saves_and_restores(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = path_in(&arena, scratch_folder(&arena), "new/folder");
  const char *prefix = path_in(&arena, folder, "model");
  floe_session *session = open_text(&arena, SAVER("_temp_3fa9/part"));
  assert_ok(run(session, "set7", NULL, false, NULL));
  assert_error(run(session, "restore", prefix, true, NULL), "model");
  assert_ok(run(session, "save", prefix, true, NULL));
  assert_int_equal(count_names(&arena, folder), 2); // The index and the data.

  assert_ok(run(session, "set9", NULL, false, NULL));
  assert_error(run(session, "restore", prefix, false, NULL), "no checkpoint");
  assert_weight(session, 9);
  assert_ok(run(session, "restore", prefix, true, NULL));
  write_file(path_in(&arena, folder, "model.data-00000-of-00001"), floe_bytes_of("spoilt"));
  assert_weight(session, 7);

  assert_ok(run(session, "set9", NULL, false, NULL));
  assert_ok(run(session, "save", prefix, true, NULL));
  floe_session *other = open_text(&arena, SAVER(""));
  assert_ok(run(other, "restore", prefix, true, NULL));
  assert_weight(other, 9);
}

static void a_fed_file_is_written_and_read(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(contents);
  const char *path = path_in(&arena, scratch_folder(&arena), "file");
  floe_session *session = open_text(&arena, SAVER(""));
  assert_ok(run(session, "write", path, true, NULL));
  assert_error(run(session, "contents", path, false, &contents), "no assets");
  assert_ok(run(session, "contents", path, true, &contents));
  assert_true(floe_bytes_is(*(const floe_bytes *)floe_tensor_data(contents), path));
}

static void nothing_else_is_written(void **state) {
  static const char *const graphs[] = {SAVER("/other"), SAVER("_temp/../other"),
                                       SAVER("_temp/part/x"), SAVER(".bak")};
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *path = path_in(&arena, folder, "model");
  for (size_t i = 0; i < FLOE_COUNT(graphs); i++) {
    floe_session *session = open_text(&arena, graphs[i]);
    assert_ok(run(session, "set7", NULL, false, NULL));
    assert_error(run(session, "save", path, true, NULL), "only to a path that is fed");
    assert_error(run(session, "write", path, true, NULL), "only to a path that is fed");
  }
  floe_session *session = open_text(&arena, SAVER("_temp/part"));
  assert_ok(run(session, "set7", NULL, false, NULL));
  assert_error(run(session, "save", path, false, NULL), "only to a path that is fed");
  assert_error(run(session, "write", path, true, NULL), "only to a path that is fed");

  const char *graph;
  assert_ok(floe_arena_printf(&arena, &graph,
                              "tfg.graph {\n%%path = Placeholder {dtype = !tf_type.string}\n%" TEXT(
                                  "own", "%s") "%%write = WriteFile(%%own, %%path)\n}",
                              path));
  assert_error(run(open_text(&arena, graph), "write", folder, true, NULL),
               "only to a path that is fed");
  assert_int_equal(count_names(&arena, folder), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_saver_saves_and_restores),
      cmocka_unit_test(a_fed_file_is_written_and_read),
      cmocka_unit_test(nothing_else_is_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// A model reads only its own files and writes none, and ordinary ways to keep one are no obstacle.

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/path.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "support/samples.h"

#define CASE "table_from_asset"
#define PRIVATE "private words\n"

// A copy of the case's model, with a file beside it that is not the model's.
typedef struct {
  floe_arena *arena;
  const char *folder;
  const char *model;
  const char *private_file;
  const char *output;
} site;

static site make_site(floe_arena *arena, const char *name) {
  const char *folder = scratch_folder(arena);
  site made = {arena, folder, path_in(arena, folder, name), path_in(arena, folder, "private.txt"),
               path_in(arena, folder, "output")};
  copy_folder(arena, MODELS "/" CASE "/model", made.model);
  write_file(made.private_file, LITERAL(PRIVATE));
  return made;
}

// Moves a part of the model to `place` beside it, and leaves a link.
static const char *move_out(const site *self, const char *part, const char *place) {
  const char *path = path_in(self->arena, self->model, part);
  place = path_in(self->arena, self->folder, place);
  assert_int_equal(rename(path, place), 0);
  assert_int_equal(symlink(place, path), 0);
  return place;
}

static floe_status convert(const site *self) {
  floe_unit *unit;
  FLOE_TRY(floe_unit_load(self->model, NULL, &unit));
  floe_status status = floe_unit_save(unit, self->output, &(floe_options){.force = true});
  floe_unit_destroy(unit);
  return status;
}

static void assert_works(const site *self, const char *path, const floe_options *options) {
  model_case sample = read_model_case(self->arena, CASE);
  assert_gives_expected(self->arena, load_model(self->arena, path, options), &sample);
}

static void links_out_of_a_model_are_refused(void **state) {
  const char *const *parts = LIST("assets", "assets/vocabulary.txt", "variables",
                                  "variables/variables.data-00000-of-00001");
  for (; *parts; parts++) {
    FLOE_SCOPED_ARENA(arena);
    site self = make_site(&arena, "model");
    move_out(&self, *parts, "elsewhere");
    assert_error(floe_freeze(self.model, self.output, NULL, NULL), "leads outside");
    assert_error(convert(&self), "leads outside");
    assert_int_equal(floe_path_kind_of(self.output), FLOE_PATH_MISSING);
  }
}

static void links_among_extra_assets_are_refused(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "model");
  const char *extra = path_in(&arena, self.model, "assets.extra");
  assert_int_equal(mkdir(extra, 0777), 0);
  assert_int_equal(symlink(self.private_file, path_in(&arena, extra, "notes")), 0);
  assert_error(floe_freeze(self.model, self.output, NULL, NULL), "leads outside");
  assert_error(convert(&self), "leads outside");
}

static void the_user_may_name_what_lies_elsewhere(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "model");
  floe_options options = {.assets = move_out(&self, "assets", "a"),
                          .checkpoint = move_out(&self, "variables", "v")};
  assert_works(&self, self.model, &options);
}

static void a_download_cache_may_link_each_file_into_its_store(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "model");
  assert_int_equal(mkdir(path_in(&arena, self.folder, "blobs"), 0777), 0);
  move_out(&self, "saved_model.pb", "blobs/1");
  move_out(&self, "assets/vocabulary.txt", "blobs/2");
  move_out(&self, "variables/variables.index", "blobs/3");
  move_out(&self, "variables/variables.data-00000-of-00001", "blobs/4");
  assert_works(&self, self.model, NULL);
  assert_ok(convert(&self));
  assert_works(&self, self.output, NULL);
}

static void any_name_and_any_link_reach_a_model_and_stay_out_of_its_output(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "modèle [v2] 模型 *?");
  const char *link = path_in(&arena, self.folder, "latest");
  assert_int_equal(symlink(self.model, link), 0);
  const char *const *paths = LIST(self.model, link, path_in(&arena, link, ""));
  for (; *paths; paths++) {
    const char *output = path_in(&arena, self.folder, "gelé 1");
    assert_ok(floe_freeze(*paths, output, &(floe_options){.force = true}, NULL));
    assert_works(&self, output, NULL);
    floe_bytes frozen = read_file(&arena, path_in(&arena, output, "saved_model.pb"));
    assert_null(memmem(frozen.data, frozen.size, self.folder, strlen(self.folder)));
  }
}

// The graph has two strings: "path" and "text". Returns the frozen graph, which is empty if
// refused.
static floe_bytes freeze_and_run(const site *self, const char *path, const char *nodes,
                                 const char *refusal) {
  FLOE_SCOPED_BUFFER(text);
  const char *graph = path_in(self->arena, self->model, "graph.pbtxt");
  const char *output = path_in(self->arena, self->model, "frozen.pb");
  floe_options options = {
      .outputs = LIST("y"), .assets = path_in(self->arena, self->model, "assets"), .force = true};
  floe_buffer_printf(&text,
                     CONST("path", STRING, "", "string_val: '%s'")
                         CONST("text", STRING, "", "string_val: 'text'") "%s",
                     path, nodes);
  write_file(graph, floe_buffer_bytes(&text));
  floe_model *model = NULL;
  FLOE_SCOPED_TENSOR(result);
  floe_status status = floe_model_load(graph, &options, &model);
  assert_error(status ? status : floe_model_run(model, NULL, &result), refusal);
  floe_model_destroy(model);
  status = floe_freeze(graph, output, &options, NULL);
  floe_status_free(status);
  return status ? LITERAL("") : read_file(self->arena, output);
}

static void no_op_reads_outside_the_assets(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "model");
  const char *const *paths = LIST(self.private_file, "../../private.txt",
                                  path_in(&arena, self.model, "assets/../../private.txt"));
  for (; *paths; paths++) {
    floe_bytes frozen =
        freeze_and_run(&self, *paths, NODE("y", "ReadFile", IN("path")), "private.txt");
    assert_null(memmem(frozen.data, frozen.size, PRIVATE, strlen(PRIVATE)));
  }
  freeze_and_run(&self, path_in(&arena, self.folder, "*"), NODE("y", "MatchingFiles", IN("path")),
                 "MatchingFiles");
}

#define AFTER(op, rest)                                                                            \
  NODE("write", op, rest) NODE("y", "Identity", IN("text") IN("^write") TYPE("T", STRING))

static void no_op_writes_a_file(void **state) {
  FLOE_SCOPED_ARENA(arena);
  site self = make_site(&arena, "model");
  freeze_and_run(&self, self.output, AFTER("WriteFile", IN("path") IN("text")), "WriteFile");
  freeze_and_run(
      &self, self.output,
      AFTER("Save", IN("path") IN("text") IN("text") ATTR("T", "list { type: DT_STRING }")),
      "Save");
  assert_int_equal(count_names(self.folder), 2);
}

static void what_a_newer_tensorflow_or_another_editor_adds_is_no_obstacle(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *source = path_in(&arena, folder, "graph.pbtxt");
  const char *frozen = path_in(&arena, folder, "frozen.pbtxt");
  write_file(
      source,
      LITERAL(
          "\xef\xbb\xbf# A comment\r\n" INPUT("x", FLOAT) "\r\n" NODE(
              "y", "Neg",
              IN("x") TYPE("T", FLOAT) ATTR("_new", "b: true") "new_field { mode: NEW_MODE }")
              NODE("z", "NewOp", IN("y") ATTR("T", "type: 77")) NODE(
                  "unused", "Placeholder",
                  ATTR("dtype",
                       "type: 78") "experimental_type { type_id: TFT_NEW }") "versions { producer: "
                                                                             "9999 }\r\n"));
  floe_model *model = load_model(&arena, source, &(floe_options){.outputs = LIST("y")});
  assert_true(*(const float *)run_model(&arena, model, LIST("x=2"))[0]->data == -2);
  assert_ok(floe_freeze(source, frozen, &(floe_options){.outputs = LIST("z")}, NULL));
  assert_non_null(strstr(read_file(&arena, frozen).data, "NewOp"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(links_out_of_a_model_are_refused),
      cmocka_unit_test(links_among_extra_assets_are_refused),
      cmocka_unit_test(the_user_may_name_what_lies_elsewhere),
      cmocka_unit_test(a_download_cache_may_link_each_file_into_its_store),
      cmocka_unit_test(any_name_and_any_link_reach_a_model_and_stay_out_of_its_output),
      cmocka_unit_test(no_op_reads_outside_the_assets),
      cmocka_unit_test(no_op_writes_a_file),
      cmocka_unit_test(what_a_newer_tensorflow_or_another_editor_adds_is_no_obstacle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

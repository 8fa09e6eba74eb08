// Models as files: telling their kinds, what they say about their graphs, and saving them.

#include <sys/stat.h>

#include "convert/save.h"
#include "proto/text.h"
#include "support/module.h"

#define NODES "node { name: 'a' op: 'NoOp' } node { name: 'b' op: 'NoOp' }"
#define GRAPH "graph_def { " NODES " } "
#define TAGGED(tags, rest) "meta_graphs { meta_info_def { tags: " tags " } " GRAPH rest " } "
#define NAMES(key, nodes) "collection_def { key: '" key "' value { node_list { value: " nodes " }}}"
#define INIT_SIGNATURE                                                                             \
  "signature_def { key: '__saved_model_init_op' value {"                                           \
  "  outputs { key: '__saved_model_init_op' value { name: 'a' } } } }"

static const char *put(floe_arena *arena, const char *name, floe_bytes contents) {
  const char *path = path_in(arena, scratch_folder(arena), name);
  write_file(path, contents);
  return path;
}

static floe_module *load(floe_arena *arena, const char *path, const char *tags,
                         floe_model_files *files) {
  floe_module *module = NULL;
  assert_ok(floe_module_load(path, &(floe_load_options){tags}, &module, files));
  return own_module(arena, module);
}

static floe_module *load_text(floe_arena *arena, const char *text, floe_model_files *files) {
  return load(arena, put(arena, "model", floe_bytes_of(text)), NULL, files);
}

static void assert_refused(const char *path, const char *message) {
  floe_module *module;
  assert_error(floe_module_load(path, &(floe_load_options){0}, &module, NULL), message);
}

static void tells_kinds_by_contents(void **state) {
  static const struct {
    const char *text;
    floe_message message;
    floe_model_kind kind;
  } models[] = {{NODES, FLOE_MESSAGE_GRAPH_DEF, FLOE_MODEL_GRAPH_DEF},
                {"meta_info_def { stripped_op_list { op { name: 'NoOp' } } }" GRAPH,
                 FLOE_MESSAGE_META_GRAPH_DEF, FLOE_MODEL_META_GRAPH},
                {TAGGED("'serve'", ""), FLOE_MESSAGE_SAVED_MODEL, FLOE_MODEL_SAVED_MODEL}};
  FLOE_SCOPED_ARENA(arena);
  for (size_t i = 0; i < FLOE_COUNT(models); i++) {
    floe_model_files files;
    floe_mapping *wire = NULL;
    assert_int_equal(load_text(&arena, models[i].text, &files)->main->node_count, 2);
    assert_int_equal(files.kind, models[i].kind);
    assert_ok(floe_proto_from_text(models[i].message, floe_bytes_of(models[i].text), &wire));
    const char *path = put(&arena, "saved_model.pb", wire->bytes);
    floe_object_release(wire);
    assert_int_equal(load(&arena, path, NULL, &files)->main->node_count, 2);
    assert_int_equal(files.kind, models[i].kind);
  }
}

static void refuses_other_files_by_name(void **state) {
  static const char *const files[][3] = {
      {"m.pb", "", "empty"},
      {"m.pb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"m.bin", "\x89HDF\r\n\x1a\n", "HDF5 file is damaged"},
      {"m.keras", "PK\x03\x04", "zip archive is damaged"},
      {"m.bin", "\x1c\x01\x01\x01TFL3", "TFLite"},
      {"m.pb", "\x08\x07\x3a\x02\x08\x01", "ONNX"},
      {"checkpoint", "model_checkpoint_path: \"m\"\n", "option 'checkpoint'"},
      {"m.pb", "\x0a\x7f\x01", "truncated"},
      {"m.pb", "\xef\xbb\xbf\n\n<!DOCTYPE HTML><p>tfg.graph", "web page"},
      {"m.pb", "<?xml version='1.0'?><Error>", "XML"},
      {"m.xml", "<?xml version='1.0'?><net name='m'>", "OpenVINO"},
      {"model.json", "{\"format\": \"graph-model\", \"modelTopology\": {}}", "TensorFlow.js"},
      {"m.ckpt", "PK\x03\x04 archive/data.pkl", "PyTorch"},
      {"m.pkl", "\x80\x04\x95", "pickle"},
      {"m.pb", "\3757zXZ", "xz archive"},
      {"m.pb", "a shopping list", "no SavedModel"}};
  FLOE_SCOPED_ARENA(arena);
  for (size_t i = 0; i < FLOE_COUNT(files); i++) {
    assert_refused(put(&arena, files[i][0], floe_bytes_of(files[i][1])), files[i][2]);
  }
}

static void says_what_to_pass_in_a_folder(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  assert_refused(folder, "nor any other model");
  assert_int_equal(mkdir(path_in(&arena, folder, "v7"), 0777), 0);
  write_file(path_in(&arena, folder, "v7/saved_model.pbtxt"), floe_bytes_of(TAGGED("'serve'", "")));
  assert_refused(folder, "/v7'");
  assert_true(load(&arena, path_in(&arena, folder, "v7/"), NULL, NULL)->serving.is_present);
  write_file(path_in(&arena, folder, "m.meta"), floe_bytes_of(GRAPH));
  assert_refused(path_in(&arena, folder, "m"), "m.meta'");
}

static void selects_a_graph_by_its_tags(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path =
      put(&arena, "m",
          floe_bytes_of(TAGGED("'train'", "") TAGGED("['gpu', 'serve']", "") TAGGED("[]", "")));
  assert_refused(path, "has 'train', 'gpu,serve', ''");
  assert_int_equal(load(&arena, path, "", NULL)->serving.tags.count, 0);
  floe_module *module = load(&arena, path, "serve,gpu", NULL);
  const char *out = path_in(&arena, scratch_folder(&arena), "out");
  assert_ok(floe_module_save(module, out, &(floe_save_options){0}, NULL));
  assert_refused(out, "has 'train', 'gpu,serve', ''");
}

static void picks_the_initializer_as_tensorflow_does(void **state) {
  static const char *const models[] = {
      TAGGED("'serve'", NAMES("saved_model_main_op", "'b'") INIT_SIGNATURE),
      TAGGED("'serve'", NAMES("legacy_init_op", "'b'") NAMES("saved_model_main_op", "'a'")),
      TAGGED("'serve'", NAMES("legacy_init_op", "'a'")), GRAPH NAMES("table_initializer", "'a'")};
  FLOE_SCOPED_ARENA(arena);
  for (size_t i = 0; i < FLOE_COUNT(models); i++) {
    const floe_serving *serving = &load_text(&arena, models[i], NULL)->serving;
    assert_int_equal(serving->signatures.count, 0);
    assert_int_equal(serving->initializers.count, 1);
    assert_string_equal(serving->initializers.items[0], "a");
  }
}

static void saves_changed_initializers_and_assets(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = load_text(&arena, TAGGED("'serve'", INIT_SIGNATURE), NULL);
  assert_ok(FLOE_PUSH(&module->arena, &module->serving.initializers, "b"));
  assert_ok(FLOE_PUSH(&module->arena, &module->serving.assets, (floe_asset){"p:0", "words"}));
  const char *out = path_in(&arena, scratch_folder(&arena), "out");
  assert_ok(floe_module_save(module, out, &(floe_save_options){0}, NULL));
  module = load(&arena, out, NULL, NULL);
  assert_int_equal(module->serving.initializers.count, 1);
  assert_int_equal(node_named(module->main, module->serving.initializers.items[0])->control_count,
                   2);
  assert_string_equal(module->serving.assets.items[0].filename, "words");
}

static void never_overwrites_an_input_nor_leaves_assets_behind(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_model_files files;
  const char *path = put(&arena, "saved_model.pbtxt", floe_bytes_of(TAGGED("'serve'", "")));
  floe_module *module = load(&arena, path, NULL, &files);
  assert_int_equal(mkdir(files.assets, 0777), 0);
  write_file(path_in(&arena, files.assets, "words"), floe_bytes_of("one"));
  floe_save_options options = {.force = true, .source = &files, .with_assets = true};
  const char *folder = scratch_folder(&arena);
  assert_error(floe_save_check(path, &options), "overwrite the input");
  assert_error(floe_save_check(files.folder, &options), "overwrite the input");
  assert_error(floe_save_check(path_in(&arena, folder, "m.onnx"), &options), "ONNX");
  assert_error(floe_save_check(path_in(&arena, folder, "m.pb"), &options), "option 'graph_only'");
  assert_ok(floe_module_save(module, path_in(&arena, folder, "m"), &options, NULL));
  assert_string_equal(read_file(&arena, path_in(&arena, folder, "m/assets/words")).data, "one");
  assert_error(floe_save_check(path_in(&arena, folder, "m"), &(floe_save_options){0}),
               "option 'force'");
}

static void reads_back_each_form_that_it_writes(void **state) {
  static const char *const names[] = {"m.pb", "m.graphdef", "m.pbtxt", "m.mlir"};
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, NODES);
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    const char *path = path_in(&arena, scratch_folder(&arena), names[i]);
    floe_model_files files;
    size_t size = 0;
    assert_ok(floe_module_save(module, path, &(floe_save_options){0}, &size));
    assert_int_equal(load(&arena, path, NULL, &files)->main->node_count, 2);
    assert_int_equal(files.contents->bytes.size, size);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tells_kinds_by_contents),
      cmocka_unit_test(refuses_other_files_by_name),
      cmocka_unit_test(says_what_to_pass_in_a_folder),
      cmocka_unit_test(selects_a_graph_by_its_tags),
      cmocka_unit_test(picks_the_initializer_as_tensorflow_does),
      cmocka_unit_test(saves_changed_initializers_and_assets),
      cmocka_unit_test(never_overwrites_an_input_nor_leaves_assets_behind),
      cmocka_unit_test(reads_back_each_form_that_it_writes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

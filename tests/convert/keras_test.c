// Keras's files, against what Keras computed for them. tools/make_keras_cases.py writes both.

#include <glob.h>

#include "formats/npy.h"
#include "support/model_case.h"

#define CASES "tests/convert/keras/"

static floe_tensor *array_of(floe_arena *arena, const char *archive, const char *name) {
  floe_tensor *array = NULL;
  assert_ok(floe_npz_read(archive, name, &array));
  assert_ok(floe_arena_own(arena, array, floe_tensor_disown));
  return array;
}

static void assert_agrees(floe_arena *arena, floe_model *model, const char *archive) {
  floe_tensor_specs inputs = floe_model_inputs(model);
  floe_tensor_specs outputs = floe_model_outputs(model);
  floe_tensor *given[8];
  floe_tensor *results[8];
  for (size_t i = 0; i < inputs.count; i++) {
    given[i] = array_of(arena, archive, inputs.items[i].key);
  }
  assert_ok(floe_model_run(model, given, results));
  for (size_t i = 0; i < outputs.count; i++) {
    assert_tensors_close(results[i], array_of(arena, archive, outputs.items[i].key));
    floe_tensor_release(results[i]);
  }
}

static void computes_what_keras_does_before_and_after_freezing(void **state) {
  glob_t archives;
  assert_int_equal(glob(CASES "*.npz", 0, NULL, &archives), 0);
  for (size_t i = 0; i < archives.gl_pathc; i++) {
    FLOE_SCOPED_ARENA(arena);
    const char *archive = archives.gl_pathv[i];
    const char *path = NULL;
    const char *frozen = path_in(&arena, scratch_folder(&arena), "frozen");
    floe_options options = {0};
    assert_ok(
        floe_arena_text(&arena, (floe_bytes){archive, strlen(archive) - strlen(".npz")}, &path));
    assert_agrees(&arena, load_model(&arena, path, &options), archive);
    assert_ok(floe_freeze(path, frozen, &options, NULL));
    assert_agrees(&arena, load_model(&arena, frozen, &options), archive);
  }
  globfree(&archives);
}

static void reads_weights_however_h5py_stores_them(void **state) {
  static const char *const files[] = {CASES "gzip.weights.h5", CASES "latest.weights.h5"};
  for (size_t i = 0; i < FLOE_COUNT(files); i++) {
    FLOE_SCOPED_ARENA(arena);
    floe_model *model =
        load_model(&arena, CASES "nested.json", &(floe_options){.checkpoint = files[i]});
    assert_agrees(&arena, model, CASES "nested.2.h5.npz");
  }
}

static void loads_from_bytes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_model *model = NULL;
  assert_ok(
      floe_model_load_bytes(read_file(&arena, CASES "nested.3.keras"), &(floe_options){0}, &model));
  assert_agrees(&arena, model, CASES "nested.3.keras.npz");
  floe_model_destroy(model);
}

static floe_status load_failing(floe_bytes contents) {
  floe_model *model = NULL;
  floe_status status = floe_model_load_bytes(contents, &(floe_options){0}, &model);
  floe_model_destroy(model);
  return status;
}

#define SEQUENTIAL(layers)                                                                         \
  floe_bytes_of(                                                                                   \
      "{\"class_name\": \"Sequential\", \"keras_version\": \"2.1.0\", \"config\": [" layers "]}")
#define LAYER(class, config)                                                                       \
  "{\"class_name\": \"" class "\", \"config\": {\"batch_input_shape\": [null, 2], " config "}}"

static void says_what_it_cannot_run(void **state) {
  assert_error(load_failing(SEQUENTIAL(
                   LAYER("Lambda", "\"name\": \"a\"") "," LAYER("Mine", "\"name\": \"b\""))),
               "layers 'a' (Lambda), 'b' (Mine); load it in Keras");
  assert_error(load_failing(SEQUENTIAL(LAYER("ReLU", "\"twist\": 1"))), "its setting 'twist'");
  assert_error(load_failing(SEQUENTIAL(LAYER("Activation", "\"activation\": \"mine\""))),
               "the activation 'mine'");
  assert_error(load_failing(SEQUENTIAL(LAYER("Dense", "\"units\": 1"))), "has no weights in it");
}

static void says_that_a_file_is_damaged(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_bytes file = read_file(&arena, CASES "nested.2.h5");
  assert_error(load_failing((floe_bytes){file.data, file.size - 1}), "cut short");
  assert_error(load_failing(read_file(&arena, CASES "gzip.weights.h5")), "holds no Keras model");
  file = read_file(&arena, CASES "nested.3.keras");
  ((char *)file.data)[file.size - 1000] ^= 1;
  assert_error(load_failing(file), "'model.weights.h5': the zip archive is damaged");
}

static void opens_no_other_file(void **state) {
  static const char *const files[][2] = {{CASES "linked.weights.h5", "external link"},
                                         {CASES "external.weights.h5", "in other files"}};
  for (size_t i = 0; i < FLOE_COUNT(files); i++) {
    floe_model *model = NULL;
    floe_options options = {.checkpoint = files[i][0]};
    assert_error(floe_model_load(CASES "nested.json", &options, &model), files[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(computes_what_keras_does_before_and_after_freezing),
      cmocka_unit_test(reads_weights_however_h5py_stores_them),
      cmocka_unit_test(loads_from_bytes),
      cmocka_unit_test(says_what_it_cannot_run),
      cmocka_unit_test(says_that_a_file_is_damaged),
      cmocka_unit_test(opens_no_other_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

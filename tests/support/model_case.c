#include "support/model_case.h"

#include <math.h>

#include "api/feeds.h"
#include "platform/output.h"
#include "tensor/convert.h"

static void release_json(void *value) {
  json_decref(value);
}

static void destroy_model(void *model) {
  floe_model_destroy(model);
}

static const char *member(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

// The keys of one side, or with `folder`, each as "key=folder/file".
static const char *const *list_side(floe_arena *arena, json_t *side, const char *folder) {
  floe_names names = {0};
  const char *key;
  json_t *file;
  json_object_foreach (side, key, file) {
    const char *word = key;
    if (folder) {
      assert_ok(floe_arena_printf(arena, &word, "%s=%s/%s", key, folder, json_string_value(file)));
    }
    assert_ok(FLOE_PUSH(arena, &names, word));
  }
  assert_ok(FLOE_PUSH(arena, &names, NULL));
  return names.items;
}

model_case read_model_case(floe_arena *arena, const char *name) {
  const char *folder = path_in(arena, MODELS, name);
  json_t *spec = json_load_file(path_in(arena, folder, "case.json"), 0, NULL);
  assert_non_null(spec);
  assert_ok(floe_arena_own(arena, spec, release_json));
  model_case sample = {folder, path_in(arena, folder, member(spec, "model")), spec};
  sample.options.feeds = list_side(arena, json_object_get(spec, "inputs"), folder);
  if (!floe_text_equal(member(spec, "kind"), "saved_model")) {
    sample.options.inputs = list_side(arena, json_object_get(spec, "inputs"), NULL);
    sample.options.outputs = list_side(arena, json_object_get(spec, "outputs"), NULL);
  }
  if (json_object_get(spec, "checkpoint")) {
    sample.options.checkpoint = path_in(arena, folder, member(spec, "checkpoint"));
  }
  return sample;
}

const char *copy_folder(floe_arena *arena, const char *source, const char *target) {
  floe_output *output = NULL;
  floe_names names = {0};
  assert_ok(floe_output_open(arena, target, &(floe_output_options){.is_folder = true}, &output));
  assert_ok(floe_path_list(arena, source, &names));
  for (size_t i = 0; i < names.count; i++) {
    assert_ok(
        floe_output_copy(output, names.items[i], path_in(arena, source, names.items[i]), NULL));
  }
  assert_ok(floe_output_commit(output));
  return target;
}

bool model_case_has(const model_case *sample, const char *feature) {
  size_t i;
  const json_t *item;
  json_array_foreach (json_object_get(sample->spec, "features"), i, item) {
    if (floe_text_equal(json_string_value(item), feature)) {
      return true;
    }
  }
  return false;
}

floe_model *load_model(floe_arena *arena, const char *path, const floe_options *options) {
  floe_model *model = NULL;
  assert_ok(floe_model_load(path, options, &model));
  assert_ok(floe_arena_own(arena, model, destroy_model));
  return model;
}

floe_tensor **run_model(floe_arena *arena, floe_model *model, const char *const *feeds) {
  floe_tensor **inputs = NULL;
  floe_tensor **outputs = NULL;
  assert_ok(floe_tensors_reserve(arena, floe_model_inputs(model).count, &inputs));
  assert_ok(floe_tensors_reserve(arena, floe_model_outputs(model).count, &outputs));
  assert_ok(floe_model_feed(model, feeds, false, inputs));
  assert_ok(floe_model_run(model, inputs, outputs));
  return outputs;
}

void assert_tensors_close(const floe_tensor *actual, const floe_tensor *expected) {
  assert_int_equal(actual->dtype, expected->dtype);
  assert_string_equal(floe_shape_show(&actual->shape).text, floe_shape_show(&expected->shape).text);
  if (!floe_dtype_is(expected->dtype, FLOE_KIND_FLOAT)) {
    assert_true(floe_tensor_equal(actual, expected));
    return;
  }
  double scale = 0;
  for (int64_t i = 0; i < expected->count; i++) {
    scale = fmax(scale, fabs(floe_tensor_number(expected, i)));
  }
  for (int64_t i = 0; i < expected->count; i++) {
    double gap = fabs(floe_tensor_number(actual, i) - floe_tensor_number(expected, i));
    assert_true(gap <= FLOE_DEFAULT_TOLERANCE * scale);
  }
}

void assert_gives_expected(floe_arena *arena, floe_model *model, const model_case *sample) {
  floe_tensor **outputs = run_model(arena, model, sample->options.feeds);
  const json_t *files = json_object_get(sample->spec, "outputs");
  assert_int_equal(floe_model_outputs(model).count, json_object_size(files));
  for (size_t i = 0; i < json_object_size(files); i++) {
    FLOE_SCOPED_TENSOR(expected);
    const char *file = member(files, floe_model_outputs(model).items[i].key);
    assert_non_null(file);
    assert_ok(floe_tensor_read_npy(path_in(arena, sample->folder, file), &expected));
    assert_tensors_close(outputs[i], expected);
  }
}

// Getting tensors for a model's inputs: reading files and typed values, and making some up.

#include "api/feeds.h"

#include "api/fed_files.h"
#include "api/verify/made_up.h"
#include "floe/compare.h"
#include "formats/literal.h"
#include "formats/npy.h"
#include "session/boundary.h"
#include "session/specs.h"

typedef struct {
  size_t count;
  floe_tensor *items[];
} tensor_array;

static void release_array(void *resource) {
  tensor_array *array = resource;
  for (size_t i = 0; i < array->count; i++) {
    floe_tensor_release(array->items[i]);
  }
}

floe_status floe_tensors_reserve(floe_arena *arena, size_t count, floe_tensor ***tensors) {
  tensor_array *array = floe_arena_allocate(arena, count + 1, sizeof(floe_tensor *));
  if (!array) {
    return floe_no_memory();
  }
  array->count = count;
  *tensors = array->items;
  return floe_arena_own(arena, array, release_array);
}

// Takes "FILE.npz" or "FILE.npz[NAME]" apart. Other text gives an empty file.
static floe_bytes split_archive(const char *text, floe_bytes *array) {
  floe_bytes whole = floe_bytes_of(text);
  const char *mark = strstr(text, ".npz[");
  *array = (floe_bytes){0};
  if (mark && floe_bytes_ends_with(whole, "]") && text[0] != '[') {
    *array = floe_bytes_of(mark + strlen(".npz["));
    array->size--;
    return (floe_bytes){text, (size_t)(mark - text) + strlen(".npz")};
  }
  return floe_bytes_ends_with(whole, ".npz") ? whole : (floe_bytes){0};
}

bool floe_feeds_read(const char *const *feeds, const char *path) {
  bool reads = false;
  for (; !reads && feeds && *feeds; feeds++) {
    FLOE_SCOPED_BUFFER(file);
    const char *text = strchr(*feeds, '=') ? strchr(*feeds, '=') + 1 : *feeds;
    floe_bytes archive = split_archive(text, &(floe_bytes){0});
    floe_buffer_append(&file, archive.data, archive.size);
    reads = (*text == '@' ? floe_fed_files_include(text, path) : floe_path_same(text, path)) ||
            floe_path_same(floe_buffer_text(&file), path);
  }
  return reads;
}

// Without a name, the only array, else the one with the input's key.
static floe_status read_array(const floe_tensor_spec *spec, floe_bytes archive, floe_bytes array,
                              floe_tensor **tensor) {
  FLOE_SCOPED_ARENA(scratch);
  const char *path;
  const char *name;
  floe_names names;
  FLOE_TRY(floe_arena_text(&scratch, archive, &path));
  FLOE_TRY(floe_arena_text(&scratch, array, &name));
  FLOE_TRY(floe_npz_list(path, &scratch, &names));
  return floe_npz_read(path,
                       array.size         ? name
                       : names.count == 1 ? names.items[0]
                                          : spec->key,
                       tensor);
}

static floe_status read_value(const floe_tensor_spec *spec, const char *text,
                              floe_tensor **tensor) {
  floe_bytes array;
  floe_bytes archive = split_archive(text, &array);
  if (archive.size) {
    return read_array(spec, archive, array, tensor);
  }
  // For strings, only the ending tells a file from the text itself.
  bool is_file = floe_bytes_ends_with(floe_bytes_of(text), ".npy") ||
                 (spec->dtype != FLOE_STRING && !strchr("[-+.0123456789", text[0]) &&
                  (strchr(text, '.') || floe_path_kind_of(text) != FLOE_PATH_MISSING)) ||
                 (spec->dtype != FLOE_STRING && strchr(text, '/'));
  return is_file ? floe_npy_read(text, tensor) : floe_literal_parse(text, spec->dtype, tensor);
}

static floe_status read_archive(const floe_model *model, const char *path, floe_tensor **inputs) {
  FLOE_SCOPED_ARENA(scratch);
  floe_names names;
  FLOE_TRY(floe_npz_list(path, &scratch, &names));
  for (size_t i = 0; i < names.count; i++) {
    FLOE_SCOPED_TENSOR(tensor);
    size_t index = 0;
    bool is_plain = names.count == 1 && floe_model_inputs(model).count == 1;
    if (!is_plain) {
      FLOE_TRY_IN(floe_model_find_input(model, names.items[i], &index), "'%s'", path);
    }
    FLOE_REQUIRE(!inputs[index], "input '%s' is fed twice",
                 floe_model_inputs(model).items[index].key);
    FLOE_TRY(floe_npz_read(path, names.items[i], &tensor));
    FLOE_TRY(floe_input_admit(&floe_model_inputs(model).items[index], tensor, &inputs[index]));
  }
  return FLOE_OK;
}

// Files that are fed with '@' are only listed, for each input.
static floe_status read_feed(const floe_model *model, const char *feed, floe_arena *arena,
                             floe_names *files, floe_tensor **inputs) {
  FLOE_SCOPED_TENSOR(tensor);
  const char *text = strchr(feed, '=');
  const char *key;
  size_t index = 0;
  if (!text && floe_bytes_ends_with(floe_bytes_of(feed), ".npz")) {
    return read_archive(model, feed, inputs);
  }
  FLOE_REQUIRE(text || floe_model_inputs(model).count == 1,
               "a feed needs the form KEY=VALUE, unlike '%s'", feed);
  if (text) {
    FLOE_TRY(floe_arena_text(arena, (floe_bytes){feed, (size_t)(text - feed)}, &key));
    FLOE_TRY(floe_model_find_input(model, key, &index));
  }
  const floe_tensor_spec *spec = &floe_model_inputs(model).items[index];
  FLOE_REQUIRE(!inputs[index], "input '%s' is fed twice", spec->key);
  const char *value = text ? text + 1 : feed;
  if (value[0] == '@') {
    return floe_fed_files_list(value, arena, &files[index]);
  }
  FLOE_TRY_IN(read_value(spec, value, &tensor), "input '%s'", spec->key);
  return floe_input_admit(spec, tensor, &inputs[index]);
}

static void clear_inputs(const floe_model *model, floe_tensor **inputs) {
  for (size_t i = 0; i < floe_model_inputs(model).count; i++) {
    floe_tensor_clear(&inputs[i]);
  }
}

static floe_status read_feeds(const floe_model *model, const char *const *feeds, const char *pixels,
                              floe_tensor **inputs) {
  FLOE_SCOPED_ARENA(scratch);
  floe_tensor_specs specs = floe_model_inputs(model);
  floe_pixel_range range;
  floe_names *files;
  for (size_t i = 0; i < specs.count; i++) {
    inputs[i] = NULL;
  }
  FLOE_TRY(floe_pixel_range_parse(pixels, &range));
  FLOE_TRY(FLOE_NEW(&scratch, files, specs.count));
  for (; feeds && *feeds; feeds++) {
    FLOE_TRY(read_feed(model, *feeds, &scratch, files, inputs));
  }
  for (size_t i = 0; i < specs.count; i++) {
    FLOE_SCOPED_TENSOR(tensor);
    const floe_tensor_spec *spec = &specs.items[i];
    if (files[i].count) {
      FLOE_REQUIRE(!inputs[i], "input '%s' is fed twice", spec->key);
      FLOE_TRY_IN(floe_fed_files_read(spec, files[i], range, &tensor), "input '%s'", spec->key);
      FLOE_TRY(floe_input_admit(spec, tensor, &inputs[i]));
    }
  }
  return FLOE_OK;
}

floe_status floe_model_read_feeds(const floe_model *model, const char *const *feeds,
                                  floe_tensor **inputs) {
  floe_status status = read_feeds(model, feeds, NULL, inputs);
  if (status) {
    clear_inputs(model, inputs);
  }
  return status;
}

static floe_status complete_inputs(const floe_model *model, bool makes_up, floe_tensor **inputs) {
  floe_recipe recipe = floe_usual_recipe();
  for (size_t i = 0; i < floe_model_inputs(model).count; i++) {
    const floe_tensor_spec *spec = &floe_model_inputs(model).items[i];
    if (inputs[i] || spec->has_default) {
      continue;
    }
    if (!makes_up) {
      FLOE_SCOPED_BUFFER(list);
      floe_specs_list(floe_model_inputs(model), "input", &list);
      return floe_advise(
          floe_fail(FLOE_INVALID, "input '%s' is not fed; %s", spec->key, floe_buffer_text(&list)),
          "give it with {feeds}");
    }
    FLOE_TRY_IN(floe_make_up(model, spec, &recipe, &inputs[i]), "input '%s'", spec->key);
  }
  return FLOE_OK;
}

floe_status floe_model_feed_with(const floe_model *model, const char *const *feeds,
                                 const floe_feed_options *options, floe_tensor **inputs) {
  floe_status status = read_feeds(model, feeds, options->pixels, inputs);
  if (!status) {
    status = complete_inputs(model, options->makes_up, inputs);
  }
  if (status) {
    clear_inputs(model, inputs);
  }
  return status;
}

floe_status floe_model_feed(const floe_model *model, const char *const *feeds, bool makes_up,
                            floe_tensor **inputs) {
  return floe_model_feed_with(model, feeds, &(floe_feed_options){makes_up}, inputs);
}

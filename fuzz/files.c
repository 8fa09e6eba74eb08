// The targets that read files. An input of several files has a separator between them.

#include <sys/stat.h>

#include "convert/load.h"
#include "formats/checkpoint.h"
#include "formats/npy.h"
#include "formats/zip.h"
#include "harness.h"
#include "platform/path.h"
#include "support/module.h"
#include "support/samples.h"

#define SEPARATOR "\n<next file>\n"
#define MOST_FILES 4

static fuzz_inputs split_files(floe_arena *arena, floe_bytes input) {
  fuzz_inputs files = {0};
  const char *end;
  while (files.count + 1 < MOST_FILES && input.size &&
         (end = memmem(input.data, input.size, SEPARATOR, strlen(SEPARATOR)))) {
    assert_ok(FLOE_PUSH(arena, &files, (floe_bytes){input.data, (size_t)(end - input.data)}));
    input = floe_bytes_skip(input, (size_t)(end - input.data) + strlen(SEPARATOR));
  }
  assert_ok(FLOE_PUSH(arena, &files, input));
  return files;
}

// Adds one input of all files that match `pattern`, and `first` before them unless it is empty.
static void seed_files(floe_arena *arena, fuzz_inputs *inputs, floe_bytes first,
                       const char *pattern) {
  FLOE_SCOPED_BUFFER(joined);
  floe_names paths = fuzz_glob(arena, pattern);
  floe_buffer_append(&joined, first.data, first.size);
  for (size_t i = 0; i < paths.count; i++) {
    floe_bytes contents = read_file(arena, paths.items[i]);
    floe_buffer_append_text(&joined, joined.size ? SEPARATOR : "");
    floe_buffer_append(&joined, contents.data, contents.size);
  }
  floe_bytes input = floe_buffer_bytes(&joined);
  assert_ok(floe_arena_text(arena, input, &input.data));
  assert_ok(FLOE_PUSH(arena, inputs, input));
}

static void seed_each(floe_arena *arena, fuzz_inputs *inputs, const char *pattern) {
  floe_names paths = fuzz_glob(arena, pattern);
  for (size_t i = 0; i < paths.count; i++) {
    assert_ok(FLOE_PUSH(arena, inputs, read_file(arena, paths.items[i])));
  }
}

// The first file is an index, and the others are its data.
static void write_bundle(floe_arena *arena, const char *prefix, const floe_bytes *files,
                         size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *path = NULL;
    assert_ok(
        i ? floe_arena_printf(arena, &path, "%s.data-%05zu-of-%05zu", prefix, i - 1, count - 1)
          : floe_arena_printf(arena, &path, "%s.index", prefix));
    write_file(path, files[i]);
  }
}

static floe_status convert(const char *path, const char *output, const char *pass) {
  floe_options options = fuzz_options();
  floe_unit *unit;
  options.graph_only = true;
  FLOE_TRY(floe_unit_load(path, &options, &unit));
  floe_status status = pass ? floe_unit_run_pass(unit, pass) : FLOE_OK;
  status = status ? status : floe_unit_save(unit, output, &options);
  floe_unit_destroy(unit);
  return status;
}

// A model without signatures or saved functions is asked for its last node.
static floe_status choose_outputs(floe_arena *arena, const char *path, floe_options *options) {
  floe_module *module;
  const char **outputs;
  FLOE_TRY(floe_module_load(path, &(floe_load_options){0}, &module, NULL));
  own_module(arena, module);
  if (!module->serving.signatures.count && !module->serving.object_graph.size &&
      module->main->last) {
    FLOE_TRY(FLOE_NEW(arena, outputs, 2));
    outputs[0] = module->main->last->name;
    options->outputs = outputs;
  }
  return FLOE_OK;
}

// The input's hash picks the form to write and a pass to run alone.
static floe_status use_model(floe_arena *arena, floe_bytes input, const char *name) {
  static const char *const outputs[] = {"out.pb", "out.pbtxt", "out.mlir", "out"};
  uint64_t seed = floe_hash(input.data, input.size, 0);
  fuzz_inputs files = split_files(arena, input);
  const char *folder = scratch_folder(arena);
  const char *source = path_in(arena, folder, "source");
  const char *path = path_in(arena, source, files.count > 1 ? name : "model");
  const char *output = path_in(arena, folder, outputs[random_below(&seed, FLOE_COUNT(outputs))]);
  mkdir(source, 0700);
  mkdir(path_in(arena, source, "variables"), 0700);
  write_file(path, files.items[0]);
  write_bundle(arena, path_in(arena, source, "variables/variables"), files.items + 1,
               files.count - 1);
  floe_options options = fuzz_options();
  FLOE_TRY(choose_outputs(arena, path, &options));
  floe_status_free(convert(path, output, floe_pass_name(random_below(&seed, 32))));
  options.keep_variables =
      !floe_bytes_ends_with(floe_bytes_of(output), ".pb") && random_below(&seed, 8) == 0;
  floe_status_free(floe_freeze(path, output, &options, NULL));
  return fuzz_run_model(arena, path, &options);
}

static floe_status use_wire(floe_arena *arena, floe_bytes input) {
  return use_model(arena, input, "saved_model.pb");
}

static floe_status use_text(floe_arena *arena, floe_bytes input) {
  return use_model(arena, input, "saved_model.pbtxt");
}

static void seed_wire(floe_arena *arena, fuzz_inputs *inputs) {
  floe_names models = fuzz_glob(arena, "tests/models/*/model/saved_model.pb");
  for (size_t i = 0; i < models.count; i++) {
    const char *folder = NULL;
    assert_ok(floe_path_folder(arena, models.items[i], &folder));
    seed_files(arena, inputs, read_file(arena, models.items[i]),
               path_in(arena, folder, "variables/*.{index,data*}"));
  }
  seed_each(arena, inputs, "tests/{models/*/model/*.meta,formats/data/graph.pb}");
}

static void seed_converted(floe_arena *arena, fuzz_inputs *inputs, const char *name) {
  const char *output = path_in(arena, scratch_folder(arena), name);
  floe_names models = fuzz_glob(arena, "tests/{models/*/model/*.{pb,meta},passes/golden/*/*.mlir}");
  for (size_t i = 0; i < models.count; i++) {
    floe_status refusal = convert(models.items[i], output, NULL);
    floe_status_free(refusal);
    assert_ok(refusal ? FLOE_OK : FLOE_PUSH(arena, inputs, read_file(arena, output)));
  }
}

static void seed_text(floe_arena *arena, fuzz_inputs *inputs) {
  seed_each(arena, inputs, "tests/{models/*,formats/data}/*.pbtxt");
  seed_converted(arena, inputs, "seed.pbtxt");
}

static void seed_mlir(floe_arena *arena, fuzz_inputs *inputs) {
  seed_each(arena, inputs, "tests/convert/mlir/*.mlir");
  seed_converted(arena, inputs, "seed.mlir");
}

static floe_status read_part(floe_checkpoint *checkpoint, const char *name, floe_bytes slice) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_checkpoint_read(checkpoint, floe_bytes_of(name), slice, &tensor));
  FLOE_TRY(floe_tensor_load(tensor));
  fuzz_touch(tensor);
  return FLOE_OK;
}

// Reads all of a tensor, and then its first row.
static floe_status read_entry(floe_checkpoint *checkpoint, size_t index) {
  floe_checkpoint_entry entry;
  FLOE_TRY(floe_checkpoint_describe(checkpoint, index, &entry));
  FLOE_TRY(read_part(checkpoint, entry.name, (floe_bytes){0}));
  FLOE_SCOPED_BUFFER(slice);
  for (int axis = 0; axis < entry.shape.rank; axis++) {
    floe_buffer_printf(&slice, "%" PRId64 " ", entry.shape.dims[axis]);
  }
  for (int axis = 0; axis < entry.shape.rank; axis++) {
    floe_buffer_append_text(&slice, axis ? ":-" : "0,1");
  }
  return read_part(checkpoint, entry.name, floe_buffer_bytes(&slice));
}

static floe_status read_checkpoint(floe_arena *arena, const char *prefix) {
  floe_checkpoint *checkpoint;
  FLOE_TRY(floe_checkpoint_open(prefix, &checkpoint));
  FLOE_TRY(floe_arena_own(arena, checkpoint, floe_object_release));
  for (size_t i = 0; i < floe_checkpoint_count(checkpoint); i++) {
    floe_status_free(read_entry(checkpoint, i));
  }
  return FLOE_OK;
}

static floe_status read_bundle(floe_arena *arena, floe_bytes input) {
  fuzz_inputs files = split_files(arena, input);
  const char *prefix = path_in(arena, scratch_folder(arena), "bundle");
  write_bundle(arena, prefix, files.items, files.count);
  return read_checkpoint(arena, prefix);
}

static void seed_bundles(floe_arena *arena, fuzz_inputs *inputs) {
  floe_names indexes = fuzz_glob(arena, "tests/{formats/data,models/*/model{,/variables}}/*.index");
  for (size_t i = 0; i < indexes.count; i++) {
    const char *index = indexes.items[i];
    const char *data = NULL;
    assert_ok(floe_arena_printf(arena, &data, "%.*sdata-*", (int)(strlen(index) - strlen("index")),
                                index));
    seed_files(arena, inputs, read_file(arena, index), data);
  }
}

static floe_status read_v1(floe_arena *arena, floe_bytes input) {
  fuzz_inputs files = split_files(arena, input);
  const char *prefix = path_in(arena, scratch_folder(arena), "v1");
  for (size_t i = 0; i < files.count; i++) {
    const char *shard;
    FLOE_TRY(floe_arena_printf(arena, &shard, "%s-%05zu-of-%05zu", prefix, i, files.count));
    write_file(files.count > 1 ? shard : prefix, files.items[i]);
  }
  return read_checkpoint(arena, prefix);
}

static void seed_v1(floe_arena *arena, fuzz_inputs *inputs) {
  seed_each(arena, inputs, SAMPLE("v1"));
  seed_files(arena, inputs, (floe_bytes){0}, SAMPLE("v1_parts-*"));
}

static floe_status read_npy(floe_arena *arena, floe_bytes input) {
  floe_mapping *file;
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_SCOPED_BUFFER(written);
  FLOE_TRY(fuzz_map(arena, input, &file));
  FLOE_TRY(floe_npy_parse(file, &tensor));
  fuzz_touch(tensor);
  floe_buffer_sink sink = floe_buffer_sink_to(&written);
  return floe_npy_write(tensor, &sink.sink);
}

static void seed_npy(floe_arena *arena, fuzz_inputs *inputs) {
  seed_each(arena, inputs, "tests/{formats/data,models/variables_of_every_type}/*.npy");
}

// A second file holds the weights.
static floe_status use_keras(floe_arena *arena, floe_bytes input) {
  fuzz_inputs files = split_files(arena, input);
  const char *folder = scratch_folder(arena);
  const char *path = path_in(arena, folder, "model");
  floe_options options = fuzz_options();
  write_file(path, files.items[0]);
  if (files.count > 1) {
    options.checkpoint = path_in(arena, folder, "weights");
    write_file(options.checkpoint, files.items[1]);
  }
  return fuzz_run_model(arena, path, &options);
}

// Each archive is a seed too as its architecture and its weights, which no CRC then guards.
static void seed_keras(floe_arena *arena, fuzz_inputs *inputs) {
  floe_names archives = fuzz_glob(arena, "tests/convert/keras/*.keras");
  const char *weights = path_in(arena, scratch_folder(arena), "weights");
  seed_each(arena, inputs, "tests/convert/keras/*.{h5,keras}");
  for (size_t i = 0; i < archives.count; i++) {
    floe_mapping *file = NULL;
    floe_zip *zip = NULL;
    floe_zip_member member;
    assert_ok(fuzz_map(arena, read_file(arena, archives.items[i]), &file));
    assert_ok(floe_zip_open(arena, file, &zip));
    assert_ok(floe_zip_read(zip, "model.weights.h5", &member));
    write_file(weights, member.contents);
    assert_ok(floe_zip_read(zip, "config.json", &member));
    seed_files(arena, inputs, member.contents, weights);
  }
}

const fuzz_target fuzz_file_targets[] = {
    {"wire", use_wire, seed_wire},
    {"text", use_text, seed_text},
    {"mlir", use_text, seed_mlir},
    {"bundle", read_bundle, seed_bundles},
    {"v1", read_v1, seed_v1},
    {"npy", read_npy, seed_npy},
    {"keras", use_keras, seed_keras, fuzz_mutate_json},
    {0},
};

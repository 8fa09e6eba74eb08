#include "formats/checkpoint.h"

#include <snappy-c.h>
#include <unistd.h>

#include "formats/checkpoint/crc.h"
#include "formats/checkpoint/table.h"
#include "proto/wire.h"
#include "support/samples.h"

#define DATA ".data-00000-of-00001"

static floe_checkpoint *open_checkpoint(floe_arena *arena, const char *prefix) {
  floe_checkpoint *checkpoint = NULL;
  assert_ok(floe_checkpoint_open(prefix, &checkpoint));
  assert_ok(floe_arena_own(arena, checkpoint, floe_object_release));
  return checkpoint;
}

static floe_tensor *read_slice(floe_arena *arena, floe_checkpoint *checkpoint, const char *key,
                               const char *slice) {
  floe_tensor *tensor = NULL;
  assert_ok(floe_checkpoint_read(checkpoint, floe_bytes_of(key), floe_bytes_of(slice), &tensor));
  return keep_tensor(arena, tensor);
}

static void assert_is_sample(const char *prefix, size_t type_count) {
  FLOE_SCOPED_ARENA(arena);
  floe_checkpoint *checkpoint = open_checkpoint(&arena, prefix);
  assert_int_equal(floe_checkpoint_count(checkpoint), type_count + 4);
  for (size_t i = 0; i < type_count; i++) {
    assert_same_tensor(read_slice(&arena, checkpoint, floe_dtype_name(sample_types[i]), ""),
                       counting_tensor(&arena, sample_types[i], FLOE_SHAPE(2, 3)));
  }
  floe_tensor *large = read_slice(&arena, checkpoint, "large", "");
  assert_false(floe_tensor_is_loaded(large));
  assert_same_tensor(large, counting_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(20, 20)));
  assert_same_tensor(read_slice(&arena, checkpoint, "empty", ""),
                     counting_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(0, 3)));
  assert_same_tensor(read_slice(&arena, checkpoint, "words", ""), sample_words(&arena));
  assert_true(floe_tensor_integer(read_slice(&arena, checkpoint, "scalar", ""), 0) == -7);
}

// Returns the copy's path.
static const char *copy_sample(floe_arena *arena, const char *sample, const char *folder,
                               const char *name) {
  const char *path = path_in(arena, folder, name);
  write_file(path, read_file(arena, sample));
  return path;
}

static floe_status load_all(const char *prefix) {
  FLOE_SCOPED_ARENA(arena);
  floe_checkpoint *checkpoint;
  FLOE_TRY(floe_checkpoint_open(prefix, &checkpoint));
  FLOE_TRY(floe_arena_own(&arena, checkpoint, floe_object_release));
  for (size_t i = 0; i < floe_checkpoint_count(checkpoint); i++) {
    FLOE_SCOPED_TENSOR(tensor);
    floe_checkpoint_entry entry;
    FLOE_TRY(floe_checkpoint_describe(checkpoint, i, &entry));
    FLOE_TRY(floe_checkpoint_read(checkpoint, floe_bytes_of(entry.name), LITERAL(""), &tensor));
    FLOE_TRY(floe_tensor_load(tensor));
  }
  return FLOE_OK;
}

static void both_formats_give_every_type(void **state) {
  assert_is_sample(SAMPLE("bundle"), 15);
  assert_is_sample(SAMPLE("v1"), 12);
}

static void assert_slices_count_on(floe_checkpoint *checkpoint, const char *key, int height,
                                   int width) {
  uint64_t seed = 3;
  for (int round = 0; round < 100; round++) {
    FLOE_SCOPED_ARENA(arena);
    int top = (int)random_below(&seed, height);
    int left = round % 4 ? (int)random_below(&seed, width) : 0;
    int rows = (int)random_below(&seed, height - top + 1);
    int columns = round % 4 ? (int)random_below(&seed, width - left + 1) : width;
    const char *text;
    assert_ok(floe_arena_printf(&arena, &text, "%d %d %d,%d:%d,%d", height, width, top, rows, left,
                                columns));
    floe_tensor *slice = read_slice(&arena, checkpoint, key, text);
    assert_ok(floe_tensor_load(slice));
    assert_true(floe_shape_equal(&slice->shape, FLOE_SHAPE(rows, columns)));
    for (int i = 0; i < slice->count; i++) {
      assert_int_equal(floe_tensor_integer(slice, i),
                       (top + i / columns) * width + left + i % columns);
    }
  }
}

static void any_slice_is_assembled_from_parts_in_several_shards(void **state) {
  const char *prefixes[] = {SAMPLE("bundle_parts"), SAMPLE("v1_parts")};
  FLOE_SCOPED_ARENA(arena);
  for (size_t i = 0; i < FLOE_COUNT(prefixes); i++) {
    floe_checkpoint *checkpoint = open_checkpoint(&arena, prefixes[i]);
    floe_tensor *grid = counting_tensor(&arena, FLOE_INT16, FLOE_SHAPE(4, 200));
    assert_int_equal(floe_checkpoint_count(checkpoint), 2);
    assert_same_tensor(read_slice(&arena, checkpoint, "grid", ""), grid);
    assert_same_tensor(read_slice(&arena, checkpoint, "grid", "4 200 -:-"), grid);
    assert_same_tensor(read_slice(&arena, checkpoint, "words", ""), sample_words(&arena));
    assert_slices_count_on(checkpoint, "grid", 4, 200);
  }
  assert_slices_count_on(open_checkpoint(&arena, SAMPLE("bundle")), "int32", 2, 3);
}

static void wrong_keys_and_slices_are_explained(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_checkpoint *checkpoint = open_checkpoint(&arena, SAMPLE("bundle"));
  const char *cases[][3] = {
      {"lrage", "", "did you mean 'large'"},
      {"large", "20 21 -:-", "its shape is [20,20], but the model expects [20,21]"},
      {"large", "20 20 -:15,6", "is no slice"},
      {"large", "20 20 -", "is no slice"},
      {"large", "20 20 -:-:-", "is no slice"},
      {"large", "20 20 -:1,99999999999999999999", "is no slice"}};
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    floe_tensor *tensor;
    assert_error(floe_checkpoint_read(checkpoint, floe_bytes_of(cases[i][0]),
                                      floe_bytes_of(cases[i][1]), &tensor),
                 cases[i][2]);
  }
  const char *folder = scratch_folder(&arena);
  assert_error(load_all(copy_sample(&arena, SAMPLE("v1_parts-00000-of-00002"), folder, "half")),
               "leave a gap");
  assert_error(load_all(path_in(&arena, folder, "none")), "none.index");
}

static void listing_needs_no_data_file(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  copy_sample(&arena, SAMPLE("bundle_parts.index"), folder, "a.index");
  floe_checkpoint_entry entry;
  assert_ok(
      floe_checkpoint_describe(open_checkpoint(&arena, path_in(&arena, folder, "a")), 0, &entry));
  assert_string_equal(entry.name, "grid");
  assert_true(entry.dtype == FLOE_INT16 && floe_shape_equal(&entry.shape, FLOE_SHAPE(4, 200)));
  assert_error(load_all(path_in(&arena, folder, "a")), "a.data-00000-of-00002");
}

// The last `spared` bytes hold padding that nothing reads.
static void assert_damage_is_caught(floe_arena *arena, const char *prefix, const char *path,
                                    size_t spared) {
  floe_bytes whole = read_file(arena, path);
  for (size_t i = 0; i + spared < whole.size; i += 1 + i % 23) {
    for (int is_cut = 0; is_cut < 2; is_cut++) {
      ((char *)whole.data)[i] ^= (char)(1 << i % 8);
      unlink(path);
      write_file(path, (floe_bytes){whole.data, is_cut ? i : whole.size});
      assert_error(load_all(prefix), prefix);
    }
  }
  write_file(path, whole);
  assert_ok(load_all(prefix));
}

static void flipped_bits_and_truncations_are_caught(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *prefix = path_in(&arena, folder, "a");
  const char *index = copy_sample(&arena, SAMPLE("bundle.index"), folder, "a.index");
  const char *data = copy_sample(&arena, SAMPLE("bundle" DATA), folder, "a" DATA);
  const char *v1 = copy_sample(&arena, SAMPLE("v1"), folder, "v1");
  assert_damage_is_caught(&arena, prefix, data, 0);
  assert_damage_is_caught(&arena, prefix, index, 100);
  assert_damage_is_caught(&arena, v1, v1, 100);
  write_file(data, LITERAL("version https://git-lfs.github.com/spec/v1\n"));
  assert_error(load_all(prefix), "git lfs pull");
}

// Appends a compressed block to a table, and its place to `handle`.
static void append_compressed(floe_rope *table, floe_bytes block, floe_rope *handle) {
  char packed[4096];
  size_t size = sizeof packed - 1;
  assert_int_equal(snappy_compress(block.data, block.size, packed, &size), SNAPPY_OK);
  floe_wire_put_element(handle, FLOE_WIRE_VARINT, table->buffer.size);
  floe_wire_put_element(handle, FLOE_WIRE_VARINT, size);
  packed[size++] = 1;
  floe_wire_put_raw(table, (floe_bytes){packed, size});
  floe_wire_put_element(table, FLOE_WIRE_FIXED32, floe_crc_mask(floe_crc_extend(0, packed, size)));
}

static void compressed_blocks_are_read(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ROPE(table);
  FLOE_SCOPED_ROPE(index);
  FLOE_SCOPED_ROPE(footer);
  floe_bytes plain = read_file(&arena, SAMPLE("bundle.index"));
  // The sample's one block of rows ends, with its trailer, where the footer's first block starts.
  size_t size = floe_wire_decode_varint(floe_bytes_skip(plain, plain.size - 48)).value - 5;
  floe_wire_put_raw(&index, LITERAL("\0\1\3z"));
  append_compressed(&table, (floe_bytes){plain.data, size}, &index);
  floe_wire_put_raw(&index, LITERAL("\0\0\0\0\1\0\0\0"));
  append_compressed(&table, LITERAL("\0\0\0\0\1\0\0\0"), &footer);
  append_compressed(&table, floe_buffer_bytes(&index.buffer), &footer);
  floe_wire_put_raw(&table, floe_buffer_bytes(&footer.buffer));
  floe_wire_put_raw(&table, floe_bytes_skip(plain, plain.size - 48 + footer.buffer.size));
  const char *folder = scratch_folder(&arena);
  write_file(path_in(&arena, folder, "a.index"), floe_buffer_bytes(&table.buffer));
  copy_sample(&arena, SAMPLE("bundle" DATA), folder, "a" DATA);
  assert_is_sample(path_in(&arena, folder, "a"), 15);
}

static floe_status write_bundle(const char *folder, const floe_checkpoint_item *items,
                                size_t count) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output;
  FLOE_TRY(floe_output_open(&arena, folder,
                            &(floe_output_options){.is_folder = true, .force = true}, &output));
  FLOE_TRY(floe_checkpoint_write(output, "variables/variables", items, count));
  return floe_output_commit(output);
}

static void a_written_bundle_reads_back(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_checkpoint *source = open_checkpoint(&arena, SAMPLE("v1"));
  floe_checkpoint_item items[16];
  for (size_t i = 0; i < FLOE_COUNT(items); i++) {
    floe_checkpoint_entry entry;
    assert_ok(floe_checkpoint_describe(source, i, &entry));
    items[i] = (floe_checkpoint_item){entry.name, read_slice(&arena, source, entry.name, "")};
  }
  const char *folder = scratch_folder(&arena);
  assert_error(write_bundle(folder, (floe_checkpoint_item[]){items[0], items[0]}, 2), "twice");
  assert_ok(write_bundle(folder, items, FLOE_COUNT(items)));
  assert_is_sample(path_in(&arena, folder, "variables/variables"), 12);
}

static void an_index_may_have_many_blocks(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_checkpoint_item items[5000];
  for (size_t i = 0; i < FLOE_COUNT(items); i++) {
    assert_ok(floe_arena_printf(&arena, &items[i].name, "layer_%zu/kernel", i));
    items[i].tensor = counting_tensor(&arena, FLOE_INT8, FLOE_SHAPE(i % 7));
  }
  const char *prefix;
  const char *folder = scratch_folder(&arena);
  assert_ok(write_bundle(folder, items, FLOE_COUNT(items)));
  assert_ok(floe_checkpoint_resolve(&arena, folder, &prefix));
  floe_checkpoint *checkpoint = open_checkpoint(&arena, prefix);
  for (size_t i = 0; i < FLOE_COUNT(items); i++) {
    assert_same_tensor(read_slice(&arena, checkpoint, items[i].name, ""), items[i].tensor);
  }
}

static void assert_resolves(const char *path, const char *expected) {
  FLOE_SCOPED_ARENA(arena);
  const char *prefix = NULL;
  assert_ok(floe_checkpoint_resolve(&arena, path, &prefix));
  assert_string_equal(prefix, expected);
}

static void any_file_of_a_checkpoint_names_it(void **state) {
  const char *bundles[] = {SAMPLE("bundle"), SAMPLE("bundle.index"), SAMPLE("bundle.meta"),
                           SAMPLE("bundle" DATA)};
  const char *sets[] = {SAMPLE("v1_parts-?????"
                               "-of-00002"),
                        SAMPLE("v1_parts"), SAMPLE("v1_parts.meta"),
                        SAMPLE("v1_parts-00001-of-00002"),
                        SAMPLE("v1_parts-?????"
                               "-of-?????")};
  for (size_t i = 0; i < FLOE_COUNT(bundles); i++) {
    assert_resolves(bundles[i], bundles[0]);
  }
  for (size_t i = 0; i < FLOE_COUNT(sets); i++) {
    assert_resolves(sets[i], sets[0]);
  }
  assert_resolves(SAMPLE("v1.meta"), SAMPLE("v1"));
  FLOE_SCOPED_ARENA(arena);
  const char *prefix;
  bool exists;
  assert_error(floe_checkpoint_resolve(&arena, SAMPLE("other"), &prefix), "there is no checkpoint");
  assert_ok(floe_checkpoint_exists(SAMPLE("graph.pb"), &exists));
  assert_false(exists);
}

static void a_folder_goes_by_its_state_file_unless_that_is_stale(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *state_file = path_in(&arena, folder, "checkpoint");
  const char *prefix;
  assert_error(floe_checkpoint_resolve(&arena, folder, &prefix), "has no checkpoint");
  write_file(state_file, LITERAL("model_checkpoint_path: 'another_model'"));
  copy_sample(&arena, SAMPLE("bundle.index"), folder, "a.index");
  assert_resolves(folder, path_in(&arena, folder, "a"));
  const char *second = copy_sample(&arena, SAMPLE("v1"), folder, "b");
  assert_error(floe_checkpoint_resolve(&arena, folder, &prefix), second);
  write_file(state_file, LITERAL("model_checkpoint_path: '/home/author/run/b'\r\n"));
  assert_resolves(path_in(&arena, folder, ""), second);
  write_file(state_file, LITERAL("model_checkpoint_path: 'C:\\\\run\\\\a'"));
  assert_resolves(state_file, path_in(&arena, folder, "a"));
}

// A table with one byte of one value changed, and checksums to match.
static void forge_table(const char *sample, const char *path, uint64_t *seed) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ROPE(forged);
  floe_table table;
  assert_ok(floe_table_open(&arena, sample, (floe_file_options){0}, &table));
  floe_table_block *block = table.blocks;
  assert_ok(floe_table_load(&table, block));
  floe_bytes *value = &block->rows.items[random_below(seed, block->rows.count)].value;
  assert_ok(floe_arena_text(&arena, *value, &value->data));
  ((char *)value->data)[random_below(seed, value->size)] = (char)random_below(seed, 256);
  floe_table_write(&forged, block->rows.items, block->rows.count);
  unlink(path);
  write_file(path, floe_buffer_bytes(&forged.buffer));
}

static void forged_tables_give_tensors_or_errors(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  copy_sample(&arena, SAMPLE("bundle" DATA), folder, "a" DATA);
  copy_sample(&arena, SAMPLE("bundle_parts.data-00000-of-00002"), folder, "b.data-00000-of-00002");
  copy_sample(&arena, SAMPLE("bundle_parts.data-00001-of-00002"), folder, "b.data-00001-of-00002");
  const char *cases[][3] = {{SAMPLE("bundle.index"), "a.index", "a"},
                            {SAMPLE("bundle_parts.index"), "b.index", "b"},
                            {SAMPLE("v1"), "c", "c"}};
  uint64_t seed = 9;
  int refusals = 0;
  for (int round = 0; round < 3000; round++) {
    const char **names = cases[round % FLOE_COUNT(cases)];
    forge_table(names[0], path_in(&arena, folder, names[1]), &seed);
    floe_status status = load_all(path_in(&arena, folder, names[2]));
    refusals += status != FLOE_OK;
    assert_int_not_equal(floe_status_code(status), FLOE_NO_MEMORY);
    floe_status_free(status);
  }
  assert_in_range(refusals, 1000, 2999);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(both_formats_give_every_type),
      cmocka_unit_test(any_slice_is_assembled_from_parts_in_several_shards),
      cmocka_unit_test(wrong_keys_and_slices_are_explained),
      cmocka_unit_test(listing_needs_no_data_file),
      cmocka_unit_test(flipped_bits_and_truncations_are_caught),
      cmocka_unit_test(compressed_blocks_are_read),
      cmocka_unit_test(a_written_bundle_reads_back),
      cmocka_unit_test(an_index_may_have_many_blocks),
      cmocka_unit_test(any_file_of_a_checkpoint_names_it),
      cmocka_unit_test(a_folder_goes_by_its_state_file_unless_that_is_stale),
      cmocka_unit_test(forged_tables_give_tensors_or_errors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

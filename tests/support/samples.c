#include "support/samples.h"

#include "platform/path.h"
#include "tensor/convert.h"

const floe_dtype sample_types[15] = {FLOE_FLOAT16, FLOE_FLOAT32,   FLOE_FLOAT64,    FLOE_INT8,
                                     FLOE_INT16,   FLOE_INT32,     FLOE_INT64,      FLOE_UINT8,
                                     FLOE_UINT16,  FLOE_COMPLEX64, FLOE_COMPLEX128, FLOE_BOOL,
                                     FLOE_UINT32,  FLOE_UINT64,    FLOE_BFLOAT16};

floe_tensor *keep_tensor(floe_arena *arena, floe_tensor *tensor) {
  assert_ok(floe_arena_own(arena, tensor, floe_tensor_disown));
  return tensor;
}

floe_tensor *counting_tensor(floe_arena *arena, floe_dtype dtype, const floe_shape *shape) {
  FLOE_SCOPED_TENSOR(integers);
  floe_tensor *converted = NULL;
  assert_ok(floe_tensor_new(FLOE_INT32, shape, &integers));
  for (int32_t i = 0; i < integers->count; i++) {
    ((int32_t *)integers->data)[i] = i;
  }
  assert_ok(floe_tensor_convert(integers, dtype, &converted));
  return keep_tensor(arena, converted);
}

floe_tensor *sample_words(floe_arena *arena) {
  char long_word[200];
  memset(long_word, 'x', sizeof long_word);
  floe_bytes words[] = {LITERAL(""), LITERAL("a\0b"), LITERAL("né"), {long_word, sizeof long_word}};
  floe_tensor *tensor = NULL;
  assert_ok(floe_tensor_from(FLOE_STRING, FLOE_SHAPE(4), words, &tensor));
  return keep_tensor(arena, tensor);
}

void assert_same_tensor(floe_tensor *actual, const floe_tensor *expected) {
  assert_ok(floe_tensor_load(actual));
  assert_string_equal(floe_dtype_name(actual->dtype), floe_dtype_name(expected->dtype));
  assert_string_equal(floe_shape_show(&actual->shape).text, floe_shape_show(&expected->shape).text);
  assert_true(floe_tensor_equal(actual, expected));
}

void assert_same_bytes(floe_bytes actual, floe_bytes expected) {
  assert_int_equal(actual.size, expected.size);
  assert_memory_equal(actual.data, expected.data, expected.size);
}

size_t count_names(const char *folder) {
  FLOE_SCOPED_ARENA(arena);
  floe_names names = {0};
  assert_ok(floe_path_list(&arena, folder, &names));
  return names.count;
}

#include "formats/tensor_proto.h"

#include "proto/text.h"
#include "support/samples.h"

static floe_status read_text(const char *text, floe_tensor **tensor) {
  floe_mapping *wire;
  FLOE_TRY(floe_proto_from_text(FLOE_MESSAGE_TENSOR_PROTO, floe_bytes_of(text), &wire));
  floe_status status = floe_tensor_proto_read(wire, wire->bytes, tensor);
  floe_object_release(wire);
  return status;
}

static floe_bytes written(floe_arena *arena, floe_tensor *tensor) {
  FLOE_SCOPED_ROPE(rope);
  floe_field field;
  assert_ok(floe_tensor_proto_write(&rope, FLOE_PB_ATTR_VALUE_TENSOR, tensor));
  assert_ok(floe_rope_flatten(&rope, arena, &field.raw));
  assert_ok(floe_wire_find(field.raw, FLOE_PB_ATTR_VALUE_TENSOR, &field));
  return field.bytes;
}

// Also after being written and read again.
static void assert_reads(const char *text, floe_dtype dtype, const floe_shape *shape,
                         const void *data) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(actual);
  FLOE_SCOPED_TENSOR(again);
  FLOE_SCOPED_TENSOR(expected);
  assert_ok(floe_tensor_from(dtype, shape, data, &expected));
  assert_ok(read_text(text, &actual));
  assert_ok(floe_tensor_proto_read(NULL, written(&arena, actual), &again));
  assert_same_tensor(actual, expected);
  assert_same_tensor(again, expected);
}

static void every_type_reads_and_scalars_write_as_in_python(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_wire_reader reader = floe_wire_read(read_file(&arena, SAMPLE("tensors.pb")));
  for (size_t i = 0; i < FLOE_COUNT(sample_types); i++) {
    FLOE_SCOPED_TENSOR(matrix);
    FLOE_SCOPED_TENSOR(scalar);
    FLOE_SCOPED_TENSOR(five);
    floe_tensor *expected = counting_tensor(&arena, sample_types[i], FLOE_SHAPE(2, 3));
    floe_field field;
    assert_true(floe_wire_next(&reader, &field));
    assert_ok(floe_tensor_proto_read(NULL, field.bytes, &matrix));
    assert_same_tensor(matrix, expected);
    assert_true(floe_wire_next(&reader, &field));
    assert_ok(floe_tensor_proto_read(NULL, field.bytes, &scalar));
    assert_ok(floe_tensor_view(expected, 5, FLOE_SCALAR, &five));
    assert_same_tensor(scalar, five);
    assert_same_bytes(written(&arena, five), field.bytes);
  }
}

#define THREE "tensor_shape { dim { size: 3 } } "

static void the_last_value_repeats_and_none_means_zeros(void **state) {
  assert_reads(THREE "dtype: DT_INT8 int_val: [1, -2]", FLOE_INT8, FLOE_SHAPE(3),
               (int8_t[]){1, -2, -2});
  assert_reads(THREE "float_val: 1 dtype: DT_FLOAT float_val: [2, 3, 4]", FLOE_FLOAT32,
               FLOE_SHAPE(3), (float[]){1, 2, 3});
  assert_reads(THREE "dtype: DT_DOUBLE", FLOE_FLOAT64, FLOE_SHAPE(3), (double[3]){0});
  assert_reads(THREE "dtype: DT_COMPLEX64 scomplex_val: [1, 2, 9]", FLOE_COMPLEX64, FLOE_SHAPE(3),
               (float[]){1, 2, 1, 2, 1, 2});
  assert_reads(THREE "dtype: DT_INT4 int_val: [7, -1]", FLOE_INT4, FLOE_SHAPE(3), "\7\17\17");
  assert_reads(THREE "dtype: DT_FLOAT8_E5M2 float8_val: 'ab'", FLOE_FLOAT8_E5M2, FLOE_SHAPE(3),
               "abb");
  assert_reads(THREE "dtype: DT_STRING", FLOE_STRING, FLOE_SHAPE(3), (floe_bytes[3]){{0}});
  assert_reads("dtype: DT_INT32 tensor_shape { dim {} } tensor_content: 'x'", FLOE_INT32,
               FLOE_SHAPE(0), "");
}

static void strings_come_listed_or_as_content(void **state) {
  floe_bytes strings[] = {LITERAL("a"), LITERAL("bc"), LITERAL("bc")};
  assert_reads(THREE "dtype: DT_STRING string_val: ['a', 'bc']", FLOE_STRING, FLOE_SHAPE(3),
               strings);
  assert_reads(THREE "dtype: DT_STRING tensor_content: '\\1\\2\\2abcbc'", FLOE_STRING,
               FLOE_SHAPE(3), strings);
}

static void large_tensors_pass_through_without_being_loaded(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(repeated);
  FLOE_SCOPED_TENSOR(mapped);
  FLOE_SCOPED_BUFFER(text);
  assert_ok(read_text("dtype: DT_FLOAT tensor_shape { dim { size: 4000000000 } } float_val: 1",
                      &repeated));
  assert_same_bytes(written(&arena, repeated),
                    LITERAL("\x08\1\x12\x08\x12\6\x08\x80\xd0\xac\xf3\x0e\x2a\4\0\0\x80\x3f"));
  floe_buffer_printf(
      &text, "dtype: DT_UINT8 tensor_shape { dim { size: 5000 } } tensor_content: '%5000d'", 7);
  assert_ok(read_text(floe_buffer_text(&text), &mapped));
  assert_true(floe_bytes_ends_with(written(&arena, mapped), "   7"));
  assert_false(floe_tensor_is_loaded(repeated) || floe_tensor_is_loaded(mapped));
}

static void a_large_tensor_of_one_value_is_written_short(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *tensor = counting_tensor(&arena, FLOE_INT16, FLOE_SHAPE(10000));
  memset(tensor->data, 1, 20000);
  assert_same_bytes(written(&arena, tensor), LITERAL("\x08\5\x12\5\x12\3\x08\x90\x4e\x3a\2\x81\2"));
  ((int16_t *)tensor->data)[9999] = 0;
  assert_true(written(&arena, tensor).size > 20000);
}

static void variants_and_newer_types_are_written_back_unchanged(void **state) {
  const floe_bytes messages[] = {LITERAL("\x08\x15\x12\0\x7a\3\x0a\1x"),
                                 LITERAL("\x08\x63\x22\1x")};
  for (size_t i = 0; i < FLOE_COUNT(messages); i++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_TENSOR(tensor);
    assert_ok(floe_tensor_proto_read(NULL, messages[i], &tensor));
    assert_same_bytes(written(&arena, tensor), messages[i]);
  }
}

static void impossible_tensors_are_refused(void **state) {
  floe_tensor *tensor;
  assert_error(read_text("", &tensor), "no valid type");
  assert_error(read_text(THREE "dtype: DT_FLOAT tensor_content: 'abcd'", &tensor),
               "takes 12 bytes, but has 4");
  assert_error(read_text(THREE "dtype: DT_STRING tensor_content: '\\1\\1\\2abc'", &tensor),
               "runs past the end");
  assert_error(read_text(THREE "dtype: DT_STRING tensor_content: 'a'", &tensor), "too few");
  assert_error(read_text("dtype: DT_FLOAT tensor_shape { dim { size: -1 } }", &tensor),
               "cannot have the shape");
  assert_error(read_text("dtype: DT_FLOAT tensor_shape { dim { size: -2 } }", &tensor),
               "dimension -2");
  assert_error(read_text("dtype: DT_FLOAT tensor_shape { dim { size: 0x7fffffffffff } }", &tensor),
               "past the limit");
  assert_error(floe_tensor_proto_read(NULL, LITERAL("\x08\1\x2a\3abc"), &tensor), "malformed");
}

static void partly_known_shapes_survive(void **state) {
  const floe_shape *shapes[] = {FLOE_ANY_SHAPE, FLOE_SCALAR, FLOE_SHAPE(FLOE_UNKNOWN, 0, 300)};
  for (size_t i = 0; i < FLOE_COUNT(shapes); i++) {
    FLOE_SCOPED_ROPE(rope);
    floe_shape shape;
    floe_shape_proto_write(&rope, FLOE_PB_ATTR_VALUE_SHAPE, shapes[i]);
    assert_ok(floe_shape_proto_read(floe_bytes_skip(floe_buffer_bytes(&rope.buffer), 2), &shape));
    assert_true(floe_shape_equal(&shape, shapes[i]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_type_reads_and_scalars_write_as_in_python),
      cmocka_unit_test(the_last_value_repeats_and_none_means_zeros),
      cmocka_unit_test(strings_come_listed_or_as_content),
      cmocka_unit_test(large_tensors_pass_through_without_being_loaded),
      cmocka_unit_test(a_large_tensor_of_one_value_is_written_short),
      cmocka_unit_test(variants_and_newer_types_are_written_back_unchanged),
      cmocka_unit_test(impossible_tensors_are_refused),
      cmocka_unit_test(partly_known_shapes_survive),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "proto/wire.h"

#include "support/samples.h"

static floe_status walk(floe_bytes message) {
  floe_field field;
  return floe_wire_find(message, 0, &field);
}

static void every_wire_type_is_read(void **state) {
  floe_wire_reader reader = floe_wire_read(LITERAL("\x08\x96\x01"
                                                   "\x15\0\0\xc0\x3f"
                                                   "\x19\0\0\0\0\0\0\x04\xc0"
                                                   "\x22\x02hi"
                                                   "\x2b\x0b\x08\x01\x0c\x12\x01\x2c\x2c"
                                                   "\x80\x01\x07"));
  floe_field fields[7];
  size_t count = 0;
  while (floe_wire_next(&reader, &fields[count])) {
    count++;
  }
  assert_ok(floe_wire_finish(&reader));
  assert_int_equal(count, 6);
  assert_int_equal(fields[0].value, 150);
  assert_true(floe_field_float(&fields[1]) == 1.5F);
  assert_true(floe_field_double(&fields[2]) == -2.5);
  assert_same_bytes(fields[3].bytes, LITERAL("hi"));
  assert_same_bytes(fields[3].raw, LITERAL("\x22\x02hi"));
  assert_int_equal(fields[4].raw.size, 9);
  assert_int_equal(fields[5].tag, 16 << 3);
}

static void malformed_messages_are_refused(void **state) {
  const floe_bytes messages[] = {LITERAL("\x08"),
                                 LITERAL("\x08\x80"),
                                 LITERAL("\0\0"),
                                 LITERAL("\x0a\x02x"),
                                 LITERAL("\x0d\0\0\0"),
                                 LITERAL("\x09\0\0\0\0"),
                                 LITERAL("\x0b"),
                                 LITERAL("\x0b\x14"),
                                 LITERAL("\x0c"),
                                 LITERAL("\x0e\0"),
                                 LITERAL("\x88\x80\x80\x80\x10\0"),
                                 LITERAL("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
                                 LITERAL("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\0")};
  for (size_t i = 0; i < FLOE_COUNT(messages); i++) {
    assert_error(walk(messages[i]), "truncated or malformed");
  }
  char deep[2000];
  memset(deep, 0x0b, 1000);
  memset(deep + 1000, 0x0c, 1000);
  assert_ok(walk((floe_bytes){deep + 950, 100}));
  assert_error(walk((floe_bytes){deep, sizeof deep}), "malformed");
}

static void packed_and_single_numbers_read_alike(void **state) {
  floe_wire_reader reader =
      floe_wire_read(LITERAL("\x08\x01\x0a\x03\x02\xac\x02\x08\x04\x0a\x01\x80"));
  floe_field field;
  uint64_t digits = 0;
  while (floe_wire_next(&reader, &field)) {
    while (floe_wire_next_scalar(&reader, &field, FLOE_WIRE_VARINT)) {
      digits = digits * 1000 + field.value;
    }
  }
  assert_int_equal(digits, 1002300004);
  assert_error(floe_wire_finish(&reader), "malformed");
}

static void map_entries_come_in_any_order_and_may_lack_parts(void **state) {
  floe_wire_reader reader = {0};
  floe_field key;
  floe_field value;
  assert_true(floe_wire_entry(&reader, &(floe_field){.bytes = LITERAL("\x12\x01v\x0a\x01k")}, &key,
                              &value));
  assert_true(floe_bytes_is(key.bytes, "k") && floe_bytes_is(value.bytes, "v"));
  assert_true(floe_wire_entry(&reader, &(floe_field){.bytes = LITERAL("\x08\x07")}, &key, &value));
  assert_true(key.value == 7 && value.bytes.size == 0);
  assert_false(floe_wire_entry(&reader, &(floe_field){.bytes = LITERAL("\x08")}, &key, &value));
  assert_error(floe_wire_finish(&reader), "malformed");
}

static void numbers_are_written_in_their_shortest_form(void **state) {
  FLOE_SCOPED_ROPE(rope);
  floe_wire_put_varint(&rope, 1 << 3, 150);
  floe_wire_put_varint(&rope, 16 << 3, -1);
  floe_wire_put_float(&rope, 2 << 3 | FLOE_WIRE_FIXED32, 1.5F);
  assert_same_bytes(
      floe_buffer_bytes(&rope.buffer),
      LITERAL("\x08\x96\x01\x80\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x15\0\0\xc0\x3f"));
}

static void nested_sizes_count_splices_and_move_them(void **state) {
  for (int64_t size = 0; size < 16400; size += size == 130 ? 16240 : 1) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_ROPE(nested);
    FLOE_SCOPED_ROPE(inner);
    FLOE_SCOPED_ROPE(plain);
    floe_tensor *tensor = counting_tensor(&arena, FLOE_UINT8, FLOE_SHAPE(size));
    floe_bytes bytes = {tensor->data, size};
    floe_source *source;
    assert_ok(floe_tensor_source(tensor, &source));
    floe_wire_put_source(&nested, FLOE_PB_MAP_KEY, source);
    floe_wire_mark mark = floe_wire_begin(&nested, FLOE_PB_MAP_VALUE);
    floe_wire_put_source(&nested, FLOE_PB_MAP_KEY, source);
    floe_wire_put_text(&nested, FLOE_PB_MAP_VALUE, "end");
    floe_wire_end(&nested, mark);
    floe_object_release(source);
    floe_wire_put_bytes(&inner, FLOE_PB_MAP_KEY, bytes);
    floe_wire_put_text(&inner, FLOE_PB_MAP_VALUE, "end");
    floe_wire_put_bytes(&plain, FLOE_PB_MAP_KEY, bytes);
    floe_wire_put_bytes(&plain, FLOE_PB_MAP_VALUE, floe_buffer_bytes(&inner.buffer));
    assert_ok(floe_rope_flatten(&nested, &arena, &bytes));
    assert_same_bytes(bytes, floe_buffer_bytes(&plain.buffer));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_wire_type_is_read),
      cmocka_unit_test(malformed_messages_are_refused),
      cmocka_unit_test(packed_and_single_numbers_read_alike),
      cmocka_unit_test(map_entries_come_in_any_order_and_may_lack_parts),
      cmocka_unit_test(numbers_are_written_in_their_shortest_form),
      cmocka_unit_test(nested_sizes_count_splices_and_move_them),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

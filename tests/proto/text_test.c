#include "proto/text.h"

#include <stdlib.h>

#include "support/samples.h"

static floe_bytes parse(floe_arena *arena, floe_message message, floe_bytes text) {
  floe_mapping *wire = NULL;
  assert_ok(floe_proto_from_text(message, text, &wire));
  assert_ok(floe_arena_own(arena, wire, floe_object_release));
  return wire->bytes;
}

static floe_status print(floe_message message, floe_bytes wire, floe_buffer *text) {
  floe_buffer_sink out = floe_buffer_sink_to(text);
  return floe_proto_to_text(message, wire, &out.sink);
}

static void assert_means(floe_message message, const char *text, const char *plainly) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(printed);
  assert_ok(print(message, parse(&arena, message, floe_bytes_of(text)), &printed));
  assert_string_equal(floe_buffer_text(&printed), plainly);
}

static void assert_refused(const char *text, const char *part) {
  floe_mapping *wire;
  assert_error(floe_proto_from_text(FLOE_MESSAGE_ATTR_VALUE, floe_bytes_of(text), &wire), part);
}

static void a_graph_translates_as_tensorflow_has_it(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(printed);
  floe_bytes wire = read_file(&arena, SAMPLE("graph.pb"));
  assert_ok(print(FLOE_MESSAGE_GRAPH_DEF, wire, &printed));
  assert_same_bytes(parse(&arena, FLOE_MESSAGE_GRAPH_DEF, floe_buffer_bytes(&printed)), wire);
  // The two samples order their maps differently.
  floe_bytes text = read_file(&arena, SAMPLE("graph.pbtxt"));
  assert_int_equal(parse(&arena, FLOE_MESSAGE_GRAPH_DEF, text).size, wire.size);
  assert_means(FLOE_MESSAGE_GRAPH_DEF, text.data, text.data);
}

static void any_punctuation_is_read(void **state) {
  assert_means(FLOE_MESSAGE_GRAPH_DEF,
               "\xef\xbb\xbf# start\r\nnode: <name:'a';input: ['x' , \"y\"], input: []>\r\n"
               "node [{}, <>] node: [] version : - # here\n 3 # end",
               "node {\n  name: \"a\"\n  input: \"x\"\n  input: \"y\"\n}\nnode {\n}\nnode "
               "{\n}\nversion: -3\n");
  assert_means(FLOE_MESSAGE_GRAPH_DEF, "", "");
}

static void any_number_is_read(void **state) {
  floe_message list = FLOE_MESSAGE_ATTR_VALUE_LIST_VALUE;
  assert_means(list, "i: [0x1F, 017, 0, -9223372036854775808] type: [3, DT_HALF, 77] i: 1",
               "i: 31\ni: 15\ni: 0\ni: -9223372036854775808\ntype: DT_INT32\ntype: DT_HALF\ntype: "
               "77\ni: 1\n");
  assert_means(list, "f: [1f, .5, 2., -1.5E+3F, 0.1, -0, 1e-45, 16777216, 1e99, -Infinity, NaN]",
               "f: 1\nf: 0.5\nf: 2\nf: -1500\nf: 0.1\nf: -0\nf: 1e-45\nf: 16777216\nf: inf\nf: "
               "-inf\nf: nan\n");
  assert_means(list, "b: [t, True, 1, f, false, 0]",
               "b: true\nb: true\nb: true\nb: false\nb: false\nb: false\n");
  assert_means(FLOE_MESSAGE_TENSOR_PROTO,
               "double_val: 0.30000000000000004 uint64_val: 0xffffffffffffffff",
               "double_val: 0.30000000000000004\nuint64_val: 18446744073709551615\n");
  assert_means(FLOE_MESSAGE_STRUCTURED_VALUE, "int64_value: -5", "int64_value: -5\n");
}

static void any_escape_is_read(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = "s: '\\a\\b\\f\\n\\r\\t\\v\\\\\\?\\'\\\"\"' \"\\0\\18\\1011\\xf\\X414'#\"\n"
                     "'\\u00e9\\U0001f600\\ud83d\\ude00é'";
  assert_same_bytes(floe_bytes_skip(parse(&arena, FLOE_MESSAGE_ATTR_VALUE, floe_bytes_of(text)), 2),
                    LITERAL("\a\b\f\n\r\t\v\\?'\"\"\0\0018A1\017A4'#é😀😀é"));
}

static void random_bytes_and_floats_survive(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(wire);
  FLOE_SCOPED_BUFFER(printed);
  uint64_t seed = 1;
  floe_buffer_append_text(&wire, "\x12\x80\x80\x08");
  for (int i = 0; i < 1 << 17; i++) {
    floe_buffer_append_char(&wire, (char)random_below(&seed, 256));
  }
  floe_buffer_append_text(&wire, "\x22\x80\x40");
  for (int i = 0; i < 1 << 11; i++) {
    uint32_t finite = (uint32_t)(random_below(&seed, 0x7f800000) | random_below(&seed, 2) << 31);
    floe_buffer_append(&wire, &finite, sizeof finite);
  }
  floe_message list = FLOE_MESSAGE_ATTR_VALUE_LIST_VALUE;
  assert_ok(print(list, floe_buffer_bytes(&wire), &printed));
  assert_same_bytes(parse(&arena, list, floe_buffer_bytes(&printed)), floe_buffer_bytes(&wire));
}

static void unknown_fields_are_left_out(void **state) {
  assert_means(
      FLOE_MESSAGE_NODE_DEF,
      "new: -1e-3 name: 'a' newer { x: [1, 'b'] y [<z: Z>] } 12: 0x1 [an.extension]: 's' op: 'B'",
      "name: \"a\"\nop: \"B\"\n");
  FLOE_SCOPED_BUFFER(printed);
  assert_ok(print(FLOE_MESSAGE_NODE_DEF, LITERAL("\x08\x01\xf8\x07\x01\x12\x01x"), &printed));
  assert_string_equal(floe_buffer_text(&printed), "op: \"x\"\n");
}

static void an_expanded_any_is_packed(void **state) {
  assert_means(
      FLOE_MESSAGE_ANY, "[type.googleapis.com/tensorflow.AssetFileDef] { filename: 'v' }",
      "type_url: \"type.googleapis.com/tensorflow.AssetFileDef\"\nvalue: \"\\022\\001v\"\n");
}

static void errors_give_the_line_and_the_column(void **state) {
  assert_refused("list {\n  i: 1.5\n}", "line 2, column 6: expected an int64, but found '1.5'");
  assert_refused("s: 'é' }", "line 1, column 8: expected a field, but found '}'");
  assert_refused("list { i: 1 >", "expected a field or '}'");
  assert_refused("list {", "the text ends");
  assert_refused("list { i: [1 2] }", "expected ',' or ']'");
  assert_refused("i 1", "expected ':'");
  assert_refused("i: 9223372036854775808", "expected an int64");
  assert_refused("i: 08", "expected an int64");
  assert_refused("f: 1e", "expected a number");
  assert_refused("b: 2", "true or false");
  assert_refused("type: DT_NEW", "expected tensorflow.DataType, but found 'DT_NEW'");
  assert_refused("tensor { uint32_val: -1 }", "found '-1'");
  assert_refused("s: 'a\nb'", "column 4: a string does not end");
  assert_refused("s: 'a\\q'", "column 6: invalid escape");
  assert_refused("s: 'a\\", "invalid escape");
  assert_refused("s: \x1b", "the byte 0x1b");
  assert_refused("plain words", "expected ':' or '{'");
}

static void deep_nesting_is_refused(void **state) {
  FLOE_SCOPED_BUFFER(text);
  for (int i = 0; i < 200000; i++) {
    floe_buffer_append_text(&text, "x{");
  }
  assert_refused(floe_buffer_text(&text), "nested past the limit");
}

static void text_is_told_from_wire_bytes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_bytes text = read_file(&arena, SAMPLE("graph.pbtxt"));
  assert_true(floe_proto_is_text(text));
  assert_true(floe_proto_is_text(LITERAL("node { name: '\x01' }")));
  assert_false(floe_proto_is_text(read_file(&arena, SAMPLE("graph.pb"))));
  assert_true(floe_proto_text_fits(FLOE_MESSAGE_GRAPH_DEF, text));
  assert_false(floe_proto_text_fits(FLOE_MESSAGE_SAVED_MODEL, text));
}

static void text_that_is_cut_anywhere_is_refused(void **state) {
  const char *text =
      "list <s: ['a\\x41\\101\\ud83d\\ude00\\n' \"b\"] # c\n f: -1e-3f [a.b/c] {d: 1}>";
  for (size_t size = 1; size < strlen(text); size++) {
    // A block of its own lets a sanitizer see a read past the end.
    char *cut = memcpy(malloc(size), text, size);
    floe_mapping *wire;
    assert_error(floe_proto_from_text(FLOE_MESSAGE_ATTR_VALUE, (floe_bytes){cut, size}, &wire),
                 "line ");
    free(cut);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_graph_translates_as_tensorflow_has_it),
      cmocka_unit_test(any_punctuation_is_read),
      cmocka_unit_test(any_number_is_read),
      cmocka_unit_test(any_escape_is_read),
      cmocka_unit_test(random_bytes_and_floats_survive),
      cmocka_unit_test(unknown_fields_are_left_out),
      cmocka_unit_test(an_expanded_any_is_packed),
      cmocka_unit_test(errors_give_the_line_and_the_column),
      cmocka_unit_test(deep_nesting_is_refused),
      cmocka_unit_test(text_is_told_from_wire_bytes),
      cmocka_unit_test(text_that_is_cut_anywhere_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Attributes in the text form. The spellings are those that TensorFlow's parser takes and prints.

#include <math.h>

#include "formats/tensor_proto.h"
#include "support/text_form.h"

#define BEFORE "{a = "

static floe_status try_attribute(floe_arena *arena, const char *spelling, floe_module **module) {
  const char *text;
  FLOE_TRY(floe_arena_printf(arena, &text, "tfg.graph { %%n.ctl = X " BEFORE "%s} }", spelling));
  return try_parse_mlir(arena, floe_bytes_of(text), module);
}

static const floe_attr_value *value_of(floe_arena *arena, const char *spelling) {
  floe_module *module = NULL;
  assert_ok(try_attribute(arena, spelling, &module));
  return floe_node_attr(module->main->first, "a");
}

static const char *printed(floe_arena *arena, floe_module *module) {
  const char *start = strstr(print_mlir(arena, module), BEFORE) + strlen(BEFORE);
  const char *spelling = NULL;
  assert_ok(floe_arena_text(arena, (floe_bytes){start, strcspn(start, "\n") - 1}, &spelling));
  return spelling;
}

static void assert_prints_as(const char *spelling, const char *expected) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = NULL;
  assert_ok(try_attribute(&arena, spelling, &module));
  assert_string_equal(printed(&arena, module), expected);
}

static void assert_holds(const char *spelling, floe_dtype dtype, const void *data, size_t size) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor *tensor = value_of(&arena, spelling)->tensor;
  assert_ok(floe_tensor_load(tensor));
  assert_int_equal(tensor->dtype, dtype);
  assert_int_equal(floe_tensor_size(tensor), size);
  assert_memory_equal(tensor->data, data, size);
}

static void each_kind_prints_as_it_was_written(void **state) {
  static const char *const spellings[] = {
      "-9223372036854775808",
      "0.1 : f32",
      "1.0e-05 : f32",
      "-0.0 : f32",
      "0x7FC00001 : f32",
      "0xFF800000 : f32",
      "true",
      "\"a\\00\\FF\\22\\5C\\1B\"",
      "[]",
      "[1, 2]",
      "[\"a\", \"\"]",
      "[f16, bf16, f32, f64, i1, i4, i8, i16, i32, i64, ui4, ui8, ui16, ui32, ui64]",
      "[complex<f32>, complex<f64>, f8E5M2, f8E4M3FN, f8E4M3FNUZ, !tf_type.quint16]",
      "[!tf_type.string, !tf_type.resource, !tf_type.variant, !tf_type.halfref]",
      "[{floe.dtype = 0}, {floe.dtype = 131}]",
      "[#tf_type.shape<*>, #tf_type.shape<>, #tf_type.shape<0x3x?x-2>]",
      "#tf_type.shape<1x1x1x1x1x1x1x1x1x1x1x1x1x1>",
      "#tf_type.placeholder<\"T\">",
      "#tf_type.func<\"\", {}>",
      "#tf_type.func<@\"a b\", {T = f32, f = #tf_type.func<@g, {}>, t = dense<1> : tensor<i8>}>",
      "dense<> : tensor<3x0xf32>",
      "dense<[[1, 2, 3], [-4, 5, 6]]> : tensor<2x3xi16>",
      "dense<[18446744073709551615, 1]> : tensor<2xui64>",
      "dense<[0.1, 1.0e+300, 0x7FF0000000000000]> : tensor<3xf64>",
      "dense<[0x7E00, 0.5]> : tensor<2xf16>",
      "dense<[(1.0,-2.0), (0x7FC00000,0.0)]> : tensor<2xcomplex<f32>>",
      "dense<[true, false]> : tensor<2xi1>",
      "dense<[\"a>\", \"\"]> : tensor<2x!tf_type.string>",
      "dense<\"same\"> : tensor<1000000x!tf_type.string>",
      "dense<0.25> : tensor<200xf32>",
      "dense<0.25> : tensor<100000x100000xf32>",
      "dense<\"0x01FE\"> : tensor<2x!tf_type.qint8>",
      "dense<\"0x07\"> : tensor<5000x!tf_type.quint8>",
      "[dense<1> : tensor<i32>, dense<2> : tensor<i64>]",
  };
  for (size_t i = 0; i < FLOE_COUNT(spellings); i++) {
    assert_prints_as(spellings[i], spellings[i]);
  }
}

static void other_spellings_mean_the_same(void **state) {
  assert_prints_as("3 : i64", "3");
  assert_prints_as("010 : i32", "10");
  assert_prints_as("1.5", "1.5 : f32");
  assert_prints_as("9.99999974E-6 : f32", "1.0e-05 : f32");
  assert_prints_as("0x4B800000 : f32", "16777216.0 : f32");
  assert_prints_as("\"\\n\\t\\\"\\\\\xc3\xa9\"", "\"\\0A\\09\\22\\5C\\C3\\A9\"");
  assert_prints_as("@f", "#tf_type.func<@f, {}>");
  assert_prints_as("!tf_type.resource<tensor<2xf32>>", "!tf_type.resource");
  assert_prints_as("dense<[2, 2]> : tensor<2xf32>", "dense<2.0> : tensor<2xf32>");
  assert_prints_as("dense<\"0x0000803F\"> : tensor<9xf32>", "dense<1.0> : tensor<9xf32>");
  assert_prints_as("dense<[255, 1]> : tensor<2xi8>", "dense<[-1, 1]> : tensor<2xi8>");
  assert_prints_as("dense<\"0xFF\"> : tensor<9xi1>", "dense<true> : tensor<9xi1>");
}

static void values_are_those_that_the_text_says(void **state) {
  FLOE_SCOPED_ARENA(arena);
  assert_true(value_of(&arena, "-2.5 : f32")->real == -2.5F);
  assert_true(isnan(value_of(&arena, "0x7FC00000 : f32")->real));
  assert_int_equal(value_of(&arena, "unit")->kind, FLOE_ATTR_NONE);
  assert_int_equal(value_of(&arena, "!tf_type.int64ref")->dtype, FLOE_INT64 + FLOE_REFERENCE);
  assert_int_equal(value_of(&arena, "#tf_type.shape<0x3>")->shape.dims[1], 3);
  assert_holds("dense<[[1], [-2]]> : tensor<2x1xi32>", FLOE_INT32, (int32_t[]){1, -2}, 8);
  assert_holds("dense<[1.0, -2.0]> : tensor<2xbf16>", FLOE_BFLOAT16, "\x80\x3f\x00\xc0", 4);
  assert_holds("dense<\"0x0501\"> : tensor<9xi1>", FLOE_BOOL, "\1\0\1\0\0\0\0\0\1", 9);
  assert_holds("dense<[1, -2]> : tensor<2xi4>", FLOE_INT4, "\x01\x0e", 2);
  assert_holds("dense<[448.0, 1.0, -0.001953125, 0.0]> : tensor<4xf8E4M3FN>", FLOE_FLOAT8_E4M3FN,
               "\x7e\x38\x81\x00", 4);
  assert_holds("dense<[0x7E, 0.5]> : tensor<2xf8E5M2>", FLOE_FLOAT8_E5M2, "\x7e\x38", 2);
}

static floe_tensor *through_text(floe_arena *arena, floe_tensor *tensor) {
  floe_module *module = NULL;
  assert_ok(try_attribute(arena, "0", &module));
  assert_ok(floe_node_set_attr(module->main->first, "a", floe_attr_tensor(tensor)));
  return value_of(arena, printed(arena, module))->tensor;
}

static void random_bits_of_every_type_survive(void **state) {
  static const int64_t counts[] = {1, 7, 101, 70001};
  uint64_t seed = 1;
  for (floe_dtype dtype = FLOE_FLOAT32; dtype < FLOE_DTYPE_COUNT; dtype++) {
    for (size_t i = 0; floe_dtype_size(dtype) && dtype != FLOE_STRING && i < FLOE_COUNT(counts);
         i++) {
      FLOE_SCOPED_ARENA(arena);
      FLOE_SCOPED_TENSOR(tensor);
      assert_ok(floe_tensor_new(dtype, FLOE_SHAPE(counts[i]), &tensor));
      for (size_t j = 0; j < floe_tensor_size(tensor); j++) {
        ((uint8_t *)tensor->data)[j] = (uint8_t)random_below(&seed, dtype == FLOE_BOOL ? 2 : 256);
      }
      assert_true(floe_tensor_equal(through_text(&arena, tensor), tensor));
    }
  }
}

static void a_variant_survives_as_its_message(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(tensor);
  // dtype: DT_VARIANT, variant_val { type_name: "list" metadata: "\377" }
  floe_bytes message = floe_bytes_of("\x08\x15\x7a\x09\x0a\x04list\x12\x01\xff");
  floe_bytes kept;
  assert_ok(floe_tensor_proto_read(NULL, message, &tensor));
  assert_true(floe_tensor_proto_opaque(through_text(&arena, tensor), &kept));
  assert_true(floe_bytes_equal(kept, message));
}

static void a_repeated_last_value_is_not_spelt_out(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_TENSOR(start);
  FLOE_SCOPED_TENSOR(tensor);
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SHAPE(2), (int32_t[]){4, 9}, &start));
  assert_ok(floe_tensor_repeat(start, FLOE_SHAPE(100000, 100000), &tensor));
  floe_tensor *read = through_text(&arena, tensor);
  assert_int_equal(read->count, tensor->count);
  assert_true(floe_tensor_equal(floe_tensor_repeated(read), start));
}

static void bad_values_are_refused_with_their_cause(void **state) {
  static const char *const cases[][2] = {
      {"", "column 29: expected an attribute's value, but found '}'"},
      {"#tf_type.other<1>", "found '#tf_type.other'"},
      {"f33", "expected a type, but found 'f33'"},
      {"{floe.dtype = 100}", "100 is no data type"},
      {"18446744073709551616", "'18446744073709551616' is no int64"},
      {"1.5 : i64", "'1.5' is no int64"},
      {"1.2.3", "'1.2.3' is no float32"},
      {"1 : f64", "a number's type is i64, i32 or f32"},
      {"\"\\q\"", "column 30: invalid escape"},
      {"\"a\nb\"", "a string does not end on its line"},
      {"[[1]]", "a list cannot hold a list"},
      {"[1 2]", "expected ']', but found '2'"},
      {"#tf_type.shape<2x>", "expected an integer"},
      {"#tf_type.shape<99999999999999999999>", "expected an integer from"},
      {"#tf_type.placeholder<\"a\\00b\">", "goes on after a NUL"},
      {"1, a = 2", "'a' is given twice"},
      {"1, floe.op = \"X\", floe.op = \"Y\"", "'floe.op' is given twice"},
      {"1, floe.op", "'floe.op' needs a value"},
      {"1, floe.later = 2", "'floe.later' means nothing here"},
      {"1, floe.other_fields = \"0x0A05\"", "line 1, column 52"},
      {"1, _mlir_fulltype = #tf_type.full_type<nothing>", "the name of a full type"},
      {"1, _mlir_fulltype = #tf_type.full_type<var f32>", "expected a string or an integer"},
      {"dense<1", "this '<' is never closed"},
      {"dense<1>", "expected ':'"},
      {"dense<> : tensor<1xi32>", "expected a number"},
      {"dense<1> : tensor<?xi32>", "a constant needs a known shape"},
      {"dense<1> : tensor<2i32>", "expected 'x'"},
      {"dense<1> : tensor<!tf_type.variant>", "no dense form"},
      {"dense<1> : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xi32>", "12"},
      {"dense<1> : tensor<4000000000x4000000000xi32>", "line 1, column 40"},
      {"dense<[1]> : tensor<1000000000xi32>", "too short for the shape"},
      {"dense<[1, 2]> : tensor<3xi32>", "this list has 2 of the 3 items"},
      {"dense<[1, 2, 3]> : tensor<2xi32>", "more than the 2 items"},
      {"dense<[1, 2]> : tensor<2x1xi32>", "expected '['"},
      {"dense<256> : tensor<ui8>", "'256' is no uint8"},
      {"dense<-1> : tensor<ui8>", "'-1' is no uint8"},
      {"dense<-129> : tensor<i8>", "'-129' is no int8"},
      {"dense<2> : tensor<i1>", "'2' is no bool"},
      {"dense<1> : tensor<!tf_type.string>", "expected a quoted string"},
      {"dense<\"0x010\"> : tensor<i8>", "two hexadecimal digits for each byte"},
      {"dense<\"0x0G\"> : tensor<i8>", "column 39: expected a hexadecimal digit"},
      {"dense<\"0x0102\"> : tensor<3xi8>", "takes 3 bytes, but has 2"},
      {"#tf_type<tensor_proto : \"0x00\"> : tensor<i8>", "do not start with 'tftensor$'"},
      {"#tf_type<tensor_proto : \"0x746674656E736F722421\"> : tensor<i8>", "in this TensorProto"},
  };
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    FLOE_SCOPED_ARENA(arena);
    floe_module *module;
    assert_error(try_attribute(&arena, cases[i][0], &module), cases[i][1]);
  }
}

static void nesting_has_a_limit(void **state) {
  static const char *const openings[] = {"[", "#tf_type.func<@f, {a = "};
  for (size_t i = 0; i < FLOE_COUNT(openings); i++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(text);
    floe_module *module;
    for (int depth = 0; depth < 100000; depth++) {
      floe_buffer_append_text(&text, openings[i]);
    }
    assert_error(try_attribute(&arena, floe_buffer_text(&text), &module), "limit of 100");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_kind_prints_as_it_was_written),
      cmocka_unit_test(other_spellings_mean_the_same),
      cmocka_unit_test(values_are_those_that_the_text_says),
      cmocka_unit_test(random_bits_of_every_type_survive),
      cmocka_unit_test(a_variant_survives_as_its_message),
      cmocka_unit_test(a_repeated_last_value_is_not_spelt_out),
      cmocka_unit_test(bad_values_are_refused_with_their_cause),
      cmocka_unit_test(nesting_has_a_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

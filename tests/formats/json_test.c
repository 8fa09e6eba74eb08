#include "floe/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/samples.h"

// Reads from a copy with nothing after it, so that a sanitizer sees any look past the end.
static floe_status parse(const char *text, floe_dtype dtype, floe_tensor **tensor) {
  size_t size = strlen(text);
  char *copy = malloc(FLOE_MAX(size, 1));
  floe_copy(copy, text, size);
  floe_json_reader reader = floe_json_read((floe_bytes){copy, size});
  floe_json_read_tensor(&reader, dtype, tensor);
  floe_json_expect_end(&reader);
  free(copy);
  return floe_json_finish(&reader);
}

static void assert_reprinted(const char *text, floe_dtype dtype, const char *expected) {
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_SCOPED_BUFFER(json);
  assert_ok(parse(text, dtype, &tensor));
  floe_json_write_tensor(&json, tensor, false);
  assert_string_equal(floe_buffer_text(&json), expected);
}

static void assert_refused(const char *text, floe_dtype dtype, const char *part) {
  FLOE_SCOPED_TENSOR(tensor);
  assert_error(parse(text, dtype, &tensor), part);
}

static void lists_give_the_shape(void **state) {
  assert_reprinted("\xef\xbb\xbf [ [1, 2.5e1] ,\r\n[-0.0, 1e5]]", FLOE_FLOAT32,
                   "[[1.0,25.0],[-0.0,100000.0]]");
  assert_reprinted("[[],[]]", FLOE_INT32, "[[],[]]");
  assert_reprinted("true", FLOE_BOOL, "true");
  assert_reprinted("[0.5,65504]", FLOE_FLOAT16, "[0.5,65504.0]");
  assert_reprinted("[NaN,Infinity,-Infinity,1e999,1e-999]", FLOE_FLOAT64,
                   "[NaN,Infinity,-Infinity,Infinity,0.0]");
  assert_refused("[[1,2],[3]]", FLOE_FLOAT32, "differ in length");
  assert_refused("[[],[3]]", FLOE_FLOAT32, "differ in length");
  assert_refused("[[1],2]", FLOE_FLOAT32, "a list is needed at offset 5");
  assert_refused("[1,[2]]", FLOE_FLOAT32, "a number is needed at offset 3");
  assert_refused("[[[[[[[[[[[[[1]]]]]]]]]]]]]", FLOE_FLOAT32, "limit of 12 dimensions");
}

static void malformed_text_is_refused(void **state) {
  const char *const texts[] = {"",   "[",  "[1", "[1,", "[1,]", "[,1]", "[1 2]", "01",
                               "1.", ".5", "+1", "1e",  "1e+",  "-",    "nan",   "[1]]"};
  for (size_t i = 0; i < FLOE_COUNT(texts); i++) {
    assert_refused(texts[i], FLOE_FLOAT32, "is needed");
  }
  assert_refused("1", FLOE_BOOL, "true or false");
  assert_refused("1", FLOE_VARIANT, "cannot be read");
}

static void integers_must_fit(void **state) {
  assert_reprinted("[-128,127,-0]", FLOE_INT8, "[-128,127,0]");
  assert_reprinted("18446744073709551615", FLOE_UINT64, "18446744073709551615");
  assert_reprinted("-9223372036854775808", FLOE_INT64, "-9223372036854775808");
  assert_refused("128", FLOE_INT8, "128 does not fit into int8");
  assert_refused("-1", FLOE_UINT32, "does not fit");
  assert_refused("9223372036854775808", FLOE_INT64, "does not fit");
  assert_refused("18446744073709551616", FLOE_UINT64, "does not fit");
  assert_refused("100000000000000000000", FLOE_UINT64, "does not fit");
  assert_refused("1.0", FLOE_INT32, "an integer is needed");
  assert_refused("NaN", FLOE_INT32, "an integer is needed");
}

static void assert_parsed_as_by_strtof(const char *text) {
  floe_json_reader reader = floe_json_read(floe_bytes_of(text));
  float expected = strtof(text, NULL);
  float actual;
  floe_json_read_element(&reader, FLOE_FLOAT32, &actual);
  assert_ok(floe_json_finish(&reader));
  assert_memory_equal(&actual, &expected, sizeof actual);
}

// The middle between two floats is where a parser that goes through a double rounds twice.
static void floats_are_rounded_once_and_survive_printing(void **state) {
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    uint32_t bits = (uint32_t)random_below(&seed, 0x7f7fffff);
    float number;
    memcpy(&number, &bits, sizeof number);
    number = i % 2 ? number : random_float(&seed);
    char text[64];
    snprintf(text, sizeof text, "%.*g", 1 + (int)random_below(&seed, 22),
             ((double)number + nextafterf(number, INFINITY)) / 2);
    assert_parsed_as_by_strtof(text);
    snprintf(text + strlen(text), 16, ", 12345678");
    assert_parsed_as_by_strtof(text);
    FLOE_SCOPED_BUFFER(json);
    floe_json_write_element(&json, FLOE_FLOAT32, &number, false);
    assert_true(strtof(floe_buffer_text(&json), NULL) == number);
  }
  assert_parsed_as_by_strtof("16777217");
  assert_reprinted("[0.1,1e-45,3.4028235e38]", FLOE_FLOAT32, "[0.1,1e-45,3.4028235e+38]");
}

static void strings_keep_their_bytes(void **state) {
  assert_reprinted("\"a\\u0000\\n\\\"\\/\\u00e9\\ud83d\\ude00\\u009b\"", FLOE_STRING,
                   "\"a\\u0000\\n\\\"/é😀\\u009b\"");
  assert_reprinted("[{\"b64\": \"aG\\nk=\"}, {\"b64\":\"/w\"}, \"\xff\", {\"b64\":\"\"}]",
                   FLOE_STRING, "[\"hi\",{\"b64\":\"/w==\"},{\"b64\":\"/w==\"},\"\"]");
  assert_refused("\"\\ud83d\"", FLOE_STRING, "a whole character");
  assert_refused("\"\\x\"", FLOE_STRING, "a whole character");
  assert_refused("\"a\nb\"", FLOE_STRING, "a closing quote");
  assert_refused("{\"b64\": \"a*==\"}", FLOE_STRING, "not of base64");
  assert_refused("{\"b64\": \"aGk=\", \"x\": 1}", FLOE_STRING, "b64");
  FLOE_SCOPED_BUFFER(json);
  floe_json_write_string(&json, floe_bytes_of("a\xc3"));
  assert_string_equal(floe_buffer_text(&json), "\"a\\ufffd\"");
}

static void a_bad_row_leaves_the_others(void **state) {
  const char *const texts[] = {"[\"a\",\"b\"]", "[\"c\"]", "[\"d\",\"ef\"]"};
  floe_json_rows rows = {.dtype = FLOE_STRING};
  for (size_t i = 0; i < FLOE_COUNT(texts); i++) {
    floe_json_reader reader = floe_json_read(floe_bytes_of(texts[i]));
    assert_int_equal(floe_json_read_row(&reader, &rows), i != 1);
    floe_status_free(floe_json_finish(&reader));
  }
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_SCOPED_BUFFER(json);
  assert_ok(floe_json_rows_stack(&rows, &tensor));
  floe_json_rows_free(&rows);
  floe_json_write_row(&json, tensor, 1, false);
  floe_json_write_row(&json, tensor, 0, true);
  assert_string_equal(floe_buffer_text(&json),
                      "[\"d\",\"ef\"][{\"b64\":\"YQ==\"},{\"b64\":\"Yg==\"}]");
}

static void skipping_checks_and_stops_at_the_depth_limit(void **state) {
  floe_json_reader reader = floe_json_read(floe_bytes_of(" {\"a\":[null,{}],\"b\":-1e3} tail"));
  assert_true(floe_bytes_is(floe_json_skip(&reader), "{\"a\":[null,{}],\"b\":-1e3}"));
  assert_ok(floe_json_finish(&reader));
  char deep[1000];
  memset(deep, '[', sizeof deep);
  reader = floe_json_read((floe_bytes){deep, sizeof deep});
  floe_json_skip(&reader);
  assert_error(floe_json_finish(&reader), "limit of 100");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(lists_give_the_shape),
      cmocka_unit_test(malformed_text_is_refused),
      cmocka_unit_test(integers_must_fit),
      cmocka_unit_test(floats_are_rounded_once_and_survive_printing),
      cmocka_unit_test(strings_keep_their_bytes),
      cmocka_unit_test(a_bad_row_leaves_the_others),
      cmocka_unit_test(skipping_checks_and_stops_at_the_depth_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// The library as its users see it: through the public headers alone.

#include "floe/floe.h"
#include "support/check.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DIMS(...) sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), ((int64_t[]){__VA_ARGS__})

static floe_tensor *wrap(floe_dtype dtype, int rank, const int64_t *dims, const void *data) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_wrap(dtype, rank, dims, data, &tensor));
  return tensor;
}

// Releases the tensor too.
static void assert_holds(floe_tensor *tensor, floe_dtype dtype, const void *data, size_t size) {
  assert_int_equal(floe_tensor_dtype(tensor), dtype);
  assert_int_equal((size_t)floe_tensor_count(tensor) * floe_dtype_size(dtype), size);
  assert_memory_equal(floe_tensor_data(tensor), data, size);
  floe_tensor_release(tensor);
}

#define assert_floats(tensor, ...)                                                                 \
  assert_holds(tensor, FLOE_FLOAT32, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}))

static const float square[] = {1, 2, 3, 4};

static void an_op_takes_attributes_of_each_kind(void **state) {
  floe_tensor *x = wrap(FLOE_FLOAT32, DIMS(2, 2), square);
  floe_tensor *image = wrap(FLOE_FLOAT32, DIMS(1, 2, 2, 1), square);
  floe_tensor *negative = wrap(FLOE_FLOAT32, 0, NULL, &(float){-8});
  floe_tensor *y[2];
  assert_ok(floe_op_evaluate("MatMul", LIST("transpose_a=true"), (floe_tensor *[]){x, x}, 2, y, 1));
  assert_floats(y[0], 10, 14, 14, 20);
  assert_ok(floe_op_evaluate("MaxPool",
                             LIST("ksize=[1, 1, 2, 1]", "strides=[1,1,1,1]", "padding=VALID"),
                             &image, 1, y, 1));
  assert_floats(y[0], 2, 4);
  assert_ok(floe_op_evaluate("LeakyRelu", LIST("alpha=0.25"), &negative, 1, y, 1));
  assert_floats(y[0], -2);
  assert_ok(floe_op_evaluate("Cast", LIST("DstT=int8"), &x, 1, y, 1));
  assert_holds(y[0], FLOE_INT8, "\1\2\3\4", 4);
  assert_ok(floe_op_evaluate("Unpack", LIST("num=2", "axis=1"), &x, 1, y, 2));
  assert_floats(y[0], 1, 3);
  assert_floats(y[1], 2, 4);
  assert_ok(floe_op_evaluate("EnsureShape", LIST("shape=[?,2]"), &x, 1, y, 1));
  assert_ptr_not_equal(floe_tensor_data(y[0]), square);
  assert_floats(y[0], 1, 2, 3, 4);
  floe_tensor_release(x);
  floe_tensor_release(image);
  floe_tensor_release(negative);
}

static void operands_settle_types_and_lengths(void **state) {
  floe_tensor *x = wrap(FLOE_FLOAT32, DIMS(2), square);
  floe_tensor *axis = wrap(FLOE_INT64, 0, NULL, &(int64_t){0});
  floe_tensor *y[2];
  assert_ok(floe_op_evaluate("ConcatV2", NULL, (floe_tensor *[]){x, x, x, axis}, 4, y, 1));
  assert_floats(y[0], 1, 2, 1, 2, 1, 2);
  assert_ok(floe_op_evaluate("IdentityN", NULL, (floe_tensor *[]){x, axis}, 2, y, 2));
  assert_floats(y[0], 1, 2);
  assert_holds(y[1], FLOE_INT64, &(int64_t){0}, 8);
  floe_tensor_release(x);
  floe_tensor_release(axis);
}

static void a_wrong_call_of_an_op_names_its_fault(void **state) {
  floe_tensor *x[] = {wrap(FLOE_FLOAT32, DIMS(4), square), wrap(FLOE_INT32, DIMS(4), square)};
  floe_tensor *y[2];
  assert_error(floe_op_evaluate("Frobnicate", NULL, x, 1, y, 1), "no op 'Frobnicate'");
  assert_error(floe_op_evaluate("AddV2", NULL, x, 1, y, 1), "no operand for 'y'");
  assert_error(floe_op_evaluate("AddV2", NULL, x, 2, y, 1), "must be float32");
  assert_error(floe_op_evaluate("Neg", NULL, x, 2, y, 1), "asks for 1");
  assert_error(floe_op_evaluate("Neg", NULL, x, 1, y, 2), "is 1, not 2");
  assert_error(floe_op_evaluate("Cast", NULL, x, 1, y, 1), "'DstT' (type) is missing");
  assert_error(floe_op_evaluate("Cast", LIST("DstT=real"), x, 1, y, 1), "'real' is no type");
  assert_error(floe_op_evaluate("LeakyRelu", LIST("alpah=1"), x, 1, y, 1), "mean 'alpha'");
  assert_error(floe_op_evaluate("LeakyRelu", LIST("alpha"), x, 1, y, 1), "NAME=VALUE");
  assert_error(floe_op_evaluate("LeakyRelu", LIST("alpha=[1]"), x, 1, y, 1), "one value");
  assert_error(floe_op_evaluate("Squeeze", LIST("squeeze_dims=1"), x, 1, y, 1), "in brackets");
  assert_error(floe_op_evaluate("AddN", LIST("N=9999999999"), x, 1, y, 1), "'N'");
  assert_error(floe_op_evaluate("EnsureShape", LIST("shape=[3]"), x, 1, y, 1), "[3]");
  assert_error(floe_op_evaluate("VarHandleOp", LIST("dtype=int32", "shape=[]"), x, 0, y, 1),
               "needs a model");
  assert_null(y[0]);
  floe_tensor_release(x[0]);
  floe_tensor_release(x[1]);
}

static void tensors_refuse_missing_and_misaligned_data(void **state) {
  floe_tensor *tensor;
  assert_error(floe_tensor_create(FLOE_FLOAT32, DIMS(2), NULL, &tensor), "needs data");
  assert_error(floe_tensor_create(FLOE_FLOAT32, 1, NULL, square, &tensor), "needs dimensions");
  assert_error(floe_tensor_wrap(FLOE_FLOAT32, DIMS(2), (const char *)square + 1, &tensor),
               "not aligned");
  assert_ok(floe_tensor_create(FLOE_FLOAT32, DIMS(0), NULL, &tensor));
  floe_tensor_release(tensor);
}

static void only_shared_elements_are_copied_for_writing(void **state) {
  floe_tensor *tensor = wrap(FLOE_FLOAT32, DIMS(4), square);
  void *copy;
  void *again;
  assert_ok(floe_tensor_make_writable(&tensor, &copy));
  assert_ptr_not_equal(copy, square);
  assert_ok(floe_tensor_make_writable(&tensor, &again));
  assert_ptr_equal(again, copy);
  floe_tensor *alias;
  assert_ok(floe_op_evaluate("Identity", NULL, &tensor, 1, &alias, 1));
  assert_ok(floe_tensor_make_writable(&alias, &again));
  *(float *)again = 9;
  assert_floats(alias, 9, 2, 3, 4);
  assert_floats(tensor, 1, 2, 3, 4);
}

static void a_checkpoint_lists_its_tensors_which_outlive_it(void **state) {
  floe_checkpoint_reader *reader;
  floe_tensor *tensor;
  assert_error(floe_checkpoint_reader_open("tests/models/none", &reader), "no checkpoint");
  assert_ok(floe_checkpoint_reader_open("tests/models/partitioned_embedding/model", &reader));
  floe_tensor_specs specs = floe_checkpoint_reader_list(reader);
  assert_int_equal(specs.count, 1);
  assert_string_equal(specs.items[0].key, "table");
  assert_int_equal(specs.items[0].rank, 2);
  assert_memory_equal(specs.items[0].dims, ((int64_t[]){10, 4}), 16);
  assert_error(floe_checkpoint_reader_read(reader, "tabel", &tensor), "'table'");
  assert_ok(floe_checkpoint_reader_read(reader, "table", &tensor));
  floe_checkpoint_reader_destroy(reader);

  // TensorFlow looked up rows 9, 0 and 4.
  floe_tensor *rows;
  assert_ok(floe_tensor_read_npy("tests/models/partitioned_embedding/out0.npy", &rows));
  assert_memory_equal((const float *)floe_tensor_data(tensor) + 9 * 4, floe_tensor_data(rows), 16);
  floe_tensor_release(rows);
  floe_tensor_release(tensor);
}

static bool count_down(void *polls_left) {
  return --*(int *)polls_left == 0;
}

static void a_callback_stops_one_run_and_not_the_next(void **state) {
  floe_options options = {0};
  floe_model *model;
  floe_tensor *input;
  floe_tensor *output;
  size_t index;
  int polls_left = -1;
  assert_ok(floe_cancel_create(&options.cancel));
  floe_cancel_set_callback(options.cancel, count_down, &polls_left);
  assert_ok(floe_model_load("examples/digits/model", &options, &model));
  assert_ok(floe_model_find_output(model, "scores", &index));
  assert_error(floe_model_find_output(model, "image", &index), "the outputs are 'scores'");
  assert_ok(floe_model_feed(model, NULL, true, &input));
  polls_left = 3;
  floe_status status = floe_model_run(model, &input, &output);
  assert_int_equal(floe_status_code(status), FLOE_CANCELLED);
  assert_null(output);
  floe_status_free(status);
  assert_ok(floe_model_run(model, &input, &output));
  floe_tensor_release(output);
  floe_tensor_release(input);
  floe_model_destroy(model);
  floe_cancel_destroy(options.cancel);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_op_takes_attributes_of_each_kind),
      cmocka_unit_test(operands_settle_types_and_lengths),
      cmocka_unit_test(a_wrong_call_of_an_op_names_its_fault),
      cmocka_unit_test(tensors_refuse_missing_and_misaligned_data),
      cmocka_unit_test(only_shared_elements_are_copied_for_writing),
      cmocka_unit_test(a_checkpoint_lists_its_tensors_which_outlive_it),
      cmocka_unit_test(a_callback_stops_one_run_and_not_the_next),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

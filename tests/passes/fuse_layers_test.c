// Networks as a plan fuses them, against the same ops run one by one.

#include "base/buffer.h"
#include "ir/fused_ops.h"
#include "kernels/gemm/format.h"
#include "support/trial.h"

#define FLOATS(...) random_tensor(&arena, FLOE_FLOAT32, FLOE_SHAPE(__VA_ARGS__))
#define SAY(...) floe_buffer_printf(&text, __VA_ARGS__)

static void add_weights(floe_buffer *text, const char *name, int side, int inputs, int outputs) {
  FLOE_SCOPED_ARENA(arena);
  floe_buffer_printf(text,
                     "%%%s.rows = Const %s\n"
                     "%%%s.dims = Const {value = dense<[%d, %d, %d, %d]> : tensor<4xi32>}\n"
                     "%%%s.gain = Const {value = dense<%f> : tensor<f32>}\n"
                     "%%%s.small = Mul(%%%s.rows, %%%s.gain)\n"
                     "%%%s.w = Reshape(%%%s.small, %%%s.dims)\n",
                     name, random_matrix_text(&arena, side * side * inputs, outputs), name, side,
                     side, inputs, outputs, name,
                     outputs > 1 ? 1.0 / (side * __builtin_sqrt(inputs)) : 0.4, name, name, name,
                     name, name, name);
}

// With one output channel it is depthwise. `name` is the activation of the sum with a bias.
static void add_layer(floe_buffer *text, const char *name, const char *input, int side, int stride,
                      int inputs, int outputs, const char *activation) {
  add_weights(text, name, side, inputs, outputs);
  floe_buffer_printf(text,
                     "%%%s.bias = Const {value = dense<0.125> : tensor<%dxf32>}\n"
                     "%%%s.sum = %s(%%%s, %%%s.w) {padding = \"SAME\", strides = [1, %d, %d, 1]}\n"
                     "%%%s.shifted = BiasAdd(%%%s.sum, %%%s.bias)\n"
                     "%%%s = %s(%%%s.shifted)\n",
                     name, outputs > 1 ? outputs : inputs, name,
                     outputs > 1 ? "Conv2D" : "DepthwiseConv2dNative", input, name, stride, stride,
                     name, name, name, name, activation, name);
}

static void start_images(floe_buffer *text, int channels) {
  floe_buffer_printf(
      text, "tfg.graph {\n%%x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x?x%d>}\n",
      channels);
}

// Those that networks are tried in, and how far results of about 1 may then be from float32's.
static const struct {
  const char *name;
  float tolerance;
} precisions[] = {{"float32", 2e-5F}, {"bfloat16", 0.02F}, {"int8", 0.06F}};

static trial open_narrow_network(floe_arena *arena, floe_buffer *text, int threads, int precision) {
  static const char *const inputs[] = {"x", NULL};
  static const char *const outputs[] = {"y", NULL};
  floe_buffer_append_text(text, "}\n");
  return open_narrow_trial(arena, floe_buffer_text(text), inputs, outputs, threads,
                           precisions[precision].name);
}

static trial open_network(floe_arena *arena, floe_buffer *text, int threads) {
  return open_narrow_network(arena, text, threads, FLOE_PRECISION_FLOAT32);
}

static void check_block(int variety, int precision) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  bool is_gated = variety & 1;
  int stride = variety & 2 ? 2 : 1;
  int narrow = variety & 4 ? 3 : 10;
  int wide = variety & 4 ? 19 : 150;
  start_images(&text, narrow);
  add_layer(&text, "wide", "x", narrow == 3 ? 3 : 1, 1, narrow, wide, "Relu6");
  add_layer(&text, "deep", "wide", variety % 3 ? 3 : 5, stride, wide, 1,
            variety % 3 == 1 ? "Relu6" : "Tanh");
  if (is_gated) {
    SAY("%%axes = Const {value = dense<[1, 2]> : tensor<2xi32>}\n"
        "%%mean = Mean(%%deep, %%axes) {keep_dims = true}\n");
    add_layer(&text, "squeezed", "mean", 1, 1, wide, 4, "Relu");
    add_layer(&text, "gate", "squeezed", 1, 1, 4, wide, "Sigmoid");
    SAY("%%gated = Mul(%%deep, %%gate)\n");
  }
  add_layer(&text, "thin", is_gated ? "gated" : "deep", 1, 1, wide, narrow, "Identity");
  SAY(stride == 1 ? "%%y = AddV2(%%thin, %%x)\n" : "%%y = Identity(%%thin)\n");
  trial t = open_narrow_network(&arena, &text, 1 + variety % 3, precision);
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(1, 2, 2, narrow)), FLOE_INVERTED_RESIDUAL_OP), 1);
  const int sizes[][3] = {{1, 7, 7}, {2, 29, 23}, {3, 1, 5}, {0, 4, 4}};
  for (size_t i = 0; i < FLOE_COUNT(sizes); i++) {
    assert_same_results(&t, TENSORS(FLOATS(sizes[i][0], sizes[i][1], sizes[i][2], narrow)),
                        precisions[precision].tolerance);
  }
}

static void check_blocks(void) {
  for (int variety = 0; variety < 8; variety++) {
    for (int precision = 0; precision < (int)FLOE_COUNT(precisions); precision++) {
      check_block(variety, precision);
    }
  }
}

static void the_layers_around_a_depthwise_one_are_one_op(void **state) {
  on_each_isa(check_blocks);
}

// A convolution of 3x3 with no bias, which knows that its input lies within +-2.
static void add_calibrated_layer(floe_buffer *text, const char *name, const char *input, int inputs,
                                 int outputs) {
  add_weights(text, name, 3, inputs, outputs);
  floe_buffer_printf(text,
                     "%%%s = Conv2D(%%%s, %%%s.w) {padding = \"SAME\", strides = [1, 1, 1, 1], "
                     "_floe_input_range = [-2.0, 2.0]}\n",
                     name, input, name);
}

static void check_pools_and_concatenations(void) {
  for (int precision = 0; precision < (int)FLOE_COUNT(precisions); precision++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(text);
    const char *window = "{ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = \"SAME\"}";
    start_images(&text, 3);
    add_calibrated_layer(&text, "a", "x", 3, 19);
    add_calibrated_layer(&text, "b", "a", 19, 5);
    SAY("%%axis = Const {value = dense<3> : tensor<i32>}\n"
        "%%largest = MaxPool(%%a) %s\n%%mean = AvgPool(%%a) %s\n"
        "%%pooled = ConcatV2(%%largest, %%mean, %%axis)\n",
        window, window);
    add_calibrated_layer(&text, "c", "pooled", 38, 17);
    SAY("%%two = ConcatV2(%%b, %%x, %%axis)\n%%three = ConcatV2(%%two, %%c, %%axis)\n%%positive = "
        "Relu(%%three)\n");
    add_calibrated_layer(&text, "y", "positive", 25, 4);
    trial t = open_narrow_network(&arena, &text, 2, precision);
    floe_tensor *images = FLOATS(2, 9, 11, 3);
    assert_same_results(&t, TENSORS(images), precisions[precision].tolerance);
    assert_int_equal(count_calls(&t, TENSORS(images), FLOE_PREACTIVATION_OP), 1);
    floe_isa isa;
    assert_ok(floe_isa_choose(&isa));
    bool is_narrow = precision != FLOE_PRECISION_FLOAT32 && floe_precision_is_fast(isa, precision);
    assert_int_equal(count_calls(&t, TENSORS(images), FLOE_AVERAGE_POOL_OP), is_narrow);
  }
}

static void pools_and_concatenations_pass_narrow_images_on(void **state) {
  on_each_isa(check_pools_and_concatenations);
}

static void a_layer_computes_only_the_pixels_that_are_read(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  start_images(&text, 6);
  add_layer(&text, "a", "x", 3, 1, 6, 5, "Relu");
  add_layer(&text, "b", "a", 1, 1, 5, 6, "Identity");
  SAY("%%sum = AddV2(%%b, %%x)\n");
  add_layer(&text, "y", "sum", 1, 2, 6, 4, "Relu");
  trial t = open_network(&arena, &text, 1);
  for (int side = 1; side <= 8; side++) {
    assert_same_results(&t, TENSORS(FLOATS(2, side, 9 - side, 6)), 1e-5F);
  }
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(1, 4, 4, 6)), "StridedSlice"), 1);
}

static void a_residual_broadcasts_only_where_its_op_does(void **state) {
  for (int broadcasts = 0; broadcasts < 2; broadcasts++) {
    FLOE_SCOPED_ARENA(arena);
    FLOE_SCOPED_BUFFER(text);
    const char *op = broadcasts ? "AddV2" : "AddN";
    start_images(&text, 4);
    add_layer(&text, "a", "x", 3, 2, 4, 4, "Identity");
    SAY("%%sum = %s(%%a, %%x)\n%%y = Relu(%%sum)\n", op);
    trial t = open_network(&arena, &text, 1);
    floe_tensor *pixels = FLOATS(3, 1, 1, 4);
    floe_tensor *squares = FLOATS(3, 2, 2, 4);
    assert_same_results(&t, TENSORS(broadcasts ? squares : pixels), 1e-5F);
    assert_int_equal(count_calls(&t, TENSORS(pixels), op), 0);
    if (!broadcasts) {
      assert_error(run_trial(&t, TENSORS(squares)), "[3,2,2,4]");
    }
  }
}

static void a_block_does_not_broadcast_for_add_n(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  start_images(&text, 10);
  add_layer(&text, "wide", "x", 1, 1, 10, 150, "Relu6");
  add_layer(&text, "deep", "wide", 3, 2, 150, 1, "Tanh");
  add_layer(&text, "thin", "deep", 1, 1, 150, 10, "Identity");
  SAY("%%y = AddN(%%thin, %%x)\n");
  trial t = open_network(&arena, &text, 1);
  floe_tensor *pixels = FLOATS(3, 1, 1, 10);
  assert_same_results(&t, TENSORS(pixels), 2e-5F);
  assert_int_equal(count_calls(&t, TENSORS(pixels), FLOE_INVERTED_RESIDUAL_OP), 1);
  assert_int_equal(count_calls(&t, TENSORS(pixels), "AddN"), 0);
  assert_error(run_trial(&t, TENSORS(FLOATS(3, 2, 2, 10))), "[3,2,2,10]");
}

// Inference takes a loop at what enters it, so it meets the layer with an operand that it knows.
static void a_layer_may_read_the_constant_first_state_of_a_loop(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  SAY("tfg.graph {\n"
      "%%x = Placeholder {dtype = f32, shape = #tf_type.shape<1x4>}\n"
      "%%zero = Const {value = dense<0> : tensor<i32>}\n"
      "%%first = Const {value = dense<0.5> : tensor<1x4xf32>}\n"
      "%%loop:3 = While(%%zero, %%first, %%x) {cond = @more, body = @step}\n"
      "%%y = Identity(%%loop#1)\n}\n"
      "tfg.func @more(%%i: i32, %%h: f32, %%x: f32) -> (i1) {\n"
      "%%count = Const {value = dense<3> : tensor<i32>}\n"
      "%%less = Less(%%i, %%count)\n"
      "return(%%less)\n}\n"
      "tfg.func @step(%%i: i32, %%h: f32, %%x: f32) -> (i32, f32, f32) {\n"
      "%%one = Const {value = dense<1> : tensor<i32>}\n"
      "%%next = AddV2(%%i, %%one)\n"
      "%%w = Const %s\n"
      "%%product = MatMul(%%h, %%w)\n"
      "%%gated = Mul(%%product, %%x)\n"
      "%%hidden = Tanh(%%gated)\n"
      "return(%%next, %%hidden, %%x)\n}\n",
      random_matrix_text(&arena, 4, 4));
  trial t = open_trial(&arena, floe_buffer_text(&text), LIST("x"), LIST("y"), 1);
  assert_same_results(&t, TENSORS(FLOATS(1, 4)), 1e-6F);
  assert_int_equal(count_calls(&t, TENSORS(FLOATS(1, 4)), FLOE_PRODUCT_OP), 3);
}

static void check_attention_of(int depth, int precision) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  SAY("tfg.graph {\n"
      "%%keep = Placeholder {dtype = i1, shape = #tf_type.shape<?x1x?x?>}\n"
      "%%keys = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x3x?>}\n"
      "%%queries = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x3x?>}\n"
      "%%values = Tanh(%%keys)\n"
      "%%low = Const {value = dense<-1.0e9> : tensor<f32>}\n"
      "%%scores = Einsum(%%keys, %%queries) {equation = \"aecd,abcd->acbe\"}\n"
      "%%masked = SelectV2(%%keep, %%scores, %%low)\n"
      "%%weights = Softmax(%%masked)\n"
      "%%y = Einsum(%%weights, %%values) {equation = \"acbe,aecd->abcd\"}\n}\n");
  trial t = open_narrow_trial(&arena, floe_buffer_text(&text), LIST("keep", "keys", "queries"),
                              LIST("y"), 2, precisions[precision].name);
  for (int keys = 1; keys < 100; keys += 35) {
    floe_tensor *in[] = {
        random_tensor(&arena, FLOE_BOOL, FLOE_SHAPE(2, 1, keys % 2 ? 1 : 50, keys)),
        FLOATS(2, keys, 3, depth), FLOATS(2, 50, 3, depth)};
    assert_same_results(&t, in, precision ? precisions[precision].tolerance : 1e-5F);
    assert_int_equal(count_calls(&t, in, FLOE_ATTENTION_OP), 1);
  }
}

static void check_attention(void) {
  check_attention_of(20, FLOE_PRECISION_FLOAT32);
  check_attention_of(20, FLOE_PRECISION_BFLOAT16);
  check_attention_of(7, FLOE_PRECISION_BFLOAT16);
}

static void masked_attention_is_one_op(void **state) {
  on_each_isa(check_attention);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_layers_around_a_depthwise_one_are_one_op),
      cmocka_unit_test(pools_and_concatenations_pass_narrow_images_on),
      cmocka_unit_test(a_layer_computes_only_the_pixels_that_are_read),
      cmocka_unit_test(a_residual_broadcasts_only_where_its_op_does),
      cmocka_unit_test(a_block_does_not_broadcast_for_add_n),
      cmocka_unit_test(a_layer_may_read_the_constant_first_state_of_a_loop),
      cmocka_unit_test(masked_attention_is_one_op),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

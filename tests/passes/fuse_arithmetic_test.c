// Folds and fusions must not lose an epsilon, merge shifts that cancel, or round what was exact.
// Each case follows the product p of an input and a matrix, and has a value that float32 arithmetic
// gives exactly. It must hold as the model loads, and again once it is frozen.

#include <math.h>

#include "base/buffer.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "tensor/tensor.h"

// Weights that look trained, and give p = x[0] where x[1] is 0.
#define TRAINED "[[1.0], [0.3]]"
#define NUMBER(name, value) "%" name " = Const {value = dense<" value "> : tensor<f32>}\n"
#define VECTOR(name, value) "%" name " = Const {value = dense<" value "> : tensor<1xf32>}\n"
// y = second(first(p, a), b)
#define TWO_STEPS(first, a, second, b)                                                             \
  NUMBER("a", a) NUMBER("b", b) "%t = " first "(%p, %a)\n%y = " second "(%t, %b)\n"

typedef struct {
  const char *name;
  const char *weights;
  const char *steps;
  float x[2];
  float y;
} example;

static const example examples[] = {
    {"an epsilon after a shift", TRAINED, TWO_STEPS("Sub", "1.0", "AddV2", "1.0e-9"), {1}, 1e-9F},
    {"an epsilon that a shift would round",
     TRAINED,
     TWO_STEPS("Sub", "1.0", "AddV2", "1.0e-5"),
     {1},
     1e-5F},
    {"shifts that cancel", TRAINED, TWO_STEPS("AddV2", "1.0", "Sub", "1.0"), {1e-9F}, 0},
    {"shifts that round to a whole number",
     TRAINED,
     TWO_STEPS("AddV2", "12582912.0", "Sub", "12582912.0"),
     {2.75F},
     3},
    {"a huge mean", TRAINED, TWO_STEPS("Sub", "1.0e7", "Mul", "0.3"), {10000001}, 0.3F},
    {"a huge mean and a tiny scale",
     TRAINED,
     TWO_STEPS("Sub", "1.0e7", "Mul", "1.0e-7"),
     {10000001},
     1e-7F},
    {"a batch norm with a huge mean",
     TRAINED,
     VECTOR("gain", "0.3") VECTOR("offset", "0.0") VECTOR("mean", "1.0e7") VECTOR(
         "variance",
         "1.0") "%dims = Const {value = dense<1> : tensor<4xi32>}\n%image = Reshape(%p, %dims)\n"
                "%norm:6 = FusedBatchNormV3(%image, %gain, %offset, %mean, %variance)"
                " {epsilon = 0.0, is_training = false}\n%y = Identity(%norm#0)\n",
     {10000001},
     0.3F},
    {"a scale of zero", TRAINED, TWO_STEPS("Mul", "0.0", "AddV2", "2.0"), {INFINITY}, NAN},
    {"an infinite scale", TRAINED, TWO_STEPS("RealDiv", "0.0", "AddV2", "2.0"), {1}, INFINITY},
    {"a scale that overflows a weight",
     "[[0.3], [1.0e38]]",
     TWO_STEPS("Mul", "8.0", "Sub", "0.0"),
     {1},
     8 * 0.3F},
    {"a scale that flushes a weight",
     "[[1.0e-35], [0.3]]",
     TWO_STEPS("Mul", "9.5367431640625e-7", "Mul", "9.5367431640625e-7"),
     {0x1p120F},
     1e-35F * 0x1p80F},
    {"scales whose product is no float",
     TRAINED,
     TWO_STEPS("Mul", "1.0e-30", "Mul", "1.0e-30"),
     {1e30F},
     1e30F * 1e-30F * 1e-30F},
    {"a mean of whole numbers",
     "[[1.0], [1.0]]",
     TWO_STEPS("RealDiv", "41.0", "Sub", "0.0"),
     {1, 40},
     1},
    {"a difference of whole numbers",
     "[[1.0], [-1.0]]",
     TWO_STEPS("Mul", "3.0", "Sub", "0.0"),
     {16777215, 16777214},
     3},
    {"a filter that gives zero",
     "[[3.0], [-1.0]]",
     TWO_STEPS("Mul", "0.1", "Sub", "0.0"),
     {7, 21},
     0},
    {"an epsilon after a residual",
     TRAINED,
     VECTOR("epsilon",
            "1.0e-9") "%w2 = Const {value = dense<[[-1.0], [0.7]]> : tensor<2x1xf32>}\n"
                      "%r = MatMul(%x, %w2)\n%t = AddV2(%p, %r)\n%y = BiasAdd(%t, %epsilon)\n",
     {1},
     1e-9F},
    {"an epsilon after a sigmoid",
     TRAINED,
     NUMBER("epsilon", "1.0e-7") "%t = Sigmoid(%p)\n%y = AddV2(%t, %epsilon)\n",
     {-200},
     1e-7F},
    {"a factor just below 1 after a sigmoid",
     TRAINED,
     NUMBER("factor", "0.999999") "%t = Sigmoid(%p)\n%y = Mul(%t, %factor)\n",
     {200},
     0.999999F},
    {"shifts that cancel before an activation",
     TRAINED,
     NUMBER("a", "12582912.0") "%t = AddV2(%p, %a)\n%u = Sub(%t, %a)\n%y = Relu(%u)\n",
     {2.75F},
     3},
    {"a product with zero beside an activation",
     TRAINED,
     NUMBER("a", "0.0") "%t = Mul(%p, %a)\n%u = Relu(%p)\n%y = AddV2(%t, %u)\n",
     {INFINITY},
     NAN},
    {"a NaN between two bounds",
     TRAINED,
     TWO_STEPS("Maximum", "0.0", "Minimum", "6.0"),
     {NAN},
     NAN},
    // TensorFlow 2.22 gives this, where the ops one by one give an infinity.
    {"the logarithm of a softmax",
     TRAINED,
     "%both = Const {value = dense<[0, 1]> : tensor<2xi32>}\n"
     "%s = Softmax(%x)\n%l = Log(%s)\n%y = Min(%l, %both)\n",
     {0, -200},
     -200},
};

static void check_model(floe_arena *arena, const char *path, const example *test) {
  floe_model *model = load_model(arena, path, &(floe_options){.outputs = LIST("y")});
  FLOE_SCOPED_TENSOR(x);
  assert_ok(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(1, 2), test->x, &x));
  for (int call = 0; call < 3; call++) {
    FLOE_SCOPED_TENSOR(y);
    assert_ok(floe_model_run(model, &x, &y));
    float found = *(const float *)y->data;
    if (found != test->y && !(isnan(found) && isnan(test->y))) {
      fail_msg("%s gives %.9g, not %.9g", path, found, test->y);
    }
  }
}

static void check_example(void **state) {
  const example *test = *state;
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_printf(&text,
                     "tfg.graph {\n%%x = Placeholder {dtype = f32, shape = #tf_type.shape<1x2>}\n"
                     "%%w = Const {value = dense<%s> : tensor<2x1xf32>}\n"
                     "%%p = MatMul(%%x, %%w)\n%s}\n",
                     test->weights, test->steps);
  const char *folder = scratch_folder(&arena);
  const char *source = path_in(&arena, folder, "source.mlir");
  const char *frozen = path_in(&arena, folder, "frozen.pb");
  write_file(source, floe_buffer_bytes(&text));
  check_model(&arena, source, test);
  assert_ok(floe_freeze(source, frozen, &(floe_options){.outputs = LIST("y")}, NULL));
  check_model(&arena, frozen, test);
}

// Weights of this many columns are not read until they are written.
#define WIDE 4096

// The first row of the weights is 0.3 throughout, and so is the second but for its last.
static void check_wide_weights(const char *last, const char *scale, example test) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(&text, "tfg.graph {\n"
                                 "%x = Placeholder {dtype = f32, shape = #tf_type.shape<1x2>}\n"
                                 "%w = Const {value = dense<[[");
  for (int i = 1; i < 2 * WIDE; i++) {
    floe_buffer_append_text(&text, i == WIDE ? "0.3], [" : "0.3, ");
  }
  floe_buffer_printf(&text,
                     "%s]]> : tensor<2x%dxf32>}\n%%s = Const {value = dense<%s> : tensor<f32>}\n"
                     "%%axis = Const {value = dense<1> : tensor<i32>}\n"
                     "%%p = MatMul(%%x, %%w)\n%%t = Mul(%%p, %%s)\n%%y = Min(%%t, %%axis)\n}\n",
                     last, WIDE, scale);
  const char *folder = scratch_folder(&arena);
  const char *source = path_in(&arena, folder, "source.mlir");
  floe_options options = {.outputs = LIST("y")};
  write_file(source, floe_buffer_bytes(&text));
  check_model(&arena, source, &test);
  for (const char *const *name = LIST("frozen.pb", "frozen"); *name; name++) {
    const char *frozen = path_in(&arena, folder, *name);
    assert_ok(floe_freeze(source, frozen, &options, NULL));
    check_model(&arena, frozen, &test);
  }
}

static void large_weights_are_neither_overflowed_nor_flushed(void **state) {
  check_wide_weights("1.0e38", "8.0", (example){.x = {1, 0}, .y = 8 * 0.3F});
  check_wide_weights("1.0e-37", "0.0009765625",
                     (example){.x = {0, 0x1p100F}, .y = 1e-37F * 0x1p90F});
}

int main(void) {
  struct CMUnitTest tests[1 + FLOE_COUNT(examples)] = {
      cmocka_unit_test(large_weights_are_neither_overflowed_nor_flushed)};
  for (size_t i = 0; i < FLOE_COUNT(examples); i++) {
    tests[1 + i] =
        (struct CMUnitTest){examples[i].name, check_example, .initial_state = (void *)&examples[i]};
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}

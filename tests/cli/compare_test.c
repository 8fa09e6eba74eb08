// floe compare and freeze --verify: what they must catch, and what they must let pass.

#include <stdio.h>

#include "support/command.h"

static void write_graph(const char *path, const char *nodes) {
  const char *text;
  assert_ok(floe_arena_printf(test_arena(), &text, "tfg.graph {\n%s}", nodes));
  write_text(path, text);
}

// A graph whose output is always these values.
static void write_constant(const char *path, int count, const char *values) {
  const char *nodes;
  assert_ok(floe_arena_printf(test_arena(), &nodes,
                              "%%y = Const {dtype = f32, value = dense<[%s]> : tensor<%dxf32>}\n",
                              values, count));
  write_graph(path, nodes);
}

static void assert_differ(const char *part, const char **words) {
  outcome result = run_words(words);
  assert_int_equal(result.status, 1);
  assert_holds(result.err, "differ");
  assert_holds(result.out, part);
}

#define DIFFER(part, ...) assert_differ(part, WORDS("compare", __VA_ARGS__, "--outputs", "y"))
#define AGREE(...) SUCCEEDS("largest difference", "compare", __VA_ARGS__, "--outputs", "y")

#define X "%x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?>}\n"
#define SCALAR(name, type, value)                                                                  \
  "%" name " = Const {dtype = " type ", value = dense<" value "> : tensor<" type ">}\n"

static void outliers_and_masks_widen_no_tolerance(void **state) {
  static const char *const pairs[][2] = {
      {"1.0, 2.0, 3.0, 4.0, -1.0e9", "1.0, 2.01, 3.0, 4.0, -1.0e9"},
      {"-1.0e9, 2.0, -1.0e9, -2.0e9, -1.0e9", "-1.0e9, 2.01, -1.0e9, -2.0e9, -1.0e9"},
      {"-9999.0, 2.0, -9998.0, -10001.0, -9999.0", "-9999.0, 2.01, -9998.0, -10001.0, -9999.0"},
      {"1.0e-9, 2.0e-9, 3.0e-9, 0.0, 1.0", "1.0e-9, 2.01e-9, 3.0e-9, 0.0, 1.0"},
  };
  for (size_t i = 0; i < FLOE_COUNT(pairs); i++) {
    write_constant("a.mlir", 5, pairs[i][0]);
    write_constant("b.mlir", 5, pairs[i][1]);
    DIFFER("1 of 5 values", "a.mlir", "b.mlir");
  }
}

static void a_value_near_zero_has_the_tolerance_of_its_neighbours(void **state) {
  write_constant("a.mlir", 5, "100.0, -200.0, 0.0, 0.0, 0.0");
  write_constant("b.mlir", 5, "100.0, -200.0, 0.001, 0.0, 0.0");
  AGREE("a.mlir", "b.mlir");
  write_constant("residues.mlir", 5, "100.0, -200.0, 1.0e-6, 1.0e-6, 1.0e-6");
  AGREE("residues.mlir", "a.mlir");
  DIFFER("1 of 5 values", "a.mlir", "b.mlir", "--tolerance", "0");
}

// 0.3 * 3 - 0.89999 is 1e-5, with the rounding error of 0.9: about 1e-7.
static void what_is_left_of_larger_terms_may_have_their_rounding(void **state) {
#define RESIDUE(bias)                                                                              \
  "%x = Placeholder {dtype = f32, shape = #tf_type.shape<1x1>}\n"                                  \
  "%w = Placeholder {dtype = f32, shape = #tf_type.shape<1x1>}\n"                                  \
  "%p = MatMul(%x, %w)\n" SCALAR("b", "f32", bias) "%y = Sub(%p, %b)\n"
  write_graph("a.mlir", RESIDUE("0.89999"));
  write_graph("close.mlir", RESIDUE("0.8999901"));
  write_graph("far.mlir", RESIDUE("0.89998"));
  AGREE("a.mlir", "close.mlir", "--feed", "x=[[0.3]]", "--feed", "w=[[3]]");
  DIFFER("1 of 1 values", "a.mlir", "far.mlir", "--feed", "x=[[0.3]]", "--feed", "w=[[3]]");
}

static void nan_and_empty_outputs_prove_nothing(void **state) {
  write_graph("nan.mlir", X SCALAR("two", "f32", "2.0") "%d = Sub(%x, %two)\n%y = Log(%d)\n");
  FAILS("output 'y' holds only NaN", "compare", "nan.mlir", "nan.mlir");
  FAILS("output 'y' holds only NaN", "freeze", "nan.mlir", "--verify", "-o", "a.pb");
  AGREE("nan.mlir", "nan.mlir", "--feed", "x=[[3,1]]");
  write_graph("none.mlir",
              X SCALAR("two", "f32", "2.0") "%g = Greater(%x, %two)\n%y = Where(%g)\n");
  FAILS("output 'y' is empty on made-up inputs", "compare", "none.mlir", "none.mlir");
  FAILS("output 'y' is empty", "compare", "none.mlir", "none.mlir", "--feed", "x=[[1]]");
  SUCCEEDS("", "compare", "none.mlir", "none.mlir", "--feed", "x=[[1]]", "--outputs", "y,g");
  assert_string_equal(scratch_contents(), "nan.mlir none.mlir ");
}

static void open_dimensions_are_tried_at_other_sizes(void **state) {
  write_graph("same.mlir", X "%y = Identity(%x)\n");
  write_graph("rows.mlir", X SCALAR("axis", "i32", "0") "%y = Cumsum(%x, %axis)\n");
  DIFFER("values", "same.mlir", "rows.mlir");
  DIFFER("2 of 4 values", "same.mlir", "rows.mlir", "--feed", "x=[[1,2]]");
  write_graph("columns.mlir", X SCALAR("axis", "i32", "1") "%y = Cumsum(%x, %axis)\n");
  DIFFER("1 of 2 values", "same.mlir", "columns.mlir", "--feed", "x=[[1]]");
  write_graph("fixed.mlir",
              "%x = Placeholder {dtype = f32, shape = #tf_type.shape<5x7>}\n%y = Identity(%x)\n");
  AGREE("same.mlir", "fixed.mlir");
  write_graph("positive.mlir", X "%y = Relu(%x)\n");
  DIFFER("values", "same.mlir", "positive.mlir");
}

static void the_node_where_two_models_part_is_named(void **state) {
  // `early` differs too, but the two agree again at `met`.
#define CHAIN(early, late)                                                                         \
  X SCALAR("axis", "i32", "1") "%early = Cumsum(%x, %axis) {reverse = " early "}\n"                \
                               "%peak = Max(%early, %axis) {keep_dims = true}\n"                   \
                               "%met = ConcatV2(%peak, %x, %axis)\n"                               \
                               "%late = Cumsum(%met, %axis) {exclusive = " late "}\n"              \
                               "%y = Cumsum(%late, %axis)\n"
  write_graph("a.mlir", CHAIN("false", "false"));
  write_graph("b.mlir", CHAIN("true", "true"));
  DIFFER("the two part at node 'late'", "a.mlir", "b.mlir", "--feed", "x=[[1,2]]");
}

static void random_ops_draw_alike_on_both_sides(void **state) {
  write_graph("a.mlir",
              X "%s = Shape(%x)\n%r = RandomUniform(%s) {dtype = f32}\n%y = Mul(%x, %r)\n");
  write_graph("b.mlir",
              X "%s = Shape(%x)\n%q = RandomUniform(%s) {dtype = f32}\n%y = Mul(%q, %x)\n");
  write_graph("normal.mlir",
              X "%s = Shape(%x)\n%r = RandomStandardNormal(%s) {dtype = f32}\n%y = Mul(%x, %r)\n");
  AGREE("a.mlir", "b.mlir");
  DIFFER("node 'r'", "a.mlir", "normal.mlir");
  SUCCEEDS("", "freeze", "a.mlir", "--verify", "-o", "frozen.mlir");
  assert_lacks(read_text("frozen.mlir"), "seed");
}

static void a_random_initializer_draws_alike_too(void **state) {
  write_graph("g.mlir", "%v = VariableV2 {dtype = f32, shape = #tf_type.shape<4>}\n"
                        "%s = Const {dtype = i32, value = dense<[4]> : tensor<1xi32>}\n"
                        "%r = RandomUniform(%s) {dtype = f32}\n"
                        "%setup = Assign(%v, %r)\n"
                        "%y = Identity(%v)\n");
  SUCCEEDS("", "freeze", "g.mlir", "--outputs", "y", "--initializers", "setup", "--verify", "-o",
           "a.pb");
  SUCCEEDS("", "freeze", "g.mlir", "--outputs", "y", "--initializers", "setup", "--verify", "-o",
           "b.pb");
  DIFFER("values", "a.pb", "b.pb");
}

static void made_up_strings_suit_their_decoders(void **state) {
  static const char *const decoders[] = {
      "%y = DecodeJpeg(%x)\n",
      "%y = DecodePng(%x) {dtype = ui16}\n",
      "%y = DecodeBmp(%x)\n",
      "%y = DecodeGif(%x)\n",
      "%y = ExtractJpegShape(%x)\n",
      "%file = DecodeBase64(%x)\n%y = DecodeImage(%file)\n",
      "%y:2 = DecodeWav(%x)\n",
      "%y = StringToNumber(%x) {out_type = i32}\n",
      "%y = DecodeRaw(%x) {out_type = f32}\n",
      SCALAR("d", "f32", "0.0") "%y:2 = DecodeCSV(%x, %d, %d)\n",
  };
  for (size_t i = 0; i < FLOE_COUNT(decoders); i++) {
    char nodes[300];
    snprintf(nodes, sizeof nodes, "%%x = Placeholder {dtype = !tf_type.string}\n%s", decoders[i]);
    write_graph("g.mlir", nodes);
    SUCCEEDS("", "freeze", "g.mlir", "--outputs", "y", "--verify", "--force", "-o", "g.pb");
  }
}

static void made_up_records_hold_each_feature(void **state) {
  write_graph("g.mlir",
              "%x = Placeholder {dtype = !tf_type.string}\n"
              "%floats = Const {dtype = f32, value = dense<[]> : tensor<0xf32>}\n"
              "%texts = Const {dtype = !tf_type.string, value = dense<[]> : "
              "tensor<0x!tf_type.string>}\n"
              "%p:5 = ParseSingleExample(%x, %floats, %texts) {num_sparse = 1, "
              "sparse_keys = [\"ids\"], sparse_types = [i64], dense_keys = [\"box\", \"image\"], "
              "dense_shapes = [#tf_type.shape<2x2>, #tf_type.shape<>]}\n"
              "%y = DecodeJpeg(%p#4)\n");
  SUCCEEDS("", "freeze", "g.mlir", "--outputs", "y,p:1,p:3", "--verify", "-o", "g.pb");
}

static void made_up_sparse_and_ragged_tensors_are_valid(void **state) {
#define VECTOR(name, type) "%" name " = Placeholder {dtype = " type ", shape = #tf_type.shape<?>}\n"
  write_graph("sparse.mlir",
              "%i = Placeholder {dtype = i64}\n" VECTOR("v", "f32") VECTOR("s", "i64")
                  SCALAR("zero", "f32", "0.0") "%y = SparseToDense(%i, %s, %v, %zero)\n");
  AGREE("sparse.mlir", "sparse.mlir");
  write_graph("product.mlir",
              "%i = Placeholder {dtype = i64}\n" VECTOR("v", "f32") VECTOR(
                  "s", "i64") "%w = Const {dtype = f32, value = dense<1.5> : tensor<7x2xf32>}\n"
                              "%y = SparseTensorDenseMatMul(%i, %v, %s, %w)\n");
  AGREE("product.mlir", "product.mlir");
  write_graph("ragged.mlir",
              VECTOR("v", "f32") VECTOR("rows", "i64") "%y:3 = RaggedTensorToSparse(%rows, %v)\n");
  AGREE("ragged.mlir", "ragged.mlir");
}

static void inputs_that_cannot_be_made_up_are_asked_for(void **state) {
  write_graph("g.mlir", X "%s = Const {dtype = i32, value = dense<[11, 13]> : tensor<2xi32>}\n"
                          "%y = Reshape(%x, %s)\n");
  FAILS("no inputs could be made up, so feed real ones: the source: node 'y'", "freeze", "g.mlir",
        "--verify", "-o", "g.pb");
}

static void saved_outputs_stand_in_for_a_second_model(void **state) {
  write_constant("right.mlir", 2, "2.0, 3.0");
  write_constant("wrong.mlir", 2, "2.0, 4.0");
  SUCCEEDS("", "run", "right.mlir", "--outputs", "y", "-o", "right.npz");
  SUCCEEDS("", "run", "wrong.mlir", "--outputs", "y", "-o", "wrong.npz");
  write_graph("root.mlir", "%x = Placeholder {dtype = f32}\n%y = Sqrt(%x)\n");
  AGREE("root.mlir", "--feed", "x=[4,9]", "--expect", "right.npz");
  DIFFER("difference 1; 1 of 2", "root.mlir", "--feed", "x=[4,9]", "--expect", "wrong.npz");
  DIFFER("difference inf", "root.mlir", "--feed", "x=[4]", "--expect", "right.npz");
  FAILS("'x' is not fed", "compare", "root.mlir", "--expect", "right.npz");
  FAILS("no array for output 'x'", "compare", "root.mlir", "--outputs", "y,x", "--feed", "x=4",
        "--expect", "right.npz");
  MISUSED("one word too many", "compare", "root.mlir", "root.mlir", "--expect", "right.npz");
}

static void saved_outputs_are_those_of_a_stateful_models_first_run(void **state) {
  SUCCEEDS("", "run", "models/counter/model", "--feed", "models/counter/in0.npy", "-o", "y.npz");
  SUCCEEDS("difference 0\n", "compare", "models/counter/model", "--feed", "models/counter/in0.npy",
           "--expect", "y.npz");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(outliers_and_masks_widen_no_tolerance),
      COMMAND_TEST(a_value_near_zero_has_the_tolerance_of_its_neighbours),
      COMMAND_TEST(what_is_left_of_larger_terms_may_have_their_rounding),
      COMMAND_TEST(nan_and_empty_outputs_prove_nothing),
      COMMAND_TEST(open_dimensions_are_tried_at_other_sizes),
      COMMAND_TEST(the_node_where_two_models_part_is_named),
      COMMAND_TEST(random_ops_draw_alike_on_both_sides),
      COMMAND_TEST(a_random_initializer_draws_alike_too),
      COMMAND_TEST(made_up_strings_suit_their_decoders),
      COMMAND_TEST(made_up_records_hold_each_feature),
      COMMAND_TEST(made_up_sparse_and_ragged_tensors_are_valid),
      COMMAND_TEST(inputs_that_cannot_be_made_up_are_asked_for),
      COMMAND_TEST(saved_outputs_stand_in_for_a_second_model),
      COMMAND_TEST(saved_outputs_are_those_of_a_stateful_models_first_run),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

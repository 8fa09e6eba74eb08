// Which inputs and outputs a model has, before and after freezing.

#include "support/command.h"
#include "support/graph_text.h"

#define SHAPE(dims) ATTR("shape", "shape { " dims "}")
#define FLOATS(name, op, inputs) NODE(name, op, inputs TYPE("T", FLOAT))
#define VECTOR(name) NODE(name, "Placeholder", TYPE("dtype", FLOAT) SHAPE(DIM(-1)))
#define OPTIONAL(name, value, dims)                                                                \
  NODE(name, "PlaceholderWithDefault", IN(value) TYPE("dtype", FLOAT) SHAPE(dims))
#define ENDPOINT(side, key, tensor)                                                                \
  side " { key: '" key "' value { name: '" tensor ":0' dtype: DT_FLOAT } } "
#define DEFAULT(key, number)                                                                       \
  "defaults { key: '" key "' value { dtype: DT_FLOAT float_val: " #number " } } "
#define SIGNATURE(key, fields) "signature_def { key: '" key "' value { " fields "} } "
#define META_GRAPH(nodes, signatures) "graph_def { " nodes "versions { producer: 27 } } " signatures

static void an_input_with_a_constant_default_may_be_left_out(void **state) {
  write_text("a.pbtxt", VECTOR("x") CONST("half", FLOAT, "", "float_val: 0.5")
                            OPTIONAL("by", "half", "") FLOATS("y", "RealDiv", IN("x") IN("by")));
  SUCCEEDS("", "freeze", "a.pbtxt", "--inputs", "x,by", "--outputs", "y", "-o", "frozen",
           "--verify");
  SUCCEEDS("optional", "show", "frozen");
  SUCCEEDS("[2]  2, 4\n", "run", "frozen", "--feed", "x=[1,2]");
  SUCCEEDS("[2]  0.25, 0.5\n", "run", "frozen", "--feed", "x=[1,2]", "--feed", "by=4");
  FAILS("input 'x' is not fed", "run", "frozen", "--feed", "by=4");
}

#define COMPUTED_DEFAULTS                                                                          \
  VECTOR("x")                                                                                      \
  FLOATS("square", "Square", IN("x"))                                                              \
  OPTIONAL("a", "square", DIM(-1))                                                                 \
  FLOATS("minus", "Neg", IN("a"))                                                                  \
  OPTIONAL("b", "minus", DIM(-1)) FLOATS("y", "Sub", IN("a") IN("b"))

static void a_default_may_be_computed_from_other_inputs(void **state) {
  write_text("a.pbtxt", COMPUTED_DEFAULTS);
  SUCCEEDS("", "freeze", "a.pbtxt", "--inputs", "b,x,a", "--outputs", "y", "-o", "frozen");
  SUCCEEDS("[2]  2, 18\n", "run", "frozen", "--feed", "x=[1,3]");
  SUCCEEDS("[1]  10\n", "run", "frozen", "--feed", "x=[1,3]", "--feed", "a=[5]");
  SUCCEEDS("[2]  -4, 4\n", "run", "frozen", "--feed", "x=[1,3]", "--feed", "b=[5]");
}

static void a_default_that_needs_what_is_no_input_goes(void **state) {
  write_text("a.pbtxt", COMPUTED_DEFAULTS);
  SUCCEEDS("[1]  10\n", "run", "a.pbtxt", "--inputs", "a", "--outputs", "y", "--feed", "a=[5]");
  FAILS("input 'a' is not fed", "run", "a.pbtxt", "--inputs", "a", "--outputs", "y");
}

static void a_fixed_shape_keeps_only_a_default_that_has_it(void **state) {
  write_text("a.pbtxt", CONST("pair", FLOAT, DIM(2), "float_val: [1, 2]")
                            OPTIONAL("x", "pair", DIM(-1)) FLOATS("y", "Neg", IN("x")));
  SUCCEEDS("[2]  -1, -2\n", "run", "a.pbtxt", "--inputs", "x", "--shape", "x=2");
  FAILS("input 'x' is not fed", "run", "a.pbtxt", "--inputs", "x", "--shape", "x=3");
}

#define NEGATION ENDPOINT("inputs", "x", "x") ENDPOINT("outputs", "y", "y")

static void each_signature_keeps_its_own_default(void **state) {
  write_text("a.meta",
             META_GRAPH(INPUT("x", FLOAT) FLOATS("y", "Neg", IN("x")),
                        SIGNATURE("one", NEGATION DEFAULT("x", 1)) SIGNATURE("none", NEGATION)
                            SIGNATURE("two", NEGATION DEFAULT("x", 2))));
  SUCCEEDS("", "freeze", "a.meta", "-o", "frozen");
  SUCCEEDS("", "opt", "a.meta", "-o", "a.mlir");
  const char *const models[] = {"a.meta", "frozen", "a.mlir"};
  for (size_t i = 0; i < FLOE_COUNT(models); i++) {
    SUCCEEDS("[]  -1\n", "run", models[i], "--signature", "one");
    SUCCEEDS("[]  -2\n", "run", models[i], "--signature", "two");
    SUCCEEDS("[]  -3\n", "run", models[i], "--signature", "two", "--feed", "x=3");
    FAILS("input 'x' is not fed", "run", models[i], "--signature", "none");
  }
}

static const char pipelines[] =
    "tfg.graph {\n"
    "  %handle = Placeholder {dtype = !tf_type.resource}\n"
    "  %next:3 = IteratorGetNext(%handle) {output_types = [f32, f32, f32],\n"
    "      output_shapes = [#tf_type.shape<?>, #tf_type.shape<?x2>, #tf_type.shape<?>]}\n"
    "  %training = Placeholder {dtype = i1}\n"
    "  %x = PlaceholderWithDefault(%next#1) {shape = #tf_type.shape<?x2>}\n"
    "  %branch:2 = Switch(%x, %training)\n"
    "  %error = Sub(%branch#1, %next#2)\n"
    "  %plain = Neg(%branch#0)\n"
    "  %y:2 = Merge(%plain, %error)\n"
    "  %queue = FIFOQueueV2 {component_types = [f32], shapes = [#tf_type.shape<3>]}\n"
    "  %n = Const {value = dense<32> : tensor<i32>}\n"
    "  %batch = QueueDequeueManyV2(%queue, %n) {component_types = [f32]}\n"
    "  %z = Neg(%batch)\n"
    "}\n";

static void the_needed_results_of_an_iterator_or_a_queue_become_inputs(void **state) {
  write_text("a.mlir", pipelines);
  outcome result = SUCCEEDS("", "freeze", "a.mlir", "--outputs", "y", "--set", "training=false",
                            "-o", "frozen", "--verify");
  assert_holds(result.err, "input   next:1  float32 [?,2]");
  assert_lacks(result.err, "next:2");
  SUCCEEDS("[1,2]  -1, -2\n", "run", "frozen", "--feed", "next:1=[[1,2]]");
  SUCCEEDS("batch  float32 [?,3]", "show", "a.mlir", "--outputs", "z");
  SUCCEEDS("[1,3]  -1, -2, -3\n", "run", "a.mlir", "--outputs", "z", "--feed", "batch=[[1,2,3]]");
}

static const char layers[] = "tfg.graph {\n"
                             "  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x4>}\n"
                             "  %w = VariableV2 {dtype = f32, shape = #tf_type.shape<4x3>}\n"
                             "  %h = MatMul(%x, %w) {T = f32}\n"
                             "  %scale = Const {value = dense<2.0> : tensor<f32>}\n"
                             "  %y = Mul(%h, %scale)\n"
                             "  %values = Const {value = dense<[1.0, 1.0]> : tensor<2xf32>}\n"
                             "  %unique:2 = Unique(%values)\n"
                             "  %z = Neg(%unique#0)\n"
                             "}\n";

static void a_cut_has_the_shape_that_tensorflow_holds_it_to(void **state) {
  write_text("a.mlir", layers);
  outcome result = SUCCEEDS("", "freeze", "a.mlir", "--inputs", "h,scale,unique", "--outputs",
                            "y,z", "-o", "a.pb");
  assert_holds(result.err, "input   h  float32 [1,3]");
  assert_holds(result.err, "scale  float32 []");
  assert_holds(result.err, "unique  float32 [?]");
  result = SUCCEEDS("", "freeze", "a.mlir", "--inputs", "h", "--outputs", "y", "--shape", "h=?,3",
                    "-o", "b.pb");
  assert_holds(result.err, "input   h  float32 [?,3]");
}

static void a_frozen_graph_remembers_its_inputs_and_outputs_in_order(void **state) {
  write_text("a.pbtxt", COMPUTED_DEFAULTS);
  const char *const forms[] = {"f.pb", "f.pbtxt", "f.mlir"};
  for (size_t i = 0; i < FLOE_COUNT(forms); i++) {
    SUCCEEDS("", "freeze", "a.pbtxt", "--inputs", "x,b", "--outputs", "y,square:0", "-o", forms[i]);
    SUCCEEDS("", "opt", forms[i], "-o", "copy.pb", "--force");
    const char *expected = "y  float32 [1]  18\nsquare:0  float32 [1]  9\n";
    SUCCEEDS(expected, "run", forms[i], "--feed", "x=[3]");
    SUCCEEDS(expected, "run", "copy.pb", "--feed", "x=[3]");
    FAILS("the inputs are 'x' (float32 [?]), 'b'", "run", forms[i]);
    SUCCEEDS("square  float32 [1]  9\n", "run", forms[i], "--outputs", "square", "--feed", "x=[3]");
  }
}

static void a_frozen_graph_that_was_extended_forgets_them(void **state) {
  write_text("a.pbtxt", VECTOR("x") FLOATS("y", "Neg", IN("x")));
  SUCCEEDS("", "freeze", "a.pbtxt", "-o", "f.pbtxt");
  const char *text;
  assert_ok(floe_arena_printf(test_arena(), &text, "%s%s", read_text("f.pbtxt"),
                              FLOATS("z", "Square", IN("y"))));
  write_text("f.pbtxt", text);
  SUCCEEDS("z  float32 [1]  9\n", "run", "f.pbtxt", "--feed", "x=[3]");
}

static void an_output_beside_the_assets_is_replaced_but_no_asset_is(void **state) {
  write_text("labels.pbtxt", "oak");
  write_text("a.pbtxt", CONST("path", STRING, "", "string_val: 'labels.pbtxt'")
                            NODE("y", "ReadFile", IN("path")));
  for (int i = 0; i < 2; i++) {
    SUCCEEDS("", "freeze", "a.pbtxt", "--assets", ".", "--force", "-o", "f.pb");
    SUCCEEDS("", "freeze", "a.pbtxt", "--assets", ".", "--force", "-o", "frozen");
    SUCCEEDS("", "run", "a.pbtxt", "--assets", ".", "--force", "-o", "y.npz");
  }
  FAILS("would overwrite an input", "freeze", "a.pbtxt", "--assets", ".", "--force", "-o",
        "labels.pbtxt");
  assert_string_equal(read_text("labels.pbtxt"), "oak");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(an_input_with_a_constant_default_may_be_left_out),
      COMMAND_TEST(a_default_may_be_computed_from_other_inputs),
      COMMAND_TEST(a_default_that_needs_what_is_no_input_goes),
      COMMAND_TEST(a_fixed_shape_keeps_only_a_default_that_has_it),
      COMMAND_TEST(each_signature_keeps_its_own_default),
      COMMAND_TEST(the_needed_results_of_an_iterator_or_a_queue_become_inputs),
      COMMAND_TEST(a_cut_has_the_shape_that_tensorflow_holds_it_to),
      COMMAND_TEST(a_frozen_graph_remembers_its_inputs_and_outputs_in_order),
      COMMAND_TEST(a_frozen_graph_that_was_extended_forgets_them),
      COMMAND_TEST(an_output_beside_the_assets_is_replaced_but_no_asset_is),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

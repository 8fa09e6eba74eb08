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

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(an_input_with_a_constant_default_may_be_left_out),
      COMMAND_TEST(a_default_may_be_computed_from_other_inputs),
      COMMAND_TEST(a_default_that_needs_what_is_no_input_goes),
      COMMAND_TEST(a_fixed_shape_keeps_only_a_default_that_has_it),
      COMMAND_TEST(each_signature_keeps_its_own_default),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

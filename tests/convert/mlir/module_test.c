// Graphs, functions and modules in the text form.

#include "base/buffer.h"
#include "support/text_form.h"

// Version 1 of the format, with each of its parts. Every later release must read it.
#define EVERYTHING "tests/convert/mlir/everything.mlir"
// What TensorFlow's parser prints of that.
#define REPRINTED "tests/convert/mlir/reprinted.mlir"

static void assert_has(const char *text, const char *part) {
  if (!strstr(text, part)) {
    fail_msg("'%s' is not in:\n%s", part, text);
  }
}

static void every_part_of_a_module_prints_as_it_was_written(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = read_file(&arena, EVERYTHING).data;
  assert_string_equal(print_mlir(&arena, parse_mlir(&arena, text)), text);
}

static void what_tensorflow_prints_is_the_same_module(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = parse_mlir(&arena, read_file(&arena, REPRINTED).data);
  assert_string_equal(print_mlir(&arena, module), read_file(&arena, EVERYTHING).data);
}

static void the_parts_go_where_they_belong(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = parse_mlir(&arena, read_file(&arena, EVERYTHING).data);
  const floe_serving *serving = &module->serving;
  assert_true(serving->is_present);
  assert_string_equal(serving->signatures.items[1].inputs.items[0].tensor, "in/x:0");
  assert_int_equal(serving->signatures.items[1].outputs.items[1].form, FLOE_FORM_SPARSE);
  assert_string_equal(serving->saver.restore_op, "7/ctl");
  assert_string_equal(module->gradients.items[0].function, "plain one");
  assert_int_equal(module->bad_consumers.items[1], 5);
  const floe_node *halves = node_named(module->main, "halves");
  assert_string_equal(floe_node_input(halves, 0)->node->name, "axis");
  assert_int_equal(halves->control_count, 2);
  assert_int_equal(floe_node_int(node_named(module->main, "7/ctl"), "floe.op", 0), 2);
  assert_non_null(node_named(module->main, "call")->opcode->function);
  const floe_function *plain = floe_module_find_function(module, "plain one");
  assert_int_equal(plain->def.inputs.items[0].details->resource_id, 7);
  assert_int_equal(plain->def.outputs.items[1].type, FLOE_INT32);
  assert_string_equal(plain->control_outputs.items[0], "done");
  const floe_function *generic = floe_module_find_function(module, "total");
  assert_true(generic->def.attrs[1].has_minimum && !generic->def.attrs[2].has_minimum);
  assert_int_equal(node_named(generic->body, "sum")->ports[0].index, FLOE_UNKNOWN);
}

static void short_text_gets_its_names_and_types_filled_in(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = print_mlir(
      &arena, parse_mlir(&arena, "tfg.graph {\n"
                                 "  %a.x = Placeholder {dtype = f64}\n"
                                 "  %axis = Const {value = dense<0> : tensor<i32>}\n"
                                 "  %two = Split(%axis, %a.x) {num_split = 2}\n"
                                 "  %all = ConcatV2(%two#1, %two, %a.x, %axis) [%done]\n"
                                 "  %y = PartitionedCall(%all) {Tout = [f64], f = @f}\n"
                                 "  %done = NoOp\n"
                                 "}\n"
                                 "tfg.func @f(%x: f64) -> (f64) { %y = Neg(%x) return(%y) [%y] }"));
  assert_has(text, "producer = 2129");
  assert_has(text, "name(\"a/x\")");
  assert_has(text, "name(\"axis\") {dtype = i32, ");
  assert_has(text,
             "ConcatV2(%two#1, %two#0, %a.x, %axis) [%done.ctl] name(\"all\") {N = 3, T = f64}");
  assert_has(text, "{Tin = [f64], Tout = [f64], f = #tf_type.func<@f, {}>}");
  assert_has(text, "-> (tensor<*xf64> {tfg.name = \"output_0\"})");
  assert_has(text, "return(%y) [%y.ctl {tfg.name = \"y\"}]");
}

static void a_node_with_types_gains_no_attribute(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module;
  const char *text = "tfg.graph { %x = Placeholder {dtype = f32} %y = Neg(%x) : (f32) -> f32 }";
  assert_error(try_parse_mlir(&arena, floe_bytes_of(text), &module), "attribute 'T' is missing");
}

static void a_default_that_tfg_requires_is_printed_but_not_kept(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *text = print_mlir(
      &arena, parse_mlir(&arena, "tfg.graph { %w = While {T = [], body = @f, cond = @f} }\n"
                                 "tfg.func @f() { return }"));
  assert_has(text, "parallel_iterations = 10}");
  assert_int_equal(parse_mlir(&arena, text)->main->first->attrs.count, 3);
  strstr(text, "= 10}")[2] = '2';
  assert_int_equal(floe_node_int(parse_mlir(&arena, text)->main->first, "parallel_iterations", 0),
                   20);
}

static void marks_carriage_returns_and_comments_change_nothing(void **state) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(saved);
  const char *text = read_file(&arena, EVERYTHING).data;
  floe_buffer_append_text(&saved, "\xef\xbb\xbf// A title\r\n");
  for (const char *next = text; *next; next++) {
    floe_buffer_append_text(&saved, *next == '\n' ? " // \"} <\r" : "");
    floe_buffer_append_char(&saved, *next);
  }
  floe_buffer_append_text(&saved, "// No line break");
  assert_string_equal(print_mlir(&arena, parse_mlir(&arena, floe_buffer_text(&saved))), text);
}

#define GRAPH(nodes) "tfg.graph {\n%x = Placeholder {dtype = f32}\n" nodes "\n}"
#define GENERIC(nodes) "tfg.func generic @f(%x: !tf_type.tensor) {\n" nodes "\nreturn }"
#define ATTRIBUTES(entries) "module attributes {" entries "} {}"
#define OUTPUT(fields) ATTRIBUTES("floe.signatures = [{key = \"s\", outputs = [{" fields "}]}]")

static void bad_text_is_refused_with_its_place_and_cause(void **state) {
  static const char *const cases[][2] = {
      {"", "line 1, column 1: expected a module, but the text ends"},
      {"\x01", "found the byte 0x01"},
      {"func.func @f() {}", "expected 'tfg.graph' or 'tfg.func', but found 'func.func'"},
      {"module {} more", "expected the end of the text"},
      {"module { tfg.graph {}", "but the text ends"},
      {"tfg.graph {} tfg.graph {}", "column 14: a module has only one graph"},
      {"tfg.graph #tf_type.version<producer = 4294967296", "expected an integer from"},
      {"tfg.graph {\ntfg.func @f() { return }", "line 2, column 1: a '}' is missing"},
      {ATTRIBUTES("floe.new = [<>], floe.version = 2"), "version 2 of floe's text form"},
      {ATTRIBUTES("floe.assets = [{tensor = \"t\"}]"), "'filename' is missing"},
      {ATTRIBUTES("floe.signatures = [{key = \"s\"}, {key = \"s\"}]"), "key 's' comes twice"},
      {OUTPUT("key = \"y\""), "'tensor' is missing"},
      {OUTPUT("key = \"y\", sparse = []"), "three dense ones"},
      {OUTPUT("key = \"y\", sparse = [], composite = []"), "both sparse and composite"},
      {GRAPH("%y = Neg(%z)"), "line 3, column 10: %z is not defined"},
      {GRAPH("%y = NoOp [%z]"), "line 3, column 12: %z is not defined"},
      {GRAPH("%x = NoOp name(\"y\")"), "line 3, column 1: %x is defined twice"},
      {GRAPH("%y = NoOp name(\"x\")"), "two nodes or arguments are named 'x'"},
      {GRAPH("% = NoOp"), "expected a name after '%'"},
      {GRAPH("%y = 3"), "expected an op"},
      {GRAPH("NoOp"), "a node needs a name"},
      {GRAPH("%y = Op {floe.op = \"<return>\"}"), "'<return>' is no op"},
      {GRAPH("%y = NoOp {a = 1\n%z = NoOp"), "line 4, column 1: expected '}', but found '%z'"},
      {GRAPH("%y = Neg(%x#1) {T = f32}"), "node 'x' (Placeholder) has only 1 results"},
      {GRAPH("%y = Neg(%x.ctl)"), "belongs in square brackets"},
      {GRAPH("%y = Neg(%x, %x)"), "line 3, column 1: node 'y' (Neg): it has 2 inputs"},
      {GRAPH("%y = Neg(%x) {T = i32}"), "input 0 must be int32"},
      {GRAPH("%y = Neg(%x) {T = f32} : (f32, f32) -> f32"), "1 operands, but 2 types"},
      {GRAPH("%y = Neg(%x) {T = f32} : (i32) -> f32"), "%x is float32, not int32"},
      {GRAPH("%y = Neg(%x) {T = f32} : (f32) -> i32"), "result 0 is float32, not int32"},
      {GRAPH("%y = Neg(%x) {T = f32} : f32"), "it has 1 results, not 0"},
      {GRAPH("%a:1048576 = X %b:1048576 = X %c:1048576 = X %d:1048576 = X %e:1048576 = X"),
       "more results than the limit"},
      {GRAPH("%y = get_result(%x) \"output\" : 0"), "get_result takes a node of a generic"},
      {GRAPH("return"), "only a function can return"},
      {GENERIC("%a = Neg(%x) %b = Neg(%a)"), "are taken with get_result"},
      {GENERIC("%a = get_result(%b) \"y\" : 0 %b = get_result(%a) \"y\" : 0"), "takes a node"},
      {GENERIC("%a, %b = get_result(%x) \"y\" : 0"), "get_result has one result"},
      {GENERIC("%a = get_result(%x) \"y\" : 99999999"), "expected an integer from -1"},
      {"tfg.func @f() { %a = X {T = #tf_type.placeholder<\"T\">} return }", "only a generic"},
      {"tfg.func @f() {}", "expected 'return'"},
      {"tfg.func @f() { return %a = NoOp }", "expected '}'"},
      {"tfg.func @f() -> (f32) { return }", "returns 0 results, but its signature has 1"},
      {"tfg.func @f(%x: i32) -> (f32) { return(%x) }", "result 0 must be float32"},
      {"tfg.func @f() { return } tfg.func @f() { return }", "two functions are named 'f'"},
      {"tfg.func @Neg() { return }", "has the name of an op"},
      {"tfg.func @\"\"() { return }", "a function has no name"},
      {"tfg.func @f(%x: i32, %x: i32) { return }", "are named 'x'"},
      {"tfg.func @f() -> (i32, i32 {tfg.name = \"output_0\"})", "two outputs are named"},
      {"tfg.func @f() { %a = NoOp return [%a, %a] }", "two control outputs are named 'a'"},
      {"tfg.func @f(%x: i32 {tfg.type = 1})", "'tfg.type' must be a type"},
      {"tfg.func @f(%x: i32 {tfg.arg_attrs = {}, tf.a})", "either in 'tfg.arg_attrs'"},
      {"tfg.func @f() attributes {noinline}", "'noinline' means nothing here"},
      {"tfg.func @f() attributes {tfg.func_attrs = {T = {}, T = {}}}", "'T' is defined twice"},
      {"tfg.func @f() attributes {tfg.func_attrs = {\"\" = {}}}", "has no name"},
      {"tfg.func @f() attributes {tfg.func_attrs = {N = {minimum = f32}}}", "must be an integer"},
      {"tfg.func @f() attributes {resource_arg_unique_ids_keys = 1}", "two i32 tensors"},
      {"tfg.func @f(%x: i32) attributes {resource_arg_unique_ids_keys = dense<1> : tensor<1xi32>, "
       "resource_arg_unique_ids_values = dense<1> : tensor<1xi32>}",
       "there is no argument 1"},
  };
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    FLOE_SCOPED_ARENA(arena);
    floe_module *module;
    assert_error(try_parse_mlir(&arena, floe_bytes_of(cases[i][0]), &module), cases[i][1]);
  }
}

// What is read must print, and read back the same.
static void assert_read_or_located(floe_bytes text) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = NULL;
  floe_status status = try_parse_mlir(&arena, text, &module);
  if (status) {
    assert_error(status, ", column ");
    return;
  }
  const char *printed = print_mlir(&arena, module);
  assert_ok(try_parse_mlir(&arena, floe_bytes_of(printed), &module));
  assert_string_equal(print_mlir(&arena, module), printed);
}

static void damaged_text_is_read_or_refused_at_a_place(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_bytes text = read_file(&arena, EVERYTHING);
  char *changed = (char *)text.data;
  uint64_t seed = 1;
  for (size_t i = 0; i < text.size; i++) {
    char original = changed[i];
    assert_read_or_located((floe_bytes){text.data, i});
    changed[i] = text.data[random_below(&seed, text.size)];
    assert_read_or_located(text);
    changed[i] = original;
  }
}

static void a_long_chain_of_forward_references_is_read(void **state) {
  enum {
    LENGTH = 100000
  };
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(&text, "tfg.graph {");
  for (int i = 0; i < LENGTH; i++) {
    floe_buffer_printf(&text, "%%n%d = Neg(%%n%d) {T = f32}\n", i, i + 1);
  }
  floe_buffer_printf(&text, "%%n%d = Placeholder {dtype = f32} }", LENGTH);
  floe_module *module = parse_mlir(&arena, floe_buffer_text(&text));
  assert_int_equal(parse_mlir(&arena, print_mlir(&arena, module))->main->node_count, LENGTH + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_part_of_a_module_prints_as_it_was_written),
      cmocka_unit_test(what_tensorflow_prints_is_the_same_module),
      cmocka_unit_test(the_parts_go_where_they_belong),
      cmocka_unit_test(short_text_gets_its_names_and_types_filled_in),
      cmocka_unit_test(a_node_with_types_gains_no_attribute),
      cmocka_unit_test(a_default_that_tfg_requires_is_printed_but_not_kept),
      cmocka_unit_test(marks_carriage_returns_and_comments_change_nothing),
      cmocka_unit_test(bad_text_is_refused_with_its_place_and_cause),
      cmocka_unit_test(damaged_text_is_read_or_refused_at_a_place),
      cmocka_unit_test(a_long_chain_of_forward_references_is_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

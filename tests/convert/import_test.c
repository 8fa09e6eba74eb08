// Graphs and functions: what is kept on the way in and out, and what is refused.

#include "convert/graph_def/export.h"
#include "convert/graph_def/import.h"
#include "proto/text.h"
#include "support/module.h"

#define FLOAT "attr { key: 'T' value { type: DT_FLOAT } }"
#define INPUT "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
#define FUNCTION(signature, body)                                                                  \
  "library { function { signature { name: 'f' " signature " } " body " } }"
#define X_TO_Y "input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } "
#define GENERIC X_TO_Y "attr { name: 'T' type: 'type' } "
#define RETURNS(value) "ret { key: 'y' value: '" value "' } "
#define NEGATES(input) "node_def { name: 'n' op: 'Neg' input: '" input "' " FLOAT " } "

static floe_mapping *wire_of(floe_arena *arena, const char *text) {
  floe_mapping *wire = NULL;
  assert_ok(floe_proto_from_text(FLOE_MESSAGE_GRAPH_DEF, floe_bytes_of(text), &wire));
  assert_ok(floe_arena_own(arena, wire, floe_object_release));
  return wire;
}

static void assert_exports(const floe_module *module, bool topological, const char *expected) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_SCOPED_BUFFER(got);
  FLOE_SCOPED_BUFFER(wanted);
  floe_buffer_sink into_got = floe_buffer_sink_to(&got);
  floe_buffer_sink into_wanted = floe_buffer_sink_to(&wanted);
  assert_ok(floe_export_graph_def(module, &(floe_export_options){topological}, &rope));
  assert_ok(
      floe_proto_to_text(FLOE_MESSAGE_GRAPH_DEF, floe_buffer_bytes(&rope.buffer), &into_got.sink));
  assert_ok(floe_proto_to_text(FLOE_MESSAGE_GRAPH_DEF, wire_of(&rope.arena, expected)->bytes,
                               &into_wanted.sink));
  assert_string_equal(floe_buffer_text(&got), floe_buffer_text(&wanted));
}

static void assert_round_trip(const char *text) {
  FLOE_SCOPED_ARENA(arena);
  assert_exports(module_from_text(&arena, text), false, text);
}

static void assert_refused(const char *text, const char *message) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module;
  assert_error(try_module_from_text(&arena, text, &module), message);
}

static void keeps_unsorted_nodes_and_unknown_ops(void **state) {
  assert_round_trip("node { name: 'n' op: 'Neg' input: 'u:2' input: '^x' device: '/gpu:0' " FLOAT
                    "  experimental_debug_info { original_node_names: 'm' } }"
                    "node { name: 'u' op: 'Custom' input: 'x'"
                    "  attr { key: 'a' value { list { i: [1, -2] } } }"
                    "  attr { key: 'b' value { shape { unknown_rank: true } } }"
                    "  attr { key: 'c' value { list {} } } attr { key: 'd' value {} } }" INPUT
                    "versions { producer: 21 min_consumer: 12 bad_consumers: 3 }");
}

static void exports_inputs_first_on_request(void **state) {
#define SUM "node { name: 's' op: 'Add' input: 'c' input: 'x' " FLOAT " }"
#define SOURCE "node { name: 'c' op: 'Custom' }"
  FLOE_SCOPED_ARENA(arena);
  assert_exports(module_from_text(&arena, SUM SOURCE INPUT), true, INPUT SOURCE SUM "versions {}");
}

static void leaves_notes_out_for_execution(void **state) {
#define PLACED "attr { key: '_class' value { list { s: 'loc:@a' } } }"
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = NULL;
  floe_mapping *wire =
      wire_of(&arena, "node { name: 'a' op: 'NoOp' device: '/gpu:0' experimental_type {}" PLACED
                      "  attr { key: '_output_shapes' value { list {} } } } debug_info {}");
  assert_ok(floe_import_graph_def(wire, wire->bytes, &(floe_import_options){true}, &module));
  assert_exports(own_module(&arena, module), false,
                 "node { name: 'a' op: 'NoOp' " PLACED " } versions {}");
}

static void keeps_the_later_of_two_attributes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module =
      module_from_text(&arena, "node { name: 'a' op: 'Custom' attr { key: 'k' value { i: 1 } }"
                               "  attr { key: 'k' value { i: 2 } } }");
  assert_int_equal(module->main->first->attrs.count, 1);
  assert_int_equal(floe_node_int(module->main->first, "k", 0), 2);
}

static void refuses_broken_graphs(void **state) {
  assert_refused(INPUT INPUT, "named 'x'");
  assert_refused("node { name: 'n' op: '<return>' }", "invalid op type");
  assert_refused("node { name: 'n' op: 'NoOp' input: '^gone' }", "there is no node 'gone'");
  assert_refused(INPUT "node { name: 'n' op: 'Neg' input: 'x:1' " FLOAT " }", "only 1 results");
  assert_refused(INPUT "node { name: 'n' op: 'Add' input: 'x' " FLOAT " }", "asks for 2");
  assert_refused(INPUT "node { name: 'n' op: 'Neg' input: 'x' }", "attribute 'T' is missing");
  assert_refused(INPUT "node { name: 'n' op: 'LogicalNot' input: 'x' }", "must be bool");
  assert_refused(INPUT "node { name: 'n' op: 'Assign' input: ['x', 'x'] " FLOAT " }",
                 "must be a reference");
  assert_refused("node { name: 'n' op: 'AddN' attr { key: 'N' value { i: 0 } } " FLOAT " }",
                 "minimum");
  assert_refused("node { name: 'n' op: 'NoOp' input: '^n' }", "depends on itself");
}

static void keeps_a_generic_function_whole(void **state) {
  assert_round_trip(
      "library { function { signature { name: 'f'"
      "  input_arg { name: 'xs' description: 'd' type_attr: 'T' number_attr: 'N' }"
      "  input_arg { name: 'h' type: DT_RESOURCE handle_data { dtype: DT_FLOAT shape {} }"
      "    is_ref: true experimental_full_type { type_id: TFT_TENSOR } }"
      "  output_arg { name: 'ys' type_list_attr: 'L' }"
      "  attr { name: 'T' type: 'type' default_value { type: DT_FLOAT } description: 'e'"
      "    allowed_values { list { type: [DT_FLOAT, DT_INT32] } } }"
      "  attr { name: 'N' type: 'int' has_minimum: true minimum: 2 }"
      "  attr { name: 'L' type: 'list(type)' }"
      "  description: 'about' is_stateful: true control_output: 'done' }"
      "node_def { name: 'a' op: 'Custom' input: ['b:z:1', 'xs:1', 'xs', '^h'] device: '/cpu:0'"
      "  experimental_type { type_id: TFT_PRODUCT } }"
      "node_def { name: 'b' op: 'IdentityN' input: 'a:out'"
      "  attr { key: 'T' value { placeholder: 'L' } } }"
      "ret { key: 'ys' value: 'b:output' } control_ret { key: 'done' value: 'a' }"
      "attr { key: '_noinline' value { b: true } }"
      "arg_attr { key: 1 value { attr { key: '_name' value { s: 'v' } } } }"
      "resource_arg_unique_id { key: 1 value: 0 } }"
      "gradient { function_name: 'f' gradient_func: 'g' } } versions {}");
}

static void gives_results_of_a_plain_function_their_places(void **state) {
  static const char text[] = FUNCTION(
      X_TO_Y, NEGATES("u:y:0") "node_def { name: 'u' op: 'Unique' input: 'x' " FLOAT " }"
                               "node_def { name: 'c' op: 'Custom' input: 'u:idx:0' }" RETURNS(
                                   "c:out:3")) "versions {}";
  FLOE_SCOPED_ARENA(arena);
  const floe_graph *body = module_from_text(&arena, text)->functions.items[0]->body;
  const floe_node *custom = node_named(body, "c");
  assert_int_equal(floe_node_input(custom, 0)->index, 1);
  assert_int_equal(floe_node_input(custom, 0)->dtype, FLOE_INT32);
  assert_int_equal(custom->ports[0].index, 3);
  assert_round_trip(text);
}

static void names_new_control_outputs_after_their_nodes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, FUNCTION(X_TO_Y, NEGATES("x") RETURNS("x")));
  floe_graph *body = module->functions.items[0]->body;
  assert_ok(floe_node_add_control(body->returns, node_named(body, "n")));
  assert_ok(floe_node_add_control(body->returns, node_named(body, "n")));
  assert_exports(module, false,
                 FUNCTION(X_TO_Y "control_output: 'n'",
                          NEGATES("x")
                              RETURNS("x") "control_ret { key: 'n' value: 'n' }") "versions {}");
}

static void decodes_a_function_only_when_it_is_reached(void **state) {
  static const char text[] = FUNCTION(X_TO_Y, RETURNS("gone:y:0")) "versions {}";
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = NULL;
  floe_function *function;
  floe_mapping *wire = wire_of(&arena, text);
  assert_ok(floe_import_graph_def(wire, wire->bytes, &(floe_import_options){0}, &module));
  assert_exports(own_module(&arena, module), false, text);
  assert_error(floe_module_function(module, "f", &function), "'gone'");
}

static void refuses_broken_signatures(void **state) {
  assert_refused("library { function { signature {} } }", "has no name");
  assert_refused("library { function { signature { name: 'Add' } } }", "name of an op");
  assert_refused(FUNCTION("attr { type: 'int' }", ""), "function 'f': attribute definition 0");
  assert_refused(FUNCTION(GENERIC "attr { name: 'T' }", ""), "'T' is defined twice");
  assert_refused(FUNCTION("", "attr { key: '' value { i: 1 } }"), "function 'f': an attribute has");
  assert_refused(FUNCTION(GENERIC "input_arg { name: 'h' handle_data {} }", ""), "handle data");
  assert_refused(FUNCTION(GENERIC "input_arg { name: 'x' }", RETURNS("x")), "named 'x'");
  assert_refused(FUNCTION(GENERIC "output_arg { name: 'y' }", ""), "two outputs are named 'y'");
  assert_refused(FUNCTION("control_output: ['c', 'c']", ""), "two control outputs are named 'c'");
}

static void refuses_broken_bodies(void **state) {
#define BODY(nodes) FUNCTION(GENERIC, nodes RETURNS("x"))
  assert_refused(BODY(NEGATES("x") NEGATES("x")), "function 'f': two nodes or arguments");
  assert_refused(BODY("node_def { name: 'x' op: 'NoOp' }"), "named 'x'");
  assert_refused(BODY("node_def { name: 'x:1' op: 'NoOp' }"), "named 'x'");
  assert_refused(BODY("node_def { name: 'n' }"), "function 'f': node 'n' has an empty op type");
  assert_refused(BODY(NEGATES("")), "function 'f': node 'n' (Neg): it has an empty input");
  assert_refused(BODY(NEGATES("gone:y:0")), "there is no node or argument 'gone'");
  assert_refused(BODY(NEGATES("^gone")), "there is no node or argument 'gone'");
  assert_refused(BODY(NEGATES("n:y:4294967296")), "overflows");
  assert_refused(BODY(NEGATES("n:y:first")), "no number");
  assert_refused(BODY(NEGATES("n:y:-1")), "no number");
  assert_refused(FUNCTION(X_TO_Y, NEGATES("x") RETURNS("n:z:0")), "no output named 'z'");
  assert_refused(FUNCTION(X_TO_Y, NEGATES("x") RETURNS("n:y:1")), "none at 1");
}

static void refuses_broken_results(void **state) {
#define CONTROL(entry) FUNCTION(GENERIC "control_output: 'c'", RETURNS("x") entry)
  assert_refused(FUNCTION(GENERIC, ""), "output 'y', at position 0, is missing");
  assert_refused(FUNCTION(GENERIC, "ret { key: 'z' value: 'x' }"), "unknown output 'z'");
  assert_refused(FUNCTION(GENERIC, RETURNS("")), "output 'y' has an empty result name");
  assert_refused(FUNCTION(GENERIC, RETURNS("^x")), "cannot be the control edge");
  assert_refused(FUNCTION(GENERIC, RETURNS("gone:y:0")), "function 'f': output 'y' = 'gone:y:0'");
  assert_refused(CONTROL(""), "control output 'c', at position 0, is missing");
  assert_refused(CONTROL("control_ret { key: 'd' value: 'x' }"), "unknown control output 'd'");
  assert_refused(CONTROL("control_ret { key: 'c' value: '' }"), "empty result name");
  assert_refused(CONTROL("control_ret { key: 'c' value: 'gone' }"), "no node or argument 'gone'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(keeps_unsorted_nodes_and_unknown_ops),
      cmocka_unit_test(exports_inputs_first_on_request),
      cmocka_unit_test(leaves_notes_out_for_execution),
      cmocka_unit_test(keeps_the_later_of_two_attributes),
      cmocka_unit_test(refuses_broken_graphs),
      cmocka_unit_test(keeps_a_generic_function_whole),
      cmocka_unit_test(gives_results_of_a_plain_function_their_places),
      cmocka_unit_test(names_new_control_outputs_after_their_nodes),
      cmocka_unit_test(decodes_a_function_only_when_it_is_reached),
      cmocka_unit_test(refuses_broken_signatures),
      cmocka_unit_test(refuses_broken_bodies),
      cmocka_unit_test(refuses_broken_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

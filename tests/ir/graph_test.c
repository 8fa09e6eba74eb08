#include "ir/build.h"
#include "ir/order.h"
#include "ir/verify.h"
#include "support/module.h"

static const char chain[] = "node { name: 'c' op: 'Custom' input: 'b' input: '^a' }"
                            "node { name: 'b' op: 'Custom' input: 'a:1' }"
                            "node { name: 'a' op: 'Custom' }";

static void orders_nodes_after_what_they_read(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_nodes order;
  assert_ok(floe_graph_order(module_from_text(&arena, chain)->main, &arena, &order));
  assert_string_equal(order.items[0]->name, "a");
  assert_string_equal(order.items[2]->name, "c");
}

static void erases_all_that_becomes_unused_but_pinned_nodes(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, chain);
  node_named(module->main, "a")->is_pinned = true;
  floe_node_erase_unused(node_named(module->main, "c"), NULL);
  assert_int_equal(module->main->node_count, 1);
  assert_ok(floe_module_verify(module));
}

static void keeps_uses_as_results_grow_and_are_replaced(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, chain);
  floe_node *a = node_named(module->main, "a");
  assert_ok(floe_node_resize_outputs(a, 5));
  floe_value_replace(&a->outputs[1], &a->outputs[4]);
  assert_int_equal(floe_node_input(node_named(module->main, "b"), 0)->index, 4);
  assert_error(floe_node_resize_outputs(a, 4), "in use");
  assert_ok(floe_module_verify(module));
}

static void builds_under_a_fresh_name(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_node *node = NULL;
  assert_ok(
      floe_build(module_from_text(&arena, chain)->main, "a", &(floe_node_spec){"NoOp"}, &node));
  assert_string_equal(node->name, "a_1");
}

static void verifier_finds_erased_sources_and_missing_functions(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, chain);
  floe_node_erase(node_named(module->main, "b"));
  assert_error(floe_module_verify(module), "it reads 'b', which is not in its graph");
  assert_error(try_module_from_text(&arena,
                                    "node { name: 'n' op: 'Custom'"
                                    "  attr { key: 'f' value { func { name: 'gone' } } } }",
                                    &module),
               "no function 'gone'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(orders_nodes_after_what_they_read),
      cmocka_unit_test(erases_all_that_becomes_unused_but_pinned_nodes),
      cmocka_unit_test(keeps_uses_as_results_grow_and_are_replaced),
      cmocka_unit_test(builds_under_a_fresh_name),
      cmocka_unit_test(verifier_finds_erased_sources_and_missing_functions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

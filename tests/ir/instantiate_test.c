#include "ir/instantiate.h"

#include "ir/build.h"
#include "ir/verify.h"
#include "support/module.h"

static const char library[] =
    "library { function { signature { name: 'f'"
    "  input_arg { name: 'xs' type_attr: 'T' number_attr: 'N' }"
    "  output_arg { name: 'parts' type_attr: 'T' number_attr: 'N' }"
    "  output_arg { name: 'second' type_attr: 'T' }"
    "  attr { name: 'T' type: 'type' default_value { type: DT_FLOAT }"
    "    allowed_values { list { type: [DT_FLOAT, DT_INT32] } } }"
    "  attr { name: 'N' type: 'int' has_minimum: true minimum: 1 } }"
    "node_def { name: 'unpack' op: 'Unpack' input: ['xs_0:output:0', '^xs']"
    "  attr { key: 'T' value { placeholder: 'T' } } attr { key: 'num' value { placeholder: 'N' }}}"
    "node_def { name: 'xs_0' op: 'Pack' input: 'xs'"
    "  attr { key: 'T' value { placeholder: 'T' } } attr { key: 'N' value { placeholder: 'N' } } }"
    "ret { key: 'parts' value: 'unpack:output' } ret { key: 'second' value: 'xs:1' } } }";

static floe_status instantiate(floe_module *module, int count, floe_dtype dtype,
                               floe_function **instance) {
  floe_attrs attrs = FLOE_ATTRS({"N", floe_attr_int(count)}, {"T", floe_attr_type(dtype)});
  attrs.count -= dtype == FLOE_NO_TYPE;
  return floe_function_instantiate(module, module->functions.items[0], attrs, instance);
}

static void expands_lists_and_fills_in_placeholders(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, library);
  floe_function *instance = NULL;
  assert_ok(instantiate(module, 3, FLOE_INT32, &instance));
  assert_ok(floe_module_verify(module));
  const floe_graph *body = instance->body;
  const floe_node *unpack = node_named(body, "unpack");
  assert_false(floe_function_is_generic(instance));
  assert_int_equal(node_named(body, "xs_0")->input_count, 3);
  assert_int_equal(unpack->control_count, 3);
  assert_int_equal(unpack->outputs[2].dtype, FLOE_INT32);
  assert_ptr_equal(floe_node_input(body->returns, 2), &unpack->outputs[2]);
  assert_ptr_equal(floe_node_input(body->returns, 3)->node, body->arguments.items[1]);
}

static void takes_defaults_and_copies_plain_functions(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, library);
  floe_function *instance = NULL;
  floe_function *copy = NULL;
  assert_ok(instantiate(module, 2, FLOE_NO_TYPE, &instance));
  assert_ok(floe_function_instantiate(instance->module, instance, (floe_attrs){0}, &copy));
  assert_ok(floe_module_verify(module));
  assert_int_equal(copy->def.inputs.items[1].type, FLOE_FLOAT32);
  assert_int_equal(copy->body->node_count, 5);
  assert_string_not_equal(copy->def.name, instance->def.name);
}

static void refuses_attributes_that_do_not_fit_and_adds_nothing(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = module_from_text(&arena, library);
  floe_function *instance;
  assert_error(
      floe_function_instantiate(module, module->functions.items[0], (floe_attrs){0}, &instance),
      "function 'f': attribute 'N' is not given");
  assert_error(instantiate(module, 0, FLOE_INT32, &instance), "minimum");
  assert_error(instantiate(module, 2, FLOE_BOOL, &instance), "cannot be 'bool'");
  assert_error(instantiate(module, 1, FLOE_INT32, &instance), "none at 1");
  assert_int_equal(module->functions.count, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(expands_lists_and_fills_in_placeholders),
      cmocka_unit_test(takes_defaults_and_copies_plain_functions),
      cmocka_unit_test(refuses_attributes_that_do_not_fit_and_adds_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

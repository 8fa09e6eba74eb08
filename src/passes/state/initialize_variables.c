// Puts the value of each variable into the graph, and has the first session initializer assign it
// before all else. A variable that has no value is skipped.
//
//   h = VarHandleOp   =>   ...; g = VarHandleOp; a = AssignVariableOp(g, Const); init = NoOp(^a)
//
// Variables are told apart by container and name, in every function. Where the module keeps its own
// initializers, which will run again, a value is the one that they start from.

#include "analysis/effects.h"
#include "passes/pass.h"
#include "rewrite/initializer.h"
#include "rewrite/state.h"

typedef struct {
  floe_node *node;
  floe_tensor *value;
} variable;

typedef FLOE_VECTOR(variable) variables;

static floe_status fetch(floe_compilation *compilation, floe_resources *restored, floe_node *node,
                         variables *found) {
  variable fetched = {node};
  if (restored) {
    FLOE_TRY(floe_state_value(restored, node, &fetched.value));
  }
  if (!fetched.value) {
    FLOE_TRY(floe_state_value(compilation->context->environment->resources, node, &fetched.value));
  }
  if (!fetched.value) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_own(&compilation->scratch, fetched.value, floe_tensor_disown));
  const floe_attr_value *dtype = floe_node_attr_of(node, "dtype", FLOE_ATTR_TYPE);
  FLOE_REQUIRE(dtype && dtype->dtype == fetched.value->dtype && floe_dtype_size(dtype->dtype),
               "its value, of type %s, cannot be fetched as a constant for it",
               floe_dtype_name(fetched.value->dtype));
  return FLOE_PUSH(&compilation->scratch, found, fetched);
}

// Changes nothing, so that a failure leaves the module as it was.
static floe_status fetch_all(floe_compilation *compilation, variables *found) {
  floe_resources *restored = NULL;
  floe_graphs graphs;
  floe_map seen = {0};
  FLOE_TRY(floe_state_load(compilation));
  if (compilation->target == FLOE_TARGET_MODULE &&
      compilation->module->serving.initializers.count) {
    FLOE_TRY(floe_resources_create(&restored));
    FLOE_TRY(floe_arena_own(&compilation->scratch, restored, floe_resources_disown));
    FLOE_TRY(floe_state_restore(compilation, restored));
  }
  FLOE_TRY(floe_compilation_graphs_and_callees(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      bool is_first = false;
      if (floe_node_is_variable(node)) {
        FLOE_TRY(floe_resource_set_add(&compilation->scratch, &seen, node, &is_first));
      }
      if (is_first) {
        FLOE_TRY_AT(node, fetch(compilation, restored, node, found));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_initialize_variables(floe_compilation *compilation) {
  variables found = {0};
  floe_nodes assignments = {0};
  FLOE_TRY(fetch_all(compilation, &found));
  for (size_t i = 0; i < found.count; i++) {
    floe_node *handle;
    floe_node *constant;
    floe_node *assignment;
    FLOE_TRY(floe_build_namesake(compilation, found.items[i].node, &handle));
    FLOE_TRY(floe_build_constant_beside(handle, "value", found.items[i].value, &constant));
    FLOE_TRY(floe_build_assignment(handle, constant->outputs, &assignment));
    FLOE_TRY(FLOE_PUSH(&compilation->scratch, &assignments, assignment));
  }
  bool is_asked_for = compilation->target == FLOE_TARGET_MODULE;
  bool is_needed =
      found.count || (is_asked_for && !compilation->module->serving.initializers.count);
  return is_needed ? floe_initializer_prepend(compilation, assignments) : FLOE_OK;
}

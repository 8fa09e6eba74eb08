// Makes every control edge that orders something survive tf.saved_model.load.
//
//   a = If(…); b = If(a:0, ^a)   =>   a = If(…); n = NoOp(^a); b = If(a:0, ^n)
//
// That loader rebuilds the main graph in Python, which leaves out a control edge from any node that
// also supplies an operand. Between most ops the operand implies the edge. But TensorFlow takes
// calls, branches and loops apart, so that a result may be ready before the writes inside are done,
// and a write inside may start before all operands are there. A Merge needs only one operand.
// Function bodies are loaded in another way, which keeps all edges.
//
// Needs: to run after `prune` and `remove-identities`, which would remove the NoOp.

#include "ops/control/branch.h"
#include "passes/pass.h"

static bool operand_implies_control(const floe_node *source, const floe_node *user) {
  return !floe_node_call_form(source) && !floe_node_call_form(user) &&
         floe_node_flow_role(user) != FLOE_FLOW_MERGE;
}

// For each node, the last user among whose operands it was found.
typedef FLOE_TABLE(const floe_node *) last_users;

static floe_status relay_controls_of(floe_node *user, last_users *users) {
  for (int i = 0; i < user->input_count; i++) {
    FLOE_AT(users, floe_node_input(user, i)->node) = user;
  }
  for (int i = 0; i < user->control_count; i++) {
    floe_node *source = floe_node_control(user, i);
    if (FLOE_AT(users, source) == user && !operand_implies_control(source, user)) {
      floe_node *relay;
      FLOE_TRY(floe_build_beside(source, "done", &(floe_node_spec){"NoOp"}, &relay));
      FLOE_TRY(floe_node_add_control(relay, source));
      floe_use_set(&user->controls[i], &relay->control);
    }
  }
  return FLOE_OK;
}

floe_status floe_relay_controls(floe_compilation *compilation) {
  last_users users;
  FLOE_TRY(FLOE_NODE_TABLE(&compilation->scratch, &users, compilation->graph));
  FLOE_EACH_NODE (node, compilation->graph) {
    if (node->control_count && node->input_count) {
      FLOE_TRY(relay_controls_of(node, &users));
    }
  }
  return FLOE_OK;
}

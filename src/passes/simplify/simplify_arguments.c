// Takes values the short way into and out of While, If and Case. Constants move into the functions,
// equal arguments and results become one, and what only passes through is read from where it came.
//
//   w = Const; i, y, v = While(0, x, w) {body: (i + 1, MatMul(y, v), v)}; z = Neg(v)
//     =>   i, y = While(0, x) {body: (i + 1, MatMul(y, Const))}; z = Neg(w)
//
// Safe for the arguments of a loop only where its body returns them unchanged. In a file no weight
// is stored twice. Needs: nodes that own their functions. `prune` removes what this leaves unused.

#include "analysis/xla.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "tensor/deferred.h"

// Bytes of a constant that is no weight, and may be stored in each function that uses it.
#define SMALL 256

// Bytes of the largest constant that moves into a function of a file. Larger ones must stay where
// they can be moved into a checkpoint.
#define MAX_SUNK ((size_t)64 << 20)

// How many Identity nodes a result is followed through.
#define LOOK_BACK 8

// For each argument of a body, the operand that it receives.
typedef FLOE_TABLE(floe_value *) operand_table;

typedef struct {
  floe_compilation *compilation;
  floe_node *node;
  floe_graph **bodies;
  int body_count;
  int first; // The operand that is argument 0.
  bool is_loop;
  int header;              // How many leading arguments are left as they are.
  operand_table *operands; // One for each body.
} caller;

static floe_value *operand_at(const caller *self, int index) {
  return floe_node_input(self->node, self->first + index);
}

static floe_value *argument_at(const caller *self, int body, int index) {
  return self->bodies[body]->arguments.items[index]->outputs;
}

static floe_value *returned(const caller *self, int body, int index) {
  floe_value *value = floe_node_input(self->bodies[body]->returns, index);
  for (int i = 0; i < LOOK_BACK && floe_value_made_by(value, "Identity"); i++) {
    value = floe_node_input(value->node, 0);
  }
  return value;
}

// Whether the argument is the operand in every call.
static bool is_invariant(const caller *self, int index) {
  return !floe_dtype_is_reference(operand_at(self, index)->dtype) &&
         (!self->is_loop || returned(self, 1, index) == argument_at(self, 1, index));
}

// A loop's body must go on returning the argument in its own place.
static bool is_real_use(const caller *self, const floe_use *use, int index) {
  const floe_node *returns = self->is_loop ? self->bodies[1]->returns : NULL;
  if (!returns || use->user->graph != returns->graph) {
    return true;
  }
  const floe_use *end = &returns->inputs[index];
  while (end != use && end->value->node != use->value->node) {
    end = end->value->node->inputs;
  }
  return end != use;
}

static bool is_read(const caller *self, int body, int index) {
  const floe_use *use = argument_at(self, body, index)->uses;
  return use && (use->next || is_real_use(self, use, index));
}

static void redirect(const caller *self, int body, int index, floe_value *value) {
  FLOE_EACH_USE (use, argument_at(self, body, index)) {
    if (is_real_use(self, use, index)) {
      floe_use_set(use, value);
      self->compilation->module->edits++;
    }
  }
}

static bool may_sink(const caller *self, int index, const floe_tensor *constant) {
  const floe_value *operand = operand_at(self, index);
  if (self->compilation->target == FLOE_TARGET_RUNTIME) {
    return true;
  }
  // `keep-assets` looks for the paths of assets in the main graph.
  if (constant->dtype == FLOE_STRING && self->compilation->state.serving.assets.count) {
    return false;
  }
  // Grappler would compute random numbers from a constant seed, and not as XLA does.
  if (floe_node_is_compiled_call(self->node) && floe_dtype_is(constant->dtype, FLOE_KIND_INTEGER)) {
    return false;
  }
  int copies = !floe_node_is_private(operand->node) || (self->is_loop && self->node->is_pinned);
  for (int body = 0; body < self->body_count; body++) {
    copies += is_read(self, body, index);
  }
  size_t size = floe_tensor_file_size(constant);
  // XLA would compile a weight into its program, which is slow.
  bool takes_weights = copies <= 1 && !floe_node_is_compiled_call(self->node);
  return size <= (takes_weights ? MAX_SUNK : SMALL);
}

static floe_status sink(const caller *self, int index, floe_tensor *constant) {
  for (int body = 0; body < self->body_count; body++) {
    floe_node *copy;
    if (is_read(self, body, index)) {
      const char *name = operand_at(self, index)->node->name;
      FLOE_TRY(floe_build_constant(self->bodies[body], name, constant, &copy));
      redirect(self, body, index, copy->outputs);
    }
  }
  return FLOE_OK;
}

// The first use that was entered for the value of `use`.
static floe_status first_use(const caller *self, floe_map *seen, floe_use *use, int *index) {
  void **slot;
  floe_bytes key = {(const char *)&use->value, sizeof(floe_value *)};
  FLOE_TRY(floe_map_slot(&self->compilation->scratch, seen, key, &slot));
  *slot = *slot ? *slot : use;
  *index = floe_use_index(*slot);
  return FLOE_OK;
}

static floe_status simplify_operands(const caller *self) {
  floe_map seen = {0};
  for (int i = self->header; i < self->node->input_count - self->first; i++) {
    floe_tensor *constant = floe_value_constant(operand_at(self, i));
    int twin;
    if (!is_invariant(self, i)) {
      continue;
    }
    if (constant && may_sink(self, i, constant)) {
      FLOE_TRY(sink(self, i, constant));
      continue;
    }
    FLOE_TRY(first_use(self, &seen, &self->node->inputs[self->first + i], &twin));
    for (int body = 0; twin != self->first + i && body < self->body_count; body++) {
      redirect(self, body, i, argument_at(self, body, twin - self->first));
    }
  }
  return FLOE_OK;
}

// The operand that a result always is, or NULL.
static floe_value *operand_behind(const caller *self, int index) {
  if (self->is_loop) {
    return is_invariant(self, index) ? operand_at(self, index) : NULL;
  }
  floe_value *operand = NULL;
  for (int body = 0; body < self->body_count; body++) {
    const floe_node *source = returned(self, body, index)->node;
    floe_value *received =
        floe_node_is(source, FLOE_ARGUMENT) ? FLOE_AT(&self->operands[body], source) : NULL;
    if (!received || (operand && operand != received)) {
      return NULL;
    }
    operand = received;
  }
  return floe_dtype_is_reference(operand->dtype) ? NULL : operand;
}

// The small constant that all branches return, or NULL.
static floe_tensor *constant_behind(const caller *self, int index) {
  floe_tensor *constant = self->is_loop ? NULL : floe_value_constant(returned(self, 0, index));
  for (int body = 0; constant && body < self->body_count; body++) {
    const floe_tensor *other = floe_value_constant(returned(self, body, index));
    if (!other || floe_tensor_file_size(other) > SMALL || !floe_tensor_is_loaded(other) ||
        !floe_tensor_equal(constant, other)) {
      return NULL;
    }
  }
  return constant;
}

// Users go on waiting for the node, which may have effects.
static floe_status bypass_result(const caller *self, int index) {
  floe_value *operand = operand_behind(self, index);
  floe_tensor *constant = operand ? NULL : constant_behind(self, index);
  floe_node *result;
  if (!operand && !constant) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_beside(self->node, "result", &(floe_node_spec){"NoOp"}, &result));
  if (operand) {
    FLOE_TRY(floe_node_become_identity(result, operand));
  } else {
    FLOE_TRY(floe_node_become_constant(result, constant));
  }
  floe_value_replace(&self->node->outputs[index], result->outputs);
  return floe_node_add_control(result, self->node);
}

static floe_status merge_result(const caller *self, floe_map *seen, int index) {
  int twin;
  FLOE_TRY(first_use(self, seen, &self->bodies[self->is_loop]->returns->inputs[index], &twin));
  bool is_same =
      twin != index && (!self->is_loop || operand_at(self, twin) == operand_at(self, index));
  for (int body = self->is_loop; is_same && body < self->body_count; body++) {
    is_same = returned(self, body, twin) == returned(self, body, index);
  }
  if (is_same) {
    floe_value_replace(&self->node->outputs[index], &self->node->outputs[twin]);
    self->compilation->module->edits++;
  }
  return FLOE_OK;
}

static floe_status simplify_caller(floe_compilation *compilation, floe_node *node) {
  caller self = {compilation,
                 node,
                 node->bodies->items,
                 floe_caller_count(node),
                 floe_caller_first_argument(node),
                 floe_node_call_form(node) == FLOE_CALLS_LOOP,
                 compilation->target == FLOE_TARGET_RUNTIME ? 0 : floe_loop_header_size(node)};
  FLOE_TRY(FLOE_NEW(&compilation->scratch, self.operands, (size_t)self.body_count));
  for (int body = 0; body < self.body_count; body++) {
    FLOE_TRY(FLOE_NODE_TABLE(&compilation->scratch, &self.operands[body], self.bodies[body]));
    for (int i = 0; i < node->input_count - self.first; i++) {
      FLOE_AT(&self.operands[body], argument_at(&self, body, i)->node) = operand_at(&self, i);
    }
  }
  floe_map seen = {0};
  for (int i = 0; !node->is_fed && i < node->output_count; i++) {
    if (node->outputs[i].uses) {
      FLOE_TRY(bypass_result(&self, i));
    }
    if (node->outputs[i].uses && i >= self.header) {
      FLOE_TRY(merge_result(&self, &seen, i));
    }
  }
  return simplify_operands(&self);
}

// A constant that enters a TF1 loop is a constant inside it, where weights can be packed once.
static floe_status pass_through_enter(floe_node *enter) {
  floe_tensor *constant = floe_value_constant(floe_node_input(enter, 0));
  floe_node *inside;
  if (!constant || enter->is_fed || !enter->outputs[0].uses ||
      !floe_node_flag(enter, "is_constant", false)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_constant_beside(enter, "value", constant, &inside));
  floe_value_replace(enter->outputs, inside->outputs);
  return floe_node_add_control(inside, enter);
}

static floe_status simplify_node(floe_compilation *compilation, floe_node *node) {
  if (compilation->target == FLOE_TARGET_RUNTIME && floe_node_flow_role(node) == FLOE_FLOW_ENTER) {
    return pass_through_enter(node);
  }
  return floe_caller_owns(node) ? simplify_caller(compilation, node) : FLOE_OK;
}

floe_status floe_simplify_arguments(floe_compilation *compilation) {
  return floe_each_node(compilation, simplify_node);
}

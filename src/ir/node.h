// Nodes and the values between them: SSA form with use lists, and a control token per node.
//
// Everything here lives in the module's arena. An erased node stays readable, so a worklist may
// hold it. Names and attribute values that a node is given are borrowed, and must live as long.

#pragma once

#include "ir/op_def.h"

typedef struct floe_graph floe_graph;
typedef struct floe_node floe_node;

// What a node's op name means in its module. One per name.
typedef struct floe_opcode {
  const char *name;
  const floe_op_def *def;         // NULL for an op that floe does not know.
  struct floe_function *function; // Set where the name is that of a function.
  const struct floe_op *op;       // A cache that belongs to floe_op_of.
  bool op_is_cached;
} floe_opcode;

// The ops of a function's first and last nodes. No file can name them.
#define FLOE_ARGUMENT "<argument>"
#define FLOE_RETURN "<return>"

// Whether TensorFlow's formats may not name the op: one of those, or one of ir/fused_ops.h.
static inline bool floe_op_is_reserved(floe_bytes name) {
  return floe_bytes_starts_with(name, "<") || floe_bytes_starts_with(name, "_Floe");
}

// The index of a control token.
#define FLOE_CONTROL (-1)

// A result that a function's body names as `node:output:index`, where the op is unknown or generic
// so that its place among the node's results is not known. An argument's ports have an empty
// `output`, and its first is always the whole argument.
typedef struct floe_port {
  const char *output;
  int index; // FLOE_UNKNOWN for the whole list.
} floe_port;

typedef struct floe_value {
  floe_node *node;
  struct floe_use *uses;
  int index;
  floe_dtype dtype; // FLOE_NO_TYPE where it is not known.
} floe_value;

typedef struct floe_use {
  floe_value *value;
  floe_node *user;
  struct floe_use *next;
  struct floe_use **previous;
} floe_use;

// What few nodes have, in wire form.
typedef struct floe_node_details {
  floe_bytes full_type;      // A FullTypeDef; its `data` is NULL where there is none.
  floe_bytes unknown_fields; // Debug information too.
} floe_node_details;

// The bodies of the functions that one node alone runs. See analysis/callers.h.
typedef struct floe_bodies {
  int count;
  floe_graph **items;
} floe_bodies;

// What every walk over a graph reads comes first, so that it takes one cache line a node.
struct floe_node {
  floe_opcode *opcode;
  floe_node *next;
  const floe_bodies *bodies; // NULL unless it owns the functions that it runs.
  floe_use *inputs;
  floe_value *outputs;
  int input_count;
  int control_count;
  int output_count;
  int id;         // Below the graph's id_limit, for side tables. Never reused.
  bool is_pinned; // Something outside uses it by name: it may change in place, but never go.
  bool is_fed;    // Its results may be replaced at run time, so nothing is known of their values.
  bool is_erased;
  int control_capacity;
  floe_graph *graph;
  floe_use *controls;
  floe_value control;
  floe_attrs attrs;
  const char *name;
  floe_node *previous;
  const char *device;               // May be NULL.
  const floe_port *ports;           // NULL, or what each of `outputs` stands for.
  const floe_node_details *details; // May be NULL.
};

// Visits each use of `value`. The body may change or remove the use that it is given, and no other.
#define FLOE_EACH_USE(use, value)                                                                  \
  for (floe_use *use = (value)->uses, *use##_next; use && (use##_next = use->next, true);          \
       use = use##_next)

static inline const char *floe_node_op(const floe_node *node) {
  return node->opcode->name;
}

static inline bool floe_node_is(const floe_node *node, const char *op) {
  return floe_text_equal(node->opcode->name, op);
}

// Whether it is a function's argument or return node. Only their ops start with that character.
static inline bool floe_node_is_boundary(const floe_node *node) {
  return node->opcode->name[0] == FLOE_ARGUMENT[0];
}

// Whether it is one of TensorFlow's ops whose names start so. A custom op or a function may start
// with anything, and need not have the operands of its namesakes.
static inline bool floe_node_is_of_family(const floe_node *node, const char *prefix) {
  return node->opcode->def && !node->opcode->function &&
         floe_bytes_starts_with(floe_bytes_of(node->opcode->name), prefix);
}

static inline floe_value *floe_node_input(const floe_node *node, int index) {
  return node->inputs[index].value;
}

// The node that control input `index` waits for.
static inline floe_node *floe_node_control(const floe_node *node, int index) {
  return node->controls[index].value->node;
}

// Inputs and then control inputs, as one sequence.
static inline int floe_node_edge_count(const floe_node *node) {
  return node->input_count + node->control_count;
}

static inline floe_use *floe_node_edge(const floe_node *node, int index) {
  return index < node->input_count ? &node->inputs[index]
                                   : &node->controls[index - node->input_count];
}

// Which input of its user a use of a result is.
static inline int floe_use_index(const floe_use *use) {
  return (int)(use - use->user->inputs);
}

static inline bool floe_value_has_one_use(const floe_value *value) {
  return value->uses && !value->uses->next;
}

// Whether any result or the control token has a use.
bool floe_node_is_used(const floe_node *node);

// The attribute, else its default, else NULL.
static inline const floe_attr_value *floe_node_attr(const floe_node *node, const char *name) {
  return floe_op_def_value(node->opcode->def, node->attrs, name);
}

// As floe_node_attr, but NULL for any other kind too.
const floe_attr_value *floe_node_attr_of(const floe_node *node, const char *name,
                                         floe_attr_kind kind);

// The attribute, or `otherwise` if there is none of that kind.
int64_t floe_node_int(const floe_node *node, const char *name, int64_t otherwise);
bool floe_node_flag(const floe_node *node, const char *name, bool otherwise);
const char *floe_node_text(const floe_node *node, const char *name, const char *otherwise);

// The tensor of a Const, else NULL. Borrowed, and perhaps deferred.
floe_tensor *floe_value_constant(const floe_value *value);

// Whether two nodes have the same op, attributes, inputs and control inputs.
bool floe_node_same_computation(const floe_node *a, const floe_node *b);

// Puts "function 'f': node 'n' (Op): " in front of an error.
FLOE_FAILURE floe_status floe_node_blame(const floe_node *node, floe_status status);

#define FLOE_TRY_AT(node, expression)                                                              \
  do {                                                                                             \
    floe_status blamed_ = (expression);                                                            \
    if (__builtin_expect(blamed_ != FLOE_OK, 0)) {                                                 \
      return floe_node_blame(node, blamed_);                                                       \
    }                                                                                              \
  } while (0)

// Points a use at `value`, or at nothing with NULL.
void floe_use_set(floe_use *use, floe_value *value);

// Moves every use of `old` to `replacement`. Both are results, or both control tokens.
void floe_value_replace(floe_value *old, floe_value *replacement);

// Replaces all inputs. With NULL for `values`, they are left unconnected.
FLOE_MUST_USE floe_status floe_node_set_inputs(floe_node *node, floe_value *const *values,
                                               int count);

// Makes `node` wait for `source`. Does not look for an edge that is there already.
FLOE_MUST_USE floe_status floe_node_add_control(floe_node *node, floe_node *source);

// Adds the control inputs of `source` to those of `node`.
FLOE_MUST_USE floe_status floe_node_inherit_controls(floe_node *node, const floe_node *source);

// The last control input takes its place.
void floe_node_remove_control(floe_node *node, int index);

// Drops all inputs and control inputs.
void floe_node_disconnect(floe_node *node);

// Results that go must be unused, and new ones have no type. Growing moves the results in memory.
FLOE_MUST_USE floe_status floe_node_resize_outputs(floe_node *node, int count);

// Sets the number and the types of the results from the op's signature and the attributes.
FLOE_MUST_USE floe_status floe_node_retype(floe_node *node);

// Replaces all attributes by a copy of `attrs`. Like floe_node_set_attr, does not retype.
FLOE_MUST_USE floe_status floe_node_set_attrs(floe_node *node, floe_attrs attrs);
FLOE_MUST_USE floe_status floe_node_set_attr(floe_node *node, const char *name,
                                             floe_attr_value value);
void floe_node_remove_attr(floe_node *node, const char *name);

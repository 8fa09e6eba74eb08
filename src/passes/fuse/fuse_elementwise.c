// Joins connected elementwise ops into programs, each of which makes one pass over memory.
//
//   s = Sigmoid(x); y = Mul(x, s); z = Add(y, 1.0)   =>   y, z = _FloeElementwise(x)
//
// Every node gets a stage, which never falls along an edge and rises along any that cannot be
// fused. A group is what fusible edges connect within one stage, so no path leaves a group and
// comes back. An op that is known to be smaller than its reader stays apart from it.
//
// Is best run last, since shapes are not inferred through a program. Keeps: pinned names, control
// edges, and which values are dead.

#include "ir/order.h"
#include "ops/control/branch.h"
#include "ops/kernel.h"
#include "ops/math/fusion.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"

// A program's buffers should stay in the first cache, and sets of its parts must fit in a word.
#define MAX_MEMBERS 48
#define MAX_EDGES 24

typedef uint64_t member_set;

typedef struct group {
  floe_nodes members; // In an order that runs.
  int outer_edges;
} group;

typedef struct node_state {
  bool is_fusible;
  bool may_be_dead;
  int stage;
  floe_instruction instruction;
  struct node_state *parent; // Towards the one that stands for all that are connected.
  group *open_group;         // Only there.
  group *group;
  int position; // In its group.
} node_state;

typedef struct {
  floe_arena *arena;
  node_state *states;                    // By id.
  FLOE_TABLE(node_state *) added_states; // Of the nodes that this pass adds.
  int id_limit;
  FLOE_VECTOR(group *) groups;
} fuser;

static node_state *state_of(const fuser *self, const floe_node *node) {
  return node->id < self->id_limit ? &self->states[node->id] : FLOE_AT(&self->added_states, node);
}

// An op with a stricter rule than broadcasting is fused only if inference has put it to that rule.
static bool was_checked(const floe_node *node) {
  const floe_shape *first = floe_value_shape(floe_node_input(node, 0));
  bool is_checked = first->rank >= 0 && floe_value_shape(node->outputs)->rank >= 0;
  for (int i = 1; is_checked && i < node->input_count; i++) {
    const floe_shape *other = floe_value_shape(floe_node_input(node, i));
    is_checked = floe_shape_is_known(other) && other->rank <= first->rank;
    for (int back = 1; is_checked && back <= other->rank; back++) {
      is_checked = first->dims[first->rank - back] >= 0;
    }
  }
  return is_checked;
}

static bool find_instruction(floe_arena *scratch, const floe_node *node,
                             floe_instruction *instruction) {
  if (!floe_node_is_elementwise(node) || !floe_node_is_pure(node) ||
      floe_node_edge_count(node) > MAX_EDGES) {
    return false;
  }
  floe_kernel kernel;
  floe_arena mark = *scratch;
  // A malformed node is left for the planner to report.
  floe_status status = floe_kernel_prepare(node, NULL, scratch, &kernel);
  bool is_found = !status && floe_instruction_for(&kernel, instruction) &&
                  (floe_kernel_broadcasts(&kernel) || was_checked(node));
  for (int i = 0; is_found && i < node->input_count; i++) {
    is_found = floe_node_input(node, i)->dtype == kernel.in_types[i];
  }
  floe_status_free(status);
  floe_arena_rewind(scratch, &mark);
  return is_found;
}

static bool is_smaller(const floe_shape *part, const floe_shape *whole) {
  if (part->rank < 0 || whole->rank < 0) {
    return part->rank >= 0;
  }
  bool is_spread = part->rank < whole->rank;
  for (int back = 1; !is_spread && back <= whole->rank; back++) {
    is_spread = part->dims[part->rank - back] == 1 && whole->dims[whole->rank - back] != 1;
  }
  return is_spread;
}

static bool can_fuse(const fuser *self, const floe_use *edge) {
  const node_state *user = state_of(self, edge->user);
  return edge->value->index != FLOE_CONTROL && user->is_fusible &&
         state_of(self, edge->value->node)->is_fusible &&
         !is_smaller(floe_value_shape(edge->value), floe_value_shape(edge->user->outputs));
}

static void stage_early(const fuser *self, const floe_node *node) {
  node_state *state = state_of(self, node);
  state->may_be_dead = floe_node_flow_role(node) != FLOE_FLOW_NONE;
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    const floe_use *edge = floe_node_edge(node, i);
    const node_state *source = state_of(self, edge->value->node);
    if (floe_node_is_next_iteration(edge->value->node)) {
      state->may_be_dead = true;
      state->is_fusible = false;
    } else {
      state->stage = FLOE_MAX(state->stage, source->stage + !can_fuse(self, edge));
      state->may_be_dead |= source->may_be_dead;
    }
  }
}

// A node moves on to the stage of its first reader, if it can be fused with that.
static void stage_late(const fuser *self, const floe_node *node) {
  int latest = INT32_MAX;
  int joined = INT32_MAX;
  for (int i = FLOE_CONTROL; i < node->output_count; i++) {
    FLOE_EACH_USE (use, i == FLOE_CONTROL ? &node->control : &node->outputs[i]) {
      int stage = state_of(self, use->user)->stage;
      bool fuses = can_fuse(self, use);
      latest = FLOE_MIN(latest, stage - !fuses);
      joined = fuses ? FLOE_MIN(joined, stage) : joined;
    }
  }
  if (joined == latest && joined < INT32_MAX) {
    state_of(self, node)->stage = joined;
  }
}

static node_state *root_of(node_state *state) {
  while (state->parent) {
    state->parent = state->parent->parent ? state->parent->parent : state->parent;
    state = state->parent;
  }
  return state;
}

static void connect(const fuser *self, const floe_node *node) {
  node_state *state = state_of(self, node);
  for (int i = 0; i < node->input_count; i++) {
    node_state *source = state_of(self, floe_node_input(node, i)->node);
    if (source->stage == state->stage && can_fuse(self, &node->inputs[i]) &&
        root_of(source) != root_of(state)) {
      root_of(state)->parent = root_of(source);
    }
  }
}

static int count_outer_edges(const fuser *self, const floe_node *node, const group *joined) {
  int count = node->control_count;
  for (int i = 0; i < node->input_count; i++) {
    count += !joined || state_of(self, floe_node_input(node, i)->node)->group != joined;
  }
  return count;
}

// What is too large is cut into stretches of an order that runs, which makes no cycle either.
static floe_status join_group(fuser *self, floe_node *node) {
  node_state *state = state_of(self, node);
  group **open = &root_of(state)->open_group;
  if (!*open || (*open)->members.count == MAX_MEMBERS ||
      (*open)->outer_edges + count_outer_edges(self, node, *open) > MAX_EDGES) {
    FLOE_TRY(FLOE_NEW(self->arena, *open, 1));
    FLOE_TRY(FLOE_PUSH(self->arena, &self->groups, *open));
  }
  (*open)->outer_edges += count_outer_edges(self, node, *open);
  state->group = *open;
  state->position = (int)(*open)->members.count;
  return FLOE_PUSH(self->arena, &(*open)->members, node);
}

// Some members of a group, on their way to being one node.
typedef struct {
  fuser *fuser;
  const group *group;
  member_set members;
} part;

static bool holds(const part *self, const floe_node *node) {
  const node_state *state = state_of(self->fuser, node);
  return state->group == self->group && (self->members >> state->position & 1);
}

static bool is_seen_outside(const part *self, const floe_node *node) {
  bool is_seen = node->is_pinned || node->control.uses;
  for (const floe_use *use = node->outputs[0].uses; use && !is_seen; use = use->next) {
    is_seen = !holds(self, use->user);
  }
  return is_seen;
}

// Takes a scalar constant into the instruction, which has room for one.
static bool take_immediate(const floe_node *node, int operand, floe_instruction *instruction) {
  const floe_tensor *scalar = floe_value_constant(floe_node_input(node, operand));
  // An op of one operand may use its immediate already.
  bool has_room = node->input_count > 1;
  for (int k = 0; k < operand; k++) {
    has_room &= instruction->operands[k] != FLOE_IMMEDIATE;
  }
  if (!has_room || !scalar || scalar->dtype != FLOE_FLOAT32 || scalar->shape.rank != 0 ||
      !floe_value_known(floe_node_input(node, operand))) {
    return false;
  }
  instruction->operands[operand] = FLOE_IMMEDIATE;
  instruction->immediate = *(const float *)scalar->data;
  return true;
}

typedef struct {
  floe_element_program_source source;
  floe_instruction instructions[MAX_MEMBERS];
  floe_node *nodes[MAX_MEMBERS];
  int outputs[MAX_MEMBERS];
  floe_dtype output_types[MAX_MEMBERS];
  floe_value *inputs[MAX_MEMBERS * FLOE_INSTRUCTION_OPERANDS];
} draft;

static int input_number(draft *program, floe_value *value) {
  int number = 0;
  while (number < program->source.input_count && program->inputs[number] != value) {
    number++;
  }
  program->inputs[number] = value;
  program->source.input_count += number == program->source.input_count;
  return number;
}

static void draft_inputs(const part *self, draft *program) {
  for (size_t i = 0; i < self->group->members.count; i++) {
    floe_node *node = self->group->members.items[i];
    if (!(self->members >> i & 1)) {
      continue;
    }
    floe_instruction *instruction = &program->instructions[program->source.instruction_count];
    program->nodes[program->source.instruction_count++] = node;
    *instruction = state_of(self->fuser, node)->instruction;
    for (int k = 0; k < node->input_count; k++) {
      floe_value *value = floe_node_input(node, k);
      if (!holds(self, value->node) && !take_immediate(node, k, instruction)) {
        instruction->operands[k] = input_number(program, value);
      }
    }
  }
}

// Members are numbered after the inputs, so only now.
static void draft_members(const part *self, draft *program) {
  floe_element_program_source *source = &program->source;
  for (int i = source->instruction_count - 1; i >= 0; i--) {
    const floe_node *node = program->nodes[i];
    for (int k = 0; k < node->input_count; k++) {
      const floe_node *operand = floe_node_input(node, k)->node;
      if (holds(self, operand)) {
        member_set earlier = ((member_set)1 << state_of(self->fuser, operand)->position) - 1;
        program->instructions[i].operands[k] =
            source->input_count + __builtin_popcountll(self->members & earlier);
      }
    }
    // The last comes first, since only result 0 may take the place of an operand.
    if (is_seen_outside(self, node)) {
      program->output_types[source->output_count] = node->outputs[0].dtype;
      program->outputs[source->output_count++] = source->input_count + i;
    }
  }
}

static floe_status inherit_waits(const draft *program, floe_node *fused) {
  for (int i = 0; i < program->source.instruction_count; i++) {
    const floe_node *node = program->nodes[i];
    FLOE_TRY(floe_node_inherit_controls(fused, node));
    for (int k = 0; k < node->input_count; k++) {
      floe_node *constant = floe_node_input(node, k)->node;
      if (program->instructions[i].operands[k] == FLOE_IMMEDIATE) {
        // A constant with many waits is waited for in their place, so that edges do not multiply.
        if (constant->control_count > 1) {
          FLOE_TRY(floe_node_add_control(fused, constant));
        } else {
          FLOE_TRY(floe_node_inherit_controls(fused, constant));
        }
      }
    }
  }
  return floe_node_unique_controls(fused);
}

static floe_status replace_members(const part *self, const draft *program, floe_node *fused) {
  for (int i = 0; i < program->source.output_count; i++) {
    floe_node *node = program->nodes[program->outputs[i] - program->source.input_count];
    floe_value_replace(node->outputs, &fused->outputs[i]);
    if (node->is_pinned || node->control.uses) {
      FLOE_TRY(floe_node_become_identity(node, &fused->outputs[i]));
    }
  }
  node_state *state;
  FLOE_TRY(FLOE_NEW(self->fuser->arena, state, 1));
  for (int i = program->source.instruction_count - 1; i >= 0; i--) {
    floe_node *node = program->nodes[i];
    state->may_be_dead |= state_of(self->fuser, node)->may_be_dead;
    if (!node->is_pinned && !node->control.uses) {
      floe_node_erase(node);
    }
  }
  FLOE_TRY(FLOE_TABLE_EXTEND(self->fuser->arena, &self->fuser->added_states, fused));
  FLOE_AT(&self->fuser->added_states, fused) = state;
  return FLOE_OK;
}

static floe_status build_part(const part *self) {
  draft program;
  program.source = (floe_element_program_source){.instructions = program.instructions,
                                                 .output_types = program.output_types,
                                                 .outputs = program.outputs};
  draft_inputs(self, &program);
  draft_members(self, &program);
  if (program.source.instruction_count < 2 || !program.source.output_count) {
    return FLOE_OK;
  }
  floe_node *fused;
  FLOE_TRY(floe_build_element_program(&program.source, program.inputs, program.nodes, &fused));
  FLOE_TRY(inherit_waits(&program, fused));
  return replace_members(self, &program, fused);
}

// What a member needs: other members, and outer values that may be dead.
typedef struct {
  member_set members;
  uint64_t guards[2];
} needs;

typedef struct {
  const void *keys[2 * 64];
  int count;
} guard_list;

_Static_assert(MAX_EDGES + 2 * MAX_MEMBERS <= 2 * 64, "each outer edge of a part has a bit");

// All results of a node are dead together, but for those of a Switch.
static void add_guard(guard_list *guards, const floe_value *value, needs *needed) {
  const void *key = floe_node_flow_role(value->node) ? (const void *)value : value->node;
  int index = 0;
  while (index < guards->count && guards->keys[index] != key) {
    index++;
  }
  guards->keys[index] = key;
  guards->count += index == guards->count;
  needed->guards[index / 64] |= UINT64_C(1) << index % 64;
}

// A program is dead if any input is. So a result that would outlive some input must be made by a
// program of its own, which this gives; else nothing.
static member_set find_survivor(const part *self) {
  needs all[MAX_MEMBERS] = {0};
  guard_list guards = {0};
  floe_nodes members = self->group->members;
  for (size_t i = 0; i < members.count; i++) {
    all[i].members = (member_set)1 << i;
    for (int k = 0; (self->members >> i & 1) && k < floe_node_edge_count(members.items[i]); k++) {
      const floe_value *value = floe_node_edge(members.items[i], k)->value;
      const node_state *source = state_of(self->fuser, value->node);
      if (holds(self, value->node)) {
        all[i].members |= all[source->position].members;
        all[i].guards[0] |= all[source->position].guards[0];
        all[i].guards[1] |= all[source->position].guards[1];
      } else if (source->may_be_dead) {
        add_guard(&guards, value, &all[i]);
      }
    }
  }
  for (size_t i = 0; i < members.count; i++) {
    int met = __builtin_popcountll(all[i].guards[0]) + __builtin_popcountll(all[i].guards[1]);
    if ((self->members >> i & 1) && met < guards.count && is_seen_outside(self, members.items[i])) {
      return all[i].members;
    }
  }
  return 0;
}

static floe_status fuse_part(part self) {
  for (member_set first; (first = find_survivor(&self)); self.members &= ~first) {
    FLOE_TRY(fuse_part((part){self.fuser, self.group, first}));
  }
  return build_part(&self);
}

static floe_status find_groups(floe_compilation *compilation, fuser *self, floe_nodes order) {
  for (size_t i = 0; i < order.count; i++) {
    node_state *state = state_of(self, order.items[i]);
    state->is_fusible =
        find_instruction(&compilation->context->scratch, order.items[i], &state->instruction);
    stage_early(self, order.items[i]);
  }
  for (size_t i = order.count; i-- > 0;) {
    stage_late(self, order.items[i]);
  }
  for (size_t i = 0; i < order.count; i++) {
    connect(self, order.items[i]);
  }
  for (size_t i = 0; i < order.count; i++) {
    if (state_of(self, order.items[i])->is_fusible) {
      FLOE_TRY(join_group(self, order.items[i]));
    }
  }
  return FLOE_OK;
}

static bool has_elementwise_pair(const floe_graph *graph) {
  FLOE_EACH_NODE (node, graph) {
    for (int i = 0; i < node->input_count && floe_node_is_elementwise(node); i++) {
      if (floe_node_is_elementwise(floe_node_input(node, i)->node)) {
        return true;
      }
    }
  }
  return false;
}

static floe_status fuse_graph(floe_compilation *compilation, floe_graph *graph) {
  if (!has_elementwise_pair(graph)) {
    return FLOE_OK;
  }
  fuser self = {&compilation->scratch, .id_limit = graph->id_limit};
  floe_nodes order;
  FLOE_TRY(floe_compilation_infer(compilation));
  FLOE_TRY(floe_graph_order(graph, self.arena, &order));
  FLOE_TRY(FLOE_NEW(self.arena, self.states, (size_t)self.id_limit));
  FLOE_TRY(find_groups(compilation, &self, order));
  for (size_t i = 0; i < self.groups.count; i++) {
    const group *next = self.groups.items[i];
    member_set all = ((member_set)1 << next->members.count) - 1;
    if (all > 1) {
      FLOE_TRY(fuse_part((part){&self, next, all}));
    }
  }
  return FLOE_OK;
}

floe_status floe_fuse_elementwise(floe_compilation *compilation) {
  return floe_each_graph(compilation, fuse_graph);
}

// From a graph to a program: gives every value a slot, and finds where each is last needed.

#include "ops/control/branch.h"
#include "runtime/program.h"
#include "runtime/schedule.h"

#define NONE INT32_MIN

typedef struct {
  int results; // As a step's operand.
  int token;
  int *feeds; // For each result, its feed's slot or NONE. NULL if none is fed.
  bool may_be_dead;
} node_slots;

typedef struct {
  floe_program *program;
  floe_linker *linker;
  floe_arena *arena;
  floe_arena *scratch;
  floe_nodes *unknown;
  node_slots *nodes;
  floe_slots last_reader; // For each slot, a step; or NONE for one that is dropped some other way.
  FLOE_VECTOR(floe_loop *) open_loops;
  floe_nodes waiting_enters;
} compiler;

static int feed_slot(const compiler *self, const floe_value *value) {
  const int *feeds = self->nodes[value->node->id].feeds;
  return feeds ? feeds[value->index] : NONE;
}

// A fed placeholder has nothing left to wait for.
static bool is_fed(const floe_use *edge, const void *argument) {
  const compiler *self = argument;
  const floe_node *source = edge->value->node;
  if (edge->value->index == FLOE_CONTROL) {
    return self->nodes[source->id].feeds && !source->input_count;
  }
  return feed_slot(self, edge->value) != NONE;
}

static int slot_of(const compiler *self, const floe_value *value) {
  int fed = feed_slot(self, value);
  return fed != NONE ? fed : self->nodes[value->node->id].results + value->index;
}

static floe_status add_slots(compiler *self, int count, int step, int *first) {
  *first = (int)self->last_reader.count;
  FLOE_REQUIRE(count < INT32_MAX - *first, "the graph has too many values");
  for (int i = 0; i < count; i++) {
    FLOE_TRY(FLOE_PUSH(self->scratch, &self->last_reader, step));
  }
  return FLOE_OK;
}

static floe_status place_feeds(compiler *self, floe_values feeds) {
  for (size_t i = 0; i < feeds.count; i++) {
    const floe_node *node = feeds.items[i]->node;
    int **slots = &self->nodes[node->id].feeds;
    if (!*slots) {
      FLOE_TRY(FLOE_NEW(self->scratch, *slots, (size_t)node->output_count));
      for (int k = 0; k < node->output_count; k++) {
        (*slots)[k] = NONE;
      }
    }
    FLOE_REQUIRE((*slots)[feeds.items[i]->index] == NONE, "'%s' is fed twice", node->name);
    FLOE_TRY(add_slots(self, 1, -1, &(*slots)[feeds.items[i]->index]));
  }
  return FLOE_OK;
}

// A constant that waits for nothing needs no step.
static floe_tensor *free_constant(const floe_node *node) {
  return node->output_count == 1 && !node->control_count ? floe_value_constant(node->outputs)
                                                         : NULL;
}

// Slots are given out before any step is made, since a Merge reads a NextIteration that comes
// later.
static floe_status place_results(compiler *self, const floe_node *node, int step) {
  node_slots *slots = &self->nodes[node->id];
  floe_flow_role role = floe_node_flow_role(node);
  slots->token = NONE;
  slots->may_be_dead = role != FLOE_FLOW_NONE;
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    const floe_use *edge = floe_node_edge(node, i);
    slots->may_be_dead |= !is_fed(edge, self) && (floe_node_is_next_iteration(edge->value->node) ||
                                                  self->nodes[edge->value->node->id].may_be_dead);
  }
  if (free_constant(node)) {
    slots->results = ~(int)self->program->constants.count;
    return FLOE_PUSH(self->arena, &self->program->constants, free_constant(node));
  }
  FLOE_TRY(add_slots(self, node->output_count, step, &slots->results));
  // What crosses a frame's border is live just when its value is.
  if (role == FLOE_FLOW_ENTER || role == FLOE_FLOW_EXIT || role == FLOE_FLOW_NEXT) {
    slots->token = slots->results;
    return FLOE_OK;
  }
  return slots->may_be_dead && node->control.uses ? add_slots(self, 1, step, &slots->token)
                                                  : FLOE_OK;
}

static void note_read(compiler *self, floe_step *step, int position, int slot) {
  step->operands[position] = slot;
  if (slot >= 0 && self->last_reader.items[slot] != NONE) {
    self->last_reader.items[slot] = (int)(step - self->program->steps);
  }
}

static floe_status connect_step(compiler *self, floe_step *step, const floe_node *node) {
  FLOE_TRY(FLOE_NEW(self->arena, step->operands, (size_t)floe_node_edge_count(node)));
  step->operand_count = node->input_count;
  for (int i = 0; i < node->input_count; i++) {
    note_read(self, step, i, slot_of(self, floe_node_input(node, i)));
  }
  bool can_die = step->kind == FLOE_STEP_KERNEL || step->kind == FLOE_STEP_PASS;
  for (int i = 0; can_die && i < node->control_count; i++) {
    int token = self->nodes[floe_node_control(node, i)->id].token;
    if (!is_fed(&node->controls[i], self) && token != NONE) {
      note_read(self, step, node->input_count + step->wait_count++, token);
    }
  }
  self->program->widest = FLOE_MAX(self->program->widest, node->input_count);
  return FLOE_OK;
}

static floe_status join_loop(compiler *self, floe_step *step, floe_node *node) {
  floe_flow_role role = floe_node_flow_role(node);
  if (role == FLOE_FLOW_NEXT) {
    floe_carry carry = {.to = step->results};
    FLOE_TRY(add_slots(self, 1, NONE, &carry.from));
    step->results = carry.from;
    floe_loop *loop = self->open_loops.items[self->open_loops.count - 1];
    return FLOE_PUSH(self->arena, &loop->carries, carry);
  }
  if (role == FLOE_FLOW_ENTER && floe_node_flag(node, "is_constant", false)) {
    self->last_reader.items[step->results] = NONE;
    return FLOE_PUSH(self->scratch, &self->waiting_enters, node);
  }
  return FLOE_OK;
}

static floe_status add_step(compiler *self, floe_node *node) {
  static const floe_step_kind kinds[] = {[FLOE_FLOW_MERGE] = FLOE_STEP_MERGE,
                                         [FLOE_FLOW_ENTER] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_EXIT] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_NEXT] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_TRIGGER] = FLOE_STEP_TRIGGER};
  floe_step *step = &self->program->steps[self->program->step_count++];
  const node_slots *slots = &self->nodes[node->id];
  step->kind = kinds[floe_node_flow_role(node)];
  step->results = slots->results;
  step->token = slots->token == NONE || step->kind == FLOE_STEP_PASS ? -1 : slots->token;
  FLOE_TRY(connect_step(self, step, node));
  FLOE_TRY(join_loop(self, step, node));
  const floe_op *op = floe_op_of(node);
  if (!op || !op->evaluate) {
    return FLOE_PUSH(self->arena, self->unknown, node);
  }
  return floe_kernel_prepare(node, self->linker, self->arena, &step->kernel);
}

// A loop starts right after the last of its Enter nodes, so that one names its frame.
static floe_status start_loop(compiler *self, const floe_node *last_enter) {
  floe_loop *loop;
  FLOE_TRY(FLOE_NEW(self->arena, loop, 1));
  loop->first_step = self->program->step_count;
  const char *name = floe_node_text(last_enter, "frame_name", "");
  size_t kept = 0;
  for (size_t i = 0; i < self->waiting_enters.count; i++) {
    floe_node *enter = self->waiting_enters.items[i];
    if (floe_text_equal(floe_node_text(enter, "frame_name", ""), name)) {
      FLOE_TRY(FLOE_PUSH(self->arena, &loop->invariants, self->nodes[enter->id].results));
    } else {
      self->waiting_enters.items[kept++] = enter;
    }
  }
  self->waiting_enters.count = kept;
  return FLOE_PUSH(self->scratch, &self->open_loops, loop);
}

static floe_status add_steps(compiler *self, floe_schedule schedule) {
  floe_program *program = self->program;
  int step_count = 0;
  for (size_t i = 0; i < schedule.count; i++) {
    const floe_node *node = schedule.items[i].node;
    FLOE_TRY(node ? place_results(self, node, step_count) : FLOE_OK);
    step_count += node ? !free_constant(node) : !schedule.items[i].starts_loop;
  }
  FLOE_TRY(FLOE_NEW(self->arena, program->steps, (size_t)step_count));
  for (size_t i = 0; i < schedule.count; i++) {
    floe_node *node = schedule.items[i].node;
    if (node) {
      FLOE_TRY_AT(node, free_constant(node) ? FLOE_OK : add_step(self, node));
    } else if (schedule.items[i].starts_loop) {
      FLOE_TRY(start_loop(self, schedule.items[i - 1].node));
    } else {
      floe_loop *loop = self->open_loops.items[--self->open_loops.count];
      program->steps[program->step_count++] = (floe_step){FLOE_STEP_REPEAT, .loop = loop};
    }
  }
  return FLOE_OK;
}

// An operand that a step reads twice is not the op's to change.
static void mark_dying(const compiler *self, floe_step *step) {
  int index = (int)(step - self->program->steps);
  for (int i = 0; i < FLOE_MIN(step->operand_count, 64); i++) {
    int slot = step->operands[i];
    int reads = 0;
    for (int k = 0; slot >= 0 && k < step->operand_count; k++) {
      reads += step->operands[k] == slot;
    }
    step->dying |= (uint64_t)(reads == 1 && self->last_reader.items[slot] == index) << i;
  }
}

static floe_status plan_drops(compiler *self) {
  floe_program *program = self->program;
  const int *last_reader = self->last_reader.items;
  for (int slot = 0; slot < program->slot_count; slot++) {
    if (last_reader[slot] >= 0) {
      program->steps[last_reader[slot]].drop_count++;
    } else if (last_reader[slot] != NONE) {
      FLOE_TRY(FLOE_PUSH(self->arena, &program->unused_feeds, slot));
    }
  }
  for (size_t i = 0; i < program->step_count; i++) {
    floe_step *step = &program->steps[i];
    FLOE_TRY(FLOE_NEW(self->arena, step->drops, (size_t)step->drop_count));
    step->drop_count = 0;
    step->gives_index = step->kind == FLOE_STEP_MERGE && last_reader[step->results + 1] != (int)i;
    mark_dying(self, step);
  }
  for (int slot = 0; slot < program->slot_count; slot++) {
    if (last_reader[slot] >= 0) {
      floe_step *step = &program->steps[last_reader[slot]];
      step->drops[step->drop_count++] = slot;
    }
  }
  return FLOE_OK;
}

static floe_status find_roots(compiler *self, floe_nodes *roots) {
  const floe_plan_request *request = &self->program->request;
  for (size_t i = 0; i < request->targets.count; i++) {
    floe_use wait = {&request->targets.items[i]->control};
    FLOE_TRY(is_fed(&wait, self) ? FLOE_OK : FLOE_PUSH(self->scratch, roots, wait.value->node));
  }
  for (size_t i = 0; i < request->fetches.count; i++) {
    floe_use read = {request->fetches.items[i]};
    FLOE_TRY(is_fed(&read, self) ? FLOE_OK : FLOE_PUSH(self->scratch, roots, read.value->node));
  }
  return FLOE_OK;
}

floe_status floe_program_lay_out(floe_program *program, floe_linker *linker, floe_arena *arena,
                                 floe_nodes *unknown) {
  const floe_plan_request *request = &program->request;
  FLOE_SCOPED_ARENA(scratch);
  compiler self = {program, linker, arena, &scratch, unknown};
  floe_nodes roots = {0};
  floe_schedule schedule;
  FLOE_TRY(FLOE_NEW(&scratch, self.nodes, (size_t)request->graph->id_limit));
  FLOE_TRY(place_feeds(&self, request->feeds));
  FLOE_TRY(find_roots(&self, &roots));
  FLOE_TRY(floe_schedule_graph(request->graph, roots, is_fed, &self, &scratch, &schedule));
  FLOE_TRY(add_steps(&self, schedule));
  for (size_t i = 0; i < request->fetches.count; i++) {
    int slot = slot_of(&self, request->fetches.items[i]);
    FLOE_TRY(FLOE_PUSH(arena, &program->fetches, slot));
    if (slot >= 0) {
      self.last_reader.items[slot] = NONE;
    }
  }
  program->slot_count = (int)self.last_reader.count;
  return plan_drops(&self);
}

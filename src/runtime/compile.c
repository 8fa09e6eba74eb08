// From a graph to a program: gives every value a slot, and finds where each is last needed.

#include "ops/control/branch.h"
#include "runtime/invariants.h"
#include "runtime/program.h"

#define NONE INT32_MIN
// In place of a last reader: the slot lasts through all iterations of a While.
#define KEPT (NONE + 1)
// In place of a last reader: no step reads the feed.
#define UNREAD (-1)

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
  size_t invariant_count; // The schedule starts with these events.
  int first_varying_slot;
  floe_step *open_fork;
  int first_forked_slot; // The first that its tasks fill.
} compiler;

// Whether a slot with this last reader is emptied as soon as that has run.
static bool dies_with_reader(int last_reader) {
  return last_reader != NONE && last_reader != KEPT;
}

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
    int reader = floe_argument_is_invariant(node->graph, i) ? KEPT : UNREAD;
    FLOE_TRY(add_slots(self, 1, reader, &(*slots)[feeds.items[i]->index]));
  }
  return FLOE_OK;
}

// A constant that waits for nothing needs no step.
static floe_tensor *stepless_constant(const floe_node *node) {
  return node->output_count == 1 && !node->control_count ? floe_value_constant(node->outputs)
                                                         : NULL;
}

// A node at the border of a TF1 loop has run just when its result is live, so that serves as its
// token.
static bool token_is_result(const floe_node *node) {
  floe_flow_role role = floe_node_flow_role(node);
  return role == FLOE_FLOW_ENTER || role == FLOE_FLOW_EXIT || role == FLOE_FLOW_NEXT;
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
  if (stepless_constant(node)) {
    slots->results = ~(int)self->program->constants.count;
    return FLOE_PUSH(self->arena, &self->program->constants, stepless_constant(node));
  }
  FLOE_TRY(add_slots(self, node->output_count, step, &slots->results));
  if (token_is_result(node)) {
    slots->token = slots->results;
    return FLOE_OK;
  }
  return slots->may_be_dead && node->control.uses ? add_slots(self, 1, step, &slots->token)
                                                  : FLOE_OK;
}

// Whether only the first iteration of a While fills the slot.
static bool is_hoisted(const compiler *self, int slot) {
  return slot >= (int)self->program->request.feeds.count && slot < self->first_varying_slot;
}

static floe_status note_read(compiler *self, floe_step *step, int position, int slot) {
  step->operands[position] = slot;
  if (slot < 0) {
    return FLOE_OK;
  }
  floe_program *program = self->program;
  int *last_reader = &self->last_reader.items[slot];
  bool is_shared = self->open_fork && slot < self->first_forked_slot;
  if (is_hoisted(self, slot) && step >= program->steps + program->first_varying_step) {
    *last_reader = KEPT;
  } else if (dies_with_reader(*last_reader)) {
    *last_reader = (int)((is_shared ? self->open_fork : step) - program->steps);
  }
  return is_shared ? FLOE_PUSH(self->arena, &self->open_fork->fork->inputs, slot) : FLOE_OK;
}

static floe_status connect_step(compiler *self, floe_step *step, const floe_node *node) {
  FLOE_TRY(FLOE_NEW(self->arena, step->operands, (size_t)floe_node_edge_count(node)));
  step->operand_count = node->input_count;
  for (int i = 0; i < node->input_count; i++) {
    FLOE_TRY(note_read(self, step, i, slot_of(self, floe_node_input(node, i))));
  }
  bool can_die = step->kind != FLOE_STEP_MERGE && step->kind != FLOE_STEP_TRIGGER;
  for (int i = 0; can_die && i < node->control_count; i++) {
    int token = self->nodes[floe_node_control(node, i)->id].token;
    if (!is_fed(&node->controls[i], self) && token != NONE) {
      FLOE_TRY(note_read(self, step, node->input_count + step->wait_count++, token));
    }
  }
  self->program->max_operands = FLOE_MAX(self->program->max_operands, node->input_count);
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

static floe_step_kind kind_of(const floe_node *node) {
  static const floe_step_kind kinds[] = {[FLOE_FLOW_MERGE] = FLOE_STEP_MERGE,
                                         [FLOE_FLOW_ENTER] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_EXIT] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_NEXT] = FLOE_STEP_PASS,
                                         [FLOE_FLOW_TRIGGER] = FLOE_STEP_TRIGGER};
  if (floe_node_has_trait(node, FLOE_OP_ALIASES) && node->input_count == 1 &&
      node->output_count == 1 && floe_node_input(node, 0)->dtype == node->outputs[0].dtype &&
      floe_node_flow_role(node) != FLOE_FLOW_MERGE) {
    return FLOE_STEP_PASS;
  }
  return floe_node_is(node, "Switch") ? FLOE_STEP_SWITCH : kinds[floe_node_flow_role(node)];
}

static floe_status add_step(compiler *self, floe_node *node) {
  floe_step *step = &self->program->steps[self->program->step_count++];
  const node_slots *slots = &self->nodes[node->id];
  step->kind = kind_of(node);
  step->results = slots->results;
  step->token = slots->token == NONE || token_is_result(node) ? -1 : slots->token;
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

static floe_status start_fork(compiler *self, int first_slot) {
  self->open_fork = &self->program->steps[self->program->step_count++];
  self->open_fork->kind = FLOE_STEP_FORK;
  self->first_forked_slot = first_slot;
  FLOE_TRY(FLOE_NEW(self->arena, self->open_fork->fork, 1));
  self->open_fork->fork->starts[0] = self->program->step_count;
  return FLOE_OK;
}

// `first_slot` is the first that the event or a later one fills.
static floe_status add_event(compiler *self, const floe_event *event, int first_slot) {
  floe_program *program = self->program;
  switch (event->kind) {
  case FLOE_EVENT_NODE:
    if (!stepless_constant(event->node)) {
      FLOE_TRY_AT(event->node, add_step(self, event->node));
    }
    break;
  case FLOE_EVENT_LOOP:
    return start_loop(self, event[-1].node);
  case FLOE_EVENT_REPEAT:
    program->steps[program->step_count++] =
        (floe_step){FLOE_STEP_REPEAT, .loop = self->open_loops.items[--self->open_loops.count]};
    break;
  case FLOE_EVENT_FORK:
    return start_fork(self, first_slot);
  case FLOE_EVENT_TASK:
  case FLOE_EVENT_JOIN:
    self->open_fork->fork->starts[++self->open_fork->fork->task_count] = program->step_count;
    self->open_fork = event->kind == FLOE_EVENT_JOIN ? NULL : self->open_fork;
    break;
  }
  return FLOE_OK;
}

static floe_status add_steps(compiler *self, floe_schedule schedule) {
  floe_program *program = self->program;
  int *first_slots;
  int step_count = 0;
  FLOE_TRY(FLOE_NEW(self->scratch, first_slots, schedule.count));
  for (size_t i = 0; i < schedule.count; i++) {
    const floe_node *node = schedule.items[i].node;
    floe_event_kind kind = schedule.items[i].kind;
    first_slots[i] = (int)self->last_reader.count;
    if (node) {
      FLOE_TRY(place_results(self, node, step_count));
    }
    step_count +=
        node ? !stepless_constant(node) : kind == FLOE_EVENT_REPEAT || kind == FLOE_EVENT_FORK;
    if (i < self->invariant_count) {
      program->first_varying_step = (size_t)step_count;
      self->first_varying_slot = (int)self->last_reader.count;
    }
  }
  FLOE_TRY(FLOE_NEW(self->arena, program->steps, (size_t)step_count));
  for (size_t i = 0; i < schedule.count; i++) {
    FLOE_TRY(add_event(self, &schedule.items[i], first_slots[i]));
  }
  return FLOE_OK;
}

// From the last to the first, since a slot that is fetched twice is emptied the second time.
static floe_status add_fetches(compiler *self) {
  floe_program *program = self->program;
  const floe_plan_request *request = &program->request;
  size_t count = request->fetches.count;
  FLOE_TRY(FLOE_NEW(self->arena, program->fetches.items, count));
  program->fetches.count = count;
  for (size_t i = count; i-- > 0;) {
    floe_fetch *fetch = &program->fetches.items[i];
    *fetch =
        (floe_fetch){request->fetches.items[i], (int)i, slot_of(self, request->fetches.items[i])};
    if (fetch->slot >= 0) {
      int *last_reader = &self->last_reader.items[fetch->slot];
      fetch->empties_slot = dies_with_reader(*last_reader) && !is_hoisted(self, fetch->slot);
      *last_reader = *last_reader == KEPT || is_hoisted(self, fetch->slot) ? KEPT : NONE;
    }
  }
  for (size_t i = 0; i < count; i++) {
    bool stays = program->fetches.items[i].slot == (int)i && self->last_reader.items[i] == KEPT &&
                 i < request->feeds.count;
    if (!stays) {
      FLOE_TRY(FLOE_PUSH(self->arena, &program->carried, program->fetches.items[i]));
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
    } else if (last_reader[slot] == KEPT) {
      FLOE_TRY(FLOE_PUSH(self->arena, &program->kept, slot));
    }
    floe_slots *feeds = last_reader[slot] == UNREAD ? &program->unused_feeds : &program->used_feeds;
    if (slot < (int)program->request.feeds.count) {
      FLOE_TRY(FLOE_PUSH(self->arena, feeds, slot));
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
    if (!is_fed(&wait, self)) {
      FLOE_TRY(FLOE_PUSH(self->scratch, roots, wait.value->node));
    }
  }
  for (size_t i = 0; i < request->fetches.count; i++) {
    floe_use read = {request->fetches.items[i]};
    if (!is_fed(&read, self)) {
      FLOE_TRY(FLOE_PUSH(self->scratch, roots, read.value->node));
    }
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
  FLOE_TRY(floe_schedule_parallel_loops(request->graph, &scratch, &schedule));
  FLOE_TRY(floe_schedule_invariants(request->graph, &scratch, &schedule, &self.invariant_count));
  FLOE_TRY(add_steps(&self, schedule));
  FLOE_TRY(add_fetches(&self));
  program->slot_count = (int)self.last_reader.count;
  return plan_drops(&self);
}

// Nodes are sorted into levels, each as early as its inputs allow. Loops get odd levels, and nearly
// all other nodes even ones. What reads a loop's result is on a later level than the loop, so the
// loops of one level need nothing of each other, and become the tasks of one fork.

#include "runtime/parallel_loops.h"

#include <stdlib.h>

#include "ops/control/branch.h"
#include "ops/control/function.h"

typedef struct {
  int level;
  int task;
} place;

typedef struct {
  place place;
  size_t index;
} entry;

typedef struct {
  const floe_schedule *schedule;
  entry *entries; // One for each event.
  entry **by_node;
  int *loop_counts; // For each level.
  bool has_fork;
} planner;

static int round_up_to_even(int level) {
  return level + level % 2;
}

// The first even level in which all inputs of the events [begin, end) are there.
static int ready_level(const planner *self, size_t begin, size_t end) {
  int level = 0;
  for (size_t i = begin; i < end; i++) {
    const floe_node *node = self->schedule->items[i].node;
    for (int k = 0; node && k < floe_node_edge_count(node); k++) {
      const entry *source = self->by_node[floe_node_edge(node, k)->value->node->id];
      level = source ? FLOE_MAX(level, round_up_to_even(source->place.level)) : level;
    }
  }
  return level;
}

static void assign(planner *self, size_t index, place where) {
  const floe_node *node = self->schedule->items[index].node;
  self->entries[index] = (entry){where, index};
  if (node) {
    self->by_node[node->id] = &self->entries[index];
  }
}

// A node that stacks a loop's tensor list, or computes a size for that, joins the loop's task,
// since that thread's cache holds the elements. All its latest inputs must come from that one task.
static place place_node(const planner *self, size_t index) {
  const floe_node *node = self->schedule->items[index].node;
  place where = {ready_level(self, index, index + 1)};
  const place *task = NULL;
  bool handles_lists = node->output_count == 1 && node->outputs[0].dtype == FLOE_INT32;
  for (int k = 0; k < floe_node_edge_count(node); k++) {
    const floe_value *value = floe_node_edge(node, k)->value;
    const entry *source = self->by_node[value->node->id];
    handles_lists |= floe_dtype_is(value->dtype, FLOE_KIND_HANDLE);
    if (source && source->place.level >= where.level - 1) {
      if (source->place.level == where.level || (task && task->task != source->place.task)) {
        return where;
      }
      task = &source->place;
    }
  }
  return task && handles_lists && !floe_node_call_form(node) && !floe_node_flow_role(node) ? *task
                                                                                           : where;
}

// The Enter nodes of a TF1 loop go with it.
static void assign_loop(planner *self, size_t begin, size_t end) {
  int level = ready_level(self, begin, end) + 1;
  place where = {level, self->loop_counts[level]++ % FLOE_MAX_TASKS};
  self->has_fork |= where.task > 0;
  for (size_t i = begin; i < end; i++) {
    const floe_node *node = self->schedule->items[i].node;
    assign(self, i, where);
    for (int k = 0; node && k < floe_node_edge_count(node); k++) {
      const floe_node *source = floe_node_edge(node, k)->value->node;
      if (self->by_node[source->id] && floe_node_flow_role(source) == FLOE_FLOW_ENTER) {
        self->by_node[source->id]->place = where;
      }
    }
  }
}

// The event after the TF1 loop that starts at `index`, or after a single node there.
static size_t end_of_loop(const floe_schedule *schedule, size_t index) {
  int depth = 0;
  do {
    const floe_event *event = &schedule->items[index++];
    depth += (event->kind == FLOE_EVENT_LOOP) - (event->kind == FLOE_EVENT_REPEAT);
  } while (depth);
  return index;
}

static bool is_loop(const floe_event *event) {
  return !event->node || floe_node_call_form(event->node) == FLOE_CALLS_LOOP;
}

static int compare_entries(const void *a, const void *b) {
  const entry *first = a;
  const entry *second = b;
  if (first->place.level != second->place.level) {
    return first->place.level - second->place.level;
  }
  int tasks = first->place.task - second->place.task;
  return tasks ? tasks : (first->index > second->index) - (first->index < second->index);
}

static floe_status reorder(const planner *self, floe_arena *arena, floe_schedule *ordered) {
  size_t count = self->schedule->count;
  qsort(self->entries, count, sizeof *self->entries, compare_entries);
  for (const entry *at = self->entries; at < self->entries + count; at++) {
    bool is_forked = self->loop_counts[at->place.level] > 1;
    bool starts_task = at == self->entries || at[-1].place.level != at->place.level ||
                       at[-1].place.task != at->place.task;
    bool ends_level = at + 1 == self->entries + count || at[1].place.level != at->place.level;
    if (is_forked && starts_task) {
      floe_event_kind kind = at->place.task ? FLOE_EVENT_TASK : FLOE_EVENT_FORK;
      FLOE_TRY(FLOE_PUSH(arena, ordered, (floe_event){.kind = kind}));
    }
    FLOE_TRY(FLOE_PUSH(arena, ordered, self->schedule->items[at->index]));
    if (is_forked && ends_level) {
      FLOE_TRY(FLOE_PUSH(arena, ordered, (floe_event){.kind = FLOE_EVENT_JOIN}));
    }
  }
  return FLOE_OK;
}

floe_status floe_schedule_parallel_loops(const floe_graph *graph, floe_arena *arena,
                                         floe_schedule *schedule) {
  size_t loops = 0;
  for (size_t i = 0; i < schedule->count; i++) {
    loops += is_loop(&schedule->items[i]);
  }
  if (loops < 2) {
    return FLOE_OK;
  }
  planner self = {schedule};
  FLOE_TRY(FLOE_NEW(arena, self.entries, schedule->count));
  FLOE_TRY(FLOE_NEW(arena, self.by_node, (size_t)graph->id_limit));
  FLOE_TRY(FLOE_NEW(arena, self.loop_counts, 2 * loops + 1));
  for (size_t i = 0, end; i < schedule->count; i = end) {
    end = end_of_loop(schedule, i);
    if (is_loop(&schedule->items[i])) {
      assign_loop(&self, i, end);
    } else {
      assign(&self, i, place_node(&self, i));
    }
  }
  floe_schedule ordered = {0};
  if (self.has_fork) {
    FLOE_TRY(reorder(&self, arena, &ordered));
  }
  *schedule = self.has_fork ? ordered : *schedule;
  return FLOE_OK;
}

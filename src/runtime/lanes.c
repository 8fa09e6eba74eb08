// Every node gets the earliest phase that its inputs allow: an odd one for a loop, and an even one
// for nearly all else. So the loops of one phase need nothing of each other.

#include "runtime/lanes.h"

#include <stdlib.h>

#include "ops/control/branch.h"
#include "ops/control/function.h"

typedef struct {
  int phase;
  int lane;
} place;

typedef struct {
  place place;
  size_t index;
} entry;

typedef struct {
  const floe_schedule *schedule;
  entry *entries; // One for each moment.
  entry **by_node;
  int *loop_counts; // For each phase.
  bool has_fork;
} planner;

// The first even phase in which all inputs of the moments [begin, end) are there.
static int ready_phase(const planner *self, size_t begin, size_t end) {
  int phase = 0;
  for (size_t i = begin; i < end; i++) {
    const floe_node *node = self->schedule->items[i].node;
    for (int k = 0; node && k < floe_node_edge_count(node); k++) {
      const entry *source = self->by_node[floe_node_edge(node, k)->value->node->id];
      phase = source ? FLOE_MAX(phase, source->place.phase + source->place.phase % 2) : phase;
    }
  }
  return phase;
}

static void settle(planner *self, size_t index, place where) {
  const floe_node *node = self->schedule->items[index].node;
  self->entries[index] = (entry){where, index};
  if (node) {
    self->by_node[node->id] = &self->entries[index];
  }
}

// What gathers a loop's list, or counts for that, goes on in the loop's lane, whose cache holds the
// elements.
static place place_node(const planner *self, size_t index) {
  const floe_node *node = self->schedule->items[index].node;
  place where = {ready_phase(self, index, index + 1)};
  const place *lane = NULL;
  bool follows = node->output_count == 1 && node->outputs[0].dtype == FLOE_INT32;
  for (int k = 0; k < floe_node_edge_count(node); k++) {
    const floe_value *value = floe_node_edge(node, k)->value;
    const entry *source = self->by_node[value->node->id];
    follows |= floe_dtype_is(value->dtype, FLOE_KIND_HANDLE);
    if (source && source->place.phase >= where.phase - 1) {
      if (source->place.phase == where.phase || (lane && lane->lane != source->place.lane)) {
        return where;
      }
      lane = &source->place;
    }
  }
  return lane && follows && !floe_node_call_form(node) && !floe_node_flow_role(node) ? *lane
                                                                                     : where;
}

// The Enter nodes of a TF1 loop go with it.
static void settle_loop(planner *self, size_t begin, size_t end) {
  int phase = ready_phase(self, begin, end) + 1;
  place where = {phase, self->loop_counts[phase]++ % FLOE_MAX_LANES};
  self->has_fork |= where.lane > 0;
  for (size_t i = begin; i < end; i++) {
    const floe_node *node = self->schedule->items[i].node;
    settle(self, i, where);
    for (int k = 0; node && k < floe_node_edge_count(node); k++) {
      const floe_node *source = floe_node_edge(node, k)->value->node;
      if (self->by_node[source->id] && floe_node_flow_role(source) == FLOE_FLOW_ENTER) {
        self->by_node[source->id]->place = where;
      }
    }
  }
}

static size_t end_of_loop(const floe_schedule *schedule, size_t index) {
  int depth = 0;
  do {
    const floe_moment *moment = &schedule->items[index++];
    depth += (moment->kind == FLOE_MOMENT_LOOP) - (moment->kind == FLOE_MOMENT_REPEAT);
  } while (depth);
  return index;
}

static bool is_loop(const floe_moment *moment) {
  return !moment->node || floe_node_call_form(moment->node) == FLOE_CALLS_LOOP;
}

static int compare_entries(const void *a, const void *b) {
  const entry *first = a;
  const entry *second = b;
  if (first->place.phase != second->place.phase) {
    return first->place.phase - second->place.phase;
  }
  int lanes = first->place.lane - second->place.lane;
  return lanes ? lanes : (first->index > second->index) - (first->index < second->index);
}

static floe_status reorder(const planner *self, floe_arena *arena, floe_schedule *ordered) {
  size_t count = self->schedule->count;
  qsort(self->entries, count, sizeof *self->entries, compare_entries);
  for (const entry *at = self->entries; at < self->entries + count; at++) {
    bool is_forked = self->loop_counts[at->place.phase] > 1;
    if (is_forked &&
        (at == self->entries || memcmp(&at[-1].place, &at->place, sizeof(place)) != 0)) {
      floe_moment_kind kind = at->place.lane ? FLOE_MOMENT_LANE : FLOE_MOMENT_FORK;
      FLOE_TRY(FLOE_PUSH(arena, ordered, (floe_moment){.kind = kind}));
    }
    FLOE_TRY(FLOE_PUSH(arena, ordered, self->schedule->items[at->index]));
    if (is_forked && (at + 1 == self->entries + count || at[1].place.phase != at->place.phase)) {
      FLOE_TRY(FLOE_PUSH(arena, ordered, (floe_moment){.kind = FLOE_MOMENT_JOIN}));
    }
  }
  return FLOE_OK;
}

floe_status floe_schedule_lanes(const floe_graph *graph, floe_arena *arena,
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
      settle_loop(&self, i, end);
    } else {
      settle(&self, i, place_node(&self, i));
    }
  }
  floe_schedule ordered = {0};
  if (self.has_fork) {
    FLOE_TRY(reorder(&self, arena, &ordered));
  }
  *schedule = self.has_fork ? ordered : *schedule;
  return FLOE_OK;
}

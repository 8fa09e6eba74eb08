#include "ops/nn/beam_search.h"

#include <math.h>

static const floe_beam_score impossible = {-INFINITY, -INFINITY, -INFINITY};

static double add_logarithms(double a, double b) {
  return a == -INFINITY || b == -INFINITY ? fmax(a, b) : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

// Puts `beam` in place of the root of a heap of `count` beams, whose root is the least likely.
static void replace_root(floe_beam **heap, size_t count, floe_beam *beam) {
  size_t hole = 0;
  for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
    child += child + 1 < count && heap[child + 1]->now.total < heap[child]->now.total;
    if (!(heap[child]->now.total < beam->now.total)) {
      break;
    }
    heap[hole] = heap[child];
  }
  heap[hole] = beam;
}

static bool has_room_for(const floe_beam_search *search, double total) {
  return total > -INFINITY &&
         ((int64_t)search->heap.count < search->width || total > search->heap.items[0]->now.total);
}

static floe_status admit(floe_beam_search *search, floe_beam *beam) {
  size_t hole = search->heap.count;
  if ((int64_t)hole == search->width) {
    search->heap.items[0]->now = impossible;
    replace_root(search->heap.items, hole, beam);
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_PUSH(search->arena, &search->heap, beam));
  floe_beam **heap = search->heap.items;
  for (; hole && beam->now.total < heap[(hole - 1) / 2]->now.total; hole = (hole - 1) / 2) {
    heap[hole] = heap[(hole - 1) / 2];
  }
  heap[hole] = beam;
  return FLOE_OK;
}

// A label can follow itself only after a blank.
static double odds_of_appending(const floe_beam *beam, int64_t label) {
  return label == beam->label ? beam->before.blank : beam->before.total;
}

static floe_status branch_out(floe_beam_search *search, floe_beam *beam, const double *logits) {
  memset(search->children, 0, (size_t)search->classes * sizeof(floe_beam *));
  for (floe_beam *child = beam->children; child; child = child->sibling) {
    search->children[child->label] = child;
  }
  for (int64_t label = 0; label < search->classes - 1; label++) {
    floe_beam *child = search->children[label];
    double total = logits[label] + odds_of_appending(beam, label);
    if (child && child->now.total != -INFINITY) {
      continue;
    }
    if (has_room_for(search, total)) {
      if (!child) {
        FLOE_TRY(FLOE_NEW(search->arena, child, 1));
        *child = (floe_beam){beam, NULL, beam->children, label, impossible};
        beam->children = child;
      }
      child->now = (floe_beam_score){total, -INFINITY, total};
      FLOE_TRY(admit(search, child));
    } else if (child) {
      child->before = impossible;
    }
  }
  return FLOE_OK;
}

floe_status floe_beam_search_start(floe_beam_search *search) {
  floe_beam *empty;
  FLOE_TRY(FLOE_NEW(search->arena, search->children, (size_t)search->classes));
  FLOE_TRY(FLOE_NEW(search->arena, empty, 1));
  *empty = (floe_beam){.label = -1, .now = {0, 0, -INFINITY}};
  return FLOE_PUSH(search->arena, &search->beams, empty);
}

static void normalize(double *logits, int64_t count) {
  double largest = -INFINITY;
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    largest = fmax(largest, logits[i]);
  }
  for (int64_t i = 0; i < count; i++) {
    sum += exp(logits[i] - largest);
  }
  double offset = largest + log(sum);
  for (int64_t i = 0; i < count; i++) {
    logits[i] -= offset;
  }
}

// Empties the heap into the list of beams.
static floe_status rank_beams(floe_beam_search *search) {
  floe_beam **heap = search->heap.items;
  for (size_t count = search->heap.count; count-- > 1;) {
    floe_beam *least = heap[0];
    replace_root(heap, count, heap[count]);
    heap[count] = least;
  }
  search->beams.count = 0;
  for (size_t i = 0; i < search->heap.count; i++) {
    FLOE_TRY(FLOE_PUSH(search->arena, &search->beams, heap[i]));
  }
  search->heap.count = 0;
  return FLOE_OK;
}

floe_status floe_beam_search_step(floe_beam_search *search, double *logits) {
  floe_beam **beams = search->beams.items;
  normalize(logits, search->classes);
  for (size_t i = 0; i < search->beams.count; i++) {
    beams[i]->before = beams[i]->now;
  }
  for (size_t i = 0; i < search->beams.count; i++) {
    floe_beam *beam = beams[i];
    if (beam->parent) {
      bool is_reached = beam->parent->now.total != -INFINITY;
      double fresh = is_reached ? odds_of_appending(beam->parent, beam->label) : -INFINITY;
      beam->now.label = add_logarithms(beam->now.label, fresh) + logits[beam->label];
    }
    beam->now.blank = beam->before.total + logits[search->classes - 1];
    beam->now.total = add_logarithms(beam->now.blank, beam->now.label);
    FLOE_TRY(admit(search, beam));
  }
  for (size_t i = 0; i < search->beams.count; i++) {
    bool has_hope = has_room_for(search, beams[i]->before.total);
    if (has_hope) {
      FLOE_TRY(branch_out(search, beams[i], logits));
    }
  }
  return rank_beams(search);
}

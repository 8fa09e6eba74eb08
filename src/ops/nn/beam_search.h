// The search for the likeliest labellings of a sequence under CTC, whose blank is the last class.

#pragma once

#include "base/arena.h"

// Logarithms of the probability of a labelling, in all and by how its paths end.
typedef struct floe_beam_odds {
  double total;
  double blank;
  double label;
} floe_beam_odds;

// A labelling: that of `parent`, and then `label`. The empty one has no parent.
typedef struct floe_beam {
  struct floe_beam *parent;
  struct floe_beam *children;
  struct floe_beam *sibling;
  int64_t label;
  floe_beam_odds before;
  floe_beam_odds now;
} floe_beam;

// The caller sets the first three members.
typedef struct floe_beam_search {
  floe_arena *arena;
  int64_t width;
  int64_t classes;
  FLOE_VECTOR(floe_beam *) beams; // Between steps, the likeliest first.
  FLOE_VECTOR(floe_beam *) heap;
  floe_beam **children; // Of one beam, by label.
} floe_beam_search;

FLOE_MUST_USE floe_status floe_beam_search_start(floe_beam_search *search);

// Takes in the logits of one step, and normalizes them in place.
FLOE_MUST_USE floe_status floe_beam_search_step(floe_beam_search *search, double *logits);

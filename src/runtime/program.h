// A program is a graph made ready to run: a list of steps, most of them one node's kernel, that
// read and write numbered slots. Only the runtime sees it.
//
// A slot holds one reference to a tensor, from the step that makes it to the last that reads it.
//
// In TF1's control flow, the values in a branch that is not taken are "dead". Here that is an empty
// slot. A step with a dead input is skipped, which leaves its results dead too. A control edge has
// no value, so where its source may be dead, that step fills a slot with a "token" to say it ran.

#pragma once

#include "ops/call.h"
#include "ops/kernel.h"
#include "runtime/parallel_loops.h"
#include "runtime/plan.h"

typedef enum floe_step_kind {
  FLOE_STEP_KERNEL,
  FLOE_STEP_SWITCH,  // A kernel that a plain scalar predicate can bypass.
  FLOE_STEP_MERGE,   // Passes on its first live operand.
  FLOE_STEP_PASS,    // Enter, Identity and their like: a live operand goes to `results`.
  FLOE_STEP_TRIGGER, // Live whatever it waits for.
  // These have no node.
  FLOE_STEP_REPEAT, // The end of a loop.
  FLOE_STEP_FORK,   // Runs the tasks that follow it.
} floe_step_kind;

typedef struct floe_slots {
  int *items;
  size_t count;
  size_t capacity;
} floe_slots;

// A NextIteration's value waits in `from` until the iteration ends.
typedef struct floe_carry {
  int from;
  int to;
} floe_carry;

typedef struct floe_loop {
  size_t first_step;
  FLOE_VECTOR(floe_carry) carries;
  floe_slots invariants; // They live until the loop ends.
} floe_loop;

typedef struct floe_fork {
  int task_count;
  size_t starts[FLOE_MAX_TASKS + 1]; // The first step of each task, and the one after the last.
  floe_slots inputs; // Tasks only read these. The fork drops those that no later step reads.
} floe_fork;

typedef struct floe_fetch {
  const floe_value *value;
  int index; // Among the results.
  int slot;
  bool empties_slot;
} floe_fetch;

typedef FLOE_VECTOR(floe_fetch) floe_fetches;

typedef struct floe_step {
  floe_step_kind kind;
  int results; // The slot of result 0. The others follow it.
  int token;   // The slot that says that it ran, for steps that wait for it; or -1.
  int operand_count;
  int wait_count;
  int drop_count;
  // The operands' slots, where ~n stands for constant n; then the tokens that it waits for.
  int *operands;
  int *drops;       // Slots that no later step reads.
  bool gives_index; // A Merge's second result is read or fetched.
  uint64_t dying;   // Bit i: no later step reads operand i, so the op may take it over.
  union {
    floe_loop *loop;
    floe_fork *fork;
  };
  floe_kernel kernel;
} floe_step;

typedef struct floe_program {
  floe_callee callee;
  floe_plan_request request;
  floe_step *steps;
  size_t step_count;
  int slot_count;   // The first are those of the feeds.
  int max_operands; // The most operands of any step.
  FLOE_VECTOR(floe_tensor *) constants;
  floe_slots unused_feeds;
  floe_slots used_feeds;
  floe_fetches fetches;
  // As the body of a While: the results that are not just their arguments, the step at which later
  // iterations start, and the slots that last from one iteration to the next.
  floe_fetches carried;
  size_t first_varying_step;
  floe_slots kept;
  floe_tensor *token; // What a live token's slot holds, without a reference.
} floe_program;

// Turns program->request into steps. A node that floe cannot run is added to `unknown`.
FLOE_MUST_USE floe_status floe_program_lay_out(floe_program *program, floe_linker *linker,
                                               floe_arena *arena, floe_nodes *unknown);

// A floe_callee's functions.
FLOE_MUST_USE floe_status floe_program_call(const floe_callee *callee, floe_context *context,
                                            floe_tensor **arguments, floe_tensor **results);
FLOE_MUST_USE floe_status floe_program_repeat(const floe_callee *callee,
                                              const floe_callee *condition, floe_context *context,
                                              floe_tensor **values);

// The contexts of a session that no run is using. Each run takes one and gives it back, so there
// are as many as there ever were runs at once, and all callables share their memory.

#pragma once

#include "ops/context.h"

typedef struct floe_context_stack {
  _Atomic(struct floe_idle_context *) top; // A lone caller only ever swaps this one.
  pthread_mutex_t lock;
  struct floe_idle_context *others;
} floe_context_stack;

void floe_context_stack_init(floe_context_stack *stack);
void floe_context_stack_destroy(floe_context_stack *stack);

// A context in `environment`, whose runtime must be the same each time. NULL if memory is short.
floe_context *floe_context_stack_take(floe_context_stack *stack,
                                      const floe_environment *environment);

void floe_context_stack_give_back(floe_context_stack *stack, floe_context *context);

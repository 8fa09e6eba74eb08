#include "session/contexts.h"

#include <stdlib.h>

typedef struct floe_idle_context {
  floe_context context; // First, so that a context leads here.
  struct floe_idle_context *next;
} idle_context;

void floe_context_stack_init(floe_context_stack *stack) {
  *stack = (floe_context_stack){0};
  pthread_mutex_init(&stack->lock, NULL);
}

static void free_list(idle_context *idle) {
  while (idle) {
    idle_context *next = idle->next;
    floe_context_close(&idle->context);
    free(idle);
    idle = next;
  }
}

void floe_context_stack_destroy(floe_context_stack *stack) {
  free_list(stack->top);
  free_list(stack->others);
  pthread_mutex_destroy(&stack->lock);
}

floe_context *floe_context_stack_take(floe_context_stack *stack,
                                      const floe_environment *environment) {
  idle_context *idle = atomic_exchange(&stack->top, NULL);
  if (!idle) {
    pthread_mutex_lock(&stack->lock);
    idle = stack->others;
    stack->others = idle ? idle->next : NULL;
    pthread_mutex_unlock(&stack->lock);
  }
  if (idle) {
    idle->context.environment = environment;
    return &idle->context;
  }
  idle = malloc(sizeof *idle);
  if (!idle) {
    return NULL;
  }
  floe_context_open(&idle->context, environment);
  return &idle->context;
}

void floe_context_stack_give_back(floe_context_stack *stack, floe_context *context) {
  idle_context *idle = (idle_context *)context;
  idle->next = NULL;
  idle_context *displaced = atomic_exchange(&stack->top, idle);
  if (displaced) {
    pthread_mutex_lock(&stack->lock);
    displaced->next = stack->others;
    stack->others = displaced;
    pthread_mutex_unlock(&stack->lock);
  }
}

// A plan is the program of a graph, and those of all functions that it calls.

#include <stdlib.h>

#include "ir/instantiate.h"
#include "ops/unsupported.h"
#include "platform/float_mode.h"
#include "runtime/program.h"

struct floe_plan {
  floe_linker linker;
  floe_arena arena;
  floe_module *module;
  floe_map by_function;
  FLOE_VECTOR(floe_program *) programs; // The graph's is first.
  floe_tensor *token;
};

static floe_status add_program(floe_plan *plan, const floe_function *function,
                               floe_program **program) {
  FLOE_TRY(FLOE_NEW(&plan->arena, *program, 1));
  (*program)->callee = (floe_callee){function, floe_program_call, floe_program_repeat};
  (*program)->token = plan->token;
  return FLOE_PUSH(&plan->arena, &plan->programs, *program);
}

static floe_status request_body(floe_arena *arena, floe_graph *body, floe_plan_request *request) {
  request->graph = body;
  for (size_t i = 0; i < body->arguments.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &request->feeds, body->arguments.items[i]->outputs));
  }
  for (int i = 0; i < body->returns->input_count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &request->fetches, floe_node_input(body->returns, i)));
  }
  for (int i = 0; i < body->returns->control_count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &request->targets, floe_node_control(body->returns, i)));
  }
  return FLOE_OK;
}

// Only notes the function, to be compiled in its turn: deep calls take no stack, and recursion
// ends.
static floe_status link_function(floe_linker *linker, const floe_function_ref *reference,
                                 const floe_callee **callee) {
  floe_plan *plan = (floe_plan *)linker;
  floe_function *function;
  FLOE_TRY(floe_module_function(plan->module, reference->name, &function));
  if (floe_function_is_generic(function)) {
    FLOE_TRY(floe_module_charge(plan->module, function));
    FLOE_TRY(floe_function_instantiate(plan->module, function, reference->attrs, &function));
  }
  floe_bytes name = floe_bytes_of(function->def.name);
  floe_program *program = floe_map_find(&plan->by_function, name);
  if (!program) {
    FLOE_TRY(add_program(plan, function, &program));
    FLOE_TRY(request_body(&plan->arena, function->body, &program->request));
    FLOE_TRY(floe_map_put(&plan->arena, &plan->by_function, name, program));
  }
  *callee = &program->callee;
  return FLOE_OK;
}

static floe_status refuse_ops(floe_nodes unknown) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_SCOPED_BUFFER(list);
  floe_map seen = {0};
  for (size_t i = 0; i < unknown.count; i++) {
    void **slot;
    floe_node *node = unknown.items[i];
    FLOE_TRY(floe_map_slot(&scratch, &seen, floe_bytes_of(floe_node_op(node)), &slot));
    if (!*slot) {
      floe_buffer_append_text(&list, i ? ", " : "");
      floe_describe_unsupported(&list, floe_node_op(node), node->name);
    }
    *slot = node;
  }
  return floe_fail(FLOE_UNSUPPORTED, "floe cannot run these ops: %s", floe_buffer_text(&list));
}

static floe_status copy_request(floe_arena *arena, const floe_plan_request *request,
                                floe_plan_request *copy) {
  copy->graph = request->graph;
  for (size_t i = 0; i < request->feeds.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &copy->feeds, request->feeds.items[i]));
  }
  for (size_t i = 0; i < request->fetches.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &copy->fetches, request->fetches.items[i]));
  }
  for (size_t i = 0; i < request->targets.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, &copy->targets, request->targets.items[i]));
  }
  return FLOE_OK;
}

static floe_status compile_all(floe_plan *plan, const floe_plan_request *request) {
  floe_program *main_program;
  floe_nodes unknown = {0};
  FLOE_TRY(floe_tensor_from(FLOE_BOOL, FLOE_SCALAR, &(bool){true}, &plan->token));
  FLOE_TRY(add_program(plan, NULL, &main_program));
  FLOE_TRY(copy_request(&plan->arena, request, &main_program->request));
  for (size_t i = 0; i < plan->programs.count; i++) {
    FLOE_TRY(floe_program_lay_out(plan->programs.items[i], &plan->linker, &plan->arena, &unknown));
  }
  return unknown.count ? refuse_ops(unknown) : FLOE_OK;
}

floe_status floe_plan_create(const floe_plan_request *request, floe_plan **plan) {
  floe_plan *created = calloc(1, sizeof *created);
  if (!created) {
    return floe_no_memory();
  }
  created->linker.link = link_function;
  created->module = request->graph->module;
  floe_status status = compile_all(created, request);
  if (status) {
    floe_plan_destroy(created);
    return status;
  }
  *plan = created;
  return FLOE_OK;
}

void floe_plan_destroy(floe_plan *plan) {
  if (plan) {
    floe_arena_free(&plan->arena);
    floe_tensor_release(plan->token);
    free(plan);
  }
}

static floe_status run_main(const floe_program *program, floe_context *context,
                            floe_tensor *const *feeds, floe_tensor **fetches) {
  floe_tensor **arguments;
  FLOE_TRY(FLOE_NEW(&context->scratch, arguments, program->request.feeds.count));
  for (size_t i = 0; i < program->request.feeds.count; i++) {
    arguments[i] = floe_tensor_retain(feeds[i]);
  }
  FLOE_TRY(floe_program_call(&program->callee, context, arguments, fetches));
  floe_status status = FLOE_OK;
  for (size_t i = 0; !status && i < program->fetches.count; i++) {
    status = floe_tensor_load(fetches[i]);
  }
  for (size_t i = 0; status && i < program->fetches.count; i++) {
    floe_tensor_clear(&fetches[i]);
  }
  return status;
}

floe_status floe_plan_run(const floe_plan *plan, floe_context *context, floe_tensor *const *feeds,
                          floe_tensor **fetches) {
  floe_arena mark = context->scratch;
  floe_float_mode callers_mode = floe_flush_subnormals();
  floe_threads_begin_run(context->machine.threads);
  floe_status status = run_main(plan->programs.items[0], context, feeds, fetches);
  floe_threads_end_run(context->machine.threads);
  floe_float_mode_set(callers_mode);
  floe_arena_rewind(&context->scratch, &mark);
  return status;
}

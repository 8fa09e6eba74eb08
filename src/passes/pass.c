#include "passes/pass.h"

#include "base/suggest.h"
#include "ir/order.h"
#include "passes/stale_notes.h"

static const floe_pass passes[] = {
    {"inline", floe_inline, "Inlines calls, and gives each branch and loop functions of its own",
     .keeps_shapes = true},
    {"follow-xla", floe_follow_xla,
     "Drops the checks that XLA ignores in the functions it compiles"},
    {"inline-compiled", floe_inline_compiled,
     "Inlines calls that are marked for XLA, where that changes nothing", .keeps_shapes = true},
    {"strip-annotations", floe_strip_annotations, "Drops devices, colocation and hints"},
    {"pin-defaults", floe_pin_defaults,
     "Gives each PlaceholderWithDefault that is not fed its default", .keeps_shapes = true},
    {"prune", floe_prune, "Removes what no output needs, and writes that nothing observes"},
    {"constant-fold", floe_constant_fold, "Evaluates ops on constants, and constant Switch nodes",
     true, .keeps_shapes = true},
    {"remove-identities", floe_remove_identities,
     "Removes Identity and NoOp nodes, passed checks and implied control edges",
     .keeps_shapes = true},
    {"merge-duplicates", floe_merge_duplicates, "Keeps one of equal expressions and constants",
     .keeps_shapes = true},
    {"fold-shapes", floe_fold_shapes,
     "Folds what follows from shapes, and ops that change nothing"},
    {"fold-branches", floe_fold_branches, "Decides If, Case and While on constant conditions"},
    {"simplify-arguments", floe_simplify_arguments,
     "Moves constants into loops and branches, and unchanged values past them"},
    {"simplify-algebra", floe_simplify_algebra,
     "Drops neutral operands, and joins transposes, reshapes and casts"},
    {"remove-dropout", floe_remove_dropout, "Removes dropout that keeps everything"},
    {"fold-scales", floe_fold_scales, "Folds batch norms, scales and shifts into weights"},
    {"fold-padding", floe_fold_padding, "Folds Pad into convolutions and MaxPool"},
    {"fold-dilation", floe_fold_dilation, "Folds SpaceToBatchND pairs into dilated convolutions"},
    {"channels-last", floe_channels_last, "Turns NCHW layers into NHWC ones between transposes"},
    {"ungroup-convolutions", floe_ungroup_convolutions,
     "Gives grouped convolutions a form that TensorFlow runs without XLA"},
    {"readonly-references-to-resources", floe_readonly_references_to_resources,
     "Turns VariableV2 and Identity into VarHandleOp and ReadVariableOp", true,
     .keeps_shapes = true},
    {"references-to-resources", floe_references_to_resources,
     "Does so for every reference variable that nothing writes, whatever reads it"},
    {"freeze-variables", floe_freeze_variables,
     "Turns variables that nothing writes into constants"},
    {"initialize-variables-in-session-init", floe_initialize_variables,
     "Moves the values of variables into the session initializer", .keeps_shapes = true},
    {"distinguish-names", floe_distinguish_names, "Renames nodes whose names differ only in case"},
    {"relay-controls", floe_relay_controls,
     "Gives control edges a form that tf.saved_model.load keeps", .keeps_shapes = true},
    {"keep-initializers", floe_keep_initializers, "Keeps what sets up the state of custom ops"},
    {"keep-assets", floe_keep_assets, "Keeps the assets whose paths the graph still holds"},
    {"embed-files", floe_embed_files, "Reads the assets that the graph names, once and for all"},
    {"embed-tables", floe_embed_tables, "Fills lookup tables from constants in the graph"},
};

const floe_pass *floe_pass_at(size_t index) {
  return index < FLOE_COUNT(passes) ? &passes[index] : NULL;
}

static floe_status run_with_sinks_pinned(floe_compilation *compilation, const floe_pass *pass) {
  floe_nodes sinks = {0};
  FLOE_EACH_NODE (node, compilation->graph) {
    if (!node->is_pinned && !floe_node_is_used(node)) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, &sinks, node));
      node->is_pinned = true;
    }
  }
  FLOE_TRY(pass->run(compilation));
  for (size_t i = 0; i < sinks.count; i++) {
    sinks.items[i]->is_pinned = false;
  }
  return FLOE_OK;
}

floe_status floe_pass_apply(floe_compilation *compilation, const floe_pass *pass) {
  FLOE_TRY(floe_environment_poll(compilation->context->environment));
  floe_arena mark = compilation->scratch;
  uint64_t edits = compilation->module->edits;
  floe_status status = compilation->keeps_sinks && !pass->minds_sinks
                           ? run_with_sinks_pinned(compilation, pass)
                           : pass->run(compilation);
  if (!status && compilation->target == FLOE_TARGET_MODULE && edits != compilation->module->edits) {
    status = pass->keeps_shapes ? FLOE_OK : floe_forget_shapes(compilation);
    status = status ? status : floe_mend_colocation(compilation->graph);
  }
  floe_arena_rewind(&compilation->scratch, &mark);
  compilation->has_shapes = false;
  FLOE_TRY(status);
  return compilation->observe ? compilation->observe(compilation, pass, compilation->observer)
                              : FLOE_OK;
}

floe_status floe_run_pass(floe_compilation *compilation, const char *name) {
  for (size_t i = 0; i < FLOE_COUNT(passes); i++) {
    if (floe_text_equal(passes[i].name, name)) {
      return floe_pass_apply(compilation, &passes[i]);
    }
  }
  FLOE_SCOPED_BUFFER(hint);
  floe_suggestions suggestions = {.wanted = name};
  for (size_t i = 0; i < FLOE_COUNT(passes); i++) {
    floe_suggestions_offer(&suggestions, passes[i].name);
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no pass '%s'%s", name,
                   floe_suggestions_text(&suggestions, &hint));
}

floe_status floe_compilation_graphs(floe_compilation *compilation, floe_graphs *graphs) {
  const floe_module *module = compilation->module;
  *graphs = (floe_graphs){0};
  FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, compilation->graph));
  for (size_t i = 0; compilation->target == FLOE_TARGET_MODULE && i < module->functions.count;
       i++) {
    floe_function *function = module->functions.items[i];
    FLOE_TRY(floe_function_load(function));
    if (!function->owner && !floe_function_is_generic(function)) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, graphs, function->body));
    }
  }
  return floe_graphs_add_owned(&compilation->scratch, graphs);
}

typedef struct {
  floe_arena *arena;
  floe_graphs *graphs;
  floe_map seen;
} callee_search;

static floe_status add_callee(callee_search *self, floe_function *function) {
  void **slot;
  FLOE_TRY(floe_map_slot(self->arena, &self->seen, floe_bytes_of(function->def.name), &slot));
  if (*slot) {
    return FLOE_OK;
  }
  *slot = function;
  FLOE_TRY(floe_function_load(function));
  return FLOE_PUSH(self->arena, self->graphs, function->body);
}

static floe_status add_callees(callee_search *self, const floe_module *module,
                               const floe_attr_value *value) {
  for (size_t i = 0; value->kind == FLOE_ATTR_LIST && i < value->list.count; i++) {
    FLOE_TRY(add_callees(self, module, &value->list.items[i]));
  }
  if (value->kind != FLOE_ATTR_FUNCTION) {
    return FLOE_OK;
  }
  for (size_t i = 0; i < value->function->attrs.count; i++) {
    FLOE_TRY(add_callees(self, module, &value->function->attrs.items[i].value));
  }
  floe_function *function = floe_module_find_function(module, value->function->name);
  return function ? add_callee(self, function) : FLOE_OK;
}

floe_status floe_compilation_graphs_and_callees(floe_compilation *compilation,
                                                floe_graphs *graphs) {
  const floe_module *module = compilation->module;
  callee_search self = {&compilation->scratch, graphs};
  *graphs = (floe_graphs){0};
  FLOE_TRY(FLOE_PUSH(self.arena, graphs, compilation->graph));
  for (size_t i = 0; compilation->target == FLOE_TARGET_MODULE && i < module->functions.count;
       i++) {
    FLOE_TRY(add_callee(&self, module->functions.items[i]));
  }
  for (size_t i = 0; module->functions.count && i < graphs->count; i++) {
    FLOE_EACH_NODE (node, graphs->items[i]) {
      FLOE_TRY(node->opcode->function ? add_callee(&self, node->opcode->function) : FLOE_OK);
      for (size_t k = 0; k < node->attrs.count; k++) {
        FLOE_TRY(add_callees(&self, module, &node->attrs.items[k].value));
      }
    }
  }
  return FLOE_OK;
}

// A visit may remove the owner of a later graph.
static bool is_abandoned(const floe_graph *graph) {
  const floe_node *owner = floe_graph_owner(graph);
  while (owner && !owner->is_erased && floe_caller_owns(owner)) {
    owner = floe_graph_owner(owner->graph);
  }
  return owner != NULL;
}

static floe_status visit_nodes(floe_compilation *compilation, floe_graph *graph,
                               floe_node_visitor *visit) {
  floe_nodes order;
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    FLOE_TRY(node->is_erased ? FLOE_OK : visit(compilation, node));
  }
  return FLOE_OK;
}

static floe_status visit_all(floe_compilation *compilation, floe_graph_visitor *visit_graph,
                             floe_node_visitor *visit_node) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_graph *graph = graphs.items[i];
    if (!is_abandoned(graph)) {
      FLOE_TRY(visit_graph ? visit_graph(compilation, graph)
                           : visit_nodes(compilation, graph, visit_node));
    }
  }
  return FLOE_OK;
}

floe_status floe_each_graph(floe_compilation *compilation, floe_graph_visitor *visit) {
  return visit_all(compilation, visit, NULL);
}

floe_status floe_each_node(floe_compilation *compilation, floe_node_visitor *visit) {
  return visit_all(compilation, NULL, visit);
}

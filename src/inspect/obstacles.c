// What stands in the way of freezing or running a graph.

#include <stdlib.h>

#include "analysis/effects.h"
#include "analysis/inputs_outputs.h"
#include "convert/foreign.h"
#include "formats/checkpoint.h"
#include "inspect/inspector.h"
#include "ops/control/branch.h"
#include "ops/op.h"
#include "ops/unsupported.h"
#include "platform/mapping.h"

bool floe_node_can_run(const floe_node *node) {
  const floe_op *op = floe_op_of(node);
  if (floe_node_has_trait(node, FLOE_OP_WRITES_FILES)) {
    return false;
  }
  return (op && op->evaluate) || floe_node_is_placeholder(node) || floe_node_call_form(node) ||
         floe_node_flow_role(node) || floe_node_is_boundary(node);
}

static floe_status add_obstacle(floe_inspector *inspector, const char *kind, const char *subject,
                                const char *message) {
  size_t count = inspector->obstacles.count;
  if (count && floe_text_equal(inspector->obstacles.items[count - 1].message, message)) {
    return FLOE_OK;
  }
  floe_obstacle obstacle = {kind};
  FLOE_TRY(floe_arena_text(inspector->arena, floe_bytes_of(subject), &obstacle.subject));
  FLOE_TRY(floe_arena_text(inspector->arena, floe_bytes_of(message), &obstacle.message));
  FLOE_TRY(FLOE_PUSH(inspector->arena, &inspector->obstacles, obstacle));
  inspector->summary->obstacles = inspector->obstacles.items;
  inspector->summary->obstacle_count = inspector->obstacles.count;
  return FLOE_OK;
}

floe_status floe_inspector_note(floe_inspector *inspector, const char *kind, const char *subject,
                                floe_status status) {
  if (!status) {
    return FLOE_OK;
  }
  char *message = floe_status_reword(status, inspector->view.option_names);
  status = floe_status_forgive(status);
  if (!status) {
    status = message ? add_obstacle(inspector, kind, subject, message) : floe_no_memory();
  }
  free(message);
  return status;
}

static floe_status find_unknown_ops(floe_inspector *self, floe_graphs graphs, floe_arena *scratch) {
  floe_map seen = {0};
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      const char *op = floe_node_op(node);
      if (floe_node_can_run(node) || floe_map_find(&seen, floe_bytes_of(op))) {
        continue;
      }
      FLOE_TRY(floe_map_put(scratch, &seen, floe_bytes_of(op), node));
      FLOE_SCOPED_BUFFER(described);
      floe_describe_unsupported(&described, op, node->name);
      FLOE_TRY(floe_inspector_note(self, "op", op,
                                   floe_fail(FLOE_UNSUPPORTED,
                                             "floe cannot run %s; freezing keeps it as it is",
                                             floe_buffer_text(&described))));
    }
  }
  return FLOE_OK;
}

static floe_status find_unfed(floe_inspector *self) {
  FLOE_EACH_NODE (node, self->unit->module->main) {
    if (floe_node_is_placeholder(node) && !node->is_pinned && !node->is_fed) {
      FLOE_TRY(floe_inspector_note(self, "placeholder", node->name, floe_refuse_unfed(node)));
    }
  }
  return FLOE_OK;
}

static floe_status check_file(const char *file) {
  if (floe_path_kind_of(file) != FLOE_PATH_FILE) {
    return floe_fail(FLOE_NOT_FOUND, "the checkpoint's file '%s' is missing", file);
  }
  floe_mapping *mapping;
  FLOE_TRY(floe_mapping_open(file, &mapping));
  bool is_pointer = floe_is_lfs_pointer(mapping->bytes);
  floe_object_release(mapping);
  FLOE_REQUIRE(!is_pointer, "'%s' is a Git LFS pointer; run 'git lfs pull' to fetch the weights",
               file);
  return FLOE_OK;
}

static floe_status check_files(const char *prefix) {
  FLOE_SCOPED_ARENA(scratch);
  const char *index;
  FLOE_TRY(floe_arena_printf(&scratch, &index, "%s.index", prefix));
  if (floe_path_kind_of(index) == FLOE_PATH_FILE) {
    FLOE_TRY(check_file(index));
  }
  floe_checkpoint *checkpoint;
  FLOE_TRY(floe_checkpoint_open(prefix, &checkpoint));
  FLOE_TRY(floe_arena_own(&scratch, checkpoint, floe_object_release));
  const floe_names *files = floe_checkpoint_files(checkpoint);
  for (size_t i = 0; i < files->count; i++) {
    FLOE_TRY(check_file(files->items[i]));
  }
  return FLOE_OK;
}

static floe_status check_checkpoint(floe_inspector *self, const floe_node *variable) {
  const floe_state_source *state = &self->unit->compilation.state;
  if (!state->checkpoint) {
    // A SavedModel that never had a checkpoint sets its variables in its initializer.
    if (state->serving.initializers.count && !state->serving.saver.restore_op) {
      return FLOE_OK;
    }
    const char *name = floe_resource_name(variable);
    floe_status lack =
        floe_fail(FLOE_NOT_FOUND, "there is no checkpoint for variables such as '%s'", name);
    return floe_inspector_note(self, "checkpoint", name,
                               floe_advise(lack, "name one with {checkpoint}"));
  }
  return floe_inspector_note(self, "checkpoint", state->checkpoint, check_files(state->checkpoint));
}

static floe_status find_state(floe_inspector *self, floe_graphs graphs, floe_arena *scratch) {
  floe_effects effects;
  const floe_node *variable = NULL;
  FLOE_TRY(floe_effects_find(graphs, scratch, &effects));
  for (size_t i = 0; i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    const floe_node *origin = class->origins.count ? class->origins.items[0] : NULL;
    bool is_variable = origin && floe_node_is_variable(origin);
    bool is_table = origin && floe_node_is_table(origin) && !floe_table_is_fixed(origin);
    variable = is_variable && !variable ? origin : variable;
    if ((is_variable || is_table) && class->writer && !self->view.all_nodes) {
      floe_status change = floe_fail(
          FLOE_UNSUPPORTED,
          "%s '%s' is written by %s '%s', so it freezes into a SavedModel but not into a .pb",
          is_table ? "table" : "variable", floe_resource_name(origin), floe_node_op(class->writer),
          class->writer->name);
      FLOE_TRY(floe_inspector_note(self, "state", floe_resource_name(origin), change));
    }
  }
  return variable ? check_checkpoint(self, variable) : FLOE_OK;
}

static bool may_read_assets(floe_graphs graphs) {
  bool may = false;
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      may |= floe_node_is_table(node) || floe_node_is(node, "ReadFile");
    }
  }
  return may;
}

static floe_status find_missing_assets(floe_inspector *self, floe_arena *scratch) {
  const floe_serving *serving = &self->unit->compilation.state.serving;
  for (size_t i = 0; self->unit->files.assets && i < serving->assets.count; i++) {
    const char *name = serving->assets.items[i].filename;
    const char *path;
    const floe_environment *environment = &self->unit->environment;
    floe_asset_rule rule = {environment->assets, environment->assets_are_chosen,
                            environment->model_file};
    FLOE_TRY(floe_path_join(scratch, rule.folder, name, &path));
    FLOE_TRY(
        floe_inspector_note(self, "asset", name, floe_path_contain(scratch, &rule, path, &path)));
  }
  return FLOE_OK;
}

floe_status floe_inspector_find_obstacles(floe_inspector *inspector) {
  FLOE_SCOPED_ARENA(scratch);
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs_and_callees(&inspector->unit->compilation, &graphs));
  FLOE_TRY(find_unknown_ops(inspector, graphs, &scratch));
  FLOE_TRY(find_unfed(inspector));
  if (may_read_assets(graphs)) {
    FLOE_TRY(find_missing_assets(inspector, &scratch));
  }
  return find_state(inspector, graphs, &scratch);
}

// Keeps a graph under protobuf's limit by moving its largest constants into a checkpoint.
//
//   w = Const   =>   h = VarHandleOp; w = ReadVariableOp(h); and a saver that restores h

#include <stdlib.h>

#include "compile/package.h"
#include "rewrite/initializer.h"
#include "tensor/deferred.h"

static size_t size_of(const floe_node *constant) {
  return floe_tensor_file_size(floe_value_constant(constant->outputs));
}

static int compare_sizes(const void *a, const void *b) {
  const floe_node *first = *(floe_node *const *)a;
  const floe_node *second = *(floe_node *const *)b;
  if (size_of(first) == size_of(second)) {
    return strcmp(first->name, second->name);
  }
  return size_of(first) > size_of(second) ? -1 : 1;
}

typedef struct {
  floe_compilation *compilation;
  floe_checkpoint_items *items;
  floe_nodes handles; // In the main graph.
} mover;

static floe_status move(mover *self, floe_node *constant) {
  floe_module *module = self->compilation->module;
  floe_checkpoint_item item = {.tensor = floe_value_constant(constant->outputs)};
  floe_attr_value dtype = floe_attr_type(item.tensor->dtype);
  floe_attr_value shape;
  floe_node *handle;
  FLOE_TRY(floe_arena_own(&module->arena, floe_tensor_retain(item.tensor), floe_tensor_disown));
  FLOE_TRY(floe_arena_printf(&module->arena, &item.name, "weight_%zu/%s", self->items->count,
                             constant->name));
  FLOE_TRY(FLOE_PUSH(&module->arena, self->items, item));
  FLOE_TRY(floe_attr_shape(&module->arena, &item.tensor->shape, &shape));
  floe_attrs attrs =
      FLOE_ATTRS({"dtype", dtype}, {"shape", shape}, {"shared_name", floe_attr_string(item.name)});
  FLOE_TRY(floe_build_beside(constant, "variable", &(floe_node_spec){"VarHandleOp", .attrs = attrs},
                             &handle));
  // Both must be in the constant's loop frame.
  FLOE_TRY(floe_node_inherit_controls(handle, constant));
  floe_node_spec read = {"ReadVariableOp", FLOE_INPUTS(handle->outputs),
                         FLOE_ATTRS({"dtype", dtype})};
  FLOE_TRY(floe_node_become(constant, &read));
  if (handle->graph->function || handle->control_count) {
    FLOE_TRY(floe_build_namesake(self->compilation, handle, &handle));
  }
  return FLOE_PUSH(&self->compilation->scratch, &self->handles, handle);
}

// The items' names, or as many empty strings.
static floe_status build_strings(const mover *self, const char *name, bool are_names,
                                 floe_value **value) {
  FLOE_SCOPED_TENSOR(tensor);
  floe_node *constant;
  FLOE_TRY(floe_tensor_new(FLOE_STRING, FLOE_SHAPE((int64_t)self->items->count), &tensor));
  for (size_t i = 0; are_names && i < self->items->count; i++) {
    ((floe_bytes *)tensor->data)[i] = floe_bytes_of(self->items->items[i].name);
  }
  FLOE_TRY(floe_tensor_seal(tensor));
  FLOE_TRY(floe_build_constant(self->compilation->graph, name, tensor, &constant));
  *value = constant->outputs;
  return FLOE_OK;
}

// The weights never change, so saving has nothing to do, and gives only the name.
static floe_status name_saver(floe_module *module, const floe_node *filename,
                              const floe_node *restore) {
  static const char version_2[] = "\x38\x02";
  floe_saver *saver = &module->serving.saver;
  FLOE_TRY(floe_arena_printf(&module->arena, &saver->filename_tensor, "%s:0", filename->name));
  saver->save_tensor = saver->filename_tensor;
  saver->restore_op = restore->name;
  saver->unknown_fields = floe_bytes_of(version_2);
  return FLOE_OK;
}

static floe_status build_saver(const mover *self) {
  floe_graph *graph = self->compilation->graph;
  size_t count = self->items->count;
  FLOE_SCOPED_TENSOR(prefix);
  floe_node *filename;
  floe_node *restore;
  floe_node *restore_all;
  floe_value *names;
  floe_value *slices;
  floe_attr_value *types;
  floe_bytes text = floe_bytes_of("variables");
  FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &text, &prefix));
  FLOE_TRY(floe_build_constant(graph, "save/filename", prefix, &filename));
  FLOE_TRY(build_strings(self, "save/names", true, &names));
  FLOE_TRY(build_strings(self, "save/slices", false, &slices));
  FLOE_TRY(FLOE_NEW(&graph->module->arena, types, count));
  for (size_t i = 0; i < count; i++) {
    types[i] = floe_attr_type(self->items->items[i].tensor->dtype);
  }
  floe_node_spec spec = {"RestoreV2", FLOE_INPUTS(filename->outputs, names, slices),
                         FLOE_ATTRS({"dtypes", floe_attr_list(types, count)})};
  FLOE_TRY(floe_build(graph, "save/RestoreV2", &spec, &restore));
  FLOE_TRY(floe_build(graph, "save/restore_all", &(floe_node_spec){"NoOp"}, &restore_all));
  for (size_t i = 0; i < count; i++) {
    floe_node *assignment;
    FLOE_TRY(floe_build_assignment(self->handles.items[i], &restore->outputs[i], &assignment));
    FLOE_TRY(floe_node_add_control(restore_all, assignment));
  }
  return name_saver(graph->module, filename, restore_all);
}

floe_status floe_move_weights_out(floe_compilation *compilation, size_t limit,
                                  floe_checkpoint_items *items) {
  mover self = {compilation, items};
  floe_graphs graphs;
  floe_nodes constants = {0};
  size_t total = 0;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      if (node->output_count == 1 && floe_value_constant(node->outputs)) {
        FLOE_TRY(FLOE_PUSH(&compilation->scratch, &constants, node));
        total += size_of(node);
      }
    }
  }
  if (total <= limit) {
    return FLOE_OK;
  }
  qsort(constants.items, constants.count, sizeof *constants.items, compare_sizes);
  // Once there is a checkpoint, a small graph loads faster than one that only just fits.
  for (size_t i = 0; total > limit / 16; i++) {
    total -= size_of(constants.items[i]);
    FLOE_TRY(move(&self, constants.items[i]));
  }
  return build_saver(&self);
}

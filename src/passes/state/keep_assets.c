// Keeps the assets whose paths the graph still holds, because no pass could read them in its place.
//
//   y = Custom(Const("source/assets/words"))
//     =>   y = Custom(Add(ReadVariableOp(folder), Const("/words")))
//
// TensorFlow's loader feeds paths only to the initializer, so that stores the folder in a variable.
// A GraphDef has no assets, so there the pass fails.

#include "ir/order.h"
#include "passes/pass.h"
#include "rewrite/initializer.h"
#include "tensor/deferred.h"

// Whether the node is a constant path within `folder`. If so, `rest` is what follows the folder.
static floe_status find_path(const floe_node *node, floe_bytes folder, floe_bytes *rest,
                             bool *is_path) {
  floe_tensor *text =
      node->output_count && !node->is_fed ? floe_value_constant(node->outputs) : NULL;
  *is_path = false;
  if (!text || text->dtype != FLOE_STRING || text->shape.rank != 0) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_tensor_load(text));
  floe_bytes path = *(const floe_bytes *)text->data;
  if (path.size >= folder.size && !memcmp(path.data, folder.data, folder.size)) {
    *rest = (floe_bytes){path.data + folder.size, path.size - folder.size};
    *is_path = !rest->size || rest->data[0] == '/';
  }
  return FLOE_OK;
}

static floe_status build_variable(floe_graph *graph, floe_node **variable) {
  floe_attr_value scalar;
  FLOE_TRY(floe_attr_shape(&graph->module->arena, FLOE_SCALAR, &scalar));
  floe_attrs attrs = FLOE_ATTRS({"dtype", floe_attr_type(FLOE_STRING)}, {"shape", scalar},
                                {"shared_name", floe_attr_string("floe/assets_folder")});
  return floe_build(graph, "assets_folder", &(floe_node_spec){"VarHandleOp", .attrs = attrs},
                    variable);
}

// The folder is what is left of any asset's path without its name.
static floe_status store_folder(floe_compilation *compilation) {
  floe_module *module = compilation->module;
  floe_asset asset = {.filename = compilation->state.serving.assets.items[0].filename};
  floe_node *path;
  floe_node *folder;
  floe_node *variable;
  floe_node *assignment;
  const char *pattern;
  floe_node_spec input = {"Placeholder",
                          .attrs = FLOE_ATTRS({"dtype", floe_attr_type(FLOE_STRING)})};
  FLOE_TRY(floe_build(compilation->graph, "asset_path", &input, &path));
  path->is_pinned = true;
  FLOE_TRY(floe_arena_printf(&module->arena, &asset.tensor, "%s:0", path->name));
  FLOE_TRY(FLOE_PUSH(&module->arena, &module->serving.assets, asset));
  FLOE_TRY(floe_arena_printf(&module->arena, &pattern, "/\\Q%s\\E$", asset.filename));
  floe_node_spec cut = {
      "StaticRegexReplace", FLOE_INPUTS(path->outputs),
      FLOE_ATTRS({"pattern", floe_attr_string(pattern)}, {"rewrite", floe_attr_string("")})};
  FLOE_TRY(floe_build_beside(path, "folder", &cut, &folder));
  FLOE_TRY(build_variable(compilation->graph, &variable));
  FLOE_TRY(floe_build_assignment(variable, folder->outputs, &assignment));
  return floe_initializer_prepend(compilation, (floe_nodes){&assignment, 1});
}

static floe_status join_to_folder(floe_node *node, floe_bytes rest) {
  FLOE_SCOPED_TENSOR(text);
  floe_attr_value string = floe_attr_type(FLOE_STRING);
  floe_node *name;
  floe_node *variable;
  floe_node *folder;
  FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &rest, &text));
  FLOE_TRY(floe_build_constant_beside(node, "name", text, &name));
  FLOE_TRY(build_variable(node->graph, &variable));
  floe_node_spec read = {"ReadVariableOp", FLOE_INPUTS(variable->outputs),
                         FLOE_ATTRS({"dtype", string})};
  FLOE_TRY(floe_build_beside(node, "folder", &read, &folder));
  return floe_node_become(node,
                          &(floe_node_spec){"Add", FLOE_INPUTS(folder->outputs, name->outputs),
                                            FLOE_ATTRS({"T", string})});
}

floe_status floe_keep_assets(floe_compilation *compilation) {
  const char *assets = compilation->context->environment->assets;
  if (!assets || !compilation->state.serving.assets.count) {
    return FLOE_OK;
  }
  floe_bytes folder = floe_bytes_of(assets);
  while (folder.size > 1 && folder.data[folder.size - 1] == '/') {
    folder.size--;
  }
  floe_nodes nodes;
  bool has_paths = false;
  FLOE_TRY(floe_graph_order(compilation->graph, &compilation->scratch, &nodes));
  for (size_t i = 0; i < nodes.count; i++) {
    floe_bytes rest;
    bool is_path;
    FLOE_TRY(find_path(nodes.items[i], folder, &rest, &is_path));
    if (!is_path) {
      continue;
    }
    if (compilation->target != FLOE_TARGET_SAVED_MODEL) {
      return floe_fail(FLOE_UNSUPPORTED,
                       "the graph needs the path 'assets%.*s' when it runs, and a GraphDef has no "
                       "assets; write a SavedModel, by naming a folder as the output",
                       FLOE_SHOW(rest));
    }
    FLOE_TRY(join_to_folder(nodes.items[i], rest));
    has_paths = true;
  }
  return has_paths ? store_folder(compilation) : FLOE_OK;
}

// Runs the ops that read an asset by a constant path, so that the result needs no file.
//
//   text = ReadFile(Const)                            =>   text = Const
//   done = InitializeTableFromTextFile(table, Const)   =>   done = NoOp; the table is filled

#include "analysis/effects.h"
#include "ops/state/asset.h"
#include "passes/pass.h"
#include "rewrite/state.h"
#include "runtime/evaluate.h"

static floe_status embed_contents(floe_compilation *compilation, floe_node *node,
                                  floe_tensor *path) {
  FLOE_SCOPED_TENSOR(contents);
  FLOE_TRY(floe_evaluate(node, compilation->context, &path, &contents));
  FLOE_TRY(floe_node_inherit_controls(node, floe_node_input(node, 0)->node));
  return floe_node_become_constant(node, contents);
}

static floe_status fill_table(floe_compilation *compilation, floe_node *node, floe_tensor *path) {
  floe_node *table = floe_node_input(node, 0)->node;
  if (!floe_node_names_resource(table) || table->input_count) {
    return floe_node_blame(node,
                           floe_fail(FLOE_UNSUPPORTED, "it fills a table from a file in a "
                                                       "branch or loop, which floe cannot embed"));
  }
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY(floe_state_load(compilation));
  FLOE_TRY(floe_evaluate(table, compilation->context, NULL, &handle));
  FLOE_TRY(floe_evaluate(node, compilation->context, (floe_tensor *[]){handle, path}, NULL));
  return floe_node_become(node, &(floe_node_spec){"NoOp"});
}

static floe_status embed(floe_compilation *compilation, floe_node *node) {
  int operand = floe_asset_operand(node);
  bool reads = floe_node_is(node, "ReadFile");
  bool fills = operand >= 0 && !reads;
  floe_tensor *path = operand >= 0 ? floe_value_constant(floe_node_input(node, operand)) : NULL;
  if (!path || node->is_fed || (fills && compilation->target == FLOE_TARGET_MODULE)) {
    return FLOE_OK;
  }
  return reads ? embed_contents(compilation, node, path) : fill_table(compilation, node, path);
}

floe_status floe_embed_files(floe_compilation *compilation) {
  return compilation->caller_sets_state ? FLOE_OK : floe_each_node(compilation, embed);
}

// Multiplies the inputs of all steps of a recurrent loop at once.
//
//   While(i, TensorListFromTensor(x)) {MatMul(TensorListGetItem(list, i), w)}
//     =>   While(i, x) {_FloeRow(BatchMatMulV2(x, w), i)}
//
// The product stays in the body, where the runtime computes it in the first round alone.
//
// Needs: nodes that own their functions, with constants moved into them. Runs before products are
// fused.

#include "ir/fused_ops.h"
#include "passes/pass.h"
#include "rewrite/caller_edit.h"
#include "rewrite/peephole.h"
#include "runtime/invariants.h"

// All steps' products may take so many times the memory of their inputs.
#define MAX_GROWTH 32

static floe_status become_row(floe_node *node, floe_value *whole, floe_value *index) {
  floe_node_spec spec = {FLOE_ROW_OP, FLOE_INPUTS(whole, index),
                         FLOE_ATTRS({"T", floe_attr_type(whole->dtype)})};
  return floe_node_become(node, &spec);
}

// The constant that a node applies to each row of its first operand alike, or NULL. `width` is that
// of those rows, and the node cannot fail on it.
static floe_tensor *row_weights(const floe_node *node, int64_t width) {
  floe_tensor *weights = node->input_count == 2 && !node->control_count && !node->is_fed
                             ? floe_value_constant(floe_node_input(node, 1))
                             : NULL;
  if (!weights || weights->dtype != FLOE_FLOAT32 || floe_node_input(node, 1)->node->control_count) {
    return NULL;
  }
  const floe_shape *shape = &weights->shape;
  if (floe_node_is(node, "MatMul")) {
    bool swaps = floe_node_flag(node, "transpose_b", false);
    bool fits = shape->rank == 2 && shape->dims[swaps] == width &&
                shape->dims[!swaps] / MAX_GROWTH <= width;
    return fits && !floe_node_flag(node, "transpose_a", false) ? weights : NULL;
  }
  bool adds = floe_node_is(node, "AddV2") || floe_node_is(node, "BiasAdd");
  return adds && floe_shape_equal(shape, FLOE_SHAPE(width)) ? weights : NULL;
}

// Turns `node`, which reads `row`, into a row of the same op on the whole.
static floe_status lift(floe_node *node, const floe_node *row) {
  floe_attr attrs[] = {{"T", floe_attr_type(FLOE_FLOAT32)},
                       {"adj_y", floe_attr_bool(floe_node_flag(node, "transpose_b", false))}};
  bool is_product = floe_node_is(node, "MatMul");
  floe_node_spec spec = {is_product ? "BatchMatMulV2" : "BiasAdd",
                         FLOE_INPUTS(floe_node_input(row, 0), floe_node_input(node, 1)),
                         {attrs, 1 + is_product}};
  floe_node *whole;
  FLOE_TRY(floe_build_beside(node, "all_steps", &spec, &whole));
  FLOE_TRY(become_row(node, whole->outputs, floe_node_input(row, 1)));
  return floe_node_inherit_controls(node, row);
}

// Lifts each product that reads a row of matrices, and a bias that alone follows it.
static floe_status lift_products(floe_node *row, int64_t width) {
  FLOE_EACH_USE (use, row->outputs) {
    floe_node *product = use->user;
    const floe_tensor *weights =
        floe_node_is(product, "MatMul") ? row_weights(product, width) : NULL;
    if (!weights) {
      continue;
    }
    int64_t columns = weights->shape.dims[!floe_node_flag(product, "transpose_b", false)];
    FLOE_TRY(lift(product, row));
    floe_node *next = floe_node_is_private(product) ? product->outputs[0].uses->user : NULL;
    if (next && !floe_node_is(next, "MatMul") && row_weights(next, columns)) {
      FLOE_TRY(lift(next, product));
      floe_node_sweep(product);
    }
  }
  floe_node_sweep(row);
  return FLOE_OK;
}

// Whether the loop only reads elements of its operand, a list of `dtype`.
static bool is_only_read(const floe_node *loop, int index, floe_dtype dtype) {
  const floe_graph *body = floe_caller_body(loop, 1);
  bool is_read = floe_argument_is_invariant(body, (size_t)index) && !loop->outputs[index].uses &&
                 !floe_caller_body(loop, 0)->arguments.items[index]->outputs[0].uses;
  FLOE_EACH_USE (use, body->arguments.items[index]->outputs) {
    is_read &= use == &body->returns->inputs[index] ||
               (floe_node_is(use->user, "TensorListGetItem") && floe_use_index(use) == 0 &&
                use->user->input_count == 3 && use->user->outputs[0].dtype == dtype &&
                floe_node_input(use->user, 1)->dtype == FLOE_INT32);
  }
  return is_read;
}

// The shape that TensorListFromTensor demands of its tensor, if that is a constant.
static bool demanded_shape(const floe_node *list, floe_shape *shape) {
  floe_indices dims;
  const floe_value *operand = floe_node_input(list, 1);
  if (!floe_value_indices(operand, &dims) || floe_value_constant(operand)->shape.rank != 1 ||
      dims.count >= FLOE_MAX_RANK) {
    return false;
  }
  *shape = (floe_shape){dims.count + 1, {FLOE_UNKNOWN}};
  bool is_valid = true;
  for (int i = 0; i < dims.count; i++) {
    shape->dims[i + 1] = dims.items[i];
    is_valid &= dims.items[i] >= FLOE_UNKNOWN;
  }
  return is_valid;
}

// Hands the loop the tensor in place of its list, behind the same check.
static floe_status pass_tensor(floe_node *loop, int index, const floe_shape *shape) {
  floe_node *list = floe_node_input(loop, index)->node;
  floe_value *tensor = floe_node_input(list, 0);
  floe_attr attrs[] = {{"T", floe_attr_type(tensor->dtype)}, {"shape"}};
  floe_node *check;
  FLOE_TRY(floe_attr_shape(&loop->graph->module->arena, shape, &attrs[1].value));
  floe_node_spec spec = {"EnsureShape", FLOE_INPUTS(tensor), {attrs, FLOE_COUNT(attrs)}};
  FLOE_TRY(floe_build_beside(list, "rows", &spec, &check));
  FLOE_TRY(floe_node_inherit_controls(check, list));
  FLOE_TRY(floe_node_replace_input(loop, index, check->outputs));
  loop->outputs[index].dtype = tensor->dtype;
  for (int i = 0; i < floe_caller_count(loop); i++) {
    floe_caller_body(loop, i)->arguments.items[index]->outputs[0].dtype = tensor->dtype;
  }
  return FLOE_OK;
}

static floe_status read_rows(floe_compilation *compilation, floe_value *argument,
                             const floe_shape *shape) {
  floe_nodes readers = {0};
  FLOE_EACH_USE (use, argument) {
    bool is_returned = use->user == argument->node->graph->returns;
    if (!is_returned) {
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, &readers, use->user));
    }
  }
  for (size_t i = 0; i < readers.count; i++) {
    floe_node *reader = readers.items[i];
    floe_value *index = floe_node_input(reader, 1);
    FLOE_TRY(become_row(reader, argument, index));
    // An index that the loop carries is taken to visit most rows.
    if (shape->rank == 3 && argument->dtype == FLOE_FLOAT32 &&
        floe_node_is(index->node, FLOE_ARGUMENT)) {
      FLOE_TRY(lift_products(reader, shape->dims[2]));
    }
  }
  return FLOE_OK;
}

static floe_status batch_loop(floe_compilation *compilation, floe_node *loop) {
  if (floe_node_call_form(loop) != FLOE_CALLS_LOOP || !floe_caller_owns(loop) || loop->is_pinned) {
    return FLOE_OK;
  }
  bool is_changed = false;
  for (int i = 0; i < loop->input_count; i++) {
    const floe_node *list = floe_value_made_by(floe_node_input(loop, i), "TensorListFromTensor");
    floe_shape shape;
    if (list && list->input_count == 2 && demanded_shape(list, &shape) &&
        floe_dtype_size(floe_node_input(list, 0)->dtype) &&
        is_only_read(loop, i, floe_node_input(list, 0)->dtype)) {
      FLOE_TRY(pass_tensor(loop, i, &shape));
      FLOE_TRY(
          read_rows(compilation, floe_caller_body(loop, 1)->arguments.items[i]->outputs, &shape));
      is_changed = true;
    }
  }
  return is_changed ? floe_caller_retype(loop) : FLOE_OK;
}

floe_status floe_batch_steps(floe_compilation *compilation) {
  return floe_each_node(compilation, batch_loop);
}

// Stores the tensors between narrow layers in bfloat16 or in bytes. A layer then writes what the
// next one multiplies, which spares a conversion and half or three quarters of the memory traffic.
//
//   a = _FloeConvolution(x, v) {"int8"}; y = _FloeConvolution(a, w) {"int8", input_scale = s}
//     =>   a = _FloeConvolution(x, v) {Tout = ui8, output_scale = s}; y = ...(a, w) {Tin = ui8}
//
// Values that must have one type form a group: the operands and the result of an op that only moves
// or pools elements, and the query, the key and the value of an attention. A group is narrowed if
// only narrow layers write and read it. It becomes bytes if all that multiply it know its range,
// else bfloat16.
//
// Needs: precision lowered.

#include "analysis/effects.h"
#include "ir/fused_ops.h"
#include "ir/side_table.h"
#include "passes/pass.h"
#include "rewrite/fusion/fusion.h"
#include "rewrite/fusion/precision.h"

typedef struct {
  floe_nodes writers; // The nodes whose result 0 is in the group.
  bool is_possible;
  bool needs_floats; // Some reader cannot take bytes.
  bool has_range;
  floe_format bytes; // Covers the ranges of all readers.
} group;

typedef struct {
  floe_compilation *compilation;
  FLOE_TABLE(bool) is_grouped;
} narrower;

static bool is_pool(const floe_node *node) {
  return (floe_node_is(node, "MaxPool") || floe_node_is(node, "AvgPool")) &&
         floe_text_equal(floe_node_text(node, "data_format", ""), "NHWC");
}

// How many of the node's first operands it only moves or pools into its result; 0 for most ops.
static int count_moved_operands(const floe_node *node) {
  static const char *const movers[] = {"ExpandDims", "Reshape", "Squeeze", "StridedSlice",
                                       "Transpose"};
  if (!node->output_count || node->outputs[0].dtype != FLOE_FLOAT32 || !floe_node_is_pure(node)) {
    return 0;
  }
  for (size_t i = 0; i < FLOE_COUNT(movers); i++) {
    if (floe_node_is(node, movers[i])) {
      return 1;
    }
  }
  return floe_node_is(node, "ConcatV2") ? node->input_count - 1 : is_pool(node);
}

static bool is_narrow(const floe_node *node) {
  if (!floe_fused_op_def(floe_node_op(node)) || !floe_node_is_pure(node)) {
    return false;
  }
  return floe_node_precision(node, "precision") || floe_node_precision(node, "expand_precision") ||
         floe_node_precision(node, "project_precision");
}

// Whether the node rounds to a grid of bytes what only it reads.
static bool is_private_fake_quant(const floe_node *node) {
  return floe_fake_quant_format(node, &(floe_format){0}) &&
         floe_value_has_one_use(floe_node_input(node, 0));
}

static floe_status add_value(narrower *self, group *found, const floe_value *value) {
  floe_node *node = value->node;
  if (value->index != 0 || value->dtype != FLOE_FLOAT32 ||
      !(is_narrow(node) || count_moved_operands(node) || is_private_fake_quant(node))) {
    found->is_possible = false;
    return FLOE_OK;
  }
  if (FLOE_AT(&self->is_grouped, node)) {
    return FLOE_OK;
  }
  FLOE_AT(&self->is_grouped, node) = true;
  found->is_possible &= !node->is_pinned;
  return FLOE_PUSH(&self->compilation->scratch, &found->writers, node);
}

static floe_status add_operands(narrower *self, group *found, const floe_node *node, int count) {
  for (int i = 0; i < count; i++) {
    FLOE_TRY(add_value(self, found, floe_node_input(node, i)));
  }
  return FLOE_OK;
}

static bool is_residual(const floe_use *use) {
  return floe_node_int(use->user, "has_residual", 0) == 1 &&
         floe_use_index(use) == use->user->input_count - 1;
}

static void add_range(group *found, floe_format format) {
  if (!found->has_range) {
    found->bytes = format;
  } else if (format.scale != found->bytes.scale || format.zero_point != found->bytes.zero_point) {
    float low = FLOE_MIN(floe_format_low(format), floe_format_low(found->bytes));
    float high = FLOE_MAX(floe_format_high(format), floe_format_high(found->bytes));
    found->needs_floats |= !floe_format_covering(low, high, &found->bytes);
  }
  found->has_range = true;
}

// Whether a layer multiplies the value itself with a fixed range, which then covers it.
static bool has_known_range(const floe_value *value) {
  for (const floe_use *use = value->uses; use; use = use->next) {
    if (floe_use_index(use) == 0 && is_narrow(use->user) &&
        floe_node_input_range(use->user, &(floe_format){0})) {
      return true;
    }
  }
  return false;
}

static floe_status add_reader(narrower *self, group *found, const floe_use *use) {
  floe_node *reader = use->user;
  int index = floe_use_index(use);
  floe_format format;
  // The range of averages does not cover what they were taken of.
  found->needs_floats |= floe_node_is(reader, "AvgPool") && !has_known_range(use->value);
  if (index < count_moved_operands(reader) || (index == 0 && is_private_fake_quant(reader))) {
    return add_value(self, found, reader->outputs);
  }
  if (!is_narrow(reader)) {
    found->is_possible = false;
  } else if (floe_node_is(reader, FLOE_ATTENTION_OP)) {
    found->is_possible &= index < 3;
    found->needs_floats = true;
    return add_operands(self, found, reader, 3);
  } else if (index != 0) {
    found->is_possible &= is_residual(use);
  } else if (floe_node_input_range(reader, &format)) {
    // The range of a slice may not cover the rest of the group.
    found->needs_floats |= floe_node_is(use->value->node, "StridedSlice");
    add_range(found, format);
  } else {
    found->needs_floats = true;
  }
  return FLOE_OK;
}

static floe_status gather_group(narrower *self, floe_node *start, group *found) {
  *found = (group){.is_possible = true};
  FLOE_TRY(add_value(self, found, start->outputs));
  for (size_t i = 0; i < found->writers.count; i++) {
    const floe_node *writer = found->writers.items[i];
    int moved = is_private_fake_quant(writer) ? 1 : count_moved_operands(writer);
    FLOE_TRY(add_operands(self, found, writer, moved));
    found->needs_floats |= floe_node_is(writer, FLOE_ATTENTION_OP);
    for (const floe_use *use = writer->outputs[0].uses; use; use = use->next) {
      FLOE_TRY(add_reader(self, found, use));
    }
  }
  return FLOE_OK;
}

// A FakeQuant can go only if writing bytes rounds and clamps just as it does.
static bool replaces_fake_quants(const group *found, floe_format format) {
  for (size_t i = 0; i < found->writers.count; i++) {
    floe_format own;
    if (floe_fake_quant_format(found->writers.items[i], &own) &&
        (own.precision != format.precision || own.scale != format.scale ||
         own.zero_point != format.zero_point)) {
      return false;
    }
  }
  return true;
}

static floe_status narrow_pool(floe_node *pool, floe_attr_value type) {
  static const char *const kept[] = {"ksize", "strides", "padding", "explicit_paddings"};
  floe_fused_op op = {floe_node_is(pool, "MaxPool") ? FLOE_MAX_POOL_OP : FLOE_AVERAGE_POOL_OP};
  floe_fused_op_add_operand(&op, floe_node_input(pool, 0));
  floe_fused_op_add_attr(&op, "T", type);
  for (size_t i = 0; i < FLOE_COUNT(kept); i++) {
    const floe_attr_value *value = floe_node_attr(pool, kept[i]);
    if (value) {
      floe_fused_op_add_attr(&op, kept[i], *value);
    }
  }
  return floe_fusion_commit(&(floe_fusion){{pool}, 1}, &op);
}

static floe_status retype_writer(floe_node *writer, floe_format format) {
  floe_attr_value type = floe_attr_type(floe_precision_dtype(format.precision));
  if (is_narrow(writer)) {
    FLOE_TRY(floe_node_set_format(writer, FLOE_OUTPUT_ROLE, format));
  } else if (is_pool(writer)) {
    return narrow_pool(writer, type);
  } else if (floe_node_is_of_family(writer, "FakeQuant")) {
    floe_node_spec spec = {"Identity", FLOE_INPUTS(floe_node_input(writer, 0)),
                           FLOE_ATTRS({"T", type})};
    return floe_node_become(writer, &spec);
  } else {
    FLOE_TRY(floe_node_set_attr(writer, "T", type));
  }
  return floe_node_retype(writer);
}

static floe_status retype_group(const group *found, floe_format format) {
  for (size_t i = 0; i < found->writers.count; i++) {
    floe_node *writer = found->writers.items[i];
    FLOE_EACH_USE (use, writer->outputs) {
      if (is_narrow(use->user)) {
        floe_tensor_role role = is_residual(use) ? FLOE_RESIDUAL_ROLE : FLOE_INPUT_ROLE;
        FLOE_TRY(floe_node_set_format(use->user, role, format));
      }
    }
    FLOE_TRY(retype_writer(writer, format));
  }
  return FLOE_OK;
}

static floe_status narrow_group(narrower *self, floe_node *start) {
  group found;
  FLOE_TRY(gather_group(self, start, &found));
  bool takes_bytes = found.has_range && !found.needs_floats;
  floe_format format = takes_bytes ? found.bytes : (floe_format){FLOE_PRECISION_BFLOAT16};
  if (!found.is_possible || !floe_precision_pays(self->compilation, format.precision) ||
      !replaces_fake_quants(&found, format)) {
    return FLOE_OK;
  }
  return retype_group(&found, format);
}

static floe_status narrow_graph(floe_compilation *compilation, floe_graph *graph) {
  narrower self = {compilation};
  FLOE_TRY(FLOE_NODE_TABLE(&compilation->scratch, &self.is_grouped, graph));
  FLOE_EACH_NODE (node, graph) {
    if (is_narrow(node) && !FLOE_AT(&self.is_grouped, node)) {
      FLOE_TRY(narrow_group(&self, node));
    }
  }
  return FLOE_OK;
}

floe_status floe_narrow_activations(floe_compilation *compilation) {
  if (compilation->precision == FLOE_PRECISION_FLOAT32) {
    return FLOE_OK;
  }
  return floe_each_graph(compilation, narrow_graph);
}

// Spells out what XLA does in a function that it must compile.
//
//   Assert(c)           =>   NoOp
//   y = Gather(x, i)    =>   y = Gather(x, Maximum(Minimum(i, Shape(x)[0] - 1), 0))
//
// XLA ignores checks, so they go. Only in a plan, which has no XLA to leave the rest to, are the
// indices of gathers clamped. There, too, slices, scatters, casts and stateless random ops are
// marked to follow XLA's rules.
//
// Needs: nodes that own their functions, as `inline` leaves them.

#include "analysis/xla.h"
#include "ops/xla_rules.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"

static floe_status drop_check(floe_node *node) {
  if (floe_node_is(node, "Assert")) {
    return floe_node_remake(node, &(floe_node_spec){"NoOp"});
  }
  if (floe_node_is(node, "CheckNumerics")) {
    return floe_node_remake_identity(node, floe_node_input(node, 0));
  }
  return FLOE_OK;
}

static floe_status build_value(floe_node *neighbour, const char *role, floe_node_spec spec,
                               floe_value **value) {
  floe_node *node;
  FLOE_TRY(floe_build_beside(neighbour, role, &spec, &node));
  FLOE_TRY(floe_node_inherit_controls(node, neighbour));
  *value = node->outputs;
  return FLOE_OK;
}

static floe_status build_shape(floe_node *gather, floe_value *of, floe_dtype dtype,
                               floe_value **shape) {
  floe_attr attrs[] = {{"out_type", floe_attr_type(dtype)}, {"T", floe_attr_type(of->dtype)}};
  bool is_handle = of->dtype == FLOE_RESOURCE;
  floe_node_spec spec = {
      is_handle ? "VariableShape" : "Shape", FLOE_INPUTS(of), {attrs, is_handle ? 1 : 2}};
  return build_value(gather, "shape", spec, shape);
}

// vector[begin:end], or with `is_scalar` vector[begin].
static floe_status build_part(floe_node *gather, floe_value *vector, floe_value *begin,
                              floe_value *end, bool is_scalar, floe_value **part) {
  floe_value *step;
  FLOE_TRY(floe_build_indices(gather, "step", FLOE_INT32, &(int64_t){1}, 1, &step));
  floe_attrs attrs =
      FLOE_ATTRS({"T", floe_attr_type(vector->dtype)}, {"Index", floe_attr_type(FLOE_INT32)},
                 {"shrink_axis_mask", floe_attr_int(is_scalar)});
  floe_node_spec spec = {"StridedSlice", FLOE_INPUTS(vector, begin, end, step), attrs};
  return build_value(gather, "extent", spec, part);
}

// The size of the axis that the indices of a gather run along.
static floe_status build_axis_extent(floe_node *gather, floe_value *shape, int64_t axis,
                                     floe_value **extent) {
  floe_value *begin;
  floe_value *end;
  FLOE_TRY(floe_build_indices(gather, "begin", FLOE_INT32, &axis, 1, &begin));
  FLOE_TRY(floe_build_indices(gather, "end", FLOE_INT32, &(int64_t){axis + 1}, 1, &end));
  return build_part(gather, shape, begin, end, true, extent);
}

// The sizes of as many leading axes as an index of a GatherNd has coordinates.
static floe_status build_leading_extents(floe_node *gather, floe_value *shape,
                                         floe_value **extents) {
  floe_value *indices_shape;
  floe_value *zero;
  floe_value *last;
  floe_value *past_last;
  floe_value *coordinates;
  FLOE_TRY(build_shape(gather, floe_node_input(gather, 1), FLOE_INT32, &indices_shape));
  FLOE_TRY(floe_build_indices(gather, "begin", FLOE_INT32, &(int64_t){0}, 1, &zero));
  FLOE_TRY(floe_build_indices(gather, "begin", FLOE_INT32, &(int64_t){-1}, 1, &last));
  FLOE_TRY(floe_build_indices(gather, "end", FLOE_INT32, &(int64_t){FLOE_MAX_RANK}, 1, &past_last));
  FLOE_TRY(build_part(gather, indices_shape, last, past_last, false, &coordinates));
  return build_part(gather, shape, zero, coordinates, false, extents);
}

// Leaves `extents` NULL for any node but a gather along a known axis.
static floe_status build_extents(floe_node *node, floe_value **extents) {
  bool has_coordinates = floe_node_is(node, "GatherNd") || floe_node_is(node, "ResourceGatherNd");
  floe_indices axis = {1, {floe_node_int(node, "batch_dims", 0)}};
  bool has_axis = floe_node_is(node, "Gather") || floe_node_is(node, "ResourceGather") ||
                  (floe_node_is(node, "GatherV2") &&
                   floe_value_indices(floe_node_input(node, 2), &axis) && axis.count == 1);
  *extents = NULL;
  if (!has_coordinates && !has_axis) {
    return FLOE_OK;
  }
  floe_dtype dtype = floe_node_input(node, 1)->dtype;
  if ((dtype != FLOE_INT32 && dtype != FLOE_INT64) || axis.items[0] >= FLOE_MAX_RANK) {
    return FLOE_OK;
  }
  floe_value *shape;
  FLOE_TRY(build_shape(node, floe_node_input(node, 0), dtype, &shape));
  if (has_coordinates) {
    return build_leading_extents(node, shape, extents);
  }
  return build_axis_extent(node, shape, axis.items[0], extents);
}

// indices = Maximum(Minimum(indices, extents - 1), 0)
static floe_status clamp_indices(floe_node *node) {
  floe_value *extents;
  FLOE_TRY(build_extents(node, &extents));
  if (!extents) {
    return FLOE_OK;
  }
  floe_value *indices = floe_node_input(node, 1);
  floe_attrs type = FLOE_ATTRS({"T", floe_attr_type(indices->dtype)});
  floe_value *zero;
  floe_value *one;
  floe_value *last;
  FLOE_TRY(floe_build_scalar(node, "zero", indices->dtype, 0, &zero));
  FLOE_TRY(floe_build_scalar(node, "one", indices->dtype, 1, &one));
  FLOE_TRY(
      build_value(node, "last", (floe_node_spec){"Sub", FLOE_INPUTS(extents, one), type}, &last));
  floe_node_spec upper = {"Minimum", FLOE_INPUTS(indices, last), type};
  FLOE_TRY(build_value(node, "clamped", upper, &indices));
  floe_node_spec lower = {"Maximum", FLOE_INPUTS(indices, zero), type};
  FLOE_TRY(build_value(node, "clamped", lower, &indices));
  floe_use_set(&node->inputs[1], indices);
  return FLOE_OK;
}

static bool is_scatter(const floe_node *node) {
  return floe_node_is(node, "ScatterNd") || floe_node_is_of_family(node, "TensorScatter") ||
         floe_node_is_of_family(node, "ResourceScatter") ||
         floe_node_is_of_family(node, "UnsortedSegment");
}

static bool is_stateless_random(const floe_node *node) {
  return floe_node_is_of_family(node, "Stateless") && !floe_node_call_form(node);
}

// Whether floe's op has a second way of computing, which is XLA's.
static bool has_xla_rules(const floe_node *node) {
  return is_scatter(node) || is_stateless_random(node) || floe_node_is(node, "Slice") ||
         floe_node_is(node, "StridedSlice") || floe_node_casts_float_to_integer(node);
}

static floe_status follow_in_graph(floe_compilation *compilation, floe_graph *graph) {
  if (!floe_graph_is_compiled(graph)) {
    return FLOE_OK;
  }
  FLOE_EACH_NODE (node, graph) {
    FLOE_TRY(drop_check(node));
    if (compilation->target == FLOE_TARGET_RUNTIME) {
      FLOE_TRY(clamp_indices(node));
    }
    if (compilation->target == FLOE_TARGET_RUNTIME && has_xla_rules(node)) {
      FLOE_TRY(floe_node_set_attr(node, FLOE_XLA_RULES, floe_attr_bool(true)));
    }
  }
  return FLOE_OK;
}

floe_status floe_follow_xla(floe_compilation *compilation) {
  return floe_each_graph(compilation, follow_in_graph);
}

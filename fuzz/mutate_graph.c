// Changes to a graph that keep it well formed, so that they reach the ops and the passes.

#include <math.h>

#include "harness.h"
#include "ir/build.h"
#include "ir/verify.h"
#include "ops/op.h"
#include "support/check.h"
#include "tensor/convert.h"
#include "tensor/deferred.h"

#define MOST_ELEMENTS 4096

typedef struct {
  floe_arena *arena; // The module's.
  floe_graph *graph;
  uint64_t seed;
} mutator;

static const int64_t edges[] = {
    127,       128,           255,       256,           1000,      65535,     65536,
    1 << 30,   INT32_MAX - 1, INT32_MAX, INT32_MIN + 1, INT32_MIN, 1LL << 31, 1LL << 32,
    1LL << 40, 1LL << 61,     1LL << 62, INT64_MAX - 1, INT64_MAX, INT64_MIN, INT64_MIN + 1,
};
static const double reals[] = {0,   -0.0, 0.5,   1,        -1,        1e-30,
                               1e9, 1e30, -1e30, INFINITY, -INFINITY, NAN};

static int64_t below(mutator *self, size_t bound) {
  return (int64_t)random_below(&self->seed, FLOE_MAX(bound, 1));
}

#define PICK(self, array) ((array)[below(self, FLOE_COUNT(array))])

static int64_t odd_integer(mutator *self, int64_t old) {
  int64_t choices[] = {
      0, 1, -1, old + 1, old - 1, -old, below(self, 40) - 5, PICK(self, edges), PICK(self, edges)};
  return PICK(self, choices);
}

static int64_t odd_dimension(mutator *self, int64_t old) {
  int64_t choices[] = {0, 0, 1, 1, 2, 3, old + 1, FLOE_MAX(old - 1, 0), below(self, 70)};
  return PICK(self, choices);
}

static floe_dtype odd_type(mutator *self) {
  static const floe_dtype usual[] = {FLOE_FLOAT32, FLOE_INT32, FLOE_INT64};
  return below(self, 3) ? (floe_dtype)(1 + below(self, FLOE_DTYPE_COUNT)) : PICK(self, usual);
}

static floe_shape odd_shape(mutator *self, floe_shape shape) {
  int axis = (int)below(self, (size_t)FLOE_MAX(shape.rank, 0));
  int64_t choice = shape.rank > 0 ? below(self, 8) : 0;
  shape.rank = FLOE_MAX(shape.rank, 0);
  if (choice == 0) {
    for (int64_t added = below(self, 4) ? 1 : below(self, FLOE_MAX_RANK); added > 0; added--) {
      floe_status_free(floe_shape_insert(&shape, axis, added > 1 ? 1 : odd_dimension(self, 1)));
    }
  } else if (choice == 1) {
    floe_shape_remove(&shape, axis);
  } else if (choice == 2) {
    shape.dims[below(self, (size_t)shape.rank)] = PICK(self, edges) & INT64_MAX;
    shape.dims[axis] = 0;
  } else {
    shape.dims[axis] = odd_dimension(self, shape.dims[axis]);
  }
  return shape;
}

static floe_tensor *tensor_of(const floe_node *node) {
  return node->output_count == 1 ? floe_value_constant(node->outputs) : NULL;
}

// One of the constants, or one of the other nodes that compute something.
static floe_status pick_node(mutator *self, bool is_constant, floe_node **picked) {
  size_t seen = 0;
  FLOE_EACH_NODE (node, self->graph) {
    bool is_plain =
        !node->is_pinned && (!floe_node_is(node, "PlaceholderWithDefault") || !below(self, 4));
    if (is_plain && (tensor_of(node) != NULL) == is_constant && below(self, ++seen) == 0) {
      *picked = node;
    }
  }
  FLOE_REQUIRE(seen, "there is no such node");
  return FLOE_OK;
}

// The elements of `old` over and over, or small numbers where they are of another kind.
static floe_status refill(mutator *self, floe_tensor *old, floe_dtype dtype,
                          const floe_shape *shape, floe_tensor **tensor) {
  FLOE_REQUIRE(floe_shape_count(shape) <= MOST_ELEMENTS, "it is too large");
  FLOE_TRY(floe_tensor_new(dtype, shape, tensor));
  FLOE_TRY(floe_arena_own(self->arena, *tensor, floe_tensor_disown));
  FLOE_REQUIRE(!old || old->count <= MOST_ELEMENTS, "it is too large");
  if (old) {
    FLOE_TRY(floe_tensor_load(old));
  }
  size_t size = floe_dtype_size(dtype);
  for (int64_t i = 0; i < (*tensor)->count; i++) {
    char *element = (char *)(*tensor)->data + (size_t)i * size;
    bool has_old = old && old->count;
    if (has_old && old->dtype == dtype) {
      memcpy(element, (char *)old->data + (size_t)(i % old->count) * size, size);
    } else if (floe_dtype_converts(dtype)) {
      bool converts = has_old && floe_dtype_converts(old->dtype);
      double number = converts ? floe_tensor_number(old, i % old->count) : (double)below(self, 4);
      floe_convert(dtype, element, FLOE_FLOAT64, &number, 1);
    } else if (dtype != FLOE_STRING) {
      memset(element, 0, size);
    }
  }
  return floe_tensor_seal(*tensor);
}

// Placeholders follow their defaults, and lose some of what they know.
static floe_status set_constant(mutator *self, floe_node *node, floe_tensor *tensor) {
  FLOE_TRY(floe_node_become_constant(node, tensor));
  FLOE_EACH_USE (use, node->outputs) {
    floe_shape shape = below(self, 8) ? tensor->shape : *FLOE_ANY_SHAPE;
    floe_attr_value declared;
    if (floe_node_is(use->user, "PlaceholderWithDefault")) {
      shape.dims[below(self, FLOE_MAX_RANK)] = FLOE_UNKNOWN;
      FLOE_TRY(floe_attr_shape(self->arena, &shape, &declared));
      FLOE_TRY(floe_node_set_attr(use->user, "shape", declared));
    }
  }
  return FLOE_OK;
}

static floe_status remake(mutator *self, floe_node *node, floe_dtype dtype,
                          const floe_shape *shape) {
  floe_tensor *tensor;
  FLOE_TRY(refill(self, tensor_of(node), dtype, shape, &tensor));
  return set_constant(self, node, tensor);
}

static floe_status change_shape(mutator *self) {
  floe_node *node;
  FLOE_TRY(pick_node(self, true, &node));
  floe_shape shape = odd_shape(self, tensor_of(node)->shape);
  return remake(self, node, tensor_of(node)->dtype, &shape);
}

// Operands must often agree, so this changes one size wherever it occurs.
static floe_status change_size(mutator *self) {
  floe_node *picked;
  FLOE_TRY(pick_node(self, true, &picked));
  floe_shape model = tensor_of(picked)->shape;
  FLOE_REQUIRE(model.rank > 0, "it is a scalar");
  int64_t old = model.dims[below(self, (size_t)model.rank)];
  int64_t size =
      floe_shape_count(&model) ? odd_dimension(self, old) : PICK(self, edges) & INT64_MAX;
  FLOE_EACH_NODE (node, self->graph) {
    floe_shape shape = tensor_of(node) ? tensor_of(node)->shape : *FLOE_SCALAR;
    for (int axis = 0; axis < shape.rank; axis++) {
      shape.dims[axis] = shape.dims[axis] == old ? size : shape.dims[axis];
    }
    if (shape.rank) {
      FLOE_TRY(remake(self, node, tensor_of(node)->dtype, &shape));
    }
  }
  return FLOE_OK;
}

static floe_status odd_text(mutator *self, floe_bytes *text) {
  static const char marks[] = "\0\xff\xc3\x80\xf4 ,.-+*>()[]{}\\\"%0129abij";
  size_t at = (size_t)below(self, text->size + 1);
  size_t rest = FLOE_MIN(text->size, at + (size_t)below(self, below(self, 8) ? 2 : text->size + 1));
  FLOE_SCOPED_BUFFER(changed);
  floe_buffer_append(&changed, text->data, at);
  floe_buffer_append(&changed, &PICK(self, marks), below(self, 4) > 0);
  floe_buffer_append(&changed, text->data + rest, text->size - rest);
  text->size = below(self, 10) ? changed.size : 0;
  return floe_arena_text(self->arena, (floe_bytes){changed.data, text->size}, &text->data);
}

static floe_status change_element(mutator *self) {
  floe_node *node;
  floe_tensor *tensor;
  FLOE_TRY(pick_node(self, true, &node));
  FLOE_TRY(refill(self, tensor_of(node), tensor_of(node)->dtype, &tensor_of(node)->shape, &tensor));
  FLOE_REQUIRE(tensor->count, "it is empty");
  int64_t index = below(self, (size_t)tensor->count);
  void *element = (char *)tensor->data + (size_t)index * floe_dtype_size(tensor->dtype);
  if (tensor->dtype == FLOE_STRING) {
    FLOE_TRY(odd_text(self, element));
  } else if (floe_dtype_is(tensor->dtype, FLOE_KIND_INTEGER)) {
    int64_t integer = odd_integer(self, floe_tensor_integer(tensor, index));
    floe_convert(tensor->dtype, element, FLOE_INT64, &integer, 1);
  } else if (floe_dtype_converts(tensor->dtype)) {
    floe_convert(tensor->dtype, element, FLOE_FLOAT64, &PICK(self, reals), 1);
  }
  return set_constant(self, node, tensor);
}

// Turns one type into another in the whole graph.
static floe_status change_type(mutator *self) {
  floe_node *picked;
  FLOE_TRY(pick_node(self, true, &picked));
  floe_dtype old = tensor_of(picked)->dtype;
  floe_dtype dtype = odd_type(self);
  FLOE_EACH_NODE (node, self->graph) {
    if (tensor_of(node) && tensor_of(node)->dtype == old) {
      FLOE_TRY(remake(self, node, dtype, &tensor_of(node)->shape));
    }
    for (size_t i = 0; !node->is_pinned && i < node->attrs.count; i++) {
      const floe_attr *attr = &node->attrs.items[i];
      if (attr->value.kind == FLOE_ATTR_TYPE && attr->value.dtype == old) {
        FLOE_TRY(floe_node_set_attr(node, attr->name, floe_attr_type(dtype)));
        FLOE_TRY(floe_node_retype(node));
      }
    }
  }
  return FLOE_OK;
}

static floe_status odd_item(mutator *self, floe_attr_value *value) {
  floe_shape shape = floe_attr_as_shape(value);
  switch (value->kind) {
  case FLOE_ATTR_STRING:
    return odd_text(self, &value->string);
  case FLOE_ATTR_INT:
    value->integer = odd_integer(self, value->integer);
    return FLOE_OK;
  case FLOE_ATTR_FLOAT:
    value->real = (float)PICK(self, reals);
    return FLOE_OK;
  case FLOE_ATTR_BOOL:
    value->flag = !value->flag;
    return FLOE_OK;
  case FLOE_ATTR_TYPE:
    value->dtype = odd_type(self);
    return FLOE_OK;
  case FLOE_ATTR_SHAPE:
    shape = below(self, 8) ? odd_shape(self, shape) : *FLOE_ANY_SHAPE;
    shape.dims[below(self, FLOE_MAX_RANK)] = FLOE_UNKNOWN;
    return floe_attr_shape(self->arena, &shape, value);
  default:
    return FLOE_OK;
  }
}

static floe_status odd_list(mutator *self, floe_attr_value *value) {
  size_t old = value->list.count;
  size_t count = old && below(self, 4) ? old : (size_t)below(self, 2 * old + 9);
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(self->arena, items, count));
  for (size_t i = 0; i < count; i++) {
    items[i] = old ? value->list.items[i % old] : floe_attr_int(1);
  }
  *value = floe_attr_list(items, count);
  return count ? odd_item(self, &items[below(self, count)]) : FLOE_OK;
}

static floe_status change_attribute(mutator *self) {
  floe_node *node;
  FLOE_TRY(pick_node(self, false, &node));
  const floe_op_def *def = node->opcode->def;
  FLOE_REQUIRE(def && def->attr_count, "it has no attributes");
  const floe_attr_def *attr = &def->attrs[below(self, def->attr_count)];
  FLOE_REQUIRE(floe_node_attr(node, attr->name), "it lacks an attribute");
  floe_attr_value value = *floe_node_attr(node, attr->name);
  const floe_attr_value *allowed = attr->allowed_values;
  if (value.kind == FLOE_ATTR_LIST) {
    FLOE_TRY(odd_list(self, &value));
  } else if (allowed && allowed->list.count) {
    value = allowed->list.items[below(self, allowed->list.count)];
  } else {
    FLOE_TRY(odd_item(self, &value));
  }
  FLOE_TRY(floe_node_set_attr(node, attr->name, value));
  int count;
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, NULL, &count));
  FLOE_REQUIRE(count <= 64 && (count >= node->output_count || !floe_node_is_used(node)),
               "its results do not fit");
  return floe_node_retype(node);
}

// A result of this type, or of any for FLOE_NO_TYPE. Those of later nodes are likelier.
static floe_value *pick_value(mutator *self, floe_dtype dtype) {
  floe_value *picked = NULL;
  size_t seen = 0;
  FLOE_EACH_NODE (node, self->graph) {
    for (int i = 0; i < node->output_count; i++) {
      bool fits = !dtype || node->outputs[i].dtype == dtype;
      if (fits && (below(self, ++seen) == 0 || (!node->outputs[i].uses && below(self, 2)))) {
        picked = &node->outputs[i];
      }
    }
  }
  return picked;
}

static floe_status change_edge(mutator *self) {
  floe_node *node;
  FLOE_TRY(pick_node(self, false, &node));
  FLOE_REQUIRE(node->input_count, "it has no inputs");
  floe_use *use = &node->inputs[below(self, (size_t)node->input_count)];
  floe_value *value = pick_value(self, use->value->dtype);
  if (below(self, 4) == 0) {
    return floe_node_add_control(node, value->node);
  }
  floe_use_set(use, value);
  return FLOE_OK;
}

static floe_status add_input(mutator *self) {
  floe_node *node;
  FLOE_TRY(pick_node(self, true, &node));
  floe_shape shape = below(self, 6) ? tensor_of(node)->shape : *FLOE_ANY_SHAPE;
  shape.dims[below(self, 6)] = FLOE_UNKNOWN;
  return fuzz_make_input(node, &shape);
}

static floe_attr_value first_guess(mutator *self, const floe_attr_def *attr, floe_dtype dtype) {
  const floe_attr_value *allowed = attr->allowed_values;
  if (floe_text_equal(attr->type, "type")) {
    floe_attr_value value = floe_attr_type(dtype);
    floe_status refusal = floe_attr_def_check(attr, &value);
    floe_status_free(refusal);
    if (!refusal) {
      return value;
    }
  }
  if (attr->default_value) {
    return *attr->default_value;
  }
  if (floe_bytes_starts_with(floe_bytes_of(attr->type), "list")) {
    return floe_attr_list(NULL, 0);
  }
  if (allowed && allowed->list.count) {
    return allowed->list.items[below(self, allowed->list.count)];
  }
  return floe_text_equal(attr->type, "int")     ? floe_attr_int(attr->minimum + below(self, 3))
         : floe_text_equal(attr->type, "float") ? floe_attr_float(1)
         : floe_text_equal(attr->type, "bool")  ? floe_attr_bool(below(self, 2))
         : floe_text_equal(attr->type, "shape") ? (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {-1}}
                                                : floe_attr_string("a");
}

static floe_status find_operand(mutator *self, floe_dtype dtype, floe_value **value) {
  *value = below(self, 2) || !floe_dtype_size(dtype) ? pick_value(self, dtype) : NULL;
  if (!*value) {
    floe_tensor *tensor;
    floe_node *constant;
    floe_shape shape = {(int)below(self, 3), {1 + below(self, 4), 2}};
    FLOE_TRY(refill(self, NULL, dtype, &shape, &tensor));
    FLOE_TRY(floe_build_constant(self->graph, "added", tensor, &constant));
    *value = constant->outputs;
  }
  return FLOE_OK;
}

// Half of the time it is one of the ops that the passes rewrite or fuse.
static const floe_op_def *pick_op(mutator *self) {
  static const char *const rewritten[] = {
      "AddV2", "Mul",   "Sub",  "RealDiv", "Neg",  "BiasAdd", "Relu",   "Relu6",        "Transpose",
      "Cast",  "Shape", "Pack", "Reshape", "Size", "Pad",     "MatMul", "StridedSlice", "Identity",
  };
  size_t count = 0;
  while (floe_op_at(count)) {
    count++;
  }
  return floe_op_def_find(below(self, 2) ? PICK(self, rewritten)
                                         : floe_op_at((size_t)below(self, count))->name);
}

static floe_status add_op(mutator *self) {
  const floe_op_def *def = pick_op(self);
  floe_value *first = pick_value(self, FLOE_NO_TYPE);
  FLOE_REQUIRE(def && first, "there is nothing to add");
  floe_node_spec spec = {def->name, .attrs.count = def->attr_count};
  FLOE_TRY(FLOE_NEW(self->arena, spec.attrs.items, def->attr_count));
  for (size_t i = 0; i < def->attr_count; i++) {
    spec.attrs.items[i] =
        (floe_attr){def->attrs[i].name, first_guess(self, &def->attrs[i], first->dtype)};
  }
  floe_dtype types[32];
  floe_value *inputs[FLOE_COUNT(types)];
  int count;
  FLOE_TRY(floe_args_expand(def, def->inputs, spec.attrs, NULL, &count));
  FLOE_REQUIRE(count <= (int)FLOE_COUNT(types), "it has too many operands");
  FLOE_TRY(floe_args_expand(def, def->inputs, spec.attrs, types, &count));
  for (int i = 0; i < count; i++) {
    inputs[i] = first;
    if (i || types[0] != first->dtype) {
      FLOE_TRY(find_operand(self, types[i], &inputs[i]));
    }
  }
  spec.inputs.items = inputs;
  spec.inputs.count = (size_t)count;
  floe_node *node;
  return floe_build(self->graph, "added", &spec, &node);
}

floe_status fuzz_mutate_graph(floe_arena *arena, uint64_t seed, floe_bytes *graph) {
  static floe_status (*const changes[])(mutator *) = {
      change_shape,   change_shape,     change_size,      change_size, change_element,
      change_element, change_element,   change_type,      add_op,      add_op,
      add_input,      change_attribute, change_attribute, change_edge,
  };
  floe_module *module;
  FLOE_TRY(fuzz_import(arena, *graph, &module));
  mutator self = {&module->arena, module->main, seed};
  size_t function = (size_t)below(&self, 2 * module->functions.count);
  if (function < module->functions.count &&
      !floe_function_is_generic(module->functions.items[function])) {
    self.graph = module->functions.items[function]->body;
  }
  FLOE_TRY(floe_module_verify(module));
  do {
    FLOE_TRY(PICK(&self, changes)(&self));
  } while (below(&self, 3) == 0);
  FLOE_TRY(floe_module_verify(module));
  return fuzz_export(arena, module, graph);
}

// Computes each expression once, and stores each constant once.
//
//   a = Mul(x, y); b = Mul(y, x); c = Sub(a, b)   =>   a = Mul(x, y); c = Sub(a, a)
//
// Safe for pure nodes, for the Switch nodes of a TF1 branch and for nodes that name one resource,
// where control inputs and devices agree too. Large constants are told apart by their first bytes,
// and read only where those agree.

#include "ir/order.h"
#include "ops/control/branch.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "tensor/deferred.h"

// Constants up to this size are hashed whole, and larger ones by so many bytes.
#define SAMPLE 1024

// How many different nodes of one hash a node is compared with.
#define MAX_RIVALS 8

// TensorFlow makes a new resource for each node with this shared_name.
#define ANONYMOUS "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

typedef struct {
  uint64_t hash;
  floe_node *node;
} entry;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ hash >> 32;
}

// Where the elements lie without any work, or NULL.
static const void *elements_of(const floe_tensor *tensor) {
  return floe_tensor_is_loaded(tensor) ? tensor->data : floe_tensor_deferred_source(tensor)->view;
}

// What a constant stores.
static const floe_tensor *stored(const floe_tensor *tensor) {
  const floe_tensor *start = floe_tensor_repeated(tensor);
  return start ? start : tensor;
}

static uint64_t hash_tensor(const floe_tensor *tensor) {
  uint64_t hash =
      floe_hash(tensor->shape.dims, (size_t)tensor->shape.rank * sizeof(int64_t), tensor->dtype);
  tensor = stored(tensor);
  const void *elements = elements_of(tensor);
  floe_source *source = floe_tensor_deferred_source(tensor);
  size_t sample_size = FLOE_MIN(floe_tensor_size(tensor), SAMPLE);
  char sample[SAMPLE] = {0};
  if (!elements && source->peek) {
    // A file that cannot be read is reported once the whole tensor is needed.
    floe_status_free(source->peek(source, sample, sample_size));
    elements = sample;
  }
  if (!elements) {
    return mix(hash, (uintptr_t)source);
  }
  if (tensor->dtype != FLOE_STRING) {
    return floe_hash(elements, sample_size, hash);
  }
  for (int64_t i = 0; floe_tensor_is_loaded(tensor) && i < FLOE_MIN(tensor->count, 16); i++) {
    floe_bytes text = ((const floe_bytes *)elements)[i];
    hash = floe_hash(text.data, FLOE_MIN(text.size, SAMPLE), hash);
  }
  return hash;
}

typedef struct {
  floe_sink sink;
  const char *expected;
} comparer;

static floe_status compare_chunk(floe_sink *sink, const void *data, size_t size) {
  comparer *self = (comparer *)sink;
  self->expected += size;
  return memcmp(self->expected - size, data, size) == 0 ? FLOE_OK
                                                        : floe_fail(FLOE_INVALID, "they differ");
}

// Fails unless the two, of which one is deferred, are seen to have the same elements.
static floe_status compare_elements(const floe_tensor *a, const floe_tensor *b) {
  FLOE_SCOPED_ARENA(scratch);
  comparer self = {{compare_chunk}, elements_of(a)};
  if (!self.expected) {
    floe_source *source = floe_tensor_deferred_source(a);
    char *copy;
    FLOE_REQUIRE(source->peek, "computing the elements is not worth it");
    FLOE_TRY(FLOE_RESERVE(&scratch, copy, source->size));
    FLOE_TRY(floe_source_read(source, copy));
    self.expected = copy;
  }
  return floe_tensor_stream(b, &self.sink);
}

static bool same_tensor(const floe_tensor *a, const floe_tensor *b) {
  if (a->dtype != b->dtype || !floe_shape_equal(&a->shape, &b->shape)) {
    return false;
  }
  a = stored(a);
  b = stored(b);
  if (a == b || (a->deferral && floe_tensor_deferred_source(a) == floe_tensor_deferred_source(b))) {
    return true;
  }
  if (floe_tensor_is_loaded(a) && floe_tensor_is_loaded(b)) {
    return floe_tensor_equal(a, b);
  }
  if (a->dtype == FLOE_STRING || a->count != b->count) {
    return false;
  }
  floe_status difference = compare_elements(a, b);
  bool is_same = difference == FLOE_OK;
  floe_status_free(difference);
  return is_same;
}

static uint64_t hash_attr(const floe_attr_value *value) {
  uint64_t hash = 0;
  switch (value->kind) {
  case FLOE_ATTR_STRING:
    return floe_hash(value->string.data, value->string.size, 0);
  case FLOE_ATTR_INT:
    return (uint64_t)value->integer;
  case FLOE_ATTR_FLOAT:
    return floe_hash(&value->real, sizeof value->real, 0);
  case FLOE_ATTR_TYPE:
    return value->dtype;
  case FLOE_ATTR_LIST:
    for (size_t i = 0; i < value->list.count; i++) {
      hash = mix(hash, hash_attr(&value->list.items[i]));
    }
    return hash;
  default:
    return hash;
  }
}

static bool commutes(const floe_node *node) {
  return node->input_count == 2 && node->opcode->def->is_commutative;
}

static uint64_t hash_node(const floe_node *node, const floe_tensor *constant) {
  const floe_op_def *def = node->opcode->def;
  uint64_t hash = mix(0, (uintptr_t)node->opcode);
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    uint64_t place = i < node->input_count && !commutes(node) ? (uint64_t)i + 1 : 0;
    hash += mix(mix(1, place), (uintptr_t)floe_node_edge(node, i)->value);
  }
  // By the signature, since a default may be left out.
  for (size_t i = 0; !constant && i < def->attr_count; i++) {
    const floe_attr_value *value = floe_attrs_find(node->attrs, def->attrs[i].name);
    value = value ? value : def->attrs[i].default_value;
    hash = mix(hash, value ? hash_attr(value) : 0);
  }
  return constant ? mix(hash, hash_tensor(constant)) : hash;
}

static void swap_operands(floe_node *node) {
  floe_value *first = floe_node_input(node, 0);
  floe_use_set(&node->inputs[0], floe_node_input(node, 1));
  floe_use_set(&node->inputs[1], first);
}

static bool is_duplicate(const floe_node *original, floe_node *node) {
  if (original->opcode != node->opcode || original->control_count != node->control_count ||
      !floe_text_equal(original->device ? original->device : "",
                       node->device ? node->device : "")) {
    return false;
  }
  const floe_tensor *constant = node->output_count ? floe_value_constant(node->outputs) : NULL;
  if (constant) {
    const floe_tensor *other = floe_value_constant(original->outputs);
    bool is_same = other != NULL;
    for (int i = 0; i < node->control_count; i++) {
      is_same &= floe_node_control(original, i) == floe_node_control(node, i);
    }
    return is_same && same_tensor(other, constant);
  }
  bool is_same = floe_node_same_computation(original, node);
  if (!is_same && commutes(node)) {
    swap_operands(node);
    is_same = floe_node_same_computation(original, node);
    swap_operands(node);
  }
  return is_same;
}

static bool may_merge(const floe_node *node) {
  if (node->is_fed || node->ports || !node->opcode->def) {
    return false;
  }
  if (floe_node_names_resource(node)) {
    const char *name = floe_node_text(node, "shared_name", "");
    return *name && !floe_text_equal(name, ANONYMOUS);
  }
  if (floe_node_is(node, "Switch")) {
    return !floe_dtype_is_reference(floe_node_input(node, 0)->dtype) &&
           floe_node_flow_role(floe_node_input(node, 1)->node) != FLOE_FLOW_CONDITION;
  }
  // A tensor list that is shared can no longer be changed in place.
  return floe_node_is_pure(node) && !(node->output_count && node->outputs[0].dtype == FLOE_VARIANT);
}

static void merge(floe_node *original, floe_node *node) {
  for (int i = 0; i < node->output_count; i++) {
    floe_value_replace(&node->outputs[i], &original->outputs[i]);
  }
  floe_value_replace(&node->control, &original->control);
  floe_node_erase(node);
}

// `table` is probed linearly, and never more than half full.
static void enter(entry *table, size_t mask, floe_node *node) {
  uint64_t hash = hash_node(node, node->output_count ? floe_value_constant(node->outputs) : NULL);
  size_t place = hash & mask;
  for (int rivals = 0; table[place].node; place = (place + 1) & mask) {
    if (table[place].hash != hash) {
      continue;
    }
    if (node->is_pinned || ++rivals > MAX_RIVALS) {
      return;
    }
    if (is_duplicate(table[place].node, node)) {
      merge(table[place].node, node);
      return;
    }
  }
  table[place] = (entry){hash, node};
}

static floe_status merge_in_graph(floe_compilation *compilation, floe_graph *graph) {
  floe_nodes order;
  entry *table;
  size_t size = 2;
  while (size < 2 * graph->node_count) {
    size *= 2;
  }
  FLOE_TRY(FLOE_NEW(&compilation->scratch, table, size));
  FLOE_TRY(floe_graph_order(graph, &compilation->scratch, &order));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    // This sorts them, too.
    if (node != graph->returns) {
      FLOE_TRY(floe_node_unique_controls(node));
    }
    if (may_merge(node)) {
      enter(table, size - 1, node);
    }
  }
  return FLOE_OK;
}

floe_status floe_merge_duplicates(floe_compilation *compilation) {
  return floe_each_graph(compilation, merge_in_graph);
}

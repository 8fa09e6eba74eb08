#include "api/verify/demands.h"

#include "analysis/callers.h"
#include "analysis/effects.h"
#include "api/verify/reach.h"
#include "ops/nn/window.h"
#include "tensor/deferred.h"

// Consumers that say anything are near. This keeps a model with many inputs from costing their
// number times its size.
#define MOST_VISITS 2000

// A call that the search has entered.
typedef struct call_site {
  const floe_node *node;
  const struct call_site *outer;
} call_site;

typedef struct {
  floe_value *value;
  const call_site *site; // NULL in the graph where the search began.
  bool keeps_shape;      // It has the shape of the value that is asked about.
  bool is_base64;
} visit;

typedef struct {
  floe_arena *arena;
  FLOE_VECTOR(visit) visits; // The nearest first.
  floe_map seen;
  floe_dtype dtype;
  int slice_count;
  floe_demands *demands;
} search;

// What an op wants of its first operand.
static const struct {
  const char *op;
  floe_content content;
  int rank;
} decoders[] = {
    {"StringToNumber", FLOE_CONTENT_NUMERAL, FLOE_UNKNOWN},
    {"DecodeCSV", FLOE_CONTENT_CSV, FLOE_UNKNOWN},
    {"DecodeRaw", FLOE_CONTENT_RAW, FLOE_UNKNOWN},
    {"DecodeJpeg", FLOE_CONTENT_JPEG, 0},
    {"DecodeAndCropJpeg", FLOE_CONTENT_JPEG, 0},
    {"ExtractJpegShape", FLOE_CONTENT_JPEG, 0},
    {"DecodeImage", FLOE_CONTENT_JPEG, 0},
    {"DecodeGif", FLOE_CONTENT_JPEG, 0}, // It takes a JPEG as one frame.
    {"DecodePng", FLOE_CONTENT_PNG, 0},
    {"DecodeBmp", FLOE_CONTENT_BMP, 0},
    {"DecodeWav", FLOE_CONTENT_WAV, 0},
    {"ParseExample", FLOE_CONTENT_EXAMPLE, 1},
    {"ParseExampleV2", FLOE_CONTENT_EXAMPLE, 1},
    {"ParseSingleExample", FLOE_CONTENT_EXAMPLE, 0},
    {"ParseSequenceExample", FLOE_CONTENT_EXAMPLE, 1},
    {"ParseSequenceExampleV2", FLOE_CONTENT_EXAMPLE, 1},
    {"ParseSingleSequenceExample", FLOE_CONTENT_EXAMPLE, 0},
};

static floe_status enqueue(search *self, visit next) {
  void **slot;
  FLOE_TRY(floe_map_slot_at(self->arena, &self->seen, next.value, &slot));
  if (*slot) {
    return FLOE_OK;
  }
  *slot = next.value;
  return FLOE_PUSH(self->arena, &self->visits, next);
}

static bool passes_first_operand_on(const floe_node *node) {
  return floe_node_is(node, "Identity") || floe_node_is(node, "ReadVariableOp") ||
         floe_node_is(node, "Enter") || floe_node_is(node, "Switch");
}

// The operand of the call that an argument of its function stands for, or NULL.
static floe_value *operand_for(const floe_node *argument, const floe_node *call) {
  floe_nodes arguments = argument->graph->arguments;
  for (size_t i = 0; i < arguments.count; i++) {
    int operand = (int)i + floe_caller_first_argument(call);
    if (arguments.items[i] == argument && operand < call->input_count) {
      return floe_node_input(call, operand);
    }
  }
  return NULL;
}

// The shape of the constant or the variable behind a value. Unknown for all else.
static floe_shape weight_shape(floe_value *value, const call_site *site) {
  for (int step = 0; value && step < MOST_VISITS; step++) {
    const floe_node *node = value->node;
    if (floe_value_constant(value)) {
      return floe_value_constant(value)->shape;
    }
    if (floe_node_is_variable(node)) {
      return floe_variable_shape(node);
    }
    if (site && floe_node_is(node, FLOE_ARGUMENT)) {
      value = operand_for(node, site->node);
      site = site->outer;
    } else {
      value = passes_first_operand_on(node) ? floe_node_input(node, 0) : NULL;
    }
  }
  return *FLOE_ANY_SHAPE;
}

// The name that the op's signature has for an operand.
static floe_status operand_name(const floe_use *use, floe_bytes *name) {
  const floe_op_def *def = use->user->opcode->def;
  int left = floe_use_index(use);
  *name = floe_bytes_of("");
  for (size_t i = 0; def && left >= 0 && i < def->inputs.count; i++) {
    int count;
    FLOE_TRY(floe_arg_count(def, &def->inputs.items[i], use->user->attrs, &count));
    *name = floe_bytes_of(def->inputs.items[i].name);
    left -= count;
  }
  return FLOE_OK;
}

static void demand_content(search *self, floe_content content, floe_node *consumer) {
  if (!self->demands->content) {
    self->demands->content = content;
    self->demands->consumer = consumer;
  }
}

static void demand_shape(search *self, const visit *at, const floe_shape *shape) {
  if (at->keeps_shape && self->demands->shape.rank < 0) {
    self->demands->shape = *shape;
  }
}

static void demand_limit(search *self, int64_t limit) {
  if (limit > 0 && (self->demands->limit < 0 || limit < self->demands->limit)) {
    self->demands->limit = limit;
  }
}

static void note_decoder(search *self, const visit *at, floe_node *node) {
  for (size_t i = 0; !self->demands->content && i < FLOE_COUNT(decoders); i++) {
    if (floe_node_is(node, decoders[i].op)) {
      demand_content(self, decoders[i].content, node);
      demand_shape(self, at, &(floe_shape){decoders[i].rank, {FLOE_UNKNOWN}});
      self->demands->is_base64 = at->is_base64;
    }
  }
}

// The width of the matrices that a product takes on its left, or FLOE_UNKNOWN.
static int64_t product_depth(const floe_node *node, int weight, const call_site *site) {
  floe_shape weights = weight_shape(floe_node_input(node, weight), site);
  bool is_transposed =
      floe_node_flag(node, "transpose_b", false) || floe_node_flag(node, "adjoint_b", false);
  return weights.rank == 2 ? weights.dims[is_transposed] : FLOE_UNKNOWN;
}

// Ops that count their operations are products and convolutions, mostly.
static bool is_layer_input(const floe_use *use) {
  const floe_op *op = floe_op_of(use->user);
  return op && op->flops && use->user->input_count >= 2 && floe_use_index(use) == 0;
}

// Products and convolutions, fused or not, take the batch first and the channels last.
static void note_layer(search *self, const visit *at, const floe_node *node) {
  floe_shape shape = weight_shape(floe_node_input(node, 1), at->site);
  if (shape.rank < 2) {
    return;
  }
  int64_t channels =
      shape.rank == 2 ? product_depth(node, 1, at->site) : shape.dims[shape.rank - 2];
  if (self->demands->channels < 0) {
    self->demands->channels = channels;
  }
  bool has_channels_first = floe_node_has_channels_first(node);
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = FLOE_UNKNOWN;
  }
  shape.dims[has_channels_first ? 1 : shape.rank - 1] = channels;
  demand_shape(self, at, &shape);
}

// The shape that a Reshape spells as a constant, else an unknown one.
static floe_shape reshape_target(const floe_node *node) {
  const floe_tensor *dims = floe_value_constant(floe_node_input(node, 1));
  if (!dims || !floe_tensor_is_loaded(dims) || !floe_dtype_is(dims->dtype, FLOE_KIND_INTEGER) ||
      dims->count > FLOE_MAX_RANK) {
    return *FLOE_ANY_SHAPE;
  }
  floe_shape shape = {(int)dims->count};
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = floe_tensor_integer(dims, axis);
  }
  return shape;
}

static void note_weights(search *self, const visit *at, const floe_use *use) {
  const floe_node *node = use->user;
  int index = floe_use_index(use);
  if (node->input_count < 2) {
    return;
  }
  if (is_layer_input(use)) {
    note_layer(self, at, node);
  }
  floe_shape partner = weight_shape(floe_node_input(node, index ? 0 : 1), at->site);
  bool is_lookup = floe_node_is(node, "GatherV2") || floe_node_is(node, "Gather") ||
                   floe_node_is(node, "ResourceGather");
  if (is_lookup && index == 1 && partner.rank > 0) {
    demand_limit(self, partner.dims[0]);
  }
  if (at->keeps_shape && self->demands->partner_shape.rank <= 0) {
    self->demands->partner_shape = floe_node_is(node, "Reshape") ? reshape_target(node) : partner;
  }
}

// A sparse matrix must be as wide as what it is multiplied by is deep.
static void note_sparse_width(search *self, const floe_node *node, const call_site *site) {
  if (floe_node_is(node, "SparseTensorDenseMatMul")) {
    demand_limit(self, product_depth(node, 3, site));
  }
  if (!floe_node_is(node, "SparseToDense")) {
    return;
  }
  FLOE_EACH_USE (use, node->outputs) {
    if (is_layer_input(use)) {
      demand_limit(self, product_depth(use->user, 1, site));
    }
  }
}

// SplitV's "size_splits" are lengths.
static bool names_row_splits(floe_bytes name) {
  return (floe_bytes_ends_with(name, "splits") && !floe_bytes_is(name, "size_splits")) ||
         floe_bytes_is(name, "row_partition_tensors");
}

// The parts of sparse and ragged tensors are told by what the ops call them.
static floe_status note_structure(search *self, const visit *at, const floe_use *use) {
  floe_node *node = use->user;
  floe_bytes name;
  FLOE_TRY(operand_name(use, &name));
  bool is_sparse =
      floe_node_is_of_family(node, "Sparse") && !floe_node_is_of_family(node, "SparseSegment");
  if (is_sparse && floe_bytes_ends_with(name, "indices")) {
    demand_content(self, FLOE_CONTENT_SPARSE_INDICES, node);
    demand_shape(self, at, FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN));
  } else if (is_sparse && floe_bytes_ends_with(name, "values")) {
    demand_shape(self, at, FLOE_SHAPE(FLOE_UNKNOWN));
  } else if (is_sparse && (floe_bytes_ends_with(name, "shape") || floe_bytes_is(name, "shapes"))) {
    demand_content(self, FLOE_CONTENT_SPARSE_SHAPE, node);
    demand_shape(self, at, FLOE_SHAPE(FLOE_UNKNOWN));
  } else if (names_row_splits(name)) {
    demand_content(self, FLOE_CONTENT_ROW_SPLITS, node);
  }
  if (self->demands->consumer == node) {
    note_sparse_width(self, node, at->site);
  }
  // Most ragged ops start from the lengths of rows: splits[1:] - splits[:-1].
  if (floe_node_is(node, "StridedSlice") && floe_use_index(use) == 0 &&
      floe_node_int(node, "shrink_axis_mask", 0) == 0) {
    self->slice_count++;
  }
  return FLOE_OK;
}

static floe_status enter_call(search *self, const visit *at, const floe_use *use) {
  floe_node *node = use->user;
  int argument = floe_use_index(use) - floe_caller_first_argument(node);
  call_site *site;
  FLOE_TRY(FLOE_NEW(self->arena, site, 1));
  *site = (call_site){node, at->site};
  for (int i = 0; argument >= 0 && i < floe_caller_count(node); i++) {
    floe_graph *body;
    FLOE_TRY(floe_callee_body(node, i, &body));
    if (body && (size_t)argument < body->arguments.count) {
      floe_value *inner = body->arguments.items[argument]->outputs;
      FLOE_TRY(enqueue(self, (visit){inner, site, at->keeps_shape, at->is_base64}));
    }
  }
  return FLOE_OK;
}

static floe_status leave_call(search *self, const visit *at, const floe_use *use) {
  const floe_node *call = at->site->node;
  int index = floe_use_index(use);
  if (index >= call->output_count) {
    return FLOE_OK;
  }
  visit outside = {&call->outputs[index], at->site->outer, at->keeps_shape, at->is_base64};
  return enqueue(self, outside);
}

// Whether a result may still hold the elements of an operand. A tensor array stands for its own by
// a float.
static bool carries_on(const floe_value *operand, const floe_value *result, floe_dtype dtype) {
  const floe_node *node = result->node;
  return result->dtype == operand->dtype || result->dtype == dtype ||
         result->dtype == FLOE_VARIANT || floe_node_is(node, "Cast") ||
         floe_node_is_of_family(node, "TensorArray");
}

static floe_status follow_results(search *self, const visit *at, floe_node *node) {
  visit next = *at;
  next.is_base64 |= floe_node_is(node, "DecodeBase64");
  next.keeps_shape &= floe_node_has_trait(node, FLOE_OP_FORWARDS | FLOE_OP_IN_PLACE) ||
                      passes_first_operand_on(node) || floe_node_is(node, "Cast");
  for (int i = 0; i < node->output_count; i++) {
    next.value = &node->outputs[i];
    if (carries_on(at->value, next.value, self->dtype)) {
      FLOE_TRY(enqueue(self, next));
    }
  }
  return FLOE_OK;
}

static floe_status follow_use(search *self, const visit *at, const floe_use *use) {
  floe_node *node = use->user;
  if (node == node->graph->returns) {
    return at->site ? leave_call(self, at, use) : FLOE_OK;
  }
  note_weights(self, at, use);
  if (floe_caller_count(node)) {
    return enter_call(self, at, use);
  }
  if (self->dtype == FLOE_STRING && floe_use_index(use) == 0) {
    note_decoder(self, at, node);
  }
  bool is_passed_on_whole = at->keeps_shape && at->value->dtype == self->dtype;
  if (is_passed_on_whole) {
    FLOE_TRY(note_structure(self, at, use));
  }
  // A parser's results are features, and no longer the record.
  return node == self->demands->consumer ? FLOE_OK : follow_results(self, at, node);
}

floe_status floe_demands_find(floe_value *value, floe_demands *demands) {
  FLOE_SCOPED_ARENA(arena);
  *demands = (floe_demands){.shape = *FLOE_ANY_SHAPE,
                            .partner_shape = *FLOE_ANY_SHAPE,
                            .channels = FLOE_UNKNOWN,
                            .limit = FLOE_UNKNOWN};
  search self = {&arena, .dtype = value->dtype, .demands = demands};
  FLOE_TRY(enqueue(&self, (visit){value, .keeps_shape = true}));
  for (size_t i = 0; i < self.visits.count && i < MOST_VISITS; i++) {
    visit at = self.visits.items[i];
    FLOE_EACH_USE (use, at.value) {
      FLOE_TRY(follow_use(&self, &at, use));
    }
  }
  if (self.slice_count >= 2 && value->dtype == FLOE_INT64) {
    demand_content(&self, FLOE_CONTENT_ROW_SPLITS, NULL);
  }
  return FLOE_OK;
}

// Ragged tensors as variants, which is how tf.map_fn and tensor lists carry them. Such a variant is
// a sequence of its splits, outermost first, and then its values.

#include "ops/math/numbers.h"
#include "ops/sparse/coordinates.h"
#include "ops/state/variants.h"
#include "tensor/convert.h"

typedef struct {
  bool batched_input;
  int64_t input_ragged_rank;
} variant_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(variant_attrs, batched_input), FLOE_FIELD(variant_attrs, input_ragged_rank), {0}};

static const floe_class ragged_class = {"ragged tensor", floe_sequence_destroy,
                                        floe_sequence_empty};

static floe_status encoded_shape(floe_call *call) {
  int64_t first = floe_operand_dim(call, 0, 0);
  bool has_splits = call->in_count > 1;
  for (int i = 0; i < call->in_count - 1; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 1));
  }
  FLOE_REQUIRE(!has_splits || first != 0, "the splits are empty");
  int64_t rows = has_splits && first > 0 ? first - 1 : first; // Splits are one more than rows.
  bool is_batched = ((const variant_attrs *)call->attrs)->batched_input;
  call->shapes[0] = is_batched ? *FLOE_SHAPE(rows) : *FLOE_SCALAR;
  return FLOE_OK;
}

// Adds the parts of one row of the operands, whose checked splits are `splits`.
static floe_status cut_row(floe_call *call, const floe_ints *splits, int64_t row,
                           floe_sequence *ragged) {
  int levels = call->in_count - 1;
  int64_t begin = levels ? splits[0].items[row] : row;
  int64_t end = levels ? splits[0].items[row + 1] : row + 1;
  for (int level = 1; level < levels; level++) {
    FLOE_SCOPED_TENSOR(part);
    const int64_t *items = splits[level].items;
    FLOE_TRY(floe_tensor_new(call->in[level]->dtype, FLOE_SHAPE(end - begin + 1), &part));
    for (int64_t i = begin; i <= end; i++) {
      floe_convert(part->dtype, floe_element(part, i - begin), FLOE_INT64,
                   &(int64_t){items[i] - items[begin]}, 1);
    }
    FLOE_TRY(floe_tuple_add(ragged, part));
    begin = items[begin];
    end = items[end];
  }
  FLOE_SCOPED_TENSOR(part);
  floe_shape shape = call->in[levels]->shape;
  int64_t width = floe_shape_span(&shape, 1, shape.rank);
  shape.dims[0] = end - begin;
  if (!levels) {
    floe_shape_remove(&shape, 0);
  }
  FLOE_TRY(floe_tensor_view(call->in[levels], begin * width, &shape, &part));
  return floe_tuple_add(ragged, part);
}

static floe_status encode_rows(floe_call *call) {
  int levels = call->in_count - 1;
  int64_t count = call->shapes[0].dims[0];
  floe_ints *splits;
  floe_sequence_slot *rows;
  FLOE_TRY(floe_call_require_axes(call, levels, 1));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), splits, (size_t)levels));
  for (int level = levels - 1; level >= 0; level--) {
    // A level divides the rows of the next one, and the last level divides the values.
    int64_t next_length = call->in[level + 1]->shape.dims[0];
    int64_t items = level + 1 < levels ? next_length - 1 : next_length;
    FLOE_TRY(floe_read_splits(call, level, items, &splits[level]));
  }
  FLOE_REQUIRE(count <= FLOE_MAX_LIST_LENGTH, "%" PRId64 " rows are too many", count);
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), rows, (size_t)count));
  for (int64_t row = 0; row < count; row++) {
    floe_sequence *ragged;
    FLOE_TRY(floe_variant_new(&ragged_class, &ragged, &rows[row].tensor));
    FLOE_TRY(floe_arena_own(floe_call_scratch(call), rows[row].tensor, floe_tensor_disown));
    FLOE_TRY(cut_row(call, splits, row, ragged));
  }
  return floe_variants_pack(rows, &call->shapes[0], &call->out[0]);
}

static floe_status encode(floe_call *call) {
  if (call->shapes[0].rank) {
    return encode_rows(call);
  }
  floe_sequence *ragged;
  FLOE_TRY(floe_variant_new(&ragged_class, &ragged, &call->out[0]));
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY(floe_tuple_add(ragged, call->in[i]));
  }
  return FLOE_OK;
}

static floe_status decoded_shape(floe_call *call) {
  for (int i = 0; i < call->out_count - 1; i++) {
    call->shapes[i] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  return FLOE_OK;
}

static floe_tensor *part_of(floe_sequence_slot element, int64_t index) {
  return ((const floe_sequence *)element.tensor->object)->slots[index].tensor;
}

// The elements' parts must be what the last `parts` results are.
static floe_status check_element(const floe_call *call, floe_sequence_slot element, int parts) {
  const floe_sequence *ragged = (const floe_sequence *)element.tensor->object;
  FLOE_REQUIRE(ragged->object.class == &ragged_class && ragged->count == parts,
               "a variant does not hold a ragged tensor of ragged rank %d", parts - 1);
  for (int i = 0; i < parts; i++) {
    const floe_tensor *part = part_of(element, i);
    floe_dtype wanted = call->out_types[call->out_count - parts + i];
    FLOE_REQUIRE(part->dtype == wanted, "a ragged tensor holds %s, not %s",
                 floe_dtype_name(part->dtype), floe_dtype_name(wanted));
    FLOE_REQUIRE(i == parts - 1 || (part->shape.rank == 1 && part->count > 0),
                 "splits must be a vector that is not empty");
  }
  return FLOE_OK;
}

// Sets a result to the splits of rows with these lengths, or all with length `uniform`.
static floe_status give_splits(floe_call *call, int result, floe_ints lengths, int64_t uniform) {
  FLOE_TRY(floe_call_allocate(call, result, FLOE_SHAPE(floe_dim_add(lengths.count, 1))));
  floe_tensor *splits = call->out[result];
  int64_t total = 0;
  for (int64_t i = 0; i <= lengths.count; i++) {
    floe_convert(splits->dtype, floe_element(splits, i), FLOE_INT64, &total, 1);
    total = floe_dim_add(total, lengths.items && i < lengths.count ? lengths.items[i] : uniform);
  }
  return FLOE_OK;
}

// Joins level `level` of the elements' splits. At level -1, each element is one row.
static floe_status join_splits(floe_call *call, const floe_sequence_slot *elements, int level,
                               int parts) {
  FLOE_VECTOR(int64_t) lengths = {0};
  floe_arena *scratch = floe_call_scratch(call);
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    const floe_tensor *part = part_of(elements[i], FLOE_MAX(level, 0));
    FLOE_REQUIRE(part->shape.rank > 0, "ragged values must not be scalars");
    if (level < 0) {
      FLOE_TRY(FLOE_PUSH(scratch, &lengths, part->shape.dims[0] - (parts > 1)));
    }
    for (int64_t k = 1; level >= 0 && k < part->count; k++) {
      int64_t begin = floe_tensor_integer(part, k - 1);
      int64_t end = floe_tensor_integer(part, k);
      FLOE_REQUIRE(begin >= 0 && begin <= end, "splits must not fall");
      FLOE_TRY(FLOE_PUSH(scratch, &lengths, end - begin));
    }
  }
  return give_splits(call, call->out_count - parts + level,
                     (floe_ints){lengths.items, (int64_t)lengths.count}, 0);
}

static floe_status join_values(floe_call *call, const floe_sequence_slot *elements, int parts) {
  int64_t count = call->in[0]->count;
  int result = call->out_count - 1;
  floe_shape row = {count ? FLOE_UNKNOWN : 0};
  floe_shape shape;
  int64_t total = 0;
  for (int64_t i = 0; i < count; i++) {
    const floe_tensor *values = part_of(elements[i], parts - 1);
    FLOE_TRY(floe_shape_of_row(&values->shape, &shape));
    FLOE_TRY_IN(floe_shape_merge(&row, &shape), "the values of element %" PRId64, i);
    total = floe_dim_add(total, values->shape.dims[0]);
  }
  FLOE_TRY(floe_shape_of_rows(total, &row, &shape));
  FLOE_TRY(floe_call_allocate(call, result, &shape));
  for (int64_t i = 0, next = 0; i < count; i++) {
    const floe_tensor *values = part_of(elements[i], parts - 1);
    floe_copy(floe_element(call->out[result], next), values->data, floe_tensor_size(values));
    next += values->count;
  }
  return FLOE_OK;
}

static floe_status decode(floe_call *call) {
  const floe_shape *outer = floe_call_shape(call, 0);
  int64_t given = ((const variant_attrs *)call->attrs)->input_ragged_rank;
  int parts = call->out_count - outer->rank;
  FLOE_REQUIRE(parts > 0 && (given == -1 || given == parts - 1),
               "variants of shape %s cannot give a ragged rank of %d", floe_shape_show(outer).text,
               call->out_count - 1);
  floe_sequence_slot single;
  const floe_sequence_slot *elements = floe_variants_of(call->in[0], &single);
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    FLOE_TRY(check_element(call, elements[i], parts));
  }
  if (outer->rank == 0) {
    for (int i = 0; i < parts; i++) {
      floe_call_forward(call, i, part_of(single, i));
    }
    return FLOE_OK;
  }
  for (int axis = 1; axis < outer->rank; axis++) {
    floe_ints rows = {NULL, floe_shape_span(outer, 0, axis)};
    FLOE_TRY(give_splits(call, axis - 1, rows, outer->dims[axis]));
  }
  for (int level = -1; level < parts - 1; level++) {
    FLOE_TRY(join_splits(call, elements, level, parts));
  }
  return join_values(call, elements, parts);
}

#define TRAITS (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK)

const floe_op floe_ragged_variant_ops[] = {
    {"RaggedTensorToVariant", encoded_shape, encode, TRAITS, fields},
    {"RaggedTensorFromVariant", decoded_shape, decode, TRAITS, fields},
    {0},
};

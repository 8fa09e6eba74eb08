// The ops that parse tf.Example and tf.SequenceExample. They differ only in where their keys come
// from, and in which kinds of feature they know.

#include "ops/text/example.h"

#include "ops/kernel.h"
#include "ops/text/features.h"
#include "ops/text/text.h"
#include "proto/wire.h"

// In the order of both the keys and the results. The lists' kinds follow the context's.
enum {
  SPARSE,
  DENSE,
  RAGGED,
  KINDS
};

typedef enum {
  KEYS_IN_SCALARS,
  KEYS_IN_VECTORS,
  KEYS_IN_ATTRS
} key_source;

// The `variant` of an op.
typedef struct {
  key_source keys;
  int rank; // Of the messages, or FLOE_UNKNOWN for both a scalar and a vector.
  bool is_sequence;
} dialect;

typedef struct {
  int count;
  int first_result;
  floe_attr_value keys;
  floe_attr_value shapes;
} feature_group;

typedef struct {
  feature_group groups[2 * KINDS];
  int first_default;
  bool has_lengths;
  floe_attr_value feature_list_dense_missing_assumed_empty;
} example_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(example_attrs, feature_list_dense_missing_assumed_empty), {0}};

static floe_attr_value list_attr(const floe_node *node, const char *name) {
  const floe_attr_value *value = floe_op_def_attr(node->opcode->def, name)
                                     ? floe_node_attr_of(node, name, FLOE_ATTR_LIST)
                                     : NULL;
  return value ? *value : floe_attr_list(NULL, 0);
}

// Takes as many arguments off `*args` as a group has, and checks that each has its count.
static floe_status take_args(const floe_node *node, const floe_arg_def **args, int arity,
                             int *count) {
  for (int i = 0; i < arity; i++, ++*args) {
    int own;
    FLOE_TRY(floe_arg_count(node->opcode->def, *args, node->attrs, &own));
    FLOE_REQUIRE(*count < 0 || own == *count, "'%s' must have %d tensors", (*args)->name, *count);
    *count = own;
  }
  return FLOE_OK;
}

static floe_status check_shapes(const feature_group *group, bool may_pad) {
  FLOE_REQUIRE(group->shapes.list.count == (size_t)group->count,
               "each dense feature must have one shape");
  for (int i = 0; i < group->count; i++) {
    floe_shape shape = floe_attr_as_shape(&group->shapes.list.items[i]);
    shape.dims[0] = may_pad ? 1 : shape.dims[0];
    FLOE_REQUIRE(floe_shape_is_known(&shape), "the shape of dense feature %d is not known", i);
  }
  return FLOE_OK;
}

static floe_status check_key_operands(const floe_kernel *kernel, const example_attrs *attrs,
                                      bool is_sequence) {
  const floe_arg_def *args = kernel->node->opcode->def->inputs.items + 2;
  for (int i = 0; i < KINDS * (1 + is_sequence); i++) {
    int count = attrs->groups[i].count;
    FLOE_TRY(take_args(kernel->node, &args, i % KINDS != RAGGED, &count));
  }
  return FLOE_OK;
}

static floe_status prepare(floe_kernel *kernel) {
  const dialect *form = kernel->op->variant;
  const floe_node *node = kernel->node;
  example_attrs *attrs = kernel->attrs;
  const char *keys[2 * KINDS] = {form->is_sequence ? "context_sparse_keys" : "sparse_keys",
                                 form->is_sequence ? "context_dense_keys" : "dense_keys",
                                 "",
                                 "feature_list_sparse_keys",
                                 "feature_list_dense_keys",
                                 ""};
  bool has_ragged = form->keys == KEYS_IN_VECTORS;
  attrs->has_lengths = form->keys != KEYS_IN_SCALARS;
  const int arities[] = {3, 1, 2 * has_ragged, 3, 1 + attrs->has_lengths, 3 * has_ragged};
  const floe_arg_def *args = node->opcode->def->outputs.items;
  for (int i = 0, result = 0; i < KINDS * (1 + form->is_sequence); i++) {
    feature_group *group = &attrs->groups[i];
    *group = (feature_group){arities[i] ? -1 : 0, result, list_attr(node, keys[i])};
    FLOE_TRY(take_args(node, &args, arities[i], &group->count));
    FLOE_REQUIRE(form->keys != KEYS_IN_ATTRS || group->keys.list.count == (size_t)group->count,
                 "'%s' must have %d keys", keys[i], group->count);
    result += arities[i] * group->count;
  }
  attrs->groups[DENSE].shapes =
      list_attr(node, form->is_sequence ? "context_dense_shapes" : "dense_shapes");
  attrs->groups[KINDS + DENSE].shapes = list_attr(node, "feature_list_dense_shapes");
  attrs->first_default =
      kernel->in_count - attrs->groups[DENSE].count - (form->is_sequence && !attrs->has_lengths);
  FLOE_TRY(check_shapes(&attrs->groups[DENSE], !form->is_sequence));
  FLOE_TRY(check_shapes(&attrs->groups[KINDS + DENSE], false));
  return form->keys == KEYS_IN_SCALARS ? check_key_operands(kernel, attrs, form->is_sequence)
                                       : FLOE_OK;
}

static floe_status shape(floe_call *call) {
  const example_attrs *attrs = call->attrs;
  const floe_shape *batch = floe_call_shape(call, 0);
  int rank = ((const dialect *)call->kernel->op->variant)->rank;
  FLOE_TRY(floe_call_require_rank(call, 0, rank < 0 ? batch->rank != 0 : rank));
  rank = FLOE_MAX(rank, batch->rank);
  for (int list = 0; call->is_inference && rank >= 0 && list < 2; list++) {
    const feature_group *sparse = &attrs->groups[KINDS * list + SPARSE];
    const feature_group *dense = &attrs->groups[KINDS * list + DENSE];
    for (int i = 0; i < sparse->count; i++) {
      floe_shape *shapes = &call->shapes[sparse->first_result + i];
      shapes[0] = *FLOE_SHAPE(FLOE_UNKNOWN, rank + list + 1);
      shapes[sparse->count] = *FLOE_SHAPE(FLOE_UNKNOWN);
      shapes[2 * sparse->count] = *FLOE_SHAPE(rank + list + 1);
    }
    for (int i = 0; i < dense->count; i++) {
      floe_shape *result = &call->shapes[dense->first_result + i];
      *result = floe_attr_as_shape(&dense->shapes.list.items[i]);
      if (list) {
        FLOE_TRY(floe_shape_insert(result, 0, FLOE_UNKNOWN));
      }
      if (rank) {
        FLOE_TRY(floe_shape_insert(result, 0, floe_shape_count(batch)));
      }
    }
  }
  return FLOE_OK;
}

// `operand` is where the group's keys are, and moves past them.
static floe_status read_keys(floe_call *call, const feature_group *group, int *operand,
                             floe_feature_column *columns) {
  key_source source = ((const dialect *)call->kernel->op->variant)->keys;
  FLOE_REQUIRE(source != KEYS_IN_VECTORS || call->in[*operand]->count == group->count,
               "there are %" PRId64 " keys for %d features", call->in[*operand]->count,
               group->count);
  for (int i = 0; i < group->count; i++) {
    if (source == KEYS_IN_SCALARS) {
      FLOE_TRY(floe_call_require_rank(call, *operand + i, 0));
    }
    columns[i].key = source == KEYS_IN_ATTRS     ? group->keys.list.items[i].string
                     : source == KEYS_IN_VECTORS ? floe_call_strings(call, *operand)[i]
                                                 : *floe_call_strings(call, *operand + i);
  }
  *operand += source == KEYS_IN_VECTORS ? 1 : group->count;
  return FLOE_OK;
}

static bool may_be_missing(const floe_call *call, int index, floe_bytes key) {
  const example_attrs *attrs = call->attrs;
  const floe_attr_value *listed = &attrs->feature_list_dense_missing_assumed_empty;
  key_source source = ((const dialect *)call->kernel->op->variant)->keys;
  if (source == KEYS_IN_VECTORS) {
    const floe_tensor *flags = call->in[attrs->first_default - 1];
    return index < flags->count && floe_tensor_integer(flags, index);
  }
  bool may = false;
  for (size_t i = 0; source == KEYS_IN_ATTRS && i < listed->list.count; i++) {
    may |= floe_bytes_equal(key, listed->list.items[i].string);
  }
  for (int64_t i = 0; source == KEYS_IN_SCALARS && i < call->in[1]->count; i++) {
    may |= floe_bytes_equal(key, floe_call_strings(call, 1)[i]);
  }
  return may;
}

static floe_status give_feature(floe_call *call, int kind, int index, floe_feature_column *column) {
  const example_attrs *attrs = call->attrs;
  const feature_group *group = &attrs->groups[kind];
  int first = group->first_result + index;
  int second = first + group->count;
  column->dtype = call->out_types[kind % KINDS == SPARSE ? second : first];
  FLOE_TRY(floe_feature_decode(floe_call_scratch(call), column, kind >= KINDS));
  if (kind % KINDS != DENSE) {
    return (kind % KINDS == SPARSE ? floe_feature_sparse : floe_feature_ragged)(
        call, column, first, second, second + group->count);
  }
  floe_shape element = floe_attr_as_shape(&group->shapes.list.items[index]);
  if (kind == DENSE) {
    return floe_feature_dense(call, column, element, call->in[attrs->first_default + index], first);
  }
  for (int64_t i = 0; i < column->batch; i++) {
    FLOE_REQUIRE(column->found[i].data || may_be_missing(call, index, column->key),
                 "example %" PRId64 " lacks it", i);
  }
  return floe_feature_dense_list(call, column, &element, first, attrs->has_lengths ? second : -1);
}

// TensorFlow's parsers differ on a key that comes again with nothing in it.
static bool skips_empty_features(const dialect *form, int kind) {
  bool is_single = form->rank == 0;
  return !form->is_sequence && (is_single || kind == DENSE);
}

static floe_status parse_map(floe_call *call, int first_kind, uint32_t tag, int *operand) {
  const feature_group *groups = ((const example_attrs *)call->attrs)->groups + first_kind;
  size_t count = (size_t)groups[SPARSE].count + groups[DENSE].count + groups[RAGGED].count;
  floe_feature_column *columns;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), columns, count));
  for (int kind = 0, start = 0; kind < KINDS; start += groups[kind++].count) {
    FLOE_TRY(read_keys(call, &groups[kind], operand, columns + start));
    for (int i = 0; i < groups[kind].count; i++) {
      columns[start + i].skips_empty = skips_empty_features(call->kernel->op->variant, kind);
    }
  }
  FLOE_TRY(floe_features_find(floe_call_scratch(call), call->in[0], tag, columns, count));
  for (int kind = 0; kind < KINDS; kind++) {
    for (int i = 0; i < groups[kind].count; i++, columns++) {
      FLOE_TRY_IN(give_feature(call, first_kind + kind, i, columns), "feature '%.*s'",
                  FLOE_SHOW(columns->key));
    }
  }
  return FLOE_OK;
}

static floe_status parse(floe_call *call) {
  int operand = 2;
  FLOE_TRY(parse_map(call, 0, FLOE_PB_EXAMPLE_FEATURES, &operand));
  return ((const dialect *)call->kernel->op->variant)->is_sequence
             ? parse_map(call, KINDS, FLOE_PB_SEQUENCE_EXAMPLE_FEATURE_LISTS, &operand)
             : FLOE_OK;
}

// A key that is known before a run, or one with NULL data. `operand` is as in read_keys.
static floe_status find_key(const floe_kernel *kernel, const feature_group *group, int operand,
                            int index, floe_bytes *key) {
  key_source source = ((const dialect *)kernel->op->variant)->keys;
  if (source == KEYS_IN_ATTRS) {
    *key = group->keys.list.items[index].string;
    return FLOE_OK;
  }
  bool is_vector = source == KEYS_IN_VECTORS;
  int element = is_vector ? index : 0;
  floe_tensor *keys =
      floe_value_constant(floe_node_input(kernel->node, is_vector ? operand : operand + index));
  *key = (floe_bytes){0};
  if (keys && element < keys->count) {
    FLOE_TRY(floe_tensor_load(keys));
    *key = ((const floe_bytes *)keys->data)[element];
  }
  return FLOE_OK;
}

static floe_feature_spec describe_feature(floe_node *parser, const feature_group *group, int kind,
                                          int index) {
  int result = group->first_result + index + (kind % KINDS == SPARSE ? group->count : 0);
  floe_feature_spec feature = {
      .values = &parser->outputs[result], .count = 1, .is_open = true, .is_list = kind >= KINDS};
  if (kind % KINDS == DENSE) {
    floe_shape element = floe_attr_as_shape(&group->shapes.list.items[index]);
    feature.is_open = element.rank > 0 && element.dims[0] < 0;
    feature.count = floe_shape_span(&element, feature.is_open, element.rank);
  }
  return feature;
}

static bool lacks_default(const floe_kernel *kernel, int index) {
  int operand = ((const example_attrs *)kernel->attrs)->first_default + index;
  const floe_tensor *fallback = floe_value_constant(floe_node_input(kernel->node, operand));
  return fallback && fallback->count == 0;
}

floe_status floe_example_list_features(floe_node *parser, floe_arena *arena,
                                       floe_feature_specs *features) {
  floe_kernel kernel;
  FLOE_TRY_AT(parser, floe_kernel_prepare(parser, NULL, arena, &kernel));
  const dialect *form = kernel.op->variant;
  int operand = 2;
  for (int kind = 0; kind < KINDS * (1 + form->is_sequence); kind++) {
    const feature_group *group = &((const example_attrs *)kernel.attrs)->groups[kind];
    for (int i = 0; i < group->count; i++) {
      floe_feature_spec feature = describe_feature(parser, group, kind, i);
      feature.is_required = kind == DENSE && !feature.is_open && lacks_default(&kernel, i);
      FLOE_TRY(find_key(&kernel, group, operand, i, &feature.key));
      if (feature.key.data) {
        FLOE_TRY(FLOE_PUSH(arena, features, feature));
      }
    }
    operand += form->keys == KEYS_IN_VECTORS ? 1 : group->count;
  }
  return FLOE_OK;
}

// clang-format off
#define PARSER(name, ...)                                                                          \
  {name, shape, parse, FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK, fields, prepare,                    \
   &(const dialect){__VA_ARGS__}}
// clang-format on

const floe_op floe_example_ops[] = {
    PARSER("ParseExample", KEYS_IN_SCALARS, 1),
    PARSER("ParseExampleV2", KEYS_IN_VECTORS, FLOE_UNKNOWN),
    PARSER("ParseSingleExample", KEYS_IN_ATTRS, 0),
    PARSER("ParseSequenceExample", KEYS_IN_ATTRS, 1, true),
    PARSER("ParseSequenceExampleV2", KEYS_IN_VECTORS, FLOE_UNKNOWN, true),
    PARSER("ParseSingleSequenceExample", KEYS_IN_SCALARS, 0, true),
    {0},
};

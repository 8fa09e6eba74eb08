// The signature of an op or a function: TensorFlow's OpDef.

#pragma once

#include "ir/attr.h"

// What only a function's arguments have. Messages that floe never looks into stay in wire form.
typedef struct floe_arg_details {
  floe_bytes description;
  FLOE_VECTOR(floe_bytes) handle_data; // DtypeAndShape messages.
  floe_bytes full_type;                // A FullTypeDef; its `data` is NULL where there is none.
  bool has_attrs;
  floe_attrs attrs; // The function's arg_attr for this argument.
  bool has_resource_id;
  uint32_t resource_id; // Its resource_arg_unique_id.
  floe_bytes unknown_fields;
} floe_arg_details;

// One tensor, or a list of them. Absent names are NULL.
typedef struct floe_arg_def {
  const char *name;
  floe_dtype type;
  bool is_ref;
  const char *type_attr;
  const char *number_attr;
  const char *type_list_attr;
  const floe_arg_details *details; // May be NULL.
} floe_arg_def;

typedef struct floe_attr_def {
  const char *name;
  const char *type;                      // "int", "list(type)".
  const floe_attr_value *default_value;  // May be NULL.
  const floe_attr_value *allowed_values; // A list, or NULL.
  bool has_minimum;
  int64_t minimum;
  const char *description; // May be NULL.
} floe_attr_def;

typedef struct floe_arg_defs {
  const floe_arg_def *items;
  size_t count;
} floe_arg_defs;

typedef struct floe_op_def {
  const char *name;
  floe_arg_defs inputs;
  floe_arg_defs outputs;
  const floe_attr_def *attrs;
  size_t attr_count;
  bool is_stateful;
  bool is_commutative;
} floe_op_def;

// The op of this name in TensorFlow's registry, or NULL.
const floe_op_def *floe_op_def_find(const char *name);

// Op `index` of the registry, or NULL after the last.
const floe_op_def *floe_op_def_at(size_t index);

const floe_attr_def *floe_op_def_attr(const floe_op_def *def, const char *name);

// The attribute among `attrs`, else its default, else NULL. `def` may be NULL.
const floe_attr_value *floe_op_def_value(const floe_op_def *def, floe_attrs attrs,
                                         const char *name);

// How many tensors `arg` stands for under these attributes.
FLOE_MUST_USE floe_status floe_arg_count(const floe_op_def *def, const floe_arg_def *arg,
                                         floe_attrs attrs, int *count);

// The types of all tensors that `args`, the inputs or the outputs of `def`, stand for. With NULL
// for `types`, only counts them.
FLOE_MUST_USE floe_status floe_args_expand(const floe_op_def *def, floe_arg_defs args,
                                           floe_attrs attrs, floe_dtype *types, int *count);

// Fails unless `value` has the kind that `def` names, and keeps its minimum and allowed values.
FLOE_MUST_USE floe_status floe_attr_def_check(const floe_attr_def *def,
                                              const floe_attr_value *value);

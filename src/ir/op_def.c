#include "ir/op_def.h"

#include <stdlib.h>

// Defines `registry`, sorted by name.
#include "ir/generated/op_registry.inc"

static int compare_name(const void *name, const void *def) {
  return strcmp(name, ((const floe_op_def *)def)->name);
}

const floe_op_def *floe_op_def_find(const char *name) {
  return bsearch(name, registry, FLOE_COUNT(registry), sizeof *registry, compare_name);
}

const floe_op_def *floe_op_def_at(size_t index) {
  return index < FLOE_COUNT(registry) ? &registry[index] : NULL;
}

const floe_attr_def *floe_op_def_attr(const floe_op_def *def, const char *name) {
  for (size_t i = 0; i < def->attr_count; i++) {
    if (floe_text_equal(def->attrs[i].name, name)) {
      return &def->attrs[i];
    }
  }
  return NULL;
}

const floe_attr_value *floe_op_def_value(const floe_op_def *def, floe_attrs attrs,
                                         const char *name) {
  const floe_attr_value *value = floe_attrs_find(attrs, name);
  const floe_attr_def *attr = value || !def ? NULL : floe_op_def_attr(def, name);
  return attr ? attr->default_value : value;
}

static floe_status check_kind(const char *name, const floe_attr_value *value, floe_attr_kind kind) {
  FLOE_REQUIRE(value, "attribute '%s' is missing", name);
  FLOE_REQUIRE(value->kind == kind, "attribute '%s' holds %s, not %s", name,
               floe_attr_kind_name(value->kind), floe_attr_kind_name(kind));
  return FLOE_OK;
}

floe_status floe_arg_count(const floe_op_def *def, const floe_arg_def *arg, floe_attrs attrs,
                           int *count) {
  const char *name = arg->number_attr ? arg->number_attr : arg->type_list_attr;
  *count = 1;
  if (!name) {
    return FLOE_OK;
  }
  const floe_attr_value *value = floe_op_def_value(def, attrs, name);
  // An AttrValue that holds nothing is how old files spell an empty list.
  if (!arg->number_attr && value && value->kind == FLOE_ATTR_NONE) {
    *count = 0;
    return FLOE_OK;
  }
  FLOE_TRY(check_kind(name, value, arg->number_attr ? FLOE_ATTR_INT : FLOE_ATTR_LIST));
  int64_t number = arg->number_attr ? value->integer : (int64_t)value->list.count;
  FLOE_REQUIRE(number >= 0, "attribute '%s' is negative", name);
  if (number > FLOE_MAX_ARITY) {
    return floe_fail(FLOE_LIMIT, "attribute '%s' asks for %" PRId64 " tensors; the limit is %d",
                     name, number, FLOE_MAX_ARITY);
  }
  *count = (int)number;
  return FLOE_OK;
}

static floe_status arg_types(const floe_op_def *def, const floe_arg_def *arg, floe_attrs attrs,
                             floe_dtype *types, int count) {
  bool is_list = arg->type_list_attr && !arg->number_attr;
  const char *name = is_list ? arg->type_list_attr : arg->type_attr;
  const floe_attr_value *value = name ? floe_op_def_value(def, attrs, name) : NULL;
  for (int i = 0; i < count; i++) {
    const floe_attr_value *type = is_list ? &value->list.items[i] : value;
    if (name) {
      FLOE_TRY(check_kind(name, type, FLOE_ATTR_TYPE));
    }
    types[i] = name ? type->dtype : arg->type;
    types[i] = arg->is_ref ? floe_dtype_base(types[i]) + FLOE_REFERENCE : types[i];
  }
  return FLOE_OK;
}

floe_status floe_args_expand(const floe_op_def *def, floe_arg_defs args, floe_attrs attrs,
                             floe_dtype *types, int *count) {
  *count = 0;
  for (size_t i = 0; i < args.count; i++) {
    int number;
    FLOE_TRY(floe_arg_count(def, &args.items[i], attrs, &number));
    if (number > FLOE_MAX_ARITY - *count) {
      return floe_fail(FLOE_LIMIT, "it has more than the limit of %d tensors", FLOE_MAX_ARITY);
    }
    if (types) {
      FLOE_TRY(arg_types(def, &args.items[i], attrs, types + *count, number));
    }
    *count += number;
  }
  return FLOE_OK;
}

static floe_status check_element(const floe_attr_def *def, floe_bytes type,
                                 const floe_attr_value *value) {
  FLOE_REQUIRE(floe_bytes_is(type, floe_attr_kind_name(value->kind)),
               "attribute '%s' holds %s, not %s", def->name, floe_attr_kind_name(value->kind),
               def->type);
  const floe_attr_value *allowed = def->allowed_values;
  if (!allowed || allowed->kind != FLOE_ATTR_LIST) {
    return FLOE_OK;
  }
  for (size_t i = 0; i < allowed->list.count; i++) {
    if (floe_attr_equal(&allowed->list.items[i], value)) {
      return FLOE_OK;
    }
  }
  floe_bytes shown = value->kind == FLOE_ATTR_STRING ? value->string
                     : value->kind == FLOE_ATTR_TYPE ? floe_bytes_of(floe_dtype_name(value->dtype))
                                                     : floe_bytes_of("this value");
  return floe_fail(FLOE_INVALID, "attribute '%s' cannot be '%.*s'", def->name, FLOE_SHOW(shown));
}

floe_status floe_attr_def_check(const floe_attr_def *def, const floe_attr_value *value) {
  floe_bytes type = floe_bytes_of(def->type ? def->type : "");
  int64_t measure = value->kind == FLOE_ATTR_INT ? value->integer : 0;
  if (!floe_bytes_starts_with(type, "list(") || !floe_bytes_ends_with(type, ")")) {
    FLOE_TRY(check_element(def, type, value));
  } else if (value->kind != FLOE_ATTR_NONE) {
    FLOE_TRY(check_kind(def->name, value, FLOE_ATTR_LIST));
    measure = (int64_t)value->list.count;
    for (size_t i = 0; i < value->list.count; i++) {
      floe_bytes element = {type.data + strlen("list("), type.size - strlen("list()")};
      FLOE_TRY(check_element(def, element, &value->list.items[i]));
    }
  }
  FLOE_REQUIRE(!def->has_minimum || measure >= def->minimum,
               "attribute '%s' is %" PRId64 ", below its minimum of %" PRId64, def->name, measure,
               def->minimum);
  return FLOE_OK;
}

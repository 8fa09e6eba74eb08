#include "convert/graph_def/function_import.h"

#include "convert/graph_def/attr_import.h"
#include "convert/graph_def/op_def_import.h"

static floe_importer *importer_of(const floe_function *function) {
  return (floe_importer *)function->loader;
}

floe_status floe_import_function(floe_importer *importer, floe_bytes message) {
  floe_module *module = importer->module;
  floe_bytes signature = floe_wire_first(message, FLOE_PB_FUNCTION_DEF_SIGNATURE);
  const char *name;
  FLOE_TRY(floe_import_name(importer, floe_wire_first(signature, FLOE_PB_OP_DEF_NAME), &name));
  FLOE_REQUIRE(*name, "function %zu of the library has no name", module->functions.count);
  FLOE_REQUIRE(!floe_op_is_reserved(floe_bytes_of(name)) && !floe_op_def_find(name),
               "function '%s' has the name of an op", name);
  floe_function *function = floe_module_find_function(module, name);
  // Graphs that were merged hold the functions that they share twice.
  if (function && floe_bytes_equal(function->encoded, message)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_module_add_function(module, name, &function));
  function->loader = &importer->loader;
  function->encoded = message;
  return FLOE_OK;
}

// An entry of `arg_attr` or `resource_arg_unique_id`. One for no argument is only kept.
static floe_status import_arg_entry(floe_function *function, floe_wire_reader *reader,
                                    const floe_field *entry, floe_buffer *others) {
  floe_field key;
  floe_field value;
  if (!floe_wire_entry(reader, entry, &key, &value) || key.value >= function->def.inputs.count) {
    floe_import_keep_unknown(others, entry);
    return FLOE_OK;
  }
  const floe_arg_def *arg = &function->def.inputs.items[key.value];
  floe_arg_details *details = (floe_arg_details *)arg->details;
  if (entry->tag == FLOE_PB_FUNCTION_DEF_RESOURCE_ARG_UNIQUE_ID) {
    details->has_resource_id = true;
    details->resource_id = (uint32_t)value.value;
    return FLOE_OK;
  }
  details->has_attrs = true;
  FLOE_TRY_IN(floe_import_attrs(importer_of(function), value.bytes,
                                FLOE_PB_FUNCTION_DEF_ARG_ATTRS_ATTR, &details->attrs),
              "argument '%s'", arg->name);
  return FLOE_OK;
}

static floe_status check_handle_data(const floe_arg_def *arg) {
  for (size_t i = 0; i < arg->details->handle_data.count; i++) {
    floe_field type;
    FLOE_TRY(floe_wire_find(arg->details->handle_data.items[i],
                            FLOE_PB_RESOURCE_HANDLE_PROTO_DTYPE_AND_SHAPE_DTYPE, &type));
    FLOE_REQUIRE(type.value, "the handle data of argument '%s' has no valid type", arg->name);
  }
  return FLOE_OK;
}

static floe_status inspect_args(floe_function *function, floe_arg_defs args) {
  for (size_t i = 0; i < args.count; i++) {
    const floe_arg_def *arg = &args.items[i];
    function->uses_placeholders |= arg->type_attr || arg->number_attr || arg->type_list_attr;
    // Plain functions come from tracing, which leaves the type out where it does not know it.
    if (function->def.attr_count) {
      FLOE_TRY(check_handle_data(arg));
    }
  }
  return FLOE_OK;
}

static floe_status load_signature(floe_function *function) {
  FLOE_SCOPED_BUFFER(others);
  floe_importer *importer = importer_of(function);
  floe_bytes signature = floe_wire_first(function->encoded, FLOE_PB_FUNCTION_DEF_SIGNATURE);
  FLOE_TRY(floe_import_op_def(importer, signature, function));
  FLOE_TRY(inspect_args(function, function->def.inputs));
  FLOE_TRY(inspect_args(function, function->def.outputs));
  floe_wire_reader reader = floe_wire_read(function->encoded);
  floe_field field;
  floe_repeated_field attrs = {0};
  while (floe_wire_next(&reader, &field)) {
    switch (field.tag) {
    case FLOE_PB_FUNCTION_DEF_SIGNATURE:
    case FLOE_PB_FUNCTION_DEF_NODE_DEF:
    case FLOE_PB_FUNCTION_DEF_RET:
    case FLOE_PB_FUNCTION_DEF_CONTROL_RET:
      break;
    case FLOE_PB_FUNCTION_DEF_ATTR:
      floe_repeated_field_add(&attrs, &field);
      break;
    case FLOE_PB_FUNCTION_DEF_ARG_ATTR:
    case FLOE_PB_FUNCTION_DEF_RESOURCE_ARG_UNIQUE_ID:
      FLOE_TRY(import_arg_entry(function, &reader, &field, &others));
      break;
    default:
      floe_import_keep_unknown(&others, &field);
    }
  }
  FLOE_TRY(floe_import_finish(importer, &reader, &others, &function->unknown_fields));
  return floe_import_attrs(importer, attrs.span, FLOE_PB_FUNCTION_DEF_ATTR, &function->attrs);
}

static floe_status load_body(floe_function *function) {
  return floe_import_body(importer_of(function), function);
}

const floe_function_loader floe_function_def_loader = {load_signature, load_body};

#include "convert/mlir/signature.h"

#include "convert/mlir/attr_defs.h"
#include "convert/mlir/attribute.h"
#include "convert/mlir/message.h"
#include "convert/mlir/type.h"
#include "tensor/deferred.h"

// An argument or a result.
typedef struct {
  floe_arg_def def;
  floe_arg_details details;
  const floe_attr_value *type; // Where the type beside it does not say.
  floe_attrs prefixed;         // A plain function's arg_attr.
} parameter;

static const floe_mlir_record arg_attrs_record = {
    .attr_prefix = "",
    .attrs_offset = offsetof(floe_arg_details, attrs),
};

static bool has_arg_attrs(const void *member) {
  return ((const floe_arg_details *)member)->has_attrs;
}

static floe_status print_arg_attrs(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_print_record(printer, &arg_attrs_record, member);
}

static floe_status read_arg_attrs(floe_mlir_reader *reader, void *member) {
  ((floe_arg_details *)member)->has_attrs = true;
  return floe_mlir_read_record(reader, &arg_attrs_record, member);
}

static const floe_mlir_codec arg_attrs = {has_arg_attrs, print_arg_attrs, read_arg_attrs};

static floe_status read_type_alias(floe_mlir_reader *reader, void *member) {
  return floe_mlir_value.read(reader, member);
}

static const floe_mlir_codec type_alias = {.read = read_type_alias};

static const floe_mlir_field parameter_fields[] = {
    {"tfg.name", &floe_mlir_name, offsetof(parameter, def.name)},
    {"tfg.type", &floe_mlir_value, offsetof(parameter, type)},
    {"tfg.dtype", &type_alias, offsetof(parameter, type)},
    {"tfg.type_attr", &floe_mlir_name, offsetof(parameter, def.type_attr)},
    {"tfg.number_attr", &floe_mlir_name, offsetof(parameter, def.number_attr)},
    {"tfg.type_list_attr", &floe_mlir_name, offsetof(parameter, def.type_list_attr)},
    {"tfg.is_ref", &floe_mlir_flag, offsetof(parameter, def.is_ref)},
    {"tfg.description", &floe_mlir_string, offsetof(parameter, details.description)},
    {"tfg.handle_data", &floe_mlir_handle_data, offsetof(parameter, details)},
    {"tfg.experimental_full_type", &floe_mlir_full_type, offsetof(parameter, details.full_type)},
    {"tfg.arg_attrs", &arg_attrs, offsetof(parameter, details)},
    {"floe.other_fields", &floe_mlir_wire, offsetof(parameter, details.unknown_fields)},
    {0},
};

static const floe_mlir_record parameter_record = {parameter_fields, "tf.",
                                                  offsetof(parameter, prefixed)};

typedef struct {
  floe_function function;
  const char *gradient;
  const floe_attr_value *resource_arguments;
  const floe_attr_value *resource_ids;
} header;

static const floe_mlir_field header_fields[] = {
    {"description", &floe_mlir_string, offsetof(header, function.description)},
    {"is_stateful", &floe_mlir_flag, offsetof(header, function.def.is_stateful)},
    {"gradient", &floe_mlir_symbol, offsetof(header, gradient)},
    {"tfg.func_attrs", &floe_mlir_attr_defs, offsetof(header, function.def)},
    {"resource_arg_unique_ids_keys", &floe_mlir_value, offsetof(header, resource_arguments)},
    {"resource_arg_unique_ids_values", &floe_mlir_value, offsetof(header, resource_ids)},
    {"control_output", &floe_mlir_ignored}, // The return says the same.
    {"floe.is_commutative", &floe_mlir_flag, offsetof(header, function.def.is_commutative)},
    {"floe.signature_fields", &floe_mlir_wire, offsetof(header, function.unknown_signature_fields)},
    {"floe.other_fields", &floe_mlir_wire, offsetof(header, function.unknown_fields)},
    {0},
};

static const floe_mlir_record header_record = {header_fields, "tf.",
                                               offsetof(header, function.attrs)};

// TFG wants the type of the value here, even where the signature declares another.
static floe_status print_parameter(floe_mlir_printer *printer, const floe_arg_def *arg,
                                   const floe_value *value) {
  bool is_generic = floe_function_is_generic(value->node->graph->function);
  floe_dtype dtype = is_generic || !floe_mlir_names_dtype(value->dtype) ? 0 : value->dtype;
  floe_attr_value type = floe_attr_type(arg->type);
  parameter shown = {*arg, .type = arg->type == dtype ? NULL : &type};
  if (arg->details) {
    shown.details = *arg->details;
  }
  if (!is_generic && shown.details.attrs.count) {
    shown.prefixed = shown.details.attrs;
    shown.details.has_attrs = false;
  }
  floe_mlir_print_value_type(printer, dtype);
  return floe_mlir_print_optional(printer, " ", &parameter_record, &shown);
}

// Parameters have a line each, unless there is only one.
static void start_parameter(floe_mlir_printer *printer, size_t index, size_t count) {
  floe_mlir_print_text(printer, index ? "," : "");
  if (count > 1) {
    printer->indent++;
    floe_mlir_print_line(printer);
    printer->indent--;
  }
}

static floe_status print_parameters(floe_mlir_printer *printer, const floe_function *function) {
  floe_arg_defs inputs = function->def.inputs;
  floe_arg_defs outputs = function->def.outputs;
  floe_mlir_print_text(printer, "(");
  for (size_t i = 0; i < inputs.count; i++) {
    const floe_node *argument = function->body->arguments.items[i];
    start_parameter(printer, i, inputs.count);
    floe_mlir_print_value_name(printer, argument->name);
    floe_mlir_print_text(printer, ": ");
    FLOE_TRY(print_parameter(printer, &inputs.items[i], &argument->outputs[0]));
  }
  floe_mlir_print_text(printer, ")");
  if (outputs.count == 0) {
    return FLOE_OK;
  }
  floe_mlir_print_line(printer);
  floe_mlir_print_text(printer, "-> (");
  for (size_t i = 0; i < outputs.count; i++) {
    start_parameter(printer, i, outputs.count);
    FLOE_TRY(print_parameter(printer, &outputs.items[i],
                             floe_node_input(function->body->returns, (int)i)));
  }
  floe_mlir_print_text(printer, ")");
  return FLOE_OK;
}

typedef FLOE_VECTOR(uint32_t) numbers;

// Leaves `value` alone where there are none.
static floe_status list_numbers(floe_arena *arena, numbers list, const floe_attr_value **value) {
  if (list.count == 0) {
    return FLOE_OK;
  }
  floe_attr_value *made;
  FLOE_TRY(FLOE_NEW(arena, made, 1));
  made->kind = FLOE_ATTR_TENSOR;
  FLOE_TRY(
      floe_tensor_from(FLOE_INT32, FLOE_SHAPE((int64_t)list.count), list.items, &made->tensor));
  *value = made;
  return floe_arena_own(arena, made->tensor, floe_tensor_disown);
}

static floe_status gather_resource_ids(floe_arena *arena, header *shown) {
  floe_arg_defs inputs = shown->function.def.inputs;
  numbers arguments = {0};
  numbers ids = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    const floe_arg_details *details = inputs.items[i].details;
    if (details && details->has_resource_id) {
      FLOE_TRY(FLOE_PUSH(arena, &arguments, (uint32_t)i));
      FLOE_TRY(FLOE_PUSH(arena, &ids, details->resource_id));
    }
  }
  FLOE_TRY(list_numbers(arena, arguments, &shown->resource_arguments));
  return list_numbers(arena, ids, &shown->resource_ids);
}

floe_status floe_mlir_print_signature(floe_mlir_printer *printer, const floe_function *function,
                                      const char *gradient) {
  FLOE_SCOPED_ARENA(scratch);
  header shown = {*function, gradient};
  FLOE_TRY(gather_resource_ids(&scratch, &shown));
  floe_mlir_print_text(printer, floe_function_is_generic(function) ? "generic " : "");
  floe_mlir_print_symbol(printer, function->def.name);
  printer->indent += 2;
  FLOE_TRY(print_parameters(printer, function));
  printer->indent -= 2;
  return floe_mlir_print_optional(printer, "\n      attributes ", &header_record, &shown);
}

static const char *unless_empty(const char *name) {
  return name && *name ? name : NULL;
}

// Leaves the name NULL if the text gives none.
static floe_status read_parameter(floe_mlir_reader *reader, floe_function *function,
                                  floe_arg_def *arg) {
  parameter read = {0};
  FLOE_TRY(floe_mlir_read_value_type(reader, &read.def.type));
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(floe_mlir_read_optional(reader, &parameter_record, &read));
  FLOE_MLIR_REQUIRE(reader, place, !read.type || read.type->kind == FLOE_ATTR_TYPE,
                    "'tfg.type' must be a type");
  if (read.prefixed.count) {
    FLOE_MLIR_REQUIRE(reader, place, !read.details.has_attrs,
                      "attributes go either in 'tfg.arg_attrs' or after 'tf.'");
    read.details.has_attrs = true;
    read.details.attrs = read.prefixed;
  }
  floe_arg_details *details;
  FLOE_TRY(FLOE_NEW(reader->arena, details, 1));
  *details = read.details;
  *arg = read.def;
  arg->details = details;
  arg->type = read.type ? read.type->dtype : arg->type;
  arg->type_attr = unless_empty(arg->type_attr);
  arg->number_attr = unless_empty(arg->number_attr);
  arg->type_list_attr = unless_empty(arg->type_list_attr);
  function->uses_placeholders |= arg->type_attr || arg->number_attr || arg->type_list_attr;
  return FLOE_OK;
}

static floe_status read_arguments(floe_mlir_reader *reader, floe_mlir_signature *signature) {
  FLOE_VECTOR(floe_arg_def) args = {0};
  FLOE_TRY(floe_mlir_open(reader, '('));
  while (floe_mlir_has_item(reader, args.count)) {
    floe_bytes name;
    floe_arg_def arg;
    FLOE_TRY(floe_mlir_read_value_name(reader, &name));
    FLOE_TRY(floe_mlir_expect(reader, ":"));
    FLOE_TRY(read_parameter(reader, signature->function, &arg));
    if (!arg.name) {
      FLOE_TRY(floe_mlir_unescape_name(reader, name, &arg.name));
    }
    FLOE_TRY(FLOE_PUSH(reader->arena, &args, arg));
    FLOE_TRY(FLOE_PUSH(reader->arena, &signature->arguments, name));
  }
  signature->function->def.inputs = (floe_arg_defs){args.items, args.count};
  return floe_mlir_close(reader, ')');
}

static floe_status read_results(floe_mlir_reader *reader, floe_function *function) {
  FLOE_VECTOR(floe_arg_def) args = {0};
  floe_map seen = {0};
  FLOE_TRY(floe_mlir_open(reader, '('));
  while (floe_mlir_has_item(reader, args.count)) {
    const char *place = floe_mlir_position(reader);
    floe_arg_def arg;
    FLOE_TRY(read_parameter(reader, function, &arg));
    if (!arg.name) {
      FLOE_TRY(floe_arena_printf(reader->arena, &arg.name, "output_%zu", args.count));
    }
    FLOE_MLIR_REQUIRE(reader, place, !floe_map_find(&seen, floe_bytes_of(arg.name)),
                      "two outputs are named '%s'", arg.name);
    FLOE_TRY(floe_map_put(&reader->scratch, &seen, floe_bytes_of(arg.name), &seen));
    FLOE_TRY(FLOE_PUSH(reader->arena, &args, arg));
  }
  function->def.outputs = (floe_arg_defs){args.items, args.count};
  return floe_mlir_close(reader, ')');
}

static bool holds_ids(const floe_attr_value *value, size_t most) {
  return value && value->kind == FLOE_ATTR_TENSOR && value->tensor->dtype == FLOE_INT32 &&
         (size_t)value->tensor->count <= most;
}

static floe_status spread_resource_ids(const header *read) {
  floe_arg_defs inputs = read->function.def.inputs;
  if (!read->resource_arguments && !read->resource_ids) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(holds_ids(read->resource_arguments, inputs.count) &&
                   holds_ids(read->resource_ids, inputs.count) &&
                   read->resource_arguments->tensor->count == read->resource_ids->tensor->count,
               "resource ids are two i32 tensors of one size, at most that of the arguments");
  floe_tensor *arguments = read->resource_arguments->tensor;
  floe_tensor *ids = read->resource_ids->tensor;
  FLOE_TRY(floe_tensor_load(arguments));
  FLOE_TRY(floe_tensor_load(ids));
  for (int64_t i = 0; i < ids->count; i++) {
    int64_t index = floe_tensor_integer(arguments, i);
    FLOE_REQUIRE((size_t)index < inputs.count, "there is no argument %" PRId64, index);
    floe_arg_details *details = (floe_arg_details *)inputs.items[index].details;
    details->has_resource_id = true;
    details->resource_id = (uint32_t)floe_tensor_integer(ids, i);
  }
  return FLOE_OK;
}

static floe_status read_header(floe_mlir_reader *reader, floe_mlir_signature *signature) {
  const char *place = floe_mlir_position(reader);
  header read = {*signature->function};
  FLOE_TRY(floe_mlir_read_record(reader, &header_record, &read));
  FLOE_MLIR_TRY(reader, place, spread_resource_ids(&read));
  *signature->function = read.function;
  signature->gradient = read.gradient;
  return FLOE_OK;
}

floe_status floe_mlir_read_signature(floe_mlir_reader *reader, floe_mlir_signature *signature) {
  bool is_generic = floe_mlir_accept_token(reader, "generic");
  const char *place = floe_mlir_position(reader);
  const char *name;
  *signature = (floe_mlir_signature){0};
  FLOE_TRY(floe_mlir_read_symbol(reader, &name));
  FLOE_MLIR_REQUIRE(reader, place, *name, "a function has no name");
  FLOE_MLIR_REQUIRE(reader, place, *name != '<' && !floe_op_def_find(name),
                    "function '%s' has the name of an op", name);
  FLOE_MLIR_TRY(reader, place,
                floe_module_add_function(reader->importer.module, name, &signature->function));
  signature->function->has_signature = true;
  signature->function->uses_placeholders = is_generic;
  FLOE_TRY(read_arguments(reader, signature));
  if (floe_mlir_accept_token(reader, "->")) {
    FLOE_TRY(read_results(reader, signature->function));
  }
  return floe_mlir_accept_token(reader, "attributes") ? read_header(reader, signature) : FLOE_OK;
}

#include "convert/graph_def/op_def_import.h"

#include "convert/graph_def/attr_import.h"

static floe_status import_arg(floe_importer *importer, floe_bytes message, floe_arg_def *arg) {
  FLOE_SCOPED_BUFFER(others);
  floe_arena *arena = &importer->module->arena;
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_arg_details *details;
  FLOE_TRY(FLOE_NEW(arena, details, 1));
  *arg = (floe_arg_def){"", .details = details};
  while (floe_wire_next(&reader, &field)) {
    switch (field.tag) {
    case FLOE_PB_OP_DEF_ARG_DEF_NAME:
      FLOE_TRY(floe_import_name(importer, field.bytes, &arg->name));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_DESCRIPTION:
      details->description = field.bytes;
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_TYPE:
      FLOE_TRY(floe_import_dtype(field.value, &arg->type));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_TYPE_ATTR:
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &arg->type_attr));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_NUMBER_ATTR:
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &arg->number_attr));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_TYPE_LIST_ATTR:
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &arg->type_list_attr));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_HANDLE_DATA:
      FLOE_TRY(FLOE_PUSH(arena, &details->handle_data, field.bytes));
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_IS_REF:
      arg->is_ref = field.value != 0;
      break;
    case FLOE_PB_OP_DEF_ARG_DEF_EXPERIMENTAL_FULL_TYPE:
      details->full_type = importer->for_execution ? (floe_bytes){0} : field.bytes;
      break;
    default:
      floe_import_keep_unknown(&others, &field);
    }
  }
  return floe_import_finish(importer, &reader, &others, &details->unknown_fields);
}

static floe_status import_args(floe_importer *importer, floe_repeated_field repeated, uint32_t tag,
                               floe_arg_defs *args) {
  if (repeated.count > FLOE_MAX_ARITY) {
    return floe_fail(FLOE_LIMIT, "it has more than the limit of %d arguments", FLOE_MAX_ARITY);
  }
  floe_wire_reader reader = floe_wire_read(repeated.span);
  floe_field field;
  floe_arg_def *items;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, items, repeated.count));
  *args = (floe_arg_defs){items, repeated.count};
  for (size_t i = 0; floe_wire_next_of(&reader, tag, &field); i++) {
    FLOE_TRY_IN(import_arg(importer, field.bytes, &items[i]), "argument '%s'",
                items[i].name ? items[i].name : "");
  }
  return FLOE_OK;
}

static floe_status import_boxed_value(floe_importer *importer, floe_bytes message,
                                      const floe_attr_value **boxed) {
  floe_attr_value *value;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, value, 1));
  *boxed = value;
  return floe_import_attr_value(importer, message, value);
}

static floe_status import_attr_def(floe_importer *importer, floe_bytes message,
                                   floe_attr_def *attr) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    switch (field.tag) {
    case FLOE_PB_OP_DEF_ATTR_DEF_NAME:
      FLOE_TRY(floe_import_name(importer, field.bytes, &attr->name));
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_TYPE:
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &attr->type));
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_DEFAULT_VALUE:
      FLOE_TRY(import_boxed_value(importer, field.bytes, &attr->default_value));
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_DESCRIPTION:
      FLOE_TRY(floe_import_optional_name(importer, field.bytes, &attr->description));
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_HAS_MINIMUM:
      attr->has_minimum = field.value != 0;
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_MINIMUM:
      attr->minimum = (int64_t)field.value;
      break;
    case FLOE_PB_OP_DEF_ATTR_DEF_ALLOWED_VALUES:
      FLOE_TRY(import_boxed_value(importer, field.bytes, &attr->allowed_values));
      break;
    default:
      break;
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status import_attr_defs(floe_importer *importer, floe_repeated_field repeated,
                                    floe_op_def *def) {
  FLOE_SCOPED_ARENA(scratch);
  floe_wire_reader reader = floe_wire_read(repeated.span);
  floe_field field;
  floe_attr_def *attrs;
  floe_map seen = {0};
  FLOE_TRY(FLOE_NEW(&importer->module->arena, attrs, repeated.count));
  for (size_t i = 0; floe_wire_next_of(&reader, FLOE_PB_OP_DEF_ATTR, &field); i++) {
    attrs[i].name = "";
    FLOE_TRY_IN(import_attr_def(importer, field.bytes, &attrs[i]), "attribute '%s'", attrs[i].name);
    floe_bytes name = floe_bytes_of(attrs[i].name);
    FLOE_REQUIRE(name.size, "attribute definition %zu has no name", i);
    FLOE_REQUIRE(!floe_map_find(&seen, name), "attribute '%s' is defined twice", attrs[i].name);
    FLOE_TRY(floe_map_put(&scratch, &seen, name, &attrs[i]));
  }
  def->attrs = attrs;
  def->attr_count = repeated.count;
  return FLOE_OK;
}

floe_status floe_import_op_def(floe_importer *importer, floe_bytes message,
                               floe_function *function) {
  FLOE_SCOPED_BUFFER(others);
  floe_op_def *def = &function->def;
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_repeated_field inputs = {0};
  floe_repeated_field outputs = {0};
  floe_repeated_field attrs = {0};
  const char *name;
  function->control_outputs.count = 0;
  while (floe_wire_next(&reader, &field)) {
    switch (field.tag) {
    case FLOE_PB_OP_DEF_NAME:
      break;
    case FLOE_PB_OP_DEF_INPUT_ARG:
      floe_repeated_field_add(&inputs, &field);
      break;
    case FLOE_PB_OP_DEF_OUTPUT_ARG:
      floe_repeated_field_add(&outputs, &field);
      break;
    case FLOE_PB_OP_DEF_ATTR:
      floe_repeated_field_add(&attrs, &field);
      break;
    case FLOE_PB_OP_DEF_DESCRIPTION:
      function->description = field.bytes;
      break;
    case FLOE_PB_OP_DEF_IS_STATEFUL:
      def->is_stateful = field.value != 0;
      break;
    case FLOE_PB_OP_DEF_IS_COMMUTATIVE:
      def->is_commutative = field.value != 0;
      break;
    case FLOE_PB_OP_DEF_CONTROL_OUTPUT:
      FLOE_TRY(floe_import_name(importer, field.bytes, &name));
      FLOE_TRY(FLOE_PUSH(&importer->module->arena, &function->control_outputs, name));
      break;
    default:
      floe_import_keep_unknown(&others, &field);
    }
  }
  FLOE_TRY(floe_import_finish(importer, &reader, &others, &function->unknown_signature_fields));
  FLOE_TRY(import_args(importer, inputs, FLOE_PB_OP_DEF_INPUT_ARG, &def->inputs));
  FLOE_TRY(import_args(importer, outputs, FLOE_PB_OP_DEF_OUTPUT_ARG, &def->outputs));
  return import_attr_defs(importer, attrs, def);
}

floe_status floe_import_declare_ops(floe_importer *importer, floe_bytes op_list) {
  floe_module *module = importer->module;
  floe_wire_reader reader = floe_wire_read(op_list);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_OP_LIST_OP, &field)) {
    floe_bytes name = floe_wire_first(field.bytes, FLOE_PB_OP_DEF_NAME);
    floe_opcode *opcode;
    if (!name.size || floe_op_is_reserved(name) || floe_map_find(&module->function_names, name)) {
      continue;
    }
    FLOE_TRY(floe_module_opcode(module, name, &opcode));
    if (!opcode->def) {
      floe_function *declared;
      FLOE_TRY(FLOE_NEW(&module->arena, declared, 1));
      declared->def.name = opcode->name;
      FLOE_TRY_IN(floe_import_op_def(importer, field.bytes, declared), "op '%s'", opcode->name);
      opcode->def = &declared->def;
    }
  }
  return floe_wire_finish(&reader);
}

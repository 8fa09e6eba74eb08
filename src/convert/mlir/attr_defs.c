#include "convert/mlir/attr_defs.h"

#include <stdlib.h>

typedef struct {
  floe_attr_def def;
  const floe_attr_value *minimum;
  bool is_minimum_unused;
  // TensorFlow sorts a dictionary, so definitions in another order say where they belong.
  const floe_attr_value *position;
  size_t index; // In the text.
} definition;

static const floe_mlir_field fields[] = {
    {"function_type", &floe_mlir_name, offsetof(definition, def.type)},
    {"default_value", &floe_mlir_value, offsetof(definition, def.default_value)},
    {"allowed_values", &floe_mlir_value, offsetof(definition, def.allowed_values)},
    {"minimum", &floe_mlir_value, offsetof(definition, minimum)},
    {"description", &floe_mlir_name, offsetof(definition, def.description)},
    {"floe.unused_minimum", &floe_mlir_flag, offsetof(definition, is_minimum_unused)},
    {"floe.position", &floe_mlir_value, offsetof(definition, position)},
    {0},
};

static const floe_mlir_record record = {fields};

static bool has_definitions(const void *member) {
  return ((const floe_op_def *)member)->attr_count > 0;
}

static floe_status print_definitions(floe_mlir_printer *printer, const void *member) {
  const floe_op_def *def = member;
  bool is_sorted = true;
  for (size_t i = 1; i < def->attr_count; i++) {
    is_sorted &= strcmp(def->attrs[i - 1].name, def->attrs[i].name) < 0;
  }
  floe_mlir_print_text(printer, "{");
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_def *attr = &def->attrs[i];
    floe_attr_value minimum = floe_attr_int(attr->minimum);
    floe_attr_value position = floe_attr_int((int64_t)i);
    definition shown = {*attr, attr->has_minimum || attr->minimum ? &minimum : NULL,
                        attr->minimum && !attr->has_minimum, is_sorted ? NULL : &position};
    floe_mlir_print_comma(printer, i);
    floe_mlir_print_key(printer, "", attr->name);
    floe_mlir_print_text(printer, " = ");
    FLOE_TRY(floe_mlir_print_record(printer, &record, &shown));
  }
  floe_mlir_print_text(printer, "}");
  return FLOE_OK;
}

static bool is_integer_or_absent(const floe_attr_value *value) {
  return !value || value->kind == FLOE_ATTR_INT;
}

static floe_status read_definition(floe_mlir_reader *reader, floe_map *seen, definition *read) {
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(floe_mlir_read_key(reader, &read->def.name));
  floe_bytes name = floe_bytes_of(read->def.name);
  FLOE_MLIR_REQUIRE(reader, place, name.size, "an attribute's definition has no name");
  FLOE_MLIR_REQUIRE(reader, place, !floe_map_find(seen, name), "attribute '%s' is defined twice",
                    name.data);
  FLOE_TRY(floe_map_put(&reader->scratch, seen, name, seen));
  FLOE_TRY(floe_mlir_expect(reader, "="));
  FLOE_TRY(floe_mlir_read_record(reader, &record, read));
  FLOE_MLIR_REQUIRE(reader, place,
                    is_integer_or_absent(read->minimum) && is_integer_or_absent(read->position),
                    "a minimum or a position must be an integer");
  read->def.has_minimum = read->minimum && !read->is_minimum_unused;
  read->def.minimum = read->minimum ? read->minimum->integer : 0;
  return FLOE_OK;
}

static int compare_positions(const void *first, const void *second) {
  const definition *a = first;
  const definition *b = second;
  int64_t here = a->position ? a->position->integer : INT64_MAX;
  int64_t there = b->position ? b->position->integer : INT64_MAX;
  return here != there ? (here > there) - (here < there)
                       : (a->index > b->index) - (a->index < b->index);
}

static floe_status read_definitions(floe_mlir_reader *reader, void *member) {
  floe_op_def *def = member;
  FLOE_VECTOR(definition) all = {0};
  floe_map seen = {0};
  FLOE_TRY(floe_mlir_open(reader, '{'));
  while (floe_mlir_has_item(reader, all.count)) {
    definition read = {.index = all.count};
    FLOE_TRY(read_definition(reader, &seen, &read));
    FLOE_TRY(FLOE_PUSH(&reader->scratch, &all, read));
  }
  if (all.count) {
    qsort(all.items, all.count, sizeof *all.items, compare_positions);
  }
  floe_attr_def *attrs;
  FLOE_TRY(FLOE_NEW(reader->arena, attrs, all.count));
  for (size_t i = 0; i < all.count; i++) {
    attrs[i] = all.items[i].def;
  }
  def->attrs = attrs;
  def->attr_count = all.count;
  return floe_mlir_close(reader, '}');
}

const floe_mlir_codec floe_mlir_attr_defs = {has_definitions, print_definitions, read_definitions};

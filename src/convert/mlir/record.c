#include "convert/mlir/record.h"

#include <stdlib.h>

#include "convert/mlir/attribute.h"
#include "convert/mlir/type.h"

// Goes before the name of an attribute that would be taken for something else.
#define ESCAPE "floe.attr."

static bool is_reserved(const char *key) {
  floe_bytes bytes = floe_bytes_of(key);
  return !*key || floe_bytes_starts_with(bytes, "floe.") || floe_bytes_starts_with(bytes, "_mlir_");
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const floe_attr *)a)->name, ((const floe_attr *)b)->name);
}

// The first attribute that does not come after the one before it, or NULL.
static const floe_attr *find_disorder(floe_attrs attrs) {
  for (size_t i = 1; i < attrs.count; i++) {
    if (compare_names(&attrs.items[i - 1], &attrs.items[i]) >= 0) {
      return &attrs.items[i];
    }
  }
  return NULL;
}

static floe_status copy_sorted(floe_arena *arena, floe_attrs *attrs) {
  floe_attr *items;
  FLOE_TRY(FLOE_NEW(arena, items, attrs->count));
  floe_copy(items, attrs->items, attrs->count * sizeof *items);
  qsort(items, attrs->count, sizeof *items, compare_names);
  attrs->items = items;
  return FLOE_OK;
}

static floe_attrs attrs_of(const floe_mlir_record *record, const void *object) {
  return record->attr_prefix ? *(const floe_attrs *)((const char *)object + record->attrs_offset)
                             : (floe_attrs){0};
}

static bool is_set(const floe_mlir_field *field, const void *object) {
  return field->codec->is_set && field->codec->is_set((const char *)object + field->offset);
}

// `count` entries came before.
static floe_status print_attrs(floe_mlir_printer *printer, const floe_mlir_record *record,
                               floe_attrs attrs, size_t count) {
  FLOE_SCOPED_ARENA(scratch);
  if (find_disorder(attrs)) {
    FLOE_TRY(copy_sorted(&scratch, &attrs));
  }
  for (size_t i = 0; i < attrs.count; i++) {
    const floe_attr *attr = &attrs.items[i];
    bool is_escaped = !*record->attr_prefix && is_reserved(attr->name);
    floe_mlir_print_comma(printer, count + i);
    floe_mlir_print_key(printer, is_escaped ? ESCAPE : record->attr_prefix, attr->name);
    if (attr->value.kind != FLOE_ATTR_NONE) {
      floe_mlir_print_text(printer, " = ");
      FLOE_TRY_IN(floe_mlir_print_value(printer, &attr->value), "attribute '%s'", attr->name);
    }
  }
  return FLOE_OK;
}

floe_status floe_mlir_print_record(floe_mlir_printer *printer, const floe_mlir_record *record,
                                   const void *object) {
  size_t count = 0;
  floe_mlir_print_text(printer, "{");
  for (const floe_mlir_field *field = record->fields; field && field->key; field++) {
    if (!is_set(field, object)) {
      continue;
    }
    floe_mlir_print_comma(printer, count++);
    floe_mlir_print_text(printer, field->key);
    if (field->codec->print) {
      floe_mlir_print_text(printer, " = ");
      FLOE_TRY(field->codec->print(printer, (const char *)object + field->offset));
    }
  }
  FLOE_TRY(print_attrs(printer, record, attrs_of(record, object), count));
  floe_mlir_print_text(printer, "}");
  return FLOE_OK;
}

floe_status floe_mlir_print_optional(floe_mlir_printer *printer, const char *lead,
                                     const floe_mlir_record *record, const void *object) {
  bool has_entry = attrs_of(record, object).count > 0;
  for (const floe_mlir_field *field = record->fields; !has_entry && field && field->key; field++) {
    has_entry = is_set(field, object);
  }
  if (!has_entry) {
    return FLOE_OK;
  }
  floe_mlir_print_text(printer, lead);
  return floe_mlir_print_record(printer, record, object);
}

// A record that is being read.
typedef struct {
  const floe_mlir_record *record;
  void *object;
  uint32_t seen; // A bit for each field.
  FLOE_VECTOR(floe_attr) attrs;
} record_reader;

static floe_status read_member(floe_mlir_reader *reader, const char *place,
                               const floe_mlir_field *field, void *object) {
  void *member = (char *)object + field->offset;
  if (floe_mlir_accept(reader, '=')) {
    return field->codec->read(reader, member);
  }
  floe_scanner text = reader->text;
  reader->text = floe_scanner_over(floe_bytes_of("unit"));
  floe_status status = field->codec->read(reader, member);
  bool is_read = !status;
  reader->text = text;
  FLOE_TRY(floe_status_forgive(status));
  FLOE_MLIR_REQUIRE(reader, place, is_read, "'%s' needs a value", field->key);
  return FLOE_OK;
}

// The attribute that a key stands for, or NULL.
static const char *attr_name(const floe_mlir_record *record, const char *key) {
  const char *prefix = record->attr_prefix;
  prefix = prefix && !*prefix && is_reserved(key) ? ESCAPE : prefix;
  const char *name =
      prefix && floe_bytes_starts_with(floe_bytes_of(key), prefix) ? key + strlen(prefix) : "";
  return *name ? name : NULL;
}

static floe_status read_entry(floe_mlir_reader *reader, record_reader *self) {
  const floe_mlir_record *record = self->record;
  const char *place = floe_mlir_position(reader);
  const char *key;
  FLOE_TRY(floe_mlir_read_key(reader, &key));
  for (unsigned i = 0; record->fields && record->fields[i].key; i++) {
    if (floe_text_equal(record->fields[i].key, key)) {
      FLOE_MLIR_REQUIRE(reader, place, !(self->seen >> i & 1), "'%s' is given twice", key);
      self->seen |= 1U << i;
      return read_member(reader, place, &record->fields[i], self->object);
    }
  }
  floe_attr attr = {attr_name(record, key)};
  FLOE_MLIR_REQUIRE(reader, place, attr.name, "'%s' means nothing here", key);
  if (floe_mlir_accept(reader, '=')) {
    floe_arena *owner = record->lends_attrs ? &reader->scratch : reader->arena;
    FLOE_TRY(floe_mlir_read_value(reader, owner, &attr.value));
  }
  return FLOE_PUSH(&reader->scratch, &self->attrs, attr);
}

floe_status floe_mlir_read_record(floe_mlir_reader *reader, const floe_mlir_record *record,
                                  void *object) {
  const char *place = floe_mlir_position(reader);
  record_reader self = {record, object};
  FLOE_TRY(floe_mlir_open(reader, '{'));
  for (size_t i = 0; floe_mlir_has_item(reader, i); i++) {
    FLOE_TRY(read_entry(reader, &self));
  }
  FLOE_TRY(floe_mlir_close(reader, '}'));
  for (unsigned i = 0; record->fields && record->fields[i].key; i++) {
    FLOE_MLIR_REQUIRE(reader, place, !record->fields[i].is_required || self.seen >> i & 1,
                      "'%s' is missing", record->fields[i].key);
  }
  if (!self.attrs.count) {
    return FLOE_OK;
  }
  floe_attrs attrs = {self.attrs.items, self.attrs.count};
  FLOE_TRY(copy_sorted(record->lends_attrs ? &reader->scratch : reader->arena, &attrs));
  const floe_attr *repeated = find_disorder(attrs);
  FLOE_MLIR_REQUIRE(reader, place, !repeated, "'%s' is given twice", repeated->name);
  *(floe_attrs *)((char *)object + record->attrs_offset) = attrs;
  return FLOE_OK;
}

floe_status floe_mlir_read_optional(floe_mlir_reader *reader, const floe_mlir_record *record,
                                    void *object) {
  return floe_mlir_peek(reader) == '{' ? floe_mlir_read_record(reader, record, object) : FLOE_OK;
}

bool floe_mlir_has_pointer(const void *member) {
  const void *pointer;
  memcpy((void *)&pointer, member, sizeof pointer);
  return pointer != NULL;
}

bool floe_mlir_has_bytes(const void *member) {
  return ((const floe_bytes *)member)->size > 0;
}

bool floe_mlir_has_items(const void *member) {
  size_t count;
  memcpy(&count, (const char *)member + offsetof(floe_names, count), sizeof count);
  return count > 0;
}

static bool is_flag_set(const void *member) {
  return *(const bool *)member;
}

static floe_status read_flag(floe_mlir_reader *reader, void *member) {
  *(bool *)member = true;
  return floe_mlir_expect(reader, "unit");
}

const floe_mlir_codec floe_mlir_flag = {is_flag_set, NULL, read_flag};

static floe_status print_name(floe_mlir_printer *printer, const void *member) {
  floe_mlir_print_string(printer, floe_bytes_of(*(const char *const *)member));
  return FLOE_OK;
}

static floe_status read_name(floe_mlir_reader *reader, void *member) {
  return floe_mlir_read_name(reader, (const char **)member);
}

const floe_mlir_codec floe_mlir_name = {floe_mlir_has_pointer, print_name, read_name};

static floe_status print_symbol(floe_mlir_printer *printer, const void *member) {
  floe_mlir_print_symbol(printer, *(const char *const *)member);
  return FLOE_OK;
}

static floe_status read_symbol(floe_mlir_reader *reader, void *member) {
  return floe_mlir_read_symbol(reader, (const char **)member);
}

const floe_mlir_codec floe_mlir_symbol = {floe_mlir_has_pointer, print_symbol, read_symbol};

static floe_status print_names(floe_mlir_printer *printer, const void *member) {
  const floe_names *names = member;
  floe_mlir_print_text(printer, "[");
  for (size_t i = 0; i < names->count; i++) {
    floe_mlir_print_comma(printer, i);
    floe_mlir_print_string(printer, floe_bytes_of(names->items[i]));
  }
  floe_mlir_print_text(printer, "]");
  return FLOE_OK;
}

static floe_status read_names(floe_mlir_reader *reader, void *member) {
  floe_names *names = member;
  FLOE_TRY(floe_mlir_open(reader, '['));
  while (floe_mlir_has_item(reader, names->count)) {
    const char *name;
    FLOE_TRY(floe_mlir_read_name(reader, &name));
    FLOE_TRY(FLOE_PUSH(reader->arena, names, name));
  }
  return floe_mlir_close(reader, ']');
}

const floe_mlir_codec floe_mlir_names = {floe_mlir_has_items, print_names, read_names};

static floe_status print_string(floe_mlir_printer *printer, const void *member) {
  floe_mlir_print_string(printer, *(const floe_bytes *)member);
  return FLOE_OK;
}

static floe_status read_string(floe_mlir_reader *reader, void *member) {
  floe_bytes *string = member;
  FLOE_TRY(floe_mlir_read_string(reader, string));
  return floe_arena_text(reader->arena, *string, &string->data);
}

const floe_mlir_codec floe_mlir_string = {floe_mlir_has_bytes, print_string, read_string};

static floe_status print_wire(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_print_bytes(printer, *(const floe_bytes *)member);
}

// The bytes go into files as they are, where a broken field would spoil those after it.
static floe_status read_wire(floe_mlir_reader *reader, void *member) {
  const char *place = floe_mlir_position(reader);
  floe_field none;
  FLOE_TRY(floe_mlir_read_bytes(reader, member));
  FLOE_MLIR_TRY(reader, place, floe_wire_find(*(floe_bytes *)member, 0, &none));
  return FLOE_OK;
}

const floe_mlir_codec floe_mlir_wire = {floe_mlir_has_bytes, print_wire, read_wire};

static bool has_dtype(const void *member) {
  return *(const floe_dtype *)member != FLOE_NO_TYPE;
}

static floe_status print_dtype(floe_mlir_printer *printer, const void *member) {
  floe_mlir_print_dtype(printer, *(const floe_dtype *)member);
  return FLOE_OK;
}

static floe_status read_dtype(floe_mlir_reader *reader, void *member) {
  return floe_mlir_read_dtype(reader, member);
}

const floe_mlir_codec floe_mlir_dtype = {has_dtype, print_dtype, read_dtype};

static floe_status print_value(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_print_value(printer, *(const floe_attr_value *const *)member);
}

static floe_status read_value(floe_mlir_reader *reader, void *member) {
  floe_attr_value *value;
  FLOE_TRY(FLOE_NEW(reader->arena, value, 1));
  *(const floe_attr_value **)member = value;
  return floe_mlir_read_value(reader, reader->arena, value);
}

const floe_mlir_codec floe_mlir_value = {floe_mlir_has_pointer, print_value, read_value};

static floe_status read_ignored(floe_mlir_reader *reader, void *member) {
  (void)member;
  floe_mlir_skip_value(reader);
  return FLOE_OK;
}

const floe_mlir_codec floe_mlir_ignored = {NULL, NULL, read_ignored};

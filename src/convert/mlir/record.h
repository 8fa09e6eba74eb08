// A record is a dictionary in the text, {key = value, flag}, that stands for a C struct. A table of
// fields says which key is which member of the struct, and a codec prints and reads one type of
// member. Printing and reading use the same table, so they cannot disagree.

#pragma once

#include "convert/mlir/printer.h"
#include "convert/mlir/reader.h"

// How one kind of member is spelt. A member that is left out of the text stays as it was.
typedef struct floe_mlir_codec {
  bool (*is_set)(const void *member); // NULL for one that is read but never printed.
  // NULL for a flag, which is its key alone.
  floe_status (*print)(floe_mlir_printer *printer, const void *member);
  // Starts after the '='. A key alone is read as if "unit" came there.
  floe_status (*read)(floe_mlir_reader *reader, void *member);
} floe_mlir_codec;

typedef struct floe_mlir_field {
  const char *key;
  const floe_mlir_codec *codec;
  size_t offset;
  bool is_required;
} floe_mlir_field;

typedef struct floe_mlir_record {
  const floe_mlir_field *fields; // At most 32, and then {0}. May be NULL.
  // Unless NULL: other keys are this and the name of an attribute, of the floe_attrs at the offset.
  const char *attr_prefix;
  size_t attrs_offset;
  bool lends_attrs; // They, and those that are tensors, are read into the scratch arena.
} floe_mlir_record;

// Prints the members that are set, and then the attributes by name.
FLOE_MUST_USE floe_status floe_mlir_print_record(floe_mlir_printer *printer,
                                                 const floe_mlir_record *record,
                                                 const void *object);

// Prints `lead` and the record, unless that is empty.
FLOE_MUST_USE floe_status floe_mlir_print_optional(floe_mlir_printer *printer, const char *lead,
                                                   const floe_mlir_record *record,
                                                   const void *object);

FLOE_MUST_USE floe_status floe_mlir_read_record(floe_mlir_reader *reader,
                                                const floe_mlir_record *record, void *object);

// Reads the record if a '{' is next.
FLOE_MUST_USE floe_status floe_mlir_read_optional(floe_mlir_reader *reader,
                                                  const floe_mlir_record *record, void *object);

// Whether a member that is a pointer is not NULL, a floe_bytes not empty, a vector not empty.
bool floe_mlir_has_pointer(const void *member);
bool floe_mlir_has_bytes(const void *member);
bool floe_mlir_has_items(const void *member);

extern const floe_mlir_codec floe_mlir_flag;    // bool
extern const floe_mlir_codec floe_mlir_name;    // const char *, NULL for none
extern const floe_mlir_codec floe_mlir_symbol;  // Likewise, as @name.
extern const floe_mlir_codec floe_mlir_names;   // floe_names
extern const floe_mlir_codec floe_mlir_string;  // floe_bytes
extern const floe_mlir_codec floe_mlir_wire;    // floe_bytes that are fields of a message
extern const floe_mlir_codec floe_mlir_dtype;   // floe_dtype
extern const floe_mlir_codec floe_mlir_value;   // const floe_attr_value *, NULL for none
extern const floe_mlir_codec floe_mlir_ignored; // No member.

#include "convert/graph_def/attr_import.h"

#include "formats/tensor_proto.h"

// A graph spells the same few attributes and small constants over and over. Those that were seen
// lately are known by their bytes, and cost neither decoding nor memory again.
#define CACHE_SLOTS 512
#define LONGEST_CACHED 256

// Past this many attributes, a table finds a name that comes twice.
#define FEW_ATTRS 24

typedef struct {
  floe_bytes entry;
  floe_attr attr; // Holds its tensor. Nameless if it is to be left out.
} cache_slot;

typedef struct floe_attr_cache {
  cache_slot slots[CACHE_SLOTS];
} attr_cache;

static floe_status import_attrs(floe_importer *importer, floe_bytes message, uint32_t tag,
                                int depth, floe_attrs *attrs);

floe_status floe_import_dtype(uint64_t number, floe_dtype *dtype) {
  FLOE_REQUIRE(number < (uint64_t)FLOE_REFERENCE * 2 && number != FLOE_REFERENCE,
               "%" PRId64 " is no data type", (int64_t)number);
  *dtype = (floe_dtype)number;
  return FLOE_OK;
}

floe_status floe_import_shape(floe_importer *importer, floe_bytes message, floe_attr_value *value) {
  floe_repeated_field repeated;
  floe_field field;
  int64_t *dims;
  FLOE_TRY(floe_repeated_field_find(message, FLOE_PB_TENSOR_SHAPE_PROTO_DIM, &repeated));
  FLOE_REQUIRE(repeated.count <= FLOE_MAX_ARITY, "a shape has %zu dimensions", repeated.count);
  FLOE_TRY(FLOE_NEW(&importer->module->arena, dims, repeated.count));
  floe_wire_reader reader = floe_wire_read(repeated.span);
  for (size_t axis = 0; floe_wire_next_of(&reader, FLOE_PB_TENSOR_SHAPE_PROTO_DIM, &field);) {
    floe_field size;
    FLOE_TRY(floe_wire_find(field.bytes, FLOE_PB_TENSOR_SHAPE_PROTO_DIM_SIZE, &size));
    dims[axis++] = (int64_t)size.value;
  }
  FLOE_TRY(floe_wire_find(message, FLOE_PB_TENSOR_SHAPE_PROTO_UNKNOWN_RANK, &field));
  int rank = field.value ? FLOE_UNKNOWN : (int)repeated.count;
  *value = (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {rank, dims}};
  return FLOE_OK;
}

static floe_status import_function_ref(floe_importer *importer, floe_bytes message, int depth,
                                       floe_attr_value *value) {
  if (depth >= FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "attributes nest deeper than the limit of %d", FLOE_MAX_NESTING);
  }
  floe_function_ref *reference;
  floe_field name;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, reference, 1));
  FLOE_TRY(floe_wire_find(message, FLOE_PB_NAME_ATTR_LIST_NAME, &name));
  FLOE_TRY(floe_import_name(importer, name.bytes, &reference->name));
  *value = (floe_attr_value){FLOE_ATTR_FUNCTION, .function = reference};
  return import_attrs(importer, message, FLOE_PB_NAME_ATTR_LIST_ATTR, depth + 1, &reference->attrs);
}

static floe_status import_list(floe_importer *importer, floe_bytes message, int depth,
                               floe_attr_value *value);

// The caller gets the reference to a tensor.
static floe_status import_element(floe_importer *importer, floe_attr_kind kind,
                                  const floe_field *field, int depth, floe_attr_value *value) {
  *value = (floe_attr_value){kind};
  switch (kind) {
  case FLOE_ATTR_NONE:
    break;
  case FLOE_ATTR_STRING:
    value->string.size = field->bytes.size;
    return floe_arena_text(&importer->module->arena, field->bytes, &value->string.data);
  case FLOE_ATTR_INT:
    value->integer = (int64_t)field->value;
    break;
  case FLOE_ATTR_FLOAT:
    value->real = floe_field_float(field);
    break;
  case FLOE_ATTR_BOOL:
    value->flag = field->value != 0;
    break;
  case FLOE_ATTR_TYPE:
    return floe_import_dtype(field->value, &value->dtype);
  case FLOE_ATTR_SHAPE:
    return floe_import_shape(importer, field->bytes, value);
  case FLOE_ATTR_TENSOR:
    return floe_tensor_proto_read(importer->mapping, field->bytes, &value->tensor);
  case FLOE_ATTR_FUNCTION:
    return import_function_ref(importer, field->bytes, depth, value);
  case FLOE_ATTR_PLACEHOLDER:
    return floe_import_name(importer, field->bytes, &value->placeholder);
  case FLOE_ATTR_LIST:
    return import_list(importer, field->bytes, depth, value);
  }
  return FLOE_OK;
}

static floe_status hand_to_arena(floe_importer *importer, const floe_attr_value *value) {
  return value->kind == FLOE_ATTR_TENSOR
             ? floe_arena_own(&importer->module->arena, value->tensor, floe_tensor_disown)
             : FLOE_OK;
}

static floe_attr_kind kind_in_value(uint32_t tag) {
  switch (tag) {
  case FLOE_PB_ATTR_VALUE_LIST:
    return FLOE_ATTR_LIST;
  case FLOE_PB_ATTR_VALUE_S:
    return FLOE_ATTR_STRING;
  case FLOE_PB_ATTR_VALUE_I:
    return FLOE_ATTR_INT;
  case FLOE_PB_ATTR_VALUE_F:
    return FLOE_ATTR_FLOAT;
  case FLOE_PB_ATTR_VALUE_B:
    return FLOE_ATTR_BOOL;
  case FLOE_PB_ATTR_VALUE_TYPE:
    return FLOE_ATTR_TYPE;
  case FLOE_PB_ATTR_VALUE_SHAPE:
    return FLOE_ATTR_SHAPE;
  case FLOE_PB_ATTR_VALUE_TENSOR:
    return FLOE_ATTR_TENSOR;
  case FLOE_PB_ATTR_VALUE_PLACEHOLDER:
    return FLOE_ATTR_PLACEHOLDER;
  case FLOE_PB_ATTR_VALUE_FUNC:
    return FLOE_ATTR_FUNCTION;
  default:
    return FLOE_ATTR_NONE;
  }
}

static floe_attr_kind kind_in_list(uint32_t tag) {
  switch (tag) {
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_S:
    return FLOE_ATTR_STRING;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_I:
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_I_PACKED:
    return FLOE_ATTR_INT;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_F:
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_F_PACKED:
    return FLOE_ATTR_FLOAT;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_B:
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_B_PACKED:
    return FLOE_ATTR_BOOL;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_TYPE:
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_TYPE_PACKED:
    return FLOE_ATTR_TYPE;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_SHAPE:
    return FLOE_ATTR_SHAPE;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_TENSOR:
    return FLOE_ATTR_TENSOR;
  case FLOE_PB_ATTR_VALUE_LIST_VALUE_FUNC:
    return FLOE_ATTR_FUNCTION;
  default:
    return FLOE_ATTR_NONE;
  }
}

static floe_wire_type wire_type_of(floe_attr_kind kind) {
  if (kind == FLOE_ATTR_INT || kind == FLOE_ATTR_BOOL || kind == FLOE_ATTR_TYPE) {
    return FLOE_WIRE_VARINT;
  }
  return kind == FLOE_ATTR_FLOAT ? FLOE_WIRE_FIXED32 : FLOE_WIRE_BYTES;
}

static floe_status import_list(floe_importer *importer, floe_bytes message, int depth,
                               floe_attr_value *value) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  size_t count = 0;
  while (floe_wire_next(&reader, &field)) {
    floe_wire_type type = wire_type_of(kind_in_list(field.tag));
    count += type == FLOE_WIRE_BYTES ? 1 : floe_wire_count_scalars(&field, type);
  }
  floe_attr_value *items;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, items, count));
  count = 0;
  for (reader = floe_wire_read(message); floe_wire_next(&reader, &field);) {
    floe_attr_kind kind = kind_in_list(field.tag);
    floe_wire_type type = wire_type_of(kind);
    if (type != FLOE_WIRE_BYTES) {
      while (floe_wire_next_scalar(&reader, &field, type)) {
        FLOE_TRY(import_element(importer, kind, &field, depth, &items[count++]));
      }
    } else if (kind != FLOE_ATTR_NONE) {
      FLOE_TRY(import_element(importer, kind, &field, depth, &items[count]));
      FLOE_TRY(hand_to_arena(importer, &items[count++]));
    }
  }
  *value = floe_attr_list(items, count);
  return floe_wire_finish(&reader);
}

// The caller gets the reference to a tensor.
static floe_status import_value(floe_importer *importer, floe_bytes message, int depth,
                                floe_attr_value *value) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_field last = {0};
  while (floe_wire_next(&reader, &field)) {
    last = kind_in_value(field.tag) ? field : last;
  }
  FLOE_TRY(floe_wire_finish(&reader));
  return import_element(importer, kind_in_value(last.tag), &last, depth, value);
}

floe_status floe_import_attr_value(floe_importer *importer, floe_bytes message,
                                   floe_attr_value *value) {
  FLOE_TRY(import_value(importer, message, 0, value));
  return hand_to_arena(importer, value);
}

// The caller gets the reference to a tensor.
static floe_status import_attr(floe_importer *importer, floe_bytes key, floe_bytes value, int depth,
                               floe_attr *attr) {
  FLOE_REQUIRE(key.size, "an attribute has an empty name");
  FLOE_TRY(floe_import_name(importer, key, &attr->name));
  floe_status status = import_value(importer, value, depth, &attr->value);
  return status && depth == 0 ? floe_annotate(status, "attribute '%s'", attr->name) : status;
}

static void release_attr(const floe_attr *attr) {
  if (attr->value.kind == FLOE_ATTR_TENSOR) {
    floe_tensor_release(attr->value.tensor);
  }
}

static bool has_repeated_name(floe_attrs attrs) {
  for (size_t i = 1; i < attrs.count; i++) {
    if (floe_attrs_find((floe_attrs){attrs.items, i}, attrs.items[i].name)) {
      return true;
    }
  }
  return false;
}

// Of two entries with one key, protobuf keeps the later.
static floe_status drop_overridden(floe_attrs *attrs, bool holds_tensors) {
  if (attrs->count <= FEW_ATTRS && !has_repeated_name(*attrs)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_map latest = {0};
  for (size_t i = 0; i < attrs->count; i++) {
    FLOE_TRY(
        floe_map_put(&scratch, &latest, floe_bytes_of(attrs->items[i].name), &attrs->items[i]));
  }
  size_t kept = 0;
  for (size_t i = 0; i < attrs->count; i++) {
    if (floe_map_find(&latest, floe_bytes_of(attrs->items[i].name)) == &attrs->items[i]) {
      attrs->items[kept++] = attrs->items[i];
    } else if (holds_tensors) {
      release_attr(&attrs->items[i]);
    }
  }
  attrs->count = kept;
  return FLOE_OK;
}

static floe_status import_attrs(floe_importer *importer, floe_bytes message, uint32_t tag,
                                int depth, floe_attrs *attrs) {
  floe_repeated_field repeated;
  floe_field field;
  *attrs = (floe_attrs){0};
  FLOE_TRY(floe_repeated_field_find(message, tag, &repeated));
  FLOE_TRY(FLOE_NEW(&importer->module->arena, attrs->items, repeated.count));
  for (floe_wire_reader reader = floe_wire_read(repeated.span);
       floe_wire_next_of(&reader, tag, &field);) {
    floe_bytes key;
    floe_bytes value;
    FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &value));
    FLOE_TRY(import_attr(importer, key, value, depth, &attrs->items[attrs->count]));
    FLOE_TRY(hand_to_arena(importer, &attrs->items[attrs->count++].value));
  }
  return drop_overridden(attrs, false);
}

floe_status floe_import_attrs(floe_importer *importer, floe_bytes message, uint32_t tag,
                              floe_attrs *attrs) {
  return import_attrs(importer, message, tag, 0, attrs);
}

static void clear_cache(void *resource) {
  attr_cache *cache = resource;
  for (size_t i = 0; i < CACHE_SLOTS; i++) {
    release_attr(&cache->slots[i].attr);
  }
}

static floe_status make_cache(floe_importer *importer) {
  attr_cache *cache;
  FLOE_TRY(FLOE_NEW(&importer->module->arena, cache, 1));
  FLOE_TRY(floe_arena_own(&importer->module->arena, cache, clear_cache));
  importer->attr_cache = cache;
  return FLOE_OK;
}

static floe_attr share(const floe_attr *attr) {
  if (attr->value.kind == FLOE_ATTR_TENSOR) {
    floe_tensor_retain(attr->value.tensor);
  }
  return *attr;
}

// Leaves `attr` nameless if it is not wanted.
static floe_status import_node_attr(floe_importer *importer, floe_bytes entry, floe_attr *attr) {
  cache_slot *slot = NULL;
  if (entry.size > 0 && entry.size <= LONGEST_CACHED) {
    slot = &importer->attr_cache->slots[floe_hash(entry.data, entry.size, 0) % CACHE_SLOTS];
    if (floe_bytes_equal(slot->entry, entry)) {
      *attr = share(&slot->attr);
      return FLOE_OK;
    }
  }
  floe_bytes key;
  floe_bytes value;
  *attr = (floe_attr){0};
  FLOE_TRY(floe_wire_split_entry(entry, &key, &value));
  if (!importer->for_execution || !floe_bytes_is(key, "_output_shapes")) {
    FLOE_TRY(import_attr(importer, key, value, 0, attr));
  }
  if (slot) {
    release_attr(&slot->attr);
    *slot = (cache_slot){entry, share(attr)};
  }
  return FLOE_OK;
}

floe_status floe_import_node_attrs(floe_importer *importer, floe_repeated_field entries,
                                   floe_node *node, bool *is_generic) {
  floe_attrs *attrs = &node->attrs;
  floe_wire_reader reader = floe_wire_read(entries.span);
  floe_field field;
  if (!importer->attr_cache) {
    FLOE_TRY(make_cache(importer));
  }
  FLOE_TRY(FLOE_NEW(&importer->module->arena, attrs->items, entries.count));
  while (floe_wire_next_of(&reader, FLOE_PB_NODE_DEF_ATTR, &field)) {
    floe_attr *attr = &attrs->items[attrs->count];
    FLOE_TRY(import_node_attr(importer, field.bytes, attr));
    attrs->count += attr->name != NULL;
    *is_generic |= floe_attr_is_generic(&attr->value);
  }
  return drop_overridden(attrs, true);
}

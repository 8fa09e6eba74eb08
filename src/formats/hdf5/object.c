// The superblock, and object headers with their links and attributes.

#include "formats/hdf5/file.h"

#define HEADER "an object's header"

// How often a sound file's bytes may be gone over. An attribute's string is read in its heap, and
// again when it is copied.
#define BUDGET_PER_BYTE 8

enum message_type {
  DATASPACE = 0x01,
  LINK_INFO = 0x02,
  DATATYPE = 0x03,
  LINK = 0x06,
  EXTERNAL_FILES = 0x07,
  LAYOUT = 0x08,
  FILTERS = 0x0B,
  ATTRIBUTE = 0x0C,
  CONTINUATION = 0x10,
  SYMBOL_TABLE = 0x11,
  ATTRIBUTE_INFO = 0x15,
};

enum {
  MESSAGE_IS_SHARED = 1 << 1
};

enum header_flag {
  HEADER_SIZE_WIDTH = 3,
  HEADER_TRACKS_ORDER = 1 << 2,
  HEADER_HAS_THRESHOLDS = 1 << 4,
  HEADER_HAS_TIMES = 1 << 5,
};

enum link_flag {
  LINK_NAME_WIDTH = 3,
  LINK_HAS_ORDER = 1 << 2,
  LINK_HAS_TYPE = 1 << 3,
  LINK_HAS_CHARACTER_SET = 1 << 4,
};

typedef struct {
  floe_hdf5_storage storage;
  floe_bytes data;
} attribute;

struct floe_hdf5_object {
  floe_hdf5_file *file;
  floe_names members;
  floe_map links; // From a name to an address, which is nowhere for a soft or an external link.
  floe_map attributes;
  floe_hdf5_storage storage;
  floe_tensor *value; // Of a dataset that has been read.
  bool is_external;
};

static floe_bytes up_to_nul(floe_bytes text) {
  return (floe_bytes){text.data, strnlen(text.data, text.size)};
}

static floe_status add_link(floe_hdf5_object *group, floe_bytes name, uint64_t address) {
  floe_arena *arena = group->file->arena;
  const char *text;
  uint64_t *target;
  FLOE_TRY(floe_hdf5_spend(group->file, name.size));
  FLOE_TRY(floe_arena_text(arena, name, &text));
  FLOE_TRY(FLOE_NEW(arena, target, 1));
  *target = address;
  FLOE_TRY(FLOE_PUSH(arena, &group->members, text));
  return floe_map_put(arena, &group->links, floe_bytes_of(text), target);
}

static floe_status read_link(floe_hdf5_object *group, floe_hdf5_cursor message) {
  floe_hdf5_take(&message, 1); // The version.
  uint64_t flags = floe_hdf5_number(&message, 1);
  bool is_hard = floe_hdf5_number(&message, flags & LINK_HAS_TYPE ? 1 : 0) == 0;
  floe_hdf5_take(&message, flags & LINK_HAS_ORDER ? 8 : 0);
  floe_hdf5_take(&message, flags & LINK_HAS_CHARACTER_SET ? 1 : 0);
  uint64_t name_size = floe_hdf5_number(&message, (size_t)1 << (flags & LINK_NAME_WIDTH));
  floe_bytes name = floe_hdf5_take(&message, name_size);
  uint64_t address = is_hard ? floe_hdf5_address(&message) : FLOE_HDF5_NOWHERE;
  FLOE_TRY(floe_hdf5_finish(&message, "a link"));
  return add_link(group, name, address);
}

static floe_status read_symbols(floe_hdf5_object *group, uint64_t address, floe_bytes names) {
  floe_hdf5_file *file = group->file;
  floe_hdf5_cursor node = floe_hdf5_at(file, address);
  if (!floe_hdf5_signature(&node, "SNOD")) {
    return floe_hdf5_damaged("a group");
  }
  floe_hdf5_take(&node, 2); // The version.
  for (uint64_t count = floe_hdf5_number(&node, 2); count > 0; count--) {
    uint64_t name = floe_hdf5_address(&node);
    uint64_t target = floe_hdf5_address(&node);
    floe_bytes cache = floe_hdf5_take(&node, 24);
    if (node.is_overrun || name >= names.size) {
      return floe_hdf5_damaged("a group");
    }
    FLOE_TRY(floe_hdf5_spend(file, cache.size));
    FLOE_TRY(add_link(group, up_to_nul(floe_bytes_skip(names, name)), target));
  }
  return FLOE_OK;
}

// The members of a group in the old format: a B-tree of symbol nodes, with a local heap of names.
static floe_status read_symbol_table(floe_hdf5_object *group, floe_hdf5_cursor message) {
  floe_hdf5_file *file = group->file;
  uint64_t tree = floe_hdf5_address(&message);
  floe_hdf5_cursor heap = floe_hdf5_at(file, floe_hdf5_address(&message));
  bool is_heap = floe_hdf5_signature(&heap, "HEAP");
  floe_hdf5_take(&heap, 4); // The version.
  uint64_t size = floe_hdf5_length(&heap);
  floe_hdf5_length(&heap); // The free list.
  floe_hdf5_cursor segment = floe_hdf5_at(file, floe_hdf5_address(&heap));
  floe_bytes names = floe_hdf5_take(&segment, size);
  if (!is_heap || message.is_overrun || heap.is_overrun || segment.is_overrun) {
    return floe_hdf5_damaged("a group");
  }
  floe_hdf5_records nodes = {0};
  FLOE_TRY(floe_hdf5_btree_v1(file, tree, file->length_size, &nodes));
  for (size_t i = 0; i < nodes.count; i++) {
    floe_hdf5_cursor entry = {file, floe_bytes_skip(nodes.items[i], file->length_size)};
    FLOE_TRY(read_symbols(group, floe_hdf5_address(&entry), names));
  }
  return FLOE_OK;
}

static floe_status read_attribute(floe_hdf5_object *object, floe_hdf5_cursor message) {
  uint64_t version = floe_hdf5_number(&message, 1);
  bool is_padded = version == 1;
  bool has_character_set = version == 3;
  bool is_shared = floe_hdf5_number(&message, 1) != 0 && !is_padded;
  uint64_t sizes[3];
  floe_bytes parts[3]; // The name, the datatype and the dataspace.
  for (size_t i = 0; i < FLOE_COUNT(sizes); i++) {
    sizes[i] = floe_hdf5_number(&message, 2);
  }
  floe_hdf5_take(&message, has_character_set);
  for (size_t i = 0; i < FLOE_COUNT(parts); i++) {
    parts[i] = floe_hdf5_take(&message, sizes[i]);
    floe_hdf5_take(&message, is_padded ? -sizes[i] % 8 : 0);
  }
  FLOE_TRY(floe_hdf5_finish(&message, "an attribute"));
  attribute *added;
  FLOE_TRY(FLOE_NEW(object->file->arena, added, 1));
  if (!is_shared) {
    *added = (attribute){{parts[1], parts[2]}, message.rest};
  }
  return floe_map_put(object->file->arena, &object->attributes, up_to_nul(parts[0]), added);
}

// Follows a "link info" or an "attribute info" message.
static floe_status read_dense(floe_hdf5_object *object, floe_hdf5_cursor message, bool has_links) {
  floe_hdf5_take(&message, 1); // The version.
  bool tracks_order = floe_hdf5_number(&message, 1) & 1;
  if (tracks_order) {
    floe_hdf5_take(&message, has_links ? 8 : 2);
  }
  uint64_t heap = floe_hdf5_address(&message);
  uint64_t tree = floe_hdf5_address(&message);
  FLOE_TRY(floe_hdf5_finish(&message, HEADER));
  if (heap == FLOE_HDF5_NOWHERE) {
    return FLOE_OK;
  }
  floe_hdf5_records messages = {0};
  size_t id_offset = has_links ? 4 : 0; // A link's record starts with the hash of its name.
  FLOE_TRY(floe_hdf5_dense_messages(object->file, heap, tree, id_offset, &messages));
  for (size_t i = 0; i < messages.count; i++) {
    floe_hdf5_cursor item = {object->file, messages.items[i]};
    if (has_links) {
      FLOE_TRY(read_link(object, item));
    } else {
      FLOE_TRY(read_attribute(object, item));
    }
  }
  return FLOE_OK;
}

// The blocks of messages that make up one header.
typedef struct {
  floe_hdf5_object *object;
  bool is_version_2;
  bool tracks_order;
  floe_hdf5_records blocks;
} header;

static floe_status add_continuation(header *self, floe_hdf5_cursor message) {
  floe_hdf5_cursor block = floe_hdf5_at(message.file, floe_hdf5_address(&message));
  uint64_t size = floe_hdf5_length(&message);
  if (self->is_version_2) {
    if (!floe_hdf5_signature(&block, "OCHK")) {
      return floe_hdf5_damaged(HEADER);
    }
    size -= 8; // The signature and the checksum.
  }
  floe_bytes messages = floe_hdf5_take(&block, size);
  FLOE_TRY(floe_hdf5_finish(&block, HEADER));
  return FLOE_PUSH(message.file->arena, &self->blocks, messages);
}

static floe_status read_message(header *self, uint64_t type, floe_hdf5_cursor message) {
  floe_hdf5_object *object = self->object;
  switch (type) {
  case DATASPACE:
    object->storage.dataspace = message.rest;
    return FLOE_OK;
  case DATATYPE:
    object->storage.datatype = message.rest;
    return FLOE_OK;
  case LAYOUT:
    object->storage.layout = message.rest;
    return FLOE_OK;
  case FILTERS:
    object->storage.filters = message.rest;
    return FLOE_OK;
  case EXTERNAL_FILES:
    object->is_external = true;
    return FLOE_OK;
  case LINK:
    return read_link(object, message);
  case SYMBOL_TABLE:
    return read_symbol_table(object, message);
  case ATTRIBUTE:
    return read_attribute(object, message);
  case LINK_INFO:
  case ATTRIBUTE_INFO:
    return read_dense(object, message, type == LINK_INFO);
  case CONTINUATION:
    return add_continuation(self, message);
  default:
    return FLOE_OK;
  }
}

static floe_status read_block(header *self, floe_hdf5_cursor block) {
  size_t type_width = self->is_version_2 ? 1 : 2;
  size_t unused = self->is_version_2 ? 2 * self->tracks_order : 3;
  FLOE_TRY(floe_hdf5_spend(block.file, block.rest.size));
  while (block.rest.size >= type_width + 3 + unused) {
    uint64_t type = floe_hdf5_number(&block, type_width);
    uint64_t size = floe_hdf5_number(&block, 2);
    uint64_t flags = floe_hdf5_number(&block, 1);
    floe_hdf5_take(&block, unused);
    floe_hdf5_cursor message = {block.file, floe_hdf5_take(&block, size)};
    FLOE_TRY(floe_hdf5_finish(&block, HEADER));
    if (flags & MESSAGE_IS_SHARED) {
      return floe_fail(FLOE_UNSUPPORTED, "the HDF5 file has shared messages, or is damaged");
    }
    FLOE_TRY(read_message(self, type, message));
  }
  return FLOE_OK;
}

static floe_status read_header(floe_hdf5_object *object, uint64_t address) {
  floe_hdf5_cursor start = floe_hdf5_at(object->file, address);
  header self = {object, floe_bytes_starts_with(start.rest, "OHDR")};
  uint64_t size;
  if (self.is_version_2) {
    floe_hdf5_take(&start, 5); // The signature and the version.
    uint64_t flags = floe_hdf5_number(&start, 1);
    self.tracks_order = flags & HEADER_TRACKS_ORDER;
    floe_hdf5_take(&start, flags & HEADER_HAS_TIMES ? 16 : 0);
    floe_hdf5_take(&start, flags & HEADER_HAS_THRESHOLDS ? 4 : 0);
    size = floe_hdf5_number(&start, (size_t)1 << (flags & HEADER_SIZE_WIDTH));
  } else if (floe_hdf5_number(&start, 1) == 1) {
    floe_hdf5_take(&start, 7); // The numbers of messages and of references.
    size = floe_hdf5_number(&start, 4);
    floe_hdf5_take(&start, 4); // Padding.
  } else {
    return floe_hdf5_damaged(HEADER);
  }
  floe_bytes first = floe_hdf5_take(&start, size);
  FLOE_TRY(floe_hdf5_finish(&start, HEADER));
  FLOE_TRY(FLOE_PUSH(object->file->arena, &self.blocks, first));
  for (size_t i = 0; i < self.blocks.count; i++) {
    FLOE_TRY(read_block(&self, (floe_hdf5_cursor){object->file, self.blocks.items[i]}));
  }
  return FLOE_OK;
}

static floe_status object_at(floe_hdf5_file *file, uint64_t address, floe_hdf5_object **object) {
  void **slot;
  FLOE_TRY(floe_hdf5_slot(file, &file->objects, address, &slot));
  if (!*slot) {
    floe_hdf5_object *added;
    FLOE_TRY(FLOE_NEW(file->arena, added, 1));
    added->file = file;
    FLOE_TRY(read_header(added, address));
    *slot = added;
  }
  *object = *slot;
  return FLOE_OK;
}

static bool is_field_size(size_t size) {
  return size == 2 || size == 4 || size == 8;
}

floe_status floe_hdf5_open(floe_arena *arena, floe_mapping *mapping, floe_bytes contents,
                           floe_hdf5_object **root) {
  if (!floe_bytes_starts_with(contents, FLOE_HDF5_MAGIC)) {
    return floe_fail(FLOE_DAMAGED, "this is no HDF5 file, or its start is damaged");
  }
  floe_hdf5_file *file;
  FLOE_TRY(FLOE_NEW(arena, file, 1));
  *file = (floe_hdf5_file){arena, mapping, contents, .budget = contents.size * BUDGET_PER_BYTE};
  floe_hdf5_cursor block = floe_hdf5_at(file, strlen(FLOE_HDF5_MAGIC));
  uint64_t version = floe_hdf5_number(&block, 1);
  bool is_old = version < 2;
  floe_hdf5_take(&block, is_old ? 4 : 0); // The versions of other structures.
  file->offset_size = floe_hdf5_number(&block, 1);
  file->length_size = floe_hdf5_number(&block, 1);
  if (version > 3 || !is_field_size(file->offset_size) || !is_field_size(file->length_size)) {
    return floe_hdf5_damaged("its superblock");
  }
  floe_hdf5_take(&block, is_old ? 9 + 4 * version : 1); // Flags, and the sizes of B-tree nodes.
  floe_hdf5_take(&block, 2 * file->offset_size);        // The base address, and an extension.
  uint64_t end = floe_hdf5_address(&block);
  floe_hdf5_take(&block, is_old ? 2 * file->offset_size : 0); // The driver, and the root's name.
  uint64_t address = floe_hdf5_address(&block);
  if (block.is_overrun || end > contents.size) {
    return floe_fail(FLOE_DAMAGED, "the HDF5 file is cut short; copy or download it again");
  }
  return object_at(file, address, root);
}

floe_names floe_hdf5_members(const floe_hdf5_object *group) {
  return group->members;
}

floe_status floe_hdf5_find(floe_hdf5_object *group, floe_bytes path, floe_hdf5_object **object) {
  *object = group;
  while (path.size) {
    const char *slash = memchr(path.data, '/', path.size);
    floe_bytes name = {path.data, slash ? (size_t)(slash - path.data) : path.size};
    path = floe_bytes_skip(path, name.size + (slash != NULL));
    if (!name.size) {
      continue;
    }
    const uint64_t *address = floe_map_find(&(*object)->links, name);
    if (!address) {
      *object = NULL;
      return FLOE_OK;
    }
    if (*address == FLOE_HDF5_NOWHERE) {
      return floe_fail(FLOE_UNSUPPORTED,
                       "'%.*s' is a soft or an external link, which floe does not follow",
                       FLOE_SHOW(name));
    }
    FLOE_TRY(object_at(group->file, *address, object));
  }
  return FLOE_OK;
}

bool floe_hdf5_is_dataset(const floe_hdf5_object *object) {
  return object->storage.layout.data != NULL;
}

floe_status floe_hdf5_read(floe_hdf5_object *dataset, floe_tensor **tensor) {
  if (dataset->is_external) {
    return floe_fail(FLOE_UNSUPPORTED, "its data is in other files, which floe does not open");
  }
  if (!dataset->value) {
    FLOE_TRY(floe_hdf5_decode_dataset(dataset->file, &dataset->storage, &dataset->value));
  }
  *tensor = dataset->value;
  return FLOE_OK;
}

floe_status floe_hdf5_attribute(floe_hdf5_object *object, const char *name, floe_tensor **tensor) {
  const attribute *found = floe_map_find(&object->attributes, floe_bytes_of(name));
  *tensor = NULL;
  if (found) {
    FLOE_TRY_IN(floe_hdf5_decode_attribute(object->file, &found->storage, found->data, tensor),
                "attribute '%s'", name);
  }
  return FLOE_OK;
}

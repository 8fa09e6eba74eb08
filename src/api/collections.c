#include "api/collections.h"

#include "proto/wire.h"

// How deep a collection's messages are searched for names.
#define COLLECTION_DEPTH 8

static const char *const record_keys[] = {"cond_context", "while_context"};

// Collections name nodes in messages of many kinds, some of them users' own. So every string among
// them counts, if the graph has such a node or tensor.
static size_t count_mentioned(const floe_graph *graph, floe_bytes message, int depth, bool pins) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  size_t count = 0;
  while (depth < COLLECTION_DEPTH && floe_wire_next(&reader, &field)) {
    int index;
    floe_node *node = field.bytes.size
                          ? floe_graph_find(graph, floe_split_tensor_name(field.bytes, &index))
                          : NULL;
    if (node) {
      node->is_pinned |= pins;
      count += !index || index < node->output_count;
    }
    count += count_mentioned(graph, field.bytes, depth + 1, pins);
  }
  return count;
}

// Which record a field of a MetaGraphDef is, or FLOE_UNKNOWN.
static int record_of(const floe_field *field) {
  floe_wire_reader reader = floe_wire_read(field->bytes);
  floe_field part;
  while (field->tag == FLOE_PB_META_GRAPH_DEF_COLLECTION_DEF && floe_wire_next(&reader, &part)) {
    for (int i = 0; part.tag == FLOE_PB_MAP_KEY && i < (int)FLOE_COUNT(record_keys); i++) {
      if (floe_bytes_is(part.bytes, record_keys[i])) {
        return i;
      }
    }
  }
  return FLOE_UNKNOWN;
}

void floe_collections_pin(const floe_module *module) {
  floe_wire_reader reader = floe_wire_read(module->serving.other_fields);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_META_GRAPH_DEF_COLLECTION_DEF && record_of(&field) == FLOE_UNKNOWN) {
      count_mentioned(module->main, field.bytes, 1, true);
    }
  }
}

floe_flow_records floe_flow_records_take(const floe_module *module) {
  floe_flow_records records = {0};
  floe_wire_reader reader = floe_wire_read(module->serving.other_fields);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    int record = record_of(&field);
    if (record != FLOE_UNKNOWN) {
      records.counts[record] += count_mentioned(module->main, field.bytes, 1, false);
    }
  }
  return records;
}

floe_status floe_flow_records_settle(floe_module *module, floe_flow_records before) {
  floe_flow_records after = floe_flow_records_take(module);
  if (after.counts[0] >= before.counts[0] && after.counts[1] >= before.counts[1]) {
    return FLOE_OK;
  }
  floe_bytes *fields = &module->serving.other_fields;
  floe_wire_reader reader = floe_wire_read(*fields);
  floe_field field;
  char *kept;
  FLOE_TRY(FLOE_NEW(&module->arena, kept, fields->size));
  *fields = (floe_bytes){kept, 0};
  while (floe_wire_next(&reader, &field)) {
    int record = record_of(&field);
    if (record == FLOE_UNKNOWN || after.counts[record] >= before.counts[record]) {
      floe_copy(kept + fields->size, field.raw.data, field.raw.size);
      fields->size += field.raw.size;
    }
  }
  return FLOE_OK;
}

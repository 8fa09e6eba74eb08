#include "proto/wire.h"

#include "base/limits.h"

floe_varint floe_wire_decode_varint(floe_bytes bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < FLOE_MIN(bytes.size, FLOE_MAX_VARINT_SIZE); i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    value |= (uint64_t)(byte & 0x7f) << (7 * i);
    if (byte < 0x80) {
      return (floe_varint){value, i + 1};
    }
  }
  return (floe_varint){0};
}

size_t floe_wire_measure_group(floe_bytes rest, uint32_t tag) {
  size_t size = rest.size;
  uint64_t open[FLOE_MAX_NESTING] = {tag};
  for (int depth = 1; depth > 0;) {
    uint64_t inner;
    uint64_t value;
    floe_bytes payload;
    bool is_whole = floe_wire_take_varint(&rest, &inner) && inner >= 8;
    switch (inner & 7) {
    case FLOE_WIRE_GROUP:
      if (depth == FLOE_MAX_NESTING) {
        return 0;
      }
      open[depth++] = inner;
      break;
    case FLOE_WIRE_GROUP_END:
      is_whole = is_whole && open[--depth] >> 3 == inner >> 3;
      break;
    case FLOE_WIRE_BYTES:
      is_whole = is_whole && floe_wire_take_varint(&rest, &value) &&
                 floe_wire_take_bytes(&rest, value, &payload);
      break;
    default:
      is_whole = is_whole && floe_wire_take_scalar(&rest, inner & 7, &value);
    }
    if (!is_whole) {
      return 0;
    }
  }
  return size - rest.size;
}

floe_status floe_wire_malformed(void) {
  return floe_fail(FLOE_DAMAGED, "a protobuf message is truncated or malformed");
}

size_t floe_wire_count_scalars(const floe_field *field, floe_wire_type type) {
  if (type != FLOE_WIRE_VARINT) {
    return field->bytes.size / (type == FLOE_WIRE_FIXED32 ? 4 : 8);
  }
  size_t count = 0;
  for (size_t i = 0; i < field->bytes.size; i++) {
    count += (uint8_t)field->bytes.data[i] < 0x80;
  }
  return count;
}

floe_status floe_wire_find(floe_bytes message, uint32_t tag, floe_field *found) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  *found = (floe_field){0};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == tag) {
      *found = field;
    }
  }
  return floe_wire_finish(&reader);
}

static floe_bytes payload_of(const floe_field *field) {
  return floe_tag_type(field->tag) == FLOE_WIRE_BYTES ? field->bytes : (floe_bytes){0};
}

floe_status floe_wire_split_entry(floe_bytes entry, floe_bytes *key, floe_bytes *value) {
  floe_wire_reader outcome = {0};
  floe_field key_field;
  floe_field value_field;
  floe_wire_entry(&outcome, &(floe_field){.bytes = entry}, &key_field, &value_field);
  *key = payload_of(&key_field);
  *value = payload_of(&value_field);
  return floe_wire_finish(&outcome);
}

floe_status floe_repeated_field_find(floe_bytes message, uint32_t tag,
                                     floe_repeated_field *repeated) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  *repeated = (floe_repeated_field){0};
  while (floe_wire_next_of(&reader, tag, &field)) {
    floe_repeated_field_add(repeated, &field);
  }
  return floe_wire_finish(&reader);
}

void floe_wire_put_long_scalar(floe_rope *rope, uint32_t tag, uint64_t value) {
  floe_wire_put_element(rope, FLOE_WIRE_VARINT, tag);
  floe_wire_put_element(rope, floe_tag_type(tag), value);
}

void floe_wire_put_float(floe_rope *rope, uint32_t tag, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  floe_wire_put_scalar(rope, tag, bits);
}

void floe_wire_put_bytes(floe_rope *rope, uint32_t tag, floe_bytes bytes) {
  floe_wire_put_scalar(rope, tag, bytes.size);
  floe_wire_put_raw(rope, bytes);
}

void floe_wire_put_source(floe_rope *rope, uint32_t tag, floe_source *source) {
  floe_wire_put_scalar(rope, tag, source->size);
  floe_rope_splice(rope, source);
}

void floe_wire_end_long(floe_rope *rope, floe_wire_mark mark, size_t size) {
  char varint[FLOE_MAX_VARINT_SIZE];
  size_t extra = floe_wire_encode_varint(varint, size) - 1;
  size_t buffered = rope->buffer.size - mark.offset;
  if (rope->buffer.failed || !floe_buffer_extend(&rope->buffer, extra)) {
    return;
  }
  char *payload = rope->buffer.data + mark.offset;
  memmove(payload + extra, payload, buffered);
  memcpy(payload - 1, varint, extra + 1);
  for (size_t i = mark.splice_count; i < rope->splices.count; i++) {
    rope->splices.items[i].offset += extra;
  }
}

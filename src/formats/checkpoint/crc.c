#include "formats/checkpoint/crc.h"

#include <isa-l/crc.h>

uint32_t floe_crc_extend(uint32_t crc, const void *data, size_t size) {
  // ISA-L counts bytes in an int.
  for (size_t done = 0; done < size; done += FLOE_CHUNK) {
    crc = ~crc32_iscsi((unsigned char *)data + done, (int)FLOE_MIN(FLOE_CHUNK, size - done), ~crc);
  }
  return crc;
}

bool floe_crc_matches(uint32_t crc, uint32_t stored) {
  return floe_crc_mask(crc) == stored;
}

static floe_status write_summing(floe_sink *sink, const void *data, size_t size) {
  floe_crc_sink *summing = (floe_crc_sink *)sink;
  summing->crc = floe_crc_extend(summing->crc, data, size);
  floe_meter_add(summing->meter, size, 0);
  return summing->next ? summing->next->write(summing->next, data, size) : FLOE_OK;
}

floe_crc_sink floe_crc_sink_to(floe_sink *next) {
  return (floe_crc_sink){{write_summing}, next};
}

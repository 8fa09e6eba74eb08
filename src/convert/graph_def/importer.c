#include "convert/graph_def/importer.h"

floe_status floe_import_name(floe_importer *importer, floe_bytes bytes, const char **name) {
  FLOE_REQUIRE(!bytes.size || !memchr(bytes.data, '\0', bytes.size),
               "the name '%.*s' goes on after a NUL", FLOE_SHOW(bytes));
  return floe_arena_text(&importer->module->arena, bytes, name);
}

floe_status floe_import_optional_name(floe_importer *importer, floe_bytes bytes,
                                      const char **name) {
  *name = NULL;
  return bytes.size ? floe_import_name(importer, bytes, name) : FLOE_OK;
}

floe_status floe_import_finish(floe_importer *importer, const floe_wire_reader *reader,
                               const floe_buffer *others, floe_bytes *kept) {
  FLOE_TRY(floe_wire_finish(reader));
  FLOE_TRY(floe_buffer_status(others));
  *kept = (floe_bytes){.size = others->size};
  return others->size
             ? floe_arena_text(&importer->module->arena, floe_buffer_bytes(others), &kept->data)
             : FLOE_OK;
}

// Files that the library's callers write.

#include "floe/output.h"

#include "platform/output.h"

floe_status floe_file_check(const char *path, bool force) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output;
  return floe_output_open(&arena, path, &(floe_output_options){.force = force}, &output);
}

floe_status floe_file_write(const char *path, floe_bytes contents, bool force) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output;
  floe_writer *writer;
  FLOE_TRY(floe_output_open(&arena, path, &(floe_output_options){.force = force}, &output));
  FLOE_TRY(floe_output_stream(output, NULL, &writer));
  FLOE_TRY(floe_writer_write(&writer->sink, contents.data, contents.size));
  return floe_output_commit(output);
}

#include "support/text_form.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "convert/mlir/mlir.h"
#include "ir/verify.h"

floe_status try_parse_mlir(floe_arena *arena, floe_bytes text, floe_module **module) {
  // No NUL follows the copy, so that a sanitizer sees any read past its end.
  char *copy = malloc(FLOE_MAX(text.size, 1));
  floe_mapping *mapping;
  assert_non_null(copy);
  floe_copy(copy, text.data, text.size);
  FLOE_TRY(floe_mapping_adopt(copy, text.size, &mapping));
  floe_status status = floe_mlir_parse(mapping, NULL, module);
  floe_object_release(mapping);
  FLOE_TRY(status);
  own_module(arena, *module);
  return FLOE_OK;
}

floe_module *parse_mlir(floe_arena *arena, const char *text) {
  floe_module *module = NULL;
  assert_ok(try_parse_mlir(arena, floe_bytes_of(text), &module));
  assert_ok(floe_module_verify(module));
  return module;
}

const char *print_mlir(floe_arena *arena, floe_module *module) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_sink sink = floe_buffer_sink_to(&text);
  const char *kept = NULL;
  assert_ok(floe_mlir_print(module, &sink.sink));
  assert_ok(floe_arena_text(arena, floe_buffer_bytes(&text), &kept));
  return kept;
}

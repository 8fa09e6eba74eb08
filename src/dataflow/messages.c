#include "dataflow/messages.h"

#include <stdlib.h>

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/attr_import.h"
#include "convert/graph_def/function_export.h"
#include "convert/graph_def/function_import.h"
#include "floe/dataflow_session.h"
#include "ops/op.h"

// The fields that floe reads or writes of messages that no model holds.
enum {
  CONFIG_INTRA_OP_THREADS = 2 << 3 | FLOE_WIRE_VARINT,
  CONFIG_TIMEOUT_IN_MS = 11 << 3 | FLOE_WIRE_VARINT,
  RUN_OPTIONS_TIMEOUT_IN_MS = 2 << 3 | FLOE_WIRE_VARINT,
  KERNEL_LIST_KERNEL = 1 << 3 | FLOE_WIRE_BYTES,
  KERNEL_DEF_OP = 1 << 3 | FLOE_WIRE_BYTES,
  KERNEL_DEF_DEVICE_TYPE = 2 << 3 | FLOE_WIRE_BYTES,
};

static floe_status duplicate(floe_bytes bytes, floe_bytes *copy) {
  char *data = malloc(bytes.size + 1);
  if (!data) {
    return floe_no_memory();
  }
  floe_copy(data, bytes.data, bytes.size);
  data[bytes.size] = '\0';
  *copy = (floe_bytes){data, bytes.size};
  return FLOE_OK;
}

static floe_status deliver(const floe_rope *rope, bool is_wrapped, floe_bytes *message) {
  FLOE_SCOPED_ARENA(scratch);
  floe_bytes whole;
  FLOE_TRY(floe_rope_status(rope));
  FLOE_TRY(floe_rope_flatten(rope, &scratch, &whole));
  return duplicate(is_wrapped ? floe_wire_first(whole, FLOE_WRAPPER_TAG) : whole, message);
}

floe_status floe_message_deliver(const floe_rope *rope, floe_bytes *message) {
  return deliver(rope, false, message);
}

floe_status floe_message_unwrap(const floe_rope *rope, floe_bytes *message) {
  return deliver(rope, true, message);
}

floe_status floe_message_copy(floe_bytes bytes, floe_mapping **mapping) {
  floe_bytes copy = {0};
  FLOE_TRY(duplicate(bytes, &copy));
  return floe_mapping_adopt((void *)copy.data, copy.size, mapping);
}

floe_status floe_importer_create(floe_module *module, floe_mapping *mapping,
                                 floe_importer **importer) {
  FLOE_TRY(floe_arena_own(&module->arena, floe_object_retain(mapping), floe_object_release));
  FLOE_TRY(FLOE_NEW(&module->arena, *importer, 1));
  **importer = (floe_importer){floe_function_def_loader, module, mapping};
  return FLOE_OK;
}

static floe_bytes function_name(floe_bytes function) {
  return floe_wire_first(floe_wire_first(function, FLOE_PB_FUNCTION_DEF_SIGNATURE),
                         FLOE_PB_OP_DEF_NAME);
}

floe_status floe_module_import_function(floe_module *module, floe_bytes message,
                                        floe_function **function) {
  FLOE_SCOPED_ARENA(scratch);
  floe_mapping *copy;
  floe_importer *importer;
  FLOE_TRY(floe_message_copy(message, &copy));
  FLOE_TRY(floe_arena_own(&scratch, copy, floe_object_release));
  FLOE_TRY(floe_importer_create(module, copy, &importer));
  FLOE_TRY(floe_import_function(importer, copy->bytes));
  *function = floe_map_find(&module->function_names, function_name(message));
  return floe_function_load_signature(*function);
}

void floe_module_disown(void *module) {
  floe_module_destroy(module);
}

floe_status floe_message_decode_attr(floe_arena *arena, floe_bytes message, bool is_shape,
                                     floe_attr_value *value) {
  FLOE_SCOPED_ARENA(scratch);
  floe_importer importer = {0};
  floe_attr_value decoded;
  FLOE_TRY(floe_module_create(&importer.module));
  FLOE_TRY(floe_arena_own(&scratch, importer.module, floe_module_disown));
  if (is_shape) {
    FLOE_TRY(floe_import_shape(&importer, message, &decoded));
  } else {
    FLOE_TRY(floe_import_attr_value(&importer, message, &decoded));
  }
  return floe_attr_copy(arena, &decoded, value);
}

floe_status floe_attr_encode(const floe_attr_value *value, floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(floe_export_attr_value(&rope, FLOE_WRAPPER_TAG, value));
  return floe_message_unwrap(&rope, message);
}

floe_status floe_attr_encode_shape(const floe_attr_value *value, floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_REQUIRE(value->kind == FLOE_ATTR_SHAPE, "the value is no shape");
  floe_export_shape(&rope, FLOE_WRAPPER_TAG, value);
  return floe_message_unwrap(&rope, message);
}

floe_status floe_ops_encode(floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  for (size_t i = 0; floe_op_def_at(i); i++) {
    FLOE_TRY(floe_export_op_def(&rope, FLOE_PB_OP_LIST_OP, floe_op_def_at(i)));
  }
  return floe_message_deliver(&rope, message);
}

floe_status floe_kernels_encode(const char *op, floe_bytes *message) {
  FLOE_SCOPED_ROPE(rope);
  for (size_t i = 0; floe_op_def_at(i); i++) {
    const char *name = floe_op_def_at(i)->name;
    if ((!op || floe_text_equal(name, op)) && floe_op_find(name)) {
      floe_wire_mark kernel = floe_wire_begin(&rope, KERNEL_LIST_KERNEL);
      floe_wire_put_text(&rope, KERNEL_DEF_OP, name);
      floe_wire_put_text(&rope, KERNEL_DEF_DEVICE_TYPE, "CPU");
      floe_wire_end(&rope, kernel);
    }
  }
  return floe_message_deliver(&rope, message);
}

floe_status floe_function_def_check(floe_bytes function, floe_bytes *name) {
  FLOE_SCOPED_ARENA(scratch);
  floe_module *module;
  floe_function *imported;
  FLOE_TRY(floe_module_create(&module));
  FLOE_TRY(floe_arena_own(&scratch, module, floe_module_disown));
  FLOE_TRY(floe_module_import_function(module, function, &imported));
  *name = function_name(function);
  return FLOE_OK;
}

floe_status floe_function_def_attr(floe_bytes function, const char *name, floe_bytes *value) {
  floe_wire_reader reader = floe_wire_read(function);
  floe_field entry;
  bool is_found = false;
  // Of two entries with one key, the later counts.
  while (floe_wire_next_of(&reader, FLOE_PB_FUNCTION_DEF_ATTR, &entry)) {
    if (floe_bytes_is(floe_wire_first(entry.bytes, FLOE_PB_MAP_KEY), name)) {
      *value = floe_wire_first(entry.bytes, FLOE_PB_MAP_VALUE);
      is_found = true;
    }
  }
  FLOE_REQUIRE(is_found, "function '%.*s' has no attribute '%s'",
               FLOE_SHOW(function_name(function)), name);
  return FLOE_OK;
}

floe_status floe_function_def_set_attr(floe_bytes function, const char *name, floe_bytes value,
                                       floe_bytes *changed) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_TRY(floe_message_decode_attr(&rope.arena, value, false, &(floe_attr_value){0}));
  floe_wire_put_raw(&rope, function);
  floe_wire_mark entry = floe_export_begin_entry(&rope, FLOE_PB_FUNCTION_DEF_ATTR, name);
  floe_wire_put_bytes(&rope, FLOE_PB_MAP_VALUE, value);
  floe_wire_end(&rope, entry);
  return floe_message_deliver(&rope, changed);
}

static floe_status read_seconds(floe_bytes message, uint32_t tag, double *seconds) {
  floe_field milliseconds;
  FLOE_TRY(floe_wire_find(message, tag, &milliseconds));
  *seconds = (double)FLOE_MAX((int64_t)milliseconds.value, 0) / 1000;
  return FLOE_OK;
}

// floe runs one op at a time on all its threads, so the count between ops means nothing to it.
floe_status floe_config_proto_decode(floe_bytes message, floe_tensorflow_config *config) {
  floe_field threads;
  FLOE_TRY(floe_wire_find(message, CONFIG_INTRA_OP_THREADS, &threads));
  config->threads = FLOE_MAX((int32_t)threads.value, 0);
  return read_seconds(message, CONFIG_TIMEOUT_IN_MS, &config->timeout);
}

floe_status floe_run_options_decode(floe_bytes message, double *timeout) {
  return read_seconds(message, RUN_OPTIONS_TIMEOUT_IN_MS, timeout);
}

#include "session/op_registry.h"

#include <dlfcn.h>

#include "convert/graph_def/op_def_import.h"
#include "ops/custom/custom.h"
#include "proto/text.h"

#define TABLE_FUNCTION "floe_custom_ops_v1"

// All that one op needs, which nodes point into.
typedef struct {
  floe_custom_op op;
  floe_op_def def;
  floe_op entry;
  floe_opcode opcode;
} registered_op;

static floe_status parse_signature(floe_module *owner, const char *text, floe_op_def *def) {
  floe_mapping *wire;
  FLOE_TRY(floe_proto_from_text(FLOE_MESSAGE_OP_DEF, floe_bytes_of(text), &wire));
  FLOE_TRY(floe_arena_own(&owner->arena, wire, floe_object_release));
  floe_importer importer = {.module = owner, .for_execution = true};
  floe_function parsed = {0};
  FLOE_TRY(floe_import_op_def(&importer, wire->bytes, &parsed));
  *def = parsed.def;
  return FLOE_OK;
}

static floe_status check_arguments(const floe_op_def *def, floe_arg_defs arguments) {
  for (size_t i = 0; i < arguments.count; i++) {
    const floe_arg_def *argument = &arguments.items[i];
    const char *attrs[] = {argument->type_attr, argument->type_list_attr, argument->number_attr};
    for (size_t k = 0; k < FLOE_COUNT(attrs); k++) {
      FLOE_REQUIRE(!attrs[k] || floe_op_def_attr(def, attrs[k]),
                   "'%s' refers to attribute '%s', which is not declared", argument->name,
                   attrs[k]);
    }
    FLOE_REQUIRE(argument->type || argument->type_attr || argument->type_list_attr,
                 "'%s' has no type", argument->name);
    if (argument->is_ref || (argument->type && !floe_dtype_size(argument->type))) {
      return floe_fail(FLOE_UNSUPPORTED,
                       "'%s' is no plain tensor, and a custom op takes and gives only those",
                       argument->name);
    }
  }
  return FLOE_OK;
}

static floe_status find_signature(floe_module *owner, const floe_custom_op *op, floe_op_def *def) {
  const floe_op_def *standard = floe_op_def_find(op->name);
  if (standard) {
    FLOE_REQUIRE(!op->signature, "it is TensorFlow's, so it cannot have a signature of its own");
    *def = *standard;
  } else {
    FLOE_REQUIRE(op->signature, "it has no signature");
    FLOE_TRY_IN(parse_signature(owner, op->signature, def), "its signature");
  }
  FLOE_REQUIRE(!(op->is_pure && def->is_stateful), "it cannot be pure, since it is stateful");
  def->name = op->name;
  def->is_stateful = !op->is_pure;
  FLOE_TRY(check_arguments(def, def->inputs));
  return check_arguments(def, def->outputs);
}

static floe_status register_op(floe_op_registry *registry, const floe_custom_op *op) {
  floe_arena *arena = &registry->owner->arena;
  floe_bytes name = floe_bytes_of(op->name);
  FLOE_REQUIRE(!floe_op_find(op->name) && !floe_op_is_reserved(name), "floe has this op already");
  FLOE_REQUIRE(!floe_map_find(&registry->opcodes, name), "it is registered twice");
  FLOE_REQUIRE(op->evaluate, "it has no function to evaluate it");
  registered_op *made;
  FLOE_TRY(FLOE_NEW(arena, made, 1));
  made->op = *op;
  FLOE_TRY(floe_arena_text(arena, name, &made->op.name));
  FLOE_TRY(find_signature(registry->owner, &made->op, &made->def));
  made->entry = floe_custom_entry(&made->op);
  made->opcode = (floe_opcode){made->op.name, &made->def, .op = &made->entry, .op_is_cached = true};
  return floe_map_put(arena, &registry->opcodes, floe_bytes_of(made->op.name), &made->opcode);
}

static floe_status register_table(floe_op_registry *registry, const floe_custom_op *ops) {
  for (const floe_custom_op *op = ops; op && op->name; op++) {
    FLOE_TRY_IN(register_op(registry, op), "custom op '%s'", op->name);
  }
  return FLOE_OK;
}

static void close_library(void *library) {
  dlclose(library);
}

static floe_status register_library(floe_op_registry *registry, const char *path) {
  floe_arena *arena = &registry->owner->arena;
  // Without a slash, dlopen would search the system's folders and not the current one.
  FLOE_TRY(floe_arena_printf(arena, &path, "%s%s", strchr(path, '/') ? "" : "./", path));
  // The code stays in the process, since threads that the library started may still be running it.
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) {
    return floe_fail(FLOE_IO, "it cannot be loaded: %s", dlerror());
  }
  FLOE_TRY(floe_arena_own(arena, library, close_library));
  __typeof__(floe_custom_ops_v1) *get_table = dlsym(library, TABLE_FUNCTION);
  FLOE_REQUIRE(get_table, "it defines no " TABLE_FUNCTION
                          "; a library that was built for TensorFlow does not serve floe");
  return register_table(registry, get_table());
}

floe_status floe_op_registry_fill(floe_op_registry *registry, const floe_runtime_options *options) {
  if (!options->ops && !options->op_libraries) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_module_create(&registry->owner));
  FLOE_TRY(register_table(registry, options->ops));
  for (const char *const *path = options->op_libraries; path && *path; path++) {
    FLOE_TRY_IN(register_library(registry, *path), "op library '%s'", *path);
  }
  return FLOE_OK;
}

void floe_op_registry_clear(floe_op_registry *registry) {
  floe_module_destroy(registry->owner);
  *registry = (floe_op_registry){0};
}

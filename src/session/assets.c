#include "session/assets.h"

#include "ops/state/asset.h"

static floe_status keep_asset(floe_unit *unit, floe_bytes named) {
  floe_arena *arena = &unit->module->arena;
  floe_map *kept = &unit->environment.kept_assets;
  if (floe_map_find(kept, named)) {
    return FLOE_OK;
  }
  const char *path;
  floe_mapping *contents;
  FLOE_TRY(floe_arena_text(arena, named, &path));
  floe_status refusal = floe_asset_open(&unit->environment, path, &contents);
  if (refusal) {
    return floe_status_forgive(refusal);
  }
  FLOE_TRY(floe_arena_own(arena, contents, floe_object_release));
  return floe_map_put(arena, kept, (floe_bytes){path, named.size}, contents);
}

// The constant path of the file that a node reads, or NULL.
static floe_tensor *constant_path(const floe_node *node) {
  int operand = floe_asset_operand(node);
  floe_tensor *path = operand >= 0 ? floe_value_constant(floe_node_input(node, operand)) : NULL;
  return path && path->dtype == FLOE_STRING && path->shape.rank == 0 ? path : NULL;
}

floe_status floe_unit_keep_assets(floe_unit *unit) {
  const floe_serving *serving = &unit->module->serving;
  const char *folder = unit->environment.assets;
  if (!folder) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  for (size_t i = 0; i < serving->assets.count; i++) {
    const char *path;
    FLOE_TRY(floe_path_join(&scratch, folder, serving->assets.items[i].filename, &path));
    FLOE_TRY(keep_asset(unit, floe_bytes_of(path)));
  }
  FLOE_EACH_NODE (node, unit->module->main) {
    floe_tensor *path = constant_path(node);
    if (path) {
      FLOE_TRY(keep_asset(unit, *(const floe_bytes *)path->data));
    }
  }
  return FLOE_OK;
}

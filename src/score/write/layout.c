#include "score/write/layout.h"

#include "score/text.h"
#include "session/specs.h"

floe_dtype floe_layout_number_type(const floe_layout *layout, const floe_binding *binding,
                                   size_t column) {
  size_t input = binding->fed_inputs[column];
  bool is_number = input != FLOE_NO_PLACE && layout->inputs->items[input].dtype != FLOE_STRING;
  return is_number ? layout->inputs->items[input].dtype : FLOE_NO_TYPE;
}

// An array that feeds the model may be a batch of images, which nobody wants to see again.
static bool is_kept_by_default(const floe_row *row, const floe_binding *binding, size_t column) {
  const floe_cell *cell = row->cells ? &row->cells[column] : NULL;
  bool is_array = cell && cell->kind == FLOE_CELL_ELEMENTS && !row->is_example &&
                  floe_shape_count(cell->shape) > 1;
  return !is_array || binding->fed_inputs[column] == FLOE_NO_PLACE;
}

static floe_status list_kept(const floe_layout *layout, const floe_row *row,
                             const floe_binding *binding, floe_arena *arena, floe_places *kept) {
  for (size_t i = 0; !layout->kept && i < row->names.count; i++) {
    if (is_kept_by_default(row, binding, i)) {
      FLOE_TRY(FLOE_PUSH(arena, kept, i));
    }
  }
  for (const char *const *name = layout->kept; name && *name; name++) {
    size_t column;
    FLOE_TRY(floe_binding_find(binding, floe_bytes_of(*name), &column));
    if (column != FLOE_NO_PLACE) {
      FLOE_TRY(FLOE_PUSH(arena, kept, column));
    }
  }
  return FLOE_OK;
}

// The first own column with this name that has no source yet. The search starts where it most
// likely is.
static size_t find_free(const floe_layout *layout, const size_t *sources, floe_bytes name,
                        bool is_folded, size_t start) {
  for (size_t step = 0; step < layout->own.count; step++) {
    size_t i = (start + step) % layout->own.count;
    const floe_own_column *own = &layout->own.items[i];
    if (sources[i] == FLOE_NO_PLACE &&
        floe_bytes_equal(is_folded ? own->folded_name : own->name, name)) {
      return i;
    }
  }
  return FLOE_NO_PLACE;
}

floe_status floe_layout_place(const floe_layout *layout, const floe_row *row,
                              const floe_binding *binding, floe_arena *arena,
                              floe_placement *placement) {
  floe_places kept = {0};
  FLOE_TRY(list_kept(layout, row, binding, arena, &kept));
  *placement = (floe_placement){.is_unchanged = layout->own.count == row->names.count};
  FLOE_TRY(FLOE_NEW(arena, placement->sources, layout->own.count));
  for (size_t i = 0; i < layout->own.count; i++) {
    placement->sources[i] = FLOE_NO_PLACE;
  }
  for (size_t i = 0; i < kept.count; i++) {
    size_t column = kept.items[i];
    size_t own = find_free(layout, placement->sources, binding->names.items[column], false, i);
    if (own == FLOE_NO_PLACE) {
      own = find_free(layout, placement->sources, binding->folded_names[column], true, i);
    }
    if (own == FLOE_NO_PLACE) {
      FLOE_TRY(FLOE_PUSH(arena, &placement->extras, column));
    } else {
      placement->sources[own] = column;
    }
  }
  for (size_t i = 0; i < layout->own.count; i++) {
    placement->is_unchanged &= placement->sources[i] == i;
  }
  return FLOE_OK;
}

// A CSV spreads a wide output over the columns KEY_0, KEY_1 and so on.
static floe_status is_key_taken(const floe_layout *layout, const char *key, bool is_wide,
                                bool *is_taken) {
  FLOE_SCOPED_BUFFER(first_part);
  floe_buffer_printf(&first_part, "%s_0", key);
  *is_taken = floe_map_find(&layout->keys, floe_bytes_of(key)) ||
              (is_wide && floe_map_find(&layout->keys, floe_buffer_bytes(&first_part)));
  return floe_buffer_status(&first_part);
}

static floe_status choose_key(floe_layout *layout, floe_bytes name, bool is_wide, floe_arena *arena,
                              const char **key) {
  const char *stem;
  FLOE_TRY(floe_arena_text(arena, name.size ? name : floe_bytes_of("unnamed"), &stem));
  *key = stem;
  for (int number = 2;; number++) {
    bool is_taken;
    FLOE_TRY(is_key_taken(layout, *key, is_wide, &is_taken));
    if (!is_taken) {
      return floe_map_put(arena, &layout->keys, floe_bytes_of(*key), layout);
    }
    FLOE_TRY(floe_arena_printf(arena, key, "%s_%d", stem, number));
  }
}

static floe_dtype array_type(const floe_layout *layout, const floe_row *row,
                             const floe_binding *binding, size_t column) {
  if (row->cells && row->cells[column].kind == FLOE_CELL_ELEMENTS) {
    return row->cells[column].dtype;
  }
  floe_dtype number_type = floe_layout_number_type(layout, binding, column);
  return number_type ? number_type : FLOE_STRING;
}

floe_status floe_layout_add_columns(floe_layout *layout, const floe_row *row,
                                    const floe_binding *binding, floe_arena *arena) {
  FLOE_SCOPED_ARENA(scratch);
  floe_placement placement;
  FLOE_TRY(floe_layout_place(layout, row, binding, &scratch, &placement));
  for (size_t i = 0; i < placement.extras.count; i++) {
    size_t column = placement.extras.items[i];
    floe_own_column own = {row->names.items[column],
                           .is_from_csv = row->record->table->dialect != NULL,
                           .dtype = array_type(layout, row, binding, column)};
    FLOE_TRY(floe_arena_text(arena, own.name, &own.name.data));
    FLOE_TRY(floe_name_fold(arena, own.name, &own.folded_name));
    FLOE_TRY(choose_key(layout, own.name, false, arena, &own.key));
    FLOE_TRY(FLOE_PUSH(arena, &layout->own, own));
  }
  return FLOE_OK;
}

static floe_status check_kept(const floe_layout *layout) {
  for (const char *const *name = layout->kept; name && *name; name++) {
    FLOE_SCOPED_ARENA(scratch);
    floe_bytes folded;
    bool is_found = false;
    FLOE_TRY(floe_name_fold(&scratch, floe_bytes_of(*name), &folded));
    for (size_t i = 0; i < layout->own.count; i++) {
      is_found |= floe_bytes_equal(layout->own.items[i].folded_name, folded);
    }
    if (!is_found) {
      return floe_fail(FLOE_NOT_FOUND, "there is no column '%s' to keep", *name);
    }
  }
  return FLOE_OK;
}

static bool is_by_row(const floe_row_inputs *inputs, floe_tensor_specs outputs,
                      const floe_tensor_spec *spec) {
  if (!inputs->is_batched || spec->rank == 0 || floe_key_is_part(outputs, spec->key)) {
    return false;
  }
  return spec->rank < 0 || spec->dims[0] < 0 || spec->dims[0] == inputs->fixed_batch;
}

floe_status floe_layout_add_outputs(floe_layout *layout, floe_tensor_specs outputs,
                                    floe_arena *arena, floe_names *notes) {
  FLOE_TRY(check_kept(layout));
  FLOE_TRY(FLOE_NEW(arena, layout->outputs, outputs.count));
  layout->output_count = outputs.count;
  for (size_t i = 0; i < outputs.count; i++) {
    const floe_tensor_spec *spec = &outputs.items[i];
    floe_output_column *output = &layout->outputs[i];
    floe_shape shape = floe_spec_shape(spec);
    *output = (floe_output_column){spec, NULL, is_by_row(layout->inputs, outputs, spec)};
    output->width =
        shape.rank < 0 ? FLOE_UNKNOWN : floe_shape_span(&shape, output->is_by_row, shape.rank);
    FLOE_TRY(choose_key(layout, floe_bytes_of(spec->key), output->width > 1, arena, &output->key));
    if (!floe_text_equal(output->key, spec->key)) {
      const char *note;
      FLOE_TRY(floe_arena_printf(arena, &note,
                                 "output '%s' is written as '%s', since a column has "
                                 "its name",
                                 spec->key, output->key));
      FLOE_TRY(FLOE_PUSH(arena, notes, note));
    }
  }
  return FLOE_OK;
}

#include "score/binding.h"

#include <fnmatch.h>

#include "base/listing.h"
#include "score/text.h"

// Sets `*column` to the only one of `names` that equals `wanted`, if any does.
static floe_status find_only(const floe_binding *binding, const floe_bytes *names,
                             floe_bytes wanted, size_t *column) {
  for (size_t i = 0; i < binding->names.count; i++) {
    if (!floe_bytes_equal(names[i], wanted)) {
      continue;
    }
    FLOE_REQUIRE(*column == FLOE_NO_PLACE, "columns %zu and %zu are both called '%.*s'; rename one",
                 *column + 1, i + 1, FLOE_SHOW(binding->names.items[i]));
    *column = i;
  }
  return FLOE_OK;
}

floe_status floe_binding_find(const floe_binding *binding, floe_bytes name, size_t *column) {
  *column = FLOE_NO_PLACE;
  FLOE_TRY(find_only(binding, binding->names.items, name, column));
  if (*column != FLOE_NO_PLACE) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_bytes folded;
  FLOE_TRY(floe_name_fold(&scratch, name, &folded));
  return find_only(binding, binding->folded_names, folded, column);
}

static floe_status fail_missing(const floe_binding *binding, const char *purpose, floe_bytes name) {
  FLOE_SCOPED_LISTING(names);
  for (size_t i = 0; i < binding->names.count; i++) {
    floe_listing_add(&names, "'%.*s'", FLOE_SHOW(binding->names.items[i]));
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no column %s'%.*s'; the columns are %s", purpose,
                   FLOE_SHOW(name), names.count ? floe_listing_finish(&names) : "none");
}

static floe_status gather_range(const floe_binding *binding, floe_bytes range, const char *dots,
                                floe_arena *arena, floe_places *columns) {
  floe_bytes ends[] = {{range.data, (size_t)(dots - range.data)},
                       floe_bytes_skip(range, (size_t)(dots - range.data) + strlen(".."))};
  size_t places[2];
  for (int i = 0; i < 2; i++) {
    FLOE_TRY(floe_binding_find(binding, ends[i], &places[i]));
    if (places[i] == FLOE_NO_PLACE) {
      return fail_missing(binding, "", ends[i]);
    }
  }
  FLOE_REQUIRE(places[0] <= places[1], "column '%.*s' comes after '%.*s'", FLOE_SHOW(ends[0]),
               FLOE_SHOW(ends[1]));
  for (size_t column = places[0]; column <= places[1]; column++) {
    FLOE_TRY(FLOE_PUSH(arena, columns, column));
  }
  return FLOE_OK;
}

// `choice` is a name, a range or a pattern.
static floe_status gather(const floe_binding *binding, floe_bytes choice, floe_arena *arena,
                          floe_places *columns) {
  size_t column;
  FLOE_TRY(floe_binding_find(binding, choice, &column));
  if (column != FLOE_NO_PLACE) {
    return FLOE_PUSH(arena, columns, column);
  }
  const char *dots = memmem(choice.data, choice.size, "..", strlen(".."));
  if (dots) {
    return gather_range(binding, choice, dots, arena, columns);
  }
  floe_bytes pattern;
  size_t count_before = columns->count;
  FLOE_TRY(floe_name_fold(arena, choice, &pattern));
  for (column = 0; column < binding->names.count; column++) {
    floe_bytes name = binding->folded_names[column];
    if (name.size && fnmatch(pattern.data, name.data, FNM_PERIOD) == 0) {
      FLOE_TRY(FLOE_PUSH(arena, columns, column));
    }
  }
  return columns->count > count_before ? FLOE_OK : fail_missing(binding, "", choice);
}

static floe_status gather_all(const floe_binding *binding, const floe_row_input *input,
                              floe_arena *arena, floe_places *columns) {
  for (size_t i = 0; i < input->gathered.count; i++) {
    FLOE_TRY(gather(binding, input->gathered.items[i], arena, columns));
  }
  int64_t count = (int64_t)columns->count;
  int64_t wanted = floe_shape_count(&input->shape);
  floe_bytes first = input->gathered.items[0];
  bool may_hold_list = count == 1 && !memchr(first.data, '*', first.size);
  FLOE_REQUIRE(wanted < 0 || count == wanted || count == input->whole_count || may_hold_list,
               "input '%.*s' takes %" PRId64 " values, and %" PRId64 " columns are chosen for it",
               FLOE_SHOW(input->name), wanted, count);
  return FLOE_OK;
}

static bool is_name_of_input(const floe_row_inputs *inputs, floe_bytes name) {
  for (size_t i = 0; i < inputs->count; i++) {
    if (floe_bytes_equal(inputs->items[i].name, name)) {
      return true;
    }
  }
  return false;
}

static floe_status find_columns(const floe_row_inputs *inputs, size_t index, floe_arena *arena,
                                floe_binding *binding) {
  const floe_row_input *input = &inputs->items[index];
  if (input->gathered.count) {
    return gather_all(binding, input, arena, &binding->columns[index]);
  }
  size_t column;
  FLOE_TRY(floe_binding_find(binding, input->name, &column));
  if (column == FLOE_NO_PLACE) {
    return FLOE_OK;
  }
  // Of two inputs 'x' and 'X', a column 'x' feeds only the first.
  floe_bytes name = binding->names.items[column];
  if (!floe_bytes_equal(name, input->name) && is_name_of_input(inputs, name)) {
    return FLOE_OK;
  }
  return FLOE_PUSH(arena, &binding->columns[index], column);
}

static size_t choose_unnamed_input(const floe_row_inputs *inputs, const floe_binding *binding) {
  if (binding->unnamed_kind == FLOE_CELL_EMPTY) {
    return FLOE_NO_PLACE;
  }
  if (!binding->is_example) {
    return floe_row_inputs_sole(inputs);
  }
  if (inputs->examples != FLOE_NO_PLACE) {
    return inputs->examples;
  }
  return inputs->parses_examples ? floe_row_inputs_sole(inputs) : FLOE_NO_PLACE;
}

static floe_status find_all_columns(const floe_row_inputs *inputs, floe_arena *arena,
                                    floe_binding *binding) {
  for (size_t i = 0; i < inputs->count; i++) {
    bool is_feature = floe_row_input_is_feature(&inputs->items[i]);
    if (i == binding->unnamed_input || (is_feature && !binding->builds_examples)) {
      continue;
    }
    floe_status status = find_columns(inputs, i, arena, binding);
    floe_places columns = binding->columns[i];
    binding->matched_inputs += columns.count > 0;
    FLOE_TRY(status);
    for (size_t k = 0; k < columns.count; k++) {
      binding->fed_inputs[columns.items[k]] = i;
    }
    // The features come after the input that they belong to.
    binding->builds_examples |= i == inputs->examples && !columns.count;
  }
  return FLOE_OK;
}

static floe_status check_complete(const floe_row_inputs *inputs, const floe_binding *binding) {
  bool is_anything_fed = binding->matched_inputs || binding->unnamed_input != FLOE_NO_PLACE;
  for (size_t i = 0; i < inputs->count; i++) {
    const floe_row_input *input = &inputs->items[i];
    bool is_feature = floe_row_input_is_feature(input);
    bool is_unused = is_feature ? !binding->builds_examples
                                : i == inputs->examples && i + 1 < inputs->count &&
                                      floe_row_input_is_feature(input + 1);
    if (is_unused || i == binding->unnamed_input || binding->columns[i].count ||
        (input->is_optional && is_anything_fed)) {
      continue;
    }
    return floe_advise(
        fail_missing(binding, is_feature ? "for feature " : "for input ", input->name),
        "choose its columns with {columns}");
  }
  return FLOE_OK;
}

floe_status floe_bind(const floe_row_inputs *inputs, const floe_row *row, floe_arena *arena,
                      floe_binding *binding) {
  *binding =
      (floe_binding){row->names, .unnamed_kind = row->unnamed.kind, .is_example = row->is_example};
  FLOE_TRY(FLOE_NEW(arena, binding->folded_names, row->names.count));
  FLOE_TRY(FLOE_NEW(arena, binding->fed_inputs, row->names.count));
  FLOE_TRY(FLOE_NEW(arena, binding->columns, inputs->count));
  for (size_t i = 0; i < row->names.count; i++) {
    FLOE_TRY(floe_name_fold(arena, row->names.items[i], &binding->folded_names[i]));
    binding->fed_inputs[i] = FLOE_NO_PLACE;
  }
  binding->unnamed_input = choose_unnamed_input(inputs, binding);
  FLOE_TRY(find_all_columns(inputs, arena, binding));
  return check_complete(inputs, binding);
}

bool floe_binding_fits(const floe_binding *binding, const floe_row *row) {
  bool fits = binding->names.count == row->names.count &&
              binding->unnamed_kind == row->unnamed.kind && binding->is_example == row->is_example;
  bool is_same_list = row->names.items == binding->names.items;
  for (size_t i = 0; fits && !is_same_list && i < row->names.count; i++) {
    fits = floe_bytes_equal(binding->names.items[i], row->names.items[i]);
  }
  return fits;
}

floe_status floe_binding_settle_patterns(const floe_binding *binding, floe_arena *arena,
                                         floe_row_inputs *inputs) {
  for (size_t i = 0; i < inputs->count; i++) {
    floe_column_names *gathered = &inputs->items[i].gathered;
    if (!gathered->count || !binding->columns[i].count) {
      continue;
    }
    *gathered = (floe_column_names){0};
    for (size_t k = 0; k < binding->columns[i].count; k++) {
      floe_bytes name = binding->names.items[binding->columns[i].items[k]];
      FLOE_TRY(floe_arena_text(arena, name, &name.data));
      FLOE_TRY(FLOE_PUSH(arena, gathered, name));
    }
  }
  return FLOE_OK;
}

#include "ops/state/asset.h"

#include "ops/state/fed_path.h"
#include "ops/text/text.h"
#include "platform/path.h"

enum {
  WHOLE_LINE = -2,
  LINE_NUMBER = -1
};

int floe_asset_operand(const floe_node *node) {
  if (floe_node_is_of_family(node, "InitializeTableFromTextFile")) {
    return 1;
  }
  return floe_node_is(node, "ReadFile") ? 0 : -1;
}

floe_status floe_asset_open(const floe_environment *environment, const char *path,
                            floe_mapping **contents) {
  FLOE_SCOPED_ARENA(scratch);
  if (!environment->assets) {
    return floe_advise(floe_fail(FLOE_INVALID, "it reads '%s', and the model has no assets", path),
                       "name their folder with {assets}");
  }
  floe_asset_rule rule = {environment->assets, environment->assets_are_chosen,
                          environment->model_file};
  const char *real = NULL;
  floe_status refusal = floe_path_contain(&scratch, &rule, path, &real);
  if (refusal) {
    FLOE_TRY(floe_status_forgive(refusal));
    FLOE_TRY(floe_arena_text(&scratch, floe_path_base(path), &path));
    FLOE_TRY(floe_path_join(&scratch, rule.folder, path, &path));
    FLOE_TRY(floe_path_contain(&scratch, &rule, path, &real));
  }
  return floe_mapping_open(real, contents);
}

floe_status floe_asset_read(floe_call *call, int operand, floe_bytes *contents) {
  const floe_environment *environment = call->context->environment;
  FLOE_TRY(floe_call_require_rank(call, operand, 0));
  floe_bytes named = *floe_call_strings(call, operand);
  const char *path;
  FLOE_TRY(floe_find_fed_path(call, named, false, &path));
  floe_mapping *mapping = path ? NULL : floe_map_find(&environment->kept_assets, named);
  if (!mapping) {
    floe_arena *arena = floe_call_scratch(call);
    if (path) {
      FLOE_TRY(floe_mapping_open(path, &mapping));
    } else {
      FLOE_TRY(floe_arena_text(arena, named, &path));
      FLOE_TRY(floe_asset_open(environment, path, &mapping));
    }
    FLOE_TRY(floe_arena_own(arena, mapping, floe_object_release));
  }
  *contents = mapping->bytes;
  return FLOE_OK;
}

// Takes what comes before the next `delimiter` off `rest`, and says whether there was one.
static bool take_until(floe_bytes *rest, char delimiter, floe_bytes *part) {
  const char *end = rest->size ? memchr(rest->data, delimiter, rest->size) : NULL;
  *part = (floe_bytes){rest->data, end ? (size_t)(end - rest->data) : rest->size};
  *rest = floe_bytes_skip(*rest, part->size + (end != NULL));
  return end != NULL;
}

typedef union {
  floe_bytes text;
  int64_t number;
} cell;

static floe_status read_cell(const floe_vocabulary *format, floe_bytes line, int64_t number,
                             int64_t index, floe_dtype dtype, cell *result) {
  if (index == LINE_NUMBER) {
    FLOE_REQUIRE(dtype == FLOE_INT64, "a line number is int64, not %s", floe_dtype_name(dtype));
    result->number = number + format->offset;
    return FLOE_OK;
  }
  result->text = line;
  for (int64_t i = 0; i <= index; i++) {
    bool has_more = take_until(&line, format->delimiter.data[0], &result->text);
    FLOE_REQUIRE(has_more || i == index, "it has no column %" PRId64, index);
  }
  return dtype == FLOE_STRING ? FLOE_OK : floe_parse_number(result->text, dtype, result, 0);
}

static floe_status add_line(const floe_vocabulary *format, floe_bytes line, int64_t number,
                            floe_entries *entries) {
  cell key;
  cell value;
  FLOE_REQUIRE(line.size, "it is empty");
  FLOE_TRY(read_cell(format, line, number, format->key_index, entries->keys.dtype, &key));
  FLOE_TRY(read_cell(format, line, number, format->value_index, entries->values.dtype, &value));
  return floe_entries_put(entries, &key, &value, false);
}

floe_status floe_vocabulary_parse(const floe_vocabulary *format, floe_bytes text,
                                  floe_entries *entries) {
  FLOE_REQUIRE(format->delimiter.size == 1, "'delimiter' must be one character");
  floe_bytes line;
  int64_t count = 1;
  for (floe_bytes rest = text; take_until(&rest, '\n', &line);) {
    count++;
  }
  FLOE_TRY(floe_entries_reserve(entries, count));
  for (count = 0; text.size && count != format->vocab_size; count++) {
    bool is_ended = take_until(&text, '\n', &line);
    line.size -= floe_bytes_ends_with(line, "\r");
    if (!is_ended && line.size == 0) {
      break;
    }
    FLOE_TRY_IN(add_line(format, line, count, entries), "line %" PRId64, count + 1);
  }
  FLOE_REQUIRE(count > 0 && count >= format->vocab_size,
               "it has %" PRId64 " lines, where %" PRId64 " are needed", count,
               FLOE_MAX(format->vocab_size, 1));
  return FLOE_OK;
}

#include "score/inputs.h"

#include "api/verify/access.h"
#include "api/verify/demands.h"
#include "base/listing.h"
#include "ops/text/example.h"
#include "score/text.h"
#include "session/specs.h"
#include "tensor/convert.h"

// The place of the spec whose key is `stem` and then `ending`, or FLOE_NO_PLACE.
static size_t find_part(floe_tensor_specs specs, floe_bytes stem, const char *ending) {
  for (size_t i = 0; i < specs.count; i++) {
    floe_bytes key = floe_bytes_of(specs.items[i].key);
    if (key.size == stem.size + strlen(ending) && floe_bytes_ends_with(key, ending) &&
        !memcmp(key.data, stem.data, stem.size)) {
      return i;
    }
  }
  return FLOE_NO_PLACE;
}

// Fills in the kind, the name and the places of the input to which `key` belongs.
static void find_whole(floe_tensor_specs specs, const char *key, floe_row_input *input) {
  const char *dot = strrchr(key, '.');
  input->name = floe_bytes_of(key);
  if (!dot) {
    return;
  }
  floe_bytes stem = {key, (size_t)(dot - key)};
  size_t values = find_part(specs, stem, ".values");
  size_t indices = find_part(specs, stem, ".indices");
  size_t dense_shape = find_part(specs, stem, ".dense_shape");
  if (values != FLOE_NO_PLACE && indices != FLOE_NO_PLACE && dense_shape != FLOE_NO_PLACE) {
    *input = (floe_row_input){FLOE_INPUT_SPARSE, stem, .places = {values, indices, dense_shape}};
    return;
  }
  values = find_part(specs, stem, ".0");
  size_t splits = find_part(specs, stem, ".1");
  bool has_two_parts = values != FLOE_NO_PLACE && splits != FLOE_NO_PLACE &&
                       find_part(specs, stem, ".2") == FLOE_NO_PLACE;
  if (has_two_parts && specs.items[splits].rank <= 1 &&
      floe_dtype_is(specs.items[splits].dtype, FLOE_KIND_SIGNED)) {
    *input = (floe_row_input){FLOE_INPUT_RAGGED, stem, .places = {values, splits}};
  }
}

bool floe_key_is_part(floe_tensor_specs specs, const char *key) {
  floe_row_input whole = {0};
  find_whole(specs, key, &whole);
  return whole.kind != FLOE_INPUT_DENSE;
}

static floe_status find_demands(floe_graph *graph, const floe_tensor_spec *spec,
                                floe_demands *demands) {
  floe_value *value;
  FLOE_TRY(floe_graph_value(graph, spec->name, &value));
  return floe_demands_find(value, demands);
}

static bool is_int64_of_rank(floe_tensor_specs specs, size_t place, int rank) {
  return place != FLOE_NO_PLACE && specs.items[place].dtype == FLOE_INT64 &&
         specs.items[place].rank == rank;
}

// A tf.function's signature calls the parts of its argument KEY, KEY_1 and KEY_2. Plain inputs may
// have such keys too, so the ops that read the parts must agree. Leaves `input` alone otherwise.
static floe_status find_numbered_parts(floe_graph *graph, floe_tensor_specs specs, floe_bytes stem,
                                       floe_row_input *input) {
  size_t first = find_part(specs, stem, "");
  size_t second = find_part(specs, stem, "_1");
  size_t third = find_part(specs, stem, "_2");
  floe_demands demands;
  if (first == FLOE_NO_PLACE || second == FLOE_NO_PLACE) {
    return FLOE_OK;
  }
  if (is_int64_of_rank(specs, first, 2) && is_int64_of_rank(specs, third, 1)) {
    FLOE_TRY(find_demands(graph, &specs.items[first], &demands));
    if (demands.content == FLOE_CONTENT_SPARSE_INDICES) {
      *input = (floe_row_input){FLOE_INPUT_SPARSE, stem, .places = {second, first, third}};
    }
  } else if (is_int64_of_rank(specs, second, 1) && third == FLOE_NO_PLACE) {
    FLOE_TRY(find_demands(graph, &specs.items[second], &demands));
    if (demands.content == FLOE_CONTENT_ROW_SPLITS) {
      *input = (floe_row_input){FLOE_INPUT_RAGGED, stem, .places = {first, second}};
    }
  }
  return FLOE_OK;
}

// The shape with the batch axis, if there is one.
static floe_status whole_shape(floe_tensor_specs specs, const floe_row_input *input,
                               const floe_demands *demands, floe_shape *shape) {
  *shape = floe_spec_shape(&specs.items[input->places[0]]);
  if (input->kind == FLOE_INPUT_SPARSE) {
    const floe_tensor_spec *dims = &specs.items[input->places[2]];
    int64_t rank = dims->rank == 1 && dims->dims[0] > 0 ? dims->dims[0] : 2;
    shape->rank = 0;
    for (int64_t axis = 0; axis < rank; axis++) {
      FLOE_TRY(floe_shape_append(shape, FLOE_UNKNOWN));
    }
  } else if (input->kind == FLOE_INPUT_RAGGED) {
    if (shape->rank < 1) {
      *shape = *FLOE_SHAPE(FLOE_UNKNOWN);
    }
    FLOE_TRY(floe_shape_insert(shape, 0, FLOE_UNKNOWN));
  } else if (shape->rank < 0) {
    *shape = demands->shape;
  }
  return FLOE_OK;
}

static floe_status add_features(floe_node *parser, floe_arena *arena, floe_row_inputs *inputs) {
  floe_feature_specs features = {0};
  FLOE_TRY(floe_example_list_features(parser, arena, &features));
  for (size_t i = 0; i < features.count; i++) {
    const floe_feature_spec *feature = &features.items[i];
    floe_row_input input = {
        .kind = feature->is_list ? FLOE_INPUT_FEATURE_LIST : FLOE_INPUT_FEATURE,
        .name = feature->key,
        .dtype = feature->values->dtype,
        .shape = *FLOE_SHAPE(feature->is_open ? FLOE_UNKNOWN : feature->count),
        .whole_count = FLOE_UNKNOWN,
        .has_batch_axis = true,
        .is_optional = !feature->is_required,
    };
    if (feature->is_list) {
      input.shape = *FLOE_SHAPE(FLOE_UNKNOWN, feature->count);
    }
    FLOE_TRY(FLOE_PUSH(arena, inputs, input));
  }
  return FLOE_OK;
}

static floe_status add_input(floe_graph *graph, floe_tensor_specs specs, size_t place,
                             floe_arena *arena, floe_row_inputs *inputs) {
  const floe_tensor_spec *spec = &specs.items[place];
  floe_row_input input = {.places = {place}};
  find_whole(specs, spec->key, &input);
  if (input.kind == FLOE_INPUT_DENSE) {
    floe_bytes stem = input.name;
    bool is_numbered = floe_bytes_ends_with(stem, "_1") || floe_bytes_ends_with(stem, "_2");
    stem.size -= is_numbered ? strlen("_1") : 0;
    FLOE_TRY(find_numbered_parts(graph, specs, stem, &input));
  }
  if (input.places[0] != place) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(spec->dtype == FLOE_STRING || floe_dtype_converts(spec->dtype),
               "input '%s' is a %s, which no row can hold", spec->key,
               floe_dtype_name(spec->dtype));
  floe_demands demands;
  FLOE_TRY(find_demands(graph, spec, &demands));
  FLOE_TRY(whole_shape(specs, &input, &demands, &input.shape));
  input.name.size -= floe_bytes_ends_with(input.name, ":0") ? strlen(":0") : 0;
  input.dtype = spec->dtype;
  input.whole_count = floe_shape_count(&input.shape);
  input.is_optional = spec->has_default;
  FLOE_TRY(FLOE_PUSH(arena, inputs, input));
  if (demands.content != FLOE_CONTENT_EXAMPLE || demands.is_base64 ||
      inputs->examples != FLOE_NO_PLACE) {
    return FLOE_OK;
  }
  inputs->examples = inputs->count - 1;
  return add_features(demands.consumer, arena, inputs);
}

static int64_t first_dim(const floe_row_input *input) {
  return input->shape.rank < 0 ? FLOE_UNKNOWN : input->shape.dims[0];
}

// The size of the batch axis: FLOE_UNKNOWN if it is open, and 0 if the inputs agree on none.
static int64_t common_batch(const floe_row_inputs *inputs) {
  bool is_any_required = false;
  for (size_t i = 0; i < inputs->count; i++) {
    is_any_required |= !inputs->items[i].is_optional;
  }
  int64_t fixed = 0;
  bool is_open = false;
  bool disagree = false;
  for (size_t i = 0; i < inputs->count; i++) {
    const floe_row_input *input = &inputs->items[i];
    if (floe_row_input_is_feature(input) || input->shape.rank == 0 ||
        (input->is_optional && is_any_required)) {
      continue;
    }
    if (first_dim(input) < 0) {
      is_open = true;
    } else {
      disagree |= fixed && fixed != first_dim(input);
      fixed = first_dim(input);
    }
  }
  if (is_open) {
    return fixed == 1 && !disagree ? 1 : FLOE_UNKNOWN;
  }
  return disagree ? 0 : fixed;
}

static void remove_batch_axes(floe_row_inputs *inputs, int64_t batch) {
  inputs->is_batched = batch != 0;
  inputs->fixed_batch = FLOE_MAX(batch, 0);
  for (size_t i = 0; i < inputs->count; i++) {
    floe_row_input *input = &inputs->items[i];
    if (floe_row_input_is_feature(input) || input->shape.rank == 0) {
      continue;
    }
    input->has_batch_axis = input->kind != FLOE_INPUT_DENSE ||
                            (batch && (first_dim(input) < 0 || first_dim(input) == batch));
    if (input->has_batch_axis && input->shape.rank > 0) {
      floe_shape_remove(&input->shape, 0);
    }
  }
}

size_t floe_row_inputs_sole(const floe_row_inputs *inputs) {
  size_t sole = inputs->count == 1 ? 0 : FLOE_NO_PLACE;
  size_t required = 0;
  for (size_t i = 0; i < inputs->count; i++) {
    if (!inputs->items[i].is_optional && !floe_row_input_is_feature(&inputs->items[i])) {
      sole = i;
      required++;
    }
  }
  return required > 1 ? FLOE_NO_PLACE : sole;
}

static floe_status find_input(const floe_row_inputs *inputs, floe_bytes name, size_t *index) {
  FLOE_SCOPED_LISTING(names);
  name.size -= floe_bytes_ends_with(name, ":0") ? strlen(":0") : 0;
  for (*index = 0; *index < inputs->count; ++*index) {
    if (floe_bytes_equal(inputs->items[*index].name, name)) {
      return FLOE_OK;
    }
    floe_listing_add(&names, "'%.*s'", FLOE_SHOW(inputs->items[*index].name));
  }
  return floe_fail(FLOE_NOT_FOUND, "there is no input '%.*s' to gather columns into; there are %s",
                   FLOE_SHOW(name), floe_listing_finish(&names));
}

// `choice` is "KEY=A,B,C" or "A,B,C".
static floe_status choose_columns(const char *choice, floe_arena *arena, floe_row_inputs *inputs) {
  const char *equals = strchr(choice, '=');
  size_t index = floe_row_inputs_sole(inputs);
  if (equals) {
    FLOE_TRY(find_input(inputs, floe_text_trim((floe_bytes){choice, (size_t)(equals - choice)}),
                        &index));
  }
  FLOE_REQUIRE(index != FLOE_NO_PLACE,
               "the model has several inputs, so columns need the form KEY=A,B, unlike '%s'",
               choice);
  for (const char *next = equals ? equals + 1 : choice;; next++) {
    floe_bytes name = {next, strcspn(next, ",")};
    FLOE_TRY(FLOE_PUSH(arena, &inputs->items[index].gathered, floe_text_trim(name)));
    next += name.size;
    if (!*next) {
      return FLOE_OK;
    }
  }
}

static bool is_example_parser(const floe_node *node) {
  floe_bytes op = floe_bytes_of(floe_node_op(node));
  return floe_bytes_starts_with(op, "Parse") && strstr(op.data, "Example");
}

floe_status floe_row_inputs_describe(const floe_model *model, const char *const *columns,
                                     bool is_batched, floe_arena *arena, floe_row_inputs *inputs) {
  floe_tensor_specs specs = floe_model_inputs(model);
  floe_graph *graph;
  *inputs = (floe_row_inputs){.examples = FLOE_NO_PLACE};
  FLOE_REQUIRE(specs.count, "the model has no input for rows to feed");
  FLOE_TRY(floe_model_graph(model, arena, &graph));
  FLOE_TRY(floe_model_reaches(model, is_example_parser, &inputs->parses_examples));
  for (size_t i = 0; i < specs.count; i++) {
    FLOE_TRY(add_input(graph, specs, i, arena, inputs));
  }
  remove_batch_axes(inputs, is_batched ? common_batch(inputs) : 0);
  for (; columns && *columns; columns++) {
    FLOE_TRY(choose_columns(*columns, arena, inputs));
  }
  return FLOE_OK;
}

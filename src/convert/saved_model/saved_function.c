#include "convert/saved_model/saved_function.h"

#include <stdlib.h>

#include "formats/tensor_proto.h"
#include "ir/serving.h"
#include "tensor/convert.h"

// The function that makes the root object callable.
#define CALL_FUNCTION "__call__"

// An item of a list, a tuple, a dict or a named tuple. Only the last two have names.
typedef struct {
  floe_bytes name;
  floe_bytes value;
} item;

typedef FLOE_VECTOR(item) items;

static int compare_names(const void *a, const void *b) {
  floe_bytes first = ((const item *)a)->name;
  floe_bytes second = ((const item *)b)->name;
  size_t common = FLOE_MIN(first.size, second.size);
  int order = common ? memcmp(first.data, second.data, common) : 0;
  return order ? order : (first.size > second.size) - (first.size < second.size);
}

// A StructuredValue has one field, whose tag is its kind.
static floe_field content_of(floe_bytes value) {
  floe_wire_reader reader = floe_wire_read(value);
  floe_field field;
  return floe_wire_next(&reader, &field) ? field : (floe_field){0};
}

// In the order of tf.nest.flatten. A value that is no container has none.
static floe_status list_items(floe_arena *arena, floe_bytes value, items *list) {
  floe_field content = content_of(value);
  bool is_dict = content.tag == FLOE_PB_STRUCTURED_VALUE_DICT_VALUE;
  bool is_named_tuple = content.tag == FLOE_PB_STRUCTURED_VALUE_NAMED_TUPLE_VALUE;
  bool is_sequence = content.tag == FLOE_PB_STRUCTURED_VALUE_LIST_VALUE ||
                     content.tag == FLOE_PB_STRUCTURED_VALUE_TUPLE_VALUE;
  *list = (items){0};
  if (!is_dict && !is_named_tuple && !is_sequence) {
    return FLOE_OK;
  }
  // The items of lists, tuples and dicts have one tag, and a named tuple's are like a dict's.
  uint32_t tag = is_named_tuple ? FLOE_PB_NAMED_TUPLE_VALUE_VALUES : FLOE_PB_LIST_VALUE_VALUES;
  floe_wire_reader reader = floe_wire_read(content.bytes);
  floe_field field;
  while (floe_wire_next_of(&reader, tag, &field)) {
    item next = {.value = field.bytes};
    if (!is_sequence) {
      FLOE_TRY(floe_wire_split_entry(field.bytes, &next.name, &next.value));
    }
    FLOE_TRY(FLOE_PUSH(arena, list, next));
  }
  if (is_dict && list->count) {
    qsort(list->items, list->count, sizeof *list->items, compare_names);
  }
  return floe_wire_finish(&reader);
}

static floe_bytes value_named(items list, floe_bytes name) {
  for (size_t i = 0; i < list.count; i++) {
    if (floe_bytes_equal(list.items[i].name, name)) {
      return list.items[i].value;
    }
  }
  return (floe_bytes){0};
}

static bool is_true(floe_bytes value) {
  floe_field content = content_of(value);
  return content.tag == FLOE_PB_STRUCTURED_VALUE_BOOL_VALUE && content.value;
}

typedef struct {
  floe_arena *arena;
  floe_saved_tensors tensors;
  floe_map keys;
} flattener;

static floe_status add_tensor(flattener *self, const char *wish, floe_saved_tensor tensor) {
  if (self->tensors.count == FLOE_MAX_ARITY) {
    return floe_fail(FLOE_LIMIT, "it has more than the limit of %d tensors", FLOE_MAX_ARITY);
  }
  tensor.key = wish;
  for (size_t n = self->tensors.count; floe_map_find(&self->keys, floe_bytes_of(tensor.key)); n++) {
    FLOE_TRY(floe_arena_printf(self->arena, &tensor.key, "%s_%zu", wish, n));
  }
  FLOE_TRY(floe_map_put(self->arena, &self->keys, floe_bytes_of(tensor.key), self));
  return FLOE_PUSH(self->arena, &self->tensors, tensor);
}

// The parts of a sparse or a ragged tensor are keyed as those of a signature's are.
static floe_status add_components(flattener *self, const char *name, floe_bytes type_spec) {
  static const char *const sparse_parts[] = {"indices", "values", "dense_shape"};
  static const uint64_t sparse_class = 1;
  bool is_sparse =
      floe_object_number(type_spec, FLOE_PB_TYPE_SPEC_PROTO_TYPE_SPEC_CLASS) == sparse_class;
  uint64_t count = floe_object_number(type_spec, FLOE_PB_TYPE_SPEC_PROTO_NUM_FLAT_COMPONENTS);
  for (uint64_t i = 0; i < (is_sparse ? FLOE_COUNT(sparse_parts) : count); i++) {
    const char *key;
    if (is_sparse) {
      FLOE_TRY(floe_arena_printf(self->arena, &key, "%s.%s", name, sparse_parts[i]));
    } else {
      FLOE_TRY(floe_arena_printf(self->arena, &key, "%s.%" PRIu64, name, i));
    }
    FLOE_TRY(add_tensor(self, key, (floe_saved_tensor){.shape = *FLOE_ANY_SHAPE}));
  }
  return FLOE_OK;
}

// Adds the tensors in `value`, which is called `name`. The items of an outermost dict go by their
// own keys, and all others by their container's name and their key or number.
static floe_status flatten(flattener *self, const char *name, floe_bytes value,
                           floe_bytes default_value, int depth) {
  if (depth > FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "its arguments or results nest deeper than the limit of %d",
                     FLOE_MAX_NESTING);
  }
  floe_field content = content_of(value);
  if (content.tag == FLOE_PB_STRUCTURED_VALUE_TYPE_SPEC_VALUE) {
    return add_components(self, name, content.bytes);
  }
  if (content.tag == FLOE_PB_STRUCTURED_VALUE_TENSOR_SPEC_VALUE ||
      content.tag == FLOE_PB_STRUCTURED_VALUE_BOUNDED_TENSOR_SPEC_VALUE) {
    floe_saved_tensor tensor = {.default_value = default_value};
    FLOE_TRY(floe_shape_proto_read(floe_wire_first(content.bytes, FLOE_PB_TENSOR_SPEC_PROTO_SHAPE),
                                   &tensor.shape));
    return add_tensor(self, name, tensor);
  }
  items list;
  FLOE_TRY(list_items(self->arena, value, &list));
  for (size_t i = 0; i < list.count; i++) {
    floe_bytes key = list.items[i].name;
    const char *inner;
    if (!key.size) {
      FLOE_TRY(floe_arena_printf(self->arena, &inner, "%s_%zu", name, i));
    } else if (depth == 0) {
      FLOE_TRY(floe_arena_text(self->arena, key, &inner));
    } else {
      FLOE_TRY(floe_arena_printf(self->arena, &inner, "%.200s_%.*s", name, FLOE_SHOW(key)));
    }
    FLOE_TRY(flatten(self, inner, list.items[i].value, (floe_bytes){0}, depth + 1));
  }
  return FLOE_OK;
}

// What Python's inspect.getfullargspec said of a function.
typedef struct {
  items names;    // Of the positional arguments, without `self`.
  items defaults; // Of the last of those.
  items keyword_defaults;
} parameters;

static floe_status read_parameters(floe_arena *arena, floe_bytes spec, parameters *found) {
  items fields;
  FLOE_TRY(list_items(arena, floe_wire_first(spec, FLOE_PB_FUNCTION_SPEC_FULLARGSPEC), &fields));
  FLOE_TRY(list_items(arena, value_named(fields, floe_bytes_of("args")), &found->names));
  if (found->names.count && floe_object_number(spec, FLOE_PB_FUNCTION_SPEC_IS_METHOD)) {
    found->names.items++;
    found->names.count--;
  }
  FLOE_TRY(list_items(arena, value_named(fields, floe_bytes_of("defaults")), &found->defaults));
  return list_items(arena, value_named(fields, floe_bytes_of("kwonlydefaults")),
                    &found->keyword_defaults);
}

// One argument of one trace.
typedef struct {
  floe_bytes name; // Empty for one of *args.
  floe_bytes value;
  floe_bytes default_value;
} argument;

typedef FLOE_VECTOR(argument) arguments;

static floe_status list_arguments(floe_arena *arena, const parameters *declared, floe_bytes trace,
                                  arguments *list) {
  items halves;
  items positional;
  items keywords;
  *list = (arguments){0};
  FLOE_TRY(list_items(
      arena, floe_wire_first(trace, FLOE_PB_SAVED_CONCRETE_FUNCTION_CANONICALIZED_INPUT_SIGNATURE),
      &halves));
  if (halves.count != 2) {
    return FLOE_OK;
  }
  FLOE_TRY(list_items(arena, halves.items[0].value, &positional));
  FLOE_TRY(list_items(arena, halves.items[1].value, &keywords));
  for (size_t i = 0; i < positional.count; i++) {
    argument next = {.value = positional.items[i].value};
    size_t from_end = declared->names.count - i;
    if (i < declared->names.count) {
      next.name = content_of(declared->names.items[i].value).bytes;
    }
    if (i < declared->names.count && from_end <= declared->defaults.count) {
      next.default_value = declared->defaults.items[declared->defaults.count - from_end].value;
    }
    FLOE_TRY(FLOE_PUSH(arena, list, next));
  }
  for (size_t i = 0; i < keywords.count; i++) {
    item keyword = keywords.items[i];
    FLOE_TRY(FLOE_PUSH(arena, list,
                       (argument){keyword.name, keyword.value,
                                  value_named(declared->keyword_defaults, keyword.name)}));
  }
  return FLOE_OK;
}

// How far a trace is from a plain call for inference: 0 if it leaves each switch as it is.
static size_t distance_from_inference(arguments list) {
  size_t distance = 0;
  for (size_t i = 0; i < list.count; i++) {
    const argument *given = &list.items[i];
    uint32_t kind = content_of(given->value).tag;
    bool is_tensor = kind == FLOE_PB_STRUCTURED_VALUE_TENSOR_SPEC_VALUE;
    if (is_true(given->value) && floe_bytes_ends_with(given->name, "training")) {
      distance += list.count + 1;
    } else if (given->default_value.size) {
      distance += is_tensor || !floe_bytes_equal(given->value, given->default_value);
    }
  }
  return distance;
}

// A function that only takes *args has made-up names for them, and its tensors have the real ones.
static floe_status name_argument(floe_arena *arena, const argument *given, size_t index,
                                 const char **name) {
  floe_field content = content_of(given->value);
  floe_bytes own = content.tag == FLOE_PB_STRUCTURED_VALUE_TENSOR_SPEC_VALUE
                       ? floe_wire_first(content.bytes, FLOE_PB_TENSOR_SPEC_PROTO_NAME)
                       : (floe_bytes){0};
  bool is_made_up = !given->name.size || floe_bytes_starts_with(given->name, "args_");
  floe_bytes chosen = is_made_up && own.size ? own : given->name;
  return chosen.size ? floe_arena_text(arena, chosen, name)
                     : floe_arena_printf(arena, name, "args_%zu", index);
}

static floe_status flatten_trace(floe_arena *arena, arguments list, floe_bytes trace,
                                 floe_saved_function *function) {
  flattener inputs = {arena};
  for (size_t i = 0; i < list.count; i++) {
    const char *name;
    FLOE_TRY(name_argument(arena, &list.items[i], i, &name));
    FLOE_TRY(flatten(&inputs, name, list.items[i].value, list.items[i].default_value, 0));
  }
  function->inputs = inputs.tensors;
  return floe_trace_results(arena, trace, &function->outputs);
}

floe_status floe_trace_results(floe_arena *arena, floe_bytes trace, floe_saved_tensors *results) {
  flattener outputs = {arena};
  floe_bytes result = floe_wire_first(trace, FLOE_PB_SAVED_CONCRETE_FUNCTION_OUTPUT_SIGNATURE);
  items parts;
  FLOE_TRY(list_items(arena, result, &parts));
  FLOE_TRY(flatten(&outputs, parts.count ? "output" : "output_0", result, (floe_bytes){0}, 0));
  *results = outputs.tensors;
  return FLOE_OK;
}

// Leaves the function without a trace if it has none.
static floe_status choose_trace(floe_arena *arena, const floe_object_graph *graph, floe_bytes saved,
                                uint32_t trace_tag, floe_saved_function *function) {
  parameters declared;
  FLOE_TRY(read_parameters(arena, function->spec, &declared));
  floe_bytes best = {0};
  arguments best_arguments = {0};
  floe_wire_reader reader = floe_wire_read(saved);
  floe_field name;
  while (floe_wire_next_of(&reader, trace_tag, &name)) {
    floe_bytes trace = floe_object_graph_trace(graph, name.bytes);
    arguments list;
    FLOE_TRY(list_arguments(arena, &declared, trace, &list));
    if (trace.size &&
        (!best.size || distance_from_inference(list) < distance_from_inference(best_arguments))) {
      best = name.bytes;
      best_arguments = list;
    }
  }
  if (!best.size) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_text(arena, best, &function->trace));
  return flatten_trace(arena, best_arguments, floe_object_graph_trace(graph, best), function);
}

// Keras 2 saves a second form of `__call__` for its own use.
static bool is_for_callers(floe_bytes name) {
  if (floe_bytes_starts_with(name, "_")) {
    return floe_bytes_is(name, CALL_FUNCTION);
  }
  return name.size && !floe_bytes_is(name, "call_and_return_all_conditional_losses");
}

floe_status floe_saved_functions_list(floe_arena *arena, const floe_object_graph *graph,
                                      floe_saved_functions *functions) {
  *functions = (floe_saved_functions){0};
  floe_wire_reader children = floe_object_children(graph, FLOE_ROOT_OBJECT);
  floe_child child;
  for (int count = 0; floe_object_next_child(&children, &child);) {
    floe_bytes saved = floe_object_as(graph, child.object, FLOE_PB_SAVED_OBJECT_FUNCTION);
    floe_bytes bare =
        floe_object_as(graph, child.object, FLOE_PB_SAVED_OBJECT_BARE_CONCRETE_FUNCTION);
    if (!is_for_callers(child.name) || (!saved.data && !bare.data)) {
      continue;
    }
    if (++count > FLOE_MAX_SAVED_FUNCTIONS) {
      return floe_fail(FLOE_LIMIT, "the model offers more than the limit of %d functions",
                       FLOE_MAX_SAVED_FUNCTIONS);
    }
    floe_saved_function function = {.object = child.object};
    FLOE_TRY(floe_arena_text(arena, child.name, &function.name));
    function.spec = saved.data
                        ? floe_wire_first(saved, FLOE_PB_SAVED_FUNCTION_FUNCTION_SPEC)
                        : floe_wire_first(bare, FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_FUNCTION_SPEC);
    uint32_t trace_tag = saved.data ? FLOE_PB_SAVED_FUNCTION_CONCRETE_FUNCTIONS
                                    : FLOE_PB_SAVED_BARE_CONCRETE_FUNCTION_CONCRETE_FUNCTION_NAME;
    FLOE_TRY_IN(choose_trace(arena, graph, saved.data ? saved : bare, trace_tag, &function),
                "saved function '%s'", function.name);
    if (function.trace) {
      FLOE_TRY(FLOE_PUSH(arena, functions, function));
    }
  }
  return FLOE_OK;
}

const char *floe_saved_function_key(const floe_saved_function *function) {
  return floe_text_equal(function->name, CALL_FUNCTION) ? FLOE_DEFAULT_SIGNATURE : function->name;
}

floe_status floe_structured_scalar(floe_bytes value, floe_dtype dtype, floe_tensor **scalar) {
  floe_field content = content_of(value);
  double number;
  *scalar = NULL;
  if (content.tag == FLOE_PB_STRUCTURED_VALUE_BOOL_VALUE) {
    number = content.value != 0;
  } else if (content.tag == FLOE_PB_STRUCTURED_VALUE_FLOAT64_VALUE) {
    number = floe_field_double(&content);
  } else if (content.tag == FLOE_PB_STRUCTURED_VALUE_INT64_VALUE) {
    // In zigzag form: the lowest bit is the sign.
    number = (double)(content.value & 1 ? ~(int64_t)(content.value >> 1)
                                        : (int64_t)(content.value >> 1));
  } else {
    return FLOE_OK;
  }
  if (!floe_dtype_converts(dtype)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(wide);
  FLOE_TRY(floe_tensor_from(FLOE_FLOAT64, FLOE_SCALAR, &number, &wide));
  return floe_tensor_convert(wide, dtype, scalar);
}

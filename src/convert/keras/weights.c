// Keras has two layouts for weights. Neither goes by the weights' names.
//
// In a .h5 model, each layer of the outermost model has a group, with a list of all weights inside
// that layer: first those that are being trained, and then the others.
//
// In a .keras or .weights.h5 file, groups follow the attributes of the Python objects, as in
// "layers/lstm_1/cell/vars/0". A layer in a list is named after its class.

#include "convert/keras/weights.h"

#include <ctype.h>

#include "base/buffer.h"

// No layer that is nested less than FLOE_MAX_NESTING deep has a longer path.
#define MAX_PATH_LENGTH 8192

typedef FLOE_VECTOR(keras_weight *) weight_list;

static floe_status read_weight(floe_hdf5_object *dataset, const char *path, keras_weight *weight) {
  if (!dataset || !floe_hdf5_is_dataset(dataset)) {
    return floe_fail(FLOE_NOT_FOUND, "the file lacks its weight '%s' (%s)", weight->name, path);
  }
  FLOE_TRY_IN(floe_hdf5_read(dataset, &weight->value), "weight '%s'", path);
  return FLOE_OK;
}

floe_status floe_keras_text_attribute(floe_arena *arena, floe_hdf5_object *object, const char *name,
                                      const char **text) {
  floe_tensor *value;
  *text = NULL;
  FLOE_TRY(floe_hdf5_attribute(object, name, &value));
  if (!value) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(value->dtype == FLOE_STRING && value->count == 1, "attribute '%s' is no string",
               name);
  return floe_arena_text(arena, *(floe_bytes *)value->data, text);
}

// The layout of .h5 models.

static floe_status append_names(floe_arena *arena, const floe_tensor *list, floe_names *names) {
  // An empty list is stored as one of floats.
  FLOE_REQUIRE(list->dtype == FLOE_STRING || !list->count, "a list of names holds numbers");
  for (int64_t i = 0; i < list->count; i++) {
    const char *name;
    FLOE_TRY(floe_arena_text(arena, ((const floe_bytes *)list->data)[i], &name));
    FLOE_TRY(FLOE_PUSH(arena, names, name));
  }
  return FLOE_OK;
}

// A long list is cut into the attributes "name0", "name1" and so on.
static floe_status read_names(floe_arena *arena, floe_hdf5_object *group, const char *attribute,
                              floe_names *names) {
  floe_tensor *list;
  FLOE_TRY(floe_hdf5_attribute(group, attribute, &list));
  if (list) {
    return append_names(arena, list, names);
  }
  for (int i = 0;; i++) {
    const char *part;
    FLOE_TRY(floe_arena_printf(arena, &part, "%s%d", attribute, i));
    FLOE_TRY(floe_hdf5_attribute(group, part, &list));
    if (!list) {
      return FLOE_OK;
    }
    FLOE_TRY(append_names(arena, list, names));
  }
}

static floe_status append_all(floe_arena *arena, weight_list *list, weight_list more) {
  for (size_t i = 0; i < more.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, list, more.items[i]));
  }
  return FLOE_OK;
}

// Lists the weights inside a layer that this walk has not met yet. With one list for both
// arguments, each layer's weights stay together.
static floe_status list_weights(keras_layer *layer, weight_list *trained, weight_list *fixed) {
  floe_arena *arena = layer->builder->arena;
  if (layer->last_visit == layer->importer->visits) {
    return FLOE_OK;
  }
  layer->last_visit = layer->importer->visits;
  layer->builder->steps++;
  // Keras 2 keeps the order inside a frozen layer. Keras 3 goes by each weight's own flag.
  weight_list own[2] = {0};
  bool stays_together = trained == fixed || (!layer->is_trainable && floe_keras_is_3(layer));
  weight_list *own_fixed = stays_together ? &own[0] : &own[1];
  for (size_t i = 0; i < layer->weights.count; i++) {
    keras_weight *weight = &layer->weights.items[i];
    FLOE_TRY(FLOE_PUSH(arena, weight->role == KERAS_TRAINED ? &own[0] : own_fixed, weight));
  }
  for (size_t i = 0; i < layer->children.count; i++) {
    FLOE_TRY(list_weights(layer->children.items[i].layer, &own[0], own_fixed));
  }
  FLOE_TRY(append_all(arena, layer->is_trainable ? trained : fixed, own[0]));
  return append_all(arena, fixed, own[1]);
}

static floe_status order_weights(keras_layer *layer, bool by_layer, weight_list *weights) {
  weight_list fixed = {0};
  *weights = (weight_list){0};
  layer->importer->visits++;
  FLOE_TRY(list_weights(layer, weights, by_layer ? weights : &fixed));
  if (layer->builder->steps > FLOE_MAX_KERAS_NODES) {
    return floe_fail(FLOE_LIMIT, "the model has more than %d layers", FLOE_MAX_KERAS_NODES);
  }
  return append_all(layer->builder->arena, weights, fixed);
}

// Names are arbitrary, but those of a batch norm's statistics tell whether an order can be right.
static bool statistics_line_up(weight_list weights, floe_names names) {
  for (size_t i = 0; i < names.count; i++) {
    const char *last_part = strrchr(names.items[i], '/');
    bool is_mean = strstr(last_part ? last_part : names.items[i], "moving_mean");
    if (is_mean && !floe_text_equal(weights.items[i]->name, "moving_mean")) {
      return false;
    }
  }
  return true;
}

static floe_status load_group(keras_layer *layer, floe_hdf5_object *group, floe_names names,
                              weight_list weights) {
  FLOE_REQUIRE(names.count == weights.count, "it needs %zu weights, and the file has %zu for it",
               weights.count, names.count);
  if (!statistics_line_up(weights, names)) {
    // Some versions of tf.keras listed a nested model's weights layer by layer.
    FLOE_TRY(order_weights(layer, true, &weights));
    FLOE_REQUIRE(statistics_line_up(weights, names),
                 "the file has its weights in an unknown order");
  }
  for (size_t i = 0; i < names.count; i++) {
    floe_hdf5_object *dataset;
    FLOE_TRY(floe_hdf5_find(group, floe_bytes_of(names.items[i]), &dataset));
    FLOE_TRY(read_weight(dataset, names.items[i], weights.items[i]));
  }
  return FLOE_OK;
}

// Takes groups off the front of `groups` up to one that lists weights. `names` stays empty if there
// is none.
static floe_status next_group(floe_arena *arena, floe_hdf5_object *root, floe_names *groups,
                              floe_hdf5_object **group, floe_names *names) {
  for (; groups->count && !names->count; groups->items++, groups->count--) {
    FLOE_TRY(floe_hdf5_find(root, floe_bytes_of(groups->items[0]), group));
    FLOE_REQUIRE(*group, "the file lacks the group of layer '%s'", groups->items[0]);
    FLOE_TRY(read_names(arena, *group, "weight_names", names));
  }
  return FLOE_OK;
}

// As in Keras, the layers that have weights are matched in order, whatever their names.
static floe_status load_by_order(keras_layer *model, floe_hdf5_object *root, floe_names groups) {
  floe_arena *arena = model->builder->arena;
  floe_hdf5_object *group = NULL;
  for (size_t i = 0; i < model->children.count; i++) {
    keras_layer *layer = model->children.items[i].layer;
    weight_list weights;
    floe_names names = {0};
    FLOE_TRY(order_weights(layer, false, &weights));
    if (weights.count) {
      FLOE_TRY(next_group(arena, root, &groups, &group, &names));
      FLOE_TRY_IN(load_group(layer, group, names, weights), "layer '%s'", layer->name);
    }
  }
  floe_names extra = {0};
  FLOE_TRY(next_group(arena, root, &groups, &group, &extra));
  FLOE_REQUIRE(!extra.count, "the file has a weight '%s' that no layer takes", extra.items[0]);
  return FLOE_OK;
}

// The layout of .keras files.

typedef struct {
  floe_arena *arena;
  floe_map objects; // By path, in one spelling.
  floe_map seen;    // The same objects, by the bytes of their addresses.
  floe_map layers;  // Those that have been given their weights, by name.
} weight_index;

// Versions differ in whether attributes start with '_' and in what they call the list of layers.
// On Windows, some joined attributes with '\' into one name.
static floe_status extend_path(floe_arena *arena, const char *parent, const char *name,
                               const char **path) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(&text, parent);
  while (*(name += strspn(name, "_\\"))) {
    floe_bytes part = {name, strcspn(name, "\\")};
    name += part.size;
    if (floe_bytes_is(part, "layer_checkpoint_dependencies")) {
      part = floe_bytes_of("layers");
    }
    floe_buffer_append(&text, part.data, part.size);
    floe_buffer_append_char(&text, '/');
  }
  FLOE_TRY(floe_buffer_status(&text));
  return floe_arena_text(arena, floe_buffer_bytes(&text), path);
}

static floe_status index_group(weight_index *index, floe_hdf5_object *group, const char *path,
                               int depth) {
  floe_names members = floe_hdf5_members(group);
  FLOE_REQUIRE(depth < 3 * FLOE_MAX_NESTING && strlen(path) < MAX_PATH_LENGTH,
               "the file's groups are nested too deeply");
  for (size_t i = 0; i < members.count; i++) {
    floe_hdf5_object **member;
    const char *inner;
    void **seen;
    if (floe_text_equal(members.items[i], "optimizer")) {
      continue;
    }
    FLOE_TRY(FLOE_NEW(index->arena, member, 1));
    FLOE_TRY(floe_hdf5_find(group, floe_bytes_of(members.items[i]), member));
    FLOE_TRY(extend_path(index->arena, path, members.items[i], &inner));
    FLOE_TRY(floe_map_put(index->arena, &index->objects, floe_bytes_of(inner), *member));
    floe_bytes address = {(const char *)member, sizeof(void *)};
    FLOE_TRY(floe_map_slot(index->arena, &index->seen, address, &seen));
    if (*member && !*seen) {
      *seen = *member;
      FLOE_TRY(index_group(index, *member, inner, depth + 1));
    }
  }
  return FLOE_OK;
}

// The length of "cell/" in "cell/kernel".
static int owner_length(const keras_weight *weight) {
  const char *slash = strrchr(weight->name, '/');
  return slash ? (int)(slash + 1 - weight->name) : 0;
}

static bool have_same_owner(const keras_weight *a, const keras_weight *b) {
  return owner_length(a) == owner_length(b) && !strncmp(a->name, b->name, (size_t)owner_length(a));
}

static floe_status find_numbered(weight_index *index, const keras_layer *layer,
                                 const keras_weight *weight, size_t number, const char **path,
                                 floe_hdf5_object **dataset) {
  FLOE_TRY(floe_arena_printf(index->arena, path, "%s%.*svars/%zu/", layer->path,
                             owner_length(weight), weight->name, number));
  *dataset = floe_map_find(&index->objects, floe_bytes_of(*path));
  return FLOE_OK;
}

static floe_status load_own_weights(weight_index *index, keras_layer *layer) {
  size_t number = 0;
  for (size_t i = 0; i < layer->weights.count; i++) {
    keras_weight *weight = &layer->weights.items[i];
    floe_hdf5_object *dataset;
    const char *path;
    if (weight->role == KERAS_UNUSED) {
      continue;
    }
    FLOE_TRY(find_numbered(index, layer, weight, number++, &path, &dataset));
    FLOE_TRY(read_weight(dataset, path, weight));
    if (i + 1 == layer->weights.count || !have_same_owner(weight, weight + 1)) {
      FLOE_TRY(find_numbered(index, layer, weight, number, &path, &dataset));
      FLOE_REQUIRE(!dataset, "the file has more weights for it than it takes (%s)", path);
      number = 0;
    }
  }
  return FLOE_OK;
}

// A lookup layer's weights for tf-idf go by name, and are declared only once they are found.
static floe_status load_idf_weights(weight_index *index, keras_layer *layer) {
  const char *path;
  FLOE_TRY(floe_arena_printf(index->arena, &path, "%svars/idf_weights/", layer->path));
  floe_hdf5_object *dataset = floe_map_find(&index->objects, floe_bytes_of(path));
  if (!dataset) {
    return FLOE_OK;
  }
  keras_weight weight = {"idf_weights", KERAS_FIXED};
  FLOE_TRY(read_weight(dataset, path, &weight));
  return FLOE_PUSH(index->arena, &layer->weights, weight);
}

// "Conv2DTranspose" becomes "conv2d_transpose".
static floe_status snake_case(floe_arena *arena, const char *name, const char **result) {
  FLOE_SCOPED_BUFFER(text);
  for (const unsigned char *next = (const unsigned char *)name; *next; next++) {
    bool is_upper = *next >= 'A' && *next <= 'Z';
    if (is_upper && text.size && (islower(next[-1]) || islower(next[1]))) {
      floe_buffer_append_char(&text, '_');
    }
    floe_buffer_append_char(&text, (char)(is_upper ? *next - 'A' + 'a' : *next));
  }
  FLOE_TRY(floe_buffer_status(&text));
  return floe_arena_text(arena, floe_buffer_bytes(&text), result);
}

// The second Dense of a list is "dense_1". `counts` has how many of each class came before.
static floe_status name_in_list(floe_arena *arena, const keras_layer *layer, floe_map *counts,
                                const char **name) {
  size_t *count = floe_map_find(counts, floe_bytes_of(layer->class_name));
  FLOE_TRY(snake_case(arena, layer->class_name, name));
  if (count) {
    return floe_arena_printf(arena, name, "%s_%zu", *name, ++*count);
  }
  FLOE_TRY(FLOE_NEW(arena, count, 1));
  return floe_map_put(arena, counts, floe_bytes_of(layer->class_name), count);
}

// A layer that already has its weights, and has this one's name and kind; or NULL.
static keras_layer *find_twin(const weight_index *index, const keras_layer *layer) {
  keras_layer *twin = floe_map_find(&index->layers, floe_bytes_of(layer->name));
  return twin && twin->kind == layer->kind ? twin : NULL;
}

// The architecture does not always mark a layer that two models share. Keras 2 leaves such layers
// out of the file's list, so twins are one layer if the list is short by just their number.
static floe_status is_shared(weight_index *index, const keras_layer *model,
                             const keras_child *child, bool *answer) {
  size_t others = 0;
  const char *name;
  const char *path;
  *answer = false;
  if (floe_keras_is_3(model) || !child->is_listed || !find_twin(index, child->layer)) {
    return FLOE_OK;
  }
  model->builder->steps += model->children.count / 64;
  FLOE_REQUIRE(model->builder->steps < FLOE_MAX_KERAS_NODES, "the model shares too many layers");
  for (size_t i = 0; i < model->children.count; i++) {
    const keras_layer *layer = model->children.items[i].layer;
    bool is_own = layer->path ? layer->owner == model : !find_twin(index, layer);
    others += layer->kind == child->layer->kind && is_own;
  }
  FLOE_TRY(snake_case(index->arena, child->layer->class_name, &name));
  FLOE_TRY(floe_arena_printf(index->arena, &path, others ? "%s%s/%s_%zu/" : "%s%s/%s/", model->path,
                             child->attribute, name, others));
  *answer = !floe_map_find(&index->objects, floe_bytes_of(path));
  return FLOE_OK;
}

// A shared layer's weights are where it is first met.
static floe_status load_by_path(weight_index *index, keras_layer *layer, const char *path) {
  layer->path = path;
  FLOE_TRY_IN(load_own_weights(index, layer), "layer '%s'", layer->name);
  FLOE_TRY_IN(load_idf_weights(index, layer), "layer '%s'", layer->name);
  floe_map counts = {0};
  for (size_t i = 0; i < layer->children.count; i++) {
    keras_child *child = &layer->children.items[i];
    bool has_twin;
    FLOE_TRY(is_shared(index, layer, child, &has_twin));
    if (has_twin) {
      child->layer = find_twin(index, child->layer);
    }
    const char *name = "";
    const char *inner;
    bool was_met = child->layer->path != NULL;
    if (child->layer->is_operation || (was_met && !floe_keras_is_3(layer))) {
      continue;
    }
    if (child->is_listed) {
      FLOE_TRY(name_in_list(index->arena, child->layer, &counts, &name));
    }
    FLOE_TRY(floe_arena_printf(index->arena, &inner, "%s%s/%s%s", path, child->attribute, name,
                               *name ? "/" : ""));
    // Keras 3 counts a shared layer, and gives it no group.
    keras_layer *twin = child->is_listed ? find_twin(index, child->layer) : NULL;
    if (!was_met && twin && !floe_map_find(&index->objects, floe_bytes_of(inner))) {
      child->layer = twin;
    } else if (!was_met) {
      child->layer->owner = layer;
      FLOE_TRY(load_by_path(index, child->layer, inner));
      FLOE_TRY(floe_map_put(index->arena, &index->layers, floe_bytes_of(child->layer->name),
                            child->layer));
    }
  }
  return FLOE_OK;
}

floe_status floe_keras_load_weights(keras_layer *model, floe_hdf5_object *root) {
  floe_arena *arena = model->builder->arena;
  if (!root) {
    weight_list weights;
    FLOE_TRY(order_weights(model, true, &weights));
    if (weights.count) {
      return floe_advise(floe_fail(FLOE_NOT_FOUND, "this Keras architecture has no weights in it"),
                         "name its weights file with {checkpoint}");
    }
    return FLOE_OK;
  }
  floe_hdf5_object *inner;
  floe_names groups = {0};
  FLOE_TRY(floe_hdf5_find(root, floe_bytes_of("model_weights"), &inner));
  root = inner ? inner : root;
  FLOE_TRY(read_names(arena, root, "layer_names", &groups));
  if (groups.count) {
    return load_by_order(model, root, groups);
  }
  weight_index index = {arena};
  FLOE_TRY(index_group(&index, root, "", 0));
  return load_by_path(&index, model, "");
}

// Keras's layers, and what the code for each kind of layer works with.
//
// A model is read in three steps. First its architecture becomes a tree of layers, each of which
// *declares* its weights and the layers inside it. Then the weights are found in the file. Last,
// each call of a layer is *lowered* to ops. A kind of layer is an entry in one of the tables that
// tables.def lists:
//
//   static floe_term *lower_scale(keras_layer *self, floe_term *x) {
//     return OP("Mul", x, floe_keras_weight(self, "gamma"));
//   }
//
//   {"LayerScale", lower_scale, KERAS_KEEPS_MASK, declare_scale},
//
// Errors go to the builder, as in term.h. A layer is refused if its lowering leaves one of its
// settings or arguments unread, so nothing that may change the result is ignored.

#pragma once

#include <jansson.h>

#include "convert/keras/array.h"

typedef struct keras_layer keras_layer;
typedef struct keras_importer keras_importer;

enum keras_trait {
  // Without either of these two, inputs are cast to the type that the layer computes in.
  KERAS_KEEPS_INTEGERS = 1 << 0, // Only floats are.
  KERAS_KEEPS_TYPES = 1 << 1,    // None is.
  KERAS_KEEPS_MASK = 1 << 2,     // The result has the first input's mask.
  KERAS_SETS_MASK = 1 << 3,      // The lowering gives its results their masks.
  KERAS_MANY_INPUTS = 1 << 4,
  KERAS_IGNORES_SETTINGS = 1 << 5,    // They matter only in training.
  KERAS_DIFFERS_IN_TRAINING = 1 << 6, // And the lowering cannot do what training does.
  KERAS_QUANTIZES = 1 << 7,           // The lowering takes int8 weights.
  KERAS_IS_MODEL = 1 << 8,
  KERAS_IS_CUSTOM = 1 << 9,        // keras.applications registers it as a user would.
  KERAS_KEEPS_MASK_IN_3 = 1 << 10, // As KERAS_KEEPS_MASK, in Keras 3 alone.
};

typedef struct keras_kind {
  const char *names; // With '|' between them.
  // Gives the first result. `x` is the first input. NULL for a layer that only others use.
  floe_term *(*lower)(keras_layer *self, floe_term *x);
  unsigned traits;
  void (*declare)(keras_layer *self); // NULL for a layer without weights or layers inside.
  const char *op;                     // For lowerings that serve several kinds, as is the next.
  int variant;
} keras_kind;

enum keras_weight_role {
  KERAS_TRAINED,
  KERAS_FIXED,  // Keras calls it "non-trainable".
  KERAS_UNUSED, // Fixed, and of no use in inference.
};

typedef struct keras_weight {
  // "kernel"; or "cell/kernel" if in Keras it belongs to a part of the layer with that name.
  const char *name;
  enum keras_weight_role role;
  floe_tensor *value;
} keras_weight;

typedef struct keras_child {
  const char *attribute; // Of the parent, in Keras.
  bool is_listed;        // That attribute is a list of layers.
  keras_layer *layer;
} keras_child;

// One use of a layer. Arguments are JSON, in which tensors are references into `scope`.
typedef struct keras_call {
  floe_terms inputs;       // The tensors of the first argument.
  floe_terms results;      // While the layer is lowered, all but the first.
  const json_t *first;     // The first argument, or NULL where only `inputs` gives it.
  const json_t *arguments; // An array of all that are given by position, or NULL.
  const json_t *keywords;  // An object, or NULL.
  size_t read_arguments;
  struct keras_scope *scope;
} keras_call;

struct keras_layer {
  keras_importer *importer;
  floe_builder *builder;
  const keras_kind *kind;
  const json_t *entry; // What describes it: its class, its config and perhaps its calls.
  const json_t *config;
  const char *class_name;
  const char *name;
  bool is_operation; // A node of keras.ops or of a TensorFlow function.
  bool is_trainable;
  bool is_quantized;
  floe_dtype dtype; // That it computes in.
  FLOE_VECTOR(keras_weight) weights;
  FLOE_VECTOR(keras_child) children;
  floe_names read_keys;
  keras_call *call;         // While it is lowered.
  const char *path;         // Among a .keras file's weights and assets.
  const keras_layer *owner; // The layer that the path leads through.
  int last_visit;           // Of a walk over the layers, which may be shared.
  bool zeroes_masked_steps; // Set by a Bidirectional around it.
  floe_terms variables;     // Of a stateful layer: their handles.
  floe_terms states;        // What they are to hold after the run.
  floe_term *table;         // Of a lookup layer.
};

// The version of Keras that wrote the model, as in KERAS_VERSION(2, 4).
#define KERAS_VERSION(major, minor) ((major)*1000 + (minor))

struct keras_importer {
  floe_builder builder;
  int version;
  bool is_tf_keras; // Or its successors. Keras on its own differed in a few things, until 2.3.
  bool is_theano;
  bool is_training;        // The call at hand has training=True.
  struct floe_zip *assets; // A .keras file, or NULL.
  floe_map kinds[2];       // By name: of layers, and of operations.
  floe_map shared_layers;  // By the bytes of their "shared_object_id".
  struct floe_listing *refused;
  int depth;
  int visits;
  FLOE_VECTOR(keras_layer *) stateful_layers;
};

static inline bool floe_keras_is_3(const keras_layer *self) {
  return self->importer->version >= KERAS_VERSION(3, 0);
}

// Since Keras 3.16, recurrent layers and their wrappers give their results no mask.
static inline bool floe_keras_steps_keep_mask(const keras_layer *self) {
  return self->importer->version < KERAS_VERSION(3, 16);
}

// These note an error in the layer at hand: a file that makes no sense, or one that floe cannot
// run.
#define KERAS_INVALID(self, ...) floe_builder_fail((self)->builder, FLOE_INVALID, __VA_ARGS__)
#define KERAS_UNSUPPORTED(self, ...)                                                               \
  floe_builder_fail((self)->builder, FLOE_UNSUPPORTED, __VA_ARGS__)

// Declaring (declare.c).

// The layer that `entry` describes, with all inside it. Gives NULL after an error, and for a layer
// that floe lacks, which is added to importer->refused.
keras_layer *floe_keras_declare(keras_importer *importer, const json_t *entry);

void floe_keras_add_weight(keras_layer *self, const char *name, enum keras_weight_role role);
void floe_keras_add_child(keras_layer *self, const char *attribute, const json_t *entry);
void floe_keras_add_children(keras_layer *self, const char *attribute, const json_t *entries);

// NULL where there is none.
keras_layer *floe_keras_child(keras_layer *self, const char *attribute);

// Settings (settings.c). One is looked for among the call's keywords, and then in the config.
// `keys` has its names, with '|' between them. A setting that is null counts as absent.

const json_t *floe_keras_setting(keras_layer *self, const char *keys);
int64_t floe_keras_int(keras_layer *self, const char *keys, int64_t otherwise);
double floe_keras_number(keras_layer *self, const char *keys, double otherwise);
bool floe_keras_flag(keras_layer *self, const char *keys, bool otherwise);
const char *floe_keras_text(keras_layer *self, const char *keys, const char *otherwise);
floe_dtype floe_keras_type(keras_layer *self, const char *keys, floe_dtype otherwise);

// The place of a text among `choices`, which have '|' between them. 0 if it is absent.
int floe_keras_choice(keras_layer *self, const char *keys, const char *choices);

// A number or nested lists of numbers, flattened. Null in a list is -1.
floe_integers floe_keras_integers(keras_layer *self, const char *keys, floe_integers otherwise);

// One positive number for each of `count` axes, which may be given once for all.
floe_integers floe_keras_sizes(keras_layer *self, const char *keys, int count, int64_t otherwise);

bool floe_keras_is_channels_first(keras_layer *self);

// The argument at `position`, else the setting.
const json_t *floe_keras_argument(keras_layer *self, size_t position, const char *keys);

// Fails if a setting or an argument that may matter was never asked for.
void floe_keras_check_all_read(keras_layer *self);

// Lowering (lower.c).

// Fills call->results.
void floe_keras_lower(keras_layer *layer, keras_call *call);

// The same for a layer with one input and one result.
floe_term *floe_keras_apply(keras_layer *layer, floe_term *x);

// Adds a result, to come after the one that the lowering returns.
void floe_keras_add_result(keras_layer *self, floe_term *result);

// A weight in the type that the layer computes in; and as it is stored. NULL if none is declared.
floe_term *floe_keras_weight(keras_layer *self, const char *name);
floe_term *floe_keras_stored_weight(keras_layer *self, const char *name);

// Fails unless `x` has this rank, and tells whether all is well so far.
bool floe_keras_expect_rank(floe_term *x, int rank);

// Moves the channels to the last axis if the layer has them first; and back.
floe_term *floe_keras_channels_to_last(keras_layer *self, floe_term *x);
floe_term *floe_keras_channels_from_last(keras_layer *self, floe_term *x);

// Adds the weight "bias", if there is one, to the last axis, and applies the "activation".
floe_term *floe_keras_bias_and_activation(keras_layer *self, floe_term *x);

// A name that TensorFlow allows for a node, in the module's arena.
const char *floe_keras_node_name(floe_builder *builder, const char *scope, const char *name);

// Tensors in arguments (values.c).

// The tensor that a reference stands for, or a constant, or a list of either packed into one.
// Constants that have no type of their own get `dtype`, or with FLOE_NO_TYPE the usual one.
floe_term *floe_keras_value(keras_layer *self, const json_t *json, floe_dtype dtype);

// The same for an argument. NULL if it is absent.
floe_term *floe_keras_operand(keras_layer *self, size_t position, const char *keys,
                              floe_dtype dtype);

// The type in which two tensors meet: a float rather than an integer, and else the wider.
floe_dtype floe_keras_promote(floe_dtype a, floe_dtype b);

// The tensors that `json`, which may be NULL, refers to at any depth.
floe_terms floe_keras_tensors(keras_layer *self, const json_t *json);

// What several kinds of layer share.

// layers/activation.c. Applies the activation that a setting names.
floe_term *floe_keras_activate(keras_layer *self, const char *key, const char *otherwise,
                               floe_term *x);

// layers/convolution.c. Both have their channels last.
typedef struct keras_window {
  floe_integers strides;
  floe_integers dilations;
  enum {
    KERAS_VALID,
    KERAS_SAME,
    KERAS_CAUSAL
  } padding;
} keras_window;

keras_window floe_keras_window(keras_layer *self, int rank);
floe_term *floe_keras_kernel(keras_layer *self, const char *name);
floe_term *floe_keras_convolve(floe_term *x, floe_term *kernel, keras_window window);

// layers/image.c. Resizes a batch of images with their channels last, by the "interpolation".
floe_term *floe_keras_resize(keras_layer *self, floe_term *x, floe_term *size,
                             const char *default_method);

// layers/normalization.c. The mean and the variance along some axes, which are kept.
void floe_keras_moments(floe_term *x, floe_integers axes, floe_term **mean, floe_term **variance);

// layers/dense.c. The product of `x` with the weight `kernel`, which may be quantized, by an
// equation as Einsum takes it, or with NULL as a Dense multiplies.
floe_term *floe_keras_project(keras_layer *self, const char *kernel, const char *equation,
                              floe_term *x);

// layers/activation.c. A softmax to which masked elements contribute nothing. `mask` may be NULL.
floe_term *floe_keras_masked_softmax(keras_layer *self, floe_term *x, floe_term *mask,
                                     floe_integers axes);

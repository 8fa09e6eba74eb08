// What a MetaGraphDef says about its graph. It refers to nodes and tensors by name.

#pragma once

#include "ir/attr.h"

typedef enum floe_tensor_form {
  FLOE_FORM_DENSE,
  FLOE_FORM_SPARSE,    // The components are the values, the indices and the dense shape.
  FLOE_FORM_COMPOSITE, // A ragged tensor, say.
} floe_tensor_form;

// An input or an output of a signature: TensorFlow's TensorInfo.
typedef struct floe_endpoint {
  const char *key;
  floe_tensor_form form;
  const char *tensor; // Of a dense one: "node:0".
  floe_dtype dtype;
  floe_attr_value shape; // A shape, or nothing.
  struct floe_endpoint *components;
  size_t component_count;
  floe_bytes type_spec;     // Of a composite one, in wire form.
  bool is_named_by_tensor;  // A user gave the key, and it is the name of the tensor.
  floe_bytes default_value; // Of an input: a TensorProto in wire form, or nothing.
} floe_endpoint;

typedef FLOE_VECTOR(floe_endpoint) floe_endpoints;

// The key of the signature that is meant where none is named.
#define FLOE_DEFAULT_SIGNATURE "serving_default"
// The method of a signature that floe makes.
#define FLOE_PREDICT_METHOD "tensorflow/serving/predict"

typedef struct floe_signature {
  const char *key;
  const char *method_name; // Never NULL.
  floe_endpoints inputs;   // Sorted by key, where they come from a file.
  floe_endpoints outputs;
  floe_bytes unknown_fields;
} floe_signature;

// TensorFlow's SaverDef. Without one, `restore_op` is NULL.
typedef struct floe_saver {
  const char *filename_tensor;
  const char *save_tensor;
  const char *restore_op;
  floe_bytes unknown_fields; // Its version, sharding and so on.
} floe_saver;

// The loader feeds `tensor` the path of this file in the model's assets folder.
typedef struct floe_asset {
  const char *tensor;
  const char *filename;
} floe_asset;

typedef struct floe_serving {
  bool is_present; // Else the module is a bare GraphDef.
  floe_names tags;
  // Sorted by key, where they come from a file. TF2's "__saved_model_init_op" is not among them.
  FLOE_VECTOR(floe_signature) signatures;
  floe_saver saver;
  // The nodes that the loader runs after the restore op, in order, wherever the file named them.
  floe_names initializers;
  FLOE_VECTOR(floe_asset) assets;
  // The SavedObjectGraph of a TF2 model as it was read, in wire form. It is not written from here.
  floe_bytes object_graph;
  // In wire form, what else the MetaGraphDef held (collections, the object graph, versions, the op
  // list), and what else the SavedModel held (its other graphs, among which an empty one keeps the
  // place of this one unless that is the first).
  floe_bytes other_fields;
  floe_bytes other_graphs;
} floe_serving;

// These make copies in `arena` whose lists may be changed. Names and bytes stay the original's.
FLOE_MUST_USE floe_status floe_endpoints_copy(floe_arena *arena, floe_endpoint **items,
                                              size_t count);
FLOE_MUST_USE floe_status floe_signature_copy(floe_arena *arena, const floe_signature *signature,
                                              floe_signature *copy);
FLOE_MUST_USE floe_status floe_serving_copy(floe_arena *arena, const floe_serving *serving,
                                            floe_serving *copy);

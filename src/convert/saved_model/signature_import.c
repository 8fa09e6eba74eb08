#include "convert/saved_model/signature_import.h"

#include <stdlib.h>

#include "convert/graph_def/attr_import.h"

// The fields of a session bundle's manifest.proto, which TensorFlow no longer ships.
enum {
  BUNDLE_DEFAULT_SIGNATURE = 1 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_NAMED_SIGNATURES = 2 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_REGRESSION = 1 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_CLASSIFICATION = 2 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_GENERIC = 3 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_GENERIC_MAP = 1 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_INPUT = 1 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_OUTPUT_OR_CLASSES = 2 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_SCORES = 3 << 3 | FLOE_WIRE_BYTES,
  BUNDLE_TENSOR_NAME = 1 << 3 | FLOE_WIRE_BYTES,
};

static floe_status import_endpoint(floe_importer *importer, floe_bytes message, int depth,
                                   floe_endpoint *endpoint);

static floe_status import_sparse(floe_importer *importer, floe_bytes message,
                                 floe_endpoint *endpoint) {
  static const uint32_t tags[] = {FLOE_PB_TENSOR_INFO_COO_SPARSE_VALUES_TENSOR_NAME,
                                  FLOE_PB_TENSOR_INFO_COO_SPARSE_INDICES_TENSOR_NAME,
                                  FLOE_PB_TENSOR_INFO_COO_SPARSE_DENSE_SHAPE_TENSOR_NAME};
  FLOE_TRY(FLOE_NEW(&importer->module->arena, endpoint->components, FLOE_COUNT(tags)));
  endpoint->form = FLOE_FORM_SPARSE;
  endpoint->component_count = FLOE_COUNT(tags);
  for (size_t i = 0; i < FLOE_COUNT(tags); i++) {
    floe_endpoint *component = &endpoint->components[i];
    floe_field name;
    *component = (floe_endpoint){endpoint->key, .dtype = FLOE_INT64};
    FLOE_TRY(floe_wire_find(message, tags[i], &name));
    FLOE_TRY(floe_import_name(importer, name.bytes, &component->tensor));
  }
  return FLOE_OK;
}

static floe_status import_composite(floe_importer *importer, floe_bytes message, int depth,
                                    floe_endpoint *endpoint) {
  if (depth >= FLOE_MAX_NESTING) {
    return floe_fail(FLOE_LIMIT, "tensors nest deeper than the limit of %d", FLOE_MAX_NESTING);
  }
  uint32_t tag = FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR_COMPONENTS;
  floe_repeated_field repeated;
  floe_field field;
  FLOE_TRY(floe_repeated_field_find(message, tag, &repeated));
  FLOE_TRY(FLOE_NEW(&importer->module->arena, endpoint->components, repeated.count));
  endpoint->form = FLOE_FORM_COMPOSITE;
  endpoint->component_count = repeated.count;
  endpoint->type_spec = floe_wire_first(message, FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR_TYPE_SPEC);
  floe_wire_reader reader = floe_wire_read(repeated.span);
  for (size_t i = 0; floe_wire_next_of(&reader, tag, &field); i++) {
    endpoint->components[i].key = endpoint->key;
    FLOE_TRY(import_endpoint(importer, field.bytes, depth + 1, &endpoint->components[i]));
  }
  return FLOE_OK;
}

static floe_status import_endpoint(floe_importer *importer, floe_bytes message, int depth,
                                   floe_endpoint *endpoint) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  floe_field encoding = {0};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_TENSOR_INFO_DTYPE) {
      FLOE_TRY(floe_import_dtype(field.value, &endpoint->dtype));
    } else if (field.tag == FLOE_PB_TENSOR_INFO_TENSOR_SHAPE) {
      FLOE_TRY(floe_import_shape(importer, field.bytes, &endpoint->shape));
    } else if (field.tag == FLOE_PB_TENSOR_INFO_NAME ||
               field.tag == FLOE_PB_TENSOR_INFO_COO_SPARSE ||
               field.tag == FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR) {
      encoding = field;
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  if (encoding.tag == FLOE_PB_TENSOR_INFO_COO_SPARSE) {
    FLOE_TRY(import_sparse(importer, encoding.bytes, endpoint));
    endpoint->components[0].dtype = endpoint->dtype;
    return FLOE_OK;
  }
  return encoding.tag == FLOE_PB_TENSOR_INFO_COMPOSITE_TENSOR
             ? import_composite(importer, encoding.bytes, depth, endpoint)
             : floe_import_name(importer, encoding.bytes, &endpoint->tensor);
}

static floe_status add_endpoint(floe_importer *importer, floe_bytes entry,
                                floe_endpoints *endpoints) {
  floe_bytes key;
  floe_bytes value;
  floe_endpoint endpoint = {0};
  FLOE_TRY(floe_wire_split_entry(entry, &key, &value));
  FLOE_TRY(floe_import_name(importer, key, &endpoint.key));
  FLOE_TRY_IN(import_endpoint(importer, value, 0, &endpoint), "tensor '%s'", endpoint.key);
  return FLOE_PUSH(&importer->module->arena, endpoints, endpoint);
}

static floe_status add_signature(floe_importer *importer, const floe_signature *signature) {
  return FLOE_PUSH(&importer->module->arena, &importer->module->serving.signatures, *signature);
}

// A default for a key that is no input means nothing, and is dropped.
static floe_status import_defaults(floe_bytes message, floe_endpoints inputs) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map by_key = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    FLOE_TRY(floe_map_put(&scratch, &by_key, floe_bytes_of(inputs.items[i].key), &inputs.items[i]));
  }
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next_of(&reader, FLOE_PB_SIGNATURE_DEF_DEFAULTS, &field)) {
    floe_bytes key;
    floe_bytes tensor;
    FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &tensor));
    floe_endpoint *input = floe_map_find(&by_key, key);
    if (input) {
      input->default_value = tensor;
    }
  }
  return floe_wire_finish(&reader);
}

floe_status floe_import_signature(floe_importer *importer, floe_bytes key, floe_bytes message) {
  FLOE_SCOPED_BUFFER(others);
  floe_signature signature = {.method_name = ""};
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  FLOE_TRY(floe_import_name(importer, key, &signature.key));
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_SIGNATURE_DEF_INPUTS) {
      FLOE_TRY(add_endpoint(importer, field.bytes, &signature.inputs));
    } else if (field.tag == FLOE_PB_SIGNATURE_DEF_OUTPUTS) {
      FLOE_TRY(add_endpoint(importer, field.bytes, &signature.outputs));
    } else if (field.tag == FLOE_PB_SIGNATURE_DEF_METHOD_NAME) {
      FLOE_TRY(floe_import_name(importer, field.bytes, &signature.method_name));
    } else if (field.tag != FLOE_PB_SIGNATURE_DEF_DEFAULTS) {
      floe_import_keep_unknown(&others, &field);
    }
  }
  FLOE_TRY(floe_import_finish(importer, &reader, &others, &signature.unknown_fields));
  FLOE_TRY(import_defaults(message, signature.inputs));
  return add_signature(importer, &signature);
}

// A binding has only a name, so the type comes from the graph. An empty one adds nothing.
static floe_status add_binding(floe_importer *importer, floe_bytes key, floe_bytes binding,
                               floe_endpoints *endpoints) {
  floe_endpoint endpoint = {0};
  floe_value *value = NULL;
  floe_bytes tensor = floe_wire_first(binding, BUNDLE_TENSOR_NAME);
  if (!tensor.size) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_import_name(importer, key, &endpoint.key));
  FLOE_TRY(floe_import_name(importer, tensor, &endpoint.tensor));
  FLOE_TRY(floe_status_forgive(floe_graph_value(importer->module->main, endpoint.tensor, &value)));
  endpoint.dtype = value ? floe_dtype_base(value->dtype) : FLOE_NO_TYPE;
  return FLOE_PUSH(&importer->module->arena, endpoints, endpoint);
}

static floe_status add_generic_bindings(floe_importer *importer, floe_bytes signature,
                                        floe_endpoints *endpoints) {
  floe_wire_reader reader = floe_wire_read(floe_wire_first(signature, BUNDLE_GENERIC));
  floe_field field;
  while (floe_wire_next_of(&reader, BUNDLE_GENERIC_MAP, &field)) {
    floe_bytes key;
    floe_bytes binding;
    FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &binding));
    FLOE_TRY(add_binding(importer, key, binding, endpoints));
  }
  return floe_wire_finish(&reader);
}

// Adds a signature for regression or classification, and no other.
static floe_status add_task_signature(floe_importer *importer, floe_bytes key, floe_bytes message) {
  floe_bytes regression = floe_wire_first(message, BUNDLE_REGRESSION);
  floe_bytes task = regression.size ? regression : floe_wire_first(message, BUNDLE_CLASSIFICATION);
  if (!task.size) {
    return FLOE_OK;
  }
  floe_signature signature = {.method_name = regression.size ? "tensorflow/serving/regress"
                                                             : "tensorflow/serving/classify"};
  FLOE_TRY(floe_import_name(importer, key, &signature.key));
  FLOE_TRY(add_binding(importer, floe_bytes_of("inputs"), floe_wire_first(task, BUNDLE_INPUT),
                       &signature.inputs));
  FLOE_TRY(add_binding(importer, floe_bytes_of(regression.size ? "outputs" : "classes"),
                       floe_wire_first(task, BUNDLE_OUTPUT_OR_CLASSES), &signature.outputs));
  FLOE_TRY(add_binding(importer, floe_bytes_of("scores"), floe_wire_first(task, BUNDLE_SCORES),
                       &signature.outputs));
  return add_signature(importer, &signature);
}

floe_status floe_import_bundle_signatures(floe_importer *importer, floe_bytes message) {
  floe_signature predict = {"serving_default", "tensorflow/serving/predict"};
  FLOE_TRY(add_task_signature(importer, floe_bytes_of(predict.key),
                              floe_wire_first(message, BUNDLE_DEFAULT_SIGNATURE)));
  if (importer->module->serving.signatures.count) {
    predict.key = "serving_default_from_named";
  }
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next_of(&reader, BUNDLE_NAMED_SIGNATURES, &field)) {
    floe_bytes key;
    floe_bytes signature;
    FLOE_TRY(floe_wire_split_entry(field.bytes, &key, &signature));
    if (floe_bytes_is(key, "inputs")) {
      FLOE_TRY(add_generic_bindings(importer, signature, &predict.inputs));
    } else if (floe_bytes_is(key, "outputs")) {
      FLOE_TRY(add_generic_bindings(importer, signature, &predict.outputs));
    } else if (!floe_bytes_starts_with(key, "serving_default")) {
      FLOE_TRY(add_task_signature(importer, key, signature));
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  return predict.outputs.count ? add_signature(importer, &predict) : FLOE_OK;
}

// Both signatures and endpoints start with their keys.
static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static floe_status sort_by_key(void *items, size_t count, size_t size) {
  if (count > 1) {
    qsort(items, count, size, compare_keys);
  }
  for (size_t i = 1; i < count; i++) {
    const char *item = (const char *)items + i * size;
    FLOE_REQUIRE(compare_keys(item - size, item), "the signature key '%s' comes twice",
                 *(const char *const *)item);
  }
  return FLOE_OK;
}

static floe_status sort_endpoints(const floe_serving *serving, floe_endpoints endpoints) {
  FLOE_SCOPED_ARENA(scratch);
  floe_endpoint *sorted = endpoints.items;
  if (!serving->is_present) {
    FLOE_TRY(FLOE_NEW(&scratch, sorted, endpoints.count));
    floe_copy(sorted, endpoints.items, endpoints.count * sizeof *sorted);
  }
  return sort_by_key(sorted, endpoints.count, sizeof *sorted);
}

floe_status floe_sort_signatures(floe_serving *serving) {
  for (size_t i = 0; i < serving->signatures.count; i++) {
    FLOE_TRY(sort_endpoints(serving, serving->signatures.items[i].inputs));
    FLOE_TRY(sort_endpoints(serving, serving->signatures.items[i].outputs));
  }
  return sort_by_key(serving->signatures.items, serving->signatures.count, sizeof(floe_signature));
}

// Each function gives NULL when memory is short, which jansson passes up.

#include "inspect/json.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/buffer.h"

// JSON cannot hold bytes that are no UTF-8, so those are spelt out as they are for a terminal.
static json_t *text(const char *plain) {
  json_t *string = plain ? json_string(plain) : json_null();
  if (string) {
    return string;
  }
  FLOE_SCOPED_BUFFER(spelt);
  floe_buffer_append_printable(&spelt, floe_bytes_of(plain));
  return spelt.failed ? NULL : json_string(floe_buffer_text(&spelt));
}

static json_t *list_of(const void *items, size_t count, size_t size,
                       json_t *(*convert)(const void *)) {
  json_t *list = json_array();
  for (size_t i = 0; list && i < count; i++) {
    if (json_array_append_new(list, convert((const char *)items + i * size)) != 0) {
      json_decref(list);
      return NULL;
    }
  }
  return list;
}

#define LIST(items, count, convert) list_of(items, count, sizeof *(items), convert)

static json_t *dimension(const void *item) {
  int64_t size = *(const int64_t *)item;
  return size < 0 ? json_null() : json_integer(size);
}

static json_t *shape(const floe_tensor_spec *spec) {
  return spec->rank < 0 ? json_null() : LIST(spec->dims, (size_t)spec->rank, dimension);
}

static json_t *tensor(const void *item) {
  const floe_tensor_spec *spec = item;
  return json_pack("{so so ss so sb}", "key", text(spec->key), "name", text(spec->name), "dtype",
                   floe_dtype_name(spec->dtype), "shape", shape(spec), "has_default",
                   spec->has_default);
}

static json_t *tensors(floe_tensor_specs specs) {
  return LIST(specs.items, specs.count, tensor);
}

static json_t *weight(const void *item) {
  const floe_weight *self = item;
  return json_pack("{so ss so sI}", "name", text(self->tensor.name), "dtype",
                   floe_dtype_name(self->tensor.dtype), "shape", shape(&self->tensor), "bytes",
                   (json_int_t)self->bytes);
}

static json_t *weights(floe_weights self) {
  return json_pack("{sI sI so}", "parameters", (json_int_t)self.parameters, "bytes",
                   (json_int_t)self.bytes, "tensors", LIST(self.items, self.count, weight));
}

static json_t *signature(const void *item) {
  const floe_signature_summary *self = item;
  return json_pack("{so so so so}", "key", text(self->key), "method", text(self->method), "inputs",
                   tensors(self->inputs), "outputs", tensors(self->outputs));
}

static json_t *op_count(const void *item) {
  const floe_op_count *self = item;
  return json_pack("{so sI sb}", "op", text(self->op), "count", (json_int_t)self->count, "can_run",
                   self->can_run);
}

static json_t *obstacle(const void *item) {
  const floe_obstacle *self = item;
  return json_pack("{ss so so}", "kind", self->kind, "subject", text(self->subject), "message",
                   text(self->message));
}

static json_t *graph(const void *item) {
  const floe_graph_summary *self = item;
  return json_pack("{so sI sI so so so so so so so so}", "tags", text(self->tags), "nodes",
                   (json_int_t)self->node_count, "functions", (json_int_t)self->function_count,
                   "signatures", LIST(self->signatures, self->signature_count, signature),
                   "main_signature", text(self->main_signature), "inputs", tensors(self->inputs),
                   "optional_inputs", tensors(self->optional_inputs), "outputs",
                   tensors(self->outputs), "obstacles",
                   LIST(self->obstacles, self->obstacle_count, obstacle), "ops",
                   LIST(self->ops, self->op_count, op_count), "weights", weights(self->weights));
}

floe_status floe_inspection_write_json(floe_inspection *inspection, floe_arena *arena) {
  bool has_graphs = inspection->graph_count > 0;
  json_t *root = json_pack("{ss so so}", "kind", inspection->kind, "checkpoint",
                           text(inspection->checkpoint), has_graphs ? "graphs" : "weights",
                           has_graphs ? LIST(inspection->graphs, inspection->graph_count, graph)
                                      : weights(inspection->tensors));
  char *json = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
  json_decref(root);
  inspection->json = json;
  return json ? floe_arena_own(arena, json, free) : floe_no_memory();
}

// Describing an op, and adding it to its graph.

#include <stdio.h>

#include "shell.h"

static void delete_description(TF_OperationDescription *description) {
  for (size_t i = 0; i < description->location_count; i++) {
    free((void *)description->locations[i].string.data);
  }
  free(description->locations);
  free(description->device);
  free(description->name);
  floe_draft_destroy(description->draft);
  free(description);
}

TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op_type, const char *name) {
  TF_OperationDescription *description = calloc(1, sizeof *description);
  if (!description) {
    return NULL;
  }
  *description = (TF_OperationDescription){floe_draft_create(op_type), graph, strdup(name)};
  if (!description->draft || !description->name) {
    delete_description(description);
    return NULL;
  }
  return description;
}

TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op_type,
                                               const char *name) {
  return TF_NewOperation(graph, op_type, name);
}

void TF_SetDevice(TF_OperationDescription *description, const char *device) {
  free(description->device);
  description->device = strdup(device);
  description->lacks_memory |= !description->device;
}

void TF_AddInput(TF_OperationDescription *description, TF_Output input) {
  floe_draft_add_argument(description->draft, ports_of(&input, 1), false);
}

void TF_AddInputList(TF_OperationDescription *description, const TF_Output *inputs, int count) {
  floe_draft_add_argument(description->draft, ports_of(inputs, count), true);
}

void TF_AddControlInput(TF_OperationDescription *description, TF_Operation *input) {
  floe_draft_add_control(description->draft, op_of(input));
}

void TF_ColocateWith(TF_OperationDescription *description, TF_Operation *operation) {
  size_t count = description->location_count + 1;
  floe_attr_value *items = realloc(description->locations, count * sizeof *items);
  char *location;
  description->locations = items ? items : description->locations;
  if (!items || asprintf(&location, "loc:@%s", TF_OperationName(operation)) < 0) {
    description->lacks_memory = true;
    return;
  }
  items[count - 1] = (floe_attr_value){FLOE_ATTR_STRING, .string = {location, strlen(location)}};
  description->location_count = count;
  floe_draft_set(description->draft, "_class",
                 &(floe_attr_value){FLOE_ATTR_LIST, .list = {items, count}});
}

TF_Operation *TF_FinishOperation(TF_OperationDescription *description, TF_Status *status) {
  floe_dataflow_op *op = NULL;
  if (check_memory(status, description->lacks_memory ? NULL : description)) {
    report(status, floe_dataflow_add(graph_of(description->graph), description->draft,
                                     description->name, description->device, &op));
  }
  delete_description(description);
  return (TF_Operation *)op;
}

TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *description, TF_Status *status) {
  return TF_FinishOperation(description, status);
}

static void set(TF_OperationDescription *description, const char *name, floe_attr_value value) {
  floe_draft_set(description->draft, name, &value);
}

floe_attr_value *new_list(TF_OperationDescription *description, int count) {
  floe_attr_value *items = new_array(count_of(count), sizeof *items);
  description->lacks_memory |= !items;
  return items;
}

void set_list(TF_OperationDescription *description, const char *name, floe_attr_value *items,
              int count) {
  if (items) {
    set(description, name, (floe_attr_value){FLOE_ATTR_LIST, .list = {items, count_of(count)}});
  }
  free(items);
}

// Sets the list attribute whose item `i` is the rest of the arguments, a floe_attr_value's members.
#define SET_LIST(description, name, count, ...)                                                    \
  do {                                                                                             \
    floe_attr_value *items = new_list(description, count);                                         \
    for (int i = 0; items && i < (count); i++) {                                                   \
      items[i] = (floe_attr_value){__VA_ARGS__};                                                   \
    }                                                                                              \
    set_list(description, name, items, count);                                                     \
  } while (0)

void TF_SetAttrString(TF_OperationDescription *description, const char *name, const void *value,
                      size_t length) {
  set(description, name, (floe_attr_value){FLOE_ATTR_STRING, .string = {value, length}});
}

void TF_SetAttrStringList(TF_OperationDescription *description, const char *name,
                          const void *const *values, const size_t *lengths, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_STRING, .string = {values[i], lengths[i]});
}

void TF_SetAttrInt(TF_OperationDescription *description, const char *name, int64_t value) {
  set(description, name, (floe_attr_value){FLOE_ATTR_INT, .integer = value});
}

void TF_SetAttrIntList(TF_OperationDescription *description, const char *name,
                       const int64_t *values, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_INT, .integer = values[i]);
}

void TF_SetAttrFloat(TF_OperationDescription *description, const char *name, float value) {
  set(description, name, (floe_attr_value){FLOE_ATTR_FLOAT, .real = value});
}

void TF_SetAttrFloatList(TF_OperationDescription *description, const char *name,
                         const float *values, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_FLOAT, .real = values[i]);
}

void TF_SetAttrBool(TF_OperationDescription *description, const char *name, unsigned char value) {
  set(description, name, (floe_attr_value){FLOE_ATTR_BOOL, .flag = value != 0});
}

void TF_SetAttrBoolList(TF_OperationDescription *description, const char *name,
                        const unsigned char *values, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_BOOL, .flag = values[i] != 0);
}

void TF_SetAttrType(TF_OperationDescription *description, const char *name, TF_DataType value) {
  set(description, name, (floe_attr_value){FLOE_ATTR_TYPE, .dtype = (floe_dtype)value});
}

void TF_SetAttrTypeList(TF_OperationDescription *description, const char *name,
                        const TF_DataType *values, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_TYPE, .dtype = (floe_dtype)values[i]);
}

void TF_SetAttrShape(TF_OperationDescription *description, const char *name, const int64_t *dims,
                     int num_dims) {
  set(description, name, (floe_attr_value){FLOE_ATTR_SHAPE, .shape = {num_dims, dims}});
}

void TF_SetAttrShapeList(TF_OperationDescription *description, const char *name,
                         const int64_t *const *dims, const int *num_dims, int count) {
  SET_LIST(description, name, count, FLOE_ATTR_SHAPE,
           .shape = {num_dims[i], num_dims[i] > 0 ? dims[i] : NULL});
}

void TF_SetAttrPlaceholder(TF_OperationDescription *description, const char *name,
                           const char *placeholder) {
  set(description, name, (floe_attr_value){FLOE_ATTR_PLACEHOLDER, .placeholder = placeholder});
}

void TF_SetAttrFuncName(TF_OperationDescription *description, const char *name, const char *value,
                        size_t length) {
  char *function = strndup(value, length);
  description->lacks_memory |= !function;
  if (function) {
    set(description, name,
        (floe_attr_value){FLOE_ATTR_FUNCTION, .function = &(floe_function_ref){function}});
  }
  free(function);
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription *description, const char *name,
                                const void *proto, size_t length, TF_Status *status) {
  report_parse(status, floe_draft_decode_shapes(description->draft, name,
                                                &(floe_bytes){proto, length}, 1, false));
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *description, const char *name,
                                    const void *const *protos, const size_t *lengths, int count,
                                    TF_Status *status) {
  floe_bytes *messages = new_array(count_of(count), sizeof *messages);
  if (!check_memory(status, messages)) {
    return;
  }
  for (int i = 0; i < count; i++) {
    messages[i] = (floe_bytes){protos[i], lengths[i]};
  }
  report_parse(status,
               floe_draft_decode_shapes(description->draft, name, messages, count_of(count), true));
  free(messages);
}

void TF_SetAttrTensor(TF_OperationDescription *description, const char *name, TF_Tensor *value,
                      TF_Status *status) {
  floe_tensor *lent = lend_tensor(value, status);
  if (lent) {
    set(description, name, (floe_attr_value){FLOE_ATTR_TENSOR, .tensor = lent});
  }
  floe_tensor_release(lent);
}

void TF_SetAttrTensorList(TF_OperationDescription *description, const char *name,
                          TF_Tensor *const *values, int count, TF_Status *status) {
  floe_attr_value *items = new_list(description, count);
  if (!check_memory(status, items)) {
    return;
  }
  size_t lent = 0;
  succeed(status);
  while (lent < count_of(count) && (items[lent].tensor = lend_tensor(values[lent], status))) {
    items[lent++].kind = FLOE_ATTR_TENSOR;
  }
  if (lent == count_of(count)) {
    set(description, name, (floe_attr_value){FLOE_ATTR_LIST, .list = {items, lent}});
  }
  for (size_t i = 0; i < lent; i++) {
    floe_tensor_release(items[i].tensor);
  }
  free(items);
}

void TF_SetAttrValueProto(TF_OperationDescription *description, const char *name, const void *proto,
                          size_t length, TF_Status *status) {
  report_parse(status, floe_draft_decode(description->draft, name, (floe_bytes){proto, length}));
}

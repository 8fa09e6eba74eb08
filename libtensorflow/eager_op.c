// Describing an op in eager mode, and running it.

#include "shell.h"

// Most ops have no more operands, and no more results, than this.
#define FEW 8

// Three lists with the same capacity, which start in the op's own memory.
typedef struct {
  TFE_TensorHandle **handles; // Retained.
  floe_tensor **tensors;      // Of each handle.
  size_t *lengths;            // How many operands each call that added some has added.
} operand_lists;

struct TFE_Op {
  TF_OperationDescription description;
  TFE_Context *context;
  operand_lists operands;
  size_t operand_count;
  size_t length_count;
  size_t capacity;
  TFE_TensorHandle *few_handles[FEW];
  floe_tensor *few_tensors[FEW];
  size_t few_lengths[FEW];
};

static void clear_operands(TFE_Op *op) {
  for (size_t i = 0; i < op->operand_count; i++) {
    TFE_DeleteTensorHandle(op->operands.handles[i]);
  }
  op->operand_count = 0;
  op->length_count = 0;
}

static void free_lists(operand_lists lists) {
  free(lists.handles);
  free(lists.tensors);
  free(lists.lengths);
}

// Makes room for `count` more operands, and one more length.
static bool reserve_operands(TFE_Op *op, size_t count, TF_Status *status) {
  if (op->operand_count + count <= op->capacity && op->length_count < op->capacity) {
    return true;
  }
  size_t capacity = 2 * op->capacity + count;
  operand_lists grown = {calloc(capacity, sizeof(TFE_TensorHandle *)),
                         calloc(capacity, sizeof(floe_tensor *)), calloc(capacity, sizeof(size_t))};
  if (!grown.handles || !grown.tensors || !grown.lengths) {
    free_lists(grown);
    return check_memory(status, NULL);
  }
  memcpy(grown.handles, op->operands.handles, op->operand_count * sizeof(TFE_TensorHandle *));
  memcpy(grown.tensors, op->operands.tensors, op->operand_count * sizeof(floe_tensor *));
  memcpy(grown.lengths, op->operands.lengths, op->length_count * sizeof(size_t));
  if (op->capacity > FEW) {
    free_lists(op->operands);
  }
  op->operands = grown;
  op->capacity = capacity;
  return true;
}

void TFE_OpReset(TFE_Op *op, const char *name, const char *device, TF_Status *status) {
  if (!op) {
    fail(status, TF_INVALID_ARGUMENT, "the op is NULL");
    return;
  }
  if (!report(status, floe_eager_check_op(op->context->eager, name))) {
    return;
  }
  floe_draft *draft = floe_draft_create(name);
  if (!check_memory(status, draft)) {
    return;
  }
  clear_operands(op);
  floe_draft_destroy(op->description.draft);
  free(op->description.device);
  op->description = (TF_OperationDescription){draft};
  if (device) {
    TFE_OpSetDevice(op, device, status);
  }
}

TFE_Op *TFE_NewOp(TFE_Context *context, const char *name, TF_Status *status) {
  TFE_Op *op = malloc(sizeof *op);
  if (!check_memory(status, op)) {
    return NULL;
  }
  *op = (TFE_Op){.context = context, .capacity = FEW};
  op->operands = (operand_lists){op->few_handles, op->few_tensors, op->few_lengths};
  TFE_OpReset(op, name, NULL, status);
  if (!op->description.draft) {
    free(op);
    return NULL;
  }
  return op;
}

void TFE_DeleteOp(TFE_Op *op) {
  if (!op) {
    return;
  }
  clear_operands(op);
  if (op->capacity > FEW) {
    free_lists(op->operands);
  }
  floe_draft_destroy(op->description.draft);
  free(op->description.device);
  free(op);
}

const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status) {
  return floe_draft_contents(op->description.draft).name;
}

TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status) {
  return op->context;
}

// As with soft placement, an op runs on the CPU whichever device it asks for.
void TFE_OpSetDevice(TFE_Op *op, const char *device, TF_Status *status) {
  TF_SetDevice(&op->description, device ? device : "");
  succeed(status);
}

const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status) {
  return op->description.device ? op->description.device : "";
}

void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int count, TF_Status *status) {
  for (int i = 0; i < count; i++) {
    if (!inputs[i]) {
      fail(status, TF_INVALID_ARGUMENT, "the handle is NULL");
      return;
    }
  }
  if (!reserve_operands(op, count_of(count), status)) {
    return;
  }
  for (int i = 0; i < count; i++) {
    inputs[i]->references++;
    op->operands.handles[op->operand_count] = inputs[i];
    op->operands.tensors[op->operand_count++] = inputs[i]->tensor;
  }
  op->operands.lengths[op->length_count++] = count_of(count);
  succeed(status);
}

void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status) {
  TFE_OpAddInputList(op, &input, 1, status);
}

int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status) {
  return (int)op->operand_count;
}

TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index, TF_Status *status) {
  if (index < 0 || (size_t)index >= op->operand_count) {
    fail(status, TF_INVALID_ARGUMENT, "the op has no input %d", index);
    return NULL;
  }
  return op->operands.handles[index];
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context *context, const char *op, const char *name,
                                  unsigned char *is_list, TF_Status *status) {
  floe_attr_kind kind = FLOE_ATTR_NONE;
  bool lists = false;
  if (report(status, floe_eager_attr_kind(context->eager, op, name, &kind, &lists))) {
    *is_list = lists;
  }
  return attr_type_of(kind);
}

TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *name, unsigned char *is_list,
                              TF_Status *status) {
  return TFE_OpNameGetAttrType(op->context, TFE_OpGetName(op, status), name, is_list, status);
}

void TFE_OpSetAttrString(TFE_Op *op, const char *name, const void *value, size_t length) {
  TF_SetAttrString(&op->description, name, value, length);
}

void TFE_OpSetAttrInt(TFE_Op *op, const char *name, int64_t value) {
  TF_SetAttrInt(&op->description, name, value);
}

void TFE_OpSetAttrFloat(TFE_Op *op, const char *name, float value) {
  TF_SetAttrFloat(&op->description, name, value);
}

void TFE_OpSetAttrBool(TFE_Op *op, const char *name, unsigned char value) {
  TF_SetAttrBool(&op->description, name, value);
}

void TFE_OpSetAttrType(TFE_Op *op, const char *name, TF_DataType value) {
  TF_SetAttrType(&op->description, name, value);
}

void TFE_OpSetAttrShape(TFE_Op *op, const char *name, const int64_t *dims, int num_dims,
                        TF_Status *status) {
  TF_SetAttrShape(&op->description, name, dims, num_dims);
  succeed(status);
}

void TFE_OpSetAttrFunction(TFE_Op *op, const char *name, const TFE_Op *value) {
  floe_function_ref function = floe_draft_contents(value->description.draft);
  floe_draft_set(op->description.draft, name,
                 &(floe_attr_value){FLOE_ATTR_FUNCTION, .function = &function});
}

void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *name, const char *value, size_t length) {
  TF_SetAttrFuncName(&op->description, name, value, length);
}

void TFE_OpSetAttrTensor(TFE_Op *op, const char *name, TF_Tensor *value, TF_Status *status) {
  TF_SetAttrTensor(&op->description, name, value, status);
}

void TFE_OpSetAttrStringList(TFE_Op *op, const char *name, const void *const *values,
                             const size_t *lengths, int count) {
  TF_SetAttrStringList(&op->description, name, values, lengths, count);
}

void TFE_OpSetAttrIntList(TFE_Op *op, const char *name, const int64_t *values, int count) {
  TF_SetAttrIntList(&op->description, name, values, count);
}

void TFE_OpSetAttrFloatList(TFE_Op *op, const char *name, const float *values, int count) {
  TF_SetAttrFloatList(&op->description, name, values, count);
}

void TFE_OpSetAttrBoolList(TFE_Op *op, const char *name, const unsigned char *values, int count) {
  TF_SetAttrBoolList(&op->description, name, values, count);
}

void TFE_OpSetAttrTypeList(TFE_Op *op, const char *name, const TF_DataType *values, int count) {
  TF_SetAttrTypeList(&op->description, name, values, count);
}

void TFE_OpSetAttrShapeList(TFE_Op *op, const char *name, const int64_t **dims, const int *num_dims,
                            int count, TF_Status *status) {
  TF_SetAttrShapeList(&op->description, name, dims, num_dims, count);
  succeed(status);
}

void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *name, const TFE_Op **values, int count) {
  floe_function_ref *functions = new_array(count_of(count), sizeof *functions);
  floe_attr_value *items = functions ? new_list(&op->description, count) : NULL;
  op->description.lacks_memory |= !functions;
  for (int i = 0; items && i < count; i++) {
    functions[i] = floe_draft_contents(values[i]->description.draft);
    items[i] = (floe_attr_value){FLOE_ATTR_FUNCTION, .function = &functions[i]};
  }
  set_list(&op->description, name, items, count);
  free(functions);
}

static floe_eager_call call_of(const TFE_Op *op) {
  return (floe_eager_call){op->description.draft, op->operands.tensors, op->operand_count,
                           op->operands.lengths, op->length_count};
}

static int argument_length(TFE_Op *op, bool is_output, const char *name, TF_Status *status) {
  floe_eager_call call = call_of(op);
  int length;
  floe_status result =
      floe_eager_argument_length(op->context->eager, &call, is_output, name, &length);
  return report(status, result) ? length : -1;
}

int TFE_OpGetInputLength(TFE_Op *op, const char *name, TF_Status *status) {
  return argument_length(op, false, name, status);
}

int TFE_OpGetOutputLength(TFE_Op *op, const char *name, TF_Status *status) {
  return argument_length(op, true, name, status);
}

// Takes over the tensors, even on failure.
static bool wrap_results(floe_tensor **tensors, size_t count, TFE_TensorHandle **results,
                         TF_Status *status) {
  bool has_all = true;
  for (size_t i = 0; i < count; i++) {
    results[i] = new_handle(tensors[i], NULL, status);
    has_all &= results[i] != NULL;
  }
  for (size_t i = 0; !has_all && i < count; i++) {
    TFE_DeleteTensorHandle(results[i]);
    results[i] = NULL;
  }
  return has_all;
}

void TFE_Execute(TFE_Op *op, TFE_TensorHandle **results, int *num_results, TF_Status *status) {
  floe_eager_call call = call_of(op);
  size_t count = count_of(*num_results);
  floe_tensor *few[FEW];
  floe_tensor **tensors = count <= FEW ? few : new_array(count, sizeof(floe_tensor *));
  if (check_memory(status, op->description.lacks_memory ? NULL : tensors) &&
      report(status, floe_eager_run(op->context->eager, &call, tensors, &count)) &&
      wrap_results(tensors, count, results, status)) {
    *num_results = (int)count;
    clear_operands(op);
  }
  if (tensors != few) {
    free(tensors);
  }
}

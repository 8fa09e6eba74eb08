// Ops that are run one at a time.

#include "tour.h"

static TFE_Context *context;

static TFE_TensorHandle *to_handle(TF_Tensor *tensor) {
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  CHECK();
  TF_DeleteTensor(tensor);
  return handle;
}

static void show_handle(const char *what, TFE_TensorHandle *handle) {
  show_tensor(what, handle ? TFE_TensorHandleResolve(handle, status) : NULL);
  TFE_DeleteTensorHandle(handle);
}

// The operands end with NULL.
#define NEW_OP(name, ...) new_op(name, (TFE_TensorHandle *[]){__VA_ARGS__, NULL})
static TFE_Op *new_op(const char *name, TFE_TensorHandle *const *operands) {
  TFE_Op *op = TFE_NewOp(context, name, status);
  for (; *operands; operands++) {
    TFE_OpAddInput(op, *operands, status);
  }
  CHECK();
  return op;
}

// Deletes the op, and gives its one result, if it has any.
static TFE_TensorHandle *execute(TFE_Op *op) {
  TFE_TensorHandle *result = NULL;
  TFE_Execute(op, &result, &(int){1}, status);
  TFE_DeleteOp(op);
  return result;
}

static void open_context(void) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, "\x10\x01", 2, status);
  TFE_ContextOptionsSetAsync(options, false);
  TFE_ContextOptionsSetDevicePlacementPolicy(options, TFE_DEVICE_PLACEMENT_WARN);
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  SHOW_NUMBER(TFE_ContextGetDevicePlacementPolicy(context));
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context, TFE_DEVICE_PLACEMENT_SILENT);
  SHOW_NUMBER(TFE_ContextGetDevicePlacementPolicy(context));
  TF_DeviceList *devices = TFE_ContextListDevices(context, status);
  SHOW_TEXT(TF_DeviceListName(devices, 0, status));
  TF_DeleteDeviceList(devices);
  TF_Buffer *metadata = TF_NewBuffer();
  TFE_ContextSetLogDevicePlacement(context, false, status);
  TFE_ContextEnableRunMetadata(context);
  TFE_ContextStartStep(context);
  TFE_ContextEndStep(context);
  TFE_ContextExportRunMetadata(context, metadata, status);
  TFE_ContextDisableRunMetadata(context);
  show_buffer("metadata", metadata);
  TFE_DeleteExecutor(NULL);
}

static void handles(TFE_TensorHandle *x) {
  SHOW_NUMBER(TFE_TensorHandleDataType(x));
  SHOW_NUMBER(TFE_TensorHandleNumDims(x, status));
  SHOW_NUMBER(TFE_TensorHandleNumElements(x, status));
  SHOW_NUMBER(TFE_TensorHandleDim(x, 0, status));
  SHOW_TEXT(TFE_TensorHandleDeviceName(x, status));
  SHOW_TEXT(TFE_TensorHandleBackingDeviceName(x, status));
  show_handle("shared", TFE_TensorHandleCopySharingTensor(x, status));
  show_handle("copied", TFE_TensorHandleCopyToDevice(x, context, "CPU:0", status));
  show_handle("no GPU", TFE_TensorHandleCopyToDevice(x, context, "GPU:0", status));
  TFE_TensorDebugInfo *info = TFE_TensorHandleTensorDebugInfo(x, status);
  SHOW_NUMBER(TFE_TensorDebugInfoOnDeviceNumDims(info));
  SHOW_NUMBER(TFE_TensorDebugInfoOnDeviceDim(info, 0));
  TFE_DeleteTensorDebugInfo(info);
}

static void lists(TFE_TensorHandle *x) {
  unsigned char is_list;
  TFE_Op *op = NEW_OP("Neg", NULL);
  TFE_OpReset(op, "Pack", "", status);
  TFE_OpAddInputList(op, (TFE_TensorHandle *[]){x, x, x}, 3, status);
  TFE_OpSetAttrInt(op, "axis", 1);
  TFE_OpSetDevice(op, "/job:localhost/replica:0/task:0/device:CPU:0", status);
  SHOW_TEXT(TFE_OpGetName(op, status));
  SHOW_TEXT(TFE_OpGetDevice(op, status));
  SHOW_NUMBER(TFE_OpGetContext(op, status) == context);
  SHOW_NUMBER(TFE_OpGetFlatInputCount(op, status));
  SHOW_NUMBER(TFE_OpGetFlatInput(op, 2, status) == x);
  SHOW_NUMBER(TFE_OpGetInputLength(op, "values", status));
  SHOW_NUMBER(TFE_OpGetOutputLength(op, "output", status));
  SHOW_NUMBER(TFE_OpGetAttrType(op, "axis", &is_list, status));
  SHOW_NUMBER(TFE_OpNameGetAttrType(context, "Conv2D", "strides", &is_list, status));
  SHOW_NUMBER(is_list);
  show_handle("packed", execute(op));
}

static void attributes(TFE_TensorHandle *x) {
  TFE_Op *op = NEW_OP("Cast", x);
  TFE_OpSetAttrType(op, "DstT", TF_INT32);
  TFE_OpSetAttrBool(op, "Truncate", false);
  show_handle("cast", execute(op));
  op = NEW_OP("Neg", x);
  TFE_OpSetAttrType(op, "T", TF_INT32);
  show_handle("the operand's type wins", execute(op));
  op = NEW_OP("LeakyRelu", x);
  TFE_OpSetAttrFloat(op, "alpha", 0.5F);
  show_handle("leaky", execute(op));
  op = NEW_OP("AsString", x);
  TFE_OpSetAttrInt(op, "width", 10);
  TFE_OpSetAttrString(op, "fill", "0", 1);
  show_handle("as text", execute(op));
  op = NEW_OP("Bucketize", x);
  TFE_OpSetAttrFloatList(op, "boundaries", (float[]){0, 1}, 2);
  show_handle("buckets", execute(op));
  op = NEW_OP("Const", NULL);
  TF_Tensor *value = new_pair(8, 9);
  TFE_OpSetAttrTensor(op, "value", value, status);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TF_DeleteTensor(value);
  TFE_OpSetAttrIntList(op, "_ints", DIMS(1), 1);
  TFE_OpSetAttrBoolList(op, "_bools", (unsigned char[]){1}, 1);
  TFE_OpSetAttrStringList(op, "_strings", (const void *[]){"a"}, (size_t[]){1}, 1);
  TFE_OpSetAttrShapeList(op, "_shapes", (const int64_t *[]){DIMS(2)}, (int[]){1}, 1, status);
  show_handle("constant", execute(op));
}

static void failures(TFE_TensorHandle *x) {
  SHOW_NUMBER(TFE_NewOp(context, "Missing", status) != NULL);
  show_code("no such op");
  show_handle("no matrices", execute(NEW_OP("MatMul", x, x)));
  show_handle("one operand", execute(NEW_OP("Mul", x)));
}

static void variable(TFE_TensorHandle *x) {
  TFE_Op *op = NEW_OP("VarHandleOp", NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", DIMS(2), 1, status);
  TFE_OpSetAttrString(op, "shared_name", "v", 1);
  TFE_TensorHandle *handle = execute(op);
  execute(NEW_OP("AssignVariableOp", handle, x));
  execute(NEW_OP("AssignAddVariableOp", handle, x));
  TFE_ContextClearCaches(context);
  op = NEW_OP("ReadVariableOp", handle);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  show_handle("variable", execute(op));
  TFE_DeleteTensorHandle(handle);
}

// Finishes an op that takes a list of operands and a function.
static void show_call(TFE_Op *op, TFE_TensorHandle *x) {
  TFE_OpAddInputList(op, &x, 1, status);
  TFE_OpSetAttrTypeList(op, "Tout", (TF_DataType[]){TF_FLOAT}, 1);
  show_handle("call", execute(op));
}

static void functions(TFE_TensorHandle *x) {
  TF_Function *twice = new_twice();
  TF_Buffer *function_def = TF_NewBuffer();
  TFE_ContextAddFunction(context, twice, status);
  show_handle("twice", execute(NEW_OP("twice", x)));
  TFE_ContextRemoveFunction(context, "twice", status);
  SHOW_NUMBER(TFE_ContextHasFunction(context, "twice"));
  TF_FunctionToFunctionDef(twice, function_def, status);
  TFE_ContextAddFunctionDef(context, function_def->data, function_def->length, status);
  TF_DeleteBuffer(function_def);
  TF_DeleteFunction(twice);

  TFE_Op *callee = NEW_OP("twice", NULL);
  TFE_Op *op = NEW_OP("PartitionedCall", NULL);
  TFE_OpSetAttrFunctionName(op, "f", "twice", 5);
  show_call(op, x);
  op = NEW_OP("PartitionedCall", NULL);
  TFE_OpSetAttrFunction(op, "f", callee);
  show_call(op, x);

  TFE_TensorHandle *branch = execute(NEW_OP("Rank", x));
  op = NEW_OP("Case", branch);
  TFE_OpSetAttrFunctionList(op, "branches", (const TFE_Op *[]){callee, callee}, 2);
  show_call(op, x);
  TFE_DeleteTensorHandle(branch);
  TFE_DeleteOp(callee);
}

void tour_eager(void) {
  open_context();
  TFE_TensorHandle *x = to_handle(new_pair(-1.5F, 2));
  handles(x);
  lists(x);
  attributes(x);
  failures(x);
  variable(x);
  functions(x);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteContext(context);
}

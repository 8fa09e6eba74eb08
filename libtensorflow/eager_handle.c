// The tensors of eager mode.

#include "shell.h"

TFE_TensorHandle *new_handle(floe_tensor *tensor, tensor_memory *memory, TF_Status *status) {
  TFE_TensorHandle *handle = malloc(sizeof *handle);
  if (!check_memory(status, handle)) {
    floe_tensor_release(tensor);
    return NULL;
  }
  atomic_init(&handle->references, 1);
  handle->tensor = tensor;
  handle->memory = retain_memory(memory);
  return handle;
}

// Strings are copied, so their handle has no use for the tensor's memory.
TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *tensor, TF_Status *status) {
  floe_tensor *lent = lend_tensor(tensor, status);
  if (!lent) {
    return NULL;
  }
  bool is_shared = floe_tensor_data(lent) == tensor->memory->data;
  return new_handle(lent, is_shared ? tensor->memory : NULL, status);
}

void TFE_DeleteTensorHandle(TFE_TensorHandle *handle) {
  if (handle && --handle->references == 0) {
    floe_tensor_release(handle->tensor);
    release_memory(handle->memory);
    free(handle);
  }
}

static bool check_handle(const TFE_TensorHandle *handle, TF_Status *status) {
  if (!handle) {
    fail(status, TF_INVALID_ARGUMENT, "the handle is NULL");
    return false;
  }
  succeed(status);
  return true;
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *handle) {
  return (TF_DataType)floe_tensor_dtype(handle->tensor);
}

int TFE_TensorHandleNumDims(TFE_TensorHandle *handle, TF_Status *status) {
  return check_handle(handle, status) ? floe_tensor_rank(handle->tensor) : -1;
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *handle, TF_Status *status) {
  return check_handle(handle, status) ? floe_tensor_count(handle->tensor) : -1;
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle *handle, int axis, TF_Status *status) {
  if (!check_handle(handle, status)) {
    return -1;
  }
  if (axis < 0 || axis >= floe_tensor_rank(handle->tensor)) {
    fail(status, TF_INVALID_ARGUMENT, "the tensor has no axis %d", axis);
    return -1;
  }
  return floe_tensor_dims(handle->tensor)[axis];
}

const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *handle, TF_Status *status) {
  return check_handle(handle, status) ? CPU_DEVICE : NULL;
}

const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *handle, TF_Status *status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *handle, TF_Status *status) {
  if (!check_handle(handle, status)) {
    return NULL;
  }
  handle->references++;
  return handle;
}

TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *handle, TF_Status *status) {
  if (!check_handle(handle, status)) {
    return NULL;
  }
  if (!handle->memory) {
    return adopt_tensor(floe_tensor_share(handle->tensor), false, status);
  }
  TF_Tensor *tensor = tensor_over(handle->memory, handle->tensor);
  check_memory(status, tensor);
  return tensor;
}

TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *handle, TFE_Context *context,
                                               const char *device, TF_Status *status) {
  if (device && *device && !strcasestr(device, "CPU:0")) {
    fail(status, TF_INVALID_ARGUMENT, "there is no device '%s': floe has only the CPU", device);
    return NULL;
  }
  return TFE_TensorHandleCopySharingTensor(handle, status);
}

// A tensor has the same shape on its device, so a TFE_TensorDebugInfo is just its handle.
TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *handle, TF_Status *status) {
  return (TFE_TensorDebugInfo *)TFE_TensorHandleCopySharingTensor(handle, status);
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *info) {
  TFE_DeleteTensorHandle((TFE_TensorHandle *)info);
}

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *info) {
  return TFE_TensorHandleNumDims((TFE_TensorHandle *)info, NULL);
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *info, int axis) {
  return TFE_TensorHandleDim((TFE_TensorHandle *)info, axis, NULL);
}

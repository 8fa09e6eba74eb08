// There is one device, the CPU.

#include "shell.h"

// What TensorFlow reports for a CPU, whatever the machine has.
#define CPU_MEMORY_BYTES (INT64_C(256) << 20)

struct TF_DeviceList {
  int count;
};

TF_DeviceList *list_devices(TF_Status *status) {
  static TF_DeviceList only = {1};
  succeed(status);
  return &only;
}

void TF_DeleteDeviceList(TF_DeviceList *list) {
}

int TF_DeviceListCount(const TF_DeviceList *list) {
  return list->count;
}

static bool check_index(const TF_DeviceList *list, int index, TF_Status *status) {
  if (!list || index < 0 || index >= list->count) {
    fail(status, TF_INVALID_ARGUMENT, "there is no device %d", index);
    return false;
  }
  succeed(status);
  return true;
}

const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status) {
  return check_index(list, index, status) ? CPU_DEVICE : NULL;
}

const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status) {
  return check_index(list, index, status) ? "CPU" : NULL;
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status) {
  return check_index(list, index, status) ? CPU_MEMORY_BYTES : -1;
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status) {
  return check_index(list, index, status);
}

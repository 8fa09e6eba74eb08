#include "shell.h"

static void free_data(void *data, size_t length) {
  (void)length;
  free(data);
}

TF_Buffer *TF_NewBuffer(void) {
  return calloc(1, sizeof(TF_Buffer));
}

TF_Buffer *TF_NewBufferFromString(const void *data, size_t length) {
  TF_Buffer *buffer = TF_NewBuffer();
  void *copy = new_array(length, 1);
  if (!buffer || !copy) {
    free(buffer);
    free(copy);
    return NULL;
  }
  if (length) {
    memcpy(copy, data, length);
  }
  *buffer = (TF_Buffer){copy, length, free_data};
  return buffer;
}

void TF_DeleteBuffer(TF_Buffer *buffer) {
  if (buffer && buffer->data_deallocator) {
    buffer->data_deallocator((void *)buffer->data, buffer->length);
  }
  free(buffer);
}

TF_Buffer TF_GetBuffer(TF_Buffer *buffer) {
  return *buffer;
}

floe_bytes buffer_bytes(const TF_Buffer *buffer) {
  return buffer ? (floe_bytes){buffer->data, buffer->length} : (floe_bytes){0};
}

void fill_buffer(TF_Buffer *buffer, floe_status result, const floe_bytes *message,
                 TF_Status *status) {
  if (!report(status, result)) {
    return;
  }
  if (!buffer || buffer->data) {
    free((void *)message->data);
    fail(status, TF_INVALID_ARGUMENT, "the buffer for a result must be an empty one");
    return;
  }
  *buffer = (TF_Buffer){message->data, message->size, free_data};
}

TF_Buffer *new_buffer(floe_status result, const floe_bytes *message, TF_Status *status) {
  TF_Buffer *buffer = result ? NULL : TF_NewBuffer();
  fill_buffer(buffer, result, message, status);
  return buffer;
}

bool copy_to_buffer(TF_Buffer *buffer, floe_bytes message, TF_Status *status) {
  TF_Buffer *copy = TF_NewBufferFromString(message.data, message.size);
  bool is_done = check_memory(status, copy) && buffer && !buffer->data;
  if (copy) {
    fill_buffer(buffer, FLOE_OK, &(floe_bytes){copy->data, copy->length}, status);
  }
  free(copy);
  return is_done;
}

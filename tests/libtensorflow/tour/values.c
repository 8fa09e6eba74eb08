// Statuses, buffers, strings, tensors and checkpoints.

#include <errno.h>

#include "tour.h"

static void show_payload(const char *key, const char *value, void *capture) {
  printf("payload %s = %s\n", key, value);
}

static void statuses_and_buffers(void) {
  SHOW_NUMBER(TF_Version()[0] - '0');
  SHOW_TEXT(TF_Message(status));
  TF_SetStatus(status, TF_ABORTED, "stop");
  TF_SetPayload(status, "key", "value");
  TF_ForEachPayload(status, show_payload, NULL);
  SHOW_TEXT(TF_Message(status));
  show_code("set");
  TF_SetStatusFromIOError(status, ENOENT, "file");
  show_code("ENOENT");
  TF_SetStatusFromIOError(status, EACCES, "file");
  show_code("EACCES");
  TF_Buffer *buffer = TF_NewBufferFromString("abc", 3);
  SHOW_NUMBER(TF_GetBuffer(buffer).length);
  show_buffer("copied", buffer);
  show_buffer("new", TF_NewBuffer());
  for (int dtype = TF_FLOAT; dtype <= TF_UINT64; dtype++) {
    printf("%zu%c", TF_DataTypeSize((TF_DataType)dtype), dtype < TF_UINT64 ? ' ' : '\n');
  }
}

static void show_string(const TF_TString *string) {
  printf("form %d, room for %zu: '%.*s'\n", (int)TF_StringGetType(string),
         TF_StringGetCapacity(string), (int)TF_StringGetSize(string),
         TF_StringGetDataPointer(string));
}

static void strings(void) {
  const char *letters = "abcdefghijklmnopqrstuvwxyz";
  TF_TString string;
  TF_StringInit(&string);
  show_string(&string);
  TF_StringCopy(&string, letters, 22);
  show_string(&string);
  TF_StringCopy(&string, letters, 23);
  show_string(&string);
  TF_TString_AppendN(&string, letters, 26);
  show_string(&string);
  TF_StringAssignView(&string, letters, 5);
  show_string(&string);
  TF_TString_Resize(&string, 30, '.');
  show_string(&string);
  TF_StringDealloc(&string);
}

static void note_release(void *data, size_t length, void *argument) {
  printf("released %zu bytes of %s\n", length, (const char *)argument);
}

static void tensors(void) {
  _Alignas(64) float values[] = {1, 2, 3, 4, 5, 6};
  TF_Tensor *lent = TF_NewTensor(TF_FLOAT, DIMS(2, 3), 2, values, 24, note_release, "aligned");
  SHOW_NUMBER(TF_TensorData(lent) == values);
  SHOW_NUMBER(TF_TensorByteSize(lent));
  SHOW_NUMBER(TF_TensorIsAligned(lent));
  SHOW_NUMBER(TF_TensorDefaultAlignment());
  SHOW_NUMBER(TF_TensorMaybeMove(lent) != NULL);
  TF_SetShape(lent, DIMS(3, 2), 2);
  TF_Tensor *cast = new_scalar(0);
  TF_TensorBitcastFrom(lent, TF_INT32, cast, DIMS(5), 1, status);
  show_code("cast to another size");
  TF_TensorBitcastFrom(lent, TF_INT32, cast, DIMS(6), 1, status);
  show_tensor("lent", lent);
  show_tensor("cast", cast);
  show_tensor("odd", TF_NewTensor(TF_FLOAT, DIMS(2), 1, values + 1, 8, note_release, "odd"));
  show_tensor("short", TF_NewTensor(TF_FLOAT, DIMS(7), 1, values, 24, note_release, "short"));
  show_tensor("empty", TF_AllocateTensor(TF_FLOAT, DIMS(0, 3), 2, 0));
  show_tensor("moved", TF_TensorMaybeMove(new_pair(1, 2)));

  TF_Buffer *proto = TF_NewBufferFromString("\x08\x03\x12\x04\x12\x02\x08\x03\x3a\x01\x07", 11);
  TF_Tensor *decoded = new_scalar(0);
  TF_TensorFromProto(proto, decoded, status);
  show_tensor("decoded", decoded);
  TF_DeleteBuffer(proto);
}

static void checkpoints(void) {
  SHOW_NUMBER(TF_NewCheckpointReader("tests/none", status) != NULL);
  show_code("no checkpoint");
  TF_CheckpointReader *reader =
      TF_NewCheckpointReader("tests/models/checkpoint_with_optimizer/model/model.ckpt-7", status);
  CHECK();
  SHOW_NUMBER(TF_CheckpointReaderHasTensor(reader, "none"));
  for (int i = 0; i < TF_CheckpointReaderSize(reader); i++) {
    const char *name = TF_CheckpointReaderGetVariable(reader, i);
    int rank = TF_CheckpointReaderGetVariableNumDims(reader, name);
    int64_t dims[4] = {0};
    TF_CheckpointReaderGetVariableShape(reader, name, dims, rank, status);
    printf("%d %" PRId64 " ", (int)TF_CheckpointReaderGetVariableDataType(reader, name), dims[0]);
    show_tensor(name, TF_CheckpointReaderGetTensor(reader, name, status));
  }
  TF_DeleteCheckpointReader(reader);
}

void tour_values(void) {
  statuses_and_buffers();
  strings();
  tensors();
  checkpoints();
}

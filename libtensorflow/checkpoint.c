// Reading a checkpoint. A TF_CheckpointReader is a floe_checkpoint_reader.

#include "shell.h"

static floe_tensor_specs list_of(TF_CheckpointReader *reader) {
  return floe_checkpoint_reader_list((floe_checkpoint_reader *)reader);
}

// NULL where there is none.
static const floe_tensor_spec *find_tensor(TF_CheckpointReader *reader, const char *name) {
  floe_tensor_specs specs = list_of(reader);
  for (size_t i = 0; i < specs.count; i++) {
    if (strcmp(specs.items[i].key, name) == 0) {
      return &specs.items[i];
    }
  }
  return NULL;
}

TF_CheckpointReader *TF_NewCheckpointReader(const char *prefix, TF_Status *status) {
  floe_checkpoint_reader *reader;
  bool is_open = report(status, floe_checkpoint_reader_open(prefix, &reader));
  return is_open ? (TF_CheckpointReader *)reader : NULL;
}

void TF_DeleteCheckpointReader(TF_CheckpointReader *reader) {
  floe_checkpoint_reader_destroy((floe_checkpoint_reader *)reader);
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name) {
  return find_tensor(reader, name) != NULL;
}

int TF_CheckpointReaderSize(TF_CheckpointReader *reader) {
  return (int)list_of(reader).count;
}

const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index) {
  floe_tensor_specs specs = list_of(reader);
  return index >= 0 && (size_t)index < specs.count ? specs.items[index].key : NULL;
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader, const char *name) {
  const floe_tensor_spec *spec = find_tensor(reader, name);
  return (TF_DataType)(spec ? spec->dtype : FLOE_NO_TYPE);
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader, const char *name) {
  const floe_tensor_spec *spec = find_tensor(reader, name);
  return spec ? spec->rank : -1;
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader, const char *name,
                                         int64_t *dims, int num_dims, TF_Status *status) {
  const floe_tensor_spec *spec = find_tensor(reader, name);
  if (!spec || spec->rank != num_dims) {
    fail(status, TF_INVALID_ARGUMENT, "the checkpoint has no '%s' of rank %d", name, num_dims);
    return;
  }
  for (int axis = 0; axis < num_dims; axis++) {
    dims[axis] = spec->dims[axis];
  }
  succeed(status);
}

TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader, const char *name,
                                        TF_Status *status) {
  floe_tensor *tensor;
  floe_status result = floe_checkpoint_reader_read((floe_checkpoint_reader *)reader, name, &tensor);
  return report(status, result) ? adopt_tensor(tensor, true, status) : NULL;
}

// The part of TensorFlow's experimental API that floe provides.

#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_CheckpointReader TF_CheckpointReader;

// Graphs

TF_CAPI_EXPORT const char *TF_GraphDebugString(TF_Graph *graph, size_t *length);

// Importing a GraphDef

TF_CAPI_EXPORT void
TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *options,
                                                         unsigned char on);

// Checkpoints

TF_CAPI_EXPORT TF_CheckpointReader *TF_NewCheckpointReader(const char *prefix, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteCheckpointReader(TF_CheckpointReader *reader);
TF_CAPI_EXPORT int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT int TF_CheckpointReaderSize(TF_CheckpointReader *reader);
TF_CAPI_EXPORT const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index);
TF_CAPI_EXPORT TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader,
                                                                  const char *name);
TF_CAPI_EXPORT int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader,
                                                         const char *name);
TF_CAPI_EXPORT void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader,
                                                        const char *name, int64_t *dims,
                                                        int num_dims, TF_Status *status);
TF_CAPI_EXPORT TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader,
                                                       const char *name, TF_Status *status);

// Not implemented: each of these that has a status fails with TF_UNIMPLEMENTED

TF_CAPI_EXPORT TF_Library *TF_LoadPluggableDeviceLibrary(const char *path, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library);

#ifdef __cplusplus
}
#endif

#endif

// The part of TensorFlow's experimental eager API that floe provides.

#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFE_Executor TFE_Executor;

// Contexts

TF_CAPI_EXPORT void TFE_ContextSetLogDevicePlacement(TFE_Context *context, unsigned char on,
                                                     TF_Status *status);
TF_CAPI_EXPORT void TFE_DeleteExecutor(TFE_Executor *executor);

// Ops

TF_CAPI_EXPORT void TFE_OpReset(TFE_Op *op, const char *name, const char *device,
                                TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif

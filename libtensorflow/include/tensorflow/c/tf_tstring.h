// TF_TString's functions, for languages that cannot use the inline ones.

#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

TF_CAPI_EXPORT void TF_StringInit(TF_TString *string);
TF_CAPI_EXPORT void TF_StringCopy(TF_TString *string, const char *text, size_t size);
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString *string, const char *text, size_t size);
TF_CAPI_EXPORT const char *TF_StringGetDataPointer(const TF_TString *string);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString *string);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString *string);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString *string);
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString *string);

#ifdef __cplusplus
}
#endif

#endif

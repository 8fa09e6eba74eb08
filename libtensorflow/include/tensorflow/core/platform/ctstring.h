// The element of a string tensor. Programs have these functions compiled into them, so the layout
// and the use of malloc are fixed. The lowest two bits of the first byte give the form, and the
// rest of the first field gives the size.

#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,  // The text is inside.
  TF_TSTR_LARGE = 1,  // It owns the text.
  TF_TSTR_OFFSET = 2, // The text lies at a distance from it.
  TF_TSTR_VIEW = 3,   // It borrows the text.
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum {
  TF_TString_SmallCapacity = 3 * sizeof(size_t) - 2
};

typedef struct TF_TString {
  union {
    struct {
      uint8_t size;
      char str[TF_TString_SmallCapacity + 1];
    } smll;
    struct {
      size_t size;
      size_t cap;
      char *ptr;
    } large;
    struct {
      uint32_t size;
      uint32_t offset;
      uint32_t count;
    } offset;
    struct {
      size_t size;
      const char *ptr;
    } view;
  } u;
} TF_TString;

static inline TF_TString_Type TF_TString_GetType(const TF_TString *string) {
  return (TF_TString_Type)(string->u.smll.size & TF_TSTR_TYPE_MASK);
}

static inline void TF_TString_Init(TF_TString *string) {
  memset(string, 0, sizeof *string);
}

static inline void TF_TString_Dealloc(TF_TString *string) {
  if (TF_TString_GetType(string) == TF_TSTR_LARGE) {
    free(string->u.large.ptr);
    TF_TString_Init(string);
  }
}

static inline size_t TF_TString_GetSize(const TF_TString *string) {
  switch (TF_TString_GetType(string)) {
  case TF_TSTR_SMALL:
    return string->u.smll.size >> 2;
  case TF_TSTR_OFFSET:
    return string->u.offset.size >> 2;
  default:
    return string->u.large.size >> 2;
  }
}

static inline size_t TF_TString_GetCapacity(const TF_TString *string) {
  switch (TF_TString_GetType(string)) {
  case TF_TSTR_SMALL:
    return TF_TString_SmallCapacity;
  case TF_TSTR_LARGE:
    return string->u.large.cap;
  default:
    return 0;
  }
}

static inline const char *TF_TString_GetDataPointer(const TF_TString *string) {
  switch (TF_TString_GetType(string)) {
  case TF_TSTR_SMALL:
    return string->u.smll.str;
  case TF_TSTR_LARGE:
    return string->u.large.ptr;
  case TF_TSTR_OFFSET:
    return (const char *)string + string->u.offset.offset;
  default:
    return string->u.view.ptr;
  }
}

// Makes the string own its text, keeps as much of it as fits, and ends it with a NUL. If memory is
// short, it gives NULL and changes nothing.
static inline char *TF_TString_ResizeUninitialized(TF_TString *string, size_t size) {
  size_t old_size = TF_TString_GetSize(string);
  TF_TString made;
  char *text = made.u.smll.str;
  TF_TString_Init(&made);
  if (size <= TF_TString_SmallCapacity) {
    made.u.smll.size = (uint8_t)(size << 2);
  } else if (size <= TF_TString_GetCapacity(string)) {
    string->u.large.size = size << 2 | TF_TSTR_LARGE;
    string->u.large.ptr[size] = 0;
    return string->u.large.ptr;
  } else {
    made.u.large.size = size << 2 | TF_TSTR_LARGE;
    made.u.large.cap = size | 15;
    made.u.large.ptr = text = size <= SIZE_MAX >> 2 ? (char *)malloc(made.u.large.cap + 1) : NULL;
    if (!text) {
      return NULL;
    }
  }
  if (old_size) {
    memcpy(text, TF_TString_GetDataPointer(string), old_size < size ? old_size : size);
  }
  text[size] = 0;
  TF_TString_Dealloc(string);
  *string = made;
  return (char *)TF_TString_GetDataPointer(string);
}

static inline char *TF_TString_GetMutableDataPointer(TF_TString *string) {
  return TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string));
}

static inline char *TF_TString_Resize(TF_TString *string, size_t size, char filler) {
  size_t old_size = TF_TString_GetSize(string);
  char *text = TF_TString_ResizeUninitialized(string, size);
  if (text && size > old_size) {
    memset(text + old_size, filler, size - old_size);
  }
  return text;
}

static inline void TF_TString_AppendN(TF_TString *string, const char *text, size_t size) {
  size_t old_size = TF_TString_GetSize(string);
  char *whole = TF_TString_ResizeUninitialized(string, old_size + size);
  if (whole && size) {
    memcpy(whole + old_size, text, size);
  }
}

static inline void TF_TString_Append(TF_TString *string, const TF_TString *other) {
  TF_TString_AppendN(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other));
}

static inline void TF_TString_Copy(TF_TString *string, const char *text, size_t size) {
  char *copy = TF_TString_ResizeUninitialized(string, size);
  if (copy && size) {
    memcpy(copy, text, size);
  }
}

static inline void TF_TString_AssignView(TF_TString *string, const char *text, size_t size) {
  TF_TString_Dealloc(string);
  string->u.view.size = size << 2 | TF_TSTR_VIEW;
  string->u.view.ptr = text;
}

// A string that does not own its text is assigned as a view.
static inline void TF_TString_Assign(TF_TString *string, const TF_TString *other) {
  if (string == other) {
    return;
  }
  if (TF_TString_GetCapacity(other)) {
    TF_TString_Copy(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other));
  } else {
    TF_TString_AssignView(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other));
  }
}

#endif

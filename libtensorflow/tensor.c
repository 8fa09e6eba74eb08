// TF_Tensor, and the ways between it and floe's tensors. Numbers are never copied on the way.
// Strings are, since the two lay them out differently.

#include "shell.h"

#define ALIGNMENT 64

size_t TF_DataTypeSize(TF_DataType dtype) {
  return dtype == TF_STRING ? 0 : floe_dtype_size((floe_dtype)dtype);
}

static size_t element_size(TF_DataType dtype) {
  return dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
}

// Whether `size` bytes hold a tensor of this shape.
static bool has_room(size_t size, size_t element, const int64_t *dims, int rank) {
  size_t needed = element;
  bool overflows = false;
  for (int axis = 0; axis < rank; axis++) {
    if (dims[axis] <= 0) {
      return dims[axis] == 0;
    }
    overflows |= __builtin_mul_overflow(needed, (size_t)dims[axis], &needed);
  }
  return !overflows && needed <= size;
}

tensor_memory *retain_memory(tensor_memory *memory) {
  if (memory) {
    memory->references++;
  }
  return memory;
}

void release_memory(tensor_memory *memory) {
  if (memory && --memory->references == 0) {
    if (memory->deallocator) {
      memory->deallocator(memory->data, memory->size, memory->argument);
    }
    free(memory);
  }
}

static bool set_shape(TF_Tensor *tensor, const int64_t *dims, int rank) {
  int64_t *copy = rank > 0 ? malloc((size_t)rank * sizeof *copy) : NULL;
  if (rank > 0 && !copy) {
    return false;
  }
  if (copy) {
    memcpy(copy, dims, (size_t)rank * sizeof *copy);
  }
  free(tensor->dims);
  tensor->dims = copy;
  tensor->rank = (int)count_of(rank);
  return true;
}

static TF_Tensor *share_memory(tensor_memory *memory, TF_DataType dtype, const int64_t *dims,
                               int rank) {
  TF_Tensor *tensor = calloc(1, sizeof *tensor);
  if (!tensor || !set_shape(tensor, dims, rank)) {
    free(tensor);
    return NULL;
  }
  tensor->dtype = dtype;
  tensor->memory = retain_memory(memory);
  return tensor;
}

TF_Tensor *tensor_over(tensor_memory *memory, const floe_tensor *like) {
  return share_memory(memory, (TF_DataType)floe_tensor_dtype(like), floe_tensor_dims(like),
                      floe_tensor_rank(like));
}

// Takes over what `elements` describes, even on failure.
static TF_Tensor *new_tensor(TF_DataType dtype, const int64_t *dims, int rank,
                             const tensor_memory *elements) {
  tensor_memory *memory = malloc(sizeof *memory);
  if (!memory) {
    if (elements->deallocator) {
      elements->deallocator(elements->data, elements->size, elements->argument);
    }
    return NULL;
  }
  memcpy(memory, elements, sizeof *memory);
  atomic_init(&memory->references, 1);
  bool fits = has_room(memory->size, TF_DataTypeSize(dtype), dims, rank);
  TF_Tensor *tensor = fits ? share_memory(memory, dtype, dims, rank) : NULL;
  release_memory(memory);
  return tensor;
}

TF_Tensor *TF_NewTensor(TF_DataType dtype, const int64_t *dims, int num_dims, void *data,
                        size_t length,
                        void (*deallocator)(void *data, size_t length, void *argument),
                        void *argument) {
  if (TF_DataTypeSize(dtype) == 0 || (uintptr_t)data % ALIGNMENT == 0) {
    return new_tensor(dtype, dims, num_dims,
                      &(tensor_memory){0, data, length, deallocator, argument, .is_callers = true});
  }
  // TensorFlow copies what is not aligned, and programs rely on that to free it early.
  TF_Tensor *copy = TF_AllocateTensor(dtype, dims, num_dims, length);
  if (copy) {
    memcpy(TF_TensorData(copy), data, length);
  }
  if (deallocator) {
    deallocator(data, length, argument);
  }
  return copy;
}

static void free_elements(void *data, size_t size, void *argument) {
  (void)size;
  (void)argument;
  free(data);
}

TF_Tensor *TF_AllocateTensor(TF_DataType dtype, const int64_t *dims, int num_dims, size_t length) {
  void *data;
  if (posix_memalign(&data, ALIGNMENT, length ? length : 1) != 0) {
    return NULL;
  }
  if (dtype == TF_STRING) {
    memset(data, 0, length); // Empty strings.
  }
  return new_tensor(dtype, dims, num_dims, &(tensor_memory){0, data, length, free_elements});
}

size_t TF_TensorDefaultAlignment(void) {
  return ALIGNMENT;
}

TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor) {
  return tensor->memory->references == 1 && !tensor->memory->is_callers ? tensor : NULL;
}

void TF_DeleteTensor(TF_Tensor *tensor) {
  if (tensor) {
    release_memory(tensor->memory);
    free(tensor->dims);
    free(tensor);
  }
}

TF_DataType TF_TensorType(const TF_Tensor *tensor) {
  return tensor->dtype;
}

void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims) {
  set_shape(tensor, dims, num_dims);
}

int TF_NumDims(const TF_Tensor *tensor) {
  return tensor->rank;
}

int64_t TF_Dim(const TF_Tensor *tensor, int axis) {
  return axis >= 0 && axis < tensor->rank ? tensor->dims[axis] : 0;
}

size_t TF_TensorByteSize(const TF_Tensor *tensor) {
  return tensor->memory->size;
}

void *TF_TensorData(const TF_Tensor *tensor) {
  return tensor->memory->data;
}

static int64_t count_elements(const int64_t *dims, int rank) {
  int64_t count = 1;
  for (int axis = 0; axis < rank; axis++) {
    count *= dims[axis];
  }
  return count;
}

int64_t TF_TensorElementCount(const TF_Tensor *tensor) {
  return count_elements(tensor->dims, tensor->rank);
}

bool TF_TensorIsAligned(const TF_Tensor *tensor) {
  return (uintptr_t)tensor->memory->data % ALIGNMENT == 0;
}

// Makes `tensor` a view of `memory`.
static void replace_contents(TF_Tensor *tensor, tensor_memory *memory, TF_DataType dtype,
                             const int64_t *dims, int rank, TF_Status *status) {
  if (!set_shape(tensor, dims, rank)) {
    check_memory(status, NULL);
    return;
  }
  retain_memory(memory);
  release_memory(tensor->memory);
  tensor->memory = memory;
  tensor->dtype = dtype;
  succeed(status);
}

void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType dtype, TF_Tensor *to,
                          const int64_t *dims, int num_dims, TF_Status *status) {
  int64_t size = TF_TensorElementCount(from) * (int64_t)TF_DataTypeSize(from->dtype);
  if (!TF_DataTypeSize(from->dtype) || !TF_DataTypeSize(dtype) ||
      size != count_elements(dims, num_dims) * (int64_t)TF_DataTypeSize(dtype)) {
    fail(status, TF_INVALID_ARGUMENT, "a bitcast must be between numbers that take the same bytes");
    return;
  }
  replace_contents(to, from->memory, dtype, dims, num_dims, status);
}

void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status) {
  floe_tensor *decoded;
  if (!report_parse(status, floe_tensor_decode(buffer_bytes(from), &decoded))) {
    return;
  }
  TF_Tensor *made = adopt_tensor(decoded, true, status);
  if (made) {
    replace_contents(to, made->memory, made->dtype, made->dims, made->rank, status);
  }
  TF_DeleteTensor(made);
}

static floe_tensor *copy_strings(const TF_Tensor *tensor, TF_Status *status) {
  size_t count = (size_t)TF_TensorElementCount(tensor);
  const TF_TString *strings = tensor->memory->data;
  floe_bytes *texts = new_array(count, sizeof *texts);
  floe_tensor *copy = NULL;
  if (!check_memory(status, texts)) {
    return NULL;
  }
  for (size_t i = 0; i < count; i++) {
    texts[i] =
        (floe_bytes){TF_TString_GetDataPointer(&strings[i]), TF_TString_GetSize(&strings[i])};
  }
  report(status, floe_tensor_create(FLOE_STRING, tensor->rank, tensor->dims, texts, &copy));
  free(texts);
  return copy;
}

floe_tensor *lend_tensor(const TF_Tensor *tensor, TF_Status *status) {
  if (!tensor) {
    fail(status, TF_INVALID_ARGUMENT, "a tensor is NULL");
    return NULL;
  }
  floe_dtype dtype = (floe_dtype)tensor->dtype;
  size_t element = element_size(tensor->dtype);
  const void *data = tensor->memory->data;
  if (!element) {
    fail(status, TF_UNIMPLEMENTED, "floe takes no TF_Tensor of type %s", floe_dtype_name(dtype));
    return NULL;
  }
  if (!has_room(tensor->memory->size, element, tensor->dims, tensor->rank)) {
    fail(status, TF_INVALID_ARGUMENT, "a tensor has fewer bytes than its shape needs");
    return NULL;
  }
  if (dtype == FLOE_STRING) {
    return copy_strings(tensor, status);
  }
  // A copy is aligned, and its bools are 0 or 1.
  bool needs_copy = (uintptr_t)data % element != 0 || dtype == FLOE_BOOL;
  floe_tensor *lent = NULL;
  report(status, needs_copy ? floe_tensor_create(dtype, tensor->rank, tensor->dims, data, &lent)
                            : floe_tensor_wrap(dtype, tensor->rank, tensor->dims, data, &lent));
  return lent;
}

static void free_strings(void *data, size_t size, void *argument) {
  (void)argument;
  for (size_t i = 0; i < size / sizeof(TF_TString); i++) {
    TF_TString_Dealloc((TF_TString *)data + i);
  }
  free(data);
}

static TF_Tensor *export_strings(const floe_tensor *tensor) {
  size_t count = (size_t)floe_tensor_count(tensor);
  const floe_bytes *texts = floe_tensor_data(tensor);
  TF_Tensor *made = TF_AllocateTensor(TF_STRING, floe_tensor_dims(tensor), floe_tensor_rank(tensor),
                                      count * sizeof(TF_TString));
  if (!made) {
    return NULL;
  }
  made->memory->deallocator = free_strings;
  TF_TString *strings = made->memory->data;
  for (size_t i = 0; i < count; i++) {
    TF_TString_Copy(&strings[i], texts[i].data, texts[i].size);
    if (TF_TString_GetSize(&strings[i]) != texts[i].size) {
      TF_DeleteTensor(made);
      return NULL;
    }
  }
  return made;
}

static void release_floe_tensor(void *data, size_t size, void *tensor) {
  (void)data;
  (void)size;
  floe_tensor_release(tensor);
}

TF_Tensor *adopt_tensor(floe_tensor *tensor, bool is_private, TF_Status *status) {
  TF_DataType dtype = (TF_DataType)floe_tensor_dtype(tensor);
  void *data = (void *)floe_tensor_data(tensor);
  TF_Tensor *made = NULL;
  succeed(status);
  if (dtype == TF_STRING) {
    made = export_strings(tensor);
    check_memory(status, made);
  } else if (!element_size(dtype)) {
    fail(status, TF_UNIMPLEMENTED, "floe gives no TF_Tensor of type %s",
         floe_dtype_name((floe_dtype)dtype));
  } else if (!is_private || report(status, floe_tensor_make_writable(&tensor, &data))) {
    size_t size = (size_t)floe_tensor_count(tensor) * element_size(dtype);
    made =
        new_tensor(dtype, floe_tensor_dims(tensor), floe_tensor_rank(tensor),
                   &(tensor_memory){0, data, size, release_floe_tensor, floe_tensor_share(tensor)});
    check_memory(status, made);
  }
  floe_tensor_release(tensor);
  return made;
}

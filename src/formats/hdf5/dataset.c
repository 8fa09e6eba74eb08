// Datatypes, dataspaces and layouts: from the messages that describe a tensor to the tensor.

#include "formats/hdf5/file.h"
#include "tensor/deferred.h"

enum datatype_class {
  FIXED_POINT = 0,
  FLOATING_POINT = 1,
  STRING = 3,
  OPAQUE = 5,
  ENUMERATION = 8,
  VARIABLE_LENGTH = 9,
};

enum {
  IS_BIG_ENDIAN = 1 << 0,
  IS_SIGNED = 1 << 3
};
enum {
  VARIABLE_LENGTH_KIND = 15,
  VARIABLE_LENGTH_STRING = 1
};
enum {
  NULL_DATASPACE = 2
};
enum layout_class {
  COMPACT,
  CONTIGUOUS,
  CHUNKED
};

typedef struct {
  floe_dtype dtype;
  size_t element_size; // In the file.
  bool is_in_heap;     // An element only refers to its string.
  floe_shape shape;
  size_t size; // Of all elements in the file.
} description;

static floe_dtype number_type(floe_dtype_kind kind, size_t size) {
  static const floe_dtype types[] = {FLOE_FLOAT16, FLOE_FLOAT32, FLOE_FLOAT64, FLOE_INT8,
                                     FLOE_INT16,   FLOE_INT32,   FLOE_INT64,   FLOE_UINT8,
                                     FLOE_UINT16,  FLOE_UINT32,  FLOE_UINT64};
  for (size_t i = 0; i < FLOE_COUNT(types); i++) {
    if (floe_dtype_is(types[i], kind) && floe_dtype_size(types[i]) == size) {
      return types[i];
    }
  }
  return FLOE_NO_TYPE;
}

static floe_status read_datatype(floe_hdf5_cursor message, description *self) {
  int class = (int)floe_hdf5_number(&message, 1) & 15;
  uint64_t bits = floe_hdf5_number(&message, 3);
  size_t size = self->element_size = floe_hdf5_number(&message, 4);
  if (message.is_overrun || !size) {
    return floe_hdf5_damaged("a datatype");
  }
  if (class == FIXED_POINT && !(bits & IS_BIG_ENDIAN)) {
    self->dtype = number_type(bits & IS_SIGNED ? FLOE_KIND_SIGNED : FLOE_KIND_UNSIGNED, size);
  } else if (class == FLOATING_POINT && !(bits & IS_BIG_ENDIAN)) {
    self->dtype = number_type(FLOE_KIND_FLOAT, size);
  } else if (class == OPAQUE && size == 2) {
    self->dtype = FLOE_BFLOAT16;
  } else if (class == ENUMERATION && size == 1) {
    self->dtype = FLOE_BOOL;
  } else if (class == STRING) {
    self->dtype = FLOE_STRING;
  } else if (class == VARIABLE_LENGTH && (bits & VARIABLE_LENGTH_KIND) == VARIABLE_LENGTH_STRING) {
    self->dtype = FLOE_STRING;
    self->is_in_heap = true;
  }
  if (!self->dtype) {
    return floe_fail(FLOE_UNSUPPORTED, "its elements are no little-endian numbers, nor strings");
  }
  return FLOE_OK;
}

static floe_status read_dataspace(floe_hdf5_cursor message, floe_shape *shape) {
  uint64_t version = floe_hdf5_number(&message, 1);
  uint64_t rank = floe_hdf5_number(&message, 1);
  floe_hdf5_take(&message, 1); // Flags.
  uint64_t type = floe_hdf5_number(&message, version == 1 ? 5 : 1);
  *shape = version == 2 && type == NULL_DATASPACE ? *FLOE_SHAPE(0) : *FLOE_SCALAR;
  for (uint64_t axis = 0; axis < rank; axis++) {
    uint64_t dim = floe_hdf5_length(&message);
    if (dim > INT64_MAX) {
      return floe_hdf5_damaged("a shape");
    }
    FLOE_TRY(floe_shape_append(shape, (int64_t)dim));
  }
  return floe_hdf5_finish(&message, "a shape");
}

static floe_status describe(floe_hdf5_file *file, const floe_hdf5_storage *storage,
                            description *self) {
  size_t size_in_memory;
  *self = (description){0};
  FLOE_TRY(read_datatype((floe_hdf5_cursor){file, storage->datatype}, self));
  FLOE_TRY(read_dataspace((floe_hdf5_cursor){file, storage->dataspace}, &self->shape));
  FLOE_TRY(floe_tensor_measure(self->dtype, &self->shape, &size_in_memory));
  int64_t count = floe_shape_count(&self->shape);
  self->size = (size_t)floe_dim_multiply(count, (int64_t)self->element_size);
  return FLOE_OK;
}

static floe_status read_strings(floe_hdf5_cursor data, const description *self,
                                floe_tensor *tensor) {
  floe_bytes *strings = tensor->data;
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_hdf5_cursor element = {data.file, floe_hdf5_take(&data, self->element_size)};
    if (self->is_in_heap) {
      FLOE_TRY(floe_hdf5_heap_string(&element, &strings[i]));
    } else {
      strings[i] = (floe_bytes){element.rest.data, strnlen(element.rest.data, element.rest.size)};
    }
  }
  return floe_tensor_seal(tensor);
}

static floe_status copy_elements(floe_hdf5_file *file, const description *self, floe_bytes data,
                                 floe_tensor **tensor) {
  floe_tensor *made;
  if (data.size < self->size) {
    return floe_hdf5_damaged("a tensor, which has fewer elements than its shape");
  }
  FLOE_TRY(floe_tensor_new(self->dtype, &self->shape, &made));
  FLOE_TRY(floe_arena_own(file->arena, made, floe_tensor_disown));
  if (self->dtype == FLOE_STRING) {
    FLOE_TRY(read_strings((floe_hdf5_cursor){file, data}, self, made));
  } else {
    floe_copy(made->data, data.data, self->size);
    floe_tensor_normalize(made);
  }
  *tensor = made;
  return FLOE_OK;
}

// `data` lies in the file.
static floe_status view_elements(floe_hdf5_file *file, const description *self, floe_bytes data,
                                 floe_tensor **tensor) {
  FLOE_TRY(floe_hdf5_spend(file, data.size));
  if (self->dtype == FLOE_STRING || !self->size || data.size < self->size) {
    return copy_elements(file, self, data, tensor);
  }
  floe_source *source;
  floe_tensor *made;
  size_t offset = (size_t)(data.data - file->mapping->bytes.data);
  FLOE_TRY(floe_mapping_source(file->mapping, offset, self->size, &source));
  FLOE_TRY(floe_arena_own(file->arena, source, floe_object_release));
  FLOE_TRY(floe_tensor_defer(self->dtype, &self->shape, source, &made));
  FLOE_TRY(floe_arena_own(file->arena, made, floe_tensor_disown));
  *tensor = made;
  return FLOE_OK;
}

floe_status floe_hdf5_decode_dataset(floe_hdf5_file *file, const floe_hdf5_storage *storage,
                                     floe_tensor **tensor) {
  description self;
  FLOE_TRY(describe(file, storage, &self));
  floe_hdf5_cursor layout = {file, storage->layout};
  int version = (int)floe_hdf5_number(&layout, 1);
  uint64_t class = floe_hdf5_number(&layout, 1);
  floe_bytes data = {"", 0};
  if (version < 3 || version > 4 || class > CHUNKED) {
    return floe_fail(FLOE_UNSUPPORTED, "it is a virtual dataset, or has an unknown layout");
  }
  if (!self.size) {
    return copy_elements(file, &self, data, tensor);
  }
  if (class == CHUNKED) {
    FLOE_SCOPED_ARENA(scratch);
    FLOE_TRY(floe_hdf5_read_chunks(layout, version, storage->filters, &self.shape,
                                   self.element_size, &scratch, &data));
    return copy_elements(file, &self, data, tensor);
  }
  if (class == COMPACT) {
    data = floe_hdf5_take(&layout, floe_hdf5_number(&layout, 2));
  } else {
    floe_hdf5_cursor contents = floe_hdf5_at(file, floe_hdf5_address(&layout));
    data = floe_hdf5_take(&contents, floe_hdf5_length(&layout));
  }
  if (data.size != self.size) {
    return floe_hdf5_damaged("a dataset, whose size does not fit its shape");
  }
  return view_elements(file, &self, data, tensor);
}

floe_status floe_hdf5_decode_attribute(floe_hdf5_file *file, const floe_hdf5_storage *storage,
                                       floe_bytes data, floe_tensor **tensor) {
  description self;
  FLOE_TRY(describe(file, storage, &self));
  FLOE_TRY(floe_hdf5_spend(file, data.size));
  return copy_elements(file, &self, data, tensor);
}

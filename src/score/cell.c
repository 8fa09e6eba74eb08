#include "score/cell.h"

#include "floe/json.h"
#include "platform/mapping.h"
#include "tensor/convert.h"

floe_cell floe_cell_of_elements(floe_dtype dtype, const floe_shape *shape, const void *elements) {
  size_t size = (size_t)floe_shape_count(shape) * floe_dtype_size(dtype);
  return (floe_cell){FLOE_CELL_ELEMENTS, dtype, {elements, size}, shape};
}

static floe_status append_from_text(floe_bytes text, floe_decimal_mark mark, floe_dtype dtype,
                                    floe_buffer *elements) {
  void *element = floe_buffer_extend(elements, floe_dtype_size(dtype));
  if (!element) {
    return floe_no_memory();
  }
  if (dtype == FLOE_STRING) {
    *(floe_bytes *)element = text;
    return FLOE_OK;
  }
  FLOE_REQUIRE(text.size, "it is empty, and a number is needed");
  if (dtype == FLOE_FLOAT32 && floe_number_read_short(text, mark, element)) {
    return FLOE_OK;
  }
  return floe_number_read(text, mark, dtype, element);
}

// Text is checked as it is read, so it serves for every conversion that could lose something.
static floe_status append_through_text(const floe_cell *cell, const char *element,
                                       const floe_cell_request *request, floe_buffer *elements) {
  if (cell->dtype == FLOE_STRING) {
    return append_from_text(*(const floe_bytes *)element, request->mark, request->dtype, elements);
  }
  FLOE_SCOPED_BUFFER(spelt);
  floe_json_write_element(&spelt, cell->dtype, element, false);
  FLOE_TRY(floe_buffer_status(&spelt));
  floe_bytes text = floe_buffer_bytes(&spelt);
  if (request->dtype == FLOE_STRING) {
    FLOE_REQUIRE(floe_dtype_is(cell->dtype, FLOE_KIND_INTEGER),
                 "%.*s is a %s, and a string is needed", FLOE_SHOW(text),
                 floe_dtype_name(cell->dtype));
    FLOE_TRY(floe_arena_text(request->arena, text, &text.data));
  }
  return append_from_text(text, FLOE_MARK_POINT, request->dtype, elements);
}

static floe_status append_elements(const floe_cell *cell, const floe_cell_request *request,
                                   floe_buffer *elements) {
  if (cell->dtype == request->dtype) {
    floe_buffer_append(elements, cell->bytes.data, cell->bytes.size);
    return floe_buffer_status(elements);
  }
  int64_t count = floe_shape_count(cell->shape);
  bool is_real = floe_dtype_is(cell->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_BOOL);
  bool only_rounds =
      (is_real && floe_dtype_is(request->dtype, FLOE_KIND_FLOAT)) ||
      (cell->dtype != FLOE_STRING && floe_dtype_is(request->dtype, FLOE_KIND_COMPLEX));
  if (only_rounds) {
    void *target = floe_buffer_extend(elements, (size_t)count * floe_dtype_size(request->dtype));
    FLOE_TRY(floe_buffer_status(elements));
    floe_convert(request->dtype, target, cell->dtype, cell->bytes.data, count);
    return FLOE_OK;
  }
  for (int64_t i = 0; i < count; i++) {
    const char *element = cell->bytes.data + (size_t)i * floe_dtype_size(cell->dtype);
    FLOE_TRY(append_through_text(cell, element, request, elements));
  }
  return FLOE_OK;
}

// Takes over `tensor`, which has the wanted type.
static floe_status append_tensor(floe_tensor *tensor, floe_arena *arena, floe_buffer *elements,
                                 floe_shape *shape) {
  *shape = tensor->shape;
  floe_buffer_append(elements, tensor->data, floe_tensor_size(tensor));
  if (tensor->dtype == FLOE_STRING) {
    FLOE_TRY(floe_arena_own(arena, tensor, floe_tensor_disown));
  } else {
    floe_tensor_release(tensor);
  }
  return floe_buffer_status(elements);
}

static floe_status read_json(floe_bytes json, const floe_cell_request *request,
                             floe_buffer *elements, floe_shape *shape) {
  FLOE_SCOPED_TENSOR(tensor);
  floe_json_reader reader = floe_json_read(json);
  floe_json_read_tensor(&reader, request->dtype, &tensor);
  floe_json_expect_end(&reader);
  FLOE_TRY_IN(floe_json_finish(&reader), "'%.*s'", (int)FLOE_MIN(json.size, 60), json.data);
  return append_tensor(floe_tensor_retain(tensor), request->arena, elements, shape);
}

static floe_status read_image(const floe_cell *cell, const floe_cell_request *request,
                              floe_buffer *elements, floe_shape *shape) {
  const char *path;
  floe_mapping *file;
  FLOE_TRY(floe_arena_text(request->arena, cell->bytes, &path));
  FLOE_TRY(floe_mapping_open(path, &file));
  if (request->dtype == FLOE_STRING) {
    FLOE_TRY(floe_arena_own(request->arena, file, floe_object_release));
    return append_from_text(file->bytes, request->mark, FLOE_STRING, elements);
  }
  floe_tensor *image;
  floe_status status =
      floe_image_decode(file->bytes, request->dtype, request->image_shape, request->pixels, &image);
  floe_object_release(file);
  return status ? status : append_tensor(image, request->arena, elements, shape);
}

static bool starts_with(const floe_cell *cell, char character) {
  return cell->bytes.size && cell->bytes.data[0] == character;
}

floe_status floe_cell_read(const floe_cell *cell, const floe_cell_request *request,
                           floe_buffer *elements, floe_shape *shape) {
  shape->rank = 0;
  switch (cell->kind) {
  case FLOE_CELL_TEXT:
    if (request->dtype != FLOE_STRING && starts_with(cell, '[')) {
      return read_json(cell->bytes, request, elements, shape);
    }
    return append_from_text(cell->bytes, request->mark, request->dtype, elements);
  case FLOE_CELL_JSON:
    if (starts_with(cell, '[') || starts_with(cell, '{')) {
      return read_json(cell->bytes, request, elements, shape);
    }
    return append_from_text(cell->bytes, FLOE_MARK_POINT, request->dtype, elements);
  case FLOE_CELL_ELEMENTS:
    floe_shape_copy(shape, cell->shape);
    return append_elements(cell, request, elements);
  case FLOE_CELL_IMAGE:
    return read_image(cell, request, elements, shape);
  default:
    return floe_fail(FLOE_INVALID, "it is empty, and a %s is needed",
                     request->dtype == FLOE_STRING ? "string" : "number");
  }
}

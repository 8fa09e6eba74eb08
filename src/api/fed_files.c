#include "api/fed_files.h"

#include "platform/mapping.h"
#include "platform/path.h"
#include "session/specs.h"

floe_status floe_fed_files_list(const char *value, floe_arena *arena, floe_names *paths) {
  for (const char *next = value + strlen("@");;) {
    const char *end = strstr(next, ",@");
    const char *path;
    FLOE_TRY(floe_arena_text(arena, (floe_bytes){next, end ? (size_t)(end - next) : strlen(next)},
                             &path));
    FLOE_TRY(FLOE_PUSH(arena, paths, path));
    if (!end) {
      return FLOE_OK;
    }
    next = end + strlen(",@");
  }
}

bool floe_fed_files_include(const char *value, const char *path) {
  FLOE_SCOPED_ARENA(scratch);
  floe_names paths = {0};
  floe_status status = floe_fed_files_list(value, &scratch, &paths);
  // Without memory to tell, the file is better left alone.
  bool is_included = status != FLOE_OK;
  floe_status_free(status);
  for (size_t i = 0; i < paths.count; i++) {
    is_included |= floe_path_same(paths.items[i], path);
  }
  return is_included;
}

static floe_status read_file(const char *path, floe_arena *arena, floe_bytes *contents) {
  floe_mapping *mapping;
  FLOE_TRY(floe_mapping_open(path, &mapping));
  *contents = mapping->bytes;
  return floe_arena_own(arena, mapping, floe_object_release);
}

// The strings lie along the first axis of a shape of any rank.
static floe_status read_strings(const floe_tensor_spec *spec, floe_names paths,
                                floe_tensor **tensor) {
  FLOE_SCOPED_ARENA(scratch);
  floe_shape shape = {FLOE_MAX(spec->rank, paths.count > 1), {(int64_t)paths.count}};
  for (int axis = 1; axis < shape.rank; axis++) {
    shape.dims[axis] = 1;
  }
  floe_bytes *strings;
  FLOE_TRY(FLOE_NEW(&scratch, strings, paths.count));
  for (size_t i = 0; i < paths.count; i++) {
    FLOE_TRY(read_file(paths.items[i], &scratch, &strings[i]));
  }
  return floe_tensor_from(FLOE_STRING, &shape, strings, tensor);
}

static floe_status read_image(const char *path, floe_dtype dtype, const floe_shape *shape,
                              floe_pixel_range pixels, floe_tensor **image) {
  FLOE_SCOPED_ARENA(scratch);
  floe_bytes contents;
  FLOE_TRY(read_file(path, &scratch, &contents));
  FLOE_TRY_IN(floe_image_decode(contents, dtype, shape, pixels, image), "'%s'", path);
  return FLOE_OK;
}

static floe_status read_images(const floe_tensor_spec *spec, floe_names paths,
                               floe_pixel_range pixels, floe_tensor **tensor) {
  floe_shape whole = floe_spec_shape(spec);
  floe_shape row = whole;
  if (row.rank > 0) {
    floe_shape_remove(&row, 0);
  }
  bool is_one_image = whole.rank == 3 && whole.dims[0] > 1 && floe_shape_holds_image(&whole);
  if (is_one_image || !floe_shape_holds_image(&row)) {
    FLOE_REQUIRE(paths.count == 1, "%s has no room for a batch of images",
                 floe_shape_show(&whole).text);
    return read_image(paths.items[0], spec->dtype, &whole, pixels, tensor);
  }
  FLOE_SCOPED_TENSOR(batch);
  floe_shape first;
  for (size_t i = 0; i < paths.count; i++) {
    FLOE_SCOPED_TENSOR(image);
    FLOE_TRY(read_image(paths.items[i], spec->dtype, &row, pixels, &image));
    if (!batch) {
      floe_shape shape = first = image->shape;
      FLOE_TRY(floe_shape_insert(&shape, 0, (int64_t)paths.count));
      FLOE_TRY(floe_tensor_new(spec->dtype, &shape, &batch));
    }
    FLOE_REQUIRE(floe_shape_equal(&image->shape, &first),
                 "'%s' is %s and '%s' is %s, and the model fixes no size to bring them to",
                 paths.items[0], floe_shape_show(&first).text, paths.items[i],
                 floe_shape_show(&image->shape).text);
    floe_copy((char *)batch->data + i * floe_tensor_size(image), image->data,
              floe_tensor_size(image));
  }
  *tensor = floe_tensor_retain(batch);
  return FLOE_OK;
}

floe_status floe_fed_files_read(const floe_tensor_spec *spec, floe_names paths,
                                floe_pixel_range pixels, floe_tensor **tensor) {
  if (spec->dtype == FLOE_STRING) {
    return read_strings(spec, paths, tensor);
  }
  return read_images(spec, paths, pixels, tensor);
}

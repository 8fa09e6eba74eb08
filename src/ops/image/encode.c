// Writing images as PNG and JPEG files.

#include <png.h>

#include "ops/array/region.h"
#include "ops/image/jpeg_errors.h"
#include "ops/text/text.h"

#define JPEG_BLOCK 4096
#define XMP_NAMESPACE "http://ns.adobe.com/xap/1.0/"

typedef struct {
  int64_t compression;
  int64_t quality;
  bool progressive;
  bool optimize_size;
  bool chroma_downsampling;
  const char *format;
  const char *density_unit;
  int64_t x_density;
  int64_t y_density;
  floe_bytes xmp_metadata;
} encode_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(encode_attrs, compression),
                                         FLOE_FIELD(encode_attrs, quality),
                                         FLOE_FIELD(encode_attrs, progressive),
                                         FLOE_FIELD(encode_attrs, optimize_size),
                                         FLOE_FIELD(encode_attrs, chroma_downsampling),
                                         FLOE_FIELD(encode_attrs, format),
                                         FLOE_FIELD(encode_attrs, density_unit),
                                         FLOE_FIELD(encode_attrs, x_density),
                                         FLOE_FIELD(encode_attrs, y_density),
                                         FLOE_FIELD(encode_attrs, xmp_metadata),
                                         {0}};

// The height, the width and the channels.
static const int64_t *image_dims(const floe_call *call) {
  return call->in[0]->shape.dims + call->in[0]->shape.rank - 3;
}

static floe_status png_shape(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 0);
  FLOE_REQUIRE(call->shapes[0].rank >= 3, "an image must have a height, a width and channels");
  call->shapes[0].rank -= 3;
  for (int axis = 0; axis < 3; axis++) {
    FLOE_REQUIRE(image_dims(call)[axis] && image_dims(call)[axis] <= (axis < 2 ? INT32_MAX : 4),
                 "shape %s is not that of an image", floe_shape_show(&call->in[0]->shape).text);
  }
  return FLOE_OK;
}

static void escape_png(png_structp state, png_const_charp message) {
  *(floe_status *)png_get_error_ptr(state) =
      floe_fail(FLOE_INVALID, "the PNG cannot be written: %s", message);
  png_longjmp(state, 1);
}

static void ignore_warning(png_structp state, png_const_charp message) {
  (void)state;
  (void)message;
}

static void append_png(png_structp state, png_bytep data, size_t size) {
  floe_buffer_append(png_get_io_ptr(state), data, size);
}

static void flush_nothing(png_structp state) {
  (void)state;
}

static void write_png(const floe_call *call, int64_t index, png_structp state, png_infop info) {
  static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  if (setjmp(png_jmpbuf(state))) {
    return;
  }
  const int64_t *dims = image_dims(call);
  png_set_compression_level(state, (int)((const encode_attrs *)call->attrs)->compression);
  png_set_compression_mem_level(state, 9);
  png_set_IHDR(state, info, (png_uint_32)dims[1], (png_uint_32)dims[0],
               8 * (int)floe_dtype_size(call->in[0]->dtype), types[dims[2] - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(state, info);
  png_set_swap(state);
  for (int64_t row = index * dims[0]; row < (index + 1) * dims[0]; row++) {
    png_write_row(state, (png_const_bytep)floe_element(call->in[0], row * dims[1] * dims[2]));
  }
  png_write_end(state, NULL);
}

static floe_status make_png(floe_call *call, int64_t index, void *failure, floe_buffer *file) {
  png_structp state =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, failure, escape_png, ignore_warning);
  png_infop info = png_create_info_struct(state);
  if (info) {
    png_set_write_fn(state, file, append_png, flush_nothing);
    write_png(call, index, state, info);
  }
  floe_status status = info ? *(floe_status *)failure : floe_no_memory();
  png_destroy_write_struct(&state, &info);
  return status;
}

static floe_status encode_png(floe_call *call) {
  int64_t level = ((const encode_attrs *)call->attrs)->compression;
  floe_status failure = FLOE_OK;
  FLOE_REQUIRE(level >= -1 && level <= 9, "'compression' must be in [-1, 9]");
  return floe_text_fill(call, make_png, &failure);
}

typedef struct {
  struct jpeg_compress_struct state;
  floe_jpeg_errors errors;
  struct jpeg_destination_mgr target;
  floe_buffer *file;
  JOCTET block[JPEG_BLOCK];
} jpeg_writer;

static floe_status jpeg_shape(floe_call *call) {
  const char *format = ((const encode_attrs *)call->attrs)->format;
  FLOE_TRY(floe_call_require_rank(call, 0, 3));
  if (call->in_count > 1) {
    FLOE_TRY(floe_call_require_rank(call, 1, 0));
  }
  int64_t channels = image_dims(call)[2];
  int64_t wanted = format && *format ? (floe_text_equal(format, "rgb") ? 3 : 1) : channels;
  FLOE_REQUIRE(channels < 0 || (channels == wanted && (channels == 1 || channels == 3)),
               "a JPEG of this format cannot have %" PRId64 " channels", channels);
  return png_shape(call);
}

static void start_block(j_compress_ptr state) {
  state->dest->next_output_byte = ((jpeg_writer *)state->client_data)->block;
  state->dest->free_in_buffer = JPEG_BLOCK;
}

static void end_block(j_compress_ptr state) {
  jpeg_writer *jpeg = state->client_data;
  floe_buffer_append(jpeg->file, jpeg->block, JPEG_BLOCK - state->dest->free_in_buffer);
}

static boolean next_block(j_compress_ptr state) {
  state->dest->free_in_buffer = 0;
  end_block(state);
  start_block(state);
  return TRUE;
}

static void configure(j_compress_ptr state, const encode_attrs *attrs, const int64_t *dims) {
  state->image_height = (JDIMENSION)dims[0];
  state->image_width = (JDIMENSION)dims[1];
  state->input_components = (int)dims[2];
  state->in_color_space = dims[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(state);
  state->optimize_coding = attrs->optimize_size;
  state->density_unit = floe_text_equal(attrs->density_unit, "in") ? 1 : 2;
  state->X_density = (UINT16)attrs->x_density;
  state->Y_density = (UINT16)attrs->y_density;
  jpeg_set_quality(state, (int)attrs->quality, TRUE);
  if (attrs->progressive) {
    jpeg_simple_progression(state);
  }
  if (!attrs->chroma_downsampling) {
    state->comp_info[0].h_samp_factor = state->comp_info[0].v_samp_factor = 1;
  }
}

static void write_metadata(j_compress_ptr state, floe_bytes text) {
  size_t size = sizeof XMP_NAMESPACE + text.size;
  jpeg_write_m_header(state, JPEG_APP0 + 1, (unsigned)FLOE_MIN(size, UINT16_MAX));
  for (size_t i = 0; i < size; i++) {
    jpeg_write_m_byte(state, i < sizeof XMP_NAMESPACE ? XMP_NAMESPACE[i]
                                                      : text.data[i - sizeof XMP_NAMESPACE]);
  }
}

static floe_status write_jpeg(const floe_call *call, const encode_attrs *attrs, jpeg_writer *jpeg) {
  j_compress_ptr state = &jpeg->state;
  const int64_t *dims = image_dims(call);
  if (setjmp(jpeg->errors.escape)) {
    char message[JMSG_LENGTH_MAX];
    jpeg->errors.manager.format_message((j_common_ptr)state, message);
    return floe_fail(FLOE_INVALID, "the JPEG cannot be written: %s", message);
  }
  jpeg_create_compress(state);
  state->dest = &jpeg->target;
  configure(state, attrs, dims);
  jpeg_start_compress(state, TRUE);
  if (attrs->xmp_metadata.size) {
    write_metadata(state, attrs->xmp_metadata);
  }
  for (int64_t row = 0; row < dims[0]; row++) {
    JSAMPROW samples = (JSAMPROW)floe_element(call->in[0], row * dims[1] * dims[2]);
    jpeg_write_scanlines(state, &samples, 1);
  }
  jpeg_finish_compress(state);
  return FLOE_OK;
}

static floe_status make_jpeg(floe_call *call, int64_t index, void *attrs, floe_buffer *file) {
  (void)index;
  jpeg_writer jpeg = {.target = {NULL, 0, start_block, next_block, end_block}, .file = file};
  jpeg.state.err = floe_jpeg_errors_init(&jpeg.errors);
  jpeg.state.client_data = &jpeg;
  floe_status status = write_jpeg(call, attrs, &jpeg);
  jpeg_destroy_compress(&jpeg.state);
  return status;
}

static floe_status encode_jpeg(floe_call *call) {
  encode_attrs attrs = *(const encode_attrs *)call->attrs;
  if (call->in_count > 1) {
    attrs = (encode_attrs){.quality = floe_tensor_integer(call->in[1], 0),
                           .chroma_downsampling = true,
                           .density_unit = "in",
                           .x_density = 300,
                           .y_density = 300};
  }
  FLOE_REQUIRE(attrs.quality >= 0 && attrs.quality <= 100, "'quality' must be in [0, 100]");
  return floe_text_fill(call, make_jpeg, &attrs);
}

const floe_op floe_encode_image_ops[] = {
    {"EncodePng", png_shape, encode_png, 0, fields},
    {"EncodeJpeg", jpeg_shape, encode_jpeg, 0, fields},
    {"EncodeJpegVariableQuality", jpeg_shape, encode_jpeg, 0, fields},
    {0},
};

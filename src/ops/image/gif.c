// GIF, through giflib. Each frame is painted over the one before it.

#include <gif_lib.h>

#include "ops/image/picture.h"

typedef struct {
  GifFileType *file;
  floe_bytes rest;
} reader;

static int supply(GifFileType *file, GifByteType *target, int count) {
  reader *gif = file->UserData;
  size_t size = FLOE_MIN((size_t)count, gif->rest.size);
  floe_copy(target, gif->rest.data, size);
  gif->rest = floe_bytes_skip(gif->rest, size);
  return (int)size;
}

static floe_status fail(int code) {
  const char *reason = GifErrorString(code);
  return floe_fail(FLOE_INVALID, "the GIF cannot be decoded: %s",
                   reason ? reason : "it is damaged");
}

static floe_status open_reader(reader *gif, floe_bytes file) {
  int code = 0;
  gif->rest = file;
  gif->file = DGifOpen(gif, supply, &code);
  return gif->file ? FLOE_OK : fail(code);
}

static void close_reader(reader *gif) {
  DGifCloseFile(gif->file, NULL);
}

// Steps over an image or an extension.
static bool skip_record(GifFileType *file, GifRecordType type) {
  int code;
  GifByteType *block = NULL;
  bool is_good = type == IMAGE_DESC_RECORD_TYPE
                     ? DGifGetImageDesc(file) && DGifGetCode(file, &code, &block)
                     : DGifGetExtension(file, &code, &block);
  while (is_good && block) {
    is_good = DGifGetExtensionNext(file, &block);
  }
  return is_good;
}

// Finds the sizes without decompressing anything, so that the limit holds before giflib allocates.
static floe_status measure(floe_bytes file, floe_picture *picture) {
  __attribute__((cleanup(close_reader))) reader gif = {0};
  FLOE_TRY(open_reader(&gif, file));
  *picture = (floe_picture){.channels = 3, .dtype = FLOE_UINT8};
  for (GifRecordType type = UNDEFINED_RECORD_TYPE; type != TERMINATE_RECORD_TYPE;) {
    if (!DGifGetRecordType(gif.file, &type) ||
        (type != TERMINATE_RECORD_TYPE && !skip_record(gif.file, type))) {
      return fail(gif.file->Error);
    }
    picture->height = FLOE_MAX(picture->height, gif.file->Image.Height);
    picture->width = FLOE_MAX(picture->width, gif.file->Image.Width);
  }
  picture->frames = gif.file->ImageCount;
  size_t size;
  return floe_picture_measure(picture, &size);
}

static floe_status paint(GifFileType *file, int frame, const floe_picture *picture,
                         uint8_t *canvas) {
  const SavedImage *image = &file->SavedImages[frame];
  const GifImageDesc *place = &image->ImageDesc;
  const ColorMapObject *colors = place->ColorMap ? place->ColorMap : file->SColorMap;
  FLOE_REQUIRE(colors, "frame %d of the GIF has no colours", frame);
  GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
  DGifSavedExtensionToGCB(file, frame, &control);
  for (int64_t y = 0; y < FLOE_MIN(place->Height, picture->height - place->Top); y++) {
    for (int64_t x = 0; x < FLOE_MIN(place->Width, picture->width - place->Left); x++) {
      int index = image->RasterBits[y * place->Width + x];
      FLOE_REQUIRE(index < colors->ColorCount, "frame %d of the GIF uses a colour that it lacks",
                   frame);
      if (index != control.TransparentColor) {
        memcpy(canvas + 3 * ((place->Top + y) * picture->width + place->Left + x),
               &colors->Colors[index], 3);
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_decode_gif(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                            floe_picture *picture) {
  FLOE_REQUIRE(!options->channels || options->channels == 3,
               "a GIF cannot give %" PRId64 " channels", options->channels);
  FLOE_TRY(measure(file, picture));
  __attribute__((cleanup(close_reader))) reader gif = {0};
  FLOE_TRY(open_reader(&gif, file));
  if (!DGifSlurp(gif.file) || gif.file->ImageCount != picture->frames) {
    return fail(gif.file->Error);
  }
  picture->frames = options->expand_animations ? picture->frames : 1;
  FLOE_TRY(floe_picture_reserve(picture, arena));
  size_t size = (size_t)(picture->height * picture->width * 3);
  memset(picture->samples, 0, size);
  for (int frame = 0; frame < picture->frames; frame++) {
    uint8_t *canvas = picture->samples + (size_t)frame * size;
    if (frame) {
      memcpy(canvas, canvas - size, size);
    }
    FLOE_TRY(paint(gif.file, frame, picture, canvas));
  }
  return FLOE_OK;
}

// GIF, through giflib. Each frame is painted over the one before it. As in TensorFlow, a file
// that is truncated or damaged gives the frames that are whole.

#include <gif_lib.h>

#include "ops/image/picture.h"

// Its place and its colours are in giflib's list of images.
typedef struct {
  GifPixelType *indices;
  int transparent_index;
} frame;

typedef struct {
  GifFileType *file;
  floe_bytes rest;
  FLOE_VECTOR(frame) frames;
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

// One kind of extension says which colour of the next frame is transparent.
static bool read_extension(GifFileType *file, GraphicsControlBlock *control) {
  int code;
  GifByteType *block = NULL;
  bool is_good = DGifGetExtension(file, &code, &block);
  if (is_good && block && code == GRAPHICS_EXT_FUNC_CODE) {
    DGifExtensionToGCB(block[0], block + 1, control);
  }
  while (is_good && block) {
    is_good = DGifGetExtensionNext(file, &block);
  }
  return is_good;
}

static bool read_indices(GifFileType *file, GifPixelType *indices) {
  const GifImageDesc *place = &file->Image;
  if (!place->Interlace) {
    return DGifGetLine(file, indices, place->Width * place->Height);
  }
  static const struct {
    int first;
    int step;
  } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};
  for (size_t i = 0; i < FLOE_COUNT(passes); i++) {
    for (int64_t y = passes[i].first; y < place->Height; y += passes[i].step) {
      if (!DGifGetLine(file, indices + y * place->Width, place->Width)) {
        return false;
      }
    }
  }
  return true;
}

// Stops at the end of the file or at the first damage. The picture gets the number of frames, and
// the largest height and width.
static floe_status read_frames(reader *gif, floe_arena *arena, floe_picture *picture) {
  const GifImageDesc *place = &gif->file->Image;
  GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
  GifRecordType type;
  while (DGifGetRecordType(gif->file, &type) && type != TERMINATE_RECORD_TYPE) {
    if (type == EXTENSION_RECORD_TYPE) {
      if (!read_extension(gif->file, &control)) {
        break;
      }
      continue;
    }
    if (!DGifGetImageDesc(gif->file) || !place->Height || !place->Width) {
      break;
    }
    floe_picture grown = *picture;
    grown.frames++;
    grown.height = FLOE_MAX(grown.height, place->Height);
    grown.width = FLOE_MAX(grown.width, place->Width);
    size_t size;
    FLOE_TRY(floe_picture_measure(&grown, &size));
    frame next = {.transparent_index = control.TransparentColor};
    FLOE_TRY(FLOE_RESERVE(arena, next.indices, (size_t)place->Height * (size_t)place->Width));
    if (!read_indices(gif->file, next.indices)) {
      break;
    }
    FLOE_TRY(FLOE_PUSH(arena, &gif->frames, next));
    *picture = grown;
    control.TransparentColor = NO_TRANSPARENT_COLOR;
  }
  if (gif->file->Error == D_GIF_ERR_NOT_ENOUGH_MEM) {
    return floe_no_memory();
  }
  return picture->frames ? FLOE_OK : fail(gif->file->Error);
}

static floe_status paint(const reader *gif, int number, const floe_picture *picture,
                         uint8_t *canvas) {
  const frame *image = &gif->frames.items[number];
  const GifImageDesc *place = &gif->file->SavedImages[number].ImageDesc;
  const ColorMapObject *colors = place->ColorMap ? place->ColorMap : gif->file->SColorMap;
  FLOE_REQUIRE(colors, "frame %d of the GIF has no colours", number);
  for (int64_t y = 0; y < FLOE_MIN(place->Height, picture->height - place->Top); y++) {
    for (int64_t x = 0; x < FLOE_MIN(place->Width, picture->width - place->Left); x++) {
      int index = image->indices[y * place->Width + x];
      if (index == image->transparent_index) {
        continue;
      }
      FLOE_REQUIRE(index < colors->ColorCount, "frame %d of the GIF uses a colour that it lacks",
                   number);
      memcpy(canvas + 3 * ((place->Top + y) * picture->width + place->Left + x),
             &colors->Colors[index], 3);
    }
  }
  return FLOE_OK;
}

floe_status floe_decode_gif(floe_bytes file, const floe_decoding *options, floe_arena *arena,
                            floe_picture *picture) {
  FLOE_REQUIRE(!options->channels || options->channels == 3,
               "a GIF cannot give %" PRId64 " channels", options->channels);
  __attribute__((cleanup(close_reader))) reader gif = {0};
  FLOE_TRY(open_reader(&gif, file));
  *picture = (floe_picture){.channels = 3, .dtype = FLOE_UINT8};
  FLOE_TRY(read_frames(&gif, arena, picture));
  picture->frames = options->expand_animations ? picture->frames : 1;
  FLOE_TRY(floe_picture_reserve(picture, arena));
  size_t size = (size_t)(picture->height * picture->width * 3);
  memset(picture->samples, 0, size);
  for (int number = 0; number < picture->frames; number++) {
    uint8_t *canvas = picture->samples + (size_t)number * size;
    if (number) {
      memcpy(canvas, canvas - size, size);
    }
    FLOE_TRY(paint(&gif, number, picture, canvas));
  }
  return FLOE_OK;
}

#include "formats/stream.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/source.h"

// How long a silent pipe may keep a cancellation waiting.
#define POLL_MILLISECONDS 100
// Bytes of the longest character in any encoding, with room to spare.
#define LONGEST_CHARACTER 16

static void free_held(void *stream) {
  floe_buffer_free(&((floe_stream *)stream)->held);
}

floe_status floe_stream_adopt(floe_arena *arena, floe_stream *stream) {
  return floe_arena_own(arena, stream, free_held);
}

static floe_status read_more(floe_stream *stream) {
  floe_buffer *held = &stream->held;
  if (stream->skipped) {
    held->size -= stream->skipped;
    memmove(held->data, held->data + stream->skipped, held->size);
    stream->skipped = 0;
  }
  char *room = floe_buffer_extend(held, FLOE_CHUNK);
  FLOE_TRY(floe_buffer_status(held));
  held->size -= FLOE_CHUNK;
  size_t size = 0;
  FLOE_TRY(stream->read(stream, room, FLOE_CHUNK, &size));
  held->size += size;
  held->data[held->size] = '\0';
  stream->has_ended = size == 0;
  return FLOE_OK;
}

floe_status floe_stream_peek(floe_stream *stream, size_t wanted, floe_bytes *bytes) {
  while (stream->held.size - stream->skipped < wanted && !stream->has_ended) {
    FLOE_TRY(read_more(stream));
  }
  *bytes = floe_bytes_skip(floe_buffer_bytes(&stream->held), stream->skipped);
  return FLOE_OK;
}

// Files

typedef struct {
  floe_stream stream;
  int descriptor;
  floe_stream_options options;
  struct stat facts; // When it was opened. All zeros for standard input.
} file_stream;

// What was read of a file that was written to meanwhile may be a mix of old and new.
static floe_status check_unchanged(const file_stream *file) {
  struct stat now;
  if (S_ISREG(file->facts.st_mode) && fstat(file->descriptor, &now) == 0 &&
      (now.st_size != file->facts.st_size || now.st_mtim.tv_sec != file->facts.st_mtim.tv_sec ||
       now.st_mtim.tv_nsec != file->facts.st_mtim.tv_nsec)) {
    return floe_fail(FLOE_IO, "it changed while it was being read");
  }
  return FLOE_OK;
}

static floe_status read_file(floe_stream *stream, char *target, size_t room, size_t *size) {
  file_stream *file = (file_stream *)stream;
  for (;;) {
    FLOE_TRY(floe_check_cancel(file->options.cancel));
    int ready = poll(&(struct pollfd){file->descriptor, POLLIN}, 1, POLL_MILLISECONDS);
    ssize_t count = ready > 0 ? read(file->descriptor, target, room) : -1;
    if (count >= 0) {
      *size = (size_t)count;
      floe_meter_add(file->options.meter, *size, 0);
      return count ? FLOE_OK : check_unchanged(file);
    }
    if (ready != 0 && errno != EINTR && errno != EAGAIN) {
      return floe_fail_errno("it cannot be read");
    }
  }
}

static void close_file(void *file) {
  close(((file_stream *)file)->descriptor);
}

floe_status floe_stream_open(floe_arena *arena, const char *path,
                             const floe_stream_options *options, floe_stream **stream) {
  file_stream *file;
  FLOE_TRY(FLOE_NEW(arena, file, 1));
  *file = (file_stream){{read_file}, STDIN_FILENO, options ? *options : (floe_stream_options){0}};
  if (path) {
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0) {
      return floe_fail_errno("cannot open '%s'", path);
    }
    FLOE_TRY(floe_arena_own(arena, file, close_file));
    if (fstat(file->descriptor, &file->facts) != 0) {
      return floe_fail_errno("cannot open '%s'", path);
    }
  }
  *stream = &file->stream;
  return floe_stream_adopt(arena, *stream);
}

// Inflating

typedef struct {
  floe_stream stream;
  floe_stream *inner;
  z_stream state;
  bool is_between_pieces;
} inflating_stream;

static floe_status read_inflated(floe_stream *stream, char *target, size_t room, size_t *size) {
  inflating_stream *self = (inflating_stream *)stream;
  z_stream *state = &self->state;
  state->next_out = (Bytef *)target;
  state->avail_out = (uInt)room;
  while (state->avail_out == room) {
    floe_bytes packed;
    FLOE_TRY(floe_stream_peek(self->inner, 1, &packed));
    if (!packed.size && self->is_between_pieces) {
      break;
    }
    state->next_in = (Bytef *)packed.data;
    state->avail_in = (uInt)packed.size;
    int result = inflate(state, Z_NO_FLUSH);
    floe_stream_skip(self->inner, packed.size - state->avail_in);
    self->is_between_pieces = result == Z_STREAM_END;
    if (result == Z_STREAM_END) {
      inflateReset(state);
    } else if (result == Z_MEM_ERROR) {
      return floe_no_memory();
    } else if (result != Z_OK) {
      return floe_fail(FLOE_DAMAGED, "the compressed data is %s",
                       packed.size ? "damaged" : "truncated");
    }
  }
  *size = room - state->avail_out;
  return FLOE_OK;
}

static void end_inflating(void *state) {
  inflateEnd(state);
}

floe_status floe_stream_inflate(floe_arena *arena, floe_stream *inner, floe_stream **stream) {
  enum {
    EITHER_HEADER = 32
  };
  inflating_stream *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (inflating_stream){{read_inflated}, inner};
  if (inflateInit2(&self->state, MAX_WBITS + EITHER_HEADER) != Z_OK) {
    return floe_no_memory();
  }
  FLOE_TRY(floe_arena_own(arena, &self->state, end_inflating));
  *stream = &self->stream;
  return floe_stream_adopt(arena, *stream);
}

// Transcoding

typedef struct {
  floe_stream stream;
  floe_stream *inner;
  const char *encoding;
  iconv_t converter;
  uint64_t position; // In the inner stream.
} transcoding_stream;

static floe_status read_transcoded(floe_stream *stream, char *target, size_t room, size_t *size) {
  transcoding_stream *self = (transcoding_stream *)stream;
  size_t room_left = room;
  while (room_left == room) {
    floe_bytes text;
    FLOE_TRY(floe_stream_peek(self->inner, LONGEST_CHARACTER, &text));
    if (!text.size) {
      iconv(self->converter, NULL, NULL, &target, &room_left);
      break;
    }
    char *next = (char *)text.data;
    size_t left = text.size;
    iconv(self->converter, &next, &left, &target, &room_left);
    FLOE_REQUIRE(left < text.size, "byte %" PRIu64 " starts no character of %s", self->position,
                 self->encoding);
    floe_stream_skip(self->inner, text.size - left);
    self->position += text.size - left;
  }
  *size = room - room_left;
  return FLOE_OK;
}

static void close_converter(void *converter) {
  iconv_close(converter);
}

floe_status floe_stream_transcode(floe_arena *arena, floe_stream *inner, const char *encoding,
                                  floe_stream **stream) {
  transcoding_stream *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (transcoding_stream){{read_transcoded}, inner, encoding, iconv_open("UTF-8", encoding)};
  if ((intptr_t)self->converter == -1) {
    return floe_fail(FLOE_UNSUPPORTED, "there is no encoding '%s'", encoding);
  }
  FLOE_TRY(floe_arena_own(arena, self->converter, close_converter));
  *stream = &self->stream;
  return floe_stream_adopt(arena, *stream);
}

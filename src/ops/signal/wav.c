// DecodeWav, of files with 16-bit PCM samples.

#include "ops/call.h"

typedef struct {
  int64_t desired_channels;
  int64_t desired_samples;
} wav_attrs;

static const floe_attr_field wav_fields[] = {
    FLOE_FIELD(wav_attrs, desired_channels), FLOE_FIELD(wav_attrs, desired_samples), {0}};

// The start of the "fmt " chunk.
typedef struct {
  uint16_t encoding;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t bytes_per_second;
  uint16_t bytes_per_frame;
  uint16_t bits;
} wav_format;

enum {
  PCM = 1,
  CHUNK_HEADER = 8,
  FILE_HEADER = 12
};

static floe_status read_format(floe_bytes chunk, wav_format *format) {
  FLOE_REQUIRE(chunk.size >= sizeof *format, "the WAV file's format chunk is too short");
  memcpy(format, chunk.data, sizeof *format);
  FLOE_REQUIRE(format->encoding == PCM && format->bits == 16,
               "the WAV file has %d-bit samples in encoding %d, not 16-bit PCM", format->bits,
               format->encoding);
  FLOE_REQUIRE(format->channels && format->bytes_per_frame == 2 * format->channels &&
                   format->bytes_per_second == format->bytes_per_frame * format->sample_rate,
               "the WAV file's rates do not fit its %d channels", format->channels);
  return FLOE_OK;
}

static floe_status parse(floe_bytes file, wav_format *format, floe_bytes *samples) {
  FLOE_REQUIRE(file.size >= FILE_HEADER && floe_bytes_starts_with(file, "RIFF") &&
                   floe_bytes_starts_with(floe_bytes_skip(file, CHUNK_HEADER), "WAVE"),
               "its %zu bytes are no WAV file", file.size);
  for (file = floe_bytes_skip(file, FILE_HEADER); file.size >= CHUNK_HEADER;) {
    uint32_t size;
    memcpy(&size, file.data + 4, sizeof size);
    FLOE_REQUIRE(size <= file.size - CHUNK_HEADER, "the WAV file is truncated");
    floe_bytes chunk = {file.data + CHUNK_HEADER, size};
    if (floe_bytes_starts_with(file, "fmt ")) {
      FLOE_TRY(read_format(chunk, format));
    } else if (floe_bytes_starts_with(file, "data") && format->channels) {
      *samples = chunk;
      return FLOE_OK;
    }
    // Chunks start at even places.
    file = floe_bytes_skip(file, FLOE_MIN(file.size, CHUNK_HEADER + chunk.size + size % 2));
  }
  return floe_fail(FLOE_INVALID, "the WAV file has no format chunk followed by a data chunk");
}

static floe_status wav_shape(floe_call *call) {
  const wav_attrs *attrs = call->attrs;
  FLOE_REQUIRE(attrs->desired_channels >= -1 && attrs->desired_samples >= -1,
               "the desired sizes must be -1 or more");
  call->shapes[0] = *FLOE_SHAPE(attrs->desired_samples, attrs->desired_channels);
  call->shapes[1].rank = 0;
  return floe_call_require_rank(call, 0, 0);
}

// Missing channels repeat the last, and missing samples are silent.
static floe_status decode_wav(floe_call *call) {
  const wav_attrs *attrs = call->attrs;
  wav_format format = {0};
  floe_bytes samples = {0};
  FLOE_TRY(parse(*(const floe_bytes *)call->in[0]->data, &format, &samples));
  int64_t stored = (int64_t)(samples.size / format.bytes_per_frame);
  int64_t frames = attrs->desired_samples < 0 ? stored : attrs->desired_samples;
  int64_t channels = attrs->desired_channels < 0 ? format.channels : attrs->desired_channels;
  if (floe_dim_multiply(frames, channels) > FLOE_MAX_DECOMPRESSED_BYTES / (int64_t)sizeof(float)) {
    return floe_fail(FLOE_LIMIT, "the sound takes more than the %" PRId64 " bytes allowed",
                     FLOE_MAX_DECOMPRESSED_BYTES);
  }
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(frames, channels)));
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SCALAR));
  float *audio = call->out[0]->data;
  memset(audio, 0, floe_tensor_size(call->out[0]));
  for (int64_t frame = 0; frame < FLOE_MIN(frames, stored); frame++) {
    for (int64_t i = 0; i < channels; i++) {
      int16_t sample;
      memcpy(&sample,
             samples.data + 2 * (frame * format.channels + FLOE_MIN(i, format.channels - 1)),
             sizeof sample);
      *audio++ = (float)sample / 32768;
    }
  }
  *(int32_t *)call->out[1]->data = (int32_t)format.sample_rate;
  return FLOE_OK;
}

const floe_op floe_wav_ops[] = {
    {"DecodeWav", wav_shape, decode_wav, FLOE_OP_ANY_RANK | FLOE_OP_OWN_RESULTS, wav_fields},
    {0},
};

#include "net/body.h"

#define ZLIB_CONST
#include <zlib.h>

#include "program/settings.h"

#define INFLATE_CHUNK (64 << 10)
// What zlib takes for one stream.
#define INFLATER_BYTES (48 << 10)
// zlib's windowBits for the largest window, and either of the two headers.
#define GZIP_OR_ZLIB (MAX_WBITS + 32)
// A part of the budget is kept for requests up to this size, so that large uploads cannot keep out
// health checks and small predictions.
#define SMALL_REQUEST_BYTES (64 << 10)
#define SMALL_REQUEST_SHARE 8

// A body up to this size gets its room at once. Pages cost nothing until they are written.
#define RESERVED_BYTES (4 << 20)

static size_t charged_bytes;

static void set_charge(call *request, size_t size) {
  charged_bytes += size - request->charged_bytes;
  request->charged_bytes = size;
}

static void refuse(body_reader *body, rpc_error *error) {
  free(body->request->error);
  body->request->error = error;
  floe_buffer_free(&body->request->request);
  set_charge(body->request, 0);
}

static bool charge(body_reader *body, size_t size) {
  size_t own = body->request->charged_bytes + size;
  size_t limit = (size_t)settings.max_buffered_bytes;
  if (own <= SMALL_REQUEST_BYTES) {
    limit += limit / SMALL_REQUEST_SHARE;
  }
  if (charged_bytes + size > limit) {
    refuse(body, fail(RPC_UNAVAILABLE, "the server holds as many requests as its memory allows"));
    return false;
  }
  set_charge(body->request, own);
  return true;
}

static void check_size(body_reader *body, uint64_t size) {
  if (size > body->max_size) {
    body->is_too_large = true;
    refuse(body, fail(RPC_RESOURCE_EXHAUSTED, "the request is past the limit of %zu bytes",
                      body->max_size));
  }
}

void body_expect(body_reader *body, uint64_t size) {
  check_size(body, size);
  if (!body->request->error && size <= RESERVED_BYTES) {
    floe_buffer_grow(&body->request->request, size);
  }
}

static void store(body_reader *body, floe_bytes chunk) {
  floe_buffer *stored = &body->request->request;
  check_size(body, stored->size + chunk.size);
  if (!body->request->error && charge(body, chunk.size)) {
    floe_buffer_append(stored, chunk.data, chunk.size);
  }
  if (stored->failed) {
    refuse(body, check_buffer(stored));
  }
}

void body_start_inflating(body_reader *body) {
  if (!body->request->error && charge(body, INFLATER_BYTES)) {
    body->inflater = allocate(1, sizeof *body->inflater);
    require_memory(inflateInit2(body->inflater, GZIP_OR_ZLIB) == Z_OK ? body : NULL);
  }
}

static void inflate_chunk(body_reader *body, floe_bytes chunk) {
  static char inflated[INFLATE_CHUNK];
  z_stream *stream = body->inflater;
  stream->next_in = (const Bytef *)chunk.data;
  stream->avail_in = (uInt)chunk.size;
  bool has_more = chunk.size > 0;
  while (has_more && !body->request->error) {
    // One gzip member may follow another.
    if (body->is_inflated) {
      inflateReset(stream);
    }
    stream->next_out = (Bytef *)inflated;
    stream->avail_out = sizeof inflated;
    int result = inflate(stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      refuse(body, fail(RPC_INVALID_ARGUMENT, "the request cannot be inflated: %s",
                        stream->msg ? stream->msg : zError(result)));
      return;
    }
    body->is_inflated = result == Z_STREAM_END;
    has_more = stream->avail_in > 0 || (stream->avail_out == 0 && !body->is_inflated);
    store(body, (floe_bytes){inflated, sizeof inflated - stream->avail_out});
  }
}

void body_append(body_reader *body, floe_bytes chunk) {
  if (body->request->error) {
    return;
  }
  if (body->inflater) {
    inflate_chunk(body, chunk);
  } else {
    store(body, chunk);
  }
}

void body_finish(body_reader *body) {
  if (!body->inflater) {
    return;
  }
  if (!body->is_inflated && !body->request->error) {
    refuse(body, fail(RPC_INVALID_ARGUMENT, "the request cannot be inflated: it is cut short"));
  }
  inflateEnd(body->inflater);
  free(body->inflater);
  body->inflater = NULL;
}

void budget_charge_reply(call *request) {
  set_charge(request, request->reply.size);
}

void budget_destroy_call(call *request) {
  set_charge(request, 0);
  call_destroy(request);
}

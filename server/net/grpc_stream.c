#include "net/grpc_stream.h"

#include "calls/dispatch.h"
#include "net/body.h"
#include "program/settings.h"

// In front of each message: whether it is compressed, and its size in four bytes, highest first.
#define PREFIX_SIZE 5
// Clients refuse trailers of more than 8 KiB.
#define MAX_MESSAGE_CHARACTERS 2000

typedef enum stream_state {
  STREAM_RECEIVING,
  STREAM_PENDING, // Another thread has its call.
  STREAM_SENDING,
} stream_state;

struct grpc_stream {
  grpc_session *session;
  int32_t id;
  stream_state state;
  double waiting_since;
  body_reader body;
  bool has_method;
  bool is_grpc;
  bool can_inflate;
  uint8_t prefix[PREFIX_SIZE];
  size_t offset; // In the request or the reply, counting its prefix.
  TAILQ_ENTRY(grpc_stream) in_list;
};

// Replies

#define HEADER(name, value) make_header(name, bytes_of(value))

static nghttp2_nv make_header(const char *name, floe_bytes value) {
  return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value.data, strlen(name), value.size,
                      NGHTTP2_NV_FLAG_NO_COPY_NAME};
}

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static ssize_t read_reply(nghttp2_session *http2, int32_t id, uint8_t *target, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *unused) {
  (void)unused;
  grpc_stream *stream = source->ptr;
  const floe_buffer *reply = &stream->body.request->reply;
  size_t size = 0;
  for (; size < room && stream->offset < PREFIX_SIZE; size++) {
    target[size] = stream->prefix[stream->offset++];
  }
  size_t part = size < room ? smaller(room - size, PREFIX_SIZE + reply->size - stream->offset) : 0;
  if (part > 0) {
    memcpy(target + size, reply->data + stream->offset - PREFIX_SIZE, part);
    stream->offset += part;
  }
  if (stream->offset == PREFIX_SIZE + reply->size) {
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    nghttp2_nv status = HEADER("grpc-status", "0");
    if (nghttp2_submit_trailer(http2, id, &status, 1) != 0) {
      return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
  }
  return (ssize_t)(size + part);
}

// gRPC wants UTF-8 with percent-escapes, and HTTP/2 no space at either end.
static void encode_message(floe_buffer *encoded, const char *message) {
  FLOE_SCOPED_BUFFER(printable);
  floe_buffer_append_printable(&printable,
                               (floe_bytes){message, strnlen(message, MAX_MESSAGE_CHARACTERS)});
  for (size_t i = 0; i < printable.size && encoded->size < 3 * MAX_MESSAGE_CHARACTERS; i++) {
    uint8_t byte = (uint8_t)printable.data[i];
    bool is_outer_space = byte == ' ' && (i == 0 || i + 1 == printable.size);
    floe_buffer_printf(encoded, byte > '~' || byte == '%' || is_outer_space ? "%%%02X" : "%c",
                       byte);
  }
}

static int submit_error(grpc_stream *stream, const rpc_error *error) {
  FLOE_SCOPED_BUFFER(message);
  encode_message(&message, error->message);
  char code[12];
  snprintf(code, sizeof code, "%d", (int)error->code);
  nghttp2_nv headers[] = {
      HEADER(":status", stream->is_grpc ? "200" : "415"),
      HEADER("content-type", "application/grpc"),
      HEADER("grpc-accept-encoding", "identity,deflate,gzip"),
      HEADER("grpc-status", code),
      HEADER("grpc-message", floe_buffer_text(&message)),
  };
  return nghttp2_submit_response(stream->session->http2, stream->id, headers, COUNT(headers), NULL);
}

static int submit_reply(grpc_stream *stream, size_t size) {
  stream->offset = 0;
  stream->prefix[0] = 0;
  for (int i = 1; i < PREFIX_SIZE; i++) {
    stream->prefix[i] = (uint8_t)(size >> 8 * (PREFIX_SIZE - 1 - i));
  }
  nghttp2_nv headers[] = {HEADER(":status", "200"), HEADER("content-type", "application/grpc")};
  return nghttp2_submit_response(stream->session->http2, stream->id, headers, COUNT(headers),
                                 &(nghttp2_data_provider){{.ptr = stream}, read_reply});
}

static void send_answer(grpc_stream *stream) {
  call *request = stream->body.request;
  if (!request->error && request->reply.size > INT32_MAX) {
    request->error = fail(RPC_RESOURCE_EXHAUSTED, "the reply is past protobuf's limit of 2 GiB");
  }
  if (request->error) {
    floe_buffer_free(&request->reply);
  }
  budget_charge_reply(request);
  stream->state = STREAM_SENDING;
  stream->waiting_since = now();
  int result = request->error ? submit_error(stream, request->error)
                              : submit_reply(stream, request->reply.size);
  if (result != 0) {
    nghttp2_submit_rst_stream(stream->session->http2, 0, stream->id, NGHTTP2_INTERNAL_ERROR);
  }
}

static void on_answer(call *request) {
  grpc_stream *stream = request->owner;
  stream->session->base.pending_requests--;
  send_answer(stream);
  event_active(stream->session->flusher, EV_WRITE, 0);
}

// Requests

static void fail_call(grpc_stream *stream, rpc_error *error) {
  if (stream->body.request->error) {
    free(error);
  } else {
    stream->body.request->error = error;
  }
}

// Also for a call that has failed before its end.
static void end_request(grpc_stream *stream) {
  call *request = stream->body.request;
  body_finish(&stream->body);
  request->start = now();
  if (!stream->has_method || dispatch(request)) {
    send_answer(stream);
  } else {
    stream->state = STREAM_PENDING;
    stream->session->base.pending_requests++;
  }
}

static void read_path(grpc_stream *stream, floe_bytes path) {
  static const char *const paths[API_METHOD_COUNT] = {
      [API_PREDICT] = "/tensorflow.serving.PredictionService/Predict",
      [API_CLASSIFY] = "/tensorflow.serving.PredictionService/Classify",
      [API_REGRESS] = "/tensorflow.serving.PredictionService/Regress",
      [API_MULTI_INFERENCE] = "/tensorflow.serving.PredictionService/MultiInference",
      [API_METADATA] = "/tensorflow.serving.PredictionService/GetModelMetadata",
      [API_STATUS] = "/tensorflow.serving.ModelService/GetModelStatus",
      [API_RELOAD] = "/tensorflow.serving.ModelService/HandleReloadConfigRequest",
      [API_HEALTH] = "/grpc.health.v1.Health/Check",
  };
  for (api_method method = 0; method < API_METHOD_COUNT; method++) {
    if (bytes_are(path, paths[method]) && (method != API_HEALTH || settings.has_health_service)) {
      stream->body.request->method = method;
      stream->has_method = true;
      return;
    }
  }
  fail_call(stream, fail(RPC_UNIMPLEMENTED, "floe does not serve %.*s", SHOW(path)));
}

// Up to eight digits, and a letter for their unit.
static void read_timeout(grpc_stream *stream, floe_bytes text) {
  static const char units[] = "HMSmun";
  static const double seconds[] = {3600, 60, 1, 1e-3, 1e-6, 1e-9};
  const char *unit = text.size >= 2 && text.size <= 9
                         ? memchr(units, text.data[text.size - 1], sizeof units - 1)
                         : NULL;
  int64_t count;
  if (unit && parse_digits((floe_bytes){text.data, text.size - 1}, &count)) {
    stream->body.request->deadline = now() + (double)count * seconds[unit - units];
  } else {
    fail_call(stream, fail(RPC_INVALID_ARGUMENT, "'%.*s' is no grpc-timeout", SHOW(text)));
  }
}

// NULL unless the stream is open, and its request is still coming.
static grpc_stream *receiving_stream(nghttp2_session *http2, int32_t id) {
  grpc_stream *stream = nghttp2_session_get_stream_user_data(http2, id);
  return stream && stream->state == STREAM_RECEIVING ? stream : NULL;
}

static int on_begin_headers(nghttp2_session *http2, const nghttp2_frame *frame, void *argument) {
  grpc_session *session = argument;
  if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
    return 0;
  }
  call *request = call_create(PROTOCOL_GRPC);
  grpc_stream *stream = allocate(1, sizeof *stream);
  *stream = (grpc_stream){session, frame->hd.stream_id, STREAM_RECEIVING, request->start,
                          .body = {request, (size_t)settings.grpc_max_message_bytes}};
  request->is_from_this_machine = session->is_on_this_machine;
  request->owner = stream;
  request->on_answer = on_answer;
  TAILQ_INSERT_TAIL(&session->streams, stream, in_list);
  session->base.open_requests++;
  session->base.waiting_since = request->start;
  nghttp2_session_set_stream_user_data(http2, stream->id, stream);
  return 0;
}

// No header is kept, so their number costs no memory.
static int on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name_data,
                     size_t name_size, const uint8_t *value_data, size_t value_size, uint8_t flags,
                     void *unused) {
  (void)flags;
  (void)unused;
  grpc_stream *stream = receiving_stream(http2, frame->hd.stream_id);
  floe_bytes name = {(const char *)name_data, name_size};
  floe_bytes value = {(const char *)value_data, value_size};
  if (!stream || frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
    return 0;
  }
  if (bytes_are(name, ":path")) {
    read_path(stream, value);
  } else if (bytes_are(name, "content-type")) {
    value.size = smaller(value.size, strlen("application/grpc"));
    stream->is_grpc = bytes_are(value, "application/grpc");
  } else if (bytes_are(name, "grpc-timeout")) {
    read_timeout(stream, value);
  } else if (bytes_are(name, "grpc-encoding")) {
    stream->can_inflate = bytes_are(value, "gzip") || bytes_are(value, "deflate");
  }
  return 0;
}

// With its prefix, which must have come.
static size_t request_size(const grpc_stream *stream) {
  size_t size = 0;
  for (int i = 1; i < PREFIX_SIZE; i++) {
    size = size << 8 | stream->prefix[i];
  }
  return PREFIX_SIZE + size;
}

static void begin_message(grpc_stream *stream) {
  body_expect(&stream->body, request_size(stream) - PREFIX_SIZE);
  if (stream->prefix[0] && stream->can_inflate) {
    body_start_inflating(&stream->body);
  } else if (stream->prefix[0]) {
    fail_call(stream,
              fail(RPC_UNIMPLEMENTED, "a message may be compressed only by gzip or deflate"));
  }
}

static int on_data(nghttp2_session *http2, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *unused) {
  (void)flags;
  (void)unused;
  grpc_stream *stream = receiving_stream(http2, id);
  if (!stream) {
    return 0;
  }
  for (; size > 0 && stream->offset < PREFIX_SIZE; size--) {
    stream->prefix[stream->offset++] = *data++;
    if (stream->offset == PREFIX_SIZE) {
      begin_message(stream);
    }
  }
  stream->offset += size;
  if (size > 0 && stream->offset > request_size(stream)) {
    fail_call(stream, fail(RPC_INVALID_ARGUMENT, "the request has more than one message"));
  }
  body_append(&stream->body, (floe_bytes){(const char *)data, size});
  if (stream->body.request->error) {
    end_request(stream);
  }
  return 0;
}

static int on_frame_received(nghttp2_session *http2, const nghttp2_frame *frame, void *unused) {
  (void)unused;
  grpc_stream *stream = receiving_stream(http2, frame->hd.stream_id);
  if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)) {
    return 0;
  }
  bool has_ended = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
  if (!stream->is_grpc || !stream->has_method) {
    fail_call(stream, fail(RPC_INVALID_ARGUMENT, "this port takes only gRPC"));
  } else if (has_ended && (stream->offset < PREFIX_SIZE || stream->offset < request_size(stream))) {
    fail_call(stream, fail(RPC_INVALID_ARGUMENT, "the request's message is cut short"));
  }
  if (has_ended || stream->body.request->error) {
    end_request(stream);
  }
  return 0;
}

// After an early answer, this tells the client to send no more.
static int on_frame_sent(nghttp2_session *http2, const nghttp2_frame *frame, void *unused) {
  (void)unused;
  bool is_last = frame->hd.type == NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
  if (is_last && nghttp2_session_get_stream_remote_close(http2, frame->hd.stream_id) == 0) {
    nghttp2_submit_rst_stream(http2, 0, frame->hd.stream_id, NGHTTP2_NO_ERROR);
  }
  return 0;
}

static void destroy_stream(grpc_stream *stream) {
  grpc_session *session = stream->session;
  call *request = stream->body.request;
  TAILQ_REMOVE(&session->streams, stream, in_list);
  session->base.open_requests--;
  session->base.waiting_since = now();
  if (stream->state == STREAM_PENDING) {
    session->base.pending_requests--;
    request->on_answer = budget_destroy_call;
    dispatch_abandon(request);
  } else {
    body_finish(&stream->body);
    budget_destroy_call(request);
  }
  free(stream);
}

static int on_stream_close(nghttp2_session *http2, int32_t id, uint32_t code, void *unused) {
  (void)code;
  (void)unused;
  grpc_stream *stream = nghttp2_session_get_stream_user_data(http2, id);
  if (stream) {
    nghttp2_session_set_stream_user_data(http2, id, NULL);
    destroy_stream(stream);
  }
  return 0;
}

void grpc_streams_set_callbacks(nghttp2_session_callbacks *callbacks) {
  nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
  nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
  nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
  nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
  nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
}

bool grpc_streams_expire(grpc_session *session, double time) {
  bool has_expired = false;
  grpc_stream *stream;
  TAILQ_FOREACH(stream, &session->streams, in_list) {
    if (stream->state != STREAM_PENDING &&
        time - stream->waiting_since > (double)settings.idle_seconds) {
      nghttp2_submit_rst_stream(session->http2, 0, stream->id, NGHTTP2_CANCEL);
      stream->waiting_since = time;
      has_expired = true;
    }
  }
  return has_expired;
}

void grpc_streams_close_all(grpc_session *session) {
  for (grpc_stream *stream = TAILQ_FIRST(&session->streams), *next; stream; stream = next) {
    next = TAILQ_NEXT(stream, in_list);
    destroy_stream(stream);
  }
}

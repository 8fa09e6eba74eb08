// One unary call of gRPC, on a stream of HTTP/2: its headers, the framing of its message, and the
// trailers that carry its status.

#pragma once

#include <nghttp2/nghttp2.h>

#include "net/connections.h"

typedef struct grpc_stream grpc_stream;

// What streams need of their connection. It is the session's user data.
typedef struct grpc_session {
  connection base;
  nghttp2_session *http2;
  bool is_on_this_machine;
  TAILQ_HEAD(, grpc_stream) streams;
  struct event *flusher; // Made active when there is something to send.
} grpc_session;

// Sets the callbacks through which a session gets its streams.
void grpc_streams_set_callbacks(nghttp2_session_callbacks *callbacks);

// Resets the streams whose client has been too slow to send or to read. Returns whether there were
// any.
bool grpc_streams_expire(grpc_session *session, double time);

// For a session that is about to be deleted.
void grpc_streams_close_all(grpc_session *session);

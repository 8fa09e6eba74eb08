#include "net/grpc.h"

#include "net/grpc_stream.h"
#include "net/transport.h"
#include "program/settings.h"

// For one read, and about as much for one write.
#define CHUNK_BYTES (256 << 10)
// A client may send this much without waiting. The budget of net/body.h bounds what is kept.
#define WINDOW_BYTES (16 << 20)
#define MAX_FRAME_BYTES (1 << 20)
#define MAX_HEADER_BYTES (64 << 10)
// A connection that is to end first hears so, and then has this long to get its last calls in.
#define NOTICE_SECONDS 0.1

typedef struct grpc_connection {
  grpc_session session;
  transport link;
  struct event *reader;
  floe_buffer output;
  size_t sent;          // Of the output.
  double blocked_since; // 0 unless the socket is full.
  double opened;
  double notice_time; // When it was told that it will end, or 0.
  bool has_ended;     // It takes no new streams.
} grpc_connection;

static struct event_base *event_loop;
static nghttp2_session_callbacks *callbacks;
static nghttp2_option *options;

static void close_connection(connection *base) {
  grpc_connection *client = (grpc_connection *)base;
  grpc_streams_close_all(&client->session);
  nghttp2_session_del(client->session.http2);
  connection_remove(base);
  event_free(client->reader);
  event_free(client->session.flusher);
  transport_close(&client->link);
  floe_buffer_free(&client->output);
  free(client);
}

// Joins small frames, so that they take one system call.
static bool fill_output(grpc_connection *client) {
  client->output.size = client->sent = 0;
  while (client->output.size < CHUNK_BYTES) {
    const uint8_t *data;
    ssize_t size = nghttp2_session_mem_send(client->session.http2, &data);
    if (size <= 0) {
      return size == 0 && !client->output.failed;
    }
    floe_buffer_append(&client->output, data, (size_t)size);
  }
  return !client->output.failed;
}

// Nothing is read from a client that does not read, so that it cannot pile up replies.
static void set_blocked(grpc_connection *client, bool is_blocked) {
  if (is_blocked) {
    client->blocked_since = client->blocked_since > 0 ? client->blocked_since : now();
    event_del(client->reader);
    event_add(client->session.flusher, NULL);
  } else if (client->blocked_since > 0) {
    client->blocked_since = 0;
    event_add(client->reader, NULL);
  }
}

// Returns whether the connection goes on.
static bool flush(grpc_connection *client) {
  if (!client->link.is_established) {
    set_blocked(client, client->link.wants_to_write);
    return true;
  }
  while (true) {
    if (client->sent == client->output.size && !fill_output(client)) {
      return false;
    }
    if (client->output.size == 0) {
      break;
    }
    ssize_t size = transport_write(&client->link, client->output.data + client->sent,
                                   client->output.size - client->sent);
    if (size == TRANSPORT_ENDED) {
      return false;
    }
    set_blocked(client, size == TRANSPORT_BLOCKED);
    if (size == TRANSPORT_BLOCKED) {
      return true;
    }
    client->sent += (size_t)size;
  }
  set_blocked(client, false);
  if (client->output.capacity > CHUNK_BYTES / 16) {
    floe_buffer_free(&client->output);
  }
  return nghttp2_session_want_read(client->session.http2) ||
         nghttp2_session_want_write(client->session.http2);
}

static bool receive(grpc_connection *client) {
  static uint8_t input[CHUNK_BYTES];
  ssize_t size = transport_read(&client->link, input, sizeof input);
  if (size == TRANSPORT_BLOCKED) {
    return true;
  }
  return size > 0 && nghttp2_session_mem_recv(client->session.http2, input, (size_t)size) >= 0;
}

static void on_ready(evutil_socket_t fd, short events, void *argument) {
  (void)fd;
  grpc_connection *client = argument;
  bool should_read = (events & EV_READ) || !client->link.is_established;
  if ((should_read && !receive(client)) || !flush(client)) {
    close_connection(&client->session.base);
  }
}

static bool should_end(const grpc_connection *client, double time) {
  const connection *base = &client->session.base;
  double max_idle = (double)settings.idle_seconds;
  if (settings.grpc_max_idle_ms > 0) {
    max_idle = (double)settings.grpc_max_idle_ms * 1e-3;
  }
  bool is_idle = base->open_requests == 0 && time - base->waiting_since > max_idle;
  bool is_old = settings.grpc_max_age_ms > 0 &&
                (time - client->opened) * 1e3 > (double)settings.grpc_max_age_ms;
  return is_idle || is_old || connections_are_draining();
}

// HTTP/2 ends a connection with two GOAWAY frames, so that no call that is on its way gets lost.
// Returns whether there is one to send.
static bool end_in_steps(grpc_connection *client, double time) {
  nghttp2_session *http2 = client->session.http2;
  if (client->notice_time == 0 && should_end(client, time)) {
    client->notice_time = time;
    nghttp2_submit_shutdown_notice(http2);
    return true;
  }
  if (client->notice_time > 0 && time - client->notice_time > NOTICE_SECONDS &&
      !client->has_ended) {
    client->has_ended = true;
    nghttp2_submit_goaway(http2, 0, nghttp2_session_get_last_proc_stream_id(http2),
                          NGHTTP2_NO_ERROR, NULL, 0);
    return true;
  }
  return false;
}

static void check_connection(connection *base, double time) {
  grpc_connection *client = (grpc_connection *)base;
  bool is_stuck =
      client->blocked_since > 0 && time - client->blocked_since > (double)settings.idle_seconds;
  if (is_stuck || (!client->link.is_established && should_end(client, time))) {
    close_connection(base);
    return;
  }
  bool has_expired = grpc_streams_expire(&client->session, time);
  if (end_in_steps(client, time) || has_expired) {
    on_ready(-1, EV_WRITE, client);
  }
}

static const connection_methods methods = {close_connection, check_connection};

void grpc_accept(const peer *from) {
  grpc_connection *client = allocate(1, sizeof *client);
  grpc_session *session = &client->session;
  connection_add(&session->base, &methods);
  client->opened = now();
  session->is_on_this_machine = from->is_on_this_machine;
  TAILQ_INIT(&session->streams);
  transport_open(&client->link, from->fd);
  client->reader =
      require_memory(event_new(event_loop, from->fd, EV_READ | EV_PERSIST, on_ready, client));
  session->flusher = require_memory(event_new(event_loop, from->fd, EV_WRITE, on_ready, client));
  nghttp2_session_server_new2(&session->http2, callbacks, session, options);
  nghttp2_settings_entry limits[] = {
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, (uint32_t)settings.grpc_max_streams},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES},
      {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, MAX_FRAME_BYTES},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, MAX_HEADER_BYTES},
  };
  nghttp2_submit_settings(require_memory(session->http2), 0, limits, COUNT(limits));
  nghttp2_session_set_local_window_size(session->http2, 0, 0, WINDOW_BYTES);
  event_add(client->reader, NULL);
  on_ready(from->fd, EV_WRITE, client);
}

rpc_error *grpc_start(struct event_base *loop) {
  event_loop = loop;
  nghttp2_session_callbacks_new(&callbacks);
  grpc_streams_set_callbacks(require_memory(callbacks));
  nghttp2_option_new(&options);
  nghttp2_option_set_no_closed_streams(require_memory(options), true);
  return transport_set_up();
}

void grpc_stop(void) {
  transport_tear_down();
  nghttp2_option_del(options);
  nghttp2_session_callbacks_del(callbacks);
}

#include "net/http.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <microhttpd.h>
#include <strings.h>
#include <unistd.h>

#include "calls/dispatch.h"
#include "calls/rest_messages.h"
#include "net/body.h"
#include "program/settings.h"
#include "reports/metrics.h"
#include "reports/page.h"

// What libmicrohttpd has for each connection. A request's headers must fit, and its body passes
// through what is left.
#define CONNECTION_BYTES (64 << 10)
// How long a refused upload is read and dropped.
#define LINGER_SECONDS 5

typedef enum resource {
  RESOURCE_API,
  RESOURCE_PAGE,
  RESOURCE_METRICS,
  RESOURCE_PREFLIGHT,
} resource;

// It has one request at a time.
typedef struct http_connection {
  connection base;
  struct MHD_Connection *handle;
  int fd;
  int lingering_fd; // A copy of `fd` if a request was refused before its body, else -1.
  struct event *hangup_watcher;
  resource target;
  body_reader body; // Its `request` is NULL between requests.
  bool is_dispatched;
} http_connection;

static struct event_base *event_loop;
static struct MHD_Daemon *httpd;
static struct event *socket_watcher;
static struct event *rerun_timer;
static char *metrics_path;

// A timer, unlike an active event, lets other sockets have their turn first.
static void run_soon(void) {
  evtimer_add(rerun_timer, &(struct timeval){0});
}

static void run_httpd(evutil_socket_t fd, short events, void *unused) {
  (void)fd;
  (void)events;
  (void)unused;
  MHD_run(httpd);
  MHD_UNSIGNED_LONG_LONG timeout;
  if (MHD_get_timeout(httpd, &timeout) == MHD_YES) {
    run_soon();
  }
}

// Closing a socket with unread data resets it, and the client might lose the reply that says why.

typedef struct lingering_socket {
  int fd;
  double end;
} lingering_socket;

static void drop_input(evutil_socket_t fd, short events, void *argument) {
  (void)events;
  lingering_socket *socket = argument;
  ssize_t size = recv(fd, NULL, INT_MAX, MSG_TRUNC);
  bool is_open = size > 0 || (size < 0 && errno == EAGAIN);
  if (!is_open || now() > socket->end ||
      event_base_once(event_loop, fd, EV_READ, drop_input, socket, &(struct timeval){1}) != 0) {
    close(fd);
    free(socket);
  }
}

static void linger(int fd) {
  lingering_socket *socket = allocate(1, sizeof *socket);
  *socket = (lingering_socket){fd, now() + LINGER_SECONDS};
  shutdown(fd, SHUT_WR);
  drop_input(fd, 0, socket);
}

// Connections

static void close_connection(connection *base) {
  http_connection *client = (http_connection *)base;
  connection_remove(base);
  shutdown(client->fd, SHUT_RDWR);
  if (base->pending_requests > 0) {
    dispatch_abandon(client->body.request);
  }
}

static const connection_methods methods = {close_connection};

// Anything that can be read, but for the end, is the client's next request.
static void on_readable_while_pending(evutil_socket_t fd, short events, void *argument) {
  (void)events;
  http_connection *client = argument;
  ssize_t size = recv(fd, &(char){0}, 1, MSG_PEEK);
  if (size == 0 || (size < 0 && errno != EAGAIN)) {
    dispatch_abandon(client->body.request);
  }
}

static void on_connection(void *unused, struct MHD_Connection *handle, void **context,
                          enum MHD_ConnectionNotificationCode code) {
  (void)unused;
  http_connection *client = *context;
  if (code == MHD_CONNECTION_NOTIFY_STARTED) {
    *context = client = allocate(1, sizeof *client);
    connection_add(&client->base, &methods);
    client->handle = handle;
    client->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    client->lingering_fd = -1;
    client->hangup_watcher = require_memory(
        event_new(event_loop, client->fd, EV_READ, on_readable_while_pending, client));
    return;
  }
  if (client->lingering_fd >= 0) {
    linger(client->lingering_fd);
  }
  connection_remove(&client->base);
  event_free(client->hangup_watcher);
  free(client);
}

// Requests

static const char *header(const http_connection *client, const char *name) {
  return MHD_lookup_connection_value(client->handle, MHD_HEADER_KIND, name);
}

static rpc_error *choose_resource(http_connection *client, const char *method, const char *path) {
  // libmicrohttpd leaves the body out of the reply.
  method = strcmp(method, "HEAD") == 0 ? "GET" : method;
  bool is_get = strcmp(method, "GET") == 0;
  if (strcmp(method, "OPTIONS") == 0) {
    const char *origin = header(client, "Origin");
    client->target = RESOURCE_PREFLIGHT;
    REQUIRE(origin && (strstr(origin, "http://") || strstr(origin, "https://")),
            "Origin header is missing in CORS preflight");
  } else if (is_get && metrics_path && strcmp(path, metrics_path) == 0) {
    client->target = RESOURCE_METRICS;
  } else if (is_get && strcmp(path, "/") == 0) {
    client->target = RESOURCE_PAGE;
  } else if (strncasecmp(path, "/v1/", strlen("/v1/")) == 0) {
    return rest_read_path(client->body.request, method, path);
  } else {
    return fail(RPC_NOT_FOUND, "there is nothing at %.*s", SHOW(bytes_of(path)));
  }
  return NULL;
}

static void choose_encoding(http_connection *client) {
  call *request = client->body.request;
  const char *encoding = header(client, "Content-Encoding");
  if (!encoding || request->error || strcasecmp(encoding, "identity") == 0) {
    return;
  }
  if (strcasecmp(encoding, "gzip") == 0 || strcasecmp(encoding, "x-gzip") == 0 ||
      strcasecmp(encoding, "deflate") == 0) {
    body_start_inflating(&client->body);
  } else {
    request->error = fail(RPC_INVALID_ARGUMENT, "the Content-Encoding must be gzip, not '%.*s'",
                          SHOW(bytes_of(encoding)));
  }
}

static void on_answer(call *request) {
  http_connection *client = request->owner;
  client->base.pending_requests = 0;
  client->base.waiting_since = now();
  event_del(client->hangup_watcher);
  MHD_resume_connection(client->handle);
  run_soon();
}

static void begin_request(http_connection *client, const char *method, const char *path) {
  call *request = call_create(PROTOCOL_REST);
  request->owner = client;
  request->on_answer = on_answer;
  client->base.open_requests = 1;
  client->base.waiting_since = request->start;
  client->body = (body_reader){request, (size_t)settings.max_request_bytes};
  client->is_dispatched = false;
  client->target = RESOURCE_API;
  request->error = choose_resource(client, method, path);
  choose_encoding(client);
  const char *length = header(client, "Content-Length");
  int64_t size;
  if (length && parse_digits(bytes_of(length), &size)) {
    body_expect(&client->body, (uint64_t)size);
  }
}

static void add_headers(const http_connection *client, struct MHD_Response *response) {
  const call *request = client->body.request;
  const char *type = "application/json";
  if (!request->error && client->target == RESOURCE_PAGE) {
    type = "text/html; charset=utf-8";
    MHD_add_response_header(response, "Content-Security-Policy", PAGE_SECURITY_POLICY);
  } else if (!request->error && client->target == RESOURCE_METRICS) {
    type = "text/plain; version=0.0.4; charset=utf-8";
  }
  MHD_add_response_header(response, "Content-Type", type);
  if (settings.allows_cors) {
    MHD_add_response_header(response, "Access-Control-Allow-Origin", "*");
    MHD_add_response_header(response, "Access-Control-Allow-Methods", "POST, GET");
    MHD_add_response_header(response, "Access-Control-Allow-Headers", "Content-Type");
  }
  if (connections_are_draining()) {
    MHD_add_response_header(response, "Connection", "close");
  }
}

static enum MHD_Result send_reply(http_connection *client) {
  call *request = client->body.request;
  unsigned status = MHD_HTTP_OK;
  if (request->error) {
    rest_write_error(request);
    status = client->body.is_too_large ? 413 : (unsigned)rpc_code_http_status(request->error->code);
  }
  budget_charge_reply(request);
  struct MHD_Response *response = MHD_create_response_from_buffer(
      request->reply.size, request->reply.data, MHD_RESPMEM_PERSISTENT);
  if (!response) {
    return MHD_NO;
  }
  add_headers(client, response);
  enum MHD_Result result = MHD_queue_response(client->handle, status, response);
  MHD_destroy_response(response);
  return result;
}

// Returns whether the request has its answer.
static bool answer(http_connection *client) {
  call *request = client->body.request;
  body_finish(&client->body);
  client->is_dispatched = true;
  if (client->target == RESOURCE_API) {
    request->start = now();
    if (settings.rest_timeout_ms > 0) {
      request->deadline = request->start + (double)settings.rest_timeout_ms * 1e-3;
    }
    client->base.waiting_since = request->start;
    return dispatch(request);
  }
  if (client->target == RESOURCE_PAGE) {
    page_write(&request->reply, header(client, "Host"));
  } else if (client->target == RESOURCE_METRICS) {
    metrics_write(&request->reply);
  }
  return true;
}

// libmicrohttpd calls this once for the headers, then for each piece of the body, then once at its
// end, and again when a suspended connection resumes.
static enum MHD_Result on_request(void *unused, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *chunk,
                                  size_t *chunk_size, void **context) {
  (void)unused;
  (void)version;
  http_connection *client = *context;
  if (!client) {
    *context = client =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    begin_request(client, method, path);
    if (!client->body.is_too_large) {
      return MHD_YES;
    }
    client->lingering_fd = fcntl(client->fd, F_DUPFD_CLOEXEC, 0);
  } else if (*chunk_size > 0) {
    body_append(&client->body, (floe_bytes){chunk, *chunk_size});
    *chunk_size = 0;
    return MHD_YES;
  }
  if (client->is_dispatched || answer(client)) {
    return send_reply(client);
  }
  client->base.pending_requests = 1;
  event_add(client->hangup_watcher, NULL);
  MHD_suspend_connection(handle);
  return MHD_YES;
}

static void on_request_end(void *unused, struct MHD_Connection *handle, void **context,
                           enum MHD_RequestTerminationCode code) {
  (void)unused;
  (void)handle;
  (void)code;
  http_connection *client = *context;
  if (client) {
    body_finish(&client->body);
    budget_destroy_call(client->body.request);
    client->body.request = NULL;
    client->base.open_requests = 0;
    client->base.waiting_since = now();
    *context = NULL;
  }
}

// A model's name may hold an escaped '/' or ':', so a path is split before it is decoded.
static size_t leave_escaped(void *unused, struct MHD_Connection *handle, char *text) {
  (void)unused;
  (void)handle;
  return strlen(text);
}

rpc_error *http_start(struct event_base *loop) {
  TRY(monitoring_config_read(settings.monitoring_config_file, &metrics_path));
  event_loop = loop;
  struct MHD_OptionItem options[] = {
      {MHD_OPTION_CONNECTION_LIMIT, INT_MAX},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES},
      {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection},
      {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end},
      {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped},
      {MHD_OPTION_END},
  };
  httpd = MHD_start_daemon(
      MHD_USE_EPOLL | MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL,
      NULL, on_request, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
  if (!httpd) {
    return fail(RPC_INTERNAL, "cannot start the HTTP server: %s", strerror(errno));
  }
  int fd = MHD_get_daemon_info(httpd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  socket_watcher = require_memory(event_new(loop, fd, EV_READ | EV_PERSIST, run_httpd, NULL));
  rerun_timer = require_memory(evtimer_new(loop, run_httpd, NULL));
  event_add(socket_watcher, NULL);
  return NULL;
}

void http_accept(const peer *client) {
  MHD_add_connection(httpd, client->fd, client->address, client->address_size);
  // Takes it in at once, so that it counts toward the limit.
  run_httpd(-1, 0, NULL);
}

void http_stop(void) {
  if (httpd) {
    MHD_run(httpd);
    event_free(socket_watcher);
    event_free(rerun_timer);
    MHD_stop_daemon(httpd);
  }
  free(metrics_path);
}

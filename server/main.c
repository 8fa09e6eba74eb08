// floe-serve, the program that `floe serve` runs: it loads the models, listens, and drains when it
// is told to stop.
//
// One thread runs the event loop, which does all input and output and answers the quickest calls
// itself. Workers answer the rest, and the loader looks after the models.

#include <malloc.h>
#include <signal.h>

#include "calls/dispatch.h"
#include "floe/floe.h"
#include "models/loader.h"
#include "net/grpc.h"
#include "net/http.h"
#include "program/settings.h"

#define EXIT_USAGE 2
#define DRAIN_CHECK_MICROSECONDS 20000
// Draining takes this long at least, so that requests that are on their way get in.
#define LEAST_DRAIN_SECONDS 0.15

static const int stop_signals[] = {SIGTERM, SIGINT};

static struct event_base *loop;
static struct event *signal_watchers[COUNT(stop_signals)];
static struct event *drain_timer;
static double drain_start;

static void check_drained(evutil_socket_t fd, short events, void *unused) {
  (void)fd;
  (void)events;
  (void)unused;
  double seconds = now() - drain_start;
  if (seconds < LEAST_DRAIN_SECONDS) {
    return;
  }
  if (seconds > (double)settings.drain_seconds && connections_have_requests()) {
    log_line("cancelling the requests that are left");
    connections_stop();
  }
  if (!connections_have_requests() && dispatch_pending_count() == 0) {
    event_base_loopbreak(loop);
  }
}

// A second signal has its usual effect.
static void begin_draining(evutil_socket_t number, short events, void *unused) {
  (void)number;
  (void)events;
  (void)unused;
  log_line("stopping, once the requests that have begun are answered");
  for (size_t i = 0; i < COUNT(stop_signals); i++) {
    event_del(signal_watchers[i]);
  }
  drain_start = now();
  dispatch_begin_draining();
  connections_begin_draining();
  event_add(drain_timer, &(struct timeval){.tv_usec = DRAIN_CHECK_MICROSECONDS});
}

static rpc_error *bind_sockets(void) {
  if (settings.rest_port) {
    TRY(connections_bind_port("REST", (int)settings.rest_port, http_accept));
  }
  const char *grpc = settings.ssl_config_file ? "gRPC with TLS" : "gRPC";
  if (settings.grpc_port) {
    TRY(connections_bind_port(grpc, (int)settings.grpc_port, grpc_accept));
  }
  if (settings.grpc_socket_path) {
    TRY(connections_bind_path(grpc, settings.grpc_socket_path, grpc_accept));
  }
  return NULL;
}

// Gives the number of processors that the server may use, whatever --threads says of one run.
static rpc_error *create_runtime(int *processors) {
  floe_runtime *usual;
  TRY(from_status(floe_runtime_create(NULL, &usual)));
  *processors = floe_runtime_threads(usual);
  floe_runtime_release(usual);
  floe_runtime_options options = {.threads = (int)settings.threads,
                                  .op_libraries = settings.options.op_libraries};
  return from_status_for_operator(floe_runtime_create(&options, &settings.options.runtime));
}

static void run_until_drained(void) {
  drain_timer = require_memory(event_new(loop, -1, EV_PERSIST, check_drained, NULL));
  event_base_dispatch(loop);
  event_free(drain_timer);
}

static rpc_error *serve(void) {
  TRY(http_start(loop));
  TRY(grpc_start(loop));
  TRY(bind_sockets());
  TRY(loader_load_first());
  for (size_t i = 0; i < COUNT(stop_signals); i++) {
    signal_watchers[i] = require_memory(evsignal_new(loop, stop_signals[i], begin_draining, NULL));
    event_add(signal_watchers[i], NULL);
  }
  TRY(connections_start(loop));
  loader_start();
  run_until_drained();
  return NULL;
}

static rpc_error *run(void) {
  int processors;
  TRY(create_runtime(&processors));
  // Each arena keeps the most that its threads ever needed, and more than this many gain nothing.
  mallopt(M_ARENA_MAX, processors);
  loop = require_memory(event_base_new());
  TRY(dispatch_start(loop, processors));
  rpc_error *error = serve();
  connections_stop();
  http_stop();
  grpc_stop();
  dispatch_stop();
  loader_stop();
  floe_runtime_release(settings.options.runtime);
  return error;
}

static int report(rpc_error *error, int status) {
  fputs("floe: ", stderr);
  floe_print_text(stderr, error->message);
  fputs(status == EXIT_USAGE ? "\nSee 'floe serve --help'.\n" : "\n", stderr);
  free(error);
  return status;
}

int main(int count, char **words) {
  rpc_error *error = settings_parse(count - 1, words + 1);
  if (error) {
    return report(error, EXIT_USAGE);
  }
  if (settings.shows_help) {
    settings_print_help(stdout);
    return EXIT_SUCCESS;
  }
  if (settings.shows_version) {
    printf("floe %s\n", floe_version());
    return EXIT_SUCCESS;
  }
  signal(SIGPIPE, SIG_IGN);
  error = run();
  return error ? report(error, EXIT_FAILURE) : EXIT_SUCCESS;
}

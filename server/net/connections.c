#include "net/connections.h"

#include <errno.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "program/settings.h"

#define CHECK_MICROSECONDS 100000
// File descriptors that are kept for models' files, and for connections that are closing.
#define SPARE_DESCRIPTORS 64

typedef struct listener {
  const char *protocol;
  char *address; // For the log.
  int fd;
  connection_acceptor *accept;
  struct evconnlistener *events;
  const char *path; // Of a Unix socket, as is the next.
  ino_t inode;
} listener;

// REST, gRPC, and gRPC's Unix socket.
static listener listeners[3];
static size_t listener_count;

static TAILQ_HEAD(, connection) all = TAILQ_HEAD_INITIALIZER(all);
static int64_t connection_count;
static int64_t max_connections;
static struct event *check_timer;
static bool is_draining;

static rpc_error *refuse_address(const listener *socket) {
  return fail(RPC_UNAVAILABLE, "cannot listen on %s for %s: %s", socket->address, socket->protocol,
              strerror(errno));
}

static rpc_error *bind_address(listener *added, const struct sockaddr *address, socklen_t size) {
  added->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (added->fd < 0) {
    return refuse_address(added);
  }
  if (address->sa_family != AF_UNIX) {
    evutil_make_listen_socket_reuseable(added->fd);
    // Accepted sockets inherit it.
    setsockopt(added->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  }
  return bind(added->fd, address, size) == 0 ? NULL : refuse_address(added);
}

rpc_error *connections_bind_port(const char *protocol, int port, connection_acceptor *accept) {
  char service[8];
  snprintf(service, sizeof service, "%d", port);
  struct addrinfo *found;
  int result =
      getaddrinfo(settings.host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  REQUIRE(result == 0, "cannot listen on '%s': %s", settings.host, gai_strerror(result));
  // Of a name with both kinds of address, the one that more clients reach.
  const struct addrinfo *chosen = found;
  while (chosen && chosen->ai_family != AF_INET) {
    chosen = chosen->ai_next;
  }
  chosen = chosen ? chosen : found;
  char *address =
      format_text(strchr(settings.host, ':') ? "[%s]:%d" : "%s:%d", settings.host, port);
  listeners[listener_count] = (listener){protocol, address, .accept = accept};
  rpc_error *error =
      bind_address(&listeners[listener_count++], chosen->ai_addr, chosen->ai_addrlen);
  freeaddrinfo(found);
  return error;
}

rpc_error *connections_bind_path(const char *protocol, const char *path,
                                 connection_acceptor *accept) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  REQUIRE(strlen(path) < sizeof address.sun_path, "'%s' is too long for a Unix socket", path);
  memcpy(address.sun_path, path, strlen(path));
  // As gRPC does, it replaces a socket that an earlier server left, but no other file.
  struct stat facts;
  if (lstat(path, &facts) == 0 && S_ISSOCK(facts.st_mode)) {
    unlink(path);
  }
  listener *added = &listeners[listener_count++];
  *added = (listener){protocol, format_text("unix:%s", path), .accept = accept};
  TRY(bind_address(added, (const struct sockaddr *)&address, sizeof address));
  if (lstat(path, &facts) == 0) {
    added->path = path;
    added->inode = facts.st_ino;
  }
  return NULL;
}

static bool is_on_this_machine(const struct sockaddr *address) {
  if (address->sa_family == AF_INET) {
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (address->sa_family == AF_INET6) {
    const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
  }
  return address->sa_family == AF_UNIX;
}

// Closes the connection that has kept the server waiting longest, so that idle and slow clients
// cannot keep others out. False if all are waiting for answers.
static bool make_room(void) {
  connection *oldest = NULL;
  connection *client;
  TAILQ_FOREACH(client, &all, in_list) {
    if (client->pending_requests == 0 &&
        (!oldest || client->waiting_since < oldest->waiting_since)) {
      oldest = client;
    }
  }
  if (oldest) {
    oldest->methods->close(oldest);
  }
  return oldest != NULL;
}

static void on_accept(struct evconnlistener *events, evutil_socket_t fd, struct sockaddr *address,
                      int size, void *argument) {
  (void)events;
  const listener *socket = argument;
  if (connection_count >= max_connections && !make_room()) {
    close(fd);
    return;
  }
  socket->accept(&(peer){fd, address, (socklen_t)size, is_on_this_machine(address)});
}

// Descriptors have run out, most likely. The next check listens again.
static void on_accept_error(struct evconnlistener *events, void *unused) {
  (void)unused;
  evconnlistener_disable(events);
}

static void check_all(evutil_socket_t fd, short events, void *unused) {
  (void)fd;
  (void)events;
  (void)unused;
  double time = now();
  for (connection *client = TAILQ_FIRST(&all), *next; client; client = next) {
    next = TAILQ_NEXT(client, in_list);
    if (client->methods->check) {
      client->methods->check(client, time);
    } else if (client->pending_requests == 0 &&
               time - client->waiting_since > (double)settings.idle_seconds) {
      client->methods->close(client);
    }
  }
  for (size_t i = 0; i < listener_count; i++) {
    evconnlistener_enable(listeners[i].events);
  }
}

static void raise_descriptor_limit(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
  getrlimit(RLIMIT_NOFILE, &limit);
  max_connections = settings.max_connections;
  if (limit.rlim_cur < (rlim_t)max_connections + SPARE_DESCRIPTORS) {
    max_connections = (int64_t)limit.rlim_cur - SPARE_DESCRIPTORS;
    log_line("the limit on open files allows only %" PRId64 " connections", max_connections);
  }
}

rpc_error *connections_start(struct event_base *loop) {
  raise_descriptor_limit();
  for (listener *socket = listeners; socket < listeners + listener_count; socket++) {
    if (listen(socket->fd, SOMAXCONN) != 0) {
      return refuse_address(socket);
    }
    socket->events = require_memory(
        evconnlistener_new(loop, on_accept, socket, LEV_OPT_CLOSE_ON_EXEC, 0, socket->fd));
    evconnlistener_set_error_cb(socket->events, on_accept_error);
  }
  for (const listener *socket = listeners; socket < listeners + listener_count; socket++) {
    bool is_web = strcmp(socket->protocol, "REST") == 0;
    log_line("serving %s at %s%s", socket->protocol, is_web ? "http://" : "", socket->address);
  }
  check_timer = require_memory(event_new(loop, -1, EV_PERSIST, check_all, NULL));
  event_add(check_timer, &(struct timeval){.tv_usec = CHECK_MICROSECONDS});
  return NULL;
}

void connection_add(connection *client, const connection_methods *methods) {
  *client = (connection){methods, now(), .is_listed = true};
  TAILQ_INSERT_TAIL(&all, client, in_list);
  connection_count++;
}

void connection_remove(connection *client) {
  if (client->is_listed) {
    client->is_listed = false;
    TAILQ_REMOVE(&all, client, in_list);
    connection_count--;
  }
}

static void stop_listening(void) {
  for (const listener *socket = listeners; socket < listeners + listener_count; socket++) {
    if (socket->events) {
      evconnlistener_free(socket->events);
    }
    // A later server may have put its own socket there.
    struct stat facts;
    if (socket->path && lstat(socket->path, &facts) == 0 && facts.st_ino == socket->inode) {
      unlink(socket->path);
    }
    if (socket->fd >= 0) {
      close(socket->fd);
    }
    free(socket->address);
  }
  listener_count = 0;
}

void connections_begin_draining(void) {
  is_draining = true;
  stop_listening();
}

bool connections_are_draining(void) {
  return is_draining;
}

bool connections_have_requests(void) {
  const connection *client;
  TAILQ_FOREACH(client, &all, in_list) {
    if (client->open_requests > 0) {
      return true;
    }
  }
  return false;
}

void connections_stop(void) {
  stop_listening();
  while (!TAILQ_EMPTY(&all)) {
    TAILQ_FIRST(&all)->methods->close(TAILQ_FIRST(&all));
  }
  if (check_timer) {
    event_free(check_timer);
    check_timer = NULL;
  }
}

// The sockets that the server listens on, and what all of its connections have in common: a limit
// on their number, and one on how long a client may keep the server waiting.

#pragma once

#include <event2/event.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "program/error.h"

typedef struct connection connection;

// What a protocol does for its connections.
typedef struct connection_methods {
  // Drops the connection soon, and calls connection_remove before it returns.
  void (*close)(connection *client);
  // Called about ten times a second, for limits of the protocol's own. May close. May be NULL.
  void (*check)(connection *client, double time);
} connection_methods;

// The first member of each protocol's connection.
struct connection {
  const connection_methods *methods;
  double waiting_since; // When the server last began to wait for the client.
  int open_requests;    // From their first byte to the last of their reply.
  int pending_requests; // Of those, the ones that the client is waiting for.
  bool is_listed;
  TAILQ_ENTRY(connection) in_list;
};

typedef struct peer {
  int fd; // It does not block.
  const struct sockaddr *address;
  socklen_t address_size;
  bool is_on_this_machine;
} peer;

// Takes over the socket.
typedef void connection_acceptor(const peer *client);

// These claim an address, so that a port in use is reported before any model loads. Clients are
// refused until connections_start. `protocol` is for the log.
rpc_error *connections_bind_port(const char *protocol, int port, connection_acceptor *accept);
rpc_error *connections_bind_path(const char *protocol, const char *path,
                                 connection_acceptor *accept);

rpc_error *connections_start(struct event_base *loop);

void connection_add(connection *client, const connection_methods *methods);

// May be called twice.
void connection_remove(connection *client);

// Stops listening. Protocols see it through connections_are_draining.
void connections_begin_draining(void);
bool connections_are_draining(void);

bool connections_have_requests(void);

// Closes all connections, and stops listening.
void connections_stop(void);

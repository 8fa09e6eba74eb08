// A socket for gRPC, with TLS if --ssl_config_file asks for it.

#pragma once

#include <gnutls/gnutls.h>
#include <sys/types.h>

#include "program/error.h"

typedef struct transport {
  int fd;
  gnutls_session_t tls; // NULL without TLS.
  bool is_established;
  bool wants_to_write; // The last read waits for room to write, as a handshake may.
} transport;

// Reads the config file, if there is one.
rpc_error *transport_set_up(void);
void transport_tear_down(void);

// Takes over the socket.
void transport_open(transport *link, int fd);
void transport_close(transport *link);

#define TRANSPORT_BLOCKED 0
#define TRANSPORT_ENDED (-1)

// These give the number of bytes, or one of the two above. A read needs room for 16 KiB. A write
// that was blocked must be tried again with the same bytes, and none may come before
// `is_established`.
ssize_t transport_read(transport *link, void *data, size_t capacity);
ssize_t transport_write(transport *link, const void *data, size_t size);

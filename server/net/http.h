// The REST port: HTTP/1.1 through libmicrohttpd, which the event loop drives.

#pragma once

#include "net/connections.h"

rpc_error *http_start(struct event_base *loop);

void http_accept(const peer *client);

// No call may be under way.
void http_stop(void);

// gRPC's connections: HTTP/2 through nghttp2. grpc_stream.h has what happens on one of its streams.

#pragma once

#include "net/connections.h"

rpc_error *grpc_start(struct event_base *loop);

void grpc_accept(const peer *from);

void grpc_stop(void);

#include "net/transport.h"

#include <errno.h>
#include <gnutls/x509.h>
#include <sys/socket.h>
#include <unistd.h>

#include "floe/proto.h"
#include "models/config.h"
#include "program/settings.h"

// HTTP/2 needs TLS 1.2 or later.
#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

static gnutls_certificate_credentials_t credentials;
static gnutls_priority_t priorities;
static bool verifies_clients;

static gnutls_datum_t pem_field(const floe_buffer *config, int number) {
  floe_proto_field field;
  floe_proto_find(floe_buffer_bytes(config), FLOE_PROTO_BYTES(number), &field);
  return (gnutls_datum_t){(unsigned char *)field.bytes.data, (unsigned)field.bytes.size};
}

static rpc_error *load_credentials(const floe_buffer *config) {
  gnutls_datum_t key = pem_field(config, SSL_SERVER_KEY);
  gnutls_datum_t certificate = pem_field(config, SSL_SERVER_CERT);
  gnutls_datum_t authority = pem_field(config, SSL_CUSTOM_CA);
  floe_proto_field verify;
  floe_proto_find(floe_buffer_bytes(config), FLOE_PROTO_VARINT(SSL_CLIENT_VERIFY), &verify);
  verifies_clients = verify.value != 0;
  REQUIRE(key.size && certificate.size, "it needs a server_key and a server_cert");
  REQUIRE(authority.size || !verifies_clients, "client_verify needs a custom_ca");

  int result = gnutls_priority_init(&priorities, PRIORITIES, NULL);
  if (result >= 0) {
    result = gnutls_certificate_allocate_credentials(&credentials);
  }
  if (result >= 0) {
    result =
        gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
  }
  REQUIRE(result >= 0, "server_key and server_cert must be the PEM text of a pair: %s",
          gnutls_strerror(result));
  if (authority.size) {
    result = gnutls_certificate_set_x509_trust_mem(credentials, &authority, GNUTLS_X509_FMT_PEM);
    REQUIRE(result > 0, "custom_ca must be the PEM text of certificates");
  }
  return NULL;
}

rpc_error *transport_set_up(void) {
  if (!settings.ssl_config_file) {
    return NULL;
  }
  FLOE_SCOPED_BUFFER(config);
  TRY(config_read(CONFIG_SSL, settings.ssl_config_file, &config));
  rpc_error *error = load_credentials(&config);
  return error ? annotate(error, "'%s'", settings.ssl_config_file) : NULL;
}

void transport_tear_down(void) {
  if (credentials) {
    gnutls_certificate_free_credentials(credentials);
  }
  if (priorities) {
    gnutls_priority_deinit(priorities);
  }
}

void transport_open(transport *link, int fd) {
  *link = (transport){fd, .is_established = !credentials};
  if (!credentials) {
    return;
  }
  bool is_set_up =
      gnutls_init(&link->tls, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) >= 0 &&
      gnutls_priority_set(link->tls, priorities) >= 0 &&
      gnutls_credentials_set(link->tls, GNUTLS_CRD_CERTIFICATE, credentials) >= 0 &&
      gnutls_alpn_set_protocols(link->tls, &(gnutls_datum_t){(unsigned char *)"h2", 2}, 1, 0) >= 0;
  require_memory(is_set_up ? link : NULL);
  if (verifies_clients) {
    static gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID,
                                            (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT};
    gnutls_certificate_server_set_request(link->tls, GNUTLS_CERT_REQUIRE);
    gnutls_session_set_verify_cert2(link->tls, &purpose, 1, 0);
  }
  gnutls_transport_set_int(link->tls, fd);
}

void transport_close(transport *link) {
  if (link->tls) {
    gnutls_deinit(link->tls);
  }
  close(link->fd);
}

static ssize_t plain_result(ssize_t size) {
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
    return TRANSPORT_BLOCKED;
  }
  return size > 0 ? size : TRANSPORT_ENDED;
}

static ssize_t tls_result(ssize_t size) {
  if (size == GNUTLS_E_AGAIN || size == GNUTLS_E_INTERRUPTED) {
    return TRANSPORT_BLOCKED;
  }
  return size > 0 ? size : TRANSPORT_ENDED;
}

ssize_t transport_read(transport *link, void *data, size_t capacity) {
  if (!link->tls) {
    return plain_result(recv(link->fd, data, capacity, 0));
  }
  if (!link->is_established) {
    int result = gnutls_handshake(link->tls);
    link->is_established = result == GNUTLS_E_SUCCESS;
    link->wants_to_write = result == GNUTLS_E_AGAIN && gnutls_record_get_direction(link->tls) == 1;
    if (!link->is_established) {
      if (tls_result(result) == TRANSPORT_ENDED) {
        gnutls_alert_send_appropriate(link->tls, result);
      }
      return tls_result(result);
    }
  }
  return tls_result(gnutls_record_recv(link->tls, data, capacity));
}

ssize_t transport_write(transport *link, const void *data, size_t size) {
  if (!link->tls) {
    return plain_result(send(link->fd, data, size, MSG_NOSIGNAL));
  }
  return tls_result(gnutls_record_send(link->tls, data, size));
}

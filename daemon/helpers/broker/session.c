#include "daemon/helpers/broker/session.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/broker/authority.h"
#include "daemon/helpers/broker/trust.h"
#include "daemon/helpers/broker/vault.h"
#include "daemon/lib/http/http_gate.h"

#include <errno.h>
#include <http_parser.h>
#include <openssl/err.h>
#include <poll.h>
#include <pthread.h>

#define RECORD_SIZE (16 * KIB)
#define STACK_SIZE (256 * KIB)

enum {
    HANDSHAKE_TIMEOUT_MS = 30 * 1000
};

/* One TLS connection, and the flow of bytes from it to the other. */
struct end {
    int fd;
    SSL *ssl;
    short awaited;         /* poll's events */
    struct buffer pending; /* read from here, and not yet written to the other */
    bool done;             /* nothing more is read from here */
};

struct session {
    const struct broker *broker;
    struct host host;
    uint16_t port;
    struct end guest;
    struct end server;
    struct http_gate *gate;
};

enum outcome {
    MOVED,
    WAITS,
    CLOSED, /* in good order */
    BROKEN,
};

/* Of an OpenSSL call that returned `result`. */
static enum outcome outcome_of(struct end *end, int result)
{
    int code = SSL_get_error(end->ssl, result);

    ERR_clear_error();
    if (code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE) {
        end->awaited |= code == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
        return WAITS;
    }
    return code == SSL_ERROR_NONE ? MOVED : code == SSL_ERROR_ZERO_RETURN ? CLOSED : BROKEN;
}

/* False at the deadline, and when the shim has cut the connection off. */
static bool await(struct session *session, int64_t deadline_ms)
{
    struct pollfd polled[] = {
        {session->guest.fd, session->guest.awaited},
        {session->server.awaited ? session->server.fd : -1, session->server.awaited},
    };
    int count = poll(polled, ARRAY_COUNT(polled), clock_left_ms(deadline_ms));

    session->guest.awaited = session->server.awaited = 0;
    return (count > 0 || (count < 0 && errno == EINTR)) && !(polled[0].revents & POLLHUP);
}

static enum outcome shake(struct end *end)
{
    return end->ssl ? outcome_of(end, SSL_do_handshake(end->ssl)) : BROKEN;
}

/* Both handshakes go on at once. False if the guest's failed; `verified` is for the server's. */
static bool shake_hands(struct session *session, bool *verified)
{
    int64_t deadline_ms = clock_now_ms() + HANDSHAKE_TIMEOUT_MS;
    enum outcome server = WAITS;
    enum outcome guest = WAITS;

    do {
        if (server == WAITS)
            server = shake(&session->server);
        if (guest == WAITS)
            guest = shake(&session->guest);
    } while ((guest == WAITS || (guest == MOVED && server == WAITS)) &&
             await(session, deadline_ms));
    *verified = server == MOVED;
    return guest == MOVED;
}

/* Ends the session with a reply of the broker's own. */
static void answer_guest(struct session *session, unsigned status, const char *reason)
{
    AUTO_FREE char *message =
        text_printf("brig's credential broker sent nothing to %s: %s", session->host.text, reason);
    AUTO_FREE char *response = http_response_text(status, message);

    buffer_add_text(&session->server.pending, response);
    session->guest.done = session->server.done = true;
    buffer_wipe(&session->guest.pending);
}

static const char *handshake_failure(const struct end *server)
{
    if (!server->ssl)
        return "the host's certificate authorities cannot be read";
    long result = SSL_get_verify_result(server->ssl);
    return result == X509_V_OK ? "the TLS handshake failed" : X509_verify_cert_error_string(result);
}

static enum outcome write_pending(struct end *from, struct end *to)
{
    size_t size = 0;
    enum outcome outcome =
        outcome_of(to, SSL_write_ex(to->ssl, from->pending.data, from->pending.length, &size));

    buffer_consume(&from->pending, size);
    return outcome;
}

/* A server may answer and close without reading a whole request, so the reply still goes on. */
static enum outcome pump_request(struct session *session)
{
    struct end *guest = &session->guest;
    char data[RECORD_SIZE];
    size_t size;

    if (guest->done)
        return WAITS;
    if (guest->pending.length > 0) {
        enum outcome outcome = write_pending(guest, &session->server);
        guest->done = outcome == CLOSED || outcome == BROKEN;
        return outcome == WAITS ? WAITS : MOVED;
    }

    enum outcome outcome = outcome_of(guest, SSL_read_ex(guest->ssl, data, sizeof data, &size));
    if (outcome == CLOSED) {
        SSL_shutdown(session->server.ssl);
        ERR_clear_error();
        guest->done = true;
        return MOVED;
    }
    const char *refusal =
        outcome == MOVED ? http_gate_feed(session->gate, data, size, &guest->pending) : NULL;
    if (refusal)
        answer_guest(session, HTTP_STATUS_FORBIDDEN, refusal);
    return outcome;
}

static enum outcome pump_reply(struct session *session)
{
    struct end *server = &session->server;
    size_t size = 0;

    if (server->pending.length > 0)
        return write_pending(server, &session->guest);
    if (server->done)
        return CLOSED;

    char *data = buffer_reserve(&server->pending, RECORD_SIZE);
    enum outcome outcome = outcome_of(server, SSL_read_ex(server->ssl, data, RECORD_SIZE, &size));
    buffer_commit(&server->pending, size);
    http_gate_observe(session->gate, data, size);
    return outcome;
}

/* The guest gets TLS's own goodbye only if the server sent one, so a cut reply looks cut. */
static void pump(struct session *session)
{
    for (;;) {
        session->guest.awaited = session->server.awaited = 0;
        enum outcome request = pump_request(session);
        enum outcome reply = pump_reply(session);

        if (reply == CLOSED && request != BROKEN)
            SSL_shutdown(session->guest.ssl);
        if (reply == CLOSED || reply == BROKEN || request == BROKEN)
            return;
        if (request == WAITS && reply == WAITS && !await(session, DEADLINE_NEVER))
            return;
    }
}

/* Some clients drop a reply that comes before their request has gone. */
static void skip_request(struct session *session)
{
    int64_t deadline_ms = clock_now_ms() + HANDSHAKE_TIMEOUT_MS;
    struct end *guest = &session->guest;
    char data[RECORD_SIZE];

    while (outcome_of(guest, SSL_read(guest->ssl, data, sizeof data)) == WAITS &&
           await(session, deadline_ms)) {
    }
}

/* On an address that many share, another Host would carry the secret to another owner. */
static bool admits(void *context, const struct host *host)
{
    const struct session *session = context;
    return text_equal(host->text, session->host.text);
}

static void add_value(void *context, const char *name, const char *value, struct buffer *out)
{
    const struct session *session = context;
    vault_add_header_value(session->broker->vault, &session->host, session->port, name, value, out);
}

static void attach(struct end *end, SSL *ssl)
{
    if (!ssl || !SSL_set_fd(ssl, end->fd)) {
        SSL_free(ssl);
        return;
    }
    SSL_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                          SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(ssl, SSL_OP_NO_RENEGOTIATION);
    SSL_set_read_ahead(ssl, true);
    end->ssl = ssl;
}

static void close_end(struct end *end)
{
    SSL_free(end->ssl);
    buffer_wipe(&end->pending);
    fd_close(&end->fd);
}

static void session_free(struct session *session)
{
    close_end(&session->guest);
    close_end(&session->server);
    http_gate_free(session->gate);
    free(session);
}

static void *serve(void *context)
{
    struct session *session = context;
    AUTO_FREE char *authority = host_format(&session->host, session->port);
    bool verified;

    session->gate = http_gate_new(&(struct http_gate_rules){
        .authority = authority, .admits = admits, .add_value = add_value, .context = session});
    attach(&session->server, trust_approach(session->broker->trust, &session->host));
    attach(&session->guest, authority_impersonate(session->broker->authority, &session->host));
    ERR_clear_error();

    if (shake_hands(session, &verified)) {
        if (!verified) {
            skip_request(session);
            answer_guest(session, HTTP_STATUS_BAD_GATEWAY, handshake_failure(&session->server));
        }
        pump(session);
    }
    session_free(session);
    return NULL;
}

void session_start(const struct broker *broker, const struct host *host, uint16_t port,
                   const int fds[BROKER_SOCKET_COUNT])
{
    struct session *session = memory_new(sizeof *session);
    pthread_attr_t attributes;
    pthread_t thread;

    *session = (struct session){broker, *host, port, .guest.fd = fds[BROKER_GUEST],
                                .server.fd = fds[BROKER_SERVER]};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (pthread_create(&thread, &attributes, serve, session) != 0)
        session_free(session);
    pthread_attr_destroy(&attributes);
}

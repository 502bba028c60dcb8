#include "daemon/helpers/shim/net/dns.h"

#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/net/dns_message.h"
#include "daemon/helpers/shim/net/peers.h"
#include "daemon/helpers/shim/net/resolver.h"

#include <errno.h>
#include <stdlib.h>

enum {
    QUESTIONS_MAX = 1024, /* that wait for a look-up */
    QUERY_SIZE_MAX = 1024,
    LENGTH_SIZE = 2, /* before each message on a stream */
    STREAM_IDLE_MS = 10 * 1000,
};

/* Records that are fetched from the host's resolver. Those left out would give real addresses in
 * place of ours, or a key with which to hide a connection's server name. */
static const uint16_t fetched_types[] = {
    ns_t_ns, ns_t_cname, ns_t_soa, ns_t_mx, ns_t_txt, ns_t_srv, ns_t_naptr, ns_t_caa,
};

struct datagram_socket {
    struct dns *dns;
    int fd;
    struct watch *watch;
};

struct dns {
    struct net *net;
    struct datagram_socket sockets[FAMILY_COUNT];
    size_t question_count;
};

/* It has one question at a time, and is neither read nor timed while that waits. */
struct stream {
    struct dns *dns;
    int fd;
    struct watch *watch;
    struct alarm *idle;
    uint8_t input[LENGTH_SIZE + QUERY_SIZE_MAX];
    size_t length;
};

struct question {
    struct dns *dns;
    struct dns_query query;
    struct stream *stream; /* or else it came to `fd`, from `sender` */
    int fd;
    union socket_address sender;
    socklen_t sender_size;
};

static void close_stream(void *context)
{
    struct stream *stream = context;

    watch_free(&stream->watch);
    alarm_free(&stream->idle);
    fd_close(&stream->fd);
    quota_release(&stream->dns->net->connections);
    free(stream);
}

static void await_query(struct stream *stream)
{
    stream->length = 0;
    stream->idle = alarm_new(stream->dns->net->loop, STREAM_IDLE_MS, close_stream, stream);
    watch_set(stream->watch, UV_READABLE);
}

static void reply_on_stream(struct stream *stream, const struct buffer *reply)
{
    AUTO_BUFFER struct buffer framed = {0};

    buffer_add(&framed, (const uint8_t[]){reply->length >> 8, reply->length & 0xff}, LENGTH_SIZE);
    buffer_add(&framed, reply->data, reply->length);
    if (send(stream->fd, framed.data, framed.length, MSG_NOSIGNAL) == (ssize_t)framed.length)
        await_query(stream);
    else
        close_stream(stream);
}

/* Frees the question. */
static void send_reply(struct question *question, const struct buffer *reply)
{
    if (question->stream)
        reply_on_stream(question->stream, reply);
    else
        sendto(question->fd, reply->data, reply->length, 0, &question->sender.any,
               question->sender_size);
    question->dns->question_count--;
    free(question);
}

static void answer(struct question *question, ns_rcode code)
{
    struct net *net = question->dns->net;
    const struct dns_query *query = &question->query;
    enum family family = query->type == ns_t_a ? FAMILY_V4 : FAMILY_V6;
    AUTO_BUFFER struct buffer reply = {0};

    if (code == ns_r_noerror && (query->type == ns_t_a || query->type == ns_t_aaaa) &&
        family < net->netns.family_count) {
        struct address address = names_address_of(&net->names, &query->host, family);
        dns_reply(query, code, &address, &reply);
    } else {
        dns_reply(query, code, NULL, &reply);
    }
    send_reply(question, &reply);
}

static void on_resolved(void *context, const struct resolution *resolution)
{
    struct question *question = context;
    AUTO_BUFFER struct buffer reply = {0};

    if (resolution->message.length > 0) {
        dns_reply_from(&question->query, &resolution->message,
                       question->stream ? NS_MAXMSG : NS_PACKETSZ, &reply);
        send_reply(question, &reply);
    } else if (resolution->status == RESOLVED_NO_RECORDS) {
        dns_reply(&question->query, ns_r_noerror, NULL, &reply);
        send_reply(question, &reply);
    } else if (resolution->status == RESOLVED) {
        answer(question, ns_r_noerror);
    } else {
        answer(question, resolution->status == RESOLVED_NO_NAME ? ns_r_nxdomain : ns_r_servfail);
    }
}

static bool is_fetched(uint16_t type)
{
    for (size_t i = 0; i < ARRAY_COUNT(fetched_types); i++) {
        if (type == fetched_types[i])
            return true;
    }
    return false;
}

/* Programs ask these of their own accord, so they are not worth a line in the log. apt asks for a
 * web service's SRV record, and would then take one name's requests to another name's address. */
static bool is_quietly_absent(const struct dns_query *query)
{
    return query->type == ns_t_ptr ||
           (query->type == ns_t_srv && (text_after(query->host.text, "_http._tcp.") ||
                                        text_after(query->host.text, "_https._tcp.")));
}

/* Takes the question over. */
static void consider(struct question *question)
{
    struct net *net = question->dns->net;
    const struct dns_query *query = &question->query;
    const struct host *host = query->has_host ? &query->host : NULL;
    bool is_address = query->type == ns_t_a || query->type == ns_t_aaaa;
    bool is_peer = host && peers_has(net->peers, host);
    const char *refusal = !host     ? "not a host name"
                          : is_peer ? policy_judge_denied(&net->policy, host, 0)
                                    : policy_judge_host(&net->policy, host, 0);

    question->dns->question_count++;
    if (is_quietly_absent(query)) {
        answer(question, ns_r_nxdomain);
    } else if (refusal) {
        egress_log_denied(&net->log, host, 0, refusal);
        answer(question, ns_r_nxdomain);
    } else if (is_peer || host_is_alias(host) ||
               (is_address ? proxies_may_resolve(&net->proxies, host) : !is_fetched(query->type))) {
        answer(question, ns_r_noerror);
    } else if (question->dns->question_count > QUESTIONS_MAX) {
        answer(question, ns_r_servfail);
    } else {
        resolver_look_up(net->resolver, host, is_address ? RESOLVE_ADDRESSES : query->type,
                         on_resolved, question);
    }
}

static void on_datagram(void *context, int events)
{
    struct datagram_socket *socket = context;
    AUTO_FREE struct question *question = memory_new(sizeof *question);
    uint8_t data[QUERY_SIZE_MAX];
    (void)events;

    question->dns = socket->dns;
    question->fd = socket->fd;
    question->sender_size = sizeof question->sender;
    ssize_t size =
        recvfrom(socket->fd, data, sizeof data, 0, &question->sender.any, &question->sender_size);
    if (size > 0 && dns_query_parse(data, size, &question->query))
        consider(STEAL(question));
}

/* The size of the next message with its length, so far as that is known. */
static size_t expected_size(const struct stream *stream)
{
    if (stream->length < LENGTH_SIZE)
        return LENGTH_SIZE;
    return LENGTH_SIZE + (stream->input[0] << 8 | stream->input[1]);
}

static void on_stream_readable(void *context, int events)
{
    struct stream *stream = context;
    ssize_t size =
        recv(stream->fd, stream->input + stream->length, expected_size(stream) - stream->length, 0);
    (void)events;

    if (size < 0 && errno == EAGAIN)
        return;
    stream->length += size > 0 ? size : 0;
    if (size <= 0 || expected_size(stream) > sizeof stream->input) {
        close_stream(stream);
        return;
    }
    if (stream->length < expected_size(stream))
        return;

    AUTO_FREE struct question *question = memory_new(sizeof *question);
    question->dns = stream->dns;
    question->stream = stream;
    if (!dns_query_parse(stream->input + LENGTH_SIZE, stream->length - LENGTH_SIZE,
                         &question->query)) {
        close_stream(stream);
        return;
    }
    watch_set(stream->watch, 0);
    alarm_free(&stream->idle);
    consider(STEAL(question));
}

void dns_serve_stream(struct dns *dns, int fd)
{
    struct stream *stream = memory_new(sizeof *stream);

    stream->dns = dns;
    stream->fd = fd;
    stream->watch = watch_new(dns->net->loop, fd, 0, on_stream_readable, stream);
    await_query(stream);
}

struct dns *dns_new(struct net *net)
{
    struct dns *dns = memory_new(sizeof *dns);

    dns->net = net;
    for (size_t i = 0; i < net->netns.family_count; i++) {
        struct datagram_socket *socket = &dns->sockets[i];
        socket->dns = dns;
        socket->fd = net->netns.dns_fds[i];
        socket->watch = watch_new(net->loop, socket->fd, UV_READABLE, on_datagram, socket);
    }
    return dns;
}

#include "daemon/helpers/shim/net/broker_link.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/http/broker_channel.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>

enum {
    SECRETS_MAX = 256,
    VALUE_LENGTH_MAX = 16 * 1024,
    PLACEHOLDER_RANDOM_BYTES = 16,
    START_TIMEOUT_MS = 10 * 1000,
    SEND_TIMEOUT_SECONDS = 2,
};

/* All that the shim keeps of a secret. */
struct placeholder {
    char *id;
    char *text;
    struct net_rules hosts; /* empty while it stands for nothing */
};

struct broker_link {
    struct net *net;
    char *ca_bundle;
    int channel; /* -1 while there is no broker */
    pid_t pid;
    struct placeholder *placeholders;
    size_t placeholder_count;
};

struct broker_link *broker_link_new(struct net *net, const char *ca_bundle)
{
    struct broker_link *link = memory_new(sizeof *link);
    *link = (struct broker_link){.net = net, .ca_bundle = text_copy(ca_bundle), .channel = -1};
    return link;
}

static void stop_broker(struct broker_link *link)
{
    AUTO_ERROR struct error ignored = {0};
    int status;

    fd_close(&link->channel);
    if (link->pid > 0)
        child_wait(link->pid, clock_now_ms(), &status, &ignored);
    link->pid = 0;
}

static bool spawn_broker(struct broker_link *link, struct error *error)
{
    const struct timeval timeout = {.tv_sec = SEND_TIMEOUT_SECONDS};
    AUTO_FREE char *program = path_find_helper("brig-broker", error);
    AUTO_STRLIST struct strlist argv = {0};
    int ends[2];

    if (!program)
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a socket");
    AUTO_CLOSE int broker_end = ends[1];
    link->channel = ends[0];
    setsockopt(link->channel, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);

    STRLIST_ADD(&argv, program, link->net->sandbox.name, link->ca_bundle);
    const struct child_spec spec = {.argv = &argv, .extra_fds = &broker_end, .extra_fd_count = 1};
    link->pid = child_start(&spec, (const int[]){-1, -1, -1}, error);
    return link->pid > 0;
}

static bool trust_broker(struct broker_link *link, struct error *error)
{
    int fds[BROKER_SOCKET_COUNT];

    if (!fd_wait(link->channel, POLLIN, clock_now_ms() + START_TIMEOUT_MS, error))
        return false;
    AUTO_JSON struct json *greeting = broker_channel_receive(link->channel, fds, error);
    const char *authority = json_get_string(greeting, "authority");
    return authority &&
           link->net->sandbox.add_authority(link->net->sandbox.context, authority, error);
}

/* This waits, for the few milliseconds that making a key takes. */
static bool ensure_broker(struct broker_link *link, struct error *error)
{
    struct pollfd ended = {.fd = link->channel, .events = POLLIN};

    if (link->channel >= 0 && poll(&ended, 1, 0) == 0)
        return true;
    stop_broker(link);
    if (spawn_broker(link, error) && trust_broker(link, error))
        return true;
    stop_broker(link);
    return error_wrap(error, "cannot start the credential broker");
}

static struct placeholder *placeholder_for(struct broker_link *link, const char *id,
                                           struct error *error)
{
    uint8_t random[PLACEHOLDER_RANDOM_BYTES];
    struct buffer text = {0};

    for (size_t i = 0; i < link->placeholder_count; i++) {
        if (text_equal(link->placeholders[i].id, id))
            return &link->placeholders[i];
    }
    if (link->placeholder_count == SECRETS_MAX) {
        error_set(error, ERROR_LIMIT, "the broker holds %d values already: stop the sandbox",
                  SECRETS_MAX);
        return NULL;
    }
    if (getrandom(random, sizeof random, 0) != sizeof random) {
        error_errno(error, "cannot get random bytes");
        return NULL;
    }
    buffer_add_text(&text, "brig-placeholder-");
    text_add_hex(&text, random, sizeof random);

    struct placeholder *placeholder = ARRAY_PUSH(link->placeholders, link->placeholder_count);
    placeholder->id = text_copy(id);
    placeholder->text = buffer_steal(&text);
    return placeholder;
}

static bool check_value(const struct json *value, struct error *error)
{
    if (!json_is(value, JSON_STRING) || value->length > VALUE_LENGTH_MAX)
        return error_set(error, ERROR_LIMIT, "it is longer than the %d bytes that a header takes",
                         VALUE_LENGTH_MAX);
    for (size_t i = 0; i < value->length; i++) {
        if ((uint8_t)value->text[i] < ' ')
            return error_set(
                error, ERROR_INVALID,
                "it has a line break or a control character, which no header can hold");
    }
    return true;
}

static bool tell_broker(struct broker_link *link, const struct placeholder *placeholder,
                        const struct json *secret, struct error *error)
{
    AUTO_JSON struct json *message = secret ? json_copy(secret) : json_new(JSON_OBJECT);
    json_set_string(message, "placeholder", placeholder->text);
    return broker_channel_send(link->channel, message, NULL, error);
}

static bool bind_secret(struct broker_link *link, struct placeholder *placeholder,
                        const struct json *secret, struct error *error)
{
    AUTO_STRLIST struct strlist hosts = {0};

    json_to_strings(json_get(secret, "hosts"), &hosts);
    return check_value(json_get(secret, "value"), error) &&
           net_rules_add_all(&placeholder->hosts, &hosts, error) &&
           /* An offline guest can reach no host, so it needs a placeholder and nothing more. */
           (link->net->policy.offline ||
            (ensure_broker(link, error) && tell_broker(link, placeholder, secret, error)));
}

/* A broker that cannot be told to drop a value is ended, and so drops them all. */
static void withdraw(struct broker_link *link, struct placeholder *placeholder)
{
    AUTO_ERROR struct error error = {0};

    net_rules_clear(&placeholder->hosts);
    if (link->channel >= 0 && !tell_broker(link, placeholder, NULL, &error))
        stop_broker(link);
}

bool broker_link_set_secrets(struct broker_link *link, const struct json *secrets,
                             struct json *reply, struct error *error)
{
    struct json *given = json_set(reply, "placeholders", json_new(JSON_OBJECT));
    struct json *withheld = json_set(reply, "withheld", json_new(JSON_OBJECT));

    for (size_t i = 0; i < json_count(secrets); i++) {
        const struct json *secret = secrets->items[i];
        const char *id = json_get_string(secret, "id");
        AUTO_ERROR struct error failure = {0};
        if (!id)
            return error_set(error, ERROR_USAGE, "a secret for the broker has no id");

        struct placeholder *placeholder = placeholder_for(link, id, &failure);
        if (placeholder) {
            net_rules_clear(&placeholder->hosts);
            if (json_get(secret, "value") && bind_secret(link, placeholder, secret, &failure))
                json_set_string(given, id, placeholder->text);
            else
                withdraw(link, placeholder);
        }
        json_set_string(withheld, id, failure.message);
    }
    return true;
}

bool broker_link_covers(const struct broker_link *link, const struct host *host, uint16_t port)
{
    for (size_t i = 0; i < link->placeholder_count; i++) {
        if (net_rules_match(&link->placeholders[i].hosts, host, port))
            return true;
    }
    return false;
}

int broker_link_divert(struct broker_link *link, const struct host *host, uint16_t port,
                       int server_fd)
{
    AUTO_JSON struct json *message = json_new(JSON_OBJECT);
    AUTO_ERROR struct error error = {0};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    AUTO_CLOSE int shim_end = ends[0];
    AUTO_CLOSE int broker_end = ends[1];
    const int fds[BROKER_SOCKET_COUNT] = {[BROKER_GUEST] = broker_end, [BROKER_SERVER] = server_fd};

    json_set_string(message, "host", host->text);
    json_set_int(message, "port", port);
    return broker_channel_send(link->channel, message, fds, &error) ? fd_steal(&shim_end) : -1;
}

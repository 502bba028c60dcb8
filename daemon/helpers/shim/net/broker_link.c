#include "daemon/helpers/shim/net/broker_link.h"

#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/net/broker_process.h"

#include <stdlib.h>
#include <sys/random.h>

enum {
    SECRETS_MAX = 256,
    VALUE_LENGTH_MAX = 16 * 1024,
    PLACEHOLDER_RANDOM_BYTES = 16,
};

/* All that the shim keeps of a secret. */
struct placeholder {
    char *id;
    char *text;
    struct net_rules hosts; /* empty while it stands for nothing */
};

struct broker_link {
    struct net *net;
    struct broker_process *process;
    struct placeholder *placeholders;
    size_t placeholder_count;
};

/* A "net.secrets" request, until the broker has been told. */
struct update {
    struct broker_link *link;
    struct json *reply;
    net_callback *callback;
    void *context;
};

struct broker_link *broker_link_new(struct net *net, const char *ca_bundle)
{
    struct broker_link *link = memory_new(sizeof *link);
    *link = (struct broker_link){.net = net, .process = broker_process_new(net, ca_bundle)};
    return link;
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

/* With `secret` NULL, the placeholder stands for nothing any more. */
static void tell_broker(struct broker_link *link, const struct placeholder *placeholder,
                        const struct json *secret)
{
    struct json *message = secret ? json_copy(secret) : json_new(JSON_OBJECT);

    json_set_string(message, "placeholder", placeholder->text);
    broker_process_add_secret(link->process, message);
}

static bool bind_secret(struct broker_link *link, struct placeholder *placeholder,
                        const struct json *secret, struct error *error)
{
    AUTO_STRLIST struct strlist hosts = {0};

    net_rules_clear(&placeholder->hosts);
    json_to_strings(json_get(secret, "hosts"), &hosts);
    if (!check_value(json_get(secret, "value"), error) ||
        !net_rules_add_all(&placeholder->hosts, &hosts, error))
        return false;

    /* An offline guest can reach no host, so it needs a placeholder and nothing more. */
    if (!link->net->policy.offline && !broker_process_start(link->process, error))
        return error_wrap(error, "cannot start the credential broker");
    tell_broker(link, placeholder, secret);
    return true;
}

static void set_secret(struct broker_link *link, const struct json *secret, struct json *reply)
{
    AUTO_ERROR struct error failure = {0};
    const char *id = json_get_string(secret, "id");
    struct placeholder *placeholder = placeholder_for(link, id, &failure);

    if (placeholder && json_get(secret, "value") &&
        bind_secret(link, placeholder, secret, &failure)) {
        json_set_string(json_get(reply, "placeholders"), id, placeholder->text);
    } else if (placeholder) {
        net_rules_clear(&placeholder->hosts);
        tell_broker(link, placeholder, NULL);
    }
    json_set_string(json_get(reply, "withheld"), id, failure.message);
}

/* A broker that has failed has none of the values, so withdrawing one has succeeded even then. */
static void on_told(void *context, const struct error *failure)
{
    AUTO_FREE struct update *update = context;
    struct json *given = json_get(update->reply, "placeholders");

    for (size_t i = 0; failure && i < update->link->placeholder_count; i++) {
        struct placeholder *placeholder = &update->link->placeholders[i];
        AUTO_JSON struct json *lost = json_take(given, placeholder->id);

        if (lost) {
            net_rules_clear(&placeholder->hosts);
            json_set_string(json_get(update->reply, "withheld"), placeholder->id, failure->message);
        }
    }
    update->callback(update->context, NULL);
}

void broker_link_set_secrets(struct broker_link *link, const struct json *secrets,
                             struct json *reply, net_callback *callback, void *context)
{
    AUTO_ERROR struct error error = {0};

    for (size_t i = 0; i < json_count(secrets); i++) {
        if (!json_get_string(secrets->items[i], "id")) {
            error_set(&error, ERROR_USAGE, "a secret for the broker has no id");
            callback(context, &error);
            return;
        }
    }
    json_set(reply, "placeholders", json_new(JSON_OBJECT));
    json_set(reply, "withheld", json_new(JSON_OBJECT));
    for (size_t i = 0; i < json_count(secrets); i++)
        set_secret(link, secrets->items[i], reply);

    struct update *update = memory_new(sizeof *update);
    *update = (struct update){link, reply, callback, context};
    broker_process_flush(link->process, on_told, update);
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
    AUTO_CLOSE int shim_end = -1;
    AUTO_CLOSE int broker_end = -1;

    if (!socket_pair(SOCK_STREAM | SOCK_NONBLOCK, &shim_end, &broker_end, &error))
        return -1;
    const int fds[BROKER_SOCKET_COUNT] = {[BROKER_GUEST] = broker_end, [BROKER_SERVER] = server_fd};

    json_set_string(message, "host", host->text);
    json_set_int(message, "port", port);
    return broker_process_send_connection(link->process, message, fds) ? fd_steal(&shim_end) : -1;
}

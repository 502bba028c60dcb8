#include "daemon/helpers/broker/vault.h"

#include "common/text.h"
#include "daemon/lib/http/base64.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define BASIC "Basic "

static const char *const credential_words[] = {"auth", "cookie", "key", "secret", "token"};

struct secret {
    char *placeholder;
    struct buffer value;
    struct net_rules hosts;
};

struct vault {
    pthread_mutex_t lock;
    struct secret *secrets;
    size_t count;
};

struct vault *vault_new(void)
{
    struct vault *vault = memory_new(sizeof *vault);
    pthread_mutex_init(&vault->lock, NULL);
    return vault;
}

static void empty(struct secret *secret)
{
    buffer_wipe(&secret->value);
    net_rules_clear(&secret->hosts);
}

void vault_free(struct vault *vault)
{
    if (!vault)
        return;
    for (size_t i = 0; i < vault->count; i++) {
        empty(&vault->secrets[i]);
        free(vault->secrets[i].placeholder);
    }
    free(vault->secrets);
    pthread_mutex_destroy(&vault->lock);
    free(vault);
}

static struct secret *secret_for(struct vault *vault, const char *placeholder)
{
    for (size_t i = 0; i < vault->count; i++) {
        if (text_equal(vault->secrets[i].placeholder, placeholder))
            return &vault->secrets[i];
    }
    struct secret *secret = ARRAY_PUSH(vault->secrets, vault->count);
    secret->placeholder = text_copy(placeholder);
    return secret;
}

bool vault_set(struct vault *vault, const struct json *message, struct error *error)
{
    const char *placeholder = json_get_string(message, "placeholder");
    const char *value = json_get_string(message, "value");
    AUTO_STRLIST struct strlist hosts = {0};

    if (!placeholder || !*placeholder)
        return error_set(error, ERROR_USAGE, "a secret has no placeholder");
    pthread_mutex_lock(&vault->lock);
    struct secret *secret = secret_for(vault, placeholder);
    empty(secret);
    if (value) {
        buffer_add_text(&secret->value, value);
        json_to_strings(json_get(message, "hosts"), &hosts);
    }
    bool done = net_rules_add_all(&secret->hosts, &hosts, error);
    pthread_mutex_unlock(&vault->lock);
    return done;
}

static bool holds_credential(const char *name)
{
    if (strcasestr(name, "idempotency")) /* a key that is meant to be echoed */
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(credential_words); i++) {
        if (strcasestr(name, credential_words[i]))
            return true;
    }
    return false;
}

/* Replaces the first use of each placeholder, which bounds how much a header can grow. Returns
 * whether there was any. */
static bool substitute(struct vault *vault, const struct host *host, uint16_t port,
                       struct buffer *text)
{
    bool changed = false;

    pthread_mutex_lock(&vault->lock);
    for (size_t i = 0; i < vault->count; i++) {
        const struct secret *secret = &vault->secrets[i];
        const char *found = strstr(buffer_text(text), secret->placeholder);
        if (!found || !net_rules_match(&secret->hosts, host, port))
            continue;

        struct buffer replaced = {0};
        size_t start = found - text->data;
        size_t end = start + strlen(secret->placeholder);
        buffer_add(&replaced, text->data, start);
        buffer_add(&replaced, secret->value.data, secret->value.length);
        buffer_add(&replaced, text->data + end, text->length - end);
        buffer_wipe(text);
        *text = replaced;
        changed = true;
    }
    pthread_mutex_unlock(&vault->lock);
    return changed;
}

void vault_add_header_value(struct vault *vault, const struct host *host, uint16_t port,
                            const char *name, const char *value, struct buffer *out)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    bool is_basic = strncasecmp(value, BASIC, strlen(BASIC)) == 0 &&
                    base64_add_decoded(&text, value + strlen(BASIC));

    if (!is_basic)
        buffer_add_text(&text, value);
    if (!holds_credential(name) || !substitute(vault, host, port, &text)) {
        buffer_add_text(out, value);
    } else if (is_basic) {
        buffer_add_text(out, BASIC);
        base64_add_encoded(out, text.data, text.length);
    } else {
        buffer_add(out, text.data, text.length);
    }
}

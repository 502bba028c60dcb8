/* Sources: daemon/lib/http/http_gate.c daemon/helpers/shim/net/inspector.c */
/* Sources: daemon/lib/http/url.c daemon/helpers/broker/vault.c */
/* Libraries: brig_net brig_broker */
#include "daemon/helpers/broker/vault.h"
#include "daemon/helpers/shim/net/inspector.h"
#include "daemon/lib/http/http_gate.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const struct host destination = {.text = "ok.test"};

static bool admits(void *context, const struct host *host)
{
    (void)context;
    if (strcmp(host->text, destination.text) != 0)
        abort();
    return true;
}

static void add_value(void *context, const char *name, const char *value, struct buffer *out)
{
    vault_add_header_value(context, &destination, 443, name, value, out);
}

/* What one gate lets out, another must find well formed and for the same host. */
static void read_again(const struct buffer *passed)
{
    static const char secret[] = "{\"placeholder\":\"P\",\"value\":\"v\",\"hosts\":[\"ok.test\"]}";
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *message = json_parse(secret, sizeof secret - 1, &error);
    AUTO_BUFFER struct buffer out = {0};
    struct vault *vault = vault_new();
    struct http_gate *gate =
        http_gate_new(&(struct http_gate_rules){destination.text, admits, add_value, vault});

    vault_set(vault, message, &error);
    const char *refusal = http_gate_feed(gate, passed->data, passed->length, &out);
    /* The headers that the first gate adds may take a head past its limit. */
    if (refusal && !strstr(refusal, "too large"))
        abort();
    http_gate_free(gate);
    vault_free(vault);
}

/* The first byte is the size of the pieces in which the rest arrives. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(inspector_clear) struct inspector inspector;
    AUTO_BUFFER struct buffer passed = {0};
    enum inspection result = INSPECTION_GOES_ON;
    size_t piece = size > 0 ? data[0] + 1U : 1;

    inspector_init(&inspector,
                   &(struct inspector_rules){&destination, piece % 2 ? 80 : 8080, .bound = true});
    for (size_t at = 1; at < size && result == INSPECTION_GOES_ON; at += piece)
        result = inspector_feed(&inspector, (const char *)data + at,
                                piece < size - at ? piece : size - at, &passed);
    /* A first line may have gone ahead of a head that then did not pass. */
    if (inspector.protocol == PROTOCOL_HTTP && inspector.start.length == 0)
        read_again(&passed);
    return 0;
}

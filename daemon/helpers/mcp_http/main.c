/* brig-mcp-http: makes an HTTP server look like a stdio one to brig-bridge, which has judged each
 * message. It speaks Streamable HTTP, and the older HTTP+SSE to a URL whose path ends in /sse. */
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/mcp_http/event_stream.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/http/rpc.h"
#include "proto/line.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define CHUNK_SIZE (64 * KIB)
#define EVENT_STREAM_TYPE "text/event-stream"

enum {
    TRANSFERS_MAX = 32,
    CONNECT_TIMEOUT_SECONDS = 30,
    CLOSE_TIMEOUT_SECONDS = 1,
    POLL_TIMEOUT_MS = 60000,
    HTTP_FIRST_REDIRECT = 300,
};

struct client {
    CURLM *multi;
    const char *url;
    bool is_local;
    struct strlist headers; /* the user's */
    char *post_url;         /* NULL until an HTTP+SSE server has named it */
    char *session, *version;
    size_t posts;    /* under way */
    long unanswered; /* of the requests, whose answers an HTTP+SSE server sends after their POSTs */
    bool in_handshake;
    bool has_failed;
    struct line_reader input;
    bool input_has_ended;
};

/* A POST, or the GET of an HTTP+SSE server's stream. */
struct transfer {
    struct client *client;
    CURL *curl;
    struct curl_slist *headers;
    bool is_post, is_handshake;
    struct json *id; /* of a request that has yet to be answered */
    struct buffer body;
    struct event_stream events;
};

static char *url_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;

    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = text_copy(text ? text : "");
    curl_free(text);
    return copy;
}

static char *origin_of(CURLU *url)
{
    AUTO_FREE char *scheme = url_part(url, CURLUPART_SCHEME);
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT);

    return text_printf("%s://%s:%s", scheme, host, port);
}

static bool is_legacy(const char *text)
{
    AUTO_FREE char *before_query = text_slice(text, strcspn(text, "?#"));

    return text_ends_with(before_query, "/sse");
}

static bool is_loopback(const char *text)
{
    CURLU *url = curl_url();
    struct in_addr address;

    curl_url_set(url, CURLUPART_URL, text, 0);
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    curl_url_cleanup(url);
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || text_equal(host, "[::1]");
}

static void fail(struct client *client, const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    client->has_failed = true;
}

/* The user's headers go to the origin that they were given for, and to no other. */
static void take_endpoint(struct client *client, const char *endpoint)
{
    CURLU *url = curl_url();

    curl_url_set(url, CURLUPART_URL, client->url, 0);
    AUTO_FREE char *expected = origin_of(url);
    bool is_valid = curl_url_set(url, CURLUPART_URL, endpoint, 0) == CURLUE_OK;
    AUTO_FREE char *origin = origin_of(url);
    if (is_valid && text_equal(origin, expected))
        client->post_url = url_part(url, CURLUPART_URL);
    else
        fail(client, "the server wants its messages sent to another host");
    curl_url_cleanup(url);
}

static void emit(struct client *client, const struct json *message)
{
    AUTO_ERROR struct error ignored = {0};

    client->unanswered -= json_get(message, "id") && !json_get(message, "method");
    line_send(STDOUT_FILENO, message, &ignored);
}

static void take_message(struct transfer *transfer, const struct buffer *text)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *message = json_parse(buffer_text(text), text->length, &ignored);
    const char *version = json_get_string(json_get(message, "result"), "protocolVersion");

    if (!message)
        return;
    if (version && !transfer->client->version && !strpbrk(version, "\r\n"))
        transfer->client->version = text_copy(version);
    if (transfer->id && !json_get(message, "method") &&
        json_equal(transfer->id, json_get(message, "id"))) {
        json_release(&transfer->id);
        transfer->client->in_handshake &= !transfer->is_handshake;
        transfer->is_handshake = false;
    }
    emit(transfer->client, message);
}

static void on_event(void *context, const char *type, const struct buffer *data)
{
    struct transfer *transfer = context;

    if (text_equal(type, "message"))
        take_message(transfer, data);
    else if (text_equal(type, "endpoint") && !transfer->client->post_url)
        take_endpoint(transfer->client, data->data);
}

static size_t on_header(char *bytes, size_t size, size_t length, void *context)
{
    static const char name[] = "mcp-session-id:";
    struct client *client = context;
    AUTO_FREE char *line = text_slice(bytes, size * length);

    if (!client->session && strncasecmp(line, name, strlen(name)) == 0)
        client->session = text_copy(text_trim(line + strlen(name)));
    return size * length;
}

static size_t on_body(char *bytes, size_t size, size_t length, void *context)
{
    struct transfer *transfer = context;
    const char *type = NULL;

    length *= size;
    curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_TYPE, &type);
    if (type && strncasecmp(type, EVENT_STREAM_TYPE, strlen(EVENT_STREAM_TYPE)) == 0)
        return event_stream_feed(&transfer->events, bytes, length) ? length : 0;
    buffer_add(&transfer->body, bytes, length);
    return transfer->body.length <= MCP_REPLY_MAX ? length : 0;
}

static struct curl_slist *make_headers(const struct client *client)
{
    AUTO_STRLIST struct strlist lines = {0};
    struct curl_slist *headers = NULL;

    STRLIST_ADD(&lines, "Content-Type: application/json",
                "Accept: application/json, text/event-stream", "Expect:");
    if (client->session)
        strlist_printf(&lines, "Mcp-Session-Id: %s", client->session);
    if (client->version)
        strlist_printf(&lines, "MCP-Protocol-Version: %s", client->version);
    strlist_extend(&lines, &client->headers);
    for (size_t i = 0; i < lines.count; i++)
        headers = curl_slist_append(headers, lines.items[i]);
    return headers;
}

/* No redirect is followed, since the headers would go along. */
static struct transfer *transfer_new(struct client *client, const char *url)
{
    struct transfer *transfer = memory_new(sizeof *transfer);
    CURL *curl = curl_easy_init();
    const char *bundle = getenv("SSL_CERT_FILE");

    *transfer = (struct transfer){client, curl, make_headers(client),
                                  .events = {MCP_REPLY_MAX, on_event, transfer}};
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, client);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    /* A proxy would get the headers, and could not reach this host's loopback. */
    if (client->is_local)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (bundle)
        curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
    return transfer;
}

static void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    json_free(transfer->id);
    buffer_clear(&transfer->body);
    event_stream_clear(&transfer->events);
    free(transfer);
}

/* Transfers may overtake each other, so all else waits for each of the two opening messages. */
static void post(struct client *client, const char *line, size_t length)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *message = json_parse(line, length, &ignored);
    const char *method = json_get_string(message, "method");
    struct transfer *transfer = transfer_new(client, client->post_url);

    transfer->is_post = true;
    transfer->is_handshake =
        text_equal(method, "initialize") || text_equal(method, "notifications/initialized");
    transfer->id = method ? json_take(message, "id") : NULL;
    curl_easy_setopt(transfer->curl, CURLOPT_POSTFIELDSIZE, (long)length);
    curl_easy_setopt(transfer->curl, CURLOPT_COPYPOSTFIELDS, line);
    curl_multi_add_handle(client->multi, transfer->curl);
    client->in_handshake = transfer->is_handshake;
    client->posts++;
    client->unanswered += transfer->id != NULL;
}

static void finish(struct transfer *transfer, CURLcode outcome)
{
    struct client *client = transfer->client;
    long status = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    bool was_taken = outcome == CURLE_OK && status < HTTP_FIRST_REDIRECT;
    AUTO_FREE char *reason =
        outcome != CURLE_OK
            ? text_printf("the request to the server failed: %s", curl_easy_strerror(outcome))
            : text_printf("the server sent no answer, with HTTP status %ld", status);

    if (was_taken)
        take_message(transfer, &transfer->body);
    if (!transfer->is_post) {
        fail(client, reason);
    } else if (transfer->id && !(was_taken && is_legacy(client->url))) {
        AUTO_JSON struct json *failure = rpc_new_error(transfer->id, RPC_INTERNAL_ERROR, reason);
        emit(client, failure);
    }
    client->in_handshake &= !transfer->is_handshake;
    client->posts -= transfer->is_post;
    curl_multi_remove_handle(client->multi, transfer->curl);
    transfer_free(transfer);
}

static void advance_transfers(struct client *client)
{
    const CURLMsg *news;
    int count;

    curl_multi_perform(client->multi, &count);
    while ((news = curl_multi_info_read(client->multi, &count))) {
        char *transfer = NULL;

        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish((struct transfer *)transfer, news->data.result);
    }
}

/* Returns whether it has run out of messages, and so wants more. */
static bool post_waiting(struct client *client)
{
    while (client->post_url && !client->in_handshake && client->posts < TRANSFERS_MAX) {
        const char *line;
        size_t length;
        enum line_status status = line_reader_next(&client->input, &line, &length);

        if (status == LINE_WAITING)
            return true;
        if (status == LINE_READY)
            post(client, line, length);
    }
    return false;
}

static void serve(struct client *client)
{
    for (advance_transfers(client); !client->has_failed; advance_transfers(client)) {
        struct curl_waitfd input = {STDIN_FILENO, CURL_WAIT_POLLIN};
        bool wants_input = post_waiting(client);

        if (wants_input && client->input_has_ended && client->posts == 0 && client->unanswered <= 0)
            return;
        curl_multi_poll(client->multi, &input, wants_input && !client->input_has_ended,
                        POLL_TIMEOUT_MS, NULL);

        /* libcurl does not report a pipe's end, so this just tries. */
        if (wants_input) {
            struct buffer *pending = &client->input.pending;
            ssize_t count = read(STDIN_FILENO, buffer_reserve(pending, CHUNK_SIZE), CHUNK_SIZE);

            buffer_commit(pending, count > 0 ? count : 0);
            client->input_has_ended = count == 0;
        }
    }
}

static void close_session(struct client *client)
{
    struct transfer *transfer = transfer_new(client, client->url);

    curl_easy_setopt(transfer->curl, CURLOPT_CUSTOMREQUEST, "DELETE");
    curl_easy_setopt(transfer->curl, CURLOPT_TIMEOUT, (long)CLOSE_TIMEOUT_SECONDS);
    curl_easy_perform(transfer->curl);
    transfer_free(transfer);
}

int main(void)
{
    struct error error = {0};
    const char *headers = getenv(BRIDGE_HEADERS_VARIABLE);
    struct client client = {.url = getenv(BRIDGE_URL_VARIABLE), .input.limit = MCP_REPLY_MAX};

    if (!client.url || !headers || !fd_set_nonblocking(STDIN_FILENO, true, &error)) {
        fputs("brig-mcp-http is started by brig-bridge\n", stderr);
        _exit(2);
    }
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    client.multi = curl_multi_init();
    client.is_local = is_loopback(client.url);
    strlist_split(&client.headers, headers, "\n");
    if (is_legacy(client.url))
        curl_multi_add_handle(client.multi, transfer_new(&client, client.url)->curl);
    else
        client.post_url = text_copy(client.url);

    serve(&client);
    if (client.session)
        close_session(&client);
    _exit(client.has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

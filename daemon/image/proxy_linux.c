/* The client of `skopeo experimental-image-proxy`: JSON packets, with blobs as passed pipes. */
#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/image/skopeo.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define PROTOCOL_PREFIX "0.2."
#define ENDED_EARLY "skopeo has ended early; brig needs version 1.6 or later"
#define MALFORMED "skopeo's reply is malformed"
#define PACKET_SIZE_MAX (32 * KIB)
#define DOCUMENT_SIZE_MAX (4 * MIB)

enum {
    /* Opening an archive unpacks all of it. */
    REPLY_TIMEOUT_MS = 10 * 60 * 1000,
    ABANDON_CHECK_MS = 100,
};

/* Takes `arguments` over. */
static bool send_request(const struct proxy *proxy, const char *method, struct json *arguments,
                         struct error *error)
{
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    AUTO_BUFFER struct buffer packet = {0};
    json_set_string(request, "method", method);
    json_set(request, "args", arguments);
    json_write(request, &packet);
    return send(proxy->socket, packet.data, packet.length, MSG_NOSIGNAL) >= 0 ||
           error_errno(error, ENDED_EARLY);
}

static struct json *arguments_of(struct json *first)
{
    struct json *arguments = json_new(JSON_ARRAY);
    json_push(arguments, first);
    return arguments;
}

static bool await_reply(const struct proxy *proxy, struct error *error)
{
    int64_t deadline_ms = clock_now_ms() + REPLY_TIMEOUT_MS;
    while (!fd_wait(proxy->socket, POLLIN, clock_now_ms() + ABANDON_CHECK_MS, error)) {
        if (call_is_abandoned(proxy->call))
            return error_set(error, ERROR_FAILED, "the request was abandoned");
        if (clock_now_ms() > deadline_ms || !error_forgive(error, ERROR_TIMEOUT))
            return error_wrap(error, "skopeo does not answer");
    }
    return true;
}

/* `pipe` gets the one that comes with the reply, and is NULL where none does. */
static struct json *receive_reply(const struct proxy *proxy, struct proxy_pipe *pipe,
                                  struct error *error)
{
    char packet[PACKET_SIZE_MAX];
    AUTO_CLOSE int fd = -1;
    if (!await_reply(proxy, error))
        return NULL;
    ssize_t length = socket_receive(proxy->socket, packet, sizeof packet, &fd, 1, error);
    if (length < 0) {
        error_set(error, ERROR_FAILED, "%s", error->code == ERROR_LIMIT ? MALFORMED : ENDED_EARLY);
        return NULL;
    }

    AUTO_JSON struct json *reply = json_parse(packet, length, error);
    const char *reason = json_get_string(reply, "error");
    if (!json_get_bool(reply, "success") || (pipe && fd < 0)) {
        error_set(error, ERROR_FAILED, "%s", reason ? reason : MALFORMED);
        return NULL;
    }
    if (pipe)
        *pipe = (struct proxy_pipe){fd_steal(&fd), json_get_int(reply, "pipeid", 0)};
    return STEAL(reply);
}

static struct json *call(const struct proxy *proxy, const char *method, struct json *arguments,
                         struct proxy_pipe *pipe, struct error *error)
{
    return send_request(proxy, method, arguments, error) ? receive_reply(proxy, pipe, error) : NULL;
}

static bool start(struct proxy *proxy, const struct image_job *job,
                  const struct reference *reference, const char *cwd, const struct scratch *scratch,
                  struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    if (!skopeo_command(&argv, job, reference, scratch->dir, "experimental-image-proxy", error))
        return false;
    skopeo_env(&env, job);

    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = -1;
    if (!socket_pair(SOCK_SEQPACKET, &ours, &theirs, error))
        return error_wrap(error, "cannot start skopeo");
    struct child_spec spec = {.argv = &argv, .env = &env, .cwd = cwd};
    pid_t pid = child_start(&spec, (const int[]){theirs, -1, -1}, error);
    if (pid < 0)
        return false;
    *proxy = (struct proxy){.call = job->call, .pid = pid, .socket = fd_steal(&ours)};
    return true;
}

bool proxy_open(struct proxy *proxy, const struct image_job *job, const struct reference *reference,
                const char *digest, const struct scratch *scratch, struct error *error)
{
    /* A file is named from its own directory, since skopeo would end its path at any colon. */
    const char *path = reference->path;
    AUTO_FREE char *cwd = path ? path_parent(path) : text_copy("/");
    AUTO_FREE char *name =
        path ? text_printf("%s./%s%s", reference->transport, path_base(path), reference->selector)
             : text_printf("docker://%s@%s", reference->repository, digest);
    if (!start(proxy, job, reference, cwd, scratch, error))
        return false;

    AUTO_JSON struct json *hello = call(proxy, "Initialize", json_new(JSON_ARRAY), NULL, error);
    const char *version = json_get_string(hello, "value");
    if (!hello)
        return false;
    if (!version || !text_after(version, PROTOCOL_PREFIX))
        return error_set(error, ERROR_UNSUPPORTED,
                         "this skopeo's proxy is not of version " PROTOCOL_PREFIX
                         "x; upgrade brig");

    AUTO_JSON struct json *opened =
        call(proxy, "OpenImage", arguments_of(json_new_string(name)), NULL, error);
    proxy->image = json_get_int(opened, "value", 0);
    return opened != NULL;
}

void proxy_close(struct proxy *proxy)
{
    if (proxy->pid <= 0)
        return;
    AUTO_ERROR struct error killed = {0};
    int status;
    fd_close(&proxy->socket);
    child_wait(proxy->pid, clock_now_ms(), &status, &killed);
    proxy->pid = 0;
}

bool proxy_finish(struct proxy *proxy, const struct proxy_pipe *pipe, struct error *error)
{
    return send_request(proxy, "FinishPipe", arguments_of(json_new_int(pipe->id)), error);
}

bool proxy_finished(struct proxy *proxy, struct error *error)
{
    AUTO_JSON struct json *reply = receive_reply(proxy, NULL, error);
    return reply != NULL;
}

/* The reply's value becomes the document's member `value_as`, unless that is NULL. */
static struct json *fetch_document(struct proxy *proxy, const char *method, const char *value_as,
                                   struct error *error)
{
    struct proxy_pipe pipe = {.fd = -1};
    AUTO_JSON struct json *reply =
        call(proxy, method, arguments_of(json_new_int(proxy->image)), &pipe, error);
    AUTO_CLOSE int fd = pipe.fd;
    AUTO_BUFFER struct buffer text = {0};
    if (!reply || !proxy_finish(proxy, &pipe, error) ||
        !fd_read_all(fd, DOCUMENT_SIZE_MAX, &text, error) || !proxy_finished(proxy, error))
        return NULL;

    struct json *document = json_parse(buffer_text(&text), text.length, error);
    if (value_as && json_is(document, JSON_OBJECT))
        json_set(document, value_as, json_new_string(json_get_string(reply, "value")));
    return document;
}

struct json *proxy_manifest(struct proxy *proxy, struct error *error)
{
    return fetch_document(proxy, "GetManifest", "digest", error);
}

struct json *proxy_config(struct proxy *proxy, struct error *error)
{
    return fetch_document(proxy, "GetFullConfig", NULL, error);
}

bool proxy_blob(struct proxy *proxy, const char *digest, int64_t size, struct proxy_pipe *pipe,
                struct error *error)
{
    struct json *arguments = arguments_of(json_new_int(proxy->image));
    json_push(arguments, json_new_string(digest));
    json_push(arguments, json_new_int(size));
    AUTO_JSON struct json *reply = call(proxy, "GetBlob", arguments, pipe, error);
    return reply != NULL;
}

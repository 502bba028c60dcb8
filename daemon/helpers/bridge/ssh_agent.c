#include "daemon/helpers/bridge/ssh_agent.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/socket.h"
#include "daemon/helpers/bridge/approvals.h"
#include "daemon/helpers/bridge/ssh_message.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* The agent may have a question of its own, or wait for a touch of a hardware key. */
enum {
    AGENT_TIMEOUT_MS = 120000
};

static bool read_exactly(int fd, void *data, size_t length, int64_t deadline_ms)
{
    AUTO_ERROR struct error ignored = {0};

    for (size_t done = 0; done < length;) {
        if (!fd_wait(fd, POLLIN, deadline_ms, &ignored))
            return false;

        ssize_t count = read(fd, (char *)data + done, length - done);
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
            return false;
        done += count > 0 ? count : 0;
    }
    return true;
}

static bool receive(int fd, struct buffer *message, int64_t deadline_ms)
{
    uint32_t length = 0;

    if (!read_exactly(fd, &length, sizeof length, deadline_ms))
        return false;
    length = ntohl(length);
    if (length == 0 || length > SSH_MESSAGE_MAX ||
        !read_exactly(fd, buffer_reserve(message, length), length, deadline_ms))
        return false;
    buffer_commit(message, length);
    return true;
}

static bool transmit(int fd, const struct buffer *message)
{
    AUTO_ERROR struct error ignored = {0};
    uint32_t length = htonl(message->length);

    return fd_write_all(fd, &length, sizeof length, &ignored) &&
           fd_write_all(fd, message->data, message->length, &ignored);
}

/* Each request has a connection of its own, so the guest can build up no state in the agent. */
static bool ask_agent(const struct json *offer, const struct buffer *request, struct buffer *reply)
{
    AUTO_ERROR struct error ignored = {0};
    const char *path = json_get_string(offer, "socket");
    AUTO_CLOSE int fd = path ? socket_connect(path, &ignored) : -1;

    return fd >= 0 && transmit(fd, request) &&
           receive(fd, reply, clock_now_ms() + AGENT_TIMEOUT_MS);
}

static bool is_approved(struct bridge *bridge, int guest_fd, const struct json *offer,
                        const struct buffer *request)
{
    AUTO_BUFFER struct buffer list = {0};
    AUTO_BUFFER struct buffer identities = {0};
    AUTO_STRLIST struct strlist desktop = {0};

    buffer_add_char(&list, SSH_AGENT_REQUEST_IDENTITIES);
    if (!ask_agent(offer, &list, &identities))
        return false;

    AUTO_FREE char *subject = ssh_message_describe(request, &identities);
    const struct question question = {subject, guest_fd, json_get_int(offer, "timeoutMs", 0),
                                      &desktop};
    json_to_strings(json_get(offer, "desktop"), &desktop);
    return subject && approvals_ask(bridge, &question);
}

static bool serve_request(struct bridge *bridge, int guest_fd)
{
    AUTO_BUFFER struct buffer request = {0};
    AUTO_BUFFER struct buffer reply = {0};

    if (!receive(guest_fd, &request, DEADLINE_NEVER))
        return false;

    AUTO_JSON struct json *offer = bridge_copy_ssh(bridge);
    enum ssh_request kind = ssh_message_classify(&request);
    bool passes = kind == SSH_REQUEST_LIST ||
                  (kind == SSH_REQUEST_SIGN && is_approved(bridge, guest_fd, offer, &request));

    if (!passes || !ask_agent(offer, &request, &reply))
        buffer_add_char(&reply, SSH_AGENT_FAILURE);
    buffer_wipe(&request); /* a refused one may hold a key */
    return transmit(guest_fd, &reply);
}

void ssh_agent_serve(struct bridge *bridge, int guest_fd)
{
    while (serve_request(bridge, guest_fd))
        continue;
}

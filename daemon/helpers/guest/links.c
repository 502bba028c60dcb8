#include "daemon/helpers/guest/links.h"

#include "common/clock.h"
#include "common/fd.h"

#include <poll.h>
#include <string.h>

#define LINK_LENGTH_MAX (8 * KIB)

enum {
    ANSWER_TIMEOUT_MS = 10000
};

static const struct sockaddr_un address = {AF_UNIX, "\0brig-links"};

bool links_listen(struct links *links, struct error *error)
{
    links->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (links->fd < 0 || bind(links->fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return error_errno(error, "cannot listen for links");
    return true;
}

void links_relay(struct links *links, struct channel *channel)
{
    char url[LINK_LENGTH_MAX];

    links->asker_length = sizeof links->asker;

    ssize_t length = recvfrom(links->fd, url, sizeof url, MSG_TRUNC,
                              (struct sockaddr *)&links->asker, &links->asker_length);
    if (length > 0 && (size_t)length <= sizeof url && channel_has_room(channel))
        channel_send(channel, FRAME_LINK, ++links->id, url, length);
}

bool links_answer(const struct links *links, const struct frame *frame)
{
    if (frame->id == links->id)
        sendto(links->fd, frame->payload, frame->length, 0, (const struct sockaddr *)&links->asker,
               links->asker_length);
    return true;
}

bool links_ask(const char *url, struct error *error)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    uint32_t opened = 0;

    /* Binding to a bare family has the kernel choose a name, to which the answer can come. */
    if (fd >= 0 && strlen(url) <= LINK_LENGTH_MAX &&
        bind(fd, (const struct sockaddr *)&address, sizeof(sa_family_t)) == 0 &&
        sendto(fd, url, strlen(url), 0, (const struct sockaddr *)&address, sizeof address) >= 0 &&
        fd_wait(fd, POLLIN, clock_now_ms() + ANSWER_TIMEOUT_MS, error) &&
        recv(fd, &opened, sizeof opened, 0) > 0 && opened)
        return true;
    return error_set(error, ERROR_REFUSED,
                     "a sandbox opens only its agent's login links; open this one yourself: %s",
                     url);
}

/* Links for the host's browser. The guest's $BROWSER asks init, which asks the shim. */
#pragma once

#include "daemon/lib/channel/channel.h"

#include <sys/socket.h>
#include <sys/un.h>

/* Init's end. Only the newest asker gets an answer. */
struct links {
    int fd;
    uint32_t id;
    struct sockaddr_un asker;
    socklen_t asker_length;
};

bool links_listen(struct links *links, struct error *error);

/* Passes on a request that is waiting on `fd`. */
void links_relay(struct links *links, struct channel *channel);

/* Serves FRAME_VERDICT. */
bool links_answer(const struct links *links, const struct frame *frame);

/* The browser's end. */
bool links_ask(const char *url, struct error *error);

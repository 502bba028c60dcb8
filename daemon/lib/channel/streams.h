/* A channel's streams, for channel.c alone. They add their frames to its queue. */
#pragma once

#include "daemon/lib/channel/channel.h"

#include <sys/queue.h>

struct streams {
    int epoll_fd; /* in which a stream's tag is its id */
    struct buffer queue;
    bool backlogged; /* the peer is not keeping up, so nothing more is read */
    TAILQ_HEAD(, stream) list;
    size_t one_way_count, two_way_count; /* as they were opened */
};

/* Changes the events that are watched for on a descriptor. With none it leaves the set, or its
 * hang-up would be reported forever. */
bool streams_watch(const struct streams *streams, int fd, uint64_t tag, uint32_t *watched,
                   uint32_t events);

/* As their namesakes in channel.h. */
void streams_open(struct streams *streams, uint32_t id, int fd, unsigned directions);
void streams_finish(struct streams *streams, uint32_t id);
void streams_close(struct streams *streams, uint32_t id);

void streams_on_event(struct streams *streams, uint32_t id, uint32_t events);

/* Returns false if the frame breaks the rules. */
bool streams_on_frame(struct streams *streams, const struct frame *frame);

void streams_set_backlogged(struct streams *streams, bool backlogged);
void streams_clear(struct streams *streams);

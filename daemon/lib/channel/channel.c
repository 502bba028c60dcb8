#include "daemon/lib/channel/channel.h"

#include "common/fd.h"
#include "daemon/lib/channel/streams.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* Streams pause while anything is queued, so only messages can make the queue this long. */
#define QUEUE_ROOM (8 * MIB)
#define QUEUE_MAX (32 * MIB)

#define OWN_EVENT UINT64_MAX

enum {
    EVENTS_MAX = 16,

    /* One for its stream, two for the shim's relay, and one that is kept for commands. */
    DESCRIPTORS_PER_CONNECTION = 4,
};

struct channel {
    int fd;
    uint32_t watched;
    channel_handler *handler;
    void *context;
    struct frame_reader reader;
    struct streams streams;
    size_t queue_sent;
    bool dispatching; /* so the queue is flushed once, at the end */
};

static bool receive(struct channel *channel, struct error *error)
{
    struct frame frame;

    if (!frame_reader_fill(&channel->reader, channel->fd, error))
        return false;
    while (frame_reader_next(&channel->reader, &frame)) {
        bool is_for_stream = frame.type >= FRAME_DATA && frame.type <= FRAME_CREDIT;

        if (!(is_for_stream ? streams_on_frame(&channel->streams, &frame)
                            : channel->handler(channel->context, &frame)))
            return error_set(error, ERROR_INVALID, "a frame of type %u is malformed", frame.type);
    }
    return true;
}

/* A failure to write is left for the next read to find. */
static void write_queue(struct channel *channel)
{
    struct buffer *queue = &channel->streams.queue;

    if (queue->length == 0)
        return;

    ssize_t count =
        write(channel->fd, queue->data + channel->queue_sent, queue->length - channel->queue_sent);
    if (count > 0)
        channel->queue_sent += count;
    if (channel->queue_sent > queue->length / 2) {
        buffer_consume(queue, channel->queue_sent);
        channel->queue_sent = 0;
    }
}

static bool watch(struct channel *channel)
{
    return streams_watch(&channel->streams, channel->fd, OWN_EVENT, &channel->watched,
                         EPOLLIN | (channel->streams.queue.length > 0 ? EPOLLOUT : 0));
}

static void flush(struct channel *channel)
{
    if (channel->dispatching)
        return;
    write_queue(channel);
    streams_set_backlogged(&channel->streams, channel->streams.queue.length > 0);
    watch(channel);
}

struct channel *channel_new(int fd, size_t limit, channel_handler *handler, void *context,
                            struct error *error)
{
    struct channel *channel = memory_new(sizeof *channel);

    *channel = (struct channel){.fd = fd, .handler = handler, .context = context};
    channel->reader.limit = limit;
    channel->streams.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    TAILQ_INIT(&channel->streams.list);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){CHANNEL_WINDOW}, sizeof(int));

    if (channel->streams.epoll_fd < 0 || !watch(channel))
        error_errno(error, "cannot watch the channel");
    else if (fd_set_nonblocking(fd, true, error))
        return channel;
    channel_free(channel);
    return NULL;
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    streams_clear(&channel->streams);
    fd_close(&channel->fd);
    frame_reader_clear(&channel->reader);
    free(channel);
}

int channel_poll_fd(const struct channel *channel)
{
    return channel->streams.epoll_fd;
}

bool channel_dispatch(struct channel *channel, struct error *error)
{
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(channel->streams.epoll_fd, events, EVENTS_MAX, 0);

    channel->dispatching = true;
    for (int i = 0; i < count; i++) {
        if (events[i].data.u64 != OWN_EVENT)
            streams_on_event(&channel->streams, events[i].data.u64, events[i].events);
        else if ((events[i].events & ~EPOLLOUT) && !receive(channel, error))
            return false;
    }
    channel->dispatching = false;
    flush(channel);
    return channel->streams.queue.length <= QUEUE_MAX ||
           error_set(error, ERROR_LIMIT, "the peer asks for answers that it does not read");
}

void channel_send(struct channel *channel, enum frame_type type, uint32_t id, const void *payload,
                  size_t length)
{
    frame_add(&channel->streams.queue, type, id, payload, length);
    flush(channel);
}

void channel_send_number(struct channel *channel, enum frame_type type, uint32_t id,
                         uint32_t number)
{
    channel_send(channel, type, id, &number, sizeof number);
}

bool channel_has_room(const struct channel *channel)
{
    return channel->streams.queue.length <= QUEUE_ROOM;
}

static size_t room(const struct channel *channel, size_t used, size_t max)
{
    return channel_has_room(channel) && used < max ? max - used : 0;
}

size_t channel_room_for_commands(const struct channel *channel)
{
    size_t streams_max = (size_t)CHANNEL_COMMANDS_MAX * STANDARD_COUNT;

    return room(channel, channel->streams.one_way_count, streams_max) / STANDARD_COUNT;
}

size_t channel_room_for_connections(const struct channel *channel)
{
    return room(channel, channel->streams.two_way_count, channel_connections_max());
}

size_t channel_connections_max(void)
{
    size_t affordable = getdtablesize() / DESCRIPTORS_PER_CONNECTION;

    return affordable < CHANNEL_CONNECTIONS_MAX ? affordable : CHANNEL_CONNECTIONS_MAX;
}

void channel_open(struct channel *channel, uint32_t id, int fd, unsigned directions)
{
    streams_open(&channel->streams, id, fd, directions);
    flush(channel);
}

void channel_finish(struct channel *channel, uint32_t id)
{
    streams_finish(&channel->streams, id);
    flush(channel);
}

void channel_close(struct channel *channel, uint32_t id)
{
    streams_close(&channel->streams, id);
    flush(channel);
}

#include "daemon/lib/channel/streams.h"

#include "common/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* More than a pipe or a terminal holds, so that only a writer that keeps on is cut short. */
#define FINISH_MAX (2 * MIB)

struct stream {
    TAILQ_ENTRY(stream) link;
    uint32_t id;
    int fd;
    unsigned directions; /* those that have not ended */
    size_t *count;       /* the one of `streams` that includes it */
    uint32_t watched;
    bool widened;

    size_t credit; /* bytes that may still be sent */
    bool finishing;
    size_t sent_since_finish;

    struct buffer unwritten;
    size_t uncredited; /* bytes written, which the peer has yet to hear of */
    bool peer_ended;
};

bool streams_watch(const struct streams *streams, int fd, uint64_t tag, uint32_t *watched,
                   uint32_t events)
{
    struct epoll_event event = {.events = events, .data.u64 = tag};
    int operation = !*watched ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;

    if (events != *watched && epoll_ctl(streams->epoll_fd, operation, fd, &event) < 0)
        return false;
    *watched = events;
    return true;
}

static struct stream *stream_find(const struct streams *streams, uint32_t id)
{
    for (struct stream *stream = TAILQ_FIRST(&streams->list); stream;
         stream = TAILQ_NEXT(stream, link))
        if (stream->id == id)
            return stream;
    return NULL;
}

static void stream_free(struct streams *streams, struct stream *stream)
{
    streams_watch(streams, stream->fd, stream->id, &stream->watched, 0);
    close(stream->fd);
    buffer_clear(&stream->unwritten);
    TAILQ_REMOVE(&streams->list, stream, link);
    (*stream->count)--;
    free(stream);
}

/* Ends directions for a reason of this end's, and so tells the peer. */
static void stream_end(struct streams *streams, struct stream *stream, unsigned directions)
{
    directions &= stream->directions;
    if (directions & STREAM_SENDS)
        frame_add(&streams->queue, FRAME_END, stream->id, NULL, 0);
    if (directions & STREAM_RECEIVES) {
        frame_add(&streams->queue, FRAME_STOP, stream->id, NULL, 0);
        buffer_clear(&stream->unwritten);
    }
    stream->directions &= ~directions;
}

static bool stream_is_drained(const struct stream *stream)
{
    struct pollfd input = {.fd = stream->fd, .events = POLLIN};

    return stream->sent_since_finish >= FINISH_MAX || poll(&input, 1, 0) == 0;
}

/* Draws the consequences of any change to a stream, which may be to free it. */
static void stream_settle(struct streams *streams, struct stream *stream)
{
    if (stream->finishing && stream_is_drained(stream))
        stream_end(streams, stream, STREAM_SENDS);
    if ((stream->directions & STREAM_RECEIVES) && stream->peer_ended && !stream->unwritten.length) {
        stream->directions &= ~STREAM_RECEIVES;
        shutdown(stream->fd, SHUT_WR);
    }

    bool reads = (stream->directions & STREAM_SENDS) && stream->credit > 0 && !streams->backlogged;
    uint32_t events = (reads ? EPOLLIN : 0) | (stream->unwritten.length ? EPOLLOUT : 0);
    if (!streams_watch(streams, stream->fd, stream->id, &stream->watched, events))
        stream_end(streams, stream, STREAM_SENDS | STREAM_RECEIVES);
    if (!stream->directions)
        stream_free(streams, stream);
}

/* A larger pipe means fewer turns for each process on the way. A user may have only so much pipe
 * memory, so it is for streams that prove to be busy. */
static void stream_widen(struct stream *stream)
{
    if (!stream->widened)
        fcntl(stream->fd, F_SETPIPE_SZ, (int)CHANNEL_WINDOW);
    stream->widened = true;
}

static void stream_read(struct streams *streams, struct stream *stream, bool hung_up)
{
    struct frame_header header = {.type = FRAME_DATA, .id = stream->id};
    size_t wanted = stream->credit < FRAME_DATA_MAX ? stream->credit : FRAME_DATA_MAX;
    char *room = buffer_reserve(&streams->queue, sizeof header + wanted);
    ssize_t count = read(stream->fd, room + sizeof header, wanted);

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0) {
        stream_end(streams, stream, STREAM_SENDS | (hung_up ? STREAM_RECEIVES : 0));
        return;
    }
    header.length = count;
    memcpy(room, &header, sizeof header);
    buffer_commit(&streams->queue, sizeof header + count);
    stream->credit -= count;
    if (stream->finishing)
        stream->sent_since_finish += count;

    /* Others go first when a backlog has cleared. */
    TAILQ_REMOVE(&streams->list, stream, link);
    TAILQ_INSERT_TAIL(&streams->list, stream, link);
}

/* Returns how much was written. */
static size_t stream_write(struct streams *streams, struct stream *stream, const char *data,
                           size_t length)
{
    ssize_t count = write(stream->fd, data, length);

    if (count < 0) {
        if (errno != EAGAIN && errno != EINTR)
            stream_end(streams, stream, STREAM_RECEIVES);
        return 0;
    }
    stream->uncredited += count;
    if (stream->uncredited >= CHANNEL_WINDOW / 2) {
        uint32_t credit = stream->uncredited;

        frame_add(&streams->queue, FRAME_CREDIT, stream->id, &credit, sizeof credit);
        stream->uncredited = 0;
        stream_widen(stream);
    }
    return count;
}

static void stream_on_event(struct streams *streams, struct stream *stream, uint32_t events)
{
    struct buffer *unwritten = &stream->unwritten;

    if (unwritten->length > 0) {
        size_t count = stream_write(streams, stream, unwritten->data, unwritten->length);

        if (count == unwritten->length)
            buffer_clear(unwritten);
        else if (count > 0)
            buffer_consume(unwritten, count);
        else if (events & EPOLLHUP)
            stream_end(streams, stream, STREAM_RECEIVES);
    }
    if ((stream->watched & EPOLLIN) && (events & ~EPOLLOUT))
        stream_read(streams, stream, events & EPOLLHUP);
    stream_settle(streams, stream);
}

static bool stream_on_data(struct streams *streams, struct stream *stream,
                           const struct frame *frame)
{
    size_t written = 0;

    if (!(stream->directions & STREAM_RECEIVES))
        return true;
    if (stream->peer_ended ||
        stream->unwritten.length + stream->uncredited + frame->length > CHANNEL_WINDOW)
        return false;
    if (stream->unwritten.length == 0)
        written = stream_write(streams, stream, frame->payload, frame->length);
    if ((stream->directions & STREAM_RECEIVES) && written < frame->length)
        buffer_add(&stream->unwritten, frame->payload + written, frame->length - written);
    return true;
}

static bool stream_on_frame(struct streams *streams, struct stream *stream,
                            const struct frame *frame)
{
    uint32_t credit;

    switch (frame->type) {
    case FRAME_DATA:
        return stream_on_data(streams, stream, frame);
    case FRAME_END:
        stream->peer_ended = true;
        return true;
    case FRAME_STOP:
        stream->directions &= ~STREAM_SENDS;
        shutdown(stream->fd, SHUT_RD);
        return true;
    default:
        if (!frame_get(frame, &credit, sizeof credit) || credit > CHANNEL_WINDOW - stream->credit)
            return false;
        stream->credit += credit;
        stream_widen(stream);
        return true;
    }
}

void streams_on_event(struct streams *streams, uint32_t id, uint32_t events)
{
    struct stream *stream = stream_find(streams, id);

    if (stream)
        stream_on_event(streams, stream, events);
}

bool streams_on_frame(struct streams *streams, const struct frame *frame)
{
    struct stream *stream = stream_find(streams, frame->id);

    /* An unknown stream is one that this end closed while the frame was on its way. */
    if (!stream)
        return true;
    if (!stream_on_frame(streams, stream, frame))
        return false;
    stream_settle(streams, stream);
    return true;
}

void streams_open(struct streams *streams, uint32_t id, int fd, unsigned directions)
{
    struct stream *stream = memory_new(sizeof *stream);

    *stream = (struct stream){.id = id, .fd = fd, .directions = directions};
    stream->credit = CHANNEL_WINDOW;
    TAILQ_INSERT_TAIL(&streams->list, stream, link);
    stream->count = directions == (STREAM_SENDS | STREAM_RECEIVES) ? &streams->two_way_count
                                                                   : &streams->one_way_count;
    (*stream->count)++;
    stream_settle(streams, stream);
}

void streams_finish(struct streams *streams, uint32_t id)
{
    struct stream *stream = stream_find(streams, id);

    if (!stream)
        return;
    stream->finishing = true;
    stream_settle(streams, stream);
}

void streams_close(struct streams *streams, uint32_t id)
{
    struct stream *stream = stream_find(streams, id);

    if (stream)
        stream_free(streams, stream);
    frame_add(&streams->queue, FRAME_END, id, NULL, 0);
    frame_add(&streams->queue, FRAME_STOP, id, NULL, 0);
}

static void for_each(struct streams *streams, void (*visit)(struct streams *, struct stream *))
{
    for (struct stream *next, *stream = TAILQ_FIRST(&streams->list); stream; stream = next) {
        next = TAILQ_NEXT(stream, link);
        visit(streams, stream);
    }
}

void streams_set_backlogged(struct streams *streams, bool backlogged)
{
    if (streams->backlogged == backlogged)
        return;
    streams->backlogged = backlogged;
    for_each(streams, stream_settle);
}

void streams_clear(struct streams *streams)
{
    for_each(streams, stream_free);
    fd_close(&streams->epoll_fd);
    buffer_wipe(&streams->queue);
}

/* The shim's end of the channel, against a guest that sends anything, in pieces of any size. */
/* Sources: daemon/lib/channel/channel.c daemon/lib/channel/frame.c */
/* Sources: daemon/lib/channel/streams.c */
/* Libraries: brig_common */
#include "daemon/lib/channel/channel.h"
#include "tests/fuzz/fuzz.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STREAM_COUNT = 3
};

/* Does the kinds of thing that the shim's handler does in the middle of a dispatch. */
static bool on_frame(void *context, const struct frame *frame)
{
    struct channel **channel = context;
    AUTO_STRLIST struct strlist strings = {0};
    uint32_t head;

    if (frame->length > FRAME_DATA_MAX)
        abort();
    if (frame->type == FRAME_EXITED)
        channel_close(*channel, frame->id);
    if (frame->type == FRAME_READY)
        channel_finish(*channel, frame->id);
    if (frame->type == FRAME_LINK)
        channel_send_number(*channel, FRAME_VERDICT, frame->id,
                            frame_get_strings(frame, &head, sizeof head, &strings));
    return frame->type >= FRAME_READY && frame->type <= FRAME_LINK;
}

/* Returns one end, and stores the other. */
static int make_pair(int *other)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0)
        abort();
    *other = ends[1];
    return ends[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    int others[1 + STREAM_COUNT];
    struct channel *channel =
        channel_new(make_pair(others), FRAME_DATA_MAX, on_frame, &channel, &error);
    struct pollfd work = {.fd = channel_poll_fd(channel), .events = POLLIN};
    size_t step = size > 0 ? 1 + data[0] + size / 32 : 1;

    signal(SIGPIPE, SIG_IGN);
    for (unsigned id = 1; id <= STREAM_COUNT; id++) {
        channel_open(channel, id, make_pair(&others[id]), id); /* each set of directions */
        send(others[id], "data", 4, 0);
    }
    for (size_t at = 1; at < size && !error.code; at += step) {
        send(others[0], data + at, size - at < step ? size - at : step, 0);

        /* A channel that stays busy with nothing to do would hang here. */
        while (poll(&work, 1, 0) > 0 && channel_dispatch(channel, &error))
            continue;
    }
    channel_free(channel);
    for (size_t i = 0; i < ARRAY_COUNT(others); i++)
        close(others[i]);
    return 0;
}

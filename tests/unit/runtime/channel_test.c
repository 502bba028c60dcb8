#include "daemon/lib/channel/channel.h"

#include "common/fd.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define BOTH (STREAM_SENDS | STREAM_RECEIVES)

static bool accept_ready(void *context, const struct frame *frame)
{
    (void)context;
    return frame->type == FRAME_READY;
}

static void make_pair(int ends[2])
{
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
}

static struct channel *make_channel(int fd)
{
    AUTO_ERROR struct error error = {0};
    struct channel *channel = channel_new(fd, FRAME_DATA_MAX, accept_ready, NULL, &error);

    ASSERT_OK(channel != NULL, error);
    return channel;
}

/* Returns the application's end. */
static int open_stream(struct channel *channel, uint32_t id)
{
    int ends[2];

    make_pair(ends);
    channel_open(channel, id, ends[0], BOTH);
    return ends[1];
}

static bool has_work(const struct channel *channel)
{
    return poll(&(struct pollfd){.fd = channel_poll_fd(channel), .events = POLLIN}, 1, 0) > 0;
}

struct link {
    struct channel *near, *far;
};

static struct link link_new(void)
{
    int ends[2];

    make_pair(ends);
    return (struct link){make_channel(ends[0]), make_channel(ends[1])};
}

static void link_clear(struct link *link)
{
    channel_free(link->near);
    channel_free(link->far);
}

static void settle(const struct link *link)
{
    AUTO_ERROR struct error error = {0};

    while (has_work(link->near) || has_work(link->far))
        if (!channel_dispatch(link->near, &error) || !channel_dispatch(link->far, &error))
            ck_abort_msg("%s", error.message);
}

/* Writes a counting pattern until nothing more fits anywhere on the way. */
static size_t flood(const struct link *link, int fd)
{
    unsigned char chunk[251];
    size_t total = 0;

    for (size_t i = 0; i < sizeof chunk; i++)
        chunk[i] = i;
    for (size_t before = 1; before != total; settle(link))
        for (before = total; write(fd, chunk, sizeof chunk) > 0;)
            total += sizeof chunk;
    return total;
}

/* Reads that pattern up to the end of the stream. */
static size_t drain(const struct link *link, int fd)
{
    unsigned char chunk[4096];
    size_t total = 0;

    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) != 0; settle(link))
        for (ssize_t i = 0; i < count; i++)
            if (chunk[i] != total++ % 251)
                ck_abort_msg("byte %zu is wrong", total);
    return total;
}

static void assert_no_streams(const struct channel *channel)
{
    ck_assert_uint_eq(channel_room_for_commands(channel), CHANNEL_COMMANDS_MAX);
    ck_assert_uint_eq(channel_room_for_connections(channel), channel_connections_max());
}

TEST(a_stalled_stream_is_bounded_holds_up_no_other_and_loses_nothing)
{
    CLEANUP(link_clear) struct link link = link_new();
    int stalled[] = {open_stream(link.near, 1), open_stream(link.far, 1)};
    int lively[] = {open_stream(link.near, 2), open_stream(link.far, 2)};
    char word[8] = "";

    size_t sent = flood(&link, stalled[0]);
    ck_assert_uint_ge(sent, CHANNEL_WINDOW);
    ck_assert_uint_le(sent, 4 * CHANNEL_WINDOW);

    ck_assert_int_eq(write(lively[0], "hello", 5), 5);
    settle(&link);
    ck_assert_int_eq(read(lively[1], word, sizeof word), 5);
    ck_assert_str_eq(word, "hello");

    shutdown(stalled[0], SHUT_WR);
    ck_assert_uint_eq(drain(&link, stalled[1]), sent);
}

TEST(each_direction_ends_by_itself)
{
    CLEANUP(link_clear) struct link link = link_new();
    int near = open_stream(link.near, 1), far = open_stream(link.far, 1);
    char byte;

    shutdown(near, SHUT_WR);
    settle(&link);
    ck_assert_int_eq(read(far, &byte, 1), 0);
    ck_assert_int_eq(write(far, "x", 1), 1);
    close(far);
    settle(&link);
    ck_assert_int_eq(read(near, &byte, 1), 1);
    ck_assert_int_eq(read(near, &byte, 1), 0);
    assert_no_streams(link.near);
    assert_no_streams(link.far);
}

TEST(a_writer_learns_that_its_reader_has_gone)
{
    CLEANUP(link_clear) struct link link = link_new();
    int near = open_stream(link.near, 1), far = open_stream(link.far, 1);

    flood(&link, near);
    close(far);
    settle(&link);
    ck_assert_int_eq(write(near, "x", 1), -1);
    ck_assert(errno == EPIPE || errno == ECONNRESET);
}

TEST(finishing_sends_all_that_was_written)
{
    CLEANUP(link_clear) struct link link = link_new();
    int near = open_stream(link.near, 1), far = open_stream(link.far, 1);
    size_t sent = flood(&link, near);

    channel_finish(link.near, 1);
    ck_assert_uint_eq(drain(&link, far), sent);
}

/* Sends a frame over and over to a channel with one stream, 1, which nobody reads. */
static void assert_rejected(struct frame_header header, uint32_t number, enum error_code code)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer frame = {0};
    int ends[2];

    make_pair(ends);

    struct channel *channel = make_channel(ends[0]);
    AUTO_CLOSE int unread = open_stream(channel, 1);
    AUTO_FREE char *payload = memcpy(memory_new(4 * KIB), &number, sizeof number);
    buffer_add(&frame, &header, sizeof header);
    buffer_add(&frame, payload, header.length < 4 * KIB ? header.length : 4 * KIB);

    for (int i = 0; i < 1000 && !error.code; i++) {
        ck_assert_int_eq(write(ends[1], frame.data, frame.length), frame.length);
        while (has_work(channel) && channel_dispatch(channel, &error))
            continue;
    }
    ck_assert_int_eq(error.code, code);
    channel_free(channel);
}

TEST(a_hostile_peer_is_cut_off)
{
    assert_rejected((struct frame_header){FRAME_DATA, 1, 4 * KIB}, 0, ERROR_INVALID);
    assert_rejected((struct frame_header){FRAME_DATA, 1, UINT32_MAX}, 0, ERROR_LIMIT);
    assert_rejected((struct frame_header){FRAME_CREDIT, 1, 4}, 1, ERROR_INVALID);
    assert_rejected((struct frame_header){FRAME_CREDIT, 1, 3}, 0, ERROR_INVALID);
    assert_rejected((struct frame_header){FRAME_RUN, 1, 0}, 0, ERROR_INVALID);
}

TEST(data_for_a_closed_stream_is_dropped)
{
    assert_rejected((struct frame_header){FRAME_DATA, 2, 4 * KIB}, 0, ERROR_NONE);
}

TEST(strings_must_end)
{
    AUTO_STRLIST struct strlist strings = {0};
    char head[2];

    ck_assert(
        !frame_get_strings(&(struct frame){.payload = "hha", .length = 3}, head, 2, &strings));
    ck_assert(!frame_get_strings(&(struct frame){.payload = "h", .length = 2}, head, 2, &strings));
    ck_assert(
        frame_get_strings(&(struct frame){.payload = "hh\0b", .length = 5}, head, 2, &strings));
    ck_assert_uint_eq(strings.count, 2);
    ck_assert_str_eq(strings.items[1], "b");
}

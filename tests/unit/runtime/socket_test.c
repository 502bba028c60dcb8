#include "common/socket.h"

#include "common/fd.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

struct pair {
    int near, far;
    struct error error;
};

static void pair_clear(struct pair *pair)
{
    fd_close(&pair->near);
    fd_close(&pair->far);
    error_clear(&pair->error);
}

static struct pair pair_of(int type)
{
    struct pair pair = {0};

    ASSERT_OK(socket_pair(type, &pair.near, &pair.far, &pair.error), pair.error);
    return pair;
}

static int lowest_free_fd(void)
{
    AUTO_CLOSE int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

    return fd;
}

TEST(a_packet_brings_its_descriptors_and_the_rest_are_absent)
{
    CLEANUP(pair_clear) struct pair pair = pair_of(SOCK_SEQPACKET);
    char text[8] = {0};
    int fds[2];

    ASSERT_OK(socket_send(pair.near, "hello", 5, &pair.near, 1, &pair.error), pair.error);
    ck_assert_int_eq(socket_receive(pair.far, text, sizeof text, fds, 2, &pair.error), 5);
    ck_assert_str_eq(text, "hello");
    ck_assert_int_eq(fcntl(fds[0], F_GETFD), FD_CLOEXEC);
    ck_assert_int_eq(fds[1], -1);
}

TEST(descriptors_that_were_not_asked_for_do_not_arrive)
{
    CLEANUP(pair_clear) struct pair pair = pair_of(SOCK_STREAM);
    const int sent[] = {pair.near, pair.near, pair.near};
    int fd;

    ASSERT_OK(socket_send_fds(pair.near, sent, 3, &pair.error), pair.error);
    ASSERT_OK(socket_receive_fds(pair.far, &fd, 1, &pair.error), pair.error);
    ck_assert_int_eq(lowest_free_fd(), fd + 1);
}

TEST(a_failure_to_receive_leaves_no_descriptor)
{
    CLEANUP(pair_clear) struct pair pair = pair_of(SOCK_SEQPACKET);
    int before = lowest_free_fd();
    int fds[2];

    ASSERT_OK(socket_send_fds(pair.near, &pair.near, 1, &pair.error), pair.error);
    ASSERT_FAILS(socket_receive_fds(pair.far, fds, 2, &pair.error), pair.error, ERROR_INVALID,
                 "expected 2");
    ASSERT_OK(socket_send(pair.near, "long", 4, &pair.near, 1, &pair.error), pair.error);
    ASSERT_FAILS(socket_receive_fds(pair.far, fds, 1, &pair.error), pair.error, ERROR_LIMIT,
                 "larger");
    ck_assert_int_eq(lowest_free_fd(), before);

    fd_close(&pair.near);
    ASSERT_FAILS(socket_receive_fds(pair.far, fds, 1, &pair.error), pair.error, ERROR_UNAVAILABLE,
                 "ended");
}

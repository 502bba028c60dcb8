#include "daemon/helpers/attach/relay.h"

#include "common/clock.h"
#include "common/fd.h"
#include "daemon/helpers/attach/terminal_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define CHUNK_SIZE (128 * KIB)
#define STACK_SIZE (64 * KIB)

/* Between two pipes the kernel moves pages instead of copying them. With anything else, splice
 * would keep our pipe locked while it waits, and so stall the shim. Returns true at the end. */
static bool move_pages(int from, int to)
{
    ssize_t count;

    if (fcntl(from, F_GETPIPE_SZ) < 0 || fcntl(to, F_GETPIPE_SZ) < 0)
        return false;
    do
        count = splice(from, NULL, to, NULL, CHUNK_SIZE, 0);
    while (count > 0);
    return count == 0 || errno == EPIPE;
}

static ssize_t read_some(int fd, char *chunk)
{
    for (;;) {
        ssize_t count = read(fd, chunk, CHUNK_SIZE);

        if (count >= 0 || (errno != EAGAIN && errno != EINTR))
            return count;
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    }
}

static bool copy(int from, int to, struct error *error)
{
    CLEANUP(terminal_filter_clear) struct terminal_filter filter = {0};
    AUTO_BUFFER struct buffer shown = {0};
    AUTO_FREE char *chunk = memory_resize(NULL, CHUNK_SIZE, 1);
    bool filtered = isatty(to);

    for (ssize_t count; (count = read_some(from, chunk)) > 0;) {
        if (filtered) {
            buffer_truncate(&shown, 0);
            terminal_filter_add(&filter, chunk, count, &shown);
        }
        if (!(filtered ? fd_write_all(to, shown.data, shown.length, error)
                       : fd_write_all(to, chunk, count, error)))
            return errno == EPIPE || (filtered && errno == EIO);
    }
    return true;
}

static void *run(void *argument)
{
    struct relay *relay = argument;
    bool is_input = relay->standard_fd == STDIN_FILENO;
    int from = is_input ? relay->standard_fd : relay->pipe_fd;
    int to = is_input ? relay->pipe_fd : relay->standard_fd;

    if (move_pages(from, to) || copy(from, to, &relay->error))
        error_clear(&relay->error);
    fd_close(&relay->pipe_fd);
    return NULL;
}

int relay_open(struct relay *relay, int standard_fd, struct error *error)
{
    int ends[2];
    bool is_input = standard_fd == STDIN_FILENO;

    if (!fd_pipe(ends, error))
        return -1;
    *relay = (struct relay){.standard_fd = standard_fd, .pipe_fd = ends[is_input]};
    return ends[!is_input];
}

bool relay_start(struct relay *relay, struct error *error)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    errno = pthread_create(&relay->thread, &attributes, run, relay);
    pthread_attr_destroy(&attributes);
    return errno == 0 || error_errno(error, "cannot start a thread");
}

bool relay_finish(struct relay *relay, struct error *error)
{
    pthread_join(relay->thread, NULL);
    if (relay->error.code == ERROR_NONE)
        return true;
    return error_set(error, relay->error.code, "the command's output is lost: %s",
                     relay->error.message);
}

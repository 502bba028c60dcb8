#include "daemon/helpers/shim/net/relay.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define COPY_SIZE (16 * KIB)
#define PIPE_SIZE (1 * MIB)

/* Pipe memory counts against a limit that all of the user's programs share. A flow that finds no
 * pipe free is copied instead. */
enum {
    PIPES_MAX = 4
};

enum {
    DRAIN_MS = 2000
};

enum side {
    NEAR,
    FAR,
    SIDE_COUNT
};

struct pipe {
    int ends[2];
    bool open;
    bool taken;
};

struct relay_pool {
    uv_loop_t *loop;
    struct pipe pipes[PIPES_MAX];
    size_t relay_count;
};

/* One socket, and the flow of bytes from it to the other. */
struct flow {
    struct relay *relay;
    struct flow *other;
    int fd;
    struct watch *watch;

    struct buffer held; /* read, and not yet written; likewise `piped` */
    struct pipe *pipe;
    size_t piped;
    bool bulk;    /* the last read was a large one */
    bool blocked; /* it waits for the other socket to take more */
    bool done;
};

struct relay {
    struct relay_pool *pool;
    struct flow flows[SIDE_COUNT];
    struct relay_hooks hooks;
    void *context;
    bool broken;
    struct alarm *drain_deadline; /* set once a write has failed */
};

struct relay_pool *relay_pool_new(uv_loop_t *loop)
{
    struct relay_pool *pool = memory_new(sizeof *pool);
    pool->loop = loop;
    return pool;
}

static void close_pipe(struct pipe *pipe)
{
    if (pipe->open) {
        close(pipe->ends[0]);
        close(pipe->ends[1]);
    }
    *pipe = (struct pipe){0};
}

static struct pipe *take_pipe(struct relay_pool *pool)
{
    for (struct pipe *pipe = pool->pipes; pipe < pool->pipes + PIPES_MAX; pipe++) {
        if (pipe->taken)
            continue;
        if (!pipe->open) {
            if (pipe2(pipe->ends, O_CLOEXEC | O_NONBLOCK) < 0)
                return NULL;
            fcntl(pipe->ends[0], F_SETPIPE_SZ, (int)PIPE_SIZE); /* a smaller one still works */
        }
        pipe->open = pipe->taken = true;
        return pipe;
    }
    return NULL;
}

static void release_pipe(struct flow *flow)
{
    if (!flow->pipe)
        return;
    /* Whatever is left in it must never reach another connection. */
    if (flow->piped > 0)
        close_pipe(flow->pipe);
    flow->pipe->taken = false;
    flow->pipe = NULL;
    flow->piped = 0;
}

void relay_reset_socket(int *fd)
{
    const struct linger at_once = {.l_onoff = 1};
    setsockopt(*fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    fd_close(fd);
}

static void finish(struct relay *relay)
{
    struct relay_pool *pool = relay->pool;

    for (struct flow *flow = relay->flows; flow < relay->flows + SIDE_COUNT; flow++) {
        watch_free(&flow->watch);
        release_pipe(flow);
        buffer_clear(&flow->held);
        if (relay->broken)
            relay_reset_socket(&flow->fd);
        fd_close(&flow->fd);
    }
    alarm_free(&relay->drain_deadline);
    if (--pool->relay_count == 0) {
        for (size_t i = 0; i < PIPES_MAX; i++)
            close_pipe(&pool->pipes[i]);
    }
    if (relay->hooks.closed)
        relay->hooks.closed(relay->context);
    free(relay);
}

void relay_abort(struct relay *relay)
{
    relay->broken = true;
    finish(relay);
}

static void give_up(void *context)
{
    relay_abort(context);
}

/* A server may answer and close without reading, so after a failed write the other flow goes on,
 * but only while it moves: its reader may itself be stuck, writing what will now never be read. */
static void note_write_failure(struct flow *flow)
{
    struct relay *relay = flow->relay;

    if (errno == EAGAIN) {
        flow->blocked = true;
        return;
    }
    flow->done = true;
    if (!relay->drain_deadline)
        relay->drain_deadline = alarm_new(relay->pool->loop, DRAIN_MS, give_up, relay);
}

/* Writes what is pending. False if some of it remains. */
static bool flush(struct flow *flow)
{
    while (flow->piped > 0) {
        ssize_t size = splice(flow->pipe->ends[0], NULL, flow->other->fd, NULL, flow->piped,
                              SPLICE_F_NONBLOCK);
        if (size < 0) {
            note_write_failure(flow);
            return false;
        }
        flow->piped -= size;
    }
    while (flow->held.length > 0) {
        ssize_t size = send(flow->other->fd, flow->held.data, flow->held.length, MSG_NOSIGNAL);
        if (size < 0) {
            note_write_failure(flow);
            return false;
        }
        buffer_consume(&flow->held, size);
    }
    release_pipe(flow);
    buffer_clear(&flow->held);
    flow->blocked = false;
    return true;
}

static void note_read_failure(struct flow *flow)
{
    if (errno != EAGAIN)
        flow->relay->broken = flow->done = flow->other->done = true;
}

/* False if it got nothing. splice stops short at urgent data, and does not tell that from the end
 * of the stream, so both are left for a plain read. */
static bool fill_pipe(struct flow *flow)
{
    flow->pipe = take_pipe(flow->relay->pool);
    if (!flow->pipe)
        return false;

    ssize_t size = splice(flow->fd, NULL, flow->pipe->ends[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);
    if (size < 0)
        note_read_failure(flow);
    flow->piped = size > 0 ? size : 0;
    flow->bulk = flow->piped >= COPY_SIZE;
    return size > 0 || flow->done;
}

static void filter(struct flow *flow, const char *data, size_t length)
{
    struct relay *relay = flow->relay;

    flow->bulk = flow->other->bulk = false;
    switch (relay->hooks.filter(relay->context, data, length, &flow->held)) {
    case RELAY_FILTER_ON:
        break;
    case RELAY_FILTER_OFF:
        relay->hooks.filter = NULL;
        relay->hooks.observe = NULL;
        break;
    case RELAY_FILTER_END:
        flow->done = flow->other->done = true;
        break;
    }
}

static void fill_buffer(struct flow *flow)
{
    struct relay *relay = flow->relay;
    struct pollfd destination = {.fd = flow->other->fd, .events = POLLOUT};
    char data[COPY_SIZE];

    if (poll(&destination, 1, 0) == 0) {
        flow->blocked = true;
        return;
    }
    ssize_t size = recv(flow->fd, data, sizeof data, 0);
    if (size < 0) {
        note_read_failure(flow);
    } else if (size == 0) {
        shutdown(flow->other->fd, SHUT_WR);
        flow->done = true;
    } else if (flow == &relay->flows[NEAR] && relay->hooks.filter) {
        filter(flow, data, size);
    } else {
        if (relay->hooks.observe)
            relay->hooks.observe(relay->context, data, size);
        buffer_add(&flow->held, data, size);
        flow->bulk = size == sizeof data;
    }
}

/* One read for each turn of the loop, which keeps connections fair to each other. */
static void pump(struct flow *flow)
{
    if (flow->done || !flush(flow))
        return;
    if (!flow->bulk || !fill_pipe(flow)) {
        release_pipe(flow);
        fill_buffer(flow);
    }
    if (!flow->done && !flow->blocked)
        flush(flow);
}

static void rearm(struct flow *flow)
{
    int events = 0;
    if (!flow->done && !flow->blocked)
        events |= UV_READABLE;
    if (!flow->other->done && flow->other->blocked)
        events |= UV_WRITABLE;
    watch_set(flow->watch, events);
}

static void on_ready(void *context, int events)
{
    struct flow *flow = context;

    if (events & UV_READABLE)
        pump(flow);
    if (events & UV_WRITABLE)
        pump(flow->other);
    if (flow->done && flow->other->done) {
        finish(flow->relay);
        return;
    }
    if (flow->relay->drain_deadline)
        alarm_set(flow->relay->drain_deadline, DRAIN_MS);
    rearm(flow);
    rearm(flow->other);
}

static void attach(struct flow *flow, int fd)
{
    flow->fd = fd;
    flow->watch = watch_new(flow->relay->pool->loop, fd, UV_READABLE, on_ready, flow);
}

struct relay *relay_start(struct relay_pool *pool, int near_fd, int far_fd,
                          const struct relay_hooks *hooks, void *context)
{
    struct relay *relay = memory_new(sizeof *relay);

    relay->pool = pool;
    relay->context = context;
    if (hooks)
        relay->hooks = *hooks;
    relay->flows[NEAR] = (struct flow){.relay = relay, .other = &relay->flows[FAR]};
    relay->flows[FAR] = (struct flow){.relay = relay, .other = &relay->flows[NEAR]};
    attach(&relay->flows[NEAR], near_fd);
    attach(&relay->flows[FAR], far_fd);
    pool->relay_count++;
    return relay;
}

void relay_replace_far(struct relay *relay, int fd)
{
    struct flow *far = &relay->flows[FAR];

    watch_free(&far->watch);
    fd_close(&far->fd);
    attach(far, fd);
}

#include "daemon/helpers/bridge/mcp_session.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/text.h"
#include "daemon/helpers/bridge/mcp_filter.h"
#include "daemon/lib/contract/bridge.h"
#include "proto/line.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHUNK_SIZE (64 * KIB)
#define LOG_KEPT (16 * KIB)

/* A side is not read while more than this waits to be sent on its account. */
#define BACKLOG_MAX (2 * MIB)

enum {
    LAST_REPLIES_MS = 10000, /* after the guest has sent its last */
    EXIT_GRACE_MS = 1000,
    LOG_MODE = 0600,
};

struct side {
    int from_fd, to_fd; /* -1 once that direction has ended */
    struct line_reader lines;
    struct buffer unsent;
    size_t sent; /* of `unsent` */
};

struct session {
    struct bridge *bridge;
    char *name;
    struct json *started; /* the server as it was offered then */
    pid_t pid;
    struct side guest, server;
    int log_fd;
    struct buffer log; /* the end of the server's stderr */
    int64_t deadline_ms;
};

/* Returns false at the end of input. */
static bool read_some(int fd, struct buffer *into)
{
    ssize_t count = read(fd, buffer_reserve(into, CHUNK_SIZE), CHUNK_SIZE);

    buffer_commit(into, count > 0 ? count : 0);
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/* Returns false when the reader has gone. */
static bool write_some(struct side *side)
{
    ssize_t count =
        write(side->to_fd, side->unsent.data + side->sent, side->unsent.length - side->sent);

    side->sent += count > 0 ? count : 0;
    if (side->sent == side->unsent.length) {
        buffer_clear(&side->unsent);
        side->sent = 0;
    }
    return count >= 0 || errno == EAGAIN || errno == EINTR;
}

static void read_log(struct session *session)
{
    if (!read_some(session->log_fd, &session->log))
        fd_close(&session->log_fd);
    if (session->log.length > LOG_KEPT)
        buffer_consume(&session->log, session->log.length - LOG_KEPT);
}

static bool start_server(struct session *session, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    const struct child_spec spec = {&argv, &env, json_get_string(session->started, "cwd")};
    int *const ours[] = {&session->server.to_fd, &session->server.from_fd, &session->log_fd};
    int theirs[] = {-1, -1, -1};
    bool is_ready = true;

    json_to_strings(json_get(session->started, "argv"), &argv);
    json_to_strings(json_get(session->started, "env"), &env);
    for (size_t fd = 0; is_ready && fd < ARRAY_COUNT(theirs); fd++) {
        int ends[2] = {-1, -1};

        is_ready = fd_pipe(ends, error);
        *ours[fd] = ends[fd == STDIN_FILENO];
        theirs[fd] = ends[fd != STDIN_FILENO];
        is_ready = is_ready && fd_set_nonblocking(*ours[fd], true, error);
    }
    session->pid = is_ready ? child_start(&spec, theirs, error) : -1;
    for (size_t fd = 0; fd < ARRAY_COUNT(theirs); fd++)
        fd_close(&theirs[fd]);
    return session->pid > 0;
}

static void begin(struct session *session, const char *line, size_t length)
{
    AUTO_ERROR struct error error = {0};

    session->name = text_slice(line, length < MCP_NAME_MAX ? length : MCP_NAME_MAX);
    session->started = bridge_copy_server(session->bridge, session->name);
    if (session->started && !start_server(session, &error))
        buffer_printf(&session->log, "%s\n", error.message);
}

/* The lists are the present ones, so that a change takes effect at once. The credentials to
 * withhold are those that this process was given. */
static struct json *copy_rules(const struct session *session)
{
    struct json *rules =
        session->started ? bridge_copy_server(session->bridge, session->name) : NULL;

    if (rules)
        json_set(rules, "withheld", json_copy(json_get(session->started, "withheld")));
    return rules;
}

static void carry_out(struct session *session, const struct mcp_verdict *verdict)
{
    if (verdict->to_guest)
        json_write_line(verdict->to_guest, &session->guest.unsent);
    if (verdict->to_server && session->server.to_fd >= 0)
        json_write_line(verdict->to_server, &session->server.unsent);
    if (!verdict->tool)
        return;

    AUTO_FREE char *subject = text_printf("%s %s", session->name, verdict->tool);
    bridge_record(session->bridge,
                  bridge_new_event("mcp", verdict->to_server ? "allow" : "deny", subject));
}

/* The id of so long a message is unknown, so only the end of the session can tell whoever waits. */
static void give_up(struct session *session, const struct side *sender)
{
    AUTO_FREE char *limit = text_size(sender->lines.limit);
    AUTO_FREE char *text = text_printf("a message is longer than %s, brig's limit", limit);
    AUTO_JSON struct json *failure = rpc_new_error(NULL, RPC_INVALID_REQUEST, text);

    json_write_line(failure, &session->guest.unsent);
    buffer_printf(&session->log, "brig: %s\n", text);
    session->guest.from_fd = -1;
    fd_close(&session->server.from_fd);
}

static void take_lines(struct session *session, struct side *side)
{
    enum line_status status;
    const char *line;
    size_t length;

    while ((status = line_reader_next(&side->lines, &line, &length)) == LINE_READY) {
        if (!session->name) {
            begin(session, line, length);
            continue;
        }

        AUTO_JSON struct json *rules = copy_rules(session);
        CLEANUP(mcp_verdict_clear)
        struct mcp_verdict verdict = side == &session->guest
                                         ? mcp_filter_guest(rules, line, length)
                                         : mcp_filter_server(rules, line, length);
        carry_out(session, &verdict);
    }
    if (status == LINE_TOO_LONG)
        give_up(session, side);
}

/* Returns false at the end of the side's input. */
static bool receive(struct session *session, struct side *side)
{
    bool is_open = read_some(side->from_fd, &side->lines.pending);

    take_lines(session, side);
    return is_open;
}

static struct pollfd watch(int fd, short events, bool is_wanted)
{
    return (struct pollfd){is_wanted ? fd : -1, events};
}

/* Returns false when the session is over. */
static bool step(struct session *session)
{
    struct side *guest = &session->guest, *server = &session->server;
    bool guest_keeps_up = guest->unsent.length < BACKLOG_MAX;
    bool server_keeps_up = server->unsent.length < BACKLOG_MAX;
    enum {
        FROM_GUEST,
        TO_GUEST,
        FROM_SERVER,
        TO_SERVER,
        LOG,
        LINK
    };
    struct pollfd ready[] = {
        [FROM_GUEST] = watch(guest->from_fd, POLLIN, guest_keeps_up && server_keeps_up),
        [TO_GUEST] = watch(guest->to_fd, guest->unsent.length > 0 ? POLLOUT : 0, true),
        [FROM_SERVER] = watch(server->from_fd, POLLIN, guest_keeps_up),
        [TO_SERVER] = watch(server->to_fd, POLLOUT, server->unsent.length > 0),
        [LOG] = watch(session->log_fd, POLLIN, true),
        [LINK] = watch(session->bridge->link_fd, 0, true),
    };

    if (poll(ready, ARRAY_COUNT(ready), clock_left_ms(session->deadline_ms)) < 0)
        return errno == EINTR;
    if (ready[LINK].revents || (ready[TO_GUEST].revents & ~POLLOUT) ||
        (ready[TO_GUEST].revents && !write_some(guest)))
        return false;
    if (ready[TO_SERVER].revents && !write_some(server)) {
        fd_close(&server->to_fd);
        buffer_clear(&server->unsent);
    }
    if (ready[LOG].revents)
        read_log(session);
    if (ready[FROM_SERVER].revents && !receive(session, server))
        fd_close(&server->from_fd);
    if (ready[FROM_GUEST].revents && guest->from_fd >= 0 && !receive(session, guest)) {
        guest->from_fd = -1;
        session->deadline_ms = clock_now_ms() + LAST_REPLIES_MS;
    }
    if (guest->from_fd < 0 && server->unsent.length == 0)
        fd_close(&server->to_fd);

    bool more_can_come = server->from_fd >= 0 || (!session->started && guest->from_fd >= 0);
    return (more_can_come || guest->unsent.length > 0) && clock_left_ms(session->deadline_ms) != 0;
}

/* The group is signalled before its leader is reaped, while its id can be no other's. */
static int end_process(pid_t pid)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_CLOSE int exit_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    int status = -1;

    if (!fd_wait(exit_fd, POLLIN, clock_now_ms() + EXIT_GRACE_MS, &ignored)) {
        kill(-pid, SIGTERM);
        fd_wait(exit_fd, POLLIN, clock_now_ms() + EXIT_GRACE_MS, &ignored);
    }
    kill(-pid, SIGKILL);
    child_wait(pid, DEADLINE_NEVER, &status, &ignored);
    return status;
}

/* The guest sees only that the connection has ended, so the user is told where to look. */
static void report_end(struct session *session, int status)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *path = text_printf("%s/mcp-%s.log", session->bridge->dir, session->name);
    AUTO_JSON struct json *log =
        json_new_scalar(JSON_STRING, buffer_text(&session->log), session->log.length);

    mcp_filter_withhold(session->started, log);
    file_replace(AT_FDCWD, path, &(struct buffer){log->text, log->length}, LOG_MODE, FILE_VOLATILE,
                 &ignored);
    if (status == 0 || status == 128 + SIGTERM || status == 128 + SIGKILL)
        return;

    struct json *event = bridge_new_event("mcp", "failed", session->name);
    json_set_string(event, "log", path);
    bridge_record(session->bridge, event);
}

static void side_clear(struct side *side)
{
    line_reader_clear(&side->lines);
    buffer_clear(&side->unsent);
}

void mcp_session_serve(struct bridge *bridge, int guest_fd)
{
    struct session session = {
        .bridge = bridge,
        .guest = {guest_fd, guest_fd, {.limit = MCP_REQUEST_MAX}},
        .server = {-1, -1, {.limit = MCP_REPLY_MAX}},
        .log_fd = -1,
        .deadline_ms = DEADLINE_NEVER,
    };

    while (step(&session))
        continue;
    fd_close(&session.server.to_fd);
    fd_close(&session.server.from_fd);

    int status = session.pid > 0 ? end_process(session.pid) : -1;
    if (session.log_fd >= 0)
        read_log(&session);
    if (session.started)
        report_end(&session, status);

    fd_close(&session.log_fd);
    buffer_wipe(&session.log);
    side_clear(&session.guest);
    side_clear(&session.server);
    json_free(session.started);
    free(session.name);
}

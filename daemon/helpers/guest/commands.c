#include "daemon/helpers/guest/commands.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/guest/job.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* What a command leaves behind may hold its output open. That can be a filter with a little
     * more to say, or a server that nobody means to wait for. */
    LINGER_MS = 500,
};

struct command {
    LIST_ENTRY(command) link;
    uint32_t id;
    pid_t pid;
    bool has_leader;
    int terminal_fd;     /* the master; -1 with pipes */
    int64_t deadline_ms; /* of its output, once it has exited */
};

/* Each side's standard descriptors; -1 where there is none. */
struct wiring {
    int ours[STANDARD_COUNT];
    int theirs[STANDARD_COUNT];
    int terminal_fd;
};

static void wiring_clear(struct wiring *wiring)
{
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        fd_close(&wiring->ours[fd]);
        fd_close(&wiring->theirs[fd]);
    }
    fd_close(&wiring->terminal_fd);
}

static bool wire_pipes(struct wiring *wiring, struct error *error)
{
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        int ends[2];

        if (!fd_pipe(ends, error))
            return false;
        wiring->ours[fd] = ends[fd == STDIN_FILENO];
        wiring->theirs[fd] = ends[fd != STDIN_FILENO];
        if (!fd_set_nonblocking(wiring->ours[fd], true, error))
            return false;
    }
    return true;
}

static bool wire_terminal(struct wiring *wiring, const struct frame_run *run, struct error *error)
{
    struct termios modes;
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

    wiring->terminal_fd = master;
    if (master < 0 || unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, run->window) < 0 ||
        tcgetattr(master, &modes) < 0)
        return error_errno(error, "cannot make a terminal");
    modes.c_iflag |= IUTF8;
    tcsetattr(master, TCSANOW, &modes);

    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        wiring->theirs[fd] = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
        if (fd != STDERR_FILENO)
            wiring->ours[fd] = fcntl(master, F_DUPFD_CLOEXEC, 0);
        if (wiring->theirs[fd] < 0 || (fd != STDERR_FILENO && wiring->ours[fd] < 0))
            return error_errno(error, "cannot open a terminal");
    }
    return true;
}

static bool start(struct commands *commands, uint32_t id, const struct frame_run *run,
                  const struct strlist *strings, struct error *error)
{
    CLEANUP(wiring_clear) struct wiring wiring = {{-1, -1, -1}, {-1, -1, -1}, -1};

    if (!(run->terminal ? wire_terminal(&wiring, run, error) : wire_pipes(&wiring, error)))
        return false;

    pid_t pid = process_start(&commands->defaults, run, strings, wiring.theirs, error);
    if (pid < 0)
        return false;
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        if (wiring.ours[fd] < 0)
            channel_close(commands->channel, id + fd);
        else
            channel_open(commands->channel, id + fd, fd_steal(&wiring.ours[fd]),
                         fd == STDIN_FILENO ? STREAM_RECEIVES : STREAM_SENDS);
    }

    struct command *command = memory_new(sizeof *command);
    *command = (struct command){.id = id, .pid = pid, .deadline_ms = DEADLINE_NEVER};
    command->has_leader = run->terminal;
    command->terminal_fd = fd_steal(&wiring.terminal_fd);
    LIST_INSERT_HEAD(&commands->list, command, link);
    return true;
}

static bool on_run(struct commands *commands, const struct frame *frame)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist strings = {0};
    struct frame_run run;

    if (!frame_get_strings(frame, &run, sizeof run, &strings) || run.argument_count == 0 ||
        run.argument_count >= strings.count)
        return false;
    if (start(commands, frame->id, &run, &strings, &error))
        return true;

    AUTO_FREE char *complaint = text_printf("brig: %s\n", error.message);
    channel_send(commands->channel, FRAME_DATA, frame->id + STDERR_FILENO, complaint,
                 strlen(complaint));
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        channel_close(commands->channel, frame->id + fd);
    channel_send_number(commands->channel, FRAME_EXITED, frame->id, PROCESS_NOT_STARTED);
    return true;
}

/* A terminal would signal the whole job, and so do we. One that has yet to make its own group has
 * its signals blocked, and gets this one in a moment. */
static void send_signal(const struct command *command, int number)
{
    if (command->deadline_ms != DEADLINE_NEVER)
        return;
    if (command->has_leader)
        job_signal(command->pid, number);
    else if (kill(-command->pid, number) < 0)
        kill(command->pid, number);
}

static bool on_request(struct command *command, const struct frame *frame)
{
    struct winsize window;
    uint32_t number;

    if (frame->type == FRAME_SIGNAL && frame_get(frame, &number, sizeof number)) {
        send_signal(command, number);
    } else if (frame->type == FRAME_RESIZE && frame_get(frame, &window, sizeof window)) {
        ioctl(command->terminal_fd, TIOCSWINSZ, &window);
    } else if (frame->type == FRAME_HANG_UP) {
        fd_close(&command->terminal_fd);
        send_signal(command, SIGHUP);
        send_signal(command, SIGCONT);
    } else {
        return false;
    }
    return true;
}

bool commands_on_frame(struct commands *commands, const struct frame *frame)
{
    if (frame->type == FRAME_RUN)
        return on_run(commands, frame);
    for (struct command *command = LIST_FIRST(&commands->list); command;
         command = LIST_NEXT(command, link))
        if (command->id == frame->id)
            return on_request(command, frame);
    return true;
}

static struct command *find_running(const struct commands *commands, pid_t pid)
{
    struct command *command = LIST_FIRST(&commands->list);

    while (command && (command->pid != pid || command->deadline_ms != DEADLINE_NEVER))
        command = LIST_NEXT(command, link);
    return command;
}

void commands_on_suspend(const struct commands *commands, pid_t leader)
{
    const struct command *command = find_running(commands, leader);

    if (command)
        channel_send(commands->channel, FRAME_SUSPENDED, command->id, NULL, 0);
}

void commands_on_exit(struct commands *commands, pid_t pid, int wait_status)
{
    struct command *command = find_running(commands, pid);

    if (!command)
        return;
    command->deadline_ms = clock_now_ms() + LINGER_MS;
    fd_close(&command->terminal_fd);
    channel_send_number(commands->channel, FRAME_EXITED, command->id, job_exit_status(wait_status));
}

int64_t commands_expire(struct commands *commands)
{
    int64_t now_ms = clock_now_ms();
    int64_t next_ms = DEADLINE_NEVER;

    for (struct command *next, *command = LIST_FIRST(&commands->list); command; command = next) {
        next = LIST_NEXT(command, link);
        if (command->deadline_ms <= now_ms) {
            channel_finish(commands->channel, command->id + STDOUT_FILENO);
            channel_finish(commands->channel, command->id + STDERR_FILENO);
            LIST_REMOVE(command, link);
            free(command);
        } else if (command->deadline_ms < next_ms) {
            next_ms = command->deadline_ms;
        }
    }
    return next_ms;
}

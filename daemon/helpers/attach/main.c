/* brig-attach: runs one command in a sandbox, and stands in for it on the host. It relays input,
 * output, signals, the window's size and the exit status. The guest gets pipes or a terminal of its
 * own, and never a descriptor of the caller's. Its command line is in
 * daemon/lib/contract/attach.h. */
#include "common/clock.h"
#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/attach/browser.h"
#include "daemon/helpers/attach/relay.h"
#include "daemon/lib/channel/frame.h"
#include "daemon/lib/contract/attach.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 125,
    STATUS_PENDING = -1,
    DRAIN_MS = 50, /* for what a command printed just before it was suspended */
};

static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

struct attachment {
    int socket_fd, signal_fd;
    sigset_t signals;
    bool terminal;
    bool raw;
    struct termios saved_modes;
    struct relay relays[STANDARD_COUNT];
    struct frame_reader reader;
    int status;
    bool was_stopped;
};

static bool send_frame(const struct attachment *attachment, enum frame_type type,
                       const void *payload, size_t length, struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer frame = {0};

    frame_add(&frame, type, 0, payload, length);
    return fd_write_all(attachment->socket_fd, frame.data, frame.length, error);
}

/* This comes before the window is measured, so that no change of size is missed. */
static bool catch_signals(struct attachment *attachment, struct error *error)
{
    sigemptyset(&attachment->signals);
    for (size_t i = 0; i < ARRAY_COUNT(relayed_signals); i++) {
        struct sigaction action;

        /* What the caller ignores, as nohup does, the command does not get either. */
        if (sigaction(relayed_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&attachment->signals, relayed_signals[i]);
    }
    sigprocmask(SIG_BLOCK, &attachment->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    if (!attachment->terminal)
        signal(SIGTTIN, SIG_IGN); /* in the background, the terminal then reads as ended */

    attachment->signal_fd = signalfd(-1, &attachment->signals, SFD_CLOEXEC);
    return attachment->signal_fd >= 0 || error_errno(error, "cannot catch signals");
}

static bool send_pipes(struct attachment *attachment, struct error *error)
{
    int ends[STANDARD_COUNT];

    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        ends[fd] = relay_open(&attachment->relays[fd], fd, error);
        if (ends[fd] < 0)
            return false;
    }

    bool sent = socket_send_fds(attachment->socket_fd, ends, STANDARD_COUNT, error);
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        close(ends[fd]);
    return sent;
}

static bool send_command(const struct attachment *attachment, int argc, char **argv,
                         struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer payload = {0};
    struct frame_run run = {
        .version = FRAME_VERSION,
        .terminal = attachment->terminal,
        .as_root = text_equal(argv[ATTACH_IDENTITY], ATTACH_AS_ROOT),
        .argument_count = argc - ATTACH_COMMAND,
    };

    if (attachment->terminal)
        ioctl(STDIN_FILENO, TIOCGWINSZ, run.window);
    buffer_add(&payload, &run, sizeof run);
    for (int i = ATTACH_DIRECTORY; i < argc; i++)
        buffer_add(&payload, argv[i], strlen(argv[i]) + 1);
    for (char **entry = environ; *entry; entry++) {
        const char *variable = text_after(*entry, ATTACH_VARIABLE_PREFIX);

        if (variable)
            buffer_add(&payload, variable, strlen(variable) + 1);
    }
    if (payload.length > FRAME_RUN_MAX)
        return error_set(error, ERROR_LIMIT, "the command and its environment exceed %zu bytes",
                         FRAME_RUN_MAX);
    return send_frame(attachment, FRAME_RUN, payload.data, payload.length, error);
}

static void make_raw(struct attachment *attachment)
{
    if (!attachment->terminal || tcgetattr(STDIN_FILENO, &attachment->saved_modes) < 0)
        return;

    struct termios modes = attachment->saved_modes;
    cfmakeraw(&modes);
    attachment->raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &modes) == 0;
}

/* Unread input is dropped, since it may be the terminal's answers to the guest. */
static void restore_terminal(struct attachment *attachment)
{
    if (attachment->raw)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &attachment->saved_modes);
    attachment->raw = false;
}

static bool start(struct attachment *attachment, int argc, char **argv, struct error *error)
{
    if (argc <= ATTACH_COMMAND)
        return error_set(error, ERROR_USAGE, "brig-attach is for brig to run; use `brig exec`");
    attachment->terminal = text_equal(argv[ATTACH_MODE], ATTACH_TERMINAL);
    attachment->socket_fd = socket_connect(argv[ATTACH_SOCKET], error);
    if (attachment->socket_fd < 0)
        return error_wrap(error, "the sandbox is not running; try the command again");

    make_raw(attachment);
    if (!catch_signals(attachment, error) || !send_pipes(attachment, error) ||
        !send_command(attachment, argc, argv, error))
        return false;
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        if (!relay_start(&attachment->relays[fd], error))
            return false;
    return true;
}

/* If the shim has gone, reading from it will say so. */
static void pass_on(const struct attachment *attachment, uint32_t signal_number)
{
    AUTO_ERROR struct error ignored = {0};
    struct winsize window;

    if (signal_number != SIGWINCH)
        send_frame(attachment, FRAME_SIGNAL, &signal_number, sizeof signal_number, &ignored);
    else if (attachment->terminal && ioctl(STDIN_FILENO, TIOCGWINSZ, &window) == 0)
        send_frame(attachment, FRAME_RESIZE, &window, sizeof window, &ignored);
}

static void relay_signal(const struct attachment *attachment)
{
    struct signalfd_siginfo info;

    if (read(attachment->signal_fd, &info, sizeof info) == sizeof info)
        pass_on(attachment, info.ssi_signo);
}

static void interrupt_read(int number)
{
    (void)number;
}

/* Stops our whole job, as Ctrl-Z would have, and returns at `fg`; at once if there is no shell.
 * Meanwhile a signal such as that of `kill %1` ends us, and so hangs up on the command. The thread
 * that reads the terminal must not stop us again before that. */
static void await_foreground(const struct attachment *attachment)
{
    struct sigaction usual;

    sigaction(SIGTTIN, &(struct sigaction){.sa_handler = interrupt_read}, &usual);
    pthread_sigmask(SIG_UNBLOCK, &attachment->signals, NULL);
    kill(0, SIGTSTP);
    while (tcdrain(STDIN_FILENO) < 0 && errno == EINTR)
        continue; /* after `bg`, this stops us again */
    pthread_sigmask(SIG_BLOCK, &attachment->signals, NULL);
    sigaction(SIGTTIN, &usual, NULL);
}

static void suspend(struct attachment *attachment)
{
    clock_sleep_ms(DRAIN_MS);
    restore_terminal(attachment);
    await_foreground(attachment);
    make_raw(attachment);
    pass_on(attachment, SIGWINCH);
    pass_on(attachment, SIGCONT);
}

static bool receive(struct attachment *attachment, struct error *error)
{
    struct frame frame;

    if (!frame_reader_fill(&attachment->reader, attachment->socket_fd, error))
        return error_set(error, error->code, "the sandbox ended while the command was running");
    while (frame_reader_next(&attachment->reader, &frame)) {
        AUTO_FREE char *text = text_slice(frame.payload, frame.length);

        if (frame.type == FRAME_REFUSED)
            return error_set(error, ERROR_REFUSED, "%s", text);
        if (frame.type == FRAME_LINK)
            browser_open(text);
        if (frame.type == FRAME_SUSPENDED && attachment->terminal)
            suspend(attachment);
        if (frame.type == FRAME_STOPPED)
            attachment->was_stopped = true;
        if (frame.type == FRAME_EXITED)
            frame_get(&frame, &attachment->status, sizeof attachment->status);
    }
    return true;
}

static bool await_exit(struct attachment *attachment, struct error *error)
{
    struct pollfd inputs[] = {
        {.fd = attachment->socket_fd, .events = POLLIN},
        {.fd = attachment->signal_fd, .events = POLLIN},
    };

    while (attachment->status == STATUS_PENDING) {
        if (poll(inputs, ARRAY_COUNT(inputs), -1) < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for the command");
        if (inputs[1].revents)
            relay_signal(attachment);
        if (inputs[0].revents && !receive(attachment, error))
            return false;
    }

    /* There is no command left to take a signal, so one may now end a wait for slow output. */
    pthread_sigmask(SIG_UNBLOCK, &attachment->signals, NULL);
    return relay_finish(&attachment->relays[STDOUT_FILENO], error) &&
           relay_finish(&attachment->relays[STDERR_FILENO], error);
}

int main(int argc, char **argv)
{
    struct error error = {0};
    struct attachment attachment = {.reader.limit = FRAME_DATA_MAX, .status = STATUS_PENDING};

    fd_fill_standard();
    if (!start(&attachment, argc, argv, &error) || !await_exit(&attachment, &error))
        attachment.status = STATUS_FAILED;
    restore_terminal(&attachment);
    if (error.code != ERROR_NONE)
        fprintf(stderr, "brig: %s\n", text_printable(error.message));
    else if (attachment.was_stopped)
        fputs("brig: the sandbox was stopped while the command was running\n", stderr);

    /* The thread that reads the input may still be using this frame. */
    _exit(attachment.status);
}

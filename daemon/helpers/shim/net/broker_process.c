#include "daemon/helpers/shim/net/broker_process.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/loop/task.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    FLUSH_TIMEOUT_MS = 20 * 1000 /* less than brigd waits */
};

/* A message, or else a caller of broker_process_flush. */
struct entry {
    STAILQ_ENTRY(entry) link;
    struct json *message;
    bool is_connection;
    int fds[BROKER_SOCKET_COUNT];

    net_callback *callback;
    void *context;
    struct alarm *deadline;
};

struct broker_process {
    struct net *net;
    char *ca_bundle;
    pid_t pid; /* 0 while there is no broker */
    int channel;
    struct watch *watch;
    bool is_trusted;
    STAILQ_HEAD(, entry) queue;
};

struct broker_process *broker_process_new(struct net *net, const char *ca_bundle)
{
    struct broker_process *broker = memory_new(sizeof *broker);

    *broker = (struct broker_process){.net = net, .ca_bundle = text_copy(ca_bundle), .channel = -1};
    STAILQ_INIT(&broker->queue);
    return broker;
}

static struct entry *push(struct broker_process *broker, struct json *message)
{
    struct entry *entry = memory_new(sizeof *entry);

    entry->message = message;
    STAILQ_INSERT_TAIL(&broker->queue, entry, link);
    return entry;
}

static void pop(struct broker_process *broker, const struct error *failure)
{
    AUTO_FREE struct entry *entry = STAILQ_FIRST(&broker->queue);

    STAILQ_REMOVE_HEAD(&broker->queue, link);
    json_free(entry->message);
    alarm_free(&entry->deadline);
    if (entry->is_connection) {
        fd_close(&entry->fds[BROKER_GUEST]);
        fd_close(&entry->fds[BROKER_SERVER]);
        quota_release(&broker->net->connections);
    }
    if (entry->callback)
        entry->callback(entry->context, failure);
}

static void reap(void *pid)
{
    AUTO_ERROR struct error ignored = {0};
    int status;

    child_wait(*(pid_t *)pid, DEADLINE_NEVER, &status, &ignored);
}

static void stop(struct broker_process *broker, struct error *reason)
{
    pid_t *ended = memory_new(sizeof *ended);

    *ended = broker->pid;
    kill(broker->pid, SIGKILL);
    task_start(broker->net->loop, reap, free, ended);
    broker->pid = 0;
    broker->is_trusted = false;
    watch_free(&broker->watch);
    fd_close(&broker->channel);

    error_wrap(reason, "the credential broker has failed");
    while (!STAILQ_EMPTY(&broker->queue))
        pop(broker, reason);
}

/* A connection that cannot be handed over is closed, but a secret must not be passed over. */
static bool send_queue(struct broker_process *broker, struct error *error)
{
    int events = UV_READABLE;

    while (broker->is_trusted && !STAILQ_EMPTY(&broker->queue)) {
        const struct entry *entry = STAILQ_FIRST(&broker->queue);
        const int *fds = entry->is_connection ? entry->fds : NULL;

        if (entry->message && !broker_channel_send(broker->channel, entry->message, fds, error)) {
            if (errno == EAGAIN) {
                events |= UV_WRITABLE;
                break;
            }
            if (!entry->is_connection)
                return false;
        }
        pop(broker, NULL);
    }
    watch_set(broker->watch, events);
    return true;
}

/* After its greeting, a broker's channel is readable only at its end. */
static bool receive_greeting(struct broker_process *broker, struct error *error)
{
    const struct net_sandbox *sandbox = &broker->net->sandbox;
    AUTO_JSON struct json *greeting = broker_channel_receive(broker->channel, NULL, error);
    const char *authority = json_get_string(greeting, "authority");

    if (!authority || broker->is_trusted)
        return error_set(error, ERROR_UNAVAILABLE, "it has ended");
    broker->is_trusted = sandbox->add_authority(sandbox->context, authority, error);
    return broker->is_trusted;
}

static void on_ready(void *broker, int events)
{
    AUTO_ERROR struct error error = {0};

    if (((events & UV_READABLE) && !receive_greeting(broker, &error)) ||
        !send_queue(broker, &error))
        stop(broker, &error);
}

bool broker_process_start(struct broker_process *broker, struct error *error)
{
    if (broker->pid > 0)
        return true;

    AUTO_FREE char *program = path_find_helper("brig-broker", error);
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = -1;
    if (!program || !socket_pair(SOCK_SEQPACKET, &ours, &theirs, error))
        return false;

    STRLIST_ADD(&argv, program, broker->net->sandbox.name, broker->ca_bundle);
    const struct child_spec spec = {.argv = &argv, .extra_fds = &theirs, .extra_fd_count = 1};
    pid_t pid = child_start(&spec, (const int[]){-1, -1, -1}, error);
    if (pid < 0)
        return false;
    broker->pid = pid;
    broker->channel = fd_steal(&ours);
    broker->watch = watch_new(broker->net->loop, broker->channel, UV_READABLE, on_ready, broker);
    return true;
}

void broker_process_add_secret(struct broker_process *broker, struct json *message)
{
    if (broker->pid > 0)
        push(broker, message);
    else
        json_free(message);
}

static void on_deadline(void *broker)
{
    AUTO_ERROR struct error error = {0};

    error_set(&error, ERROR_TIMEOUT, "it did not answer within %d s", FLUSH_TIMEOUT_MS / 1000);
    stop(broker, &error);
}

void broker_process_flush(struct broker_process *broker, net_callback *callback, void *context)
{
    if (broker->pid == 0) {
        callback(context, NULL);
        return;
    }

    struct entry *entry = push(broker, NULL);
    entry->callback = callback;
    entry->context = context;
    entry->deadline = alarm_new(broker->net->loop, FLUSH_TIMEOUT_MS, on_deadline, broker);
    on_ready(broker, UV_WRITABLE);
}

bool broker_process_send_connection(struct broker_process *broker, const struct json *message,
                                    const int fds[BROKER_SOCKET_COUNT])
{
    AUTO_ERROR struct error ignored = {0};

    if (broker->pid == 0)
        return false;
    if (broker->is_trusted && STAILQ_EMPTY(&broker->queue)) {
        bool sent = broker_channel_send(broker->channel, message, fds, &ignored);

        if (sent || errno != EAGAIN)
            return sent;
    }

    /* While it waits, it has descriptors of its own. */
    if (!quota_take(&broker->net->connections))
        return false;

    struct entry *entry = push(broker, json_copy(message));
    entry->is_connection = true;
    for (int i = 0; i < BROKER_SOCKET_COUNT; i++)
        entry->fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, 0);
    on_ready(broker, UV_WRITABLE);
    return true;
}

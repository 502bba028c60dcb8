#include "daemon/helpers/bridge/approvals.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/bridge/dialog.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

enum {
    WAITING_MAX = 8,
    ID_BYTES = 4,

    /* A guest that asks and hangs up in a loop would otherwise make dialogs flicker. */
    WITHDRAWN_HOLD_MS = 3000,
};

struct approval {
    TAILQ_ENTRY(approval) link;
    char *id;
    const char *subject;
    int64_t expires_ms;
    int wake_fd;

    /* Under the lock. */
    const char *reason; /* NULL while it waits */
    bool allowed;
};

struct approvals {
    pthread_mutex_t lock;
    TAILQ_HEAD(, approval) list;
    size_t count;
};

struct approvals *approvals_new(void)
{
    struct approvals *approvals = memory_new(sizeof *approvals);

    pthread_mutex_init(&approvals->lock, NULL);
    TAILQ_INIT(&approvals->list);
    return approvals;
}

static bool enter(struct approvals *approvals, struct approval *approval)
{
    pthread_mutex_lock(&approvals->lock);
    bool has_room = approvals->count < WAITING_MAX;
    if (has_room) {
        TAILQ_INSERT_TAIL(&approvals->list, approval, link);
        approvals->count++;
    }
    pthread_mutex_unlock(&approvals->lock);
    return has_room;
}

static void leave(struct approvals *approvals, struct approval *approval)
{
    pthread_mutex_lock(&approvals->lock);
    TAILQ_REMOVE(&approvals->list, approval, link);
    approvals->count--;
    pthread_mutex_unlock(&approvals->lock);
}

/* The first decision stands. */
static void decide(struct approvals *approvals, struct approval *approval, bool allowed,
                   const char *reason)
{
    pthread_mutex_lock(&approvals->lock);
    if (!approval->reason) {
        approval->reason = reason;
        approval->allowed = allowed;
    }
    pthread_mutex_unlock(&approvals->lock);
}

static void record(const struct bridge *bridge, const struct approval *approval,
                   const char *decision, const char *reason)
{
    struct json *event = bridge_new_event("approval", decision, approval->subject);

    json_set_string(event, "approval", approval->id);
    json_set_string(event, "reason", reason);
    bridge_record(bridge, event);
}

/* Returns false if the question was withdrawn. */
static bool await_decision(struct bridge *bridge, struct approval *approval,
                           const struct question *question)
{
    AUTO_FREE char *text = text_printf("The sandbox %s wants to %s.\n\nAllow this once?",
                                       bridge->sandbox, question->subject);
    CLEANUP(dialog_close) struct dialog dialog = dialog_open(text, question->desktop);
    int64_t deadline_ms = clock_now_ms() + question->timeout_ms;
    enum {
        ANSWER,
        ASKER,
        DIALOG
    };
    struct pollfd inputs[] = {
        [ANSWER] = {approval->wake_fd, POLLIN},
        [ASKER] = {question->asker_fd, POLLRDHUP},
        [DIALOG] = {dialog.exit_fd, POLLIN},
    };

    while (clock_left_ms(deadline_ms) > 0 && !inputs[ANSWER].revents) {
        if (poll(inputs, ARRAY_COUNT(inputs), clock_left_ms(deadline_ms)) <= 0)
            continue;
        if (inputs[ASKER].revents) {
            decide(bridge->approvals, approval, false, "withdrawn");
            return false;
        }
        if (!inputs[DIALOG].revents)
            continue;

        enum dialog_answer answer = dialog_answer(&dialog);
        if (answer != DIALOG_FAILED) {
            decide(bridge->approvals, approval, answer == DIALOG_YES, "on the desktop");
            return true;
        }
        inputs[DIALOG].fd = -1;
    }
    decide(bridge->approvals, approval, false, "no answer");
    return true;
}

bool approvals_ask(struct bridge *bridge, const struct question *question)
{
    AUTO_FREE char *id = digest_random_hex(ID_BYTES);
    AUTO_CLOSE int wake_fd = eventfd(0, EFD_CLOEXEC);
    struct approval approval = {
        .id = id,
        .subject = question->subject,
        .expires_ms = clock_wall_ms() + question->timeout_ms,
        .wake_fd = wake_fd,
    };

    if (wake_fd < 0 || !enter(bridge->approvals, &approval)) {
        record(bridge, &approval, "deny", "too many are waiting");
        return false;
    }
    record(bridge, &approval, "pending", NULL);
    bool still_wanted = await_decision(bridge, &approval, question);
    record(bridge, &approval, approval.allowed ? "allow" : "deny", approval.reason);
    if (!still_wanted)
        poll(&(struct pollfd){.fd = bridge->link_fd}, 1, WITHDRAWN_HOLD_MS);
    leave(bridge->approvals, &approval);
    return approval.allowed;
}

void approvals_list(struct approvals *approvals, struct json *reply)
{
    struct json *list = json_set(reply, "approvals", json_new(JSON_ARRAY));

    pthread_mutex_lock(&approvals->lock);
    for (const struct approval *each = TAILQ_FIRST(&approvals->list); each;
         each = TAILQ_NEXT(each, link)) {
        if (each->reason)
            continue;

        struct json *entry = json_push(list, json_new(JSON_OBJECT));
        json_set_string(entry, "approval", each->id);
        json_set_string(entry, "subject", each->subject);
        json_set_int(entry, "expires", each->expires_ms);
    }
    pthread_mutex_unlock(&approvals->lock);
}

bool approvals_answer(struct approvals *approvals, const struct json *request, struct json *reply,
                      struct error *error)
{
    const char *id = json_get_string(request, "approval");

    pthread_mutex_lock(&approvals->lock);
    struct approval *approval = TAILQ_FIRST(&approvals->list);
    while (approval && (approval->reason || !text_equal(approval->id, id)))
        approval = TAILQ_NEXT(approval, link);
    if (approval) {
        approval->reason = "through brigd";
        approval->allowed = json_get_bool(request, "allow");
        json_set_string(reply, "subject", approval->subject);
        eventfd_write(approval->wake_fd, 1);
    }
    pthread_mutex_unlock(&approvals->lock);
    return approval || error_set(error, ERROR_NOT_FOUND, "no such request is waiting");
}

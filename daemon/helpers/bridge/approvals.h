/* Requests that wait for the user's yes. Safe to use from any thread. */
#pragma once

#include "daemon/helpers/bridge/state.h"

struct question {
    const char *subject; /* what the sandbox wants to do; printable */
    int asker_fd;        /* the question is withdrawn when this hangs up */
    int64_t timeout_ms;
    const struct strlist *desktop; /* the environment for a dialog */
};

struct approvals *approvals_new(void);

/* Waits for an answer, and records both. Anything but a yes in time is no. */
bool approvals_ask(struct bridge *bridge, const struct question *question);

/* These serve the requests of daemon/lib/contract/bridge.h. */
void approvals_list(struct approvals *approvals, struct json *reply);
bool approvals_answer(struct approvals *approvals, const struct json *request, struct json *reply,
                      struct error *error);

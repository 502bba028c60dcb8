/* What the threads of brig-bridge share. */
#pragma once

#include "common/json.h"

#include <pthread.h>

struct bridge {
    const char *sandbox;
    const char *dir; /* the sandbox's */
    int link_fd;     /* it hangs up when the sandbox has stopped */
    struct approvals *approvals;

    pthread_mutex_t lock;
    struct json *offer; /* see daemon/lib/contract/bridge.h */
};

/* Serves an "offer" request. */
void bridge_take_offer(struct bridge *bridge, struct json *request, struct json *reply);

/* Copies of the present offer's parts; NULL for what is not on offer. */
struct json *bridge_copy_ssh(struct bridge *bridge);
struct json *bridge_copy_server(struct bridge *bridge, const char *name);

/* A new event, and the call that takes it over and has it put in the journal. */
struct json *bridge_new_event(const char *kind, const char *decision, const char *subject);
void bridge_record(const struct bridge *bridge, struct json *event);

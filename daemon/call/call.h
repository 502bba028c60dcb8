/* One request while it is being served. It runs on a thread of its own, so it is straight-line code
 * that may block, with a deadline. */
#pragma once

#include "common/progress.h"
#include "proto/locations.h"
#include "proto/request.h"

struct call {
    const struct request *request; /* already checked against the op's fields */
    const struct locations *locations;
    const struct progress *progress;
    struct json *reply; /* the op adds its members; they are sent with a failure too */

    struct services *services; /* opaque below sandbox/ */

    /* Whoever sent the request. NULL for work that the daemon does by itself. */
    const struct call_client *client;
    void *client_context;
};

struct call_client {
    void (*send)(void *context, struct json *line);
    bool (*is_hung_up)(void *context);
    bool (*is_daemon_stopping)(void *context);
};

/* Sends a line before the reply, which must have no "ok", and takes it over. It waits while the
 * client is behind, so long output is streamed this way. False once the client has gone. */
bool call_send(const struct call *call, struct json *line);

bool call_is_hung_up(const struct call *call);
/* Whether the client has gone or the daemon is stopping: time for open-ended work to return. */
bool call_is_abandoned(const struct call *call);

/* A new string: the directory of the profiles and settings that the request chooses. */
char *call_profile_dir(const struct call *call, struct error *error);

/* The stream that {"op":"events"} subscribes to. */
#pragma once

#include "common/json.h"

struct events {
    /* Sends {"event":…,"sandbox":…,"time":…, …} to every subscriber. From any thread; never blocks.
     */
    void (*publish)(void *context, const struct json *event);
    void *context;
};

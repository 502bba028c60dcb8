/* One request's dealings with a sandbox's bridge. All of it is borrowed. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/config/profile.h"
#include "daemon/config/settings.h"
#include "daemon/lib/contract/control.h"
#include "daemon/lib/secret.h"
#include "daemon/plan/plan.h"

/* The caller's secret store. */
struct secret_reader {
    /* Fills a zeroed secret. ERROR_NOT_FOUND when there is none. */
    bool (*get)(const void *context, const char *name, struct secret *secret, struct error *error);
    const void *context;
    uint64_t generation; /* changes whenever brigd has changed a store */
};

struct bridge_request {
    const struct call *call;
    const struct plan *plan;
    const struct profile *profile;
    const struct settings *settings;
    const char *profile_dir;
    const char *dir; /* the sandbox's */
    struct control control;
    struct secret_reader secrets;
};

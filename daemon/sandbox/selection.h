/* Which sandbox a request means. There is one rule:
 *
 *     It means the sandbox that it names. If that one cannot serve it, and it has not said whether
 * it means a project's, it means that of the nearest project around its directory.
 *
 * A request names a sandbox by the name that `ls` shows, or by a profile, a --name and a project.
 */
#pragma once

#include "daemon/config/sources.h"
#include "daemon/sandbox/naming.h"
#include "daemon/sandbox/sandbox.h"

/* What a sandbox must be in order to serve a request. */
enum need {
    NEEDS_ANY, /* the request makes it if need be */
    NEEDS_EXISTING,
    NEEDS_RECORD,  /* it exists, though its profile may not any more */
    NEEDS_PROJECT, /* it exists, and is a project's */
};

/* Fills the members that say which sandbox it is, and waits for nothing. If none can serve, it is
 * the one that was named. Close the sandbox even after a failure. */
bool selection_make(struct sandbox *sandbox, struct call *call, enum need need,
                    struct error *error);

struct identity selection_identity(const struct sandbox *sandbox);
struct sources selection_sources(const struct sandbox *sandbox);

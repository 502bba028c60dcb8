/* What brigd asks of a runtime. Calls block, each with a deadline of its own. Those that change a
 * sandbox are made from its queue, one at a time. */
#pragma once

#include "common/child.h"
#include "common/progress.h"
#include "daemon/config/settings.h"
#include "daemon/lib/command.h"
#include "daemon/lib/contract/control.h"
#include "daemon/plan/plan.h"

struct image;

/* One sandbox, as its driver knows it. All of it is borrowed. */
struct sandbox_handle {
    const char *name;
    const char *dir;       /* private to this sandbox; exists from before `start` until `rm` */
    const char *state_dir; /* brig's, for what sandboxes share */
    const char *journal;   /* the file for its events; NULL to keep none */
    const struct driver *driver;
    const char *program;       /* the plan's runtime.program, as it was at the last start */
    const struct strlist *env; /* the caller's: for PATH, proxies and an engine's own variables */
    struct driver_cache *cache;
};

struct sandbox_status {
    bool running;
    int attached;       /* commands attached now; -1 when the runtime cannot tell */
    int64_t disk_bytes; /* of the writable layer, as last measured; likewise */
};

/* What a client executes to attach. No value of the command's environment is in `argv`. */
struct handover {
    struct strlist argv;
    struct strlist env; /* complete */
};

void handover_clear(struct handover *handover);

/* A guest stays frozen for as long as `fd` is open, so a freeze ends with a daemon that is killed.
 */
struct freeze {
    int fd;
    pid_t helper;    /* a process that holds the other end; or 0 */
    bool needs_thaw; /* the other end does not watch `fd` */
};

struct driver {
    const char *name;

    /* Declares what it can do on this host, with these settings; plan_make refuses the rest. It is
     * on the warm path, so it looks once and then uses the cache. */
    bool (*probe)(const struct sandbox_handle *handle, const struct settings *settings,
                  bool as_root, struct runtime_offer *offer, struct error *error);

    /* Refuses a plan that would not start, where that can be told while the sandbox still runs with
     * `running`, which is NULL for one that is stopped. It changes nothing. May be NULL. */
    bool (*check)(const struct plan *plan, const struct plan *running, struct error *error);

    /* Returns when commands can run, or leaves nothing running. What was installed before a stop
     * is still there, so long as the image is the same. */
    bool (*start)(const struct sandbox_handle *handle, const struct plan *plan,
                  const struct image *image, const struct progress *progress, struct error *error);

    /* Never waits for the sandbox, which may be frozen. */
    bool (*status)(const struct sandbox_handle *handle, struct sandbox_status *status,
                   struct error *error);

    bool (*attach)(const struct sandbox_handle *handle, const struct plan *plan,
                   const struct command *command, struct handover *handover, struct error *error);

    /* A live request, {"op":…}, answered by a reply that the caller frees; a failure is an error.
     * Any of them may be ERROR_UNSUPPORTED. */
    struct json *(*control)(const struct sandbox_handle *handle, const struct json *request,
                            struct error *error);

    /* Only with CAN_FREEZE. `thaw` closes the freeze, and returns once commands can run again. */
    bool (*freeze)(const struct sandbox_handle *handle, struct freeze *freeze, struct error *error);
    bool (*thaw)(const struct sandbox_handle *handle, struct freeze *freeze, struct error *error);

    /* Both succeed when there is nothing to do. `remove` frees all that this runtime holds for the
     * sandbox, and leaves the rest of `dir`, which another runtime may be using. */
    bool (*stop)(const struct sandbox_handle *handle, const struct progress *progress,
                 struct error *error);
    bool (*remove)(const struct sandbox_handle *handle, struct error *error);
};

/* `drivers` is NULL-terminated. A NULL name finds the first, which is the default. */
const struct driver *driver_find(const struct driver *const *drivers, const char *name,
                                 struct error *error);
/* The one that the settings ask for, by its name or by that of its program. */
const struct driver *driver_choose(const struct driver *const *drivers,
                                   const struct settings *settings, struct error *error);

/* Fills `offer` by the driver's `probe`. */
bool driver_probe(const struct sandbox_handle *handle, const struct settings *settings,
                  bool as_root, struct runtime_offer *offer, struct error *error);

/* The sandbox's `control`. It borrows the handle. */
struct control driver_control(const struct sandbox_handle *handle);

/* Runs a command in the guest to its end, by way of `attach`. As child_run, whose timeout, input
 * and output fields it takes from `how`. */
bool driver_run(const struct sandbox_handle *handle, const struct plan *plan,
                const struct command *command, const struct child_spec *how,
                struct child_result *result, struct error *error);

/* Facts about the host that drivers find out once for each daemon. */
struct driver_cache *driver_cache_new(void);
void driver_cache_free(struct driver_cache *cache);

/* NULL until it is put. The first value put for a key stays, and lasts as long as the cache. */
const struct json *driver_cache_get(struct driver_cache *cache, const char *key);
const struct json *driver_cache_put(struct driver_cache *cache, const char *key,
                                    struct json *value);

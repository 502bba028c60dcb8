/* What brigd asks of a runtime. Calls block, each with a deadline of its own. Those that change a
 * sandbox are made from its queue, one at a time. */
#pragma once

#include "common/progress.h"
#include "daemon/config/settings.h"
#include "daemon/plan/plan.h"

struct image;

/* One sandbox, as its driver knows it. All of it is borrowed. */
struct instance {
    const char *name;
    const char *dir;           /* private to this sandbox; exists from before `start` until `rm` */
    const char *state_dir;     /* brig's, for what sandboxes share */
    const char *journal;       /* the file for its events; NULL to keep none */
    const char *runtime;       /* the name of its driver */
    const char *program;       /* the plan's runtime.program, as it was at the last start */
    const struct strlist *env; /* the caller's: for PATH, proxies and an engine's own variables */
    struct driver_cache *cache;
};

struct instance_status {
    bool running;
    int attached;       /* commands attached now; -1 when the runtime cannot tell */
    int64_t disk_bytes; /* of the writable layer, as last measured; likewise */
};

/* A command to run in the guest. */
struct command {
    const struct strlist *argv;
    const struct strlist *env;    /* over the image's own; may hold secrets */
    const struct strlist *stored; /* the names in `env` whose values came from the secret store */
    const char *cwd;
    bool terminal;
    bool as_root;
};

/* What a client executes to attach. No value of the command's environment is in `argv`. */
struct handover {
    struct strlist argv;
    struct strlist env; /* complete */
};

void handover_clear(struct handover *handover);

struct driver {
    const char *name;

    /* Completes a plan with what this host can do: isolation, emulated, isolation_note, unenforced
     * and runtime.program. It refuses a choice of the user's that it cannot enforce, and names a
     * runtime that can. It is on the warm path, so it probes once and then uses the cache. */
    bool (*fit)(const struct instance *instance, const struct settings *settings, struct plan *plan,
                struct error *error);

    /* Returns when commands can run, or leaves nothing running. What was installed before a stop
     * is still there, so long as the image is the same. */
    bool (*start)(const struct instance *instance, const struct plan *plan,
                  const struct image *image, const struct progress *progress, struct error *error);

    /* Never waits for the sandbox, which may be frozen. */
    bool (*status)(const struct instance *instance, struct instance_status *status,
                   struct error *error);

    bool (*attach)(const struct instance *instance, const struct plan *plan,
                   const struct command *command, struct handover *handover, struct error *error);

    /* A live request, {"op":…}, answered by a reply that the caller frees; a failure is an error.
     * Every driver knows "freeze" and "thaw". Others may be ERROR_UNSUPPORTED. */
    struct json *(*control)(const struct instance *instance, const struct json *request,
                            struct error *error);

    /* Both succeed when there is nothing to do. After `remove`, the user can delete `dir`. */
    bool (*stop)(const struct instance *instance, const struct progress *progress,
                 struct error *error);
    bool (*remove)(const struct instance *instance, struct error *error);
};

/* This platform's drivers, NULL-terminated. The first is the default. */
extern const struct driver *const drivers[];

/* A NULL name finds the default. */
const struct driver *driver_find(const char *name, struct error *error);

/* Runs a command in the guest to its end, by way of `attach`. As child_run, whose timeout, input
 * and output fields it takes from `how`. */
struct child_spec;
struct child_result;
bool driver_run(const struct driver *driver, const struct instance *instance,
                const struct plan *plan, const struct command *command,
                const struct child_spec *how, struct child_result *result, struct error *error);

/* Facts about the host that drivers find out once for each daemon. */
struct driver_cache *driver_cache_new(void);
void driver_cache_free(struct driver_cache *cache);

/* NULL until it is put. The first value put for a key stays, and lasts as long as the cache. */
const struct json *driver_cache_get(struct driver_cache *cache, const char *key);
const struct json *driver_cache_put(struct driver_cache *cache, const char *key,
                                    struct json *value);

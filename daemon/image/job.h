/* One request's work on the store. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/config/settings.h"
#include "daemon/image/image.h"
#include "daemon/image/store.h"

/* This machine, as images name it. */
#ifdef __aarch64__
#define IMAGE_ARCHITECTURE "arm64"
#else
#define IMAGE_ARCHITECTURE "amd64"
#endif

struct image_job {
    const struct call *call;
    const struct image_store *store;
    const struct settings *settings;
    const struct strlist *env; /* the caller's */
    const struct progress *progress;
    bool refresh;  /* pull or build again, whatever the store has */
    bool external; /* the runtime pulls from registries by itself */
    int lock;
};

#define AUTO_IMAGE_JOB CLEANUP(image_job_end)

/* Takes STORE_LOCK_ALL with flock's `operation`. End the job even after a failure. */
bool image_job_begin(struct image_job *job, const struct call *call,
                     const struct image_store *store, const struct settings *settings,
                     int operation, struct error *error);
void image_job_end(struct image_job *job);

/* Whether nobody waits for the job any more. It fits a child_spec's `is_cancelled`. */
bool image_job_is_abandoned(void *job);

/* Stores an image's record (see STORE_IMAGES), whose layers are already there. */
bool image_save(const struct image_store *store, const char *id, struct json *record,
                struct error *error);

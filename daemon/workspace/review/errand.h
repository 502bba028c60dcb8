/* One request about a review: its sandbox, and the changes that its "paths" pick. */
#pragma once

#include "daemon/sandbox/target.h"
#include "daemon/workspace/review/changes.h"

struct errand {
    struct call call; /* the caller's, with the project filled in */
    struct request request;
    struct json *options;
    struct target target;
    struct session session;
    struct changes changes;
    struct change **chosen;
    size_t chosen_count;
    bool is_frozen;
};

#define AUTO_ERRAND CLEANUP(errand_clear)

/* Only a project has a review, so a request that names none means the one that it is made in. */
bool errand_open(struct errand *errand, const struct call *call, struct error *error);

/* Thaws the guest too. */
void errand_clear(struct errand *errand);

/* ERROR_NOT_FOUND, with the command that makes one, when the sandbox has no review. */
bool errand_open_session(struct errand *errand, struct error *error);

/* Freezes the guest, if it is running. */
bool errand_freeze(struct errand *errand, struct error *error);

/* Finds the changes, and picks both halves of each rename that the paths touch. */
bool errand_choose(struct errand *errand, struct error *error);

/* Finds and picks every change, without the patches and renames, which take most of the time. */
bool errand_choose_all(struct errand *errand, struct error *error);

/* Whether the request names no paths. */
bool errand_is_whole(const struct errand *errand);

/* A diff records what it showed, and an apply refuses any other change. */
bool errand_record_shown(const struct errand *errand, struct error *error);
bool errand_refuse_unshown(struct errand *errand, struct error *error);

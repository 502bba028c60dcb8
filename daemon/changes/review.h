/* One request's hold on a sandbox's review. In the sandbox's directory, "review" has:
 *
 *     copy/        the working tree that the guest sees
 *     git/         the copy of a git directory that lies outside the project
 *     layers/N/    the guest's changes to a dependency directory
 *     base         see base.h
 *     shown.json   the changes that the last diff showed
 *     state.json   written last and removed first, so a review exists exactly when it does
 *
 * The state is {project, git, fingerprint, trees, skipped, hidden, protected, excludes, exposed,
 * known, repository{host, copy, head}}. */
#pragma once

#include "daemon/changes/base.h"
#include "daemon/changes/place.h"
#include "daemon/files/ignores.h"
#include "daemon/files/rules.h"

#define REVIEW_COPY "copy"
#define REVIEW_OUTER_GIT "git"
#define REVIEW_BASE "base"
#define REVIEW_SHOWN "shown.json"
#define REVIEW_STATE "state.json"

struct review {
    const struct sandbox_place *place;
    struct json *state;
    const char *project;
    int dir_fd; /* of the review's directory */
    int copy_fd;
    int host_fd;
    struct base base;
    struct strlist skipped; /* these three are sorted */
    struct strlist hidden;
    struct strlist protected;

    struct layout layout; /* of the host's project alone, for its rules */
    struct matcher *matcher;
    struct rules *rules;
    struct ignores ignores; /* of the copy */
};

#define AUTO_REVIEW CLEANUP(review_close)

/* ERROR_NOT_FOUND when the sandbox has no review. Close the review even after a failure. */
bool review_open(struct review *review, const struct sandbox_place *place, struct error *error);
void review_close(struct review *review);

/* A new string: the path of `name` in the review's directory. */
char *review_path(const struct sandbox_place *place, const char *name);

/* A new string: the name under which a file is written before it takes its place. It is the same
 * each time, so that what a crash leaves can be cleared. */
char *review_draft_name(const struct review *review);

bool review_save_base(struct review *review, enum file_durability durability, struct error *error);
bool review_save_state(const struct sandbox_place *place, struct json *state, struct error *error);

/* Deletes a review, whose guest must not be running. */
bool review_remove(const struct sandbox_place *place, struct error *error);

/* What the guest has changed in a review's copy. */
#pragma once

#include "daemon/changes/review.h"

enum {
    CHANGES_MAX = 100000
};
#define CHANGE_SIZE_MAX ((uint64_t)2048 * MIB)

/* Why a change cannot be applied. */
enum refusal {
    REFUSAL_NONE,
    REFUSAL_HIDDEN,
    REFUSAL_GIT,
    REFUSAL_PROTECTED,
    REFUSAL_OWN,
    REFUSAL_LINK,
    REFUSAL_CONFLICT,
    REFUSAL_UNREADABLE,
    REFUSAL_TOO_LARGE,
    REFUSAL_UNSETTLED,
    REFUSAL_NOT_SHOWN,
    REFUSAL_SECRET,
    REFUSAL_BLOCKED,
    REFUSAL_PARTNER,
};

/* A word for programs, and a phrase for people. */
const char *refusal_code(enum refusal refusal);
const char *refusal_reason(enum refusal refusal);

struct change {
    char *path;
    struct content host; /* absent for a hidden path, whatever is there */
    struct content guest;
    enum refusal refusal;

    /* Set by patch_render. A rename is a deletion and an addition that are each other's partner,
     * and the addition has the patch. */
    struct change *partner;
    struct buffer hunks;
    const char *omitted; /* "binary" or "large" when there are no hunks for that reason */
};

struct changes {
    struct change *items; /* sorted by path */
    size_t count;
};

#define AUTO_CHANGES CLEANUP(changes_clear)

void changes_clear(struct changes *changes);

/* Compares the copy with the base. It reads only the files whose stamps differ. A new file that git
 * ignores is no change, and nor is one that the host has made too. */
bool changes_find(struct changes *changes, struct review *review, struct error *error);

/* Names exactly this change: its path, and the bytes and modes of both sides. */
struct digest change_id(const struct change *change);

/* Whether it is the deletion in a rename, which is reported as part of the addition. */
bool change_is_origin(const struct change *change);

/* {path, status, from, old, new, added, removed, omitted, ids, refusal, reason}; with `patches`,
 * also the hunks. */
struct json *change_to_json(const struct change *change, bool patches);

/* One request about a review: its sandbox, and the changes that its "paths" pick. */
#pragma once

#include "daemon/changes/changes.h"
#include "daemon/sandbox/live.h"

struct review_request {
    struct sandbox sandbox;
    struct sandbox_place place;
    struct review review;
    struct changes changes;
    struct change **chosen;
    size_t chosen_count;
    struct frozen_guest frozen;
};

#define AUTO_REVIEW_REQUEST CLEANUP(review_request_clear)

bool review_request_open(struct review_request *asked, struct call *call, struct error *error);

/* Thaws the guest too. */
void review_request_clear(struct review_request *asked);

/* ERROR_NOT_FOUND, with the command that makes one, when the sandbox has no review. */
bool review_request_open_review(struct review_request *asked, struct error *error);

/* Finds the changes, and picks both halves of each rename that the paths touch. */
bool review_request_choose(struct review_request *asked, struct error *error);

/* Finds and picks every change, without the patches and renames, which take most of the time. */
bool review_request_choose_all(struct review_request *asked, struct error *error);

/* Whether the request names no paths. */
bool review_request_is_whole(const struct review_request *asked);

/* A diff records what it showed, and an apply refuses any other change. */
bool review_request_record_shown(const struct review_request *asked, struct error *error);
bool review_request_refuse_unshown(struct review_request *asked, struct error *error);

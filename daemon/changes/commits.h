/* The guest's commits, and their way into the project's repository.
 *
 * Git runs in neither repository. The guest's objects are copied into one of ours, and fetched,
 * with git's checks, into another of ours whose objects and refs are links to the project's. */
#pragma once

#include "daemon/changes/review.h"

/* An array with {ref, object, count, subjects, branch} for HEAD, and for each branch or stash of
 * the guest's, that has commits of its own. `branch` is the name that they would arrive under. */
struct json *commits_list(struct review *review, struct error *error);

/* Brings those commits over, and sets each `branch` to the name that was used. No branch that has
 * other work on it, or that is checked out, is moved: a number is added to the name instead. */
bool commits_import(struct review *review, struct json *commits, struct error *error);

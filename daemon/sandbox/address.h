/* How a user addresses a sandbox, and what to tell one who has got it wrong. */
#pragma once

#include "daemon/sandbox/sandbox.h"

/* A new string: the words that follow a verb, such as "claude-code --name refactor". NULL for a
 * sandbox that only its own name can address. */
char *address_of(const char *name, const struct record *record);

/* A new string: the nearest project around the request's directory that has a sandbox of this
 * one's profile and --name. NULL if there is none, or the request has said which it means. */
char *address_project_here(const struct sandbox *sandbox);

/* If there is such a sandbox, notes that this is another one, and is true. */
bool address_point_here(const struct sandbox *sandbox);

/* Refuses a sandbox whose name belongs to another profile's sandbox, or to another --name's. */
bool address_check_free(const struct sandbox *sandbox, struct error *error);

/* Sets ERROR_NOT_FOUND for a sandbox that does not exist. True when it could suggest another. */
bool address_explain_missing(const struct sandbox *sandbox, struct error *error);

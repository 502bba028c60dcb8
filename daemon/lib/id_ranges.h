/* What the host's configuration allows a user by way of user namespaces. */
#pragma once

#include "common/error.h"

/* Finds the first range of at least `count` ids that a file such as /etc/subuid gives this user.
 * When there is none, the error names the command that adds one. */
bool ranges_find(const char *path, unsigned count, unsigned *start, struct error *error);

/* The same, in the file's text. `name` may be NULL. */
bool ranges_parse(const char *text, const char *name, unsigned uid, unsigned count,
                  unsigned *start);

/* Where AppArmor restricts user namespaces, adds that cause and its remedy. Returns false. */
bool ranges_explain_apparmor(struct error *error);

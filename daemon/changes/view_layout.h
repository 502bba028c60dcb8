/* Works out which host directories a sandbox's view is made of, as they are now. */
#pragma once

#include "daemon/files/layout.h"

struct target;

/* Checks each directory and creates nothing. The project comes first, then its git directory if
 * that lies outside it. What the user should know of is added to `warnings`. */
bool view_layout_make(struct layout *layout, const struct target *target, struct strlist *warnings,
                      struct error *error);

/* A new string: a directory that the request at the head of the sandbox's queue may empty. */
char *view_scratch_dir(const struct target *target);

/* The patterns of specs/patterns.yaml. */
struct json *view_patterns(struct error *error);

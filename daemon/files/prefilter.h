/* Rules out, in nanoseconds, the paths that no rule of a gitignore list could match, so that git is
 * asked about a handful of files and not about them all. It may pass a path that does not match,
 * and never stops one that does. It judges the entry itself, not the directories above it. */
#pragma once

#include "common/buffer.h"
#include "common/strlist.h"

/* The literal text of one pattern. */
struct pattern_literals {
    char *head;   /* a matching name starts with this, */
    char *middle; /* has this in it, */
    char *tail;   /* ends with this, */
    char *parent; /* and has this somewhere in its path */
};

struct prefilter {
    struct pattern_literals *patterns;
    size_t count;
    struct strlist dirs; /* the names that patterns spell out before a slash */
};

void prefilter_init(struct prefilter *prefilter, const struct buffer *rules);
void prefilter_clear(struct prefilter *prefilter);

bool prefilter_passes(const struct prefilter *prefilter, const char *path, const char *name);

/* Whether some pattern is for something below a directory of this name. */
bool prefilter_has_parent(const struct prefilter *prefilter, const char *name);

/* The patterns that apply to one tree: brig's own, the user's --exclude and its .brigignore. */
#pragma once

#include "daemon/files/layout.h"
#include "daemon/files/matcher.h"

#define RULES_FILE ".brigignore"

enum rule_list {
    RULES_EXCLUDED, /* by the user, so whether or not git tracks it */
    RULES_SECRET,
    RULES_PROTECTED,
    RULES_COUNT
};

struct rules;

/* The layout, the tree and the matcher are borrowed. A tree that hides nothing has only the list of
 * what is protected. */
struct rules *rules_new(const struct layout *layout, const struct tree *tree, int root_fd,
                        struct matcher *matcher, struct error *error);
void rules_free(struct rules *rules);

/* For an entry whose parents are known not to match. `type` is as in struct entry. */
bool rules_match(struct rules *rules, enum rule_list list, const char *path, mode_t type,
                 bool *matches, struct error *error);

/* Whether a file's name and text together mark it as a secret. */
bool rules_match_content(const struct rules *rules, int dir_fd, const char *name);

/* The same for a copy, as if it had the name of its original. */
bool rules_match_content_as(const struct rules *rules, int dir_fd, const char *name,
                            const char *original);

/* Whether a name matches one of the globs under `key`, such as "dependencies". */
bool rules_match_name(const struct rules *rules, const char *key, const char *name);

/* Whether one of the user's patterns leads into a directory of this name. */
bool rules_exclude_below(const struct rules *rules, const char *name);

/* Whether --expose names this path or a directory above it; and whether it names one below it. */
bool rules_expose(const struct rules *rules, const char *path);
bool rules_expose_below(const struct rules *rules, const char *path);

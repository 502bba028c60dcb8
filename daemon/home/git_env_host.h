/* What the host's git and gh say about the user, for one directory. */
#pragma once

#include "common/progress.h"
#include "daemon/lib/file_cache.h"

enum git_fact {
    GIT_USER_NAME,
    GIT_USER_EMAIL,
    GIT_AUTHOR_NAME,
    GIT_AUTHOR_EMAIL,
    GIT_COMMITTER_NAME,
    GIT_COMMITTER_EMAIL,
    GIT_GITHUB_USER,
    GIT_FACT_COUNT
};

/* NULL where there is no value. */
struct git_facts {
    char *values[GIT_FACT_COUNT];
};

void git_facts_clear(struct git_facts *facts);

struct git_question {
    const char *cwd; /* may be NULL */
    const struct strlist *env;
    const struct progress *progress;
};

/* Runs git only when it has not been asked here yet, or when a file that it read has changed. A
 * failure is a warning, and gives what can be known without the repository. */
void git_host_ask(struct file_cache *cache, const struct git_question *question,
                  struct git_facts *facts);

/* The account that gh has on record for `host`, as a new string, or NULL. */
char *git_host_gh_user(struct file_cache *cache, const struct strlist *env, const char *host);

/* Remembers work that need not be done again until a file changes. It holds a fixed number of
 * entries, so it may forget. Safe to use from any thread. */
#pragma once

#include "common/file.h"

struct seed_memo *seed_memo_new(void);
void seed_memo_free(struct seed_memo *memo);

bool seed_memo_has(struct seed_memo *memo, const char *key, const struct file_stamp *stamp);
void seed_memo_put(struct seed_memo *memo, const char *key, const struct file_stamp *stamp);

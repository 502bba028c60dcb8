/* Answers that hold until one of the files that they came from changes. It keeps a fixed number of
 * them, so it may forget. Safe to use from any thread.
 *
 * Take the stamps before reading the files, so that a change during the reading shows next time. */
#pragma once

#include "common/file.h"
#include "common/json.h"

/* `capacity` is at least 1. */
struct file_cache *file_cache_new(size_t capacity);
void file_cache_free(struct file_cache *cache);

/* A copy of the answer that was kept with this key and these stamps, or NULL. */
struct json *file_cache_get(struct file_cache *cache, const char *key,
                            const struct file_stamp *stamps, size_t stamp_count);

/* Keeps a copy of `answer`, in place of the key's last. Where it matters only that some work was
 * done, `answer` is NULL and the question is file_cache_has. */
void file_cache_put(struct file_cache *cache, const char *key, const struct file_stamp *stamps,
                    size_t stamp_count, const struct json *answer);
bool file_cache_has(struct file_cache *cache, const char *key, const struct file_stamp *stamps,
                    size_t stamp_count);

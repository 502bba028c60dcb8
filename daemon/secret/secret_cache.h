/* What brigd remembers for each running sandbox, so that a warm command asks neither the store nor
 * the sandbox. All of it can be lost at no cost but time. Safe on any thread. */
#pragma once

#include "common/json.h"

struct lookup;
struct secret_cache;

struct secret_cache *secret_cache_new(void);
void secret_cache_free(struct secret_cache *cache);

/* Wipes what is remembered for a sandbox. For when it has stopped. */
void secret_cache_forget(struct secret_cache *cache, const char *sandbox);

/* A number that changes whenever brigd has changed a store. */
uint64_t secret_cache_generation(struct secret_cache *cache);

/* Takes a turn at changing one secret, so that "is the name free?" holds until the write. */
void secret_cache_begin_change(struct secret_cache *cache, const char *store, const char *name);
void secret_cache_end_change(struct secret_cache *cache, const char *store, const char *name);

/* Replaces a lookup that has only been asked with the sandbox's last one, if that answers it. */
bool secret_cache_recall(struct secret_cache *cache, const char *sandbox, struct lookup *lookup);
void secret_cache_remember(struct secret_cache *cache, const char *sandbox,
                           const struct lookup *lookup);

/* Notes of what a sandbox has been given, by key. They hold no value. secret_cache_note takes its
 * note over; the other returns a copy, or NULL when there is none. */
void secret_cache_note(struct secret_cache *cache, const char *sandbox, const char *key,
                       struct json *note);
struct json *secret_cache_read_note(struct secret_cache *cache, const char *sandbox,
                                    const char *key);

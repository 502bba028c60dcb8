#include "daemon/secret/secret_cache.h"

#include "common/text.h"
#include "daemon/secret/lookup.h"

#include <pthread.h>
#include <stdlib.h>

/* Each new value of a forwarded token adds a note, so past this many they start afresh. */
enum {
    NOTES_MAX = 1024
};

struct memory {
    char *sandbox;
    struct lookup lookup;
    struct json *notes;
};

struct secret_cache {
    pthread_mutex_t lock;
    pthread_cond_t change_ended;
    struct strlist changing;
    uint64_t generation;
    struct memory *memories;
    size_t memory_count;
};

struct secret_cache *secret_cache_new(void)
{
    struct secret_cache *cache = memory_new(sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->change_ended, NULL);
    return cache;
}

static void drop_memory(struct secret_cache *cache, struct memory *memory)
{
    free(memory->sandbox);
    lookup_clear(&memory->lookup);
    json_free(memory->notes);
    *memory = cache->memories[--cache->memory_count];
}

void secret_cache_free(struct secret_cache *cache)
{
    if (!cache)
        return;
    while (cache->memory_count)
        drop_memory(cache, &cache->memories[cache->memory_count - 1]);
    free(cache->memories);
    strlist_clear(&cache->changing);
    pthread_cond_destroy(&cache->change_ended);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Takes the lock, and returns the sandbox's memory, which is made if need be. */
static struct memory *lock_memory(struct secret_cache *cache, const char *sandbox)
{
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < cache->memory_count; i++) {
        if (text_equal(cache->memories[i].sandbox, sandbox))
            return &cache->memories[i];
    }
    struct memory *memory = ARRAY_PUSH(cache->memories, cache->memory_count);
    memory->sandbox = text_copy(sandbox);
    memory->notes = json_new(JSON_OBJECT);
    return memory;
}

void secret_cache_forget(struct secret_cache *cache, const char *sandbox)
{
    drop_memory(cache, lock_memory(cache, sandbox));
    pthread_mutex_unlock(&cache->lock);
}

uint64_t secret_cache_generation(struct secret_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t generation = cache->generation;
    pthread_mutex_unlock(&cache->lock);
    return generation;
}

static char *change_key(const char *store, const char *name)
{
    return text_printf("%s %s", name, store);
}

void secret_cache_begin_change(struct secret_cache *cache, const char *store, const char *name)
{
    char *key = change_key(store, name);
    pthread_mutex_lock(&cache->lock);
    while (strlist_has(&cache->changing, key))
        pthread_cond_wait(&cache->change_ended, &cache->lock);
    strlist_take(&cache->changing, key);
    pthread_mutex_unlock(&cache->lock);
}

/* Even a change that timed out may have been made, so every one counts. */
void secret_cache_end_change(struct secret_cache *cache, const char *store, const char *name)
{
    AUTO_FREE char *key = change_key(store, name);
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->changing.count; i-- > 0;) {
        if (text_equal(cache->changing.items[i], key))
            strlist_remove(&cache->changing, i);
    }
    cache->generation++;
    for (size_t i = 0; i < cache->memory_count; i++)
        lookup_clear(&cache->memories[i].lookup);
    pthread_cond_broadcast(&cache->change_ended);
    pthread_mutex_unlock(&cache->lock);
}

bool secret_cache_recall(struct secret_cache *cache, const char *sandbox, struct lookup *lookup)
{
    const struct memory *memory = lock_memory(cache, sandbox);
    bool answered = lookup_answers(&memory->lookup, lookup);
    if (answered)
        lookup_copy(lookup, &memory->lookup);
    pthread_mutex_unlock(&cache->lock);
    return answered;
}

void secret_cache_remember(struct secret_cache *cache, const char *sandbox,
                           const struct lookup *lookup)
{
    lookup_copy(&lock_memory(cache, sandbox)->lookup, lookup);
    pthread_mutex_unlock(&cache->lock);
}

void secret_cache_note(struct secret_cache *cache, const char *sandbox, const char *key,
                       struct json *note)
{
    struct memory *memory = lock_memory(cache, sandbox);
    if (json_count(memory->notes) >= NOTES_MAX) {
        json_free(memory->notes);
        memory->notes = json_new(JSON_OBJECT);
    }
    json_set(memory->notes, key, note);
    pthread_mutex_unlock(&cache->lock);
}

struct json *secret_cache_read_note(struct secret_cache *cache, const char *sandbox,
                                    const char *key)
{
    const struct json *note = json_get(lock_memory(cache, sandbox)->notes, key);
    struct json *copy = note ? json_copy(note) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return copy;
}

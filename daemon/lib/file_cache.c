#include "daemon/lib/file_cache.h"

#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>

struct slot {
    char *key;
    struct file_stamp *stamps;
    size_t stamp_count;
    struct json *answer;
};

struct file_cache {
    pthread_mutex_t lock;
    struct slot *slots;
    size_t count, capacity;
    size_t oldest;
};

static void slot_clear(struct slot *slot)
{
    free(slot->key);
    free(slot->stamps);
    json_free(slot->answer);
}

struct file_cache *file_cache_new(size_t capacity)
{
    struct file_cache *cache = memory_new(sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    cache->capacity = capacity;
    return cache;
}

void file_cache_free(struct file_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < cache->count; i++)
        slot_clear(&cache->slots[i]);
    free(cache->slots);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static struct slot *find(const struct file_cache *cache, const char *key)
{
    for (size_t i = 0; i < cache->count; i++)
        if (text_equal(cache->slots[i].key, key))
            return &cache->slots[i];
    return NULL;
}

struct json *file_cache_get(struct file_cache *cache, const char *key,
                            const struct file_stamp *stamps, size_t stamp_count)
{
    pthread_mutex_lock(&cache->lock);
    const struct slot *slot = find(cache, key);
    bool holds = slot && slot->stamp_count == stamp_count;
    for (size_t i = 0; holds && i < stamp_count; i++)
        holds = file_stamp_equal(&slot->stamps[i], &stamps[i]);
    struct json *answer = holds ? json_copy(slot->answer) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return answer;
}

bool file_cache_has(struct file_cache *cache, const char *key, const struct file_stamp *stamps,
                    size_t stamp_count)
{
    AUTO_JSON struct json *answer = file_cache_get(cache, key, stamps, stamp_count);
    return answer != NULL;
}

void file_cache_put(struct file_cache *cache, const char *key, const struct file_stamp *stamps,
                    size_t stamp_count, const struct json *answer)
{
    struct slot fresh = {text_copy(key),
                         .answer = answer ? json_copy(answer) : json_new(JSON_NULL)};
    for (size_t i = 0; i < stamp_count; i++)
        *ARRAY_PUSH(fresh.stamps, fresh.stamp_count) = stamps[i];

    pthread_mutex_lock(&cache->lock);
    struct slot *slot = find(cache, key);
    if (!slot && cache->count < cache->capacity) {
        slot = ARRAY_PUSH(cache->slots, cache->count);
    } else if (!slot) {
        slot = &cache->slots[cache->oldest];
        cache->oldest = cache->oldest + 1 < cache->count ? cache->oldest + 1 : 0;
    }
    slot_clear(slot);
    *slot = fresh;
    pthread_mutex_unlock(&cache->lock);
}

#include "daemon/home/seed_memo.h"

#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MEMO_ENTRIES = 512
};

struct entry {
    char *key;
    struct file_stamp stamp;
};

struct seed_memo {
    pthread_mutex_t lock;
    struct entry entries[MEMO_ENTRIES];
    size_t oldest;
};

struct seed_memo *seed_memo_new(void)
{
    struct seed_memo *memo = memory_new(sizeof *memo);
    pthread_mutex_init(&memo->lock, NULL);
    return memo;
}

void seed_memo_free(struct seed_memo *memo)
{
    if (!memo)
        return;
    for (size_t i = 0; i < MEMO_ENTRIES; i++)
        free(memo->entries[i].key);
    pthread_mutex_destroy(&memo->lock);
    free(memo);
}

static struct entry *find(struct seed_memo *memo, const char *key)
{
    for (size_t i = 0; i < MEMO_ENTRIES && memo->entries[i].key; i++) {
        if (text_equal(memo->entries[i].key, key))
            return &memo->entries[i];
    }
    return NULL;
}

bool seed_memo_has(struct seed_memo *memo, const char *key, const struct file_stamp *stamp)
{
    pthread_mutex_lock(&memo->lock);
    const struct entry *entry = find(memo, key);
    bool has = entry && file_stamp_equal(&entry->stamp, stamp);
    pthread_mutex_unlock(&memo->lock);
    return has;
}

void seed_memo_put(struct seed_memo *memo, const char *key, const struct file_stamp *stamp)
{
    pthread_mutex_lock(&memo->lock);
    struct entry *entry = find(memo, key);
    if (!entry) {
        entry = &memo->entries[memo->oldest++ % MEMO_ENTRIES];
        free(entry->key);
        entry->key = text_copy(key);
    }
    entry->stamp = *stamp;
    pthread_mutex_unlock(&memo->lock);
}

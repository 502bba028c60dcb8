#include "daemon/image/store.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/call/call.h"
#include "daemon/image/image.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LAYOUT_VERSION "v1"
#define STORE_LOCKS "locks"

enum {
    /* Layers hold setuid files, so nobody else may reach them. */
    DIR_MODE = 0700,
    LOCK_POLL_MS = 20,
    LOCK_MENTION_MS = 500,
    LOCK_TIMEOUT_MS = 2 * 60 * 60 * 1000,
};

/* A record needs no version, since the layout has one. */
static const struct stored_format record_format = {.size_max = 8 * MIB};

struct image_store *image_store_new(const char *dir, const struct image_builder *builder,
                                    void *context)
{
    struct image_store *store = memory_new(sizeof *store);
    *store = (struct image_store){path_join(dir, LAYOUT_VERSION), builder, context};
    return store;
}

void image_store_free(struct image_store *store)
{
    if (store)
        free(store->dir);
    free(store);
}

char *store_path(const struct image_store *store, const char *area, const char *name)
{
    return text_printf("%s/%s%s%s", store->dir, area, name ? "/" : "", name ? name : "");
}

static char *key_path(const struct image_store *store, const char *area, const char *key)
{
    struct digest name = digest_of(key, strlen(key));
    return store_path(store, area, name.hex);
}

static bool make_areas(const struct image_store *store, struct error *error)
{
    /* The locks come last, since a store that has them is taken to be whole. */
    static const char *const areas[] = {STORE_IMAGES, STORE_NAMES,   STORE_USERS, STORE_VERIFIED,
                                        STORE_LAYERS, STORE_SCRATCH, STORE_LOCKS};
    for (size_t i = 0; i < ARRAY_COUNT(areas); i++) {
        AUTO_FREE char *path = store_path(store, areas[i], NULL);
        if (!file_make_dirs(path, DIR_MODE, error))
            return error_wrap(error, "cannot make the image store");
    }
    return true;
}

int store_lock(const struct image_store *store, const char *key, int operation,
               const struct call *call, struct error *error)
{
    AUTO_FREE char *path = key_path(store, STORE_LOCKS, key);
    int fd = file_lock(path, operation | LOCK_NB, error);
    if (fd < 0 && error_forgive(error, ERROR_NOT_FOUND) && make_areas(store, error))
        fd = file_lock(path, operation | LOCK_NB, error);

    for (int waited_ms = 0; fd < 0 && error_forgive(error, ERROR_EXISTS);
         waited_ms += LOCK_POLL_MS) {
        if (call && waited_ms == LOCK_MENTION_MS)
            progress_say(call->progress, PROGRESS_STEP,
                         "waiting for another build or pull to finish");
        if (waited_ms >= LOCK_TIMEOUT_MS || (call && call_is_abandoned(call))) {
            error_set(error, ERROR_TIMEOUT, "another build or pull still holds %s", path);
            break;
        }
        clock_sleep_ms(LOCK_POLL_MS);
        fd = file_lock(path, operation | LOCK_NB, error);
    }
    return fd;
}

static struct json *read_record(const char *path, struct error *error)
{
    AUTO_JSON struct json *record = stored_read(&record_format, path, error);
    if (json_get_string(record, "key"))
        return STEAL(record);
    if (record || error->code == ERROR_INVALID)
        error_set(error, ERROR_NOT_FOUND, "%s is damaged", path);
    return NULL;
}

struct json *store_read(const struct image_store *store, const char *area, const char *key,
                        struct error *error)
{
    AUTO_FREE char *path = key_path(store, area, key);
    return read_record(path, error);
}

struct json *store_peek(const struct image_store *store, const char *area, const char *key)
{
    AUTO_ERROR struct error unknown = {0};
    return store_read(store, area, key, &unknown);
}

struct json *store_read_all(const struct image_store *store, const char *area, struct error *error)
{
    AUTO_FREE char *dir = store_path(store, area, NULL);
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, dir, &names, error) && !error_forgive(error, ERROR_NOT_FOUND))
        return NULL;

    AUTO_JSON struct json *records = json_new(JSON_ARRAY);
    for (size_t i = 0; i < names.count; i++) {
        if (strlen(names.items[i]) != DIGEST_HEX_LENGTH)
            continue; /* one that is being written */
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        struct json *record = read_record(path, error);
        if (record)
            json_push(records, record);
        else if (!error_forgive(error, ERROR_NOT_FOUND))
            return NULL;
    }
    return STEAL(records);
}

bool store_write(const struct image_store *store, const char *area, const char *key,
                 struct json *record, struct error *error)
{
    json_set_string(record, "key", key);
    AUTO_JSON struct json *stored = store_peek(store, area, key);
    if (stored && json_equal(stored, record))
        return true;

    AUTO_FREE char *path = key_path(store, area, key);
    return stored_write(&record_format, path, record, FILE_VOLATILE, error);
}

void store_erase(const struct image_store *store, const char *area, const char *key)
{
    AUTO_FREE char *path = key_path(store, area, key);
    unlink(path);
}

/* The store on disk, below a directory that is named for the version of this layout:
 *
 *     layers/HEX/   a layer (layer/format.h); an unpacked one is named by its diff id
 *     images/ names/ users/ verified/   records, one JSON file for each key
 *     scratch/      work in progress (scratch.h)
 *     locks/
 *
 * Everything arrives by rename, and a record after all that it refers to. */
#pragma once

#include "common/json.h"
#include "daemon/image/builder.h"

struct image_store {
    char *dir;
    const struct image_builder *builder;
    void *builder_context;
};

/* By id: {digest, reference, layers (lowest first), user, env, mirrors, built, parent, created}. */
#define STORE_IMAGES "images"
/* By what was asked for: {name, id, digest, stamp}. */
#define STORE_NAMES "names"
/* By a sandbox's directory: {sandbox, source, id}, and with --docker also base. */
#define STORE_USERS "users"
/* By a reference and whom it was checked against: {reference}. */
#define STORE_VERIFIED "verified"

#define STORE_LAYERS "layers"
#define STORE_SCRATCH "scratch"

/* Held shared while images are looked up or added, and exclusive while any are removed. */
#define STORE_LOCK_ALL "all"

/* A new string. `name` may be NULL. */
char *store_path(const struct image_store *store, const char *area, const char *name);

/* Waits for flock's `operation` on the lock for `key`, which holds between threads and between
 * daemons, and returns its descriptor. Makes the store if there is none. `call` is for a wait that
 * may be long, and otherwise NULL. */
int store_lock(const struct image_store *store, const char *key, int operation,
               const struct call *call, struct error *error);

/* A record has its key as "key". One that is absent or damaged is ERROR_NOT_FOUND. */
struct json *store_read(const struct image_store *store, const char *area, const char *key,
                        struct error *error);

/* As store_read, where not knowing only means doing the work again. */
struct json *store_peek(const struct image_store *store, const char *area, const char *key);

/* An array of an area's records. */
struct json *store_read_all(const struct image_store *store, const char *area, struct error *error);

/* Adds "key" to the record. One that is already stored is not written again. */
bool store_write(const struct image_store *store, const char *area, const char *key,
                 struct json *record, struct error *error);

void store_erase(const struct image_store *store, const char *area, const char *key);

/* Images: what a sandbox boots from. One is built from a recipe, pulled from a registry or read
 * from a file, and is then kept in a store that any number of threads and daemons may share. */
#pragma once

#include "common/json.h"

struct image_builder;

enum {
    IMAGE_LAYERS_MAX = 128
};

struct image {
    /* Names the contents, in hexadecimal: the same id always means the same files. NULL for a
     * registry image that an external runtime pulls itself; only `reference` is sure to be set. */
    char *id;
    char *digest; /* "sha256:…": the manifest's when there is one, otherwise of the id */

    /* For people, and for a runtime that pulls: REPOSITORY@DIGEST once the image has been checked,
     * "recipe:NAME" for a built one, and otherwise as it was given. */
    char *reference;

    /* Distinct lower directories for an overlay that is mounted with `userxattr`, the topmost
     * first. Their owners are as brig-unshare maps them. */
    struct strlist layers;

    char *user;         /* as the image has it, NAME or UID with an optional :GROUP; or NULL */
    struct strlist env; /* always has PATH */
    struct strlist
        mirrors; /* URLs that brig's own recipe was built from; never a foreign image's */
    bool built;  /* from a recipe */
};

#define AUTO_IMAGE CLEANUP(image_clear)

void image_clear(struct image *image);

/* Members: id, digest, reference, layers, user, env, mirrors and built. */
struct json *image_to_json(const struct image *image);

/* Creates nothing until an image is needed. `builder` is NULL on a system that has none. */
struct image_store *image_store_new(const char *dir, const struct image_builder *builder,
                                    void *context);
void image_store_free(struct image_store *store);

bool image_load(const struct image_store *store, const char *id, struct image *image,
                struct error *error);

/* Writes an image that has an id to `path`, as an archive for the `load` command of podman, docker
 * and nerdctl, which then know it as `tag`. */
bool image_export(const struct image *image, const char *tag, const char *path,
                  struct error *error);

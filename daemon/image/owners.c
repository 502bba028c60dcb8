#include "daemon/image/owners.h"

#include "common/child.h"
#include "common/text.h"
#include "daemon/image/layers.h"

#include <string.h>

enum {
    EXCHANGE_TIMEOUT_MS = 30 * 60 * 1000
};

struct digest owners_layer_name(const char *image_id, bool as_root)
{
    AUTO_FREE char *identity = text_printf("owners of %s%s", image_id, as_root ? " for root" : "");
    return digest_of(identity, strlen(identity));
}

static bool make_layer(const struct image_job *job, const struct image *image, const char *user,
                       const char *name, struct error *error)
{
    AUTO_SCRATCH struct scratch scratch = {0};
    AUTO_STRLIST struct strlist argv = {0};
    if (!scratch_open(&scratch, job, error) || !layers_command(&argv, "owners", error))
        return false;
    AUTO_FREE char *dir = scratch_make_dir(&scratch, "layer", error);
    if (!dir)
        return false;
    progress_say(job->progress, PROGRESS_STEP, "giving %s its files in %s", user, image->reference);
    STRLIST_ADD(&argv, dir, user);
    strlist_extend(&argv, &image->layers);

    struct child_spec spec = {.argv = &argv, .timeout_ms = EXCHANGE_TIMEOUT_MS};
    if (!child_check(&spec, NULL, error) || !layers_add(job->store, &scratch, dir, name, error))
        return error_wrap(error, "cannot give user %s its files in %s", user, image->reference);
    AUTO_JSON struct json *names = json_new(JSON_ARRAY);
    json_push(names, json_new_string(name));
    layers_flush(job->store, names);
    return true;
}

bool owners_add_layer(const struct image_job *job, struct image *image, bool as_root,
                      struct error *error)
{
    if (!as_root &&
        (!image->user || text_equal(image->user, "root") || text_equal(image->user, "0")))
        return true;
    if (image->layers.count >= IMAGE_LAYERS_MAX)
        return error_set(error, ERROR_LIMIT, "%s has no room for the layer that its user needs",
                         image->reference);

    struct digest name = owners_layer_name(image->id, as_root);
    AUTO_JSON struct json *present = layers_find(job->store, name.hex);
    if (!present && !make_layer(job, image, as_root ? "root" : image->user, name.hex, error))
        return false;

    struct strlist layers = {0};
    strlist_take(&layers, layers_root(job->store, name.hex));
    strlist_extend(&layers, &image->layers);
    strlist_clear(&image->layers);
    image->layers = layers;
    return true;
}

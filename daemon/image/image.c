#include "daemon/image/image.h"

#include "common/clock.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/image/job.h"
#include "daemon/image/layers.h"

#include <stdlib.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

void image_clear(struct image *image)
{
    free(image->id);
    free(image->digest);
    free(image->reference);
    free(image->user);
    strlist_clear(&image->layers);
    strlist_clear(&image->env);
    strlist_clear(&image->mirrors);
    *image = (struct image){0};
}

struct json *image_to_json(const struct image *image)
{
    struct json *json = json_new(JSON_OBJECT);
    json_set_string(json, "id", image->id);
    json_set_string(json, "digest", image->digest);
    json_set_string(json, "reference", image->reference);
    json_set(json, "layers", json_new_strings(&image->layers));
    json_set_string(json, "user", image->user);
    json_set(json, "env", json_new_strings(&image->env));
    json_set(json, "mirrors", json_new_strings(&image->mirrors));
    json_set_bool(json, "built", image->built);
    return json;
}

bool image_load(const struct image_store *store, const char *id, struct image *image,
                struct error *error)
{
    image_clear(image);
    AUTO_JSON struct json *record = store_read(store, STORE_IMAGES, id, error);
    if (!record && error->code != ERROR_NOT_FOUND)
        return false;
    AUTO_STRLIST struct strlist names = {0};
    if (!json_get_string(record, "reference") || !json_get_string(record, "digest") ||
        !json_to_strings(json_get(record, "layers"), &names) || names.count == 0 ||
        !layers_stack(store, &names, &image->layers)) {
        image_clear(image);
        return error_set(error, ERROR_NOT_FOUND, "image %.12s is not in the store", id);
    }

    image->id = text_copy(id);
    image->digest = text_copy(json_get_string(record, "digest"));
    image->reference = text_copy(json_get_string(record, "reference"));
    image->user = text_copy(json_get_string(record, "user"));
    image->built = json_get_bool(record, "built");
    json_to_strings(json_get(record, "mirrors"), &image->mirrors);
    json_to_strings(json_get(record, "env"), &image->env);
    if (!env_get(&image->env, "PATH"))
        env_set(&image->env, "PATH", DEFAULT_PATH);
    return true;
}

bool image_save(const struct image_store *store, const char *id, struct json *record,
                struct error *error)
{
    if (!json_get(record, "digest")) {
        AUTO_FREE char *digest = text_printf("sha256:%s", id);
        json_set_string(record, "digest", digest);
    }
    json_set_int(record, "created", clock_wall_ms());
    if (!store_write(store, STORE_IMAGES, id, record, error))
        return false;
    layers_flush(store, json_get(record, "layers"));
    return true;
}

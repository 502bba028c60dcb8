#include "daemon/image/collect.h"

#include "common/file.h"
#include "common/text.h"
#include "daemon/image/layers.h"
#include "daemon/image/lease.h"
#include "daemon/image/owners.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The store's records, each an array. */
struct census {
    struct json *images, *names, *users, *verified;
};

static void census_clear(struct census *census)
{
    json_free(census->images);
    json_free(census->names);
    json_free(census->users);
    json_free(census->verified);
}

static bool census_take(struct census *census, const struct image_store *store, struct error *error)
{
    return (census->images = store_read_all(store, STORE_IMAGES, error)) &&
           (census->names = store_read_all(store, STORE_NAMES, error)) &&
           (census->users = store_read_all(store, STORE_USERS, error)) &&
           (census->verified = store_read_all(store, STORE_VERIFIED, error));
}

static const char *key_of(const struct json *record)
{
    return json_get_string(record, "key");
}

/* A sandbox whose state was deleted by hand never released its image. */
static bool is_gone(const struct json *user)
{
    return access(key_of(user), F_OK) < 0 && errno == ENOENT;
}

/* A sandbox that lost the image below its engine's layer would start afresh on a new one. */
static bool uses(const struct json *user, const char *id)
{
    return text_equal(json_get_string(user, "id"), id) ||
           text_equal(json_get_string(user, "base"), id);
}

static void add_sandboxes(const struct census *census, const char *id, struct strlist *sandboxes)
{
    for (size_t i = 0; i < census->users->count; i++) {
        const struct json *user = census->users->items[i];
        const char *sandbox = json_get_string(user, "sandbox");
        if (sandbox && uses(user, id) && !is_gone(user))
            strlist_add(sandboxes, sandbox);
    }
}

static int64_t size_of_layers(const struct image_store *store, const struct strlist *names)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < names->count; i++) {
        AUTO_JSON struct json *facts = layers_find(store, names->items[i]);
        bytes += json_get_int(facts, "bytes", 0);
    }
    return bytes;
}

static void add_layers(const struct json *image, struct strlist *names)
{
    AUTO_STRLIST struct strlist own = {0};
    json_to_strings(json_get(image, "layers"), &own);
    for (size_t i = 0; i < own.count; i++)
        strlist_add_unique(names, own.items[i]);
    struct digest for_user = owners_layer_name(key_of(image), false);
    struct digest for_root = owners_layer_name(key_of(image), true);
    STRLIST_ADD(names, for_user.hex, for_root.hex);
}

static struct json *describe(const struct image_store *store, const struct census *census,
                             const struct json *image)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < census->names->count; i++) {
        const struct json *record = census->names->items[i];
        const char *name = json_get_string(record, "name");
        if (name && text_equal(json_get_string(record, "id"), key_of(image)))
            strlist_add_unique(&names, name);
    }
    AUTO_STRLIST struct strlist sandboxes = {0};
    AUTO_STRLIST struct strlist layers = {0};
    add_sandboxes(census, key_of(image), &sandboxes);
    add_layers(image, &layers);
    strlist_sort(&names);
    strlist_sort(&sandboxes);

    struct json *row = json_new(JSON_OBJECT);
    json_set_string(row, "id", key_of(image));
    json_set_string(row, "reference", json_get_string(image, "reference"));
    json_set_string(row, "digest", json_get_string(image, "digest"));
    json_set(row, "names", json_new_strings(&names));
    json_set_int(row, "bytes", size_of_layers(store, &layers));
    json_set_int(row, "created", json_get_int(image, "created", 0));
    json_set(row, "sandboxes", json_new_strings(&sandboxes));
    return row;
}

struct json *collect_list(const struct image_store *store, int64_t *total_bytes,
                          struct error *error)
{
    CLEANUP(census_clear) struct census census = {0};
    if (!census_take(&census, store, error))
        return NULL;

    struct json *rows = json_new(JSON_ARRAY);
    AUTO_STRLIST struct strlist layers = {0};
    for (size_t i = 0; i < census.images->count; i++) {
        json_push(rows, describe(store, &census, census.images->items[i]));
        add_layers(census.images->items[i], &layers);
    }
    *total_bytes = size_of_layers(store, &layers);
    return rows;
}

static const struct json *find_image(const struct census *census, const char *id)
{
    for (size_t i = 0; i < census->images->count; i++) {
        if (text_equal(key_of(census->images->items[i]), id))
            return census->images->items[i];
    }
    return NULL;
}

/* Lists the ids of the images that stay. Pruning keeps what an image in use was built on: that
 * takes no more room, and spares the next build. */
static bool choose_kept(const struct census *census, const struct strlist *ids,
                        struct strlist *kept, struct error *error)
{
    for (size_t i = 0; i < census->images->count; i++) {
        const struct json *image = census->images->items[i];
        AUTO_STRLIST struct strlist sandboxes = {0};
        add_sandboxes(census, key_of(image), &sandboxes);
        bool named = ids && strlist_has(ids, key_of(image));
        if (named && sandboxes.count) {
            AUTO_FREE char *users = strlist_join(&sandboxes, ", ");
            return error_set(error, ERROR_REFUSED,
                             "image %s is used by %s; remove the sandbox first with `brig rm`",
                             json_get_string(image, "reference"), users);
        }
        if (ids && !named)
            strlist_add(kept, key_of(image));
        for (; !ids && sandboxes.count && image && !strlist_has(kept, key_of(image));
             image = find_image(census, json_get_string(image, "parent")))
            strlist_add(kept, key_of(image));
    }
    return true;
}

/* Erases the records whose `member` is not among `kept`. */
static void erase_others(const struct image_store *store, const char *area,
                         const struct json *records, const char *member, const struct strlist *kept)
{
    for (size_t i = 0; i < records->count; i++) {
        const char *value = json_get_string(records->items[i], member);
        if (!value || !strlist_has(kept, value))
            store_erase(store, area, key_of(records->items[i]));
    }
}

static bool take_other_layers(const struct image_store *store, const struct strlist *kept,
                              const struct scratch *bin, struct json *report, struct error *error)
{
    AUTO_FREE char *area = store_path(store, STORE_LAYERS, NULL);
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, area, &names, error))
        return false;

    int64_t bytes = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (strlist_has(kept, names.items[i]))
            continue;
        AUTO_FREE char *dir = store_path(store, STORE_LAYERS, names.items[i]);
        AUTO_JSON struct json *facts = layers_facts(dir);
        bytes += json_get_int(facts, "bytes", 0);
        if (!scratch_take(bin, dir, error))
            return false;
    }
    json_set_int(report, "freedBytes", bytes);
    return true;
}

bool collect_remove(struct image_job *job, const struct strlist *ids, struct json *report,
                    struct error *error)
{
    CLEANUP(census_clear) struct census census = {0};
    AUTO_STRLIST struct strlist kept = {0};
    AUTO_SCRATCH struct scratch bin = {0};
    if (!census_take(&census, job->store, error) || !choose_kept(&census, ids, &kept, error) ||
        !scratch_open(&bin, job, error))
        return false;

    AUTO_STRLIST struct strlist layers = {0};
    AUTO_STRLIST struct strlist references = {0};
    struct json *removed = json_set(report, "removed", json_new(JSON_ARRAY));
    for (size_t i = 0; i < census.images->count; i++) {
        const struct json *image = census.images->items[i];
        const char *reference = json_get_string(image, "reference");
        if (!strlist_has(&kept, key_of(image))) {
            json_push(removed, describe(job->store, &census, image));
        } else if (reference) {
            add_layers(image, &layers);
            strlist_add(&references, reference);
        }
    }
    for (size_t i = 0; i < census.users->count; i++) {
        if (is_gone(census.users->items[i]))
            image_unpin(job->store, key_of(census.users->items[i]));
    }
    erase_others(job->store, STORE_NAMES, census.names, "id", &kept);
    erase_others(job->store, STORE_VERIFIED, census.verified, "reference", &references);
    erase_others(job->store, STORE_IMAGES, census.images, "key", &kept);
    bool taken = take_other_layers(job->store, &layers, &bin, report, error);
    image_job_end(job);
    return taken;
}

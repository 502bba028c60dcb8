/* The image of a sandbox. */
#include "common/file.h"
#include "common/text.h"
#include "daemon/config/recipe.h"
#include "daemon/image/obtain.h"
#include "daemon/image/owners.h"
#include "daemon/image/verify.h"
#include "daemon/sandbox/sandbox.h"

#include <sys/file.h>

enum {
    INSTANCE_DIR_MODE = 0700
};

/* What a sandbox asks for. */
struct image_source {
    /* The sandbox keeps its image for as long as this stays the same: a reference as typed, or a
     * recipe. A built-in recipe goes by its name, so that upgrading brig costs no sandbox anything.
     */
    char *source;
    char *key; /* in STORE_NAMES */
    char *name;
    struct reference reference;
};

static void image_source_clear(struct image_source *wanted)
{
    memory_release(&wanted->source);
    memory_release(&wanted->key);
    memory_release(&wanted->name);
    reference_clear(&wanted->reference);
}

static bool image_source_init(struct image_source *wanted, const struct target *target,
                              struct error *error)
{
    const struct call *call = target->call;
    if (target->plan.image) {
        if (!reference_parse(&wanted->reference, target->plan.image, call->request->cwd,
                             call->services->locations.home, error))
            return false;
        wanted->source = text_copy(target->plan.image);
        wanted->key = text_copy(wanted->reference.name);
        wanted->name = text_copy(wanted->reference.name);
        return true;
    }

    const struct json *build = target->profile->build;
    AUTO_RECIPE struct recipe recipe = {0};
    if (!build)
        return error_set(error, ERROR_INVALID, "profile %s has no image; pass --image",
                         target->profile->name);
    if (!recipe_load(&recipe, build, error))
        return false;
    const char *built_in = json_string(build);
    AUTO_BUFFER struct buffer source = {0};
    json_write(build, &source);
    wanted->source = buffer_steal(&source);
    wanted->key = recipe_key(&recipe);
    wanted->name = text_printf("recipe:%s", built_in ? built_in : target->profile->name);
    return true;
}

static bool is_external(const struct target *target)
{
    return !text_equal(target->driver->name, "builtin");
}

static bool pulls_always(const struct target *target)
{
    return target->plan.image &&
           text_equal(settings_text(&target->settings, SETTING_PULL), "always");
}

/* Loads the image that the sandbox already has, if it is to keep it; without the engine's layer. */
static bool load_kept(const struct target *target, const struct image_source *wanted,
                      struct image *image)
{
    AUTO_ERROR struct error gone = {0};
    const struct image_store *store = target->call->services->images;
    AUTO_JSON struct json *user = store_peek(store, STORE_USERS, target->instance.dir);
    const char *id = json_get_string(user, json_get(user, "base") ? "base" : "id");
    return id && text_equal(json_get_string(user, "source"), wanted->source) &&
           !pulls_always(target) && !(is_external(target) && wanted->reference.repository) &&
           image_load(store, id, image, &gone);
}

/* The settings may have become stricter since the image was first booted. */
static bool check_kept(const struct image_job *job, const struct image_source *wanted,
                       const struct image *image, struct error *error)
{
    AUTO_FREE char *cosign = NULL;
    if (wanted->reference.name && !verify_prepare(job, &wanted->reference, &cosign, error))
        return false;
    if (cosign && !verify_digest(job, &wanted->reference, cosign, image->digest, error))
        return false;

    AUTO_JSON struct json *newest = store_peek(job->store, STORE_NAMES, wanted->key);
    if (newest && !text_equal(json_get_string(newest, "id"), image->id))
        progress_say(job->progress, PROGRESS_NOTE,
                     "the store has a newer %s; after `brig rm` this sandbox starts from that one",
                     wanted->name);
    return true;
}

static bool obtain_source(const struct image_job *job, const struct target *target,
                          struct image *image, struct error *error)
{
    const struct profile *profile = target->profile;
    return target->plan.image ? obtain_reference(job, target->plan.image, image, error)
                              : obtain_recipe(job, profile->build, profile->name, image, error);
}

/* A sandbox keeps this layer too, for as long as it keeps the image below. */
static bool add_engine(const struct image_job *job, const struct target *target,
                       struct image *image, struct error *error)
{
    AUTO_ERROR struct error gone = {0};
    AUTO_JSON struct json *user = store_peek(job->store, STORE_USERS, target->instance.dir);
    const char *id = json_get_string(user, "id");
    struct image kept = {0};
    if (id && text_equal(json_get_string(user, "base"), image->id) &&
        image_load(job->store, id, &kept, &gone)) {
        image_clear(image);
        *image = kept;
        return true;
    }
    return obtain_engine(job, image, error);
}

static bool keep(const struct target *target, const struct image_source *wanted,
                 const char *base_id, const struct image *image, struct error *error)
{
    const struct image_store *store = target->call->services->images;
    if (!image->id) {
        image_release(store, target->instance.dir);
        return true;
    }
    AUTO_JSON struct json *user = json_new(JSON_OBJECT);
    json_set_string(user, "sandbox", target->name);
    json_set_string(user, "source", wanted->source);
    json_set_string(user, "id", image->id);
    if (base_id)
        json_set_string(user, "base", base_id);

    AUTO_JSON struct json *before = store_peek(store, STORE_USERS, target->instance.dir);
    if (text_equal(json_get_string(before, "id"), image->id) &&
        text_equal(json_get_string(before, "source"), wanted->source))
        return true;
    return file_make_dirs(target->instance.dir, INSTANCE_DIR_MODE, error) &&
           store_write(store, STORE_USERS, target->instance.dir, user, error);
}

bool image_ensure(struct target *target, struct image *image, struct error *error)
{
    CLEANUP(image_source_clear) struct image_source wanted = {0};
    AUTO_IMAGE_JOB struct image_job job = {0};
    if (!image_source_init(&wanted, target, error) ||
        !image_job_begin(&job, target->call, &target->settings, LOCK_SH, error))
        return false;
    job.refresh = pulls_always(target);
    job.external = is_external(target);
    bool ready = load_kept(target, &wanted, image) ? check_kept(&job, &wanted, image, error)
                                                   : obtain_source(&job, target, image, error);
    AUTO_FREE char *base_id = ready && target->plan.docker ? text_copy(image->id) : NULL;
    return ready && (!base_id || add_engine(&job, target, image, error)) &&
           keep(target, &wanted, base_id, image, error) &&
           (job.external || owners_add_layer(&job, image, target->plan.run_as_root, error));
}

void image_release(const struct image_store *store, const char *instance_dir)
{
    store_erase(store, STORE_USERS, instance_dir);
}

char *image_describe(const struct target *target, struct error *error)
{
    CLEANUP(image_source_clear) struct image_source wanted = {0};
    AUTO_IMAGE struct image image = {0};
    if (!image_source_init(&wanted, target, error))
        return NULL;
    if (target->plan.docker) {
        AUTO_FREE char *base = STEAL(wanted.name);
        wanted.name = text_printf("%s with a container engine", base);
    }
    if (pulls_always(target))
        return text_printf("%s (pulled at each boot)", wanted.name);
    if (is_external(target) && wanted.reference.repository)
        return STEAL(wanted.name);
    if (load_kept(target, &wanted, &image) ||
        obtain_named(target->call->services->images, wanted.key, &image))
        return text_printf("%s (%.19s)", wanted.name, image.digest);
    return text_printf("%s (to be %s)", wanted.name,
                       !target->plan.image           ? "built"
                       : wanted.reference.repository ? "pulled"
                                                     : "unpacked");
}

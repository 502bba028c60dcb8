#include "daemon/image/lease.h"

#include "common/text.h"
#include "daemon/config/recipe.h"
#include "daemon/image/obtain.h"
#include "daemon/image/owners.h"
#include "daemon/image/verify.h"

#include <sys/file.h>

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

static bool image_source_init(struct image_source *wanted, const struct image_request *request,
                              struct error *error)
{
    const struct call *call = request->call;
    if (request->plan->image) {
        if (!reference_parse(&wanted->reference, request->plan->image, call->request->cwd,
                             call->locations->home, error))
            return false;
        wanted->source = text_copy(request->plan->image);
        wanted->key = text_copy(wanted->reference.name);
        wanted->name = text_copy(wanted->reference.name);
        return true;
    }

    const struct json *build = request->recipe;
    AUTO_RECIPE struct recipe recipe = {0};
    if (!build)
        return error_set(error, ERROR_INVALID, "profile %s has no image; pass --image",
                         request->plan->profile);
    if (!recipe_load(&recipe, build, error))
        return false;
    const char *built_in = json_string(build);
    AUTO_BUFFER struct buffer source = {0};
    json_write(build, &source);
    wanted->source = buffer_steal(&source);
    wanted->key = recipe_key(&recipe);
    wanted->name = text_printf("recipe:%s", built_in ? built_in : request->plan->profile);
    return true;
}

static bool pulls_always(const struct plan *plan)
{
    return plan->image && text_equal(plan->runtime.pull, "always");
}

/* Loads the image that the sandbox already has, if it is to keep it; without the engine's layer. */
static bool load_kept(const struct image_request *request, const struct json *pin,
                      const struct image_source *wanted, struct image *image)
{
    AUTO_ERROR struct error gone = {0};

    const char *id = json_get_string(pin, json_get(pin, "base") ? "base" : "id");
    return id && text_equal(json_get_string(pin, "source"), wanted->source) &&
           !pulls_always(request->plan) &&
           !(plan_can(request->plan, CAN_PULL) && wanted->reference.repository) &&
           image_load(request->store, id, image, &gone);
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

static bool obtain_source(const struct image_job *job, const struct image_request *request,
                          struct image *image, struct error *error)
{
    return request->plan->image
               ? obtain_reference(job, request->plan->image, image, error)
               : obtain_recipe(job, request->recipe, request->plan->profile, image, error);
}

/* A sandbox keeps this layer too, for as long as it keeps the image below. */
static bool add_engine(const struct image_job *job, const struct json *pin, struct image *image,
                       struct error *error)
{
    AUTO_ERROR struct error gone = {0};

    const char *id = json_get_string(pin, "id");
    struct image kept = {0};
    if (id && text_equal(json_get_string(pin, "base"), image->id) &&
        image_load(job->store, id, &kept, &gone)) {
        image_clear(image);
        *image = kept;
        return true;
    }
    return obtain_engine(job, image, error);
}

static struct json *new_pin(const char *sandbox, const struct image_source *wanted,
                            const char *base_id, const struct image *image)
{
    if (!image->id)
        return NULL;

    struct json *pin = json_new(JSON_OBJECT);
    json_set_string(pin, "sandbox", sandbox);
    json_set_string(pin, "source", wanted->source);
    json_set_string(pin, "id", image->id);
    json_set_string(pin, "base", base_id);
    return pin;
}

bool image_lease_take(struct image_lease *lease, const struct image_request *request,
                      struct error *error)
{
    const struct plan *plan = request->plan;
    struct image_job *job = &lease->job;
    struct image *image = &lease->image;
    CLEANUP(image_source_clear) struct image_source wanted = {0};

    if (!image_source_init(&wanted, request, error) ||
        !image_job_begin(job, request->call, request->store, request->settings, LOCK_SH, error))
        return false;
    job->refresh = pulls_always(plan);
    job->external = plan_can(plan, CAN_PULL);
    lease->previous_pin = store_peek(request->store, STORE_USERS, request->dir);

    if (load_kept(request, lease->previous_pin, &wanted, image)
            ? !check_kept(job, &wanted, image, error)
            : !obtain_source(job, request, image, error))
        return false;

    AUTO_FREE char *base_id = plan->docker ? text_copy(image->id) : NULL;
    if (base_id && !add_engine(job, lease->previous_pin, image, error))
        return false;
    lease->pin = new_pin(plan->sandbox, &wanted, base_id, image);
    return job->external || owners_add_layer(job, image, plan->run_as_root, error);
}

void image_lease_clear(struct image_lease *lease)
{
    image_clear(&lease->image);
    image_job_end(&lease->job);
    json_release(&lease->pin);
    json_release(&lease->previous_pin);
}

/* The tag may have moved since, and the recipe been edited, so this goes by the pin. Only an image
 * that an external runtime pulls has none. */
bool image_lease_revert(struct image_lease *lease, const struct image_request *request,
                        struct error *error)
{
    const struct plan *plan = request->plan;
    const char *id = json_get_string(lease->previous_pin, "id");

    if (!id) {
        image_lease_clear(lease);
        *lease = (struct image_lease){0};
        return image_lease_take(lease, request, error);
    }
    image_clear(&lease->image);
    lease->job.external = plan_can(plan, CAN_PULL);
    return image_load(request->store, id, &lease->image, error) &&
           (lease->job.external ||
            owners_add_layer(&lease->job, &lease->image, plan->run_as_root, error));
}

static bool set_pin(const struct image_store *store, const char *dir, struct json *pin,
                    struct error *error)
{
    if (pin)
        return store_write(store, STORE_USERS, dir, pin, error);
    image_unpin(store, dir);
    return true;
}

bool image_pin(const struct image_lease *lease, const char *dir, struct error *error)
{
    return set_pin(lease->job.store, dir, lease->pin, error);
}

bool image_restore_pin(const struct image_lease *lease, const char *dir, struct error *error)
{
    return set_pin(lease->job.store, dir, lease->previous_pin, error);
}

void image_unpin(const struct image_store *store, const char *dir)
{
    store_erase(store, STORE_USERS, dir);
}

char *image_describe(const struct image_request *request, struct error *error)
{
    CLEANUP(image_source_clear) struct image_source wanted = {0};
    AUTO_IMAGE struct image image = {0};
    if (!image_source_init(&wanted, request, error))
        return NULL;
    if (request->plan->docker) {
        AUTO_FREE char *base = STEAL(wanted.name);
        wanted.name = text_printf("%s with a container engine", base);
    }
    if (pulls_always(request->plan))
        return text_printf("%s (pulled at each boot)", wanted.name);
    if (plan_can(request->plan, CAN_PULL) && wanted.reference.repository)
        return STEAL(wanted.name);

    AUTO_JSON struct json *pin = store_peek(request->store, STORE_USERS, request->dir);
    if (load_kept(request, pin, &wanted, &image) ||
        obtain_named(request->store, wanted.key, &image))
        return text_printf("%s (%.19s)", wanted.name, image.digest);
    return text_printf("%s (to be %s)", wanted.name,
                       !request->plan->image         ? "built"
                       : wanted.reference.repository ? "pulled"
                                                     : "unpacked");
}

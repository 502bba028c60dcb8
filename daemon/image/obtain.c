#include "daemon/image/obtain.h"

#include "common/digest.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/image/build.h"
#include "daemon/image/pull.h"
#include "daemon/image/skopeo.h"
#include "daemon/image/verify.h"

#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

static bool policy_is(const struct image_job *job, const char *policy)
{
    return text_equal(settings_text(job->settings, SETTING_PULL), policy);
}

static bool try_load(const struct image_store *store, const char *id, struct image *image)
{
    AUTO_ERROR struct error absent = {0};
    return id && image_load(store, id, image, &absent);
}

bool obtain_named(const struct image_store *store, const char *key, struct image *image)
{
    AUTO_JSON struct json *record = store_peek(store, STORE_NAMES, key);
    return try_load(store, json_get_string(record, "id"), image);
}

static bool give_name(const struct image_job *job, const char *key, const char *name,
                      const struct image *image, struct error *error)
{
    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    json_set_string(record, "name", name);
    json_set_string(record, "id", image->id);
    json_set_string(record, "digest", image->digest);
    return store_write(job->store, STORE_NAMES, key, record, error);
}

/* Loads a foreign image, first fetching it if the store lacks it. Its id is the hash of `identity`,
 * which says where it comes from and changes when its contents do. */
static bool load_or_pull(const struct image_job *job, const struct reference *reference,
                         const char *digest, const char *identity, struct image *image,
                         struct error *error)
{
    struct digest id = digest_of(identity, strlen(identity));
    if (try_load(job->store, id.hex, image))
        return true;
    AUTO_CLOSE int lock = store_lock(job->store, id.hex, LOCK_EX, job->call, error);
    if (lock < 0)
        return false;
    if (try_load(job->store, id.hex, image))
        return true;

    const char *verb = digest ? "pull" : "unpack";
    progress_say(job->progress, PROGRESS_STEP, "%sing %s", verb, reference->name);
    bool pulled = reference->kind == REFERENCE_ROOTFS
                      ? pull_rootfs(job, reference, id.hex, error)
                      : pull_image(job, reference, digest, id.hex, error);
    return pulled ? image_load(job->store, id.hex, image, error)
                  : error_wrap(error, "cannot %s %s", verb, reference->name);
}

static bool obtain_file(const struct image_job *job, const struct reference *reference,
                        struct image *image, struct error *error)
{
    AUTO_FREE char *path = reference->kind == REFERENCE_OCI_DIR
                               ? path_join(reference->path, "index.json")
                               : text_copy(reference->path);
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "image %s: cannot read %s", reference->name, path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_INVALID, "image %s: %s is not a file", reference->name, path);

    struct file_stamp stamp = file_stamp_from(&status);
    AUTO_FREE char *identity = text_printf("%s %" PRIu64 " %" PRIu64 " %" PRId64, reference->name,
                                           stamp.inode, stamp.size, stamp.changed_ns);
    return load_or_pull(job, reference, NULL, identity, image, error) &&
           give_name(job, reference->name, reference->name, image, error);
}

/* The digest that the reference had when it was last obtained, if that image can still boot. */
static char *known_digest(const struct image_job *job, const struct reference *reference)
{
    AUTO_IMAGE struct image image = {0};
    if (!job->external) {
        struct digest id = digest_of(reference->name, strlen(reference->name));
        if (obtain_named(job->store, reference->name, &image) ||
            try_load(job->store, id.hex, &image))
            return STEAL(image.digest);
        return NULL;
    }
    AUTO_JSON struct json *record = store_peek(job->store, STORE_NAMES, reference->name);
    return text_copy(json_get_string(record, "digest"));
}

/* Settles which digest is to boot, and has that one checked. It stays NULL only where the user has
 * agreed that an external runtime go ahead without the registry. */
static bool choose_digest(const struct image_job *job, const struct reference *reference,
                          const char *cosign, char **digest, struct error *error)
{
    *digest = known_digest(job, reference);
    if (!*digest && !job->refresh && !job->external && policy_is(job, "never"))
        return error_set(error, ERROR_NOT_FOUND,
                         "image %s is not in the store, and BRIG_PULL is never; run `brig image "
                         "pull %s`",
                         reference->name, reference->name);

    if (!*digest || job->refresh) {
        char *current = reference->digest ? text_copy(reference->digest)
                                          : skopeo_resolve(job, reference, error);
        if (!current && !cosign)
            return false;
        if (!current) {
            AUTO_FREE char *cause = text_copy(error->message);
            return verify_overrule(job, reference->name, error) &&
                   (*digest || job->external || error_set(error, ERROR_UNAVAILABLE, "%s", cause));
        }
        memory_release(digest);
        *digest = current;
    }
    return !cosign || verify_digest(job, reference, cosign, *digest, error);
}

static bool obtain_from_registry(const struct image_job *job, const struct reference *reference,
                                 const char *cosign, struct image *image, struct error *error)
{
    AUTO_FREE char *digest = NULL;
    if ((cosign || !job->external) && !choose_digest(job, reference, cosign, &digest, error))
        return false;
    if (!digest) {
        image->reference = text_copy(reference->name);
        return true;
    }

    AUTO_FREE char *pinned = text_printf("%s@%s", reference->repository, digest);
    if (job->external) {
        /* The name keeps its image, in case the built-in runtime has this digest too. */
        struct digest id = digest_of(pinned, strlen(pinned));
        *image = (struct image){.reference = STEAL(pinned), .digest = STEAL(digest)};
        return give_name(job, reference->name, reference->name,
                         &(struct image){.id = id.hex, .digest = image->digest}, error);
    }
    return load_or_pull(job, reference, digest, pinned, image, error) &&
           give_name(job, reference->name, reference->name, image, error);
}

bool obtain_reference(const struct image_job *job, const char *text, struct image *image,
                      struct error *error)
{
    AUTO_REFERENCE struct reference reference = {0};
    AUTO_FREE char *cosign = NULL;
    if (!reference_parse(&reference, text, job->call->request->cwd, job->call->locations->home,
                         error) ||
        !verify_prepare(job, &reference, &cosign, error))
        return false;
    return reference.kind == REFERENCE_REGISTRY
               ? obtain_from_registry(job, &reference, cosign, image, error)
               : obtain_file(job, &reference, image, error);
}

/* Gives the image that `key` names, unless it has to be built: then `lock` is held for that. */
static bool find_or_claim(const struct image_job *job, const char *key, struct image *image,
                          int *lock, struct error *error)
{
    if (!job->refresh && obtain_named(job->store, key, image))
        return true;
    *lock = store_lock(job->store, key, LOCK_EX, job->call, error);
    if (*lock < 0)
        return false;
    if (!job->refresh && obtain_named(job->store, key, image))
        fd_close(lock);
    return true;
}

/* The installed suite is an image of its own, so that a script that fails does not cost it too. */
static bool obtain_suite(const struct image_job *job, const struct recipe *recipe,
                         struct image *image, struct error *error)
{
    AUTO_FREE char *packages = strlist_join(&recipe->packages, " ");
    AUTO_FREE char *key = text_printf("suite:%s %s", recipe->suite, packages);
    AUTO_CLOSE int lock = -1;
    if (!find_or_claim(job, key, image, &lock, error))
        return false;
    AUTO_FREE char *id = digest_random_hex(DIGEST_HEX_LENGTH / 2);
    return lock < 0 ||
           (bootstrap_image(job, recipe, id, error) && image_load(job->store, id, image, error) &&
            give_name(job, key, image->reference, image, error));
}

static bool obtain_base(const struct image_job *job, struct build *build, struct image *base,
                        struct error *error)
{
    const struct recipe *recipe = build->recipe;
    struct image_job base_job = *job;
    base_job.external = false;
    if (recipe->suite && bootstrap_is_possible(job)) {
        build->base_has_packages = true;
        return obtain_suite(job, recipe, base, error);
    }
    if (recipe->image)
        return obtain_reference(&base_job, recipe->image, base, error);

    /* Rebuilding an agent leaves alone the base that it shares with the others. */
    AUTO_JSON struct json *from = json_new_string(recipe->from);
    base_job.refresh = false;
    return obtain_recipe(&base_job, from, recipe->from, base, error);
}

bool obtain_recipe(const struct image_job *job, const struct json *source, const char *name,
                   struct image *image, struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (!recipe_load(&recipe, source, error))
        return false;
    AUTO_FREE char *key = recipe_key(&recipe);
    AUTO_CLOSE int lock = -1;
    if (!find_or_claim(job, key, image, &lock, error))
        return false;
    if (lock < 0)
        return true;

    AUTO_IMAGE struct image base = {0};
    AUTO_FREE char *id = digest_random_hex(DIGEST_HEX_LENGTH / 2);
    struct build build = {
        .recipe = &recipe, .name = json_string(source) ? source->text : name, .base = &base};
    return obtain_base(job, &build, &base, error) && build_image(job, &build, id, error) &&
           image_load(job->store, id, image, error) &&
           give_name(job, key, image->reference, image, error);
}

bool obtain_engine(const struct image_job *job, struct image *image, struct error *error)
{
    AUTO_IMAGE struct image base = *image;
    AUTO_JSON struct json *source = json_new_string("docker");
    AUTO_RECIPE struct recipe recipe = {0};
    *image = (struct image){0};
    if (!recipe_load(&recipe, source, error))
        return false;

    /* A base that a refresh has left as it was needs no new layer. */
    struct image_job layer_job = *job;
    layer_job.refresh = false;
    AUTO_FREE char *own_key = recipe_key(&recipe);
    AUTO_FREE char *key = text_printf("%s on %s", own_key, base.id);
    AUTO_CLOSE int lock = -1;
    if (!find_or_claim(&layer_job, key, image, &lock, error))
        return false;
    if (lock < 0)
        return true;

    const char *base_recipe = text_after(base.reference, "recipe:");
    AUTO_FREE char *name = text_printf("%s+docker", base_recipe ? base_recipe : base.reference);
    AUTO_FREE char *id = digest_random_hex(DIGEST_HEX_LENGTH / 2);
    struct build build = {.recipe = &recipe, .name = name, .base = &base};
    if (!build_image(job, &build, id, error))
        return error_wrap(error, "cannot add Debian 13's packages for --docker");
    return image_load(job->store, id, image, error) &&
           give_name(job, key, image->reference, image, error);
}

#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/config/image_reference.h"
#include "daemon/image/collect.h"
#include "daemon/image/obtain.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/sandbox.h"

#include <string.h>
#include <sys/file.h>

enum {
    ID_PREFIX_MIN = 6
};

/* The image that a word means: a profile's, or else the one that it is a reference to. */
struct subject {
    const struct profile *profile;
    struct settings settings;
    const char *reference; /* NULL for the profile's recipe */
};

static void subject_clear(struct subject *subject)
{
    settings_clear(&subject->settings);
    profile_release(subject->profile);
}

static bool subject_init(struct subject *subject, const struct call *call, const char *word,
                         bool must_be_profile, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    if (!dir)
        return false;
    subject->profile = catalog_find(call->services->catalog, dir, word, error);
    if (!subject->profile && (must_be_profile || !error_forgive(error, ERROR_NOT_FOUND)))
        return false;
    if (!sandbox_settings(call, subject->profile, &subject->settings, error))
        return false;

    subject->reference = word;
    if (!subject->profile)
        return true;
    subject->reference = settings_text(&subject->settings, SETTING_IMAGE);
    return subject->reference || subject->profile->build ||
           error_set(error, ERROR_INVALID, "profile %s has no image of its own", word);
}

static bool obtain(struct call *call, const struct subject *subject, bool rebuild,
                   struct error *error)
{
    AUTO_IMAGE_JOB struct image_job job = {0};
    AUTO_IMAGE struct image image = {0};
    const struct profile *profile = subject->profile;
    if (!image_job_begin(&job, call, call->services->images, &subject->settings, LOCK_SH, error))
        return false;

    bool pulls = subject->reference && !rebuild;
    job.refresh = pulls || rebuild;
    if (pulls ? !obtain_reference(&job, subject->reference, &image, error)
              : !obtain_recipe(&job, profile->build, profile->name, &image, error))
        return false;
    if (profile && image.id && settings_on(&subject->settings, SETTING_DOCKER) &&
        !obtain_engine(&job, &image, error))
        return false;
    json_set_string(call->reply, "id", image.id);
    json_set_string(call->reply, "reference", image.reference);
    json_set_string(call->reply, "digest", image.digest);
    return true;
}

static bool run_build(struct call *call, struct error *error)
{
    CLEANUP(subject_clear) struct subject subject = {0};
    const char *agent = call->request->agent;
    if (!subject_init(&subject, call, agent, true, error))
        return false;
    if (!subject.profile->build)
        return error_set(error, ERROR_INVALID,
                         "profile %s has no recipe; `brig image pull %s` gets its newest image",
                         agent, agent);
    return obtain(call, &subject, true, error);
}

static bool run_pull(struct call *call, struct error *error)
{
    CLEANUP(subject_clear) struct subject subject = {0};
    const char *word = json_get_string(call->request->body, "image");

    /* A mistyped profile must not become a request to Docker Hub. */
    bool is_bare = !strpbrk(word, ":/@");
    if (subject_init(&subject, call, word, is_bare, error))
        return obtain(call, &subject, false, error);
    if (is_bare && error->code == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND, "%s (for the image of that name, write %s:latest)",
                  error->message, word);
    return false;
}

static bool run_ls(struct call *call, struct error *error)
{
    int64_t total_bytes;
    struct json *images = collect_list(call->services->images, &total_bytes, error);
    if (!images)
        return false;
    json_set(call->reply, "images", images);
    json_set_int(call->reply, "totalBytes", total_bytes);
    return true;
}

/* What `image ls` would call the image that a word means; NULL when it can only be an id. */
static char *listed_name(const struct call *call, const struct subject *subject)
{
    if (!subject->reference) {
        const char *recipe = json_string(subject->profile->build);
        return text_printf("recipe:%s", recipe ? recipe : subject->profile->name);
    }
    AUTO_ERROR struct error malformed = {0};
    AUTO_REFERENCE struct reference reference = {0};
    reference_parse(&reference, subject->reference, call->request->cwd, call->locations->home,
                    &malformed);
    return STEAL(reference.name);
}

static bool is_called(const struct json *image, const char *name)
{
    AUTO_STRLIST struct strlist names = {0};
    json_to_strings(json_get(image, "names"), &names);
    return name &&
           (strlist_has(&names, name) || text_equal(json_get_string(image, "reference"), name));
}

static bool find_ids(const struct call *call, const struct json *images, const char *word,
                     struct strlist *ids, struct error *error)
{
    CLEANUP(subject_clear) struct subject subject = {0};
    if (!subject_init(&subject, call, word, false, error))
        return false;
    AUTO_FREE char *name = listed_name(call, &subject);

    size_t before = ids->count;
    for (size_t i = 0; i < images->count; i++) {
        const struct json *image = images->items[i];
        const char *id = json_get_string(image, "id");
        if (is_called(image, word) || is_called(image, name) ||
            (strlen(word) >= ID_PREFIX_MIN && text_after(id, word)))
            strlist_add(ids, id);
    }
    return ids->count > before ||
           error_set(error, ERROR_NOT_FOUND, "there is no image %s; `brig image ls` lists them",
                     word);
}

static bool run_rm(struct call *call, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    json_to_strings(json_get(call->request->body, "images"), &words);
    if (words.count == 0)
        return error_set(error, ERROR_USAGE, "name an image; `brig image ls` lists them");

    int64_t total_bytes;
    AUTO_IMAGE_JOB struct image_job job = {0};
    AUTO_JSON struct json *images = NULL;
    if (!image_job_begin(&job, call, call->services->images, NULL, LOCK_EX, error) ||
        !(images = collect_list(job.store, &total_bytes, error)))
        return false;
    AUTO_STRLIST struct strlist ids = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (!find_ids(call, images, words.items[i], &ids, error))
            return false;
    }
    return collect_remove(&job, &ids, call->reply, error);
}

static bool run_prune(struct call *call, struct error *error)
{
    AUTO_IMAGE_JOB struct image_job job = {0};
    return image_job_begin(&job, call, call->services->images, NULL, LOCK_EX, error) &&
           collect_remove(&job, NULL, call->reply, error);
}

static const struct field obtained_fields[] = {
    {"id", FIELD_STRING, true, "the image's id in the store"},
    {"reference", FIELD_STRING, true, "where it is from"},
    {"digest", FIELD_STRING, true, "its digest"},
    {0},
};

static const struct field removed_fields[] = {
    {"removed", FIELD_OBJECTS, true, "the images, as image.ls gives them"},
    {"freedBytes", FIELD_INT, true, "the size of the layers that went with them"},
    {0},
};

const struct op image_ops[] = {
    {
        .name = "image.ls",
        .summary = "List the images in the store",
        .returns =
            (const struct field[]){
                {"images", FIELD_OBJECTS, true,
                 "each has id, reference, digest, names, bytes, created and sandboxes"},
                {"totalBytes", FIELD_INT, true, "their size, with shared layers counted once"},
                {0},
            },
        .run = run_ls,
    },
    {
        .name = "image.build",
        .summary = "Build a profile's image again",
        .traits = OP_NEEDS_AGENT,
        .returns = obtained_fields,
        .run = run_build,
    },
    {
        .name = "image.pull",
        .summary = "Pull an image, or build a profile's if the store lacks it",
        .fields =
            (const struct field[]){{"image", FIELD_STRING, true, "a reference or a profile"}, {0}},
        .returns = obtained_fields,
        .run = run_pull,
    },
    {
        .name = "image.rm",
        .summary = "Remove images that no sandbox uses",
        .fields =
            (const struct field[]){{"images", FIELD_STRINGS, true, "references, profiles or ids"},
                                   {0}},
        .returns = removed_fields,
        .run = run_rm,
    },
    {
        .name = "image.prune",
        .summary = "Remove every image that no sandbox uses",
        .returns = removed_fields,
        .run = run_prune,
    },
    {0},
};

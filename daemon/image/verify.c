#include "daemon/image/verify.h"

#include "common/child.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/image/host_setup.h"

#include <string.h>

#define KEY_SIZE_MAX (64 * KIB)

enum {
    COSIGN_TIMEOUT_MS = 2 * 60 * 1000
};

static bool mode_is(const struct image_job *job, const char *mode)
{
    return text_equal(settings_text(job->settings, SETTING_VERIFY), mode);
}

static bool refuse(const char *name, struct error *error)
{
    return error_set(error, ERROR_REFUSED,
                     "image %s is not verified, and BRIG_VERIFY is require: %s", name,
                     error->message);
}

bool verify_prepare(const struct image_job *job, const struct reference *reference, char **cosign,
                    struct error *error)
{
    *cosign = NULL;
    if (mode_is(job, "off"))
        return true;

    const char *trusted = settings_text(job->settings, SETTING_VERIFY_REGISTRY);
    const char *program = settings_text(job->settings, SETTING_COSIGN_BIN);
    if (reference_is_under(reference, trusted)) {
        *cosign = program_find(program ? program : "cosign", "cosign", job->env, error);
        /* One that is there and may not be run is not the same as none. */
        if (*cosign || error->code != ERROR_UNAVAILABLE)
            return *cosign;
    } else {
        error_set(error, ERROR_REFUSED, "only images under %s (BRIG_VERIFY_REGISTRY) are checked",
                  trusted);
    }

    if (mode_is(job, "require"))
        return refuse(reference->name, error);
    progress_say(job->progress, PROGRESS_WARNING, "image %s is not verified: %s", reference->name,
                 error->message);
    error_clear(error);
    return true;
}

bool verify_overrule(const struct image_job *job, const char *name, struct error *error)
{
    if (mode_is(job, "require"))
        return refuse(name, error);

    AUTO_FREE char *cause = STEAL(error->message);
    error_clear(error);
    if (!progress_confirm(job->progress, "unverified", error,
                          "image %s could not be verified, and would be used all the same: %s",
                          name, cause))
        return false;
    progress_say(job->progress, PROGRESS_WARNING, "using image %s unverified", name);
    return true;
}

void verify_arguments(struct strlist *argv, const struct settings *settings, const char *pinned,
                      bool on_loopback)
{
    const char *key = settings_text(settings, SETTING_VERIFY_KEY);
    strlist_add(argv, "verify");
    if (key) {
        /* The key is the root of trust, and a private image has no entry in the public log. */
        strlist_printf(argv, "--key=%s", key);
        strlist_add(argv, "--insecure-ignore-tlog");
    } else {
        strlist_printf(argv, "--certificate-identity=%s",
                       settings_text(settings, SETTING_VERIFY_IDENTITY));
        strlist_printf(argv, "--certificate-oidc-issuer=%s",
                       settings_text(settings, SETTING_VERIFY_ISSUER));
    }
    if (on_loopback)
        strlist_add(argv, "--allow-http-registry");
    strlist_add(argv, pinned);
}

/* A pass is remembered for the question that was asked, which includes what the key's file holds.
 */
static char *question_key(const struct image_job *job, const struct strlist *argv)
{
    AUTO_ERROR struct error not_a_file = {0};
    AUTO_BUFFER struct buffer question = {0};
    const char *key = settings_text(job->settings, SETTING_VERIFY_KEY);
    for (size_t i = 1; i < argv->count; i++)
        buffer_add(&question, argv->items[i], strlen(argv->items[i]) + 1);
    if (key)
        file_read(key, KEY_SIZE_MAX, &question, &not_a_file);
    struct digest digest = digest_of(question.data, question.length);
    return text_copy(digest.hex);
}

static bool run_cosign(const struct image_job *job, const struct strlist *argv, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    host_setup_registry_env(&env, job->env);
    struct child_spec spec = {.argv = argv,
                              .env = &env,
                              .cwd = "/",
                              .timeout_ms = COSIGN_TIMEOUT_MS,
                              .is_cancelled = image_job_is_abandoned,
                              .context = (void *)job};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!child_run(&spec, &result, error))
        return false;
    if (result.status == 0)
        return true;

    /* cosign gives warnings first, and then its reason twice. */
    const char *said = buffer_text(&result.err);
    const char *reason = strstr(said, "Error: ");
    reason = reason ? reason + strlen("Error: ") : said;
    return error_set(error, ERROR_REFUSED, "cosign: %.*s", (int)strcspn(reason, "\n"), reason);
}

bool verify_digest(const struct image_job *job, const struct reference *reference,
                   const char *cosign, const char *digest, struct error *error)
{
    AUTO_FREE char *pinned = text_printf("%s@%s", reference->repository, digest);
    AUTO_STRLIST struct strlist argv = {0};
    strlist_add(&argv, cosign);
    verify_arguments(&argv, job->settings, pinned, reference->on_loopback);

    AUTO_FREE char *key = question_key(job, &argv);
    AUTO_JSON struct json *pass = job->refresh ? NULL : store_peek(job->store, STORE_VERIFIED, key);
    if (!pass) {
        progress_say(job->progress, PROGRESS_STEP, "verifying %s", reference->name);
        if (!run_cosign(job, &argv, error)) {
            store_erase(job->store, STORE_VERIFIED, key);
            return verify_overrule(job, pinned, error);
        }
        pass = json_new(JSON_OBJECT);
        json_set_string(pass, "reference", pinned);
        if (!store_write(job->store, STORE_VERIFIED, key, pass, error))
            return false;
    }
    progress_say(job->progress, PROGRESS_NOTE, "verified %s", pinned);
    return true;
}

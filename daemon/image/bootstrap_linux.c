/* The Debian base, by mmdebstrap, straight into a layer. */
#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/image/build.h"
#include "daemon/image/installer.h"
#include "daemon/image/layers.h"
#include "daemon/lib/proxy_env.h"
#include "specs/specs.h"

#include <fcntl.h>
#include <unistd.h>

#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin"
#define CA_BUNDLE_SIZE_MAX (16 * MIB)

enum {
    CA_BUNDLE_MODE = 0644
};

static char *find_mmdebstrap(const struct image_job *job, struct error *error)
{
    return program_find("mmdebstrap", "mmdebstrap", job->env, error);
}

bool bootstrap_is_possible(const struct image_job *job)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *mmdebstrap = find_mmdebstrap(job, &absent);
    return mmdebstrap && access(KEYRING, R_OK) == 0;
}

static bool copy_ca_bundle(const char *bundle, const char *dir, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *path = path_join(dir, "ca.pem");
    return !bundle || (file_read(bundle, CA_BUNDLE_SIZE_MAX, &text, error) &&
                       file_replace(AT_FDCWD, path, &text, CA_BUNDLE_MODE, FILE_VOLATILE, error));
}

/* The proxies are for apt's downloads, which happen on the host. They are not kept in the image. */
static void make_env(struct strlist *env, const struct image_job *job,
                     const struct host_setup *setup, const char *suite)
{
    static const char *const proxies[] = {"http_proxy", "https_proxy", "no_proxy"};
    for (size_t i = 0; i < ARRAY_COUNT(proxies); i++) {
        const char *value = proxy_env_get(job->env, proxies[i]);
        if (value)
            env_set(env, proxies[i], value);
    }
    if (setup->apt_proxy && !env_get(env, "http_proxy"))
        env_set(env, "http_proxy", setup->apt_proxy);
    env_set(env, "PATH", SYSTEM_PATH);
    env_set(env, "BRIG_APT_KEYRING", KEYRING);
    installer_env(env, job, setup, suite);
}

static bool install(const struct image_job *job, const struct recipe *recipe,
                    const struct scratch *scratch, const char *dir, struct error *error)
{
    AUTO_HOST_SETUP struct host_setup setup = {0};
    AUTO_STRLIST struct strlist env = {0};
    host_setup_load(&setup, job->call->locations->state_dir, job->env);
    make_env(&env, job, &setup, recipe->suite);

    AUTO_STRLIST struct strlist argv = {0};
    AUTO_FREE char *mmdebstrap = find_mmdebstrap(job, error);
    AUTO_FREE char *packages = strlist_join(&recipe->packages, ",");
    if (!mmdebstrap || !copy_ca_bundle(setup.ca_bundle, dir, error) ||
        !layers_command(&argv, "install", error))
        return false;
    STRLIST_ADD(&argv, dir, "/bin/sh", "-c", spec_find("recipes/bootstrap.sh")->text, "bootstrap",
                mmdebstrap, recipe->suite, packages);

    /* With the lock, it is not swept from under an installer that is still dying. */
    struct child_spec spec = {
        .argv = &argv, .env = &env, .extra_fds = &scratch->lock, .extra_fd_count = 1};
    CLEANUP(child_result_clear) struct child_result result = {0};
    installer_watch(&spec, job);
    return child_run(&spec, &result, error) && installer_check(&result, error);
}

bool bootstrap_image(const struct image_job *job, const struct recipe *recipe, const char *id,
                     struct error *error)
{
    progress_say(job->progress, PROGRESS_STEP,
                 "building the Debian %s base, which all images share", recipe->suite);
    AUTO_SCRATCH struct scratch scratch = {0};
    AUTO_FREE char *dir = NULL;
    if (!scratch_open(&scratch, job, error) || !(dir = scratch_make_dir(&scratch, "layer", error)))
        return false;
    if (!install(job, recipe, &scratch, dir, error))
        return error_wrap(error, "mmdebstrap could not install Debian %s", recipe->suite);

    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    AUTO_FREE char *reference = text_printf("suite:%s", recipe->suite);
    json_set_string(record, "reference", reference);
    json_set_bool(record, "built", true);
    json_push(json_set(record, "layers", json_new(JSON_ARRAY)), json_new_string(id));
    return layers_add(job->store, &scratch, dir, id, error) &&
           image_save(job->store, id, record, error);
}

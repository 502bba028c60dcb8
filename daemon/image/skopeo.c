#include "daemon/image/skopeo.h"

#include "common/child.h"
#include "common/digest.h"
#include "common/env.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/image/host_setup.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST_SIZE_MAX (4 * MIB)

enum {
    RESOLVE_TIMEOUT_MS = 2 * 60 * 1000
};

/* Without XDG_RUNTIME_DIR, skopeo looks for logins in /run/containers, and fails outright where
 * root's podman has closed that. The user's own podman keeps them in one of the other places. */
static void find_logins(struct strlist *env, const char *state_dir)
{
    static const char *const places[] = {"/run/user/", "/tmp/podman-run-", "/tmp/storage-run-"};
    AUTO_FREE char *usual = text_printf("/run/containers/%u/auth.json", geteuid());

    if (env_get(env, "XDG_RUNTIME_DIR") || access(usual, R_OK) == 0)
        return;
    env_set(env, "XDG_RUNTIME_DIR", state_dir); /* it has none, so those in the home are used */

    for (size_t i = ARRAY_COUNT(places); i-- > 0;) {
        AUTO_FREE char *dir = text_printf("%s%u", places[i], geteuid());
        AUTO_FREE char *logins = path_join(dir, "containers/auth.json");
        struct stat status;

        if (lstat(dir, &status) == 0 && status.st_uid == geteuid() && access(logins, R_OK) == 0)
            env_set(env, "XDG_RUNTIME_DIR", dir);
    }
}

void skopeo_env(struct strlist *env, const struct image_job *job)
{
    host_setup_registry_env(env, job->env);
    find_logins(env, job->call->locations->state_dir);
}

bool skopeo_command(struct strlist *argv, const struct image_job *job,
                    const struct reference *reference, const char *temp_dir, const char *command,
                    struct error *error)
{
    char *program = program_find("skopeo", "skopeo", job->env, error);
    if (!program)
        return false;
    strlist_take(argv, program);
    if (temp_dir)
        STRLIST_ADD(argv, "--tmpdir", temp_dir);
    strlist_add(argv, command);

    /* As for Docker, a registry on this machine may speak plain HTTP. */
    if (reference->on_loopback)
        strlist_add(argv, "--tls-verify=false");
    return true;
}

/* skopeo's last line is time="…" level=fatal msg="Error parsing image name \"…\": REASON". */
static bool explain(const char *said, struct error *error)
{
    const char *reason = strstr(said, "level=fatal");
    const char *after_name = reason ? strstr(reason, "\\\": ") : NULL;
    AUTO_FREE char *text = text_trim(text_copy(after_name ? after_name + strlen("\\\": ") : said));
    AUTO_BUFFER struct buffer plain = {0};
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && c[1] == '"')
            buffer_add_char(&plain, *++c);
        else if (*c != '"')
            buffer_add_char(&plain, *c);
    }
    return error_set(error, ERROR_UNAVAILABLE, "%s", buffer_text(&plain));
}

char *skopeo_resolve(const struct image_job *job, const struct reference *reference,
                     struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    if (!skopeo_command(&argv, job, reference, NULL, "inspect", error))
        return NULL;
    strlist_add(&argv, "--raw");
    strlist_printf(&argv, "docker://%s", reference->name);
    skopeo_env(&env, job);

    struct child_spec spec = {.argv = &argv,
                              .env = &env,
                              .cwd = "/",
                              .timeout_ms = RESOLVE_TIMEOUT_MS,
                              .output_max = MANIFEST_SIZE_MAX,
                              .is_cancelled = image_job_is_abandoned,
                              .context = (void *)job};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!child_run(&spec, &result, error) ||
        (result.status != 0 && !explain(buffer_text(&result.err), error))) {
        error_wrap(error, "cannot look up %s", reference->name);
        return NULL;
    }
    struct digest digest = digest_of(buffer_text(&result.out), result.out.length);
    return text_printf("sha256:%s", digest.hex);
}

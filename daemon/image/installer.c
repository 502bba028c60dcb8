#include "daemon/image/installer.h"

#include "common/env.h"
#include "common/text.h"

#include <string.h>

enum {
    BUILD_TIMEOUT_MS = 60 * 60 * 1000,
    QUOTED_LINES = 12,
};

static void add_sources(struct buffer *sources, const struct strlist *env, const char *suite)
{
    AUTO_FREE char *archive = NULL;
    AUTO_FREE char *security = NULL;
    host_setup_debian_mirrors(env, &archive, &security);
    if (archive)
        buffer_printf(sources, "deb %s %s main", archive, suite);
    if (archive && security)
        buffer_printf(sources, "\ndeb %s %s-security main", security, suite);
}

void installer_env(struct strlist *env, const struct image_job *job, const struct host_setup *setup,
                   const char *suite)
{
    AUTO_BUFFER struct buffer sources = {0};
    if (suite)
        add_sources(&sources, job->env, suite);
    AUTO_FREE char *options = strlist_join(&setup->apt_options, "\n");
    env_set(env, "BRIG_APT_SOURCES", buffer_text(&sources));
    env_set(env, "BRIG_APT_OPTIONS", options);
    env_set(env, "BRIG_NPM_REGISTRY", setup->npm_registry ? setup->npm_registry : "");
}

static void show_line(void *context, const char *line)
{
    /* These say nothing of how far a build has come. An error still quotes them. */
    static const char *const chatter[] = {"(Reading database",    "Preparing to unpack",
                                          "Selecting previously", "I: ",
                                          "W: Unable to read",    "debconf:"};
    for (size_t i = 0; i < ARRAY_COUNT(chatter); i++) {
        if (text_after(line, chatter[i]))
            return;
    }
    const struct image_job *job = context;
    int length = (int)strcspn(line, "\r");
    if (length > 0)
        progress_say(job->progress, PROGRESS_DETAIL, "%.*s", length, line);
}

void installer_watch(struct child_spec *spec, const struct image_job *job)
{
    spec->timeout_ms = BUILD_TIMEOUT_MS;
    spec->on_line = show_line;
    spec->is_cancelled = image_job_is_abandoned;
    spec->context = (void *)job;
}

/* corepack does not say why a request failed. */
static bool may_be_distrust(const char *output)
{
    return strstr(output, "ertificate") || strstr(output, "_CERT") ||
           strstr(output, "Error when performing the request");
}

bool installer_check(const struct child_result *result, struct error *error)
{
    if (result->status == 0)
        return true;
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_BUFFER struct buffer tail = {0};
    strlist_split(&lines, buffer_text(&result->err), "\r\n");
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count;
         i++)
        buffer_printf(&tail, "\n    %s", lines.items[i]);
    if (may_be_distrust(buffer_text(&result->err)))
        buffer_add_text(&tail, "\nbehind a proxy that has a certificate authority of its own, set "
                               "SSL_CERT_FILE to a bundle that holds it");
    return error_set(error, ERROR_FAILED, "it ended with status %d%s%s", result->status,
                     tail.length ? ", after these lines:" : "", buffer_text(&tail));
}

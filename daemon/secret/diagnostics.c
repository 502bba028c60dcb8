/* What is missing or amiss in a command's credentials. */
#include "common/clock.h"
#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/secret/grants.h"

#include <fcntl.h>
#include <string.h>

/* The command that supplies a secret, and the profile's hint, as a new string. */
static char *remedy_for(const struct profile *profile, const struct profile_secret *secret)
{
    return text_printf("`brig secret %s%s %s`%s%s", secret->source_count ? "import " : "create",
                       secret->source_count ? profile->name : "", secret->name,
                       secret->hint ? "; " : "", secret->hint ? secret->hint : "");
}

/* The missing secrets of one kind, as a new string; NULL when there are none. An optional one has
 * its remedy only if the profile's author took the trouble to write a hint. */
static char *list_missing(const struct credentials *credentials, bool required)
{
    const struct profile *profile = credentials->request.profile;
    AUTO_STRLIST struct strlist entries = {0};
    for (size_t i = 0; i < credentials->missing.count; i++) {
        const struct profile_secret *secret =
            profile_find_secret(profile, credentials->missing.items[i]);
        if (secret->required != required)
            continue;
        AUTO_FREE char *remedy = remedy_for(profile, secret);
        if (!credentials->lookup.failure.code && (required || secret->hint))
            strlist_printf(&entries, "%s (%s)", secret->name, remedy);
        else
            strlist_add(&entries, secret->name);
    }
    return entries.count ? strlist_join(&entries, ", ") : NULL;
}

bool grants_check_required(const struct credentials *credentials, struct error *error)
{
    AUTO_FREE char *missing = list_missing(credentials, true);
    if (!missing)
        return true;
    const char *profile = credentials->request.profile->name;
    const struct error *failure = &credentials->lookup.failure;
    if (failure->code)
        return error_set(error, failure->code, "%s needs the secret %s, but %s", profile, missing,
                         failure->message);
    return error_set(error, ERROR_NOT_FOUND, "%s needs what is not stored: %s", profile, missing);
}

/* Having no keyring is a way of life; one that is locked or frozen is a surprise. */
static void report_optional(const struct credentials *credentials)
{
    AUTO_FREE char *missing = list_missing(credentials, false);
    if (!missing)
        return;
    const struct progress *progress = credentials->request.call->progress;
    const struct error *failure = &credentials->lookup.failure;
    if (!failure->code)
        progress_say(progress, PROGRESS_NOTE, "optional secrets not stored: %s", missing);
    else if (failure->code == ERROR_UNAVAILABLE)
        progress_say(progress, PROGRESS_NOTE, "no keyring here, so no stored logins");
    else
        WARN(credentials, "going without %s, since %s", missing, failure->message);
}

bool grant_has_expired(const struct grant *grant)
{
    return grant->secret && grant->secret->expires_ms &&
           grant->secret->expires_ms < clock_wall_ms();
}

static void warn_of_expired(const struct credentials *credentials)
{
    for (size_t i = 0; i < credentials->grant_count; i++) {
        const struct grant *grant = &credentials->grants[i];
        if (!grant_has_expired(grant))
            continue;
        AUTO_FREE char *date = clock_format_utc(grant->secret->expires_ms);
        WARN(credentials,
             "the secret %s expired at %.10s %.5s UTC; if the agent cannot renew it, log in again "
             "and run `brig secret %s %s`",
             grant->secret->name, date, strchr(date, 'T') + 1,
             grant->kind == GRANT_FILE ? "save" : "import", credentials->request.profile->name);
    }
}

static void warn_of_stale_files(const struct credentials *credentials)
{
    const struct credential_request *request = &credentials->request;
    const struct strlist *paths = &request->profile->stale_credential_files;
    if (!paths->count || !request->plan->workspace)
        return;

    AUTO_CLOSE int workspace = open(request->plan->workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; workspace >= 0 && i < paths->count; i++) {
        AUTO_ERROR struct error absent = {0};
        struct stat status;
        if (confined_stat(workspace, paths->items[i], &status, &absent) && status.st_size > 0)
            WARN(credentials, "%s/%s is a login left on disk, which brig does not use; delete it",
                 request->plan->workspace, paths->items[i]);
    }
}

static void warn_of_unset(const struct credentials *credentials)
{
    for (size_t i = 0; i < credentials->referenced.count; i++) {
        const char *name = credentials->referenced.items[i];
        bool given = false;
        for (size_t j = 0; j < credentials->grant_count; j++)
            given |= text_equal(credentials->grants[j].name, name);
        if (!given)
            WARN(credentials, "%s refers to %s; set it in the project's .env or your environment",
                 credentials->host_files.count == 1 ? credentials->host_files.items[0].name
                                                    : "one of the profile's hostFiles",
                 name);
    }
}

bool grants_check(const struct credentials *credentials, struct error *error)
{
    if (!grants_check_required(credentials, error))
        return false;

    if (credentials->asked_store)
        warn_of_expired(credentials);
    if (credentials->occasion == CREDENTIALS_FOR_BOOT)
        report_optional(credentials);
    if (credentials->occasion != CREDENTIALS_FOR_EXEC) {
        warn_of_unset(credentials);
        warn_of_stale_files(credentials);
    }
    return true;
}

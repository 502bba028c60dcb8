#include "daemon/ops/doctor/ops.h"

#include "common/program.h"
#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/ops/doctor/trial_boot.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/store.h"

#include <sys/statvfs.h>

#define FREE_SPACE_MIN (2048 * MIB) /* the base image and one agent */

static bool check_settings(const struct call *call, struct buffer *finding, struct error *error)
{
    AUTO_SETTINGS struct settings settings;
    buffer_add_text(finding, "your variables and settings file are valid");
    return sandbox_settings(call, NULL, &settings, error);
}

static bool check_profiles(const struct call *call, struct buffer *finding, struct error *error)
{
    CLEANUP(catalog_listing_clear) struct catalog_listing listing = {0};
    AUTO_FREE char *dir = call_profile_dir(call, error);
    if (!dir || !catalog_list(call->services->catalog, dir, &listing, error))
        return false;
    buffer_printf(finding, "%zu profiles", listing.count);
    return listing.problem_count == 0 ||
           error_set(error, ERROR_INVALID, "%s\n$ brig profile edit %s",
                     listing.problems[0].message, listing.problems[0].name);
}

static bool check_disk(const struct call *call, struct buffer *finding, struct error *error)
{
    const char *dir = call->locations->state_dir;
    struct statvfs disk;
    if (statvfs(dir, &disk) < 0)
        return error_errno(error, "cannot measure %s", dir);
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    AUTO_FREE char *size = text_size(free_bytes);
    buffer_printf(finding, "%s free for %s", size, dir);
    return free_bytes >= FREE_SPACE_MIN ||
           error_set(error, ERROR_LIMIT, "only %s\n$ brig image prune", finding->data);
}

static bool check_secrets(const struct call *call, struct buffer *finding, struct error *error)
{
    AUTO_SETTINGS struct settings settings;
    if (!sandbox_settings(call, NULL, &settings, error))
        return false;
    struct store store = store_for(call, &settings);
    CLEANUP(secret_list_clear) struct secret_list secrets = {0};
    AUTO_FREE char *description = store.backend->describe(&store);
    buffer_add_text(finding, description);
    return store.backend->list(&store, &secrets, error);
}

static bool has_program(const char *name, const struct strlist *env)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *path = program_find(name, NULL, env, &absent);
    return path != NULL;
}

/* What installs a package on this host, or NULL. */
static const char *find_installer(const struct strlist *env)
{
    static const char *const installers[][2] = {
        {"apt-get", "sudo apt-get install"},
        {"dnf", "sudo dnf install"},
        {"pacman", "sudo pacman -S"},
        {"zypper", "sudo zypper install"},
        {"brew", "brew install"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(installers); i++)
        if (has_program(installers[i][0], env))
            return installers[i][1];
    return NULL;
}

static bool check_programs(const struct call *call, struct buffer *finding, struct error *error)
{
    static const struct {
        const char *name, *use, *otherwise;
    } programs[] = {
        {"git", "projects and your commit identity", ""},
        {"skopeo", "--image", ""},
        {"cosign", "checking an image's signature",
         "\nor, where there is no such package, see https://github.com/sigstore/cosign"},
    };
    const char *installer = find_installer(&call->request->env);
    AUTO_STRLIST struct strlist missing = {0};
    for (size_t i = 0; i < ARRAY_COUNT(programs); i++) {
        const char *name = programs[i].name;
        buffer_printf(finding, "%s%s", i > 0 ? ", " : "", name);
        if (has_program(name, &call->request->env))
            continue;
        strlist_printf(&missing, "%s is missing, and is needed for %s", name, programs[i].use);
        if (installer)
            strlist_printf(&missing, "$ %s %s%s", installer, name, programs[i].otherwise);
    }
    AUTO_FREE char *lines = strlist_join(&missing, "\n");
    return missing.count == 0 || error_set(error, ERROR_UNAVAILABLE, "%s", lines);
}

static const struct check {
    const char *name;
    bool is_essential; /* its failure ends the checks; only some features need the others */
    bool (*run)(const struct call *call, struct buffer *finding, struct error *error);
} checks[] = {
    {"settings", true, check_settings},  {"profiles", false, check_profiles},
    {"disk", false, check_disk},         {"secrets", false, check_secrets},
    {"programs", false, check_programs}, {"sandbox", true, trial_run},
};

static bool run_doctor(struct call *call, struct error *error)
{
    (void)error;
    bool is_healthy = true;
    struct json *results = json_set(call->reply, "checks", json_new(JSON_ARRAY));
    for (const struct check *check = checks; is_healthy && check < checks + ARRAY_COUNT(checks);
         check++) {
        AUTO_ERROR struct error problem = {0};
        AUTO_BUFFER struct buffer finding = {0};
        progress_say(call->progress, PROGRESS_DETAIL, "checking: %s", check->name);
        bool passed = check->run(call, &finding, &problem);
        is_healthy &= passed || !check->is_essential;

        struct json *result = json_push(results, json_new(JSON_OBJECT));
        json_set_string(result, "check", check->name);
        json_set_string(result, "status",
                        passed                ? "ok"
                        : check->is_essential ? "failed"
                                              : "warning");
        json_set_string(result, "finding", passed ? finding.data : problem.message);
    }
    json_set_bool(call->reply, "healthy", is_healthy);
    return true;
}

static const struct field doctor_returns[] = {
    {"checks", FIELD_OBJECTS, true,
     "Each with check, status (ok, warning or failed) and finding. A line of a finding that starts "
     "with \"$ \" is a command that mends it."},
    {"healthy", FIELD_BOOL, true, "Whether none has failed."},
    {0},
};

const struct op doctor_ops[] = {
    {"doctor", "Checks the host, and boots a throw-away sandbox.", 0, NULL, doctor_returns,
     run_doctor},
    {0},
};

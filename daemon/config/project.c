#include "daemon/config/project.h"

#include "common/confined.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/call/call.h"
#include "daemon/config/boundary.h"
#include "daemon/config/project_record.h"
#include "daemon/config/settings.h"
#include "daemon/lib/yaml.h"

#include <fcntl.h>
#include <unistd.h>

#define PROJECT_FILE_MAX (64 * KIB)

void project_free(struct project *project)
{
    if (!project)
        return;
    memory_release(&project->root);
    memory_release(&project->suffix);
    memory_release(&project->file);
    memory_release(&project->digest);
    json_free(project->document);
    memory_release(&project);
}

/* Adds {digest, document, trusted} if there is a file. The digest is of the very bytes that are
 * parsed, so what is trusted is what applies. */
static bool read_file(struct json *facts, const char *state_dir, const char *root,
                      struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_CLOSE int root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        error_errno(error, "cannot open it");
    if (root_fd < 0 || !confined_read(root_fd, PROJECT_FILE, PROJECT_FILE_MAX, &text, error))
        return error_forgive(error, ERROR_NOT_FOUND) || error_wrap(error, "%s", root);

    AUTO_FREE char *file = path_join(root, PROJECT_FILE);
    struct json *document = yaml_parse(buffer_text(&text), text.length, error);
    if (!document)
        return error_wrap(error, "%s", file);
    json_add(facts, "document", document);
    if (!json_is(document, JSON_OBJECT) && !json_is(document, JSON_NULL))
        return error_set(error, ERROR_INVALID, "%s must hold settings as lines of `key: value`",
                         file);

    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *record = project_record_read(state_dir, root, &ignored);
    struct digest digest = digest_of(buffer_text(&text), text.length);
    json_set_string(facts, "digest", digest.hex);
    json_set_bool(facts, "trusted", text_equal(json_get_string(record, "trusted"), digest.hex));
    return true;
}

struct project *project_open(struct file_cache *cache, const char *state_dir, const char *root,
                             struct error *error)
{
    AUTO_FREE char *file = path_join(root, PROJECT_FILE);
    AUTO_FREE char *record = project_record_path(state_dir, root);
    const struct file_stamp stamps[] = {file_stamp_of(file), file_stamp_of(record)};
    AUTO_JSON struct json *facts = file_cache_get(cache, root, stamps, ARRAY_COUNT(stamps));
    if (!facts) {
        AUTO_FREE char *suffix = project_suffix_of(root);
        facts = json_new(JSON_OBJECT);
        json_set_string(facts, "suffix", suffix);
        if (!read_file(facts, state_dir, root, error))
            return NULL;
        file_cache_put(cache, root, stamps, ARRAY_COUNT(stamps), facts);
    }

    struct json *document = json_take(facts, "document");
    struct project *project = memory_new(sizeof *project);
    *project = (struct project){
        .root = text_copy(root),
        .suffix = text_copy(json_get_string(facts, "suffix")),
        .file = document ? STEAL(file) : NULL,
        .digest = text_copy(json_get_string(facts, "digest")),
        .document = document,
        .trusted = json_get_bool(facts, "trusted"),
    };
    return project;
}

bool project_check_root(const struct call *call, const char *root, struct error *error)
{
    AUTO_FREE char *profile_dir = call_profile_dir(call, error);
    return profile_dir && boundary_check(root, "project", call->locations, profile_dir, error);
}

/* Someone else's file, or one in a directory such as /tmp, makes no project. */
static bool has_project_file(const struct call *call, const char *dir)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *file = path_join(dir, PROJECT_FILE);
    struct stat status;
    return lstat(file, &status) == 0 && (status.st_uid == geteuid() || geteuid() == 0) &&
           project_check_root(call, dir, &ignored);
}

static bool is_recorded(const struct call *call, const char *dir)
{
    AUTO_FREE char *record = project_record_path(call->locations->state_dir, dir);
    return access(record, F_OK) == 0;
}

static void go_up(char **dir)
{
    AUTO_FREE char *old = *dir;
    *dir = path_parent(old);
}

/* The outermost file marks the project, unless the user has made a project of a nearer directory.
 * Otherwise a guest could shed a project's limits by leaving a file in a subdirectory. */
char *project_marked_root(const struct call *call, const char *start)
{
    AUTO_FREE char *dir = text_copy(start);
    AUTO_FREE char *root = NULL;
    for (; !text_equal(dir, "/") && !text_equal(dir, call->locations->home); go_up(&dir)) {
        if (!has_project_file(call, dir))
            continue;
        memory_release(&root);
        root = text_copy(dir);
        if (is_recorded(call, dir))
            break;
    }
    return STEAL(root);
}

static bool find_root(const struct call *call, const struct settings *settings, char **root,
                      struct error *error)
{
    bool here = settings_on(settings, SETTING_HERE);
    *root = text_copy(settings_text(settings, SETTING_PROJECT));
    if (*root)
        return true;
    /* Naming a workspace, or switching `here` off, asks for a sandbox that is no project's. */
    if (!here && (settings_chosen(settings, SETTING_HERE) ||
                  settings->values[SETTING_WORKSPACE].source == SOURCE_FLAG))
        return true;
    if (!call->request->cwd)
        return !here || error_set(error, ERROR_USAGE, "`here` needs the request to have a `cwd`");

    AUTO_FREE char *cwd = path_resolve(call->request->cwd, NULL, NULL, error);
    if (!cwd)
        return false;
    *root = project_marked_root(call, cwd);
    if (!*root && here)
        *root = STEAL(cwd);
    return true;
}

bool project_find(struct file_cache *cache, const struct call *call,
                  const struct settings *settings, struct project **project, struct error *error)
{
    AUTO_FREE char *root = NULL;
    *project = NULL;
    if (!find_root(call, settings, &root, error))
        return false;
    if (root && project_check_root(call, root, error))
        *project = project_open(cache, call->locations->state_dir, root, error);
    return !root || *project;
}

bool project_shares_home(const struct settings *settings)
{
    return text_equal(settings_text(settings, SETTING_HOME), "shared");
}

bool project_shares_caches(const struct settings *settings)
{
    return text_equal(settings_text(settings, SETTING_HOME), "hybrid");
}

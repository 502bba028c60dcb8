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
#include <pthread.h>
#include <unistd.h>

enum {
    CACHE_SIZE = 64
};
#define PROJECT_FILE_MAX (64 * KIB)

struct cached_project {
    struct project *project;
    struct file_stamp file, record;
};

struct projects {
    pthread_mutex_t lock;
    struct cached_project cache[CACHE_SIZE];
    size_t next; /* the slot to take for a project that has none */
};

struct projects *projects_new(void)
{
    struct projects *projects = memory_new(sizeof *projects);
    pthread_mutex_init(&projects->lock, NULL);
    return projects;
}

void projects_free(struct projects *projects)
{
    if (!projects)
        return;
    for (size_t i = 0; i < CACHE_SIZE; i++)
        project_free(projects->cache[i].project);
    pthread_mutex_destroy(&projects->lock);
    memory_release(&projects);
}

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

static struct project *project_copy(const struct project *project)
{
    struct project *copy = memory_new(sizeof *copy);
    *copy = (struct project){
        .root = text_copy(project->root),
        .suffix = text_copy(project->suffix),
        .file = text_copy(project->file),
        .digest = text_copy(project->digest),
        .document = project->document ? json_copy(project->document) : NULL,
        .trusted = project->trusted,
    };
    return copy;
}

static struct cached_project *find_slot(struct projects *projects, const char *root)
{
    for (size_t i = 0; i < CACHE_SIZE; i++)
        if (projects->cache[i].project && text_equal(projects->cache[i].project->root, root))
            return &projects->cache[i];
    return NULL;
}

static struct project *recall(struct projects *projects, const char *root,
                              const struct cached_project *now)
{
    pthread_mutex_lock(&projects->lock);
    const struct cached_project *slot = find_slot(projects, root);
    bool is_fresh = slot && file_stamp_equal(&slot->file, &now->file) &&
                    file_stamp_equal(&slot->record, &now->record);
    struct project *project = is_fresh ? project_copy(slot->project) : NULL;
    pthread_mutex_unlock(&projects->lock);
    return project;
}

static void remember(struct projects *projects, const struct cached_project *now)
{
    pthread_mutex_lock(&projects->lock);
    struct cached_project *slot = find_slot(projects, now->project->root);
    if (!slot)
        slot = &projects->cache[projects->next++ % CACHE_SIZE];
    project_free(slot->project);
    *slot = (struct cached_project){project_copy(now->project), now->file, now->record};
    pthread_mutex_unlock(&projects->lock);
}

/* The digest is of the very bytes that are parsed, so what is trusted is what applies. */
static bool read_file(struct project *project, const char *state_dir, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_CLOSE int root_fd = open(project->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        error_errno(error, "cannot open it");
    if (root_fd < 0 || !confined_read(root_fd, PROJECT_FILE, PROJECT_FILE_MAX, &text, error))
        return error_forgive(error, ERROR_NOT_FOUND) || error_wrap(error, "%s", project->root);

    project->file = path_join(project->root, PROJECT_FILE);
    project->digest = text_copy(digest_of(buffer_text(&text), text.length).hex);
    project->document = yaml_parse(buffer_text(&text), text.length, error);
    if (!project->document)
        return error_wrap(error, "%s", project->file);
    if (!json_is(project->document, JSON_OBJECT) && !json_is(project->document, JSON_NULL))
        return error_set(error, ERROR_INVALID, "%s must hold settings as lines of `key: value`",
                         project->file);

    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *record = project_record_read(state_dir, project->root, &ignored);
    project->trusted = text_equal(json_get_string(record, "trusted"), project->digest);
    return true;
}

struct project *project_open(struct projects *projects, const char *state_dir, const char *root,
                             struct error *error)
{
    AUTO_FREE char *file = path_join(root, PROJECT_FILE);
    AUTO_FREE char *record = project_record_path(state_dir, root);
    struct cached_project now = {NULL, file_stamp_of(file), file_stamp_of(record)};
    now.project = recall(projects, root, &now);
    if (now.project)
        return now.project;

    now.project = memory_new(sizeof *now.project);
    now.project->root = text_copy(root);
    now.project->suffix = project_suffix_of(root);
    if (!read_file(now.project, state_dir, error)) {
        project_free(now.project);
        return NULL;
    }
    remember(projects, &now);
    return now.project;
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

bool project_find(struct projects *projects, const struct call *call,
                  const struct settings *settings, struct project **project, struct error *error)
{
    AUTO_FREE char *root = NULL;
    *project = NULL;
    if (!find_root(call, settings, &root, error))
        return false;
    if (root && project_check_root(call, root, error))
        *project = project_open(projects, call->locations->state_dir, root, error);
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

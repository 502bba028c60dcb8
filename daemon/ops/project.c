#include "daemon/config/project.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/config/project_record.h"
#include "daemon/ops/tables.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/sandbox.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char project_template[] =
    "# This directory is a brig project: here and below, `brig run AGENT` works on it.\n"
    "\n"
    "# These size or tighten the sandbox, so they apply to whoever has this file.\n"
    "# mem: 4096\n"
    "# cpus: 4\n"
    "# review: true\n"
    "# egress: locked\n"
    "# exclude: [data/, \"*.sqlite\"]\n"
    "\n"
    "# Any other setting applies only after `brig trust`, and until the file changes.\n"
    "# mount: [../library:ro]\n"
    "# expose: [.env.test]\n"
    "# allow_host: [registry.example.com]\n";

static void project_release(struct project **project)
{
    project_free(*project);
}

#define AUTO_PROJECT CLEANUP(project_release)

/* The directory that the request names, or else its own. */
static char *named_dir(const struct call *call, struct error *error)
{
    const char *dir = json_get_string(call->request->body, "dir");
    return path_resolve(dir ? dir : ".", call->request->cwd, call->locations->home, error);
}

static bool project_init(struct call *call, struct error *error)
{
    AUTO_FREE char *root = named_dir(call, error);
    if (!root || !project_check_root(call, root, error))
        return false;
    AUTO_FREE char *file = path_join(root, PROJECT_FILE);
    AUTO_CLOSE int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0) {
        error_errno(error, "cannot write %s", file);
        if (error->code == ERROR_EXISTS)
            error_set(error, ERROR_EXISTS, "%s exists already; edit it, or `brig trust` it", file);
        return false;
    }
    if (!fd_write_all(fd, project_template, strlen(project_template), error)) {
        unlink(file);
        return error_wrap(error, "%s", file);
    }
    json_set_string(call->reply, "file", file);
    return project_record_write(call->locations->state_dir, root, NULL, error);
}

static struct project *find_with_file(const struct call *call, struct error *error)
{
    AUTO_FREE char *dir = named_dir(call, error);
    if (!dir)
        return NULL;
    AUTO_FREE char *marked =
        json_get(call->request->body, "dir") ? NULL : project_marked_root(call, dir);
    const char *root = marked ? marked : dir;
    AUTO_PROJECT struct project *project =
        project_check_root(call, root, error)
            ? project_open(call->services->projects, call->locations->state_dir, root, error)
            : NULL;
    if (project && !project->file)
        error_set(error, ERROR_NOT_FOUND, "%s has no " PROJECT_FILE "; `brig init` writes one",
                  root);
    return project && project->file ? STEAL(project) : NULL;
}

/* Replies with the file's settings, once it is clear that all of them would be accepted. */
static bool describe(const struct call *call, const struct project *project, struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};
    AUTO_STRLIST struct strlist widening = {0};
    struct project untrusted = *project;
    untrusted.trusted = false;
    if (!sandbox_settings(call, NULL, &settings, error))
        return false;
    AUTO_JSON struct json *harmless = project_settings(&untrusted, &settings, &widening, error);
    if (!harmless || !settings_apply(&settings, project->document, SOURCE_PROJECT_FILE,
                                     project->root, call->locations->home, error))
        return error_wrap(error, "%s", project->file);

    json_set_string(call->reply, "file", project->file);
    json_set_string(call->reply, "digest", project->digest);
    json_set_bool(call->reply, "trusted", project->trusted);
    struct json *entries = json_set(call->reply, "needsTrust", json_new(JSON_OBJECT));
    for (size_t i = 0; i < json_count(project->document); i++) {
        const struct json *entry = project->document->items[i];
        if (!json_get(harmless, entry->key))
            json_set(entries, entry->key, json_copy(entry));
    }
    return true;
}

static bool project_show(struct call *call, struct error *error)
{
    AUTO_PROJECT struct project *project = find_with_file(call, error);
    return project && describe(call, project, error);
}

static bool project_trust(struct call *call, struct error *error)
{
    AUTO_PROJECT struct project *project = find_with_file(call, error);
    if (!project || !describe(call, project, error))
        return false;
    if (!text_equal(json_get_string(call->request->body, "digest"), project->digest))
        return error_set(error, ERROR_REFUSED, "%s has changed since it was shown; look again",
                         project->file);
    if (!project_record_write(call->locations->state_dir, project->root, project->digest, error))
        return false;
    json_set_bool(call->reply, "trusted", true);

    struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "action", "trust");
    json_set_string(details, "subject", project->file);
    json_set_string(details, "digest", project->digest);
    receipts_record(call->services->receipts, call->progress, "policy", NULL, details);
    return true;
}

static struct json *describe_record(const struct call *call, const struct json *record)
{
    AUTO_ERROR struct error unread = {0};
    const char *root = json_get_string(record, "root");
    AUTO_PROJECT struct project *project =
        project_open(call->services->projects, call->locations->state_dir, root, &unread);
    AUTO_FREE char *inode = text_printf("%ju", (uintmax_t)file_stamp_of(root).inode);
    bool is_missing = text_equal(inode, "0");
    const char *mismatch = unread.message;
    if (!text_equal(inode, json_get_string(record, "inode")))
        mismatch = "another directory has taken its place";
    else if (project && !project->trusted && json_get(record, "trusted"))
        mismatch = "its " PROJECT_FILE " is no longer the one that you trusted";

    struct json *entry = json_new(JSON_OBJECT);
    json_set_string(entry, "root", root);
    json_set_string(entry, "state", is_missing ? "missing" : mismatch ? "mismatched" : "ok");
    json_set_string(entry, "reason", is_missing ? NULL : mismatch);
    json_set_bool(entry, "hasFile", project && project->file);
    json_set_bool(entry, "trusted", project && project->trusted);
    return entry;
}

static bool project_list(struct call *call, struct error *error)
{
    AUTO_JSON struct json *records = project_record_list(call->locations->state_dir, error);
    if (!records)
        return false;
    struct json *projects = json_set(call->reply, "projects", json_new(JSON_ARRAY));
    for (size_t i = 0; i < records->count; i++)
        json_push(projects, describe_record(call, records->items[i]));
    return true;
}

static bool project_remove(struct call *call, struct error *error)
{
    const char *state_dir = call->locations->state_dir;
    AUTO_FREE char *root = named_dir(call, error);
    if (!root)
        return false;
    AUTO_FREE char *record = project_record_path(state_dir, root);
    if (access(record, F_OK) < 0)
        return error_set(error, ERROR_NOT_FOUND, "%s is not a project; `brig projects` lists them",
                         root);
    json_set_string(call->reply, "root", root);
    return project_record_remove(state_dir, root, error);
}

#define DIR_FIELD                                                                    \
    {                                                                                \
        "dir", FIELD_STRING, false, "The project's directory, if not the request's." \
    }

static const struct field dir_fields[] = {DIR_FIELD, {0}};

static const struct field init_returns[] = {
    {"file", FIELD_STRING, true, "The file that was written."},
    {0},
};

static const struct field trust_fields[] = {
    DIR_FIELD,
    {"digest", FIELD_STRING, true, "The digest that project.show gave."},
    {0},
};

static const struct field show_returns[] = {
    {"file", FIELD_STRING, true, "The project's " PROJECT_FILE "."},
    {"digest", FIELD_STRING, true, "The SHA-256 of its contents."},
    {"trusted", FIELD_BOOL, true, "Whether the user has accepted them."},
    {"needsTrust", FIELD_OBJECT, true, "Its entries that apply only then."},
    {0},
};

static const struct field list_returns[] = {
    {"projects", FIELD_OBJECTS, true, "Each has root, state, reason, hasFile and trusted."},
    {0},
};

static const struct field remove_returns[] = {
    {"root", FIELD_STRING, true, "The project's directory."},
    {0},
};

const struct op project_ops[] = {
    {"project.init", "Writes a " PROJECT_FILE ".", 0, dir_fields, init_returns, project_init},
    {"project.show", "Says what trusting a project's file would allow.", 0, dir_fields,
     show_returns, project_show},
    {"project.trust", "Accepts the present contents of a project's file.", 0, trust_fields,
     show_returns, project_trust},
    {"project.ls", "Lists the projects that brig has seen.", 0, NULL, list_returns, project_list},
    {"project.rm", "Forgets a project, and any trust in its file.", 0, dir_fields, remove_returns,
     project_remove},
    {0},
};

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/config/profile_export.h"
#include "daemon/config/profile_rules.h"
#include "daemon/home/config_push.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/areas.h"

#include <fcntl.h>
#include <unistd.h>

static struct json *describe(const struct catalog *catalog, const struct profile *profile)
{
    static const char *const kinds[] = {
        [PROFILE_AGENT] = "agent", [PROFILE_SHELL] = "shell", [PROFILE_GUI] = "gui"};
    const char *source = catalog_built_in(catalog, profile->name) ? "override" : "file";

    struct json *object = json_new(JSON_OBJECT);
    json_set_string(object, "name", profile->name);
    json_add(object, "aliases", json_new_strings(&profile->aliases));
    json_set_string(object, "kind", kinds[profile->kind]);
    json_set_string(object, "desc", profile->description);
    json_set_string(object, "source", profile->path ? source : "built-in");
    json_set_string(object, "path", profile->path);
    json_set_bool(object, "unpublished", profile->unpublished);
    return object;
}

static bool run_ls(struct call *call, struct error *error)
{
    struct catalog *catalog = call->services->catalog;
    AUTO_FREE char *dir = call_profile_dir(call, error);
    CLEANUP(catalog_listing_clear) struct catalog_listing listing = {0};
    if (!dir || !catalog_list(catalog, dir, &listing, error))
        return false;

    json_set_string(call->reply, "dir", dir);
    struct json *profiles = json_add(call->reply, "profiles", json_new(JSON_ARRAY));
    for (size_t i = 0; i < listing.count; i++)
        json_push(profiles, describe(catalog, listing.profiles[i]));

    struct json *problems = json_add(call->reply, "problems", json_new(JSON_ARRAY));
    for (size_t i = 0; i < listing.problem_count; i++) {
        struct json *problem = json_push(problems, json_new(JSON_OBJECT));
        json_set_string(problem, "name", listing.problems[i].name);
        json_set_string(problem, "path", listing.problems[i].path);
        json_set_string(problem, "message", listing.problems[i].message);
    }
    return true;
}

/* Sets `path` to the user's file for a name or alias, or to NULL when there is none. */
static bool find_file(const struct call *call, const char *dir, const char *name, char **path,
                      struct error *error)
{
    AUTO_STRLIST struct strlist paths = {0};
    if (!catalog_files_of(call->services->catalog, dir, name, &paths, error))
        return false;
    if (paths.count > 1)
        return error_set(error, ERROR_INVALID,
                         "both %s and %s are named \"%s\"; delete one of them", paths.items[0],
                         paths.items[1], name);
    *path = paths.count ? text_copy(paths.items[0]) : NULL;
    return true;
}

/* A profile that is a link, as into a repository of dotfiles, stays one. */
static bool write_through(const char *path, const struct buffer *text, struct error *error)
{
    AUTO_FREE char *real = path_resolve(path, NULL, NULL, error);
    if (!real)
        return false;
    struct stat status;
    mode_t mode = stat(real, &status) == 0 ? status.st_mode & 0777 : 0644;
    AUTO_FREE char *dir = path_parent(real);
    return file_make_dirs(dir, 0700, error) &&
           file_replace(AT_FDCWD, real, text, mode, FILE_DURABLE, error);
}

static bool save_new(struct call *call, const char *dir, const char *name,
                     const struct buffer *text, struct error *error)
{
    bool is_json = text_after(buffer_text(text), "{");
    AUTO_FREE char *path = text_printf("%s/%s.%s", dir, name, is_json ? "json" : "yaml");
    struct stat status;
    if (lstat(path, &status) == 0)
        return error_set(error, ERROR_EXISTS,
                         "%s holds a profile of another name; rename that file", path);
    json_set_string(call->reply, "path", path);
    return write_through(path, text, error);
}

static bool keep_backup(struct call *call, const char *path, const struct buffer *text,
                        struct error *error)
{
    AUTO_BUFFER struct buffer old = {0};
    if (!file_read(path, PROFILE_SIZE_MAX, &old, error))
        return false;
    if (buffer_equal(&old, text))
        return true;
    AUTO_FREE char *backup = text_printf("%s.bak", path);
    json_set_string(call->reply, "backup", backup);
    return file_replace(AT_FDCWD, backup, &old, 0600, FILE_DURABLE, error);
}

/* Writes over `existing`, or with NULL makes a file. */
static bool save(struct call *call, const char *dir, const char *name, const char *existing,
                 const struct buffer *text, struct error *error)
{
    json_set_string(call->reply, "name", name);
    json_set_bool(call->reply, "overrides", catalog_built_in(call->services->catalog, name));
    if (!existing)
        return save_new(call, dir, name, text, error);
    json_set_string(call->reply, "path", existing);
    return write_through(existing, text, error);
}

/* As find_file, but a file that has `name` only as an alias is another profile's. */
static bool find_own_file(const struct call *call, const char *dir, const char *name, char **path,
                          struct error *error)
{
    CLEANUP(catalog_listing_clear) struct catalog_listing listing = {0};
    if (!catalog_list(call->services->catalog, dir, &listing, error))
        return false;
    bool is_name = false;
    for (size_t i = 0; i < listing.count; i++)
        is_name |= text_equal(listing.profiles[i]->name, name);
    for (size_t i = 0; i < listing.problem_count; i++)
        is_name |= text_equal(listing.problems[i].name, name);
    return !is_name || find_file(call, dir, name, path, error);
}

static bool save_copy(struct call *call, const char *dir, const char *name,
                      const struct buffer *text, struct error *error)
{
    AUTO_FREE char *existing = NULL;
    if (!find_own_file(call, dir, name, &existing, error))
        return false;
    if (existing && !json_get_bool(call->request->body, "force"))
        return error_set(error, ERROR_EXISTS, "%s is already the profile %s; --force replaces it",
                         existing, name);
    return save(call, dir, name, existing, text, error);
}

static void reply_text(struct call *call, const struct buffer *text)
{
    json_add(call->reply, "text", json_new_scalar(JSON_STRING, buffer_text(text), text->length));
}

static bool run_export(struct call *call, struct error *error)
{
    const struct json *body = call->request->body;
    const char *name = json_get_string(body, "saveAs");
    if (name && !rule_profile_name(name, error))
        return error_set(error, ERROR_USAGE, "%s; to write a file elsewhere, redirect the output",
                         error->message);
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_PROFILE const struct profile *profile =
        dir ? catalog_find(call->services->catalog, dir, call->request->agent, error) : NULL;
    if (!profile)
        return false;

    AUTO_BUFFER struct buffer text = {0};
    export_profile(profile, name ? name : profile->name,
                   json_get_bool(body, "asJson") ? EXPORT_JSON : EXPORT_YAML, &text);
    if (name)
        return save_copy(call, dir, name, &text, error);
    reply_text(call, &text);
    return true;
}

/* A file is given as it is, even a broken one, since that is the one that most needs editing. */
static bool run_read(struct call *call, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_FREE char *path = NULL;
    if (!dir || !find_file(call, dir, call->request->agent, &path, error))
        return false;
    if (!path)
        return run_export(call, error);

    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(path, PROFILE_SIZE_MAX, &text, error))
        return false;
    json_set_string(call->reply, "path", path);
    reply_text(call, &text);
    return true;
}

static const struct profile *parse_request(const struct call *call, struct error *error)
{
    const struct json *text = json_get(call->request->body, "text");
    return profile_parse(text->text, text->length, NULL, error);
}

static bool run_import(struct call *call, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_PROFILE const struct profile *profile = dir ? parse_request(call, error) : NULL;
    AUTO_FREE char *existing = NULL;
    if (!profile || !find_own_file(call, dir, profile->name, &existing, error))
        return false;
    return (!existing || keep_backup(call, existing, &profile->text, error)) &&
           save(call, dir, profile->name, existing, &profile->text, error);
}

static bool run_write(struct call *call, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_PROFILE const struct profile *profile = dir ? parse_request(call, error) : NULL;
    AUTO_FREE char *edited = NULL;
    AUTO_FREE char *holder = NULL;
    if (!profile || !find_file(call, dir, call->request->agent, &edited, error) ||
        !find_own_file(call, dir, profile->name, &holder, error))
        return false;
    if (holder && !text_equal(holder, edited))
        return error_set(error, ERROR_EXISTS, "%s is already the profile %s; choose another name",
                         holder, profile->name);
    return save(call, dir, profile->name, edited, &profile->text, error);
}

static bool run_rm(struct call *call, struct error *error)
{
    const char *name = call->request->agent;
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_FREE char *path = NULL;
    if (!dir || !find_file(call, dir, name, &path, error))
        return false;
    if (path) {
        json_set_string(call->reply, "path", path);
        return unlink(path) == 0 || error_errno(error, "cannot delete %s", path);
    }
    AUTO_PROFILE const struct profile *profile =
        catalog_find(call->services->catalog, dir, name, error);
    return profile && error_set(error, ERROR_REFUSED,
                                "%s is built in, and no file of yours overrides it", profile->name);
}

static bool run_push(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    if (!sandbox_open(&sandbox, call, error))
        return false;

    const struct home home = areas_home(&sandbox);
    return push_config(&home, error);
}

static bool run_schema(struct call *call, struct error *error)
{
    (void)error;
    json_add(call->reply, "schema", export_schema());
    return true;
}

static const struct field text_fields[] = {
    {"text", FIELD_BYTES, true, "a profile, as YAML or JSON"},
    {0},
};

static const struct field result_fields[] = {
    {"text", FIELD_BYTES, false, "the profile, unless it was saved"},
    {"name", FIELD_STRING, false, "the name that it was saved under"},
    {"path", FIELD_STRING, false, "its file"},
    {"overrides", FIELD_BOOL, false, "whether it takes the place of a built-in"},
    {"backup", FIELD_STRING, false, "where the file that it replaced is kept"},
    {0},
};

const struct op profile_ops[] = {
    {
        .name = "profile.ls",
        .summary = "List the profiles, and the files that cannot be used",
        .returns =
            (const struct field[]){
                {"dir", FIELD_STRING, true, "the profile directory"},
                {"profiles", FIELD_OBJECTS, true,
                 "each has name, aliases, kind, desc, source, path and unpublished"},
                {"problems", FIELD_OBJECTS, true, "each has name, path and message"},
                {0},
            },
        .run = run_ls,
    },
    {
        .name = "profile.export",
        .summary = "Give a profile's text, or save a copy of it",
        .traits = OP_NEEDS_AGENT,
        .fields =
            (const struct field[]){
                {"saveAs", FIELD_STRING, false, "the copy's name"},
                {"force", FIELD_BOOL, false, "replace a profile of that name"},
                {"asJson", FIELD_BOOL, false, "JSON in place of YAML"},
                {0},
            },
        .returns = result_fields,
        .run = run_export,
    },
    {
        .name = "profile.import",
        .summary = "Check a profile and store it as it is",
        .fields = text_fields,
        .returns = result_fields,
        .run = run_import,
    },
    {
        .name = "profile.read",
        .summary = "Give a profile's text for editing, even if it is broken",
        .traits = OP_NEEDS_AGENT,
        .returns = result_fields,
        .run = run_read,
    },
    {
        .name = "profile.write",
        .summary = "Check an edited profile and store it in place of the one that was read",
        .traits = OP_NEEDS_AGENT,
        .fields = text_fields,
        .returns = result_fields,
        .run = run_write,
    },
    {
        .name = "profile.rm",
        .summary = "Delete a profile's file",
        .traits = OP_NEEDS_AGENT,
        .returns = result_fields,
        .run = run_rm,
    },
    {
        .name = "profile.schema",
        .summary = "Give the JSON Schema of a profile file",
        .returns = (const struct field[]){{"schema", FIELD_OBJECT, true, "the schema"}, {0}},
        .run = run_schema,
    },
    {
        .name = "config.push",
        .summary = "Copy the user's configuration of an agent into its workspace, sending a line "
                   "{path, outcome} for each file",
        .traits = OP_NEEDS_AGENT,
        .fields =
            (const struct field[]){
                {"dryRun", FIELD_BOOL, false, "copy nothing"},
                {"includeMemory", FIELD_BOOL, false, "also what the agent has remembered"},
                {0},
            },
        .returns =
            (const struct field[]){
                {"workspace", FIELD_STRING, true, "where it went"},
                {"copied", FIELD_INT, true, "how many files differed"},
                {"unchanged", FIELD_INT, true, "how many did not"},
                {0},
            },
        .run = run_push,
    },
    {0},
};

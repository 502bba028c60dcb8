#include "daemon/home/config_push.h"

#include "common/confined.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/patterns.h"
#include "daemon/files/rules.h"
#include "daemon/files/safe_git.h"
#include "daemon/home/seed.h"
#include "daemon/home/skills.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define FILE_SIZE_MAX (64 * MIB)

struct push {
    const struct home *home;
    bool dry_run;
    char *host_dir;
    const char *guest_dir; /* relative to the home */
    int home_fd;           /* -1 in a dry run that finds no workspace */
    struct layout layout;
    struct matcher *matcher;
    struct rules *rules;
    const struct config_path *entry; /* the one being copied */
    int64_t copied, unchanged;
};

static void push_clear(struct push *push)
{
    rules_free(push->rules);
    matcher_release(&push->matcher);
    AUTO_ERROR struct error ignored = {0};
    if (push->layout.scratch_dir)
        file_remove_tree(AT_FDCWD, push->layout.scratch_dir, &ignored);
    layout_clear(&push->layout);
    fd_close(&push->home_fd);
    free(push->host_dir);
}

static bool leave_out(const struct push *push, const char *path, const char *why)
{
    progress_say(push->home->call->progress, PROGRESS_WARNING, "left out %s/%s: %s", push->host_dir,
                 path, why);
    return true;
}

/* An agent's records of its plugins name them by absolute paths, with links resolved or not. */
static void move_paths(const struct push *push, struct buffer *json_text)
{
    if (strlen(buffer_text(json_text)) != json_text->length)
        return;
    const char *home = env_get(&push->home->call->request->env, "HOME");
    AUTO_FREE char *unresolved = text_printf("\"%s/%s/", home, push->guest_dir);
    AUTO_FREE char *resolved = text_printf("\"%s/", push->host_dir);
    AUTO_FREE char *guest = text_printf("\"%s/%s/", push->home->plan->guest_home, push->guest_dir);
    AUTO_FREE char *half = text_replace(buffer_text(json_text), unresolved, guest);
    AUTO_FREE char *moved = text_replace(half, resolved, guest);
    buffer_truncate(json_text, 0);
    buffer_add_text(json_text, moved);
}

/* Replaces the host's text with the guest's document, plus the host's members of those keys. */
static bool merge_keys(const struct strlist *keys, const struct buffer *guest, struct buffer *text,
                       struct error *error)
{
    AUTO_JSON struct json *from = json_parse(buffer_text(text), text->length, error);
    if (!from)
        return false;
    AUTO_JSON struct json *to =
        guest->length ? json_parse(guest->data, guest->length, error) : json_new(JSON_OBJECT);
    if (!json_is(to, JSON_OBJECT))
        return error_set(error, ERROR_INVALID, "the sandbox's own is not a JSON object");

    bool changed = false;
    for (size_t i = 0; i < keys->count; i++) {
        const struct json *value = json_get(from, keys->items[i]);
        if (value && !json_equal(value, json_get(to, keys->items[i]))) {
            json_set(to, keys->items[i], json_copy(value));
            changed = true;
        }
    }
    buffer_wipe(text);
    if (changed)
        json_write_pretty(to, text);
    else
        buffer_add(text, guest->data, guest->length);
    return true;
}

static bool push_file(struct push *push, int dir_fd, const char *name, const char *path,
                      mode_t mode, struct error *error)
{
    AUTO_FREE char *destination = path_join(push->guest_dir, path);
    AUTO_BUFFER struct buffer old = {0};
    bool exists =
        push->home_fd >= 0 && confined_read(push->home_fd, destination, FILE_SIZE_MAX, &old, error);
    if (error->code && !error_forgive(error, ERROR_NOT_FOUND))
        return error_wrap(error, "%s", push->home->plan->workspace);

    const struct strlist *keys = &push->entry->keys;
    AUTO_BUFFER struct buffer text = {0};
    AUTO_ERROR struct error problem = {0};
    if (!confined_read(dir_fd, name, FILE_SIZE_MAX, &text, &problem) ||
        (keys->count && !merge_keys(keys, &old, &text, &problem)))
        return leave_out(push, path, problem.message);
    if (text_ends_with(path, ".json"))
        move_paths(push, &text);
    if ((exists || keys->count) && buffer_equal(&old, &text)) {
        push->unchanged++;
        return true;
    }
    if (!push->dry_run &&
        !confined_replace(push->home_fd, destination, &text, (mode & 0755) | 0600, error))
        return error_wrap(error, "%s", push->home->plan->workspace);

    push->copied++;
    struct json *line = json_new(JSON_OBJECT);
    json_set_string(line, "path", destination);
    json_set_string(line, "outcome", exists ? "replace" : "add");
    return call_send(push->home->call, line) ||
           error_set(error, ERROR_FAILED, "the client has gone");
}

static bool push_top(struct push *push, const char *dir, const char *path, bool holds_links,
                     struct error *error);

static bool push_node(struct push *push, int dir_fd, const char *name, const char *path,
                      const char *links_from, struct error *error);

/* With `links_from`, the directory's absolute path, the links that are directly in it are followed.
 * Deeper ones are a plugin's own, and whoever published that must not choose host files. */
static bool push_dir(struct push *push, int parent_fd, const char *name, const char *path,
                     const char *links_from, struct error *error)
{
    AUTO_CLOSE int dir_fd = confined_open_dir(parent_fd, name, false, error);
    AUTO_STRLIST struct strlist names = {0};
    if (dir_fd < 0 || !relative_check_depth(path, error) || !file_list(dir_fd, ".", &names, error))
        return false;

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *child = path_join(path, names.items[i]);
        /* A repository's configuration may hold a token, and its history anything. */
        if (text_equal(names.items[i], ".git"))
            continue;
        if (links_from ? !push_top(push, links_from, child, false, error)
                       : !push_node(push, dir_fd, names.items[i], child, NULL, error))
            return false;
    }
    return true;
}

static bool push_node(struct push *push, int dir_fd, const char *name, const char *path,
                      const char *links_from, struct error *error)
{
    struct stat status;
    bool is_secret;
    if (!confined_stat(dir_fd, name, &status, error) ||
        !rules_match(push->rules, RULES_SECRET, path, status.st_mode, &is_secret, error))
        return false;
    if (is_secret || (S_ISREG(status.st_mode) && rules_match_content(push->rules, dir_fd, name)))
        return leave_out(push, path, "it looks like a credential");
    if (S_ISDIR(status.st_mode))
        return push_dir(push, dir_fd, name, path, links_from, error);
    if (S_ISREG(status.st_mode))
        return push_file(push, dir_fd, name, path, status.st_mode, error);
    return leave_out(push, path, "it is a link or a special file");
}

/* For an entry of `dir` that the user may have linked in from elsewhere. */
static bool push_top(struct push *push, const char *dir, const char *path, bool holds_links,
                     struct error *error)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_FREE char *source = skills_locate(dir, path_base(path), &problem);
    AUTO_CLOSE int parent_fd = source ? skills_open_parent(source, &problem) : -1;
    if (parent_fd < 0)
        return problem.code == ERROR_NOT_FOUND || leave_out(push, path, problem.message);
    return push_node(push, parent_fd, path_base(source), path, holds_links ? source : NULL, error);
}

/* Pushes what `pattern` matches below `path`; a `*` stays within one name. */
static bool push_matches(struct push *push, const char *path, const char *pattern,
                         struct error *error)
{
    AUTO_FREE char *part = text_slice(pattern, strcspn(pattern, "/"));
    const char *rest = pattern + strlen(part);
    AUTO_FREE char *dir = *path ? path_join(push->host_dir, path) : text_copy(push->host_dir);
    AUTO_STRLIST struct strlist names = {0};
    AUTO_ERROR struct error not_a_directory = {0};
    file_list(AT_FDCWD, dir, &names, &not_a_directory);

    for (size_t i = 0; i < names.count; i++) {
        if (fnmatch(part, names.items[i], FNM_PERIOD) != 0)
            continue;
        AUTO_FREE char *child = relative_join(path, names.items[i]);
        if (*rest ? !push_matches(push, child, rest + 1, error)
                  : !push_top(push, dir, child, true, error))
            return false;
    }
    return true;
}

/* What counts as a credential is what a project hides. */
static bool open_source(struct push *push, struct error *error)
{
    const struct request *request = push->home->call->request;
    const char *written = push->home->profile->host_config_dir;
    push->guest_dir = text_after(written, "~/");
    push->host_dir = path_resolve(written, NULL, env_get(&request->env, "HOME"), error);
    if (!push->host_dir)
        return false;
    AUTO_CLOSE int root_fd = open(push->host_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return error_errno(error, "there is nothing to push: cannot open %s", push->host_dir);

    push->layout.patterns = patterns_load(error);
    push->layout.git = safe_git_find(&request->env, error);
    if (!push->layout.patterns || !push->layout.git)
        return false;
    push->layout.scratch_dir = text_printf("%s/push-%s", push->home->call->locations->state_dir,
                                           push->home->plan->sandbox);
    push->matcher = matcher_new(push->layout.git, push->layout.scratch_dir);
    struct tree tree = {.kind = TREE_FILES, .source = push->host_dir};
    push->rules = rules_new(&push->layout, &tree, root_fd, push->matcher, error);
    return push->rules != NULL;
}

/* The seeds go first, since a file that is pushed would keep its seed from being written. */
static bool open_destination(struct push *push, struct error *error)
{
    const char *workspace = push->home->plan->workspace;
    if (!push->dry_run && (!file_make_dirs(workspace, 0700, error) ||
                           !seed_workspace(push->home->profile, workspace, error)))
        return false;
    push->home_fd = open(workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return push->home_fd >= 0 || (push->dry_run && errno == ENOENT) ||
           error_errno(error, "cannot open %s", workspace);
}

bool push_config(const struct home *home, struct error *error)
{
    const struct call *call = home->call;
    const struct json *body = call->request->body;
    CLEANUP(push_clear) struct push push = {.home = home, .home_fd = -1};
    push.dry_run = json_get_bool(body, "dryRun");

    const struct profile *profile = home->profile;
    if (!profile->config_path_count)
        return error_set(error, ERROR_UNSUPPORTED, "the profile %s has no \"configPaths\" to push",
                         profile->name);
    if (!open_source(&push, error) || !open_destination(&push, error))
        return false;

    for (size_t i = 0; i < profile->config_path_count; i++) {
        push.entry = &profile->config_paths[i];
        if ((!push.entry->memory || json_get_bool(body, "includeMemory")) &&
            !push_matches(&push, "", push.entry->path, error))
            return false;
    }
    json_set_string(call->reply, "workspace", home->plan->workspace);
    json_set_int(call->reply, "copied", push.copied);
    json_set_int(call->reply, "unchanged", push.unchanged);
    return true;
}

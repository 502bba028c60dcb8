/* The repository's configuration may be a guest's work. `git config --list` acts on none of it: it
 * runs no hook, filter, pager or monitor. The most that such a file can do is include something
 * endless, which the deadline and the output limit cut short. */
#include "daemon/home/git_env_host.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/safe_git.h"
#include "daemon/home/git_env.h"
#include "daemon/lib/yaml.h"

#include <string.h>

#define GIT_OUTPUT_MAX (1 * MIB)

enum {
    GIT_TIMEOUT_MS = 3000,
    FACT_LENGTH_MAX = 1024,
    WATCHED_MAX = 64,
    TIMESTAMP_STEP_MS = 10, /* file times advance by the kernel's tick */
};

static const char *const fact_keys[GIT_FACT_COUNT] = {
    [GIT_USER_NAME] = "user.name",           [GIT_USER_EMAIL] = "user.email",
    [GIT_AUTHOR_NAME] = "author.name",       [GIT_AUTHOR_EMAIL] = "author.email",
    [GIT_COMMITTER_NAME] = "committer.name", [GIT_COMMITTER_EMAIL] = "committer.email",
    [GIT_GITHUB_USER] = "github.user",
};

/* All that git gets of the caller's environment. */
static const char *const git_variables[] = {
    "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_*", "GIT_DIR", "GIT_COMMON_DIR", "SUDO_UID", NULL,
};

void git_facts_clear(struct git_facts *facts)
{
    for (size_t i = 0; i < GIT_FACT_COUNT; i++)
        memory_release(&facts->values[i]);
}

/* The top of the repository that holds `cwd`, or "/". All of its directories share one answer. */
static char *find_top(const char *cwd)
{
    char *dir = text_copy(cwd ? cwd : "/");
    while (strlen(dir) > 1) {
        struct stat status;
        AUTO_FREE char *marker = path_join(dir, ".git");
        if (lstat(marker, &status) == 0)
            break;
        AUTO_FREE char *child = dir;
        dir = path_parent(child);
    }
    return dir;
}

/* What git has been asked, and what is known so far. */
struct listing {
    const struct strlist *env;
    const char *top;
    struct json *facts;    /* by git's name for each */
    struct strlist *files; /* whatever could change the facts, whether it exists or not */
    bool depends_on_branch;
    bool has_worktree_config;
};

/* Adds `path`, which starts at `dir` unless it is absolute or starts with `~/`. */
static void watch(struct listing *listing, const char *dir, const char *path)
{
    if (!path || !dir || listing->files->count > WATCHED_MAX)
        return;
    const char *below_home = text_after(path, "~/");
    const char *home = env_get(listing->env, "HOME");
    AUTO_FREE char *whole = below_home && home ? path_join(home, below_home)
                            : path[0] == '/'   ? text_copy(path)
                                               : path_join(dir, path);
    strlist_add_unique(listing->files, whole);
}

static void watch_usual_files(struct listing *listing)
{
    const struct strlist *env = listing->env;
    const char *top = listing->top;
    const char *config_home = env_get(env, "XDG_CONFIG_HOME");
    const char *system = env_get(env, "GIT_CONFIG_SYSTEM");
    watch(listing, top, system ? system : "/etc/gitconfig");
    watch(listing, top, env_get(env, "GIT_CONFIG_GLOBAL"));
    watch(listing, top, "~/.gitconfig");
    watch(listing, config_home ? config_home : top,
          config_home ? "git/config" : "~/.config/git/config");
    watch(listing, top, ".git/config");
}

static void take_variable(struct listing *listing, const char *origin, const char *key,
                          const char *value)
{
    const char *file = text_after(origin, "file:");
    watch(listing, listing->top, file);

    listing->depends_on_branch |= text_after(key, "includeif.onbranch:") != NULL;
    listing->has_worktree_config |= text_equal(key, "extensions.worktreeconfig");
    if (text_after(key, "include") && text_ends_with(key, ".path")) {
        AUTO_FREE char *whole =
            file && file[0] == '/' ? text_copy(file) : path_join(listing->top, file ? file : ".");
        AUTO_FREE char *dir = path_parent(whole);
        watch(listing, dir, value);
    }

    bool is_usable = *value && strlen(value) <= FACT_LENGTH_MAX;
    for (size_t i = 0; i < GIT_FACT_COUNT; i++)
        if (text_equal(key, fact_keys[i]))
            json_set(listing->facts, key, json_new_string(is_usable ? value : NULL));
}

/* The output is ORIGIN NUL KEY LF VALUE NUL for each variable, later ones overriding earlier. */
static void take_listing(struct listing *listing, const struct buffer *output)
{
    AUTO_STRLIST struct strlist pieces = {0};
    git_split_output(output, &pieces);
    for (size_t i = 0; i + 1 < pieces.count; i += 2) {
        const char *entry = pieces.items[i + 1];
        size_t length = strcspn(entry, "\n");
        AUTO_FREE char *key = text_slice(entry, length);
        take_variable(listing, pieces.items[i], key, entry[length] ? entry + length + 1 : "");
    }
}

static bool run_git(const char *git, const struct listing *listing, const char *const *words,
                    struct buffer *output, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, git, "--no-pager");
    strlist_add_array(&argv, words);
    struct child_spec spec = {
        .argv = &argv,
        .env = listing->env,
        .cwd = listing->top,
        .timeout_ms = GIT_TIMEOUT_MS,
        .output_max = GIT_OUTPUT_MAX,
    };
    return child_check(&spec, output, error);
}

static bool list_config(const char *git, struct listing *listing, struct error *error)
{
    static const char *const list[] = {"config", "--list", "--null", "--show-origin", NULL};
    static const char *const find_dir[] = {"rev-parse", "--absolute-git-dir", NULL};

    CLEANUP(buffer_wipe) struct buffer output = {0}; /* a remote's URL may hold a token */
    if (!run_git(git, listing, list, &output, error))
        return false;
    take_listing(listing, &output);

    AUTO_BUFFER struct buffer git_dir = {0};
    AUTO_ERROR struct error no_repository = {0};
    if ((listing->depends_on_branch || listing->has_worktree_config) &&
        run_git(git, listing, find_dir, &git_dir, &no_repository) && git_dir.length > 0) {
        buffer_truncate(&git_dir, git_dir.length - 1);
        watch(listing, git_dir.data, "HEAD");
        watch(listing, git_dir.data, "config.worktree");
    }
    return true;
}

/* False after a failure, whose answer is not to be kept: nothing would tell when it is over. */
static bool make_answer(const struct git_question *question, struct listing *listing)
{
    watch_usual_files(listing);

    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *git = safe_git_find(question->env, &error);
    if (!git || list_config(git, listing, &error))
        return true;
    progress_say(question->progress, PROGRESS_WARNING,
                 "cannot read git's configuration in %s, so the commit identity may differ: %s",
                 listing->top, error.message);
    if (!text_equal(listing->top, "/")) {
        listing->top = "/";
        list_config(git, listing, &error);
    }
    return false;
}

/* Which files git read is known only afterwards, so the cache has two entries: the files, and the
 * facts that hold until one of them changes. */
static struct json *recall(struct file_cache *cache, const char *key, const char *files_key)
{
    struct file_stamp stamps[WATCHED_MAX];
    AUTO_JSON struct json *files = file_cache_get(cache, files_key, NULL, 0);
    if (!files)
        return NULL;
    for (size_t i = 0; i < files->count; i++)
        stamps[i] = file_stamp_of(files->items[i]->text);
    return file_cache_get(cache, key, stamps, files->count);
}

/* Keeps nothing if a file may have changed while git was reading it. */
static void keep(struct file_cache *cache, const char *key, const char *files_key,
                 const struct listing *listing, int64_t asked_ms)
{
    struct file_stamp stamps[WATCHED_MAX];
    if (listing->files->count > WATCHED_MAX)
        return;
    for (size_t i = 0; i < listing->files->count; i++) {
        stamps[i] = file_stamp_of(listing->files->items[i]);
        int64_t changed_ms = stamps[i].changed_ns / 1000000;
        if (changed_ms >= asked_ms - TIMESTAMP_STEP_MS && changed_ms <= clock_wall_ms())
            return;
    }
    AUTO_JSON struct json *files = json_new_strings(listing->files);
    file_cache_put(cache, files_key, NULL, 0, files);
    file_cache_put(cache, key, stamps, files->count, listing->facts);
}

void git_host_ask(struct file_cache *cache, const struct git_question *question,
                  struct git_facts *facts)
{
    AUTO_STRLIST struct strlist env = {0};
    env_copy(&env, question->env, git_variables);
    bool has_git_dir = env_get(&env, "GIT_DIR") && question->cwd;
    AUTO_FREE char *top = has_git_dir ? text_copy(question->cwd) : find_top(question->cwd);

    /* At the top of a repository, `includeIf gitdir:` also matches the path as it was typed. */
    const char *typed = env_get(question->env, "PWD");
    env_set(&env, "PWD", typed && text_equal(top, question->cwd) ? typed : top);

    AUTO_FREE char *variables = strlist_join(&env, "\n");
    AUTO_FREE char *key = text_printf("git\n%s\n%s", top, variables);
    AUTO_FREE char *files_key = text_printf("files of %s", key);
    AUTO_JSON struct json *answer = recall(cache, key, files_key);
    if (!answer) {
        AUTO_STRLIST struct strlist files = {0};
        int64_t asked_ms = clock_wall_ms();
        answer = json_new(JSON_OBJECT);
        struct listing listing = {&env, top, answer, &files};
        if (make_answer(question, &listing))
            keep(cache, key, files_key, &listing, asked_ms);
    }
    for (size_t i = 0; i < GIT_FACT_COUNT; i++)
        facts->values[i] = text_copy(json_get_string(answer, fact_keys[i]));
}

static char *gh_hosts_path(const struct strlist *env)
{
    const char *dir;
    if ((dir = env_get(env, "GH_CONFIG_DIR")))
        return path_join(dir, "hosts.yml");
    if ((dir = env_get(env, "XDG_CONFIG_HOME")))
        return path_join(dir, "gh/hosts.yml");
    return (dir = env_get(env, "HOME")) ? path_join(dir, ".config/gh/hosts.yml") : NULL;
}

/* The file may hold tokens too, so only the names are kept. */
static struct json *read_gh_users(const char *path)
{
    AUTO_ERROR struct error unreadable = {0};
    AUTO_JSON struct json *hosts = yaml_read_file(path, &unreadable);
    struct json *users = json_new(JSON_OBJECT);
    for (size_t i = 0; json_is(hosts, JSON_OBJECT) && i < hosts->count; i++) {
        const struct json *user = json_get(hosts->items[i], "user");
        if (json_is(user, JSON_STRING) || json_is(user, JSON_NUMBER))
            json_set_string(users, hosts->items[i]->key, user->text);
    }
    return users;
}

char *git_host_gh_user(struct file_cache *cache, const struct strlist *env, const char *host)
{
    AUTO_FREE char *path = gh_hosts_path(env);
    if (!path)
        return NULL;
    struct file_stamp stamp = file_stamp_of(path);
    AUTO_JSON struct json *users = file_cache_get(cache, path, &stamp, 1);
    if (!users) {
        users = read_gh_users(path);
        file_cache_put(cache, path, &stamp, 1, users);
    }
    return text_copy(json_get_string(users, host));
}

#include "daemon/changes/commits.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/copy_files.h"
#include "daemon/changes/tips.h"
#include "daemon/files/entries.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    TIPS_MAX = 100,
    SUBJECTS_MAX = 20,
    BRANCH_NUMBER_MAX = 100,
    SHA1_HEX_LENGTH = 40,
    FETCH_TIMEOUT_MS = 10 * 60 * 1000,
};

#define BRANCHES "refs/heads/"

/* The two repositories of ours, side by side in the scratch directory. */
struct bridge {
    struct safe_git host;
    struct safe_git guest;
};

static void bridge_clear(struct bridge *bridge)
{
    safe_git_clear(&bridge->host);
    safe_git_clear(&bridge->guest);
}

static const char *repository_member(const struct review *review, const char *key)
{
    return json_get_string(json_get(review->state, "repository"), key);
}

static bool link_to_host(const struct safe_git *git, const char *host_git_dir, struct error *error)
{
    static const char *const shared[] = {"objects", "refs", "packed-refs", "shallow"};
    for (size_t i = 0; i < ARRAY_COUNT(shared); i++) {
        AUTO_FREE char *link = text_printf("%s/.git/%s", git->dir, shared[i]);
        AUTO_FREE char *target = path_join(host_git_dir, shared[i]);
        if (!file_remove_tree(AT_FDCWD, link, error))
            return false;
        if (symlink(target, link) < 0)
            return error_errno(error, "cannot link to %s", target);
    }
    return true;
}

/* Loose objects and packs alone: the rest, such as a list of alternates, would direct git. */
static bool list_objects(int objects_fd, struct strlist *paths, struct error *error)
{
    AUTO_STRLIST struct strlist dirs = {0};
    if (!file_list(objects_fd, ".", &dirs, error))
        return false;
    for (size_t i = 0; i < dirs.count; i++) {
        bool is_loose = fnmatch("[0-9a-f][0-9a-f]", dirs.items[i], 0) == 0;
        AUTO_ENTRIES struct entries entries = {0};
        AUTO_CLOSE int fd = entries_open_dir(objects_fd, dirs.items[i]);
        if (fd < 0 || !(is_loose || text_equal(dirs.items[i], "pack")))
            continue;
        if (!entries_read(&entries, fd, dirs.items[i], error))
            return false;
        for (size_t j = 0; j < entries.count; j++) {
            const char *name = entries.items[j].name;
            if (S_ISREG(entries.items[j].type) &&
                (is_loose || text_ends_with(name, ".pack") || text_ends_with(name, ".idx")))
                strlist_take(paths, relative_join(dirs.items[i], name));
        }
    }
    return true;
}

static bool take_objects(const struct review *review, const struct safe_git *git,
                         struct error *error)
{
    AUTO_FREE char *from = path_join(repository_member(review, "copy"), "objects");
    AUTO_FREE char *to = path_join(git->dir, ".git/objects");
    AUTO_CLOSE int to_fd = entries_open_dir(AT_FDCWD, to);
    if (to_fd < 0)
        return error_errno(error, "cannot open %s", to);
    AUTO_CLOSE int from_fd = confined_open_dir(review->dir_fd, from, false, error);
    AUTO_STRLIST struct strlist paths = {0};
    AUTO_BUFFER struct buffer alternates = {0};
    AUTO_FREE char *shallow = path_join(git->dir, ".git/shallow");
    buffer_add_text(&alternates, "../../../host/.git/objects\n");
    return from_fd >= 0 && list_objects(from_fd, &paths, error) &&
           copy_files(from_fd, to_fd, &paths, NULL, error) &&
           confined_replace(to_fd, "info/alternates", &alternates, 0600, error) &&
           (symlink("../../host/.git/shallow", shallow) == 0 ||
            error_errno(error, "cannot make %s", shallow));
}

/* `object` is any object's name, which tells the repository's hash function. */
static bool bridge_init(struct bridge *bridge, struct review *review, const char *object,
                        struct error *error)
{
    const struct safe_git *scratch = matcher_git(review->matcher, error);
    if (!scratch)
        return false;
    bool sha256 = strlen(object) > SHA1_HEX_LENGTH;
    AUTO_FREE char *host = path_join(scratch->dir, "host");
    AUTO_FREE char *guest = path_join(scratch->dir, "guest");
    return safe_git_init(&bridge->host, scratch->program, host, sha256, error) &&
           safe_git_init(&bridge->guest, scratch->program, guest, sha256, error) &&
           link_to_host(&bridge->host, repository_member(review, "host"), error) &&
           take_objects(review, &bridge->guest, error);
}

static bool run_git(const struct safe_git *git, const char *const *args, const struct buffer *input,
                    struct buffer *out, struct error *error)
{
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, git);
    strlist_add_array(&command.argv, args);
    command.spec.input = input;
    command.spec.timeout_ms = FETCH_TIMEOUT_MS;
    return child_check(&command.spec, out, error);
}

#define GIT(git, input, out, error, ...) \
    run_git((git), (const char *const[]){__VA_ARGS__, NULL}, (input), (out), (error))

static char *branch_for(const struct review *review, const char *ref)
{
    const char *name = text_equal(ref, "refs/stash") ? "stash" : text_after(ref, BRANCHES);
    return text_printf("brig/%s%s%s", review->place->name, name ? "-" : "", name ? name : "");
}

static bool is_work(const struct tip *tip, const struct strlist *known)
{
    return !sorted_has(known, tip->object) &&
           (text_equal(tip->name, "HEAD") || text_equal(tip->name, "refs/stash") ||
            text_after(tip->name, BRANCHES));
}

/* Adds the tip if it has commits that no known one leads to. It is known from then on. */
static bool add_commits(const struct review *review, const struct bridge *bridge,
                        const struct tip *tip, struct strlist *known, struct json *commits,
                        struct error *error)
{
    AUTO_BUFFER struct buffer input = {0};
    AUTO_BUFFER struct buffer out = {0};
    AUTO_STRLIST struct strlist subjects = {0};
    buffer_printf(&input, "%s\n", tip->object);
    for (size_t i = 0; i < known->count; i++)
        buffer_printf(&input, "^%s\n", known->items[i]);
    if (!GIT(&bridge->guest, &input, &out, error, "log", "--ignore-missing", "--stdin", "-z",
             "--format=%h %s"))
        return error_wrap(error, "cannot read the guest's %s", tip->name);
    git_split_output(&out, &subjects);
    sorted_add(known, tip->object);
    if (subjects.count == 0)
        return true;

    AUTO_FREE char *branch = branch_for(review, tip->name);
    struct json *entry = json_push(commits, json_new(JSON_OBJECT));
    json_set_string(entry, "ref", tip->name);
    json_set_string(entry, "object", tip->object);
    json_set_string(entry, "branch", branch);
    json_set_int(entry, "count", (int64_t)subjects.count);
    struct json *shown = json_set(entry, "subjects", json_new(JSON_ARRAY));
    for (size_t i = 0; i < subjects.count && i < SUBJECTS_MAX; i++)
        json_push(shown, json_new_string(subjects.items[i]));
    return true;
}

struct json *commits_list(struct review *review, struct error *error)
{
    AUTO_JSON struct json *commits = json_new(JSON_ARRAY);
    AUTO_TIPS struct tips tips = {0};
    AUTO_STRLIST struct strlist known = {0};
    CLEANUP(bridge_clear) struct bridge bridge = {0};
    const char *git_dir = repository_member(review, "copy");
    json_to_strings(json_get(review->state, "known"), &known);
    if (git_dir &&
        !tips_read(&tips, review->dir_fd, git_dir, repository_member(review, "head"), error))
        return NULL;

    for (size_t i = 0, count = 0; i < tips.count; i++) {
        const struct tip *tip = &tips.items[i];
        if (!is_work(tip, &known))
            continue;
        if (++count > TIPS_MAX) {
            error_set(error, ERROR_LIMIT, "the guest has more than %d new branches; delete some",
                      TIPS_MAX);
            return NULL;
        }
        if ((count == 1 && !bridge_init(&bridge, review, tip->object, error)) ||
            !add_commits(review, &bridge, tip, &known, commits, error))
            return NULL;
    }
    return STEAL(commits);
}

static bool names_branch(int git_fd, const char *head_file, const char *ref)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *line = text_printf("ref: %s\n", ref);
    return confined_read(git_fd, head_file, 8 * KIB, &text, &ignored) &&
           text_equal(buffer_text(&text), line);
}

static bool is_checked_out(const char *git_dir, const char *ref)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_STRLIST struct strlist worktrees = {0};
    AUTO_CLOSE int git_fd = entries_open_dir(AT_FDCWD, git_dir);
    bool is_out = names_branch(git_fd, "HEAD", ref);
    file_list(git_fd, "worktrees", &worktrees, &ignored);
    for (size_t i = 0; i < worktrees.count && !is_out; i++) {
        AUTO_FREE char *head_file = text_printf("worktrees/%s/HEAD", worktrees.items[i]);
        is_out = names_branch(git_fd, head_file, ref);
    }
    return is_out;
}

/* Leaves `is_moved` false for a branch that is not ours to move. */
static bool try_branch(const struct review *review, const struct bridge *bridge, const char *branch,
                       const char *object, bool *is_moved, struct error *error)
{
    AUTO_ERROR struct error no = {0};
    AUTO_BUFFER struct buffer out = {0};
    AUTO_FREE char *ref = text_printf(BRANCHES "%s", branch);
    GIT(&bridge->host, NULL, &out, &no, "rev-parse", "--quiet", "--verify", ref);
    AUTO_FREE char *old = text_trim(buffer_steal(&out));

    *is_moved = text_equal(old, object) ||
                (!is_checked_out(repository_member(review, "host"), ref) &&
                 (!*old ||
                  GIT(&bridge->host, NULL, NULL, &no, "merge-base", "--is-ancestor", old, object)));
    return !*is_moved || GIT(&bridge->host, NULL, NULL, error, "update-ref", ref, object, old);
}

static bool import(const struct review *review, const struct bridge *bridge, struct json *entry,
                   struct error *error)
{
    const char *object = json_get_string(entry, "object");
    if (!GIT(&bridge->guest, NULL, NULL, error, "update-ref", "refs/incoming", object) ||
        !GIT(&bridge->host, NULL, NULL, error, "-c", "fetch.fsckObjects=true", "-c", "gc.auto=0",
             "-c", "maintenance.auto=false", "fetch", "--quiet", "--no-tags",
             "--no-recurse-submodules", "../guest/.git", "refs/incoming"))
        return false;

    AUTO_FREE char *wanted = text_copy(json_get_string(entry, "branch"));
    for (int number = 1; number <= BRANCH_NUMBER_MAX; number++) {
        AUTO_FREE char *branch =
            number > 1 ? text_printf("%s-%d", wanted, number) : text_copy(wanted);
        bool is_moved;
        if (!try_branch(review, bridge, branch, object, &is_moved, error))
            return false;
        if (is_moved) {
            json_set_string(entry, "branch", branch);
            return true;
        }
    }
    return error_set(error, ERROR_LIMIT, "%d branches are named after %s; delete some",
                     BRANCH_NUMBER_MAX, wanted);
}

bool commits_import(struct review *review, struct json *commits, struct error *error)
{
    CLEANUP(bridge_clear) struct bridge bridge = {0};
    AUTO_STRLIST struct strlist known = {0};
    json_to_strings(json_get(review->state, "known"), &known);
    for (size_t i = 0; i < commits->count; i++) {
        const char *object = json_get_string(commits->items[i], "object");
        if ((i == 0 && !bridge_init(&bridge, review, object, error)) ||
            !import(review, &bridge, commits->items[i], error))
            return error_wrap(error, "cannot bring the guest's %s over",
                              json_get_string(commits->items[i], "ref"));
        sorted_add(&known, json_get_string(commits->items[i], "object"));
    }
    json_set(review->state, "known", json_new_strings(&known));
    return commits->count == 0 || review_save_state(review->place, review->state, error);
}

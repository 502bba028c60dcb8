#include "daemon/changes/review.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/view_layout.h"
#include "daemon/files/entries.h"
#include "daemon/files/stored.h"
#include "daemon/sandbox/sandbox.h"

#include <fcntl.h>
#include <string.h>

enum {
    REMOVE_TIMEOUT_MS = 10 * 60 * 1000
};

char *review_path(const struct target *target, const char *name)
{
    return text_printf("%s/review%s%s", target->instance.dir, *name ? "/" : "", name);
}

/* Not ERROR_NOT_FOUND, which would say that there is no work to lose. */
static int open_dir(int dir_fd, const char *path, const char *what, struct error *error)
{
    int fd = entries_open_dir(dir_fd, path);
    if (fd < 0) {
        error_errno(error, "cannot open %s %s", what, path);
        error->code = ERROR_FAILED;
    }
    return fd;
}

static bool open_dirs(struct review *review, struct error *error)
{
    AUTO_FREE char *dir = review_path(review->target, "");
    AUTO_FREE char *copy = review_path(review->target, REVIEW_COPY);
    review->dir_fd = open_dir(AT_FDCWD, dir, "the review", error);
    if (review->dir_fd >= 0)
        review->copy_fd = open_dir(AT_FDCWD, copy, "the private copy", error);
    if (review->copy_fd >= 0)
        review->host_fd = open_dir(AT_FDCWD, review->project, "the project", error);
    return review->host_fd >= 0;
}

static bool open_rules(struct review *review, struct error *error)
{
    struct layout *layout = &review->layout;
    layout->git = text_copy(json_get_string(review->state, "git"));
    layout->scratch_dir = view_scratch_dir(review->target);
    layout->patterns = view_patterns(error);
    json_to_strings(json_get(review->state, "excludes"), &layout->excludes);
    json_to_strings(json_get(review->state, "exposed"), &layout->exposed);
    const struct tree *tree = layout_add(layout, TREE_FILES, review->project, review->project);

    review->matcher = matcher_new(layout->git, layout->scratch_dir);
    review->ignores = (struct ignores){review->matcher, review->copy_fd};
    if (layout->patterns)
        review->rules = rules_new(layout, tree, review->host_fd, review->matcher, error);
    return review->rules != NULL;
}

bool review_open(struct review *review, const struct target *target, struct error *error)
{
    *review = (struct review){target, .dir_fd = -1, .copy_fd = -1, .host_fd = -1};
    AUTO_FREE char *state_file = review_path(target, REVIEW_STATE);
    review->state = stored_read(state_file, error);
    if (!review->state)
        return false;
    review->project = json_get_string(review->state, "project");
    if (!review->project || !json_get_string(review->state, "git"))
        return error_set(error, ERROR_INVALID, "%s is damaged", state_file);
    json_to_strings(json_get(review->state, "skipped"), &review->skipped);
    json_to_strings(json_get(review->state, "hidden"), &review->hidden);
    json_to_strings(json_get(review->state, "protected"), &review->protected);

    AUTO_FREE char *base_file = review_path(target, REVIEW_BASE);
    if (!base_load(&review->base, base_file, error))
        return error_set(error, ERROR_INVALID, "%s", error->message);
    return open_dirs(review, error) && open_rules(review, error);
}

void review_close(struct review *review)
{
    if (!review->target)
        return;
    ignores_clear(&review->ignores);
    rules_free(review->rules);
    matcher_release(&review->matcher);
    layout_clear(&review->layout);
    strlist_clear(&review->skipped);
    strlist_clear(&review->hidden);
    strlist_clear(&review->protected);
    base_clear(&review->base);
    fd_close(&review->dir_fd);
    fd_close(&review->copy_fd);
    fd_close(&review->host_fd);
    json_release(&review->state);
    *review = (struct review){0};
}

char *review_draft_name(const struct review *review)
{
    return text_printf(".%s.draft", review->target->name);
}

bool review_save_base(struct review *review, enum file_durability durability, struct error *error)
{
    AUTO_FREE char *path = review_path(review->target, REVIEW_BASE);
    return base_save(&review->base, path, durability, error);
}

bool review_save_state(const struct target *target, struct json *state, struct error *error)
{
    AUTO_FREE char *path = review_path(target, REVIEW_STATE);
    return stored_write(path, state, FILE_VOLATILE, error);
}

/* What root in the guest made belongs to a subordinate id, whose files the user cannot delete. */
static bool remove_as_namespace_root(const char *dir, struct error *error)
{
    AUTO_ERROR struct error unavailable = {0};
    AUTO_FREE char *unshare = path_find_helper("brig-unshare", &unavailable);
    AUTO_FREE char *remove = path_find_program("rm", "coreutils", NULL, &unavailable);
    if (!unshare || !remove)
        return false;
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, unshare, "--as-user", remove, "-rf", "--", dir);
    error_clear(error);
    return child_check(&(struct child_spec){&argv, .timeout_ms = REMOVE_TIMEOUT_MS}, NULL, error);
}

bool review_remove(const struct target *target, struct error *error)
{
    AUTO_FREE char *state_file = review_path(target, REVIEW_STATE);
    AUTO_FREE char *dir = review_path(target, "");
    return file_remove_tree(AT_FDCWD, state_file, error) &&
           (file_remove_tree(AT_FDCWD, dir, error) || remove_as_namespace_root(dir, error));
}

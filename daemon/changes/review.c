#include "daemon/changes/review.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/patterns.h"
#include "daemon/lib/guest_files.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>
#include <string.h>

static const struct stored_format state_format = {.version = 1, .makes_dir = true};

char *review_path(const struct sandbox_place *place, const char *name)
{
    return text_printf("%s/review%s%s", place->dir, *name ? "/" : "", name);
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
    AUTO_FREE char *dir = review_path(review->place, "");
    AUTO_FREE char *copy = review_path(review->place, REVIEW_COPY);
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
    layout->scratch_dir = place_scratch_dir(review->place);
    layout->patterns = patterns_load(error);
    json_to_strings(json_get(review->state, "excludes"), &layout->excludes);
    json_to_strings(json_get(review->state, "exposed"), &layout->exposed);
    const struct tree *tree = layout_add(layout, TREE_FILES, review->project, review->project);

    review->matcher = matcher_new(layout->git, layout->scratch_dir);
    review->ignores = (struct ignores){review->matcher, review->copy_fd};
    if (layout->patterns)
        review->rules = rules_new(layout, tree, review->host_fd, review->matcher, error);
    return review->rules != NULL;
}

bool review_open(struct review *review, const struct sandbox_place *place, struct error *error)
{
    *review = (struct review){place, .dir_fd = -1, .copy_fd = -1, .host_fd = -1};
    AUTO_FREE char *state_file = review_path(place, REVIEW_STATE);
    review->state = stored_read(&state_format, state_file, error);
    if (!review->state)
        return false;
    review->project = json_get_string(review->state, "project");
    if (!review->project || !json_get_string(review->state, "git"))
        return error_set(error, ERROR_INVALID, "%s is damaged", state_file);
    json_to_strings(json_get(review->state, "skipped"), &review->skipped);
    json_to_strings(json_get(review->state, "hidden"), &review->hidden);
    json_to_strings(json_get(review->state, "protected"), &review->protected);

    AUTO_FREE char *base_file = review_path(place, REVIEW_BASE);
    if (!base_load(&review->base, base_file, error))
        return error_set(error, ERROR_INVALID, "%s", error->message);
    return open_dirs(review, error) && open_rules(review, error);
}

void review_close(struct review *review)
{
    if (!review->place)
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
    return text_printf(".%s.draft", review->place->name);
}

bool review_save_base(struct review *review, enum file_durability durability, struct error *error)
{
    AUTO_FREE char *path = review_path(review->place, REVIEW_BASE);
    return base_save(&review->base, path, durability, error);
}

bool review_save_state(const struct sandbox_place *place, struct json *state, struct error *error)
{
    AUTO_FREE char *path = review_path(place, REVIEW_STATE);
    return stored_write(&state_format, path, state, FILE_VOLATILE, error);
}

bool review_remove(const struct sandbox_place *place, struct error *error)
{
    AUTO_FREE char *state_file = review_path(place, REVIEW_STATE);
    AUTO_FREE char *dir = review_path(place, "");
    return file_remove_tree(AT_FDCWD, state_file, error) && guest_files_remove(dir, error);
}

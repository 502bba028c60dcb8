#include "daemon/changes/verdict.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/config/project.h"
#include "daemon/files/entries.h"
#include "daemon/files/repository.h"

#include <string.h>
#include <strings.h>

/* A filesystem may ignore case. */
static bool is_git_name(const char *name)
{
    return strcasecmp(name, GIT_DIR_NAME) == 0;
}

bool verdict_link_is_inside(const char *project, const char *path, const char *target)
{
    /* After a name, ".." goes wherever that name leads, which a later link could change. */
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, target, "/");
    bool has_name = false;
    for (size_t i = 0; i < parts.count; i++) {
        bool is_up = text_equal(parts.items[i], "..");
        if ((is_up && has_name) || is_git_name(parts.items[i]))
            return false;
        has_name |= !is_up && !text_equal(parts.items[i], ".");
    }

    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *file = path_join(project, path);
    AUTO_FREE char *dir = path_parent(file);
    AUTO_FREE char *spelled = *target == '/' ? text_copy(target) : path_join(dir, target);
    AUTO_FREE char *resolved = path_resolve(spelled, NULL, NULL, &ignored);
    return resolved && path_within(resolved, project);
}

/* Judges one of the directories above a file, or the file itself. A file that was copied was not
 * hidden then, so only the user's own patterns can have come to hide it. */
static bool judge_part(struct review *review, const char *part, mode_t type, bool was_copied,
                       enum refusal *refusal, struct error *error)
{
    bool is_excluded = false, is_secret = false, is_protected = false;
    if (!rules_match(review->rules, RULES_EXCLUDED, part, type, &is_excluded, error) ||
        (!was_copied && !rules_match(review->rules, RULES_SECRET, part, type, &is_secret, error)) ||
        !rules_match(review->rules, RULES_PROTECTED, part, type, &is_protected, error))
        return false;
    if (is_excluded || is_secret || sorted_has(&review->hidden, part))
        *refusal = REFUSAL_HIDDEN;
    else if (is_protected || sorted_has(&review->protected, part) ||
             (S_ISLNK(type) && sorted_has_below(&review->protected, part)))
        *refusal = REFUSAL_PROTECTED;
    return true;
}

static bool judge_path(struct review *review, const char *path, mode_t type, enum refusal *refusal,
                       struct error *error)
{
    bool was_copied = base_find(&review->base, path) != NULL;
    for (const char *end = path; *refusal != REFUSAL_HIDDEN; end++) {
        end += strcspn(end, "/");
        AUTO_FREE char *part = text_slice(path, (size_t)(end - path));
        if (!judge_part(review, part, *end ? S_IFDIR : type, was_copied, refusal, error))
            return false;
        if (!*end)
            break;
    }
    return true;
}

static bool holds_secret(const struct review *review, int root_fd, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_CLOSE int dir_fd = confined_open_dir(root_fd, dir, false, &ignored);
    return dir_fd >= 0 && S_ISREG(entries_type(dir_fd, path_base(path))) &&
           rules_match_content(review->rules, dir_fd, path_base(path));
}

/* A HEAD is what makes git take a directory for a repository, and obey its configuration. */
static bool makes_repository(const struct review *review, const char *path)
{
    static const char *const beside[] = {"refs", "commondir"};
    AUTO_FREE char *dir = relative_parent(path);
    for (size_t i = 0; i < ARRAY_COUNT(beside) && strcasecmp(path_base(path), "HEAD") == 0; i++) {
        AUTO_FREE char *other = relative_join(dir, beside[i]);
        if (entries_type(review->copy_fd, other) != 0 || entries_type(review->host_fd, other) != 0)
            return true;
    }
    return false;
}

static bool has_git_part(const char *path)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, path, "/");
    for (size_t i = 0; i < parts.count; i++)
        if (is_git_name(parts.items[i]))
            return true;
    return false;
}

static bool link_leaves(const struct review *review, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer target = {0};
    struct content content;
    return !content_read_path(review->copy_fd, path, 64 * KIB, &content, &target, &ignored) ||
           !verdict_link_is_inside(review->project, path, buffer_text(&target));
}

bool verdict_on(struct review *review, const char *path, enum content_mode mode,
                enum refusal *refusal, struct error *error)
{
    bool is_new = !base_find(&review->base, path);
    const char *name = path_base(path);
    AUTO_FREE char *draft_name = review_draft_name(review);
    *refusal = REFUSAL_NONE;
    if (!rules_expose(review->rules, path)) {
        if (!judge_path(review, path, mode == CONTENT_LINK ? S_IFLNK : S_IFREG, refusal, error))
            return false;
        if (is_new && (holds_secret(review, review->copy_fd, path) ||
                       holds_secret(review, review->host_fd, path)))
            *refusal = REFUSAL_HIDDEN;
    }
    if (*refusal != REFUSAL_NONE)
        return true;
    if (strcasecmp(name, PROJECT_FILE) == 0 || strcasecmp(name, RULES_FILE) == 0 ||
        text_equal(name, draft_name) || text_after(path, draft_name))
        *refusal = REFUSAL_OWN;
    else if (has_git_part(path) || (is_new && makes_repository(review, path)))
        *refusal = REFUSAL_GIT;
    else if (mode == CONTENT_LINK && link_leaves(review, path))
        *refusal = REFUSAL_LINK;
    return true;
}

bool verdict_may_copy(const struct review *review, const struct change *change)
{
    /* The host may have written a token into the file since it was copied. */
    const struct base_entry *entry = base_find(&review->base, change->path);
    return change->refusal != REFUSAL_HIDDEN &&
           ((entry && content_equal(&entry->content, &change->host)) ||
            !holds_secret(review, review->host_fd, change->path));
}

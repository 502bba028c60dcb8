#include "daemon/changes/patch.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIFF_TIMEOUT_MS = 120000,
    FILES_PER_DIR = 256, /* fast-import searches a directory for each file that it adds */
};

#define TEXT_SIZE_MAX (8 * MIB)
#define TEXT_TOTAL_MAX (64 * MIB)
#define DIFF_OUTPUT_MAX (4 * TEXT_TOTAL_MAX)
#define HEADING "diff --git "

#define BEFORE "refs/before"
#define AFTER "refs/after"

/* Git is given two commits, in which each side of a change is a file that is named by the change's
 * number. So it never sees a name, a link or a .gitattributes of the guest's. */
struct stage {
    struct review *review;
    struct buffer before, after; /* as `git fast-import` reads a commit */
    uint64_t text_size;
};

static void stage_clear(struct stage *stage)
{
    buffer_clear(&stage->before);
    buffer_clear(&stage->after);
}

/* Leaves `text` empty for an absent side, and false for one that is no longer as it was found. */
static bool read_side(int root_fd, const char *path, const struct content *expected,
                      struct buffer *text)
{
    AUTO_ERROR struct error ignored = {0};
    struct content content;
    return expected->mode == CONTENT_ABSENT ||
           (content_read_path(root_fd, path, TEXT_SIZE_MAX, &content, text, &ignored) &&
            content_equal(&content, expected));
}

/* A file that is not shown is staged as its digest, by which git can still tell that it moved. */
static void add_side(struct buffer *commit, size_t number, const struct content *content,
                     const struct buffer *text)
{
    if (content->mode == CONTENT_ABSENT)
        return;
    size_t size = text ? text->length : DIGEST_HEX_LENGTH;
    buffer_printf(commit, "M 100644 inline %zu/%zu\ndata %zu\n", number / FILES_PER_DIR, number,
                  size);
    buffer_add(commit, text ? buffer_text(text) : content->digest.hex, size);
    buffer_add_char(commit, '\n');
}

static bool is_binary(const struct buffer *text)
{
    return strlen(buffer_text(text)) < text->length;
}

static void stage_change(struct stage *stage, struct change *change, size_t number)
{
    const struct review *review = stage->review;
    if (change->refusal == REFUSAL_UNREADABLE || change->refusal == REFUSAL_TOO_LARGE)
        return;

    AUTO_BUFFER struct buffer old = {0};
    AUTO_BUFFER struct buffer new = {0};
    if (change->host.size > TEXT_SIZE_MAX || change->guest.size > TEXT_SIZE_MAX ||
        stage->text_size + change->host.size + change->guest.size > TEXT_TOTAL_MAX) {
        change->omitted = "large";
    } else if (!read_side(review->host_fd, change->path, &change->host, &old) ||
               !read_side(review->copy_fd, change->path, &change->guest, &new)) {
        change->refusal = REFUSAL_UNSETTLED;
        return;
    } else if (is_binary(&old) || is_binary(&new)) {
        change->omitted = "binary";
    } else {
        stage->text_size += old.length + new.length;
    }
    add_side(&stage->before, number, &change->host, change->omitted ? NULL : &old);
    add_side(&stage->after, number, &change->guest, change->omitted ? NULL : &new);
}

/* Reads "a/DIR/N" or "b/DIR/N", and the character after it. */
static struct change *read_name(const struct changes *changes, const char **text)
{
    char *end;
    if (!text_after(*text, "a/") && !text_after(*text, "b/"))
        return NULL;
    const char *slash = strchr(*text + strlen("a/"), '/');
    if (!slash)
        return NULL;
    unsigned long number = strtoul(slash + 1, &end, 10);
    *text = *end ? end + 1 : end;
    return number < changes->count ? &changes->items[number] : NULL;
}

/* No line of a hunk can pass for a heading: each starts with a space, a sign or a backslash. */
bool patch_read(struct changes *changes, const char *output, struct error *error)
{
    for (const char *at = output, *end; *at; at = end) {
        const char *names = text_after(at, HEADING);
        struct change *from = names ? read_name(changes, &names) : NULL;
        struct change *to = from ? read_name(changes, &names) : NULL;
        if (!to)
            return error_set(error, ERROR_FAILED, "git diff printed what brig cannot read");

        const char *hunks = NULL;
        for (end = names; *end && !text_after(end, HEADING); end += *end == '\n') {
            hunks = !hunks && text_after(end, "@@ ") ? end : hunks;
            end += strcspn(end, "\n");
        }
        if (hunks && !to->omitted)
            buffer_add(&to->hunks, hunks, (size_t)(end - hunks));
        if (from != to) {
            from->partner = to;
            to->partner = from;
        }
    }
    return true;
}

/* Into one pack that is neither compressed nor flushed, since it lasts for a moment. */
static bool import_commits(const struct safe_git *git, const struct buffer *commits,
                           struct error *error)
{
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, git);
    STRLIST_ADD(&command.argv, "-c", "pack.compression=0", "-c", "core.fsync=none", "-c",
                "fastimport.unpackLimit=0", "fast-import", "--quiet", "--depth=0");
    command.spec.input = commits;
    command.spec.timeout_ms = DIFF_TIMEOUT_MS;
    return child_check(&command.spec, NULL, error);
}

static bool run_diff(const struct safe_git *git, struct changes *changes, struct error *error)
{
    AUTO_BUFFER struct buffer output = {0};
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, git);
    STRLIST_ADD(&command.argv, "diff-tree", "--patch", "--text", "--find-renames", BEFORE, AFTER,
                "--");
    command.spec.timeout_ms = DIFF_TIMEOUT_MS;
    command.spec.output_max = DIFF_OUTPUT_MAX;
    return child_check(&command.spec, &output, error) &&
           patch_read(changes, buffer_text(&output), error);
}

static void start_commit(struct buffer *commit, const char *ref)
{
    buffer_printf(commit, "commit %s\ncommitter brig <> 0 +0000\ndata 0\n", ref);
}

bool patch_render(struct review *review, struct changes *changes, struct error *error)
{
    if (changes->count == 0)
        return true;
    const struct safe_git *git = matcher_git(review->matcher, error);
    if (!git)
        return false;

    CLEANUP(stage_clear) struct stage stage = {review};
    start_commit(&stage.before, BEFORE);
    start_commit(&stage.after, AFTER);
    for (size_t i = 0; i < changes->count; i++)
        stage_change(&stage, &changes->items[i], i);
    buffer_add(&stage.before, stage.after.data, stage.after.length);
    buffer_clear(&stage.after);
    if (!import_commits(git, &stage.before, error))
        return false;
    buffer_clear(&stage.before);
    return run_diff(git, changes, error);
}

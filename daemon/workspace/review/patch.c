#include "daemon/workspace/review/patch.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/workspace/scan/entries.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIFF_TIMEOUT_MS = 120000
};

#define TEXT_SIZE_MAX (8 * MIB)
#define TEXT_TOTAL_MAX (64 * MIB)
#define DIFF_OUTPUT_MAX (4 * TEXT_TOTAL_MAX)
#define HEADING "diff --git "

/* Git is given two directories, a and b, in which each side of a change is a file that is named by
 * the change's number. So it never sees a name, a link or a .gitattributes of the guest's. */
struct stage {
    struct session *session;
    int fd;
    uint64_t text_size;
};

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
static bool write_side(const struct stage *stage, char side, size_t number,
                       const struct content *content, const struct buffer *text,
                       struct error *error)
{
    if (content->mode == CONTENT_ABSENT)
        return true;
    AUTO_FREE char *name = text_printf("%c/%zu", side, number);
    AUTO_CLOSE int fd = confined_open(stage->fd, name, O_WRONLY | O_CREAT, 0600, error);
    return fd >= 0 && (text ? fd_write_all(fd, text->data, text->length, error)
                            : fd_write_all(fd, content->digest.hex, DIGEST_HEX_LENGTH, error));
}

static bool is_binary(const struct buffer *text)
{
    return strlen(buffer_text(text)) < text->length;
}

static bool stage_change(struct stage *stage, struct change *change, size_t number,
                         struct error *error)
{
    const struct session *session = stage->session;
    if (change->refusal == REFUSAL_UNREADABLE || change->refusal == REFUSAL_TOO_LARGE)
        return true;

    AUTO_BUFFER struct buffer old = {0};
    AUTO_BUFFER struct buffer new = {0};
    if (change->host.size > TEXT_SIZE_MAX || change->guest.size > TEXT_SIZE_MAX ||
        stage->text_size + change->host.size + change->guest.size > TEXT_TOTAL_MAX) {
        change->omitted = "large";
    } else if (!read_side(session->host_fd, change->path, &change->host, &old) ||
               !read_side(session->copy_fd, change->path, &change->guest, &new)) {
        change->refusal = REFUSAL_UNSETTLED;
        return true;
    } else if (is_binary(&old) || is_binary(&new)) {
        change->omitted = "binary";
    } else {
        stage->text_size += old.length + new.length;
    }
    return write_side(stage, 'a', number, &change->host, change->omitted ? NULL : &old, error) &&
           write_side(stage, 'b', number, &change->guest, change->omitted ? NULL : &new, error);
}

/* Reads "a/N" or "b/N", and the character after it. */
static struct change *read_name(const struct changes *changes, const char **text)
{
    char *end;
    if (!text_after(*text, "a/") && !text_after(*text, "b/"))
        return NULL;
    unsigned long number = strtoul(*text + strlen("a/"), &end, 10);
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

static bool run_diff(const struct safe_git *git, struct changes *changes, struct error *error)
{
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, git);
    STRLIST_ADD(&command.argv, "diff", "--no-index", "--no-prefix", "--no-color", "--no-ext-diff",
                "--text", "--find-renames", "a", "b");
    command.spec.timeout_ms = DIFF_TIMEOUT_MS;
    command.spec.output_max = DIFF_OUTPUT_MAX;

    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!child_run(&command.spec, &result, error))
        return false;
    if (result.status > 1)
        return error_set(error, ERROR_FAILED, "git diff failed: %s", buffer_text(&result.err));
    return patch_read(changes, buffer_text(&result.out), error);
}

bool patch_render(struct session *session, struct changes *changes, struct error *error)
{
    if (changes->count == 0)
        return true;
    const struct safe_git *git = matcher_git(session->matcher, error);
    if (!git)
        return false;
    AUTO_CLOSE int fd = entries_open_dir(AT_FDCWD, git->dir);
    if (fd < 0 || mkdirat(fd, "a", 0700) < 0 || mkdirat(fd, "b", 0700) < 0)
        return error_errno(error, "cannot write in %s", git->dir);

    struct stage stage = {session, fd};
    for (size_t i = 0; i < changes->count; i++)
        if (!stage_change(&stage, &changes->items[i], i, error))
            return error_wrap(error, "cannot compare %s", changes->items[i].path);

    /* They go at once, while that is cheap: an apply's flush would put them on the disk. */
    return run_diff(git, changes, error) && file_remove_tree(fd, "a", error) &&
           file_remove_tree(fd, "b", error);
}

#include "daemon/lib/journal.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_START "{\"seq\":"

struct journal {
    pthread_mutex_t lock;
    int dir_fd;
    int fd; /* -1 while the file cannot be opened */
    char *name;
    int64_t size;
    int64_t seq;
};

char *journal_dir(const char *state_dir)
{
    return path_join(state_dir, "journal");
}

char *journal_path(const char *state_dir, const char *sandbox)
{
    AUTO_FREE char *dir = journal_dir(state_dir);
    return text_printf("%s/%s" JOURNAL_SUFFIX, dir, sandbox);
}

static char *older_path(const char *path)
{
    return text_printf("%s.1", path);
}

/* A line's number, or 0. Reading it in place lets a reader pass old lines without parsing them. */
static int64_t line_seq(const char *line)
{
    const char *digits = text_after(line, LINE_START);
    int64_t seq = digits ? strtoll(digits, NULL, 10) : 0;
    return seq > 0 && seq < INT64_MAX / 2 ? seq : 0;
}

/* Leaves `lines` closed when there is no such file. */
static bool open_lines(const char *path, struct lines *lines, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT || error_errno(error, "cannot open %s", path);
    lines_init(lines, fd, 0, JOURNAL_EVENT_MAX);
    return true;
}

/* Finds the last number in a file, and where its last whole line ends. */
static bool find_end(const char *path, struct journal *journal, struct error *error)
{
    CLEANUP(lines_clear) struct lines lines = {0};
    if (!open_lines(path, &lines, error))
        return false;

    const char *line;
    size_t length;
    enum lines_status status = LINES_END;
    while (lines.window && (status = lines_next(&lines, &line, &length, error)) == LINES_READY) {
        if (line_seq(line) > journal->seq)
            journal->seq = line_seq(line);
    }
    journal->size = lines.offset;
    return status == LINES_END || error_wrap(error, "%s", path);
}

/* Opens the file, less any line that was left unfinished. */
static bool open_for_append(struct journal *journal)
{
    journal->fd =
        openat(journal->dir_fd, journal->name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (journal->fd >= 0 && ftruncate(journal->fd, journal->size) < 0)
        fd_close(&journal->fd);
    return journal->fd >= 0;
}

struct journal *journal_open(const char *path, struct error *error)
{
    AUTO_FREE char *dir = path_parent(path);
    AUTO_FREE char *older = older_path(path);
    if (!file_make_dirs(dir, 0700, error))
        return NULL;

    struct journal *journal = memory_new(sizeof *journal);
    pthread_mutex_init(&journal->lock, NULL);
    journal->name = text_copy(path_base(path));
    journal->seq =
        journal_load_mark(path); /* no number is used twice, even if the files are lost */
    journal->fd = -1;
    journal->dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    bool ok = (journal->dir_fd >= 0 || error_errno(error, "cannot open %s", dir)) &&
              find_end(older, journal, error) && find_end(path, journal, error) &&
              (open_for_append(journal) || error_errno(error, "cannot write %s", path));
    if (ok)
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    fd_close(&journal->fd);
    fd_close(&journal->dir_fd);
    pthread_mutex_destroy(&journal->lock);
    free(journal->name);
    free(journal);
}

static bool rotate(struct journal *journal)
{
    AUTO_FREE char *older = older_path(journal->name);
    if (renameat(journal->dir_fd, journal->name, journal->dir_fd, older) < 0 && errno != ENOENT)
        return false;
    fd_close(&journal->fd);
    journal->size = 0;
    return true;
}

static void write_line(struct journal *journal, const struct buffer *line)
{
    if ((size_t)journal->size + line->length > JOURNAL_FILE_MAX && !rotate(journal))
        return;
    if (journal->fd < 0 && !open_for_append(journal))
        return;

    if (write(journal->fd, line->data, line->length) == (ssize_t)line->length)
        journal->size += (int64_t)line->length;
    else
        fd_close(&journal->fd);
}

void journal_append(struct journal *journal, struct json *event)
{
    AUTO_JSON struct json *owned = event;
    if (!journal || json_count(owned) == 0)
        return;

    int64_t time_ms = json_get_int(owned, "time", clock_wall_ms());
    json_free(json_take(owned, "time"));
    AUTO_BUFFER struct buffer members = {0};
    json_write_line(owned, &members);

    AUTO_BUFFER struct buffer line = {0};
    pthread_mutex_lock(&journal->lock);
    buffer_printf(&line, LINE_START "%" PRId64 ",\"v\":1,\"time\":%" PRId64 ",%s", ++journal->seq,
                  time_ms, members.data + 1);
    if (line.length <= JOURNAL_EVENT_MAX)
        write_line(journal, &line);
    pthread_mutex_unlock(&journal->lock);
}

struct reading {
    struct journal_cursor *cursor;
    bool (*visit)(void *context, const struct json *event);
    void *context;
    bool stopped;
};

static bool read_events(struct lines *lines, struct reading *reading, struct error *error)
{
    const char *line;
    size_t length;
    while (lines->window && !reading->stopped) {
        enum lines_status status = lines_next(lines, &line, &length, error);
        if (status != LINES_READY)
            return status == LINES_END;
        int64_t seq = line_seq(line);
        if (seq <= reading->cursor->seq)
            continue;

        AUTO_ERROR struct error damage = {0};
        AUTO_JSON struct json *event = json_parse(line, length, &damage);
        if (!json_get_string(event, "event"))
            continue;
        reading->stopped = !reading->visit(reading->context, event);
        if (!reading->stopped)
            *reading->cursor = (struct journal_cursor){seq, lines->offset};
    }
    return true;
}

/* Whether the event that follows the cursor's is just where the cursor expects it. */
static bool continues_at(int fd, const struct journal_cursor *cursor)
{
    char start[sizeof LINE_START + 20] = {0};
    return pread(fd, start, sizeof start - 1, cursor->offset) > 0 &&
           line_seq(start) == cursor->seq + 1;
}

bool journal_read(const char *path, struct journal_cursor *cursor,
                  bool (*visit)(void *context, const struct json *event), void *context,
                  struct error *error)
{
    /* The newer file is opened first. A rotation in between then shows one file twice, which the
     * numbers sort out, and never hides one. */
    CLEANUP(lines_clear) struct lines newer = {0};
    CLEANUP(lines_clear) struct lines older = {0};
    if (!open_lines(path, &newer, error))
        return false;

    AUTO_FREE char *rotated = older_path(path);
    if (newer.window && continues_at(newer.fd, cursor))
        newer.offset = cursor->offset;
    else if (!open_lines(rotated, &older, error))
        return false;

    struct reading reading = {cursor, visit, context};
    return (read_events(&older, &reading, error) && read_events(&newer, &reading, error)) ||
           error_wrap(error, "%s", path);
}

static char *mark_path(const char *path)
{
    return text_printf("%s.mark", path);
}

int64_t journal_load_mark(const char *path)
{
    AUTO_FREE char *file = mark_path(path);
    AUTO_ERROR struct error absent = {0};
    AUTO_BUFFER struct buffer text = {0};
    return file_read(file, JOURNAL_EVENT_MAX, &text, &absent) ? line_seq(buffer_text(&text)) : 0;
}

/* The text only ever grows, so one write in place replaces it. Should that fail, some events are
 * taken in twice, which is better than never. */
void journal_save_mark(const char *path, int64_t seq)
{
    AUTO_FREE char *file = mark_path(path);
    AUTO_FREE char *text = text_printf(LINE_START "%" PRId64 ",\"v\":1}\n", seq);
    AUTO_ERROR struct error ignored = {0};
    AUTO_CLOSE int fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        fd_write_all(fd, text, strlen(text), &ignored);
}

bool journal_remove(const char *path, struct error *error)
{
    AUTO_FREE char *older = older_path(path);
    AUTO_FREE char *mark = mark_path(path);
    return file_remove_tree(AT_FDCWD, older, error) && file_remove_tree(AT_FDCWD, path, error) &&
           file_remove_tree(AT_FDCWD, mark, error);
}

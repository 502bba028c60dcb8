#include "daemon/files/matcher.h"

#include "common/clock.h"
#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 20000,
    ANSWER_READ_SIZE = 4096,
};

#define LOG_FILE "stderr"

/* The NUL-terminated fields of an answer. All but the path are empty when no rule matches. */
enum {
    FIELD_SOURCE,
    FIELD_LINE,
    FIELD_PATTERN,
    FIELD_PATH,
    FIELD_COUNT
};

struct matcher {
    const char *program;
    const char *scratch_dir;
    struct safe_git git;
    int dir_fd; /* -1 until the repository is made */
    unsigned list_count;
    pid_t pid; /* 0 while git is not running */
    int questions;
    int answers;
};

struct matcher *matcher_new(const char *program, const char *scratch_dir)
{
    struct matcher *matcher = memory_new(sizeof *matcher);
    *matcher = (struct matcher){program, scratch_dir, .dir_fd = -1, .questions = -1, .answers = -1};
    return matcher;
}

static void stop(struct matcher *matcher)
{
    AUTO_ERROR struct error ignored = {0};
    int status;
    fd_close(&matcher->questions);
    fd_close(&matcher->answers);
    if (matcher->pid > 0)
        child_wait(matcher->pid, clock_now_ms(), &status, &ignored);
    matcher->pid = 0;
}

void matcher_release(struct matcher **variable)
{
    struct matcher *matcher = STEAL(*variable);
    if (!matcher)
        return;
    stop(matcher);
    fd_close(&matcher->dir_fd);
    safe_git_clear(&matcher->git);
    memory_release(&matcher);
}

const struct safe_git *matcher_git(struct matcher *matcher, struct error *error)
{
    if (matcher->dir_fd >= 0)
        return &matcher->git;
    safe_git_clear(&matcher->git);
    if (!safe_git_init(&matcher->git, matcher->program, matcher->scratch_dir, false, error))
        return NULL;
    matcher->dir_fd = open(matcher->scratch_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (matcher->dir_fd >= 0)
        return &matcher->git;
    error_errno(error, "cannot open %s", matcher->scratch_dir);
    return NULL;
}

unsigned matcher_new_list(struct matcher *matcher)
{
    return ++matcher->list_count;
}

bool matcher_set_rules(struct matcher *matcher, unsigned list, const char *dir,
                       const struct buffer *rules, struct error *error)
{
    if (!matcher_git(matcher, error))
        return false;
    AUTO_FREE char *path = text_printf("%u/%s%s.gitignore", list, dir, *dir ? "/" : "");
    AUTO_CLOSE int fd =
        confined_open(matcher->dir_fd, path, O_WRONLY | O_CREAT | O_TRUNC, 0600, error);
    return fd >= 0 && fd_write_all(fd, rules->data, rules->length, error);
}

static bool start(struct matcher *matcher, struct error *error)
{
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, &matcher->git);
    STRLIST_ADD(&command.argv, "check-ignore", "--no-index", "--stdin", "-z", "--verbose",
                "--non-matching");

    int input[2] = {-1, -1}, output[2] = {-1, -1};
    pid_t pid = -1;
    AUTO_CLOSE int log_fd =
        confined_open(matcher->dir_fd, LOG_FILE, O_WRONLY | O_CREAT | O_TRUNC, 0600, error);
    if (log_fd >= 0 && fd_pipe(input, error) && fd_pipe(output, error))
        pid = child_start(&command.spec, (const int[]){input[0], output[1], log_fd}, error);
    fd_close(&input[0]);
    fd_close(&output[1]);
    matcher->questions = input[1];
    matcher->answers = output[0];
    matcher->pid = pid < 0 ? 0 : pid;
    return pid >= 0;
}

static size_t count_fields(const struct buffer *answer)
{
    size_t count = 0;
    for (size_t i = 0; i < answer->length; i++)
        count += answer->data[i] == '\0';
    return count;
}

static bool exchange(struct matcher *matcher, const char *question, bool *matches,
                     struct error *error)
{
    if ((matcher->pid == 0 && !start(matcher, error)) ||
        !fd_write_all(matcher->questions, question, strlen(question) + 1, error))
        return false;

    AUTO_BUFFER struct buffer answer = {0};
    int64_t deadline_ms = clock_now_ms() + ANSWER_TIMEOUT_MS;
    do {
        if (!fd_wait(matcher->answers, POLLIN, deadline_ms, error))
            return false;
        char *room = buffer_reserve(&answer, ANSWER_READ_SIZE);
        ssize_t got = read(matcher->answers, room, ANSWER_READ_SIZE);
        if (got <= 0)
            return error_set(error, ERROR_FAILED, "it ended without an answer");
        buffer_commit(&answer, (size_t)got);
    } while (count_fields(&answer) < FIELD_COUNT);

    const char *pattern = answer.data;
    for (int field = FIELD_SOURCE; field < FIELD_PATTERN; field++)
        pattern += strlen(pattern) + 1;
    *matches = *pattern && *pattern != '!';
    return true;
}

bool matcher_ask(struct matcher *matcher, unsigned list, const char *path, bool directory,
                 bool *matches, struct error *error)
{
    if (!matcher_git(matcher, error))
        return false;

    /* Git looks at its working tree to tell whether a path is a directory. One that is called
     * .gitignore cannot be made there, and passes for a file. */
    AUTO_FREE char *question = text_printf("%u/%s", list, path);
    AUTO_CLOSE int dir_fd =
        directory ? confined_open_dir(matcher->dir_fd, question, true, error) : -1;
    if (directory && dir_fd < 0 && !error_forgive(error, ERROR_REFUSED))
        return false;

    if (exchange(matcher, question, matches, error))
        return true;
    stop(matcher);
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer said = {0};
    confined_read(matcher->dir_fd, LOG_FILE, ANSWER_READ_SIZE, &said, &ignored);
    return error_set(error, ERROR_FAILED, "cannot ask git check-ignore about %s: %s", path,
                     said.length > 0 ? text_trim(said.data) : error->message);
}

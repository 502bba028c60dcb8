#include "daemon/files/sequence.h"

#include "common/confined.h"
#include "common/path.h"
#include "common/text.h"

#include <string.h>

#define STEPS_SIZE_MAX (16 * MIB)
#define BLANKS " \t\r"

/* "x" is short for "exec", and no other step starts with either. */
static bool has_exec_step(const char *steps)
{
    for (const char *line = steps; *line; line += strcspn(line, "\n")) {
        line += strspn(line, BLANKS "\n");
        if (*line == 'x' || text_after(line, "exec"))
            return true;
    }
    return false;
}

/* A merge strategy is a program, which a slash lets git find in the working tree. */
static bool has_path(const char *strategy)
{
    return strchr(strategy, '/') != NULL;
}

static const struct {
    const char *dir;
    const char *file;
    bool (*names_command)(const char *text);
} records[] = {
    {"rebase-merge", "git-rebase-todo", has_exec_step},
    {"rebase-merge", "strategy", has_path},
    {"sequencer", "opts", has_path},
};

static bool is_older(int git_dir_fd, const char *path, int64_t since_ns)
{
    AUTO_ERROR struct error ignored = {0};
    struct stat status;
    return confined_stat(git_dir_fd, path, &status, &ignored) &&
           file_stamp_from(&status).changed_ns < since_ns;
}

bool sequence_runs_commands(int git_dir_fd, const char *name, int64_t since_ns)
{
    for (size_t i = 0; i < ARRAY_COUNT(records); i++) {
        if (!text_equal(name, records[i].dir))
            continue;
        AUTO_ERROR struct error error = {0};
        AUTO_BUFFER struct buffer text = {0};
        AUTO_FREE char *path = path_join(name, records[i].file);
        if (is_older(git_dir_fd, name, since_ns) && is_older(git_dir_fd, path, since_ns))
            continue;
        if (!confined_read(git_dir_fd, path, STEPS_SIZE_MAX, &text, &error)) {
            if (error.code != ERROR_NOT_FOUND)
                return true;
        } else if (strlen(buffer_text(&text)) != text.length ||
                   records[i].names_command(buffer_text(&text))) {
            return true;
        }
    }
    return false;
}

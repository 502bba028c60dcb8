/* Finds the commands in a line of POSIX shell. It understands words, quotes, plain variables,
 * comments, pipes and lists. It says so when a line has anything else, and then only guesses. */
#pragma once

#include "common/strlist.h"

struct shell_command {
    struct strlist words; /* without their quotes; never empty */
    size_t fixed;         /* how many leading words the shell passes just as they are */
};

struct shell_line {
    struct shell_command *commands;
    size_t count;
    const char *obscurity; /* such as "a subshell"; NULL when `commands` is the whole truth */
};

void shell_line_init(struct shell_line *line, const char *text);
void shell_line_clear(struct shell_line *line);

/* Whether the command hands text to a shell to be run, as `bash -c`, `… | sh` and `eval` do. */
bool shell_command_is_wrapper(const struct shell_command *command);

/* Whether its first words are surely those of `prefix`. */
bool shell_command_starts_with(const struct shell_command *command,
                               const struct shell_command *prefix);

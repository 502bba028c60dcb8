/* Finds the programs that brig runs on the host, and never one that a guest may have written.
 *
 * child_start applies the same rule to each child and to its PATH, so no caller can forget it. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

/* Says whose guests these are. Like a umask it belongs to the process, and main sets it once,
 * before there are threads. A process that has not set it searches only the system's directories.
 */
void program_set_state_dir(const char *state_dir);

/* A new string: `name` itself if it is absolute, and otherwise its place in the PATH of `env`,
 * which may be NULL, or else in the system's directories. Fails with ERROR_REFUSED for a path that
 * a guest can write, or with ERROR_UNAVAILABLE, which names `package` as the thing to install. */
char *program_find(const char *name, const char *package, const struct strlist *env,
                   struct error *error);

/* ERROR_REFUSED if a guest can write the program, or the interpreter that its first line names. It
 * is an absolute path, or a name that a child which is given `env` is to look up. */
bool program_check(const char *program, const struct strlist *env, struct error *error);

/* Takes the directories that a guest can write out of the PATH of `env`, and relative ones too. */
bool program_clean_path(struct strlist *env, struct error *error);

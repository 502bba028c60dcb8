#include "common/program.h"

#include "common/env.h"
#include "common/fd.h"
#include "common/guest_dirs.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

/* As much as Linux reads of a script, and as many interpreters as it follows. */
enum {
    FIRST_LINE_MAX = 256,
    INTERPRETERS_MAX = 5,
};

static char *own_state_dir;

void program_set_state_dir(const char *state_dir)
{
    memory_release(&own_state_dir);
    own_state_dir = text_copy(state_dir);
}

/* It is read each time, since it grows while a process lives. */
static bool read_guest_dirs(struct buffer *list, struct error *error)
{
    return !own_state_dir || guest_dirs_read(own_state_dir, list, error);
}

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The directories of `path` that no guest can write. A relative one would find whatever a guest has
 * left in the current directory, and so would an empty PATH. */
static void safe_dirs(const struct buffer *list, const char *path, struct strlist *dirs)
{
    strlist_split(dirs, path ? path : "", ":");
    for (size_t i = dirs->count; i-- > 0;)
        if (dirs->items[i][0] != '/' || guest_dirs_find(list, dirs->items[i]))
            strlist_remove(dirs, i);
    if (dirs->count == 0)
        strlist_split(dirs, SYSTEM_PATH, ":");
}

/* What a child that is given `env` finds by this name, or NULL. */
static char *look_up(const struct buffer *list, const char *name, const struct strlist *env)
{
    AUTO_STRLIST struct strlist dirs = {0};

    if (strchr(name, '/'))
        return text_copy(name);
    safe_dirs(list, env_get(env, "PATH"), &dirs);
    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_FREE char *path = path_join(dirs.items[i], name);

        if (is_program(path))
            return STEAL(path);
    }
    return NULL;
}

/* What a script's first line runs, by way of the system's env or not; NULL for any other file. */
static char *interpreter_of(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_STRLIST struct strlist words = {0};
    char line[FIRST_LINE_MAX + 1] = "";

    if (fd < 0 || read(fd, line, FIRST_LINE_MAX) < 0 || !text_after(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    strlist_split(&words, text_after(line, "#!"), " \t");

    const char *first = words.count > 0 ? words.items[0] : NULL;
    if (!text_equal(first, "/usr/bin/env") && !text_equal(first, "/bin/env"))
        return text_copy(first);
    for (size_t i = 1; i < words.count; i++)
        if (words.items[i][0] != '-' && !strchr(words.items[i], '='))
            return text_copy(words.items[i]);
    return NULL;
}

/* The guest's directory that holds the program or an interpreter of it; or NULL. */
static const char *find_guest_dir(const struct buffer *list, const char *program,
                                  const struct strlist *env)
{
    AUTO_FREE char *name = text_copy(program);

    for (int depth = 0; name && list->length > 0 && depth <= INTERPRETERS_MAX; depth++) {
        AUTO_FREE char *path = look_up(list, name, env);
        const char *dir = path ? guest_dirs_find(list, path) : NULL;

        if (dir || !path)
            return dir;
        memory_release(&name);
        name = interpreter_of(path);
    }
    return NULL;
}

/* Whoever runs this brig trusts the programs that came with it. No guest is given their directory.
 */
static bool is_own(const char *path)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *helper = path_find_helper(path_base(path), &absent);

    return text_after(path_base(path), "brig") && text_equal(helper, path);
}

static bool refuse(const char *path, const char *dir, struct error *error)
{
    return error_set(
        error, ERROR_REFUSED,
        "brig does not run %s, since a guest has had %s and may have changed it or its "
        "interpreter; keep the program somewhere else",
        path, dir);
}

bool program_check(const char *program, const struct strlist *env, struct error *error)
{
    AUTO_BUFFER struct buffer list = {0};

    if (!read_guest_dirs(&list, error))
        return false;

    const char *dir = find_guest_dir(&list, program, env);
    return !dir || is_own(program) || refuse(program, dir, error);
}

/* `passed_over` is left with the first program of that name that a guest can write. */
static char *search(const char *name, const struct strlist *env, const struct buffer *list,
                    char **passed_over)
{
    AUTO_STRLIST struct strlist dirs = {0};
    const char *chosen = own_state_dir ? env_get(env, "PATH") : NULL;

    strlist_split(&dirs, chosen ? chosen : "", ":");
    strlist_split(&dirs, SYSTEM_PATH, ":");
    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_FREE char *path = path_join(dirs.items[i], name);

        /* A relative entry would find whatever a guest has left in the current directory. */
        if (path[0] != '/' || !is_program(path))
            continue;
        if (!find_guest_dir(list, path, env))
            return STEAL(path);
        if (!*passed_over)
            *passed_over = STEAL(path);
    }
    return NULL;
}

char *program_find(const char *name, const char *package, const struct strlist *env,
                   struct error *error)
{
    if (name[0] == '/' && is_program(name))
        return program_check(name, env, error) ? text_copy(name) : NULL;

    AUTO_BUFFER struct buffer list = {0};
    AUTO_FREE char *passed_over = NULL;
    if (!read_guest_dirs(&list, error))
        return NULL;

    char *path = strchr(name, '/') ? NULL : search(name, env, &list, &passed_over);
    if (path)
        return path;

    if (passed_over)
        refuse(passed_over, find_guest_dir(&list, passed_over, env), error);
    else if (package)
        error_set(error, ERROR_UNAVAILABLE, "cannot find %s; install the %s package", name,
                  package);
    else
        error_set(error, ERROR_UNAVAILABLE, "cannot find the program %s", name);
    return NULL;
}

bool program_clean_path(struct strlist *env, struct error *error)
{
    const char *path = env_get(env, "PATH");
    AUTO_BUFFER struct buffer list = {0};
    AUTO_STRLIST struct strlist dirs = {0};

    if (!own_state_dir || (!path && !strlist_has(env, "PATH=")))
        return true;
    if (!read_guest_dirs(&list, error))
        return false;

    safe_dirs(&list, path, &dirs);

    AUTO_FREE char *cleaned = strlist_join(&dirs, ":");
    env_set(env, "PATH", cleaned);
    return true;
}

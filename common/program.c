#include "common/program.h"

#include "common/env.h"
#include "common/guest_dirs.h"
#include "common/path.h"
#include "common/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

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
        "brig does not run %s, since a guest has had %s and may have changed it; keep the "
        "program somewhere else",
        path, dir);
}

bool program_check(const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer list = {0};

    if (!read_guest_dirs(&list, error))
        return false;

    const char *dir = guest_dirs_find(&list, path);
    return !dir || is_own(path) || refuse(path, dir, error);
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
        if (!guest_dirs_find(list, path))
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
        return program_check(name, error) ? text_copy(name) : NULL;

    AUTO_BUFFER struct buffer list = {0};
    AUTO_FREE char *passed_over = NULL;
    if (!read_guest_dirs(&list, error))
        return NULL;

    char *path = strchr(name, '/') ? NULL : search(name, env, &list, &passed_over);
    if (path)
        return path;

    if (passed_over)
        refuse(passed_over, guest_dirs_find(&list, passed_over), error);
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

    if (!path || !own_state_dir)
        return true;
    if (!read_guest_dirs(&list, error))
        return false;

    strlist_split(&dirs, path, ":");
    for (size_t i = dirs.count; i-- > 0;)
        if (dirs.items[i][0] != '/' || guest_dirs_find(&list, dirs.items[i]))
            strlist_remove(&dirs, i);

    /* An empty PATH would mean the current directory. */
    AUTO_FREE char *cleaned = strlist_join(&dirs, ":");
    env_set(env, "PATH", dirs.count > 0 ? cleaned : SYSTEM_PATH);
    return true;
}

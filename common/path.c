#include "common/path.h"

#include "common/platform.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINKS_MAX = 40 /* as many as the kernel follows */
};

char *path_join(const char *dir, const char *name)
{
    bool needs_slash = *dir && *name && !text_ends_with(dir, "/");
    struct buffer path = {0};
    buffer_add_text(&path, dir);
    buffer_add_text(&path, needs_slash ? "/" : "");
    buffer_add_text(&path, name);
    return buffer_steal(&path);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_slice(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_within(const char *path, const char *dir)
{
    const char *rest = text_after(path, dir);
    if (!rest || *rest == '\0' || text_ends_with(dir, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

bool path_is_plain(const char *path)
{
    for (;;) {
        size_t length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") >= length)
            return false;
        if (path[length] == '\0')
            return true;
        path += length + 1;
    }
}

bool path_goes_up(const char *path)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, path, "/");
    return strlist_has(&parts, "..");
}

/* Moves `place`, which is empty at the root, by the first part of `path`. Returns the other parts.
 */
static const char *step(struct buffer *place, const char *path)
{
    size_t length = strcspn(path, "/");
    if (length == 2 && text_after(path, "..")) {
        const char *slash = strrchr(buffer_text(place), '/');
        buffer_truncate(place, slash ? (size_t)(slash - place->data) : 0);
    } else if (length > 1 || (length == 1 && *path != '.')) {
        buffer_add_char(place, '/');
        buffer_add(place, path, length);
    }
    return path + length + strspn(path + length, "/");
}

char *path_fold(const char *dir, const char *path)
{
    return path_trace(dir, path, NULL, NULL);
}

char *path_trace(const char *dir, const char *path, path_visitor *visit, void *context)
{
    AUTO_BUFFER struct buffer place = {0};
    AUTO_FREE char *pending = NULL;
    if (*path != '/' && !text_equal(dir, "/"))
        buffer_add_text(&place, dir);

    for (int links = 0; *path;) {
        size_t previous_length = place.length;
        path = step(&place, path);
        if (!visit || place.length == previous_length)
            continue;

        AUTO_FREE char *target = path_read_link(AT_FDCWD, buffer_text(&place));
        if (!visit(context, buffer_text(&place), target != NULL) || (target && ++links > LINKS_MAX))
            return NULL;
        if (!target)
            continue;

        AUTO_FREE char *walked = pending;
        path = pending = text_printf("%s/%s", target, path);
        if (*target == '/')
            buffer_truncate(&place, 0);
        else
            step(&place, "..");
    }
    return place.length ? buffer_steal(&place) : text_copy("/");
}

char *path_read_link(int dir_fd, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(dir_fd, path, target, sizeof target);
    return length < 0 ? NULL : text_slice(target, (size_t)length);
}

char *path_absolute(const char *path, const char *cwd, const char *home, struct error *error)
{
    if (path[0] == '/')
        return text_copy(path);
    bool in_home = path[0] == '~' && (path[1] == '\0' || path[1] == '/');
    if (in_home ? home : cwd)
        return in_home ? text_printf("%s%s", home, path + 1) : path_join(cwd, path);
    error_set(error, ERROR_INVALID, "cannot tell where %s is without %s; give an absolute path",
              path, in_home ? "HOME" : "a current directory");
    return NULL;
}

/* Resolves an absolute path by resolving its parent, when it does not exist itself. */
static char *resolve_existing(const char *path, struct error *error)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    if (errno != ENOENT) {
        error_errno(error, "cannot resolve %s", path);
        return NULL;
    }

    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real_parent = resolve_existing(parent, error);
    const char *base = path_base(path);
    if (!real_parent || *base == '\0' || strcmp(base, ".") == 0)
        return STEAL(real_parent);
    if (strcmp(base, "..") == 0)
        return path_parent(real_parent);
    AUTO_FREE char *joined = path_join(real_parent, base);
    real = realpath(joined, NULL); /* it may exist after all, beyond a ".." */
    return real ? real : STEAL(joined);
}

char *path_resolve(const char *path, const char *cwd, const char *home, struct error *error)
{
    AUTO_FREE char *absolute = path_absolute(path, cwd, home, error);
    if (absolute && strlen(absolute) >= PATH_MAX) {
        error_set(error, ERROR_LIMIT, "a path is longer than %d bytes", PATH_MAX - 1);
        return NULL;
    }
    return absolute ? resolve_existing(absolute, error) : NULL;
}

char *path_self(struct error *error)
{
    char *path = platform_self_path();
    if (!path)
        error_errno(error, "cannot tell where this program is installed");
    return path;
}

char *path_find_helper(const char *name, struct error *error)
{
    static const char *const places[] = {"", HELPERS_FROM_BIN};
    AUTO_FREE char *self = path_self(error);
    if (!self)
        return NULL;
    AUTO_FREE char *own_dir = path_parent(self);
    for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
        AUTO_FREE char *dir = path_join(own_dir, places[i]);
        AUTO_FREE char *path = path_join(dir, name);
        if (access(path, X_OK) == 0)
            return STEAL(path);
    }
    error_set(error, ERROR_UNAVAILABLE, "%s is missing from the installation in %s; reinstall brig",
              name, own_dir);
    return NULL;
}

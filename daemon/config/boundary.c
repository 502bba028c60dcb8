#include "daemon/config/boundary.h"

#include "common/path.h"
#include "common/text.h"

enum reach {
    REFUSE_ITSELF, /* what lies in it is for users */
    REFUSE_ALL,
    ALLOW_BELOW, /* an exception to a later row */
};

/* The first row that applies decides. The resolved names of macOS are here too. */
static const struct {
    const char *dir;
    enum reach reach;
} system_dirs[] = {
    {"/dev/shm", ALLOW_BELOW},
    {"/run/media", ALLOW_BELOW},
    {"/usr/home", ALLOW_BELOW},
    {"/usr/local/src", ALLOW_BELOW},
    {"/usr/src", ALLOW_BELOW},
    {"/bin", REFUSE_ALL},
    {"/boot", REFUSE_ALL},
    {"/dev", REFUSE_ALL},
    {"/etc", REFUSE_ALL},
    {"/lib", REFUSE_ALL},
    {"/lib32", REFUSE_ALL},
    {"/lib64", REFUSE_ALL},
    {"/nix", REFUSE_ALL},
    {"/proc", REFUSE_ALL},
    {"/run", REFUSE_ALL},
    {"/sbin", REFUSE_ALL},
    {"/sys", REFUSE_ALL},
    {"/usr", REFUSE_ALL},
    {"/var/log", REFUSE_ALL},
    {"/var/spool", REFUSE_ALL},
    {"/Applications", REFUSE_ALL},
    {"/Library", REFUSE_ALL},
    {"/System", REFUSE_ALL},
    {"/private/etc", REFUSE_ALL},
    {"/", REFUSE_ITSELF},
    {"/home", REFUSE_ITSELF},
    {"/media", REFUSE_ITSELF},
    {"/mnt", REFUSE_ITSELF},
    {"/opt", REFUSE_ITSELF},
    {"/root", REFUSE_ITSELF},
    {"/srv", REFUSE_ITSELF},
    {"/tmp", REFUSE_ITSELF},
    {"/var", REFUSE_ITSELF},
    {"/var/cache", REFUSE_ITSELF},
    {"/var/lib", REFUSE_ITSELF},
    {"/var/tmp", REFUSE_ITSELF},
    {"/Users", REFUSE_ITSELF},
    {"/Volumes", REFUSE_ITSELF},
    {"/private", REFUSE_ITSELF},
    {"/private/tmp", REFUSE_ITSELF},
    {"/private/var", REFUSE_ITSELF},
};

static bool is_system_dir(const char *path)
{
    for (size_t i = 0; i < ARRAY_COUNT(system_dirs); i++) {
        const char *rest = path_within(path, system_dirs[i].dir);
        enum reach reach = system_dirs[i].reach;
        if (rest && *rest && reach == ALLOW_BELOW)
            return false;
        if (rest && (!*rest || reach == REFUSE_ALL))
            return true;
    }
    return false;
}

static bool refuse(const char *path, const char *role, const char *why, struct error *error)
{
    return error_set(error, ERROR_REFUSED, "%s cannot be a %s: %s; choose a directory of its own",
                     path, role, why);
}

bool boundary_check(const char *path, const char *role, const struct locations *locations,
                    const char *profile_dir, struct error *error)
{
    if (locations->home && path_within(locations->home, path))
        return refuse(path, role, "the guest would have your whole home directory", error);
    if (is_system_dir(path))
        return refuse(path, role, "it is a system directory", error);

    const struct {
        const char *path, *name;
    } own[] = {
        {profile_dir, "configuration"},
        {locations->state_dir, "state"},
        {locations->image_store, "images"},
        {locations->socket, "socket"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(own); i++) {
        bool holds = own[i].path && path_within(own[i].path, path);
        if (!holds && !(own[i].path && path_within(path, own[i].path)))
            continue;
        AUTO_FREE char *why = text_printf("it %s brig's own %s (%s)", holds ? "holds" : "lies in",
                                          own[i].name, own[i].path);
        return refuse(path, role, why, error);
    }
    return true;
}

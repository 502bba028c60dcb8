#include "daemon/helpers/shim/view/watches.h"

#include "common/text.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/inotify.h>

static int compare(const void *left, const void *right)
{
    const struct watch *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static bool explain_limit(const char *name, struct error *error)
{
    return error_set(error, ERROR_LIMIT,
                     "cannot watch any more directories for files to hide; raise the sysctl "
                     "fs.inotify.%s, or leave large directories out with --exclude",
                     name);
}

bool watches_init(struct watches *watches, struct error *error)
{
    *watches = (struct watches){inotify_init1(IN_CLOEXEC)};
    if (watches->fd >= 0)
        return true;
    return errno == EMFILE ? explain_limit("max_user_instances", error)
                           : error_errno(error, "cannot watch for files to hide");
}

const struct watch *watches_find(const struct watches *watches, int number)
{
    struct watch **found = tfind(&(struct watch){number}, &watches->by_number, compare);
    return found ? *found : NULL;
}

void watches_forget(struct watches *watches, int number)
{
    struct watch *watch = (struct watch *)watches_find(watches, number);
    if (!watch)
        return;
    tdelete(watch, &watches->by_number, compare);
    memory_release(&watch->path);
    memory_release(&watch);
}

bool watches_add(struct watches *watches, int dir_fd, uint32_t mask, void *owner, const char *path,
                 unsigned zone, struct error *error)
{
    AUTO_FREE char *dir = text_printf("/proc/self/fd/%d", dir_fd);
    int number = inotify_add_watch(watches->fd, dir, mask | IN_ONLYDIR | IN_EXCL_UNLINK);
    if (number < 0)
        return errno == ENOSPC ? explain_limit("max_user_watches", error)
                               : error_errno(error, "cannot watch %s", *path ? path : ".");

    watches_forget(watches, number);
    struct watch *watch = memory_new(sizeof *watch);
    *watch = (struct watch){number, owner, text_copy(path), zone};
    if (!tsearch(watch, &watches->by_number, compare))
        abort(); /* out of memory */
    return true;
}

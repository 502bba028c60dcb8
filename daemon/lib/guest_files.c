#include "daemon/lib/guest_files.h"

#include "common/child.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"

#include <fcntl.h>

enum {
    REMOVE_TIMEOUT_MS = 30 * 60 * 1000
};

/* What root in a guest made belongs to a subordinate id, whose files only brig-unshare can delete.
 */
static bool remove_unshared(const struct strlist *paths, struct error *error)
{
    AUTO_FREE char *unshare = path_find_helper("brig-unshare", error);
    AUTO_FREE char *rm = unshare ? program_find("rm", "coreutils", NULL, error) : NULL;
    if (!rm)
        return false;

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, unshare, "--as-user", rm, "-rf", "--one-file-system", "--");
    strlist_extend(&argv, paths);
    return child_check(&(struct child_spec){&argv, .timeout_ms = REMOVE_TIMEOUT_MS}, NULL, error);
}

bool guest_files_remove_unshared(const char *path, struct error *error)
{
    AUTO_STRLIST struct strlist paths = {0};

    strlist_add(&paths, path);
    return remove_unshared(&paths, error);
}

/* A system without the helper has no subordinate ids, so there the first failure is the cause. */
bool guest_files_remove_all(const struct strlist *paths, struct error *error)
{
    AUTO_ERROR struct error first = {0};
    size_t removed = 0;

    while (removed < paths->count && file_remove_tree(AT_FDCWD, paths->items[removed], &first))
        removed++;
    if (removed == paths->count || remove_unshared(paths, error))
        return true;
    return error->code == ERROR_UNAVAILABLE && error_set(error, first.code, "%s", first.message);
}

bool guest_files_remove(const char *path, struct error *error)
{
    AUTO_STRLIST struct strlist paths = {0};

    strlist_add(&paths, path);
    return guest_files_remove_all(&paths, error);
}

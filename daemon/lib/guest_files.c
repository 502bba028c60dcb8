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
bool guest_files_remove_unshared(const char *path, struct error *error)
{
    AUTO_FREE char *unshare = path_find_helper("brig-unshare", error);
    AUTO_FREE char *rm = unshare ? program_find("rm", "coreutils", NULL, error) : NULL;
    if (!rm)
        return false;

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, unshare, "--as-user", rm, "-rf", "--one-file-system", "--", path);
    return child_check(&(struct child_spec){&argv, .timeout_ms = REMOVE_TIMEOUT_MS}, NULL, error);
}

/* A system without the helper has no subordinate ids, so there the first failure is the cause. */
bool guest_files_remove(const char *path, struct error *error)
{
    AUTO_ERROR struct error first = {0};
    if (file_remove_tree(AT_FDCWD, path, &first) || guest_files_remove_unshared(path, error))
        return true;
    return error->code == ERROR_UNAVAILABLE && error_set(error, first.code, "%s", first.message);
}

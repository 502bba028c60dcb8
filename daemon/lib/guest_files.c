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
 * A system without that helper has no such files. */
bool guest_files_remove(const char *path, struct error *error)
{
    if (file_remove_tree(AT_FDCWD, path, error))
        return true;

    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *unshare = path_find_helper("brig-unshare", &absent);
    AUTO_FREE char *rm = program_find("rm", "coreutils", NULL, &absent);
    if (!unshare || !rm)
        return false;

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, unshare, "--as-user", rm, "-rf", "--one-file-system", "--", path);
    error_clear(error);
    return child_check(&(struct child_spec){&argv, .timeout_ms = REMOVE_TIMEOUT_MS}, NULL, error);
}

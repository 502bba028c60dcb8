/* brig-unshare [--as-user] COMMAND…: becomes the command, in user and mount namespaces that have
 * the same ids as sandboxes. It is how brig unpacks, measures and deletes trees that guests own.
 *
 * The command is root there. With --as-user it stays the invoking user, with root's capabilities,
 * and so can also pass the user's directories whose group the namespace lacks. */
#include "common/text.h"
#include "daemon/lib/ids.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STATUS_NOT_STARTED = 125
};

static bool keep_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &header, sets);
    for (size_t i = 0; i < ARRAY_COUNT(sets); i++)
        sets[i].inheritable = sets[i].permitted;
    if (syscall(SYS_capset, &header, sets) < 0)
        return error_errno(error, "cannot keep the namespace's capabilities");
    for (int capability = 0; prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0;)
        capability++;
    return true;
}

int main(int argc, char **argv)
{
    AUTO_ERROR struct error error = {0};
    bool as_user = argc > 1 && text_equal(argv[1], "--as-user");
    char **command = argv + 1 + as_user;

    if (argc < 2 + as_user) {
        error_set(&error, ERROR_USAGE, "usage: brig-unshare [--as-user] COMMAND [ARGUMENT...]");
    } else if (ids_enter(&error) && (as_user ? keep_capabilities(&error) : ids_become(0, &error))) {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); /* a setuid program would only lose rights */
        execvp(command[0], command);
        error_errno(&error, "cannot run %s", command[0]);
    }
    fprintf(stderr, "%s\n", error.message);
    return STATUS_NOT_STARTED;
}

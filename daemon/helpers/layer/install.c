/* Runs an installer so that it is quick, and so that nothing of it outlives brigd. */
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/ids.h"

#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* dpkg flushes several times for each package. The layer is flushed once, when it is whole. */
static void skip_flushes(void)
{
    static const int calls[] = {SCMP_SYS(fsync), SCMP_SYS(fdatasync), SCMP_SYS(sync_file_range),
                                SCMP_SYS(syncfs), SCMP_SYS(sync)};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return;
    for (size_t i = 0; i < ARRAY_COUNT(calls); i++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), calls[i], 0);
    seccomp_load(filter);
    seccomp_release(filter);
}

/* The installer is the first process of its namespace, so all that it starts ends with it. */
static _Noreturn void become_installer(char **argv)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    skip_flushes();
    execv(argv[0], argv);
    perror(argv[0]);
    _exit(ERROR_FAILED);
}

bool layer_install(char **words, struct error *error)
{
    /* At /tmp the layer has a path that needs no quoting and that apt's own user can reach. */
    if (unshare(CLONE_NEWNS | CLONE_NEWPID) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount(words[0], "/tmp", NULL, MS_BIND, NULL) < 0 || chdir("/tmp") < 0)
        return error_errno(error, "cannot set up the installer's namespaces");
    if (!ids_become(0, error))
        return false;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t installer = fork();
    if (installer == 0)
        become_installer(words + 1);

    int status = 0;
    if (installer < 0 || waitpid(installer, &status, 0) < 0)
        return error_errno(error, "cannot run %s", words[1]);
    if (status != 0)
        return error_set(error, ERROR_FAILED, "the installer failed");
    return layer_seal(error);
}

#include "daemon/lib/ids.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/lib/id_ranges.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAPPER_TIMEOUT_MS = 20000
};

/* Root has no subordinate range as a rule, and the owners of its images must not change if it is
 * given one. This lies in the block that systemd sets aside for containers. */
#define ROOT_RANGE_START 0x62720000U

static const struct id_kind {
    const char *map_file;
    const char *mapper;
    const char *ranges_file;
} kinds[] = {
    {"uid_map", "newuidmap", "/etc/subuid"},
    {"gid_map", "newgidmap", "/etc/subgid"},
};

static void add_range(struct buffer *map, unsigned inside, unsigned outside, unsigned count)
{
    if (count > 0)
        buffer_printf(map, "%u %u %u\n", inside, outside, count);
}

static bool write_maps(pid_t pid, const struct buffer *map, struct error *error)
{
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        AUTO_FREE char *path = text_printf("/proc/%d/%s", pid, kinds[i].map_file);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

        if (fd < 0 || write(fd, map->data, map->length) < 0)
            return error_errno(error, "cannot map the ids of a user namespace");
    }
    return true;
}

static bool explain_refusal(struct error *error)
{
    error_errno(error, "cannot make a user namespace");
    return error_set(error, ERROR_UNSUPPORTED,
                     "%s; brig never runs a guest without one, so check the sysctls "
                     "user.max_user_namespaces and kernel.unprivileged_userns_clone, or use "
                     "BRIG_RUNTIME=podman",
                     error->message);
}

/* A namespace's map is written from outside it, and through a process. This child is that process,
 * and does nothing until it is killed. */
static pid_t start_holder(struct error *error)
{
    pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, NULL, NULL, NULL, NULL);

    if (pid < 0)
        explain_refusal(error);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close_range(0, ~0U, 0);
        for (;;)
            pause();
    }
    return pid;
}

static bool mapper_argv(const struct id_kind *kind, pid_t pid, unsigned own, struct strlist *argv,
                        struct error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    unsigned start;
    char *program = program_find(kind->mapper, "uidmap", NULL, error);

    if (!program)
        return false;
    strlist_take(argv, program);
    if (!ranges_find(kind->ranges_file, IDS_COUNT, &start, error))
        return false;

    add_range(&map, 0, start, IDS_USER);
    add_range(&map, IDS_USER, own, 1);
    add_range(&map, IDS_USER + 1, start + IDS_USER + 1, IDS_COUNT - IDS_USER - 1);
    strlist_printf(argv, "%d", pid);
    strlist_split(argv, map.data, " \n");
    return true;
}

/* An ordinary user needs the two setuid programs that grant subordinate ranges. */
static bool run_mappers(pid_t pid, struct error *error)
{
    const unsigned own[] = {geteuid(), getegid()};

    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        AUTO_STRLIST struct strlist argv = {0};
        struct child_spec spec = {.argv = &argv, .timeout_ms = MAPPER_TIMEOUT_MS};

        if (!mapper_argv(&kinds[i], pid, own[i], &argv, error) || !child_check(&spec, NULL, error))
            return false;
    }
    return true;
}

/* With `map` NULL, the namespace gets an ordinary user's. */
static int new_namespace(const struct buffer *map, struct error *error)
{
    int fd = -1;
    pid_t pid = start_holder(error);

    if (pid < 0)
        return -1;
    if (map ? write_maps(pid, map, error) : run_mappers(pid, error)) {
        AUTO_FREE char *path = text_printf("/proc/%d/ns/user", pid);

        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            error_errno(error, "cannot open a user namespace");
    }
    kill(pid, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return fd;
}

bool ids_check(struct error *error)
{
    if (geteuid() == 0)
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        AUTO_STRLIST struct strlist argv = {0};

        if (!mapper_argv(&kinds[i], 0, 0, &argv, error))
            return false;
    }
    return true;
}

bool ids_enter(struct error *error)
{
    AUTO_BUFFER struct buffer root_map = {0};

    add_range(&root_map, 0, ROOT_RANGE_START, IDS_COUNT);
    add_range(&root_map, IDS_HOST_ROOT, 0, 1);

    AUTO_CLOSE int fd = new_namespace(geteuid() == 0 ? &root_map : NULL, error);
    if (fd < 0)
        return ranges_explain_apparmor(error);
    if (setns(fd, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0) {
        error_errno(error, "cannot enter user and mount namespaces");
        return ranges_explain_apparmor(error);
    }
    return true;
}

bool ids_become(unsigned id, struct error *error)
{
    if (setresgid(id, id, id) < 0 || setresuid(id, id, id) < 0)
        return error_errno(error, "cannot become user %u of the namespace", id);
    return true;
}

int ids_new_guest_namespace(unsigned user, struct error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    unsigned low = user < IDS_USER ? user : IDS_USER;
    unsigned high = user < IDS_USER ? IDS_USER : user;

    /* No range may straddle one of the parent's, where IDS_USER has a range to itself. */
    add_range(&map, 0, 0, low);
    add_range(&map, low, high, 1);
    if (low != high) {
        add_range(&map, low + 1, low + 1, high - low - 1);
        add_range(&map, high, low, 1);
    }
    add_range(&map, high + 1, high + 1, IDS_COUNT - high - 1);
    return new_namespace(&map, error);
}

bool ids_lend_directory(int dir_fd, struct error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    const unsigned user = ROOT_RANGE_START + IDS_USER;

    /* On the left is the owner on the disk. Other guest ids keep theirs, as for any user. */
    add_range(&map, 0, user, 1);
    add_range(&map, ROOT_RANGE_START, ROOT_RANGE_START, IDS_USER);
    add_range(&map, user + 1, user + 1, IDS_COUNT - IDS_USER - 1);

    AUTO_CLOSE int namespace_fd = new_namespace(&map, error);
    if (namespace_fd < 0)
        return false;

    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = namespace_fd};
    AUTO_CLOSE int tree =
        open_tree(dir_fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &attributes, sizeof attributes) < 0 ||
        move_mount(tree, "", dir_fd, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0) {
        error_errno(error, "its filesystem cannot be mounted with mapped owners");
        return error_set(error, ERROR_UNSUPPORTED, "%s; run brig as an ordinary user",
                         error->message);
    }
    return true;
}

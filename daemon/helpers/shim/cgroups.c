#include "daemon/helpers/shim/cgroups.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/contract/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT_MAX (64 * KIB)

enum {
    CPU_PERIOD_US = 100000,
    REMOVE_TIMEOUT_MS = 5000,
};

static const char *const controller_names[] = {"memory", "cpu", "pids", "freezer"};

static bool is_unified(void)
{
    return access(CGROUP_ROOT "/cgroup.controllers", F_OK) == 0;
}

static bool put(const char *dir, const char *file, const char *value)
{
    AUTO_FREE char *path = path_join(dir, file);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && write(fd, value, strlen(value)) >= 0;
}

static void read_pieces(const char *dir, const char *file, const char *separators,
                        struct strlist *pieces)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *path = path_join(dir, file);

    if (file_read(path, TEXT_MAX, &text, &ignored))
        strlist_split(pieces, buffer_text(&text), separators);
}

static bool has_piece(const char *dir, const char *file, const char *separators, const char *piece)
{
    AUTO_STRLIST struct strlist pieces = {0};

    read_pieces(dir, file, separators, &pieces);
    return strlist_has(&pieces, piece);
}

/* The directory of this process's cgroup for a v1 controller, or with NULL for v2. */
static char *own_dir(const char *controller)
{
    AUTO_STRLIST struct strlist lines = {0};

    read_pieces("/proc/self", "cgroup", "\n", &lines);
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist controllers = {0};
        char *names = strchr(lines.items[i], ':');
        char *path = names ? strchr(++names, ':') : NULL;

        if (!path)
            continue;
        *path++ = '\0';
        strlist_split(&controllers, names, ",");
        if (controller && strlist_has(&controllers, controller))
            return text_printf(CGROUP_ROOT "/%s%s", controller, path);
        if (!controller && controllers.count == 0)
            return text_printf(CGROUP_ROOT "%s", path[1] ? path : "");
    }
    return NULL;
}

/* A v2 cgroup with processes cannot pass controllers on, so the parent is an ancestor of ours. */
static char *find_unified_parent(void)
{
    for (char *dir = own_dir(NULL); dir;) {
        AUTO_FREE char *procs = path_join(dir, "cgroup.procs");
        AUTO_STRLIST struct strlist passed = {0};

        read_pieces(dir, "cgroup.subtree_control", " \n", &passed);
        if (passed.count > 0 && access(dir, W_OK) == 0 && access(procs, W_OK) == 0)
            return dir;

        char *parent = text_equal(dir, CGROUP_ROOT) ? NULL : path_parent(dir);
        free(dir);
        dir = parent;
    }
    return NULL;
}

static char *find_parent(enum controller controller)
{
    const char *name = controller_names[controller];
    AUTO_FREE char *dir = is_unified() ? find_unified_parent() : own_dir(name);

    if (!dir || access(dir, W_OK) < 0)
        return NULL;
    if (is_unified() && controller != CONTROLLER_FREEZER &&
        !has_piece(dir, "cgroup.subtree_control", " \n", name))
        return NULL;
    return STEAL(dir);
}

void cgroups_accept_delegation(void)
{
    AUTO_FREE char *own = is_unified() ? own_dir(NULL) : NULL;
    AUTO_FREE char *leaf = own ? path_join(own, "shim") : NULL;

    if (!leaf || mkdir(leaf, 0755) < 0 || !put(leaf, "cgroup.procs", "0"))
        return;
    for (int i = 0; i < CONTROLLER_FREEZER; i++) {
        AUTO_FREE char *request = text_printf("+%s", controller_names[i]);

        put(own, "cgroup.subtree_control", request);
    }
}

struct json *cgroups_probe(void)
{
    struct json *result = json_new(JSON_OBJECT);

    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        AUTO_FREE char *parent = find_parent(i);

        json_set_bool(result, controller_names[i], parent != NULL);
    }
    return result;
}

static bool set_limits(const struct cgroups *cgroups, const struct boot *boot, struct error *error)
{
    const int64_t bytes = boot->plan.memory_mb * (int64_t)MIB;
    const int64_t quota_us = boot->plan.cpus * CPU_PERIOD_US;
    const bool v2 = cgroups->unified;
    const struct {
        enum controller controller;
        bool optional; /* a kernel may not account for swap */
        const char *file;
        int64_t value;
    } limits[] = {
        {CONTROLLER_MEMORY, false, v2 ? "memory.max" : "memory.limit_in_bytes", bytes},
        {CONTROLLER_MEMORY, true, v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
         v2 ? 0 : bytes},
        {CONTROLLER_CPU, false, v2 ? "cpu.max" : "cpu.cfs_quota_us", quota_us},
        {CONTROLLER_PIDS, false, "pids.max", boot->plan.pids_max},
    };
    const bool wanted[] = {bytes > 0, quota_us > 0, boot->plan.pids_max > 0};

    for (size_t i = 0; i < ARRAY_COUNT(limits); i++) {
        const char *dir = cgroups->dirs[limits[i].controller];
        AUTO_FREE char *value = text_printf("%" PRId64, limits[i].value);

        /* v1 refuses a CPU quota above the parent's, which then is the limit. */
        if (dir && wanted[limits[i].controller] && !put(dir, limits[i].file, value) &&
            !limits[i].optional && !(limits[i].controller == CONTROLLER_CPU && errno == EINVAL))
            return error_errno(error, "cannot set %s/%s", dir, limits[i].file);
    }
    return true;
}

bool cgroups_make(struct cgroups *cgroups, const struct boot *boot, struct error *error)
{
    AUTO_BUFFER struct buffer note = {0};
    AUTO_FREE char *note_path = path_join(boot->dir, SHIM_CGROUPS);

    cgroups->unified = is_unified();
    for (int i = boot->qemu ? CONTROLLER_FREEZER : 0; i < CONTROLLER_COUNT; i++) {
        AUTO_FREE char *parent = find_parent(i);

        if (parent) {
            cgroups->dirs[i] = text_printf("%s/%s-%d", parent, boot->plan.sandbox, getpid());
            buffer_printf(&note, "%s\n", cgroups->dirs[i]);
        }
    }
    if (note.length > 0 && !file_replace(AT_FDCWD, note_path, &note, 0600, FILE_VOLATILE, error))
        return false;
    for (int i = 0; i < CONTROLLER_COUNT; i++)
        if (cgroups->dirs[i] && mkdir(cgroups->dirs[i], 0755) < 0 && errno != EEXIST)
            return error_errno(error, "cannot make the cgroup %s", cgroups->dirs[i]);
    return set_limits(cgroups, boot, error);
}

/* Moving one thread, as v1's "tasks" does, spares the kernel a wait of several milliseconds. */
void cgroups_list_join_files(const struct cgroups *cgroups, struct strlist *files)
{
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        if (cgroups->dirs[i]) {
            AUTO_FREE char *file =
                path_join(cgroups->dirs[i], cgroups->unified ? "cgroup.procs" : "tasks");

            strlist_add_unique(files, file);
        }
    }
}

static bool set_frozen(const char *dir, bool frozen)
{
    return put(dir, "cgroup.freeze", frozen ? "1" : "0") ||
           put(dir, "freezer.state", frozen ? "FROZEN" : "THAWED");
}

bool cgroups_have_freezer(const struct cgroups *cgroups)
{
    return cgroups->dirs[CONTROLLER_FREEZER] != NULL;
}

bool cgroups_set_frozen(const struct cgroups *cgroups, bool frozen, struct error *error)
{
    const char *dir = cgroups->dirs[CONTROLLER_FREEZER];

    return set_frozen(dir, frozen) || error_errno(error, "cannot set the freezer of %s", dir);
}

bool cgroups_are_frozen(const struct cgroups *cgroups)
{
    const char *dir = cgroups->dirs[CONTROLLER_FREEZER];

    return cgroups->unified ? has_piece(dir, "cgroup.events", "\n", "frozen 1")
                            : has_piece(dir, "freezer.state", "\n", "FROZEN");
}

void cgroups_remove(const char *dir)
{
    AUTO_STRLIST struct strlist cgroups = {0};
    AUTO_FREE char *note_path = path_join(dir, SHIM_CGROUPS);
    int64_t deadline_ms = clock_now_ms() + REMOVE_TIMEOUT_MS;

    read_pieces(dir, SHIM_CGROUPS, "\n", &cgroups);
    for (size_t i = cgroups.count; i-- > 0;) { /* the freezer is last */
        if (!path_within(cgroups.items[i], CGROUP_ROOT))
            continue;
        set_frozen(cgroups.items[i], false);
        while (rmdir(cgroups.items[i]) < 0 && errno == EBUSY && clock_left_ms(deadline_ms) > 0)
            clock_sleep_ms(1);
    }
    unlink(note_path);
}

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/builtin/docker.h"
#include "daemon/driver/builtin/host.h"
#include "daemon/driver/builtin/net_boot.h"
#include "daemon/driver/builtin/steps.h"
#include "daemon/image/host_setup.h"
#include "daemon/image/image.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/plan/mounts.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#define ASSETS_DIR "boot-assets"
#define LOG_MAX (64 * KIB)

enum {

    SETUP_TIMEOUT_MS = 120000, /* for all that the shim does before the guest's own time starts */
    ASSETS_TIMEOUT_MS = 15 * 60000,
};

/* Files written over one image would be a jumble over another, and root's ids are not a user's. So
 * each has a layer of its own, and going back to an image finds its layer as it was left. */
static bool choose_layer(const struct sandbox_handle *handle, const struct plan *plan,
                         const struct image *image, const struct progress *progress,
                         struct error *error)
{
    AUTO_FREE char *name =
        text_printf(SHIM_LAYERS "/%.32s-%s", image->id, plan->run_as_root ? "root" : "user");
    AUTO_FREE char *layer = path_join(handle->dir, name);
    AUTO_FREE char *link = path_join(handle->dir, SHIM_LAYER);
    char previous[PATH_MAX] = "";

    if (!file_make_dirs(layer, 0700, error))
        return false;
    if (readlink(link, previous, sizeof previous - 1) > 0 && !text_equal(previous, name))
        progress_say(progress, PROGRESS_NOTE,
                     "%s has another image now; what was installed on the last one is kept for "
                     "when it has that image again",
                     handle->name);
    if (text_equal(previous, name))
        return true;
    unlink(link);
    return symlink(name, link) == 0 || error_errno(error, "cannot make %s", link);
}

static char *assemble_assets(const struct sandbox_handle *handle, const struct progress *progress,
                             struct error *error)
{
    AUTO_FREE char *dir = path_join(handle->state_dir, ASSETS_DIR);
    AUTO_FREE char *lock_path = text_printf("%s.lock", dir);
    AUTO_CLOSE int lock = file_lock(lock_path, LOCK_EX, error);
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    struct child_spec spec = {.argv = &argv, .env = &env, .timeout_ms = ASSETS_TIMEOUT_MS};

    if (lock < 0)
        return NULL;
    if (access(dir, F_OK) == 0)
        return STEAL(dir);

    AUTO_FREE char *program = path_find_helper("brig-boot-assets", error);
    if (!program)
        return NULL;
    progress_say(progress, PROGRESS_STEP, "fetching a kernel for VMs");
    STRLIST_ADD(&argv, program, dir);
    host_setup_tool_env(&env, handle->env);
    return child_check(&spec, NULL, error) ? STEAL(dir) : NULL;
}

static bool add_vm(struct json *request, const struct sandbox_handle *handle,
                   const struct plan *plan, const struct progress *progress, struct error *error)
{
    AUTO_JSON struct json *programs = host_find_vm_programs(handle, error);

    if (!programs)
        return false;

    AUTO_FREE char *assets = plan->runtime.boot_assets ? text_copy(plan->runtime.boot_assets)
                                                       : assemble_assets(handle, progress, error);
    json_set_string(request, "qemu", json_get_string(programs, "qemu"));
    json_set_string(request, "virtiofsd", json_get_string(programs, "virtiofsd"));
    json_set_string(request, "assets", assets);
    if (plan->emulated)
        json_set_int(request, "counterKhz", host_counter_khz(handle));
    return assets != NULL;
}

static bool add_container(struct json *request, const struct sandbox_handle *handle,
                          struct error *error)
{
    struct json *runtimes = host_find_oci_runtimes(handle, error);

    return runtimes && json_set(request, "runtimes", runtimes);
}

static struct json *make_request(const struct sandbox_handle *handle, const struct plan *plan,
                                 const struct image *image, const struct json *basics,
                                 struct error *error)
{
    struct json *network = net_boot_make(handle, &plan->network, &image->mirrors, error);

    if (!network)
        return NULL;

    struct json *request = json_new(JSON_OBJECT);
    AUTO_FREE char *ca_bundle = host_setup_ca_bundle(handle->env);

    json_set_int(request, "version", SHIM_VERSION);
    json_set(request, "plan", plan_to_json(plan));
    json_set(request, "image", image_to_json(image));
    json_set(request, "network", network);
    json_set_string(request, "dir", handle->dir);
    json_set_string(request, "stateDir", handle->state_dir);
    json_set_string(request, "journal", handle->journal);
    json_set_string(request, "guestProgram", json_get_string(basics, "guest"));
    json_set_string(request, "caBundle", ca_bundle);
    json_set_int(request, "readyTimeoutMs", 1000 * plan->runtime.ready_timeout_s);
    return request;
}

/* Returns our end of its stdin, once it has detached. */
static int spawn_shim(const struct json *basics, const char *log_path, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_CLOSE int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int ends[2], status;

    if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_errno(error, "cannot prepare for brig-shim");
        return -1;
    }

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    host_shim_command(json_get_string(basics, "shim"), "run", json_get_bool(basics, "scoped"),
                      &argv, &env);

    pid_t pid = child_start(&(struct child_spec){.argv = &argv, .env = &env, .cwd = "/"},
                            (const int[]){theirs, log, log}, error);
    if (pid < 0 || !child_wait(pid, clock_now_ms() + SETUP_TIMEOUT_MS, &status, error))
        return -1;
    return fd_steal(&ours);
}

static bool explain_silence(const char *log_path, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer log = {0};

    file_read(log_path, LOG_MAX, &log, &ignored);

    AUTO_FREE char *said = text_trim(buffer_steal(&log));
    return error_set(error, ERROR_FAILED, "brig-shim did not start the sandbox: %s",
                     *said ? said : error->message);
}

static bool run_shim(const struct sandbox_handle *handle, const struct json *basics,
                     const struct json *request, struct error *error)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = LINE_LENGTH_MAX};
    AUTO_FREE char *log_path = path_join(handle->dir, SHIM_LOG);
    AUTO_CLOSE int fd = spawn_shim(basics, log_path, error);
    int64_t deadline_ms =
        clock_now_ms() + SETUP_TIMEOUT_MS + json_get_int(request, "readyTimeoutMs", 0);

    if (fd < 0)
        return false;

    AUTO_JSON struct json *reply =
        line_send(fd, request, error) ? line_receive(&reader, fd, deadline_ms, error) : NULL;
    return reply ? reply_check(reply, error) : explain_silence(log_path, error);
}

/* A guest has only the user's own id and primary group. A container gets by as a file's owner, but
 * virtiofsd and root's mapped mounts work by rights that need the group as well. */
static void warn_if_unwritable(const char *dir, const struct plan *plan,
                               const struct progress *progress)
{
    struct stat status;

    if (stat(dir, &status) < 0)
        return;

    AUTO_FREE char *word = text_shell_word(dir);
    if (geteuid() == 0 && (status.st_uid != 0 || status.st_gid != 0))
        progress_say(progress, PROGRESS_WARNING,
                     "the guest cannot change files in %s, whose owner or group is not root; run "
                     "brig as its owner",
                     dir);
    else if (plan->isolation == ISOLATION_VM && status.st_gid != getegid())
        progress_say(progress, PROGRESS_WARNING,
                     "a VM cannot change files in %s, whose group is not your primary one; run "
                     "`chgrp -R %u %s`, or pass --isolation container",
                     dir, getegid(), word);
}

static void check_owners(const struct plan *plan, const struct progress *progress)
{
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct plan_mount *mount = &plan->mounts[i];

        if (plan_mount_is_given(mount) && plan_mount_is_writable(plan, mount))
            warn_if_unwritable(mount->source, plan, progress);
    }
}

bool builtin_start(const struct sandbox_handle *handle, const struct plan *plan,
                   const struct image *image, const struct progress *progress, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    const struct json *basics = host_basics(handle, error);

    /* Stopping first finishes off after a shim that was killed, or a host that went down. */
    if (!basics || !builtin_stop(handle, progress, error) ||
        !builtin_await_unmount(handle, error) ||
        !choose_layer(handle, plan, image, progress, error))
        return false;
    check_owners(plan, progress);

    AUTO_JSON struct json *request = make_request(handle, plan, image, basics, error);
    if (request &&
        (plan->isolation == ISOLATION_VM ? add_vm(request, handle, plan, progress, error)
                                         : add_container(request, handle, error)) &&
        run_shim(handle, basics, request, error) && docker_start(handle, plan, progress, error))
        return true;
    builtin_stop(handle, progress, &ignored);
    return false;
}

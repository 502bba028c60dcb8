#include "daemon/driver/engine/run_words.h"

#include "common/text.h"
#include "daemon/driver/engine/container.h"
#include "daemon/driver/engine/network.h"
#include "daemon/driver/external/exec.h"
#include "daemon/plan/ability.h"

#include <inttypes.h>
#include <string.h>

#define GUEST_DIR_BYTES (64 * MIB)

/* The container's first process. It reaps orphans, and on SIGTERM ends the guest without the wait
 * of ten seconds that a bare `sleep` would cost. Last, it hands the user what the guest's root has
 * left: anything in the home, and elsewhere only files of root's that have changed since the boot.
 *
 * It takes UID GID HOME and the other writable mounts. */
static const char init_script[] =
    "uid=$1 gid=$2 home=$3; shift 3; "
    "give() { find \"$@\" ! -user \"$uid\" -exec chown -h \"$uid:$gid\" {} +; }; "
    "finish() { kill -HUP -1; kill -TERM -1; "
    "for try in 1 2 3 4 5; do kill -0 -1 && sleep 0.04; done; kill -KILL -1; "
    "give \"$home\" -xdev; "
    "[ $# = 0 ] || give \"$@\" -xdev -user 0 -cnewer " EXEC_GUEST_DIR "/booted; exit 0; }; "
    "trap 'finish \"$@\" 2>/dev/null' TERM; "
    "while :; do sleep 86400 & wait $!; done";

static void add_limits(const struct run_request *request, struct strlist *words)
{
    const struct plan *plan = request->plan;
    unsigned abilities = request->fit->abilities;
    if (abilities & CAN_LIMIT_MEMORY) {
        strlist_add(words, "--memory");
        strlist_printf(words, "%" PRId64 "m", plan->memory_mb);
    }
    if (abilities & CAN_LIMIT_CPUS) {
        strlist_add(words, "--cpus");
        strlist_printf(words, "%" PRId64, plan->cpus);
    }
    if ((abilities & CAN_LIMIT_PIDS) && !(abilities & CAN_VM)) {
        strlist_add(words, "--pids-limit");
        strlist_printf(words, "%" PRId64, plan->pids_max);
    }
}

static void add_identity(const struct run_request *request, struct strlist *words)
{
    STRLIST_ADD(words, "--user", EXEC_ROOT, "--cap-drop", "MKNOD", "--cap-drop", "NET_RAW");
    if (request->fit->maps_user) {
        strlist_add(words, "--userns");
        strlist_printf(words, "keep-id:uid=%u,gid=%u", request->fit->owner.uid,
                       request->fit->owner.gid);
    }
    if (!request->plan->sudo)
        STRLIST_ADD(words, "--security-opt", "no-new-privileges");
    if (!request->seccomp)
        return;

    /* A file with capabilities is as good as a setuid one, and with FSETID a program that is setuid
     * already would stay so when it is overwritten. */
    STRLIST_ADD(words, "--cap-drop", "SETFCAP", "--cap-drop", "FSETID", "--security-opt");
    strlist_printf(words, "seccomp=%s", request->seccomp);
}

static void add_network(const struct run_request *request, struct strlist *words)
{
    const char *name = request->network ? request->network : "none";
    STRLIST_ADD(words, "--network", name, "--label");
    strlist_printf(words, NETWORK_LABEL "=%s", name);
    const struct strlist *ports = &request->plan->network.publish;
    for (size_t i = 0; i < ports->count; i++)
        STRLIST_ADD(words, "--publish", ports->items[i]);
}

/* Quoted, no file's name can add an option to the mount. */
static void add_field(const struct dialect *dialect, struct buffer *value, const char *key,
                      const char *path)
{
    const char *quote = dialect->reads_csv ? "\"" : "";
    buffer_printf(value, ",%s%s=", quote, key);
    for (const char *c = path; *c; c++) {
        if (*c == '"')
            buffer_add_text(value, quote);
        buffer_add_char(value, *c);
    }
    buffer_add_text(value, quote);
}

/* An engine would drop a carriage return or replace a byte that is not UTF-8, and a mask would then
 * miss its file. */
static bool check_path(const struct dialect *dialect, const char *path, bool can_quote,
                       struct error *error)
{
    const char *end = path + strlen(path);
    const char *valid = path;
    for (size_t length = 1; valid < end && length > 0; valid += length)
        length = text_utf8_length(valid, end - valid);
    if (valid == end && !strpbrk(path, can_quote ? "\r" : "\r:,"))
        return true;
    return error_set(error, ERROR_UNSUPPORTED,
                     "%s cannot mount a path with the characters of \"%s\"; rename it, or use "
                     "BRIG_RUNTIME=builtin",
                     dialect->cli.name, path);
}

static bool add_mount(const struct dialect *dialect, const struct mount *mount,
                      struct strlist *words, struct error *error)
{
    bool in_memory = mount->kind == MOUNT_MEMORY;
    bool can_quote = dialect->reads_csv && !in_memory;
    if (!check_path(dialect, mount->target, can_quote, error) ||
        (!in_memory && !check_path(dialect, mount->source, can_quote, error)))
        return false;
    if (in_memory) {
        strlist_add(words, "--tmpfs");
        strlist_printf(words, "%s:%s,mode=755,size=%" PRId64, mount->target, dialect->tmpfs_options,
                       mount->size_bytes);
        return true;
    }

    AUTO_BUFFER struct buffer value = {0};
    buffer_add_text(&value, "type=bind");
    add_field(dialect, &value, "source", mount->source);
    add_field(dialect, &value, "target", mount->target);
    if (mount->read_only)
        buffer_add_text(&value, ",readonly");
    STRLIST_ADD(words, "--mount", buffer_text(&value));
    return true;
}

bool run_words_options(const struct run_request *request, struct strlist *words,
                       struct error *error)
{
    const struct plan *plan = request->plan;
    STRLIST_ADD(words, "run", "--detach", "--pull", "never", "--name", plan->sandbox, "--label");
    strlist_printf(words, CONTAINER_LABEL "=%s", request->mark);
    strlist_add(words, "--label");
    strlist_printf(words, IMAGE_LABEL "=%s", request->image);
    strlist_add(words, "--hostname");
    strlist_printf(words, "%.63s", plan->sandbox);
    STRLIST_ADD(words, "--entrypoint", "/bin/sh", "--workdir", "/", "--stop-signal", "SIGTERM");
    if (plan->runtime.containerd_runtime)
        STRLIST_ADD(words, "--runtime", plan->runtime.containerd_runtime);
    if (request->dialect->run_flags)
        strlist_add_array(words, request->dialect->run_flags);
    add_limits(request, words);
    add_identity(request, words);
    add_network(request, words);

    char guest_dir[] = EXEC_GUEST_DIR;
    struct mount own = {.kind = MOUNT_MEMORY, .target = guest_dir, .size_bytes = GUEST_DIR_BYTES};
    bool added = add_mount(request->dialect, &own, words, error);
    for (size_t i = 0; added && i < request->mounts->count; i++)
        added = add_mount(request->dialect, &request->mounts->items[i], words, error);
    return added;
}

void run_words_command(const struct run_request *request, struct strlist *words)
{
    STRLIST_ADD(words, "-c", init_script, "brig-init");
    strlist_printf(words, "%u", request->fit->owner.uid);
    strlist_printf(words, "%u", request->fit->owner.gid);
    for (size_t i = 0; i < request->mounts->count; i++) {
        const struct mount *mount = &request->mounts->items[i];
        if (mount->kind != MOUNT_MEMORY && !mount->read_only)
            strlist_add(words, mount->target);
    }
}

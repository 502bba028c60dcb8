#include "daemon/driver/hull/gateway.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/driver/external/process.h"
#include "daemon/lib/stored.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>

#define SUBNET "10.87.0"
#define MEMBER_SUFFIX ".qemu"

enum {
    FIRST_HOST = 10,
    LAST_HOST = 254,
    SOCKET_PATH_MAX = 103, /* on macOS */
    POLL_MS = 20,
    EXIT_WAIT_MS = 1000,
};

static const struct stored_format ledger_format = {.version = 1, .size_max = 1 * MIB};

static const char subnet[] = SUBNET ".0/24";
static const char gateway_address[] = SUBNET ".1";

/* Takes a log and a command, and prints the command's id. It then has no parent of ours to reap it.
 */
static const char detach_script[] = "log=$1; shift; \"$@\" </dev/null >\"$log\" 2>&1 & echo $!";

/* The file beside the socket: {pid, process, leases}, where `leases` maps each sandbox's directory
 * to the last number of its address. */
struct ledger {
    char *path;
    int lock_fd;
    struct json *json;
    struct json *leases;
};

static void ledger_close(struct ledger *ledger)
{
    memory_release(&ledger->path);
    fd_close(&ledger->lock_fd);
    json_release(&ledger->json);
}

static bool ledger_open(struct ledger *ledger, const char *socket, struct error *error)
{
    AUTO_FREE char *lock = text_printf("%s.lock", socket);
    *ledger = (struct ledger){text_printf("%s.json", socket), file_lock(lock, LOCK_EX, error)};
    if (ledger->lock_fd < 0)
        return false;

    ledger->json = stored_read(&ledger_format, ledger->path, error);
    if (!ledger->json && error_forgive(error, ERROR_NOT_FOUND)) {
        ledger->json = stored_new(&ledger_format);
        json_set(ledger->json, "leases", json_new(JSON_OBJECT));
    }
    ledger->leases = json_get(ledger->json, "leases");
    if (json_is(ledger->leases, JSON_OBJECT))
        return true;
    return error_set(error, ERROR_INVALID,
                     "cannot read the gateway's addresses; delete %s and stop its sandboxes",
                     ledger->path);
}

static bool ledger_save(const struct ledger *ledger, struct error *error)
{
    return stored_write(&ledger_format, ledger->path, ledger->json, FILE_DURABLE, error);
}

/* The id of the gateway that brig started, or 0 when that has ended. */
static pid_t own_gateway(const struct ledger *ledger)
{
    int64_t pid = json_get_int(ledger->json, "pid", 0);
    int64_t age_ms = 0;
    AUTO_FREE char *stamp = pid > 0 && pid <= INT_MAX ? process_stamp((pid_t)pid, &age_ms) : NULL;
    return stamp && text_equal(stamp, json_get_string(ledger->json, "process")) ? (pid_t)pid : 0;
}

static bool answers(const char *socket)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *path = text_printf("%s" MEMBER_SUFFIX, socket);
    AUTO_CLOSE int fd = socket_connect(path, &ignored);
    return fd >= 0;
}

static bool launch(const struct runtime_cli *cli, const char *socket, struct ledger *ledger,
                   struct error *error)
{
    AUTO_FREE char *log = text_printf("%s.log", socket);
    AUTO_FREE char *members = text_printf("%s" MEMBER_SUFFIX, socket);
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", detach_script, "brig", log, cli->program, "network-gateway",
                "--socket", socket, "--qemu-socket", members, "--subnet", subnet, "--gateway-ip",
                gateway_address);
    AUTO_STRLIST struct strlist env = {0};
    strlist_extend(&env, &cli->env);
    strlist_add_array(&env, cli->kind->unattended_variables);
    struct child_spec spec = {.argv = &argv, .env = &env, .timeout_ms = cli->timeout_ms};
    AUTO_BUFFER struct buffer out = {0};
    if (!child_check(&spec, &out, error))
        return false;

    int64_t pid = 0;
    int64_t age_ms = 0;
    bool has_pid = out.data && text_to_int(text_trim(out.data), 1, INT_MAX, &pid);
    AUTO_FREE char *stamp = has_pid ? process_stamp((pid_t)pid, &age_ms) : NULL;
    json_set_int(ledger->json, "pid", pid);
    json_set(ledger->json, "process", json_new_string(stamp));
    if (!ledger_save(ledger, error))
        return false;

    int64_t deadline_ms = clock_now_ms() + cli->timeout_ms;
    while (!answers(socket)) {
        if (!own_gateway(ledger) || clock_now_ms() >= deadline_ms)
            return error_set(error, ERROR_FAILED, "hull's network gateway did not start; see %s",
                             log);
        clock_sleep_ms(POLL_MS);
    }
    return true;
}

static int64_t free_host(const struct json *leases)
{
    bool taken[LAST_HOST + 1] = {0};
    for (size_t i = 0; i < leases->count; i++) {
        int64_t host = 0;
        if (json_to_int(leases->items[i], &host) && host >= 0 && host <= LAST_HOST)
            taken[host] = true;
    }
    for (int64_t host = FIRST_HOST; host <= LAST_HOST; host++) {
        if (!taken[host])
            return host;
    }
    return 0;
}

char *gateway_socket(const struct sandbox_handle *handle, const struct runtime_plan *runtime)
{
    if (runtime->gateway_socket)
        return text_copy(runtime->gateway_socket);
    return path_join(handle->state_dir, "gateway-" SUBNET ".0.sock");
}

char *gateway_join(const struct runtime_cli *cli, const char *socket, struct error *error)
{
    if (strlen(socket) + strlen(MEMBER_SUFFIX) > SOCKET_PATH_MAX) {
        error_set(error, ERROR_LIMIT,
                  "%s is too long for a socket of hull's; set BRIG_GATEWAY_SOCK to a shorter path",
                  socket);
        return NULL;
    }
    CLEANUP(ledger_close) struct ledger ledger;
    if (!ledger_open(&ledger, socket, error) ||
        (!answers(socket) && !launch(cli, socket, &ledger, error)))
        return NULL;

    int64_t host = json_get_int(ledger.leases, cli->handle->dir, free_host(ledger.leases));
    if (host == 0) {
        error_set(error, ERROR_LIMIT, "the gateway has no address left; stop a sandbox");
        return NULL;
    }
    json_set_int(ledger.leases, cli->handle->dir, host);
    return ledger_save(&ledger, error) ? text_printf(SUBNET ".%d/24", (int)host) : NULL;
}

bool gateway_leave(const struct sandbox_handle *handle, const char *socket, struct error *error)
{
    CLEANUP(ledger_close) struct ledger ledger;
    if (!ledger_open(&ledger, socket, error))
        return false;
    json_free(json_take(ledger.leases, handle->dir));

    /* It keeps nothing, and the next sandbox must not find it still answering. */
    pid_t pid = ledger.leases->count == 0 ? own_gateway(&ledger) : 0;
    if (pid > 0 && kill(pid, SIGKILL) == 0) {
        for (int waited_ms = 0; own_gateway(&ledger) && waited_ms < EXIT_WAIT_MS;
             waited_ms += POLL_MS)
            clock_sleep_ms(POLL_MS);
    }
    return ledger_save(&ledger, error);
}

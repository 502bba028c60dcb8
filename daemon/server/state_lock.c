#include "daemon/server/state_lock.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/socket.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    PREDECESSOR_TIMEOUT_MS = 30 * 1000,
    RETRY_MS = 10
};

static bool check_vacant(const struct locations *locations, struct error *error)
{
    AUTO_CLOSE int fd = locations_connect(locations, error);
    if (fd < 0)
        return error_forgive(error, ERROR_UNAVAILABLE);
    return error_set(error, ERROR_EXISTS,
                     "brigd is already running for %s; `brig daemon status` says where",
                     locations->state_dir);
}

static int take_lock(const struct locations *locations, struct error *error)
{
    AUTO_FREE char *path = path_join(locations->state_dir, LOCK_FILE);
    int64_t deadline_ms = clock_now_ms() + PREDECESSOR_TIMEOUT_MS;
    while (check_vacant(locations, error)) {
        int fd = file_lock(path, LOCK_EX | LOCK_NB, error);
        if (fd >= 0 || !error_forgive(error, ERROR_EXISTS))
            return fd;
        if (clock_left_ms(deadline_ms) == 0) {
            error_set(error, ERROR_TIMEOUT,
                      "another brigd holds %s but has no socket; end that process", path);
            break;
        }
        clock_sleep_ms(RETRY_MS);
    }
    return -1;
}

int state_lock_take(const struct locations *locations, int *lock_fd, struct error *error)
{
    AUTO_FREE char *socket_dir = path_parent(locations->socket);
    if (!file_make_dirs(locations->state_dir, 0700, error) ||
        !file_make_dirs(socket_dir, 0700, error) || (*lock_fd = take_lock(locations, error)) < 0)
        return -1;
    if (ftruncate(*lock_fd, 0) < 0) {
        error_errno(error, "cannot write in %s", locations->state_dir);
        return -1;
    }
    /* A full disk must not keep the daemon from starting, since `brig rm` is how it is emptied. */
    if (!fd_write_all(*lock_fd, locations->socket, strlen(locations->socket), error))
        error_clear(error);
    return socket_listen(locations->socket, error);
}

bool state_lock_is_intact(int lock_fd)
{
    struct stat status;
    return fstat(lock_fd, &status) < 0 || status.st_nlink > 0;
}

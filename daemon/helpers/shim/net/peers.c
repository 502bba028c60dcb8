#include "daemon/helpers/shim/net/peers.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/helpers/shim/loop/listener.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/net/inbound.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

struct peers {
    struct net *net;
    int dir_fd;
    struct host self;
    struct listener *listener;
};

/* A connection that has yet to say which port it wants. */
struct caller {
    struct net *net;
    int fd;
    struct watch *watch;
};

static void on_port(void *context, int events)
{
    AUTO_FREE struct caller *caller = context;
    uint16_t port;
    (void)events;

    watch_free(&caller->watch);
    quota_release(&caller->net->connections);
    if (recv(caller->fd, &port, sizeof port, 0) == sizeof port)
        inbound_connect(caller->net, caller->fd, ntohs(port));
    else
        fd_close(&caller->fd);
}

static void on_connection(void *context, int fd)
{
    if (!net_admit_connection(context, fd))
        return;

    struct caller *caller = memory_new(sizeof *caller);
    *caller = (struct caller){context, fd};
    caller->watch = watch_new(caller->net->loop, fd, UV_READABLE, on_port, caller);
}

struct peers *peers_new(struct net *net, const char *dir, const char *sandbox, struct error *error)
{
    AUTO_FREE struct peers *peers = memory_new(sizeof *peers);

    if (!host_parse(sandbox, strlen(sandbox), &peers->self)) {
        error_set(error, ERROR_INVALID,
                  "%s cannot be a host name, which a shared network needs: give it a shorter "
                  "name, or use --network isolated",
                  sandbox);
        return NULL;
    }
    AUTO_FREE char *path = path_join(dir, peers->self.text);
    AUTO_CLOSE int fd = file_make_dirs(dir, S_IRWXU, error) ? socket_listen(path, error) : -1;
    if (fd < 0)
        return NULL;
    peers->dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (peers->dir_fd < 0) {
        error_errno(error, "cannot open %s", dir);
        return NULL;
    }
    peers->net = net;
    peers->listener = listener_new(net->loop, fd_steal(&fd), on_connection, net);
    return STEAL(peers);
}

void peers_withdraw(struct peers *peers)
{
    if (peers)
        unlinkat(peers->dir_fd, peers->self.text, 0);
}

bool peers_has(const struct peers *peers, const struct host *host)
{
    struct stat status;
    return peers && fstatat(peers->dir_fd, host->text, &status, 0) == 0;
}

/* Not socket_connect, which would wait for a peer whose shim has stopped accepting. */
int peers_connect(const struct peers *peers, const struct host *host, uint16_t port)
{
    AUTO_CLOSE int socket_fd = openat(peers->dir_fd, host->text, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    uint16_t wanted = htons(port);

    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", socket_fd);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        send(fd, &wanted, sizeof wanted, MSG_NOSIGNAL) < 0)
        return -1;
    return fd_steal(&fd);
}

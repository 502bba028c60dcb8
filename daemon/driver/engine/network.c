#include "daemon/driver/engine/network.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/engine/container.h"

#include <sys/file.h>

#define SHARED_PREFIX "brig-shared-"
#define ISOLATED_PREFIX "brig-isolated-"

/* Sandboxes have a queue each, so only the shared network can be wanted by two at once. */
static bool lock_if_shared(const struct runtime_cli *cli, const char *name, int *fd,
                           struct error *error)
{
    if (!text_after(name, SHARED_PREFIX))
        return true;
    AUTO_FREE char *path = path_join(cli->handle->state_dir, "engine-network.lock");
    *fd = file_lock(path, LOCK_EX, error);
    return *fd >= 0;
}

static bool find_id(const struct runtime_cli *cli, const char *name, char **id, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    STRLIST_ADD(&words, "network", "inspect", "--format", "{{.ID}}", name);
    return cli_look_up(cli, &words, id, error);
}

bool network_ensure(struct network *network, const struct runtime_cli *cli,
                    const struct dialect *dialect, enum net_mode mode, struct error *error)
{
    if (mode == NET_OFFLINE)
        return true;
    bool shared = mode == NET_SHARED;
    AUTO_FREE char *mark = container_mark(shared ? cli->handle->state_dir : cli->handle->dir);
    network->name = text_printf("%s%s", shared ? SHARED_PREFIX : ISOLATED_PREFIX, mark);
    if (!lock_if_shared(cli, network->name, &network->lock_fd, error) ||
        !find_id(cli, network->name, &network->id, error))
        return false;
    if (network->id)
        return true;

    AUTO_STRLIST struct strlist words = {0};
    STRLIST_ADD(&words, "network", "create", "--driver", "bridge");
    if (dialect->network_flags)
        strlist_add_array(&words, dialect->network_flags);
    strlist_add(&words, network->name);
    if (!cli_run(cli, &words, &(struct child_spec){0}, NULL, error))
        return error_wrap(error, "cannot make a network for %s", cli->handle->name);
    return find_id(cli, network->name, &network->id, error);
}

void network_clear(struct network *network)
{
    memory_release(&network->name);
    memory_release(&network->id);
    fd_close(&network->lock_fd);
}

bool network_release(const struct runtime_cli *cli, const char *name, struct error *error)
{
    AUTO_CLOSE int lock_fd = -1;
    AUTO_STRLIST struct strlist members = {0};
    if (!lock_if_shared(cli, name, &lock_fd, error) ||
        !container_list(cli, NETWORK_LABEL, name, &members, error))
        return false;

    /* The engine refuses if the network is gone, or if the user has joined a container to it. */
    return members.count > 0 || CLI_CALL(cli, NULL, error, "network", "rm", name) ||
           error_forgive(error, ERROR_FAILED);
}

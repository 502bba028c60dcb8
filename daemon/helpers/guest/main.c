/* brig-guest: see daemon/lib/contract/guest.h. It is static, so that it runs in any image. */
#include "common/text.h"
#include "daemon/helpers/guest/bridge.h"
#include "daemon/helpers/guest/confine.h"
#include "daemon/helpers/guest/init.h"
#include "daemon/helpers/guest/links.h"
#include "daemon/helpers/guest/machine.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/guest.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool run_container(struct error *error)
{
    fcntl(GUEST_CHANNEL_FD, F_SETFD, FD_CLOEXEC);
    return confine_container(error) && init_run(GUEST_CHANNEL_FD, false, error);
}

static bool run_machine(struct error *error)
{
    int channel_fd = machine_boot(error);

    return channel_fd >= 0 && init_run(channel_fd, true, error);
}

int main(int argc, char **argv)
{
    AUTO_ERROR struct error error = {0};
    const char *argument = argv[argc - 1];
    bool in_machine = getpid() == 1 && text_equal(argument, GUEST_IN_MACHINE);
    bool succeeded;

    if (in_machine)
        succeeded = run_machine(&error);
    else if (getpid() == 1)
        succeeded = run_container(&error);
    else if (argc == 3 && text_equal(argv[1], BRIDGE_GUEST_MCP))
        succeeded = bridge_relay_mcp(argument, &error);
    else if (argc == 2)
        succeeded = links_ask(argument, &error);
    else
        succeeded = error_set(&error, ERROR_USAGE, "give one link to open on the host");

    if (!succeeded)
        fprintf(stderr, "brig: %s\n", error.message);
    if (in_machine)
        machine_halt();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

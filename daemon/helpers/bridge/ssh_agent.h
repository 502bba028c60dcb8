/* Stands between the guest and the user's SSH agent. */
#pragma once

#include "daemon/helpers/bridge/state.h"

/* Serves one connection of the guest's, which is non-blocking, to its end. */
void ssh_agent_serve(struct bridge *bridge, int guest_fd);

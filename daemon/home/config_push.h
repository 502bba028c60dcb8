/* `config push`: the user's own configuration of an agent, copied into its workspace. */
#pragma once

#include "daemon/home/home.h"

/* Sends {path, outcome} for each file that differs. It deletes nothing. */
bool push_config(const struct home *home, struct error *error);

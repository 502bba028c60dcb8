/* A VM's network interfaces, at the fixed addresses that QEMU's user-mode network expects. */
#pragma once

#include "common/error.h"

bool interfaces_set_up(struct error *error);

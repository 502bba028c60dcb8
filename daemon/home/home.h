/* The guest's home, as one request finds it. All of it is borrowed. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/config/profile.h"
#include "daemon/plan/plan.h"

struct home {
    const struct call *call;
    const struct profile *profile; /* says what belongs in it */
    const struct plan *plan;       /* says where it is */
};

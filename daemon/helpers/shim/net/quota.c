#include "daemon/helpers/shim/net/quota.h"

bool quota_take(struct quota *quota)
{
    if (quota->used >= quota->max)
        return false;
    quota->used++;
    return true;
}

void quota_release(struct quota *quota)
{
    quota->used--;
}

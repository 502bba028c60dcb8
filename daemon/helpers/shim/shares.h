/* Who owns the files in the host directories that a guest is given. */
#pragma once

#include "daemon/helpers/shim/boot.h"

/* Before the namespaces: notes the directories that the guest can write, and the time. If root
 * runs brig, it also has root's files in all that the guest sees appear as the guest user's. */
bool shares_lend(const struct boot *boot, struct error *error);

/* Before the namespaces, to finish for a shim that was killed: the same, from its note. */
bool shares_resume(const char *dir, struct error *error);

/* In the namespaces, once the guest has gone: gives the invoking user whatever the guest's other
 * users have made there since that time, and removes the note. */
void shares_hand_back(const char *dir);

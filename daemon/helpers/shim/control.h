/* brigd's live requests to a shim; see daemon/lib/contract/control.h. */
#pragma once

struct shim;

/* Takes over a non-blocking connection, and answers its one request. After a freeze the connection
 * stays open, and the guest stays frozen until it is closed. */
void control_add(struct shim *shim, int fd);

/* SSH into a sandbox with no listening port: ssh's ProxyCommand attaches to an sshd that serves
 * that one connection. The key and the Host entry live in the sandbox's directory. */
#pragma once

#include "daemon/sandbox/lifecycle.h"

/* Writes the Host entry of a running sandbox, and appends it to `entry`. */
bool ssh_write_entry(const struct sandbox *sandbox, struct buffer *entry, struct error *error);

/* Has the user's ~/.ssh/config include every sandbox's entry, after asking. */
bool ssh_include_entries(const struct call *call, struct error *error);

/* The command that serves a connection in the guest. */
bool ssh_server_argv(const struct sandbox *sandbox, struct strlist *argv, struct error *error);

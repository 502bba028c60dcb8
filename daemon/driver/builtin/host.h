/* What this host offers the built-in runtime. Each answer is found once and then cached, an
 * obstacle too, but an error never is, so that it can be put right. The results are borrowed from
 * the cache. */
#pragma once

#include "daemon/driver/driver.h"

/* Members: shim, guest and attach, the paths of those programs; scoped, whether systemd gives the
 * shim a scope; and limits, from `brig-shim probe`. Fails where no sandbox could run. */
const struct json *host_basics(const struct sandbox_handle *handle, struct error *error);

bool host_has_oci_runtime(const struct sandbox_handle *handle, struct error *error);
bool host_has_vm_programs(const struct sandbox_handle *handle, struct error *error);

/* These two are new values, found for each boot: a guest may since have been given a program's
 * directory. The first is an array of the OCI runtimes, the quickest first. The second has the
 * members qemu and virtiofsd. */
struct json *host_find_oci_runtimes(const struct sandbox_handle *handle, struct error *error);
struct json *host_find_vm_programs(const struct sandbox_handle *handle, struct error *error);

/* Why KVM cannot be used, as a phrase; NULL when it can. */
const char *host_kvm_obstacle(const struct sandbox_handle *handle);

/* Why `auto` cannot be a VM; NULL when it can. */
const char *host_vm_obstacle(const struct sandbox_handle *handle);

int64_t host_counter_khz(const struct sandbox_handle *handle);

/* The command for a mode of the shim's, in a scope of its own if `scoped`. */
void host_shim_command(const char *shim, const char *mode, bool scoped, struct strlist *argv,
                       struct strlist *env);

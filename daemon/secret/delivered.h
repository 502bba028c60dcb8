/* Which stored secrets a sandbox has been given since it booted: holdings.json in its directory. A
 * sandbox outlives brigd, and a later brigd must still be able to take a secret back.
 *
 * An entry has "store" and "secret", and then a file's "path" or the broker's "id", "name" and
 * "hosts". It has no value, nor anything derived from one. */
#pragma once

#include "common/json.h"

/* The entries, by path or id. The object is empty when the file is lost or damaged. */
struct json *delivered_read(const char *dir);

bool delivered_is_of(const struct json *entry, const char *store, const char *secret);

/* The rest are for whoever is first in the sandbox's queue. */

bool delivered_add_file(const char *dir, const char *store, const char *secret, const char *path,
                        struct error *error);
bool delivered_add_brokered(const char *dir, const struct json *entry, struct error *error);
bool delivered_reset(const char *dir, struct error *error);

/* The user's settings/config.yaml, which is parsed again only when it has changed. */
#pragma once

#include "daemon/config/settings.h"
#include "daemon/lib/file_cache.h"

/* A missing file sets nothing, but a broken link to one is an error. Safe on any thread. */
bool settings_files_apply(struct file_cache *cache, const char *profile_dir, const char *home,
                          struct settings *settings, struct error *error);

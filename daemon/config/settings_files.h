/* The user's settings/config.yaml, which is parsed again only when it has changed. */
#pragma once

#include "daemon/config/settings.h"

struct settings_files *settings_files_new(void);
void settings_files_free(struct settings_files *files);

/* A missing file sets nothing, but a broken link to one is an error. Safe on any thread. */
bool settings_files_apply(struct settings_files *files, const char *profile_dir, const char *home,
                          struct settings *settings, struct error *error);

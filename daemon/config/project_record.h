/* What brig remembers of projects, in the state directory. */
#pragma once

#include "common/json.h"

/* A new string, for a sandbox's name and a record's: the directory's base name and a hash. */
char *project_suffix_of(const char *root);

/* A new string. The record is {root, inode, trusted}, where `trusted` is a file's digest. */
char *project_record_path(const char *state_dir, const char *root);

/* ERROR_NOT_FOUND when there is none. */
struct json *project_record_read(const char *state_dir, const char *root, struct error *error);

/* Records the directory that is at `root` now. `trusted` replaces the digest unless it is NULL. */
bool project_record_write(const char *state_dir, const char *root, const char *trusted,
                          struct error *error);

bool project_record_remove(const char *state_dir, const char *root, struct error *error);

/* An array of every record that can be read. */
struct json *project_record_list(const char *state_dir, struct error *error);

/* The calls that differ between systems, for common/'s own use. They report through errno. */
#pragma once

#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

char **platform_environment(void);

/* A new string, or NULL. */
char *platform_self_path(void);

/* Close-on-exec from birth, as far as the system allows. */
int platform_pipe(int ends[2]);
int platform_unix_socket(void);

bool platform_peer_uid(int fd, uid_t *uid);

/* A new, short path to `name` in an open directory, or NULL where the system has none. */
char *platform_short_path(int dir_fd, const char *name);

/* Has a spawned child close all from `first` up. Returns the spawn flags that this needs. */
short platform_close_from(posix_spawn_file_actions_t *actions, int first);

/* A descriptor that is readable once the child has ended. */
int platform_exit_fd(pid_t pid);

struct timespec platform_modified(const struct stat *status);
struct timespec platform_changed(const struct stat *status);

/* An inode's number and its time of birth, which a move keeps and a later file does not get. It
 * follows no last link, and is false too where the file system keeps no such time. */
bool platform_birth(const char *path, uint64_t *inode, struct timespec *born);

/* virtiofsd holds a descriptor for each inode that a VM has cached, and a file cannot be opened
 * once it has run out. So the VM forgets its cached inodes well before that. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Starts a process that sees to it from now on, and returns its id or -1. It is not a thread, since
 * init forks for each command. `allowed` is virtiofsd's limit of open files. */
pid_t inodes_start_trimming(uint32_t allowed);

/* virtiofsd holds a descriptor for each inode that a VM has cached, and a file cannot be opened
 * once it has run out. So the VM forgets its cached inodes well before that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts a thread that sees to it from now on. `allowed` is virtiofsd's limit of open files. */
bool inodes_start_trimming(uint32_t allowed);

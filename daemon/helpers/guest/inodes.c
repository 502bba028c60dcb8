#include "daemon/helpers/guest/inodes.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DROP_INODES "2"
#define DROP_QUIETLY "4"

/* More than a guest can look up, since each takes a round trip through virtiofsd's one thread. */
enum {
    INODES_PER_MS = 100
};

static long count_inodes(void)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};

    file_read("/proc/sys/fs/inode-nr", KIB, &text, &ignored);
    return strtol(buffer_text(&text), NULL, 10);
}

static void tell_kernel(const char *order)
{
    AUTO_CLOSE int fd = open("/proc/sys/vm/drop_caches", O_WRONLY | O_CLOEXEC);

    dprintf(fd, "%s", order);
}

/* One quarter may gather before a trim and another until the next look. The rest is for the files
 * that are open, and for the time that virtiofsd takes to hear of a trim. */
static _Noreturn void trim(uint32_t allowed)
{
    long quarter = allowed / 4;
    long unavoidable = count_inodes(); /* those in use, and those of the kernel's own filesystems */

    tell_kernel(DROP_QUIETLY);
    for (;;) {
        clock_sleep_ms(1 + quarter / INODES_PER_MS);

        long count = count_inodes();
        if (count - unavoidable > quarter) {
            /* The first pass only marks whatever has been used twice, for the second. */
            tell_kernel(DROP_INODES);
            tell_kernel(DROP_INODES);
            unavoidable = count_inodes();
        } else if (count < unavoidable) {
            unavoidable = count;
        }
    }
}

/* With real-time priority, it looks on time and finishes a trim however busy the guest is. */
pid_t inodes_start_trimming(uint32_t allowed)
{
    pid_t pid = fork();

    if (pid == 0) {
        close_range(STDERR_FILENO + 1, ~0U, 0);
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
        trim(allowed);
    }
    return pid;
}

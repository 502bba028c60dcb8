#include "daemon/lib/vm_host.h"

#include "common/clock.h"

#include <time.h>

#ifdef __x86_64__
#include <x86intrin.h>
#define QEMU_NAME "qemu-system-x86_64"
#define READ_COUNTER() __rdtsc()
#else
#define QEMU_NAME "qemu-system-aarch64"
#define READ_COUNTER() 0
#endif

enum {
    CALIBRATION_MS = 10,
    SAMPLE_TRIES = 8,
};

const char *vm_host_qemu_name(void)
{
    return QEMU_NAME;
}

struct sample {
    int64_t time_ns;
    uint64_t count;
};

/* The narrowest of a few tries is one in which nothing else ran between the two readings. */
static struct sample take_sample(void)
{
    struct sample best = {0};
    uint64_t best_width = UINT64_MAX;

    for (int i = 0; i < SAMPLE_TRIES; i++) {
        struct timespec now;
        uint64_t before = READ_COUNTER();

        clock_gettime(CLOCK_MONOTONIC, &now);

        uint64_t width = READ_COUNTER() - before;
        if (width < best_width) {
            best_width = width;
            best = (struct sample){now.tv_sec * 1000000000 + now.tv_nsec, before + width / 2};
        }
    }
    return best;
}

int64_t vm_host_counter_khz(void)
{
    struct sample first = take_sample();

    clock_sleep_ms(CALIBRATION_MS);

    struct sample last = take_sample();
    return (int64_t)((double)(last.count - first.count) * 1e6 /
                     (double)(last.time_ns - first.time_ns));
}

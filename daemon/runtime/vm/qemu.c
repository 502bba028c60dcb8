#include "daemon/runtime/vm/qemu.h"

#include "common/clock.h"
#include "daemon/runtime/guest/guest.h"
#include "daemon/runtime/net/net.h"

#include <inttypes.h>
#include <time.h>

enum {
    CALIBRATION_MS = 10,
    SAMPLE_TRIES = 8,

    /* Debian's. With another, delays are off by a factor that no emulated device minds. */
    JIFFY_MS = 4,
};

static const struct architecture {
    const char *program;
    const char *machine;
    const char *emulated_cpu;
    const char *kernel_options;
} architecture =
#if defined(__x86_64__)
    /* With these features a guest would copy a byte at a time, and walk a fifth page table. */
    {"qemu-system-x86_64", "microvm,acpi=on,rtc=on", "max,erms=off,fsrm=off,la57=off",
     "console=ttyS0 earlyprintk=ttyS0 reboot=t no_timer_check"};
#define READ_COUNTER() __builtin_ia32_rdtsc()
#else
    {"qemu-system-aarch64", "virt,gic-version=max", "max", "console=ttyAMA0 earlycon"};
#define READ_COUNTER() 0
#endif

const char *qemu_program_name(void)
{
    return architecture.program;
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

int64_t qemu_measure_counter_khz(void)
{
    struct sample first = take_sample();

    clock_sleep_ms(CALIBRATION_MS);

    struct sample last = take_sample();
    return (int64_t)((double)(last.count - first.count) * 1e6 /
                     (double)(last.time_ns - first.time_ns));
}

static char *kernel_command_line(const struct boot *boot)
{
    AUTO_BUFFER struct buffer line = {0};

    /* Notices are few enough to cost little, and show how far a boot got before it hung. */
    buffer_printf(&line, "%s loglevel=6 panic=-1 cryptomgr.notests", architecture.kernel_options);

    /* An emulated kernel that times its clock or its delay loop on a busy host gets nonsense, and
     * can hang. */
    if (boot->emulated && boot->counter_khz > 0)
        buffer_printf(&line, " tsc=reliable tsc_early_khz=%" PRId64 " lpj=%" PRId64,
                      boot->counter_khz, boot->counter_khz * JIFFY_MS);

    /* An emulated processor does not speculate, and must translate a library anew for each address
     * that it is loaded at. */
    if (boot->emulated)
        buffer_add_text(&line, " mitigations=off norandmaps");
    buffer_add_text(&line, " -- " GUEST_IN_MACHINE);
    return buffer_steal(&line);
}

static void add_devices(const struct strlist *tags, struct strlist *argv)
{
    STRLIST_ADD(argv, "-global", "virtio-mmio.force-legacy=false", "-serial", "stdio");

    strlist_add(argv, "-chardev");
    strlist_printf(argv, "socket,id=channel,fd=%d", QEMU_CHANNEL_FD);
    STRLIST_ADD(argv, "-device", "virtio-serial-device,max_ports=2", "-device",
                "virtserialport,chardev=channel");

    for (size_t i = 0; i < tags->count; i++) {
        const char *tag = tags->items[i];

        strlist_add(argv, "-chardev");
        strlist_printf(argv, "socket,id=%s,fd=%zu", tag, QEMU_CHANNEL_FD + 1 + i);
        strlist_add(argv, "-device");
        strlist_printf(argv, "vhost-user-fs-device,chardev=%s,tag=%s", tag, tag);
    }

    strlist_add(argv, "-netdev");
    strlist_add(argv, "user,id=network," NET_VM_USER_OPTIONS);

    /* With no link status to report, the interface works from the moment that it is up. */
    STRLIST_ADD(argv, "-device", "virtio-net-device,netdev=network,status=off");

    /* Memory is taken from the host as the guest touches it, and given back as it frees it. */
    STRLIST_ADD(argv, "-device", "virtio-balloon-device,free-page-reporting=on");
}

void qemu_make_argv(const struct boot *boot, const struct strlist *tags, struct strlist *argv)
{
    STRLIST_ADD(argv, boot->qemu, "-nodefaults", "-no-user-config", "-display", "none",
                "-no-reboot", "-sandbox",
                "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");

    /* One thread for all emulated processors needs no barriers, and none of them waits on another
     * that the host is not running. That halves the time that a process takes to start. */
    STRLIST_ADD(argv, "-accel", boot->emulated ? "tcg,thread=single" : "kvm", "-cpu",
                boot->emulated ? architecture.emulated_cpu : "host", "-smp");
    strlist_printf(argv, "%" PRId64, boot->cpus);
    strlist_add(argv, "-machine");
    strlist_printf(argv, "%s,memory-backend=memory", architecture.machine);
    strlist_add(argv, "-m");
    strlist_printf(argv, "%" PRId64 "M", boot->memory_mb);
    strlist_add(argv, "-object");
    strlist_printf(argv, "memory-backend-memfd,id=memory,share=on,size=%" PRId64 "M",
                   boot->memory_mb);

    /* Devices do run beside that thread, so without barriers they can miss a notification. With
     * event indices no later one would follow, and the queue would stall for good. */
    if (boot->emulated)
        STRLIST_ADD(argv, "-global", "virtio-device.event_idx=off");
    add_devices(tags, argv);
    STRLIST_ADD(argv, "-kernel", QEMU_KERNEL, "-initrd", QEMU_INITRD, "-append");
    strlist_take(argv, kernel_command_line(boot));
}

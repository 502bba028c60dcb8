#include "daemon/helpers/supervisor/qemu.h"

#include "daemon/lib/contract/guest.h"

#include <inttypes.h>

enum {
    /* Debian's. With another, delays are off by a factor that no emulated device minds. */
    JIFFY_MS = 4,
};

static const struct architecture {
    const char *machine;
    const char *emulated_cpu;
    const char *kernel_options;
} architecture =
#if defined(__x86_64__)
    /* With these features a guest would copy a byte at a time, and walk a fifth page table. */
    {"microvm,acpi=on,rtc=on", "max,erms=off,fsrm=off,la57=off",
     "console=ttyS0 earlyprintk=ttyS0 reboot=t no_timer_check"};
#else
    {"virt,gic-version=max", "max", "console=ttyAMA0 earlycon"};
#endif

static char *kernel_command_line(const struct launch *launch)
{
    AUTO_BUFFER struct buffer line = {0};

    /* Notices are few enough to cost little, and show how far a boot got before it hung. */
    buffer_printf(&line, "%s loglevel=6 panic=-1 cryptomgr.notests", architecture.kernel_options);

    /* An emulated kernel that times its clock or its delay loop on a busy host gets nonsense, and
     * can hang. */
    if (launch->emulated && launch->counter_khz > 0)
        buffer_printf(&line, " tsc=reliable tsc_early_khz=%" PRId64 " lpj=%" PRId64,
                      launch->counter_khz, launch->counter_khz * JIFFY_MS);

    /* An emulated processor does not speculate, and must translate a library anew for each address
     * that it is loaded at. */
    if (launch->emulated)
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
    strlist_add(argv, "user,id=network," GUEST_VM_NETWORKS);

    /* With no link status to report, the interface works from the moment that it is up. */
    STRLIST_ADD(argv, "-device", "virtio-net-device,netdev=network,status=off");

    /* Memory is taken from the host as the guest touches it, and given back as it frees it. */
    STRLIST_ADD(argv, "-device", "virtio-balloon-device,free-page-reporting=on");
}

void qemu_make_argv(const struct launch *launch, const struct strlist *tags, struct strlist *argv)
{
    STRLIST_ADD(argv, launch->qemu, "-nodefaults", "-no-user-config", "-display", "none",
                "-no-reboot", "-sandbox",
                "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");

    /* One thread for all emulated processors needs no barriers, and none of them waits on another
     * that the host is not running. That halves the time that a process takes to start. */
    STRLIST_ADD(argv, "-accel", launch->emulated ? "tcg,thread=single" : "kvm", "-cpu",
                launch->emulated ? architecture.emulated_cpu : "host", "-smp");
    strlist_printf(argv, "%" PRId64, launch->cpus);
    strlist_add(argv, "-machine");
    strlist_printf(argv, "%s,memory-backend=memory", architecture.machine);
    strlist_add(argv, "-m");
    strlist_printf(argv, "%" PRId64 "M", launch->memory_mb);
    strlist_add(argv, "-object");
    strlist_printf(argv, "memory-backend-memfd,id=memory,share=on,size=%" PRId64 "M",
                   launch->memory_mb);

    /* Devices do run beside that thread, so without barriers they can miss a notification. With
     * event indices no later one would follow, and the queue would stall for good. */
    if (launch->emulated)
        STRLIST_ADD(argv, "-global", "virtio-device.event_idx=off");
    add_devices(tags, argv);
    STRLIST_ADD(argv, "-kernel", QEMU_KERNEL, "-initrd", QEMU_INITRD, "-append");
    strlist_take(argv, kernel_command_line(launch));
}

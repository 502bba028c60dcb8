/* Small seccomp filters, written out directly: a library's compiler would add to every boot. */
#pragma once

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define SECCOMP_OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define SECCOMP_OWN_ARCH AUDIT_ARCH_AARCH64
#else
#error "the built-in runtime is for x86-64 and arm64"
#endif

/* Newer than some headers, and the same on every architecture. */
enum {
    CALL_FCHMODAT2 = 452,
    CALL_NEWEST_REVIEWED = 462, /* mseal */
};

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, (action))
#define FAIL_WITH(number) (SECCOMP_RET_ERRNO | (number))

/* Runs the next `count` instructions only if the test holds, or only if it does not. */
#define IF(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, (value), 0, (count))
#define SKIP_IF(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, (value), (count), 0)

/* Starts a filter. Another architecture's calls, and any newer than this code, do not exist. */
#define FILTER_START                                                                        \
    LOAD(arch), SKIP_IF(BPF_JEQ, SECCOMP_OWN_ARCH, 1), RETURN(FAIL_WITH(ENOSYS)), LOAD(nr), \
        IF(BPF_JGT, CALL_NEWEST_REVIEWED, 1), RETURN(FAIL_WITH(ENOSYS))

#define ON_CALL(call, action) IF(BPF_JEQ, (call), 1), RETURN(action)

/* Takes `action` if the low half of an argument passes the test, and otherwise allows the call. */
#define ON_ARGUMENT(call, index, test, value, action)                                  \
    IF(BPF_JEQ, (call), 4), LOAD(args[index]), IF((test), (value), 1), RETURN(action), \
        RETURN(SECCOMP_RET_ALLOW)

/* The frames that pass between brig-attach, brig-shim and brig-guest. Both ends are on one machine,
 * so numbers are in its byte order. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/strlist.h"

#include <stdint.h>

/* A newer brig-attach can meet an older shim. The shim and its guest always come as a pair. */
enum {
    FRAME_VERSION = 1
};

enum {
    STANDARD_COUNT = 3 /* a command's streams */
};

#define FRAME_DATA_MAX (128 * KIB) /* of any frame from a guest */
#define FRAME_RUN_MAX (4 * MIB)

enum frame_type {
    /* Either way, about the stream `id`; see channel.h. */
    FRAME_DATA = 1,
    FRAME_END,    /* the sender has no more data */
    FRAME_STOP,   /* the sender wants no more data */
    FRAME_CREDIT, /* a number: the receiver may send so many more bytes */

    /* To the guest. A command's `id` is that of its stdin stream; stdout and stderr follow. */
    FRAME_SETUP,   /* struct frame_setup, then strings: the host name and the environment */
    FRAME_RUN,     /* struct frame_run, then strings: the directory, arguments and environment */
    FRAME_SIGNAL,  /* a number */
    FRAME_RESIZE,  /* struct winsize */
    FRAME_HANG_UP, /* the command's client has gone */
    FRAME_CONNECT, /* a number: joins the stream `id` to this port */
    FRAME_CLOCK,   /* int64_t: the host's time, in milliseconds */
    FRAME_VERDICT, /* a number: whether the link `id` was opened */
    FRAME_SHUT_DOWN,

    /* From the guest. */
    FRAME_READY,
    FRAME_EXITED,    /* a number: the command's status */
    FRAME_LINK,      /* text: a link for the host's browser */
    FRAME_SUSPENDED, /* the command has stopped for Ctrl-Z, and waits for SIGCONT */

    /* From the shim to brig-attach. */
    FRAME_REFUSED, /* text: why the command cannot start */
    FRAME_STOPPED, /* the command has ended because the sandbox is being stopped */

    /* Either way; see daemon/lib/contract/bridge_stream.h. */
    FRAME_BRIDGE,
};

struct frame_header {
    uint32_t type, id, length;
};

struct frame_setup {
    uint32_t user; /* and group */
    uint32_t may_escalate;
    uint32_t inodes_allowed; /* in a VM; see guest/inodes.h */
};

struct frame_run {
    uint32_t version;
    uint32_t terminal, as_root;
    uint32_t argument_count;
    uint16_t window[4]; /* as in struct winsize */
};

struct frame {
    uint32_t type, id;
    const char *payload; /* not aligned */
    size_t length;
};

void frame_add(struct buffer *out, enum frame_type type, uint32_t id, const void *payload,
               size_t length);

/* Appends each string with its NUL. */
void frame_add_strings(struct buffer *payload, const struct strlist *strings);

/* Copies out a payload that must be exactly `size` bytes. */
bool frame_get(const struct frame *frame, void *value, size_t size);

/* Takes apart a payload of a `size`-byte head and then strings. */
bool frame_get_strings(const struct frame *frame, void *head, size_t size, struct strlist *strings);

/* Splits incoming bytes into frames. Zero it and set `limit`. */
struct frame_reader {
    size_t limit; /* of a payload */
    struct buffer pending;
    size_t start; /* of the next frame in `pending` */
};

void frame_reader_clear(struct frame_reader *reader);

/* Reads once. Having nothing to read yet is success; the end of input is ERROR_UNAVAILABLE, and a
 * frame past the limit is ERROR_LIMIT. Take all the frames before filling again. */
bool frame_reader_fill(struct frame_reader *reader, int fd, struct error *error);

/* The next whole frame, which lasts until the reader is filled again. */
bool frame_reader_next(struct frame_reader *reader, struct frame *frame);

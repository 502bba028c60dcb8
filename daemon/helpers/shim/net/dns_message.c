#include "daemon/helpers/shim/net/dns_message.h"

#include "daemon/helpers/shim/net/layout.h"

#include <string.h>

enum {
    FLAGS_OFFSET = 2,
    QUESTION_COUNT_OFFSET = 4,

    FLAG_REPLY = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_TRUNCATED = 0x0200,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,

    POINTER_TO_QUESTION = 0xc000 | NS_HFIXEDSZ,
    TTL_SECONDS = 30,
};

static uint16_t read_16(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

static void add_16(struct buffer *out, unsigned value)
{
    buffer_add(out, (const uint8_t[]){value >> 8, value & 0xff}, 2);
}

/* Returns the name's length on the wire, or 0. A question has nothing before it to point to, so a
 * compressed name is malformed. */
static size_t read_name(const uint8_t *name, size_t available, struct dns_query *query)
{
    char text[NS_MAXCDNAME];
    size_t at = 0;
    bool has_dot = false;

    if (available > NS_MAXCDNAME)
        available = NS_MAXCDNAME;
    while (at < available && name[at] != 0) {
        size_t length = name[at];
        if (length > NS_MAXLABEL || at + 1 + length >= available)
            return 0;
        /* As text, a label with a dot in it would pass for two. */
        has_dot |= memchr(name + at + 1, '.', length) != NULL;
        memcpy(text + at, name + at + 1, length);
        text[at + length] = '.';
        at += 1 + length;
    }
    if (at >= available)
        return 0;
    query->has_host = !has_dot && host_parse(text, at, &query->host) && !query->host.is_address;
    return at + 1;
}

bool dns_query_parse(const void *data, size_t length, struct dns_query *query)
{
    const uint8_t *bytes = data;

    *query = (struct dns_query){0};
    if (length < NS_HFIXEDSZ || read_16(bytes + FLAGS_OFFSET) & (FLAG_REPLY | FLAG_OPCODE) ||
        read_16(bytes + QUESTION_COUNT_OFFSET) != 1)
        return false;

    size_t name_length = read_name(bytes + NS_HFIXEDSZ, length - NS_HFIXEDSZ, query);
    const uint8_t *after_name = bytes + NS_HFIXEDSZ + name_length;
    query->length = NS_HFIXEDSZ + name_length + NS_QFIXEDSZ;
    if (name_length == 0 || query->length > length || read_16(after_name + 2) != ns_c_in)
        return false;
    query->type = read_16(after_name);
    memcpy(query->message, bytes, query->length);
    return true;
}

static void add_question(const struct dns_query *query, struct buffer *out)
{
    buffer_add(out, query->message + NS_HFIXEDSZ, query->length - NS_HFIXEDSZ);
}

static void start_reply(const struct dns_query *query, unsigned flags, unsigned answer_count,
                        struct buffer *out)
{
    unsigned asked = read_16(query->message + FLAGS_OFFSET) & FLAG_RECURSION_DESIRED;

    buffer_add(out, query->message, FLAGS_OFFSET);
    add_16(out, FLAG_REPLY | FLAG_RECURSION_AVAILABLE | asked | flags);
    add_16(out, 1);
    add_16(out, answer_count);
    add_16(out, 0);
    add_16(out, 0);
    add_question(query, out);
}

void dns_reply(const struct dns_query *query, ns_rcode code, const struct address *address,
               struct buffer *out)
{
    start_reply(query, code, address ? 1 : 0, out);
    if (!address)
        return;
    add_16(out, POINTER_TO_QUESTION);
    add_16(out, query->type);
    add_16(out, ns_c_in);
    add_16(out, 0);
    add_16(out, TTL_SECONDS);
    add_16(out, layout_size(address));
    buffer_add(out, layout_bytes(address), layout_size(address));
}

void dns_reply_from(const struct dns_query *query, const struct buffer *upstream, size_t size_max,
                    struct buffer *out)
{
    if (upstream->length < query->length) {
        start_reply(query, ns_r_servfail, 0, out);
    } else if (upstream->length > size_max) {
        start_reply(query, FLAG_TRUNCATED, 0, out);
    } else {
        /* The two questions differ in letter case at most, so the records' pointers still hold. */
        buffer_add(out, query->message, FLAGS_OFFSET);
        buffer_add(out, upstream->data + FLAGS_OFFSET, NS_HFIXEDSZ - FLAGS_OFFSET);
        add_question(query, out);
        buffer_add(out, upstream->data + query->length, upstream->length - query->length);
    }
}

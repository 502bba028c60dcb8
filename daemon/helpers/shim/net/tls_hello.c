#include "daemon/helpers/shim/net/tls_hello.h"

#include "common/buffer.h"

enum {
    RECORD_FIRST_TYPE = 20,
    RECORD_HANDSHAKE = 22,
    RECORD_LAST_TYPE = 24,
    VERSION_MAJOR = 3,
    VERSION_SIZE = 2,
    RANDOM_SIZE = 32,
    CLIENT_HELLO = 1,
    EXTENSION_SERVER_NAME = 0,
    NAME_TYPE_HOST = 0,
};

/* Reading past the end sets `failed` and yields nothing, so a run of reads is checked once. */
struct reader {
    const char *data;
    size_t length;
    bool failed;
};

static struct reader take(struct reader *reader, size_t size)
{
    if (reader->failed || size > reader->length) {
        reader->failed = true;
        reader->length = 0;
        return *reader;
    }
    struct reader part = {reader->data, size};
    reader->data += size;
    reader->length -= size;
    return part;
}

static size_t take_number(struct reader *reader, size_t size)
{
    struct reader bytes = take(reader, size);
    size_t number = 0;

    for (size_t i = 0; i < bytes.length; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

/* A run of bytes that follows its own length. */
static struct reader take_vector(struct reader *reader, size_t length_size)
{
    return take(reader, take_number(reader, length_size));
}

static bool read_server_name(struct reader extension, struct host *name)
{
    struct reader list = take_vector(&extension, 2);
    size_t type = take_number(&list, 1);
    struct reader text = take_vector(&list, 2);

    return !text.failed && type == NAME_TYPE_HOST && list.length == 0 && extension.length == 0 &&
           host_parse(text.data, text.length, name);
}

static enum tls_hello read_hello(struct reader hello, struct host *name)
{
    enum tls_hello result = TLS_HELLO_UNNAMED;

    take(&hello, VERSION_SIZE + RANDOM_SIZE);
    take_vector(&hello, 1); /* session */
    take_vector(&hello, 2); /* cipher suites */
    take_vector(&hello, 1); /* compression methods */
    if (!hello.failed && hello.length == 0)
        return result;

    struct reader extensions = take_vector(&hello, 2);
    while (extensions.length > 0) {
        size_t type = take_number(&extensions, 2);
        struct reader extension = take_vector(&extensions, 2);
        if (type != EXTENSION_SERVER_NAME)
            continue;
        if (result == TLS_HELLO_NAMED || !read_server_name(extension, name))
            return TLS_HELLO_MALFORMED;
        result = TLS_HELLO_NAMED;
    }
    return extensions.failed || hello.length > 0 ? TLS_HELLO_MALFORMED : result;
}

bool tls_is_record(const char *data, size_t length)
{
    return length > 0 && data[0] >= RECORD_FIRST_TYPE && data[0] <= RECORD_LAST_TYPE &&
           (length == 1 || data[1] == VERSION_MAJOR);
}

enum tls_hello tls_hello_parse(const char *data, size_t length, struct host *name)
{
    struct reader stream = {data, length < TLS_HELLO_SIZE_MAX ? length : TLS_HELLO_SIZE_MAX};
    AUTO_BUFFER struct buffer handshake = {0};

    while (stream.length > 0) {
        if (take_number(&stream, 1) != RECORD_HANDSHAKE)
            return TLS_HELLO_MALFORMED;
        take(&stream, VERSION_SIZE);
        struct reader record = take_vector(&stream, 2);
        if (record.failed)
            break;
        if (record.length == 0)
            return TLS_HELLO_MALFORMED;
        buffer_add(&handshake, record.data, record.length);

        struct reader message = {handshake.data, handshake.length};
        if (take_number(&message, 1) != CLIENT_HELLO)
            return TLS_HELLO_MALFORMED;
        struct reader hello = take_vector(&message, 3);
        if (!hello.failed)
            return read_hello(hello, name);
    }
    return length < TLS_HELLO_SIZE_MAX ? TLS_HELLO_INCOMPLETE : TLS_HELLO_MALFORMED;
}

#include "daemon/lib/http/rpc.h"

struct json *rpc_new_message(const struct json *id)
{
    struct json *message = json_new(JSON_OBJECT);

    json_set_string(message, "jsonrpc", "2.0");
    if (id)
        json_set(message, "id", json_copy(id));
    return message;
}

struct json *rpc_new_error(const struct json *id, enum rpc_error code, const char *text)
{
    struct json *message = rpc_new_message(id);
    struct json *error = json_set(message, "error", json_new(JSON_OBJECT));

    json_ensure(message, "id", JSON_NULL);
    json_set_int(error, "code", code);
    json_set_string(error, "message", text);
    return message;
}

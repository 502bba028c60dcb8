/* JSON-RPC 2.0, which MCP speaks over HTTP and over pipes. */
#pragma once

#include "common/json.h"

enum rpc_error {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
};

/* Both return a new message. `id` may be NULL. */
struct json *rpc_new_message(const struct json *id);
struct json *rpc_new_error(const struct json *id, enum rpc_error code, const char *text);

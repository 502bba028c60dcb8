/* Sources: daemon/helpers/bridge/mcp_filter.c */
/* Libraries: brig_bridge */
#include "common/text.h"
#include "daemon/helpers/bridge/mcp_filter.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void check_tool(const struct json *tool)
{
    if (!text_equal(json_get_string(tool, "name"), "echo"))
        abort();
}

/* No tool but the allowed one is called or listed. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char rules[] = "{\"tools\":[\"echo\"],\"withheld\":[\"a-long-secret\"]}";
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *server = json_parse(rules, sizeof rules - 1, &error);
    struct mcp_verdict call = mcp_filter_guest(server, (const char *)data, size);
    struct mcp_verdict reply = mcp_filter_server(server, (const char *)data, size);
    const struct json *tools = json_get(json_get(reply.to_guest, "result"), "tools");

    if (text_equal(json_get_string(call.to_server, "method"), "tools/call"))
        check_tool(json_get(call.to_server, "params"));
    for (size_t i = 0; i < json_count(tools); i++)
        check_tool(tools->items[i]);
    mcp_verdict_clear(&call);
    mcp_verdict_clear(&reply);
    return 0;
}

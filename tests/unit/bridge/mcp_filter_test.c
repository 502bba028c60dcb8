#include "daemon/helpers/bridge/mcp_filter.h"

#include "common/text.h"
#include "tests/unit/unit.h"

#include <string.h>

/* JSON is written here with ' for ". */
#define SERVER "{'tools':['echo','get_*'],'also':['prompts'],'withheld':['a-long-secret','short']}"

typedef struct mcp_verdict filter(const struct json *server, const char *line, size_t length);

static void assert_message(const struct json *message, const char *expected)
{
    AUTO_BUFFER struct buffer text = {0};

    if (message)
        json_write(message, &text);

    AUTO_FREE char *written = text_replace(buffer_text(&text), "\"", "'");
    ck_assert_str_eq(written, expected);
}

static void check(filter *judge, const char *message, const char *to_server, const char *to_guest)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *rules = text_replace(SERVER, "'", "\"");
    AUTO_FREE char *line = text_replace(message, "'", "\"");
    AUTO_JSON struct json *server = json_parse(rules, strlen(rules), &error);
    CLEANUP(mcp_verdict_clear) struct mcp_verdict verdict = judge(server, line, strlen(line));
    const struct json *failure = json_get(verdict.to_guest, "error");

    assert_message(verdict.to_server, to_server);
    assert_message(failure ? json_get(failure, "code") : verdict.to_guest, to_guest);
}

TEST(the_server_gets_only_the_members_that_were_judged)
{
    check(mcp_filter_guest,
          "{'id':1,'method':'tools/call','Method':'x','params':{'name':'echo','Name':'delete'}}",
          "{'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'echo'}}", "");
    check(mcp_filter_guest, "{'id':1,'method':'initialize','params':{'capabilities':{'roots':{}}}}",
          "{'jsonrpc':'2.0','id':1,'method':'initialize','params':{'capabilities':{}}}", "");
}

TEST(no_other_form_of_a_call_gets_through)
{
    static const char *const calls[][2] = {
        {"{'id':1,'method':'tools/call','params':{'name':'echo2'}}", "-32602"},
        {"{'id':1,'method':'tools/call','params':{'name':'echo\\u0000'}}", "-32602"},
        {"{'id':1,'method':'tools/call','params':['delete']}", "-32602"},
        {"{'id':1,'method':'tools/call','params':{'name':'echo','name':'delete'}}", "-32700"},
        {"[{'id':1,'method':'tools/call','params':{'name':'delete'}}]", "-32600"},
        {"{'method':'tools/call','params':{'name':'delete'}}", ""},
        {"{'id':1,'method':'resources/read','params':{'uri':'file:///'}}", "-32601"},
        {"{'id':0,'result':{'roots':[{'uri':'file:///'}]}}", ""},
    };

    for (size_t i = 0; i < ARRAY_COUNT(calls); i++)
        check(mcp_filter_guest, calls[i][0], "", calls[i][1]);
}

TEST(replies_lose_other_tools_and_credentials)
{
    check(mcp_filter_server,
          "{'jsonrpc':'2.0','result':{'tools':[{'name':'delete'},{'name':'get_a'},7]}}", "",
          "{'jsonrpc':'2.0','result':{'tools':[{'name':'get_a'}]}}");
    check(mcp_filter_server, "{'jsonrpc':'2.0','result':['<a-long-secret>a-long-secret short']}",
          "", "{'jsonrpc':'2.0','result':['<[withheld]>[withheld] short']}");
    check(mcp_filter_server, "{'jsonrpc':'2.0','result':{'a-long-secret':1}}", "",
          "{'jsonrpc':'2.0','result':{'[withheld]':1}}");
    check(mcp_filter_server, "starting with a-long-secret", "", "");
}

TEST(the_host_answers_a_ping)
{
    check(mcp_filter_server, "{'jsonrpc':'2.0','id':5,'method':'ping'}",
          "{'jsonrpc':'2.0','id':5,'result':{}}", "");
}

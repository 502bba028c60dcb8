#include "daemon/call/call.h"

bool call_send(const struct call *call, struct json *line)
{
    if (call->client)
        call->client->send(call->client_context, line);
    else
        json_free(line);
    return !call_is_abandoned(call);
}

bool call_is_hung_up(const struct call *call)
{
    return call->client && call->client->is_hung_up(call->client_context);
}

bool call_is_abandoned(const struct call *call)
{
    return call_is_hung_up(call) ||
           (call->client && call->client->is_daemon_stopping(call->client_context));
}

char *call_profile_dir(const struct call *call, struct error *error)
{
    return locations_profile_dir(&call->request->env, call->request->cwd, error);
}

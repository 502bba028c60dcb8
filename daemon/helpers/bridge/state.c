#include "daemon/helpers/bridge/state.h"

#include "proto/line.h"

void bridge_take_offer(struct bridge *bridge, struct json *request, struct json *reply)
{
    static const char *const parts[] = {"ssh", "mcp"};
    struct json *names = json_set(reply, "servers", json_new(JSON_ARRAY));

    pthread_mutex_lock(&bridge->lock);
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        if (json_get(request, parts[i]))
            json_set(bridge->offer, parts[i], json_take(request, parts[i]));

    const struct json *mcp = json_get(bridge->offer, "mcp");
    const struct json *servers = json_get(mcp, "servers");
    json_set_string(reply, "stamp", json_get_string(mcp, "stamp"));
    for (size_t i = 0; i < json_count(servers); i++)
        json_push(names, json_new_string(servers->items[i]->key));
    pthread_mutex_unlock(&bridge->lock);
}

struct json *bridge_copy_ssh(struct bridge *bridge)
{
    pthread_mutex_lock(&bridge->lock);
    struct json *ssh = json_copy(json_get(bridge->offer, "ssh"));
    pthread_mutex_unlock(&bridge->lock);
    return ssh;
}

struct json *bridge_copy_server(struct bridge *bridge, const char *name)
{
    pthread_mutex_lock(&bridge->lock);
    const struct json *servers = json_get(json_get(bridge->offer, "mcp"), "servers");
    struct json *server = json_copy(json_get(servers, name));
    pthread_mutex_unlock(&bridge->lock);
    return server;
}

struct json *bridge_new_event(const char *kind, const char *decision, const char *subject)
{
    struct json *event = json_new(JSON_OBJECT);

    json_set_string(event, "event", kind);
    json_set_string(event, "decision", decision);
    json_set_string(event, "subject", subject);
    return event;
}

void bridge_record(const struct bridge *bridge, struct json *event)
{
    AUTO_ERROR struct error ignored = {0};

    line_send(bridge->link_fd, event, &ignored);
    json_free(event);
}

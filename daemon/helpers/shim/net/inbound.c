#include "daemon/helpers/shim/net/inbound.h"

#include "daemon/helpers/shim/loop/listener.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/net/relay.h"
#include "daemon/lib/net_port.h"
#include "daemon/lib/net_socket.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
    CALLBACK_MS = 5 * 60 * 1000,
};

/* A connection into the guest. */
struct connection {
    LIST_ENTRY(connection) link;
    struct net *net;
    struct relay *relay;
};

LIST_HEAD(connections, connection);

struct port {
    LIST_ENTRY(port) link;
    struct net *net;
    struct publication publication;
    struct listener *listener;
    struct connections connections;
    bool is_new; /* these two are for the update that is under way */
    bool is_wanted;
};

LIST_HEAD(ports, port);

struct inbound {
    struct net *net;
    struct ports published;
    struct ports callback; /* of the latest login, in each address family */
    struct alarm *callback_end;
    struct connections of_peers;
};

static void on_closed(void *context)
{
    struct connection *connection = context;

    quota_release(&connection->net->connections);
    LIST_REMOVE(connection, link);
    free(connection);
}

static void start_connection(struct net *net, struct connections *connections, int fd,
                             uint16_t port)
{
    static const struct relay_hooks hooks = {.closed = on_closed};
    AUTO_ERROR struct error error = {0};

    if (!net_admit_connection(net, fd))
        return;
    struct connection *connection = memory_new(sizeof *connection);
    connection->net = net;
    LIST_INSERT_HEAD(connections, connection, link);

    int guest_fd = net->sandbox.connect(net->sandbox.context, port, &error);
    if (guest_fd >= 0) {
        connection->relay = relay_start(net->relays, fd, guest_fd, &hooks, connection);
    } else {
        relay_reset_socket(&fd);
        on_closed(connection);
    }
}

void inbound_connect(struct net *net, int fd, uint16_t port)
{
    start_connection(net, &net->inbound->of_peers, fd, port);
}

static void on_connection(void *context, int fd)
{
    struct port *port = context;
    start_connection(port->net, &port->connections, fd, port->publication.guest_port);
}

static struct port *open_port(struct net *net, struct ports *ports,
                              const struct publication *publication, struct error *error)
{
    int fd = net_socket_publish(publication, error);
    if (fd < 0)
        return NULL;

    struct port *port = memory_new(sizeof *port);
    *port = (struct port){.net = net, .publication = *publication, .is_new = true};
    port->listener = listener_new(net->loop, fd, on_connection, port);
    LIST_INSERT_HEAD(ports, port, link);
    return port;
}

static void close_port(struct port *port)
{
    while (!LIST_EMPTY(&port->connections))
        relay_abort(LIST_FIRST(&port->connections)->relay);
    LIST_REMOVE(port, link);
    listener_free(port->listener);
    free(port);
}

static struct port *find_port(const struct ports *ports, const struct publication *publication)
{
    for (struct port *port = LIST_FIRST(ports); port; port = LIST_NEXT(port, link)) {
        if (publication_collides(&port->publication, publication) &&
            port->publication.guest_port == publication->guest_port)
            return port;
    }
    return NULL;
}

static bool want_port(struct inbound *inbound, const char *text, struct error *error)
{
    struct publication publication;
    if (!publication_parse(text, &publication, error))
        return false;

    struct port *port = find_port(&inbound->published, &publication);
    if (!port)
        port = open_port(inbound->net, &inbound->published, &publication, error);
    if (!port)
        return error_set(error, error->code, "cannot publish %s: %s; choose another host port",
                         text, error->message);
    port->is_wanted = true;
    return true;
}

bool inbound_publish(struct inbound *inbound, const struct net_plan *plan, struct error *error)
{
    bool done = true;
    struct port *next;

    for (size_t i = 0; done && i < plan->publish.count; i++)
        done = want_port(inbound, plan->publish.items[i], error);

    for (struct port *port = LIST_FIRST(&inbound->published); port; port = next) {
        bool stays = done ? port->is_wanted : !port->is_new;
        next = LIST_NEXT(port, link);
        port->is_new = port->is_wanted = false;
        if (!stays)
            close_port(port);
    }
    return done;
}

static void close_callback(void *context)
{
    struct inbound *inbound = context;
    struct port *next;

    alarm_free(&inbound->callback_end);
    for (struct port *port = LIST_FIRST(&inbound->callback); port; port = next) {
        next = LIST_NEXT(port, link);
        close_port(port);
    }
}

bool inbound_open_callback(struct inbound *inbound, uint16_t port, struct error *error)
{
    const struct publication v4 = {ADDRESS_V4(127, 0, 0, 1), port, port};
    const struct publication v6 = {layouts[FAMILY_V6].loopback.first, port, port};
    AUTO_ERROR struct error no_v6 = {0};

    close_callback(inbound);
    if (!find_port(&inbound->published, &v4) &&
        !open_port(inbound->net, &inbound->callback, &v4, error))
        return false;
    /* Browsers fall back to IPv4, so this one is a courtesy. */
    open_port(inbound->net, &inbound->callback, &v6, &no_v6);
    inbound->callback_end = alarm_new(inbound->net->loop, CALLBACK_MS, close_callback, inbound);
    return true;
}

struct inbound *inbound_new(struct net *net)
{
    struct inbound *inbound = memory_new(sizeof *inbound);
    inbound->net = net;
    return inbound;
}

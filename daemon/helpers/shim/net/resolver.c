#include "daemon/helpers/shim/net/resolver.h"

#include "common/text.h"
#include "daemon/helpers/shim/loop/task.h"

#include <netdb.h>
#include <resolv.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    THREADS_MAX = 16,
    PENDING_MAX = 1024,
    KEPT_MAX = 64,
    KEPT_MS = 10 * 1000,
    REPLY_SIZE_MAX = 16 * 1024,
};

struct waiter {
    resolver_callback *callback;
    void *context;
};

struct lookup {
    TAILQ_ENTRY(lookup) link;
    char *name;
    uint16_t type;
    struct resolver *resolver;
    bool started;
    struct resolution resolution; /* its task's, until that is done */
    uint64_t expires_ms;
    struct waiter *waiters;
    size_t waiter_count;
};

struct lookups {
    TAILQ_HEAD(, lookup) list; /* the oldest first */
    size_t count;
};

struct resolver {
    uv_loop_t *loop;
    uint64_t failure_kept_ms;
    struct lookups pending;
    struct lookups kept;
    size_t thread_count;
};

static void find_addresses(const char *name, struct resolution *resolution)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int result = getaddrinfo(name, NULL, &hints, &found);

    if (result != 0) {
        resolution->status = result == EAI_NONAME   ? RESOLVED_NO_NAME
                             : result == EAI_NODATA ? RESOLVED_NO_RECORDS
                                                    : RESOLVE_FAILED;
        return;
    }
    for (const struct addrinfo *info = found;
         info && resolution->address_count < RESOLVER_ADDRESSES_MAX; info = info->ai_next)
        address_from_socket((const union socket_address *)info->ai_addr,
                            &resolution->addresses[resolution->address_count++]);
    freeaddrinfo(found);
}

static void find_records(const char *name, uint16_t type, struct resolution *resolution)
{
    unsigned char reply[REPLY_SIZE_MAX];
    int length = res_query(name, ns_c_in, type, reply, sizeof reply);

    if (length >= 0 && (size_t)length <= sizeof reply)
        buffer_add(&resolution->message, reply, length);
    else if (length < 0 && h_errno == HOST_NOT_FOUND)
        resolution->status = RESOLVED_NO_NAME;
    else if (length < 0 && h_errno == NO_DATA)
        resolution->status = RESOLVED_NO_RECORDS;
    else
        resolution->status = RESOLVE_FAILED;
}

static void run_lookup(void *context)
{
    struct lookup *lookup = context;

    if (lookup->type == RESOLVE_ADDRESSES)
        find_addresses(lookup->name, &lookup->resolution);
    else
        find_records(lookup->name, lookup->type, &lookup->resolution);
}

static void on_done(void *context);

static void start_waiting_lookups(struct resolver *resolver)
{
    for (struct lookup *lookup = TAILQ_FIRST(&resolver->pending.list); lookup;
         lookup = TAILQ_NEXT(lookup, link)) {
        if (resolver->thread_count == THREADS_MAX)
            return;
        if (lookup->started)
            continue;
        lookup->started = true;
        resolver->thread_count++;
        task_start(resolver->loop, run_lookup, on_done, lookup);
    }
}

static void add(struct lookups *lookups, struct lookup *lookup)
{
    TAILQ_INSERT_TAIL(&lookups->list, lookup, link);
    lookups->count++;
}

static void take_out(struct lookups *lookups, struct lookup *lookup)
{
    TAILQ_REMOVE(&lookups->list, lookup, link);
    lookups->count--;
}

static struct lookup *find(const struct lookups *lookups, const char *name, uint16_t type)
{
    for (struct lookup *lookup = TAILQ_FIRST(&lookups->list); lookup;
         lookup = TAILQ_NEXT(lookup, link)) {
        if (lookup->type == type && text_equal(lookup->name, name))
            return lookup;
    }
    return NULL;
}

static void forget(struct resolver *resolver, struct lookup *lookup)
{
    take_out(&resolver->kept, lookup);
    buffer_clear(&lookup->resolution.message);
    free(lookup->name);
    free(lookup);
}

static void on_done(void *context)
{
    struct lookup *lookup = context;
    struct resolver *resolver = lookup->resolver;
    bool found = lookup->resolution.status == RESOLVED;

    lookup->expires_ms = uv_now(resolver->loop) + (found ? KEPT_MS : resolver->failure_kept_ms);
    resolver->thread_count--;
    take_out(&resolver->pending, lookup);
    if (resolver->kept.count == KEPT_MAX)
        forget(resolver, TAILQ_FIRST(&resolver->kept.list));
    add(&resolver->kept, lookup);

    for (size_t i = 0; i < lookup->waiter_count; i++)
        lookup->waiters[i].callback(lookup->waiters[i].context, &lookup->resolution);
    free(STEAL(lookup->waiters));
    start_waiting_lookups(resolver);
}

struct resolver *resolver_new(uv_loop_t *loop, uint64_t failure_kept_ms)
{
    struct resolver *resolver = memory_new(sizeof *resolver);

    resolver->loop = loop;
    resolver->failure_kept_ms = failure_kept_ms;
    TAILQ_INIT(&resolver->pending.list);
    TAILQ_INIT(&resolver->kept.list);
    return resolver;
}

static void wait_for(struct resolver *resolver, const char *name, uint16_t type,
                     struct waiter waiter)
{
    struct lookup *lookup = find(&resolver->pending, name, type);

    if (!lookup && resolver->pending.count == PENDING_MAX) {
        waiter.callback(waiter.context, &(struct resolution){.status = RESOLVE_BUSY});
        return;
    }
    if (!lookup) {
        lookup = memory_new(sizeof *lookup);
        lookup->name = text_copy(name);
        lookup->type = type;
        lookup->resolver = resolver;
        add(&resolver->pending, lookup);
    }
    *ARRAY_PUSH(lookup->waiters, lookup->waiter_count) = waiter;
    start_waiting_lookups(resolver);
}

void resolver_look_up(struct resolver *resolver, const struct host *host, uint16_t type,
                      resolver_callback *callback, void *context)
{
    if (host->is_address) {
        callback(context, &(struct resolution){.addresses = {host->address}, .address_count = 1});
        return;
    }

    struct lookup *known = find(&resolver->kept, host->text, type);
    if (known && uv_now(resolver->loop) <= known->expires_ms) {
        callback(context, &known->resolution);
        return;
    }
    if (known)
        forget(resolver, known);
    wait_for(resolver, host->text, type, (struct waiter){callback, context});
}

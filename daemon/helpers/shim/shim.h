/* One sandbox, from boot to stop. Its parts last as long as the process.
 *
 * The shim stays in the host's network and process namespaces, but has user and mount namespaces of
 * its own, with every capability in them. It can reach whatever the invoking user can, and the
 * files that it makes belong to the guest's user. The guest runs in a user namespace below that
 * one, so it has no power over what the shim has set up. */
#pragma once

#include "daemon/helpers/shim/boot_layer.h"
#include "daemon/helpers/shim/clients.h"
#include "daemon/helpers/shim/disk_usage.h"
#include "daemon/helpers/shim/freezer.h"
#include "daemon/helpers/shim/net/net.h"
#include "daemon/helpers/shim/supervisor.h"
#include "daemon/helpers/shim/volumes.h"
#include "daemon/lib/channel/channel.h"
#include "daemon/lib/shim_status.h"

struct shim {
    struct boot boot;
    uv_loop_t *loop;
    struct journal *journal; /* NULL when none is kept */
    int status_fd;
    int attach_fd, control_fd; /* listening */

    struct cgroups cgroups;
    bool in_namespaces;
    struct net *net;
    struct bridge_link *bridge; /* NULL unless the plan has one */
    struct boot_layer boot_layer;
    struct root root;
    struct volumes volumes;
    struct supervisor supervisor;
    struct freezer freezer;
    struct disk_usage disk_usage;

    struct channel *channel;
    uint32_t last_stream_id;
    struct buffer console; /* its end */
    struct clients clients;
    bool ready, stopping;

    struct listener *attach_listener, *control_listener;
    struct watch *channel_watch, *console_watch;
    uv_signal_t stop_signal;
    struct alarm *stop_alarm, *clock_alarm;
    struct error end; /* why the guest ended, if it was not asked to */
};

/* start.c: boots `shim->boot`, and returns when commands can run. */
bool shim_start(struct shim *shim, struct error *error);

/* serve.c: returns when the sandbox has been told to stop, or its guest has ended. */
void shim_serve(struct shim *shim);

/* start.c: ends the guest and tidies up, after a failed start too. */
void shim_stop(struct shim *shim);

/* guest.c: takes over the channel, sets the guest up and waits for it. */
bool shim_meet_guest(struct shim *shim, int channel_fd, struct error *error);

/* Reads what waits on the console. Returns false at its end. */
bool shim_read_console(struct shim *shim);

/* Adds the console's last lines to an error. Returns false. */
bool shim_quote_console(struct shim *shim, struct error *error);

/* The first of `count` consecutive ids. */
uint32_t shim_new_stream_ids(struct shim *shim, uint32_t count);

/* See `connect` of struct net_sandbox. */
int shim_connect_guest(struct shim *shim, int port, struct error *error);

/* Tells a VM the time. */
void shim_set_guest_clock(struct shim *shim);

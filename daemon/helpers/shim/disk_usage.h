/* Keeps the size of the writable layers in the status file, so that `ls` need measure nothing. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct disk_usage {
    char *path;
    int status_fd;
    uv_timer_t timer;
    uint64_t not_before_ms;
    bool busy;
};

void disk_usage_init(struct disk_usage *usage, uv_loop_t *loop, const char *dir, int status_fd);

/* Has the layers measured before long, off the loop. */
void disk_usage_request(struct disk_usage *usage);

void disk_usage_measure_now(const struct disk_usage *usage);

/* What the scans found when a sandbox booted, so that brigd can say what is hidden and, after the
 * guest has ended, what is new. */
#pragma once

#include "daemon/files/scan.h"

#define BOOT_RECORD_FILE "found.json"

/* Appends a scan's part to an array: {source, paths, tracked, covered, hidden, hiddenTracked}. */
void boot_record_add(struct json *trees, const struct scan *scan);

bool boot_record_save(const struct json *trees, const char *sandbox_dir, struct error *error);

/* The array. ERROR_NOT_FOUND when there is none. */
struct json *boot_record_load(const char *sandbox_dir, struct error *error);

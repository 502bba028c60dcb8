/* gzip by ISA-L, which is more than twice as fast as the zlib that libarchive would use. */
#pragma once

#include "common/error.h"

struct gunzip;

typedef bool gunzip_output(void *context, const void *data, size_t size, struct error *error);

bool gunzip_recognises(const void *start, size_t size);

struct gunzip *gunzip_new(gunzip_output *output, void *context);

/* Takes the input in pieces of any size up to 4 GiB. It may hold several members. */
bool gunzip_feed(struct gunzip *gunzip, const void *data, size_t size, struct error *error);

/* Whether the input so far ends where a member does. */
bool gunzip_is_whole(const struct gunzip *gunzip);

void gunzip_free(struct gunzip *gunzip);

/* Decompresses and hashes standard input on a thread of its own, beside the writing of files. */
#pragma once

#include "common/digest.h"

#include <pthread.h>
#include <stdint.h>

#define LAYER_BYTES_MAX ((int64_t)128 << 30)

struct decompressor {
    int output; /* the plain bytes, to be read by the caller */
    int input;
    pthread_t thread;
    int64_t bytes;
    struct digest_stream *hash;
    struct error error;
};

bool decompressor_start(struct decompressor *decompressor, struct error *error);

/* Skips what the caller has not read, and gives the digest of all the plain bytes. */
bool decompressor_finish(struct decompressor *decompressor, struct digest *digest,
                         struct error *error);

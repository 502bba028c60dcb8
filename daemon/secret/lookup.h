/* What a store answered when it was asked for some secrets. */
#pragma once

#include "daemon/secret/store.h"

struct lookup {
    char *store;         /* see store_identity */
    uint64_t generation; /* see secret_cache_generation */
    struct strlist asked;
    struct secret_list found;
    struct error failure; /* set when the store could not say */
    int64_t made_ms;
};

void lookup_clear(struct lookup *lookup);
void lookup_copy(struct lookup *to, const struct lookup *from);

/* Whether `earlier` answers what `wanted` asks, of the same store in the same state. */
bool lookup_answers(const struct lookup *earlier, const struct lookup *wanted);

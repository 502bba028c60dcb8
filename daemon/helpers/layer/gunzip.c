#include "daemon/helpers/layer/gunzip.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#define OUTPUT_SIZE (256 * KIB)

struct gunzip {
    gunzip_output *output;
    void *context;
    enum {
        BETWEEN_MEMBERS,
        IN_HEADER,
        IN_BODY,
    } place;
    struct isal_gzip_header header;
    struct inflate_state state;
    uint8_t plain[OUTPUT_SIZE];
};

bool gunzip_recognises(const void *start, size_t size)
{
    return size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0;
}

struct gunzip *gunzip_new(gunzip_output *output, void *context)
{
    struct gunzip *gunzip = memory_new(sizeof *gunzip);
    gunzip->output = output;
    gunzip->context = context;
    isal_inflate_init(&gunzip->state);
    return gunzip;
}

void gunzip_free(struct gunzip *gunzip)
{
    free(gunzip);
}

bool gunzip_is_whole(const struct gunzip *gunzip)
{
    return gunzip->place == BETWEEN_MEMBERS;
}

/* isal_inflate could read the header too, but it forgets one that is split between two pieces. */
static bool read_header(struct gunzip *gunzip, struct error *error)
{
    if (gunzip->place == BETWEEN_MEMBERS) {
        /* bsdtar pads its output with zeros, which gzip ignores. */
        if (*gunzip->state.next_in == 0) {
            gunzip->state.next_in++;
            gunzip->state.avail_in--;
            return true;
        }
        isal_inflate_reset(&gunzip->state);
        isal_gzip_header_init(&gunzip->header);
        gunzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    int status = isal_read_gzip_header(&gunzip->state, &gunzip->header);
    gunzip->place = status == ISAL_DECOMP_OK ? IN_BODY : IN_HEADER;
    return status == ISAL_DECOMP_OK || status == ISAL_END_INPUT ||
           error_set(error, ERROR_FAILED, "its gzip header is damaged");
}

static bool read_body(struct gunzip *gunzip, struct error *error)
{
    struct inflate_state *state = &gunzip->state;
    do {
        state->next_out = gunzip->plain;
        state->avail_out = OUTPUT_SIZE;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return error_set(error, ERROR_FAILED, "its gzip data is damaged");
        if (!gunzip->output(gunzip->context, gunzip->plain, OUTPUT_SIZE - state->avail_out, error))
            return false;
    } while (state->avail_out == 0 && state->block_state != ISAL_BLOCK_FINISH);

    if (state->block_state == ISAL_BLOCK_FINISH)
        gunzip->place = BETWEEN_MEMBERS;
    return true;
}

bool gunzip_feed(struct gunzip *gunzip, const void *data, size_t size, struct error *error)
{
    gunzip->state.next_in = (uint8_t *)data;
    gunzip->state.avail_in = size;
    while (gunzip->state.avail_in > 0) {
        if (!(gunzip->place == IN_BODY ? read_body(gunzip, error) : read_header(gunzip, error)))
            return false;
    }
    return true;
}

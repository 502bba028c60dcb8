/* Writes a layer's entries as an overlay's lower directory. The archive is hostile: each path is
 * walked from the layer's root without following a link, and one with `..` is ERROR_REFUSED. */
#pragma once

#include "common/error.h"

#include <archive.h>
#include <stdint.h>

struct extraction {
    int layer_fd; /* borrowed: the directory that holds the root */
    int root_fd;
    int64_t bytes;
    bool hides_lower; /* its root is opaque, which an overlay cannot express */
    bool borrows;     /* it has made stand-ins: see LAYER_STAND_INS */
    bool has_groups;  /* some directory has a group, which new files in it may inherit */

    /* The directory of the last entry, which is most often that of the next. */
    char *dir;
    int dir_fd;

    struct dated_dir *dated_dirs;
    size_t dated_dir_count;
};

#define AUTO_EXTRACTION CLEANUP(extraction_clear)

void extraction_clear(struct extraction *extraction);

bool extract_entry(struct extraction *extraction, struct archive *archive,
                   struct archive_entry *entry, struct error *error);

/* Sets the directories' times, which filling them has changed. */
void extract_finish(struct extraction *extraction);

/* The ledger's directory. Receipts lie in segments, <number>.jsonl, each named after its first
 * receipt. A log is <number>.log, after the receipt that holds its digest. */
#pragma once

#include "daemon/lib/lines.h"

#define LEDGER_SEGMENT_SUFFIX ".jsonl"
#define LEDGER_LOG_SUFFIX ".log"

/* A new string. */
char *segments_path(const char *dir, int64_t number, const char *suffix);

struct segment_numbers {
    int64_t *items;
    size_t count;
};

void segment_numbers_clear(struct segment_numbers *numbers);

/* The numbers of the files with this suffix, rising. A missing directory has none. */
bool segments_list(const char *dir, const char *suffix, struct segment_numbers *numbers,
                   struct error *error);

bool segments_open(const char *dir, int64_t segment, struct lines *lines, struct error *error);

/* Reads every segment in order. Zero it and set `dir`. After LINES_END it can be asked again, and
 * gives whatever has been added since. */
struct segment_reader {
    const char *dir;
    int64_t segment; /* of the line that was last given */
    int64_t line_number;
    struct lines lines;
};

void segment_reader_clear(struct segment_reader *reader);
enum lines_status segment_reader_next(struct segment_reader *reader, const char **line,
                                      size_t *length, struct error *error);

/* One line of `git ls-files --stage`: "<mode> <object> <stage>\t<path>". */
#pragma once

#include "common/memory.h"

#include <stdbool.h>

struct index_line {
    bool is_gitlink;
    char *object;
    char *path;
};

#define AUTO_INDEX_LINE CLEANUP(index_line_clear)

/* Fills a zeroed struct. False for any other line, such as a warning. */
bool index_line_parse(struct index_line *line, const char *text);
void index_line_clear(struct index_line *line);

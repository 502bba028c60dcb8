/* Aligned columns. Zero it, add the heading as its first row, then the others. */
#pragma once

#include "common/json.h"

#include <stdio.h>

struct table {
    size_t columns;
    struct strlist cells;
};

void table_clear(struct table *table);

/* Cells are copied and made printable; a NULL one shows as "-". */
void table_add_row(struct table *table, const char *const *cells, size_t count);
#define TABLE_ROW(table, ...)                                  \
    table_add_row((table), (const char *const[]){__VA_ARGS__}, \
                  ARRAY_COUNT(((const char *const[]){__VA_ARGS__})))

/* A row for each member: its key and its string. */
void table_add_members(struct table *table, const struct json *object);

/* Removes the column with this heading if the rows are too wide for stdout's terminal. */
void table_spare_column(struct table *table, const char *heading);

void table_print(const struct table *table, FILE *stream);

/* For a table whose headings are its first column. */
void table_print_labelled(const struct table *table, FILE *stream);

#include "cli/table.h"

#include "cli/output.h"
#include "common/text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    GUTTER = 2
};

void table_clear(struct table *table)
{
    strlist_clear(&table->cells);
    table->columns = 0;
}

void table_add_row(struct table *table, const char *const *cells, size_t count)
{
    if (table->columns == 0)
        table->columns = count;
    for (size_t i = 0; i < table->columns; i++)
        strlist_take(&table->cells, text_printable(i < count && cells[i] ? cells[i] : "-"));
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return *text == '\0';
}

static int width_of(const char *cell)
{
    size_t length = strlen(cell);
    if (is_ascii(cell))
        return (int)length;
    AUTO_FREE wchar_t *wide = memory_resize(NULL, length + 1, sizeof *wide);
    setlocale(LC_CTYPE, "");
    size_t count = mbstowcs(wide, cell, length + 1);
    int width = count == (size_t)-1 ? -1 : wcswidth(wide, count);
    setlocale(LC_CTYPE, "C");
    return width < 0 ? (int)length : width;
}

static int *measure_columns(const struct table *table)
{
    int *widths = memory_new(table->columns * sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i]);
        if (width > widths[i % table->columns])
            widths[i % table->columns] = width;
    }
    return widths;
}

static bool fits_terminal(const struct table *table)
{
    AUTO_FREE int *widths = measure_columns(table);
    int total = -GUTTER;
    for (size_t i = 0; i < table->columns; i++)
        total += widths[i] + GUTTER;
    return total <= output_width();
}

void table_spare_column(struct table *table, const char *heading)
{
    if (fits_terminal(table))
        return;
    struct table narrower = {.columns = table->columns - 1};
    for (size_t i = 0; i < table->cells.count; i++)
        if (!text_equal(table->cells.items[i % table->columns], heading))
            strlist_add(&narrower.cells, table->cells.items[i]);
    table_clear(table);
    *table = narrower;
}

static void print_rows(const struct table *table, bool has_heading, FILE *stream)
{
    AUTO_FREE int *widths = measure_columns(table);
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        size_t column = i % table->columns;
        if (has_heading ? i < table->columns : column == 0)
            output_print(stream, STYLE_BOLD, "%s", cell);
        else
            fputs(cell, stream); /* it was made printable when it was added */
        if (column + 1 < table->columns)
            fprintf(stream, "%*s", widths[column] - width_of(cell) + GUTTER, "");
        else
            fputc('\n', stream);
    }
}

void table_print(const struct table *table, FILE *stream)
{
    print_rows(table, true, stream);
}

void table_print_labelled(const struct table *table, FILE *stream)
{
    print_rows(table, false, stream);
}

void table_add_members(struct table *table, const struct json *object)
{
    for (size_t i = 0; i < json_count(object); i++)
        TABLE_ROW(table, object->items[i]->key, json_string(object->items[i]));
}

/* Sources: cli/arguments.c cli/flags.c cli/verb.c */
/* Libraries: brig_cli */
#include "cli/arguments.h"
#include "common/text.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

/* The input is a command line, with a word on each line. It is only read, and never carried out. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = text_slice((const char *)data, size);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, "\n");
    if (words.count == 0)
        return 0;

    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    size_t used;
    bool wants_help = false;
    struct invocation invocation = {verb_find(words.items, &used, &error), request};
    bool is_understood =
        invocation.verb && arguments_parse(&invocation, words.items + used, &wants_help, &error);
    if (!is_understood && error.code != ERROR_USAGE)
        abort();
    return 0;
}

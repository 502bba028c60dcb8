/* A guest writes the file that `secret save` reads, and may have written a project's .env. */
/* Sources: daemon/secret/document.c daemon/secret/dotenv.c daemon/secret/host_file.c */
#include "daemon/secret/document.h"
#include "daemon/secret/dotenv.h"
#include "daemon/secret/host_file.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct profile_secret declarations[] = {
        {0},
        {.expiry_field = "expires"},
        {.field = "token", .expiry_field = "expires"},
    };
    AUTO_BUFFER struct buffer source = {0};
    buffer_add(&source, data, size);
    for (size_t i = 0; i < ARRAY_COUNT(declarations); i++) {
        AUTO_ERROR struct error error = {0};
        CLEANUP(secret_clear) struct secret secret = {0};
        if (document_extract(&declarations[i], i == 1, &source, &secret, &error) &&
            (!secret.value.length || secret.expires_ms < 0))
            abort();
    }
    AUTO_STRLIST struct strlist tokens = {0};
    document_list_tokens(&source, &tokens);

    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist wanted = {0};
    AUTO_STRLIST struct strlist env = {0};
    strlist_add(&wanted, "A");
    dotenv_parse(buffer_text(&source), &wanted, &env, &error);
    if (env.count > 1)
        abort();

    AUTO_BUFFER struct buffer yaml = {0};
    AUTO_STRLIST struct strlist variables = {0};
    host_file_to_yaml(buffer_text(&source), &yaml);
    host_file_list_references(buffer_text(&source), &variables);
    document_unwrap(&source, &error);
    return 0;
}

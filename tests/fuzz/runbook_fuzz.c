/* Sources: daemon/ops/runbook/runbook.c daemon/ops/runbook/shell_line.c */
/* Libraries: brig_yaml brig_digest */
#include "common/text.h"
#include "daemon/ops/runbook/runbook.h"
#include "daemon/ops/runbook/shell_line.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

/* Each input is tried both as a runbook and as one step's command. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(runbook_clear) struct runbook runbook;
    runbook_parse(&runbook, (const char *)data, size, &error);

    AUTO_FREE char *text = text_slice((const char *)data, size);
    CLEANUP(shell_line_clear) struct shell_line line;
    shell_line_init(&line, text);
    for (size_t i = 0; i < line.count; i++) {
        const struct shell_command *command = &line.commands[i];
        shell_command_is_wrapper(command);
        if (shell_command_starts_with(command, command) != (command->fixed == command->words.count))
            abort();
    }
    return 0;
}

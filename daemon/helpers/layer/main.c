#include "common/text.h"
#include "daemon/helpers/layer/layer.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct command {
    const char *name;
    const char *usage;
    int words_min;
    bool (*run)(char **words, struct error *error);
} commands[] = {
    {"unpack", "DIR: makes a layer of the tar archive on stdin", 1, layer_unpack},
    {"borrow", "DIR ROOT...: gives that layer the files of lower ones that it has hard links to", 1,
     layer_borrow},
    {"install", "DIR PROGRAM [ARG...]: makes a layer of what PROGRAM puts in /tmp/root", 2,
     layer_install},
    {"adopt", "DIR UPPER: makes a layer of an overlay's upper directory", 2, layer_adopt},
    {"owners", "DIR USER ROOT...: makes the layer that gives an image's user its files", 3,
     layer_owners},
    {"flush", "DIR...: writes layers to the disk, in the background", 1, layer_flush},
    {"pack", "TAG ROOT...: writes a docker-archive to descriptor 3, with the config on stdin", 2,
     layer_pack},
};

/* A failure's exit status is its error code. No exit handler runs, since a command may end in a
 * chroot, with a thread that is still hashing. */
int main(int argc, char **argv)
{
    umask(S_IWGRP | S_IWOTH);
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
        const struct command *command = &commands[i];
        if (argc < 2 + command->words_min || !text_equal(argv[1], command->name))
            continue;

        AUTO_ERROR struct error error = {0};
        if (command->run(argv + 2, &error))
            _exit(0);
        AUTO_FREE char *message = text_printable(error.message);
        fprintf(stderr, "%s\n", message);
        _exit((int)error.code);
    }
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++)
        fprintf(stderr, "brig-layer %s %s\n", commands[i].name, commands[i].usage);
    return ERROR_USAGE;
}

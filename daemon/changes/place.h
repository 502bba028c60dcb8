/* Where brig keeps what it knows of one sandbox's files. */
#pragma once

/* All of it is borrowed. */
struct sandbox_place {
    const char *name;
    const char *dir; /* the sandbox's own, in the state directory */
    const char *state_dir;
};

/* A new string: a directory that the request at the head of the sandbox's queue may empty. */
char *place_scratch_dir(const struct sandbox_place *place);

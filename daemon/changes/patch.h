/* Has git compare the two sides of each change, and find the renames among them. */
#pragma once

#include "daemon/changes/changes.h"

/* Fills in each change's hunks and partner. They describe exactly the bytes that the change names:
 * one whose file has changed since it was found is refused. */
bool patch_render(struct review *review, struct changes *changes, struct error *error);

/* The part of that which reads git's output, where each file is named by its change's number. */
bool patch_read(struct changes *changes, const char *output, struct error *error);

/* A configuration file of the user's that a guest is given, with the variables that it refers to.
 * It may hold keys, so it travels as a credential file does. */
#pragma once

#include "common/progress.h"
#include "daemon/config/profile.h"

/* Appends the file as the guest is to see it, and adds the names that it refers to as $NAME or
 * ${NAME}. A missing file reads as the profile's starter, which with `write_starter` is also saved
 * for the user to edit. */
bool host_file_render(const struct host_file *file, const char *home, bool write_starter,
                      const struct progress *progress, struct buffer *out,
                      struct strlist *variables, struct error *error);

/* JSON5 is YAML once it has no comments and a space follows each colon. Newlines stay, so that an
 * error names the right line. */
void host_file_to_yaml(const char *text, struct buffer *out);

/* Adds the variables that one string refers to, but for those that the guest has its own of. */
void host_file_list_references(const char *text, struct strlist *variables);

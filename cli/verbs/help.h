/* Help and the version, which need no daemon. */
#pragma once

#include "cli/verb.h"

extern const struct verb help_verbs[];

/* With every command, or only the everyday ones. */
void help_print_overview(bool is_whole);
void help_print_verb(const struct verb *verb);

/* False when no verb starts with this word. */
bool help_print_group(const char *group);

/* A new string, such as "brig run AGENT [FLAGS] [ARGS...]" when `flags` is " [FLAGS]". */
char *help_synopsis(const struct verb *verb, const char *flags);

/* What a runbook's programs were when the user pinned them:
 *
 *     {"version":1,"runbook":<sha256>,"programs":{NAME:{path,sha256}},"versions":{COMMAND:OUTPUT}}
 *
 * Pins are kept in the state directory, for one sandbox and one file, where no guest can edit them.
 * A shell's built-in has no sha256, and a program that was not found has no entry. */
#pragma once

#include "daemon/ops/runbook/runbook.h"

struct sandbox;

/* Looks at the programs in a running sandbox. It runs nothing that the runbook names. */
struct json *pins_measure(const struct sandbox *sandbox, const struct runbook *runbook,
                          struct error *error);

/* Runs each version_cmd, without credentials, and adds what it prints. */
bool pins_add_versions(const struct sandbox *sandbox, const struct runbook *runbook,
                       struct json *pins, struct error *error);

/* The pins of a runbook whose programs cannot be looked at. */
struct json *pins_new(const struct runbook *runbook);

/* Adds {subject,was,now} to the array `drift` for each difference in the parts that `now` has. */
void pins_compare(const struct json *pinned, const struct json *now, struct json *drift);

/* They are kept under `file` as it is spelt, which a guest cannot change, and under its real path,
 * by which other spellings find them. */
bool pins_save(const struct sandbox *sandbox, const char *file, struct json *pins,
               struct error *error);

/* ERROR_NOT_FOUND when the file has not been pinned for this sandbox. */
struct json *pins_load(const struct sandbox *sandbox, const char *file, struct error *error);

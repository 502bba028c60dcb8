/* The envelope: what a sandbox is trusted with, in a few rows of names and never of values. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/credentials.h"

/* An object of rows in order, each a label and its text. */
struct json *envelope_new(const struct sandbox *sandbox, const struct credentials *credentials,
                          struct error *error);
